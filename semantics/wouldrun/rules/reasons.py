"""The words for each verdict. They are templates, so that the HTML page can fill them in as well."""

from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from wouldrun.model.status import RunIf, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.run_if import Edge, Verdict

ENDED = {
    TaskStatus.SUCCESS: "succeeded",
    TaskStatus.FAILED: "failed",
    TaskStatus.TIMEDOUT: "timed out",
    TaskStatus.CANCELED: "was canceled",
    TaskStatus.EXCLUDED: "was excluded",
    TaskStatus.UPSTREAM_FAILED: "is upstream failed",
    TaskStatus.UPSTREAM_CANCELED: "is upstream canceled",
    TaskStatus.DISABLED: "is disabled",
    TaskStatus.RUNNING: "never ends",
    TaskStatus.BLOCKED: "never starts",
}
PLURALS = {
    did: did.replace("was ", "were ").replace("is ", "are ").replace("ends", "end").replace("starts", "start")
    for did in (*ENDED.values(), "was true", "was false")
}


class Reason(Struct, frozen=True):
    """`{}` in the template stands for what the dependencies of the `blamed` classes did."""

    rule: str
    template: str
    blamed: frozenset[Edge] = frozenset(Edge)


NO_DEPENDENCIES = Reason("RUNIF-1", "has no dependencies")
TURNED_OFF = Reason("DIS-1", "is disabled")
MISSING_VALUE = "needs {}, which was never set: "


def what_they_did(tasks: Iterable[tuple[str, TaskStatus, str | None]]) -> str:
    """From each task's key, status and branch: `a and b succeeded, c failed`."""
    groups: dict[str, dict[str, None]] = {}
    for key, status, branch in tasks:
        groups.setdefault(f"was {branch}" if branch else ENDED[status], {})[key] = None
    return ", ".join([f"{listing(keys)} {PLURALS[did] if len(keys) > 1 else did}" for did, keys in groups.items()])


@cache
def reason_for(verdict: Verdict, run_if: RunIf) -> Reason:
    unmet = f"needs {run_if.label}, but {{}}"
    match verdict:
        case Verdict.STARTS:
            telling = {RunIf.AT_LEAST_ONE_FAILED: frozenset({Edge.FAILED, Edge.CANCELED})}
            return Reason("RUNIF-4", f"{run_if.label} is met: {{}}", telling.get(run_if, frozenset(Edge)))
        case Verdict.DISABLED:
            return Reason("DIS-2", unmet, frozenset({Edge.DISABLED}))
        case Verdict.IDLE_ROOT:
            return Reason("RUNIF-8", f"needs {run_if.label}, but has no dependency that could fail")
        case Verdict.ALL_EXCLUDED:
            return Reason("RUNIF-3", "no path to it was taken: {}")
        case Verdict.UPSTREAM_FAILED:
            return Reason("RUNIF-4", unmet, frozenset({Edge.FAILED}))
        case Verdict.UPSTREAM_CANCELED:
            return Reason("RUNIF-4", unmet, frozenset({Edge.CANCELED}))
        case Verdict.UNMET if run_if is RunIf.ALL_SUCCESS:
            return Reason("RUNIF-4", unmet, frozenset({Edge.EXCLUDED, Edge.UNMATCHED}))
        case Verdict.UNMET if run_if is RunIf.ALL_FAILED:
            return Reason("RUNIF-4", unmet, frozenset({Edge.SUCCESS, Edge.EXCLUDED}))
        case Verdict.UNMET:
            return Reason("RUNIF-4", unmet)
