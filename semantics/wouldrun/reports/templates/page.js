// Everything on the page is drawn from `state`, and `go` is the only way to change it.

let state, runs;
let placeInOverview = 0;
const usualRuns = new Map();
const fill = (id, children) => byId(id).replaceChildren(...element("div", {}, children).childNodes);

// A change to the scenario, the job or the run in view is a step that Back undoes. A look is not.
function go(change) {
  const next = { ...state, ...change };
  const step = (each) => addressOf({ ...each, task: null });
  const isStep = step(next) !== step(state);
  show(next, []);
  if (isStep) location.hash = addressOf(next);
  else location.replace(location.href.split("#")[0] + addressOf(next));
}

function followAddress() {
  if (state && (location.hash || "#") === addressOf(state)) return;
  const { state: next, unknown } = stateFrom(location.hash);
  show(next, unknown);
}

function show(next, unknown) {
  const before = state;
  const [focused, scrolled] = [document.activeElement, scrollY];
  state = next;
  byId("trouble").hidden = !unknown.length;
  byId("trouble").textContent = `The address has ${listing(unknown.map((each) => `"${each.slice(0, 80)}"`))}, which this page does not know. The rest is shown.`;
  if (state.job !== before?.job || state.frame !== before.frame) fill("trail", trailOf(state));
  byId("job").hidden = byId("verdict").hidden = !state.frame;
  byId("overview").hidden = Boolean(state.frame);
  if (state.frame) showRun(before);
  else fill("overview", overviewPanel(state.job));
  if (before && state.job !== before.job) {
    if (!before.job) placeInOverview = scrolled;
    scrollTo(0, state.job ? 0 : placeInOverview);
  }
  // What had the focus may have been drawn again, or be gone.
  if (before && focused !== document.body && !focused.checkVisibility()) {
    const again = (focused.id && byId(focused.id)) || (state.frame && boxWith(state.task)?.node) || document.querySelector("h1");
    again.focus({ preventScroll: true });
  }
}

function showRun(before) {
  const { job, frame } = state;
  const outcome = outcomeOf(job, state);
  const place = job.frames.indexOf(frame);
  const name = `${data.jobs.indexOf(job)} ${state.rules}`;
  if (!usualRuns.has(name)) usualRuns.set(name, outcomeOf(job, { ...state, chosen: new Map() }).runs);
  runs = outcome.runs;
  const [run, usual] = [runs[place], usualRuns.get(name)[place]];
  if (job !== before?.job) {
    fill("analyses", analysesPanel(job));
    fill("rules", job.models.map((each) => element("option", {}, each.rules)));
  }
  if (frame !== before?.frame) byId("search").reset();
  showVerdict(run);
  fill("this-run", runPanel(state, outcome, run));
  fill("selected", selectedPanel(state, run));
  const affected = frame.tasks.filter((_, index) => isAffected(run, usual, index)).length;
  byId("command").textContent = outcome.command;
  byId("copied").textContent = "";
  byId("rules").value = state.rules;
  byId("affected").checked = state.onlyAffected;
  byId("affected-count").textContent = `Only the ${affected} affected`;
  byId("affected-label").hidden = !affected && !state.onlyAffected;
  byId("fold").checked = state.folded;
  showGraph(before, run, usual, affected);
  byId("fold-label").hidden = state.folded && graph.boxes.every((box) => box.members.length === 1);
}

function showVerdict(run) {
  const [top] = runs;
  const isKey = top.frame.tasks.some((task) => top.reason.startsWith(task.key));
  const hiding = runs.slice(1).filter((each) => each.exists && each.status === "SUCCESS_WITH_FAILURES");
  const hidden = hiding.length ? ` A task did fail in the run of ${listing(hiding.map((each) => each.frame.prefix.slice(0, -1)))}, which counts as a success.` : "";
  const child = run === top ? hidden : run.exists ? ` This child's run is ${run.status}: ${run.reason}.` : " This child's run does not start.";
  byId("verdict").dataset.status = top.status;
  byId("run-status").textContent = `Run: ${signed(top.status)}`;
  byId("run-reason").textContent = `${isKey ? top.reason : top.reason[0].toUpperCase() + top.reason.slice(1)}.${child}`;
}

function showGraph(before, run, usual, affected) {
  const { job, frame, task, mark } = state;
  const keys = frame.prefix ? [] : mark === "worst" ? job.worst?.path : mark && job.risks?.singles.map(([key]) => key);
  const old = frame === graph.frame && boxWith(task);
  const was = old && onScreen(old);
  const hasMoved = drawGraph({ ...state, onlyAffected: state.onlyAffected && affected > 0 }, run, usual, new Set(keys));
  const box = boxWith(task);
  const isNewView = frame !== before?.frame || state.onlyAffected !== before.onlyAffected;
  if (isNewView || (hasMoved && !was)) fit(true);
  else if (hasMoved) hold(box, was);
  if (box && (isNewView || task !== before.task)) reveal(box);
}

// A fold is only looked into, so it has no place in the state.
function select(box) {
  if (box.members.length === 1) return go({ task: state.frame.tasks[box.members[0]] });
  go({ task: null });
  const fold = boxWith(state.frame.tasks[box.members[0]]);
  fill("selected", foldPanel(state.frame, fold.members));
  reveal(fold);
  fold.node.focus({ preventScroll: true });
}

// Exact matches first, then those that start so.
function matches() {
  const wanted = byId("find").value.trim().toLowerCase();
  const rank = ({ key }) => [key.toLowerCase() === wanted, key.toLowerCase().startsWith(wanted), true].indexOf(true);
  return wanted ? state.frame.tasks.filter(({ key }) => key.toLowerCase().includes(wanted)).sort((one, other) => rank(one) - rank(other)) : [];
}

function showMatch(found, place) {
  const isAsked = byId("find").value.trim() !== "";
  byId("matches").textContent = found.length ? `${place + 1} of ${found.length}` : isAsked ? "No task matches" : "";
  byId("next").hidden = found.length < 2;
  if (found.length) go({ task: found[place] });
}

function zoom(factor) {
  const boxes = [boxWith(state.task), ...graph.boxes.filter((box) => box.node.dataset.choice)];
  const anchor = boxes.find((box) => box && isInSight(box));
  zoomAt(anchor ? onScreen(anchor) : middle(), factor);
}

async function copy() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copied").textContent = "Copied";
  } catch {
    byId("copied").textContent = "Selected: press Ctrl+C";
  }
}

function onKey(event) {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const { job, frame, task, chosen } = state;
  if (!frame || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#find, select")) return;
  if (direction && !event.target.matches("input, aside *")) {
    const from = graph.boxes.find((box) => box.node === event.target) ?? boxWith(task);
    select(from ? neighbour(from, direction) : graph.boxes[0]);
    boxWith(state.task)?.node.focus({ preventScroll: true });
  } else if (event.key === "/") byId("find").focus();
  else if (event.key.toLowerCase() === "f" && task) {
    const path = pathOf(frame, task);
    go({ chosen: withChoice(job, chosen, path, chosen.get(path) === "failure" ? task.choices[0].name : "failure") ?? chosen });
  } else return;
  event.preventDefault();
}

byId("canvas").onclick = ({ target }) => {
  const box = graph.boxes.find((each) => each.node.contains(target));
  if (box) select(box);
};
byId("find").oninput = () => showMatch(matches(), 0);
byId("search").onreset = () => (byId("matches").textContent = "");
byId("search").onsubmit = (event) => {
  const found = matches();
  event.preventDefault();
  showMatch(found, (found.indexOf(state.task) + 1) % found.length);
};
byId("reset").onclick = () => go(freshState(state.job));
byId("rules").onchange = ({ target }) => go({ rules: target.value });
byId("affected").onchange = ({ target }) => go({ onlyAffected: target.checked });
byId("fold").onchange = ({ target }) => go({ folded: target.checked });
byId("smaller").onclick = () => zoom(1 / 1.25);
byId("larger").onclick = () => zoom(1.25);
byId("fit").onclick = () => fit(false);
byId("copy").onclick = copy;
// On a phone the graph is above the lists, and out of sight of whoever follows one of their links.
document.querySelector("aside").addEventListener("click", ({ target }) => {
  if (target.matches(".link:not(.more)")) byId("stage").scrollIntoView({ block: "nearest" });
});
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
// Going back to this page may restore its controls to what they once were.
addEventListener("pageshow", ({ persisted }) => persisted && show(state, []));
followAddress();
