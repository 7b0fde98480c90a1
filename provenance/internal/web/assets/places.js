// Things against places: a grid where the places fit, and otherwise each thing's own few.
import { adjust, afresh, chosen, explain, go } from "./address.js";
import { classes, html, show } from "./dom.js";
import { percent, when, whole } from "./format.js";
import { arrowKeys } from "./keys.js";
import { empty, menu, pager, pageSize, searchBox, stat, syncSearch } from "./parts.js";

// The least room, in pixels, for a cell of the grid, a letter of a name, and the gaps.
const cellWidth = 40;
const letterWidth = 8;
const margins = 48;

const shade = (spot, side) => classes("spot", side, spot.fix_up && "fix-up", spot.inferred && "inferred", spot.p > 0.7 && "strong");

function spotLink(thing, spot, side, ...text) {
  const origin = side === "raw" ? ", as read" : spot.fix_up ? ", never read" : spot.inferred ? ", not read in this period" : "";
  const label = `${thing.name} at ${spot.place}: ${percent(spot.p)}${origin}`;
  const style = classes(shade(spot, side), spot.id === chosen().why && "chosen");
  return html("a", { class: style, href: explain(spot.id), "--p": spot.p, "data-id": spot.id, title: label, "aria-label": label }, text);
}

const figure = (spot, side) => (side === "raw" && spot.p === 1 ? "●" : percent(spot.p).replace("%", ""));
const sides = (answer) => (answer.cleaned ? [["raw", "As read"], ["at", "After cleaning"]] : [["at", "Probability"]]);
const letters = ({ things }) => Math.min(26, Math.max(7, ...things.map((thing) => thing.name.length)));
const nameCell = (thing) => html("th", { scope: "row", title: thing.name }, thing.name || "null");

function grid(answer) {
  const across = (make) => sides(answer).map(([side]) => [html("td", { class: "gap" }), answer.places.map((place) => make(side, place))]);
  const row = (thing) => html("tr", {}, nameCell(thing), across((side, place) => html("td", { class: "cell" },
    html("div", {}, thing[side].filter((spot) => spot.place === place).map((spot) => spotLink(thing, spot, side, figure(spot, side)))))));
  return html("table", { class: "places grid", "--cells": answer.places.length * sides(answer).length, "--letters": letters(answer) },
    html("thead", {},
      html("tr", { class: "sides" }, html("td", { class: "names" }), sides(answer).map(([, title]) => [html("td", { class: "gap" }), html("th", { colspan: answer.places.length }, title)])),
      html("tr", {}, html("th", {}, answer.thing.join(" · ")), across((_, place) => html("th", { scope: "col", title: place }, place)))),
    arrowKeys(html("tbody", {}, answer.things.map(row))));
}

function list(answer) {
  const chips = (thing, side) => html("td", {}, html("div", { class: "chips" },
    thing[side].map((spot) => spotLink(thing, spot, side, html("b", {}, spot.place), (side === "at" || spot.p < 1) && percent(spot.p))),
    thing[side].length === 0 && html("span", { class: "muted" }, side === "raw" ? "not read" : "ruled out"),
    side === "at" && thing.more && html("span", { class: "muted" }, `and ${whole(thing.more)} more`)));
  return html("table", { class: "places list" },
    html("thead", {}, html("tr", { class: "sides" }, html("th", {}, answer.thing.join(" · ")), sides(answer).map(([, title]) => html("th", {}, title)))),
    arrowKeys(html("tbody", {}, answer.things.map((thing) => html("tr", {}, nameCell(thing), sides(answer).map(([side]) => chips(thing, side)))))));
}

function legend(answer) {
  const swatch = (side, spot) => html("i", { class: shade(spot, side), "--p": spot.p });
  return html("div", { class: "legend" },
    answer.cleaned && html("span", {}, swatch("raw", { p: 1 }), "A reading"),
    html("span", {}, [0.15, 0.5, 1].map((p) => swatch("at", { p })), "Chance of being there, in %"),
    answer.things.some((thing) => thing.at.some((spot) => spot.inferred)) && html("span", {}, swatch("at", { p: 1, inferred: true }), "Tracked: not read in this period"),
    answer.cleaned && html("span", {}, swatch("at", { p: 0.5, fix_up: true }), "Fix-up: never read there"));
}

const stats = ({ counts, cleaned, thing, place }) => [
  stat(whole(counts.things), `things (${thing.join(", ")})`),
  stat(whole(counts.places), `places (${place.join(", ")})`),
  stat(whole(counts.uncertain), "under 95% sure"),
  cleaned && stat(whole(counts.unread), "missed, and restored"),
  cleaned && stat(whole(counts.removed), "read, but ruled out"),
];

function body(answer, width) {
  if (answer.counts.things === 0) return empty(`Nothing was anywhere at ${when(answer.time)}`, "Move the slider to another period.");
  if (answer.matches === 0) return empty("Nothing matches", "Search for part of a thing's name, or for the whole name of a place.");
  const fits = answer.places && margins + letters(answer) * letterWidth + answer.places.length * sides(answer).length * cellWidth <= width;
  return [legend(answer), fits ? grid(answer) : list(answer), pager(answer.matches)];
}

// placeable lists the relations that have things and places, the cleaned ones first.
export const placeable = (diagram) => diagram.relations
  .filter((relation) => relation.placeable && !relation.name.startsWith("Raw("))
  .sort((a, b) => (b.kind === "cleaned") - (a.kind === "cleaned"));

export function mountPlaces(root, { diagram }) {
  const names = placeable(diagram).map((relation) => relation.name);
  if (names.length === 0) {
    root.append(html("div", { class: "card" }, empty("This diagram has no things and places", "They need a stream with two columns of names, such as a tag and an antenna.")));
    return async () => {};
  }
  const summary = html("div", { class: "stats" });
  const content = html("div", { id: "places" });
  const search = searchBox("Find a thing or a place");
  const streams = menu("Stream", names, (stream) => go({ ...afresh, stream }));
  const toggle = (text, name, value) => html("button", { onclick: () => adjust({ [name]: chosen()[name] ? null : value, offset: null }) }, text);
  const [byName, swap] = [toggle("Sort by name", "sort", "name"), toggle("Swap axes", "swap", 1)];
  root.append(summary, html("section", { class: "card" }, html("div", { class: "head" }, streams, byName, swap, search), content));
  const usualAxes = new Map();

  return async ({ period }, ask) => {
    const choice = chosen();
    const relation = (streams.value = names.includes(choice.stream) ? choice.stream : names[0]);
    byName.setAttribute("aria-pressed", Boolean(choice.sort));
    swap.setAttribute("aria-pressed", Boolean(choice.swap));
    syncSearch(search);
    const question = { relation, period: period.period, search: choice.search, sort: choice.sort, offset: choice.offset, limit: pageSize };
    if (choice.swap) {
      if (!usualAxes.has(relation)) usualAxes.set(relation, await ask("places", question));
      Object.assign(question, { thing: usualAxes.get(relation).place, place: usualAxes.get(relation).thing });
    }
    const answer = await ask("places", question);
    show(summary, stats(answer));
    await show(content, body(answer, content.clientWidth));
  };
}
