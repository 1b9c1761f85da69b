// What the page says in words. Each function takes what it shows, and its links only ask for another state.

const MOST_LISTED = 12;
const link = (text, change, attributes = {}) =>
  element("button", { type: "button", class: "link", onclick: () => go(change), ...attributes }, text);
const quiet = (...text) => element("p", { class: "quiet" }, text);
const warning = (...text) => element("p", { class: "warning" }, text);
const taskIn = (frame, key) => frame.tasks.find((task) => task.key === key);
const taskLink = (frame, key) => link(key, { frame, task: taskIn(frame, key) });

// The first few, and a button for the rest, which are made only when they are asked for.
function unfolding(tag, attributes, items, make, between = "") {
  const made = (from, to) => items.slice(from, to).map((each, place) => [from + place ? between : "", make(each)]);
  const most = items.length > MOST_LISTED + 2 ? MOST_LISTED : items.length;
  const more = element("button", { type: "button", class: "link more" }, `and ${items.length - most} more`);
  const holder = element(tag === "ul" ? "li" : "span", {}, " ", more);
  const list = element(tag, attributes, made(0, most), most < items.length && holder);
  more.onclick = () => {
    const first = list.children.length - 1;
    holder.remove();
    filled(list, {}, made(most));
    (list.children[first].querySelector("button") ?? list.children[first]).focus();
  };
  return list;
}

function trailOf({ job, frame }) {
  const callers = [];
  for (let each = frame; each?.caller != null; each = job.frames[each.caller]) callers.unshift(job.frames[each.caller]);
  const nameOf = (each) => (each.prefix ? `${each.job}, started by ${each.prefix.slice(0, -1)}` : job.name);
  const above = callers.map((each) => link(nameOf(each), { frame: each, task: null }));
  if (job && data.jobs.length > 1) above.unshift(link("All jobs", freshState(null)));
  const title = !job ? `${data.jobs.length} jobs` : frame ? nameOf(frame) : job.name;
  return [above.map((each) => [each, " / "]), element("h1", { tabindex: -1 }, title)];
}

function selectedPanel(state, run) {
  const { job, frame, task } = state;
  if (!task) return [quiet("Select a task to see why it ends as it does, and to choose what it does. Looking changes nothing.")];
  const index = frame.tasks.indexOf(task);
  const { status, reason, choice, starts } = run.tasks[index];
  const options = task.choices.map((each) => {
    const onchange = () => go({ chosen: withChoice(job, state.chosen, pathOf(frame, task), each.name) });
    const input = element("input", { type: "radio", name: "choice", id: `choice-${each.name}`, checked: each === choice, onchange });
    return element("label", {}, input, each.label);
  });
  const called = data.jobs.find((each) => each.key === task.calls);
  const children = task.children.map((place) => job.frames[place]);
  const opens = children.map((child) => link(`Open ${child.job}${children[1] ? ` (${child.prefix.slice(0, -1)})` : ""}`, { frame: child, task: null }));
  const unseen = task.calls && !children.length && quiet("Its child's run is not followed here, since queues or durations can decide it. ", called && link(`Open ${called.key} alone`, freshState(called)));
  const isIdle = !(starts && run.exists) && choice.name !== "disabled";
  return [
    element("h2", { id: "task-name" }, task.key),
    element("p", { id: "task-reason" }, run.exists ? `${status}: ${reason}.` : "Its run does not start."),
    task.settings && quiet(task.settings),
    element("fieldset", {}, element("legend", {}, "What if it"), options),
    isIdle && options[1] && element("p", { id: "idle", class: isChosen(run, index) ? "warning" : "quiet" }, "It does not start in this run, so only disabling it has any effect."),
    opens[0] && element("p", {}, opens.map((each) => [each, " "])),
    unseen,
  ];
}

function foldPanel(frame, members) {
  const keys = members.map((index) => frame.tasks[index].key);
  return [
    element("h2", {}, `${keys.length} like tasks`),
    quiet("They have the same dependencies, dependents and status. Select one to take it out of the fold."),
    unfolding("p", { id: "members" }, keys, (key) => taskLink(frame, key), ", "),
  ];
}

function choicesMade(state, runs) {
  const made = runs.flatMap((run) => run.tasks.flatMap((each, index) => (isChosen(run, index) ? [[run, each, run.frame.tasks[index]]] : [])));
  const item = ([{ frame, exists }, { choice, starts }, task]) => {
    const hasEffect = exists && (starts || choice.name === "disabled");
    const chosen = withChoice(state.job, state.chosen, pathOf(frame, task), task.choices[0].name);
    const late = hasEffect && choice.limited_by && warning(`That takes time, so the timeout of ${choice.limited_by} may come first. The command shows whether it does.`);
    const words = ` ${choice.label}${hasEffect ? "" : ", with no effect, since it does not start"}. `;
    return element("li", {}, link(pathOf(frame, task), { frame, task }), words, link("Undo", { chosen }), late);
  };
  return made.length ? unfolding("ul", { id: "choices" }, made, item) : quiet("You have chosen nothing yet.");
}

function dispute([top], otherwise) {
  if (!otherwise) return null;
  const changes = otherwise.tasks.flatMap(({ status }, index) => (status === top.tasks[index].status ? [] : [`${top.frame.tasks[index].key} is ${status}`]));
  if (otherwise.status !== top.status) changes.unshift(`the run is ${otherwise.status}`);
  if (!changes.length && `${otherwise.repairSet}` !== `${top.repairSet}`) changes.push(`the repair set is ${listing(otherwise.repairSet, 6)}`);
  return changes.length > 0 && element("p", { id: "dispute", class: "warning" }, `By the ${otherwise.rules} rules, ${listing(changes, 5)}.`);
}

function runPanel(state, { runs, otherwise }, run) {
  const { frame } = run;
  const told = runs.flatMap((each) => (each.exists ? each.told : []));
  const hasFailed = runs.some((each) => each.exists && each.tasks.some(({ status }) => ["FAILED", "TIMEDOUT"].includes(status)));
  // A task that ran after a failure needs a reason as much as one that did not run.
  const notable = run.tasks.flatMap(({ status, edges }, index) => (run.exists && (status !== "SUCCESS" || edges.includes("F")) ? [index] : []));
  const isCause = (index) => ["FAILED", "TIMEDOUT"].includes(run.tasks[index].status);
  notable.sort((one, other) => isCause(other) - isCause(one));
  const reason = (index) => {
    const { status, reason } = run.tasks[index];
    return element("li", { "data-status": status }, taskLink(frame, frame.tasks[index].key), ` ${status}: ${reason}.`);
  };
  const repaired = runs[0].repairSet;
  return [
    element("h2", {}, "This run"),
    choicesMade(state, runs),
    dispute(runs, otherwise),
    element("h3", {}, "Who is told"),
    element("ul", { id: "told" }, [...new Set(told.map((each) => each.text))].map((text) => element("li", {}, text))),
    hasFailed && !told.some((each) => each.isFailure) ? warning("A task fails, and no on_failure is sent.") : !told.length && quiet("Nobody."),
    notable.length > 0 && [element("h3", {}, "Why"), unfolding("ul", { id: "reasons" }, notable, reason)],
    quiet("The leaves decide the run's status. A leaf is a task that no other depends on."),
    element("h3", {}, "Repair set"),
    repaired.length ? unfolding("p", { id: "repair-set" }, repaired, (key) => taskLink(runs[0].frame, key), ", ") : element("p", { id: "repair-set" }, "none"),
    quiet("These are the tasks that Repair run would select by default."),
  ];
}

// A whole scenario in place of the present one, with its first choice, or `key`, in view.
function scenario(job, chosen, more = {}, key = null) {
  const state = { ...freshState(job), ...more };
  for (const [path, name] of Object.entries(chosen)) state.chosen = withChoice(job, state.chosen, path, name);
  return { ...state, task: taskIn(state.frame, (key ?? [...state.chosen.keys()].at(-1) ?? "").split(/[/[]/)[0]) ?? null };
}

function findingsPanel(job) {
  const item = (each, place) => {
    const shown = each.link && link("Show it", scenario(job, each.link.chosen, { rules: each.link.rules }), { class: "link witness" });
    const task = job.frames && taskIn(job.frames[0], each.task) && taskLink(job.frames[0], each.task);
    return element(
      "details",
      { class: "finding", open: each.severity !== "info" && place < 5 },
      element("summary", {}, element("b", { class: each.severity }, each.severity), ` ${each.check}`, each.task ? ` at ${each.task}` : ""),
      element("p", {}, each.message, " ", shown),
      element("p", {}, `Fix: ${each.fix}`),
      !shown && each.command && element("pre", {}, each.command),
      quiet(each.place, task && [", at ", task]),
    );
  };
  const none = job.checked && !job.findings.length && element("p", {}, "No check found anything.");
  return element("section", {}, element("h2", {}, `Findings (${job.findings.length})`), partial(job.checked), job.findings.map(item), none);
}

const partial = (isComplete) => !isComplete && warning("The budget ran out, so this is partial. `--budget` gives it longer.");

function worstPanel(job) {
  const { worst } = job;
  const names = (id, keys, between) => unfolding("p", { id }, keys, (key) => taskLink(job.frames[0], key), between);
  const shown = worst?.chosen && link("Show this path", scenario(job, worst.chosen, { mark: "worst" }, worst.path[0]), { id: "trace" });
  return element(
    "section",
    {},
    element("h2", {}, `Worst case: ${worst?.length ?? "unknown"}`),
    partial(worst?.complete),
    worst?.path.length > 0 && [names("critical-path", worst.path, " \u2192 "), element("p", {}, shown)],
    worst?.unbounded.length > 0 && [quiet("Nothing limits how long these can take:"), names("unbounded", worst.unbounded, ", ")],
  );
}

function risksPanel(job) {
  const singles = job.risks?.singles ?? [];
  const single = ([key, chosen]) => (chosen ? link(key, scenario(job, chosen, { mark: "singles" }, key)) : element("span", {}, key));
  const none = job.risks?.needsNone ? "The run can fail even if no task is set to fail." : "No one failure fails the run.";
  return element(
    "section",
    {},
    element("h2", {}, `Single points of failure (${singles.length})`),
    partial(job.risks?.complete),
    singles.length
      ? [quiet("Any one of these can fail the run. Each link loads such a run."), unfolding("p", { id: "singles" }, singles, single, ", ")]
      : job.risks?.complete && element("p", {}, none),
  );
}

const analysesPanel = (job) => [
  findingsPanel(job),
  worstPanel(job),
  risksPanel(job),
  element("section", {}, quiet(`The last three parts range over every scenario, by the ${job.models[0].rules} rules.`), job.description && element("p", { id: "description" }, job.description)),
];

function overviewPanel(refused) {
  if (refused) return [element("pre", {}, refused.refusal), findingsPanel(refused)];
  const jobLinks = (keys) => keys.map((key, place) => [place ? ", " : "", link(key, freshState(data.jobs.find((each) => each.key === key)))]);
  const row = ({ key, overview, findings }) => {
    const problems = [...new Set(findings.filter((each) => each.severity !== "info").map((each) => each.check))];
    const cells = {
      Job: jobLinks([key]),
      Tasks: overview.tasks,
      Starts: [overview.starts, overview.calledBy[0] && [". Called by ", jobLinks(overview.calledBy)]],
      Calls: jobLinks(overview.calls),
      "Told of a failure": overview.told.join(", ") || "nobody",
      "Worst case": overview.worst,
      Findings: problems[0] && element("span", { class: "warning" }, problems.join(", ")),
    };
    return Object.entries(cells);
  };
  const rows = data.jobs.map(row);
  const head = element("tr", {}, rows[0].map(([name]) => element("th", {}, name)));
  const body = rows.map((cells) => element("tr", {}, cells.map(([name, cell]) => element("td", { "data-name": name }, cell))));
  return [partial(data.jobs.every((job) => job.checked)), element("table", {}, element("thead", {}, head), element("tbody", {}, body))];
}
