// Keeps the page in step with the address and with the run. The next question is
// asked only once the last is answered, so a slow page just shows fewer periods.
import { afresh, chosen, go, link, record, thingPage } from "./address.js";
import { ask, Refusal, server, takeToken } from "./api.js";
import { mountClock } from "./clock.js";
import { mountDiagram } from "./diagram.js";
import { html, show } from "./dom.js";
import { sentence, setZone } from "./format.js";
import { shortcuts } from "./keys.js";
import { mountList } from "./listing.js";
import { mountMeasurements } from "./measurements.js";
import { suggestingBox, tryAgain } from "./parts.js";
import { mountPlaces } from "./places.js";
import { mountQuality } from "./quality.js";
import { mountResults } from "./results.js";
import { notify, showLost, showRun, showWarnings } from "./status.js";
import { mountThing } from "./thing.js";
import { askForToken } from "./token.js";
import { mountWaiting } from "./waiting.js";
import { mountLineage } from "./why.js";

const pollEvery = 500;
// A server that takes this many milliseconds to say how the run is may have hung.
const longestSilence = 4000;
// Each mounts a view, and returns the function that brings it up to date.
const views = {
  diagram: mountDiagram, places: mountPlaces, results: mountResults, quality: mountQuality, list: mountList, measurements: mountMeasurements, thing: mountThing,
};

const [main, tabs] = ["view", "tabs"].map((id) => document.getElementById(id));
const clock = mountClock(document.getElementById("clock"));
const finder = suggestingBox("Find a tag", (value) => {
  location.assign(thingPage(value));
  main.focus();
});

// scene is what every view draws from: diagram, relations, drawing, run, period, live and why.
const scene = {};
let mounted = {};
let drawing = null;
let drawnEpoch = null;
let stale = false;
// growing means that another process has been seen to add to the store.
let growing = false;

const explain = mountLineage(document.getElementById("lineage"), main, scene, () => mounted.view === mountDiagram && draw());

const isOffered = (view) => Object.hasOwn(views, view) && (view !== "measurements" || scene.diagram.relations.some((relation) => relation.smoothed));
const tabNames = () => Object.keys(views).filter((view) => view !== "thing" && isOffered(view));

// linkTo closes a lineage that would cover the view, as it does on a narrow screen.
const linkTo = (view) => link({ ...afresh, view, why: main.offsetParent ? chosen().why : null });

function mount(view) {
  if (mounted.view === view) return;
  const root = html("div", { class: "view" });
  main.replaceChildren(root);
  mounted = { view, refresh: view(root, scene) };
}

async function refresh(name, signal) {
  const warnings = new Set();
  const warn = () => showWarnings([...warnings]);
  async function askAndWarn(route, parameters) {
    const answer = await ask(route, parameters, signal);
    answer.warnings?.forEach((warning) => warnings.add(warning));
    if (warnings.size > 0) warn();
    return answer;
  }
  const begun = scene.run.periods > 0;
  mount(begun || name === "quality" ? views[name] : mountWaiting);
  scene.period = begun ? await ask("period", { period: chosen().period ?? scene.run.latest.period }, signal) : null;
  if (begun) record(scene.period.period);
  if (begun && scene.period.epoch !== drawnEpoch) {
    scene.drawing = await ask("drawing", { epoch: scene.period.epoch }, signal);
    drawnEpoch = scene.period.epoch;
  }
  clock.update(scene);
  await mounted.refresh(scene, askAndWarn);
  warn();
}

async function draw() {
  if (!scene.run) return; // the first poll draws
  drawing?.abort();
  const mine = new AbortController();
  drawing = mine;
  const name = isOffered(chosen().view) ? chosen().view : "diagram";
  show(tabs, tabNames().map((view) => html("a", { href: linkTo(view), "aria-current": view === name && "page" }, sentence(view))));
  main.setAttribute("aria-busy", true);
  try {
    await refresh(name, mine.signal);
    main.classList.remove("failed");
    notify("fault", "bad");
  } catch (fault) {
    if (mine.signal.aborted) return;
    main.classList.add("failed"); // what it holds answers some other question
    notify("fault", "bad", [sentence(fault.message), " ", tryAgain(draw)]);
    if (!(fault instanceof Refusal)) reportError(fault);
  }
  if (drawing !== mine) return;
  drawing = null;
  main.removeAttribute("aria-busy");
}

function update(run) {
  const before = scene.run;
  const wasLive = scene.live;
  const grew = before && before.last?.period !== run.last?.period;
  growing = (growing || grew) && !run.overdue;
  scene.run = run;
  scene.live = run.state === "running" || (run.state === "stored" && Boolean(growing));
  stale ||= !before || grew || before.refused !== run.refused || before.state !== run.state || wasLive !== scene.live;
  showRun(scene);
  if (!before) explain();
  if (!stale || drawing) return;
  stale = false;
  draw();
}

// insist asks until the server answers, and says meanwhile what is wrong.
async function insist(route) {
  for (;;) {
    const silence = setTimeout(showLost, longestSilence);
    try {
      const answer = await ask(route);
      notify("store", "bad");
      return answer;
    } catch (fault) {
      notify("store", "bad", sentence(fault.message));
    } finally {
      clearTimeout(silence);
    }
    await new Promise((resolve) => setTimeout(resolve, longestSilence));
  }
}

async function poll() {
  if (!scene.run || !document.hidden) update(await insist("run"));
  setTimeout(poll, scene.run.state === "finished" ? 4 * pollEvery : pollEvery);
}

function listen() {
  addEventListener("hashchange", () => {
    explain();
    draw();
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) draw();
    width = innerWidth;
  });
  shortcuts({
    ...Object.fromEntries(tabNames().map((view, i) => [i + 1, () => location.assign(linkTo(view))])),
    "[": () => clock.step(-1),
    "]": () => clock.step(1),
    l: clock.follow,
    "/": () => (main.querySelector(".card:not([hidden]) [type=search]") ?? finder.box).focus(),
    f: () => finder.box.focus(),
    escape: () => chosen().why && go({ why: null }),
  });
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());
server.addEventListener("lost", showLost);
server.addEventListener("locked", askForToken);
[scene.diagram, scene.drawing] = await Promise.all([insist("diagram"), insist("drawing")]);
drawnEpoch = scene.diagram.epoch;
setZone(scene.diagram.zone);
scene.relations = new Map(scene.diagram.relations.map((relation) => [relation.name, relation]));
document.getElementById("name").textContent = scene.diagram.name;
document.getElementById("finder").append(finder.root);
document.title = `${scene.diagram.name} · Surmise`;
listen();
poll();
