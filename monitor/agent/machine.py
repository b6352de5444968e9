"""CPU, RAM and free disk. In a container, its limits count rather than the host's totals."""

import os
import sys
import time
from pathlib import Path

from ..runs.hardware import MachineSample

_ROOT = Path("/")
_NO_READING = (OSError, ValueError, KeyError, IndexError)


class MachineReader:
    def __init__(self, log: Path, root: Path = _ROOT) -> None:
        self._log = log
        self._root = root
        self._cpu: tuple[float, float] | None = None

    def sample(self) -> MachineSample:
        used, total = memory(self._root)
        return MachineSample(self._cpu_percent(), used, total, self._disk_free())

    def _cpu_percent(self) -> float | None:
        before, self._cpu = self._cpu, _cgroup_cpu(self._root) or _host_cpu(self._root)
        if before is None or self._cpu is None or self._cpu[1] <= before[1]:
            return None
        return min(100.0, max(0.0, 100 * (self._cpu[0] - before[0]) / (self._cpu[1] - before[1])))

    def _disk_free(self) -> int | None:
        path = self._log.absolute()
        for place in (path, *path.parents):  # the log may not exist yet
            try:
                return _free_bytes(place)
            except FileNotFoundError:
                continue
            except OSError:
                break
        return None


def _free_bytes(place: Path) -> int:
    if sys.platform == "win32":
        import shutil  # elsewhere, its compressors would add to the agent's memory

        return shutil.disk_usage(place).free
    disk = os.statvfs(place)
    return disk.f_bavail * disk.f_frsize


def memory(root: Path = _ROOT) -> tuple[int | None, int | None]:
    """Bytes used and in all. Cache that can be dropped is not counted as used."""
    try:
        info = _table(root / "proc/meminfo")
        total = info["MemTotal:"] * 1024
        used = total - info["MemAvailable:"] * 1024
    except _NO_READING:
        return None, None
    group = root / "sys/fs/cgroup"
    for folder, limit_file, usage_file, cache_key in (
        (group, "memory.max", "memory.current", "inactive_file"),
        (group / "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ):
        try:
            limit = int((folder / limit_file).read_text())
            if limit < total:
                usage = int((folder / usage_file).read_text())
                return max(0, usage - _table(folder / "memory.stat")[cache_key]), limit
        except _NO_READING:
            continue
    return used, total


def _host_cpu(root: Path) -> tuple[float, float] | None:
    """Busy and available time so far."""
    try:
        with (root / "proc/stat").open() as file:
            ticks = [int(field) for field in file.readline().split()[1:9]]
        return sum(ticks) - ticks[3] - ticks[4], sum(ticks)
    except _NO_READING:
        return None


def _cgroup_cpu(root: Path) -> tuple[float, float] | None:
    group = root / "sys/fs/cgroup"
    try:
        if (group / "cpu.max").exists():
            quota, period = (group / "cpu.max").read_text().split()
            busy = _table(group / "cpu.stat")["usage_usec"] / 1e6
        else:
            quota, period = ((group / f"cpu/cpu.cfs_{name}_us").read_text() for name in ("quota", "period"))
            busy = int((group / "cpuacct/cpuacct.usage").read_text()) / 1e9
        cores = min(int(quota) / int(period), os.cpu_count() or 1)
    except _NO_READING:
        return None
    return (busy, time.monotonic() * cores) if cores > 0 else None


def _table(path: Path) -> dict[str, int]:
    return {fields[0]: int(fields[1]) for fields in map(str.split, path.read_text().splitlines())}
