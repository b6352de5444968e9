"""A training run as its log tells it."""

from collections import deque
from dataclasses import replace

from ..logs.records import LOSS, TOKENS_PER_SECOND, VAL_LOSS, End, Event, Header, Metrics, Record
from . import units
from .series import Series
from .timeline import Timeline

MAX_METRICS = 500
MAX_EVENTS = 500
_FOLLOWS_WITHIN = 2  # strides
_LATE_WITHIN = 2


class Run:
    def __init__(self) -> None:
        self.series: dict[str, Series] = {}
        self.timeline = Timeline()
        self.events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self.step: int | None = None  # the newest with any metric
        self.training_step: int | None = None
        self.first_step = 1  # the number that this log gives a run's first step
        self.total_steps: int | None = None
        self.tokens_per_step: int | None = None
        self.fraction: float | None = None
        self.end: End | None = None
        self.logged_at: float | None = None  # the newest timestamp in the log
        self.has_dropped_metrics = False
        self.stride = 1  # steps between the last two training rows
        self._lowest_step = 0
        self._header: Header | None = None  # since the last training row
        self._asides: deque[Metrics] = deque(maxlen=16)  # evaluations since then

    @property
    def is_starting(self) -> bool:
        return self.training_step is None or self._header is not None

    def is_continued_by(self, row: Metrics, total_steps: int | None) -> bool:
        """Whether a new file whose first training row is `row` is this run's, rotated or resumed."""
        last, reach = self.training_step, _FOLLOWS_WITHIN * self.stride
        if last is None or total_steps not in (None, self.total_steps):
            return False
        if row.step > last:
            return row.step <= last + reach
        pace = self.timeline.pace()
        could_be_fresh = pace is not None and (row.elapsed or 0) > row.step * pace.seconds / 2
        return total_steps is not None and row.step > self._lowest_step + reach and not could_be_fresh

    def add(self, records: list[Record], arrival: float | None = None) -> None:
        """Take one read's records. `arrival` is set only if they were seen to arrive live."""
        if arrival is None:
            self.timeline.lose_sight()
        # Lines that came together were buffered: only the last was written about now.
        last = next((each for each in reversed(records) if isinstance(each, Metrics) and each.training), None)
        for record in records:
            if record.time is not None:
                self.logged_at = record.time
            if isinstance(record, Metrics):
                if record.training:
                    self._add_training(record, arrival, is_last=record is last)
                else:
                    self._add_aside(record)
            elif isinstance(record, Header):
                self._add_header(record)
            elif isinstance(record, End):
                self._add_end(record, arrival)
            else:
                self.events.append(replace(record, time=record.time or arrival))

    def _add_training(self, row: Metrics, arrival: float | None, *, is_last: bool) -> None:
        previous = self.training_step
        if previous is None:
            advance = row.step + 1 - self.first_step
            self._lowest_step = row.step
            if self._header is not None or row.step <= 1:
                self.timeline.begin(row.step, new_run=True, time=(self._header or Header()).time)
        elif (
            self._header is None
            and max(self._lowest_step + 1, previous - _LATE_WITHIN * self.stride) <= row.step < previous
        ):
            return  # another rank's copy of a row, a little late
        elif row.step < previous or self._header is not None:
            advance = 1
            self._go_back(row, previous, row.time or arrival)
        else:
            advance = row.step - previous
            self.stride = advance or self.stride
        if advance or previous is None:
            written_at = arrival if is_last else None
            if pause := self.timeline.take_break(row, written_at):
                message = f"after a gap of {units.duration(pause)}, which is left out of time and cost"
                self.events.append(Event("resume", message, row.step, row.time or arrival))
            self.timeline.add(row, advance, written_at)
        self._store(row)
        self.step = self.training_step = row.step
        self.total_steps = row.total_steps or self.total_steps
        self.fraction = row.fraction
        self.end = self._header = None
        if self._asides:
            self._asides.clear()

    def _go_back(self, row: Metrics, previous: int, time: float | None) -> None:
        """A new process took over: keep one forward curve, or start afresh."""
        header = self._header or Header()
        new_run = row.step <= min(previous, max(self._lowest_step, 1))
        if new_run:
            self.series = {}
            self._lowest_step = row.step
            self.total_steps, self.tokens_per_step = header.total_steps, header.tokens_per_step
            self.events.append(
                Event("restart", f"(a new run or stage) after step {previous:,}", row.step, time)
            )
        else:
            for series in self.series.values():
                series.rewind(row.step)
            self.series = {name: series for name, series in self.series.items() if len(series)}
            self.events.append(Event("resume", f"after reaching step {previous:,}", row.step, time))
        for aside in self._asides:
            if aside.step <= row.step:
                self._store(aside)
        self.timeline.begin(row.step, new_run=new_run, time=header.time)

    def _add_aside(self, row: Metrics) -> None:
        self._asides.append(row)
        # An older step is either a late result or the opening of a resume, which `_go_back` will file.
        fresh = {
            k: v
            for k, v in row.values.items()
            if k not in self.series or self.series[k].last_step <= row.step
        }
        self._store(replace(row, values=fresh))
        self.step = max(row.step, self.step or 0)

    def _add_header(self, header: Header) -> None:
        self._header = (self._header or Header()).updated(header)
        self.total_steps = header.total_steps or self.total_steps
        self.tokens_per_step = header.tokens_per_step or self.tokens_per_step
        self.end = None

    def _add_end(self, end: End, arrival: float | None) -> None:
        # One crash sets off others, in other ranks and the launcher. The first specific one is the cause.
        if self.end is not None and self.end.outcome != "finished":
            says_more = self.end.cause == "error" and end.cause not in (None, "error")
            if end.outcome == "failed" and not says_more:
                return
        self.end = end
        self.events.append(Event(end.outcome, end.message, self.step, end.time or arrival))

    def _store(self, row: Metrics) -> None:
        all_series, step = self.series, row.step
        for name, value in row.values.items():
            series = all_series.get(name)
            if series is None:
                if len(all_series) >= MAX_METRICS and name not in (LOSS, VAL_LOSS, TOKENS_PER_SECOND):
                    self.has_dropped_metrics = True
                    continue
                series = all_series[name] = Series(name)
            series.add(step, value)
