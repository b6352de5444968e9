"""Steps against seconds, from whichever clock a log has, across restarts and resumes."""

from array import array
from bisect import bisect_left

from ..logs.records import MAX_COUNT, Metrics
from .pace import Pace, estimate_pace

_LEAST_WATCHED = 2.0  # seconds of arrivals before they say anything about pace
_NEGLIGIBLE = 0.02  # a share of the elapsed time


class Timeline:
    """A segment is one process's stretch of steps. Pace comes from the newest; time adds up over all."""

    def __init__(self) -> None:
        self.elapsed: float | None = None
        self.longest_gap = 0.0  # between two rows of one segment
        self.by_arrival = False
        self._steps = array("q")
        self._clock = array("d")  # each segment's own
        self._start = 0  # of the newest segment
        self._in_segment = False
        self._cold = False  # the next row is a process's first, and includes its start-up
        self._began: float | None = None
        self._earlier_pace: Pace | None = None
        self._opening: tuple[int, float] | None = None  # steps done and seconds at the log's first timed row
        self._untimed_steps = 0
        self._waiting_steps = 0  # untimed so far, but a later arrival may cover them

    @property
    def has_clock(self) -> bool:
        return self._in_segment

    @property
    def newest_gap(self) -> float:
        return self._clock[-1] - self._clock[-2] if len(self._clock) - self._start > 1 else 0.0

    def begin(self, step: int, *, new_run: bool, time: float | None) -> None:
        """A process starts, with `step` as its first."""
        self._earlier_pace = None if new_run else self.pace()
        keep = 0 if new_run else bisect_left(self._steps, step)
        del self._steps[keep:], self._clock[keep:]
        self._start, self._in_segment, self._cold, self._began = keep, False, True, time
        self._untimed_steps, self._waiting_steps = self._untimed_steps + self._waiting_steps, 0
        self.by_arrival = False

    def add(self, row: Metrics, advance: int, arrival: float | None) -> None:
        """Time a training row that is `advance` steps past the one before it."""
        if row.step_seconds is not None and 1e-9 < row.step_seconds < MAX_COUNT:
            self._add_duration(row, row.step_seconds, advance)
        elif row.elapsed is not None and 0 <= row.elapsed < MAX_COUNT:
            self._add_reading(row.step, row.elapsed, advance, stopwatch=True)
        elif row.time is not None:
            self._add_reading(row.step, row.time, advance, stopwatch=False)
        elif self._in_segment and not self.by_arrival:
            return  # the next timed row covers this one
        elif arrival is None:
            self._waiting_steps += advance
        else:
            if not self._in_segment:
                self._untimed_steps += self._waiting_steps + advance
            self._add_reading(row.step, arrival, 0, stopwatch=False)
            self.by_arrival, self._waiting_steps = True, 0

    def lose_sight(self) -> None:
        """Lines came in a flood, so their arrival says nothing about when they were written."""
        if self.by_arrival and self._in_segment:
            self.begin(self._steps[-1] + 1, new_run=False, time=None)

    def pace(self) -> Pace | None:
        """Until a resumed process has a pace of its own, that of the one before it stands in."""
        if self.by_arrival and self._clock[-1] - self._clock[self._start] < _LEAST_WATCHED:
            return self._earlier_pace
        return estimate_pace(self._steps, self._clock, self._start) or self._earlier_pace

    def is_partial(self, pace: Pace | None) -> bool:
        """Whether steps were run whose time `elapsed` lacks."""
        untimed = self._untimed_steps + (0 if self.by_arrival else self._waiting_steps)
        if pace is None or self.elapsed is None:
            return untimed > 0
        if self._opening is not None:
            steps, seconds = self._opening
            if steps > 1 and seconds < steps * pace.seconds / 2:
                untimed += steps
        return untimed * pace.seconds > _NEGLIGIBLE * self.elapsed

    def _add_duration(self, row: Metrics, seconds: float, advance: int) -> None:
        if self._in_segment:
            self._extend(row.step, self._clock[-1] + seconds * (row.step - self._steps[-1]))
            return
        if not self._cold and not self._steps:  # joined in mid-run: this step is an ordinary one
            self._steps.append(row.step - 1)
            self._clock.append(0.0)
        carried = row.elapsed if self.elapsed is None and row.elapsed and row.elapsed < MAX_COUNT else 0.0
        self._open(row.step, seconds, max(seconds, carried), advance)

    def _add_reading(self, step: int, reading: float, advance: int, *, stopwatch: bool) -> None:
        if self._in_segment and reading < self._clock[-1]:
            self.begin(step, new_run=False, time=None)
        if self._in_segment:
            self._extend(step, reading)
        elif stopwatch:  # it either restarted, or carries on from the checkpoint
            before = self._clock[-1] if self._clock else 0.0
            self._open(step, reading, reading - before if reading >= before else reading, advance)
        else:
            began = reading if self._began is None else min(self._began, reading)
            self._open(step, reading, reading - began, advance)

    def _open(self, step: int, reading: float, seconds: float, advance: int) -> None:
        if self.elapsed is None:
            self._opening = (advance, seconds)
        self.elapsed = (self.elapsed or 0.0) + seconds
        self._steps.append(step)
        self._clock.append(reading)
        self._in_segment = True

    def _extend(self, step: int, reading: float) -> None:
        gap = reading - self._clock[-1]
        if gap > 1e-9:  # a coarse clock marks only the steps at which it ticks
            self.elapsed = (self.elapsed or 0.0) + gap
            self.longest_gap = max(self.longest_gap, gap)
            self._steps.append(step)
            self._clock.append(reading)
