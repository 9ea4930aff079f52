// Each agent's operators over time: a row for each channel and level.

import { byId, freshCanvas, hueOf } from "./dom.js";
import { colourOf, lanesAt, lastTick, minds, story } from "./story.js";

/** @typedef {{from: number, to: number, name: string, path: string}} Span */
/** @typedef {{mind: number, channel: string, level: number, spans: Span[], y: number, height: number}} Row */

const GUTTER = 170;
const RULER = 20;
const ROW = 15;
const GAP = 7;
const FEWEST_TICKS = 10;

/** Channels that always do the same share their rows.
 * @param {import("./story.js").Mind} mind @param {number} index @returns {Row[]} */
function rowsOf(mind, index) {
  /** @type {Map<string, Span[][]>} */
  const channels = new Map();
  for (let tick = mind.first; tick < mind.first + mind.frames.length; tick++) {
    /** @type {Set<string>} */
    const taken = new Set();
    for (const { channels: claimed, names } of lanesAt(mind, tick)) {
      for (let channel of claimed.length ? claimed : [""]) {
        if (taken.has(channel)) channel = names.join("/");
        taken.add(channel);
        const levels = channels.get(channel) ?? [];
        channels.set(channel, levels);
        names.forEach((name, level) => {
          const path = names.slice(0, level + 1).join("/");
          const last = (levels[level] ??= []).at(-1);
          if (last?.path === path && last.to === tick) last.to++;
          else levels[level].push({ from: tick, to: tick + 1, name, path });
        });
      }
    }
  }
  /** @type {Map<string, {names: string[], levels: Span[][]}>} */
  const distinct = new Map();
  for (const [channel, levels] of channels.size ? channels : new Map([["", [[]]]])) {
    const key = JSON.stringify(levels);
    distinct.set(key, { names: [...(distinct.get(key)?.names ?? []), channel], levels });
  }
  return [...distinct.values()]
    .sort((one, other) => other.levels.length - one.levels.length)
    .flatMap(({ names, levels }) =>
      levels.map((spans, level) => ({ mind: index, channel: names.join(", "), level, spans, y: 0, height: ROW })),
    );
}

const rows = minds.flatMap(rowsOf);
for (const { spans } of rows) for (const { name } of spans) hueOf(name);
let timelineHeight = RULER;
rows.forEach((row, index) => {
  row.y = timelineHeight + (index && rows[index - 1].mind !== row.mind ? GAP : 0);
  timelineHeight = row.y + row.height;
});
byId("timeline").style.height = `${timelineHeight + 4}px`;

/** The ticks that show. */
const window_ = { from: story.first, span: Math.max(1, Math.min(story.ticks, 200)) };

/** @returns {number} */
function tickWidth() {
  return (byId("timeline").clientWidth - GUTTER) / window_.span;
}

/** @param {number} from */
function slideTo(from) {
  window_.from = Math.max(story.first, Math.min(from, lastTick + 1 - window_.span));
}

/** @param {number} factor @param {number} tick which stays where it is */
export function zoom(factor, tick) {
  const span = Math.min(story.ticks, Math.max(FEWEST_TICKS, Math.round(window_.span * factor)));
  const from = Math.round(tick - ((tick - window_.from) * span) / window_.span);
  window_.span = span;
  slideTo(from);
}

/** @param {MouseEvent} event @returns {{tick: number | undefined, mind: number | undefined, path: string}} */
export function timelineAt({ offsetX, offsetY }) {
  const tick = offsetX < GUTTER ? undefined : window_.from + Math.floor((offsetX - GUTTER) / tickWidth());
  const row = rows.find(({ y, height }) => y <= offsetY && offsetY < y + height);
  const span = row?.spans.find(({ from, to }) => tick !== undefined && from <= tick && tick < to);
  return { tick, mind: row?.mind, path: span ? `${span.path}, ticks ${span.from} to ${span.to - 1}` : "" };
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} width @returns {string} */
function fitted(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  let length = Math.min(text.length, Math.floor(width / 3));
  while (length > 0 && pen.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return length < 4 ? "" : `${text.slice(0, length)}…`;
}

/** @param {number} tick @param {number} chosen */
export function drawTimeline(tick, chosen) {
  if (tick < window_.from || tick >= window_.from + window_.span) slideTo(tick - Math.floor(window_.span / 2));
  const pen = freshCanvas(byId("timeline"));
  const [width, end] = [tickWidth(), window_.from + window_.span];
  /** @param {number} at */
  const x = (at) => GUTTER + (Math.max(window_.from, Math.min(at, end)) - window_.from) * width;

  const power = 10 ** Math.floor(Math.log10(Math.max(1, 60 / width)));
  const step = power * ([1, 2, 5].find((times) => times * power * width >= 60) ?? 10);
  for (let at = Math.ceil(window_.from / step) * step; at < end; at += step) {
    pen.fillStyle = "#8b94a5";
    pen.fillText(String(at), x(at) + 4, RULER / 2);
    pen.fillStyle = "#2a303c";
    pen.fillRect(x(at), 3, 1, timelineHeight);
  }
  rows.forEach(({ mind, channel, level, spans, y, height }, index) => {
    const middle = y + height / 2;
    if (rows[index - 1]?.mind !== mind) {
      pen.fillStyle = colourOf(minds[mind].name);
      pen.fillText(fitted(pen, minds[mind].name, 70), 8, middle);
    }
    pen.fillStyle = mind === chosen ? "#c8cfdb" : "#7b8494";
    pen.fillText(fitted(pen, level || !channel ? `level ${level + 1}` : channel, GUTTER - 90), 84, middle);
    for (const span of spans.filter(({ from, to }) => from < end && to > window_.from)) {
      const length = x(span.to) - x(span.from);
      pen.fillStyle = `hsl(${hueOf(span.name)} ${mind === chosen ? "52% 42%" : "28% 30%"})`;
      pen.fillRect(x(span.from), y, length > 3 ? length - 1 : length, height - 1);
      pen.fillStyle = mind === chosen ? "#ffffff" : "#c8cfdb";
      if (length > 20) pen.fillText(fitted(pen, span.name, length - 6), x(span.from) + 3, middle);
    }
  });
  pen.fillStyle = "#ffffff";
  pen.fillRect(x(tick) + width / 2 - 1, 2, 2, timelineHeight);
}
