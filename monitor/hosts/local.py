"""This machine: the agent runs in our own process."""

import os
from collections.abc import Callable
from pathlib import Path

from ..agent.find import find_runs
from ..agent.follow import FileFollower, kind_of
from ..agent.gpus import HUNG, GpuReader
from ..agent.machine import MachineReader
from ..agent.messages import Message
from ..agent.pipe import PipeFollower
from ..agent.sampler import Sampler
from ..runs.hardware import GpuSample, MachineSample
from . import STDIN, Found, Kind, Probe
from .wakeups import Wakeups


class LocalHost:
    label = ""

    def __init__(self, stdin: int = 0) -> None:
        self._stdin = stdin

    def kind(self, path: str) -> Kind:
        return "pipe" if path == STDIN else kind_of(Path(path))

    def find(self, folder: str) -> list[Found]:
        return find_runs(Path(folder))

    def probe(self, path: str, wake: Callable[[], None] | None) -> Probe:
        if _is_pipe(path):
            opener = (lambda: self._stdin) if path == STDIN else (lambda: os.open(path, os.O_RDONLY))
            return _LocalProbe(PipeFollower(opener, wake or (lambda: None)), Path(), None)
        follower = FileFollower(Path(path), preview=wake is not None)
        return _LocalProbe(follower, Path(path), Wakeups(Path(path), wake) if wake else None)


class _LocalProbe:
    def __init__(self, follower: FileFollower | PipeFollower, place: Path, wakeups: Wakeups | None) -> None:
        self.is_pipe = isinstance(follower, PipeFollower)
        self._follower, self._wakeups = follower, wakeups
        self._gpus = Sampler(GpuReader().sample, hung=HUNG)
        self._machine = Sampler(MachineReader(place).sample, hung=MachineSample())

    def read(self) -> list[Message]:
        messages = self._follower.read()
        if self._wakeups is not None and not messages:  # nothing to wake for until the backlog is read
            self._wakeups.ensure()
        return messages

    def gpus(self, *, wait: bool = False) -> GpuSample | None:
        return self._gpus.latest(wait=wait)

    def machine(self) -> MachineSample | None:
        return self._machine.latest()

    def close(self) -> None:
        for part in (self._follower, self._gpus, self._machine, self._wakeups):
            if part is not None:
                part.close()


def _is_pipe(path: str) -> bool:
    try:
        return path == STDIN or Path(path).is_fifo()
    except OSError:
        return False
