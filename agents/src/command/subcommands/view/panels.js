// One agent at one tick: its hierarchy, its candidates, what it did, and its working memory.

import { byId, hueOf, make } from "./dom.js";
import { choicesAt, deedsAt, memoryAt, sectionAt, story } from "./story.js";

/** @typedef {import("./story.js").Mind} Mind */
/** @typedef {import("./story.js").Candidate} Candidate */

/** What the reader has opened or closed, which stays so from tick to tick.
 * @type {Map<string, boolean>} */
const unfolded = new Map();

/** Its content is made only when it opens.
 * @param {string} key @param {boolean} isOpen @param {HTMLElement} summary @param {() => Node[]} content
 * @returns {HTMLElement} */
function fold(key, isOpen, summary, content) {
  const details = /** @type {HTMLDetailsElement} */ (make("details", "", summary));
  const fill = () =>
    details.open && details.children.length === 1 && details.append(make("div", "inner", ...content()));
  details.open = unfolded.get(key) ?? isOpen;
  fill();
  summary.addEventListener("click", () => unfolded.set(key, !details.open));
  details.addEventListener("toggle", fill);
  return details;
}

/** @param {import("./story.js").Reason} reason @returns {HTMLElement} */
function reasonTree({ text, position, because }) {
  const words = text.split("`").map((part, index) => (index % 2 ? make("code", "", part) : part));
  const line = make(
    "div",
    text.startsWith("sensed ") ? "sensed" : "",
    ...words,
    " ",
    make("span", "position", position),
  );
  return make("div", "reason", line, ...because.map(reasonTree));
}

/** @type {Map<Mind, string[]>} */
const hierarchies = new Map();

/** Every path that is declared or is ever a candidate's, each after the one above it.
 * @param {Mind} mind @returns {string[]} */
function hierarchyOf(mind) {
  const known = hierarchies.get(mind);
  if (known) return known;
  const paths = new Set(mind.declared);
  for (let tick = mind.first; tick < mind.first + mind.frames.length; tick++) {
    for (const { candidates } of choicesAt(mind, tick)) for (const { path } of candidates) paths.add(path);
  }
  /** @type {Map<string | undefined, string[]>} */
  const children = new Map();
  for (const path of paths) {
    const above = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    const parent = above && paths.has(above) ? above : undefined;
    children.set(parent, [...(children.get(parent) ?? []), path]);
  }
  /** @param {string | undefined} above @returns {string[]} */
  const below = (above) => (children.get(above) ?? []).flatMap((path) => [path, ...below(path)]);
  hierarchies.set(mind, below(undefined));
  return hierarchyOf(mind);
}

/** @param {Mind} mind @param {Candidate[]} candidates */
function showHierarchy(mind, candidates) {
  const nodes = hierarchyOf(mind).map((path) => {
    const own = candidates.filter((candidate) => candidate.path === path);
    const standing = ["selected", "beaten", "unfit"].find((it) => own.some(({ standing }) => standing === it));
    const names = path.split("/");
    const node = make("div", `node ${standing ?? "absent"}`, names[names.length - 1]);
    node.style.marginLeft = `${14 * (names.length - 1)}px`;
    node.style.setProperty("--hue", String(hueOf(names[names.length - 1])));
    node.title = `${path}: ${own.map(({ fate }) => fate).join(", ") || "not a candidate"}`;
    return node;
  });
  byId("hierarchy").replaceChildren(...(nodes.length ? nodes : [make("p", "none", "No operators.")]));
}

/** @param {string} number @returns {string} */
function brief(number) {
  return String(Number(Number(number).toPrecision(4)));
}

/** @param {import("./story.js").Choice} choice @returns {HTMLElement} */
function choiceTable({ heading, candidates }) {
  const heaviest = candidates.reduce((most, { weight }) => Math.max(most, Number(weight)), 0);
  const order = ["selected", "beaten", "unfit"];
  const sorted = candidates.toSorted((one, other) => order.indexOf(one.standing) - order.indexOf(other.standing));
  const lines = sorted.map(({ path, label, standing, fate, rank, weight, reasons }) => {
    const bar = make("span", weight && "bar", weight && `weight ${brief(weight)}`);
    bar.style.setProperty("--share", `${heaviest > 0 ? (100 * Number(weight)) / heaviest : 0}%`);
    const numbers = [make("span", "rank", rank && `rank ${brief(rank)}`), bar];
    const summary = make(
      "summary",
      `candidate ${standing}`,
      make("b", "", label),
      make("span", "fate", fate),
      ...numbers,
    );
    const content = () => (reasons().length ? reasons().map(reasonTree) : [make("p", "none", "It has no conditions.")]);
    return fold(`${standing} ${path}`, standing === "selected" && reasons().length > 0, summary, content);
  });
  return make(
    "div",
    "choice",
    make("h3", "", heading),
    ...(lines.length ? lines : [make("p", "none", "Nothing is proposed.")]),
  );
}

/** @param {Mind} mind @param {number} tick */
function showDeeds(mind, tick) {
  const { decisions, commands, speech, endings, retrievals } = deedsAt(mind, tick);
  const events = sectionAt(story.sections.events, tick).map((event) => event.join(" "));
  /** @param {string} title @param {string} kind @param {string[]} lines */
  const part = (title, kind, lines) =>
    lines.length ? [make("h3", "", title), ...lines.map((it) => make("div", kind, it))] : [];
  const ended = endings.map(({ text, because }) =>
    fold("ended", false, make("summary", "", text), () => because.map(reasonTree)),
  );
  byId("deeds").replaceChildren(
    ...(commands.length ? commands.map((it) => make("div", "command", it)) : [make("p", "none", "No command.")]),
    ...part("Wrote", "speech", speech),
    ...part("Events", "", events),
    ...part("Decisions", "", decisions),
    ...(retrievals.length ? [make("h3", "", "Retrieved"), ...retrievals.map(reasonTree)] : []),
    ...(ended.length ? [make("h3", "", "Ended"), ...ended] : []),
  );
}

/** @param {Mind} mind @param {number} tick */
function showMemory(mind, tick) {
  const showsAll = /** @type {HTMLInputElement} */ (byId("plumbing")).checked;
  /** @type {Map<string, ReturnType<typeof memoryAt>>} */
  const objects = new Map();
  for (const element of memoryAt(mind, tick)) {
    const elements = objects.get(element.identifier) ?? [];
    objects.set(element.identifier, elements);
    if (showsAll || !/^[*:]/.test(element.attribute)) elements.push(element);
  }
  /** @param {string} identifier @param {string} key @returns {HTMLElement[]} */
  const content = (identifier, key) =>
    (objects.get(identifier) ?? [])
      .toSorted((one, other) => one.attribute.localeCompare(other.attribute))
      .map(({ attribute, value, isNew }, index, all) => {
        const parts = [make("span", "attribute", `^${attribute} `), make("span", isNew ? "new" : "", value)];
        const inner = value.replace(/ \+$/, "");
        if (!objects.get(inner)?.length) return make("div", "leaf", ...parts);
        const path = `${key}.${attribute}.${index - all.findIndex((it) => it.attribute === attribute)}`;
        const isOpen = /^S1\.(io\.0(\.input-link\.0)?|known\.0)$/.test(path);
        return fold(path, isOpen, make("summary", "", ...parts), () => content(inner, path));
      });
  const states = [...objects].filter(([, elements]) => elements.some(({ attribute }) => attribute === "superstate"));
  byId("memory").replaceChildren(
    ...states.map(([name], depth) => {
      const key = depth ? `state ${depth}` : "S1";
      return fold(key, depth === 0, make("summary", "", name), () => content(name, key));
    }),
  );
}

/** Each unit's signal, in hundredths, in the order of evaluation.
 * @param {Mind} mind @param {number} tick @returns {HTMLElement[]} */
function circuitTable(mind, tick) {
  const own = sectionAt(story.sections.circuits, tick).find(([player]) => story.players[player] === mind.name);
  const rows = (own?.[1] ?? []).map(([name, activation, steering, pitch]) => {
    const bar = make("span", "bar", String(activation / 100));
    bar.style.setProperty("--share", `${Math.abs(activation)}%`);
    const way = [steering && `steering ${steering / 100}`, pitch && `pitch ${pitch / 100}`].filter(Boolean).join(", ");
    return make("div", "unit", bar, make("b", "", story.texts[name]), make("span", "position", way));
  });
  return own ? [make("div", "choice", make("h3", "", "Circuit"), ...rows)] : [];
}

/** @param {Mind} mind @param {number} tick */
export function showMind(mind, tick) {
  const choices = choicesAt(mind, tick);
  showHierarchy(
    mind,
    choices.flatMap(({ candidates }) => candidates),
  );
  const isIdle = (/** @type {import("./story.js").Choice} */ { candidates }, /** @type {number} */ index) =>
    index === 0 && !candidates.length && choices.length > 1;
  const tables = choices.filter((choice, index) => !isIdle(choice, index)).map(choiceTable);
  byId("candidates").replaceChildren(
    ...(tables.length ? tables : [make("p", "none", "It is not there at this tick.")]),
    ...circuitTable(mind, tick),
  );
  showDeeds(mind, tick);
  showMemory(mind, tick);
}
