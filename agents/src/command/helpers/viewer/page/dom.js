// Making elements, and changing them in place. Strings become text nodes here and nowhere become markup.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {{tag: string, attributes: Attributes, children: (Spec | string)[]}} Spec */
/** @typedef {Spec | string | false | null | undefined} Child */

/** Describes an element, such as `div.node`. Among its siblings, the one with the same `key` stays the same element.
 * @param {string} selector @param {Attributes} attributes @param {...(Child | Child[])} children @returns {Spec} */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const present = children.flat().flatMap((child) => (child ? [child] : []));
  return { tag, attributes: { class: classes.join(" ").trim() || undefined, ...attributes }, children: present };
}

/** A button whose click is passed to the action of this name, with the value.
 * @param {string} classes @param {string} action @param {string} value @param {Attributes} attributes
 * @param {...(Child | Child[])} children @returns {Spec} */
export function button(classes, action, value, attributes, ...children) {
  return h(`button.${classes}`, { "data-action": action, "data-value": value, ...attributes }, ...children);
}

/** @type {WeakMap<Node, string>} */
const nodeKeys = new WeakMap();

/** Makes an element's children fit a description. What is already right is left alone, with its focus and selection.
 * @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const wanted = children.flatMap((child) => {
    if (!child) return [];
    const kind = typeof child === "string" ? "" : `${child.tag} ${child.attributes.key ?? ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [{ key: `${kind} ${counts.get(kind)}`, child }];
  });
  const keys = new Set(wanted.map(({ key }) => key));
  /** @type {Map<string, Node>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = nodeKeys.get(node) ?? "";
    if (keys.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const { key, child } of wanted) {
    const node = kept.get(key) ?? (typeof child === "string" ? new Text() : document.createElement(child.tag));
    nodeKeys.set(node, key);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof child !== "string") update(/** @type {Element} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  }
}

/** @param {Element} element @param {Spec} spec */
function update(element, { attributes, children }) {
  for (const name of element.getAttributeNames()) if (attributes[name] === undefined) element.removeAttribute(name);
  for (const [name, value] of Object.entries(attributes)) {
    if (name !== "key" && value !== undefined && element.getAttribute(name) !== String(value)) {
      element.setAttribute(name, String(value));
    }
  }
  patch(element, children);
}

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id @returns {HTMLInputElement} */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} words @returns {Spec} */
export function none(words) {
  return h("p.none", {}, words);
}

/** Clears a canvas and fits it to its box, so that one unit is one CSS pixel.
 * @param {HTMLElement} element @returns {CanvasRenderingContext2D} */
export function freshCanvas(element) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/** The operators that the hues were last spread over, and the hue of each one's name.
 * @type {{paths: string[], hues: Map<string, number>}} */
let palette = { paths: [], hues: new Map() };

/** Steps of the golden angle keep the hues of operators that are declared near one another apart.
 * @param {string[]} paths */
export function spreadHues(paths) {
  if (paths === palette.paths) return;
  const names = new Set(
    paths
      .toSorted((one, other) => one.split("/").length - other.split("/").length)
      .map((path) => path.slice(path.lastIndexOf("/") + 1)),
  );
  palette = { paths, hues: new Map([...names].map((name, place) => [name, (210 + 137.5 * place) % 360])) };
}

/** Any other name has a hue from its letters, so that a link shows the same colours to everyone.
 * @param {string} name @returns {number} */
export function hueOf(name) {
  const hash = [...name].reduce((hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), 0x01000193), 0x811c9dc5);
  return palette.hues.get(name) ?? (hash >>> 0) % 360;
}
