"""One HTML file on which to explore a job. It needs no server and no network."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from wouldrun.analysis.duration import Duration
from wouldrun.analysis.page import Data
from wouldrun.analysis.risks import Risks
from wouldrun.checks.finding import Finding
from wouldrun.deploy.plan import Plan
from wouldrun.model.durations import format_seconds
from wouldrun.model.source import Text
from wouldrun.model.status import RunIf
from wouldrun.reports.drawing import BOX_HEIGHT, draw
from wouldrun.reports.sketch import task_settings

MARK = '<meta name="generator" content="wouldrun">'


def as_page(plan: Plan, board: Data, findings: Sequence[Finding], checked: bool, worst: Duration, risks: Risks) -> str:
    job = plan.job
    environment = Environment(
        loader=PackageLoader("wouldrun.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    description = job.settings.get("description")
    return environment.get_template("page.html").render(
        job=job,
        description=str(description) if isinstance(description, Text) else "",
        index=plan.graph.index,
        drawing=draw(plan.graph),
        box_height=BOX_HEIGHT,
        usual=RunIf.ALL_SUCCESS,
        data=board | {"keys": job.task_keys, "settings": ["; ".join(task_settings(task)) for task in job.tasks]},
        findings=findings,
        checked=checked,
        worst=worst,
        in_time=format_seconds,
        risks=risks,
        singles=[keys[0] for keys in risks.sets if keys],
    )
