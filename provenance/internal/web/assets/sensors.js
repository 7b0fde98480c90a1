// The health of a smoothed stream's sensors, the unsound first.
import { afresh, link } from "./address.js";
import { html } from "./dom.js";
import { figure, named, whole } from "./format.js";
import { card, empty, tile } from "./parts.js";

const mostShown = 60;
const tones = { ok: "good", spiky: "doubtful", disputed: "doubtful" };

export const askSensors = (relation, { period }, ask) => ask("sensors", { relation: relation.name, period: period.period, limit: mostShown });

function sensor({ thing, name, status, offset, noise }, relation) {
  const title = named([thing, name].filter(Boolean).join(" · ") || relation.name);
  return tile(html("a", { href: link({ ...afresh, view: "measurements", stream: relation.name, thing }) }, title), status, tones[status] ?? "bad",
    html("small", {}, `offset ${offset > 0 ? "+" : ""}${figure(offset)}, noise ${figure(noise)}`));
}

export function sensors(relation, { sensors: list, counts }) {
  const title = `Sensors(${relation.name})`;
  if (list.length === 0) return card(title, null, empty("No sensor is known in this period", "They are from their first reading, until a long silence."));
  const tally = Object.entries(counts).map(([status, count]) => `${whole(count)} ${status}`).join(", ");
  const isCut = Object.values(counts).reduce((sum, count) => sum + count) > list.length;
  return card(title, `${tally}${isCut ? `. These are the first ${list.length}` : ""}`,
    html("ul", { class: "tiles scroll" }, list.map((one) => sensor(one, relation))));
}
