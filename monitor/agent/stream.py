"""Follow one log for a remote client, on a thread of its own: the disk under it may hang."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .follow import FileFollower
from .messages import Chunk, Preview
from .protocol import Follow, News
from .window import Window

_POLL = 0.1


class Stream:
    def __init__(self, order: Follow, path: Path, send: Callable[[News], None]) -> None:
        self.number = order.stream
        self._follower = FileFollower(path, preview=order.preview, resume_at=order.resume_at)
        self._send = send
        self._window = Window()
        self._signals: queue.SimpleQueue[bool] = queue.SimpleQueue()  # True for Taken, False to end
        self._is_open = True
        threading.Thread(target=self._run, name="stream", daemon=True).start()

    def note_taken(self) -> None:
        self._signals.put(True)

    def close(self) -> None:
        self._is_open = False
        self._signals.put(False)

    def _run(self) -> None:
        follower, window, told = self._follower, self._window, self._follower.bookmark()
        while self._is_open:
            messages = []
            if not window.is_choked:
                messages = follower.read(backlog=window.takes_history)
                bookmark = follower.bookmark()
                if messages or bookmark != told:
                    window.note_sent(is_history=any(map(_is_history, messages)))
                    self._send(News(self.number, tuple(messages), bookmark))
                    told = bookmark
            # After a live line, too, there is a pause: it lets a fast log's lines travel together.
            self._wait(0.0 if any(map(_is_history, messages)) else _POLL)
        follower.close()

    def _wait(self, seconds: float) -> None:
        """Ends early when room is made for history."""
        deadline = time.monotonic() + seconds
        with suppress(queue.Empty):
            while self._signals.get(timeout=max(0.0, deadline - time.monotonic())):
                was_full = not self._window.takes_history
                self._window.note_taken()
                if was_full:
                    deadline = 0.0


def _is_history(message: object) -> bool:
    return isinstance(message, Preview) or (isinstance(message, Chunk) and not message.is_live)
