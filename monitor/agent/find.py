"""Find training logs below a folder, within fixed bounds."""

import os
import time
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..logs.reader import LogReader
from ..logs.records import LOSS
from ..runs.run import Run
from .follow import both_ends, open_log
from .messages import Found

MAX_DEPTH = 5
_MAX_ENTRIES = 50_000
_MAX_OPENED = 100  # the newest candidates
_SECONDS = 2.0  # for the walk, and as much again for reading
_SMALL = 64 * 1024

LOG_SUFFIXES = (".log", ".out", ".jsonl", ".txt", ".err")
_NAMED_LIKE_LOGS = (".log", ".out", "log.jsonl")  # offered even without metrics, if nothing better is found
_SKIPPED = frozenset(
    {
        "node_modules",
        "site-packages",
        "dist-packages",
        "__pycache__",
        "venv",
        "miniconda3",
        "miniforge3",
        "anaconda3",
    }
)


def find_runs(folder: Path) -> list[Found]:
    return best_of(inspect_newest(walk(folder, _SECONDS)))


def best_of(found: list[Found]) -> list[Found]:
    """The logs in a known format or, if there are none, the files named like logs."""
    runs = [each for each in found if each.format]
    return runs or [each for each in found if each.path.lower().endswith(_NAMED_LIKE_LOGS)]


def inspect_newest(files: list[tuple[float, Path]]) -> list[Found]:
    """What is in the text files among these, which come with when they were modified. Newest first."""
    deadline = time.monotonic() + _SECONDS
    found: list[Found] = []
    for modified, path in sorted(files, reverse=True)[:_MAX_OPENED]:
        with suppress(OSError):
            found.append(_inspect(path, max(0.0, time.time() - modified)))
        if time.monotonic() > deadline:
            break
    return found


def walk(folder: Path, seconds: float) -> list[tuple[float, Path]]:
    """Breadth first, so that a huge data folder cannot hide a log beside it."""
    deadline, seen = time.monotonic() + seconds, 0
    folders, files = deque([(folder, 0)]), []
    while folders and seen < _MAX_ENTRIES and time.monotonic() < deadline:
        parent, depth = folders.popleft()
        with suppress(OSError), os.scandir(parent) as entries:
            for entry in islice(entries, _MAX_ENTRIES // 10):
                seen += 1
                with suppress(OSError):
                    if entry.name.startswith(".") or entry.name in _SKIPPED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        if depth < MAX_DEPTH:
                            folders.append((parent / entry.name, depth + 1))
                    elif entry.name.lower().endswith(LOG_SUFFIXES) and entry.is_file():
                        files.append((entry.stat().st_mtime, parent / entry.name))
    return files


def _inspect(path: Path, age: float) -> Found:
    reader, run = LogReader(), Run()
    with open_log(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > _SMALL:
            ends = both_ends(file, size)
            run.add(reader.feed(ends.head))
            opening_format, data = reader.format, ends.tail
            reader.skip()
        else:
            file.seek(0)
            opening_format, data = None, file.read(_SMALL)
    records = reader.feed(data) + reader.peek()
    if opening_format and not records:  # the tail is other text, so the head's numbers are long outdated
        return Found(str(path), age, opening_format.name)
    run.add(records)
    loss = run.series.get(LOSS)
    name = reader.format.name if reader.format else None
    return Found(str(path), age, name, run.step, run.total_steps, loss.newest if loss else None)
