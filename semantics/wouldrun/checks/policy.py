"""What a team has decided about the checks: which count, and how much."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.checks.catalogue import SEVERITY
from wouldrun.checks.finding import Finding, Severity
from wouldrun.model.job import Job

PRODUCTION = "production"
# These are not certain enough to turn a green pipeline red unasked.
_IN_PRODUCTION = frozenset(
    {"silent-failure", "unknown-child-parameter", "shared-pipeline", "timeout-silences-handler"}
    | {"overlapping-runs", "clock-change", "fails-by-default"}
)
_IF_IT_STARTS_BY_ITSELF = frozenset({"unbounded-duration", "bypassed-gate"})


class Policy(Struct, frozen=True, kw_only=True):
    ignored: frozenset[str] = frozenset()
    selected: frozenset[str] = frozenset(SEVERITY)
    severities: Mapping[str, Severity] = {}
    is_production: bool = False
    fail_on: Severity = Severity.WARNING

    @property
    def needs_info(self) -> bool:
        """Whether a check that gives only info can decide the outcome."""
        raised = any(each is not Severity.INFO for each in self.severities.values())
        return self.is_production or raised or self.fail_on is Severity.INFO

    def graded(self, finding: Finding, job: Job | None) -> Finding:
        if finding.check in self.severities:
            return replace(finding, severity=self.severities[finding.check])
        raised = _IN_PRODUCTION | _IF_IT_STARTS_BY_ITSELF if job and job.starts_by_itself else _IN_PRODUCTION
        if self.is_production and finding.severity is Severity.INFO and finding.check in raised:
            return replace(finding, severity=Severity.WARNING)
        return finding
