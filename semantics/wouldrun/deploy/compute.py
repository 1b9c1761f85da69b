"""Tasks that are given something that they cannot run on, or with (TYPE-2, TYPE-4)."""

import re
from collections.abc import Iterator

from wouldrun.model.errors import Fault
from wouldrun.model.fields import CLUSTER_FIELDS
from wouldrun.model.job import Job, Task
from wouldrun.model.source import Node, Text, dig, flag, position_of


def resource_of(job: Job, kind: str, identifier: Node) -> tuple[str, Node]:
    """The bundle's resource that an id such as `${resources.pipelines.x.id}` stands for."""
    match = isinstance(identifier, Text) and re.fullmatch(rf"\$\{{resources\.{kind}\.([\w-]+)\.id\}}", identifier)
    return (match[1], dig(job.resources, kind, match[1])) if match else ("", None)


def wrong_compute(job: Job) -> Iterator[Fault]:
    for task in (task for task in job.all_tasks() if task.kind in ("sql_task", "dashboard_task")):
        needs = f"'{task.key}' is a {task.kind}, which needs a serverless or pro SQL warehouse"
        identifier = dig(task.settings, task.kind or "", "warehouse_id")
        name, warehouse = resource_of(job, "sql_warehouses", identifier)
        if field := next((field for field in CLUSTER_FIELDS if task.settings.get(field)), None):
            fix = f"Remove {field}{'' if identifier else ', and give a warehouse_id'}."
            yield Fault("wrong-compute", task.position(field), task.key, f"{needs}, not a cluster", fix, rule="TYPE-2")
        elif dig(warehouse, "warehouse_type") == "CLASSIC" and isinstance(identifier, Text):
            message, fix = f"{needs}, and '{name}' is a classic one", "Set its warehouse_type to PRO."
            yield Fault("wrong-compute", position_of(identifier), task.key, message, fix, rule="TYPE-2")


def pipeline_of(job: Job, task: Task) -> tuple[str, Node]:
    return resource_of(job, "pipelines", dig(task.settings, "pipeline_task", "pipeline_id"))


def continuous_pipelines(job: Job) -> Iterator[Fault]:
    """A continuous job is meant to keep such a pipeline going."""
    for task in (task for task in job.all_tasks() if task.kind == "pipeline_task" and not job.is_continuous):
        name, pipeline = pipeline_of(job, task)
        if flag(dig(pipeline, "continuous")) and not flag(dig(pipeline, "paused_continuous")):
            message = f"'{task.key}' waits for an update of '{name}', a continuous pipeline, which has no end"
            fix = "Make the pipeline triggered, or run it outside the job."
            yield Fault("continuous-pipeline", task.position("pipeline_task"), task.key, message, fix, rule="TYPE-4")
