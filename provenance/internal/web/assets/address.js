// All that the user has chosen is in the address, so any view can be linked to.

// chosen has no period while the page follows the latest, though the address then shows one.
export function chosen() {
  const choices = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (history.state?.followed === choices.period) delete choices.period;
  return choices;
}

// link returns the present address with some changes. A null removes a choice.
export function link(changes) {
  const kept = Object.entries({ ...chosen(), ...changes }).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(kept)}`;
}

export const go = (changes) => location.assign(link(changes));

// adjust is go without a step in the browser's history.
export function adjust(changes) {
  history.replaceState(null, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

// record puts in the address what the page is already showing, so that a copy shows the same.
export function record(period, changes = {}) {
  const state = chosen().period ? null : { followed: String(period) };
  const address = link({ period: chosen().period ?? period, ...changes });
  if (address !== location.hash) history.replaceState(state, "", address);
}

// afresh clears the choices that belong to one list.
export const afresh = { search: null, sort: null, offset: null, swap: null, thing: null, place: null, least: null, all: null, picked: null, value: null };

export const explain = (id) => link({ why: id });

export const thingPage = (value) => link({ ...afresh, view: "thing", value, why: null });

export function parseID(id) {
  const [relation, period, row] = id.split(":");
  return { relation, period, row };
}
