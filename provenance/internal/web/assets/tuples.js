// A table of tuples, each of which opens its lineage.
import { chosen, explain, link, thingPage } from "./address.js";
import { classes, html } from "./dom.js";
import { cell, dayOf, hourOf } from "./format.js";
import { arrowKeys } from "./keys.js";
import { chance, neverRead, notRecorded } from "./parts.js";

// A longer value may be broken across lines.
const longestUnbroken = 14;

const alignment = (column) => ["int", "float"].includes(column.type) && "number";

function header(column, sort, style = alignment(column)) {
  if (sort === undefined) return html("th", { class: style }, column.title ?? column.name);
  const order = { [column.name]: "ascending", [`-${column.name}`]: "descending" }[sort];
  const href = link({ sort: order === "ascending" ? `-${column.name}` : column.name, offset: null });
  return html("th", { class: style, "aria-sort": order }, html("a", { href }, column.title ?? column.name));
}

// shownColumns leaves out times that say nothing new, and makes one column of a window's ends, so that values stay in view.
function shownColumns(relation, onePeriod) {
  const columns = relation.columns.map((column, c) => ({ ...column, c }));
  const [start, end] = ["window_start", "window_end"].map((name) => columns.find((column) => column.name === name && column.type === "time"));
  const windowed = start && end;
  if (windowed) Object.assign(start, { title: "window", until: end.c });
  const timeless = (onePeriod || windowed) && !["table", "readings"].includes(relation.kind) && columns.length > 1;
  return columns.filter((column) => !(timeless && column.c === 0) && !(windowed && column === end));
}

// tupleTable's headers sort it, if it is told the order that it has. Times on the day of the period on show have no date.
export function tupleTable(relation, tuples, { period, onePeriod, sort, picked }) {
  const columns = shownColumns(relation, onePeriod);
  const text = (value, column, day = dayOf(period.time)) => (column.type === "time" && day && dayOf(value ?? "") === day ? hourOf(value) : cell(value, column));

  // The end of a window has no date if it is on the day of the start, and if it has one then so has the start.
  function windowText(start, end, column) {
    const ends = dayOf(start) === dayOf(end ?? "") ? [text(start, column), text(end, column, dayOf(start))] : [cell(start, column), cell(end, column)];
    return [html("span", {}, ends[0]), " ", html("span", {}, "– ", ends[1])];
  }

  function content({ values, absent }, column) {
    const value = values[column.c];
    if (absent?.includes(column.c)) return notRecorded();
    if (value === null) return html("i", { class: "muted" }, "null");
    if (column.until) return windowText(value, values[column.until], column);
    const isThing = column.name === relation.thing.at(-1);
    return isThing ? html("a", { class: "thing", href: thingPage(value), onclick: (event) => event.stopPropagation() }, text(value, column)) : text(value, column);
  }

  const style = (value, column) => classes(alignment(column), column.until && "window", column.type === "string" && value?.length > longestUnbroken && "long");
  const row = (tuple) => html("tr", { class: [chosen().why, picked].includes(tuple.id) && "chosen", onclick: () => location.assign(explain(tuple.id)) },
    columns.map((column) => html("td", { class: style(tuple.values[column.c], column), title: tuple.values[column.c] }, content(tuple, column))),
    html("td", { class: "p" }, chance(tuple), tuple.fix_up && neverRead()),
    html("td", { class: "number" }, html("a", { class: "why", href: explain(tuple.id), "data-id": tuple.id, "aria-label": `Why ${tuple.values.join(" ")}?` }, "Why?")));
  return html("div", { class: "scroll" }, html("table", { class: "tuples" },
    html("thead", {}, html("tr", {}, columns.map((column) => header(column, sort)), header({ name: "p" }, sort, "p"), html("td"))),
    arrowKeys(html("tbody", {}, tuples.map(row)))));
}
