"""What references resolve to during a run, and when a task value is missing (COND-4, PARAM-3, PARAM-4)."""

from collections.abc import Mapping
from enum import Enum, auto

from wouldrun.evaluator.state import Ended, RunState
from wouldrun.model.job import Task
from wouldrun.model.scenario import Script
from wouldrun.model.status import STARTED, TaskStatus
from wouldrun.model.values import Value, as_json, as_text, size_in_bytes
from wouldrun.rules.parameters import TASK_VALUE_BYTES, fixed_lookup, keyed_parameters, takes_job_parameters
from wouldrun.rules.reasons import MISSING_VALUE, what_they_did
from wouldrun.rules.references import Lookup, Reference, Resolved, resolve
from wouldrun.rules.task_values import upstream_of, value_references

_GATHERED_CHARACTERS = 49_344


class Absent(Enum):
    UNKNOWN = auto()  # it is there, but the script does not say what it is
    MISSING = auto()


def oversized(script: Script) -> list[str]:
    return [key for key, value in script.values.items() if size_in_bytes(as_json(value)) > TASK_VALUE_BYTES]


def value_at(state: RunState, supplier: str, reference: Reference) -> Value | Absent:
    ended, key = state.ended[supplier], reference.value_key
    assert key is not None
    if ended.run.status not in STARTED:
        return Absent.MISSING
    if reference.task_key != supplier:
        return _gathered(state, ended, key)
    return _scripted(ended.script, ended.run.status, key)


def _scripted(script: Script, status: TaskStatus, key: str) -> Value | Absent:
    names = (key, key.removeprefix("output.")) if key.startswith("output.") else (key,)
    for name in names:
        if name in script.unset or (name in script.values and name in oversized(script)):
            return Absent.MISSING
        if name in script.values:
            return script.values[name]
    if key.startswith("output.first_row"):
        column = key.removeprefix("output.first_row").removeprefix(".")
        whole = _scripted(script, status, "output.first_row" if column else "output.rows")
        if isinstance(whole, Absent):
            return whole
        if column:
            return whole.get(column, Absent.MISSING) if isinstance(whole, dict) else Absent.MISSING
        return whole[0] if isinstance(whole, list) and whole else Absent.MISSING
    return Absent.UNKNOWN if status is TaskStatus.SUCCESS else Absent.MISSING


def _gathered(state: RunState, loop: Ended, key: str) -> Value | Absent:
    """A nested task's value: an array by iteration."""
    values = [
        _scripted(loop.script.of_iteration(index), iteration.status, key)
        for index, iteration in enumerate(loop.run.iterations or ())
    ]
    if all(isinstance(value, Absent) for value in values):
        if loop.run.status is not TaskStatus.SUCCESS:
            return Absent.MISSING
        if Absent.UNKNOWN in values:
            return Absent.UNKNOWN
    if Absent.UNKNOWN in values:
        state.remark("PARAM-4", loop.run.task_key, f"an iteration with no scripted '{key}' is taken to set none.")
    gathered: Value = [None if isinstance(value, Absent) else value for value in values]
    return gathered if len(as_json(gathered)) <= _GATHERED_CHARACTERS else Absent.MISSING


def missing_value(state: RunState, key: str, reader: Task) -> tuple[str, str] | None:
    """The rule and the reason, if `reader` refers to a value that is not there."""
    for supplier, reference in value_references(state.graph, key, reader) if reader.templates else ():
        if value_at(state, supplier, reference) is Absent.MISSING:
            status = state.ended[supplier].run.status
            cause = what_they_did([(supplier, status, None)])
            if status is TaskStatus.SUCCESS:
                cause += " without setting it, or it is too large"
            control = status is TaskStatus.DISABLED and (reader.condition or reader.for_each)
            return "DIS-3" if control else "COND-4", MISSING_VALUE.format(reference) + cause
    return None


def lookup_for(state: RunState, key: str, reader: Task, item: Value | Absent = Absent.UNKNOWN) -> Lookup:
    """For the first attempt of `reader`, which is task `key` or, with `item` as its input, is nested in it."""
    fixed = fixed_lookup(state.job, reader, state.parameters)

    def lookup(reference: Reference) -> Resolved | None:
        value: Value | Absent = Absent.UNKNOWN
        match reference.path:
            case ("input", *fields):
                value = item
                for field in fields:
                    value = value.get(field, Absent.UNKNOWN) if isinstance(value, dict) else Absent.UNKNOWN
            case ("job", "repair_count"):
                value = str(state.repair_count)
            case ("job", "trigger", "type") if state.prefix:
                value = "run_job_task"
            case ("task", "execution_count"):
                value = str(executions(state.selection.earlier.get(key)) + 1)
            case ("task_retry_count",):
                value = "0"
            case ("tasks", *_) if supplier := upstream_of(state.graph, key, reference):
                value = _about_upstream(state, supplier, reference)
            case _:
                return fixed(reference)
        return None if isinstance(value, Absent) else Resolved(as_text(value))

    return lookup


def _about_upstream(state: RunState, supplier: str, reference: Reference) -> Value | Absent:
    if reference.value_key is not None:
        return value_at(state, supplier, reference)
    ended = state.ended[supplier]
    match reference.path[2:] if reference.task_key == supplier else ():
        case ("result_state",):
            return ended.run.status.lower()
        case ("error_code",) if ended.run.status is TaskStatus.SUCCESS:
            return ""
        case ("execution_count",):
            return str(executions(ended))
    return Absent.UNKNOWN


def executions(ended: Ended | None) -> int:
    return ended.earlier_attempts + (ended.run.attempts or 0) if ended else 0


def received_parameters(state: RunState, key: str, reader: Task, item: Value | Absent) -> dict[str, str] | list[str]:
    if not reader.parameters:
        if not state.parameters or not takes_job_parameters(reader):
            return {}
        # One copy serves them all, or a big job with many parameters would need their product.
        state.pushed = state.pushed or {name: value.text for name, value in state.parameters.items()}
        return state.pushed
    lookup = lookup_for(state, key, reader, item)
    if not isinstance(reader.parameters, Mapping):
        return [resolve(text, lookup).text for text in reader.parameters]
    return {name: value.text for name, value in keyed_parameters(reader, state.parameters, lookup).items()}
