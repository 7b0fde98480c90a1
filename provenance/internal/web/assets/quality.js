// What was wrong with the input: its warnings, its refused rows, its devices and the constraints.
import { chosen, link } from "./address.js";
import { antennas } from "./antennas.js";
import { html, show } from "./dom.js";
import { counted, when, whole } from "./format.js";
import { card, empty, pageSize, periodLink, sparkline, stat, table } from "./parts.js";
import { causeOf, mountRefusals } from "./refusals.js";
import { askSensors, sensors } from "./sensors.js";

const causesShown = 8;
const constraintKinds = ["violations", "fix-ups", "conflicts"];
const inputKinds = ["late", "rejected"];

const total = (notes, kind) => notes.filter((note) => note.kind === kind).reduce((sum, note) => sum + note.count, 0);

// withRefusals brings the counts of notes up to those of refusals, which need not wait for a period.
function withRefusals(notes, { counts }) {
  const all = notes.map((note) => ({ ...note }));
  for (const { input, kind, count } of counts.filter((one) => inputKinds.includes(one.kind))) {
    const note = all.find((one) => one.subject === input && one.kind === kind);
    if (note) note.count = Math.max(note.count, count);
    else all.push({ subject: input, kind, count, counts: [] });
  }
  return all;
}

function latestCases(subject, kinds, notes) {
  const cases = notes.filter((note) => note.subject === subject && kinds.includes(note.kind) && note.detail);
  return cases.map((note) => html("small", {}, periodLink(note.latest), ": ", note.detail));
}

// subjectTable has a row for each subject, and a column for each kind of note.
function subjectTable(title, subjects, kinds, notes, period) {
  const countCell = (subject, kind) => {
    const matches = (note) => note.subject === subject && note.kind === kind;
    const note = notes.find(matches);
    const now = total(period?.notes.filter(matches) ?? [], kind);
    if (!note) return html("td", { class: "muted" }, "0");
    const toLatest = note.latest && { href: link({ period: note.latest.period }), title: `Go to the latest, at ${when(note.latest.time)}` };
    return html("td", { class: kind }, html("div", { class: "count" }, html("a", toLatest, whole(note.count)),
      note.counts.length > 1 && sparkline(note.counts), now > 0 && html("span", { class: "muted" }, `${whole(now)} now`)));
  };
  return table([title, ...kinds], subjects.map(({ name, about, details }) => html("tr", {},
    html("th", { scope: "row" }, html("code", {}, name), about && html("small", {}, about), details ?? latestCases(name, kinds, notes)),
    kinds.map((kind) => countCell(name, kind)))));
}

function constraints({ diagram, period }, notes) {
  const subjects = diagram.constraints.map((constraint) => ({ name: constraint.name, about: constraint.class }));
  return card("Constraints", "Over the stored run", subjects.length === 0
    ? empty("This diagram has no constraints", "Add some to its clean block to repair what cannot be true.")
    : subjectTable("constraint", subjects, constraintKinds, notes, period));
}

function causesOf(input, { causes }) {
  const own = causes.filter((cause) => cause.input === input && cause.kind !== "warning");
  if (own.length === 0) return null;
  return [own.slice(0, causesShown).map((cause) => html("small", {}, html("b", {}, `${whole(cause.count)} ${cause.kind}`), cause.count > 1 ? ", such as " : " ", causeOf(cause))),
    own.length > causesShown && html("small", {}, `and ${counted(own.length - causesShown, "rarer cause")}`)];
}

function input({ diagram, period, run }, notes, refusals) {
  const streams = diagram.relations.filter(({ name }) => name.startsWith("Readings("))
    .map(({ name }) => ({ name: name.slice("Readings(".length, -1), about: `${counted(run.relations[name]?.tuples ?? 0, "reading")} taken` }));
  const refusedTables = diagram.relations.filter(({ kind, name }) => kind === "table" && notes.some((note) => note.subject === name));
  const subjects = [...streams, ...refusedTables].map((subject) => ({ ...subject, details: causesOf(subject.name, refusals) }));
  return card("Input", "Rows that were left out, by cause", subjectTable("source", subjects, inputKinds, notes, period));
}

const noteRow = (subject, detail, ...cells) =>
  html("tr", {}, html("th", { scope: "row" }, html("code", {}, subject), detail && html("small", {}, detail)), cells.map((one) => html("td", {}, one)));

function warnings({ causes }) {
  const rows = causes.filter(({ kind }) => kind === "warning").map((one) => noteRow(one.input, one.reason, whole(one.count), when(one.at)));
  return rows.length > 0 && card("Warnings", "Of sources and tables", table(["subject", "count", "latest"], rows));
}

function others({ diagram }, notes) {
  const isShown = (note) => inputKinds.includes(note.kind) ||
    (constraintKinds.includes(note.kind) && diagram.constraints.some(({ name }) => name === note.subject));
  const rows = notes.filter((note) => !isShown(note)).map((note) => noteRow(note.subject, note.detail, note.kind, whole(note.count), periodLink(note.latest)));
  return rows.length > 0 && card("Other notes", null, table(["subject", "kind", "count", "latest"], rows));
}

export function mountQuality(root, { diagram }) {
  const tracked = diagram.relations.filter((relation) => relation.kind === "antennas");
  const smoothed = diagram.relations.filter((relation) => relation.smoothed);
  const alarming = ["conflicts", ...inputKinds];
  const [stats, cards] = [html("div", { class: "stats" }), html("div", { class: "stack" })];
  const [rows, showRows] = mountRefusals();
  root.append(stats, cards, rows);

  return async (scene, ask) => {
    const { search, offset } = chosen();
    const [stored, refusals, ...health] = await Promise.all([
      ask("notes"), ask("refusals", { search, offset, limit: pageSize }),
      ...(scene.period ? tracked : []).map((relation) => antennas(relation, scene, ask)),
      ...(scene.period ? smoothed : []).map(async (relation) => sensors(relation, await askSensors(relation, scene, ask))),
    ]);
    const notes = withRefusals(stored, refusals);
    show(stats, [...constraintKinds, ...inputKinds].map((kind) => stat(whole(total(notes, kind)), kind, alarming.includes(kind) && total(notes, kind) > 0 && "bad")));
    show(cards, warnings(refusals), health, constraints(scene, notes), others(scene, notes), input(scene, notes, refusals));
    await showRows(refusals);
  };
}
