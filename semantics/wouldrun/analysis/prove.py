"""Whether a claim holds in every scenario."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from wouldrun.analysis.caveats import caveats
from wouldrun.analysis.model import Model
from wouldrun.analysis.space import Space
from wouldrun.analysis.witness import Replayer, Witness
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.binding import require_task
from wouldrun.evaluator.variation import Variation
from wouldrun.model.errors import ScenarioError
from wouldrun.model.expectation import Claim
from wouldrun.model.job import Note
from wouldrun.model.status import RuleSet
from wouldrun.symbolic.circuit import FALSE, TRUE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime, ShouldStop


class Conclusion(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    VACUOUS = "vacuous"
    UNDECIDED = "undecided"


class Proof(Struct, frozen=True, kw_only=True):
    """A refutation that is not `complete` stands, but its counterexample may not be the smallest."""

    job: str
    rules: RuleSet
    claim: str
    verdict: Conclusion
    counterexample: Witness | None
    instead: str | None  # what the counterexample gives in place of `then`
    complete: bool
    notes: list[Note]

    def __bool__(self) -> bool:
        """So that a bare `assert` cannot pass by mistake."""
        return self.verdict is Conclusion.PROVED


def prove(
    plan: Plan, when: Claim, then: Claim, rules: RuleSet, parameters: Mapping[str, str], should_stop: ShouldStop
) -> Proof:
    if not then.tasks and then.run is None:
        raise ScenarioError("there is nothing to prove: 'then' names no task and not the run", then.position)
    for claim in (when, then):
        for key, _ in claim.tasks:
            require_task(plan.job, plan.graph, key, claim.position)
    model = Model(Space([plan], parameters), plan, rules)
    search = Search(model.space, should_stop)
    witness = instead = None
    try:
        verdict = _verdict(model, search, when, then)
    except OutOfTime:
        verdict = Conclusion.UNDECIDED
    if verdict is Conclusion.REFUTED:
        inputs = search.smallest_known(_literal(model, when), -_literal(model, then))
        witness = Replayer(model).witness(inputs, lambda run: not _breaches(when, run) and bool(_breaches(then, run)))
        instead = " and ".join(_breaches(then, Variation(witness.status, witness.task_statuses, {})))

    def other_answer() -> str | None:
        theirs = _verdict(model.other, search, when, then)
        return None if theirs is verdict else f"the claim is {theirs}"

    return Proof(
        job=plan.job.key,
        rules=rules,
        claim=f"when {when.wording}, {then.wording}" if when.wording else then.wording,
        verdict=verdict,
        counterexample=witness,
        instead=instead,
        complete=verdict is not Conclusion.UNDECIDED and not search.cut_short,
        notes=caveats(model, search, other_answer),
    )


def _verdict(model: Model, search: Search, when: Claim, then: Claim) -> Conclusion:
    premise = _literal(model, when)
    if search.possible(premise, -_literal(model, then)):
        return Conclusion.REFUTED
    return Conclusion.PROVED if search.possible(premise) else Conclusion.VACUOUS


def _literal(model: Model, claim: Claim) -> int:
    run = TRUE if claim.run is None else model.circuit.any(model.run.get(status, FALSE) for status in sorted(claim.run))
    return model.circuit.all((run, *(model.has(key, sorted(statuses)) for key, statuses in claim.tasks)))


def _breaches(claim: Claim, run: Variation) -> list[str]:
    wrong = [f"{key} is {run.statuses[key]}" for key, statuses in claim.tasks if run.statuses[key] not in statuses]
    return wrong if claim.run is None or run.status in claim.run else [*wrong, f"the run is {run.status}"]
