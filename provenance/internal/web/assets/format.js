export const whole = (n) => n.toLocaleString("en");

export const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export const brief = (n) => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function figure(n) {
  const size = Math.abs(n);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return n.toExponential(3);
  return n.toLocaleString("en", size >= 100 ? { maximumFractionDigits: 2 } : { maximumSignificantDigits: 4 });
}

// percent never rounds a doubt away.
export function percent(p) {
  if (p > 0 && p < 0.005) return "<1%";
  if (p >= 0.995 && p < 1 - 1e-9) return ">99%";
  return `${Math.round(p * 100)}%`;
}

let wallClock = null;

export function setZone(timeZone) {
  try {
    wallClock = new Intl.DateTimeFormat("en", { timeZone, timeStyle: "medium" });
  } catch {
    wallClock = null; // the browser does not know the zone
  }
}

// isRepeated reports whether the clocks showed a time twice, as they went back. Only its offset then tells which is meant.
export function isRepeated(time) {
  const instant = dayOf(time) && Date.parse(time);
  if (!wallClock || !instant) return false;
  return [-120, -60, -30, 30, 60, 120].some((minutes) => wallClock.format(instant + minutes * 60_000) === wallClock.format(instant));
}

// Times are cut from the server's text, to stay in the diagram's zone.
const stamp = /^(\d{4}-\d\d-\d\d)T([\d:.]+)/;
export const dayOf = (time) => stamp.exec(time)?.[1];
export const bareHourOf = (time) => stamp.exec(time)?.[2] ?? time;
export const hourOf = (time) => (isRepeated(time) ? time.split("T")[1] : bareHourOf(time));
export const when = (time) => (dayOf(time) ? `${dayOf(time)} ${hourOf(time)}` : `time ${time}`);

// Names are shown whole, as they may differ anywhere. Only one that would fill the screen loses its middle.
const longestName = 200;
export const named = (text) => (text.length > longestName ? `${text.slice(0, longestName / 2)}…${text.slice(-longestName / 2)}` : text || "null");

export function cell(value, column) {
  if (value === null) return "null";
  if (column.type === "float") return figure(Number(value));
  return column.type === "time" && dayOf(value) ? when(value) : value && named(value);
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(seconds) {
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return counted(Math.floor(seconds / size), unit);
}
