"""What a For each task accepts as inputs, and how many iterations run at once (EACH-1 to EACH-3)."""

from wouldrun.model.job import ForEach
from wouldrun.model.values import Value, parse_value, size_in_bytes
from wouldrun.rules.parameters import TASK_VALUE_BYTES
from wouldrun.rules.references import references_in

MAX_CONCURRENCY = 100
LITERAL_CHARACTERS = 5000
PARAMETER_CHARACTERS = 10_000
SQL_ROWS = 1000


def loop_items(loop: ForEach, resolved: str) -> list[Value] | str:
    """The items in the resolved inputs or, if the platform refuses them, why."""
    items = parse_value(resolved)
    if not isinstance(items, list):
        return "are not a JSON array"
    if any(item is None or isinstance(item, list) for item in items):
        return "hold a null or a nested array"
    if len({isinstance(item, dict) for item in items}) > 1:
        return "mix objects with plain values"
    references = references_in(loop.inputs)
    if len(loop.inputs) > LITERAL_CHARACTERS:
        return f"are longer than the {LITERAL_CHARACTERS:,} characters allowed in the definition"
    if any(reference.task_key for reference in references):
        if size_in_bytes(resolved) > TASK_VALUE_BYTES:
            return "are larger than the 48 KB allowed from a task"
        if len(items) > SQL_ROWS and any(reference.value_key == "output.rows" for reference in references):
            return f"are more than the {SQL_ROWS:,} rows that a SQL task can output"
    elif len(resolved) > PARAMETER_CHARACTERS:
        return f"are longer than the {PARAMETER_CHARACTERS:,} characters allowed from a job parameter"
    return items


def slots(loop: ForEach) -> int:
    """QUEUE-3: a pipeline runs one update at a time, whatever the loop allows."""
    return 1 if loop.task.kind == "pipeline_task" else loop.concurrency
