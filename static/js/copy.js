import { on } from "./on.js";

on("click", "[data-copy]", (button) => {
  // navigator.clipboard exists only on https and localhost, and an office server may be neither.
  const write = (event) => {
    event.clipboardData.setData("text/plain", button.dataset.copy);
    event.preventDefault();
  };
  document.addEventListener("copy", write, { once: true });
  if (document.execCommand("copy")) button.textContent = button.dataset.copied;
  document.removeEventListener("copy", write);
});
