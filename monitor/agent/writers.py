"""Notice when the process that writes a log exits, which silence alone would take minutes to suggest."""

import time
from pathlib import Path

from . import processes

_CHECK_EVERY = 1.0
_LONGEST_BETWEEN_SEARCHES = 30.0
_SEARCH_BUDGET = 0.05  # seconds
_UNSEEN = {0: -1}  # stands for a writer that an earlier watch knew; no process has pid 0


class WriterWatch:
    """A writer is a process seen to hold the file open on two checks, so that `echo >>` is not one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writers: dict[int, int] = {}  # pid: start time
        self._suspects: dict[int, int] = {}
        self._next_check = 0.0
        self._pause = _CHECK_EVERY

    @property
    def knows_any(self) -> bool:
        return bool(self._writers)

    def expect_one(self) -> None:
        """There was a writer before this watch began, so finding none means that it has exited."""
        self._writers = dict(_UNSEEN)

    def have_exited(self) -> bool:
        """True from when the last known writer is gone until `forget`, or until another is found."""
        if time.monotonic() < self._next_check:
            return False
        wait = _CHECK_EVERY
        if not any(processes.start_time(pid) == started for pid, started in self._writers.items()):
            holders = self._search()
            if self._writers and not holders:
                return True
            self._writers = {
                pid: at for pid, at in holders.items() if self._writers or self._suspects.get(pid) == at
            }
            self._suspects = holders
            if not holders:
                wait, self._pause = self._pause, min(2 * self._pause, _LONGEST_BETWEEN_SEARCHES)
        self._next_check = time.monotonic() + wait
        return False

    def forget(self) -> None:
        self._writers, self._pause = {}, _CHECK_EVERY

    def _search(self) -> dict[int, int]:
        path, deadline = str(self._path.resolve()), time.monotonic() + _SEARCH_BUDGET
        holders: dict[int, int] = {}
        for pid in processes.pids():
            if processes.writes_to(pid, path) and (started := processes.start_time(pid)) is not None:
                holders[pid] = started
            if time.monotonic() > deadline and not self._writers:  # never call it gone on half a search
                break
        return holders
