"""GPUs and the machine, as rows on the dashboard and as a page of their own."""

import re
from collections.abc import Callable, Sequence

from ..live.snapshot import Hardware, Link
from ..runs import units
from ..runs.hardware import Gpu, GpuProcess, MachineSample
from .ink import (
    Line,
    beside,
    boxed,
    fit,
    gap,
    indented,
    joined,
    meter,
    section,
    shares,
    sparkline,
    trace,
    width_of,
)
from .scene import Scene

History = Sequence[Gpu]
Cell = Callable[[Gpu, History], Line]

_MAKER = re.compile(r"^(NVIDIA |Tesla )?(GeForce )?")
_MODEL = re.compile(r"(RTX |GTX )?(PRO )?[^ -]+( Ti)?")
_NEARLY_FULL = 0.95
_LOW_DISK = 5e9
_HOTTEST = 100  # °C, the top of the temperature history


def gpu_rows(hardware: Hardware, width: int, most: int, *, with_processes: bool) -> list[Line]:
    """At most `most` rows. Each card gets the richest layout that fits."""
    if hardware.sample is None or not hardware.sample.gpus:
        return [_no_gpus(hardware)]
    gpus = hardware.sample.gpus
    across = max(1, min(-(-len(gpus) // most), width // 39))
    shown = gpus if len(gpus) <= across * most else gpus[: across * most - 1]
    for layout in (each for each in _LAYOUTS if with_processes or _processes not in each):
        rows = _table([[cell(gpu, hardware.history[gpu.index]) for cell in layout] for gpu in shown])
        if max(map(width_of, rows)) <= width // across - (across > 1):
            break
    if len(shown) < len(gpus):
        rows.append([(f"{len(gpus) - len(shown)} more: press g", "dim")])
    down = -(-len(rows) // across)
    return beside(
        [(rows[at * down : (at + 1) * down], wide) for at, wide in enumerate(shares(width, across))]
    )


def machine_row(hardware: Hardware, link: Link | None, *, with_processes: bool) -> Line:
    machine = hardware.machine
    parts = _machine_parts(machine)
    if link is not None and link.forwards:
        parts.append([("-L ", "dim"), (" ".join(str(each.local_port) for each in link.forwards), "accent")])
    if with_processes and hardware.sample:
        processes = [each for gpu in hardware.sample.gpus for each in gpu.processes or ()]
        parts.append(_process_summary(processes))
    return joined(parts, 3)


def history_rows(history: History, width: int, rows: int) -> list[Line]:
    """A card's last minute or two: a line for each reading, from zero to its limit, side by side."""
    gpu = history[-1]
    power_scale = gpu.power_limit_watts or max((each.power_watts or 0 for each in history), default=0)
    memory_scale = _share(gpu.memory_total, 2**30)
    readings: list[tuple[str, float | None, str, list[float | None], str]] = [
        ("busy", 100, "%", [each.utilization for each in history], "good"),
        (
            gpu.memory_name,
            memory_scale,
            " GiB",
            [_share(each.memory_used, 2**30) for each in history],
            "accent",
        ),
        ("power", power_scale, " W", [each.power_watts for each in history], "metric0"),
        ("heat", _HOTTEST, "°C", [each.temperature for each in history], "validation"),
    ]
    blocks = []
    for (label, top, unit, raw, color), wide in zip(readings, shares(width, len(readings)), strict=True):
        inner, values = max(1, wide - 3), [_share(each, top) for each in raw]
        scale = f" 0–{top:.0f}{unit}" if top else ""
        heading: Line = [(label, color), (f"{scale}, {2 * inner} s" if inner >= 20 else scale, "dim")]
        lines = [[("│", "border"), *line] for line in trace(values, inner, rows, color)]
        blocks.append(([heading, *lines], wide))
    return beside(blocks)


def draw_gpu_page(scene: Scene, width: int, height: int) -> list[Line]:
    hardware = scene.snapshot.hardware
    lines = section("machine", [joined(_machine_parts(hardware.machine), 3)], width)
    if hardware.sample is None or not hardware.sample.gpus:
        return lines + section("GPU", [_no_gpus(hardware)], width)
    for gpu in hardware.sample.gpus:
        history = hardware.history[gpu.index]
        cells: tuple[Cell, ...] = (_memory(12), _busy(0), _power, _temperature)
        throttles = units.DASH if gpu.throttles is None else ", ".join(gpu.throttles) or "no"
        body = [
            joined((cell(gpu, history) for cell in cells), 3),
            *history_rows(history, width - 4, 4 if len(hardware.sample.gpus) <= 2 else 2),
            [("throttled ", "dim"), (throttles, "critical bold" if gpu.alarms else "")],
            *([(f"pid {each.pid:<8} ", "dim"), *_process(each)] for each in gpu.processes or ()),
        ]
        if not gpu.processes:
            body.append(
                [("processes ", "dim"), (units.DASH if gpu.processes is None else "none visible", "")]
            )
        title: Line = [(f"GPU {gpu.index}", "accent bold"), (f" {gpu.name or units.DASH}", "")]
        lines += boxed(title, indented(body), width, len(body) + 2, [(gpu.uuid, "dim")] if gpu.uuid else None)
    return lines


def model_of(gpu: Gpu) -> str:
    """H100, RTX 4090."""
    found = _MODEL.match(_MAKER.sub("", gpu.name or units.DASH))
    return found[0][:12] if found else units.DASH


def _table(rows: list[list[Line]]) -> list[Line]:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return [
        joined((fit(cell, wide) for cell, wide in zip(row, widths, strict=True) if wide), 2) for row in rows
    ]


def _no_gpus(hardware: Hardware) -> Line:
    sample = hardware.sample
    if sample is None:
        return [("GPU ", "dim"), ("asking the driver…", "dim")]
    if sample.is_fault:
        return [("GPU unreadable: ", "warning bold"), (sample.problem or "", "warning")]
    return [("GPU ", "dim bold"), (sample.problem or "", "dim")]


def _machine_parts(machine: MachineSample) -> list[Line]:
    memory = units.memory(machine.memory_used, machine.memory_total)
    is_low = machine.disk_free is not None and machine.disk_free < _LOW_DISK
    return [
        [("CPU ", "dim"), (units.reading(machine.cpu_percent, "%").ljust(3), "")],
        [("RAM ", "dim"), (memory, "")],
        [("disk ", "dim"), (f"{units.disk(machine.disk_free)} free", "warning bold" if is_low else "")],
    ]


def _share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _label(gpu: Gpu, _: History) -> Line:
    return [(f"GPU {gpu.index}", "accent bold")]


def _number(gpu: Gpu, _: History) -> Line:
    return [(f"#{gpu.index}", "accent bold")]


def _name(gpu: Gpu, _: History) -> Line:
    return [(_MAKER.sub("", gpu.name or units.DASH)[:24], "")]


def _model(gpu: Gpu, _: History) -> Line:
    return [(model_of(gpu), "")]


def _memory(bar: int) -> Cell:
    def cell(gpu: Gpu, _: History) -> Line:
        share = _share(gpu.memory_used, gpu.memory_total)
        color = "warning" if (share or 0) >= _NEARLY_FULL else "accent"
        used = (f"{units.gibibytes(gpu.memory_used):>4}", "")
        if not bar:
            return [
                used,
                (f"/{units.reading(_share(gpu.memory_total, 2**30))}G{' sys' * gpu.memory_is_system}", "dim"),
            ]
        total = (f"/{units.gibibytes(gpu.memory_total)} GiB", "dim")
        return [(f"{gpu.memory_name} ", "dim"), *meter(share, bar, color), gap(1), used, total]

    return cell


def _busy(spark: int, word: str = "busy ") -> Cell:
    def cell(gpu: Gpu, history: History) -> Line:
        line: Line = [(word, "dim"), (units.reading(gpu.utilization, "%").rjust(4), "bold")]
        if spark:
            recent = [_share(each.utilization, 100) for each in history[-spark:]]
            line += [gap(1), *sparkline(recent, spark, "good faint")]
        return line

    return cell


def _power(gpu: Gpu, _: History) -> Line:
    return [
        (units.reading(gpu.power_watts).rjust(3), ""),
        (f"/{units.reading(gpu.power_limit_watts)} W", "dim"),
    ]


def _watts(gpu: Gpu, _: History) -> Line:
    return [(units.reading(gpu.power_watts, "W").rjust(4), "")]


def _temperature(gpu: Gpu, _: History) -> Line:
    return [
        (units.reading(gpu.temperature, "°C") + "!" * bool(gpu.alarms), "critical bold" if gpu.alarms else "")
    ]


def _throttles(gpu: Gpu, _: History) -> Line:
    # The room is kept while there is nothing to say, so that the layout does not jump.
    return [(", ".join(gpu.alarms or gpu.throttles or ()).ljust(9), "critical bold" if gpu.alarms else "dim")]


def _processes(gpu: Gpu, _: History) -> Line:
    summary = _process_summary(gpu.processes or ())
    return fit(summary, min(36, width_of(summary)))


def _process_summary(processes: Sequence[GpuProcess]) -> Line:
    if not processes:
        return []
    largest = max(processes, key=lambda each: each.memory or 0)
    others = len({each.pid for each in processes}) - 1
    return [(largest.name or f"pid {largest.pid}", "dim"), (f" +{others}" if others else "", "dim")]


def _process(process: GpuProcess) -> Line:
    return [(f"{units.gibibytes(process.memory):>5} GiB  ", ""), (process.name or "", "")]


_LAYOUTS: tuple[tuple[Cell, ...], ...] = (
    (_label, _name, _memory(12), _busy(14), _power, _temperature, _throttles, _processes),
    (_label, _model, _memory(10), _busy(12), _power, _temperature, _throttles, _processes),
    (_label, _model, _memory(10), _busy(12), _power, _temperature, _throttles),
    (_label, _model, _memory(8), _busy(8), _power, _temperature),
    (_label, _model, _memory(6), _busy(6), _power, _temperature),
    (_label, _model, _memory(0), _busy(6), _power, _temperature),
    (_number, _memory(0), _busy(6, ""), _power, _temperature),
    (_number, _memory(0), _busy(5, ""), _watts, _temperature),
    (_number, _memory(0), _busy(0, ""), _watts, _temperature),
)
