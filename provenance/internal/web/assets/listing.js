// The tuples of any relation as a list to work from: searched, filtered by probability, sorted and downloaded.
import { adjust, afresh, chosen, go, link } from "./address.js";
import { ask } from "./api.js";
import { html, show } from "./dom.js";
import { counted, percent, sentence, when, whole } from "./format.js";
import { empty, hasColumns, menu, pager, pageSize, searchBox, syncSearch } from "./parts.js";
import { notify } from "./status.js";
import { tupleTable } from "./tuples.js";

const thresholds = [0, 0.01, 0.1, 0.5, 0.9, 0.99];
const thresholdText = (least) => (least > 0 ? `p ≥ ${percent(least)}` : "Any p");

function nothingIn(relation, { earlier, later, time }) {
  const jump = (to, text) => to && html("a", { class: "button", href: link({ period: to.period }) }, `${text} ${when(to.time)}`);
  const advice = earlier || later ? [jump(earlier, "Back to"), jump(later, "On to")] : "It has none in any other period either.";
  return empty(`${relation.name} has no tuples at ${when(time)}`, advice);
}

function body(relation, answer, { all, least, sort }) {
  if (answer.total === 0) return nothingIn(relation, answer);
  if (answer.matches + answer.unlikely === 0) return empty("Nothing matches", "Search for part of a value, for a whole one as column=value, or for null. Put quotes around a value with spaces.");
  const hidden = answer.unlikely > 0 && html("p", { class: "muted hidden-rows" },
    `Not shown: ${whole(answer.unlikely)} below ${percent(least)}. `, html("a", { href: link({ least: 0, offset: null }) }, "Show them"));
  return [hidden, answer.matches > 0 && tupleTable(relation, answer.tuples, { period: answer, onePeriod: !all, sort }), pager(answer.matches)];
}

// download fetches the file itself, since a link could not carry the token.
async function download(question) {
  try {
    const href = URL.createObjectURL(await ask("tuples.csv", question, undefined, (response) => response.blob()));
    html("a", { href, download: `${question.relation}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    notify("download", "bad");
  } catch (fault) {
    notify("download", "bad", `The download failed. ${sentence(fault.message)}`);
  }
}

// mountListing hides the tuples below usualLeast until told otherwise.
export function mountListing({ diagram, relations, run }, usualLeast) {
  let question = null;
  const list = html("div", { id: "tuples" });
  const count = html("span", { class: "muted" });
  const search = searchBox("Search");
  const nodes = menu("Node", [...relations.keys()], (node) => go({ ...afresh, node }));
  const likely = menu("Least probability", thresholds, (least) => adjust({ least, offset: null }), thresholdText);
  const span = menu("Periods", [0, 1], (all) => adjust({ all, offset: null }), (all) => (all ? "All so far" : "This period"));
  const save = html("button", { class: "download", title: "Download all pages of this list", onclick: () => download(question) }, "↓ CSV");
  const card = html("section", { class: "card listing" }, html("div", { class: "head" }, nodes, count, search), html("div", { class: "head" }, span, likely, save), list);
  const outputs = diagram.relations.filter((relation) => relation.output);
  const usual = outputs.find(({ name }) => run.relations[name]?.tuples > 0) ?? outputs[0] ?? diagram.relations.at(-1);
  const relation = () => relations.get(chosen().node) ?? usual;
  // Events such as alerts are read as a log, and not one period at a time.
  const isLog = ({ events, name }) => events || run.relations[name]?.rate < 1;

  async function refresh({ period }, ask) {
    const choice = chosen();
    const shown = relation();
    const all = shown.output && (choice.all ? choice.all === "1" : isLog(shown));
    const least = Number(choice.least ?? usualLeast);
    const canSort = hasColumns(shown, choice.sort?.replace(/^-/, ""), "p");
    const sort = canSort ? choice.sort : (all ? `-${shown.columns[0].name}` : "-p");
    nodes.value = shown.name;
    likely.value = least;
    span.value = Number(all);
    span.hidden = !shown.output;
    syncSearch(search);
    question = { relation: shown.name, period: all && !choice.period ? null : period.period, all: Number(all), search: choice.search, least, sort };
    const answer = await ask("tuples", { ...question, offset: choice.offset, limit: pageSize });
    count.textContent = (answer.matches < answer.total ? `${whole(answer.matches)} of ` : "") + counted(answer.total, shown.kind === "table" ? "row" : "tuple");
    await show(list, body(shown, answer, { all, least, sort }));
  }
  return { card, relation, refresh };
}

export function mountList(root, scene) {
  const { card, refresh } = mountListing(scene, 0.5);
  root.append(card);
  return refresh;
}
