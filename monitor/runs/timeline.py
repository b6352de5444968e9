"""Steps against seconds, from whichever clock a log has, across restarts and resumes."""

import enum
from array import array
from bisect import bisect_left

from ..logs.records import MAX_COUNT, Metrics
from .pace import Pace, estimate_pace

_LEAST_WATCHED = 2.0  # seconds of arrivals before they say anything about pace
_NEGLIGIBLE = 0.02  # a share of the elapsed time
_INSTANT = 1e-9
_LEAST_BREAK = 900.0  # seconds between two timestamps; with `_BREAK_IN_ROWS`, what looks like a stop
_BREAK_IN_ROWS = 100
_LEAST_TICKS = 5  # of a coarse clock, before it gives a pace


class _Clock(enum.IntEnum):
    """Better ones are greater."""

    NONE = 0
    ARRIVAL = 1
    TIMESTAMP = 2
    STOPWATCH = 3
    DURATION = 4


_WALL_CLOCKS = (_Clock.ARRIVAL, _Clock.TIMESTAMP)


class Timeline:
    """A segment is one process's steps by one clock. Pace comes from the newest; time adds up over all."""

    def __init__(self) -> None:
        self.elapsed: float | None = None
        self.longest_gaps = (0.0, 0.0)  # between two rows of one segment; the longest first
        self._steps = array("q")
        self._seconds = array("d")  # by each segment's own clock
        self._start = 0  # of the newest segment
        self._clock = _Clock.NONE  # until that segment has a timed row
        self._cold = False  # its first row is a process's first, and includes start-up
        self._began: float | None = None
        self._earlier_pace: Pace | None = None
        self._opening: tuple[int, float] | None = None  # steps done and seconds at the log's first timed row
        self._untimed_steps = 0
        self._has_break = False
        self._tick = 0.0  # seconds that the clock is rounded to

    @property
    def has_clock(self) -> bool:
        return self._clock is not _Clock.NONE

    @property
    def newest_gap(self) -> float:
        return self._seconds[-1] - self._seconds[-2] if len(self._seconds) - self._start > 1 else 0.0

    def begin(self, step: int, *, new_run: bool, time: float | None) -> None:
        """A process starts, with `step` as its first."""
        self._earlier_pace = None if new_run else self.pace()
        keep = 0 if new_run else bisect_left(self._steps, step)
        del self._steps[keep:], self._seconds[keep:]
        self._start, self._clock, self._cold, self._began = keep, _Clock.NONE, True, time

    def take_break(self, row: Metrics, arrival: float | None) -> float:
        """A wall clock runs on while a job is down. A pause that looks so is returned, and left out."""
        if self._clock not in _WALL_CLOCKS:
            return 0.0
        now = row.time if self._clock is _Clock.TIMESTAMP else arrival
        gap = 0.0 if now is None else now - self._seconds[-1]
        if gap <= _LEAST_BREAK or not 0 < self.newest_gap < gap / _BREAK_IN_ROWS:
            return 0.0
        self.begin(row.step, new_run=False, time=None)
        self._has_break = True
        return gap

    def add(self, row: Metrics, advance: int, arrival: float | None) -> None:
        """Time a training row that is `advance` steps past the one before it."""
        clock, reading = _best_clock(row, arrival, self._clock)
        if clock < self._clock:
            return  # the next row with this segment's clock covers this one
        self._tick = row.elapsed_tick
        if clock is _Clock.NONE:
            self._untimed_steps += advance
        elif clock is self._clock is _Clock.DURATION:
            self._extend(row.step, self._seconds[-1] + reading * (row.step - self._steps[-1]))
        elif clock is self._clock and reading >= self._seconds[-1]:
            self._extend(row.step, reading)
        else:
            if self.has_clock:  # it was reset, or the log has begun to give times of its own
                self.begin(row.step, new_run=False, time=None)
            self._open(row, clock, reading, advance)

    def lose_sight(self) -> None:
        """Lines came in a flood, so their arrival says nothing about when they were written."""
        if self._clock is _Clock.ARRIVAL:
            self.begin(self._steps[-1] + 1, new_run=False, time=None)

    def pace(self) -> Pace | None:
        """Until a resumed process has a pace of its own, that of the one before it stands in."""
        span = self._seconds[-1] - self._seconds[self._start] if self.has_clock else 0.0
        least = _LEAST_WATCHED if self._clock is _Clock.ARRIVAL else _LEAST_TICKS * self._tick
        pace = estimate_pace(self._steps, self._seconds, self._start) if span >= least else None
        if pace is None:
            return self._earlier_pace
        rounding = pace.seconds * self._tick / span
        return Pace(
            pace.seconds, min(pace.low, pace.seconds - rounding), max(pace.high, pace.seconds + rounding)
        )

    def is_partial(self, pace: Pace | None) -> bool:
        """Whether `elapsed` may lack time in which the run was running."""
        untimed = self._untimed_steps
        steps, seconds = self._opening or (0, 0.0)
        if self._has_break or pace is None or self.elapsed is None:
            return self._has_break or untimed > 0 or steps > 1
        if steps > 1 and seconds < steps * pace.seconds / 2:
            untimed += steps
        return untimed * pace.seconds > _NEGLIGIBLE * self.elapsed

    def _open(self, row: Metrics, clock: _Clock, reading: float, advance: int) -> None:
        """The first timed row of a segment: how much time went into getting there?"""
        if clock is _Clock.DURATION:
            if not self._cold:  # joined in mid-run, so this step is an ordinary one and gives a pace
                self._steps.append(row.step - 1)
                self._seconds.append(0.0)
            seconds = max(reading, (_stopwatch(row) or 0.0) if self.elapsed is None else 0.0)
        elif clock is _Clock.STOPWATCH:  # it either restarted, or carries on from the checkpoint
            before = self._seconds[-1] if self._seconds else 0.0
            seconds = reading - before if reading >= before else reading
        elif clock is _Clock.TIMESTAMP and self._began is not None:
            seconds = max(0.0, reading - self._began)
        else:
            seconds = 0.0
        if self.elapsed is None:
            self._opening = (advance, seconds)
        self.elapsed = (self.elapsed or 0.0) + seconds
        self._steps.append(row.step)
        self._seconds.append(reading)
        self._clock = clock

    def _extend(self, step: int, reading: float) -> None:
        gap = reading - self._seconds[-1]
        if gap > _INSTANT:  # a coarse clock marks only the steps at which it ticks
            self.elapsed = (self.elapsed or 0.0) + gap
            if gap > self.longest_gaps[1]:
                self.longest_gaps = max(gap, self.longest_gaps[0]), min(gap, self.longest_gaps[0])
            self._steps.append(step)
            self._seconds.append(reading)


def _best_clock(row: Metrics, arrival: float | None, current: _Clock) -> tuple[_Clock, float]:
    """A segment stays with the log's clock that it began with, since two clocks' readings do not compare."""
    if current is _Clock.TIMESTAMP:
        return (_Clock.NONE, 0.0) if row.time is None else (current, row.time)
    if row.step_seconds is not None and _INSTANT < row.step_seconds < MAX_COUNT:
        return _Clock.DURATION, row.step_seconds
    if (elapsed := _stopwatch(row)) is not None:
        return _Clock.STOPWATCH, elapsed
    if row.time is not None:
        return _Clock.TIMESTAMP, row.time
    return (_Clock.NONE, 0.0) if arrival is None else (_Clock.ARRIVAL, arrival)


def _stopwatch(row: Metrics) -> float | None:
    return row.elapsed if row.elapsed is not None and 0 <= row.elapsed < MAX_COUNT else None
