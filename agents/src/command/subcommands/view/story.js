// The data that story.rs writes, and reading it back.

/** @typedef {[number, number]} Point */
/**
 * @typedef {object} Shape
 * @property {[Point, Point, number]} [box]
 * @property {[Point, number, number]} [disc]
 * @property {[Point, Point, number]} [line]
 * @property {[Point, number, number[], number, number]} [dots]
 * @property {[number, Point, Point, number, number]} [body]
 * @property {[number, Point[]]} [sight]
 */
/**
 * @typedef {object} Mind
 * @property {string} name
 * @property {string} knowledge
 * @property {string[]} declared
 * @property {number} first
 * @property {number[]} frames
 * @property {[number, number, number, number, number][]} memory
 */
/**
 * @template T
 * @typedef {[number, T][] | undefined} Changes
 */
/**
 * @typedef {object} Story
 * @property {string} title
 * @property {number} first
 * @property {number} ticks
 * @property {boolean} isCutOff
 * @property {string[]} players
 * @property {{map: Changes<Shape[]>, scene: Changes<Shape[]>, scores: Changes<(number | null)[]>,
 *   events: Changes<[string, string][]>, circuits: Changes<[number, number[][]][]>}} sections
 * @property {Mind[]} minds
 * @property {string[]} texts
 * @property {number[][]} lists
 */
/** @typedef {{text: string, position: string, because: Reason[]}} Reason */
/** @typedef {{channels: string[], names: string[]}} Lane */
/**
 * @typedef {object} Candidate
 * @property {string} path
 * @property {string} label
 * @property {string} standing
 * @property {string} fate
 * @property {string} rank
 * @property {string} weight
 * @property {() => Reason[]} reasons
 */
/** @typedef {{heading: string, candidates: Candidate[]}} Choice */

/** @type {Story} */
export const story = JSON.parse(document.getElementById("story")?.textContent ?? "");
export const minds = story.minds;
export const lastTick = story.first + story.ticks - 1;

/** @param {number} list @returns {string[]} */
function textsOf(list) {
  return story.lists[list].map((text) => story.texts[text]);
}

/** @param {number} list @returns {Reason} */
function reasonOf(list) {
  const [text, position, ...because] = story.lists[list];
  return { text: story.texts[text], position: story.texts[position], because: because.map(reasonOf) };
}

/** @param {number} list @returns {Candidate} */
function candidateOf(list) {
  const parts = story.lists[list];
  const [path, label, standing, fate, rank, weight] = parts.slice(0, 6).map((text) => story.texts[text]);
  return { path, label, standing, fate, rank, weight, reasons: () => parts.slice(6).map(reasonOf) };
}

/** One of the lists of a frame, which is empty if the agent is not there.
 * @param {Mind} mind @param {number} tick @param {number} part @returns {number[]} */
function partOf(mind, tick, part) {
  const frame = mind.frames[tick - mind.first];
  return frame === undefined ? [] : story.lists[story.lists[frame][part]];
}

/** @param {Mind} mind @param {number} tick @returns {Lane[]} */
export function lanesAt(mind, tick) {
  return partOf(mind, tick, 0).map((lane) => {
    const [channels, names] = story.lists[lane].map(textsOf);
    return { channels, names };
  });
}

/** @param {Mind} mind @param {number} tick @returns {Choice[]} */
export function choicesAt(mind, tick) {
  return partOf(mind, tick, 1).map((choice) => {
    const [heading, ...candidates] = story.lists[choice];
    return { heading: story.texts[heading], candidates: candidates.map(candidateOf) };
  });
}

/** @param {Mind} mind @param {number} tick
 * @returns {{decisions: string[], retrievals: Reason[], commands: string[], speech: string[], endings: Reason[]}} */
export function deedsAt(mind, tick) {
  const [decisions, commands, speech] = [2, 4, 5].map((part) => partOf(mind, tick, part).map((it) => story.texts[it]));
  const [endings, retrievals] = [3, 6].map((part) => partOf(mind, tick, part).map(reasonOf));
  return { decisions, commands, speech, endings, retrievals };
}

/** @param {Mind} mind @param {number} tick
 * @returns {{identifier: string, attribute: string, value: string, isNew: boolean}[]} */
export function memoryAt(mind, tick) {
  return mind.memory
    .filter((element) => element[3] <= tick && tick <= element[4])
    .map(([identifier, attribute, value, from]) => ({
      identifier: story.texts[identifier],
      attribute: story.texts[attribute],
      value: story.texts[value],
      isNew: from === tick && tick > mind.first,
    }));
}

/** A section's value at a tick.
 * @template T @param {Changes<T[]>} changes @param {number} tick @returns {T[]} */
export function sectionAt(changes, tick) {
  return changes?.findLast(([from]) => from <= tick)?.[1] ?? [];
}

/** @param {number} colour @returns {string} */
export function paint(colour) {
  return `#${(colour & 0xffffff).toString(16).padStart(6, "0")}`;
}

/** @type {Map<string, string>} */
const colours = new Map();
for (const [, shapes] of story.sections.scene ?? []) {
  for (const { body } of shapes) if (body) colours.set(story.players[body[0]], paint(body[4]));
}

/** @param {string} name @returns {string} */
export function colourOf(name) {
  return colours.get(name) ?? "#9aa3b0";
}
