// Opens, changes and closes the lineage, and takes the keyboard there and back.
import { chosen } from "./address.js";
import { ask } from "./api.js";
import { html, show } from "./dom.js";
import { lineageBody, lineageFault, lineageHead } from "./lineage.js";

export function mountLineage(panel, main, scene, onAnswer) {
  let explaining = { id: undefined };

  async function load({ id, request }) {
    panel.replaceChildren(lineageHead(id), html("p", { class: "muted" }, "Replaying the periods behind it…"));
    panel.focus({ preventScroll: true });
    try {
      scene.why = await ask("why", { id }, request.signal);
    } catch (fault) {
      return request.signal.aborted || show(panel, lineageHead(id), lineageFault(fault, () => load(explaining)));
    }
    await show(panel, lineageHead(id), lineageBody(scene));
    panel.scrollTo(0, 0);
    onAnswer();
  }

  return () => {
    const id = chosen().why;
    if (id === explaining.id) return scene.why && show(panel, lineageHead(id), lineageBody(scene));
    explaining.request?.abort();
    const origin = explaining.id ? explaining.origin : id;
    explaining = { id, origin, request: new AbortController() };
    scene.why = null;
    panel.hidden = !id;
    if (id) return load(explaining);
    (main.querySelector(`[data-id="${CSS.escape(origin)}"]`) ?? main).focus({ preventScroll: true });
  };
}
