// Working out an expression in one frame, by the rules that an operator file's expressions follow.
//
// Every value is a set: one thing is a set of one, and a missing value is an empty set.

import { AGGREGATES, parse } from "./parser.js";
import { fits } from "./words.js";

/** @typedef {import("./parser.js").Expression} Expression */
/** @typedef {number | string | {identifier: string}} Member */
/** The frame, and the members that have been given names.
 * @typedef {{frame: import("./blocks.js").Frame, bound: Map<string, Member>}} Scope */

/** @param {number} x @param {...number} points @returns {number} */
function linear(x, ...points) {
  const after = points.findIndex((bound, place) => place % 2 === 0 && x <= bound);
  if (after <= 0) return points[after === 0 ? 1 : points.length - 1];
  const [x0, y0, x1, y1] = points.slice(after - 2);
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}

/** @type {Map<string, (...numbers: number[]) => number>} */
const CALCULATIONS = new Map(
  Object.entries({
    "+": (/** @type {number} */ a, /** @type {number} */ b) => a + b,
    "-": (/** @type {number} */ a, /** @type {number} */ b) => a - b,
    "*": (/** @type {number} */ a, /** @type {number} */ b) => a * b,
    "/": (/** @type {number} */ a, /** @type {number} */ b) => a / b,
    "%": (/** @type {number} */ a, /** @type {number} */ b) => a % b,
    round: (/** @type {number} */ x) => Math.sign(x) * Math.round(Math.abs(x)),
    clamp: (/** @type {number[]} */ ...[x, low, high]) => Math.min(Math.max(x, low), high),
    logistic: (/** @type {number[]} */ ...[x, middle, steepness]) => 1 / (1 + Math.exp(steepness * (middle - x))),
    ...{ abs: Math.abs, min: Math.min, max: Math.max, sqrt: Math.sqrt, int: Math.trunc, power: Math.pow },
    ...{ sin: Math.sin, cos: Math.cos, atan2: Math.atan2, linear },
  }),
);
const IDENTIFIER = /^[A-Z?]\d+$/;
const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in"];
const FORMS = ["()", "[]", "list", "and", "or", "not", "known", "if", "concat", "first", "distance"];
/** What only the viewer can ask. */
const QUESTIONS = ["selected", "weight", "rank", "signal", "left", "score"];

/** @param {Member[]} value @returns {boolean} */
function isTrue(value) {
  return value.some((member) => member !== "no");
}

/** @param {boolean} holds @returns {Member[]} */
function truth(holds) {
  return [holds ? "yes" : "no"];
}

/** @param {Member[]} value @returns {number} NaN unless it is one number */
function numberOf(value) {
  return value.length === 1 && typeof value[0] === "number" ? value[0] : NaN;
}

/** @param {number | undefined} number @returns {Member[]} */
function finite(number) {
  return number !== undefined && Number.isFinite(number) ? [number] : [];
}

/** @param {string} operator @param {Member} one @param {Member} other @returns {boolean} */
function compare(operator, one, other) {
  const isSame =
    typeof one === "object" && typeof other === "object" ? one.identifier === other.identifier : one === other;
  if (!/[<>]/.test(operator)) return isSame !== (operator === "!=");
  if (typeof one !== "number" || typeof other !== "number") return false;
  return isSame ? operator.endsWith("=") : one < other === operator.startsWith("<");
}

/** @param {Scope} scope @param {Member[]} objects @param {string} name @returns {Member[]} */
function fieldOf({ frame }, objects, name) {
  const values = objects.flatMap((it) => (typeof it === "object" ? frame.memory.values(it.identifier, name) : []));
  const present = values.filter(({ isAcceptable }) => !isAcceptable);
  return present.map(({ identifier = "", constant }) => constant ?? { identifier });
}

export class Formula {
  /** The names that it reads, each with whether it has had a value in any frame so far.
   * @type {Map<string, boolean>} */
  names = new Map();
  /** The names that it has for definitions and sensors, and the operators and timers that it asks about.
   * @type {Record<"values" | "operators" | "timers", string[]>} */
  subjects = { values: [], operators: [], timers: [] };
  /** How much a frame must have for it to be worked out.
   * @type {import("./connection.js").Detail} */
  detail = "memory";

  /** Throws a `SyntaxError` that says what is wrong.
   * @param {string} text */
  constructor(text) {
    this.text = text;
    this.expression = parse(text);
    this.#check(this.expression, []);
  }

  /** @param {Expression | undefined} part @param {string[]} members the names that are bound there */
  #check(part, members) {
    if (part?.kind === "name" && !members.includes(part.name) && !IDENTIFIER.test(part.name))
      this.subjects.values.push(part.name);
    if (part?.kind === "field") this.#check(part.object, members);
    if (part?.kind === "subset") {
      this.#check(part.set, members);
      for (const inner of [part.where, part.order?.by]) this.#check(inner, [...members, part.member]);
    }
    if (part?.kind !== "call") return;
    if (![...CALCULATIONS.keys(), ...COMPARISONS, ...FORMS, ...AGGREGATES, ...QUESTIONS].includes(part.name)) {
      throw new SyntaxError(`The viewer has no function \`${part.name}\`.`);
    }
    if (!part.parts.length && !["score", "list"].includes(part.name)) {
      throw new SyntaxError(`\`${part.name}\` needs something between its brackets.`);
    }
    if (part.name === "weight" || part.name === "rank") this.detail = "reasons";
    const [first] = part.parts;
    if (first?.kind === "constant" && part.name === "left") this.subjects.timers.push(String(first.value));
    if (first?.kind === "constant" && ["selected", "weight", "rank"].includes(part.name))
      this.subjects.operators.push(String(first.value));
    const inner = first?.kind === "subset" && AGGREGATES.includes(part.name) ? [...members, first.member] : members;
    part.parts.forEach((it, place) => this.#check(it, place ? inner : members));
  }

  /** @param {import("./blocks.js").Frame} frame @returns {Member[]} */
  value(frame) {
    return ["absent", "out"].includes(frame.status) ? [] : this.#evaluate(this.expression, { frame, bound: new Map() });
  }

  /** @param {import("./blocks.js").Frame} frame @returns {boolean} */
  holds(frame) {
    return isTrue(this.value(frame));
  }

  /** What is plotted of it: its number, or 1 and 0 for true and false. NaN is a gap.
   * @param {import("./blocks.js").Frame} frame @returns {number} */
  number(frame) {
    return numberOf(this.value(frame).map((member) => (member === "yes" ? 1 : member === "no" ? 0 : member)));
  }

  /** @param {Expression | undefined} part @param {Scope} scope @returns {Member[]} */
  #evaluate(part, scope) {
    if (!part) return [];
    if (part.kind === "constant") return [part.value];
    if (part.kind === "name") return this.#named(part.name, scope);
    if (part.kind === "field")
      return this.#noted(`.${part.name}`, fieldOf(scope, this.#evaluate(part.object, scope), part.name));
    if (part.kind === "subset") return this.#members(part, scope).map(({ member }) => member);
    const [first, second] = part.parts;
    if (first?.kind === "subset" && AGGREGATES.includes(part.name))
      return this.#aggregate(part.name, first, second, scope);
    const values = part.parts.map((it) => this.#evaluate(it, scope));
    return (QUESTIONS.includes(part.name) ? answer : apply)(part.name, values, scope);
  }

  /** A definition, a sensor, an attribute of the top state, or else an identifier.
   * @param {string} name @param {Scope} scope @returns {Member[]} */
  #named(name, scope) {
    const member = scope.bound.get(name);
    if (member !== undefined) return [member];
    const { memory } = scope.frame;
    const owners = [memory.known, memory.inputLink, memory.states[0]];
    const values = owners.map((identifier = "") => fieldOf(scope, [{ identifier }], name)).find((it) => it.length);
    const value = values ?? (IDENTIFIER.test(name) && memory.paths.has(name) ? [{ identifier: name }] : []);
    return this.#noted(name, value);
  }

  /** @param {string} name @param {Member[]} value @returns {Member[]} */
  #noted(name, value) {
    this.names.set(name, this.names.get(name) || value.length > 0);
    return value;
  }

  /** @param {import("./parser.js").Subset} subset @param {Scope} scope @returns {{member: Member, inner: Scope}[]} */
  #members({ member: name, set, where, order }, scope) {
    const all = this.#evaluate(set, scope).map((member) => {
      return { member, inner: { ...scope, bound: new Map(scope.bound).set(name, member) } };
    });
    const passed = all.filter(({ inner }) => !where || isTrue(this.#evaluate(where, inner)));
    if (!order) return passed;
    const keyed = passed.map((it) => ({ ...it, key: order.sign * numberOf(this.#evaluate(order.by, it.inner)) }));
    return keyed.filter(({ key }) => !Number.isNaN(key)).sort((one, other) => one.key - other.key);
  }

  /** @param {string} name @param {import("./parser.js").Subset} subset @param {Expression | undefined} each
   * @param {Scope} scope @returns {Member[]} */
  #aggregate(name, subset, each, scope) {
    /** @type {Expression} */
    const member = { kind: "name", name: subset.member };
    if (["least", "most", "nearest"].includes(name)) {
      /** @type {Expression} */
      const by = name === "nearest" ? { kind: "field", object: member, name: "distance" } : (each ?? member);
      return this.#evaluate({ ...subset, order: { sign: name === "most" ? -1 : 1, by } }, scope).slice(0, 1);
    }
    const values = this.#members(subset, scope).map(({ inner }) =>
      each || name === "sum" ? this.#evaluate(each ?? member, inner) : truth(true),
    );
    if (name === "sum") return [values.reduce((total, value) => total + (numberOf(value) || 0), 0)];
    const count = values.filter(isTrue).length;
    return name === "count" ? [count] : truth(name === "any" ? count > 0 : count === values.length);
  }
}

/** @param {string} name @param {Member[][]} values @param {Scope} scope @returns {Member[]} */
function apply(name, values, scope) {
  const [first = [], second = [], third = []] = values;
  const calculate = CALCULATIONS.get(name);
  if (calculate) return values.map(numberOf).some(Number.isNaN) ? [] : finite(calculate(...values.map(numberOf)));
  if (COMPARISONS.includes(name)) return truth(first.some((one) => second.some((other) => compare(name, one, other))));
  switch (name) {
    case "and":
      return truth(values.every(isTrue));
    case "or":
      return truth(values.some(isTrue));
    case "not":
      return truth(!isTrue(first));
    case "known":
      return truth(first.length > 0);
    case "if":
      return isTrue(first) ? second : third;
    case "first":
      return first.slice(0, numberOf(second));
    case "concat":
      return values.every((value) => value.length === 1) ? [values.join("")] : [];
    case "distance": {
      /** @param {string} axis */
      const apart = (axis) => numberOf(fieldOf(scope, first, axis)) - numberOf(fieldOf(scope, second, axis));
      return finite(Math.hypot(apart("x"), apart("y"), apart("z") || 0));
    }
    case "[]": {
      const keyed = first.filter(
        (it) => typeof it === "object" && scope.frame.memory.keyOf(it.identifier) === second[0],
      );
      return !second.length ? [] : keyed.length ? keyed : fieldOf(scope, first, String(second[0]));
    }
    default:
      return values.flat();
  }
}

/** @param {string} name @param {Member[][]} values @param {Scope} scope @returns {Member[]} */
function answer(name, [first = [], second = []], { frame }) {
  const subject = String(first[0]);
  switch (name) {
    case "selected":
      return truth(frame.selected.some((path) => fits(path, subject)));
    case "score":
      return finite(frame.score);
    case "left":
      return [frame.timers.get(subject) ?? 0];
    case "signal": {
      const part = ["activation", "steering", "pitch"].indexOf(String(second[0] ?? "activation"));
      return finite(frame.units.find((unit) => unit.name === subject)?.signal[part]);
    }
    default: {
      const all = frame.choices.flatMap(({ candidates }) => candidates);
      const own = all.filter(({ path, label }) => fits(path, subject) || label === subject);
      return finite(Math.max(...own.map(({ rank, weight }) => (name === "rank" ? rank : weight) ?? -Infinity)));
    }
  }
}
