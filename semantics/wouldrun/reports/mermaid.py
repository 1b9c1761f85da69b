"""A run as a Mermaid flowchart, coloured by status."""

import re

from wouldrun.model.job import Job
from wouldrun.model.run import Run
from wouldrun.model.status import RunIf, TaskStatus

_FAILED, _KNOCK_ON = "fill:#fbd5d5,stroke:#b42318", "fill:#fdebc8,stroke:#b25e09"
_IDLE = "fill:#eceef1,stroke:#667085,stroke-dasharray:4 3"
_STYLES = {
    TaskStatus.SUCCESS: "fill:#d7f2df,stroke:#1a7f45",
    TaskStatus.FAILED: _FAILED,
    TaskStatus.TIMEDOUT: _FAILED,
    TaskStatus.CANCELED: _FAILED,
    TaskStatus.UPSTREAM_FAILED: _KNOCK_ON,
    TaskStatus.UPSTREAM_CANCELED: _KNOCK_ON,
    TaskStatus.RUNNING: "fill:#d9e8fc,stroke:#175cd3",
}


def _escaped(text: str) -> str:
    """Mermaid's own entity codes, for all but letters, digits and a few safe marks."""
    return re.sub(r"[^A-Za-z0-9 ,./_-]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", lambda match: f"#{ord(match[0])};", text)


def as_mermaid(job: Job, run: Run) -> str:
    ids = {task.key: f"t{index}" for index, task in enumerate(job.tasks)}
    lines = ["flowchart LR", f'  subgraph run["{_escaped(run.job)}: {run.status}"]', "    direction LR"]
    for task in job.tasks:
        ended = run.tasks[task.key]
        parts = [_escaped(task.key), f"{ended.status}{f': {ended.branch}' if ended.branch else ''}"]
        parts += [] if task.run_if is RunIf.ALL_SUCCESS else [f"run if: {task.run_if.label}"]
        left, right = ("{", "}") if task.condition else ("[[", "]]") if task.for_each else ("[", "]")
        lines.append(f'    {ids[task.key]}{left}"{"<br/>".join(parts)}"{right}:::{ended.status.lower()}')
    for task in job.tasks:
        for edge in task.depends_on:
            lines.append(f"    {ids[edge.task_key]} -->{f'|{edge.outcome}|' if edge.outcome else ''} {ids[task.key]}")
    lines += ["  end", "  style run fill:none,stroke:#98a2b3"]
    for status in dict.fromkeys(ended.status for ended in run.tasks.values()):
        lines.append(f"  classDef {status.lower()} {_STYLES.get(status, _IDLE)},color:#101828")
    return "\n".join(lines) + "\n"
