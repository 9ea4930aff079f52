// What the reader is looking at, and the address that says so.

import { Formula } from "./evaluator.js";
import { store } from "./store.js";

/** An operator whose reasons stay in view from tick to tick. The rest tell its candidates apart.
 * @typedef {{path: string, label: string, identifier: string}} Pin */
/** @typedef {{formula: Formula, values: Map<string, Map<number, number>>}} Plot */

/** The agents that have chips and rows at one time. */
const GROUP_SIZE = 16;
/** Browsers refuse to change the address much more often than this. */
const ADDRESS_INTERVAL = 100;

class View {
  tick = 1;
  agent = "";
  /** Whether the tick keeps up with the end of a log that is growing. */
  isFollowing = false;
  /** Whether the reader or the address has chosen a tick. If not, a live log is followed. */
  hasMoved = false;
  /** While it plays, the time and the tick at which it started.
   * @type {{time: number, tick: number} | undefined} */
  playback;
  /** What the address has asked for, until the log has been read far enough to tell whether it has that.
   * @type {{tick?: number, agent?: string}} */
  asked = {};
  /** Why the address could not be followed.
   * @type {string[]} */
  complaints = [];
  /** @type {Pin | undefined} */
  pin;
  /** @type {Plot[]} */
  plots = [];
  /** What the reader has opened or closed, which stays so from tick to tick.
   * @type {Map<string, boolean>} */
  folds = new Map();
  tab = "";
  /** The object that the memory tab starts from, in place of the states. */
  object = "";
  /** @type {{knowledge: string, position: string, words: string} | undefined} */
  source;

  #isLeaving = false;
  #addressTime = -Infinity;
  /** @type {number | undefined} */
  #addressTimer;

  /** The names of the chosen agent and its neighbours.
   * @returns {string[]} */
  get group() {
    const start = Math.floor((store.places.get(this.agent) ?? 0) / GROUP_SIZE) * GROUP_SIZE;
    return store.agents.slice(start, start + GROUP_SIZE).map(({ name }) => name);
  }

  /** @param {string} key @param {boolean} [byDefault] @returns {boolean} */
  isOpen(key, byDefault = false) {
    return this.folds.get(key) ?? byDefault;
  }

  /** @param {number} tick */
  setTick(tick) {
    this.tick = Math.max(store.summary.first, Math.min(Math.round(tick) || 0, store.summary.last));
  }

  /** Goes where the reader has asked to, and stays there.
   * @param {number} tick */
  jump(tick) {
    [this.playback, this.isFollowing, this.hasMoved, this.asked.tick] = [undefined, false, true, undefined];
    this.complaints = [];
    this.setTick(tick);
  }

  /** @param {string} agent */
  choose(agent) {
    if (agent !== this.agent) this.object = "";
    [this.agent, this.asked.agent, this.complaints] = [agent, undefined, []];
  }

  /** Throws a `SyntaxError` if the text is not an expression.
   * @param {string} text */
  togglePlot(text) {
    const others = this.plots.filter(({ formula }) => formula.text !== text);
    this.plots =
      others.length < this.plots.length ? others : [...others, { formula: new Formula(text), values: new Map() }];
  }

  readAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const tick = address.get("tick");
    if (tick !== null) this.jump(this.tick);
    this.asked = { tick: tick === null ? undefined : Number(tick), agent: address.get("agent") ?? undefined };
    [this.plots, this.complaints] = [[], []];
    for (const text of new Set(address.getAll("plot"))) {
      try {
        this.togglePlot(text);
      } catch {
        this.complaints.push(`The address asks for a plot of \`${text}\`, which is not an expression.`);
      }
    }
  }

  /** Goes where the address has asked to, as soon as that is known to be there or not to be. */
  settle() {
    const [{ tick, agent }, { first, last, state, allAgents = 0 }] = [this.asked, store.summary];
    const isKnown = state !== "reading";
    const whole = state === "part" || first > 1 || allAgents > store.agents.length ? "This page" : "This log";
    if (agent !== undefined && store.places.has(agent)) [this.agent, this.asked.agent] = [agent, undefined];
    if (!store.places.has(this.agent)) this.agent = store.agents[0]?.name ?? "";
    if (this.asked.agent !== undefined && isKnown) {
      this.complaints.push(`${whole} has no agent \`${agent}\`, so it shows \`${this.agent}\`.`);
      this.asked.agent = undefined;
    }
    if (tick !== undefined && (tick <= last || isKnown)) {
      if (!(tick >= first && tick <= last))
        this.complaints.push(`${whole} has no tick ${tick}, but ${first} to ${last}.`);
      [this.tick, this.asked.tick] = [tick, undefined];
    }
    this.isFollowing ||= state === "live" && !this.hasMoved;
    this.setTick(this.isFollowing && !store.isBusy ? last : this.tick);
    if (!store.mayGrow && this.tick === last) this.isFollowing = false;
  }

  /** Whether it has gone where the address asked.
   * @returns {boolean} */
  get isSettled() {
    return this.asked.tick === undefined && this.asked.agent === undefined;
  }

  /** Loads the page again for another match, in which this one's tick means nothing. */
  startAgain() {
    const address = new URLSearchParams(location.hash.slice(1));
    address.delete("tick");
    this.#isLeaving = true;
    history.replaceState(null, "", `#${address}`);
    location.reload();
  }

  writeAddress() {
    if (this.#isLeaving || !this.isSettled || !store.summary.last || this.#addressTimer !== undefined) return;
    const pairs = [
      ["tick", String(this.tick)],
      ["agent", this.agent],
    ];
    const hash = `#${new URLSearchParams([...pairs, ...this.plots.map(({ formula }) => ["plot", formula.text])])}`;
    const wait = this.#addressTime + ADDRESS_INTERVAL - performance.now();
    if (hash === location.hash) return;
    if (wait <= 0) {
      this.#addressTime = performance.now();
      return history.replaceState(null, "", hash);
    }
    this.#addressTimer = setTimeout(() => {
      this.#addressTimer = undefined;
      this.writeAddress();
    }, wait);
  }
}

export const view = new View();
