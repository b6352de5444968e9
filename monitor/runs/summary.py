"""Everything that is said about a run at one moment, as plain values."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..logs.records import LOSS, MFU, TOKENS, TOKENS_PER_SECOND, VAL_BPB, VAL_LOSS, Event
from .figures import (
    Cost,
    Eta,
    Given,
    Progress,
    Throughput,
    Unknown,
    cost_of,
    eta_of,
    progress_of,
    throughput_of,
)
from .health import Alert, Health, Signs, health_of, run_alerts
from .pace import Pace
from .run import Run
from .series import Curve, Series

__all__ = ["BOOKKEEPING", "LOSS", "VAL_LOSS", "Reading", "Summary", "summarize"]

Trend = Literal["down", "up", "flat"]

BOOKKEEPING = ("elapsed", "eta", "epoch", TOKENS)  # can be charted, but says nothing about the run's health
_LEADING = (LOSS, VAL_LOSS, VAL_BPB, "ce", "ld", "ad", "grad_norm", TOKENS_PER_SECOND, "lr", "lrm")
_TREND_ROWS = 2_000


@dataclass(frozen=True, slots=True)
class Reading:
    """A loss in the headline."""

    name: str
    value: float
    step: int
    trend: Trend | None


@dataclass(frozen=True, slots=True)
class Summary:
    health: Health
    step: int | None
    progress: Progress
    loss: Reading | None
    validation: Reading | None  # val_loss, or else val_bpb
    mfu: float | None
    pace: Pace | None
    speed: Throughput | Unknown
    elapsed: float | None
    elapsed_is_partial: bool
    eta: Eta | Unknown
    cost: Cost | Unknown
    alerts: tuple[Alert, ...]
    events: tuple[Event, ...]
    curves: dict[str, Curve]  # most telling first

    @property
    def val_loss(self) -> float | None:
        return self.validation.value if self.validation and self.validation.name == VAL_LOSS else None


def summarize(
    run: Run, given: Given, signs: Signs, watts: float | Unknown, *, is_whole: bool = True
) -> Summary:
    """`is_whole` is false for a run read from a log's tail alone, whose time so far is not known."""
    progress = progress_of(run, given)
    health = health_of(run, progress, signs)
    if health.state == "finished" and progress.total_steps is None:
        progress = Progress(None, 1.0, 0.0)
    pace = run.timeline.pace()
    speed = throughput_of(run, given, pace)
    eta = eta_of(run, progress, pace, finished=health.state == "finished")
    elapsed = run.timeline.elapsed if is_whole else None
    mfu = run.series.get(MFU)
    return Summary(
        health=health,
        step=run.step,
        progress=progress,
        loss=_reading(run.series.get(LOSS)),
        validation=_reading(run.series.get(VAL_LOSS) or run.series.get(VAL_BPB)),
        mfu=mfu.newest if mfu and 1 <= mfu.newest <= 100 else None,
        pace=pace,
        speed=speed,
        elapsed=elapsed,
        elapsed_is_partial=elapsed is not None and run.timeline.is_partial(pace),
        eta=eta,
        cost=cost_of(given, watts, elapsed, eta, speed),
        alerts=tuple(run_alerts(run, health, speed)),
        events=tuple(run.events),
        curves={name: run.series[name].curve() for name in sorted(run.series, key=_rank)},
    )


def _rank(name: str) -> int:
    return _LEADING.index(name) if name in _LEADING else len(_LEADING) + (name in BOOKKEEPING)


def _reading(series: Series | None) -> Reading | None:
    return Reading(series.name, series.newest, series.last_step, _trend(series)) if series else None


def _trend(series: Series) -> Trend | None:
    """The newest tenth of the values against the tenth before it; flat if noise could explain the change."""
    size = min(max(1, len(series.values) // 10), _TREND_ROWS)
    if len(series.values) < 2 or series.steps[-1] != series.last_step:
        return None
    recent = series.values[-2 * size :]
    change = (sum(recent[size:]) - sum(recent[:size])) / size
    jitter = sum(abs(b - a) for a, b in pairwise(recent)) / (2 * size - 1) if size >= 5 else 0.0
    if not abs(change) > 2.5 * jitter / size**0.5:
        return "flat"
    return "down" if change < 0 else "up"
