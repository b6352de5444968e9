"""How long a step takes, judged from the steps so far. The method is described in docs/figures.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

_BLOCKS = 48
_WARM_UP_STEPS = 20
_WARM_UP_FACTOR = 2.0
_SHIFT = 1.05  # the smallest lasting change of speed that makes older steps irrelevant
_SHIFT_BLOCKS = 3
_LEAST_DOUBT = 0.01
_DOUBT_OF_ONE_STEP = 0.25


@dataclass(frozen=True, slots=True)
class Pace:
    """Seconds a step, with the range that the rest of the run is likely to average."""

    seconds: float
    low: float
    high: float


def estimate_pace(steps: Sequence[int], clock: Sequence[float], start: int = 0) -> Pace | None:
    """The pace from `start` on, where both `steps` and `clock` rise strictly."""
    end = len(steps) - 1
    if end <= start:
        return None

    def pace(first: int, last: int) -> float:
        return (clock[last] - clock[first]) / (steps[last] - steps[first])

    early = [pace(at, at + 1) for at in range(start, min(end, start + _WARM_UP_STEPS))]
    median = sorted(early)[(len(early) - 1) // 2]
    start += next(at for at, seconds in enumerate(early) if seconds <= _WARM_UP_FACTOR * median)

    settled = pace(start, end)
    while True:
        count = min(_BLOCKS, end - start)
        edges = [start + (end - start) * at // count for at in range(count + 1)]
        blocks = [pace(first, last) for first, last in pairwise(edges)]
        shift = _shift(blocks)
        if shift is None:
            break
        start = edges[shift]

    # Pauses that recur, such as evaluations, count. A lone one only widens the range.
    actual = seconds = pace(start, end)
    if count > _SHIFT_BLOCKS:
        second, slowest = sorted(blocks)[-2:]
        at = blocks.index(slowest)
        if slowest > _WARM_UP_FACTOR * second:
            seconds -= (
                (slowest - second) * (steps[edges[at + 1]] - steps[edges[at]]) / (steps[end] - steps[start])
            )
            blocks[at] = second

    quarter = max(1, count // 4)
    quarters = [_mean(blocks[at : at + quarter]) for at in range(0, count - quarter + 1)]
    doubt = max(_LEAST_DOUBT, _DOUBT_OF_ONE_STEP / (end - start))
    low = min(*quarters, settled, seconds * (1 - doubt))
    high = max(*quarters, settled, actual, seconds * (1 + doubt))
    return Pace(seconds, low, high)


def _shift(blocks: list[float]) -> int | None:
    """The block at which the speed changed for good, if it did. Pauses do not move a minimum."""
    best, best_score = None, 0.0
    for at in range(1, len(blocks) - _SHIFT_BLOCKS + 1):
        before, after = blocks[:at], blocks[at:]
        was, now = _mean(before), _mean(after)
        slower = min(after) > was * _SHIFT
        faster = at >= _SHIFT_BLOCKS and now * _SHIFT < min(before)
        score = (was - now) ** 2 * len(before) * len(after)
        if (slower or faster) and score > best_score:
            best, best_score = at, score
    return best


def _mean(values: Sequence[float]) -> float:
    """Importing `statistics` would cost the agent most of a megabyte."""
    return math.fsum(values) / len(values)
