"""What a scenario file claims."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from wouldrun.model.job import Job
from wouldrun.model.scenario import Scenario
from wouldrun.model.source import Position
from wouldrun.model.status import Including, RuleSet
from wouldrun.model.trigger import Event


class Expected(Struct, frozen=True):
    """One value to compare. `path` is its place under `expect`, such as ("tasks", "load")."""

    path: tuple[str, ...]
    value: object
    position: Position


class Firings(Struct, frozen=True):
    start: int | None
    events: tuple[Event, ...]
    times: list[int]


RUN, ALERT = "@run", "@alert"
ABSENT = "absent"  # what a child's task is when the child never starts


class Term(Struct, frozen=True):
    """The `subject` is RUN, ALERT, or a task's path or a pattern for some. It has one of the `values`."""

    subject: str
    values: frozenset[str]
    position: Position | None = None


class Claim(Struct, frozen=True):
    """One side of a property. Each term holds, and so does one claim of each group of `alternatives`."""

    terms: tuple[Term, ...] = ()
    alternatives: "tuple[tuple[Claim, ...], ...]" = ()
    wording: str = ""
    position: Position | None = None

    def every_term(self) -> Iterator[Term]:
        yield from self.terms
        yield from (term for some in self.alternatives for claim in some for term in claim.every_term())


class Property(Struct, frozen=True, kw_only=True):
    name: str
    when: Claim
    then: Claim
    rules: RuleSet | None = None
    parameters: Mapping[str, str] = {}
    including: frozenset[Including] = frozenset()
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
