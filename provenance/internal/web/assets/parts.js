// The pieces that several views share.
import { adjust, chosen, explain, link } from "./address.js";
import { classes, html, svg } from "./dom.js";
import { cell, dayOf, hourOf, percent, whole } from "./format.js";
import { arrowKeys } from "./keys.js";

export const pageSize = 50;

export const card = (title, aside, ...body) =>
  html("section", { class: "card" }, html("div", { class: "head" }, html("h2", {}, title), aside && html("span", { class: "muted" }, aside)), body);

export const empty = (title, ...advice) => html("div", { class: "empty" }, html("strong", {}, title), html("p", {}, advice));

export const tryAgain = (onclick) => html("button", { onclick }, "Try again");

export const stat = (value, label, tone) => html("div", { class: classes("stat", tone) }, html("b", {}, value), html("span", {}, label));

export const neverRead = () => html("span", { class: "badge fix-up" }, "never read");

export function chance(tuple) {
  const margin = tuple.margin ? ` ± ${tuple.margin.toPrecision(1)}` : "";
  const bar = html("i", { class: classes("bar", tuple.fix_up && "fix-up"), "--p": tuple.p });
  return html("span", { class: "chance", title: `p = ${tuple.p}${margin}` }, bar, margin ? "≈" : "", percent(tuple.p));
}

// searchBox lasts as long as its view, so that a live run does not disturb typing.
export function searchBox(hint) {
  let timer;
  const box = html("input", { type: "search", placeholder: hint, "aria-label": hint, spellcheck: "false", oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => adjust({ search: box.value, offset: null }), 200);
  } });
  return box;
}

export function syncSearch(box) {
  if (document.activeElement !== box) box.value = chosen().search ?? "";
}

export function menu(label, names, onChoice) {
  const onchange = (event) => onChoice(event.target.value);
  return html("select", { "aria-label": label, onchange }, names.map((name) => html("option", { value: name }, name)));
}

export function pager(matches) {
  const offset = Number(chosen().offset ?? 0);
  if (offset === 0 && matches <= pageSize) return null;
  const turn = (text, to, possible) => html("button", { disabled: !possible, onclick: () => adjust({ offset: to || null }) }, text);
  return html("div", { class: "pager" },
    html("span", { class: "muted" }, `${whole(Math.min(offset + 1, matches))}–${whole(Math.min(offset + pageSize, matches))} of ${whole(matches)}`),
    turn("Previous", Math.max(0, Math.min(offset, matches) - pageSize), offset > 0),
    turn("Next", offset + pageSize, offset + pageSize < matches));
}

const alignment = (column) => ["int", "float"].includes(column.type) && "number";

function sortingHeader(column) {
  const { sort } = chosen();
  const order = { [column.name]: "ascending", [`-${column.name}`]: "descending" }[sort];
  const href = link({ sort: order === "ascending" ? `-${column.name}` : column.name, offset: null });
  return html("th", { class: alignment(column), "aria-sort": order }, html("a", { href }, column.name));
}

const plainHeader = (column) => html("th", { class: alignment(column) }, column.name);

// tupleTable lists tuples, each of which opens its lineage. One period's can be sorted, and need no time.
export function tupleTable(relation, tuples, { onePeriod }) {
  const from = onePeriod && relation.kind !== "table" && relation.kind !== "readings" && relation.columns.length > 1 ? 1 : 0;
  const oneDay = new Set(tuples.map((tuple) => dayOf(tuple.values[0] ?? ""))).size === 1;
  const text = (value, column) => (oneDay && column.type === "time" && value && dayOf(value) === dayOf(tuples[0].values[0] ?? "") ? hourOf(value) : cell(value, column));
  const row = (tuple) => html("tr", { class: tuple.id === chosen().why && "chosen", onclick: () => location.assign(explain(tuple.id)) },
    relation.columns.map((column, c) => c >= from &&
      html("td", { class: classes(alignment(column), tuple.values[c] === null && "muted"), title: tuple.values[c] }, text(tuple.values[c], column))),
    html("td", {}, chance(tuple), tuple.fix_up && neverRead()),
    html("td", { class: "number" }, html("a", { class: "why", href: explain(tuple.id), "data-id": tuple.id, "aria-label": `Why ${tuple.values.join(" ")}?` }, "Why?")));
  const header = [...relation.columns.slice(from), { name: "p" }].map(onePeriod ? sortingHeader : plainHeader);
  return html("div", { class: "scroll" },
    html("table", { class: "tuples" }, html("thead", {}, html("tr", {}, header, html("td"))), arrowKeys(html("tbody", {}, tuples.map(row)))));
}

// sparkline draws counts over the whole run.
export function sparkline(values) {
  const most = Math.max(...values) || 1;
  const steps = values.map((value, i) => `V${(1 - value / most).toFixed(3)}H${i + 1}`).join("");
  return svg("svg", { class: "sparkline", viewBox: `0 0 ${values.length || 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: `M0 1${steps}V1Z` }));
}
