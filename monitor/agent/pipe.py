"""Follow a pipe: standard input, a FIFO, or the shell's `<(command)`."""

import os
import queue
import threading
import time
from collections.abc import Callable

from ..logs.text import looks_binary
from .messages import BATCH, BINARY, FLOOD, CaughtUp, Chunk, Closed, Message, Opened, Unreadable

_PAUSE = 0.25  # what comes before the first pause was already there, as with `cat` and `tail -f`
_BACKLOG = 16  # chunks; beyond that the writer waits for us


class PipeFollower:
    def __init__(self, open_pipe: Callable[[], int], wake: Callable[[], None]) -> None:
        self._messages: queue.Queue[Message] = queue.Queue(_BACKLOG)
        self._wake = wake
        self._last_read: float | None = None  # while a backlog is being read
        threading.Thread(target=self._pump, args=(open_pipe,), name="pipe", daemon=True).start()

    def read(self) -> list[Message]:
        try:
            message = self._messages.get_nowait()
        except queue.Empty:
            if self._last_read is None or time.monotonic() - self._last_read < _PAUSE:
                return []
            message = CaughtUp()
        self._last_read = time.monotonic() if isinstance(message, Chunk) and not message.is_live else None
        return [message]

    def close(self) -> None:
        """A blocked read cannot be interrupted; the thread ends with the pipe or the process."""

    def _pump(self, open_pipe: Callable[[], int]) -> None:
        try:
            self._send(Opened(age=0.0))
            self._send(CaughtUp())
            self._send(self._copy(open_pipe()))
        except OSError as error:
            self._send(Unreadable(error.strerror or str(error)))

    def _copy(self, descriptor: int) -> Message:
        is_first = True
        flood_ended = time.monotonic()
        while data := os.read(descriptor, BATCH):
            if is_first and looks_binary(data[:4096]):
                return Unreadable(BINARY)
            is_live = not is_first and len(data) <= FLOOD and time.monotonic() - flood_ended > _PAUSE
            self._send(Chunk(data, is_live))
            if is_first or len(data) > FLOOD:
                is_first, flood_ended = False, time.monotonic()
        return Closed()

    def _send(self, message: Message) -> None:
        self._messages.put(message)
        self._wake()
