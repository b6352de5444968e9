"""The thread behind the screen: find a run, follow it, and hand over the newest Snapshot."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..hosts import Found, Host
from ..logs.text import plain
from ..runs.figures import Given
from .snapshot import Snapshot
from .watch import Watch

_POLL = 0.1  # seconds between looks at a quiet log
_TICK = 1.2  # the most between two Snapshots; GPU readings usually bring one sooner
_FRAME = 0.05  # the least
_FIRST_PAINT = 0.25  # history waits this long for the screen to draw the preview
_SEARCH_EVERY = 2.0
_SEARCH_AGAIN = 10.0  # while following a file that has no metrics


@dataclass(frozen=True, slots=True)
class Choice:
    label: str  # the path, safe to show
    found: Found


@dataclass(frozen=True, slots=True)
class Choices:
    """There is not exactly one run to open, so far."""

    place: str
    choices: tuple[Choice, ...]


Update = Snapshot | Choices


class Source(Protocol):
    """The screen's whole view of the world."""

    def start(self, notify: Callable[[], None]) -> None:
        """Call `notify`, from any thread, when `take` has something."""

    def take(self) -> Update | None: ...

    def choose(self, choice: Choice) -> None: ...

    def set_price(self, *, rate: float | None, kwh_price: float | None) -> None: ...


class Loop:
    """A newer update replaces one that the screen has not taken, so a slow screen never falls behind."""

    def __init__(self, host: Host, paths: Sequence[str], given: Given) -> None:
        self._host, self._paths, self._given = host, paths, given
        self._chosen: str | None = None
        self._mail: Update | Exception | None = None
        self._mail_lock = threading.Lock()
        self._notify: Callable[[], None] = lambda: None
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="loop", daemon=True)

    def start(self, notify: Callable[[], None]) -> None:
        self._notify = notify
        self._thread.start()

    def take(self) -> Update | None:
        with self._mail_lock:
            mail, self._mail = self._mail, None
        if isinstance(mail, Exception):
            raise mail  # a dead loop must not leave a live-looking screen
        return mail

    def choose(self, choice: Choice) -> None:
        self._chosen = choice.found.path
        self._wake.set()

    def set_price(self, *, rate: float | None, kwh_price: float | None) -> None:
        self._given = replace(self._given, rate=rate, kwh_price=kwh_price)
        self._wake.set()

    def close(self) -> None:
        """Waits only briefly: the thread may be stuck on a hung disk."""
        self._stop.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(0.3)

    def _run(self) -> None:
        try:
            while not self._stop.is_set():
                if path := self._chosen or self._search():
                    self._follow(path)
                else:
                    self._sleep(_SEARCH_EVERY)
        except Exception as error:
            self._post(error)

    def _search(self) -> str | None:
        """The one log to open or else, having offered what there is, None."""
        found: list[Found] = []
        for path in self._paths:
            found += self._host.find(path) if self._is_folder(path) else [Found(path)]
        if len(found) == 1:
            return found[0].path
        inside = self._paths[0].rstrip("/") + "/" if len(self._paths) == 1 else ""
        choices = tuple(Choice(plain(each.path.removeprefix(inside)), each) for each in found)
        self._post(Choices(plain(", ".join(self._paths)), choices))
        return None

    def _follow(self, path: str) -> None:
        """Returns when stopped, or when it is time to search again."""
        watch = Watch(self._host, path, self._given, self._wake.set)
        posted_at, search_at = -math.inf, time.monotonic() + _SEARCH_EVERY
        try:
            while not self._stop.is_set():
                has_read = watch.read()
                watch.measure()
                watch.set_given(self._given)
                due_in = posted_at + (_FRAME if watch.has_news else _TICK) - time.monotonic()
                if due_in <= 0:
                    snapshot = watch.snapshot()
                    if snapshot.log.problem and self._is_folder(path):
                        self._chosen = None
                        return
                    if snapshot.log.format is None and time.monotonic() > search_at:
                        if self._has_better_than(path):
                            return
                        search_at = time.monotonic() + _SEARCH_AGAIN
                    self._post(snapshot)
                    if snapshot.log.is_preview and posted_at == -math.inf:
                        self._stop.wait(_FIRST_PAINT)
                    posted_at = time.monotonic()
                elif not has_read:
                    self._sleep(min(due_in, _POLL))
        finally:
            watch.close()

    def _has_better_than(self, path: str) -> bool:
        """A file without metrics, opened for want of anything else in its folder, gives way to a run."""
        if self._chosen or path in self._paths:
            return False
        return any(
            each.format and each.path != path for place in self._paths for each in self._host.find(place)
        )

    def _is_folder(self, path: str) -> bool:
        try:
            return self._host.kind(path) == "folder"
        except OSError:
            return False  # following it will say what is wrong

    def _sleep(self, seconds: float) -> None:
        self._wake.wait(seconds)
        self._wake.clear()

    def _post(self, mail: Update | Exception) -> None:
        with self._mail_lock:
            was_empty, self._mail = self._mail is None, mail
        if was_empty:
            self._notify()
