// The badge that says how the run is, and the notices above every view.
import { html, show } from "./dom.js";
import { duration, sentence } from "./format.js";

const badge = document.getElementById("state");
const board = document.getElementById("notices");
const notices = new Map();

// notify replaces the notices on one topic. A tone is "bad" or "plain", and a notice is text or a list of nodes.
export function notify(topic, tone, ...list) {
  const now = list.filter(Boolean).map((notice) => html("p", { class: tone }, notice));
  const wording = (paragraphs) => paragraphs.map((paragraph) => paragraph.textContent).join("\n");
  if (wording(now) === wording(notices.get(topic) ?? [])) return; // a screen reader would read them out again
  notices.set(topic, now);
  show(board, [...notices.values()]);
}

// showWarnings folds all but the first away, since one difference in a replay brings many.
export function showWarnings([first, ...rest]) {
  const others = rest.length > 0 && html("details", {}, html("summary", {}, `and ${rest.length} more`), rest.map((text) => html("div", {}, sentence(text))));
  notify("warning", "bad", first && [sentence(first), others]);
}

function setBadge(tone, text) {
  badge.className = tone;
  if (badge.textContent !== text) badge.textContent = text;
}

export function showLost() {
  setBadge("bad", "Not answering");
  notify("lost", "bad", "Surmise does not answer. This is the last that it sent, and the page keeps trying.");
}

export function showRun({ run, live }) {
  notify("lost", "bad");
  notify("down", "bad", run.down.length > 0 && `Disconnected: ${run.down.join(", ")}. Surmise keeps trying.`);
  if (!live) setBadge("", sentence(run.state));
  else if (run.down.length > 0) setBadge("bad", "Disconnected");
  else if (run.periods === 0) setBadge("", "Waiting");
  else if (run.overdue) setBadge("late", `No new period for ${duration(run.quiet)}`);
  else setBadge("live", "Live");
}
