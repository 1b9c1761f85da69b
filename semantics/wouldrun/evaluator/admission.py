"""A task whose dependencies have all ended: does it start, and if not, what is it?"""

from msgspec.structs import replace

from wouldrun.evaluator.state import Ended, RunState, not_started
from wouldrun.evaluator.work import Start, stopped_before_start
from wouldrun.model.job import Task
from wouldrun.model.scenario import UNSCRIPTED
from wouldrun.model.status import HANDLERS, RunIf, TaskStatus
from wouldrun.rules.disabling import outlives_its_supplier
from wouldrun.rules.reasons import TURNED_OFF, reason_for, what_they_did
from wouldrun.rules.run_if import SKIPPED_AS, Edge, Verdict
from wouldrun.rules.starting import Decision, decide_start
from wouldrun.rules.task_values import control_suppliers


def admit(state: RunState, task: Task) -> Start | Ended:
    at: int | None = state.start_ms
    cut = False
    for key in state.graph.parents[task.key]:
        parent = state.ended[key]
        at = None if at is None or parent.at_ms is None else max(at, parent.at_ms)
        cut = cut or parent.cut
    if left_out := _left_out(state, task):
        return replace(left_out, at_ms=at, cut=cut)
    if at is None:
        waits = [state.ended[key].run for key in state.graph.parents[task.key] if state.ended[key].at_ms is None]
        reason = f"waits for ever: {what_they_did((run.task_key, run.status, None) for run in waits)}"
        return Ended(not_started(task.key, TaskStatus.BLOCKED, "RUNIF-1", reason), None)
    if cut and state.stop:
        if state.stop.rule == "TIME-4" and task.run_if in (*HANDLERS, RunIf.ALL_DONE):
            text = "nothing is assumed to start once a run is canceled. Handlers and cleanups may still run."
            state.remark("TIME-4a", task.key, text)
        return stopped_before_start(task.key, state.stop)
    decision = _decide(state, task)
    verdict, rule, reason = decision.verdict, decision.rule, decision.reason
    if verdict is Verdict.STARTS:
        return Start(task, state.scripts.get(task.key, UNSCRIPTED), at, state.stop, rule, reason)
    return Ended(not_started(task.key, SKIPPED_AS[verdict], rule, reason), at)


def _left_out(state: RunState, task: Task) -> Ended | None:
    """A task whose part was settled before the run began."""
    key, selection = task.key, state.selection
    if key in selection.kept and key in selection.earlier:
        earlier = selection.earlier[key]
        run = replace(
            not_started(key, earlier.run.status, "REPAIR-2", "is not part of this repair"),
            branch=earlier.run.branch,
            iterations=earlier.run.iterations,
        )
        return Ended(run, None, script=earlier.script)
    if key in selection.unselected:
        return Ended(not_started(key, TaskStatus.DISABLED, "PART-2", "is not selected in this partial run"), None)
    if key in selection.turned_off:
        return Ended(not_started(key, TaskStatus.DISABLED, TURNED_OFF.rule, TURNED_OFF.template), None)
    if selection.disabled and not selection.disabled.isdisjoint(control_suppliers(state.graph, task)):
        state.world.disputed["DIS-3"] = None
    if key in selection.disabled:
        reason = reason_for(Verdict.DISABLED, task.run_if)
        parents = (
            (parent, TaskStatus.DISABLED, None) for parent in state.graph.parents[key] if parent in selection.disabled
        )
        return Ended(
            not_started(key, TaskStatus.DISABLED, reason.rule, reason.template.format(what_they_did(parents))), None
        )
    return None


def _decide(state: RunState, task: Task) -> Decision:
    selection, rules = state.selection, state.world.rules
    upstream = [
        (state.ended[edge.task_key].run, edge.outcome)
        for edge in task.depends_on
        if edge.task_key not in selection.unselected
    ]
    outlives = outlives_its_supplier(state.graph, rules, task, selection.disabled)
    decision = decide_start(rules, task, upstream, forced=task.key in selection.forced, outlives=outlives)
    if decision.disputed:
        state.world.disputed[decision.rule] = None
    _remark_on(state, task, decision)
    return decision


def _remark_on(state: RunState, task: Task, decision: Decision) -> None:
    """The corners in which the verdict rests on an assumption, or goes beyond a guide."""
    key, verdict, edges = task.key, decision.verdict, decision.edges
    classes = {edge for edge, _ in edges}
    if Edge.UNMATCHED in classes:
        unmatched = {run.task_key for edge, run in edges if edge is Edge.UNMATCHED}
        if any(edge is Edge.SUCCESS and run.task_key in unmatched for edge, run in edges):
            text = "depending on both outcomes of one If/else is assumed to be allowed. It may be rejected."
            state.remark("COND-6", key, text)
        elif SKIPPED_AS.get(verdict) is not TaskStatus.EXCLUDED:
            text = (
                "it is on a branch not taken, but has other dependencies, so its run_if decides, as real runs "
                "show. The study guides say that a task on that branch is Excluded."
            )
            state.remark("COND-5", key, text)
    if verdict is Verdict.UPSTREAM_FAILED and Edge.CANCELED in classes:
        first = {
            wanted: min(state.ended[run.task_key].at_ms or 0 for edge, run in edges if edge is wanted)
            for wanted in (Edge.FAILED, Edge.CANCELED)
        }
        if first[Edge.CANCELED] <= first[Edge.FAILED]:
            text = "a failure is assumed to outrank a cancel. If the first to end decides, it is UPSTREAM_CANCELED."
            state.remark("RUNIF-7", key, text)
    if Edge.DISABLED in classes and verdict not in (Verdict.STARTS, Verdict.DISABLED):
        text = "a disabled dependency beside one that rules it out is assumed not to disable it. It may be DISABLED."
        state.remark("DIS-2a", key, text)
    if state.selection.unselected and verdict is not Verdict.STARTS:
        text = "run_if is assumed to hold between selected tasks. The guide says that every selected task runs."
        state.remark("PART-3", key, text)
