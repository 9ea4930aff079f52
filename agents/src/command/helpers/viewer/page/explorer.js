// Working memory as a tree, from the states or from one object, or as a list of what a search finds.

import { button, byId, field, h, none, patch } from "./dom.js";
import { fieldPath } from "./memory.js";
import { plottable } from "./state.js";
import { view } from "./view.js";

/** @typedef {import("./memory.js").Memory} Memory */
/** @typedef {{owner: string, attribute: string, value: import("./memory.js").Value}} Wme */
/** @typedef {import("./dom.js").Spec} Spec */

const MOST_ELEMENTS = 300;
const UNREAD = "The game gave this sensor, but the knowledge does not read it.";

class Explorer {
  /** @param {Memory} memory @param {Memory | undefined} before that of the tick before, to tell what is new */
  constructor(memory, before) {
    this.memory = memory;
    this.before = before;
  }

  /** @param {string} owner @returns {Wme[]} */
  elements(owner) {
    const slots = this.memory
      .slots(owner)
      .filter(({ attribute }) => view.isOpen("private") || !/^[*:]/.test(attribute));
    return slots.flatMap(({ attribute, values }) => values.map((value) => ({ owner, attribute, value })));
  }

  /** @param {Wme} element @returns {(Spec | string)[]} */
  words({ owner, attribute, value }) {
    const { spelling, identifier, constant, isAcceptable, isUnread } = value;
    const isNew = this.before?.values(owner, attribute).every((it) => it.spelling !== spelling);
    const key = identifier && this.memory.keyOf(identifier);
    /** @type {Spec | string} */
    let shown = spelling;
    if (identifier) shown = button("link", "object", identifier, { title: "Go to this object" }, identifier);
    if (typeof constant === "number")
      shown = plottable(constant, fieldPath(this.memory.paths.get(owner), owner, attribute));
    const parts = [
      h(
        isUnread ? "span.attribute.unread" : "span.attribute",
        { title: isUnread ? UNREAD : undefined },
        `^${attribute} `,
      ),
      h(isNew ? "span.new" : "span", {}, shown, isAcceptable && " +"),
    ];
    return key === undefined || key === "" ? parts : [...parts, h("span.attribute", {}, ` ${key}`)];
  }

  /** `key` is the way to it from the root, so that it stays open when another object takes its place.
   * @param {string} key @param {string} identifier @param {boolean} byDefault @param {(Spec | string)[]} words
   * @returns {Spec} */
  branch(key, identifier, byDefault, words) {
    const isOpen = view.isOpen(key, byDefault);
    const toggle = button("fold", "fold", key, {
      "aria-expanded": isOpen,
      "aria-label": `Open or close ${identifier}`,
    });
    return h(
      "div.branch",
      { key },
      h("div", {}, toggle, words),
      isOpen && h("div.inner", {}, this.content(key, identifier)),
    );
  }

  /** @param {string} key @param {string} owner @returns {Spec[]} */
  content(key, owner) {
    const elements = this.elements(owner);
    return limited(elements, (element, place) => {
      const { attribute, value } = element;
      const inner = `${key}.${attribute}.${place - elements.findIndex((it) => it.attribute === attribute)}`;
      if (!value.identifier || !this.elements(value.identifier).length)
        return h("div.leaf", { key: inner }, this.words(element));
      return this.branch(
        inner,
        value.identifier,
        /^state 0\.io\.0(\.input-link\.0)?$/.test(inner),
        this.words(element),
      );
    });
  }

  /** Every element that passes a test, with the object that has it.
   * @param {(element: Wme) => boolean} isWanted @returns {Spec[]} */
  find(isWanted) {
    const found = [...this.memory.paths.keys()].flatMap((owner) => this.elements(owner)).filter(isWanted);
    return limited(found, (element) => {
      const owner = button("link", "object", element.owner, {}, this.memory.paths.get(element.owner) || element.owner);
      return h("div.found", { key: `${element.owner} ${element.attribute}` }, owner, " ", this.words(element));
    });
  }

  /** @param {string} text @returns {Spec[]} */
  search(text) {
    const words = text.toLowerCase().split(/\s+/);
    const found = this.find(({ owner, attribute, value }) => {
      const line =
        `${this.memory.paths.get(owner)}.${attribute} ${owner} ^${attribute} ${value.spelling}`.toLowerCase();
      return words.every((word) => line.includes(word));
    });
    return found.length ? found : [none("Nothing in working memory has that.")];
  }

  /** @param {string} identifier @returns {Spec[]} */
  object(identifier) {
    const path = this.memory.paths.get(identifier);
    const title = h(
      "h3",
      {},
      identifier,
      path && path !== identifier && `, ${path}`,
      " ",
      button("link", "object", "", {}, "back to the states"),
    );
    if (path === undefined) return [title, none("It is not in working memory in this tick.")];
    const referrers = this.find(({ value }) => value.identifier === identifier);
    return [
      title,
      ...this.content(`object ${identifier}`, identifier),
      ...(referrers.length ? [h("h3", {}, "Reached from")] : []),
      ...referrers,
    ];
  }

  /** @returns {Spec[]} */
  states() {
    return this.memory.states.map((state, depth) =>
      this.branch(`state ${depth}`, state, depth === 0, [h("b.state", {}, state)]),
    );
  }
}

/** @param {Wme[]} elements @param {(element: Wme, place: number) => Spec} show @returns {Spec[]} */
function limited(elements, show) {
  const more = elements.length > MOST_ELEMENTS ? [none(`and ${elements.length - MOST_ELEMENTS} more`)] : [];
  return [...elements.slice(0, MOST_ELEMENTS).map(show), ...more];
}

/** @param {Memory} memory @param {Memory | undefined} before */
export function showMemory(memory, before) {
  const [explorer, text] = [new Explorer(memory, before), field("memory-filter").value.trim()];
  patch(byId("memory"), text ? explorer.search(text) : view.object ? explorer.object(view.object) : explorer.states());
  byId("private").setAttribute("aria-expanded", String(view.isOpen("private")));
}
