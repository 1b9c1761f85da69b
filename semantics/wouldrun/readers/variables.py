"""Bundle variables, and `${...}` substitution. What has no value is left as it was written."""

import re
from collections.abc import Mapping

from wouldrun.model import limits
from wouldrun.model.errors import LimitError, ReadError
from wouldrun.model.job import SUBSTITUTION
from wouldrun.model.source import UNQUOTED, Map, Node, Seq, Text, place, position_of
from wouldrun.model.values import as_text, value_of
from wouldrun.readers.tree import too_deep, too_many_nodes


class Variables:
    def __init__(self, values: Mapping[str, Node], bundle: Mapping[str, Node]) -> None:
        self._written = {("var", name): value for name, value in values.items()}
        self._written |= {("bundle", name): value for name, value in bundle.items()}
        self._resolved: dict[tuple[str, str], Node] = {}
        self._resolving: list[tuple[str, str]] = []
        self._nodes = 0
        self._characters = 0
        # Resolved up front, so that a cycle is an error even where no job uses it.
        for name, value in values.items():
            if value is not None:
                self._lookup(f"var.{name}", value, 0)

    def substitute(self, node: Node, depth: int = 0, *, resolved: bool = False) -> Node:
        """A copy of `node` with values filled in. One that is already `resolved` is only counted."""
        if node is None:
            return None
        self._nodes += 1
        if self._nodes > limits.NODES:
            raise too_many_nodes(position_of(node))
        if depth > limits.NESTING:
            raise too_deep(position_of(node))
        if isinstance(node, Text):
            return node if resolved or "${" not in node else self._text(node, depth)
        if isinstance(node, Seq):
            items = Seq([self.substitute(item, depth + 1, resolved=resolved) for item in node])
            return node if resolved else place(items, node.file, node.mark)
        fields = Map({key: self.substitute(item, depth + 1, resolved=resolved) for key, item in node.items()})
        return node if resolved else place(fields, node.file, node.mark)

    def _text(self, text: Text, depth: int) -> Node:
        if whole := SUBSTITUTION.fullmatch(text):
            value = self._lookup(whole[1], text, depth)
            if isinstance(value, Text):
                self._count(value, text)
                return place(Text(value), text.file, text.mark & ~UNQUOTED | value.mark & UNQUOTED)
            return text if value is None else self.substitute(value, depth, resolved=True)
        parts = SUBSTITUTION.split(text)
        for index in range(1, len(parts), 2):
            value = self.substitute(self._lookup(parts[index], text, depth), depth, resolved=True)
            parts[index] = f"${{{parts[index]}}}" if value is None else as_text(value_of(value))
            self._count(parts[index], text)
        return place(Text("".join(parts)), text.file, text.mark & ~UNQUOTED)

    def _count(self, value: str, use: Text) -> None:
        self._characters += len(value)
        if self._characters > limits.FILE_BYTES:
            raise LimitError(f"variables expand past the limit of {limits.FILE_BYTES >> 20} MiB", position_of(use))

    def _lookup(self, path: str, use: Text | Map | Seq, depth: int) -> Node:
        steps = re.findall(r"[^.\[\]]+", path)
        name = (steps[0], "".join(steps[1:2]))
        if name not in self._resolved:
            if name in self._resolving:
                cycle = [*self._resolving[self._resolving.index(name) :], name]
                names = " -> ".join(variable for _, variable in cycle)
                raise ReadError(f"variables refer to each other in a cycle: {names}", position_of(use))
            self._resolving.append(name)
            self._resolved[name] = self.substitute(self._written.get(name), depth + 1)
            self._resolving.pop()
        value = self._resolved[name]
        for step in steps[2:]:
            if isinstance(value, Seq) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value):
                value = value[int(step)]
            else:
                value = value.get(step) if isinstance(value, Map) else None
        return value
