"""Look at processes through /proc. Where there is none, nothing is found. Nothing is ever signalled."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..logs.text import plain

PROC = Path("/proc")


def pids() -> list[int]:
    """The newest first, by and large."""
    try:
        return sorted((int(entry.name) for entry in PROC.iterdir() if entry.name.isdigit()), reverse=True)
    except OSError:
        return []


def start_time(pid: int) -> int | None:
    """Tells a process from a later one with its pid. None once it has exited, also as a zombie."""
    try:
        fields = (PROC / f"{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return None if fields[0] in (b"Z", b"X") else int(fields[19])
    except (OSError, IndexError, ValueError):
        return None


def open_files(pid: int) -> Iterator[tuple[str, str]]:
    """Each descriptor's link and target. Targets are not touched: one may sit on a hung mount."""
    with suppress(OSError), os.scandir(PROC / f"{pid}/fd") as entries:
        for entry in entries:
            with suppress(OSError):
                yield entry.path, os.readlink(entry.path)  # noqa: PTH115 - thousands of these a scan


def is_written(link: str) -> bool:
    """Whether the descriptor behind one of `open_files`' links is open for writing."""
    with suppress(OSError):
        return bool(os.lstat(link).st_mode & 0o200)
    return False


def writes_to(pid: int, path: str) -> bool:
    return any(target == path and is_written(link) for link, target in open_files(pid))


def is_gpu(target: str) -> bool:
    return target.startswith(("/dev/nvidia", "/dev/dxg"))


def is_agent(pid: int) -> bool:
    """One of podmon's own, which `hosts/ssh/launch.py` starts with these last two arguments."""
    return (PROC / f"{pid}/cmdline").read_bytes().endswith(b"\0podmon\0agent\0")


def is_python(pid: int) -> bool:
    return (PROC / f"{pid}/exe").readlink().name.startswith("python")


def working_folder(pid: int) -> Path:
    return (PROC / f"{pid}/cwd").readlink()


def gpu_process_name(pid: int) -> str | None:
    """The program and its script. Other arguments are left out, since they may hold secrets.

    In a container the driver may report the host's pids, so a process that has no GPU open is not named.
    """
    if not any(is_gpu(target) for _, target in open_files(pid)):
        return None
    try:
        arguments = (PROC / f"{pid}/cmdline").read_bytes().decode(errors="replace").split("\0")
    except OSError:
        return None
    words = [Path(arguments[0].split(" ")[0]).name]
    if words[0].startswith("python"):
        words += _script(arguments[1:])
    return plain(" ".join(words))[:60] or None


def _script(arguments: list[str]) -> list[str]:
    """The file or module that Python runs. Code given with -c, also as in `-uc`, is not a name."""
    rest = iter(arguments)
    for argument in rest:
        if flag := re.fullmatch(r"-[a-zA-Z]*?([cmWX])(.*)", argument, re.DOTALL):
            value = flag[2] or next(rest, "")
            if flag[1] in "cm":
                return [value] if flag[1] == "m" else []
        elif argument == "-" or not argument.startswith("-"):
            return [Path(argument).name] if argument.strip("-") else []
    return []
