// Reading the expressions that are searched for and plotted. They are written as in an operator file.

/**
 * @typedef {{kind: "constant", value: number | string} | {kind: "name", name: string}
 *   | {kind: "field", object: Expression, name: string} | {kind: "call", name: string, parts: Expression[]}
 *   | Subset} Expression
 */
/** The members of a set that pass a test, perhaps in an order.
 * @typedef {object} Subset
 * @property {"subset"} kind
 * @property {string} member
 * @property {Expression} set
 * @property {Expression} [where]
 * @property {{sign: number, by: Expression}} [order]
 */

const TOKEN = /\d+(?:\.\d+)?(?:e-?\d+)?|'(?:[^']|'')*'|[\p{L}_][\p{L}\p{N}_]*(?:-[\p{L}\p{N}_]+)*|\?\d+|[=!<>]=|\S/gu;
const NAME = /^([\p{L}_]|\?\d)/u;
const KEYWORDS = ["and", "or", "not", "in", "where", "by"];
/** The functions whose first argument may name the members of a set. */
export const AGGREGATES = ["any", "all", "count", "sum", "least", "most", "nearest"];

/** @param {string} name @param {...Expression} parts @returns {Expression} */
function call(name, ...parts) {
  return { kind: "call", name, parts };
}

class Parser {
  /** @param {string} text */
  constructor(text) {
    /** @type {string[]} */
    this.tokens = [...(text.match(TOKEN) ?? [])];
    this.place = 0;
  }

  /** @param {...string} wanted @returns {string | undefined} */
  take(...wanted) {
    return wanted.includes(this.tokens[this.place]) ? this.tokens[this.place++] : undefined;
  }

  /** @param {string} what @returns {never} */
  expected(what) {
    const found = this.tokens[this.place];
    const hint = found === "=" ? ". To compare, write `==`" : "";
    throw new SyntaxError(`Expected ${what}, but found ${found ? `\`${found}\`` : "the end"}${hint}.`);
  }

  /** @param {string[]} operators @param {() => Expression} operand @returns {Expression} */
  chain(operators, operand) {
    let left = operand();
    for (let operator; (operator = this.take(...operators));) left = call(operator, left, operand());
    return left;
  }

  /** @returns {Expression} */
  expression() {
    return this.chain(["or"], () => this.chain(["and"], () => this.negation()));
  }

  /** @returns {Expression} */
  negation() {
    if (this.take("not")) return call("not", this.negation());
    const left = this.sum();
    const operator = this.take("==", "!=", "<", "<=", ">", ">=", "in");
    if (!operator) return left;
    const right = this.sum();
    const isSubset = operator === "in" && ["where", "by"].includes(this.tokens[this.place]);
    return isSubset && left.kind === "name" ? this.subset(left.name, right) : call(operator, left, right);
  }

  /** @param {string} member @param {Expression} set @returns {Subset} */
  subset(member, set) {
    const where = this.take("where") ? this.expression() : undefined;
    if (!this.take("by")) return { kind: "subset", member, set, where };
    const sign = (this.take("least", "most") ?? this.expected("`least` or `most`")) === "least" ? 1 : -1;
    return { kind: "subset", member, set, where, order: { sign, by: this.sum() } };
  }

  /** @returns {Expression} */
  sum() {
    return this.chain(["+", "-"], () => this.chain(["*", "/", "%"], () => this.path()));
  }

  /** @returns {Expression} */
  path() {
    if (this.take("-")) return call("-", { kind: "constant", value: 0 }, this.path());
    let object = this.primary();
    for (let mark; (mark = this.take(".", "["));) {
      if (mark === ".") object = { kind: "field", object, name: this.name() };
      else object = call("[]", object, ...this.list("]"));
    }
    return object;
  }

  /** @returns {string} */
  name() {
    return NAME.test(this.tokens[this.place] ?? "") ? this.tokens[this.place++] : this.expected("a name");
  }

  /** @param {string} end @param {() => Expression} [first] @returns {Expression[]} */
  list(end, first = () => this.expression()) {
    if (this.take(end)) return [];
    const parts = [first()];
    while (this.take(",")) parts.push(this.expression());
    return this.take(end) ? parts : this.expected(`\`${end}\``);
  }

  /** @returns {Subset} */
  members() {
    const first = this.expression();
    if (first.kind === "subset") return first;
    const [member, set] = first.kind === "call" && first.name === "in" ? first.parts : [];
    return member?.kind === "name" ? this.subset(member.name, set) : this.subset("it", first);
  }

  /** @returns {Expression} */
  primary() {
    const token = this.tokens[this.place] ?? "";
    if (this.take("(")) return call("()", ...this.list(")"));
    if (this.take("[")) return call("list", ...this.list("]"));
    if (this.take("true", "false")) return { kind: "constant", value: token === "true" ? "yes" : "no" };
    if (/^\d|^'./s.test(token) && this.take(token)) {
      return { kind: "constant", value: token[0] === "'" ? token.slice(1, -1).replaceAll("''", "'") : Number(token) };
    }
    if (!NAME.test(token) || KEYWORDS.includes(token)) this.expected("a value");
    const name = this.name();
    if (!this.take("(")) return { kind: "name", name };
    return call(name, ...this.list(")", AGGREGATES.includes(name) ? () => this.members() : undefined));
  }
}

/** Throws a `SyntaxError` that says what is wrong.
 * @param {string} text @returns {Expression} */
export function parse(text) {
  const parser = new Parser(text.normalize());
  const expression = parser.expression();
  return parser.place === parser.tokens.length ? expression : parser.expected("the end");
}
