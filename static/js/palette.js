// Ctrl-K: jumps to a page of the sidebar or to a thing by its name, or searches in a page.
import { on } from "./on.js";

const dialog = document.getElementById("palette");
const [input, list] = dialog?.children ?? [];
let request, finding;

function open() {
  input.value = "";
  show();
  dialog.showModal();
  list.scrollTop = 0;
}

function show() {
  const text = input.value.trim();
  const pages = [...document.querySelectorAll("#sidebar .links a")];
  const named = pages.filter((page) => page.textContent.toLowerCase().includes(text.toLowerCase()));
  const searches = pages.filter((page) => text && "searchable" in page.dataset).map((page) => {
    const link = page.cloneNode(true);
    link.search = new URLSearchParams({ q: text });
    link.querySelector("span").textContent = `${input.dataset.searchIn} ${page.textContent}: ${text}`;
    return link;
  });
  list.replaceChildren(...named.map((page) => page.cloneNode(true)), ...searches);
  select(list.firstElementChild);
  request?.abort();
  request = new AbortController();
  // If that fails, the pages and searches still work.
  finding = text && addFound(text, searches[0], request.signal).catch(() => {});
}

async function addFound(text, next, signal) {
  const response = await fetch(`${input.dataset.url}?${new URLSearchParams({ q: text })}`, { signal });
  if (!response.ok || response.redirected) return;
  const found = document.createElement("template");
  found.innerHTML = await response.text();
  const isUnmoved = list.firstElementChild.ariaCurrent;
  next.before(found.content);
  if (isUnmoved) select(list.firstElementChild);
}

function select(chosen) {
  if (!chosen) return;
  for (const link of list.children) link.ariaCurrent = link === chosen ? "true" : null;
  chosen.scrollIntoView({ block: "nearest" });
}

on("click", "[data-open-palette]", open);
on("input", "#palette", show);
on("keydown", "html", (_page, event) => {
  if (dialog && event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    open();
  }
});
on("keydown", "#palette input", async (_input, event) => {
  // The same keys lead to the same place, however fast they are typed.
  if (event.key === "Enter") await finding;
  const current = list.querySelector("[aria-current]");
  if (event.key === "ArrowDown") select(current?.nextElementSibling);
  if (event.key === "ArrowUp") select(current?.previousElementSibling);
  if (event.key === "Enter") current?.click();
});
