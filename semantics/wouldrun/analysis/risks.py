"""The minimal sets of tasks whose failure gives a run some status."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from wouldrun.analysis.caveats import caveats
from wouldrun.analysis.model import Model
from wouldrun.analysis.space import Inputs, Space
from wouldrun.analysis.witness import Replayer, Witness
from wouldrun.deploy.plan import Plan
from wouldrun.model.job import Note
from wouldrun.model.status import RuleSet, RunStatus
from wouldrun.model.words import listing
from wouldrun.symbolic.circuit import FALSE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime, ShouldStop

MOST_WITNESSES = 100


class Risks(Struct, frozen=True, kw_only=True):
    """`witnesses` go with the first sets, one each. If not `complete`, there may be more sets."""

    job: str
    rules: RuleSet
    status: RunStatus
    size: int
    sets: list[list[str]]
    witnesses: list[Witness]
    complete: bool
    notes: list[Note]


def risks(
    plan: Plan, status: RunStatus, size: int, rules: RuleSet, parameters: Mapping[str, str], should_stop: ShouldStop
) -> Risks:
    model = Model(Space([plan], parameters), plan, rules)
    search = Search(model.space, should_stop)
    found: dict[frozenset[str], Inputs] = {}
    complete = True
    try:
        for keys, inputs in _minimal_sets(model, search, status, size):
            found[keys] = inputs
    except OutOfTime:
        complete = False
    sets = _in_order(plan, list(found))
    witnesses: list[Witness] = []
    replayer = Replayer(model)
    for keys in map(frozenset, sets[:MOST_WITNESSES]):
        if witnesses and should_stop():
            break
        inputs = found[keys]
        if len(keys) > 1:
            failures = (literal if key in keys else -literal for key, literal in search.failing.items())
            inputs = search.plainest([model.run[status], *failures], inputs)
        else:
            inputs = search.with_fewer_flips(inputs, model.run[status])
        witnesses.append(replayer.witness(inputs, lambda run: run.status is status))

    def other_answer() -> str | None:
        theirs = {keys for keys, _ in _minimal_sets(model.other, search, status, size)}
        changes = [("are also sets", theirs - found.keys()), ("are not sets", found.keys() - theirs)]
        named = [
            (verb, ("{" + ", ".join(keys) + "}" for keys in _in_order(plan, list(some))))
            for verb, some in changes
            if some
        ]
        return "; ".join(f"these {verb}: {listing(names)}" for verb, names in named) or None

    return Risks(
        job=plan.job.key,
        rules=rules,
        status=status,
        size=size,
        sets=sets,
        witnesses=witnesses,
        complete=complete,
        notes=caveats(model, search, other_answer),
    )


def _in_order(plan: Plan, sets: list[frozenset[str]]) -> list[list[str]]:
    ordered = map(plan.graph.in_definition_order, sets)
    return sorted(ordered, key=lambda keys: (len(keys), [plan.graph.index[key] for key in keys]))


def _minimal_sets(
    model: Model, shared: Search, status: RunStatus, size: int
) -> Iterator[tuple[frozenset[str], Inputs]]:
    """By size. Once a set is found its supersets are ruled out, which is what makes the later ones minimal."""
    search = Search(model.space, shared.should_stop, shared.samples)
    goal = model.run.get(status, FALSE)
    if (inputs := search.find(goal, search.at_most(0))) is not None:
        yield frozenset(), inputs
        return
    singles = []
    for key, inputs in search.single_failures(goal, search.failing) if size else ():
        singles.append(key)
        yield frozenset({key}), inputs
    for key in singles:
        search.forbid([search.failing[key]])
    for count in range(2, min(size, len(search.failing)) + 1):
        if not search.possible(goal):
            return
        while (inputs := search.find(goal, search.at_most(count))) is not None:
            keys = frozenset(model.space.outcomes_in(inputs))
            yield keys, inputs
            search.forbid([search.failing[key] for key in sorted(keys)])
