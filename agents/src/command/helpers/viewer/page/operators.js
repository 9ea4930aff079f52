// The chosen agent's candidates as one tree, and the reasons of the one that the reader has picked.

import { absentCandidate } from "./blocks.js";
import { button, byId, h, hueOf, none, patch } from "./dom.js";
import { literal } from "./memory.js";
import { positionLink, reasonTree } from "./reasons.js";
import { view } from "./view.js";
import { brief, tidy } from "./words.js";

/** @typedef {import("./blocks.js").Candidate} Candidate */
/** @typedef {import("./blocks.js").Choice} Choice */
/** @typedef {import("./dom.js").Spec} Spec */
/** A line of the tree: a candidate, a state's heading, or a button for more candidates of one name.
 * @typedef {object} TreeLine
 * @property {number} depth
 * @property {Candidate} [candidate]
 * @property {string} [tag] what tells it from others with the same label
 * @property {number} [heaviest]
 * @property {string} [heading]
 * @property {{key: string, count: number}} [more]
 */

/** Of one operator's candidates that are not selected, this many are shown at first. */
const FEW_CANDIDATES = 4;

/** @param {string} path @returns {string} */
function parentOf(path) {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** A declared operator that is in no choice, since one above it is not selected.
 * @param {string} path @param {Candidate[]} candidates @returns {Candidate} */
function outOfReach(path, candidates) {
  const above = candidates.filter((it) => path.startsWith(`${it.path}/`) && it.standing !== "selected");
  const reasons = above.slice(0, FEW_CANDIDATES).map(({ label, fate, position, reasons }) => {
    return { text: `${label} above it is ${fate}`, position, because: reasons() };
  });
  return absentCandidate(path, "", () => reasons);
}

/** @param {Choice[]} choices @param {string[]} declared @returns {TreeLine[]} */
function treeLines(choices, declared) {
  /** @type {TreeLine[]} */
  const lines = [];
  const waiting = new Set(choices);
  const all = choices.flatMap(({ candidates }) => candidates);
  /** @param {string} above @param {number} depth */
  const addDeclared = (above, depth) => {
    for (const path of declared.filter((path) => parentOf(path) === above)) {
      lines.push({ depth, candidate: outOfReach(path, all) });
      addDeclared(path, depth + 1);
    }
  };
  /** @param {Choice} choice @param {number} depth */
  const add = (choice, depth) => {
    const { under, owner, impasse, candidates } = choice;
    waiting.delete(choice);
    // A state below a selected operator is the usual thing, and needs no heading unless it is empty.
    if (impasse && (impasse !== "operator no-change" || !candidates.length))
      lines.push({ depth, heading: `${owner}: ${impasse}` });
    const heaviest = Math.max(0, ...candidates.map(({ weight }) => weight ?? 0));
    const order = (/** @type {Candidate} */ { path }) =>
      declared.includes(path) ? declared.indexOf(path) : declared.length;
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const candidate of candidates.toSorted((one, other) => order(one) - order(other))) {
      const { path, label, identifier, standing } = candidate;
      const count = (counts.get(path) ?? 0) + Number(standing !== "selected");
      const others = candidates.filter((it) => it.path === path && it.standing !== "selected").length;
      counts.set(path, count);
      if (standing === "selected" || count <= FEW_CANDIDATES || view.isOpen(`more ${path}`)) {
        const twins = candidates.filter((it) => it.label === label);
        const isNamed = twins.every((it) => it === candidate || it.identifier !== identifier);
        const tag = twins.length < 2 ? "" : isNamed ? identifier : `#${twins.indexOf(candidate) + 1}`;
        lines.push({ depth, candidate, tag, heaviest });
      }
      if (standing === "selected") addBelow(candidate, depth + 1);
      else if (view.isOpen("declared") && count === others) addDeclared(path, depth + 1);
      if (standing !== "selected" && count === others && others > FEW_CANDIDATES) {
        lines.push({ depth, more: { key: `more ${path}`, count: others - FEW_CANDIDATES } });
      }
    }
    const isUndecided = !choice.isSideBySide && candidates.every(({ standing }) => standing !== "selected");
    const substate = [...waiting].find((it) => isUndecided && it.under === under && it.impasse);
    if (substate) add(substate, depth + 1);
  };
  /** @param {Candidate} candidate @param {number} depth */
  const addBelow = ({ path, identifier }, depth) => {
    const below = [...waiting].filter(({ under }) => under === path);
    const own = [below.find((it) => it.owner === identifier), below.find((it) => !it.isSideBySide)];
    for (const choice of own) if (choice && waiting.has(choice)) add(choice, depth);
  };
  for (const choice of waiting) add(choice, choice.under ? choice.under.split("/").length : 0);
  return lines;
}

/** The lines that the pin means: the very candidate, or else those that are most like it.
 * @param {TreeLine[]} lines @returns {TreeLine[]} */
function pinnedLines(lines) {
  const { pin } = view;
  const named = lines.filter(({ candidate }) => candidate && candidate.path === pin?.path);
  const alike = named.filter(({ candidate }) => candidate?.label === pin?.label);
  const same = alike.filter(({ tag }) => tag === pin?.identifier);
  return [same, alike, named].find((found) => found.length) ?? [];
}

/** @param {"rank" | "weight"} name @param {Candidate} candidate @param {number} heaviest @returns {Spec | false} */
function utility(name, candidate, heaviest) {
  const [number, { path, label }] = [candidate[name], candidate];
  const plot = `${name}(${literal(label.includes("(") ? label : path)})`;
  const share = `--share: ${name === "weight" && heaviest > 0 ? (100 * (number ?? 0)) / heaviest : 0}%`;
  const classes = name === "weight" ? "number.bar" : "number.rank";
  return (
    number !== undefined &&
    button(classes, "plot", plot, { style: share, title: "Plot it" }, `${name} ${brief(number)}`)
  );
}

/** Selected lines are sticky, each with room for the others, so that all are in view however the list is scrolled.
 * @param {TreeLine} line @param {TreeLine[]} selected @param {boolean} isPinned @returns {Spec} */
function treeRow(line, selected, isPinned) {
  const { depth, candidate, tag = "", heaviest = 0, heading, more } = line;
  const indent = `--depth: ${depth}`;
  if (more) {
    const words = view.isOpen(more.key) ? "fewer" : `${more.count} more`;
    const attributes = { "aria-expanded": view.isOpen(more.key) };
    return h("div.candidate", { key: more.key, style: indent }, button("link", "fold", more.key, attributes, words));
  }
  if (!candidate) return h("div.candidate.impasse", { key: heading, style: indent }, heading);
  const { path, label, standing, fate } = candidate;
  const place = selected.indexOf(line);
  const hue = hueOf(path.slice(path.lastIndexOf("/") + 1));
  const style = `${indent}; --hue: ${hue}; --above: ${place}; --below: ${selected.length - 1 - place}`;
  const attributes = { "aria-pressed": isPinned, title: `${path}: ${tidy(label)} is ${fate}` };
  const pin = JSON.stringify({ path, label, identifier: tag });
  return h(
    `div.candidate.${standing}`,
    { key: `${path} ${label} ${tag}`, style },
    button(`node.${standing}`, "pin", pin, attributes, h("b", {}, tidy(label)), tag && h("small", {}, ` ${tag}`)),
    h("span.fate", {}, standing === "selected" ? "" : fate),
    utility("rank", candidate, heaviest),
    utility("weight", candidate, heaviest),
  );
}

/** @param {TreeLine} line @returns {Spec | false} */
function account({ candidate, tag }) {
  if (!candidate) return false;
  const { path, label, standing, fate, winner, position } = candidate;
  const reasons = candidate.reasons();
  const name = `${path.slice(0, path.lastIndexOf("/") + 1)}${tidy(label)}${tag ? ` ${tag}` : ""}`;
  const outcome = ` is ${fate}${winner ? `; ${tidy(winner)} has its place` : ""} `;
  return h(
    "div.account",
    { key: path },
    h(`h3.${standing}`, {}, h("b", {}, name), outcome, positionLink(position)),
    reasons.map(reasonTree),
    !reasons.length && standing !== "absent" && none("It has no conditions."),
  );
}

/** @param {import("./blocks.js").Frame} frame @param {string[]} declared */
export function showOperators(frame, declared) {
  const { choices } = frame;
  const lines = treeLines(choices, declared);
  const selected = lines.filter(({ candidate }) => candidate?.standing === "selected");
  const pinned = pinnedLines(lines);
  const rows = lines.map((line) => treeRow(line, selected, pinned.includes(line)));
  patch(
    byId("operators"),
    rows.length ? rows : [none(choices.length ? "Nothing is proposed." : "It makes no choice.")],
  );

  const all = choices.flatMap(({ candidates }) => candidates);
  const lacking = view.pin && { depth: 0, candidate: outOfReach(view.pin.path, all) };
  const deciding = lines.filter((line) => selected.includes(line) || line.candidate?.fate.endsWith("impasse"));
  const told = !lacking ? deciding : pinned.length ? pinned : [lacking];
  const hint = lines.length > 0 && none("Click an operator to keep its reasons here.");
  patch(byId("why"), [...(choices.length ? told.map(account) : []), !view.pin && hint]);
  byId("unpin").hidden = !view.pin;
  byId("declared").setAttribute("aria-expanded", String(view.isOpen("declared")));
}
