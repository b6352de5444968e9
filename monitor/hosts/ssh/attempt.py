"""One try at connecting. paramiko waits for ever in places, so a timer closes all that was opened."""

import threading
from collections.abc import Callable
from contextlib import suppress

import paramiko

LINK_ERRORS = (paramiko.SSHException, EOFError, OSError)


class Attempt:
    def __init__(self) -> None:
        self.has_timed_out = False
        self._closers: list[Callable[[], object]] = []
        self._is_closed = False
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def own(self, closer: Callable[[], object]) -> None:
        """Closers run oldest first: once the socket is shut, none of the others can block on it."""
        with self._lock:
            self._closers.append(closer)
        if self._is_closed:
            self.close()

    def allow(self, seconds: float | None) -> None:
        """The time for what comes next, in place of the last allowance. None is no limit."""
        if self._timer is not None:
            self._timer.cancel()
        if seconds is not None:
            self._timer = threading.Timer(seconds, self._time_out)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        self.allow(None)
        with self._lock:
            closers, self._closers, self._is_closed = self._closers, [], True
        for closer in closers:
            with suppress(Exception):  # it may be closed already, in any of several ways
                closer()

    def _time_out(self) -> None:
        self.has_timed_out = True
        self.close()
