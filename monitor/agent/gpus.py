"""Read every card through NVML. Each reading can fail alone."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..logs.text import plain
from ..runs.hardware import Gpu, GpuProcess, GpuSample
from . import machine, processes

T = TypeVar("T")

_NOT_SUPPORTED = 3
_ABSENT = (9, 12)  # driver not loaded, library not found
_ADVICE = {
    4: "no permission to use the NVIDIA driver",
    15: "the GPU has fallen off the bus",
    18: "the NVIDIA driver and its library differ in version, which a reboot cures",
    999: "NVML reports an unknown error; in a container, a restart restores access",
}
_THROTTLES = (
    (0x04, "power cap"),
    (0x08, "hardware slowdown"),
    (0x60, "thermal"),
    (0x80, "power brake"),
)
_UNKNOWN_SIZE = 2**63  # NVML sets every bit of a size that it does not know
_RETRY_AFTER = 10.0
_LIBRARY = "libnvidia-ml.so.1"
HUNG = GpuSample(problem="the NVIDIA driver does not answer", is_fault=True)


class GpuReader:
    """Any call here may hang inside the driver: use it from a thread that nothing waits for."""

    def __init__(self, nvml: Any = None) -> None:
        self._nvml = nvml
        self._is_ready = False
        self._has_had_gpus = False
        self._failure = GpuSample()
        self._retry_at = 0.0

    def sample(self) -> GpuSample:
        if not self._is_ready and time.monotonic() < self._retry_at:
            return self._failure
        try:
            if not self._is_ready:
                self._start()
            gpus = tuple(self._read_card(index) for index in range(self._nvml.nvmlDeviceGetCount()))
        except Exception as error:
            self._is_ready, self._retry_at = False, time.monotonic() + _RETRY_AFTER
            self._failure = self._explain(error)
            return self._failure
        if not gpus:
            return GpuSample(problem="the NVIDIA driver sees no GPU", is_fault=self._has_had_gpus)
        self._has_had_gpus = True
        return GpuSample(gpus)

    def _start(self) -> None:
        if self._nvml is None:
            import pynvml

            self._nvml = pynvml
            _load_mounted_library()
        self._nvml.nvmlInit()
        self._is_ready = True

    def _explain(self, error: Exception) -> GpuSample:
        code = getattr(error, "value", None)
        if code in _ABSENT and not self._has_had_gpus:
            return GpuSample(problem="no NVIDIA driver on this machine")
        return GpuSample(problem=_ADVICE.get(code or 0, f"NVML failed ({plain(str(error))})"), is_fault=True)

    def _read_card(self, index: int) -> Gpu:
        nvml = self._nvml
        card = _optional(lambda: nvml.nvmlDeviceGetHandleByIndex(index))
        if card is None:
            return Gpu(index)
        used, total, is_system = self._memory(card)
        reasons = _optional(
            lambda: nvml.nvmlDeviceGetCurrentClocksEventReasons(card),
            lambda: nvml.nvmlDeviceGetCurrentClocksThrottleReasons(card),
        )
        return Gpu(
            index=index,
            uuid=_optional(lambda: _text(nvml.nvmlDeviceGetUUID, card)),
            name=_optional(lambda: _text(nvml.nvmlDeviceGetName, card)),
            memory_used=used,
            memory_total=total,
            memory_is_system=is_system,
            utilization=_optional(lambda: int(nvml.nvmlDeviceGetUtilizationRates(card).gpu)),
            power_watts=_optional(lambda: float(nvml.nvmlDeviceGetPowerUsage(card)) / 1000),
            power_limit_watts=_optional(lambda: float(nvml.nvmlDeviceGetEnforcedPowerLimit(card)) / 1000),
            temperature=_optional(
                lambda: int(nvml.nvmlDeviceGetTemperature(card, nvml.NVML_TEMPERATURE_GPU))
            ),
            throttles=None if reasons is None else tuple(name for bits, name in _THROTTLES if reasons & bits),
            processes=self._processes(card),
        )

    def _memory(self, card: Any) -> tuple[int | None, int | None, bool]:
        nvml = self._nvml
        try:
            # Version 2 leaves the driver's reserve out of `used`, as nvidia-smi does.
            info = _optional(lambda: nvml.nvmlDeviceGetMemoryInfo(card, version=nvml.nvmlMemory_v2))
            info = info or nvml.nvmlDeviceGetMemoryInfo(card)
        except Exception as error:
            if getattr(error, "value", None) == _NOT_SUPPORTED:  # unified memory, as on a DGX Spark
                return (*machine.memory(), True)
            return None, None, False
        return _size(info.used), _size(info.total) or None, False

    def _processes(self, card: Any) -> tuple[GpuProcess, ...] | None:
        compute = _optional(lambda: self._nvml.nvmlDeviceGetComputeRunningProcesses(card))
        graphics = _optional(lambda: self._nvml.nvmlDeviceGetGraphicsRunningProcesses(card))
        if compute is None:
            return None
        sizes = {int(each.pid): _size(each.usedGpuMemory) for each in (*(graphics or ()), *compute)}
        listed = [GpuProcess(pid, processes.gpu_process_name(pid), size) for pid, size in sizes.items()]
        return tuple(sorted(listed, key=lambda each: -(each.memory or 0)))


def _load_mounted_library() -> None:
    """Some containers find NVML through LD_LIBRARY_PATH alone, which a command over SSH does not inherit."""
    import ctypes

    for place in (_LIBRARY, f"/usr/local/nvidia/lib64/{_LIBRARY}"):
        with suppress(OSError):
            ctypes.CDLL(place)
            return


def _optional(*attempts: Callable[[], T]) -> T | None:
    """The first reading that works. Old drivers and old bindings fail in many ways, so all are caught."""
    for attempt in attempts:
        try:
            return attempt()
        except Exception:
            continue
    return None


def _text(read: Callable[[Any], str | bytes], card: Any) -> str:
    try:
        text = read(card)
    except UnicodeDecodeError as error:
        text = error.object
    return plain(text.decode(errors="replace") if isinstance(text, bytes) else text)


def _size(size: int | None) -> int | None:
    return None if size is None or size >= _UNKNOWN_SIZE else int(size)
