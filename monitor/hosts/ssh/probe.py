"""One log on a remote host. It outlives connections: each new agent is told where the last one left off."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from ...agent import protocol
from ...agent.messages import Bookmark, Chunk, Message, PreviewChunk
from ...agent.window import MAX_UNDER_WAY
from ...runs.hardware import GpuSample, MachineSample
from .connection import Connection


class Owner(Protocol):
    def fresh_readings(self, *, wait: bool = False) -> protocol.Readings | None: ...


class SshProbe:
    is_pipe = False

    def __init__(self, owner: Owner, stream: int, path: str, wake: Callable[[], None] | None) -> None:
        self.stream = stream
        self.is_closed = False
        self._owner, self._path, self._wake = owner, path, wake
        self._inbox: deque[tuple[Connection, protocol.News]] = deque()
        self._appends: deque[PreviewChunk] = deque()  # taken out of the inbox, to go ahead of it
        self._bookmark: Bookmark | None = None  # behind all that is in the inbox
        self._connection: Connection | None = None
        self._read_from: Connection | None = None
        self._lock = threading.Lock()

    @property
    def is_current(self) -> bool:
        """False after a reconnect, until the reader has learnt what happened to the log meanwhile."""
        return self.is_closed or self._read_from in (None, self._connection)

    @property
    def heard_at(self) -> float | None:
        return self._read_from.heard_at if self._read_from else None

    def follow_on(self, connection: Connection) -> None:
        with self._lock:
            if not self.is_closed and connection is not self._connection:
                self._connection = connection
                connection.send(
                    protocol.Follow(self.stream, self._path, self._wake is not None, self._bookmark)
                )

    def receive(self, connection: Connection, news: protocol.News) -> None:
        with self._lock:
            if self.is_closed or connection is not self._connection or news.stream != self.stream:
                return
            if len(self._inbox) > 4 * MAX_UNDER_WAY:
                connection.end("the pod sends more than it was asked for")
                return
            self._inbox.append((connection, self._without_appends(news)))
            self._bookmark = news.bookmark
        self.wake()

    def wake(self) -> None:
        if self._wake is not None:
            self._wake()

    def read(self) -> list[Message]:
        while self._inbox:
            with self._lock:
                if self._appends:
                    return [self._appends.popleft()]
                self._read_from, news = self._inbox.popleft()
            self._read_from.send(protocol.Taken(self.stream))
            if news.messages:
                return list(news.messages)
        return []

    def gpus(self, *, wait: bool = False) -> GpuSample | None:
        readings = self._owner.fresh_readings(wait=wait)
        return readings.gpus if readings else None

    def machine(self) -> MachineSample | None:
        readings = self._owner.fresh_readings()
        return readings.machine if readings and readings.stream == self.stream else None

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            if self._connection is not None:
                self._connection.send(protocol.Unfollow(self.stream))

    def _without_appends(self, news: protocol.News) -> protocol.News:
        """A new line may overtake history that waits to be parsed, and nothing else."""
        waiting = (message for _, each in self._inbox for message in each.messages)
        match news.messages:
            case (PreviewChunk() as appended, *rest) if all(isinstance(each, Chunk) for each in waiting):
                self._appends.append(appended)
                return replace(news, messages=tuple(rest))
        return news
