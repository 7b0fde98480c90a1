// A table of tuples, each of which opens its lineage.
import { chosen, explain, link, thingPage } from "./address.js";
import { classes, html } from "./dom.js";
import { cell, dayOf, hourOf } from "./format.js";
import { arrowKeys } from "./keys.js";
import { chance, neverRead } from "./parts.js";

// A longer value may be broken across lines.
const longestUnbroken = 14;

const alignment = (column) => ["int", "float"].includes(column.type) && "number";

function header(column, sort) {
  if (sort === undefined) return html("th", { class: alignment(column) }, column.title ?? column.name);
  const order = { [column.name]: "ascending", [`-${column.name}`]: "descending" }[sort];
  const href = link({ sort: order === "ascending" ? `-${column.name}` : column.name, offset: null });
  return html("th", { class: alignment(column), "aria-sort": order }, html("a", { href }, column.title ?? column.name));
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

  function content({ values }, column) {
    const value = values[column.c];
    if (value === null) return html("i", { class: "muted" }, "null");
    if (column.until) return [html("span", {}, text(value, column)), " ", html("span", {}, "– ", text(values[column.until], column, dayOf(value)))];
    const isThing = column.name === relation.thing.at(-1);
    return isThing ? html("a", { class: "thing", href: thingPage(value), onclick: (event) => event.stopPropagation() }, text(value, column)) : text(value, column);
  }

  const style = (value, column) => classes(alignment(column), column.until && "window", column.type === "string" && value?.length > longestUnbroken && "long");
  const row = (tuple) => html("tr", { class: [chosen().why, picked].includes(tuple.id) && "chosen", onclick: () => location.assign(explain(tuple.id)) },
    columns.map((column) => html("td", { class: style(tuple.values[column.c], column), title: tuple.values[column.c] }, content(tuple, column))),
    html("td", {}, chance(tuple), tuple.fix_up && neverRead()),
    html("td", { class: "number" }, html("a", { class: "why", href: explain(tuple.id), "data-id": tuple.id, "aria-label": `Why ${tuple.values.join(" ")}?` }, "Why?")));
  return html("div", { class: "scroll" }, html("table", { class: "tuples" },
    html("thead", {}, html("tr", {}, [...columns, { name: "p" }].map((column) => header(column, sort)), html("td"))),
    arrowKeys(html("tbody", {}, tuples.map(row)))));
}
