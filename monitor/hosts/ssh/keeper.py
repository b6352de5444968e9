"""Keep one agent running on a host: notice silence, and connect again with back-off."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import paramiko

from ...agent import protocol
from ...logs.text import plain
from ..remote import Ask, HostError, Link, Question
from .attempt import Attempt
from .connection import Connection
from .connector import Connector, Timing
from .payload import payload

_MAX_REFUSALS = 3  # in a row; more wrong logins could get our address banned
_LOOK = 0.1  # seconds, while waiting for the user
_PACKER = ThreadPoolExecutor(1, "pack")


class Keeper:
    def __init__(
        self,
        connector: Connector,
        timing: Timing,
        deliver: Callable[[Connection, protocol.ToClient], None],
        on_change: Callable[[], None],
    ) -> None:
        self.connection: Connection | None = None  # while the link is up
        self.transport: paramiko.Transport | None = None
        self._connector, self._timing = connector, timing
        self._deliver, self._on_change = deliver, on_change
        self._state = Link(is_up=False, is_trying=True)
        self._attempt = Attempt()
        self._greeted: Connection | None = None
        self._skew = 0.0
        self._has_asked = False  # in this try; after a no, the user is not asked again unbidden
        self._answers: queue.SimpleQueue[tuple[Question, str]] = queue.SimpleQueue()
        self._hurry, self._is_closed = threading.Event(), False

    def link(self) -> Link:
        state, connection = self._state, self.connection
        if connection is None:
            return state
        return Link(
            is_up=connection.silence < self._timing.silence, heard_at=connection.heard_at, skew=self._skew
        )

    def connect(self, ask: Ask) -> None:
        """One try, on the caller's thread. Raises HostError."""
        self._attempt = attempt = Attempt()
        # Packed while we wait for the network.
        code = _PACKER.submit(payload, self._timing.beat, self._timing.untold)
        try:
            transport, channel = self._connector.connect(attempt, ask)
            connection = Connection(channel, self._receive, ping=self._timing.untold / 12)
            attempt.own(connection.end)
            attempt.allow(3 * self._timing.connect)  # for sending the code up a slow link
            connection.start(code.result())
            while self._greeted is not connection:
                if connection.ended.wait(0.005):
                    reason = "it did not answer" if attempt.has_timed_out else connection.reason
                    raise HostError(f"podmon's agent did not start on the pod: {reason}", "try again")
            attempt.allow(None)
        except BaseException:
            attempt.close()
            raise
        self.transport, self.connection = transport, connection
        self._on_change()

    def keep(self) -> None:
        """From now on a thread looks after the link, and its questions wait in `link()`."""
        threading.Thread(target=self._run, name="ssh keeper", daemon=True).start()

    def answer(self, question: Question, text: str) -> None:
        self._answers.put((question, text))

    def retry(self) -> None:
        self._hurry.set()

    def close(self) -> None:
        self._is_closed = True
        self._hurry.set()
        self._attempt.close()

    def _run(self) -> None:
        failures = refusals = 0
        while not self._is_closed:
            try:
                if self.connection is None:
                    self._has_asked = False
                    self._change(is_trying=True, retry_at=None)
                    self.connect(self._ask)
                began, refusals = time.monotonic(), 0
                self._watch()
                failures = 0 if time.monotonic() - began > self._timing.steady else failures
            except HostError as error:
                refusals = refusals + 1 if error.is_refusal else 0
                if error.is_final or (error.is_refusal and self._has_asked):
                    refusals = _MAX_REFUSALS
                self._change(problem=plain(str(error)))
            except Exception as error:  # a fault in paramiko must not end the retries in silence
                self._change(problem=plain(f"{type(error).__name__}: {error}")[:200])
            retries = self._timing.retries
            self._rest(None if refusals >= _MAX_REFUSALS else retries[min(failures, len(retries) - 1)])
            failures += 1
        self._attempt.close()

    def _watch(self) -> None:
        connection, limit = self.connection, self._timing.silence
        assert connection is not None
        while not self._is_closed and not connection.ended.wait(
            min(1.0, max(0.0, limit - connection.silence))
        ):
            if connection.silence >= limit:
                connection.end("the pod stopped answering")
        self._state = Link(False, connection.heard_at, connection.reason, skew=self._skew)
        self.connection = self.transport = None
        self._on_change()
        self._attempt.close()

    def _rest(self, seconds: float | None) -> None:
        self._hurry.clear()
        self._change(is_trying=False, retry_at=None if seconds is None else time.time() + seconds)
        if not self._is_closed:
            self._hurry.wait(seconds)

    def _ask(self, question: Question) -> str | None:
        self._has_asked = True
        self._change(question=question)
        try:
            while not self._is_closed and not question.is_moot():
                with suppress(queue.Empty):
                    asked, text = self._answers.get(timeout=_LOOK)
                    if asked is question:
                        return text
            return None
        finally:
            self._change(question=None)

    def _receive(self, connection: Connection, message: protocol.ToClient) -> None:
        if isinstance(message, protocol.Hello):
            self._skew, self._greeted = message.clock - time.time(), connection
        elif isinstance(message, protocol.Crashed):
            connection.end(f"podmon's agent failed on the pod ({message.reason})")
        else:
            self._deliver(connection, message)

    def _change(self, **changes: object) -> None:
        self._state = replace(self._state, **changes)  # type: ignore[arg-type]
        self._on_change()
