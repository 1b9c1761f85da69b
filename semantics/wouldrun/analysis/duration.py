"""How long a run can take at worst, over every scenario."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.analysis.caveats import caveats
from wouldrun.analysis.longest import PathSearch
from wouldrun.analysis.model import Model
from wouldrun.analysis.schedule import expected_schedule, schedule
from wouldrun.analysis.scripts import scripts_as_data
from wouldrun.analysis.space import Inputs, Space, fixed_inputs
from wouldrun.analysis.stretching import stretched
from wouldrun.analysis.witness import Replayer, Witness
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.play import play
from wouldrun.evaluator.worst_case import WorstCases, iteration_count, least, loop_bound
from wouldrun.model.durations import format_duration, seconds
from wouldrun.model.job import Note, Task
from wouldrun.model.scenario import Scenario, Script, overlay_all
from wouldrun.model.status import Outcome, RuleSet, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.parameters import job_parameters
from wouldrun.rules.retries import auto_optimized, policy_of
from wouldrun.symbolic.circuit import TRUE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime, ShouldStop


class TaskDuration(Struct, frozen=True, kw_only=True):
    task_key: str
    worst_case_seconds: float | None
    hang_seconds: float | None
    unbounded_because: str | None
    expected_seconds: float | None
    slack_seconds: float | None


class Duration(Struct, frozen=True, kw_only=True):
    """When not `exact`, the worst case is a proven upper bound and `lower_seconds` a witnessed lower one."""

    job: str
    rules: RuleSet
    worst_case_seconds: float | None
    exact: bool
    lower_seconds: float | None
    capped_by_job_timeout: bool
    hang_seconds: float | None
    critical_path: list[str]
    unbounded: list[str]
    expected_seconds: float | None
    expected_critical_path: list[str]
    tasks: list[TaskDuration]
    witness: Witness | None
    complete: bool
    notes: list[Note]


class Bounds:
    """The tasks' own worst cases, and the search for the run's."""

    def __init__(self, model: Model, search: Search) -> None:
        self.model, self.search, plan = model, search, model.plan
        self.parameters = job_parameters(plan.job, model.space.pinned)
        self.cases = WorstCases(plan.job.children, plan.child_graphs, model.rules)
        self.idle = {key for key, traced in model.tasks.items() if traced.has(TaskStatus.DISABLED) == TRUE}
        self.own = self.cases.of_tasks(plan.job, plan.graph, self.parameters, self.idle)
        self.cap = plan.job.timeout_ms or None
        self.weights = {key: least(bound, self.cap) or 0 for key, bound in self.own.items()}

    def unbounded(self) -> Iterator[str]:
        return (
            key
            for key, bound in self.own.items()
            if bound is None and self.search.possible(self.model.tasks[key].works)
        )

    def worst(self) -> int | None:
        if self.cap is None and any(self.unbounded()):
            return None
        longest = PathSearch(self.model, self.search, self.weights).run(self.cap)
        if not longest.finished:
            raise OutOfTime
        return least(longest.upper, self.cap)

    def why_unbounded(self, task: Task) -> str:
        if task.for_each and iteration_count(self.model.plan.job, task, self.parameters) is None:
            return "its number of iterations is unknown"
        if policy_of(task.body, self.model.rules).after_failure is None:
            return "its retries are unlimited"
        return "neither it nor the job that it starts has a bound" if task.body.child else "it has no timeout"

    def hang(self, task: Task) -> int | None:
        """The task's time when every attempt hangs."""
        if task.condition or task.key in self.idle:
            return 0
        policy = policy_of(task.body, self.model.rules)
        each = replace(policy, after_failure=policy.after_timeout).longest(policy.timeout_ms or None)
        if not task.for_each:
            return each
        return loop_bound(task, iteration_count(self.model.plan.job, task, self.parameters), each)

    def stretch(self, task: Task, last: Outcome) -> Script:
        job, graph = self.model.plan.job, self.model.plan.graph
        count = iteration_count(job, task, self.parameters) if task.for_each else None
        attempt = self.cases.of_attempt(job, graph, task, self.parameters)
        return stretched(task, policy_of(task.body, self.model.rules), attempt, count, self.weights[task.key], last)


def duration(plan: Plan, rules: RuleSet, parameters: Mapping[str, str], should_stop: ShouldStop) -> Duration:
    model = Model(Space([plan], parameters), plan, rules)
    bounds = Bounds(model, Search(model.space, should_stop))
    upper = lower = witness = None
    path: list[str] = []
    try:
        unbounded, exact = list(bounds.unbounded()), True
    except OutOfTime:
        unbounded, exact = [key for key, bound in bounds.own.items() if bound is None], False
    if bounds.cap or not unbounded:
        longest = PathSearch(model, bounds.search, bounds.weights).run(bounds.cap)
        upper = least(longest.upper, bounds.cap)
        lower, path, witness = _witnessed(bounds, bounds.search.smallest_known(*longest.literals))
        exact = lower == upper
    elif exact:
        inputs = bounds.search.smallest_known(model.tasks[unbounded[0]].works)
        scripts, played = Replayer(model).play(inputs)
        witness = Witness(scripts_as_data(scripts), None, played.status, played.statuses)
    expected = expected_schedule(plan, rules, parameters)
    slack = expected.slack(plan.graph) if expected else {}
    tasks = [
        TaskDuration(
            task_key=task.key,
            worst_case_seconds=seconds(bounds.own[task.key]),
            hang_seconds=seconds(bounds.hang(task)),
            unbounded_because=bounds.why_unbounded(task) if bounds.own[task.key] is None else None,
            expected_seconds=seconds(expected.lengths.get(task.key)) if expected else None,
            slack_seconds=seconds(slack.get(task.key)),
        )
        for task in plan.job.tasks
    ]
    return Duration(
        job=plan.job.key,
        rules=rules,
        worst_case_seconds=seconds(upper),
        exact=exact,
        lower_seconds=seconds(lower),
        capped_by_job_timeout=upper is not None and upper == bounds.cap,
        hang_seconds=seconds(_all_hang(bounds)),
        critical_path=path,
        unbounded=unbounded,
        expected_seconds=seconds(expected.length_ms) if expected else None,
        expected_critical_path=expected.critical_path if expected else [],
        tasks=tasks,
        witness=witness,
        complete=exact,
        notes=_notes(bounds, upper),
    )


def _running(bounds: Bounds, inputs: Inputs) -> list[str]:
    """The tasks that do their work in a scenario."""
    model, values = bounds.model, dict.fromkeys(inputs, 1)
    works = {key: traced.works for key, traced in model.tasks.items()}
    model.circuit.evaluate(model.circuit.cone(works.values()), values, 1)
    return [key for key, literal in works.items() if values[abs(literal)] == (literal > 0)]


def _witnessed(bounds: Bounds, inputs: Inputs) -> tuple[int, list[str], Witness]:
    """A scenario's length with every task at its worst, its critical path, and the run that takes that long."""
    model, plan = bounds.model, bounds.model.plan
    timed = schedule(plan.graph, {key: bounds.weights[key] for key in _running(bounds, inputs)})
    length = min(timed.length_ms, bounds.cap or timed.length_ms)
    outcomes = model.space.outcomes_in(inputs)
    replayer = Replayer(model)
    scripts, played = replayer.play(inputs)
    slow = (key for key in timed.critical_path if bounds.weights[key])
    stretch = {key: bounds.stretch(plan.graph.tasks[key], outcomes.get(key, Outcome.SUCCESS)) for key in slow}
    scripts = overlay_all(scripts, stretch)
    scripts = {key: scripts[key] for key in plan.graph.in_definition_order(scripts)}
    run = play(plan, Scenario(outcomes=scripts, parameters=model.space.parameters), model.rules)[0].run
    if run.duration_ms != length:
        # No script takes exactly that long, as with a billion retries that end in success.
        return (
            length,
            timed.critical_path,
            Witness(scripts_as_data(replayer.play(inputs)[0]), None, played.status, played.statuses),
        )
    statuses = {key: task.status for key, task in run.tasks.items()}
    command = replayer.command(scripts, job_timeout=True)
    return length, timed.critical_path, Witness(scripts_as_data(scripts), command, run.status, statuses)


def _all_hang(bounds: Bounds) -> int | None:
    """The run's time when every task that starts hangs, and the conditions go as they do unscripted."""
    model, plan = bounds.model, bounds.model.plan
    hangs = frozenset(node for selectors in model.space.selectors.values() for node in selectors.values())
    lengths = {key: bounds.hang(plan.graph.tasks[key]) for key in _running(bounds, hangs)}
    if None in lengths.values():
        return bounds.cap
    return least(schedule(plan.graph, {key: length or 0 for key, length in lengths.items()}).length_ms, bounds.cap)


def _notes(bounds: Bounds, upper: int | None) -> list[Note]:
    model, job = bounds.model, bounds.model.plan.job

    def other_answer() -> str | None:
        theirs = Bounds(model.other, bounds.search).worst()
        return None if theirs == upper else f"the worst case is {format_duration(theirs)}"

    serverless = any(auto_optimized(task) for each in (job, *job.children.values()) for task in each.all_tasks())
    notes = caveats(model, bounds.search, other_answer, also="RETRY-4" if serverless else None)
    by_default = [
        task.key
        for task in job.tasks
        if task.for_each
        and bounds.own[task.key] is not None
        and fixed_inputs(job, task, model.space.pinned) is None
        and fixed_inputs(job, task, bounds.parameters) is not None
    ]
    if by_default:
        text = "its length is taken from a job parameter's default. Give another with --param."
        notes.append(Note("ANALYSIS-1", f"{listing(by_default)}: {text}"))
    return notes
