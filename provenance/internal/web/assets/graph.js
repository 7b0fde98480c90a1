// Draws the diagram from the server's layout.
import { afresh, link } from "./address.js";
import { classes, svg } from "./dom.js";
import { brief, counted } from "./format.js";
import { arrowKeys } from "./keys.js";

const lineHeight = 15;
const arrowLength = 8;

function arrow(route, lit) {
  const tip = route.at(-1);
  const curves = route.slice(1).map((to, i) => {
    const y = to === tip ? to.Y - arrowLength : to.Y;
    const middle = (route[i].Y + y) / 2;
    return `C${route[i].X} ${middle} ${to.X} ${middle} ${to.X} ${y}`;
  });
  return svg("g", { class: classes("edge", lit && "lit") },
    svg("path", { d: `M${route[0].X} ${route[0].Y}${curves.join("")}` }),
    svg("path", { class: "tip", d: `M${tip.X} ${tip.Y}l-4 -${arrowLength}h8z` }));
}

// shares returns how many tuples of a lineage each box holds, and whether it had a part.
function shares({ Nodes, Edges }, why) {
  const counts = new Map(Object.entries(why.relations));
  // A stream's box stands for its readings too.
  const readings = (node) => (node.Kind === "stream" ? counts.get(`Readings(${node.Relation.replace(/^Raw\((.*)\)$/, "$1")})`) : null);
  const count = (node) => readings(node) ?? counts.get(node.Relation) ?? 0;
  const cleans = (box) => Nodes[box].Kind === "clean" && Edges.some(({ From, To }) => From === box && count(Nodes[To]) > 0);
  return Nodes.map((node, box) => ({ count: count(node), lit: count(node) > 0 || (!node.Relation && cleans(box)) }));
}

function rate(relation, run) {
  if (!relation) return ""; // an edit has changed the case of its name
  const flow = run.relations[relation.name];
  return relation.kind === "table" ? counted(flow.tuples, "row") : `${brief(flow.rate < 1 ? Number(flow.rate.toPrecision(2)) : flow.rate)} / period`;
}

function fullText(node, box, share, { relations, run }) {
  const line = (i, kind, text) => svg("text", { class: kind, x: box.X + 14, y: box.Y + 20 + i * lineHeight + (i && 2) }, text);
  const lines = node.Lines ?? [];
  return [
    line(0, "title", node.Title),
    lines.map((text, i) => line(i + 1, "detail", text === "-" ? "standard input" : text)),
    node.Relation !== "" && line(lines.length + 1, "rate", share?.count ? `${brief(share.count)} in lineage` : rate(relations.get(node.Relation), run)),
  ];
}

const smallText = (node, box, share) => [
  svg("text", { class: "title", x: box.X + 14, y: box.Y + 25 }, node.Title),
  share.count > 0 && svg("text", { class: "rate", x: box.X + box.Width - 12, y: box.Y + 25, "text-anchor": "end" }, brief(share.count)),
];

// graph draws the diagram. A lineage lights its path, and is all that the small one shows.
export function graph(scene, { why, selected, small }) {
  const { Nodes, Edges, Full, Small, Apart } = scene.drawing;
  const drawing = small ? Small : Full;
  const share = why ? shares(scene.drawing, why) : [];
  // An output's box opens what it writes.
  const opens = (node, i) => node.Relation || (node.Kind === "output" && Nodes[Edges.find(({ To }) => To === i).From].Relation);

  const boxes = Nodes.map((node, i) => {
    const box = drawing.Boxes[i];
    const target = opens(node, i) ? { view: "diagram", node: opens(node, i) } : { view: "quality" };
    const style = classes("node", node.Kind, share[i]?.lit && "lit", node.Relation === selected && "chosen");
    return svg("a", { class: style, href: link({ ...afresh, ...target }), "data-relation": node.Relation },
      Apart[i] && svg("rect", { class: "behind", x: box.X + 4, y: box.Y + 4, width: box.Width, height: box.Height, rx: 9 }),
      svg("rect", { x: box.X, y: box.Y, width: box.Width, height: box.Height, rx: 9 }),
      (small ? smallText : fullText)(node, box, share[i], scene));
  });
  const edges = Edges.map(({ From, To }, i) => arrow(drawing.Routes[i], share[From]?.lit && share[To]?.lit));
  return arrowKeys(svg("svg", {
    class: classes("graph", small && "small", why && "traced"), viewBox: `0 0 ${drawing.Width} ${drawing.Height}`,
    "--width": `${drawing.Width}px`, role: "group", "aria-label": "The diagram",
  }, edges, boxes));
}
