// The world from above, with its key.

import { byId, freshCanvas, h, patch } from "./dom.js";
import { agentColours, colourOf } from "./header.js";
import { store } from "./store.js";
import { view } from "./view.js";

/** @typedef {import("./blocks.js").Shape} Shape */
/** @typedef {CanvasRenderingContext2D} Pen */

/** At first the world is enlarged, if need be, until a body has this radius in pixels. */
const SMALLEST_BODY = 2.5;

/** A shape's left, top, right and bottom.
 * @param {Shape} shape @returns {number[] | undefined} */
function boundsOf({ kind, numbers: [x, y, a, b] }) {
  if (kind === "box") return [x, y, x + a, y + b];
  if (kind === "line") return [Math.min(x, a), Math.min(y, b), Math.max(x, a), Math.max(y, b)];
  const reach = kind === "body" ? 3 * a : a;
  return kind === "disc" || kind === "body" ? [x - reach, y - reach, x + reach, y + reach] : undefined;
}

/** @param {Pen} pen @param {number} x @param {number} y @param {number} radius */
function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, Math.abs(radius), 0, 2 * Math.PI);
}

/** @param {Pen} pen @param {number[]} coordinates */
function trace(pen, coordinates) {
  pen.beginPath();
  for (let at = 0; at < coordinates.length; at += 2) pen.lineTo(coordinates[at], coordinates[at + 1]);
}

/** @param {Pen} pen @param {Shape} shape @param {number} pixel */
function drawShape(pen, { kind, colour, numbers, name }, pixel) {
  const [x, y, a, b] = numbers;
  pen.fillStyle = pen.strokeStyle = kind === "sight" ? colourOf(name) : colour;
  if (kind === "box") {
    // A little overlap keeps seams from showing between neighbours.
    pen.fillRect(x - pixel / 3, y - pixel / 3, a + pixel / 1.5, b + pixel / 1.5);
  } else if (kind === "line") {
    pen.lineWidth = 3 * pixel;
    trace(pen, numbers);
    pen.stroke();
  } else if (kind === "dots") {
    for (let cell = 0; cell < 32 * (numbers.length - 4); cell++) {
      if (!((numbers[4 + (cell >> 5)] >>> (cell % 32)) & 1)) continue;
      circle(pen, x + (cell % b), y + Math.floor(cell / b), a);
      pen.fill();
    }
  } else if (kind === "sight") {
    trace(pen, numbers);
    pen.closePath();
    [pen.lineWidth, pen.globalAlpha] = [pixel, name === view.agent ? 0.22 : 0.1];
    pen.fill();
    pen.globalAlpha *= 3;
    pen.stroke();
    pen.globalAlpha = 1;
  } else if (kind === "disc" || kind === "body") {
    circle(pen, x, y, a);
    pen.fill();
  }
  if (kind === "body") {
    const arrow = [
      [0, 0.8],
      [2.4, 0.7],
      [Math.PI, 0.2],
      [-2.4, 0.7],
    ];
    trace(
      pen,
      arrow.flatMap(([turn, reach]) => [x + reach * a * Math.cos(b + turn), y + reach * a * Math.sin(b + turn)]),
    );
    pen.fillStyle = "#10131a";
    pen.fill();
  }
}

class World {
  /** How many times larger it is drawn than would fit. Until the reader sets it, it is chosen for the bodies' sake.
   * @type {number | undefined} */
  #zoom;
  #shownZoom = 1;
  /** The box round the map or, if there is none, round wherever anything has been. */
  #bounds = [Infinity, Infinity, -Infinity, -Infinity];
  /** @type {Shape[] | undefined} */
  #map;
  /** Where the chosen agent was last drawn, which an enlarged world keeps in the middle.
   * @type {number[] | undefined} */
  #focus;
  /** The kind of shape that each colour has been drawn as.
   * @type {Map<string, string>} */
  #drawn = new Map();
  /** Where each body was last drawn, in pixels.
   * @type {{name: string, x: number, y: number, radius: number}[]} */
  #bodies = [];

  /** @param {number} factor */
  enlarge(factor) {
    this.#zoom = Math.max(1, Math.min(this.#shownZoom * factor, 500));
  }

  /** @param {MouseEvent} click @returns {string | undefined} */
  bodyAt({ offsetX, offsetY }) {
    const gap = (/** @type {{x: number, y: number}} */ { x, y }) => Math.hypot(x - offsetX, y - offsetY);
    return this.#bodies.filter((it) => gap(it) <= it.radius + 6).sort((one, other) => gap(one) - gap(other))[0]?.name;
  }

  /** @param {Shape[]} map @param {Shape[]} scene */
  #measure(map, scene) {
    const isNew = map !== this.#map && map.length > 0;
    if (isNew) [this.#map, this.#bounds] = [map, [Infinity, Infinity, -Infinity, -Infinity]];
    for (const shape of isNew ? [...map, ...scene] : scene) {
      if (shape.kind === "body") agentColours.set(shape.name, shape.colour);
      else if (shape.kind !== "legend") this.#drawn.set(shape.kind === "sight" ? "sight" : shape.colour, shape.kind);
    }
    const hasBounds = map.some((shape) => shape.kind !== "legend");
    for (const box of (isNew && hasBounds ? map : hasBounds ? [] : scene).map(boundsOf)) {
      if (box) this.#bounds = this.#bounds.map((edge, side) => (side < 2 ? Math.min : Math.max)(edge, box[side]));
    }
  }

  /** @param {string} label what the chosen agent says or does */
  draw(label) {
    const frame = store.world(view.agent, view.tick);
    const map = frame && store.map(frame.map);
    if (!frame || !map) return;
    const scene = frame.shapes();
    this.#measure(map, scene);
    const [left, top, right, bottom] = this.#bounds;
    document.body.classList.toggle("worldless", !(left < right && top < bottom));
    this.#showKey(map);
    const { clientWidth: width, clientHeight: height } = byId("world");
    if (!width) return;
    const pen = freshCanvas(byId("world"));
    const bodies = scene.filter(({ kind }) => kind === "body");
    const fitted = Math.min(width / (right - left), height / (bottom - top));
    this.#shownZoom = this.#zoom ?? Math.max(1, SMALLEST_BODY / (fitted * (bodies[0]?.numbers[2] || Infinity)));
    this.#focus = bodies.find(({ name }) => name === view.agent)?.numbers ?? this.#focus;
    const scale = fitted * this.#shownZoom;
    const [offsetX, offsetY] = [width, height].map((size, axis) => {
      const [low, high, half] = [this.#bounds[axis], this.#bounds[axis + 2], size / 2 / scale];
      const middle = Math.max(low + half, Math.min(this.#focus?.[axis] ?? (low + high) / 2, high - half));
      return size / 2 - scale * (high - low > 2 * half ? middle : (low + high) / 2);
    });
    const seen = [-offsetX, -offsetY, width - offsetX, height - offsetY].map((edge) => edge / scale);
    pen.save();
    pen.transform(scale, 0, 0, scale, offsetX, offsetY);
    pen.rect(left, top, right - left, bottom - top);
    pen.clip();
    pen.lineCap = "round";
    for (const shapes of [map, scene.filter((it) => it.kind === "sight"), scene.filter((it) => it.kind !== "sight")]) {
      for (const shape of shapes) {
        const box = boundsOf(shape) ?? seen;
        if (box[0] <= seen[2] && box[1] <= seen[3] && box[2] >= seen[0] && box[3] >= seen[1])
          drawShape(pen, shape, 1 / scale);
      }
    }
    pen.restore();
    this.#bodies = bodies.map(({ name, numbers: [x, y, radius] }) => {
      return { name, x: offsetX + scale * x, y: offsetY + scale * y, radius: scale * radius };
    });
    this.#markChosen(pen, label.slice(0, 40), width);
  }

  /** @param {Pen} pen @param {string} label @param {number} room */
  #markChosen(pen, label, room) {
    const body = this.#bodies.find(({ name }) => name === view.agent);
    if (!body) return;
    [pen.strokeStyle, pen.lineWidth] = ["#ffffff", 2];
    circle(pen, body.x, body.y, Math.abs(body.radius) + 4);
    pen.stroke();
    if (!label) return;
    const width = pen.measureText(label).width + 12;
    const x = Math.max(0, Math.min(body.x - width / 2, room - width));
    const [above, below] = [body.y - body.radius - 26, body.y + body.radius + 8];
    const isHidden = (/** @type {{x: number, y: number, radius: number}} */ it) =>
      Math.abs(it.x - body.x) <= width / 2 + it.radius && Math.abs(it.y - above - 9) <= 9 + it.radius;
    const y = above > 0 && !this.#bodies.some(isHidden) ? above : below;
    pen.beginPath();
    pen.roundRect(x, y, width, 18, 4);
    pen.fillStyle = "#f2f4f8";
    pen.fill();
    pen.fillStyle = "#10131a";
    pen.fillText(label, x + 6, y + 9.5);
  }

  /** @param {Shape[]} map */
  #showKey(map) {
    /** @param {string} kind @param {string} colour @param {string} label */
    const entry = (kind, colour, label) =>
      h("span", {}, h(`span.swatch.${kind}`, { style: `--colour: ${colour}` }), label);
    const named = map.filter(({ kind, colour }) => kind === "legend" && this.#drawn.has(colour));
    patch(byId("key"), [
      entry("chosen", colourOf(view.agent), "chosen agent"),
      this.#drawn.has("sight") && entry("sight", colourOf(view.agent), "field of view"),
      ...named.map(({ colour, name }) => entry(this.#drawn.get(colour) === "box" ? "box" : "disc", colour, name)),
    ]);
  }
}

export const world = new World();
