"""Means and their confidence intervals.

This module needs only the standard library, so scripts can load it without the rest of the package.
"""

import functools
import math
import statistics
from collections.abc import Sequence


def _share_within(angle: float, freedom: int) -> float:
    """The share of Student's t within sqrt(freedom) * tan(angle) of zero, which is a finite series in the cosine."""
    total = 0.0
    term = math.cos(angle) if freedom % 2 else 1.0
    for power in range(freedom % 2, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if freedom % 2 else total


@functools.cache
def critical_value(confidence: float, freedom: int) -> float:
    """The two-sided critical value of Student's t, found by bisecting the angle."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def margin(values: Sequence[float], confidence: float) -> float:
    """Half the width of the interval of the mean of two or more values."""
    return critical_value(confidence, len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))


def summarise(values: Sequence[float], confidence: float) -> dict[str, float | None]:
    """One value says nothing of the spread, so it has no interval, and none have no mean."""
    runs = len(values)
    if runs < 2:
        return {"runs": runs, "mean": values[0] if values else None, "deviation": None, "low": None, "high": None}
    mean = statistics.fmean(values)
    half = margin(values, confidence)
    return {"runs": runs, "mean": mean, "deviation": statistics.stdev(values), "low": mean - half, "high": mean + half}
