"""Recorded runs."""

from contextlib import suppress
from typing import Any

from wouldrun.api.arguments import rules_of
from wouldrun.api.runs import play_scenario
from wouldrun.api.testing import open_scenario_file
from wouldrun.model.errors import ScenarioError
from wouldrun.model.record import Record
from wouldrun.readers.loading import Selection
from wouldrun.readers.record import read_record
from wouldrun.readers.sources import open_document
from wouldrun.verify.replay import Replay, compare_record
from wouldrun.verify.saving import as_scenario_file, without_unreproduced


def replay(source: object, *, rules: str | None = None) -> Replay:
    """Holds the output of `jobs get-run` against the rules. `source` is a file or the data itself."""
    return compare_record(open_record(source), rules_of(rules))


def open_record(source: object) -> Record:
    return read_record(open_document(source))


def scenario_file_of(record: Record, replay: Replay) -> dict[str, Any]:
    """After a mismatch the file fails as a test, which is how it shows the mismatch to someone else."""
    data = as_scenario_file(record, replay.rules)
    if not replay.matches:
        return data
    file = open_scenario_file(data, Selection())
    # The documented rules refuse to repair a successful run, which a real workspace may have done.
    with suppress(ScenarioError):
        run = play_scenario(file.job, file.cases[0].scenario, replay.rules)
        data["scenarios"] = [without_unreproduced(data["scenarios"][0], run)]
    return data
