// Each output over time, beside its latest tuples.
import { adjust, afresh, chosen, link, parseID } from "./address.js";
import { chart } from "./chart.js";
import { html, show } from "./dom.js";
import { counted, named, whole } from "./format.js";
import { card, empty, suggestingBox } from "./parts.js";
import { tupleTable } from "./tuples.js";

const latestShown = 6;
const mostLines = 8;
// With more columns than this, the table needs the whole width.
const mostBeside = 5;

function lineName({ group }, { by, groups, more_groups }) {
  if (group !== null) return named(group);
  return groups.length === 0 ? "" : `mean of ${more_groups ? "over" : "all"} ${whole(groups.length)} groups by ${by.join(", ")}`;
}

function charts(series, options) {
  if (series.lines.length === 0) return chart("Expected tuples a period", [{ name: "", points: series.tuples }], options);
  return [...Map.groupBy(series.lines, (line) => line.column)].map(([column, lines]) =>
    chart(column, lines.map((line) => ({ name: lineName(line, series), points: line.points })), options));
}

// mountPicker chooses the groups that get lines, where there are too many to draw.
function mountPicker(relation) {
  const choice = `groups.${relation.name}`;
  const groups = () => chosen()[choice]?.split("\n") ?? [];
  const choose = (list) => adjust({ [choice]: [...new Set(list)].slice(-mostLines).join("\n") });
  const box = suggestingBox("Draw one group", (group) => choose([...groups(), group]));
  const chips = html("span", { class: "chips" });
  const root = html("div", { class: "picker", hidden: true }, box.root, chips);
  function update(series) {
    root.hidden = series.groups.length <= mostLines && groups().length === 0;
    box.suggest(series.groups);
    show(chips, groups().map((group) =>
      html("button", { "aria-label": `Remove ${group}`, onclick: () => choose(groups().filter((other) => other !== group)) }, `${group} ✕`)));
  }
  return { root, groups, update };
}

function mountOutput(root, relation) {
  const [plots, latest, count, picker] = [html("div"), html("div"), html("span"), mountPicker(relation)];
  const layout = relation.columns.length > mostBeside ? "stack" : "split";
  root.append(card(relation.name, count, html("div", { class: `${layout} output` }, html("div", {}, plots, picker.root), latest)));

  return async ({ run, period }, ask) => {
    const upTo = chosen().period && period.period;
    const picked = parseID(chosen().picked ?? "");
    const row = picked.relation === relation.name && picked.period === String(upTo) ? picked.row : null;
    const tuples = await ask("results", { relation: relation.name, period: upTo, row, limit: latestShown });
    const all = html("a", { href: link({ ...afresh, view: "list", node: relation.name, all: 1 }) }, "List them all");
    count.textContent = counted(run.relations[relation.name].tuples, "tuple");
    show(latest, tuples.length === 0
      ? empty("No results yet", upTo ? "There are none up to this period." : "They appear here as the diagram makes them.")
      : [html("div", { class: "caption" }, html("h3", {}, upTo ? "Up to this period" : "Latest"), all), tupleTable(relation, tuples, { period, picked: chosen().picked })]);
    // A long run is read in turns, and drawn as it comes.
    for (let complete = false; !complete; ) {
      const series = await ask("series", { relation: relation.name, group: picker.groups() });
      complete = series.complete;
      picker.update(series);
      await show(plots, charts(series, { width: plots.clientWidth, marked: period.period, span: series.span }));
    }
  };
}

export function mountResults(root, { diagram }) {
  const outputs = diagram.relations.filter((relation) => relation.output).map((relation) => mountOutput(root, relation));
  if (outputs.length === 0) root.append(html("div", { class: "card" }, empty("This diagram has no output", "Add an output statement to chart a node.")));
  return (scene, ask) => Promise.all(outputs.map((refresh) => refresh(scene, ask)));
}
