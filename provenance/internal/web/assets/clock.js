// The bar that chooses a period. Its slider counts stored periods, so gaps take no room.
import { adjust, chosen } from "./address.js";
import { ask } from "./api.js";
import { html, show } from "./dom.js";
import { dayOf, isRepeated, sentence, when, whole } from "./format.js";
import { sparkline } from "./parts.js";
import { notify } from "./status.js";

const phases = { history: "before the start", draining: "after the input" };

// onDay completes a time of day, such as 9:05.
const onDay = (day, text) => (day && /^\d\d?:\d\d/.test(text) ? `${day} ${text.replace(/^\d:/, "0$&")}` : text);

function standIn({ asked, period, time }, run) {
  if (!asked || asked.period === period) return null;
  const inside = asked.period > run.first.period && asked.period < run.last.period;
  const reason = inside ? "nothing was read then" : `the store goes from ${when(run.first.time)} to ${when(run.last.time)}`;
  return `There is no period at ${when(asked.time)}: ${reason}. This is ${when(time)}.`;
}

export function mountClock(root) {
  let seeking = null;
  let dragging = false;
  let shown = null;

  async function seek(where) {
    seeking?.abort();
    const mine = new AbortController();
    seeking = mine;
    try {
      const { asked, period } = await ask("period", where, mine.signal);
      adjust({ period: asked?.period ?? period, offset: null });
    } catch (fault) {
      if (!mine.signal.aborted) notify("time", "bad", `${sentence(fault.message)}. This is still ${when(shown)}.`);
    }
    if (seeking === mine) seeking = null;
  }

  function step(by) {
    slider.valueAsNumber += by;
    seek({ index: slider.value });
  }

  const follow = () => adjust({ period: null, offset: null });
  const slider = html("input", {
    type: "range", min: 0, "aria-label": "Period", oninput: () => seek({ index: slider.value }), onpointerdown: () => (dragging = true),
  });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (dragging = false));
  const showTime = () => (time.value = dayOf(shown) ? when(shown) : shown);
  const time = html("input", {
    id: "time", "aria-label": "Time to show", title: "Type a time and press Enter", spellcheck: "false", onblur: showTime,
    onkeydown(event) {
      if (event.key !== "Enter") return;
      seek({ time: onDay(dayOf(shown), time.value.trim()) });
      time.blur();
    },
  });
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

  function update({ diagram, run, period, live }) {
    root.hidden = !period;
    if (!period) return;
    shown = period.time;
    if (!dragging) slider.max = run.periods - 1;
    if (!dragging && !seeking) slider.value = period.index;
    slider.setAttribute("aria-valuetext", when(shown));
    time.classList.toggle("dated", Boolean(dayOf(shown)));
    time.classList.toggle("repeated", isRepeated(shown));
    if (document.activeElement !== time) showTime();
    const position = `Period ${whole(period.index + 1)} of ${whole(run.periods)}`;
    caption.textContent = [position, phases[period.phase], diagram.zone].filter(Boolean).join(" · ");
    latest.textContent = !live ? "Latest" : chosen().period ? "Go live" : "Pause";
    latest.disabled = !live && !chosen().period;
    notify("time", "plain", standIn(period, run));
    const isEarlier = period.epoch !== diagram.epoch && run.epochs.length > 1;
    notify("epoch", "plain", isEarlier && `This period was run in epoch ${period.epoch + 1} of ${diagram.epoch + 1}, under an earlier diagram or release. Its tuples are shown under the latest columns.`);
    show(activity, sparkline(run.activity), run.epochs.slice(1).map(({ index }) => html("i", { class: "edit", "--at": (index - 0.5) / (run.periods - 1) })));
  }

  return { update, step, follow };
}
