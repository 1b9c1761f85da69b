// The page's state is one value, and the address holds all of it.

const WORDS = { failure: "fail", timeout: "timeout", disabled: "disable", true: "true", false: "false" };
const MARKS = ["worst", "singles"];

// `job` is null for the overview of a bundle. `frame` is the run in view, and `task` the one selected in it.
const freshState = (job) => ({
  job,
  frame: job?.frames?.[0] ?? null,
  rules: job?.models?.[0].rules ?? null,
  chosen: new Map(),
  task: null,
  mark: null,
  onlyAffected: false,
  folded: true,
});
const firstState = () => freshState(data.jobs.length > 1 ? null : data.jobs[0]);

function addressOf(state) {
  const fresh = freshState(state.job);
  const parts = [
    state.job && data.jobs.length > 1 && ["job", state.job.key],
    ...[...state.chosen].map(([path, name]) => [WORDS[name], path]),
    state.rules !== fresh.rules && ["rules", state.rules],
    state.frame !== fresh.frame && ["in", state.frame.prefix],
    state.task && ["task", state.task.key],
    state.mark && ["mark", state.mark],
    state.onlyAffected && ["show", "affected"],
    !state.folded && ["show", "unfolded"],
  ];
  return `#${new URLSearchParams(parts.filter(Boolean))}`;
}

// Null if the job has no such choice. A task's first choice is left out, so that a scenario has one address.
function withChoice(job, chosen, path, name) {
  const frame = job.frames.findLast((each) => path.startsWith(each.prefix));
  const choices = frame.tasks.find((task) => pathOf(frame, task) === path)?.choices ?? [];
  const place = choices.findIndex((each) => each.name === name);
  const changed = new Map(chosen);
  if (place > 0) changed.set(path, name);
  else changed.delete(path);
  return place < 0 ? null : changed;
}

function stateFrom(address) {
  const parts = [...new URLSearchParams(address.slice(1))];
  const order = ([word]) => ({ job: 0, in: 1 })[word] ?? 2;
  const unknown = [];
  let state = firstState();
  for (const [word, value] of parts.sort((one, other) => order(one) - order(other))) {
    const change = changeFor(state, word, value);
    if (change && Object.values(change).every((each) => each !== undefined)) state = { ...state, ...change };
    else unknown.push(value ? `${word}=${value}` : word);
  }
  return { state, unknown };
}

function changeFor({ job, frame, chosen }, word, value) {
  const named = data.jobs.find((each) => each.key === value);
  if (word === "job") return named && freshState(named);
  if (!frame) return null;
  const name = Object.keys(WORDS).find((each) => WORDS[each] === word);
  if (name) return { chosen: withChoice(job, chosen, value, name) ?? undefined };
  if (word === "rules") return { rules: job.models.find((each) => each.rules === value)?.rules };
  if (word === "in") return { frame: job.frames.find((each) => each.prefix === value) };
  if (word === "task") return { task: frame.tasks.find((each) => each.key === value) };
  if (word === "mark") return { mark: MARKS.find((each) => each === value) };
  if (word === "show") return value === "affected" ? { onlyAffected: true } : value === "unfolded" && { folded: false };
  return null;
}
