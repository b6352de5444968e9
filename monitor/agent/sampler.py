"""Take a reading every second on a thread of its own, so that a hung driver or disk delays nothing else."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

PATIENCE = 5.0  # seconds after which a reading that has not come counts as hung


class Sampler(Generic[T]):
    def __init__(
        self, read: Callable[[], T], hung: T, interval: float = 1.0, patience: float = PATIENCE
    ) -> None:
        self._read, self._hung = read, hung
        self._interval, self._patience = interval, patience
        self._latest: tuple[T | None, float] = (None, time.monotonic())
        self._has_read, self._stop = threading.Event(), threading.Event()
        threading.Thread(target=self._run, name="sampler", daemon=True).start()

    def latest(self, *, wait: bool = False) -> T | None:
        """None before the first reading. A stale one is never passed off as current."""
        if wait and not self._has_read.wait(max(0.0, self._latest[1] + self._patience - time.monotonic())):
            return self._hung
        reading, taken = self._latest
        return self._hung if time.monotonic() - taken > self._patience else reading

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while True:
            self._latest = (self._read(), time.monotonic())
            self._has_read.set()
            if self._stop.wait(self._interval):
                return
