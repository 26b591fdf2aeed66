// The drawing: the server lays it out once, and this writes the figures into it.

import { byId, bytes, count, seconds } from "./format.js";

const svgNames = "http://www.w3.org/2000/svg";
const box = byId("graph");
let svg = null, nodes = new Map(), zoom = 1;

export function show(text) {
  svg = document.importNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement, true);
  box.replaceChildren(svg);
  nodes = new Map();
  for (const node of svg.querySelectorAll(".node")) {
    const i = Number(node.id.slice(1)), [heading, figure] = node.querySelectorAll("text"), frontier = shape("tspan", { class: "frontier", dx: 7 });
    heading.replaceChildren(shape("tspan", { class: "title" }, heading.textContent), shape("tspan", { class: "figure", dx: 3 }, `#${i}`), frontier);
    figure.classList.add("figure");
    const outline = node.querySelector("rect");
    node.dataset.operator = i;
    nodes.set(i, { node, outline, frontier, figure, bounds: outline.getBBox(), badges: node.appendChild(shape("g", {})) });
  }
  const smallestLegible = 0.85;
  setZoom(Math.max(fitted(), Math.min(smallestLegible, box.clientWidth / svg.viewBox.baseVal.width)));
}

function fitted() {
  const { width, height } = svg.viewBox.baseVal, largest = 1.4;
  return Math.min(largest, (box.clientWidth - 4) / width, (box.clientHeight - 4) / height);
}

function setZoom(z) {
  const { width, height } = svg.viewBox.baseVal;
  zoom = z;
  svg.setAttribute("width", width * z);
  svg.setAttribute("height", height * z);
}

export const zoomBy = factor => svg && setZoom(zoom * factor);
export const fit = () => svg && setZoom(fitted());
export const reveal = operator => nodes.get(operator)?.node.scrollIntoView({ block: "nearest", inline: "nearest" });

function shape(tag, attributes, ...children) {
  const e = document.createElementNS(svgNames, tag);
  Object.entries(attributes).forEach(([name, value]) => e.setAttribute(name, value));
  e.append(...children);
  return e;
}

// A badge hangs on a corner of its node. Where there is room it has the earliest of some times.
function badge(kind, times, x, y) {
  const mostWithText = 30, text = nodes.size > mostWithText ? "" : times[0] + (times.length > 1 ? " …" : ""), width = Math.max(13, 5.6 * text.length + 6);
  return shape("g", { class: `badge ${kind}`, transform: `translate(${x} ${y})` },
    shape("rect", { x: -width / 2, y: -6.5, width, height: 13, rx: 6.5 }), shape("text", { y: 3.3 }, text));
}

// mark gives a class to the operators of a path that are drawn, and to the edges between them.
function mark(name, path) {
  const drawn = path.filter(operator => nodes.has(operator));
  drawn.forEach((operator, i) => {
    nodes.get(operator).node.classList.add(name);
    const edge = svg.getElementById(`e${drawn[i - 1]}-${operator}`);
    if (edge) markEdge(name, edge);
  });
}

// Edges from one operator may share a stretch, so a marked one goes on top of the others.
function markEdge(name, edge) {
  edge.classList.add(name);
  svg.querySelector(".node").before(edge);
}

export function update(dataflow, selected, measure, acting) {
  const most = Math.max(...[...nodes.keys()].map(i => dataflow.Operators[i][measure]));
  for (const [i, { outline, frontier, figure, bounds, badges }] of nodes) {
    const op = dataflow.Operators[i];
    frontier.textContent = op.Frontier.replace(/\) .*/, ") …") || "done";
    figure.textContent = [`${count(op.In)} → ${count(op.Out)}`, op.Runs && seconds(op.Busy), op.Bytes && bytes(op.Bytes), op.HeldBack && "held back"].filter(Boolean).join(" · ");
    outline.style.fill = `hsl(42 100% ${100 - 32 * (op[measure] / most || 0)}%)`;
    badges.replaceChildren(
      ...op.Messages ? [badge("message", op.Messages, bounds.x, bounds.y)] : [],
      ...op.Capabilities ? [badge("capability", op.Capabilities, bounds.x + bounds.width, bounds.y + bounds.height)] : []);
  }
  svg.querySelectorAll(".node, .edge").forEach(e => e.classList.remove("selected", "route", "culprit", "acting"));
  mark("selected", [selected]);
  for (const from of acting) {
    mark("acting", [from]);
    svg.querySelectorAll(`.edge[id^="e${from}-"]`).forEach(edge => markEdge("acting", edge));
  }
  for (const cause of selected < 0 ? [] : dataflow.Causes ?? []) {
    mark("route", cause.Route);
    mark("culprit", cause.Route.slice(0, 1));
  }
}
