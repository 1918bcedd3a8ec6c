// Uploads to the workspace, from the Files page and from the chat's composer.
import { on } from "./on.js";
import { showErrors } from "./toasts.js";

on("click", "[data-choose]", (button) => document.getElementById(button.dataset.choose).click());
on("change", "#uploads", (input) => input.form.submit());
on("change", "[data-attach]", async (input) => {
  await attach(input, input.files);
  input.value = "";
});

// The page and the side panel each take what is dropped on them.
const ZONES = "main, #assistant";
const inputFor = (zone, event) => event.dataTransfer.types.includes("Files") && zone.querySelector("#uploads, [data-attach]");

on("dragover", ZONES, (zone, event) => inputFor(zone, event) && event.preventDefault());
on("drop", ZONES, (zone, event) => {
  const input = inputFor(zone, event);
  if (!input) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

async function attach(input, files) {
  const { form, nextElementSibling: button } = input;
  const body = new FormData();
  body.append("csrfmiddlewaretoken", form.csrfmiddlewaretoken.value);
  for (const file of files) body.append("files", file);

  button.disabled = true;
  const { paths = [], refusals } = await fetch(input.dataset.attach, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({}));
  button.disabled = false;

  showErrors(refusals);
  const { message } = form.elements;
  // Below the text, so that the message can still begin with a skill's name.
  const caret = message.selectionEnd;
  message.value += paths.map((path) => `\n\`${path}\``).join("");
  message.focus();
  message.setSelectionRange(caret, caret);
  message.dispatchEvent(new Event("input", { bubbles: true }));
}
