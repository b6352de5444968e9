"""How much history may be under way, so that a new line never waits long behind it."""

import math
import time
from collections import deque
from collections.abc import Callable

MAX_UNDER_WAY = 64  # messages of any kind
_MAX_HISTORY = 24  # messages
_QUEUE = 0.08  # seconds of delay that history may add to the link's own
_CHOKED = 2.0


class Window:
    """Widens while messages are taken in as quickly as the quickest was, and narrows when they queue."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._under_way: deque[tuple[float, bool]] = deque()
        self._width = 1.0
        self._quickest = math.inf

    @property
    def takes_history(self) -> bool:
        return sum(is_history for _, is_history in self._under_way) + 1 <= self._width

    @property
    def is_choked(self) -> bool:
        """The log outgrows the link. Reading on would only make the screen fall behind."""
        waiting = self._under_way
        return len(waiting) >= MAX_UNDER_WAY or (bool(waiting) and self._clock() - waiting[0][0] > _CHOKED)

    def note_sent(self, *, is_history: bool) -> None:
        self._under_way.append((self._clock(), is_history))

    def note_taken(self) -> None:
        if not self._under_way:
            return
        sent_at, is_history = self._under_way.popleft()
        delay = self._clock() - sent_at
        self._quickest = min(self._quickest, delay)
        if is_history:
            change = 0.5 if delay <= self._quickest + _QUEUE else -0.5
            self._width = min(_MAX_HISTORY, max(1.0, self._width + change))
