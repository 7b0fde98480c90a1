// The rows that were left out, each with its cause.
import { html, show } from "./dom.js";
import { counted, named, when, whole } from "./format.js";
import { empty, pager, searchBox, syncSearch, table } from "./parts.js";

export const causeOf = ({ column, value, reason }) => (column ? [html("code", {}, column), `: “${named(value)}” ${reason}`] : reason);

const row = (refusal) => html("tr", {},
  html("th", { scope: "row" }, html("code", {}, refusal.input), html("small", {}, refusal.line > 0 ? `${refusal.file}:${refusal.line}` : refusal.file), html("small", {}, when(refusal.at))),
  html("td", {}, html("samp", {}, refusal.text), html("small", {}, html("b", {}, refusal.kind), " ", causeOf(refusal))));

// mountRefusals returns a card, and the function that fills it.
export function mountRefusals() {
  const [list, count, search] = [html("div"), html("span", { class: "muted" }), searchBox("Search rows and causes")];
  const card = html("section", { class: "card", id: "refusals", hidden: true }, html("div", { class: "head" }, html("h2", {}, "Rows left out"), count, search), list);
  return [card, ({ counts, kept, matches, rows }) => {
    const total = counts.filter(({ kind }) => kind !== "warning").reduce((sum, one) => sum + one.count, 0);
    card.hidden = kept === 0;
    count.textContent = kept < total ? `The latest ${whole(kept)} of ${whole(total)}` : `${counted(kept, "row")}, the latest first`;
    syncSearch(search);
    return show(list, matches === 0 ? empty("Nothing matches", "Search for part of a row or of its cause.") : [table(["source", "row and cause"], rows.map(row)), pager(matches)]);
  }];
}
