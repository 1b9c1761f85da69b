// The page knows no rules. It sets the switches of a circuit, evaluates the gates, and shows what they say.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const boxes = [...document.querySelectorAll(".task")];
const lines = [...document.querySelectorAll("#canvas path")];
const edges = data.models[0].tasks.flatMap((task, to) => task.edges.map((edge) => ({ from: edge.from, to })));
const MARKS = { SUCCESS: "\u2713", FAILED: "\u2717", TIMEDOUT: "\u2717", UPSTREAM_FAILED: "\u21b3", SUCCESS_WITH_FAILURES: "!" };
const chosen = data.keys.map(() => 0);
const values = new Uint8Array(data.gates.length);
let current = 0;
let zoom = 1;

const holds = (literal) => (literal > 0 ? values[literal] === 1 : values[-literal] === 0);
const which = (literals) => Object.keys(literals).find((name) => holds(literals[name]));
const choiceOf = (index) => data.choices[index][chosen[index]];
const marked = (status) => `${MARKS[status] ?? "\u2013"} ${status}`;

function evaluate() {
  const on = new Set(chosen.map((_, index) => choiceOf(index).switch));
  data.gates.forEach((gate, node) => {
    values[node] = gate ? gate.every(holds) : on.has(node);
  });
}

function listing(names, most = 3) {
  const items = names.length > most ? [...names.slice(0, most), `${(names.length - most).toLocaleString("en")} more`] : names;
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");
}

function whatTheyDid(model, indices, withBranches = true) {
  const groups = new Map();
  for (const index of new Set(indices)) {
    const branch = withBranches && which(model.tasks[index].branches);
    const did = branch ? `was ${branch}` : data.ended[which(model.tasks[index].statuses)];
    if (!groups.has(did)) groups.set(did, []);
    groups.get(did).push(data.keys[index]);
  }
  return [...groups].map(([did, keys]) => `${listing(keys)} ${keys.length > 1 ? data.plurals[did] : did}`).join(", ");
}

function reasonOf(model, task) {
  const reason = task.reasons.find((each) => holds(each.when));
  if ("about" in reason) return reason.text + whatTheyDid(model, [reason.about]);
  if (!reason.blamed) return reason.text;
  const blamed = task.edges.filter((edge) => reason.blamed.includes(which(edge.classes)));
  return reason.text.replace("{}", () => whatTheyDid(model, blamed.map((edge) => edge.from)));
}

function outcome(model) {
  const run = model.run.find((each) => holds(each.when));
  const [blamed, leaves] = [run.blamed, run.leaves].map((some) => some.flatMap((literal, index) => (holds(literal) ? [index] : [])));
  const share = `${blamed}` === `${leaves}` ? "all" : leaves.some((index) => blamed.includes(index)) ? "some" : "none";
  const text = run.text ?? data.leafTemplates[share][Number(leaves.length > 1)];
  const fill = (slot) => (slot === "{}" ? whatTheyDid(model, blamed, false) : listing(leaves.map((index) => data.keys[index])));
  return {
    status: run.status,
    reason: text.replace(/\{\w*\}/g, fill),
    statuses: model.tasks.map((task) => which(task.statuses)),
    repairSet: data.keys.filter((_, index) => holds(model.tasks[index].repair)),
  };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function render() {
  evaluate();
  const model = data.models[byId("rules").selectedIndex];
  const run = outcome(model);
  const reasons = model.tasks.map((task) => reasonOf(model, task));
  boxes.forEach((box, index) => {
    const branch = which(model.tasks[index].branches);
    box.dataset.status = run.statuses[index];
    box.dataset.choice = choiceOf(index).name;
    box.title = reasons[index];
    box.classList.toggle("changed", chosen[index] > 0);
    box.querySelector(".status").textContent = marked(run.statuses[index]) + (branch ? `: ${branch}` : "");
  });
  model.tasks.flatMap((task) => task.edges).forEach((edge, index) => {
    lines[index].dataset.class = which(edge.classes);
  });
  byId("verdict").dataset.status = run.status;
  byId("run-status").textContent = `Run: ${marked(run.status)}`;
  byId("run-reason").textContent = data.keys.some((key) => run.reason.startsWith(key)) ? `${run.reason}.` : `${run.reason[0].toUpperCase()}${run.reason.slice(1)}.`;
  byId("repair-set").textContent = run.repairSet.join(", ") || "none";
  renderReasons(run, reasons);
  renderDispute(run, data.models[1 - byId("rules").selectedIndex]);
  renderCommand(model);
  renderCurrent();
}

function renderReasons(run, reasons) {
  const items = run.statuses.flatMap((status, index) => {
    if (status === "SUCCESS") return [];
    const link = element("button", { type: "button", className: "link" }, data.keys[index]);
    const item = element("li", {}, link, ` ${status}: ${reasons[index]}`);
    link.dataset.show = index;
    item.dataset.status = status;
    return [item];
  });
  byId("reasons").replaceChildren(...items);
}

function renderDispute(run, otherModel) {
  const other = outcome(otherModel);
  const changes = other.statuses.flatMap((status, index) => (status === run.statuses[index] ? [] : [`${data.keys[index]} is ${status}`]));
  if (other.status !== run.status) changes.unshift(`the run is ${other.status}`);
  if (!changes.length && `${other.repairSet}` !== `${run.repairSet}`) changes.push(`the repair set is ${listing(other.repairSet, 6)}`);
  byId("dispute").hidden = !changes.length;
  byId("dispute").textContent = `By the ${otherModel.rules} rules, ${listing(changes, 5)}.`;
}

function renderCommand(model) {
  const flags = model.tasks.map((task, index) => (chosen[index] || holds(task.starts) ? choiceOf(index).flags : ""));
  byId("command").textContent = model.command + flags.join("") + data.tail;
}

function renderCurrent() {
  const box = boxes[current];
  byId("task-name").textContent = data.keys[current];
  byId("task-settings").textContent = data.settings[current];
  byId("task-reason").textContent = `${box.dataset.status}: ${box.title}.`;
  byId("choices").querySelectorAll("input").forEach((input, choice) => {
    input.checked = choice === chosen[current];
  });
}

function select(index) {
  boxes[current].removeAttribute("aria-current");
  boxes[current].tabIndex = -1;
  current = index;
  boxes[index].setAttribute("aria-current", "true");
  boxes[index].tabIndex = 0;
  const near = edges.map((edge) => edge.from === index || edge.to === index);
  const few = near.filter(Boolean).length <= 30;
  lines.forEach((line, number) => line.classList.toggle("near", few && near[number]));
  const labels = data.choices[index].map((choice, number) => {
    const input = element("input", { type: "radio", name: "choice", value: choice.name, onchange: () => choose(index, number) });
    return element("label", {}, input, ` ${choice.label}`);
  });
  byId("choices").replaceChildren(byId("choices").firstElementChild, ...labels);
  renderCurrent();
}

function choose(index, choice) {
  chosen[index] = choice;
  render();
}

function reveal(index) {
  select(index);
  if (zoom < 0.6) setZoom(1);
  boxes[index].scrollIntoView({ block: "center", inline: "center" });
  boxes[index].focus({ preventScroll: true });
}

function setZoom(value) {
  zoom = Math.min(Math.max(value, 0.1), 1.5);
  byId("canvas").style.zoom = zoom;
}

function fitting() {
  const { width, height } = byId("canvas").style;
  return Math.min((byId("view").clientWidth - 2) / parseInt(width), (byId("view").clientHeight - 2) / parseInt(height), 1.15);
}

// The nearest task in the arrow's direction, with those straight ahead preferred.
function neighbour([dx, dy]) {
  const place = (box) => [parseInt(box.style.left), parseInt(box.style.top)];
  const [x, y] = place(boxes[current]);
  let best = { index: current, cost: Infinity };
  boxes.map(place).forEach(([left, top], index) => {
    const ahead = (left - x) * dx + (top - y) * dy;
    const cost = ahead + Math.abs(dx ? (top - y) / 20 : (left - x) * 20);
    if (ahead > 0 && cost < best.cost) best = { index, cost };
  });
  return best.index;
}

boxes.forEach((box, index) => {
  box.onfocus = () => select(index);
  box.onclick = (event) => {
    const count = data.choices[index].length;
    select(index);
    choose(index, (chosen[index] + (event.shiftKey ? count - 1 : 1)) % count);
  };
});
byId("canvas").onkeydown = (event) => {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!direction) return;
  event.preventDefault();
  boxes[neighbour(direction)].focus();
};
document.querySelector("aside").onclick = ({ target: { dataset } }) => {
  if (!dataset.show) return;
  const index = Number(dataset.show);
  const choice = data.choices[index].findIndex((each) => each.name === dataset.choice);
  if (choice >= 0) {
    chosen.fill(0);
    choose(index, choice);
  }
  reveal(index);
};
byId("find").onchange = ({ target }) => {
  const partial = data.keys.findIndex((key) => key.toLowerCase().includes(target.value.trim().toLowerCase()));
  const index = data.keys.includes(target.value) ? data.keys.indexOf(target.value) : partial;
  // Later, or the Enter that ended the search would also press the task.
  if (target.value && index >= 0) setTimeout(() => reveal(index));
};
byId("reset").onclick = () => {
  chosen.fill(0);
  render();
};
byId("trace")?.addEventListener("change", ({ target }) => {
  for (const link of byId("critical-path").children) boxes[link.dataset.show].classList.toggle("critical", target.checked);
});
byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("command"));
  navigator.clipboard?.writeText(byId("command").textContent);
};
byId("rules").onchange = render;
byId("smaller").onclick = () => setZoom(zoom / 1.25);
byId("larger").onclick = () => setZoom(zoom * 1.25);
byId("fit").onclick = () => setZoom(fitting());

byId("canvas").classList.toggle("crowded", lines.length > 120);
select(0);
render();
setZoom(Math.max(fitting(), 0.65));
boxes[0].scrollIntoView({ block: "nearest", inline: "nearest" });
