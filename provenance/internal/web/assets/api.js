// Asks the server, and asks again for as long as it cannot be reached.
import { chosen, link } from "./address.js";

const firstPause = 250;
const longestPause = 4000;
// A fault of the server's own may pass, but seldom does.
const triesAfterFault = 3;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// server tells when it is "lost", and when it is "locked" against the token.
export const server = new EventTarget();

export const rememberToken = (token) => sessionStorage.setItem("token", token);

// takeToken moves a token out of the address, so that links from the page lack it. It reports whether there was one.
export function takeToken() {
  if (!chosen().token) return false;
  rememberToken(chosen().token);
  history.replaceState(null, "", link({ token: null }));
  return true;
}

// bytes spells text in UTF-8, as a header must carry it.
const bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

const never = new Promise(() => {});
let edition = null;

async function askOnce(address, signal, read) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(address, { signal, headers: token ? { Authorization: `Bearer ${bytes(token)}` } : {} });
  if (response.status === 401) {
    server.dispatchEvent(new Event("locked"));
    return never;
  }
  const given = response.headers.get("Surmise-Edition");
  edition ??= given;
  if (given && given !== edition) {
    location.reload(); // all that the page knows is of another run, or another diagram
    return never;
  }
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return read(response);
}

// ask calls a route. A parameter may be a list, and is left out if null.
export async function ask(route, parameters = {}, signal = undefined, read = (response) => response.json()) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  for (let tries = 1; ; tries++) {
    try {
      return await askOnce(`api/${route}?${new URLSearchParams(pairs)}`, signal, read);
    } catch (fault) {
      const refused = fault instanceof Refusal;
      if (signal?.aborted || (refused && (fault.status !== 500 || tries >= triesAfterFault))) throw fault;
      if (!refused) server.dispatchEvent(new Event("lost"));
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(longestPause, firstPause * 2 ** (tries - 1))));
  }
}
