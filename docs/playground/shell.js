// A thin shell. The worker has the answers, and the address has the job and the scenario that is being tried on it.

const byId = (id) => document.getElementById(id);
const source = byId("source");
const worker = new Worker("worker.js", { type: "module" });
const examples = await (await fetch("examples.json")).json();
const waiting = new Map(); // the latest request of each kind
let underWay, view = "", typing;

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

function ask(kind, request) {
  waiting.set(kind, request);
  if (!underWay) next();
}

function next() {
  [underWay] = waiting;
  if (underWay) {
    waiting.delete(underWay[0]);
    worker.postMessage(underWay[1]);
  }
  const isFirst = !byId("findings").firstChild;
  byId("progress").textContent = !underWay ? "" : isFirst ? "Starting Python in your browser. This takes a few seconds." : "Working it out.";
}

worker.onerror = () => showError("This browser could not start the playground's Python.");
worker.onmessage = ({ data }) => {
  if (data.quiz) embed("exam", data.quiz);
  else if (!waiting.has("job")) showAnswer(data);
  next();
};

function embed(id, html, hash = "") {
  const frame = Object.assign(document.createElement("iframe"), { title: id === "exam" ? "The quiz" : "The job" });
  URL.revokeObjectURL(byId(id).firstChild?.src.split("#")[0]);
  frame.src = URL.createObjectURL(new Blob([html], { type: "text/html" })) + hash;
  byId(id).replaceChildren(frame);
  return frame;
}

function goToLine(line) {
  const lines = source.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  source.focus();
  source.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  source.scrollTop = ((line - 3) * source.scrollHeight) / lines.length;
}

function showError(message) {
  const line = Number(/job\.\w+:(\d+)/.exec(message)?.[1]);
  byId("error").hidden = !message;
  byId("error").firstChild.textContent = message.replace(/job\.\w+:(\d+):(\d+)/g, "Line $1, column $2").replace(/^job\.\w+: /, "");
  byId("to-line").hidden = !line;
  byId("to-line").onclick = () => goToLine(line);
  byId("output").classList.toggle("stale", Boolean(message));
}

function showAnswer({ page, table, findings, error = "" }) {
  showError(error);
  const order = ({ severity }) => ["error", "warning", "info"].indexOf(severity);
  const items = findings.sort((one, other) => order(one) - order(other)).map((each) => {
    const line = Object.assign(element("button", `Line ${each.line}`), { onclick: () => goToLine(each.line) });
    return element("article", "", line, " ", element("b", `${each.severity}: ${each.check}`), element("p", each.message), element("p", `Fix: ${each.fix}`));
  });
  byId("findings").replaceChildren(...(items.length ? items : [element("p", error ? "The job cannot be read." : "No check found anything.")]));
  document.querySelector("[data-tab=findings]").textContent = `Findings (${findings.length})`;
  if (!page) return;
  byId("table").innerHTML = table; // made by wouldrun, which escapes the job's text
  // The page is drawn to the size that it finds, so it has to be in sight.
  if (byId("page").hidden) pending = page;
  else showPage(page);
}

let pending;

function showPage(page) {
  const frame = embed("page", page, view && `#${view}`);
  pending = null;
  frame.onload = () =>
    frame.contentWindow.addEventListener("hashchange", () => {
      view = frame.contentWindow.location.hash.slice(1);
      keepAddress();
    });
}

function showTab(name) {
  for (const tab of byId("tabs").children) {
    tab.setAttribute("aria-pressed", tab.dataset.tab === name);
    byId(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  }
  if (name === "page" && pending) showPage(pending);
  if (name === "quiz" && !byId("exam").firstChild) newQuiz();
}

const newQuiz = () => ask("quiz", { seed: Math.floor(Math.random() * 100000) });
const keepAddress = () => history.replaceState(null, "", `#${new URLSearchParams({ job: source.value, ...(view && { view }) })}`);

function edited() {
  view = "";
  keepAddress();
  ask("job", { text: source.value });
}

function followAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const isDamaged = location.hash.length > 1 && !parts.has("job");
  source.value = parts.get("job") ?? `${isDamaged ? "# The address holds no job, so here is an example.\n" : ""}${Object.values(examples)[0]}`;
  view = parts.get("view") ?? "";
  ask("job", { text: source.value });
}

byId("examples").append(...Object.keys(examples).map((name) => element("option", name)));
byId("examples").onchange = ({ target }) => {
  source.value = examples[target.value];
  target.value = "";
  edited();
};
source.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(edited, 350);
};
byId("tabs").onclick = ({ target }) => target.dataset.tab && showTab(target.dataset.tab);
byId("new-quiz").onclick = newQuiz;
addEventListener("hashchange", followAddress);
showTab("page");
followAddress();
