"""Scales with round ticks, and short labels for them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_MOST_ROWS_A_TICK = 10
_FLAT = 1e-9  # a range this small a share of its values is rounding noise
_TINY = 1e-290


@dataclass(frozen=True, slots=True)
class Scale:
    """`low` and `high` are the outer edges of the bottom and top rows."""

    low: float
    high: float
    ticks: list[float]
    is_log: bool = False

    def share(self, value: float) -> float:
        """How far up a value lies, from 0 to 1. What is out of range stays on the edge."""
        value, low, high = min(max(value, self.low), self.high), self.low, self.high
        if self.is_log:
            value, low, high = math.log(value), math.log(low), math.log(high)
        return (value - low) / (high - low) if high > low else 0.5


def linear_scale(low: float, high: float, rows: int) -> Scale:
    """The tightest scale whose ticks fall evenly on the middles of rows, so that each label is exact."""
    if high - low <= max(_FLAT * abs(high), _TINY) or rows < 2:
        return Scale(low, high, [float(f"{high:.4g}")])
    fits = []
    for step in _round_steps(high - low, (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8) if rows < 6 else (1, 2, 2.5, 5)):
        for rows_a_tick in range(1 if rows < 6 else 2, _MOST_ROWS_A_TICK + 1):
            unit = step / rows_a_tick
            bottom = math.floor(low / unit + 0.5)
            counts = [each // rows_a_tick for each in range(bottom, bottom + rows) if each % rows_a_tick == 0]
            if high <= (bottom + rows - 0.5) * unit and len(counts) >= (2 if rows < 10 else 3):
                fits.append((float(f"{unit:.9g}"), -step, bottom, counts))
    unit, minus_step, bottom, counts = min(fits)
    ticks = [float(f"{-minus_step * count:.12g}") + 0.0 for count in counts]
    return Scale((bottom - 0.5) * unit, (bottom + rows - 0.5) * unit, ticks)


def log_scale(low: float, high: float, rows: int) -> Scale:
    """For `low` above zero."""
    most = max(2, min(9, (rows + 1) // 2))
    if high - low <= max(_FLAT * high, _TINY):
        return linear_scale(low, high, rows)
    if high < 10 * low:
        return Scale(low, high, round_ticks(low, high, most), is_log=True)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 5), (1, 3), (1,)):
        ticks = [
            tick for power in powers for each in factors if low <= (tick := float(f"{each}e{power}")) <= high
        ]
        if len(ticks) <= most:
            break
    return Scale(low, high, ticks[:: max(1, math.ceil(len(ticks) / most))], is_log=True)


def round_ticks(low: float, high: float, most: int, least_step: float = 0.0) -> list[float]:
    """At most `most` multiples of 1, 2 or 5 times a power of ten; at least two where the range allows."""
    if high <= low:
        return [low]
    finer: list[float] = []
    for step in _round_steps(high - low, (1, 2, 5)):
        if step >= least_step:
            counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
            ticks = [float(f"{count * step:.15g}") for count in counts]
            if len(ticks) <= most:
                return ticks if len(ticks) >= 2 or not finer else [finer[0], finer[-1]]
            finer = ticks
    return finer[:1]


def label(tick: float) -> str:
    """As short as it can be while still exact."""
    size = abs(tick)
    if size and not 1e-3 <= size < 1e15:
        mantissa, exponent = f"{tick:.9e}".split("e")
        return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    whole = f"{tick:.15g}"
    short = next((f"{tick / unit:.15g}{suffix}" for unit, suffix in _SUFFIXES if size >= unit), whole)
    return short if len(short) <= len(whole) else whole


def _round_steps(span: float, factors: tuple[float, ...]) -> Iterator[float]:
    magnitude = math.floor(math.log10(span))
    return (factor * 10.0**power for power in range(magnitude - 2, magnitude + 2) for factor in factors)
