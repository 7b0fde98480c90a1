// The bar that chooses a period. Its slider counts stored periods, so gaps take no room.
import { adjust, chosen } from "./address.js";
import { ask } from "./api.js";
import { html, show } from "./dom.js";
import { dayOf, when, whole } from "./format.js";
import { sparkline } from "./parts.js";

const phases = { history: "before the start", draining: "after the input" };

export function mountClock(root, onFault) {
  let seeking = null;
  let dragging = false;

  async function seek(where) {
    seeking?.abort();
    const mine = (seeking = new AbortController());
    try {
      adjust({ period: (await ask("period", where, mine.signal)).period, offset: null });
    } catch (fault) {
      if (!mine.signal.aborted) onFault(fault);
    }
    if (seeking === mine) seeking = null;
  }

  function step(by) {
    slider.valueAsNumber += by;
    seek({ index: slider.value });
  }

  const follow = () => adjust({ period: null, offset: null });
  const slider = html("input", { type: "range", min: 0, "aria-label": "Period", oninput: () => seek({ index: slider.value }), onpointerdown: () => (dragging = true) });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (dragging = false));
  const time = html("input", { id: "time", "aria-label": "Time to show", title: "Type a time and press Enter", spellcheck: "false", onchange: () => seek({ time: time.value.trim() }) });
  const caption = html("span", { class: "muted" });
  const activity = html("div", { class: "activity" });
  const latest = html("button", { id: "latest", onclick: () => (chosen().period ? follow() : step(0)) });
  root.append(
    html("div", { class: "now" }, html("label", {}, html("span", {}, "Time"), time), caption),
    html("div", { class: "steps" },
      html("button", { "aria-label": "Previous period", onclick: () => step(-1) }, "‹"),
      html("button", { "aria-label": "Next period", onclick: () => step(1) }, "›")),
    html("div", { class: "track" }, activity, slider),
    latest);

  function update({ run, period, live }) {
    root.hidden = false;
    if (!dragging) slider.max = run.periods - 1;
    if (!dragging && !seeking) slider.value = period.index;
    slider.setAttribute("aria-valuetext", when(period.time));
    time.classList.toggle("dated", Boolean(dayOf(period.time)));
    if (document.activeElement !== time) time.value = dayOf(period.time) ? when(period.time) : period.time;
    caption.textContent = [`Period ${whole(period.index + 1)} of ${whole(run.periods)}`, phases[period.phase]].filter(Boolean).join(", ");
    latest.textContent = !live ? "Latest" : chosen().period ? "Go live" : "Pause";
    latest.disabled = !live && !chosen().period;
    show(activity, sparkline(run.activity));
  }

  return { update, step, follow };
}
