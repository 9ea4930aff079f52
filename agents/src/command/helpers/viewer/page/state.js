// What the chosen agent did in a tick, what its file defines, and the events of the match.

import { button, byId, h, none, patch } from "./dom.js";
import { fieldPath, literal } from "./memory.js";
import { positionLink, reasonTree } from "./reasons.js";
import { store } from "./store.js";
import { view } from "./view.js";
import { brief, tidy } from "./words.js";

/** @typedef {import("./blocks.js").Frame} Frame */
/** @typedef {import("./dom.js").Spec} Spec */
/** @typedef {import("./connection.js").LogEvent} LogEvent */

/** The fields of an operator file, from those that change most to those that never do. */
const FIELDS = "variables meters timers memories facts provided events team traits pools parameters".split(" ");
const MOST_MEMBERS = 12;
/** How many events are listed on each side of the tick. */
const MOST_EVENTS = 60;

/** A number that can be clicked to plot the expression that gives it.
 * @param {number} number @param {string} expression @returns {Spec} */
export function plottable(number, expression) {
  const isPlotted = view.plots.some(({ formula }) => formula.text === expression);
  return button(
    "number",
    "plot",
    expression,
    { title: `Plot ${expression}`, "aria-pressed": isPlotted },
    brief(number),
  );
}

/** @param {string} title @param {Spec[]} content @returns {Spec | false} */
function part(title, content) {
  return content.length > 0 && h("div", { key: title }, h("h3", {}, title), content);
}

/** @param {Frame} frame */
export function showDeeds(frame) {
  const [{ decisions, commands, speech }, { endings, retrievals, heard }] = [frame.deeds, frame.accounts];
  const ended = endings.map(({ text, because }) => {
    const attributes = { "aria-expanded": view.isOpen("ended") };
    const reasons = view.isOpen("ended") ? because.map(reasonTree) : [];
    return h("div.ending", {}, button("fold", "fold", "ended", attributes, tidy(text)), reasons);
  });
  patch(byId("deeds"), [
    h("div", {}, commands.length ? commands.map((it) => h("div.command", {}, tidy(it))) : none("No command.")),
    part(
      "Wrote",
      speech.map((line) => h("div.speech", {}, line)),
    ),
    part("Heard", heard.map(reasonTree)),
    part(
      "Decisions",
      decisions.map((it) => h("div.decision", {}, it)),
    ),
    part("Retrieved", retrievals.map(reasonTree)),
    part("Ended", ended),
  ]);
}

/** @param {import("./memory.js").Memory} memory @param {import("./memory.js").Value} value @param {string} expression
 * @returns {Spec | string} */
function shownValue(memory, { identifier, constant }, expression) {
  if (identifier) return button("link", "object", identifier, {}, memory.paths.get(identifier) || identifier);
  return typeof constant === "number" ? plottable(constant, expression) : String(constant);
}

/** A record of a memory, or an event, with its fields.
 * @param {import("./memory.js").Memory} memory @param {string} record @returns {Spec} */
function recordLine(memory, record) {
  const path = memory.paths.get(record);
  const fields = memory.slots(record).filter(({ attribute }) => !attribute.startsWith(":"));
  const shown = fields.map(({ attribute, values }) => {
    const value = shownValue(memory, values[0], fieldPath(path, record, attribute));
    return h("span.field", { key: attribute }, h("span.attribute", {}, `${attribute} `), value);
  });
  const key = memory.values(record, ":key")[0]?.constant;
  return h("div.record", { key: record }, key !== undefined && key !== "yes" && h("b", {}, String(key)), shown);
}

/** @param {Frame} frame @param {import("./store.js").Definition} definition @returns {Spec} */
function definitionLine({ memory, timers }, { name, field, position, words }) {
  const values = memory.values(memory.known, name);
  const [few, left] = [values.slice(0, MOST_MEMBERS), timers.get(name)];
  const records = ["memories", "events"].includes(field) ? few.flatMap(({ identifier }) => identifier ?? []) : [];
  let shown = few.flatMap((value, place) => [place ? ", " : "", shownValue(memory, value, name)]);
  if (field === "timers") shown = left ? ["for ", plottable(left, `left(${literal(name)})`), " more"] : ["not running"];
  else if (records.length) shown = [plottable(values.length, `count(${name})`)];
  else if (values.length > few.length) shown.push(` and ${values.length - few.length} more`);
  const link = positionLink(position);
  const title = link
    ? { ...link, attributes: { ...link.attributes, class: "name" }, children: [name] }
    : h("span.name", {}, name);
  return h(
    "div.definition",
    { key: name, title: words ?? undefined },
    h("div", {}, title, " ", shown.length ? h("span.value", {}, shown) : h("span.none", {}, "no value")),
    words && view.isOpen("formulas") && h("code", {}, words),
    records.map((record) => recordLine(memory, record)),
  );
}

/** @param {{name: string, signal: number[]}} unit @returns {Spec} */
function unitLine({ name, signal: [activation, ...way] }) {
  const parts = ["steering", "pitch"].flatMap((word, place) =>
    way[place] ? [` ${word} `, plottable(way[place], `signal(${literal(name)}, '${word}')`)] : [],
  );
  const bar = h(
    "span.bar",
    { style: `--share: ${Math.abs(100 * activation)}%` },
    plottable(activation, `signal(${literal(name)})`),
  );
  return h("div.unit", { key: name }, bar, h("b", {}, name), h("span.attribute", {}, parts));
}

/** @param {Frame} frame @param {import("./store.js").Definition[]} definitions */
export function showState(frame, definitions) {
  const own = frame.status === "absent" ? [] : definitions;
  const lines = (/** @type {string} */ field) =>
    own.filter((it) => it.field === field).map((it) => definitionLine(frame, it));
  const parts = [
    part("Plans and locals", frame.accounts.plans.map(reasonTree)),
    part("Circuit", frame.units.map(unitLine)),
    ...FIELDS.map((field) => part(field[0].toUpperCase() + field.slice(1), lines(field))),
  ];
  patch(byId("state"), parts.some(Boolean) ? parts : [none("It has no variables, facts, timers, memories or plans.")]);
  byId("formulas").setAttribute("aria-expanded", String(view.isOpen("formulas")));
}

/** The place of the first event after a tick.
 * @param {LogEvent[]} events @param {number} tick @returns {number} */
export function firstAfter(events, tick) {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (events[middle][0] <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The events that are listed: the nearest before the tick shown, those in it, and the nearest after it.
 * @returns {LogEvent[]} */
export function listedEvents() {
  const text = /** @type {HTMLInputElement} */ (byId("event-filter")).value.trim().toLowerCase();
  const agents = view.isOpen("everyone") ? view.group : [view.agent];
  const near = store.events(agents).flatMap((all) => {
    const events = text ? all.filter(([, actor, words]) => `${actor} ${words}`.toLowerCase().includes(text)) : all;
    const [start, end] = [firstAfter(events, view.tick - 1), firstAfter(events, view.tick)];
    const own = events.slice(Math.max(0, start - MOST_EVENTS), end + MOST_EVENTS);
    // What one agent of the group does to another is among the events of both.
    return own.filter(
      ([, actor]) => agents.length === 1 || !agents.includes(actor) || store.events([actor])[0] === all,
    );
  });
  near.sort((one, other) => one[0] - other[0]);
  return near.slice(
    Math.max(0, firstAfter(near, view.tick - 1) - MOST_EVENTS),
    firstAfter(near, view.tick) + MOST_EVENTS,
  );
}

/** The row of the list that was last scrolled to. */
let eventInView = "";

export function showEvents() {
  const events = listedEvents();
  const rows = events.map(([tick, actor, words]) => {
    const attributes = { key: `${tick} ${actor} ${words}`, "aria-current": tick === view.tick };
    const classes = tick > view.tick ? "event.later" : "event";
    return button(
      classes,
      "tick",
      String(tick),
      attributes,
      h("span.when", {}, String(tick)),
      `${actor} ${tidy(words)}`,
    );
  });
  patch(byId("events"), rows.length ? rows : [none("No events.")]);
  byId("everyone").setAttribute("aria-expanded", String(view.isOpen("everyone")));
  const place = Math.max(0, firstAfter(events, view.tick) - 1);
  const [list, key] = [byId("events"), `${view.agent} ${events.length > 0 && rows[place].attributes.key}`];
  const row = /** @type {HTMLElement} */ (list.children[place]);
  if (key !== eventInView && !list.matches(":hover"))
    list.scrollTop = row.offsetTop - list.offsetTop - list.clientHeight / 2;
  eventInView = key;
}
