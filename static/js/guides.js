// What the side panel, tours and filled forms share.
import { showRefusal } from "./toasts.js";

/** Shows a failure as a toast, and rejects. */
export async function fetchPage(url, options) {
  const response = await fetch(url, options).catch(() => null);
  const html = (await response?.text()) ?? "";
  if (response?.ok) return new DOMParser().parseFromString(html, "text/html");
  showRefusal(html);
  throw new Error(`${url} was not loaded.`);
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
