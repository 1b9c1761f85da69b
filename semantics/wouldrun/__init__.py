"""What a Databricks Lakeflow Job would do, without running it."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` for it would slow the start of pytest, which loads our plugin
if TYPE_CHECKING:
    from wouldrun.api.analyses import diff, duration, prove, risks, run_if_table, table
    from wouldrun.api.checking import check
    from wouldrun.api.forecasts import forecast
    from wouldrun.api.jobs import load, load_all
    from wouldrun.api.library import demo
    from wouldrun.api.page import report
    from wouldrun.api.records import replay
    from wouldrun.api.reference import explain, schema
    from wouldrun.api.reviewing import review
    from wouldrun.api.runs import simulate
    from wouldrun.api.schedules import schedule
    from wouldrun.api.study import quiz
    from wouldrun.api.testing import test  # noqa: F401
    from wouldrun.model.errors import Error
    from wouldrun.model.job import Job
    from wouldrun.model.run import Run
    from wouldrun.model.status import RunStatus, TaskStatus

# `test` is public too, but a star import must not hand it to a test runner.
__all__ = [
    "Error",
    "Job",
    "Run",
    "RunStatus",
    "TaskStatus",
    "check",
    "demo",
    "diff",
    "duration",
    "explain",
    "forecast",
    "load",
    "load_all",
    "prove",
    "quiz",
    "replay",
    "report",
    "review",
    "risks",
    "run_if_table",
    "schedule",
    "schema",
    "simulate",
    "table",
]

# A name is imported when it is first used, so that a command pays only for what it needs.
_HOMES = {
    "api.analyses": ("diff", "duration", "prove", "risks", "run_if_table", "table"),
    "api.checking": ("check",),
    "api.forecasts": ("forecast",),
    "api.jobs": ("load", "load_all"),
    "api.library": ("demo",),
    "api.page": ("report",),
    "api.records": ("replay",),
    "api.reference": ("explain", "schema"),
    "api.reviewing": ("review",),
    "api.runs": ("simulate",),
    "api.schedules": ("schedule",),
    "api.study": ("quiz",),
    "api.testing": ("test",),
    "model.errors": ("Error",),
    "model.job": ("Job",),
    "model.run": ("Run",),
    "model.status": ("RunStatus", "TaskStatus"),
}


def __getattr__(name: str) -> object:
    if name == "strategies":
        return import_module("wouldrun.strategies")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"wouldrun.{home}"), name)
    raise AttributeError(f"module 'wouldrun' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted([*__all__, "test"])
