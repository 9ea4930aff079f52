// The controls: which tick and which agent the page shows.

import { byId, make } from "./dom.js";
import { showMind } from "./panels.js";
import { colourOf, lastTick, minds, sectionAt, story } from "./story.js";
import { drawTimeline, timelineAt, zoom } from "./timeline.js";
import { bodyAt, drawWorld, hasWorld } from "./world.js";

const slider = /** @type {HTMLInputElement} */ (byId("slider"));
const counter = /** @type {HTMLInputElement} */ (byId("tick"));
const speed = /** @type {HTMLSelectElement} */ (byId("speed"));

let shownTick = story.first;
let chosenMind = 0;
/** While it plays, the time and the tick at which it started.
 * @type {{time: number, tick: number} | undefined} */
let playback;

const chips = minds.map(({ name, knowledge }, index) => {
  const chip = make("button", "chip", make("b", "", name), make("span", "", knowledge), make("span", "score"));
  chip.style.setProperty("--colour", colourOf(name));
  chip.addEventListener("click", () => show(shownTick, index));
  return chip;
});

/** @param {number} [tick] @param {number} [mind] */
function show(tick = shownTick, mind = chosenMind) {
  shownTick = Math.max(story.first, Math.min(Math.round(tick) || story.first, lastTick));
  chosenMind = Math.max(0, Math.min(mind, minds.length - 1));
  slider.value = counter.value = String(shownTick);
  const scores = sectionAt(story.sections.scores, shownTick);
  chips.forEach((chip, index) => {
    chip.setAttribute("aria-pressed", String(index === chosenMind));
    chip.children[2].textContent = String(scores[index] ?? "");
  });
  if (hasWorld) drawWorld(shownTick, minds[chosenMind]?.name ?? "");
  drawTimeline(shownTick, chosenMind);
  if (minds.length) showMind(minds[chosenMind], shownTick);
}

/** @param {boolean} isPlaying */
function setPlaying(isPlaying) {
  const wasPlaying = playback !== undefined;
  playback = isPlaying
    ? { time: performance.now(), tick: shownTick === lastTick ? story.first : shownTick }
    : undefined;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying && !wasPlaying) requestAnimationFrame(playOn);
}

function playOn() {
  if (!playback) return;
  const tick = playback.tick + Math.floor(((performance.now() - playback.time) / 1000) * Number(speed.value));
  if (tick !== shownTick) show(tick);
  if (tick >= lastTick) setPlaying(false);
  else requestAnimationFrame(playOn);
}

/** Goes where the reader has asked to.
 * @param {number} [tick] @param {number} [mind] */
function jump(tick, mind) {
  setPlaying(false);
  show(tick, mind);
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  jump(
    Number(wanted.get("tick")),
    minds.findIndex(({ name }) => name === wanted.get("agent")),
  );
}

document.title = byId("title").textContent = story.title;
byId("last").textContent = `of ${lastTick}${story.isCutOff ? ", where the log was cut off" : ""}`;
byId("agents").replaceChildren(...chips);
document.body.classList.toggle("worldless", !hasWorld);
for (const input of [slider, counter]) {
  [input.min, input.max] = [String(story.first), String(lastTick)];
  input.addEventListener(input === slider ? "input" : "change", () => jump(Number(input.value)));
}
byId("play").addEventListener("click", () => setPlaying(!playback));
byId("earlier").addEventListener("click", () => jump(shownTick - 1));
byId("later").addEventListener("click", () => jump(shownTick + 1));
speed.addEventListener("change", () => setPlaying(playback !== undefined));
byId("plumbing").addEventListener("change", () => show());
for (const [id, factor] of Object.entries({ closer: 0.5, wider: 2 })) {
  byId(id).addEventListener("click", () => {
    zoom(factor, shownTick);
    show();
  });
}
byId("world").addEventListener("click", (click) => {
  const mind = minds.findIndex(({ name }) => name === bodyAt(click));
  if (mind >= 0) show(shownTick, mind);
});
byId("timeline").addEventListener("pointerdown", (event) => jump(timelineAt(event).tick, timelineAt(event).mind));
byId("timeline").addEventListener("pointermove", (event) => {
  byId("timeline").title = timelineAt(event).path;
  if (event.buttons === 1) jump(timelineAt(event).tick);
});
addEventListener("keydown", (event) => {
  const stride = event.shiftKey ? 10 : 1;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => jump(shownTick - stride),
    ArrowRight: () => jump(shownTick + stride),
    ArrowUp: () => show(shownTick, chosenMind - 1),
    ArrowDown: () => show(shownTick, chosenMind + 1),
    " ": () => setPlaying(!playback),
  };
  const isTheirs = event.target === counter || event.target === speed || event.altKey || event.metaKey;
  const isPress = event.key === " " && event.target instanceof Element && event.target.matches(":focus-visible");
  if (isTheirs || isPress || !actions[event.key]) return;
  event.preventDefault();
  actions[event.key]?.();
});
addEventListener("resize", () => show());
addEventListener("hashchange", followAddress);
followAddress();
