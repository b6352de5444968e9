"""Readings of a machine. A reading that could not be had is None: never zero, and never idle."""

from dataclasses import dataclass

ALARMING_THROTTLES = ("hardware slowdown", "thermal", "power brake")


@dataclass(frozen=True, slots=True)
class GpuProcess:
    pid: int  # as the driver reports it; in a container that may be the host's number
    name: str | None = None
    memory: int | None = None


@dataclass(frozen=True, slots=True)
class Gpu:
    index: int
    uuid: str | None = None
    name: str | None = None
    memory_used: int | None = None  # bytes
    memory_total: int | None = None
    memory_is_system: bool = False  # the card shares the machine's RAM and reports none of its own
    utilization: int | None = None  # per cent of time busy
    power_watts: float | None = None
    power_limit_watts: float | None = None
    temperature: int | None = None  # °C
    throttles: tuple[str, ...] | None = None
    processes: tuple[GpuProcess, ...] | None = None

    @property
    def memory_name(self) -> str:
        return "system RAM" if self.memory_is_system else "VRAM"

    @property
    def is_readable(self) -> bool:
        readings = (self.memory_used, self.utilization, self.power_watts, self.temperature)
        return any(reading is not None for reading in readings)

    @property
    def alarms(self) -> tuple[str, ...]:
        """A healthy card at full load sits at its power cap, so that is no alarm."""
        return tuple(reason for reason in self.throttles or () if reason in ALARMING_THROTTLES)


@dataclass(frozen=True, slots=True)
class GpuSample:
    gpus: tuple[Gpu, ...] = ()
    problem: str | None = None  # why there are no readings
    is_fault: bool = False  # a driver is there and fails, as opposed to a machine without one

    @property
    def watts(self) -> float | None:
        """The draw of all cards together, if every one of them tells."""
        readings = [gpu.power_watts for gpu in self.gpus if gpu.power_watts is not None]
        return sum(readings) if readings and len(readings) == len(self.gpus) else None


@dataclass(frozen=True, slots=True)
class MachineSample:
    cpu_percent: float | None = None
    memory_used: int | None = None  # bytes
    memory_total: int | None = None
    disk_free: int | None = None  # where the log is
