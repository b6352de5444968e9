"""Real files under a fixed clock, with scripted hardware."""

import time
from dataclasses import replace

from podmon.agent.follow import FileFollower
from podmon.agent.messages import Opened
from podmon.live.watch import Watch
from podmon.runs.figures import Given
from podmon.runs.hardware import Gpu, GpuProcess, GpuSample, MachineSample

from .logs import NOW
from .nvml import GIB

NO_DRIVER = GpuSample(problem="no NVIDIA driver on this machine")


def h100(index=0, **changes):
    process = GpuProcess(4100 + index, "python distill.py", 60 * GIB)
    gpu = Gpu(index, f"GPU-{index}", "NVIDIA H100 80GB HBM3", 61 * GIB, 80 * GIB, False, 98, 642.0, 700.0, 67)
    return replace(gpu, **{"throttles": ("power cap",), "processes": (process,)} | changes)


def wait_until(is_ready, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := is_ready()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


class Bench:
    """A Watch on one real file. It is its own Host and Probe, so a test can set the clock and GPUs."""

    label = ""
    is_pipe = False

    def __init__(self, path, text=None, sample=NO_DRIVER, name=None, **given):
        self.path, self.sample, self.now = path, sample, NOW
        if text is not None:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        self._follower = FileFollower(path)
        self.watch = Watch(self, name or str(path), Given(**given), clock=lambda: self.now)

    def probe(self, path, wake):
        return self

    def read(self):
        return [Opened(0.0) if isinstance(each, Opened) else each for each in self._follower.read()]

    def gpus(self, *, wait=False):
        return self.sample

    def machine(self):
        return MachineSample(23.0, 41 * GIB, 128 * GIB, 31 * 10**9)

    def close(self):
        self._follower.close()

    def settle(self, after=0.0):
        """Let time pass, read all there is, and return the Snapshot."""
        self.now += after
        while self.watch.read():
            pass
        self.watch.measure()
        return self.watch.snapshot()

    def append(self, text, after=0.0):
        with self.path.open("ab") as file:
            file.write(text if isinstance(text, bytes) else text.encode())
        return self.settle(after)

    def overwrite(self, text):
        """In place, as `open(path, "w")` does."""
        inode = self.path.stat().st_ino
        self.path.write_text(text)
        assert self.path.stat().st_ino == inode
        return self.settle()
