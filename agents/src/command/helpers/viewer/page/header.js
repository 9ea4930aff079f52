// The top of the page: the tick, the agents, and whatever must be said of the log or of the chosen agent.

import { connection } from "./connection.js";
import { button, byId, field, h, patch } from "./dom.js";
import { prose } from "./reasons.js";
import { store } from "./store.js";
import { view } from "./view.js";
import { brief, duration } from "./words.js";

/** @typedef {import("./blocks.js").Frame} Frame */

/** The colour of each body that has been drawn.
 * @type {Map<string, string>} */
export const agentColours = new Map();
const MOST_SUGGESTIONS = 50;

/** @param {string} name @returns {string} */
export function colourOf(name) {
  return agentColours.get(name) ?? "#9aa3b0";
}

/** The game's time or, if the log does not say how long a tick is, the sensor that usually gives it.
 * @param {Frame | undefined} frame @returns {string} */
function timeOf(frame) {
  if (store.summary.tickSeconds) return duration((view.tick - 1) * store.summary.tickSeconds);
  const clock = frame?.memory.values(frame.memory.inputLink, "clock")[0]?.constant;
  return typeof clock === "number" ? `clock ${brief(clock)}` : "";
}

/** @returns {string[]} */
function logNotices() {
  const { first, last, state, fault, allAgents = 0 } = store.summary;
  const lacks = [
    first > 1 && `starts at tick ${first}`,
    state === "part" && `ends early at tick ${last}`,
    allAgents > store.agents.length && `has ${store.agents.length} of the log's ${allAgents} agents`,
  ].filter(Boolean);
  return [
    !store.isConnected && "The server has stopped, so only what has been loaded can be shown.",
    lacks.length > 0 && `This page ${lacks.join(" and ")}. \`tercel view LOG --serve\` shows all of it.`,
    state === "unfinished" && !connection.isServed && `The log was cut off after tick ${last}.`,
    state === "damaged" && `The log cannot be read beyond tick ${last}: ${fault}.`,
    ...view.complaints,
  ].flatMap((notice) => notice || []);
}

/** @param {Frame | string | undefined} frame @returns {string} */
export function agentNotice(frame) {
  const name = `\`${view.agent}\``;
  if (!store.agents.length) return store.summary.state === "reading" ? "" : "The log has no agents.";
  if (typeof frame !== "object") return frame ? `${name} cannot be replayed to this tick: ${frame}.` : "";
  const stays = store.agents[store.places.get(view.agent) ?? 0].stays;
  const left = stays.findLast(([, last]) => last !== null && last <= view.tick)?.[1];
  const next = stays.find(([first]) => first > view.tick)?.[0];
  const comings = [left && `left in tick ${left}`, next && `joins${left ? " again" : ""} in tick ${next}`].filter(
    Boolean,
  );
  return {
    thinking: frame.deeds.stop && `${name} ${frame.deeds.stop}.`,
    absent: `${name} is not there${comings.length ? `. It ${comings.join(" and ")}` : " in this tick"}.`,
    out: `${name} is out of play, so it does nothing.`,
    idle: `${name} has no turn in this tick. All is as its last turn left it.`,
    stopped: `${name} thinks no more, since it ${frame.deeds.stop}. All is as it stood then.`,
    played: `${name} is played by its host in this tick, so there are no reasons.`,
  }[frame.status];
}

/** @param {string} name @returns {import("./dom.js").Spec} */
function chip(name) {
  const frame = store.peek(name, view.tick, "lanes");
  const classes = frame && ["absent", "out"].includes(frame.status) ? "chip.gone" : "chip";
  const attributes = { key: name, "aria-pressed": name === view.agent, style: `--colour: ${colourOf(name)}` };
  const knowledge = h("span", {}, store.agents[store.places.get(name) ?? 0].knowledge);
  const score = h("span.score", { title: "Its score" }, frame?.score !== undefined && brief(frame.score));
  return button(classes, "agent", name, attributes, h("b", {}, name), knowledge, score);
}

/** The agent whose chip was last scrolled to, and how wide the chips were then. They widen when their scores come. */
let chipInView = "";

function showAgents() {
  const [{ group }, finder] = [view, field("finder")];
  finder.hidden = store.agents.length <= group.length;
  patch(byId("agents"), group.map(chip));
  const [row, chosen] = [byId("agents"), byId("agents").querySelector("[aria-pressed=true]")];
  const key = `${view.agent} ${row.scrollWidth} ${row.clientWidth}`;
  if (chosen instanceof HTMLElement && key !== chipInView) {
    const left = chosen.offsetLeft - row.offsetLeft;
    row.scrollLeft = Math.min(left, Math.max(row.scrollLeft, left + chosen.offsetWidth - row.clientWidth + 20));
  }
  chipInView = key;
  finder.placeholder = `Find one of ${store.agents.length} agents`;
  const fitting =
    document.activeElement === finder ? store.agents.filter(({ name }) => name.includes(finder.value)) : [];
  patch(
    byId("agent-names"),
    fitting.slice(0, MOST_SUGGESTIONS).map(({ name }) => h("option", { value: name })),
  );
}

/** @param {Frame | undefined} frame */
export function showHeader(frame) {
  const { title, first, last, state } = store.summary;
  document.title = title;
  patch(byId("title"), [title]);
  for (const input of [field("slider"), field("tick")]) {
    [input.min, input.max] = [String(first), String(Math.max(first, last))];
    if (!input.dataset.isEdited) input.value = String(view.tick);
  }
  const words = { reading: " so far", live: " so far", unfinished: ", unfinished", whole: "", damaged: "", part: "" };
  patch(byId("last"), [`of ${last}${words[state]}`]);
  patch(byId("time"), [timeOf(frame)]);
  patch(byId("play"), [view.playback || view.isFollowing ? "Pause" : "Play"]);
  byId("live").hidden = !store.mayGrow || state === "reading";
  byId("live").setAttribute("aria-pressed", String(view.isFollowing));
  patch(
    byId("notices"),
    logNotices().map((notice) => h("p", {}, prose(notice))),
  );
  showAgents();
}
