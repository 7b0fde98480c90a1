// The diagram, beside the tuples of the node that is chosen.
import { afresh, chosen, go, link } from "./address.js";
import { html, show } from "./dom.js";
import { counted, when, whole } from "./format.js";
import { graph } from "./graph.js";
import { card, empty, menu, pager, pageSize, searchBox, syncSearch } from "./parts.js";
import { tupleTable } from "./tuples.js";

function nothingIn(relation, { earlier, later, time }) {
  const jump = (to, text) => to && html("a", { class: "button", href: link({ period: to.period }) }, `${text} ${when(to.time)}`);
  const advice = earlier || later ? [jump(earlier, "Back to"), jump(later, "On to")] : "It has none in any other period either.";
  return empty(`${relation.name} has no tuples at ${when(time)}`, advice);
}

function listing(relation, answer) {
  if (answer.total === 0) return nothingIn(relation, answer);
  if (answer.matches === 0) return empty("Nothing matches", "Search for part of a value, or for a whole one as column=value.");
  return [tupleTable(relation, answer.tuples, { period: answer, onePeriod: true, sort: chosen().sort ?? "" }), pager(answer.matches)];
}

export function mountDiagram(root, { diagram, relations, run }) {
  const picture = html("div");
  const list = html("div", { id: "tuples" });
  const count = html("span", { class: "muted" });
  const search = searchBox("Search");
  const nodes = menu("Node", [...relations.keys()], (node) => go({ ...afresh, node }));
  const source = html("details", { class: "source" }, html("summary", {}, "The diagram's text"), html("pre", { tabindex: 0 }, diagram.text));
  const tuples = html("section", { class: "card beside" }, html("div", { class: "head" }, nodes, count, search), list);
  root.append(html("div", { class: "split" }, card("Diagram", "Choose a box to see its tuples", picture, source), tuples));
  picture.addEventListener("click", (event) => event.target.closest("a") && tuples.scrollIntoView({ block: "nearest" }));
  const busiestFirst = (a, b) => run.relations[b.name].tuples - run.relations[a.name].tuples;
  const usual = diagram.relations.filter((relation) => relation.output).sort(busiestFirst)[0] ?? diagram.relations.at(-1);

  return async (scene, ask) => {
    const { node, search: words, sort, offset } = chosen();
    const relation = relations.get(node) ?? usual;
    nodes.value = relation.name;
    syncSearch(search);
    show(picture, html("div", { class: "scroll" }, graph(scene, { why: scene.why, selected: relation.name })));
    const answer = await ask("tuples", { relation: relation.name, period: scene.period.period, search: words, sort, offset, limit: pageSize });
    count.textContent = (words ? `${whole(answer.matches)} of ` : "") + counted(answer.total, relation.kind === "table" ? "row" : "tuple");
    await show(list, listing(relation, answer));
  };
}
