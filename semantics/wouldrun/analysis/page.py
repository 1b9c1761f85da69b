"""The rules over one job as a circuit with a switch for each choice, for a page that holds no rules itself."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.plain import attempts_cause
from wouldrun.evaluator.questions import Question
from wouldrun.evaluator.scenario import play
from wouldrun.evaluator.verdicts import telling_edges
from wouldrun.explanations import causes
from wouldrun.model.cause import Cause, Why
from wouldrun.model.job import Dependency, Task
from wouldrun.model.scenario import Scenario, Script
from wouldrun.model.status import Outcome, RuleSet, RunStatus, TaskStatus, branch_name
from wouldrun.rules.parameters import given, job_parameters
from wouldrun.rules.repair import needs_repair
from wouldrun.rules.retries import policy_of
from wouldrun.rules.rule_sets import Rules
from wouldrun.rules.run_if import Edge, Verdict
from wouldrun.rules.run_status import to_blame
from wouldrun.rules.task_values import value_references
from wouldrun.rules.tasks.if_else import Result
from wouldrun.symbolic.circuit import FALSE, Assignment
from wouldrun.symbolic.commands import script_flags, setting_flags
from wouldrun.symbolic.model import Model
from wouldrun.symbolic.options import USUAL, Option, attempts_of
from wouldrun.symbolic.paths import Focus, Step
from wouldrun.symbolic.space import Scope, Space

Data = dict[str, Any]
_LABELS = {
    Outcome.SUCCESS: "succeeds",
    Outcome.FAILURE: "fails",
    Outcome.TIMEOUT: "times out",
    Outcome.DISABLED: "is disabled",
}


class PageCircuit:
    def __init__(self, plan: Plan, rules: RuleSet, parameters: Mapping[str, str]) -> None:
        self._plan, self._parameters = plan, parameters
        pinned = {name: value.text for name, value in job_parameters(plan.job, given(parameters)).items()}
        self._space = Space([plan], Scope(rules=rules, parameters=pinned), Focus(deep=False), self._offer)
        model = Model(self._space)
        self._models = [model, model.other]
        scenario = Scenario(parameters=parameters, job_timeout=False)
        self._plain = [play(plan, scenario, each.rules)[0].run for each in self._models if plan.child_graphs]
        self._usual = Assignment(self._space.circuit, ())

    def _offer(self, step: Step, possible: list[Option]) -> list[Option]:
        if step.outer.disabled:
            return [USUAL]
        if step.task.condition:
            return [USUAL, Option(branch=True), Option(branch=False), Option(Outcome.DISABLED)]
        can_fail = not step.task.for_each and (step.loop or step).length != 0
        tried = [Option(Outcome.FAILURE), Option(Outcome.TIMEOUT)] * can_fail
        ends = (
            each
            for each in tried
            if attempts_of(step, each, Rules(RuleSet.DOCUMENTED)).status is not TaskStatus.RUNNING
        )
        return [USUAL, *ends, Option(Outcome.DISABLED)]

    def data(self) -> Data:
        job = self._plan.job
        data = {
            "choices": [list(self._choices(task)) for task in job.tasks],
            "models": [self._model(model) for model in self._models],
            "ended": causes.ENDED,
            "plurals": causes.PLURALS,
            "leafTemplates": causes.LEAF_TEMPLATES,
            # Time is no part of the circuit, so the command leaves the job's timeout out too.
            "tail": " --no-job-timeout" if job.timeout_ms else "",
        }
        return data | {"gates": self._space.circuit.gates}

    def _choices(self, task: Task) -> Iterator[Data]:
        """The first is the one that holds at the start. Its switch is 0, which stands for none."""
        key, model, work = task.key, self._models[0], self._space.work[task.key]

        def choice(name: str, label: str, switch: int, script: Script) -> Data:
            flags = shlex.join(script_flags(key, script))
            return {"name": name, "label": label, "switch": switch, "flags": f" {flags}" if flags else ""}

        if task.disabled:
            yield choice(Outcome.DISABLED, "is disabled in the definition", 0, Script())
            return
        usual = None
        if task.condition and len(model.asked[key]) == 1:
            usual = next(result for result, when in model.results[key].items() if self._usual.holds(when))
        for option, switch in zip(work.options, [0, *work.inputs], strict=True):
            if option.branch is not None:
                if Result.of(option.branch) is not usual:
                    name = branch_name(option.branch)
                    yield choice(name, f"is {name}", switch, Script(branch=option.branch))
            elif not task.condition or option.fails:
                yield choice(option.outcome, _LABELS[option.outcome], switch, self._script(task, option.outcome))
            elif usual is Result.TRUE or usual is Result.FALSE:
                guessed = any(isinstance(each, Question) for each in model.asked[key])
                yield choice(usual, f"is {usual}", 0, Script(branch=usual is Result.TRUE if guessed else None))
            else:
                yield choice("auto", "decides for itself", 0, Script())

    def _script(self, task: Task, outcome: Outcome) -> Script:
        """A child run, or a long duration in `facts`, can end a task otherwise than as chosen."""
        body, child = task.body, self._plan.job.children.get(task.body.child or "")
        expected = task.facts.duration_ms or 0
        plain = all(run.tasks[task.key].status is TaskStatus.SUCCESS for run in self._plain)
        slow = expected and (0 < body.timeout_ms < expected or (task.for_each and task.timeout_ms))
        firm = slow or (child and not (plain and child.queue_enabled))
        if outcome is Outcome.DISABLED or not firm:
            return Script(results=() if outcome is Outcome.SUCCESS else (outcome,))
        return Script(results=(outcome,), durations=(0,) if slow else ())

    def _model(self, model: Model) -> Data:
        job, graph, circuit = self._plan.job, self._plan.graph, model.circuit
        repaired = needs_repair(
            circuit, model.rules, graph, {key: each.statuses for key, each in model.ending.tasks.items()}
        )

        def run(status: RunStatus, when: int) -> Data:
            blames = status not in (RunStatus.SUCCESS, RunStatus.SKIPPED)
            first, leaves = (
                (
                    [some.get(key, FALSE) for key in graph.tasks]
                    for some in to_blame(circuit, graph, model.ending, status)
                )
                if blames
                else ([], [])
            )
            return {
                "status": status,
                "when": when,
                "text": causes.RUN_TEMPLATES.get(status),
                "blamed": first,
                "leaves": leaves,
            }

        return {
            "rules": model.rules.name,
            "command": job.command(setting_flags(job, model.rules.name, self._parameters)),
            "run": [run(status, when) for status, when in model.run.items()],
            "tasks": [self._task(model, task) | {"repair": repaired[task.key]} for task in job.tasks],
        }

    def _task(self, model: Model, task: Task) -> Data:
        traced, index = model.tasks[task.key], self._plan.graph.index
        false = model.circuit.all((traced.has(TaskStatus.SUCCESS), -traced.ending.true))
        return {
            "statuses": traced.ending.statuses,
            "starts": traced.starts,
            "branches": {"true": traced.ending.true, "false": false} if task.condition else {},
            "edges": [
                {"from": index[edge.task_key], "classes": _as_seen(model, task, edge)} for edge in task.depends_on
            ],
            "reasons": [reason for reason in self._reasons(model, task) if reason["when"] != FALSE],
        }

    def _reasons(self, model: Model, task: Task) -> Iterator[Data]:
        """The first that holds is shown. `{}` is filled from the dependencies `blamed`, or the task `about`."""
        circuit, traced, graph = model.circuit, model.tasks[task.key], self._plan.graph
        step, failed = model.paths.steps[task.key].worker, traced.has(TaskStatus.FAILED)
        for supplier, reference in (
            pair for each in (task, task.body) for pair in value_references(graph, task.key, each)
        ):
            lacking = circuit.all((failed, -model.runs[""].has_value(supplier, reference)))
            yield {"when": lacking, "text": causes.MISSING_VALUE.format(reference), "about": graph.index[supplier]}
        if task.for_each:
            yield {
                "when": traced.has(TaskStatus.TIMEDOUT),
                "text": causes.reason(Cause("RETRY-3", Why.LOOP_TIMED_OUT, (task.timeout_ms,))),
            }
        for option, when in self._space.work[task.key].cases():
            if option.outcome in (Outcome.FAILURE, Outcome.TIMEOUT):
                text = causes.reason(
                    attempts_cause(policy_of(task.body, model.rules), attempts_of(step, option, model.rules))
                )
                hangs = ", though with no timeout_seconds a real attempt would hang instead" * (
                    option.outcome is Outcome.TIMEOUT and not task.body.timeout_ms
                )
                yield {
                    "when": circuit.all((traced.works, when)),
                    "text": f"{'each iteration ' * bool(task.for_each)}{text}{hangs}",
                }
        yield {
            "when": failed,
            "text": "its comparison cannot be made" if task.condition else "its inputs are not a valid array",
        }
        for verdict, when in traced.start.verdicts.items() if traced.start else ():
            text = causes.verdict_template(verdict, task.run_if, is_root=not task.depends_on)
            yield {
                "when": when,
                "text": text,
                "blamed": sorted(telling_edges(verdict, task.run_if)) if verdict is not Verdict.TURNED_OFF else [],
            }


def _as_seen(model: Model, task: Task, edge: Dependency) -> dict[Edge, int]:
    """The first class that holds is the edge's, as the task's run_if sees it."""
    classes, start = dict(model.runs[""].edge(edge)), model.tasks[task.key].start
    outlives = start.situation.supplier_disabled if start and model.rules.documented else FALSE
    excused = model.circuit.all((classes.get(Edge.DISABLED, FALSE), outlives))
    return {Edge.SUCCESS: model.circuit.any((classes.pop(Edge.SUCCESS, FALSE), excused))} | classes
