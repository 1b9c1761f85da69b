from collections.abc import Sequence

import click

from wouldrun.analysis.prove import Conclusion
from wouldrun.api.analyses import prove
from wouldrun.cli.options import SourceFlags, budget_option, formats, pairs, source_options
from wouldrun.cli.output import Exit, exit_code, show
from wouldrun.reports.answers import proof_report

Terms = Sequence[tuple[str, str]]


@click.command("prove", short_help="Does this hold in every scenario?")
@click.argument("source")
@source_options
@pairs("--when", "when", "TASK=STATUS", "Only the scenarios in which this holds.")
@pairs("--then", "then", "TASK=STATUS", "What has to hold in them.")
@budget_option
@formats("markdown")
def command(source: str, flags: SourceFlags, when: Terms, then: Terms, budget: float, form: str) -> Exit:
    """Proves a claim, or gives the smallest scenario that breaks it.

    TASK may be @run. STATUS is one status, several joined by commas, or a group: started, not_started or
    failed_or_timedout. Repeated flags all have to hold.

    \b
    Example:
      wouldrun prove . --when extract=failed_or_timedout --then page_oncall=started
    """
    if not then:
        raise click.UsageError("Say what to prove with --then TASK=STATUS.")
    job, claims = flags.load(source), {"when": _claim(when), "then": _claim(then)}
    proof = prove(job, **claims, parameters=flags.parameters, rules=flags.rules, budget=budget)
    show(form, lambda: proof_report(proof), lambda: proof)
    violated = proof.verdict in (Conclusion.REFUTED, Conclusion.VACUOUS)
    return exit_code(violated=violated, complete=proof.verdict is not Conclusion.UNDECIDED)


def _claim(terms: Terms) -> list[dict[str, object]]:
    return [{"run": status} if subject == "@run" else {"tasks": {subject: status}} for subject, status in terms]
