"""A recorded run against the rules, for people."""

import yaml

from wouldrun.model.words import counted
from wouldrun.reports.blocks import Heading, Prose, Section, Verbatim, as_sentence, keys_or_none, notes_section, titled
from wouldrun.reports.data import Data, pretty_json
from wouldrun.reports.run import shortened, task_grid
from wouldrun.rules.run_if import RUNS
from wouldrun.verify.replay import Mismatch, Replay


def replay_report(replay: Replay) -> list[Section]:
    verdict = "matches" if replay.matches else f"has {counted(len(replay.mismatches), 'mismatch', 'mismatches')} with"
    head: Section = [
        Heading(f"{replay.job}: the record {verdict} the {replay.rules} rules"),
        Prose(f"{replay.status}. {as_sentence(replay.reason, list(replay.tasks))}", "Run"),
        Prose(keys_or_none(replay.repair_set), "Repair set"),
    ]
    other = f"--rules {replay.rules.other}"
    if replay.other_rules_match != replay.matches:
        head.append(
            Prose(f"The record {'fits' if replay.other_rules_match else 'does not fit'} {other}.", "Other rules")
        )
    elif not replay.matches:
        text = f"The record does not fit {other} either, so wouldrun may be wrong. --save FILE keeps it for a report."
        head.append(Prose(text, "Other rules"))
    rows, rest = shortened(list(replay.tasks.items()))
    request = [Verbatim(pretty_json(replay.repair_request).rstrip())] if replay.repair_request else []
    return [
        head,
        *map(_mismatch, replay.mismatches),
        task_grid(rows),
        rest,
        titled("Request body for `databricks jobs repair-run --json`", request),
        notes_section(replay.notes),
    ]


def _mismatch(mismatch: Mismatch) -> Section:
    derived = "it should have run" if mismatch.derived == RUNS else mismatch.derived
    return [
        Heading(f"MISMATCH: {mismatch.task_key or 'the run'} ({mismatch.position})"),
        Prose(mismatch.recorded, "Recorded"),
        Prose(f"{derived}: {mismatch.reason}", "Derived"),
        Prose(f"{mismatch.rule} (`wouldrun explain {mismatch.rule}`)", "In doubt"),
    ]


def as_yaml(data: Data) -> str:
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100)
