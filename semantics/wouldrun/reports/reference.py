"""Rules and checks, for `explain` and for the manual's two reference pages."""

from collections.abc import Mapping, Sequence

from wouldrun.checks.catalogue import CHECKS, Check
from wouldrun.reports.blocks import Heading, Prose, Section, Verbatim
from wouldrun.reports.markdown import fenced
from wouldrun.rules.catalogue import FAMILIES, RULES, Rule


def index_report() -> list[Section]:
    families = [Prose(title, family) for family, title in FAMILIES.items()]
    severities = dict.fromkeys(check.severity for check in CHECKS)
    checks = [
        Prose(", ".join(check.name for check in CHECKS if check.severity is each), each)
        for each in severities
    ]
    return [
        [Heading("Rules: name a family, or one rule, as in `wouldrun explain RETRY-2`"), *families],
        [Heading("Checks: name one, as in `wouldrun explain masked-failure`"), *checks],
    ]


def entries_report(entries: Sequence[Rule | Check], examples: Mapping[str, str]) -> list[Section]:
    sections: list[Section] = []
    for entry in entries:
        if isinstance(entry, Rule):
            sections.append(
                [
                    Heading(f"{entry.id} ({entry.evidence})"),
                    Prose(entry.statement),
                    Prose(f"Source: {entry.source}"),
                ]
            )
            continue
        rules = [Prose(f"Rules: {entry.rules}")] if entry.rules else []
        example = examples[entry.name]
        sections.append([Heading(f"{entry.name} ({entry.severity})"), Prose(entry.reason), *rules])
        sections.append([Heading("Example, with - for what it reports and + for the fix"), Verbatim(example)])
    return sections


def _in_table(text: str) -> str:
    """The catalogues are our own text, and their backticks are meant."""
    return text.replace("|", "\\|").replace("{{", "`{{").replace("}}", "}}`")


def rules_markdown() -> str:
    lines = []
    for family, title in FAMILIES.items():
        lines += [f"### {title}", "", "| Rule | Statement | Evidence | Source |", "|---|---|---|---|"]
        lines += [
            f"| {rule.id} | {_in_table(rule.statement)} | {rule.evidence} | {rule.source} |"
            for rule in RULES
            if rule.family == family
        ]
        lines.append("")
    return "\n".join(lines)


def checks_markdown(examples: Mapping[str, str]) -> str:
    parts = []
    for check in CHECKS:
        rules = f" Rules: {check.rules}." if check.rules else ""
        parts += [f"### {check.name}", f"**{check.severity.capitalize()}.** {_in_table(check.reason)}{rules}"]
        parts.append(fenced(examples[check.name], "diff"))
    return "\n\n".join(parts) + "\n"
