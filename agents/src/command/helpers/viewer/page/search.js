// Finding the next tick at which something happens. On a log that is growing, a search waits for it.

import { Formula } from "./evaluator.js";
import { store } from "./store.js";
import { view } from "./view.js";
import { fits } from "./words.js";

/** @typedef {import("./blocks.js").Frame} Frame */
/** Whether something happens in a tick, given its frame and the one before.
 * @typedef {object} Question
 * @property {import("./connection.js").Detail} detail
 * @property {(frame: Frame, before: Frame | undefined) => boolean} isMet
 * @property {string} words what follows "there is no tick at which"
 * @property {() => string} doubt what may be wrong with it, once nothing has been found
 */

/** A search lets the page draw this often, in milliseconds. */
const SLICE = 30;

/** Throws a `SyntaxError` for a name that the chosen agent cannot have. Soar rules can make any, so theirs all pass.
 * @param {Partial<Formula["subjects"]>} subjects */
export function checkNames({ values = [], operators = [], timers = [] }) {
  const frame = store.peek(view.agent, view.tick, "lanes");
  const [knowledge, { sensors }] = [store.knowledge(frame?.knowledge), store.summary];
  if (!knowledge?.isClosed) return;
  const isDefined = (/** @type {string} */ name, field = "") =>
    knowledge.definitions.some((it) => it.name === name && (!field || it.field === field));
  const unknown = {
    "definition or sensor": values.find((name) => sensors && !sensors.includes(name) && !isDefined(name)),
    operator: operators.find((name) => !knowledge.operators.some((path) => fits(path, name.split("(")[0]))),
    timer: timers.find((name) => !isDefined(name, "timers")),
  };
  for (const [noun, name] of Object.entries(unknown)) {
    if (name !== undefined) throw new SyntaxError(`\`${view.agent}\` has no ${noun} \`${name}\`.`);
  }
}

/** @param {string} name @param {boolean} isStart @returns {Question} */
function operatorQuestion(name, isStart) {
  checkNames({ operators: [name] });
  let isSeen = false;
  /** @type {Question["isMet"]} */
  const isMet = (frame, before) => {
    const own = (/** @type {string[]} */ paths) => paths.filter((path) => fits(path, name));
    const [started, now, earlier] = [own(frame.started), own(frame.selected), own(before?.selected ?? [])];
    isSeen ||= started.length + now.length > 0;
    if (isStart) return started.length > 0;
    // One that starts again has ended first.
    return [...earlier, ...started].some((it) => !now.includes(it)) || started.some((it) => earlier.includes(it));
  };
  const doubt = () => (isSeen ? "" : " It is not selected in any of those ticks.");
  return { detail: "lanes", isMet, words: `\`${name}\` ${isStart ? "starts" : "ends"}`, doubt };
}

/** @param {string} text @param {boolean} isChange @returns {Question} */
function expressionQuestion(text, isChange) {
  const formula = new Formula(text);
  checkNames(formula.subjects);
  return {
    detail: formula.detail,
    isMet: (frame, before) => formula.holds(frame) && !(isChange && before && formula.holds(before)),
    words: `\`${text}\` ${isChange ? "becomes true" : "holds"}`,
    doubt: () => [...formula.names].map(([name, isSeen]) => (isSeen ? "" : ` \`${name}\` has had no value.`)).join(""),
  };
}

class Search {
  /** What there is to say of the last search. */
  status = "";
  /** The search that is under way, if any.
   * @type {object | undefined} */
  running;

  stop() {
    if (this.running) this.status = "";
    this.running = undefined;
  }

  /** Throws a `SyntaxError` if the text is not an expression.
   * @param {string} kind @param {string} text @param {1 | -1} step */
  start(kind, text, step) {
    const question = ["starts", "ends"].includes(kind)
      ? operatorQuestion(text.split("(")[0].trim(), kind === "starts")
      : expressionQuestion(text, kind === "becomes");
    [view.playback, view.isFollowing, view.hasMoved] = [undefined, false, true];
    void this.#run((this.running = {}), question, view.agent, step);
  }

  /** @param {object} own @param {Question} question @param {string} agent @param {1 | -1} step */
  async #run(own, { detail, isMet, words, doubt }, agent, step) {
    let [tick, rested] = [view.tick + step, performance.now()];
    /** @param {string} status @param {number} milliseconds */
    const rest = async (status, milliseconds) => {
      this.status = status;
      store.onChange();
      await new Promise((resolve) => setTimeout(resolve, milliseconds));
      rested = performance.now();
    };
    /** @param {string} status */
    const finish = (status) => {
      [this.status, this.running] = [status, undefined];
      store.onChange();
    };
    while (this.running === own) {
      if (tick > store.summary.last && store.mayGrow) {
        view.isFollowing = store.summary.state !== "reading";
        await rest(`Waiting until ${words}.${doubt()}`, 50);
      } else if (tick < store.summary.first || tick > store.summary.last) {
        return finish(`There is no ${step > 0 ? "later" : "earlier"} tick at which ${words}.${doubt()}`);
      } else if (performance.now() - rested > SLICE) {
        await rest(`Searching, at tick ${tick}.`, 0);
      } else {
        const read = () => [store.frame(agent, tick, detail), store.frame(agent, tick - 1, detail)];
        const [frame, before] = (await store.waitFor(read)) ?? [];
        if (this.running !== own) return;
        if (typeof frame !== "object") return finish(`The search stopped at tick ${tick}: ${frame ?? "no server"}.`);
        if (isMet(frame, typeof before === "object" ? before : undefined)) {
          view.jump(tick);
          view.choose(agent);
          return finish(`At tick ${tick}, ${words}.`);
        }
        tick += step;
      }
    }
  }
}

export const search = new Search();
