"""What a scenario file claims."""

from collections.abc import Mapping

from msgspec import Struct

from wouldrun.model.job import Job
from wouldrun.model.scenario import Scenario
from wouldrun.model.source import Position
from wouldrun.model.status import RuleSet, RunStatus, TaskStatus


class Expected(Struct, frozen=True):
    """One value to compare. `path` is its place under `expect`, such as ("tasks", "load")."""

    path: tuple[str, ...]
    value: object
    position: Position


class Claim(Struct, frozen=True):
    """One side of a property: every task listed, and the run, has one of its statuses."""

    tasks: tuple[tuple[str, frozenset[TaskStatus]], ...] = ()
    run: frozenset[RunStatus] | None = None
    wording: str = ""
    position: Position | None = None


class Property(Struct, frozen=True, kw_only=True):
    name: str
    when: Claim
    then: Claim
    rules: RuleSet | None = None
    parameters: Mapping[str, str] = {}
    position: Position


class Case(Struct, frozen=True, kw_only=True):
    """A named scenario, with what is expected of the run and then of each repair."""

    name: str
    description: str
    rules: RuleSet | None
    scenario: Scenario
    expected: tuple[tuple[Expected, ...], ...]
    position: Position


class ScenarioFile(Struct, frozen=True, kw_only=True):
    file: str
    description: str
    job: Job
    cases: tuple[Case, ...]
    properties: tuple[Property, ...]
