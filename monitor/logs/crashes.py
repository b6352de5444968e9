"""Spot a process's last words in any log: a Python traceback, llm.c's CUDA error, a kill."""

import re

from .records import Cause, End, Header, Record

_MAX_MESSAGE = 300
_OUTLIVED = 200  # lines
_RANK = re.compile(r"(?:\[rank\d{1,6}\]: ?)+")
_EXCEPTION = re.compile(r"[A-Za-z_][\w.]{0,200}(?:: |:?$)")
_KILLED = re.compile(
    r"Killed$|.{0,200}: line \d{1,6}: +\d{1,9} Killed |slurmstepd: error: \*\*\* .* CANCELLED"
)
_CAUSES: tuple[tuple[Cause, re.Pattern[str]], ...] = (
    ("oom", re.compile(r"out of memory|OutOfMemoryError", re.IGNORECASE)),
    ("disk_full", re.compile(r"No space left on device|Disk quota exceeded")),
    ("nccl", re.compile(r"NCCL")),
    ("nan", re.compile(r"\bnan\b", re.IGNORECASE)),
)


def cause_of(message: str) -> Cause:
    return next((cause for cause, pattern in _CAUSES if pattern.search(message)), "error")


class CrashWatch:
    """Sees the lines that hold no metrics. An error's name alone, as in sample text, is not a crash."""

    def __init__(self) -> None:
        self._in_traceback = False
        self._after_cuda_error = False
        self._lines_since: int | None = None

    def read(self, line: str, *, has_format: bool) -> list[Record]:
        """In a log whose steps we cannot read, only a long stretch of other text takes a crash back."""
        if end := self._match(line):
            self._lines_since = 0
            return [end]
        if self._lines_since is not None and not has_format and not self._in_traceback:
            self._lines_since += 1
            if self._lines_since == _OUTLIVED:
                return [Header()]
        return []

    def _match(self, line: str) -> End | None:
        if rank := _RANK.match(line):
            line = line[rank.end() :]
        line = line[:_MAX_MESSAGE]
        if self._after_cuda_error:
            self._after_cuda_error = False
            return End("failed", f"CUDA error: {line}", cause_of(line))
        if line.startswith("[CUDA ERROR] at file"):
            self._after_cuda_error = True
        elif line.startswith("Traceback (most recent call last):"):
            self._in_traceback = True
        elif self._in_traceback and _EXCEPTION.match(line):
            self._in_traceback = False
            if line.startswith("KeyboardInterrupt"):
                return End("stopped", "interrupted from the keyboard")
            return End("failed", line, cause_of(line))
        elif _KILLED.match(line):
            return End("failed", line, "killed")
        return None
