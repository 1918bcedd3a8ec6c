// What allauth's passkey forms lack.
import { on } from "./on.js";
import { showErrors } from "./toasts.js";

document.addEventListener("allauth.error", (event) => {
  event.preventDefault();
  showErrors([document.querySelector("meta[name=passkey-failed]").content]);
});

// allauth sends the form once the device has answered, and Enter must not send it sooner.
on("submit", "[data-sent-by-allauth]", (_form, event) => event.preventDefault());
