"""Scripts in the forms that a user can give back: flags of `run`, and the data of a scenario file."""

from collections.abc import Iterator, Mapping
from typing import Any

from wouldrun.model.durations import format_duration
from wouldrun.model.job import Job
from wouldrun.model.scenario import FLAGS, Script
from wouldrun.model.status import RuleSet
from wouldrun.rules.conditions import branch_name

MOST_ATTEMPTS_LISTED = 1000


def setting_flags(job: Job, rules: RuleSet, parameters: Mapping[str, str]) -> list[str]:
    """What a command for the job needs in order to go by these rules and parameters."""
    chosen = [] if rules is job.rules else ["--rules", rules.value]
    return [*chosen, *(word for name, value in parameters.items() for word in ("--param", f"{name}={value}"))]


def script_flags(path: str, script: Script) -> Iterator[str]:
    if script.branch is not None:
        yield from ("--branch", f"{path}={branch_name(script.branch)}")
    if len(script.results) == 1 and script.results[0] in FLAGS:
        yield from (f"--{FLAGS[script.results[0]]}", path)
    elif script.results:
        yield from ("--script", f"{path}={','.join(script.results)}")
    if script.durations:
        yield from ("--duration", f"{path}={','.join(map(format_duration, script.durations))}")
    if script.iteration_count is not None:
        yield from ("--iteration-count", f"{path}={script.iteration_count}")
    for index, iteration in script.iterations.items():
        yield from script_flags(f"{path}[{index}]", iteration)


def scripts_as_data(scripts: Mapping[str, Script]) -> dict[str, Any]:
    """The scripts in the shape of a scenario file's `outcomes`."""
    return {key: _as_data(script) for key, script in scripts.items()}


def _as_data(script: Script) -> Any:
    if script.branch is not None:
        return branch_name(script.branch)
    fields = {
        "result": _one_or_list([outcome.value for outcome in script.results]),
        "duration": _one_or_list([format_duration(millis) for millis in script.durations]),
        "iteration_count": script.iteration_count,
        "iterations": {str(index): _as_data(each) for index, each in script.iterations.items()} or None,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    return given["result"] if given.keys() == {"result"} else given


def _one_or_list(words: list[str]) -> str | list[str] | None:
    return words if words[1:] else next(iter(words), None)
