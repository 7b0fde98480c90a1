// Each output over time, beside its latest tuples.
import { afresh, chosen, link } from "./address.js";
import { chart } from "./chart.js";
import { html, show } from "./dom.js";
import { counted } from "./format.js";
import { card, empty, tupleTable } from "./parts.js";

const latestShown = 6;

function charts(series, options) {
  if (series.lines.length === 0) return chart("Expected tuples a period", [{ name: "", points: series.tuples }], options);
  const columns = [...new Set(series.lines.map((line) => line.column))];
  return columns.map((column) => chart(column,
    series.lines.filter((line) => line.column === column).map(({ group, points }) => ({ name: group ?? "", points })), options));
}

function mountOutput(root, relation) {
  const [plots, latest, count] = [html("div"), html("div"), html("span")];
  root.append(card(relation.name, count, html("div", { class: "split output" }, plots, latest)));

  return async ({ run, period }, ask) => {
    const upTo = chosen().period && period.period;
    const tuples = await ask("results", { relation: relation.name, period: upTo, limit: latestShown });
    const all = html("a", { href: link({ ...afresh, view: "diagram", node: relation.name }) }, "All of this period");
    count.textContent = counted(run.relations[relation.name].tuples, "tuple");
    show(latest, tuples.length === 0
      ? empty("No results yet", upTo ? "There are none up to this period." : "They appear here as the diagram makes them.")
      : [html("div", { class: "caption" }, html("h3", {}, "Latest"), all), tupleTable(relation, tuples, { onePeriod: false })]);
    // A long run is read in turns, and drawn as it comes.
    for (let complete = false; !complete; ) {
      const series = await ask("series", { relation: relation.name });
      complete = series.complete;
      await show(plots, charts(series, { width: plots.clientWidth, marked: period.period, span: series.span }));
    }
  };
}

export function mountResults(root, { diagram }) {
  const outputs = diagram.relations.filter((relation) => relation.output).map((relation) => mountOutput(root, relation));
  if (outputs.length === 0) root.append(html("div", { class: "card" }, empty("This diagram has no output", "Add an output statement to chart a node.")));
  return (scene, ask) => Promise.all(outputs.map((refresh) => refresh(scene, ask)));
}
