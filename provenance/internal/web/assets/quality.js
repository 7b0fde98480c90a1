// What was wrong with the input: constraints, refused rows and antennas.
import { link } from "./address.js";
import { classes, html, show } from "./dom.js";
import { counted, figure, percent, when, whole } from "./format.js";
import { card, empty, sparkline, stat } from "./parts.js";

const mostAntennas = 120;
const constraintKinds = ["violations", "fix-ups", "conflicts"];
const inputKinds = ["late", "rejected"];

const total = (notes, kind) => notes.filter((note) => note.kind === kind).reduce((sum, note) => sum + note.count, 0);
const latestLink = (note) => html("a", { href: link({ period: note.latest.period }) }, when(note.latest.time));

function table(headers, rows) {
  const head = html("thead", {}, html("tr", {}, headers.map((header) => html("th", {}, header))));
  return html("div", { class: "scroll" }, html("table", { class: "notes" }, head, html("tbody", {}, rows)));
}

// subjectTable has a row for each subject, and a column for each kind of note.
function subjectTable(title, subjects, kinds, notes, period) {
  const countCell = (subject, kind) => {
    const matches = (note) => note.subject === subject && note.kind === kind;
    const note = notes.find(matches);
    const now = total(period?.notes.filter(matches) ?? [], kind);
    if (!note) return html("td", { class: "muted" }, "0");
    return html("td", { class: kind }, html("div", { class: "count" },
      html("a", { href: link({ period: note.latest.period }), title: `Go to the latest, at ${when(note.latest.time)}` }, whole(note.count)),
      note.counts.length > 1 && sparkline(note.counts), now > 0 && html("span", { class: "muted" }, `${whole(now)} now`)));
  };
  return table([title, ...kinds], subjects.map(({ name, about }) => {
    const cases = notes.filter((note) => note.subject === name && kinds.includes(note.kind) && note.detail);
    return html("tr", {},
      html("th", { scope: "row" }, html("code", {}, name), about && html("small", {}, about),
        cases.map((note) => html("small", {}, latestLink(note), ": ", note.detail))),
      kinds.map((kind) => countCell(name, kind)));
  }));
}

function constraints({ diagram, period }, notes) {
  const subjects = diagram.constraints.map((constraint) => ({ name: constraint.name, about: constraint.class }));
  return card("Constraints", "Over the stored run", subjects.length === 0
    ? empty("This diagram has no constraints", "Add some to its clean block to repair what cannot be true.")
    : subjectTable("constraint", subjects, constraintKinds, notes, period));
}

function input({ diagram, period, run }, notes) {
  const streams = diagram.relations.filter((relation) => relation.kind === "readings")
    .map(({ name }) => ({ name: name.slice("Readings(".length, -1), about: `${counted(run.relations[name]?.tuples ?? 0, "reading")} taken` }));
  const refusedTables = diagram.relations.filter(({ kind, name }) => kind === "table" && notes.some((note) => note.subject === name));
  return card("Input", "Rows that were left out", subjectTable("source", [...streams, ...refusedTables], inputKinds, notes, period));
}

function others({ diagram }, notes) {
  const isShown = (note) => inputKinds.includes(note.kind) ||
    (constraintKinds.includes(note.kind) && diagram.constraints.some(({ name }) => name === note.subject));
  const rest = notes.filter((note) => !isShown(note));
  return rest.length > 0 && card("Other notes", null, table(["subject", "kind", "count", "latest"], rest.map((note) => html("tr", {},
    html("th", { scope: "row" }, html("code", {}, note.subject), note.detail && html("small", {}, note.detail)),
    html("td", {}, note.kind), html("td", {}, whole(note.count)), html("td", {}, latestLink(note))))));
}

// health reads a tuple of Antennas(s), whose own columns begin at first: a partition's comes before them.
function health(values, first) {
  const [own, place, reads, tags, rate, dark] = values.slice(first);
  const badge = { true: "✕ dark", false: "✓ working" }[dark] ?? "? never read";
  return { name: values.slice(1, first + 1).join(" · "), place: place === own ? "there" : `at ${place}`, reads, tags, rate, dark: dark === "true", badge };
}

function antenna({ name, place, reads, tags, rate, dark, badge }) {
  return html("li", { class: classes("antenna", dark && "dark") },
    html("div", { class: "caption" }, html("code", { title: name }, name), html("span", { class: "badge" }, badge)),
    html("div", { class: "chance" }, html("i", { class: "bar", "--p": rate ?? 0 }), rate === null ? "–" : percent(Number(rate))),
    html("small", {}, `${reads} read, ${figure(Math.round(tags))} thought to be ${place}`));
}

async function antennas(relation, { period }, ask) {
  const { tuples, total: count } = await ask("tuples", { relation: relation.name, period: period.period, sort: "-dark", limit: mostAntennas });
  const first = relation.columns.findIndex((column) => column.name === "antenna");
  const byName = (a, b) => b.dark - a.dark || a.name.localeCompare(b.name, "en", { numeric: true });
  const aside = `${count > tuples.length ? `${tuples.length} of ${whole(count)}, dark ones first. ` : ""}Bars show the share of its own tags that each one reads`;
  return card(relation.name, aside, count === 0
    ? empty("No antenna is known in this period", "They appear once they have read a tag.")
    : html("ul", { class: "antennas" }, tuples.map(({ values }) => health(values, first)).sort(byName).map(antenna)));
}

export function mountQuality(root, { diagram }) {
  const tracked = diagram.relations.filter((relation) => relation.kind === "antennas");
  const alarming = ["conflicts", ...inputKinds];
  return async (scene, ask) => {
    const [notes, ...cards] = await Promise.all([ask("notes", {}), ...(scene.period ? tracked : []).map((relation) => antennas(relation, scene, ask))]);
    const stats = [...constraintKinds, ...inputKinds].map((kind) => stat(whole(total(notes, kind)), kind, alarming.includes(kind) && total(notes, kind) > 0 && "bad"));
    await show(root, html("div", { class: "stats" }, stats), cards, constraints(scene, notes), input(scene, notes), others(scene, notes));
  };
}
