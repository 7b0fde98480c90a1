// The panel that explains one tuple.
import { afresh, explain, link, parseID } from "./address.js";
import { classes, html } from "./dom.js";
import { cell, sentence, when, whole } from "./format.js";
import { graph } from "./graph.js";
import { chance, empty, neverRead, notRecorded, tryAgain } from "./parts.js";

const inputsShown = 3;

const section = (title, ...body) => html("section", {}, html("h3", {}, title), body);

// values leaves out a time that the head of the panel has given.
function values(tuple, { relations, why }) {
  if (!tuple.values) return html("span", { class: "muted" }, "no longer in the store");
  const { columns } = relations.get(parseID(tuple.id).relation);
  const isGiven = (c) => c === 0 && columns.length > 1 && columns[0].type === "time" && tuple.values[0] === why?.steps[0].values?.[0];
  return html("span", { class: "values" }, columns.map((column, c) => !isGiven(c) &&
    html("span", { title: tuple.values[c] }, html("small", {}, column.name), " ", tuple.absent?.includes(c) ? notRecorded() : cell(tuple.values[c], column), " ")));
}

export const tupleLink = (tuple, scene) => html("a", { class: classes("tuple", tuple.fix_up && "fix-up"), href: explain(tuple.id), "data-id": tuple.id },
  html("span", { class: "caption" }, html("code", {}, parseID(tuple.id).relation), tuple.fix_up && neverRead(), tuple.values && tuple.p < 1 && chance(tuple)),
  values(tuple, scene));

function words(text) {
  const [, rule, rest] = /^(\S+): (.*)$/s.exec(text) ?? [null, null, text];
  return html("p", {}, rule ? [html("code", { class: "rule" }, rule), " ", rest] : sentence(rest), /[.!?]$/.test(rest) ? "" : ".");
}

function doubts(scene) {
  const { doubts: list, doubtful, steps } = scene.why;
  // The steps of a cleaned tuple already tell all of it.
  if (list.every((doubt) => doubt.id === steps[0].id) || steps[0].operator === "Clean") return null;
  const told = new Set();
  const isNew = (text) => !told.has(text) && told.add(text);
  return section("Where the doubt came in",
    list.map((doubt) => [tupleLink(doubt, scene), doubt.sentences.filter(isNew).map(words)]),
    doubtful > list.length && html("p", { class: "muted" }, `And ${whole(doubtful - list.length)} more, with no greater doubt.`));
}

function cause({ sentence: text, inputs, count, rule, role }, next, scene) {
  const others = inputs.filter((input) => input.id !== next?.id);
  const rest = count - (inputs.length - others.length);
  // The next step says all there is to say of a plain link to one tuple.
  if (rest === 0 && !rule && role === "input" && text.startsWith("made from 1 ")) return null;
  const links = others.map((input) => tupleLink(input, scene));
  const unlisted = rest > others.length && html("p", { class: "muted" }, `And ${whole(rest - others.length)} more, which “surmise why” lists.`);
  return [words(text), rest <= inputsShown ? links : html("details", {}, html("summary", {}, `Show ${others.length < inputs.length ? "the other " : "all "}${whole(rest)}`), links, unlisted)];
}

function step(current, i, scene) {
  const operation = current.operator ? `by ${current.operator}` : "as it was read";
  return html("li", { class: current.fix_up && "fix-up" },
    html("div", { class: "caption" }, html("a", { href: explain(current.id), "data-id": current.id }, html("code", {}, parseID(current.id).relation)),
      html("span", { class: "muted" }, operation), current.fix_up && neverRead(), current.values && current.p < 1 && chance(current)),
    values(current, scene),
    current.causes.map((one) => cause(one, scene.why.steps[i + 1], scene)));
}

export function lineageHead(id) {
  return html("div", { class: "head" }, html("h2", {}, "Why ", html("code", {}, id)),
    html("a", { class: "button", href: link({ why: null }), "aria-label": "Close the lineage" }, "✕"));
}

export const lineageFault = (fault, retry) => empty("That tuple cannot be explained", sentence(fault.message), " ", tryAgain(retry));

export function lineageBody(scene) {
  const { steps, summary, warnings } = scene.why;
  const [root] = steps;
  const { relation, period } = parseID(root.id);
  const timed = root.values && scene.relations.get(relation).kind !== "table";
  return [
    html("div", { class: "subject" }, values(root, scene),
      html("div", { class: "caption" }, root.values && chance(root), root.fix_up && neverRead(),
        html("a", { href: link({ ...afresh, view: "diagram", node: relation, period, all: 0 }) }, timed ? `${relation} at ${when(root.values[0])}` : relation))),
    html("div", { class: "lead" }, summary.map(words)),
    warnings.map((text) => html("p", { class: "warning" }, sentence(text))),
    doubts(scene),
    root.causes.length > 0 && section("How it was made", html("ol", { class: "trail" }, steps.map((one, i) => step(one, i, scene)))),
    section("On the diagram", html("div", { class: "scroll" }, graph(scene, { why: scene.why, small: true }))),
  ];
}
