// What a run shows before it has any period.
import { link } from "./address.js";
import { html, show } from "./dom.js";
import { counted } from "./format.js";
import { empty } from "./parts.js";

export const mountWaiting = (root) => ({ run }) => {
  const refused = run.refused > 0 && [" ", html("a", { href: link({ view: "quality" }) }, `See the ${counted(run.refused, "fault")} of its input.`)];
  return show(root, run.state === "running"
    ? empty("Waiting for the first period", "Files are read to their end first. A live period shows once it has closed.", refused)
    : empty("This run has no periods", run.state === "finished" ? "Its input had no readings." : "None has been stored so far.", refused));
};
