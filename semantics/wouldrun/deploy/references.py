"""The dynamic value references that the platform rejects (REF-4, REF-5)."""

from collections.abc import Iterator

from wouldrun.model.errors import Fault, Speller
from wouldrun.model.graph import Graph
from wouldrun.model.job import Job, Task
from wouldrun.model.source import Seq, Text, dig, maps_in, position_of
from wouldrun.rules.references import FORMS, TIMES, Reference, references_in
from wouldrun.rules.task_values import upstream_of


def reference_faults(job: Job, graph: Graph, graph_sound: bool) -> Iterator[Fault]:
    """While the graph has faults of its own, what is upstream of what is not judged."""
    speller = Speller()
    for task in job.tasks:
        for reader in (task, task.for_each.task) if task.for_each else (task,):
            for text in reader.templates:
                for reference in dict.fromkeys(references_in(text)):
                    where = position_of(text)
                    if unknown := _unknown(job, graph, reference, speller, in_loop=reader is not task):
                        message = f"{reference} {unknown[0]}"
                        yield Fault("unknown-reference", where, reader.key, message, unknown[1], rule="REF-5")
                    elif graph_sound and reference.value_key and not upstream_of(graph, task.key, reference):
                        yield Fault(
                            "reference-not-upstream",
                            where,
                            reader.key,
                            *_not_upstream(graph, task, reference),
                            rule="REF-5",
                        )


def _not_upstream(graph: Graph, task: Task, reference: Reference) -> tuple[str, str]:
    supplier = graph.loop_of.get(reference.path[1], reference.path[1])
    message = f"'{task.key}' reads {reference}, but '{supplier}' is not upstream of it"
    if supplier == task.key or graph.is_upstream(task.key, of=supplier):
        return message, "Take the value from a task that runs earlier."
    return message, f"Add '{supplier}' to its depends_on."


def _unknown(
    job: Job, graph: Graph, reference: Reference, speller: Speller, *, in_loop: bool
) -> tuple[str, str] | None:
    """What is wrong with the name, and the fix."""
    path, named = reference.path, reference.task_key
    if path[0] == "input":
        return None if in_loop else ("is used outside a For each task", "Use it in a loop's nested task only.")
    if reference.parameter is not None:
        if reference.parameter in job.parameters or _lost_parameters(job):
            return None
        near = speller.nearest(reference.parameter, job.parameters)
        return ("names no parameter of this job", f"Did you mean '{near}'?" if near else "Declare it under parameters.")
    if named is not None and named not in graph.tasks and named not in graph.loop_of:
        near = speller.nearest(named, [*graph.tasks, *graph.loop_of])
        return "names no task of this job", f"Did you mean '{near}'?" if near else "Add that task upstream."
    if not reference.exists and len(path) > 1 and not is_time(reference):
        near = speller.nearest(".".join(path), [form.replace("tasks.*", f"tasks.{named}") for form in FORMS])
        return "is not a reference that the platform has", f"Did you mean '{near}'?" if near else "Remove it."
    if path[:2] == ("job", "trigger") and path[2:3] in (("file_arrival",), ("table_update",)):
        triggers = [job.settings.get("trigger"), *maps_in(job.settings.get("triggers"))]
        spellings = (path[2], path[2].removesuffix("_update"))
        if not any(
            isinstance(trigger, str) or dig(trigger, kind) is not None for trigger in triggers for kind in spellings
        ):
            return (f"needs a {path[2]} trigger, and the job has none", "Add that trigger, or remove the reference.")
    return None


def _lost_parameters(job: Job) -> bool:
    """Whether some of the job's parameters could not be read, as when a variable with no value holds them."""
    written = job.settings.get("parameters")
    if not isinstance(written, Seq):
        return written is not None
    return not all(isinstance(name := dig(entry, "name"), Text) and "${" not in name for entry in written)


def is_time(reference: Reference) -> bool:
    """Times take suffixes, such as date arithmetic, that are not all known here."""
    return any(reference.path[: len(time)] == time for time in TIMES) or reference.path[0] == "backfill"
