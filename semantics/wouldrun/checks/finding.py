"""What a check reports."""

from enum import StrEnum

from msgspec import Struct

from wouldrun.model.source import Position


class Severity(StrEnum):
    ERROR = "error"  # the platform rejects it
    WARNING = "warning"  # it deploys, and then misbehaves
    INFO = "info"

    def at_least(self, other: "Severity") -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(other)


class Finding(Struct, frozen=True, kw_only=True):
    """`command` replays the smallest scenario that shows a finding about behaviour."""

    check: str
    severity: Severity
    job: str | None
    task_key: str | None
    file: str
    line: int
    column: int
    message: str
    fix: str
    command: str | None = None

    @property
    def position(self) -> Position:
        return Position(self.file, self.line, self.column)


class InputError(Struct, frozen=True):
    position: Position
    message: str


class Findings(Struct, frozen=True, kw_only=True):
    """`jobs` counts the jobs checked. `undecided` names those for which the budget ran out."""

    findings: list[Finding]
    jobs: int
    errors: list[InputError]
    undecided: list[str]
    unchecked_targets: list[str]
    ignored: int
    skipped: list[InputError]  # jobs that a search came across, and did not check

    @property
    def complete(self) -> bool:
        return not self.undecided
