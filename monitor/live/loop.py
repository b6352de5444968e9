"""The thread behind the screen: find a host's run, follow it, and hand over the newest Snapshot."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..hosts import Found, Host, Link, Question, Remote
from ..logs.text import plain
from ..runs.figures import Given
from ..runs.hardware import MachineSample
from .meter import GpuMeter
from .search import Searcher, obvious
from .snapshot import Hardware, Snapshot
from .source import Choice, Choices, Mailbox
from .succession import Succession
from .watch import Watch

_POLL = 0.1  # seconds between looks at a quiet log
_TICK = 1.2  # the most between two Snapshots; GPU readings usually bring one sooner
_FRAME = 0.05  # the least
_FIRST_PAINT = 0.25  # history waits this long for the screen to draw the preview
_SEARCH_EVERY = 2.0
_SEARCH_AGAIN = 10.0  # while the open log may not be the one that matters
_SEARCH_RARELY = 60.0
_GRACE = 0.7  # a first search that is quicker than this is not announced


class Loop:
    """With no paths it searches a remote host as a whole. `never_asks` opens the first of several runs."""

    def __init__(self, host: Host, paths: Sequence[str], given: Given, *, never_asks: bool = False) -> None:
        self.given = given
        self._host, self._paths, self._never_asks = host, paths, never_asks
        self._remote = host if isinstance(host, Remote) else None
        self._mailbox = Mailbox()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="loop", daemon=True)
        self._chosen: str | None = None  # by the user
        self._is_browsing = False
        # The rest belongs to the thread.
        self._searcher = Searcher(host, paths, self._wake.set)
        self._succession = Succession()
        self._found: list[Found] | None = None
        self._watch: Watch | None = None
        self._snapshot: Snapshot | None = None
        self._meter = GpuMeter()  # while no log is open
        self._opened_at = self._posted_at = -math.inf
        self._posted: tuple[object, ...] = ()

    def begin(self) -> None:
        """Get to work ahead of `start`, while the screen is still being set up."""
        if self._thread.ident is None:
            self._thread.start()

    def start(self, notify: Callable[[], None]) -> None:
        self._mailbox.subscribe(notify)
        self.begin()

    def take(self) -> Snapshot | Choices | None:
        return self._mailbox.take()

    def browse(self) -> None:
        self._is_browsing = True
        self._wake.set()

    def choose(self, choice: Choice | None) -> None:
        self._chosen = self._chosen if choice is None else choice.found.path
        self._is_browsing = False
        self._wake.set()

    def set_price(self, *, rate: float | None, kwh_price: float | None) -> None:
        self.given = replace(self.given, rate=rate, kwh_price=kwh_price)
        self._wake.set()

    def answer(self, question: Question, text: str) -> None:
        if self._remote:
            self._remote.answer(question, text)

    def retry(self) -> None:
        if self._remote:
            self._remote.retry()

    def select(self, pod: int) -> None:
        """There is only one."""

    def close(self, patience: float = 0.3) -> None:
        """Waits only briefly: the thread may be stuck on a hung disk."""
        self._stop.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(patience)

    def _run(self) -> None:
        silent_until = time.monotonic() + _GRACE
        try:
            while not self._stop.is_set():
                link = self._remote.link() if self._remote else None
                is_browsing = self._is_browsing
                if is_browsing:
                    self._succession.forget_notice()
                self._search(link, is_browsing=is_browsing)
                if self._chosen is not None:
                    self._open(self._chosen)
                has_read = self._watch is not None and self._watch.read()
                pause = _POLL
                if self._watch is not None and not is_browsing:
                    pause = self._show(self._watch)
                elif (
                    self._found is not None or self._never_asks or (link and time.monotonic() > silent_until)
                ):
                    self._offer(link)
                if not has_read:
                    self._wake.wait(min(pause, _POLL))
                    self._wake.clear()
        except Exception as error:
            self._mailbox.post(error)
        finally:
            self._open(None)

    def _search(self, link: Link | None, *, is_browsing: bool) -> None:
        if (found := self._searcher.take()) is not None:
            self._found = found = self._succession.without_the_dead(found)
            if self._chosen is None and not is_browsing:
                self._consider(found)
        if link is None or link.is_up:
            is_new = is_browsing and self._posted[:1] != ("choices",)
            is_thorough = is_browsing or (self._watch is None and self._found is not None)
            self._searcher.keep_fresh(0 if is_new else self._search_interval(), is_thorough=is_thorough)

    def _search_interval(self) -> float:
        watch, snapshot = self._watch, self._snapshot
        if watch is None or self._is_browsing or (snapshot and snapshot.log.problem):
            return _SEARCH_EVERY
        if snapshot is None or self._chosen or watch.path in self._paths:
            return math.inf
        if snapshot.log.format is None:
            return _SEARCH_AGAIN if time.monotonic() - self._opened_at > _SEARCH_AGAIN else _SEARCH_EVERY
        if not self._remote:
            return math.inf
        return _SEARCH_RARELY if snapshot.run.health.is_advancing else _SEARCH_AGAIN

    def _consider(self, found: list[Found]) -> None:
        if self._watch is None or self._gives_way(self._watch.path, found):
            found = self._found = self._succession.without_the_dead(found)
            pick = obvious(found, was_named=bool(self._paths))
            if pick is None and self._never_asks:
                pick = next((each for each in found if each.format or each.is_live), None)
            self._open(pick.path if pick else None)

    def _gives_way(self, path: str, found: list[Found]) -> bool:
        if self._snapshot is None or path in self._paths:
            return all(each.path != path for each in found) and bool(self._paths)  # it turned out a folder
        if self._snapshot.log.format is None:  # opened for want of anything better
            return any(each.format and each.path != path and (each.is_live or self._paths) for each in found)
        return self._succession.leaves(path, self._snapshot, found)

    def _open(self, path: str | None) -> None:
        if self._watch is not None and self._watch.path != path:
            self._watch.close()
            self._watch = self._snapshot = None
        if self._watch is None and path is not None:
            self._watch = Watch(self._host, path, self.given, self._wake.set)
            self._opened_at = time.monotonic()

    def _show(self, watch: Watch) -> float:
        """Post a Snapshot if one is due. Returns the seconds until the next may be."""
        watch.measure()
        watch.set_given(self.given)
        has_news = watch.has_news or self._posted != ("run", watch)
        due_in = self._posted_at + (_FRAME if has_news else _TICK) - time.monotonic()
        if due_in > 0:
            return due_in
        others = sum(each.is_live and each.path != watch.path for each in self._found or ())
        was_preview = self._snapshot is not None and self._snapshot.log.is_preview
        self._snapshot = self._succession.noted_in(replace(watch.snapshot(), other_live_runs=others))
        self._post(self._snapshot, ("run", watch))
        if self._snapshot.log.is_preview and not was_preview:
            self._stop.wait(_FIRST_PAINT)
        return 0.0

    def _offer(self, link: Link | None) -> None:
        about = ("choices", self._found, link and (link.is_up, link.problem, link.question))
        is_due = time.monotonic() - self._posted_at >= 1
        if about == self._posted and not (link and is_due):
            return
        hardware = None
        if self._remote:
            gpus, machine = self._remote.readings()
            self._meter.record(gpus, is_training=False)
            hardware = Hardware(self._meter.sample, self._meter.history(), machine or MachineSample())
        inside = self._paths[0].rstrip("/") + "/" if len(self._paths) == 1 else ""
        choices = Choices(
            place=plain(", ".join(self._paths)),
            choices=tuple(Choice(plain(each.path.removeprefix(inside)), each) for each in self._found or ()),
            is_searching=self._found is None,
            can_go_back=self._watch is not None,
            host=plain(self._host.label),
            link=link,
            hardware=hardware,
            rate=self.given.rate,
            now=time.time(),
        )
        self._post(choices, about)

    def _post(self, update: Snapshot | Choices, about: tuple[object, ...]) -> None:
        self._posted_at, self._posted = time.monotonic(), about
        self._mailbox.post(update)
