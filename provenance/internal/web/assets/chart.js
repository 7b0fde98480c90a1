// A chart of an output's lines. Where a point covers many values, a band shows their range.
import { adjust, parseID } from "./address.js";
import { html, svg } from "./dom.js";
import { figure, when } from "./format.js";
import { least, plot, ribbon } from "./plot.js";

function key(line, i, period) {
  const point = line.points.find((one) => one.period === period);
  const range = point && point.min < point.max && html("span", { class: "muted" }, ` (${figure(point.min)} to ${figure(point.max)})`);
  return html("span", { class: `key series-${i}` }, line.name, " ", html("b", {}, point ? figure(point.mean) : "–"), range);
}

// chart draws lines, each with a name and points, and marks one period. A click goes to the tuple of the nearest peak or trough.
export function chart(title, lines, { width, marked, span }) {
  const points = lines.flatMap((line) => line.points);
  if (points.length === 0) return null;
  const extremes = points.flatMap(({ period, min, max, min_id, max_id }) => [{ period, value: max, id: max_id }, { period, value: min, id: min_id }]).filter(({ id }) => id);
  return plot({
    title, points, width, marked, range: [Math.min(...points.map((point) => point.min)), Math.max(...points.map((point) => point.max))],
    draw: (x, y) => lines.map((line, i) => svg("g", { class: `series-${i}` }, ribbon(line.points, x, y))),
    describe: ({ period, time }) => [
      html("span", { class: "muted" }, span > 1 ? `${span} periods from ${when(time)}` : when(time)),
      ...lines.map((line, i) => key(line, i, period)),
    ],
    pick(distance) {
      const { id } = least(extremes, ({ period, value }) => distance(period, value));
      adjust({ period: parseID(id).period, picked: id });
    },
  });
}
