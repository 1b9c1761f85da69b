"""The whole answer for one scenario: the run, its repairs, its triggers and the notes on them."""

from msgspec.structs import replace

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.disputes import dispute_notes
from wouldrun.evaluator.notes import definition_notes, round_notes, scenario_notes
from wouldrun.evaluator.play import play
from wouldrun.evaluator.triggers import triggered_runs
from wouldrun.model.run import Run
from wouldrun.model.scenario import Scenario
from wouldrun.model.status import RuleSet


def simulate(plan: Plan, scenario: Scenario, rules: RuleSet) -> Run:
    rounds = play(plan, scenario, rules)
    disputes = dispute_notes(plan, scenario, rounds)
    runs = [
        replace(each.run, notes=[*disputed, *round_notes(each, rounds[:number])])
        for number, (each, disputed) in enumerate(zip(rounds, disputes, strict=True))
    ]
    run = runs[0]
    return replace(
        run,
        notes=[*definition_notes(plan), *run.notes, *scenario_notes(plan.job, scenario, run)],
        repairs=runs[1:],
        triggered_runs=triggered_runs(plan.job, run, scenario.trigger_at_ms) if scenario.trigger_at_ms else [],
    )
