// Plays a tour. It points at things, and leaves every click on them to the person.
import { fetchPage, report, reveal } from "./guides.js";
import { on } from "./on.js";

const GAP = 12;
const NAMED = "a, button, label, legend, summary, h2";

let box;
let state;
let target;

const steps = () => [...box.querySelectorAll("[data-path]")];
const isHere = (step) => step?.dataset.path === location.pathname;
const save = () => sessionStorage.setItem("tour", JSON.stringify(state));

export async function start(url) {
  await open({ url, index: 0 });
  report("started", box);
  document.dispatchEvent(new Event("guide:shown"));
  show();
}

export async function resume() {
  await open(JSON.parse(sessionStorage.tour));
  // The person has done what the step said, and so come to the next one's page.
  if (!isHere(steps()[state.index]) && isHere(steps()[state.index + 1])) state.index++;
  show();
}

async function open(wanted) {
  const fresh = await fetchPage(wanted.url).catch((error) => {
    end();
    throw error;
  });
  end();
  [box, state] = [fresh.getElementById("tour"), wanted];
  document.body.append(box);
}

function end() {
  point(null);
  box?.remove();
  sessionStorage.removeItem("tour");
}

function show() {
  save();
  const step = steps()[state.index];
  for (const each of steps()) each.hidden = each !== step;
  box.classList.toggle("away", !isHere(step));
  point(isHere(step) ? find(step.dataset.target) : null);
  // A tour may arrive in the middle of the next message, whose keys must not press its buttons.
  const isTyping = document.activeElement.matches("#composer textarea:not(:placeholder-shown)");
  if (!isTyping) step.querySelector(isHere(step) ? ".if-here" : ".if-away").focus({ preventScroll: true });
}

/** By its words on screen. A label stands for its whole field. */
function find(words) {
  const wordsOf = (element) => element.textContent.trim().replace(/\s+/g, " ").toLowerCase();
  const named = [...document.querySelectorAll(`#main :is(${NAMED}):not(h1 *)`)];
  const wanted = words.toLowerCase();
  const found = named.find((each) => wordsOf(each) === wanted) ?? named.find((each) => wordsOf(each).includes(wanted));
  if (found?.matches("label, legend")) return found.closest(".field") ?? found;
  return found?.matches("section > h2") ? found.parentElement : found;
}

function point(element) {
  target?.classList.remove("toured");
  target = element;
  target?.classList.add("toured");
  if (target) reveal(target);
  place();
}

/** Below its target, or else above it, and always on screen. */
function place() {
  if (!box?.isConnected) return;
  const { offsetWidth: width, offsetHeight: height } = box;
  const main = document.getElementById("main").getBoundingClientRect();
  const middle = { left: main.left + (main.width - width) / 2, bottom: innerHeight / 4 };
  const { left, top, bottom } = target?.isConnected ? target.getBoundingClientRect() : middle;
  const within = (value, most) => `${Math.max(GAP, Math.min(value, most - GAP))}px`;
  const isAbove = bottom + height + 2 * GAP > innerHeight && top > height + 2 * GAP;
  box.style.left = within(left, main.right - width);
  box.style.top = within(isAbove ? top - height - GAP : bottom + GAP, innerHeight - height);
}
addEventListener("scroll", place, { capture: true, passive: true });
new ResizeObserver(place).observe(document.getElementById("main"));

function finish(outcome) {
  report(outcome, box);
  end();
}

on("click", "#tour [data-move]", (button) => {
  state.index += Number(button.dataset.move);
  const step = steps()[state.index];
  if (isHere(step)) return show();
  save();
  location.assign(step.dataset.path);
});
on("click", "#tour [data-end]", (button) => finish(button.dataset.end));
on("keydown", "#tour", (_box, { key }) => key === "Escape" && finish("left"));
on("click", ":is(a, button).toured", () => state.index === steps().length - 1 && finish("finished"));
