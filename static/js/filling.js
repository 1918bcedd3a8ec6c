// Puts the assistant's values into a form. It never submits one, and can put back what was there.
import { report, reveal } from "./guides.js";
import { on } from "./on.js";

// The form that is filled, its notice, and each control's earlier state.
let filled;
let waiting;

const isChoice = (control) => ["checkbox", "radio"].includes(control.type);
const controlsOf = (form, name) => [...form.querySelectorAll(`[name="${name}"]:enabled:not([type=hidden], [type=password])`)];
const announce = (control) => control.dispatchEvent(new Event("input", { bubbles: true }));

export function start(button) {
  const card = button.closest(".card");
  const { filling: selector, path } = button.dataset;
  const fields = JSON.parse(card.querySelector("script").textContent);
  const wanted = { selector, path, fields, notice: card.querySelector("template").innerHTML };
  if (path === location.pathname) return (card.querySelector("[role=alert]").hidden = fill(wanted));
  sessionStorage.setItem("filling", JSON.stringify(wanted));
  location.assign(path);
}

export function resume() {
  const wanted = JSON.parse(sessionStorage.filling);
  sessionStorage.removeItem("filling");
  if (wanted.path === location.pathname && !fill(wanted)) waiting = wanted;
}

// Some forms are loaded after their page.
document.addEventListener("htmx:afterSettle", () => {
  if (!waiting || !document.querySelector(waiting.selector)) return;
  fill(waiting);
  waiting = null;
});

/** Says whether there was a form to fill. */
function fill({ selector, fields, notice }) {
  const form = document.querySelector(selector);
  const writes = fields.flatMap(({ name, values }) => (form ? controlsOf(form, name) : []).map((control) => [control, values]));
  if (!writes.length) return false;

  if (filled?.form !== form) {
    filled = { form, earlier: new Map(), parts: Object.assign(document.createElement("div"), { innerHTML: notice }) };
    form.prepend((filled.notice = filled.parts.querySelector("#filled")));
  }
  for (const [control] of writes) {
    if (!filled.earlier.has(control)) filled.earlier.set(control, { checked: control.checked, value: control.value });
    control.dataset.filled = "";
  }
  for (const [control, values] of writes) {
    if (isChoice(control)) control.checked = values.includes(control.value);
    else control.value = values[0] ?? "";
  }
  for (const [control] of writes) {
    announce(control);
    reveal(control);
  }
  reveal(filled.notice);
  report("filled", filled.parts);
  return true;
}

function settle(outcome) {
  const { earlier, notice, parts } = filled;
  filled = null;
  for (const [control, state] of earlier) {
    delete control.dataset.filled;
    if (outcome === "undone") Object.assign(control, isChoice(control) ? { checked: state.checked } : { value: state.value });
  }
  for (const control of earlier.keys()) announce(control);
  notice.remove();
  report(outcome, parts);
}

on("click", "#filled [data-accept]", () => settle("accepted"));
on("click", "#filled [data-undo], form:has(#filled) [data-discard]", () => settle("undone"), { capture: true });
on("submit", "form:has(#filled)", () => settle("accepted"), { capture: true });
