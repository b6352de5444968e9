"""A stand-in for pynvml. A card is a dict with the keys of a recorded trace; any value may be an error."""

from types import SimpleNamespace

import pynvml

GIB = 2**30


def error(code):
    return pynvml.NVMLError(code)


UNSUPPORTED = error(pynvml.NVML_ERROR_NOT_SUPPORTED)


def card(**changes):
    return {
        "name": "NVIDIA H100 80GB HBM3",
        "mem_v1": {"total": 80 * GIB, "used": 61 * GIB + GIB // 2},
        "mem_v2": {"total": 80 * GIB, "used": 61 * GIB},
        "util": {"gpu": 98},
        "power_mw": 642_000,
        "power_limit_mw": 700_000,
        "temp_c": 67,
        "clock_event_reasons": 4,
        "procs": [],
    } | changes


class FakeNvml:
    NVML_TEMPERATURE_GPU = pynvml.NVML_TEMPERATURE_GPU
    nvmlMemory_v2 = pynvml.nvmlMemory_v2

    def __init__(self, *cards, failure=None):
        self.cards, self.failure = list(cards), failure

    def _get(self, index, key):
        value = self.failure or self.cards[index][key]
        if isinstance(value, Exception):
            raise value
        return SimpleNamespace(**value) if isinstance(value, dict) else value() if callable(value) else value

    def nvmlInit(self):
        if self.failure:
            raise self.failure

    def nvmlDeviceGetCount(self):
        self.nvmlInit()
        return len(self.cards)

    def nvmlDeviceGetHandleByIndex(self, index):
        if isinstance(self.cards[index], Exception):
            raise self.cards[index]
        return index

    def nvmlDeviceGetUUID(self, index):
        return f"GPU-{index}"

    def nvmlDeviceGetName(self, index):
        return self._get(index, "name")

    def nvmlDeviceGetMemoryInfo(self, index, version=None):
        return self._get(index, "mem_v2" if version else "mem_v1")

    def nvmlDeviceGetUtilizationRates(self, index):
        return self._get(index, "util")

    def nvmlDeviceGetPowerUsage(self, index):
        return self._get(index, "power_mw")

    def nvmlDeviceGetEnforcedPowerLimit(self, index):
        return self._get(index, "power_limit_mw")

    def nvmlDeviceGetTemperature(self, index, sensor):
        return self._get(index, "temp_c")

    def nvmlDeviceGetCurrentClocksEventReasons(self, index):
        return self._get(index, "clock_event_reasons")

    def nvmlDeviceGetComputeRunningProcesses(self, index):
        return [
            SimpleNamespace(pid=each["pid"], usedGpuMemory=each["used"]) for each in self._get(index, "procs")
        ]

    def nvmlDeviceGetGraphicsRunningProcesses(self, index):
        return []
