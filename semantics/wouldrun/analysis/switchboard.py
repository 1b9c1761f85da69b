"""The rules over one job as a circuit with a switch for each choice, for a page that holds no rules itself."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from wouldrun.analysis.comparisons import unscripted_branch
from wouldrun.analysis.model import Model, Traced
from wouldrun.analysis.scripts import script_flags, setting_flags
from wouldrun.analysis.space import Space, ending, fixed_inputs
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.attempts import describe_attempts, play_attempts, scripted_steps
from wouldrun.evaluator.play import play
from wouldrun.model.durations import format_duration
from wouldrun.model.job import Dependency, Task
from wouldrun.model.scenario import Scenario, Script
from wouldrun.model.status import FAILURES, Outcome, RuleSet, RunStatus, TaskStatus
from wouldrun.rules.conditions import branch_name
from wouldrun.rules.parameters import given, job_parameters
from wouldrun.rules.reasons import ENDED, MISSING_VALUE, NO_DEPENDENCIES, PLURALS, TURNED_OFF, reason_for
from wouldrun.rules.repair import needs_repair
from wouldrun.rules.retries import policy_of
from wouldrun.rules.run_if import Edge, Verdict
from wouldrun.rules.run_status import RUN_REASONS
from wouldrun.rules.task_values import value_references
from wouldrun.symbolic.circuit import FALSE, TRUE

Data = dict[str, Any]
_LABELS = {
    Outcome.SUCCESS: "succeeds",
    Outcome.FAILURE: "fails",
    Outcome.TIMEOUT: "times out",
    Outcome.DISABLED: "is disabled",
}


class _Switched(Model):
    """A condition goes as `run` takes it, unless a switch says otherwise as `--branch` would."""

    def __init__(self, space: Space, plan: Plan, rules: RuleSet, switches: Mapping[tuple[str, bool], int]) -> None:
        self._switches = switches
        self.unswitched: dict[str, bool | None] = {}  # None: it depends on the run
        super().__init__(space, plan, rules)

    def comparison(self, task: Task) -> tuple[int, int]:
        holds, fails = super().comparison(task)
        holds = TRUE if task.key in self.open else holds
        self.unswitched[task.key] = {(TRUE, FALSE): True, (FALSE, FALSE): False}.get((holds, fails))
        true, false = self._switches[task.key, True], self._switches[task.key, False]
        return self.circuit.any((true, self.circuit.all((holds, -false)))), self.circuit.all((fails, -true, -false))


class Switchboard:
    def __init__(self, plan: Plan, rules: RuleSet, parameters: Mapping[str, str]) -> None:
        self._plan, job = plan, plan.job
        self._pinned = job_parameters(job, given(parameters))
        self._space = Space([plan], {name: value.text for name, value in self._pinned.items()}, self._offer)
        gates = (task.key for task in job.tasks if task.condition)
        self._switches = {(key, side): self._space.circuit.new_input() for key in gates for side in (True, False)}
        self._models = [_Switched(self._space, plan, each, self._switches) for each in (rules, rules.other)]
        scenario = Scenario(parameters=parameters, job_timeout=False)
        self._plain = [play(plan, scenario, model.rules)[0].run for model in self._models]
        self._parameters = parameters

    def _offer(self, task: Task, _: list[Outcome]) -> list[Outcome]:
        if task.disabled:
            return [Outcome.SUCCESS]
        unknown = task.for_each and fixed_inputs(self._plan.job, task, self._pinned) is None
        tried = [] if unknown and task.facts.iteration_count == 0 else [Outcome.FAILURE, Outcome.TIMEOUT]
        ends = (each for each in tried if ending(self._plan.job, task, each, self._pinned) in FAILURES)
        return [Outcome.SUCCESS, *ends, Outcome.DISABLED]

    def data(self) -> Data:
        job = self._plan.job
        data = {
            "choices": [list(self._choices(task)) for task in job.tasks],
            "models": [self._model(model) for model in self._models],
            "ended": ENDED,
            "plurals": PLURALS,
            # Time is no part of the circuit, so the command leaves the job's timeout out too.
            "tail": " --no-job-timeout" if job.timeout_ms else "",
        }
        return data | {"gates": self._space.circuit.gates}

    def _choices(self, task: Task) -> Iterator[Data]:
        """The first is the one that holds at the start. Its switch is 0, which stands for none."""
        key, model = task.key, self._models[0]

        def choice(name: str, label: str, switch: int, script: Script) -> Data:
            flags = shlex.join(script_flags(key, script))
            return {"name": name, "label": label, "switch": switch, "flags": f" {flags}" if flags else ""}

        if task.disabled:
            yield choice(Outcome.DISABLED, "is disabled in the definition", 0, Script())
            return
        if task.condition:
            usual = model.unswitched[key]
            guessed = key in model.open and unscripted_branch(self._plan, task, self._pinned) is None
            name = "auto" if usual is None else branch_name(usual)
            yield choice(
                name, "decides for itself" if usual is None else f"is {name}", 0, Script(branch=guessed or None)
            )
            for side in (side for side in (True, False) if side is not usual):
                yield choice(
                    branch_name(side), f"is {branch_name(side)}", self._switches[key, side], Script(branch=side)
                )
        for outcome in self._space.outcomes[key][1 if task.condition else 0 :]:
            yield choice(
                outcome, _LABELS[outcome], self._space.selectors[key].get(outcome, 0), self._script(task, outcome)
            )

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

    def _model(self, model: _Switched) -> Data:
        job, circuit = self._plan.job, model.circuit
        excluded = {key: traced.has(TaskStatus.EXCLUDED) for key, traced in model.tasks.items()}
        repaired = needs_repair(circuit, model.rules, self._plan.graph, model.ending.failed, excluded)
        deciding = {
            RunStatus.FAILED: [circuit.all((model.leaf[key], model.ending.failed[key])) for key in job.task_keys],
            RunStatus.SUCCESS_WITH_FAILURES: [model.has(key, sorted(FAILURES)) for key in job.task_keys],
        }
        return {
            "rules": model.rules,
            "command": job.command(setting_flags(job, model.rules, self._parameters)),
            "run": [
                {"status": status, "when": when, "text": RUN_REASONS[status][1], "deciding": deciding.get(status, [])}
                for status, when in model.run.items()
            ],
            "tasks": [self._task(model, task) | {"repair": repaired[task.key]} for task in job.tasks],
        }

    def _task(self, model: _Switched, task: Task) -> Data:
        traced, index = model.tasks[task.key], self._plan.graph.index
        return {
            "statuses": traced.statuses,
            "starts": traced.starts,
            "branches": {
                "true": traced.true,
                "false": model.circuit.all((traced.has(TaskStatus.SUCCESS), -traced.true)),
            }
            if task.condition
            else {},
            "edges": [
                {"from": index[edge.task_key], "classes": _as_seen(model, traced, edge)} for edge in task.depends_on
            ],
            "reasons": [reason for reason in self._reasons(model, task) if reason["when"] != FALSE],
        }

    def _reasons(self, model: _Switched, task: Task) -> Iterator[Data]:
        """The first that holds is shown. `{}` is filled from the dependencies `blamed`, or the task `about`."""
        circuit, traced, graph = model.circuit, model.tasks[task.key], self._plan.graph
        yield {"when": traced.turned_off, "text": TURNED_OFF.template}
        suppliers = model.suppliers(task)
        for supplier, reference in (
            pair for each in (task, task.body) for pair in value_references(graph, task.key, each)
        ):
            lacking = circuit.all((traced.starts, -model.tasks[supplier].has(TaskStatus.SUCCESS)))
            if supplier in suppliers:
                yield {"when": lacking, "text": MISSING_VALUE.format(reference), "about": graph.index[supplier]}
        for outcome in (Outcome.FAILURE, Outcome.TIMEOUT):
            when = circuit.all((traced.works, self._space.chosen(task.key, outcome)))
            if task.for_each and ending(self._plan.job, task, outcome, self._pinned) is TaskStatus.TIMEDOUT:
                yield {"when": when, "text": f"timed out after {format_duration(task.timeout_ms)}"}
            yield {"when": when, "text": _failure(task, outcome, model.rules)}
        unusable = "its comparison cannot be made" if task.condition else "its inputs are not a valid array"
        yield {"when": traced.has(TaskStatus.FAILED), "text": unusable}
        for verdict, when in traced.verdicts.items():
            reason = (
                reason_for(verdict, task.run_if)
                if task.depends_on or verdict is not Verdict.STARTS
                else NO_DEPENDENCIES
            )
            yield {"when": when, "text": reason.template, "blamed": sorted(reason.blamed)}


def _failure(task: Task, outcome: Outcome, rules: RuleSet) -> str:
    policy = policy_of(task.body, rules)
    attempts = play_attempts(policy, scripted_steps([outcome], [0], policy.timeout_ms), 0, None)
    text = f"{'each iteration ' if task.for_each else ''}{describe_attempts(policy, attempts)[1]}"
    hangs = outcome is Outcome.TIMEOUT and not policy.timeout_ms
    return f"{text}, though with no timeout_seconds a real attempt would hang instead" if hangs else text


def _as_seen(model: Model, traced: Traced, edge: Dependency) -> dict[Edge, int]:
    """The first class that holds is the edge's, as the task's run_if sees it."""
    classes = dict(model.classes(edge.task_key, edge.outcome))
    excused = model.circuit.all((classes.get(Edge.DISABLED, FALSE), traced.outlives))
    return {Edge.SUCCESS: model.circuit.any((classes.pop(Edge.SUCCESS, FALSE), excused))} | classes
