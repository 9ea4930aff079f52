// Reading back the blocks that mind.rs and world.rs write.

import { Memory, MemoryHistory } from "./memory.js";

/** @typedef {{text: string, position: string, because: Reason[]}} Reason */
/** @typedef {{name: string, isImpasse: boolean}} Level */
/** @typedef {{channels: string[], levels: Level[]}} Lane */
/**
 * @typedef {object} Candidate
 * @property {string} path
 * @property {string} label
 * @property {string} identifier
 * @property {string} position
 * @property {"selected" | "beaten" | "unfit" | "absent"} standing
 * @property {string} fate
 * @property {string} winner
 * @property {number | undefined} rank
 * @property {number | undefined} weight
 * @property {() => Reason[]} reasons
 */
/**
 * @typedef {object} Choice
 * @property {string} under
 * @property {string} owner
 * @property {string} impasse
 * @property {boolean} isSideBySide
 * @property {Candidate[]} candidates with the declared operators that have none, as absent
 */
/** @typedef {{kind: string, colour: string, numbers: number[], name: string}} Shape */
/** @typedef {{map: string, shapes: () => Shape[]}} WorldFrame */

/** Puts back what packer.rs has replaced by numbers.
 * @param {any[]} packed @returns {any[]} */
function unpack(packed) {
  /** @type {any[]} */
  const table = [];
  /** @param {any} item @returns {any} */
  const restore = (item) => {
    if (typeof item === "number") return table[item];
    const value = typeof item === "string" ? item : item.map(restore);
    table.push(value);
    return value;
  };
  return packed.map(restore);
}

/** Gives a function that works out each result only once, for arrays that many frames share.
 * @template T @param {(packed: any[]) => T} read @returns {(packed: any[]) => T} */
function once(read) {
  const results = new WeakMap();
  return (packed) => results.get(packed) ?? results.set(packed, read(packed)).get(packed);
}

/** @param {string} text @returns {number | undefined} */
function optionalNumber(text) {
  return text ? Number(text) : undefined;
}

/** @param {any[]} packed @returns {Reason} */
function readReason([text, position, ...because]) {
  return { text, position, because: because.map(readReason) };
}

/** @param {any[]} packed @returns {Candidate} */
function readCandidate([[path, label, identifier, position, standing, fate, winner], rank, weight, ...reasons]) {
  const numbers = { rank: optionalNumber(rank), weight: optionalNumber(weight) };
  const reasonsOf = () => reasons.map(readReason);
  return { path, label, identifier, position, standing, fate, winner, ...numbers, reasons: reasonsOf };
}

/** @param {string} path @param {string} position @param {() => Reason[]} reasons @returns {Candidate} */
export function absentCandidate(path, position, reasons) {
  const label = path.slice(path.lastIndexOf("/") + 1);
  const lacking = { identifier: "", winner: "", rank: undefined, weight: undefined };
  return { path, label, position, standing: "absent", fate: "not a candidate", ...lacking, reasons };
}

/** @param {any[]} packed @returns {Choice} */
function readChoice([[under, owner, impasse, sideBySide], absences, ...candidates]) {
  /** @param {any[]} packed */
  const absent = ([text, position, ...because]) =>
    absentCandidate(text.replace(/ is not a candidate.*/s, ""), position, () => because.map(readReason));
  const all = [...candidates.map(readCandidate), ...absences.map(absent)];
  return { under, owner, impasse, isSideBySide: sideBySide !== "", candidates: all };
}

const readLanes = once((lanes) =>
  lanes.map(
    /** @returns {Lane} */
    ([channels, ...levels]) => ({
      channels,
      levels: levels.map((/** @type {string | string[]} */ level) => ({
        name: String(level),
        isImpasse: typeof level !== "string",
      })),
    }),
  ),
);

/** One agent in one tick. The parts that its block has no detail for are empty. */
export class Frame {
  /** @type {Memory | undefined} */
  #memory;

  /** @param {any[]} parts @param {number} tick @param {() => MemoryHistory} history */
  constructor(parts, tick, history) {
    this.parts = parts;
    this.tick = tick;
    this.history = history;
  }

  /** @returns {"absent" | "thinking" | "idle" | "stopped" | "played" | "out"} */
  get status() {
    return this.parts[0] ?? "absent";
  }

  /** The number of its knowledge.
   * @returns {string | undefined} */
  get knowledge() {
    return this.parts[1];
  }

  /** @returns {number | undefined} */
  get score() {
    return optionalNumber(this.parts[2]);
  }

  /** @returns {Lane[]} */
  get lanes() {
    return readLanes(this.parts[3] ?? this.parts);
  }

  /** The path of every operator that is selected.
   * @returns {string[]} */
  get selected() {
    const names = this.lanes.map(({ levels }) => levels.filter((it) => !it.isImpasse).map((it) => it.name));
    return names.flatMap((lane) => lane.map((_, depth) => lane.slice(0, depth + 1).join("/")));
  }

  /** The paths of the operators that started in the tick, even if they also ended in it.
   * @returns {string[]} */
  get started() {
    return this.parts[4] ?? [];
  }

  /** @returns {Memory} */
  get memory() {
    return (this.#memory ??= new Memory(this.history(), this.tick, this.parts[5] ?? []));
  }

  /** The time that each running timer has left.
   * @returns {Map<string, number>} */
  get timers() {
    return new Map((this.parts[7] ?? []).map((/** @type {string[]} */ [name, left]) => [name, Number(left)]));
  }

  /** Each unit of its circuit, with its activation, steering and pitch.
   * @returns {{name: string, signal: number[]}[]} */
  get units() {
    const read = (/** @type {string[]} */ [name, ...signal]) => ({ name, signal: signal.map(Number) });
    return (this.parts[8] ?? []).map(read);
  }

  /** @returns {Choice[]} */
  get choices() {
    return (this.parts[9] ?? []).map(readChoice);
  }

  /** @returns {{decisions: string[], commands: string[], speech: string[], stop: string}} */
  get deeds() {
    const [decisions = [], commands = [], speech = []] = this.parts.slice(10);
    return { decisions, commands, speech, stop: this.parts[17] ?? "" };
  }

  /** @returns {Record<"endings" | "retrievals" | "heard" | "plans", Reason[]>} */
  get accounts() {
    const [endings, retrievals, heard, plans] = [13, 14, 15, 16].map((at) => (this.parts[at] ?? []).map(readReason));
    return { endings, retrievals, heard, plans };
  }
}

/** @param {any[]} block @param {number} first @returns {Frame[]} */
export function readMind(block, first) {
  const frames = unpack(block);
  /** @type {MemoryHistory | undefined} */
  let history;
  const changes = () => frames.map((parts) => parts[6]);
  const historyOf = () => (history ??= new MemoryHistory(first, changes()));
  return frames.map((parts, place) => new Frame(parts, first + place, historyOf));
}

const readShape = once(
  /** @returns {Shape} */
  ([words, name = ""]) => {
    const [kind, colour, ...numbers] = words.split(" ");
    return {
      kind,
      colour: `#${(colour & 0xffffff).toString(16).padStart(6, "0")}`,
      numbers: numbers.map(Number),
      name,
    };
  },
);

/** @param {any[]} map @returns {Shape[]} */
export function readMap(map) {
  return unpack(map).map(readShape);
}

/** @param {any[]} block @returns {WorldFrame[]} */
export function readWorld(block) {
  return unpack(block).map((parts) => ({ map: parts[0], shapes: () => parts.slice(1).map(readShape) }));
}
