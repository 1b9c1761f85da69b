"""Loading a job."""

import os

from msgspec.structs import replace

from wouldrun.api.arguments import Data, Path, argument
from wouldrun.deploy.plan import plan_of
from wouldrun.model.job import Job
from wouldrun.model.values import as_text, value_of
from wouldrun.readers.facts import with_facts
from wouldrun.readers.forms import Document
from wouldrun.readers.loading import Selection, facts_in, load_job
from wouldrun.readers.sources import open_document


def load(
    source: object,
    *,
    job: str | None = None,
    target: str | None = None,
    variables: Data | None = None,
    facts: Path | Data | None = None,
) -> Job:
    """One job from a file, a bundle's folder, a dict, or an object with `as_dict()`.

    `job` is a resource key or a name, and is needed when the source holds several.
    A job that cannot be evaluated raises `Error` with all of its faults.
    """
    return plan_of(open_job(open_document(source), source, selection_of(job, target, variables), facts)).job


def selection_of(job: str | None, target: str | None, variables: Data | None) -> Selection:
    values = {name: item.node for name, item in argument("variables", variables).entries().items()}
    return Selection(job and argument("job", job).text(), target and argument("target", target).text(), values)


def open_job(document: Document, source: object, selection: Selection, facts: Path | Data | None) -> Job:
    """Not validated yet: whatever evaluates the job does that."""
    known = None
    if facts is not None:
        known, named = facts_in(facts)
        selection = replace(selection, preferred=named)
    job = load_job(document, selection)
    job = with_facts(job, known) if known else job
    return replace(job, arguments=command_words(source, selection, facts))


def command_words(source: object, selection: Selection, facts: Path | Data | None) -> tuple[str, ...] | None:
    """What names the job in a `wouldrun run` command. None if a command cannot."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return None
    if facts is not None and not isinstance(facts, str | os.PathLike):
        return None
    path = str(os.fspath(source))
    words = [f"./{path}" if path.startswith("-") else path]
    words += ["--job", selection.job] if selection.job else []
    words += ["-t", selection.target] if selection.target else []
    for name, value in selection.variables.items():
        words += ["--var", f"{name}={as_text(value_of(value))}"]
    return (*words, *(() if facts is None else ("--facts", os.fspath(facts))))
