"""The three operations that the rules are written over, so that one text serves booleans and circuits."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Bit = TypeVar("Bit")


class Logic(Protocol[Bit]):
    def all(self, bits: Iterable[Bit], /) -> Bit: ...
    def any(self, bits: Iterable[Bit], /) -> Bit: ...
    def not_(self, bit: Bit, /) -> Bit: ...


class Booleans:
    def all(self, bits: Iterable[bool], /) -> bool:
        return all(bits)

    def any(self, bits: Iterable[bool], /) -> bool:
        return any(bits)

    def not_(self, bit: bool, /) -> bool:
        return not bit


BOOLEANS = Booleans()
