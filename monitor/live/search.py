"""Look for runs on a thread, so that a slow disk or link holds up neither the open log nor the screen."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..hosts import Found, Host, HostError, Remote


def search(host: Host, paths: Sequence[str], *, is_thorough: bool = False) -> list[Found]:
    """With no paths, a remote host is searched as a whole."""
    if not paths and isinstance(host, Remote):
        return host.discover(is_thorough=is_thorough)
    return [each for path in paths for each in (host.find(path) if _is_folder(host, path) else [Found(path)])]


def obvious(found: Sequence[Found], *, was_named: bool) -> Found | None:
    """The only live run or, failing any, the only log. Some text found by chance on a pod is no run."""
    live = [each for each in found if each.is_live]
    if len(live) == 1:
        return live[0]
    return found[0] if len(found) == 1 and (was_named or found[0].format) else None


class Searcher:
    def __init__(self, host: Host, paths: Sequence[str], wake: Callable[[], None]) -> None:
        self._host, self._paths, self._wake = host, paths, wake
        self._result: list[Found] | Exception | None = None
        self._ended_at = -math.inf  # infinite while one is under way

    def keep_fresh(self, within: float, *, is_thorough: bool) -> None:
        """Start a search, unless one is under way or ended less than `within` seconds ago."""
        if time.monotonic() - self._ended_at >= within and self._result is None:
            self._ended_at = math.inf
            threading.Thread(target=self._run, args=(is_thorough,), name="search", daemon=True).start()

    def take(self) -> list[Found] | None:
        result = self._result
        if result is None:
            return None
        self._result = None
        if isinstance(result, Exception):
            raise result
        return result

    def _run(self, is_thorough: bool) -> None:
        try:
            with suppress(HostError):  # the link's state tells of that
                self._result = search(self._host, self._paths, is_thorough=is_thorough)
        except Exception as error:
            self._result = error
        self._ended_at = time.monotonic()
        self._wake()


def _is_folder(host: Host, path: str) -> bool:
    try:
        return host.kind(path) == "folder"
    except OSError:
        return False  # following it will say what is wrong
