"""Searches that a client may repeat at will: their results are reused until another can be afforded."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .discover import LIVE_WITHIN, Discovery
from .messages import Found

_REST = 400  # after a search, this many times its CPU time passes before the next


class Searches:
    def __init__(self, discovery: Discovery | None = None) -> None:
        self._discovery = discovery or Discovery()
        self._results: dict[object, tuple[list[Found], float, float]] = {}  # with when, and until when
        self._lock = threading.Lock()

    def below(self, folder: Path) -> list[Found]:
        with self._lock:
            return self._rationed(folder, lambda: self._discovery.below(folder), 60.0)

    def anywhere(self, is_thorough: bool) -> list[Found]:
        """Unless `is_thorough`, the folders are searched only if no run is live."""
        with self._lock:
            live = self._rationed("live", self._discovery.live, 60.0)
            if live and not is_thorough:
                return live
            fresh = {each.path for each in live}
            rest = self._rationed("everything", self._discovery.everything, 600.0)
            rest = [replace(each, is_live=each.is_live and (each.age or 0) < LIVE_WITHIN) for each in rest]
            return [*live, *(each for each in rest if each.path not in fresh)]

    def _rationed(self, key: object, search: Callable[[], list[Found]], longest_rest: float) -> list[Found]:
        now = time.monotonic()
        if key not in self._results or now >= self._results[key][2]:
            began = time.process_time()
            found = search()
            now = time.monotonic()
            self._results[key] = (found, now, now + min(longest_rest, _REST * (time.process_time() - began)))
        found, searched_at, _ = self._results[key]
        return [_aged(each, now - searched_at) for each in found]


def _aged(found: Found, seconds: float) -> Found:
    return found if found.age is None else replace(found, age=found.age + seconds)
