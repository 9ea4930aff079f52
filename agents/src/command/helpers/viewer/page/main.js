// Drawing the whole page, and what the reader's clicks and keys do.

import { connection } from "./connection.js";
import { byId, field, h, patch, spreadHues } from "./dom.js";
import { Formula } from "./evaluator.js";
import { showMemory } from "./explorer.js";
import { agentNotice, showHeader } from "./header.js";
import { showOperators } from "./operators.js";
import { prose, showSource } from "./reasons.js";
import { checkNames, search } from "./search.js";
import { listedEvents, showDeeds, showEvents, showState } from "./state.js";
import { store } from "./store.js";
import { timeline } from "./timeline.js";
import { view } from "./view.js";
import { messageOf } from "./words.js";
import { world } from "./world.js";

/** @typedef {import("./blocks.js").Frame} Frame */

const TABS = ["state", "memory", "events"];
/** While it plays, the block this many ticks ahead is fetched. */
const LOOK_AHEAD = 24;

/** The frame that the panels show. It stays until the next has come.
 * @type {Frame | undefined} */
let shownFrame;
let isDrawingDue = false;
/** While a button is held down in the panels, nothing in them moves, so that the click lands where it began. */
let isPressing = false;

/** @param {Frame} frame @param {import("./store.js").Knowledge} knowledge */
function showPanels(frame, { operators, definitions }) {
  const tab = view.tab || (definitions.length || frame.units.length ? "state" : "memory");
  for (const name of TABS) {
    byId(`${name}-tab`).setAttribute("aria-selected", String(name === tab));
    byId(`${name}-panel`).hidden = name !== tab;
  }
  spreadHues(operators);
  showOperators(frame, operators);
  showDeeds(frame);
  if (tab === "state") showState(frame, definitions);
  if (tab === "memory") showMemory(frame.memory, store.peek(view.agent, view.tick - 1, "memory")?.memory);
  if (tab === "events") showEvents();
  const isOperator = ["starts", "ends"].includes(field("question").value);
  const names = isOperator ? [...operators, ...frame.selected] : definitions.map(({ name }) => name);
  patch(
    byId("search-names"),
    [...new Set(names)].map((name) => h("option", { value: name })),
  );
  field("search").placeholder = isOperator ? "an operator's name or path" : "such as health < 50 and enemy";
}

function draw() {
  const frame = view.isSettled && store.agents.length ? store.frame(view.agent, view.tick, "reasons") : undefined;
  const knowledge = typeof frame === "object" ? store.knowledge(frame.knowledge) : undefined;
  if (typeof frame === "object" && knowledge && !isPressing) showPanels((shownFrame = frame), knowledge);
  if (frame || !store.agents.length) patch(byId("status"), prose(agentNotice(frame)));
  document.body.classList.toggle("unplayable", typeof frame === "string");
  const longest = shownFrame?.lanes.toSorted((one, other) => other.levels.length - one.levels.length)[0];
  if (view.isSettled) {
    world.draw(
      shownFrame?.deeds.speech[0] ??
        (longest?.levels.find((level) => level.isImpasse) ?? longest?.levels.at(-1))?.name ??
        "",
    );
    timeline.draw();
  }
  showHeader(shownFrame);
  patch(byId("search-status"), prose(search.status));
  byId("stop").hidden = !search.running;
  showSource();
  if (view.playback) {
    store.frame(view.agent, view.tick + LOOK_AHEAD, "reasons");
    store.world(view.agent, view.tick + LOOK_AHEAD);
  }
}

function playOn() {
  if (!view.playback) return;
  const seconds = (performance.now() - view.playback.time) / 1000;
  const speed = Number(field("speed").value) / (store.summary.tickSeconds || 0.1);
  // It goes on only from a tick that has been shown, or else a slow server would leave the panels behind for good.
  if (shownFrame?.tick === view.tick || isPressing) view.setTick(view.playback.tick + Math.floor(seconds * speed));
  if (view.tick === store.summary.last) [view.playback, view.isFollowing] = [undefined, store.mayGrow];
}

function render() {
  const focused = document.activeElement;
  playOn();
  view.settle();
  store.drawing(draw);
  view.writeAddress();
  // An element that has been moved among its siblings has lost the focus.
  if (focused instanceof HTMLElement && document.activeElement === document.body)
    focused.focus({ preventScroll: true });
  const isBehind = !view.isSettled || (view.isFollowing && view.tick < store.summary.last);
  document.body.setAttribute("aria-busy", String(store.isBusy || !view.isSettled || !store.summary.revision));
  if (view.playback || (isBehind && view.isSettled && !store.isBusy)) renderSoon();
}

function renderSoon() {
  if (isDrawingDue) return;
  isDrawingDue = true;
  requestAnimationFrame(() => {
    isDrawingDue = false;
    render();
  });
}

/** @param {number} tick */
function goTo(tick) {
  search.stop();
  view.jump(tick);
}

function togglePlay() {
  const wasStill = !view.playback && !view.isFollowing;
  goTo(wasStill && view.tick === store.summary.last && !store.mayGrow ? store.summary.first : view.tick);
  if (wasStill) view.playback = { time: performance.now(), tick: view.tick };
}

/** @param {number} step */
function stepToEvent(step) {
  const ticks = listedEvents().map(([tick]) => tick);
  const tick = step > 0 ? ticks.find((it) => it > view.tick) : ticks.findLast((it) => it < view.tick);
  goTo(tick ?? view.tick);
  const here = listedEvents().filter(([at]) => at === tick);
  const words = here.map(([, actor, words]) => `${actor} ${words}`).join("; ");
  search.status = tick ? `At tick ${tick}, ${words}.` : `There is no ${step > 0 ? "later" : "earlier"} event.`;
}

/** Does something with the text in the search box, and reports a mistake in it.
 * @param {(text: string) => void} use */
function withSearchText(use) {
  const text = field("search").value.trim();
  search.stop();
  search.status = text ? "" : "Type an operator's name or an expression first.";
  try {
    if (text) use(text);
  } catch (error) {
    search.status = messageOf(error);
  }
}

/** @param {string} text */
function plotTyped(text) {
  checkNames(new Formula(text).subjects);
  view.togglePlot(text);
}

/** What each button does, by its `data-action`.
 * @type {Record<string, (value: string, button: Element) => void>} */
const ACTIONS = {
  step: (ticks) => goTo(view.tick + Number(ticks)),
  tick: (tick) => goTo(Number(tick)),
  play: togglePlay,
  live: () => {
    goTo(store.summary.last);
    view.isFollowing = true;
  },
  agent: (name) => view.choose(name),
  event: (step) => stepToEvent(Number(step)),
  search: (step) => withSearchText((text) => search.start(field("question").value, text, step === "1" ? 1 : -1)),
  stop: () => search.stop(),
  plot: (text) => (text ? view.togglePlot(text) : withSearchText(plotTyped)),
  zoom: (factor) => timeline.zoom(Number(factor)),
  enlarge: (factor) => world.enlarge(Number(factor)),
  tab: (name) => void (view.tab = name),
  fold: (key, button) => void view.folds.set(key, button.getAttribute("aria-expanded") !== "true"),
  pin: (pin, button) => void (view.pin = button.getAttribute("aria-pressed") === "false" ? JSON.parse(pin) : undefined),
  object: (identifier) => void ([view.object, view.tab, field("memory-filter").value] = [identifier, "memory", ""]),
  source: (place) => {
    const [position, words] = JSON.parse(place);
    view.source = { knowledge: shownFrame?.knowledge ?? "0", position, words };
  },
  help: () => /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
  close: (_, button) => button.closest("dialog")?.close(),
};

/** @param {number} step */
function stepToAgent(step) {
  view.choose(store.agents[(store.places.get(view.agent) ?? 0) + step]?.name ?? view.agent);
}

/** @type {Record<string, ((stride: number) => void) | undefined>} */
const KEYS = {
  " ": togglePlay,
  ArrowLeft: (stride) => goTo(view.tick - stride),
  ArrowRight: (stride) => goTo(view.tick + stride),
  ArrowUp: () => stepToAgent(-1),
  ArrowDown: () => stepToAgent(1),
  Home: () => goTo(store.summary.first),
  End: () => ACTIONS.live("", document.body),
  "[": () => stepToEvent(-1),
  "]": () => stepToEvent(1),
  n: () => ACTIONS.search("1", document.body),
  N: () => ACTIONS.search("-1", document.body),
  "/": () => field("search").select(),
  "-": () => timeline.zoom(2),
  "+": () => timeline.zoom(0.5),
  "?": () => ACTIONS.help("", document.body),
  Escape: () => search.stop(),
};

/** Whether a key is for the control that has the focus. Space is only ever for text, since Enter presses a button.
 * @param {KeyboardEvent} event @returns {boolean} */
function isForControl({ target, key, altKey, ctrlKey, metaKey }) {
  const owners = key === " " ? "[type=search], dialog *" : "[type=search], [type=number], select, dialog *";
  // On many keyboards a bracket takes Alt, or Ctrl with Alt.
  const isShortcut = metaKey || (key.length > 1 ? altKey || ctrlKey : ctrlKey && !altKey);
  return isShortcut || (target instanceof Element && target.matches(owners));
}

/** Listens for an event, and draws the page afterwards.
 * @param {EventTarget} target @param {string} type @param {(event: any) => unknown} handle */
function on(target, type, handle) {
  target.addEventListener(type, (event) => handle(event) === false || render(), { passive: false });
}

on(document, "click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (target.matches("dialog")) target.close();
  isPressing = false;
  return button ? ACTIONS[button.dataset.action](button.dataset.value ?? "", button) : false;
});
on(document, "keydown", (event) => {
  const act = KEYS[event.key];
  if (event.key === "Escape" && event.target.matches("input, select")) return event.target.blur();
  if (event.key === "Enter" && event.target === field("search"))
    return ACTIONS.search(event.shiftKey ? "-1" : "1", event.target);
  if (!act || isForControl(event)) return false;
  event.preventDefault();
  return act(event.shiftKey ? 10 : 1);
});
// Firefox presses a button when Space comes up, whatever was done when it went down.
document.addEventListener("keyup", (event) => event.key === " " && !isForControl(event) && event.preventDefault());
byId("panels").addEventListener("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel"]) {
  // The click comes just after this, and must find the panels as they were.
  addEventListener(type, () => isPressing && setTimeout(() => void ([isPressing] = [false, renderSoon()])));
}

on(field("slider"), "input", () => goTo(Number(field("slider").value)));
field("tick").addEventListener("input", () => (field("tick").dataset.isEdited = "yes"));
for (const type of ["change", "blur"]) {
  on(field("tick"), type, () => {
    if (field("tick").dataset.isEdited && field("tick").value) goTo(Number(field("tick").value));
    delete field("tick").dataset.isEdited;
  });
}
field("tick").addEventListener("focus", () => (view.playback || view.isFollowing) && goTo(view.tick));
on(field("speed"), "change", () => void (view.playback &&= { time: performance.now(), tick: view.tick }));
on(field("finder"), "input", () => store.places.has(field("finder").value) && view.choose(field("finder").value));
for (const id of ["finder", "question", "memory-filter", "event-filter"]) on(field(id), "input", () => {});
field("finder").addEventListener("focus", renderSoon);
on(byId("source"), "close", () => void (view.source = undefined));

on(byId("world"), "click", (click) => {
  const name = world.bodyAt(click) ?? "";
  if (store.places.has(name)) view.choose(name);
});
for (const canvas of [byId("timeline"), byId("ruler")]) {
  on(canvas, "pointerdown", (event) => {
    if (event.button !== 0) return;
    const { tick, agent } = timeline.at(event);
    canvas.setPointerCapture(event.pointerId);
    goTo(tick);
    if (agent && canvas.id === "timeline") view.choose(agent);
  });
  on(canvas, "pointermove", (event) => {
    // Only a drag that began here has been captured. A selection that is dragged across has not.
    if (canvas.hasPointerCapture(event.pointerId)) return goTo(timeline.at(event).tick);
    canvas.title = canvas.id === "timeline" ? timeline.at(event).words : "";
    return false;
  });
}
addEventListener("resize", renderSoon);
on(window, "hashchange", () => view.readAddress());

async function followLog() {
  if (!(await store.refresh())) return view.startAgain();
  const isGrowing = ["reading", "live"].includes(store.summary.state) && store.isConnected;
  if (connection.isServed) setTimeout(followLog, isGrowing ? 80 : 400);
}

store.onChange = renderSoon;
view.readAddress();
void followLog();
