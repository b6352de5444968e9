"""Progress, throughput, ETA and cost. What cannot be known comes with the reason and the cure."""

import math
from dataclasses import dataclass
from itertools import pairwise

from ..logs.records import STEP_MS, TOKENS, TOKENS_PER_SECOND
from .pace import Pace
from .run import Run

_LEAST_FRACTION = 0.005  # below this, a rounded percentage says too little about the total
_FRACTION_DOUBT = 0.05
_TOKEN_ROWS = 50
_DISAGREEMENT = 1.5


@dataclass(frozen=True, slots=True)
class Given:
    """What the user told us. It overrides the log."""

    rate: float | None = None  # USD an hour
    kwh_price: float | None = None
    total_steps: int | None = None
    tokens_per_step: int | None = None


@dataclass(frozen=True, slots=True)
class Unknown:
    reason: str
    cure: str = ""

    def __str__(self) -> str:
        return f"{self.reason}; {self.cure}" if self.cure else self.reason


@dataclass(frozen=True, slots=True)
class Progress:
    total_steps: int | None
    fraction: float | None
    steps_left: float | None

    @property
    def is_complete(self) -> bool:
        return self.fraction == 1


@dataclass(frozen=True, slots=True)
class Eta:
    """As of the newest record."""

    seconds: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Throughput:
    tokens_per_second: float
    sustained: float  # tokens a step over the pace, pauses included
    is_disputed: bool = False  # the log's own figure is far from what its batch size and step time give


@dataclass(frozen=True, slots=True)
class Cost:
    rate: float
    watts: float | None  # when the rate is for electricity
    so_far: float | None
    remaining: float | None
    per_million_tokens: float | None

    @property
    def total(self) -> float | None:
        return None if self.so_far is None or self.remaining is None else self.so_far + self.remaining


def progress_of(run: Run, given: Given) -> Progress:
    total = given.total_steps or run.total_steps
    done = 0 if run.training_step is None else run.training_step + 1 - run.first_step
    if total and done > total + 1:  # one more is a log that counts from 0 to the total
        return Progress(total, None, None)
    if total:
        # A closing evaluation at the last step's number ends some runs a step early.
        if run.step is not None and run.training_step is not None and run.step + 1 - run.first_step >= total:
            done = total
        return Progress(total, done / total, total - done)
    if run.fraction is None or not 0 <= run.fraction <= 1:
        return Progress(None, None, None)
    left = done * (1 - run.fraction) / run.fraction if run.fraction >= _LEAST_FRACTION else None
    return Progress(None, min(run.fraction, 0.9999), left)  # a rounded 100% is not yet the end


def eta_of(run: Run, progress: Progress, pace: Pace | None, *, finished: bool) -> Eta | Unknown:
    if finished or progress.is_complete:
        return Eta(0.0, 0.0, 0.0)
    if progress.fraction is None and run.training_step is not None:
        return Unknown("past the total" if progress.total_steps else "log has no total", "use --total-steps")
    if pace is None or progress.steps_left is None:
        return _no_pace(run)
    left, doubt = progress.steps_left, 0 if progress.total_steps else _FRACTION_DOUBT
    return Eta(left * pace.seconds, left * pace.low * (1 - doubt), left * pace.high * (1 + doubt))


def throughput_of(run: Run, given: Given, pace: Pace | None) -> Throughput | Unknown:
    tokens = given.tokens_per_step or run.tokens_per_step or _counted_tokens_per_step(run)
    sustained = tokens / pace.seconds if tokens and pace else None
    series = run.series.get(TOKENS_PER_SECOND)
    if series and 0 < series.newest < math.inf and not (given.tokens_per_step and sustained):
        disputed = sustained is not None and _is_disputed(run)
        return Throughput(series.newest, sustained or series.newest, disputed)
    if sustained:
        return Throughput(sustained, sustained)
    if tokens or run.training_step is None:
        return _no_pace(run)
    return Unknown("no token counts", "use --tokens-per-step")


def cost_of(
    given: Given,
    watts: float | Unknown,
    elapsed: float | None,
    eta: Eta | Unknown,
    speed: Throughput | Unknown,
) -> Cost | Unknown:
    if given.rate is not None:
        rate, measured = given.rate, None
    elif given.kwh_price is None:
        return Unknown("no rate", "use --rate or --kwh-price")
    elif isinstance(watts, Unknown):
        return watts
    else:
        rate, measured = watts / 1000 * given.kwh_price, watts
    per_second = rate / 3600
    return Cost(
        rate,
        measured,
        so_far=None if elapsed is None else elapsed * per_second,
        remaining=eta.seconds * per_second if isinstance(eta, Eta) else None,
        per_million_tokens=per_second / max(speed.sustained, 1e-9) * 1e6
        if isinstance(speed, Throughput)
        else None,
    )


def _no_pace(run: Run) -> Unknown:
    if run.training_step is None:
        return Unknown("no steps yet")
    if run.timeline.has_clock:
        return Unknown("needs more steps")
    return Unknown("log has no times", "needs live steps")


def _is_disputed(run: Run) -> bool:
    """Some nanochat versions leave gradient accumulation out of their tok/sec."""
    step_ms, speeds = run.series.get(STEP_MS), run.series[TOKENS_PER_SECOND]
    if not run.tokens_per_step or not step_ms:
        return False
    # Every recent step must disagree: llm.c's figure is a moving average, which lags a change.
    recent = zip(reversed(step_ms.values[-5:]), reversed(speeds.values[-5:]), strict=False)
    return all(run.tokens_per_step * 1000 > _DISAGREEMENT * ms * speed for ms, speed in recent)


def _counted_tokens_per_step(run: Run) -> float | None:
    series = run.series.get(TOKENS)
    if series is None or len(series.values) < 2:
        return None
    steps, counts = series.steps[-_TOKEN_ROWS:], series.values[-_TOKEN_ROWS:]
    if any(later <= earlier for earlier, later in pairwise(counts)):
        return None  # not a running total
    return min((counts[-1] - counts[0]) / (steps[-1] - steps[0]), 1e18)
