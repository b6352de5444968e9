"""All that the screen and `status` are told. Every text in it is free of escapes and control characters."""

from dataclasses import dataclass

from ..hosts import Link, Question
from ..logs.reader import FORMATS
from ..logs.text import plain
from ..logs.transcript import Lines
from ..runs.figures import Given
from ..runs.hardware import Gpu, GpuSample, MachineSample
from ..runs.health import Alert
from ..runs.summary import Summary

__all__ = ["LOOKED_FOR", "Hardware", "Lines", "Link", "Log", "Question", "Snapshot", "plain"]

LOOKED_FOR = ", ".join(each.title for each in FORMATS)
_WORTH_SAYING_QUIET = 30.0  # seconds


@dataclass(frozen=True, slots=True)
class Log:
    path: str
    format: str | None
    lines: Lines
    bad_lines: int
    is_pipe: bool
    is_missing: bool
    problem: str | None  # why it cannot be read
    is_loading: bool
    loaded: float | None  # the share read so far, while loading a file
    is_preview: bool  # the run's figures come from the log's last lines alone


@dataclass(frozen=True, slots=True)
class Hardware:
    sample: GpuSample | None  # None until the driver first answers
    history: dict[int, tuple[Gpu, ...]]  # by card index, a reading a second, oldest first
    machine: MachineSample


@dataclass(frozen=True, slots=True)
class Snapshot:
    now: float
    name: str
    host: str
    given: Given
    log: Log
    run: Summary
    hardware: Hardware
    alerts: tuple[Alert, ...]  # the run's, the log's and the GPUs', gravest first
    quiet: float | None  # seconds since the log last grew
    ends_at: float | None  # only while the log advances
    link: Link | None = None  # of a remote host
    other_live_runs: int = 0  # on it, as of the last search

    @property
    def is_notably_quiet(self) -> bool:
        return (self.quiet or 0) >= _WORTH_SAYING_QUIET

    @property
    def grave_alerts(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.severity != "info"]

    @property
    def lost_link(self) -> Link | None:
        """The link, while it is down."""
        return None if self.link is None or self.link.is_up else self.link
