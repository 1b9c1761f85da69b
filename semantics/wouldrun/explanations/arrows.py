"""A job written in arrows."""

import json
import re
from collections.abc import Iterator

from wouldrun.model.durations import format_duration
from wouldrun.model.graph import Graph
from wouldrun.model.job import Job, Task
from wouldrun.model.status import RunIf
from wouldrun.model.words import listing
from wouldrun.rules.references import references_in
from wouldrun.rules.retries import auto_optimized


def _word(text: str, plain: str = r"(?:\w[\w.]*|\{\{[\w.]+\}\})") -> str:
    return text if re.fullmatch(plain, text) else json.dumps(text, ensure_ascii=False)


def _settings(task: Task) -> Iterator[str]:
    body = task.body
    if condition := task.condition:
        is_open = condition.left.startswith("${outcome_of_") and (condition.op.symbol, condition.right) == (
            "==",
            "true",
        )
        yield "if" if is_open else f"if {_word(condition.left)} {condition.op.symbol} {_word(condition.right)}"
    if loop := task.for_each:
        count = loop.inputs.count(",") + (loop.inputs != "[]")
        is_count = loop.inputs.replace(" ", "") == f"[{','.join(map(str, range(1, count + 1)))}]"
        yield f"for each {count if is_count else _word(loop.inputs, r'[{][{][a-z_.]+[}][}]')}"
        yield from [f"concurrency {loop.concurrency}"] * (loop.concurrency > 1)
        yield from [f"loop timeout {format_duration(task.timeout_ms)}"] * bool(task.timeout_ms)
    yield from [task.run_if.label.lower()] * (task.run_if is not RunIf.ALL_SUCCESS)
    yield from [f"retries {'unlimited' if body.max_retries < 0 else body.max_retries}"] * bool(body.max_retries)
    lengths = {"interval": body.retry_interval_ms, "timeout": body.timeout_ms, "takes": task.facts.duration_ms}
    yield from (f"{name} {format_duration(length)}" for name, length in lengths.items() if length)
    flags = {"retry on timeout": body.retry_on_timeout, "disabled": task.disabled, "serverless": auto_optimized(body)}
    yield from (name for name, is_on in (flags | {"pipeline": body.kind == "pipeline_task"}).items() if is_on)
    read = (each for text in body.templates for each in references_in(text) if each.value_key and not task.condition)
    yield from (f"reads {_word(str(each))}" for each in dict.fromkeys(read))


def _job_settings(job: Job) -> Iterator[str]:
    yield from [f"timeout {format_duration(job.timeout_ms)}"] * bool(job.timeout_ms)
    yield from [f"concurrent runs {job.max_concurrent_runs}"] * (job.max_concurrent_runs not in (1, None))
    yield from ["no queue"] * (job.queue_enabled is False)
    yield from (f"parameter {name} = {_word(default)}" for name, default in job.parameters.items())


def left_out(job: Job) -> list[str]:
    """What arrows cannot say, and that can change an answer."""
    tasks = list(job.all_tasks())
    found = {
        "child jobs": any(task.child for task in tasks),
        "notifications": any(each.recipients for each in (job.alerts, *(task.alerts for task in tasks))),
        "triggers": bool(job.triggers),
        "facts other than durations": any(task.facts.max_duration_ms or task.facts.iteration_count for task in tasks),
    }
    return [name for name, is_there in found.items() if is_there]


def statements(job: Job) -> list[str]:
    """Each task's settings stand at its first mention."""
    graph, said, chains = Graph(job), set[str](), list[list[str]]()

    def mention(key: str) -> str:
        settings = "" if key in said else ", ".join(_settings(graph.tasks[key]))
        said.add(key)
        return _word(key, r"\w+(?:-\w+)*(?<!-true)(?<!-false)") + f"[{settings}]" * bool(settings)

    last = None
    for task in graph.order:
        groups: dict[str | None, list[str]] = {}
        for edge in task.depends_on:
            groups.setdefault(edge.outcome, []).append(edge.task_key)
        if not groups and not graph.dependents[task.key]:
            chains.append([mention(task.key)])
            last = None
        for outcome, parents in groups.items():
            if parents != [last]:
                chains.append([", ".join(map(mention, parents))])
            chains[-1] += [f"-{outcome}->" if outcome else "->", mention(task.key)]
            last = task.key
    own = ", ".join(_job_settings(job))
    return [*[f"@job[{own}]"] * bool(own), *map(" ".join, chains)]


def as_arrows(job: Job) -> str:
    lines = statements(job)
    # Without an arrow or a bracket, the text would not be known for a job.
    lines[-1] += "[]" * (not any(mark in line for line in lines for mark in ("->", "[")))
    return "".join(
        f"{line}\n" for line in (*lines, *[f"# Not shown: {listing(left_out(job), 9)}"] * bool(left_out(job)))
    )
