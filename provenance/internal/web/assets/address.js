// All that the user has chosen is in the address, so any view can be linked to.

export const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// link returns the present address with some changes. A null removes a choice.
export function link(changes) {
  const kept = Object.entries({ ...chosen(), ...changes }).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(kept)}`;
}

export const go = (changes) => location.assign(link(changes));

// adjust is go without a step in the browser's history.
export const adjust = (changes) => location.replace(link(changes));

// afresh clears the choices that belong to one list.
export const afresh = { search: null, sort: null, offset: null, swap: null };

export const explain = (id) => link({ why: id });

export function parseID(id) {
  const [relation, period] = id.split(":");
  return { relation, period };
}
