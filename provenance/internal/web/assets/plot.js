// The axes and the pointer that all charts over time share.
import { html, svg } from "./dom.js";
import { bareHourOf, brief, dayOf, when } from "./format.js";

const letterWidth = 6.5;

// roundSteps returns about four round numbers that span the values.
function roundSteps(least, most) {
  if (least >= 0 && least <= most / 2) least = 0;
  const flat = most - least <= Math.abs(most) * 1e-9;
  if (flat) [least, most] = [Math.min(0, least), Math.max(0, most) || (least < 0 ? 0 : 1)];
  const rough = (most - least) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => size >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

// levelTexts abbreviates only where the steps are as coarse as the abbreviation.
function levelTexts(levels) {
  const step = levels[1] - levels[0];
  if (step >= 1e4 && step * 10 >= Math.max(...levels.map(Math.abs))) return levels.map(brief);
  if (step < 1e-9) return levels.map((level) => level.toPrecision(4));
  return levels.map((level) => level.toLocaleString("en", { maximumFractionDigits: 9 }));
}

// runs cuts a line where it has a gap much longer than its usual step.
function runs(points) {
  const steps = points.slice(1).map((point, i) => point.period - points[i].period);
  const usual = steps.toSorted((a, b) => a - b)[steps.length >> 1];
  const cuts = [0, ...steps.flatMap((step, i) => (step > 8 * usual ? [i + 1] : [])), points.length];
  return cuts.slice(1).map((end, i) => points.slice(cuts[i], end)).filter((run) => run.length > 0);
}

export const least = (list, measure) => list.reduce((best, item) => (measure(item) < measure(best) ? item : best));

export function timeLabels(moments, x, width, y) {
  const oneDay = dayOf(moments[0].time) === dayOf(moments.at(-1).time);
  const room = Math.max(oneDay ? 80 : 130, width / 7);
  const half = oneDay ? 28 : 55;
  let last = -Infinity;
  return moments.map(({ period, time }) => {
    if (x(period) - last < room || x(period) > width - half) return null;
    last = Math.max(x(period), half);
    return svg("text", { x: last, y, "text-anchor": "middle" }, oneDay ? bareHourOf(time) : when(time).slice(0, 16));
  });
}

// A live chart is drawn anew under a pointer that has not moved, and must still show what it points at.
let pointer = null;
addEventListener("pointermove", (event) => (pointer = event.pointerType === "touch" ? null : event));
document.documentElement.addEventListener("pointerleave", () => (pointer = null));

// plot draws a chart of some points, which need only be moments, with values that lie in a range.
// draw(x, y) gives the marks, describe(moment) the readout, and a click calls pick(distance, moment),
// where distance(period, value) is how far that is from the click.
export function plot({ title, points, range, width, height = 210, marked, draw, describe, pick }) {
  const moments = [...new Map(points.map((point) => [point.period, point])).values()].sort((a, b) => a.period - b.period);
  const [first, last] = [moments[0].period, moments.at(-1).period];
  const levels = roundSteps(...range);
  const texts = levelTexts(levels);
  const [left, right, top, bottom] = [Math.max(52, 14 + letterWidth * Math.max(...texts.map((text) => text.length))), width - 14, 10, height - 26];
  const x = (period) => left + (right - left) * (last > first ? (period - first) / (last - first) : 0.5);
  const y = (value) => Math.min(bottom, Math.max(top, bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0])));
  const spot = (event) => ({ x: event.clientX - canvas.getBoundingClientRect().x, y: event.clientY - canvas.getBoundingClientRect().y });
  const under = (event) => {
    const at = spot(event).x;
    return least(moments, (moment) => Math.abs(x(moment.period) - at));
  };

  const readout = html("div", { class: "readout" });
  const cursor = svg("line", { class: "cursor", y1: top, y2: bottom });
  function point(moment) {
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(moment.period));
    readout.replaceChildren(...describe(moment));
  }
  const rest = () => point(moments.findLast((moment) => moment.period <= marked) ?? moments[0]);
  const onclick = (event) => {
    const at = spot(event);
    pick((period, value) => Math.hypot(x(period) - at.x, y(value) - at.y), under(event));
  };
  const canvas = svg("svg", { width, height, role: "img", "aria-label": `${title} over time`, onpointerleave: rest, onpointermove: (event) => point(under(event)), onclick },
    levels.map((level, i) => [
      svg("line", { class: "level", x1: left, x2: right, y1: y(level), y2: y(level) }),
      svg("text", { class: "tick", x: left - 8, y: y(level) + 4, "text-anchor": "end" }, texts[i]),
    ]),
    timeLabels(moments, x, width, height - 6), cursor, draw(x, y));
  rest();
  requestAnimationFrame(() => pointer && document.elementFromPoint(pointer.clientX, pointer.clientY) === canvas && point(under(pointer)));
  return html("figure", { class: "chart" }, html("figcaption", {}, html("h3", {}, title), readout), canvas);
}

// ribbon draws a line through the means of some points, in a band from their min to their max.
export function ribbon(points, x, y) {
  const trace = (run, value) => run.map((point) => `${x(point.period).toFixed(1)} ${y(point[value]).toFixed(1)}`).join("L");
  return runs(points).map((run) => [
    svg("path", { class: "band", d: `M${trace(run, "max")}L${trace(run.toReversed(), "min")}Z` }),
    svg("path", { class: "line", d: `M${trace(run, "mean")}` }),
    (run.length === 1 || points.length <= 30) && run.map((point) => svg("circle", { cx: x(point.period), cy: y(point.mean), r: 3 })),
  ]);
}
