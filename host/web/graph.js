import { h, svg } from "./dom.js";

const height = 30;
const rowStep = 62;

/** Each node's row is its longest way from the start, leaving out the edges that lead back. */
function rank(nodes, edges) {
  const order = [];
  const seen = new Set();
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const edge of edges) if (edge.source === node) visit(edge.target);
    order.unshift(node);
  };
  for (const node of nodes) visit(node.id);
  const rows = new Map(order.map((node) => [node, 0]));
  for (const [place, node] of order.entries()) {
    for (const { source, target } of edges) {
      if (source === node && order.indexOf(target) > place) rows.set(target, Math.max(rows.get(target), rows.get(node) + 1));
    }
  }
  return rows;
}

function edgePath(from, to) {
  if (to.y - from.y === rowStep) return `M${from.x},${from.y + height / 2} L${to.x},${to.y - height / 2}`;
  // One that skips rows or leads back bows out to the side.
  const side = to.y > from.y ? 1 : -1;
  const [start, end] = [from, to].map((box) => box.x + (side * box.width) / 2);
  const bow = (side > 0 ? Math.max(start, end) : Math.min(start, end)) + side * 55;
  return `M${start},${from.y - 4} C${bow},${from.y - 12} ${bow},${to.y + 12} ${end},${to.y + 4}`;
}

/** The graph, with the nodes of `here` marked. */
export function drawGraph({ nodes, edges }, here) {
  const rows = rank(nodes, edges);
  const boxes = new Map();
  const widths = [];
  for (const node of nodes) {
    const label = node.id.replace(/^__(start|end)__$/, "$1");
    const row = rows.get(node.id);
    const width = 24 + 8 * label.length;
    boxes.set(node.id, { node, label, row, width, x: (widths[row] ?? 0) + width / 2 + 8, y: 20 + row * rowStep });
    widths[row] = (widths[row] ?? 0) + width + 16;
  }
  const width = Math.max(...widths.filter(Boolean)) + 110;
  for (const box of boxes.values()) box.x += (width - widths[box.row]) / 2;

  const arrow = svg("marker", { id: "arrow", markerWidth: 7, markerHeight: 6, refX: 7, refY: 3, orient: "auto" }, svg("path", { d: "M0,0 L7,3 L0,6 Z" }));
  const lines = edges.map(({ source, target, conditional }) =>
    svg("path", { d: edgePath(boxes.get(source), boxes.get(target)), class: conditional && "conditional", "marker-end": "url(#arrow)" }));
  const shapes = [...boxes.values()].map((box) =>
    svg("g", { class: `${here.includes(box.node.id) ? "here" : ""} ${box.node.metadata?.requires_approval ? "gate" : ""}` },
      svg("rect", { x: box.x - box.width / 2, y: box.y - height / 2, width: box.width, height, rx: box.node.metadata ? 5 : 15 }),
      svg("text", { x: box.x, y: box.y + 4 }, box.label)));
  const label = here.length > 0 ? `The graph, now at ${here.join(", ")}` : "The graph";
  return h("div", { class: "scroll" }, svg("svg", { width, height: widths.length * rowStep - 20, role: "img", "aria-label": label }, arrow, lines, shapes));
}
