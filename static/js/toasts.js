const toasts = document.getElementById("toasts");

export function showErrors(texts = [toasts.dataset.failed]) {
  toasts.replaceChildren(...texts.map((textContent) => Object.assign(document.createElement("p"), { className: "toast error", textContent })));
}

/** The cause that an error's page names, if it names one. */
export function showRefusal(html) {
  const cause = new DOMParser().parseFromString(html, "text/html").querySelector("[data-error]");
  showErrors(cause ? [cause.textContent] : undefined);
}
