// Working memory over the ticks of one block, from the changes that memory.rs writes.

/** One value of an attribute. An object has an `identifier`, and anything else a `constant`.
 * A sensor that the knowledge does not read is only in the log, and its objects have identifiers such as `?3`.
 * @typedef {object} Value
 * @property {string} spelling
 * @property {string} [identifier]
 * @property {number | string} [constant]
 * @property {boolean} isAcceptable
 * @property {boolean} isUnread
 */
/** @typedef {{ticks: number[], values: (string | string[])[]}} SlotHistory */

/** @param {string} written @returns {Value} */
function parseValue(written) {
  const marks = { isAcceptable: written.endsWith(" +"), isUnread: written.endsWith(" ?") };
  const spelling = marks.isAcceptable || marks.isUnread ? written.slice(0, -2) : written;
  if (/^[A-Z?]\d+$/.test(spelling)) return { spelling, identifier: spelling, ...marks };
  if (/^-?\d+(\.\d+)?$/.test(spelling)) return { spelling, constant: Number(spelling), ...marks };
  const constant = spelling.startsWith("|") ? spelling.slice(1, -1).replace(/\\(.)/gs, "$1") : spelling;
  return { spelling, constant, ...marks };
}

export class MemoryHistory {
  /** @type {Map<string, Map<string, SlotHistory>>} */
  objects = new Map();

  /** @param {number} first @param {(any[] | undefined)[]} changes for each tick */
  constructor(first, changes) {
    changes.forEach((list = [], place) => {
      for (let at = 0; at < list.length;) {
        const [identifier, [age, ...attributes]] = [list[at++], list[at++]];
        const slots = this.objects.get(identifier) ?? new Map();
        this.objects.set(identifier, slots);
        /** @param {string} attribute @param {string | string[]} values */
        const set = (attribute, values) => {
          const history = slots.get(attribute) ?? { ticks: [], values: [] };
          slots.set(attribute, history);
          history.ticks.push(first + place);
          history.values.push(values);
        };
        // An identifier can come back, as when another agent takes over a name.
        if (age === "new") for (const attribute of slots.keys()) set(attribute, []);
        for (const attribute of attributes) set(attribute, list[at++]);
      }
    });
  }
}

/** Working memory at one tick. */
export class Memory {
  /** @param {MemoryHistory} history @param {number} tick @param {string[]} states from the top down */
  constructor(history, tick, states) {
    this.history = history;
    this.tick = tick;
    this.states = states;
  }

  /** @param {string | undefined} identifier @param {string} attribute @returns {Value[]} */
  values(identifier, attribute) {
    const slot = this.history.objects.get(identifier ?? "")?.get(attribute);
    if (!slot) return [];
    let [low, high] = [0, slot.ticks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (slot.ticks[middle] <= this.tick) low = middle + 1;
      else high = middle;
    }
    return low ? [slot.values[low - 1]].flat().map(parseValue) : [];
  }

  /** The attributes that an object has, in the order of their names.
   * @param {string | undefined} identifier @returns {{attribute: string, values: Value[]}[]} */
  slots(identifier) {
    const attributes = [...(this.history.objects.get(identifier ?? "")?.keys() ?? [])].sort();
    const slots = attributes.map((attribute) => ({ attribute, values: this.values(identifier, attribute) }));
    return slots.filter(({ values }) => values.length);
  }

  /** @returns {string | undefined} */
  get inputLink() {
    return this.values(this.values(this.states[0], "io")[0]?.identifier, "input-link")[0]?.identifier;
  }

  /** The object that has an operator file's definitions.
   * @returns {string | undefined} */
  get known() {
    return this.values(this.states[0], "known")[0]?.identifier;
  }

  /** What tells a member from the others of its set: its `id`, its `name`, or a record's key.
   * @param {string} identifier @returns {number | string | undefined} */
  keyOf(identifier) {
    return ["id", "name", ":key"].map((it) => this.values(identifier, it)[0]?.constant).find((it) => it !== undefined);
  }

  /** @type {Map<string, string> | undefined} */
  #paths;

  /** For every object, the shortest expression that gives it, such as `enemy[3]`.
   * @returns {Map<string, string>} */
  get paths() {
    if (this.#paths) return this.#paths;
    /** @type {Map<string, string>} */
    const paths = new Map();
    for (const root of [this.inputLink, this.known, ...this.states]) {
      if (!root || (paths.has(root) && root !== this.known)) continue;
      paths.set(root, this.states.indexOf(root) > 0 ? root : "");
      const queue = [root];
      for (const owner of queue) {
        for (const { attribute, values } of this.slots(owner)) {
          const objects = new Set(values.flatMap(({ identifier }) => identifier ?? []));
          for (const object of objects) {
            if (paths.has(object)) continue;
            paths.set(object, this.#memberPath(fieldPath(paths.get(owner), owner, attribute), object, objects.size));
            queue.push(object);
          }
        }
      }
    }
    return (this.#paths = paths);
  }

  /** @param {string} set @param {string} member @param {number} count @returns {string} */
  #memberPath(set, member, count) {
    const key = this.keyOf(member);
    if (count === 1 && !this.values(member, "id").length) return set;
    return key === undefined ? member : `${set}[${literal(key)}]`;
  }
}

/** A constant as an expression.
 * @param {number | string} constant @returns {string} */
export function literal(constant) {
  return typeof constant === "number" ? String(constant) : `'${constant.replaceAll("'", "''")}'`;
}

/** The expression for a field of an object.
 * @param {string | undefined} path @param {string} owner @param {string} attribute @returns {string} */
export function fieldPath(path, owner, attribute) {
  if (!/^[\p{L}_][\p{L}\p{N}_]*(-[\p{L}\p{N}_]+)*$/u.test(attribute)) return `${path || owner}[${literal(attribute)}]`;
  return path === "" ? attribute : `${path ?? owner}.${attribute}`;
}
