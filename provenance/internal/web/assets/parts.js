// The pieces that several views share.
import { adjust, chosen, link } from "./address.js";
import { classes, html, show, svg } from "./dom.js";
import { percent, when, whole } from "./format.js";

export const pageSize = 50;

export const card = (title, aside, ...body) =>
  html("section", { class: "card" }, html("div", { class: "head" }, html("h2", {}, title), aside && html("span", { class: "muted" }, aside)), body);

export const empty = (title, ...advice) => html("div", { class: "empty" }, html("strong", {}, title), html("p", {}, advice));

export const tryAgain = (onclick) => html("button", { onclick }, "Try again");

export const stat = (value, label, tone) => html("div", { class: classes("stat", tone) }, html("b", {}, value), html("span", {}, label));

// tile shows the health of one device. A tone is good, idle, doubtful or bad.
export const tile = (name, state, tone, ...body) =>
  html("li", { class: `tile ${tone}` }, html("div", { class: "caption" }, html("code", {}, name), html("span", { class: "badge" }, state)), body);

export const neverRead = () => html("span", { class: "badge fix-up" }, "never read");

export const notRecorded = () => html("i", { class: "muted", title: "The diagram did not have this column then" }, "not recorded");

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

let suggestingBoxes = 0;

// suggestingBox takes a name when Enter is pressed or a suggestion is chosen, and is then empty again.
export function suggestingBox(hint, onChoice) {
  const list = html("datalist", { id: `suggestions-${++suggestingBoxes}` });
  function take() {
    const text = box.value.trim();
    box.value = "";
    if (text) onChoice(text);
  }
  const box = html("input", {
    list: list.id, placeholder: hint, "aria-label": hint, spellcheck: "false", autocapitalize: "off", autocomplete: "off",
    onkeydown: (event) => event.key === "Enter" && take(),
    oninput: ({ inputType }) => (!inputType || inputType === "insertReplacementText") && take(),
  });
  function suggest(names) {
    if (names.join() !== [...list.options].map((option) => option.value).join()) show(list, names.map((value) => html("option", { value })));
  }
  return { root: html("span", {}, box, list), box, suggest };
}

export function menu(label, names, onChoice, textOf = String) {
  const onchange = (event) => onChoice(event.target.value);
  return html("select", { "aria-label": label, onchange }, names.map((name) => html("option", { value: name }, textOf(name))));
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

// table takes the text of its headers, and its rows.
export function table(headers, rows) {
  const head = html("thead", {}, html("tr", {}, headers.map((header) => html("th", {}, header))));
  return html("div", { class: "scroll" }, html("table", { class: "notes" }, head, html("tbody", {}, rows)));
}

export const periodLink = ({ period, time }) => html("a", { href: link({ period }) }, when(time));

// hasColumns checks names from the address, with commas between, since an edit may have removed their columns.
export const hasColumns = ({ columns }, names, ...others) =>
  Boolean(names?.split(",").every((name) => [...columns.map((column) => column.name), ...others].some((known) => known.toLowerCase() === name.toLowerCase())));

// condition is a search for the whole of a column.
export const condition = (column, value) => `${column}=${/\s/.test(value) ? `"${value}"` : value || "null"}`;

// sparkline draws counts over the whole run.
export function sparkline(values) {
  const most = Math.max(...values) || 1;
  const steps = values.map((value, i) => `V${(1 - value / most).toFixed(3)}H${i + 1}`).join("");
  return svg("svg", { class: "sparkline", viewBox: `0 0 ${values.length || 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: `M0 1${steps}V1Z` }));
}
