// The text around the drawing.

import { byId, bytes, count, element, plural, seconds } from "./format.js";

function link(text, key, value) {
  const button = element("button", { className: "link" }, text);
  button.dataset[key] = value;
  return button;
}

const linkTo = (dataflow, i) => link(`${dataflow.Operators[i].Name} #${i}`, "operator", i);
const row = (tag, cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));

// fill leaves a part alone if it would not change, so that text in it can be selected.
function fill(id, children) {
  const part = byId(id), next = part.cloneNode(false);
  next.append(...children);
  if (!next.isEqualNode(part)) part.replaceChildren(...next.childNodes);
}

export function showHeader(state) {
  const d = state.Dataflow, status = byId("status"), slow = 5;
  status.textContent =
    !d ? "No dataflow has been built yet" :
    d.Oldest ? `Epoch ${d.Oldest} has been the oldest unfinished for ${seconds(d.Waited)}` :
    d.Dropped ? "The dataflow was dropped" : "The dataflow is complete";
  status.classList.toggle("slow", d?.Waited >= slow);
  byId("facts").textContent = [
    `${plural(state.Workers, "worker", "workers")} in ${plural(state.Processes, "process", "processes")}`,
    d && `${bytes(d.ByWorker.reduce((sum, w) => sum + w.Bytes, 0))} arranged`,
    state.Processes > 1 && `${bytes(state.Network)} over the network`,
    state.Checkpoint !== undefined && `checkpoint ${seconds(state.Checkpoint)} ago`,
    `${seconds(state.Elapsed)} in`,
  ].filter(Boolean).join(" · ");
  Object.assign(byId("failure"), { hidden: !state.Failure, textContent: state.Failure ?? "" });

  const all = state.Dataflows ?? [];
  fill("dataflows", all.map(d => new Option(`Dataflow ${d.ID}: ${plural(d.Operators, "operator", "operators")}${d.Ended ? ", ended" : ""}`, d.ID)));
  Object.assign(byId("dataflows"), { hidden: all.length < 2, value: d?.ID });
}

export function showStep(step) {
  byId("replay").hidden = byId("step").hidden = !step;
  if (!step) return;
  byId("slider").max = step.Last;
  byId("position").textContent = `step ${step.Index} of ${step.Last}`;
  fill("story", step.Lines.map(line => element("li", {}, line)));
}

export function showSelection(op) {
  byId("selection").hidden = !op;
  if (!op) return;
  fill("name", [op.Name]);
  fill("site", [op.Site]);
  const figures = [
    ["in", op.Scope],
    ["frontier", op.Frontier || "empty: it is done"],
    ["capabilities", op.Capabilities?.join(" ")],
    ["unread at", op.Messages?.join(" ")],
    ["records", `${count(op.In)} in, ${count(op.Out)} out`],
    ["busy", op.Runs && `${seconds(op.Busy)} in ${count(op.Runs)} runs`],
    ["stored", op.Records && `${count(op.Records)} records${op.Bytes ? `, ${bytes(op.Bytes)}` : ""}`],
    ["arrangement", op.Batches && `${count(op.Batches)} batches, ${count(op.Merges)} merges`],
    ["refused", op.Refused && `${count(op.Refused)} late records`],
    ["back-pressure", op.HeldBack && "it is waiting"],
  ];
  fill("figures", figures.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

export function showCauses(dataflow, op) {
  byId("why").textContent = op ? "What holds its frontier back" : "The oldest unfinished work";
  const items = (dataflow.Causes ?? []).map(({ Text, Route }) => {
    const stops = Route.filter((i, at) => at === 0 || !dataflow.Operators[i].Plumbing).map(i => dataflow.Operators[i].Name);
    const way = [dataflow.Operators[Route[0]].Site.split("/").pop(), stops.length > 1 && stops.join(" → ")].filter(Boolean).join(": ");
    return element("li", {}, linkTo(dataflow, Route[0]), ` ${Text}`, element("small", {}, way));
  });
  fill("causes", items.length ? items : [element("li", {}, "Nothing.")]);
}

export function showWorkers(state, op) {
  const shares = (op ?? state.Dataflow).ByWorker, most = Math.max(...shares.map(s => s.Busy));
  const skew = most * shares.length / shares.reduce((sum, s) => sum + s.Busy, 0) || 1;
  const nameOf = i => state.Processes > 1 ? `${i}, process ${Math.floor(i * state.Processes / state.Workers)}` : i;
  byId("whose").textContent = `${op ? "Its workers" : "Workers"}: the busiest has ${skew.toFixed(2)} times the mean`;
  fill("workers", [row("th", ["worker", "", "busy", "records in", "arranged"]),
    ...shares.map((s, i) => row("td", [nameOf(i), element("meter", { value: s.Busy / most || 0 }), seconds(s.Busy), count(s.In), bytes(s.Bytes)]))]);
}

export function showLoops(dataflow) {
  byId("loops-section").hidden = !dataflow.Loops;
  fill("loops", (dataflow.Loops ?? []).map(({ Operator, Epochs }) => {
    const most = Math.max(...Epochs.map(e => e.Rounds)), last = Epochs.at(-1);
    const bars = Epochs.map(e => {
      const bar = element("span", { title: `epoch ${e.Epoch}: ${plural(e.Rounds, "round", "rounds")}` });
      bar.style.height = `${100 * e.Rounds / most}%`;
      return bar;
    });
    return element("div", { className: "loop" }, link(dataflow.Operators[Operator].Scope || "the top level", "operator", Operator),
      element("small", {}, ` #${Operator}: ${plural(last.Rounds, "round", "rounds")} in epoch ${last.Epoch}; at most ${most}`), element("div", { className: "bars" }, ...bars));
  }));
}

const columns = [["In", "in", count], ["Out", "out", count], ["Busy", "busy", seconds], ["Bytes", "arranged", bytes], ["Skew", "skew", x => x.toFixed(1)]];

export function showOperators(dataflow, selected, order) {
  const heading = row("th", ["operator", ...columns.map(([key, title]) => link(title, "order", key))]);
  heading.children[1 + columns.findIndex(([key]) => key === order)].ariaSort = "descending";
  const ranked = [...dataflow.Operators.entries()].sort(([, a], [, b]) => b[order] - a[order]);
  fill("operators", [heading, ...ranked.map(([i, op]) =>
    Object.assign(row("td", [linkTo(dataflow, i), ...columns.map(([key, , format]) => op[key] ? format(op[key]) : "")]), { className: i === selected ? "selected" : "" }))]);
}
