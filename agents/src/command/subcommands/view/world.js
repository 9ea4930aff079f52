// The world from above.

import { byId, freshCanvas } from "./dom.js";
import { colourOf, deedsAt, lanesAt, minds, paint, sectionAt, story } from "./story.js";

/** The box round the map or, if there is none, round wherever anything ever is.
 * @returns {number[]} */
function bounds() {
  const map = (story.sections.map ?? []).flatMap(([, shapes]) => shapes);
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  /** @param {number[]} point @param {number} [margin] */
  const cover = ([x, y], margin = 0) => {
    [box[0], box[1]] = [Math.min(box[0], x - margin), Math.min(box[1], y - margin)];
    [box[2], box[3]] = [Math.max(box[2], x + margin), Math.max(box[3], y + margin)];
  };
  for (const shape of map.length ? map : (story.sections.scene ?? []).flatMap(([, shapes]) => shapes)) {
    if (shape.box) {
      const [[x, y], [width, height]] = shape.box;
      cover([x, y]);
      cover([x + width, y + height]);
    }
    if (shape.line) [shape.line[0], shape.line[1]].forEach((point) => cover(point));
    if (shape.disc) cover(shape.disc[0], shape.disc[1]);
    if (shape.body) cover(shape.body[1], 3 * shape.body[3]);
  }
  return box;
}

const [left, top, right, bottom] = bounds();
export const hasWorld = left < right && top < bottom;

/** Where each body was last drawn, in pixels.
 * @type {{name: string, x: number, y: number, radius: number}[]} */
let bodies = [];

/** @param {MouseEvent} click @returns {string | undefined} */
export function bodyAt({ offsetX, offsetY }) {
  return bodies.find(({ x, y, radius }) => Math.hypot(x - offsetX, y - offsetY) <= radius + 6)?.name;
}

/** @param {CanvasRenderingContext2D} pen @param {number[]} centre @param {number} radius @param {string} colour */
function disc(pen, [x, y], radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, Math.abs(radius), 0, 2 * Math.PI);
  pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {number[][]} points */
function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

/** @param {CanvasRenderingContext2D} pen @param {import("./story.js").Shape} shape
 * @param {number} pixel @param {string} chosen */
function drawShape(pen, shape, pixel, chosen) {
  if (shape.box) {
    const [[x, y], [width, height], colour] = shape.box;
    pen.fillStyle = paint(colour);
    // A little overlap keeps seams from showing between neighbours.
    pen.fillRect(x - pixel / 3, y - pixel / 3, width + pixel / 1.5, height + pixel / 1.5);
  } else if (shape.disc) {
    disc(pen, shape.disc[0], shape.disc[1], paint(shape.disc[2]));
  } else if (shape.line) {
    [pen.strokeStyle, pen.lineWidth] = [paint(shape.line[2]), 3 * pixel];
    trace(pen, [shape.line[0], shape.line[1]]);
    pen.stroke();
  } else if (shape.dots) {
    const [[x, y], columns, bits, radius, colour] = shape.dots;
    for (let index = 0; index < 32 * bits.length; index++) {
      const centre = [x + (index % columns), y + Math.floor(index / columns)];
      if ((bits[index >> 5] >>> (index % 32)) & 1) disc(pen, centre, radius, paint(colour));
    }
  } else if (shape.sight) {
    const name = story.players[shape.sight[0]];
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [colourOf(name), colourOf(name), pixel];
    trace(pen, shape.sight[1]);
    pen.closePath();
    pen.globalAlpha = name === chosen ? 0.22 : 0.1;
    pen.fill();
    pen.globalAlpha *= 3;
    pen.stroke();
    pen.globalAlpha = 1;
  } else if (shape.body) {
    const [, [x, y], [towardsX, towardsY], radius, colour] = shape.body;
    disc(pen, [x, y], radius, paint(colour));
    const heading = Math.atan2(towardsY, towardsX);
    /** @param {number} angle @param {number} reach */
    const corner = (angle, reach) => [
      x + reach * radius * Math.cos(heading + angle),
      y + reach * radius * Math.sin(heading + angle),
    ];
    trace(pen, [corner(0, 0.8), corner(2.4, 0.7), corner(Math.PI, 0.2), corner(-2.4, 0.7)]);
    pen.fillStyle = "#10131a";
    pen.fill();
  }
}

/** @param {number} tick @param {string} chosen */
export function drawWorld(tick, chosen) {
  const canvas = byId("world");
  const pen = freshCanvas(canvas);
  const scale = Math.min(canvas.clientWidth / (right - left), canvas.clientHeight / (bottom - top));
  const offsetX = (canvas.clientWidth - scale * (left + right)) / 2;
  const offsetY = (canvas.clientHeight - scale * (top + bottom)) / 2;
  const scene = sectionAt(story.sections.scene, tick);
  pen.save();
  pen.transform(scale, 0, 0, scale, offsetX, offsetY);
  pen.rect(left, top, right - left, bottom - top);
  pen.clip();
  pen.lineCap = "round";
  const shapes = [sectionAt(story.sections.map, tick), scene.filter((it) => it.sight), scene.filter((it) => !it.sight)];
  for (const shape of shapes.flat()) drawShape(pen, shape, 1 / scale, chosen);
  pen.restore();

  bodies = scene.flatMap(({ body }) => {
    if (!body) return [];
    const [player, [x, y], , radius] = body;
    return { name: story.players[player], x: offsetX + scale * x, y: offsetY + scale * y, radius: scale * radius };
  });
  const mind = minds.find(
    ({ name, first, frames }) => name === chosen && first <= tick && tick < first + frames.length,
  );
  const body = bodies.find(({ name }) => name === chosen);
  if (!mind || !body) return;
  [pen.strokeStyle, pen.lineWidth] = ["#ffffff", 2];
  pen.beginPath();
  pen.arc(body.x, body.y, Math.abs(body.radius) + 4, 0, 2 * Math.PI);
  pen.stroke();
  const deepest = lanesAt(mind, tick).sort((one, other) => other.names.length - one.names.length)[0];
  const label = (deedsAt(mind, tick).speech[0] ?? deepest?.names.at(-1) ?? "").slice(0, 40);
  if (!label) return;
  const width = pen.measureText(label).width + 12;
  const x = Math.max(0, Math.min(body.x - width / 2, canvas.clientWidth - width));
  /** @param {number} y */
  const isClear = (y) =>
    y > 0 &&
    bodies.every((it) => Math.abs(it.x - body.x) > width / 2 + it.radius || Math.abs(it.y - y - 9) > 9 + it.radius);
  const [above, below] = [body.y - body.radius - 26, body.y + body.radius + 8];
  const y = isClear(above) ? above : below;
  pen.beginPath();
  pen.roundRect(x, y, width, 18, 4);
  pen.fillStyle = "#f2f4f8";
  pen.fill();
  pen.fillStyle = "#10131a";
  pen.fillText(label, x + 6, y + 9.5);
}
