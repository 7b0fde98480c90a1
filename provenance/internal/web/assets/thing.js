// One thing's page: where it is, where it has been, what was read of it, and why it is not in a result.
import { adjust, afresh, chosen, explain, link, parseID, thingPage } from "./address.js";
import { html, show } from "./dom.js";
import { named, when } from "./format.js";
import { tupleLink } from "./lineage.js";
import { card, chance, empty, menu, neverRead, periodLink } from "./parts.js";
import { tupleTable } from "./tuples.js";
import { visits } from "./visits.js";

const mostStays = 200;
const readingsShown = 8;
const namesSuggested = 12;

function whereabouts(thing, { period }) {
  const [best] = thing.places;
  const isNow = thing.period === period.period;
  const since = thing.since && [" since ", periodLink(thing.since)];
  return html("div", { class: "whereabouts" },
    html("p", { class: "muted" }, html("code", {}, thing.thing), ` in ${thing.stream}`),
    html("p", { class: "verdict" }, isNow ? (best.p >= 0.95 ? "At " : "Likeliest at ") : "Last placed at ", html("b", {}, named(best.place)),
      html("small", {}, isNow ? since : [" at ", periodLink(thing), ", and nowhere since"])),
    thing.places.map((spot) => html("a", { class: "caption place", href: explain(spot.id), "data-id": spot.id },
      html("span", {}, named(spot.place), spot.fix_up && neverRead()), chance(spot))));
}

async function nowhere(value, { diagram, period }, ask) {
  const measured = diagram.relations.find((relation) => relation.smoothed);
  const stream = diagram.relations.find((relation) => relation.kind === "cleaned" && relation.place.length > 0);
  const toChart = measured && html("a", { class: "button", href: link({ ...afresh, view: "measurements", thing: value }) }, "See its measurements");
  if (!stream) return empty("This diagram does not say where things are", toChart ?? "That takes track, exclusive, or a constraint that allows each thing one place.");
  const { things } = await ask("places", { relation: stream.name, period: period.period, search: value, sort: "name", limit: namesSuggested });
  const names = new Set(things.map(({ name }) => name.split(" · ").at(-1)).filter((name) => name !== value));
  return empty(`Nothing of that name was placed up to ${when(period.time)}`,
    names.size > 0 && ["These have it in their names, or may be there: ", [...names].map((name) => html("a", { class: "button", href: thingPage(name) }, named(name)))]);
}

async function readings(relation, value, { period }, ask) {
  const { tuples, searched } = await ask("readings", { relation: relation.name, value, period: period.period, limit: readingsShown });
  const earlier = searched ?? (tuples.length === readingsShown && { period: parseID(tuples.at(-1).id).period });
  const note = searched ? `${tuples.length > 0 ? "No others" : "None"} since ${when(searched.time)}. ` : tuples.length === 0 && "None up to this period.";
  return html("div", { class: "readings" },
    html("div", { class: "caption" }, html("h3", {}, relation.name),
      html("span", { class: "muted" }, note, earlier && html("a", { href: link({ period: earlier.period }) }, "Earlier"))),
    tuples.length > 0 && tupleTable(relation, tuples, { period }));
}

// absence asks about the column that holds the value in the thing's own stream.
async function absence(relation, value, thing, scene, ask) {
  const column = relation.thing[thing?.values.indexOf(value)] ?? relation.thing.at(-1);
  const { reasons } = await ask("why-not", { relation: relation.name, where: `${column}=${value}`, period: scene.period.period });
  return reasons.map((reason) => html("div", { class: "reason" },
    html("p", {}, html("span", { class: "badge" }, reason.kind), " ", reason.text), reason.tuples.map((tuple) => tupleLink(tuple, { relations: scene.relations }))));
}

export function mountThing(root, { diagram }) {
  const results = diagram.relations.filter(({ kind, thing }) => thing.length > 0 && ["cleaned", "derived"].includes(kind)).sort((a, b) => b.output - a.output);
  const sources = diagram.relations.filter(({ name }) => name.startsWith("Readings("));
  const [title, now, past, read, reasons] = [html("h2", { class: "title" }), html("div"), html("div"), html("div"), html("div")];
  const result = menu("Result", ["", ...results.map(({ name }) => name)], (lacking) => adjust({ lacking }), (name) => name || "Choose a result");
  const whyNot = html("section", { class: "card", id: "why-not", hidden: results.length === 0 }, html("div", { class: "head" }, html("h2", {}, "Why is it not in"), result), reasons);
  const visitsCard = card("Visits", null, past);
  root.append(title, html("div", { class: "split" },
    html("div", { class: "stack" }, card("Where it is", null, now), visitsCard), html("div", { class: "stack" }, whyNot, card("As read", "The latest, up to this period", read))));

  return async (scene, ask) => {
    const { value, lacking } = chosen();
    const { period } = scene.period;
    if (title.textContent !== named(value ?? "")) for (const part of [now, past, read, reasons]) part.replaceChildren(); // they are of another thing
    title.textContent = named(value ?? "");
    const relation = results.find(({ name }) => name === lacking);
    result.value = relation?.name ?? "";
    const { things } = await ask("where", { value, period });
    show(now, things.length > 0 ? things.map((thing) => whereabouts(thing, scene)) : await nowhere(value, scene, ask));
    const history = await ask("history", { value, period, limit: mostStays });
    visitsCard.hidden = history.histories.length === 0;
    show(past, visits(history, scene));
    show(read, await Promise.all(sources.map((source) => readings(source, value, scene, ask))));
    await show(reasons, relation ? await absence(relation, value, things[0], scene, ask) : html("p", { class: "muted" }, "Surmise follows it back to the step that left it out."));
  };
}
