// A timeline of a thing's stays: a lane for each place, shaded by probability.
import { link } from "./address.js";
import { html } from "./dom.js";
import { counted, named, percent, when, whole } from "./format.js";
import { arrowKeys } from "./keys.js";
import { periodLink, table } from "./parts.js";

const listed = 6;

// A peak is rounded down to a tenth, or to 0.99.
const peakText = ({ peak }) => (peak > 0 ? `≥ ${percent(peak)}` : "< 10%");

function timeline(stays, from, to, marked) {
  const share = (period) => (period - from.period) / (to.period + 1 - from.period);
  const bar = (stay) => {
    const label = `${named(stay.place)} from ${when(stay.from.time)} to ${when(stay.to.time)}, at best ${peakText(stay)}`;
    const [start, end] = [share(stay.from.period), share(stay.to.period + 1)];
    return html("a", { class: "spot", href: link({ period: stay.to.period }), title: label, "aria-label": label, "--p": stay.peak, "--start": start, "--length": end - start });
  };
  return arrowKeys(html("div", { class: "timeline", "--now": Math.max(0, share(marked + 0.5)) },
    [...Map.groupBy(stays, (stay) => stay.place)].map(([place, own]) => [html("code", {}, named(place)), html("div", { class: "lane" }, own.map(bar))]),
    html("span"), html("div", { class: "caption muted" }, html("span", {}, when(from.time)), html("span", {}, when(to.time)))));
}

const row = (stay) => html("tr", {}, html("th", { scope: "row" }, html("code", {}, named(stay.place))),
  [periodLink(stay.from), periodLink(stay.to), peakText(stay)].map((content) => html("td", {}, content)));

export function visits({ histories, from, to }, { period, run }) {
  const isPart = from.period > run.first.period || to.period < run.latest.period;
  return histories.map(({ thing, count, stays }) => html("div", { class: "visits" },
    html("p", { class: "legend" }, histories.length > 1 && html("code", {}, thing),
      html("span", {}, [0.2, 0.6, 1].map((p) => html("i", { class: "spot", "--p": p })), "Its likeliest place, by the highest probability of the stay"),
      count > stays.length ? `The latest ${stays.length} of ${whole(count)} stays` : counted(count, "stay"),
      isPart && ", in the periods around this one"),
    timeline(stays, count > stays.length ? stays[0].from : from, to, period.period),
    table([count > listed ? "latest places" : "place", "from", "to", "at best"], stays.slice(-listed).reverse().map(row))));
}
