"""`[tool.wouldrun]` in the nearest pyproject.toml."""

import os
import re
from collections.abc import Iterator

from wouldrun.model.errors import ReadError
from wouldrun.model.source import Position
from wouldrun.readers.files import read_text
from wouldrun.readers.strict import Item
from wouldrun.readers.tree import tree_of

_KEYS = {"properties": dict.fromkeys(("ignore", "fail-on", "show-info", "facts", "exclude"))}


def read_settings(path: str) -> tuple[dict[str, Item], str]:
    """The settings that apply to `path`, and the folder that paths in them start from."""
    for folder in (*_upwards(path), *_upwards(".")):
        file = os.path.join(folder, "pyproject.toml")
        # Someone else's broken TOML is no reason to stop, unless it speaks to us.
        if os.path.isfile(file) and re.search(r"(?m)^\s*(?:\[\s*)?(?:tool\.)?wouldrun\b", text := read_text(file)):
            import tomllib

            try:
                tools = tomllib.loads(text).get("tool")
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise ReadError(f"invalid TOML: {error}", Position(file)) from None
            if isinstance(tools, dict) and isinstance(table := tools.get("wouldrun"), dict):
                spelt = {key.replace("_", "-"): value for key, value in table.items()}
                return Item(tree_of(spelt, file), "[tool.wouldrun]").record(_KEYS), folder
    return {}, "."


def _upwards(path: str) -> Iterator[str]:
    folder = os.path.normpath(path if os.path.isdir(path) else os.path.dirname(path))
    while True:
        yield folder
        if os.path.exists(os.path.join(folder, ".git")) or os.path.dirname(full := os.path.abspath(folder)) == full:
            return
        folder = os.path.normpath(os.path.join(folder, os.pardir))
