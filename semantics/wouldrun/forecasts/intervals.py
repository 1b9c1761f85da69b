"""90% intervals that reflect how few runs there are."""

from collections.abc import Callable
from math import sqrt
from statistics import NormalDist

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(0.95)


def of_probability(chance: float, runs: float) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 0 and 1."""
    middle, spread = chance + _Z**2 / (2 * runs), _Z * sqrt(chance * (1 - chance) / runs + (_Z / (2 * runs)) ** 2)
    scale = 1 + _Z**2 / runs
    return max(min((middle - spread) / scale, chance), 0), min(max((middle + spread) / scale, chance), 1)


def of_percentile(quantile: Callable[[float], float], level: float, runs: float) -> tuple[float, float]:
    """The percentiles at the ends of the level's own interval.

    So few runs may show none as slow as the upper end. Past what they can show, the tail goes on as a log-normal's.
    """
    low, high = of_probability(level, runs)
    edge, middle = max(1 - 1.5 / runs, 0.75), quantile(0.5)
    upper = quantile(high)
    if high > edge and middle:
        stretch = _NORMAL.inv_cdf(min(high, 1 - 1e-9)) / _NORMAL.inv_cdf(edge)
        upper = max(upper, middle * (quantile(edge) / middle) ** stretch)
    return quantile(low), upper
