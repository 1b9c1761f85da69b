"""A scenario under one rule set: the run, then each repair."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.deploy.plan import Plan, plan_of
from wouldrun.evaluator.binding import bind_scripts, require_parameters, require_task
from wouldrun.evaluator.repair import select_for_repair
from wouldrun.evaluator.run import play_run
from wouldrun.evaluator.selection import part_of_run, turned_off, whole_run
from wouldrun.evaluator.state import Participants, RunState, Stop, World, earliest
from wouldrun.evaluator.stops import cancellation, job_timeout
from wouldrun.model.run import Run
from wouldrun.model.scenario import Scenario, Script
from wouldrun.model.status import RuleSet
from wouldrun.rules.parameters import given, job_parameters
from wouldrun.rules.references import Resolved
from wouldrun.rules.repair import selector_key


class Round(Struct, frozen=True):
    """The original run, or the run after one repair."""

    plan: Plan
    state: RunState
    run: Run


def play(plan: Plan, scenario: Scenario, rules: RuleSet) -> list[Round]:
    job, graph = plan.job, plan.graph
    scripts = bind_scripts(plan, scenario.outcomes)
    require_parameters(job, scenario.parameters, scenario.position)
    for selector in scenario.only:
        require_task(job, graph, selector_key(selector), scenario.position)
    selection = part_of_run(graph, scenario.only, scripts) if scenario.only else whole_run(graph, rules, scripts)
    parameters = job_parameters(job, given(scenario.parameters))
    stop = earliest(job_timeout(job, 0) if scenario.job_timeout else None, cancellation(scenario.cancel_run_at_ms))
    rounds = [_round(plan, scenario, rules, scripts, parameters, selection, stop, 0)]
    for number, repair in enumerate(scenario.repairs, 1):
        plan = plan_of(repair.job) if repair.job else plan
        fresh = bind_scripts(plan, repair.outcomes)
        require_parameters(plan.job, repair.parameters.keys() - parameters.keys(), repair.position)
        off = turned_off(plan.graph, scripts) | turned_off(plan.graph, fresh)
        selection = select_for_repair(plan, rounds[-1].state, rounds[-1].run, repair, off)
        overridden = job_parameters(plan.job, parameters | given(repair.parameters))
        stop = job_timeout(plan.job, 0) if scenario.job_timeout else None
        rounds.append(_round(plan, scenario, rules, fresh, overridden, selection, stop, number))
    return rounds


def _round(
    plan: Plan,
    scenario: Scenario,
    rules: RuleSet,
    scripts: Mapping[str, Script],
    parameters: Mapping[str, Resolved],
    selection: Participants,
    stop: Stop | None,
    number: int,
) -> Round:
    state = RunState(
        world=World(plan, rules, play_run),
        job=plan.job if scenario.job_timeout else replace(plan.job, timeout_ms=0),
        graph=plan.graph,
        scripts=scripts,
        parameters=parameters,
        selection=selection,
        stop=stop,
        repair_count=number,
    )
    run = state.world.clock.run(play_run(state))
    if number:
        run = replace(run, rerun=[key for key in plan.graph.tasks if key not in selection.kept])
    return Round(plan, state, run)
