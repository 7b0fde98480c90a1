// Keeps the page in step with the address and with the run. The next question is
// asked only once the last is answered, so a slow page just shows fewer periods.
import { afresh, chosen, go, link } from "./address.js";
import { ask, Refusal, rememberToken, takeToken } from "./api.js";
import { mountClock } from "./clock.js";
import { mountDiagram } from "./diagram.js";
import { html, show } from "./dom.js";
import { sentence } from "./format.js";
import { shortcuts } from "./keys.js";
import { lineageBody, lineageFault, lineageHead } from "./lineage.js";
import { empty } from "./parts.js";
import { mountPlaces } from "./places.js";
import { mountQuality } from "./quality.js";
import { mountResults } from "./results.js";

const pollEvery = 500;
// A stored run counts as live for this many milliseconds after it last grew.
const liveFor = 10_000;
const views = { diagram: mountDiagram, places: mountPlaces, results: mountResults, quality: mountQuality };

const [main, panel, trouble, state, tabs] = ["view", "lineage", "trouble", "state", "tabs"].map((id) => document.getElementById(id));
const clock = mountClock(document.getElementById("clock"), report);

// scene is what every view draws from: diagram, relations, drawing, run, period, live and why.
const scene = {};
let mounted = {};
let drawing = null;
let explaining = { id: undefined };
let stale = false;
let grew = -Infinity;

function report(fault) {
  trouble.hidden = false;
  trouble.textContent = fault instanceof Refusal ? sentence(fault.message) : "Surmise does not answer. This is the last that it sent.";
  if (!(fault instanceof Refusal)) setState("offline");
}

function setState(name) {
  if (state.className !== name) [state.className, state.textContent] = [name, sentence(name)];
}

// linkTo closes a lineage that would cover the view, as it does on a narrow screen.
const linkTo = (view) => link({ ...afresh, view, why: main.offsetParent ? chosen().why : null });

function mount(name) {
  if (mounted.name === name) return;
  const root = html("div", { class: "view" });
  main.replaceChildren(root);
  mounted = { name, refresh: views[name](root, scene) };
}

async function draw() {
  if (!scene.run) return; // the first poll draws
  drawing?.abort();
  const mine = (drawing = new AbortController());
  const name = Object.hasOwn(views, chosen().view) ? chosen().view : "diagram";
  show(tabs, Object.keys(views).map((view) => html("a", { href: linkTo(view), "aria-current": view === name && "page" }, sentence(view))));
  main.setAttribute("aria-busy", true);
  try {
    if (scene.run.periods === 0) {
      const ended = scene.run.state !== "running";
      await show(main, ended ? empty("This run has no periods", "Its input had no readings.") : empty("Waiting for the first period", "Files are read to their end first. A live period shows once it has closed."));
    } else {
      mount(name);
      scene.period = await ask("period", { period: chosen().period ?? scene.run.latest.period }, mine.signal);
      clock.update(scene);
      await mounted.refresh(scene, mine.signal);
    }
    trouble.hidden = true;
  } catch (fault) {
    if (mine.signal.aborted) return;
    report(fault);
    if (!(fault instanceof Refusal)) reportError(fault);
  }
  if (drawing !== mine) return;
  drawing = null;
  main.removeAttribute("aria-busy");
}

// explain opens, changes or closes the lineage, and takes the keyboard there and back.
async function explain() {
  const id = chosen().why;
  if (id === explaining.id) return scene.why && show(panel, lineageHead(id), lineageBody(scene));
  explaining.request?.abort();
  const origin = explaining.id ? explaining.origin : id;
  const request = new AbortController();
  [explaining, scene.why, panel.hidden] = [{ id, origin, request }, null, !id];
  if (!id) return (main.querySelector(`[data-id="${CSS.escape(origin)}"]`) ?? main).focus({ preventScroll: true });
  panel.replaceChildren(lineageHead(id), html("p", { class: "muted" }, "Replaying the periods behind it…"));
  panel.focus({ preventScroll: true });
  try {
    scene.why = await ask("why", { id }, request.signal);
  } catch (fault) {
    return request.signal.aborted || show(panel, lineageHead(id), lineageFault(fault));
  }
  await show(panel, lineageHead(id), lineageBody(scene));
  panel.scrollTo(0, 0);
  if (mounted.name === "diagram") draw();
}

async function poll() {
  try {
    const before = scene.run;
    if (!before || !document.hidden) scene.run = await ask("run");
    if (before && before.last?.period !== scene.run.last?.period) grew = performance.now();
    const wasLive = scene.live;
    scene.live = scene.run.state === "running" || (scene.run.state === "stored" && performance.now() - grew < liveFor);
    stale ||= !before || before.last?.period !== scene.run.last?.period || wasLive !== scene.live || state.className === "offline";
    setState(scene.live ? "live" : scene.run.state);
    if (stale && !drawing) {
      stale = false;
      if (!before) explain();
      await draw();
    }
  } catch (fault) {
    report(fault);
  }
  setTimeout(poll, scene.run?.state === "finished" ? 10 * pollEvery : pollEvery);
}

function askForToken() {
  const field = html("input", { type: "password", "aria-label": "Token", required: true });
  function onsubmit(event) {
    event.preventDefault();
    rememberToken(field.value);
    location.reload();
  }
  const title = sessionStorage.getItem("token") ? "That token was refused" : "This run needs a token";
  show(main, html("form", { class: "card token", onsubmit }, empty(title, "It is in SURMISE_UI_TOKEN, or in the link that Surmise printed."), field, html("button", {}, "Open")));
  field.focus();
}

async function start() {
  takeToken();
  [scene.diagram, scene.drawing] = await Promise.all([ask("diagram"), ask("drawing")]);
  scene.relations = new Map(scene.diagram.relations.map((relation) => [relation.name, relation]));
  document.getElementById("name").textContent = scene.diagram.name;
  document.title = `${scene.diagram.name} · Surmise`;
  addEventListener("hashchange", () => {
    takeToken();
    explain();
    draw();
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) draw();
    width = innerWidth;
  });
  shortcuts({
    ...Object.fromEntries(Object.keys(views).map((view, i) => [i + 1, () => location.assign(linkTo(view))])),
    "[": () => clock.step(-1),
    "]": () => clock.step(1),
    l: clock.follow,
    "/": () => main.querySelector("[type=search]")?.focus(),
    escape: () => chosen().why && go({ why: null }),
  });
  poll();
}

start().catch((fault) => (fault.status === 401 ? askForToken() : report(fault)));
