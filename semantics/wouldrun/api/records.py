"""Recorded runs."""

from wouldrun.api.arguments import rules_of
from wouldrun.model.record import Record
from wouldrun.readers.record import read_record
from wouldrun.readers.sources import open_document
from wouldrun.verify.replay import Replay, compare_record


def replay(source: object, *, rules: str | None = None) -> Replay:
    """Holds the output of `jobs get-run` against the rules. `source` is a file or the data itself."""
    return compare_record(open_record(source), rules_of(rules))


def open_record(source: object) -> Record:
    return read_record(open_document(source))
