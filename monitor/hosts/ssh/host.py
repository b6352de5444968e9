"""A pod over SSH, as a Host."""

import itertools
import queue
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...agent import protocol
from ...agent.codec import MAX_TEXT
from ...agent.sampler import PATIENCE
from ...runs.hardware import GpuSample, MachineSample
from .. import Found, Kind, Probe
from ..remote import Ask, HostError, Link, Question, Remote
from .connection import Connection
from .connector import Connector, Timing
from .dial import Trust
from .forward import Forwarder
from .keeper import Keeper
from .probe import SshProbe
from .target import Target

_STALE = 3.0  # seconds after which readings no longer count as current
_LOOK = 0.02  # seconds
_MAX_GPUS = 256


class SshHost(Remote):
    """`connect` is optional, and reports a first failure to its caller. After `keep`, close it."""

    def __init__(self, target: Target, trust: Trust, timing: Timing | None = None) -> None:
        self._target, self._timing = target, timing or Timing()
        self._connector = Connector(target, trust, self._timing)
        self._keeper = Keeper(self._connector, self._timing, self._receive, self._note_change)
        self._numbers = itertools.count()
        self._replies: dict[int, queue.SimpleQueue[protocol.Reply]] = {}
        self._probe: SshProbe | None = None
        self._readings: tuple[protocol.Readings, float] | None = None
        self._forwarders: list[Forwarder] = []
        self._warnings: list[str] = []

    @property
    def label(self) -> str:
        """An alias stays as it is; an address gets the user that was chosen for it."""
        target = self._target
        return (
            replace(target, user=target.user or self._connector.user).label if target.is_pod else target.label
        )

    def open_forwards(self) -> None:
        for forward in self._target.forwards:
            try:
                self._forwarders.append(Forwarder(forward, lambda: self._keeper.transport))
            except HostError as error:
                if forward.is_required:
                    raise
                self._warnings.append(f"{error.cause.capitalize()}.")

    def connect(self, ask: Ask) -> None:
        self._keeper.connect(ask)

    def keep(self) -> None:
        self._keeper.keep()

    def close(self) -> None:
        self._keeper.close()
        for forwarder in self._forwarders:
            forwarder.close()

    def link(self) -> Link:
        link = self._keeper.link()
        if link.is_up and self._probe is not None and not self._probe.is_current:
            link = replace(link, is_up=False, is_trying=True, heard_at=self._probe.heard_at)
        problems = [each.problem for each in self._forwarders if each.problem]
        forwards = tuple(each.forward for each in self._forwarders)
        return replace(link, forwards=forwards, warnings=(*self._warnings, *problems))

    def answer(self, question: Question, text: str) -> None:
        self._keeper.answer(question, text)

    def retry(self) -> None:
        self._keeper.retry()

    def kind(self, path: str) -> Kind:
        if len(path) > MAX_TEXT:
            raise OSError(0, "its name is too long")
        reply = self._request(protocol.KindOf(path))
        if reply.kind is None:
            raise OSError(0, reply.error)
        return reply.kind

    def find(self, folder: str) -> list[Found]:
        return list(self._request(protocol.Find(folder)).found)

    def discover(self, *, is_thorough: bool) -> list[Found]:
        return list(self._request(protocol.Discover(is_thorough)).found)

    def probe(self, path: str, wake: Callable[[], None] | None) -> Probe:
        """One at a time: the agent follows only the newest."""
        self._probe = SshProbe(self, next(self._numbers), path[:MAX_TEXT], wake)
        self._note_change()
        return self._probe

    def readings(self) -> tuple[GpuSample | None, MachineSample | None]:
        readings = self.fresh_readings()
        return (readings.gpus, readings.machine) if readings else (None, None)

    def fresh_readings(self, *, wait: bool = False) -> protocol.Readings | None:
        deadline = time.monotonic() + PATIENCE + _STALE
        while wait and not (self._readings and self._readings[0].gpus) and time.monotonic() < deadline:
            time.sleep(_LOOK)
        latest = self._readings
        return latest[0] if latest and time.monotonic() - latest[1] < _STALE else None

    def _request(self, body: protocol.KindOf | protocol.Find | protocol.Discover) -> protocol.Reply:
        connection, number = self._keeper.connection, next(self._numbers)
        if connection is None:
            raise HostError(self.link().problem or f"{self.label} is not connected")
        replies = self._replies[number] = queue.SimpleQueue()
        deadline = time.monotonic() + self._timing.reply
        try:
            connection.send(protocol.Request(number, body))
            while not connection.ended.is_set():
                if time.monotonic() > deadline:
                    raise HostError(f"{self.label} takes too long to look", "one of its disks may hang")
                with suppress(queue.Empty):
                    return replies.get(timeout=0.1)
        finally:
            del self._replies[number]
        raise HostError(f"lost {self.label}: {connection.reason}", "try again")

    def _receive(self, connection: Connection, message: protocol.ToClient) -> None:
        if isinstance(message, protocol.News) and self._probe is not None:
            self._probe.receive(connection, message)
        elif isinstance(message, protocol.Reply) and (replies := self._replies.get(message.number)):
            replies.put(message)
        elif isinstance(message, protocol.Readings):
            if message.gpus and not all(0 <= gpu.index < _MAX_GPUS for gpu in message.gpus.gpus):
                connection.end(f"the pod claims to have over {_MAX_GPUS} GPUs")
            else:
                self._readings = (message, time.monotonic())

    def _note_change(self) -> None:
        probe, connection = self._probe, self._keeper.connection
        if probe is not None:
            if connection is not None:
                probe.follow_on(connection)
            probe.wake()
