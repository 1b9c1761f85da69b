"""Writes `model/api_fields.py` from the SDK's data classes, which wouldrun does not need at run time.

pip install databricks-sdk && python tests/support/api_fields.py
"""

import dataclasses
import enum
import importlib.metadata
import textwrap
import typing
from pathlib import Path

from databricks.sdk.service import jobs

TARGET = Path(__file__).resolve().parents[2] / "semantics/wouldrun/model/api_fields.py"
HEAD = '''"""Every field of a job with its type, from databricks-sdk {}. `tests/support/api_fields.py` writes this.

A type is `str`, `int`, `float`, `bool`, `any`, a record, an enum, `[T]` for a list, or `{{T}}` for a mapping.
"""

# fmt: off
'''
records, enums = {}, {}


def name_of(kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        return name_of(arguments[0])
    if origin in (list, dict):
        return ("[{}]" if origin is list else "{{{}}}").format(name_of(arguments[-1]))
    if kind in (str, int, float, bool):
        return kind.__name__
    if isinstance(kind, enum.EnumType):
        enums[kind.__name__] = [member.value for member in kind]
    elif not dataclasses.is_dataclass(kind):
        return "any"
    elif kind.__name__ not in records:
        records[kind.__name__] = []
        records[kind.__name__] = [f"{name}:{name_of(each)}" for name, each in typing.get_type_hints(kind).items()]
    return kind.__name__


def table(name, rows):
    yield f"{name} = {{\n"
    for key, words in sorted(rows.items()):
        lines = textwrap.wrap(" ".join(words), 108)
        yield f'    "{key}":\n        "' + ' "\n        "'.join(lines) + '",\n'
    yield "}\n"


if __name__ == "__main__":
    name_of(jobs.JobSettings)
    version = importlib.metadata.version("databricks-sdk")
    TARGET.write_text(
        "".join([HEAD.format(version), *table("RECORDS", records), *table("ENUMS", enums), "# fmt: on\n"])
    )
