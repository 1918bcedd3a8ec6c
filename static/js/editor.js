// What every page does.
import { restoreDraft } from "./drafts.js";
import { on } from "./on.js";
import "./palette.js";
import { showRefusal } from "./toasts.js";

function prepare(root) {
  root.querySelectorAll("form[data-draft]").forEach(restoreDraft);
  for (const fold of root.querySelectorAll("[data-remember]")) {
    fold.open = `open:${fold.dataset.remember}` in localStorage;
  }
  // An error leads to its field, also in a part that is folded.
  for (const error of root.querySelectorAll("details .errorlist")) error.closest("details").open = true;
  root.querySelector("[aria-invalid=true]")?.focus();
}
prepare(document);
on("htmx:afterSwap", "form, #import", () => prepare(document));

on("click", "[data-remember] > summary", ({ parentElement: fold }) => {
  const key = `open:${fold.dataset.remember}`;
  if (fold.open) localStorage.removeItem(key);
  else localStorage.setItem(key, "");
});
on("invalid", "details", (fold) => (fold.open = true), { capture: true });

on("submit", "form[data-confirm]", (form, event) => {
  event.preventDefault();
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = form.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = event.submitter.textContent;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "yes" && form.submit();
  dialog.showModal();
});

function reportFailure(element, { detail }) {
  showRefusal(detail.xhr.responseText);
  if (element.role === "switch") element.checked = element.defaultChecked;
}
on("htmx:responseError", "*", reportFailure);
on("htmx:sendError", "*", reportFailure);
on("click", ".toast", (toast) => toast.remove());

on("click", "html", (_page, { target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

on("click", "[data-fill]", (button) => {
  document.getElementById(button.dataset.fill).value = button.textContent;
});

on("input", "[data-filter]", (input) => {
  for (const label of input.parentElement.querySelectorAll("label")) {
    label.hidden = !label.textContent.toLowerCase().includes(input.value.toLowerCase());
  }
});

on("keydown", "html", (_page, event) => {
  const save = document.querySelector("[data-save]");
  if (save && event.key === "s" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    save.click();
  }
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
});

// The assistant's scripts are loaded only once they are needed.
const panel = document.getElementById("assistant");
function askAssistant() {
  if (panel) import("./chat-panel.js").then(({ toggle }) => toggle());
  else document.querySelector("#composer textarea")?.focus();
}
on("click", "[data-open-assistant]", askAssistant);
on("keydown", "html", (_page, event) => {
  if (event.key !== "j" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  askAssistant();
});

on("click", "[data-tour]", (button) => import("./tour.js").then(({ start }) => start(button.dataset.tour)));
on("click", "[data-filling]", (button) => import("./filling.js").then(({ start }) => start(button)));

// What the last page left open goes on once this page's own modules have read their forms.
document.addEventListener("DOMContentLoaded", () => {
  if (!document.getElementById("main")) return;
  if (panel && document.documentElement.matches(".assisted")) import("./chat-panel.js").then(({ load }) => load());
  for (const guide of ["tour", "filling"]) if (guide in sessionStorage) import(`./${guide}.js`).then(({ resume }) => resume());
});
