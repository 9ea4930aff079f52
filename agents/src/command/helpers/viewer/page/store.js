// What the page has of the log, and fetching what it lacks.
//
// Drawing never waits. It asks for what it needs, gets `undefined` for what has yet to come, and is done again when
// that has. What a later drawing no longer asks for is never fetched, so scrubbing leaves no queue behind.

import { readMap, readMind, readWorld } from "./blocks.js";
import { connection } from "./connection.js";
import { messageOf } from "./words.js";

/** @typedef {import("./connection.js").Detail} Detail */
/** @typedef {import("./connection.js").LogEvent} LogEvent */
/** @typedef {import("./blocks.js").Frame} Frame */
/** @typedef {{name: string, field: string, position: string, words: string | null}} Definition */
/** It is closed if it has no Soar rules, and so no names but these.
 * @typedef {{operators: string[], definitions: Definition[], isClosed: boolean}} Knowledge */
/** The frames of a block so far, and why it has no more, if it never will.
 * @typedef {{first: number, end: number, frames: any[], fault?: string, used: number}} Block */

const MOST_BLOCKS = 400;
const MOST_FETCHES = 3;
/** @type {Detail[]} */
const DETAILS = ["lanes", "memory", "reasons"];

class Store {
  /** @type {import("./connection.js").Summary} */
  summary = { title: "Tercel", tickSeconds: null, first: 1, last: 0, revision: 0, agents: null, state: "reading" };
  /** @type {import("./connection.js").AgentEntry[]} */
  agents = [];
  /** Each agent's place among those.
   * @type {Map<string, number>} */
  places = new Map();
  isConnected = true;
  onChange = () => {};

  /** @type {Map<string, Block>} */
  #blocks = new Map();
  /** @type {Map<string, any>} */
  #resources = new Map();
  /** @type {Map<string, {last: number, events: LogEvent[]}>} */
  #events = new Map();
  /** @type {Map<string, () => Promise<void>>} */
  #wanted = new Map();
  /** @type {Map<string, Promise<void>>} */
  #fetching = new Map();
  #clock = 0;

  /** Whether the log may still get more ticks.
   * @returns {boolean} */
  get mayGrow() {
    return connection.isServed && ["reading", "live", "unfinished"].includes(this.summary.state);
  }

  /** Whether the last drawing lacked anything.
   * @returns {boolean} */
  get isBusy() {
    return this.#wanted.size > 0;
  }

  /** Asks how far the log has come. Returns false if another log has taken its place.
   * @returns {Promise<boolean>} */
  async refresh() {
    const before = this.summary;
    const summary = await connection.summary(before.revision).catch(() => undefined);
    if (summary && before.revision && summary.generation !== before.generation) return false;
    const wasConnected = this.isConnected;
    this.isConnected = summary !== undefined;
    this.summary = summary ?? before;
    if (summary?.agents) {
      this.agents = summary.agents;
      this.places = new Map(this.agents.map(({ name }, place) => [name, place]));
    }
    const isSame = this.summary.last === before.last && this.summary.state === before.state && !summary?.agents;
    if (!isSame || wasConnected !== this.isConnected) this.onChange();
    return true;
  }

  /** Calls `draw`, and then fetches what it lacked, in the order in which it asked.
   * @param {() => void} draw */
  drawing(draw) {
    this.#wanted.clear();
    draw();
    for (const [key, fetch] of this.#wanted) {
      if (this.isConnected && this.#fetching.size < MOST_FETCHES) this.#start(key, fetch);
    }
  }

  /** Asks again and again until all that `read` needs has come.
   * @template T @param {() => T | undefined} read @returns {Promise<T | undefined>} */
  async waitFor(read) {
    while (this.isConnected) {
      const drawn = this.#wanted;
      const lacking = (this.#wanted = new Map());
      const result = read();
      this.#wanted = drawn;
      if (!lacking.size) return result;
      await Promise.all([...lacking].map(([key, fetch]) => this.#start(key, fetch)));
    }
    return undefined;
  }

  /** @param {string} key @param {() => Promise<void>} fetch @returns {Promise<void>} */
  #start(key, fetch) {
    const finish = () => {
      this.#fetching.delete(key);
      this.onChange();
    };
    const lose = () => void (this.isConnected = false);
    const fetching = this.#fetching.get(key) ?? fetch().catch(lose).finally(finish);
    this.#fetching.set(key, fetching);
    return fetching;
  }

  /** @param {Detail | "world"} kind @param {string} agent @param {number} tick @returns {[string, number, number]} */
  #locate(kind, agent, tick) {
    const size = connection.blockTicks(kind, this.agents.length);
    const start = Math.floor((tick - 1) / size) * size + 1;
    const shared = connection.isServed || kind === "world" ? kind : "reasons";
    return [`${shared} ${start} ${size} ${agent}`, Math.max(start, this.summary.first), start + size - 1];
  }

  /** @param {Detail | "world"} kind @param {string} agent @param {number} tick @returns {Block} */
  #block(kind, agent, tick) {
    const [key, first, end] = this.#locate(kind, agent, tick);
    const block = this.#blocks.get(key) ?? { first, end, frames: [], used: 0 };
    block.used = this.#clock++;
    this.#blocks.set(key, block);
    if (this.#blocks.size > 2 * MOST_BLOCKS) {
      this.#blocks = new Map([...this.#blocks].sort((one, other) => other[1].used - one[1].used).slice(0, MOST_BLOCKS));
    }
    return block;
  }

  /** Fetches the ticks that some blocks lack, which are the same for each.
   * @param {Block[]} blocks
   * @param {(from: number, to: number) => Promise<{parts: any[][], fault: string | null}>} get */
  async #extend(blocks, get) {
    const { first, end, frames } = blocks[0];
    const [from, to] = [first + frames.length, Math.min(end, this.summary.last)];
    const { parts, fault } = await get(from, to).catch((error) => {
      if (error instanceof TypeError && connection.isServed) throw error;
      return { parts: [], fault: messageOf(error) };
    });
    blocks.forEach((block, place) => {
      if (block.first + block.frames.length === from) block.frames.push(...(parts[place] ?? []));
      if (block.first + block.frames.length <= to) block.fault = fault ?? "the log ends here";
    });
  }

  /** An agent in a tick, or why that cannot be worked out. The agents of `group` are fetched with it.
   * @param {string} agent @param {number} tick @param {Detail} detail @param {string[]} [group]
   * @returns {Frame | string | undefined} */
  frame(agent, tick, detail, group = [agent]) {
    if (tick < this.summary.first || tick > this.summary.last) return undefined;
    const block = this.#block(detail, agent, tick);
    const known = block.frames[tick - block.first] ?? block.fault;
    if (known) return known;
    const [key] = this.#locate(detail, group[0], tick);
    if (!this.#wanted.has(key)) {
      this.#wanted.set(key, () => {
        const agents = group.filter((it) => this.#block(detail, it, tick).frames.length === block.frames.length);
        const blocks = agents.map((it) => this.#block(detail, it, tick));
        return this.#extend(blocks, async (from, to) => {
          const { blocks, fault } = await connection.minds(detail, agents, from, to);
          return { parts: blocks.map((it) => readMind(it, from)), fault };
        });
      });
    }
    return undefined;
  }

  /** The same, if it is at hand with at least this detail. Nothing is fetched.
   * @param {string} agent @param {number} tick @param {Detail} detail @returns {Frame | undefined} */
  peek(agent, tick, detail) {
    const blocks = DETAILS.slice(DETAILS.indexOf(detail)).map((it) =>
      this.#blocks.get(this.#locate(it, agent, tick)[0]),
    );
    return blocks.map((block) => block?.frames[tick - block.first]).find(Boolean);
  }

  /** @param {string} agent @param {number} tick @returns {import("./blocks.js").WorldFrame | undefined} */
  world(agent, tick) {
    if (tick < this.summary.first || tick > this.summary.last) return undefined;
    const block = this.#block("world", agent, tick);
    const frame = block.frames[tick - block.first];
    if (!frame && !block.fault) {
      /** @param {number} from @param {number} to */
      const get = async (from, to) => ({ parts: [readWorld(await connection.world(agent, from, to))], fault: null });
      this.#wanted.set(this.#locate("world", agent, tick)[0], () => this.#extend([block], get));
    }
    return frame;
  }

  /** @template T @param {string} kind @param {string} key @param {(data: any) => T} read @param {T} lacking
   * @returns {T | undefined} */
  #resource(kind, key, read, lacking) {
    const name = `${kind} ${key}`;
    if (!this.#resources.has(name)) {
      this.#wanted.set(name, async () => {
        const refused = (/** @type {unknown} */ error) =>
          error instanceof RangeError ? lacking : Promise.reject(error);
        this.#resources.set(name, await connection.resource(kind, key).then(read, refused));
      });
    }
    return this.#resources.get(name);
  }

  /** @param {string} key @returns {import("./blocks.js").Shape[] | undefined} */
  map(key) {
    return key ? this.#resource("map", key, readMap, []) : [];
  }

  /** @param {string | undefined} number @returns {Knowledge | undefined} */
  knowledge(number) {
    const empty = { operators: [], definitions: [], isClosed: false };
    return number === undefined ? empty : this.#resource("knowledge", number, (data) => data, empty);
  }

  /** @param {string} number @returns {{name: string, text: string}[] | undefined} */
  sources(number) {
    return this.#resource("sources", number, (data) => data, []);
  }

  /** For each of these agents, its events so far.
   * @param {string[]} agents @returns {LogEvent[][]} */
  events(agents) {
    const own = agents.map((agent) => this.#events.get(agent) ?? { last: 0, events: [] });
    agents.forEach((agent, place) => this.#events.set(agent, own[place]));
    const [from, to] = [Math.min(...own.map(({ last }) => last)) + 1, this.summary.last];
    if (from <= to) {
      this.#wanted.set("events", async () => {
        (await connection.events(agents, from, to)).forEach((events, place) => {
          for (const event of events) if (event[0] > own[place].last) own[place].events.push(event);
          own[place].last = Math.max(own[place].last, to);
        });
      });
    }
    return own.map(({ events }) => events);
  }
}

export const store = new Store();
