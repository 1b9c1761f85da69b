"""Small pieces of English that reasons, notes and findings share."""

from collections.abc import Iterable


def listing(items: Iterable[str], most: int = 3, last: str = "and") -> str:
    """`a, b and c`, with anything past `most` counted instead of named."""
    items = list(items)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
