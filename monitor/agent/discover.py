"""Find a machine's runs with no path given: in what processes hold open, and in the usual folders."""

import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import processes
from .find import LOG_SUFFIXES, best_of, inspect_newest, walk
from .messages import Found
from .paths import expand

# Where providers mount their volumes, and where images and people keep their code.
USUAL_FOLDERS = (
    "/workspace", "~", "/runpod-volume", "/lambda/nfs", "/data", "/scratch", "/content", "/app",
    "/mnt", "/home",
)  # fmt: skip
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/run/", "/memfd:")
_STANDARD_OUTPUTS = ("1", "2")
LIVE_WITHIN = 60.0  # seconds, for a log that its writer opens anew for each line
_SCAN = 1.0  # seconds for the processes
_NEARBY_WALK = 0.2
_WALK = 2.0
_MAX_FOLDERS = 16


@dataclass(slots=True)
class _Activity:
    held: dict[Path, set[int]] = field(default_factory=dict)  # open for writing, by these process groups
    gpu_outputs: set[Path] = field(default_factory=set)  # the standard output of a process on a GPU
    folders: dict[Path, set[int]] = field(default_factory=dict)  # where Python and GPU processes work


class Discovery:
    def __init__(self, usual_folders: tuple[str, ...] = USUAL_FOLDERS) -> None:
        self._usual = [expand(each) for each in usual_folders]
        self._walkers: dict[Path, threading.Thread] = {}

    def live(self) -> list[Found]:
        """The logs that are being written. Quick, since it looks only where processes are at work."""
        activity = _activity()
        nearby = self._walk(list(activity.folders), _NEARBY_WALK)
        fresh = [(modified, path) for modified, path in nearby if time.time() - modified < LIVE_WITHIN]
        return [each for each in _judge(fresh, activity) if each.is_live]

    def everything(self) -> list[Found]:
        """Live runs first, then the others from the newest."""
        activity = _activity()
        return _judge(self._walk([*self._usual, *activity.folders], _WALK), activity)

    def below(self, folder: Path) -> list[Found]:
        """The same for one folder."""
        activity, root = _activity(), Path(os.path.realpath(folder))
        activity.held = {path: groups for path, groups in activity.held.items() if root in path.parents}
        return _judge(self._walk([root], _WALK), activity)

    def _walk(self, folders: list[Path], seconds: float) -> list[tuple[float, Path]]:
        """Each folder on a thread, so that a slow or hung mount costs the others nothing."""
        files: list[tuple[float, Path]] = []
        self._walkers = {folder: each for folder, each in self._walkers.items() if each.is_alive()}
        wanted = [each for each in dict.fromkeys(folders) if each not in self._walkers]
        started = {
            folder: threading.Thread(target=_walk_into, args=(files, folder, seconds), daemon=True)
            for folder in wanted[: len(self._usual) + _MAX_FOLDERS]
        }
        self._walkers |= started
        deadline = time.monotonic() + seconds + 0.5
        for walker in started.values():
            walker.start()
        for walker in started.values():
            walker.join(max(0.0, deadline - time.monotonic()))
        return list(files)


def _walk_into(files: list[tuple[float, Path]], folder: Path, seconds: float) -> None:
    files += walk(Path(os.path.realpath(folder)), seconds)


def _activity() -> _Activity:
    activity, deadline = _Activity(), time.monotonic() + _SCAN
    for pid in processes.pids():
        if time.monotonic() > deadline:
            break
        with suppress(OSError):
            if not processes.is_agent(pid):
                _note_process(activity, pid)
    return activity


def _note_process(activity: _Activity, pid: int) -> None:
    files = list(processes.open_files(pid))
    if not files:
        return
    group, uses_gpu = os.getpgid(pid), any(processes.is_gpu(target) for _, target in files)
    for link, target in files:
        is_output = link.rpartition("/")[2] in _STANDARD_OUTPUTS
        is_file = target.startswith("/") and not target.startswith(_SYSTEM)
        if is_file and (is_output or target.lower().endswith(LOG_SUFFIXES)) and processes.is_written(link):
            activity.held.setdefault(Path(target), set()).add(group)
            if is_output and uses_gpu:
                activity.gpu_outputs.add(Path(target))
    if uses_gpu or processes.is_python(pid):
        folder = processes.working_folder(pid)
        if folder != folder.parent:
            activity.folders.setdefault(folder, set()).add(group)


def _judge(files: list[tuple[float, Path]], activity: _Activity) -> list[Found]:
    held = []
    for path in activity.held:
        with suppress(OSError):
            held.append((path.stat().st_mtime, path))
    others = {path: modified for modified, path in files if path not in activity.held}
    found = inspect_newest(held) + inspect_newest([(modified, path) for path, modified in others.items()])
    written = [
        each
        for each in found
        if each.format and (Path(each.path) in activity.held or (each.age or 0) < LIVE_WITHIN)
    ]
    outputs = [each for each in found if Path(each.path) in activity.gpu_outputs]
    live = _one_for_each_job(written or outputs, activity)
    rest = sorted((each for each in best_of(found) if each not in live), key=lambda each: each.age or 0)
    return [*(replace(each, is_live=True) for each in live), *rest]


def _one_for_each_job(logs: list[Found], activity: _Activity) -> list[Found]:
    """A job may write two logs, such as its output and its errors. The more telling one stands for it."""
    kept: list[Found] = []
    for log in sorted(
        logs, key=lambda each: (each.total_steps is None, each.format != "jsonl", each.age or 0)
    ):
        # Two logs of one format are two runs, also if one script started both.
        kin = (each for each in kept if each.format != log.format or log.format is None)
        if not any(_are_of_one_job(each, log, activity) for each in kin):
            kept.append(log)
    return sorted(kept, key=lambda each: each.age or 0)


def _are_of_one_job(first: Found, second: Found, activity: _Activity) -> bool:
    def groups(log: Found) -> set[int]:
        path = Path(log.path)
        above = (each for folder, each in activity.folders.items() if folder in path.parents)
        return activity.held.get(path) or set().union(*above)

    return bool(groups(first) & groups(second))
