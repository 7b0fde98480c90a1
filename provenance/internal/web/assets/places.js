// Things against places: a grid where the places fit, and otherwise each thing's own few.
import { adjust, afresh, chosen, explain, go, link, record, thingPage } from "./address.js";
import { classes, html, show } from "./dom.js";
import { named, percent, when, whole } from "./format.js";
import { arrowKeys } from "./keys.js";
import { condition, empty, hasColumns, menu, pager, pageSize, searchBox, stat, syncSearch } from "./parts.js";

// The least room, in pixels, for a cell of the grid, a letter of a name, and the gaps.
const cellWidth = 40;
const letterWidth = 8;
const margins = 48;
// This parts the values of a name that has several columns.
const dot = " · ";

const shade = (spot, side) => classes("spot", side, spot.fix_up && "fix-up", spot.inferred && "inferred", spot.p > 0.7 && "strong");

function spotLink(thing, spot, side, ...text) {
  const origin = side === "raw" ? ", as read" : spot.fix_up ? ", never read" : spot.inferred ? ", not read in this period" : "";
  const label = `${named(thing.name)} at ${named(spot.place)}: ${percent(spot.p)}${origin}`;
  const style = classes(shade(spot, side), spot.id === chosen().why && "chosen");
  return html("a", { class: style, href: explain(spot.id), "--p": spot.p, "data-id": spot.id, title: label, "aria-label": label }, text);
}

const figure = (spot, side) => (side === "raw" && spot.p === 1 ? "●" : percent(spot.p).replace("%", ""));
const sides = (answer) => (answer.cleaned ? [["raw", "As read"], ["at", "After cleaning"]] : [["at", "Probability"]]);
const placesOn = (side, { places, antennas }) => places.filter((place) => !antennas || antennas.includes(place) === (side === "raw"));
const cells = (answer) => sides(answer).flatMap(([side]) => placesOn(side, answer)).length;
const letters = ({ things }) => Math.min(26, Math.max(7, ...things.map((thing) => thing.name.length)));
const nameCell = ({ name }, { areThings }) => html("th", { scope: "row" },
  areThings && name ? html("a", { class: "thing", href: thingPage(name.split(dot).at(-1)) }, named(name)) : named(name));

// more leads to all of a row's tuples on one side, if some are left out.
function more(thing, side, answer) {
  const count = thing[`more_${side}`];
  const values = answer.thing.length > 1 ? thing.name.split(dot) : [thing.name];
  const search = answer.thing.map((column, i) => condition(column, values[i])).join(" ");
  const node = side === "raw" ? `Raw(${answer.relation})` : answer.relation;
  return count && html("a", { href: link({ ...afresh, view: "list", node, search, least: 0, all: 0 }) }, `and ${whole(count)} more`);
}

function grid(answer) {
  const across = (make) => sides(answer).map(([side]) => [html("td", { class: "gap" }), placesOn(side, answer).map((place) => make(side, place))]);
  const row = (thing) => html("tr", {}, nameCell(thing, answer), across((side, place) => html("td", { class: "cell" },
    html("div", {}, thing[side].filter((spot) => spot.place === place).map((spot) => spotLink(thing, spot, side, figure(spot, side)))))));
  return html("table", { class: "places grid", "--cells": cells(answer), "--letters": letters(answer) },
    html("thead", {},
      html("tr", { class: "sides" }, html("td", { class: "names" }), sides(answer).map(([side, title]) => [html("td", { class: "gap" }), html("th", { colspan: placesOn(side, answer).length }, title)])),
      html("tr", {}, html("th", {}, answer.thing.join(dot)), across((_, place) => html("th", { scope: "col" }, named(place))))),
    arrowKeys(html("tbody", {}, answer.things.map(row))));
}

function list(answer) {
  const chips = (thing, side) => html("td", {}, html("div", { class: "chips" },
    thing[side].map((spot) => spotLink(thing, spot, side, html("b", {}, named(spot.place)), (side === "at" || spot.p < 1) && percent(spot.p))),
    thing[side].length === 0 && html("span", { class: "muted" }, side === "raw" ? "not read" : "ruled out"),
    more(thing, side, answer)));
  return html("table", { class: "places list", "--letters": letters(answer) },
    html("thead", {}, html("tr", { class: "sides" }, html("th", {}, answer.thing.join(dot)), sides(answer).map(([, title]) => html("th", {}, title)))),
    arrowKeys(html("tbody", {}, answer.things.map((thing) => html("tr", {}, nameCell(thing, answer), sides(answer).map(([side]) => chips(thing, side)))))));
}

function legend(answer) {
  const swatch = (side, spot) => html("i", { class: shade(spot, side), "--p": spot.p });
  return html("div", { class: "legend" },
    answer.cleaned && html("span", {}, swatch("raw", { p: 1 }), "A reading"),
    html("span", {}, [0.15, 0.5, 1].map((p) => swatch("at", { p })), answer.arePlaces ? "Chance of being there, in %" : "Probability of the tuple, in %"),
    answer.things.some((thing) => thing.at.some((spot) => spot.inferred)) && html("span", {}, swatch("at", { p: 1, inferred: true }), "Tracked: not read in this period"),
    answer.cleaned && html("span", {}, swatch("at", { p: 0.5, fix_up: true }), "Fix-up: never read there"));
}

const stats = ({ counts, cleaned, thing, place, areThings, arePlaces }) => [
  stat(whole(counts.things), areThings ? `things (${thing.join(", ")})` : `values of ${thing.join(", ")}`),
  stat(whole(counts.places), areThings && arePlaces ? `places (${place.join(", ")})` : `values of ${place.join(", ")}`),
  areThings && stat(whole(counts.uncertain), "under 95% sure"),
  areThings && cleaned && stat(whole(counts.unread), "missed, and restored"),
  areThings && cleaned && stat(whole(counts.removed), "read, but ruled out"),
];

function fits(answer, width) {
  if (!answer.places || answer.things.some((thing) => thing.more)) return false;
  const cell = Math.max(cellWidth, ...answer.places.map((place) => (named(place).length + 1) * letterWidth));
  return margins + letters(answer) * letterWidth + cells(answer) * cell <= width;
}

function body(answer, width) {
  if (answer.counts.things === 0) return empty(`Nothing was anywhere at ${when(answer.time)}`, "Move the slider to another period.");
  if (answer.matches === 0) return empty("Nothing matches", "Search for part of a thing's name, for the whole name of a place, or for column=value.");
  return [legend(answer), fits(answer, width) ? grid(answer) : list(answer), pager(answer.matches)];
}

function caveat({ name, thing, place }, { arePlaces }) {
  if (arePlaces) return null;
  return html("p", { class: "caveat" }, place.length > 0
    ? `The diagram places ${thing.join(", ")} by ${place.join(", ")}. These other columns need not say where anything is.`
    : `The diagram does not say which columns of ${name} name a thing and its place, so these may not. Choose them above.`);
}

const rank = (relation) => (relation.place.length > 0) * (relation.kind === "cleaned" ? 2 : 1);

// placeable lists the relations that may have things and places. Those of which the diagram says so come first.
const placeable = (diagram) => diagram.relations
  .filter((relation) => relation.placeable && !relation.name.startsWith("Raw("))
  .sort((a, b) => rank(b) - rank(a));

// axisMenu chooses the columns of one axis. Several are written with commas between.
function axisMenu(axis, relation, axes) {
  const singles = relation.columns.filter(({ type }) => ["string", "int", "bool"].includes(type)).map(({ name }) => name);
  const choices = new Set([relation[axis].join(), axes[axis], ...singles].filter(Boolean));
  const select = menu(`Column of the ${axis}`, [...choices], (columns) => adjust({ ...axes, [axis]: columns, offset: null }));
  select.value = axes[axis];
  return html("label", { class: axis }, axis === "thing" ? "Each" : "at", select);
}

export function mountPlaces(root, { diagram, relations }) {
  const names = placeable(diagram).map((relation) => relation.name);
  if (names.length === 0) {
    root.append(html("div", { class: "card" }, empty("This diagram has no things and places", "They need a stream with two columns of names, such as a tag and an antenna.")));
    return async () => {};
  }
  const summary = html("div", { class: "stats" });
  const content = html("div", { id: "places" });
  const menus = html("span", { class: "axes" });
  const search = searchBox("Find a thing or a place");
  const streams = menu("Stream", names, (stream) => go({ ...afresh, stream }));
  const toggle = (text, name, value) => html("button", { onclick: () => adjust({ [name]: chosen()[name] ? null : value, offset: null }) }, text);
  const [byName, swap] = [toggle("Sort by name", "sort", "name"), toggle("Swap axes", "swap", 1)];
  root.append(summary, html("section", { class: "card" }, html("div", { class: "head" }, streams, menus, byName, swap, search), content));
  let menusShow = null;

  // A guess goes into the address, so that the link shows the same to everyone, in every period.
  async function findAxes(relation, period, ask) {
    const { thing, place } = chosen();
    if (hasColumns(relation, thing) && hasColumns(relation, place)) return { thing, place };
    if (relation.place.length > 0) return { thing: relation.thing.join(), place: relation.place.join() };
    const guess = await ask("places", { relation: relation.name, period, limit: 1 });
    const axes = { thing: guess.thing.join(), place: guess.place.join() };
    if (guess.counts.things > 0) record(period, axes);
    return axes;
  }

  return async ({ period: { period } }, ask) => {
    const choice = chosen();
    streams.value = names.includes(choice.stream) ? choice.stream : names[0];
    const relation = relations.get(streams.value);
    byName.setAttribute("aria-pressed", Boolean(choice.sort));
    swap.setAttribute("aria-pressed", Boolean(choice.swap));
    syncSearch(search);
    const axes = await findAxes(relation, period, ask);
    const menusMustShow = JSON.stringify([relation.name, axes]);
    if (menusShow !== menusMustShow) show(menus, axisMenu("thing", relation, axes), axisMenu("place", relation, axes)); // which would close one that is open
    menusShow = menusMustShow;
    const [thing, place] = (choice.swap ? [axes.place, axes.thing] : [axes.thing, axes.place]).map((columns) => columns.split(","));
    const answer = await ask("places", { relation: relation.name, period, thing, place, search: choice.search, sort: choice.sort, offset: choice.offset, limit: pageSize });
    answer.relation = relation.name;
    answer.areThings = thing.join() === relation.thing.join();
    answer.arePlaces = axes.thing === relation.thing.join() && axes.place === relation.place.join();
    show(summary, stats(answer));
    await show(content, caveat(relation, answer), body(answer, content.clientWidth));
  };
}
