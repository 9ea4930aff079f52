// Where the page's data come from: the page itself, or the server that sent it.

import { byId } from "./dom.js";

/** @typedef {"lanes" | "memory" | "reasons"} Detail */
/** @typedef {{name: string, knowledge: string, stays: [number, number | null][]}} AgentEntry */
/**
 * @typedef {object} Summary
 * @property {string} title
 * @property {number | null} tickSeconds
 * @property {string[] | null} [sensors]
 * @property {number} first
 * @property {number} last
 * @property {number} revision
 * @property {AgentEntry[] | null} agents null if they are those of the revision that was asked with
 * @property {"reading" | "live" | "unfinished" | "whole" | "damaged" | "part"} state
 * @property {number} [allAgents] how many the log has, if the page may have fewer
 * @property {number} [generation]
 * @property {string} [fault]
 */
/** Its tick, who did it, and what.
 * @typedef {[number, string, string]} LogEvent */

/** A page that offline.rs has written. Each of its blocks has every detail. */
class Embedded {
  isServed = false;

  /** @param {{summary: Summary, blockTicks: number, worlds: string[], resources: Record<string, string>}} data */
  constructor(data) {
    this.data = data;
    this.names = (data.summary.agents ?? []).map(({ name }) => name);
  }

  /** @param {string} name @returns {Promise<any>} */
  async #read(name) {
    const bytes = Uint8Array.from(atob(this.data.resources[name]), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).json();
  }

  /** @returns {Promise<Summary>} */
  async summary() {
    return this.data.summary;
  }

  /** @returns {number} */
  blockTicks() {
    return this.data.blockTicks;
  }

  /** @param {Detail} _detail @param {string[]} agents @param {number} from
   * @returns {Promise<{blocks: any[][], fault: string | null}>} */
  async minds(_detail, agents, from) {
    return { blocks: await Promise.all(agents.map((agent) => this.#read(`mind ${from} ${agent}`))), fault: null };
  }

  /** @param {string} agent @param {number} from @returns {Promise<any[]>} */
  world(agent, from) {
    return this.#read(`world ${from} ${this.data.worlds[this.names.indexOf(agent)] ?? ""}`);
  }

  /** @param {string[]} agents @returns {Promise<LogEvent[][]>} */
  async events(agents) {
    const all = await this.#read("events");
    return agents.map((agent) => all[this.names.indexOf(agent)]);
  }

  /** @param {string} kind @param {string} key @returns {Promise<any>} */
  resource(kind, key) {
    return this.#read(`${kind} ${key}`);
  }
}

/** The server of server.rs, which works out each block when it is asked. */
class Served {
  isServed = true;

  /** @param {string} path @param {Record<string, string | number>} query @param {string[]} [agents]
   * @returns {Promise<any>} */
  async #get(path, query, agents = []) {
    const pairs = [...Object.entries(query), ...agents.map((agent) => ["agent", agent])];
    const response = await fetch(`${path}?${new URLSearchParams(pairs.map((pair) => pair.map(String)))}`);
    if (!response.ok) throw new RangeError(await response.text());
    return response.json();
  }

  /** @param {number} revision @returns {Promise<Summary>} */
  summary(revision) {
    return this.#get("summary", { revision });
  }

  /** A block is small enough to come at once. The world of a crowd has a shape or two for each agent.
   * @param {Detail | "world"} kind @param {number} agents @returns {number} */
  blockTicks(kind, agents) {
    return { lanes: 512, memory: 128, reasons: 32, world: agents > 500 ? 2 : agents > 30 ? 16 : 64 }[kind];
  }

  /** @param {Detail} detail @param {string[]} agents @param {number} from @param {number} to
   * @returns {Promise<{blocks: any[][], fault: string | null}>} */
  minds(detail, agents, from, to) {
    return this.#get(detail, { from, to }, agents);
  }

  /** @param {string} agent @param {number} from @param {number} to @returns {Promise<any[]>} */
  world(agent, from, to) {
    return this.#get("world", { from, to }, [agent]);
  }

  /** @param {string[]} agents @param {number} from @param {number} to @returns {Promise<LogEvent[][]>} */
  events(agents, from, to) {
    return this.#get("events", { from, to }, agents);
  }

  /** @param {string} kind @param {string} key @returns {Promise<any>} */
  resource(kind, key) {
    return this.#get(kind, { key });
  }
}

const embeddedData = JSON.parse(byId("data").textContent ?? "null");
export const connection = embeddedData ? new Embedded(embeddedData) : new Served();
