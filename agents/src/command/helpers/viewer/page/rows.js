// Which row of the timeline each lane of an agent belongs in: one for each channel and level.

/** @typedef {import("./blocks.js").Lane} Lane */
/** @typedef {{key: string, level: number, label: string}} LaneRow */

/** @param {Lane} lane @param {number} [depth] @returns {string} */
export function pathOf({ levels }, depth = levels.length) {
  return levels
    .slice(0, depth)
    .map(({ name }) => name)
    .join("/");
}

/** The rows grow as more of the log is seen, and never shrink, so that they do not jump about. */
export class RowLayout {
  /** Each different set of lanes that the agent has had.
   * @type {Map<string, Lane[]>} */
  #seen = new Map();
  /** @type {WeakSet<Lane[]>} */
  #noted = new WeakSet();
  /** The paths of operators that run beside others with no channel of their own, as with `claims: []`.
   * @type {Set<string>} */
  #beside = new Set();
  /** @type {WeakMap<Lane[], Map<string, Lane>>} */
  #placed = new WeakMap();
  /** @type {LaneRow[] | undefined} */
  #rows;

  /** @param {Lane[]} lanes */
  note(lanes) {
    if (this.#noted.has(lanes)) return;
    this.#noted.add(lanes);
    const key = JSON.stringify(lanes);
    if (this.#seen.has(key)) return;
    this.#seen.set(key, lanes);
    // One that claims nothing has the channels of the operator above it, which are at least as many as any sibling's.
    const taken = new Set();
    for (const lane of lanes.length > 1
      ? lanes.toSorted((one, other) => one.channels.length - other.channels.length)
      : []) {
      const isShared = (/** @type {number} */ depth) =>
        lanes.some((it) => it !== lane && pathOf(it, depth) === pathOf(lane, depth));
      const depth = lane.levels.findIndex((_, level) => !isShared(level + 1)) + 1 || lane.levels.length;
      if (!lane.channels.length || lane.channels.some((it) => taken.has(it))) this.#beside.add(pathOf(lane, depth));
      else lane.channels.forEach((channel) => taken.add(channel));
    }
    [this.#rows, this.#placed] = [undefined, new WeakMap()];
  }

  /** The lane that each row's key has.
   * @param {Lane[]} lanes @returns {Map<string, Lane>} */
  place(lanes) {
    const placed = this.#placed.get(lanes) ?? new Map();
    if (placed.size) return placed;
    for (const lane of lanes) {
      const own = lane.levels.map((_, level) => pathOf(lane, level + 1)).find((path) => this.#beside.has(path));
      const keys = own === undefined ? lane.channels.map((channel) => `channel ${channel}`) : [`operator ${own}`];
      for (const key of keys.length ? keys : ["stack "]) placed.set(key, lane);
    }
    this.#placed.set(lanes, placed);
    return placed;
  }

  /** Channels that have always done the same share their rows.
   * @returns {LaneRow[]} */
  get rows() {
    if (this.#rows) return this.#rows;
    const all = [...this.#seen.values()].map((lanes) => this.place(lanes));
    // Where others have channels, an operator with no `claims` clashes with them all.
    const unclaimed = all.some((placed) => [...placed.keys()].some((key) => key !== "stack ")) ? "all channels" : "";
    /** @type {Map<string, {key: string, names: string[], depth: number}>} */
    const groups = new Map();
    for (const key of [...new Set(all.flatMap((placed) => [...placed.keys()]))].sort()) {
      const lanes = all.map((placed) => placed.get(key));
      const signature =
        (key.startsWith("channel") ? "" : key) + JSON.stringify(lanes.map((lane) => lane && pathOf(lane)));
      const depth = lanes.reduce((deepest, lane) => Math.max(deepest, lane?.levels.length ?? 0), 0);
      const group = groups.get(signature) ?? { key, names: [], depth };
      groups.set(signature, { ...group, names: [...group.names, key.slice(key.indexOf(" ") + 1) || unclaimed] });
    }
    return (this.#rows = [...groups.values()].flatMap(({ key, names, depth }) => {
      const first = key.startsWith("operator") ? key.split("/").length - 1 : 0;
      const label = (/** @type {number} */ level) => (level === first && names.join(", ")) || `level ${level + 1}`;
      return Array.from({ length: depth - first }, (_, below) => ({
        key,
        level: first + below,
        label: label(first + below),
      }));
    }));
  }
}
