"""One log on one host, turned into Snapshots. Does nothing unless called: see `loop` for the thread."""

import time
from collections.abc import Callable
from pathlib import PurePath

from ..hosts import STDIN, Host, Link, Remote, messages
from ..logs.text import plain
from ..runs.figures import Eta, Given, progress_of
from ..runs.hardware import MachineSample
from ..runs.health import Alert, gpu_alerts, health_of
from ..runs.summary import Summary, summarize
from .feed import Feed
from .meter import GpuMeter
from .snapshot import Hardware, Log, Snapshot

_GENERIC_NAMES = frozenset({"training_log.jsonl", "main.log", "nohup.out", "log.txt", "metrics.jsonl"})
_GRAVITY = {"critical": 0, "warning": 1, "info": 2}


class Watch:
    def __init__(
        self,
        host: Host,
        path: str,
        given: Given,
        wake: Callable[[], None] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.has_news = False  # since the last Snapshot; a backlog being read is none
        self._given = given
        self._host, self.path, self._clock = host, path, clock
        self._probe = host.probe(path, wake)
        self._feed = Feed()
        self._meter = GpuMeter()
        self._measured_at = 0.0
        self._was_up = True

    @property
    def has_ended(self) -> bool:
        """Whether a single pass over the log is over."""
        feed = self._feed
        return feed.is_closed or feed.problem is not None or not (self._probe.is_pipe or feed.is_loading)

    def set_given(self, given: Given) -> None:
        self.has_news |= given != self._given
        self._given = given

    def read(self) -> bool:
        """Take in one batch. False if there was nothing to read."""
        news = self._probe.read()
        for message in news:
            self._feed.take(message, self._clock())
            self.has_news |= not isinstance(message, messages.Chunk) or message.is_live
        return bool(news)

    def measure(self, *, wait: bool = False) -> None:
        """Note the GPUs' readings, unless that was done within the last second."""
        link = self._link()
        if link is not None and link.is_up != self._was_up:
            self._was_up, self.has_news = link.is_up, True
        if 0 <= self._clock() - self._measured_at < 1:
            return
        sample = self._probe.gpus(wait=wait) if self._was_up else None
        if sample is not None or self._meter.sample is not None:
            self._measured_at, self.has_news = self._clock(), True
            run = self._feed.shown.run
            health = health_of(run, progress_of(run, self._given), self._feed.signs(self._clock(), link))
            self._meter.record(sample, is_training=health.is_advancing)

    def snapshot(self) -> Snapshot:
        self.has_news = False
        now, feed, meter, link = self._clock(), self._feed, self._meter, self._link()
        signs, reader = feed.signs(now, link), feed.shown.reader
        run = summarize(
            feed.shown.run, self._given, signs, meter.training_watts(), is_whole=not feed.is_preview
        )
        log = Log(
            path=plain(self.path),
            format=reader.format.name if reader.format else None,
            lines=reader.lines(),
            bad_lines=reader.bad_lines,
            is_pipe=self._probe.is_pipe,
            is_missing=feed.is_missing,
            problem=feed.problem and plain(feed.problem),
            is_loading=feed.is_loading,
            loaded=feed.loaded,
            is_preview=feed.is_preview,
        )
        alerts = [*run.alerts, *_log_alerts(log, run)]
        alerts += gpu_alerts(meter.sample) if meter.sample and not meter.is_stale else ()
        alerts += [Alert("forward", "warning", None, plain(each)) for each in (link.warnings if link else ())]
        ends_at = None
        if run.health.is_advancing and isinstance(run.eta, Eta):
            ends_at = now + max(0.0, run.eta.seconds - (signs.quiet or 0.0))
        return Snapshot(
            now=now,
            name=_name(self.path, is_remote=link is not None),
            host=plain(self._host.label),
            given=self._given,
            log=log,
            run=run,
            hardware=Hardware(meter.sample, meter.history(), self._probe.machine() or MachineSample()),
            alerts=tuple(sorted(alerts, key=lambda alert: _GRAVITY[alert.severity])),
            quiet=signs.quiet,
            ends_at=ends_at,
            link=link,
        )

    def close(self) -> None:
        self._probe.close()

    def _link(self) -> Link | None:
        return self._host.link() if isinstance(self._host, Remote) else None


def _log_alerts(log: Log, run: Summary) -> list[Alert]:
    if log.problem:
        return [Alert("log_unreadable", "warning", None, f"Cannot read the log: {log.problem}.")]
    if log.is_missing and len(log.lines):
        return [Alert("log_missing", "warning", run.step, "The log file is gone. Waiting for a new one.")]
    return []


def _name(path: str, *, is_remote: bool) -> str:
    """The file's name, with its folder's where that is short or needed to tell runs apart."""
    if path == STDIN:
        return "standard input"
    place = PurePath(path)
    with_folder = is_remote or place.name in _GENERIC_NAMES or not place.is_absolute()
    return plain(str(PurePath(*place.parts[-2:])) if with_folder else place.name)
