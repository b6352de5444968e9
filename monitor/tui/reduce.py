"""Reduce a curve to a chart's width, keeping every extreme, and smooth it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from statistics import median

from ..runs.series import Bucket

_NOISY = 0.15  # dots by which a point typically strays from between its neighbours


@dataclass(slots=True)
class Column:
    x: int
    low: float
    high: float
    mean: float
    size: int


def columns(buckets: Iterable[Bucket], place: Callable[[float], int]) -> list[Column]:
    """One column for each position that `place` gives a step."""
    merged: list[Column] = []
    for first, last, low, high, mean, size in buckets:
        x = place((first + last) / 2)
        if merged and merged[-1].x == x:
            column = merged[-1]
            column.size += size
            column.low, column.high = min(column.low, low), max(column.high, high)
            column.mean += (mean - column.mean) * (size / column.size)
        else:
            merged.append(Column(x, low, high, mean, size))
    return merged


def smoothed(xs: list[int], ys: list[float], reach: int) -> list[float]:
    """A centred mean over `reach` dots to each side, narrowing towards the start so that a steep drop stays.

    A curve that is smooth already, such as a learning rate, keeps its corners.
    """
    if (
        len(ys) < 8
        or median(abs(a + c - 2 * b) / 2 for a, b, c in zip(ys, ys[1:], ys[2:], strict=False)) < _NOISY
    ):
        return ys
    points = round(reach * (len(xs) - 1) / (xs[-1] - xs[0]))
    sums = [0.0, *accumulate(ys)]
    result = []
    for at in range(len(ys)):
        side = min(points, at // 2)
        stop = min(len(ys), at + side + 1)
        result.append((sums[stop] - sums[at - side]) / (stop - at + side))
    return result
