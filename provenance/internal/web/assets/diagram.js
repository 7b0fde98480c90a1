// The diagram that ran the period on show, with the tuples of the node that is chosen.
import { adjust, chosen, link } from "./address.js";
import { mountCanvas } from "./canvas.js";
import { html, show } from "./dom.js";
import { when } from "./format.js";
import { graph } from "./graph.js";
import { mountListing } from "./listing.js";

// A diagram with more boxes takes the full width, until told otherwise.
const mostBeside = 24;

const partitions = ({ Partition }) => Partition &&
  html("p", { class: "legend" }, html("span", {}, html("i", { class: "stacked" }), `Runs apart for each ${Partition}. A single box serves all partitions.`));

const epochs = ({ run, period }) => run.epochs.length > 1 && html("p", { class: "epochs" }, html("span", { class: "muted" }, "Epochs"),
  run.epochs.map((epoch) => html("a", { class: "button", href: link({ period: epoch.period }), "aria-current": epoch.number === period.epoch && "true" },
    html("b", {}, epoch.number + 1), `from ${when(epoch.time)}`)));

export function mountDiagram(root, scene) {
  const { frame, buttons, draw } = mountCanvas();
  const listing = mountListing(scene, 0);
  const isWide = () => (chosen().wide ? chosen().wide === "1" : scene.drawing.Nodes.length > mostBeside);
  const widen = html("button", { class: "widen", onclick: () => adjust({ wide: Number(!isWide()) }) }, "Full width");
  const [keys, text] = [html("div"), html("pre", { tabindex: 0 })];
  const head = html("div", { class: "head" }, html("h2", {}, "Diagram"), html("span", { class: "muted hint" }, "Choose a box to see its tuples"), html("span", { class: "tools" }, buttons, widen));
  const layout = html("div", {},
    html("section", { class: "card" }, head, keys, frame, html("details", { class: "source" }, html("summary", {}, "The diagram's text"), text)), listing.card);
  root.append(html("p", { class: "about", hidden: !scene.diagram.about }, scene.diagram.about), layout);
  frame.addEventListener("click", (event) => !event.defaultPrevented && event.target.closest("a") && listing.card.scrollIntoView({ block: "nearest" }));

  return (scene, ask) => {
    layout.className = isWide() ? "stack" : "split beside";
    root.classList.toggle("wide", isWide());
    widen.setAttribute("aria-pressed", isWide());
    if (text.textContent !== scene.drawing.Text) text.textContent = scene.drawing.Text;
    show(keys, epochs(scene), partitions(scene.drawing) || null);
    draw(graph(scene, { why: scene.why, selected: listing.relation().name }));
    return listing.refresh(scene, ask);
  };
}
