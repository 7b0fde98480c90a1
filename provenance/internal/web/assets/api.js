import { chosen, link } from "./address.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const rememberToken = (token) => sessionStorage.setItem("token", token);

// takeToken moves a token out of the address, so that links from the page lack it.
export function takeToken() {
  if (!chosen().token) return;
  rememberToken(chosen().token);
  history.replaceState(null, "", link({ token: null }));
}

// bytes spells text in UTF-8, as a header must carry it.
const bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// ask calls a route. A parameter may be a list, and is left out if null.
export async function ask(route, parameters = {}, signal = undefined) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${bytes(token)}` } : {};
  const response = await fetch(`api/${route}?${new URLSearchParams(pairs)}`, { signal, headers });
  const body = await response.json();
  if (!response.ok) throw new Refusal(response.status, body.error);
  return body;
}
