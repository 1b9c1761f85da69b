"""Findings for people, each with its place and the line that it is about."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from wouldrun.checks.finding import Finding, Findings, Severity
from wouldrun.model.words import counted, listing, sentence
from wouldrun.reports.blocks import Heading, Prose, Section, Verbatim, command_block
from wouldrun.reports.terminal import as_text, one_line, printable

_MOST_IN_FULL = 3
# The hidden notes that the closing line spells out, for one job and for several.
_WORTH_A_WORD = {
    "silent-failure": ("{} tells nobody when it fails", "{} jobs that start by themselves tell nobody when they fail"),
    "fails-by-default": ("{} may fail with nothing scripted", "{} jobs may fail with nothing scripted"),
    "unbounded-duration": ("{} has no limit on its duration", "{} jobs have no limit on their duration"),
}


def _hidden(result: Findings, shown: Sequence[Finding], counts_info: bool) -> str:
    hidden = [each for each in result.findings if each.severity is Severity.INFO] * (len(shown) < len(result.findings))
    parts = []
    for check, (one, several) in _WORTH_A_WORD.items():
        jobs = list({each.job: None for each in hidden if each.check == check})
        parts += [several.format(len(jobs)) if jobs[1:] else one.format(jobs[0])] if jobs else []
    if not counts_info:
        return f" {'; '.join([*parts, 'There may be other notes'])}: see --show-info." if parts else ""
    among = f": {'; '.join(parts)}" if parts else ""
    return f" {counted(len(hidden), 'note is', 'notes are')} hidden{among}. See --show-info." if hidden else ""


def tally(result: Findings, shown: Sequence[Finding], *, counts_info: bool = False) -> str:
    counts = {severity: sum(finding.severity is severity for finding in shown) for severity in Severity}
    found = [
        counted(count, severity, "info" if severity is Severity.INFO else None)
        for severity, count in counts.items()
        if count
    ]
    text = f"Checked {counted(result.jobs, 'job')}: {listing(found) or 'no problems'}"
    text += f", with {result.ignored:,} more ignored." if result.ignored else "."
    text += _hidden(result, shown, counts_info)
    if result.unchecked_targets:
        text += f" Other targets were not checked: {listing(result.unchecked_targets, 6)}. Use -t or --all-targets."
    if result.errors:
        text += f" {counted(len(result.errors), 'input')} could not be used."
    if result.skipped:
        text += (
            f" Skipped {counted(len(result.skipped), 'job or file', 'jobs or files')}: "
            f"{listing((str(each.position) for each in result.skipped), 4)}."
        )
    if result.undecided:
        text += f" The budget ran out for {listing(result.undecided)}, so the check is partial. Raise it with --budget."
    return text


def full_message(finding: Finding) -> str:
    """For formats that have one field for all of it."""
    replay = f"\nTo see it: {finding.command}" if finding.command else ""
    return f"{sentence(finding.message)}\nFix: {finding.fix}{replay}"


def _details(finding: Finding) -> Section:
    return [Prose(sentence(finding.message)), Prose(f"Fix: {finding.fix}"), *command_block(finding.command)]


def _in_job(finding: Finding) -> str:
    return f" in job {finding.job}" if finding.job else ""


def findings_text(
    result: Findings,
    shown: Sequence[Finding],
    texts: Mapping[str, str],
    width: int,
    *,
    with_targets: bool,
    counts_info: bool,
) -> Iterator[str]:
    @cache
    def lines_of(file: str) -> list[str]:
        return texts.get(file, "").split("\n")

    def owner(finding: Finding) -> str:
        return _in_job(finding) + f", under {listing(finding.targets, 6)}" * bool(with_targets and finding.targets)

    alike: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in shown:
        alike.setdefault((finding.check, finding.severity), []).append(finding)
    for finding in shown:
        group = alike[finding.check, finding.severity]
        if len(group) > _MOST_IN_FULL and finding is not group[0]:
            continue
        first, *others = group
        yield one_line(f"{finding.position}: {finding.severity}[{finding.check}]{owner(finding)}") + "\n"
        if 0 < finding.line <= len(lines_of(finding.file)):
            yield _excerpt(lines_of(finding.file)[finding.line - 1], finding, width)
        blocks: Section = [Heading(""), *_details(finding)]
        if len(others) >= _MOST_IN_FULL:
            blocks.append(Prose(f"{len(others):,} more like it:"))
            for each in others:
                fix = f" Fix: {each.fix}" * (each.fix != first.fix and each.severity is not Severity.INFO)
                blocks.append(Prose(f"{each.position}{owner(each)}: {sentence(each.message)}{fix}", "-"))
        yield as_text([blocks], width).removeprefix("\n") + "\n"
    for skipped in result.skipped:
        yield as_text([[Prose(f"{skipped.position}: skipped: {skipped.message}")]], width) + "\n"
    scope = "Behaviour is judged over every mix of failures and branches."
    hint = " `wouldrun explain CHECK` says more." if shown else ""
    yield as_text([[Prose(tally(result, shown, counts_info=counts_info)), Prose(scope + hint)]], width)


def _excerpt(line: str, finding: Finding, width: int) -> str:
    """A long line, as in minified JSON, is cut to the part around the column."""
    gutter, at = f"{finding.line:>6} | ", finding.column - 1
    room = width - len(gutter)
    start = min(len(line[:200]) - len(line[:200].lstrip()), at)
    start = start if at - start < room - 20 else at - 20
    before, after = (printable(part.replace("\t", " ")) for part in (line[start:at], line[at : at + room].rstrip()))
    return f"{gutter}{(before + after)[:room]}\n{'|':>{len(gutter) - 1}} {' ' * len(before)}^\n"


def findings_report(result: Findings, shown: Sequence[Finding], *, counts_info: bool = False) -> list[Section]:
    sections: list[Section] = [[Heading("wouldrun check"), Prose(tally(result, shown, counts_info=counts_info))]]
    for finding in shown:
        title = Heading(f"{finding.severity}: {finding.check}{_in_job(finding)}")
        sections.append([title, Verbatim(str(finding.position)), *_details(finding)])
    return [*sections, [Prose(error.message, str(error.position) or "-") for error in result.errors]]
