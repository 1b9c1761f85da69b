"""Whether a task starts, given how its dependencies ended, and what it is if it does not."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from itertools import combinations

from wouldrun.model.status import HANDLERS, RuleSet, RunIf, TaskStatus
from wouldrun.rules.logic import BOOLEANS, Bit, Logic


class Edge(StrEnum):
    """RUNIF-2: how a dependency looks from the task that waits for it."""

    SUCCESS = "S"
    FAILED = "F"
    CANCELED = "C"
    EXCLUDED = "X"
    UNMATCHED = "N"
    DISABLED = "D"


class Verdict(StrEnum):
    STARTS = "starts"
    DISABLED = "disabled"
    IDLE_ROOT = "idle root"
    ALL_EXCLUDED = "all excluded"
    UPSTREAM_FAILED = "upstream failed"
    UPSTREAM_CANCELED = "upstream canceled"
    UNMET = "unmet"


RUNS = "RUNS"  # stands beside the statuses of skipped tasks, for one that starts
SKIPPED_AS = {
    Verdict.DISABLED: TaskStatus.DISABLED,
    Verdict.IDLE_ROOT: TaskStatus.EXCLUDED,
    Verdict.ALL_EXCLUDED: TaskStatus.EXCLUDED,
    Verdict.UPSTREAM_FAILED: TaskStatus.UPSTREAM_FAILED,
    Verdict.UPSTREAM_CANCELED: TaskStatus.UPSTREAM_CANCELED,
    Verdict.UNMET: TaskStatus.EXCLUDED,
}
EDGE_OF = {
    TaskStatus.SUCCESS: Edge.SUCCESS,
    TaskStatus.FAILED: Edge.FAILED,
    TaskStatus.TIMEDOUT: Edge.FAILED,
    TaskStatus.UPSTREAM_FAILED: Edge.FAILED,
    TaskStatus.CANCELED: Edge.CANCELED,
    TaskStatus.UPSTREAM_CANCELED: Edge.CANCELED,
    TaskStatus.EXCLUDED: Edge.EXCLUDED,
    TaskStatus.DISABLED: Edge.DISABLED,
}
FAILED_OR_CANCELED = frozenset(status for status, edge in EDGE_OF.items() if edge in (Edge.FAILED, Edge.CANCELED))


def edge_class(status: TaskStatus, branch: str | None, wanted: str | None) -> Edge:
    """`wanted` is the outcome that the dependency names, and `branch` the one that the If/else gave."""
    edge = EDGE_OF[status]
    if wanted is not None and edge in (Edge.SUCCESS, Edge.EXCLUDED) and branch != wanted:
        return Edge.UNMATCHED
    return edge


def disables(logic: Logic[Bit], run_if: RunIf, some_disabled: Bit, some_enabled: Bit) -> Bit:
    """DIS-2: whether disabled dependencies alone put the condition out of reach."""
    if run_if is RunIf.ALL_DONE:
        return logic.any(())
    if run_if in (RunIf.ALL_SUCCESS, RunIf.ALL_FAILED):
        return some_disabled
    return logic.all((some_disabled, logic.not_(some_enabled)))


def decide_root(rules: RuleSet, run_if: RunIf) -> Verdict:
    """RUNIF-8: a task with no dependencies."""
    return Verdict.IDLE_ROOT if rules is RuleSet.OBSERVED and run_if in HANDLERS else Verdict.STARTS


def decide(logic: Logic[Bit], rules: RuleSet, run_if: RunIf, some: Mapping[Edge, Bit]) -> dict[Verdict, Bit]:
    """RUNIF-3, -4, -6 and -7, for a task that DIS-2 spares.

    `some` says which classes of edge occur. Exactly one verdict holds.
    """
    all_, any_, not_ = logic.all, logic.any, logic.not_
    success, excluded, failed = some[Edge.SUCCESS], some[Edge.EXCLUDED], some[Edge.FAILED]
    bad = any_((failed, some[Edge.CANCELED]))
    idle = any_((excluded, some[Edge.UNMATCHED]))
    live = any_((success, bad, some[Edge.DISABLED], not_(idle)))
    if rules is RuleSet.DOCUMENTED:
        success, excluded = any_((success, excluded)), any_(())
    match run_if:
        case RunIf.ALL_SUCCESS:
            met = not_(any_((bad, excluded, some[Edge.UNMATCHED])))
        case RunIf.AT_LEAST_ONE_SUCCESS:
            met = success
        case RunIf.NONE_FAILED:
            met = not_(bad)
        case RunIf.ALL_DONE:
            met = all_(())
        case RunIf.AT_LEAST_ONE_FAILED:
            met = bad
        case RunIf.ALL_FAILED:
            met = not_(success)
    inherits = any_(()) if run_if in HANDLERS else all_((not_(met), bad))
    return {
        Verdict.STARTS: all_((live, met)),
        Verdict.ALL_EXCLUDED: not_(live),
        Verdict.UPSTREAM_FAILED: all_((inherits, failed)),
        Verdict.UPSTREAM_CANCELED: all_((inherits, not_(failed))),
        Verdict.UNMET: all_((live, not_(met), not_(inherits))),
    }


@cache
def verdict_for(rules: RuleSet, run_if: RunIf, edges: frozenset[Edge]) -> Verdict:
    """The decision for one scenario, DIS-2 first. `edges` are the classes that occur."""
    if not edges:
        return decide_root(rules, run_if)
    if disables(BOOLEANS, run_if, Edge.DISABLED in edges, edges != {Edge.DISABLED}):
        return Verdict.DISABLED
    verdicts = decide(BOOLEANS, rules, run_if, {edge: edge in edges for edge in Edge})
    return next(verdict for verdict, holds in verdicts.items() if holds)


@cache
def is_undisputed(run_if: RunIf) -> bool:
    """Whether the two rule sets agree on it, for a task with dependencies."""
    mixes = (frozenset(edges) for size in range(len(Edge)) for edges in combinations(Edge, size + 1))
    return all(len({verdict_for(rules, run_if, edges) for rules in RuleSet}) == 1 for edges in mixes)


def survives_disabling(logic: Logic[Bit], rules: RuleSet, supplier_disabled: Bit) -> Bit:
    """DIS-3: whether an If/else or For each task reads its disabled dependencies as successes, and so fails."""
    return supplier_disabled if rules is RuleSet.DOCUMENTED else logic.any(())
