// A chart of lines over time. Where a point covers many values, a band shows their range.
import { adjust } from "./address.js";
import { html, svg } from "./dom.js";
import { brief, dayOf, figure, hourOf, when } from "./format.js";

const height = 210;
const margin = { left: 52, right: 14, top: 10, bottom: 26 };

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

// runs cuts a line where it has a gap much longer than its usual step.
function runs(points) {
  const steps = points.slice(1).map((point, i) => point.period - points[i].period);
  const usual = steps.toSorted((a, b) => a - b)[steps.length >> 1];
  const cuts = [0, ...steps.flatMap((step, i) => (step > 8 * usual ? [i + 1] : [])), points.length];
  return cuts.slice(1).map((end, i) => points.slice(cuts[i], end)).filter((run) => run.length > 0);
}

function drawLine({ points }, i, x, y) {
  const trace = (run, value) => run.map((point) => `${x(point.period).toFixed(1)} ${y(point[value]).toFixed(1)}`).join("L");
  return svg("g", { class: `series-${i}` }, runs(points).map((run) => [
    svg("path", { class: "band", d: `M${trace(run, "max")}L${trace(run.toReversed(), "min")}Z` }),
    svg("path", { class: "line", d: `M${trace(run, "mean")}` }),
    (run.length === 1 || points.length <= 30) && run.map((point) => svg("circle", { cx: x(point.period), cy: y(point.mean), r: 3 })),
  ]));
}

function timeLabels(moments, x, width) {
  const oneDay = dayOf(moments[0].time) === dayOf(moments.at(-1).time);
  const room = Math.max(oneDay ? 80 : 130, width / 7);
  let last = -Infinity;
  return moments.map(({ period, time }) => {
    if (x(period) - last < room || x(period) > width - (oneDay ? 28 : 55)) return null;
    last = x(period);
    return svg("text", { x: last, y: height - 6, "text-anchor": "middle" }, oneDay ? hourOf(time) : when(time).slice(0, 16));
  });
}

// chart draws lines, each with a name and points, and marks one period. A click goes to another.
export function chart(title, lines, { width, marked, span }) {
  const points = lines.flatMap((line) => line.points);
  if (points.length === 0) return null;
  const moments = [...new Map(points.map((point) => [point.period, point])).values()].sort((a, b) => a.period - b.period);
  const [first, last] = [moments[0].period, moments.at(-1).period];
  const levels = roundSteps(Math.min(...points.map((point) => point.min)), Math.max(...points.map((point) => point.max)));
  const x = (period) => margin.left + (width - margin.left - margin.right) * (last > first ? (period - first) / (last - first) : 0.5);
  const y = (value) => height - margin.bottom - ((height - margin.top - margin.bottom) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const closest = (distance) => moments.reduce((best, moment) => (distance(moment) < distance(best) ? moment : best));
  const under = (event) => closest((moment) => Math.abs(x(moment.period) - event.offsetX));

  const readout = html("div", { class: "readout" });
  const cursor = svg("line", { class: "cursor", y1: margin.top, y2: height - margin.bottom });
  function point({ period, time }) {
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(period));
    readout.replaceChildren(html("span", { class: "muted" }, span > 1 ? `mean from ${when(time)}` : when(time)), ...lines.map((line, i) => {
      const value = line.points.find((one) => one.period === period);
      return html("span", { class: `key series-${i}` }, line.name, " ", html("b", {}, value ? figure(value.mean) : "–"));
    }));
  }
  const rest = () => point(closest((moment) => Math.abs(moment.period - marked)));
  rest();

  const levelText = new Set(levels.map(brief)).size === levels.length ? brief : figure;
  return html("figure", { class: "chart" }, html("figcaption", {}, html("h3", {}, title), readout),
    svg("svg", { width, height, role: "img", "aria-label": `${title} over time`, onpointerleave: rest,
      onpointermove: (event) => point(under(event)), onclick: (event) => adjust({ period: under(event).period }) },
    levels.map((level) => [
      svg("line", { class: "level", x1: margin.left, x2: width - margin.right, y1: y(level), y2: y(level) }),
      svg("text", { x: margin.left - 8, y: y(level) + 4, "text-anchor": "end" }, levelText(level)),
    ]),
    timeLabels(moments, x, width), cursor, lines.map((line, i) => drawLine(line, i, x, y))));
}
