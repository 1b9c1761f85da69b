"""`[tool.wouldrun]` in the nearest pyproject.toml."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from wouldrun.model.errors import ReadError
from wouldrun.model.source import Position
from wouldrun.readers.files import read_text
from wouldrun.readers.strict import Item
from wouldrun.readers.tree import tree_of

_KEYS = {"properties": dict.fromkeys(("ignore", "fail-on", "show-info", "facts", "exclude"))}


class Settings(Struct, frozen=True, kw_only=True):
    """The words in `ignore` and `fail_on` are left for the checks to judge."""

    ignore: list[Item] = []
    fail_on: Item | None = None
    show_info: bool = False
    facts: list[str] = []
    exclude: list[str] = []  # absolute glob patterns


def read_settings(source: object) -> Settings:
    """Looks above the source, and then above the current folder."""
    start = str(source) if isinstance(source, str | os.PathLike) else "."
    for folder in (*_upwards(start), *_upwards(".")):
        if (table := _table(os.path.join(folder, "pyproject.toml"))) is not None:
            return _settings(table, folder)
    return Settings()


def _table(file: str) -> dict[str, Item] | None:
    # Someone else's broken TOML is no reason to stop, unless it speaks to us.
    if not os.path.isfile(file) or not re.search(r"(?m)^\s*(?:\[\s*)?(?:tool\.)?wouldrun\b", text := read_text(file)):
        return None
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ReadError(f"invalid TOML: {error}", Position(file)) from None
    if not isinstance(tools, dict) or not isinstance(table := tools.get("wouldrun"), dict):
        return None
    spelt = {key.replace("_", "-"): value for key, value in table.items()}
    return Item(tree_of(spelt, file), "[tool.wouldrun]").record(_KEYS)


def _settings(table: dict[str, Item], folder: str) -> Settings:
    def paths(key: str) -> list[str]:
        return [os.path.normpath(os.path.join(folder, name)) for name in table[key].names()] if key in table else []

    return Settings(
        ignore=table["ignore"].items() if "ignore" in table else [],
        fail_on=table.get("fail-on"),
        show_info="show-info" in table and table["show-info"].flag(),
        facts=paths("facts"),
        exclude=[os.path.abspath(pattern) for pattern in paths("exclude")],
    )


def _upwards(path: str) -> Iterator[str]:
    folder = os.path.normpath(path if os.path.isdir(path) else os.path.dirname(path))
    while True:
        yield folder
        if os.path.exists(os.path.join(folder, ".git")) or os.path.dirname(full := os.path.abspath(folder)) == full:
            return
        folder = os.path.normpath(os.path.join(folder, os.pardir))
