"""The `expect`, `when` and `then` parts of a scenario file."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from wouldrun.model.expectation import Claim, Expected
from wouldrun.model.source import Map, Text, place
from wouldrun.model.status import FAILURES, NOT_STARTED, STARTED, RunStatus, TaskStatus
from wouldrun.readers import schema
from wouldrun.readers.scripts import read_parameters
from wouldrun.readers.strict import Item

_Status = TypeVar("_Status")
_TASK_GROUPS: Mapping[str, frozenset[TaskStatus]] = {
    **{status.value: frozenset({status}) for status in TaskStatus},
    "started": STARTED,
    "not_started": NOT_STARTED,
    "failed_or_timedout": FAILURES,
}
_RUN_GROUPS: Mapping[str, frozenset[RunStatus]] = {
    **{status.value: frozenset({status}) for status in RunStatus},
    "started": frozenset(RunStatus) - {RunStatus.SKIPPED},
    "not_started": frozenset({RunStatus.SKIPPED}),
    "failed_or_timedout": frozenset({RunStatus.FAILED, RunStatus.TIMEDOUT}),
}


def read_expect(item: Item | None) -> tuple[Expected, ...]:
    fields = item.record(schema.EXPECT, keep_empty=True) if item else {}
    expected = []
    for key, field in fields.items():
        for path, value, entry in _comparisons(key, field):
            assert entry.position is not None
            expected.append(Expected((key, *path), value, entry.position))
    return tuple(expected)


def _comparisons(key: str, item: Item) -> Iterator[tuple[tuple[str, ...], object, Item]]:
    if item.node is None and key not in ("duration", "worst_case"):
        raise item.error(f"{item.name} is given no value to expect")
    match key:
        case "run":
            yield (), item.run_status(), item
        case "tasks":
            yield from (((task,), _status_or_branch(entry), entry) for task, entry in item.entries().items())
        case "attempts":
            yield from (((task,), _or_unbounded(entry, Item.count), entry) for task, entry in item.entries().items())
        case "duration" | "worst_case":
            yield (), _or_unbounded(item, Item.duration), item
        case "repair_set" | "rerun":
            yield (), frozenset(item.names()), item
        case "notifications":
            yield (), list(item.names()), item
        case "triggered_runs":
            yield (), [_triggered_run(entry) for entry in item.items("a triggered run")], item
        case _:
            for task, entry in item.entries().items():
                if not isinstance(entry.node, Map):
                    yield (task,), list(entry.names()), entry
                elif not entry.node:
                    yield (task,), {}, entry
                else:
                    yield from (((task, name), value, entry) for name, value in read_parameters(entry).items())


def _status_or_branch(item: Item) -> str:
    return item.text().lower() if item.text().lower() in ("true", "false") else item.task_status()


def _or_unbounded(item: Item, read: Callable[[Item], int]) -> int | None:
    open_ended = item.node is None or (isinstance(item.node, Text) and item.node.lower() == "unbounded")
    return None if open_ended else read(item)


def _triggered_run(item: Item) -> dict[str, object]:
    return {
        key: entry.run_status() if key == "status" else _or_unbounded(entry, Item.duration)
        for key, entry in item.record(schema.TRIGGERED_RUN, keep_empty=True).items()
    }


def read_claims(item: Item) -> Claim:
    """One claim, or a list of them that all hold."""
    claims = [read_claim(each) for each in item.items()]
    runs = [claim.run for claim in claims if claim.run is not None]
    return Claim(
        tasks=tuple(term for claim in claims for term in claim.tasks),
        run=frozenset.intersection(*runs) if runs else None,
        wording=" and ".join(claim.wording for claim in claims if claim.wording),
    )


def read_claim(item: Item | None) -> Claim:
    fields = item.record(schema.CLAIM) if item else {}
    tasks = fields["tasks"].entries() if "tasks" in fields else {}
    subjects = [*tasks.items(), *([("the run", fields["run"])] if "run" in fields else [])]
    return Claim(
        tasks=tuple((key, _statuses(entry, "a task status", _TASK_GROUPS)) for key, entry in tasks.items()),
        run=_statuses(fields["run"], "a run status", _RUN_GROUPS) if "run" in fields else None,
        wording=" and ".join(f"{name} is {' or '.join(_words(entry))}" for name, entry in subjects),
        position=item.position if item else None,
    )


def _words(item: Item) -> list[str]:
    return [word.strip() for name in item.names() for word in name.split(",")]


def _statuses(item: Item, what: str, groups: Mapping[str, frozenset[_Status]]) -> frozenset[_Status]:
    words = _words(item)
    if not words or item.node is None:
        raise item.error(f"{item.name} lists no status")
    entries = (Item(place(Text(word), item.node.file, item.node.mark), item.name) for word in words)
    return frozenset(status for entry in entries for status in entry.word(what, groups))
