// What is chosen, and when the server is asked.

import { byId } from "./format.js";
import * as graph from "./graph.js";
import * as panels from "./panels.js";

const liveInterval = 500, playInterval = 400;
const chosen = { dataflow: -1, operator: -1, step: 0 };
let order = "Busy", all = null; // null leaves it to the dataflow's size
let state = null, drawn = "", playing = false, reveal = false;
let busy = false, again = false, timer = 0;

async function get(path, parameters) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function load() {
  const asked = { ...chosen }, before = state;
  state = await (await get("state", asked)).json();
  const d = state.Dataflow;
  panels.showHeader(state);
  panels.showStep(state.Step);
  if (!d) return;
  if (before?.Dataflow && (before.Dataflow.ID !== d.ID || before.Serial !== state.Serial)) chosen.operator = asked.operator = -1;
  const op = d.Operators[asked.operator], everything = op?.Plumbing || (all ?? d.Small);
  panels.showSelection(op);
  panels.showCauses(d, op);
  panels.showWorkers(state, op);
  panels.showLoops(d);
  panels.showOperators(d, asked.operator, order);

  const wanted = `${state.Serial} ${d.ID} ${everything}`;
  byId("all").checked = everything;
  if (wanted !== drawn) {
    graph.show(await (await get("graph.svg", { dataflow: d.ID, step: asked.step, all: Number(everything) })).text());
    drawn = wanted;
  }
  graph.update(d, asked.operator, byId("shade").value, state.Step?.Dataflow === d.ID ? state.Step.Operators ?? [] : []);
  if (reveal) graph.reveal(asked.operator);
  reveal = false;
}

// refresh has one request under way at a time, and makes another if something changed meanwhile.
async function refresh() {
  again = true;
  if (busy) return;
  clearTimeout(timer);
  for (busy = true; again;) {
    again = false;
    await load().catch(error => {
      byId("status").textContent = error instanceof TypeError ? "No answer: the run may have ended. This is how it last stood" : error.message;
    });
  }
  busy = false;
  if (!state?.Step) timer = setTimeout(refresh, liveInterval);
  else if (playing && chosen.step < state.Step.Last) timer = setTimeout(() => go(chosen.step + 1), playInterval);
  else play(false);
}

function go(step) {
  if (!state?.Step) return;
  byId("slider").value = chosen.step = Math.max(0, Math.min(step, state.Step.Last));
  refresh();
}

function play(on) {
  playing = on;
  byId("play").textContent = on ? "Pause" : "Play";
}

function select(operator) {
  chosen.operator = operator;
  reveal = true;
  refresh();
}

function activate({ target }) {
  const data = target.closest("[data-operator], [data-order]")?.dataset;
  if (data?.operator) select(Number(data.operator));
  else if (data?.order) { order = data.order; refresh(); }
}

// A row may be replaced between the press and the release, and would then get no click.
document.addEventListener("pointerdown", event => event.pointerType === "mouse" && activate(event));
document.addEventListener("click", event => event.pointerType !== "mouse" && activate(event));
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape") select(-1);
  else if (!target.matches("input, select")) {
    if (key === "ArrowRight") go(chosen.step + 1);
    if (key === "ArrowLeft") go(chosen.step - 1);
  }
});
byId("clear").onclick = () => select(-1);
byId("dataflows").onchange = ({ target }) => { chosen.dataflow = Number(target.value); select(-1); };
byId("shade").onchange = refresh;
byId("all").onchange = ({ target }) => { all = target.checked; select(!all && state.Dataflow?.Operators[chosen.operator]?.Plumbing ? -1 : chosen.operator); };
byId("smaller").onclick = () => graph.zoomBy(0.8);
byId("larger").onclick = () => graph.zoomBy(1.25);
byId("fit").onclick = graph.fit;
byId("back").onclick = () => go(chosen.step - 1);
byId("forward").onclick = () => go(chosen.step + 1);
byId("slider").oninput = ({ target }) => go(Number(target.value));
byId("play").onclick = () => { play(!playing); refresh(); };
refresh();
