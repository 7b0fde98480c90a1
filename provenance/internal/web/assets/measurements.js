// One thing's readings, those that were disbelieved, and the smoothed value in its band.
import { adjust, afresh, chosen, go, link, record } from "./address.js";
import { html, show, svg } from "./dom.js";
import { counted, figure, named, when, whole } from "./format.js";
import { empty, menu, suggestingBox } from "./parts.js";
import { least, plot, ribbon } from "./plot.js";
import { askSensors, sensors } from "./sensors.js";

const spans = [100, 300, 1000, 3000];
const usualSpan = 300;
const tones = 7;

// marks draws many readings as one path, with a shape at each.
const marks = (readings, kind, shape, x, y) =>
  svg("path", { class: kind, d: readings.map(({ period, value }) => `M${x(period).toFixed(1)} ${y(value).toFixed(1)}${shape}`).join("") });

// The scale is that of what is believed, with some room, so that one wild reading does not flatten the rest.
function scale(band, readings) {
  const range = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
  const [low, high] = range([...band.flatMap(({ min, max }) => [min, max]), ...readings.filter(({ fault }) => !fault).map(({ value }) => value)]);
  const near = readings.map(({ value }) => value).filter((value) => !(value < 2 * low - high || value > 2 * high - low));
  return range([low, high, ...near].filter(Number.isFinite));
}

function chart(title, { band, readings }, width, marked) {
  const names = [...new Set(readings.map(({ sensor }) => sensor))].sort();
  const tone = (sensor) => `series-${1 + (names.indexOf(sensor) % tones)}`;
  const [believed, disbelieved] = [readings.filter(({ fault }) => !fault), readings.filter(({ fault }) => fault)];
  const describe = ({ period, time }) => {
    const estimate = band.find((one) => one.period === period);
    return [html("span", { class: "muted" }, when(time)),
      estimate && html("span", { class: "key series-0" }, html("b", {}, figure(estimate.mean)), ` (${figure(estimate.min)} to ${figure(estimate.max)})`),
      ...readings.filter((one) => one.period === period).slice(0, 8).map(({ sensor, value, fault }) =>
        html("span", { class: `key dot ${tone(sensor)}` }, sensor, " ", html("b", {}, figure(value)), fault && html("span", { class: "fault" }, ` ✕ ${fault}`)))].filter(Boolean);
  };
  return [
    plot({
      title, points: [...band, ...readings], range: scale(band, readings), width, height: 300, marked, describe,
      draw: (x, y) => [
        svg("g", { class: "series-0" }, ribbon(band, x, y)),
        names.map((name) => marks(believed.filter(({ sensor }) => sensor === name), `believed ${tone(name)}`, "h0", x, y)),
        marks(disbelieved, "disbelieved", "m-3 -3l6 6m0 -6l-6 6", x, y),
      ],
      pick: (_, { period }) => adjust({ period, why: chosen().why && band.find((one) => one.period === period)?.id }),
    }),
    html("p", { class: "legend" },
      html("span", { class: "key series-0" }, "Smoothed, with its 90% band"),
      names.slice(0, tones).map((name) => html("span", { class: `key dot ${tone(name)}` }, name ? `Read by ${named(name)}` : "As read")),
      html("span", { class: "fault" }, `✕ ${counted(disbelieved.length, "reading")} disbelieved${disbelieved.length > 0 ? "; any far off is at the edge" : ""}`),
      band.length > 0 && html("a", { href: link({ why: least(band, ({ period }) => Math.abs(period - marked)).id }) }, "Why this value?")),
  ];
}

export function mountMeasurements(root, { diagram, relations }) {
  const names = diagram.relations.filter((relation) => relation.smoothed).map(({ name }) => name);
  const streams = menu("Stream", names, (stream) => go({ ...afresh, stream }));
  const span = menu("Periods", spans, (periods) => adjust({ span: periods }), (periods) => `${whole(periods)} periods`);
  const things = suggestingBox("Chart another thing", (thing) => adjust({ thing }));
  const [figureOf, health] = [html("div", { id: "measurements" }), html("div")];
  root.append(html("section", { class: "card" }, html("div", { class: "head" }, streams, span, things.root), figureOf), health);

  return async (scene, ask) => {
    const { period } = scene.period;
    streams.value = names.includes(chosen().stream) ? chosen().stream : names[0];
    span.value = spans.includes(Number(chosen().span)) ? chosen().span : usualSpan;
    const relation = relations.get(streams.value);
    const known = await askSensors(relation, scene, ask);
    show(health, sensors(relation, known));
    things.suggest(known.things);
    things.root.hidden = known.things.length === 1 && known.things[0] === "";
    const thing = chosen().thing ?? known.sensors[0]?.thing;
    record(period, { thing }); // or the chart would leap to whichever sensor is worst
    const answer = await ask("measurements", { relation: relation.name, thing, period, span: span.value });
    const title = [relation.smoothed, thing && named(thing)].filter(Boolean).join(" of ");
    await show(figureOf, answer.band.length + answer.readings.length === 0
      ? empty(`There is no ${title} in these periods`, "Choose a sensor below, or another period.")
      : chart(title, answer, figureOf.clientWidth, period));
  };
}
