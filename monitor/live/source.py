"""The screen's whole view of the world: what it is told, and what it may ask for."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..hosts import Found, Link, Question
from ..runs.figures import Given
from .snapshot import Hardware, Snapshot


@dataclass(frozen=True, slots=True)
class Choice:
    label: str  # the path, safe to show
    found: Found


@dataclass(frozen=True, slots=True)
class Choices:
    """There is not exactly one run to open, so far, or the user has asked to see them all."""

    place: str  # empty for a remote host as a whole
    choices: tuple[Choice, ...]
    is_searching: bool = False  # for the first time
    can_go_back: bool = False  # a run is open behind this
    host: str = ""
    link: Link | None = None
    hardware: Hardware | None = None  # of a remote host, which is paid for with or without a run
    rate: float | None = None
    now: float = 0.0


@dataclass(frozen=True, slots=True)
class Pod:
    update: Snapshot | Choices
    rate: float | None  # USD an hour
    given: Given


@dataclass(frozen=True, slots=True)
class Pods:
    """Several hosts. The requests of a Source go to the selected one."""

    pods: tuple[Pod, ...]


Update = Snapshot | Choices | Pods


class Source(Protocol):
    def start(self, notify: Callable[[], None]) -> None:
        """Call `notify`, from any thread, when `take` has something."""

    def take(self) -> Update | None: ...

    def browse(self) -> None:
        """Offer every run, until one is chosen."""

    def choose(self, choice: Choice | None) -> None:
        """None goes back to the run that was open."""

    def set_price(self, *, rate: float | None, kwh_price: float | None) -> None: ...

    def answer(self, question: Question, text: str) -> None: ...

    def retry(self) -> None: ...

    def select(self, pod: int) -> None: ...

    def close(self) -> None: ...


class Mailbox:
    """A newer update replaces one that the screen has not taken, so a slow screen never falls behind."""

    def __init__(self) -> None:
        self._mail: Snapshot | Choices | Exception | None = None
        self._notify: Callable[[], None] = lambda: None
        self._lock = threading.Lock()

    def subscribe(self, notify: Callable[[], None]) -> None:
        self._notify = notify
        if self._mail is not None:
            notify()

    def post(self, mail: Snapshot | Choices | Exception) -> None:
        with self._lock:
            was_empty, self._mail = self._mail is None, mail
        if was_empty:
            self._notify()

    def take(self) -> Snapshot | Choices | None:
        with self._lock:
            mail, self._mail = self._mail, None
        if isinstance(mail, Exception):
            raise mail  # a dead loop must not leave a live-looking screen
        return mail
