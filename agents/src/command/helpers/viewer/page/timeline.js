// The agents over time. Each has a row with its events. The chosen one has its plots and its lanes below that.

import { button, byId, freshCanvas, h, hueOf, patch } from "./dom.js";
import { colourOf } from "./header.js";
import { RowLayout, pathOf } from "./rows.js";
import { firstAfter } from "./state.js";
import { store } from "./store.js";
import { view } from "./view.js";
import { brief, duration } from "./words.js";

/** @typedef {import("./blocks.js").Frame} Frame */
/** @typedef {CanvasRenderingContext2D} Pen */
/** What a row shows for a run of ticks.
 * @typedef {{name: string, path: string, look: "operator" | "idle" | "impasse" | "out"}} Bar */
/** @typedef {Bar & {from: number, to: number}} Span */
/**
 * @typedef {object} Row
 * @property {string} agent
 * @property {import("./dom.js").Spec} label
 * @property {number} height
 * @property {Span[]} spans
 * @property {import("./connection.js").LogEvent[]} [events]
 * @property {number[]} [plot] a number for each tick that shows
 */

const [ROW_HEIGHT, PLOT_HEIGHT] = [17, 44];
const SHORTEST_BAR = 12;
const [FEWEST_TICKS, USUAL_TICKS, MOST_TICKS] = [10, 200, 4096];
const [INK, FAINT, EDGE, GROUND, PINK] = ["#ffffff", "#a3adbd", "#2a303c", "#0e1116", "#ff9b9b"];

/** @param {Pen} pen @param {string} text @param {number} width @returns {string} */
function fitted(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  let length = Math.min(text.length, Math.floor(width / 3));
  while (length > 0 && pen.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return length < 4 ? "" : `${text.slice(0, length)}…`;
}

/** @param {Frame} frame @param {import("./blocks.js").Lane | undefined} lane @param {number} level
 * @returns {Bar | undefined} */
function barOf({ status }, lane, level) {
  if (!lane?.levels[level]) return undefined;
  const { name, isImpasse } = lane.levels[level];
  const look = status === "idle" || status === "stopped" ? "idle" : isImpasse ? "impasse" : "operator";
  return { name, path: pathOf(lane, level + 1), look };
}

/** An agent in one row: the lowest operator of its longest lane. For the chosen one, its own rows say that.
 * @param {Frame} frame @param {boolean} isChosen @returns {Bar | undefined} */
function summaryBar(frame, isChosen) {
  if (frame.status === "out") return { name: "out of play", path: "out of play", look: "out" };
  const lane = isChosen ? undefined : frame.lanes.toSorted((one, other) => other.levels.length - one.levels.length)[0];
  return barOf(frame, lane, (lane?.levels.length ?? 0) - 1);
}

class Timeline {
  #from = 1;
  #wantedTicks = USUAL_TICKS;
  /** @type {Row[]} */
  #rows = [];
  /** @type {Map<string, RowLayout>} */
  #layouts = new Map();
  /** The chosen agent and its number of rows, when they were last scrolled to. */
  #followed = "";

  /** How many ticks show.
   * @returns {number} */
  get #ticks() {
    const { first, last } = store.summary;
    return Math.max(1, store.mayGrow ? this.#wantedTicks : Math.min(this.#wantedTicks, last + 1 - first));
  }

  /** @returns {number} */
  get #tickWidth() {
    return byId("timeline").clientWidth / this.#ticks;
  }

  /** @param {number} tick @returns {number} */
  #x(tick) {
    return (tick - this.#from) * this.#tickWidth;
  }

  /** The tick that is shown stays where it is.
   * @param {number} factor */
  zoom(factor) {
    const before = this.#ticks;
    this.#wantedTicks = Math.max(FEWEST_TICKS, Math.min(Math.round(before * factor), MOST_TICKS));
    this.#from = Math.round(view.tick - ((view.tick - this.#from) * this.#ticks) / before);
  }

  /** What is under the pointer. Beyond either end, that is the tick at the end.
   * @param {MouseEvent} event @returns {{tick: number, agent: string | undefined, words: string}} */
  at({ clientX, clientY }) {
    const { left, top } = byId("timeline").getBoundingClientRect();
    const place = Math.max(0, Math.min(Math.floor((clientX - left) / this.#tickWidth), this.#ticks - 1));
    const tick = this.#from + place;
    let bottom = top;
    const row = clientY < top ? undefined : this.#rows.find(({ height }) => (bottom += height) > clientY);
    const span = row?.spans.find(({ from, to }) => from <= tick && tick < to);
    const events = row?.events?.filter(([at]) => Math.abs(at - tick) * this.#tickWidth <= 4) ?? [];
    const lines = [
      span && `${span.path}${span.look === "idle" ? " (no turn)" : ""}, ticks ${span.from} to ${span.to - 1}`,
      row?.plot && `tick ${tick}: ${Number.isNaN(row.plot[place] ?? NaN) ? "no value" : brief(row.plot[place])}`,
      ...events.slice(0, 10).map(([at, actor, words]) => `tick ${at}: ${actor} ${words}`),
    ];
    return { tick, agent: row?.agent, words: lines.filter(Boolean).join("\n") };
  }

  /** @param {(Frame | undefined)[]} frames @param {(frame: Frame) => Bar | undefined} barIn @returns {Span[]} */
  #spans(frames, barIn) {
    /** @type {Span[]} */
    const spans = [];
    const tickWidth = this.#tickWidth;
    let started = -Infinity;
    for (const frame of frames) {
      const [bar, last] = [frame && barIn(frame), spans.at(-1)];
      if (!frame || !bar) continue;
      const goesOn = last?.to === frame.tick && last.path === bar.path && last.look === bar.look;
      // A Soar operator may start again in every tick, and bars so short would have no room for its name.
      const isApart = frame.started.includes(bar.path) && (frame.tick - started) * tickWidth >= SHORTEST_BAR;
      if (goesOn && !isApart) last.to++;
      else spans.push({ ...bar, from: frame.tick, to: frame.tick + 1 });
      if (frame.started.includes(bar.path)) started = frame.tick;
    }
    return spans;
  }

  /** @param {import("./view.js").Plot} plot @param {number[]} ticks @returns {Row} */
  #plotRow({ formula, values }, ticks) {
    const known = values.get(view.agent) ?? new Map();
    values.set(view.agent, known);
    for (const tick of ticks.filter((tick) => !known.has(tick))) {
      const frame = store.peek(view.agent, tick, formula.detail) ?? store.frame(view.agent, tick, formula.detail);
      if (typeof frame === "object") known.set(tick, formula.number(frame));
    }
    const [now, frame] = [known.get(view.tick) ?? NaN, store.peek(view.agent, view.tick, formula.detail)];
    const lack = frame && formula.value(frame).length ? "not one number" : "no value";
    const remove = button("remove", "plot", formula.text, { "aria-label": `Remove the plot of ${formula.text}` }, "×");
    const name = h("div", {}, remove, h("code", { title: formula.text }, formula.text));
    const label = h("div.row.plot", { key: formula.text }, name, h("b", {}, Number.isNaN(now) ? lack : brief(now)));
    return { agent: view.agent, label, height: PLOT_HEIGHT, spans: [], plot: ticks.map((it) => known.get(it) ?? NaN) };
  }

  /** @param {(Frame | undefined)[]} frames @returns {Row[]} */
  #laneRows(frames) {
    const layout = this.#layouts.get(view.agent) ?? new RowLayout();
    this.#layouts.set(view.agent, layout);
    for (const frame of frames) if (frame) layout.note(frame.lanes);
    return layout.rows.map(({ key, level, label }) => ({
      agent: view.agent,
      label: h("div.row.lane", { title: label }, label),
      height: ROW_HEIGHT,
      spans: this.#spans(frames, (frame) => barOf(frame, layout.place(frame.lanes).get(key), level)),
    }));
  }

  #layOut() {
    const [{ first, last }, { group }] = [store.summary, view];
    if (view.tick < this.#from || view.tick >= this.#from + this.#ticks) this.#from = view.tick - (this.#ticks >> 1);
    this.#from = Math.max(first, Math.min(this.#from, store.mayGrow ? view.tick : last + 1 - this.#ticks));
    const ticks = Array.from({ length: this.#ticks }, (_, place) => this.#from + place);
    const events = store.events(group);
    this.#rows = group.flatMap((agent, place) => {
      const isChosen = agent === view.agent;
      const loaded = ticks.map((tick) => store.frame(agent, tick, "lanes", group));
      const frames = loaded.map((frame) => (typeof frame === "object" ? frame : undefined));
      const style = `--colour: ${colourOf(agent)}`;
      const own = {
        agent,
        label: button("row.agent", "agent", agent, { key: agent, style, "aria-current": isChosen }, agent),
        height: ROW_HEIGHT,
        spans: this.#spans(frames, (frame) => summaryBar(frame, isChosen)),
        events: events[place].slice(
          firstAfter(events[place], this.#from - 1),
          firstAfter(events[place], ticks[ticks.length - 1]),
        ),
      };
      return isChosen
        ? [own, ...view.plots.map((plot) => this.#plotRow(plot, ticks)), ...this.#laneRows(frames)]
        : [own];
    });
  }

  /** Scrolls the chosen agent's rows into view when they have changed, and otherwise leaves that to the reader. */
  #follow() {
    const height = (/** @type {Row[]} */ rows) => rows.reduce((total, row) => total + row.height, 0);
    const top = height(
      this.#rows.slice(
        0,
        Math.max(
          0,
          this.#rows.findIndex(({ agent }) => agent === view.agent),
        ),
      ),
    );
    const own = height(this.#rows.filter(({ agent }) => agent === view.agent));
    const [scroller, followed] = [byId("lanes"), `${view.agent} ${own} ${byId("lanes").clientHeight}`];
    if (followed !== this.#followed) {
      scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + own - scroller.clientHeight));
    }
    this.#followed = followed;
  }

  draw() {
    this.#layOut();
    patch(
      byId("rows"),
      this.#rows.map(({ label }) => label),
    );
    byId("timeline").style.height = `${this.#rows.reduce((total, { height }) => total + height, 0)}px`;
    this.#follow();
    const pen = freshCanvas(byId("timeline"));
    pen.fillStyle = EDGE;
    for (const tick of this.#drawRuler()) pen.fillRect(this.#x(tick), 0, 1, pen.canvas.clientHeight);
    let y = 0;
    for (const { agent, height, spans, events = [], plot } of this.#rows) {
      for (const span of spans) this.#drawSpan(pen, span, y, agent === view.agent);
      for (const [tick] of events) this.#drawEvent(pen, tick, y);
      if (plot) this.#drawPlot(pen, plot, y);
      y += height;
    }
    pen.fillStyle = INK;
    pen.fillRect(this.#x(view.tick + 0.5) - 1, 0, 2, y);
  }

  /** Returns the ticks that it has numbered.
   * @returns {number[]} */
  #drawRuler() {
    byId("ruler").style.width = `${byId("timeline").clientWidth}px`;
    const [pen, { tickSeconds }] = [freshCanvas(byId("ruler")), store.summary];
    const least = Math.max(1, (tickSeconds ? 150 : 70) / this.#tickWidth);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
    const ticks = [];
    for (let tick = Math.ceil(this.#from / step) * step; tick < this.#from + this.#ticks; tick += step) {
      pen.fillStyle = FAINT;
      pen.fillRect(this.#x(tick), 4, 1, 16);
      pen.fillText(`${tick}${tickSeconds ? ` (${duration((tick - 1) * tickSeconds)})` : ""}`, this.#x(tick) + 4, 11);
      ticks.push(tick);
    }
    return ticks;
  }

  /** @param {Pen} pen @param {Span} span @param {number} y @param {boolean} isChosen */
  #drawSpan(pen, { name, look, from, to }, y, isChosen) {
    const [x, length] = [this.#x(from), this.#x(to) - this.#x(from)];
    const width = length > 3 ? length - 1 : length;
    const colour = `hsl(${hueOf(name)} ${isChosen ? "52% 30%" : "28% 25%"})`;
    pen.fillStyle = look === "impasse" || look === "out" ? GROUND : colour;
    if (look === "idle") return pen.fillRect(x, y + ROW_HEIGHT / 2 - 2, width, 4);
    pen.fillRect(x, y, width, ROW_HEIGHT - 1);
    if (look === "impasse") {
      pen.fillStyle = PINK;
      pen.fillRect(x, y + ROW_HEIGHT - 3, width, 2);
    }
    pen.fillStyle = look === "out" ? FAINT : look === "impasse" ? PINK : INK;
    if (length > 20) pen.fillText(fitted(pen, name, length - 6), x + 3, y + ROW_HEIGHT / 2);
  }

  /** @param {Pen} pen @param {number} tick @param {number} y */
  #drawEvent(pen, tick, y) {
    const [x, middle] = [this.#x(tick + 0.5), y + ROW_HEIGHT / 2];
    pen.beginPath();
    for (const [across, down] of [
      [0, -6],
      [4.5, 0],
      [0, 6],
      [-4.5, 0],
    ])
      pen.lineTo(x + across, middle + down);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#ffd866", GROUND, 1];
    pen.fill();
    pen.stroke();
  }

  /** @param {Pen} pen @param {number[]} numbers @param {number} y */
  #drawPlot(pen, numbers, y) {
    const known = numbers.filter((number) => !Number.isNaN(number));
    if (!known.length) return;
    const [low, high] = [Math.min(...known), Math.max(...known)];
    pen.beginPath();
    numbers.forEach((number, place) => {
      if (Number.isNaN(number)) return;
      const height = y + 4 + (PLOT_HEIGHT - 8) * (high > low ? (high - number) / (high - low) : 0.5);
      if (Number.isNaN(numbers[place - 1])) pen.moveTo(place * this.#tickWidth, height);
      else pen.lineTo(place * this.#tickWidth, height);
      pen.lineTo((place + 1) * this.#tickWidth, height);
    });
    [pen.strokeStyle, pen.lineWidth, pen.fillStyle] = ["#8cc8ff", 1.5, FAINT];
    pen.stroke();
    [pen.strokeStyle, pen.lineWidth] = ["#171b23", 4];
    for (const [number, height] of high > low
      ? [
          [high, y + 8],
          [low, y + PLOT_HEIGHT - 8],
        ]
      : []) {
      pen.strokeText(brief(number), 3, height);
      pen.fillText(brief(number), 3, height);
    }
  }
}

export const timeline = new Timeline();
