"""Play a recorded run: its log is written to a temporary file, and followed like any other."""

import gzip
import json
import tempfile
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from ..agent.follow import FileFollower
from ..agent.messages import Message
from ..runs.hardware import Gpu, GpuProcess, GpuSample, MachineSample
from . import Found, Kind, Probe

_RECORDING = "sample_run.jsonl.gz"  # made by benchmarks/record_sample.py
_JOIN_AT = 0.4  # the share of the run that has passed when the replay starts


class ReplayHost:
    label = "REPLAY of a recorded run"

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock

    def kind(self, path: str) -> Kind:
        return "file"

    def find(self, folder: str) -> list[Found]:
        return []

    def probe(self, path: str, wake: Callable[[], None] | None) -> Probe:
        return _ReplayProbe(self._clock)


class _ReplayProbe:
    is_pipe = False

    def __init__(self, clock: Callable[[], float]) -> None:
        recording = gzip.decompress(resources.files(__package__).joinpath(_RECORDING).read_bytes())
        self._rows: deque[dict[str, Any]] = deque(map(json.loads, recording.splitlines()))
        first, last = self._rows[0]["time"], self._rows[-1]["time"]
        self._clock = clock
        self._shift = clock() - (first + (last - first) * _JOIN_AT)
        self._folder = tempfile.TemporaryDirectory(prefix="podmon-demo-")
        self._log = Path(self._folder.name, "training_log.jsonl")
        self._follower = FileFollower(self._log)
        self._gpus: GpuSample | None = None
        self._machine: MachineSample | None = None

    def read(self) -> list[Message]:
        lines = []
        while self._rows and self._rows[0]["time"] + self._shift <= self._clock():
            row = self._rows.popleft()
            if row["type"] == "hardware":
                self._gpus = GpuSample(tuple(map(_gpu, row["gpus"])))
                self._machine = MachineSample(**row["machine"])
            else:
                lines.append(json.dumps(row | {"time": round(row["time"] + self._shift, 2)}) + "\n")
        if lines:
            with self._log.open("a", encoding="utf-8") as log:
                log.writelines(lines)
        return self._follower.read()

    def gpus(self, *, wait: bool = False) -> GpuSample | None:
        return self._gpus

    def machine(self) -> MachineSample | None:
        return self._machine

    def close(self) -> None:
        self._follower.close()
        self._folder.cleanup()


def _gpu(fields: dict[str, Any]) -> Gpu:
    processes = tuple(GpuProcess(**each) for each in fields["processes"])
    return replace(Gpu(**fields), throttles=tuple(fields["throttles"]), processes=processes)
