"""The rules' logic over many samples at once. A bit is a column, with a value for each sample."""

from collections.abc import Iterable
from functools import reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wouldrun.rules.logic import Cases, Name, cases

Flags: TypeAlias = NDArray[np.bool_]
Times: TypeAlias = NDArray[np.float64]  # milliseconds, or infinity for never
Whole: TypeAlias = NDArray[np.int64]


class Column:
    """Packed eight to a byte. Unlike an array it is hashed by identity, which the rules rely on."""

    __slots__ = ("packed",)

    def __init__(self, packed: NDArray[np.uint8]) -> None:
        self.packed = packed


class Columns:
    def __init__(self, size: int) -> None:
        self.size = size
        self.true, self.false = (Column(np.packbits(np.full(size, value))) for value in (True, False))
        self._constants = {each.packed.tobytes(): each for each in (self.true, self.false)}

    def _column(self, packed: NDArray[np.uint8]) -> Column:
        data = packed.tobytes()
        return next((each for known, each in self._constants.items() if known == data), None) or Column(packed)

    def of(self, flags: Flags) -> Column:
        return self._column(np.packbits(flags))

    def flags(self, bit: Column) -> Flags:
        return np.unpackbits(bit.packed, count=self.size).view(np.bool_)

    def share(self, bit: Column) -> float:
        return 0.0 if bit is self.false else int(np.count_nonzero(self.flags(bit))) / self.size

    def _joined(self, bits: Iterable[Column], decisive: Column, idle: Column, join: np.ufunc) -> Column:
        some = [bit for bit in bits if bit is not idle]
        if decisive in some:
            return decisive
        return self._column(reduce(join, (bit.packed for bit in some))) if some[1:] else next(iter(some), idle)

    def all(self, bits: Iterable[Column], /) -> Column:
        return self._joined(bits, self.false, self.true, np.bitwise_and)

    def any(self, bits: Iterable[Column], /) -> Column:
        return self._joined(bits, self.true, self.false, np.bitwise_or)

    def not_(self, bit: Column, /) -> Column:
        return self._column(bit.packed ^ self.true.packed)

    def merged(self, some: Iterable[Cases[Name, Column]], /) -> dict[Name, Column]:
        return cases(self, [pair for each in some for pair in each.items()])
