// Making elements. Strings become text nodes here and nowhere become markup.

/** @param {string} tag @param {string} classes @param {(Node | string)[]} children @returns {HTMLElement} */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  for (const child of children) element.append(child);
  return element;
}

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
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

/** @type {Map<string, number>} */
const hues = new Map();

/** A hue for a name, the same wherever it shows. Steps of the golden angle keep those met one after another apart.
 * @param {string} name @returns {number} */
export function hueOf(name) {
  const hue = hues.get(name) ?? (210 + 137.5 * hues.size) % 360;
  hues.set(name, hue);
  return hue;
}
