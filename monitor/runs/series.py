"""One metric's history, and its reduction to a few hundred buckets that keep every extreme."""

import math
from array import array
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

MAX_BUCKETS = 1024
_HUGE = 1e300  # values are clamped to this for drawing, so that sums and ranges stay finite


class Bucket(NamedTuple):
    first: int  # step
    last: int
    low: float
    high: float
    mean: float
    size: int


@dataclass(frozen=True, slots=True)
class Curve:
    """A metric as the screen needs it."""

    name: str
    newest: float  # as logged, perhaps not finite
    points: int
    buckets: tuple[Bucket, ...]  # of the finite values
    non_finite: tuple[int, ...]  # steps, thinned to at most MAX_BUCKETS

    @property
    def low(self) -> float | None:
        return min((bucket.low for bucket in self.buckets), default=None)

    @property
    def high(self) -> float | None:
        return max((bucket.high for bucket in self.buckets), default=None)


class Series:
    """Steps only rise. NaN and infinity are kept apart, so that arithmetic on `values` is safe."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.steps = array("q")
        self.values = array("d")
        self.non_finite_steps = array("q")
        self.non_finite_values = array("d")
        self.last_step = -1
        self._width = 1  # steps a bucket
        self._closed: list[Bucket] = []
        self._curve: Curve | None = None

    def __len__(self) -> int:
        return len(self.steps) + len(self.non_finite_steps)

    @property
    def newest(self) -> float:
        if self.steps and self.steps[-1] == self.last_step:
            return self.values[-1]
        return self.non_finite_values[-1]

    def add(self, step: int, value: float) -> None:
        """Append a value; it replaces any at the same step or later."""
        if step <= self.last_step:
            self.rewind(step)
        if value - value == 0:
            self.steps.append(step)
            self.values.append(value)
        else:
            self.non_finite_steps.append(step)
            self.non_finite_values.append(value)
        self.last_step = step
        self._curve = None

    def rewind(self, step: int) -> None:
        """Forget `step` and all after it."""
        for steps, values in ((self.steps, self.values), (self.non_finite_steps, self.non_finite_values)):
            keep = bisect_left(steps, step)
            del steps[keep:], values[keep:]
        self.last_step = max([-1, *self.steps[-1:], *self.non_finite_steps[-1:]])
        while self._closed and self._closed[-1].first // self._width >= self.last_step // self._width - 1:
            self._closed.pop()
        self._curve = None

    def curve(self) -> Curve:
        if self._curve is None:
            self._curve = Curve(
                self.name, self.newest, len(self), self._buckets(), self._thinned_non_finite()
            )
        return self._curve

    def _buckets(self) -> tuple[Bucket, ...]:
        steps = self.steps
        if not steps:
            return ()
        width = 1 << ((steps[-1] - steps[0]) // (MAX_BUCKETS - 1)).bit_length()
        if width != self._width:
            self._width, self._closed = width, []
        start = bisect_left(steps, self._closed[-1].last + 1) if self._closed else 0
        while True:
            stop = bisect_left(steps, (steps[start] // width + 1) * width, start)
            values = self.values[start:stop]
            low, high = _clamp(min(values)), _clamp(max(values))
            mean = min(max(sum(values) / len(values), low), high)
            bucket = Bucket(
                steps[start], steps[stop - 1], low, high, low if math.isnan(mean) else mean, len(values)
            )
            if stop == len(steps):
                return (*self._closed, bucket)
            self._closed.append(bucket)
            start = stop

    def _thinned_non_finite(self) -> tuple[int, ...]:
        steps, kept, at = self.non_finite_steps, [], 0
        while at < len(steps):
            kept.append(steps[at])
            at = bisect_left(steps, steps[at] + 1 + (steps[-1] - steps[0]) // MAX_BUCKETS, at)
        return tuple(kept)


def _clamp(value: float) -> float:
    return min(max(value, -_HUGE), _HUGE)
