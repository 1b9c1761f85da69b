"""Task values and loop inputs: JSON in which a number keeps its spelling, since EQUAL_TO compares text."""

import json
import re
from typing import TypeAlias

from wouldrun.model import limits
from wouldrun.model.source import Map, Node, Seq

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class Number(str):
    __slots__ = ()


Value: TypeAlias = str | bool | list["Value"] | dict[str, "Value"] | None


def parse_value(text: str) -> Value:
    """The JSON that `text` holds, or else the text itself."""
    try:
        value: Value = json.loads(text, parse_int=Number, parse_float=Number, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return value if _depth(value) <= limits.NESTING else text


def value_of(node: Node) -> Value:
    if isinstance(node, Map):
        return {str(key): value_of(item) for key, item in node.items()}
    if isinstance(node, Seq):
        return [value_of(item) for item in node]
    if node is None:
        return None
    if node.unquoted and node in ("true", "false"):
        return node == "true"
    return Number(node) if node.unquoted and JSON_NUMBER.fullmatch(node) else str(node)


def as_json(value: Value) -> str:
    if isinstance(value, list):
        return f"[{','.join([as_json(item) for item in value])}]"
    if isinstance(value, dict):
        return f"{{{','.join([f'{as_json(key)}:{as_json(item)}' for key, item in value.items()])}}}"
    return str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def as_text(value: Value) -> str:
    """What a reference to the value is replaced with."""
    return str(value) if isinstance(value, str) else as_json(value)


def size_in_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _depth(value: Value) -> int:
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth
