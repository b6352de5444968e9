"""Is the run alive, and what deserves attention."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from ..logs.records import LOSS, VAL_BPB, VAL_LOSS, Cause, End
from . import units
from .figures import Progress, Throughput, Unknown
from .hardware import GpuSample
from .run import MAX_METRICS, Run
from .series import Series

State = Literal["starting", "running", "stalled", "finished", "failed", "stopped", "unknown"]
Severity = Literal["info", "warning", "critical"]

_LEAST_PATIENCE = 300.0  # seconds
_LONG_PATIENCE = 1800.0  # downloads and compilation are slow and often silent
_BUFFERED_ROWS = 100  # output redirected to a file is written some 8 KB at a time
_PATIENCE_IN_GAPS = 3

_CAUSE_WORDS: dict[Cause, str] = {
    "nan": "the loss is not finite",
    "oom": "out of memory",
    "disk_full": "disk full",
    "nccl": "NCCL error",
    "killed": "killed",
    "error": "error",
}


@dataclass(frozen=True, slots=True)
class Alert:
    kind: str
    severity: Severity
    step: int | None
    message: str


@dataclass(frozen=True, slots=True)
class Signs:
    """Signs of life from outside the log's text."""

    quiet: float | None = None  # seconds since the log last grew
    seen_growing: bool = False
    writer_exited: bool = False
    out_of_sight: bool = False  # the pipe closed or the file became unreadable; the run may well go on
    is_cut_off: bool = False  # the link to the host is down, and the other signs are as of its last word


@dataclass(frozen=True, slots=True)
class Health:
    state: State
    note: str = ""
    failure: Cause | None = None
    is_advancing: bool = False  # steps are being run and paid for, be it with a NaN loss


def health_of(run: Run, progress: Progress, signs: Signs) -> Health:
    health, loss = _process_health(run, progress, signs), run.series.get(LOSS)
    if signs.is_cut_off and health.state in ("starting", "running", "stalled"):
        health = Health("unknown", f"was {health.state}")
    if loss and not math.isfinite(loss.newest) and (run.end is not None or not run.is_starting):
        return Health("failed", f"loss is {units.value(loss.newest)}", "nan", health.is_advancing)
    return health


def _process_health(run: Run, progress: Progress, signs: Signs) -> Health:
    if run.end is not None:
        return Health(run.end.outcome, _CAUSE_WORDS[run.end.cause] if run.end.cause else "", run.end.cause)
    if progress.is_complete and not run.is_starting:
        return Health("finished")
    is_silent = signs.quiet is not None and signs.quiet > _patience(run)
    if not signs.writer_exited and signs.out_of_sight:
        return Health("unknown", "no more input")
    if not signs.writer_exited and not is_silent:
        return Health("starting") if run.is_starting else Health("running", is_advancing=True)
    if progress.steps_left is not None and progress.steps_left < run.stride and not run.is_starting:
        return Health("unknown", "probably complete")  # no further row was due
    # Without a total, a finish and a crash look alike.
    if signs.writer_exited:
        return Health("unknown" if progress.fraction is None else "stopped", "its process exited")
    expected_more = progress.fraction is not None or signs.seen_growing
    return Health("stalled" if expected_more else "unknown", f"silent for {units.duration(signs.quiet)}")


def _patience(run: Run) -> float:
    """How long a healthy run may be silent."""
    timeline = run.timeline
    expected = (
        _LONG_PATIENCE if run.is_starting else min(_LONG_PATIENCE, _BUFFERED_ROWS * timeline.newest_gap)
    )
    longest, second = timeline.longest_gaps
    gap = min(longest, max(second, _LONG_PATIENCE))  # one freak pause must not silence the alert for days
    return max(_LEAST_PATIENCE, expected, _PATIENCE_IN_GAPS * gap)


def run_alerts(run: Run, health: Health, speed: Throughput | Unknown) -> list[Alert]:
    is_lost = health.failure == "nan"
    names = (LOSS,) if is_lost else (LOSS, VAL_LOSS, VAL_BPB)
    losses = (run.series.get(name) for name in names)
    alerts = [_non_finite(series, is_lost=is_lost) for series in losses if series and series.non_finite_steps]
    if run.end is not None and run.end.outcome == "failed":
        alerts.append(_crash(run.end, run.step))
    if health.state == "stalled":
        message = f"The log has been {health.note}. Check that the job still runs."
        alerts.append(Alert("stalled", "warning", run.step, message))
    if isinstance(speed, Throughput) and speed.is_disputed:
        message = (
            f"tok/s is {units.count(speed.tokens_per_second)} as logged, but {units.count(speed.sustained)} "
            f"by batch size and step time. Use --tokens-per-step {run.tokens_per_step} to show that."
        )
        alerts.append(Alert("tokens_per_second", "info", run.step, message))
    if run.has_dropped_metrics:
        alerts.append(Alert("metric_limit", "info", None, f"Only the first {MAX_METRICS} metrics are kept."))
    return alerts


def gpu_alerts(sample: GpuSample) -> list[Alert]:
    if sample.is_fault:
        return [Alert("gpu_unreadable", "warning", None, f"GPU unreadable: {sample.problem}.")]
    alerts = []
    for gpu in sample.gpus:
        if not gpu.is_readable:
            alerts.append(Alert("gpu_unreadable", "warning", None, f"GPU {gpu.index} unreadable."))
        elif gpu.alarms:
            message = f"GPU {gpu.index} is throttled: {', '.join(gpu.alarms)}."
            alerts.append(Alert("gpu_throttled", "warning", None, message))
    return alerts


def _crash(end: End, step: int | None) -> Alert:
    return Alert(end.cause or "error", "critical", step, end.message or "The run failed.")


def _non_finite(series: Series, *, is_lost: bool) -> Alert:
    steps = series.non_finite_steps
    if math.isfinite(series.newest):
        count = units.plural(len(steps), "step")
        message = f"{series.name} was not finite at {count}, last at {steps[-1]:,}."
        return Alert("nan", "warning", steps[-1], message + " It has recovered.")
    at = bisect_left(steps, series.steps[-1]) if series.steps else 0
    since = steps[at]
    message = f"{series.name} turned {units.value(series.non_finite_values[at])} at step {since:,}."
    if is_lost:
        return Alert("nan", "critical", since, message + " Restart from a checkpoint before it.")
    return Alert("nan", "warning", since, message)
