"""Keep the GPUs' recent readings, and their mean power while the run was training."""

from collections import deque
from dataclasses import replace

from ..runs.figures import Unknown
from ..runs.hardware import Gpu, GpuSample

HISTORY = 300  # readings, one a second


class GpuMeter:
    def __init__(self) -> None:
        self.sample: GpuSample | None = None
        self.is_stale = False
        self._history: dict[int, deque[Gpu]] = {}
        self._watt_sum = 0.0
        self._watt_count = 0

    def record(self, sample: GpuSample | None, *, is_training: bool) -> None:
        """None stands for a reading that did not arrive: the cards stay, with every reading unknown."""
        self.is_stale = sample is None
        if sample is None:
            if self.sample is None:
                return
            sample = replace(self.sample, gpus=tuple(map(_without_readings, self.sample.gpus)))
        self.sample = sample
        cards = {gpu.index: gpu for gpu in sample.gpus}
        for index in cards.keys() | self._history.keys():
            self._history.setdefault(index, deque(maxlen=HISTORY)).append(cards.get(index) or Gpu(index))
        if is_training and sample.watts is not None:
            self._watt_sum += sample.watts
            self._watt_count += 1

    def history(self) -> dict[int, tuple[Gpu, ...]]:
        return {index: tuple(readings) for index, readings in self._history.items()}

    def training_watts(self) -> float | Unknown:
        """An idle card's draw says nothing about a run that has ended or not begun."""
        if self._watt_count:
            return self._watt_sum / self._watt_count
        if self.sample is not None and self.sample.watts is None:
            return Unknown("no power reading", "use --rate")
        return Unknown("no power measured", "use --rate")


def _without_readings(gpu: Gpu) -> Gpu:
    """Its size and power limit stay, since its history is drawn against them."""
    return Gpu(
        gpu.index,
        gpu.uuid,
        gpu.name,
        memory_total=gpu.memory_total,
        memory_is_system=gpu.memory_is_system,
        power_limit_watts=gpu.power_limit_watts,
    )
