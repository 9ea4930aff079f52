// Reasons as trees, and the source that their positions point into.

import { button, byId, h, none, patch } from "./dom.js";
import { store } from "./store.js";
import { view } from "./view.js";
import { tidy } from "./words.js";

/** @typedef {import("./dom.js").Spec} Spec */

/** How many lines are shown on each side of a position. */
const MOST_LINES = 1000;

/** Words between backticks are the author's own.
 * @param {string} text @returns {(Spec | string)[]} */
export function prose(text) {
  return text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : tidy(part)));
}

/** A link to the source. `words` are those that the author wrote there, if they are known.
 * @param {string} position @param {string} [words] @returns {Spec | false} */
export function positionLink(position, words = "") {
  const brief = position.replace(/^.*[\\/]/, "");
  return position !== "" && button("position", "source", JSON.stringify([position, words]), { title: position }, brief);
}

/** @param {import("./blocks.js").Reason} reason @returns {Spec} */
export function reasonTree({ text, position, because }) {
  const words = [...prose(text), " ", positionLink(position, text.split("`")[1])];
  return h("div.reason", {}, h(text.startsWith("sensed ") ? "div.sensed" : "div", {}, words), because.map(reasonTree));
}

/** How much of the text to mark: the author's words however they are spaced, or else one string, bracket or word.
 * @param {string} text @param {string} words @returns {number} */
function markedLength(text, words) {
  const isFiller = (/** @type {string} */ character) => /[\s\\]/.test(character);
  const wanted = words.split("").filter((character) => !isFiller(character));
  let [length, matched] = [0, 0];
  for (; matched < wanted.length && length < text.length; length++) {
    if (text[length] === wanted[matched]) matched++;
    else if (!isFiller(text[length])) break;
  }
  if (matched > 0 && matched === wanted.length) return length;
  return /^(?:"(?:[^"\\]|\\.)*"|-?\((?:[^()]|\([^()]*\))*\)|[^\s"(),:{}]+|.)/su.exec(text)?.[0].length ?? 0;
}

/** @param {string} text @param {number} line @param {number} column @param {string} words @returns {Spec[]} */
function listing(text, line, column, words) {
  const first = Math.max(1, line - MOST_LINES);
  const lines = text.split("\n").slice(first - 1, line + MOST_LINES);
  const start = [...(lines[line - first] ?? "")].slice(0, column - 1).join("").length;
  const rest = lines
    .slice(line - first)
    .join("\n")
    .slice(start);
  const marked = rest.slice(0, markedLength(rest, words)).split("\n");
  return lines.map((whole, place) => {
    const [mark, from] = [marked[first + place - line], first + place === line ? start : 0];
    const parts =
      mark === undefined ? [whole] : [whole.slice(0, from), h("mark", {}, mark), whole.slice(from + mark.length)];
    return h("div.line", { "data-number": first + place }, parts);
  });
}

/** The source that the dialog has now.
 * @type {typeof view.source} */
let listed;

export function showSource() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("source"));
  const files = view.source && store.sources(view.source.knowledge);
  if (!view.source || !files || view.source === listed) return;
  const { position, words } = (listed = view.source);
  const [, name, line, column] = /^(.*):(\d+):(\d+)$/s.exec(position) ?? [];
  const text = files.find((file) => file.name === name)?.text;
  const cause = files.length ? "It had changed since it was loaded, or was very large." : "It has no sources at all.";
  patch(byId("source-title"), [position]);
  patch(
    byId("listing"),
    text === undefined ? [none(`This log does not have that file. ${cause}`)] : listing(text, +line, +column, words),
  );
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center", inline: "nearest" });
}
