// The chat in a side panel. The tab remembers that it is open, and with which conversation.
import { followRunning, startThread } from "./chat-thread.js";
import { restoreDraft } from "./drafts.js";
import { fetchPage } from "./guides.js";
import { on } from "./on.js";

const panel = document.getElementById("assistant");
const CONVERSATION = `conversation:${panel.dataset.account}`;
const { classList } = document.documentElement;
const covers = matchMedia("(width < 1100px)");

const header = () => document.getElementById("assistant-header");
const message = () => panel.querySelector("#composer textarea");
const address = (query) => `${panel.dataset.url}?${new URLSearchParams({ screen: location.pathname, ...query })}`;
const current = () => ({ conversation: sessionStorage.getItem(CONVERSATION) ?? "" });

let loading;
let opener;

export async function load() {
  loading ??= htmx.ajax("GET", address(current()), { source: panel, target: panel });
  await loading.catch(() => {});
  if (!header()) {
    loading = null;
    close();
  }
}

/** An open panel that lacks the focus gets it, so that one key leads there and back. */
export async function toggle() {
  const isOpen = classList.contains("assisted");
  const { activeElement } = document;
  if (isOpen && (panel.contains(activeElement) || activeElement.matches("[data-open-assistant]"))) return close();
  opener = activeElement;
  document.querySelector("#sidebar:popover-open")?.hidePopover();
  show(true);
  panel.focus();
  await load();
  if (document.activeElement === panel) (message() ?? panel.querySelector(".primary"))?.focus();
}

function show(isOpen) {
  classList.toggle("assisted", isOpen);
  if (isOpen) sessionStorage.setItem("assisted", "");
  else sessionStorage.removeItem("assisted");
  shield();
}

// The keyboard must not wander through a page that the panel covers.
const shield = () => (document.getElementById("main").inert = covers.matches && classList.contains("assisted"));
covers.addEventListener("change", shield);

function close() {
  const hadFocus = panel.contains(document.activeElement);
  show(false);
  if (hadFocus) opener?.focus();
}

function remember() {
  sessionStorage.setItem(CONVERSATION, header().dataset.conversation);
  panel.style.setProperty("--bubble", header().dataset.color || null);
}

/** The composer stays, with what is typed in it. */
async function redraw(query) {
  const fresh = await fetchPage(address(query));
  if (!fresh.getElementById("turns")) return location.reload();
  for (const id of ["assistant-header", "turns"]) document.getElementById(id).replaceWith(fresh.getElementById(id));
  panel.querySelector("[name=profile]").value = fresh.querySelector("[name=profile]").value;
  htmx.process(panel);
  remember();
  followRunning();
}

let starting;
function startAnew() {
  message().focus();
  // A failure must not hold up later messages, and `fetchPage` has reported it.
  starting = redraw({ profile: panel.querySelector("[name=profile]").value }).catch(() => {});
}

startThread({ beforeSending: () => starting });

on("htmx:afterSwap", "#assistant", (_panel, { target }) => {
  if (target === panel && message()) restoreDraft(message().form);
  remember();
});

on("htmx:configRequest", "#assistant form", (form, { detail }) => {
  detail.parameters.screen = location.pathname;
  if (form.id === "composer") detail.path = header().dataset.url;
});

// A card's button would lead to another page, and what is typed on this one would be lost.
on("submit", "#assistant .turn form[method=post]", async (form, event) => {
  if (event.defaultPrevented) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const body = new FormData(form, event.submitter);
  body.set("screen", location.pathname);
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const answer = await fetchPage(url, { method: "POST", body }).finally(() => (form.ariaBusy = null));
  document.getElementById("toasts").replaceChildren(...answer.querySelectorAll("#toasts > *"));
  await redraw(current());
  if (document.activeElement === document.body) panel.focus();
});

on("click", "[data-close-assistant]", close);
on("click", "[data-new-chat]", startAnew);
on("change", "#assistant [name=profile]", startAnew);
on("command:new", "#assistant", (_panel, event) => {
  event.preventDefault();
  startAnew();
});
on("click", ".suggestions button", (button) => {
  message().value = button.textContent;
  message().form.requestSubmit();
});

// It captures, to see a menu that is open before the same key closes it.
addEventListener(
  "keydown",
  ({ key, target }) => {
    const hasMenu = panel.querySelector("dialog[open], .menu[open], #command-menu:not([hidden])");
    if (key === "Escape" && panel.contains(target) && !hasMenu) close();
  },
  { capture: true },
);

// What these show is on the page.
const uncover = () => covers.matches && close();
document.addEventListener("guide:shown", uncover);
addEventListener("hashchange", uncover);
