// What the side panel, tours and filled forms share.

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** Shows a failure as a toast, and rejects. */
export async function fetchPage(url, options) {
  const response = await fetch(url, options).catch(() => null);
  const page = parse((await response?.text()) ?? "");
  if (response?.ok) return page;
  const toasts = document.getElementById("toasts");
  const textContent = page.querySelector("[data-error]")?.textContent ?? toasts.dataset.failed;
  toasts.replaceChildren(Object.assign(document.createElement("p"), { className: "toast error", textContent }));
  throw new Error(textContent);
}

/** A beacon arrives even if the page is being left. */
export function report(outcome, root) {
  const form = root.querySelector("[data-outcomes]");
  const body = new FormData(form);
  body.set("outcome", outcome);
  navigator.sendBeacon(form.getAttribute("action"), body);
}

/** Opens whatever hides the element, and brings it into view. */
export function reveal(element) {
  document.dispatchEvent(new Event("guide:shown"));
  for (let fold = element.parentElement; (fold = fold.closest("details")); fold = fold.parentElement) {
    if (!fold.firstElementChild.contains(element)) fold.open = true;
  }
  if (!element.checkVisibility()) element.closest("[popover]")?.showPopover();
  element.scrollIntoView({ block: "center" });
}
