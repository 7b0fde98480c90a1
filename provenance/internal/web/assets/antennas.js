// The health of a tracked stream's antennas, the worst first.
import { html } from "./dom.js";
import { figure, named, percent, whole } from "./format.js";
import { card, empty, periodLink, tile } from "./parts.js";

const mostShown = 60;
const states = { dark: ["✕", "bad"], "never read": ["?", "doubtful"], quiet: ["–", "idle"], working: ["✓", "good"] };

function silence({ state, since }, searched) {
  if (state === "working" || state === "never read") return null;
  if (since) return ["Nothing read since ", periodLink(since)];
  return searched ? ["Nothing read since before ", periodLink(searched)] : "Nothing read in the stored periods";
}

function antenna(one, searched) {
  const [sign, tone] = states[one.state];
  const there = one.name.split(" · ").at(-1) === one.place ? "there" : `at ${named(one.place)}`;
  return tile(named(one.name), `${sign} ${one.state}`, tone,
    html("div", { class: "chance" }, html("i", { class: "bar", "--p": one.read_rate ?? 0 }), one.read_rate === null ? "–" : percent(one.read_rate)),
    html("small", {}, `${whole(one.reads)} read, about ${figure(Math.round(one.tags))} ${there}`),
    html("small", {}, silence(one, searched)));
}

export async function antennas(relation, { period }, ask) {
  const { antennas: list, counts, searched } = await ask("antennas", { relation: relation.name, period: period.period, limit: mostShown });
  if (list.length === 0) return card(relation.name, null, empty("No antenna is listed in this period", "They are while there are tags to track."));
  const tally = Object.keys(states).filter((state) => counts[state]).map((state) => `${whole(counts[state])} ${state}`).join(", ");
  const isCut = Object.values(counts).reduce((sum, count) => sum + count) > list.length;
  return card(relation.name, `${tally}. ${isCut ? `These are the worst ${list.length}. ` : ""}Bars show the share of its own tags that each reads while it works`,
    html("ul", { class: "tiles scroll" }, list.map((one) => antenna(one, searched))));
}
