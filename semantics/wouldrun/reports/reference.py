"""Rules and checks, for `explain`."""

from collections.abc import Mapping, Sequence

from wouldrun.checks.catalogue import CHECKS, Check
from wouldrun.explanations.catalogue import FAMILIES, Rule
from wouldrun.reports.blocks import Heading, Prose, Section, Verbatim


def index_report() -> list[Section]:
    families = [Prose(title, family) for family, title in FAMILIES.items()]
    severities = dict.fromkeys(check.severity for check in CHECKS)
    checks = [Prose(", ".join(check.name for check in CHECKS if check.severity is each), each) for each in severities]
    return [
        [Heading("Rules: name a family, or one rule, as in `wouldrun explain RETRY-2`"), *families],
        [Heading("Checks: name one, as in `wouldrun explain masked-failure`"), *checks],
    ]


def entries_report(entries: Sequence[Rule | Check], examples: Mapping[str, str]) -> list[Section]:
    sections: list[Section] = []
    for entry in entries:
        if isinstance(entry, Rule):
            sections.append(
                [Heading(f"{entry.id} ({entry.evidence})"), Prose(entry.statement), Prose(f"Source: {entry.source}")]
            )
            continue
        rules = [Prose(f"Rules: {entry.rules}")] if entry.rules else []
        example = examples[entry.name]
        sections.append([Heading(f"{entry.name} ({entry.severity})"), Prose(entry.reason), *rules])
        sections.append([Heading("Example, with - for what it reports and + for the fix"), Verbatim(example)])
    return sections
