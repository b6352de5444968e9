"""A Snapshot as `status` prints it. The JSON keys are public: see docs/interface.md."""

import math
from dataclasses import asdict
from typing import Any

from ..live.snapshot import LOOKED_FOR, Snapshot
from ..runs import units
from ..runs.figures import Cost, Eta, Throughput, Unknown
from ..runs.hardware import Gpu

SCHEMA = 1
_TAIL_LINES = 5
_TAIL_WIDTH = 160


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    run, sample = snapshot.run, snapshot.hardware.sample
    eta = run.eta if isinstance(run.eta, Eta) else None
    speed = run.speed if isinstance(run.speed, Throughput) else None
    cost = run.cost if isinstance(run.cost, Cost) else None
    figures = {"tokens_per_second": run.speed, "eta_seconds": run.eta, "rate_per_hour": run.cost}
    return {
        "schema": SCHEMA,
        "host": snapshot.host if snapshot.link else None,
        "path": snapshot.log.path,
        "format": snapshot.log.format,
        "state": run.health.state,
        "failure": run.health.failure,
        "step": run.step,
        "total_steps": run.progress.total_steps,
        "loss": _number(run.loss.value if run.loss else None),
        "val_loss": _number(run.val_loss),
        "tokens_per_second": speed and _number(speed.tokens_per_second),
        "sustained_tokens_per_second": speed and _number(speed.sustained),
        "elapsed_seconds": _number(run.elapsed),
        "elapsed_is_partial": run.elapsed_is_partial,
        "eta_seconds": eta and _number(eta.seconds),
        "eta_range_seconds": eta and [_number(eta.low), _number(eta.high)],
        "rate_per_hour": cost and _number(cost.rate),
        "cost_so_far": cost and _number(cost.so_far),
        "cost_remaining": cost and _number(cost.remaining),
        "cost_total": cost and _number(cost.total),
        "cost_per_million_tokens": cost and _number(cost.per_million_tokens),
        "unknown": {key: str(figure) for key, figure in figures.items() if isinstance(figure, Unknown)},
        "metrics": {name: _number(curve.newest) for name, curve in run.curves.items()},
        "bad_lines": snapshot.log.bad_lines,
        "alerts": [asdict(alert) for alert in snapshot.alerts],
        "gpus": [_gpu_json(gpu) for gpu in (sample.gpus if sample else ())],
    }


def as_text(snapshot: Snapshot) -> str:
    run, log, sample = snapshot.run, snapshot.log, snapshot.hardware.sample
    rows = [
        ("log", f"{log.path} ({log.format})" if log.format else log.path),
        *([("host" if snapshot.link else "source", snapshot.host)] if snapshot.host else []),
        ("state", f"{run.health.state}: {run.health.note}" if run.health.note else run.health.state),
    ]
    if run.health.state == "running" and snapshot.is_notably_quiet:
        rows[-1] = ("state", f"running, but the log was last written {units.duration(snapshot.quiet)} ago")
    if run.step is None:
        rows.append(("metrics", f"none yet. Looked for {LOOKED_FOR}."))
        tail = log.lines.last(_TAIL_LINES)
        rows += [("" if at else "text", line[:_TAIL_WIDTH]) for at, line in enumerate(tail)]
    else:
        rows += _figure_rows(snapshot)
    if log.bad_lines:
        rows.append(("skipped", units.plural(log.bad_lines, "bad line")))
    if sample is not None:
        rows += [(f"GPU {gpu.index}", _gpu_text(gpu)) for gpu in sample.gpus]
        if sample.problem and not sample.is_fault:
            rows.append(("GPU", sample.problem))
    rows += [(alert.severity, alert.message) for alert in snapshot.alerts]
    return "\n".join(f"{label:<9} {text}".rstrip() for label, text in rows)


def _figure_rows(snapshot: Snapshot) -> list[tuple[str, str]]:
    run = snapshot.run
    at_least = "at least " if run.elapsed_is_partial else ""
    step = units.steps(run.step, run.progress.total_steps)
    rows = [
        (
            "step",
            step if run.progress.fraction is None else f"{step} ({units.percent(run.progress.fraction)})",
        )
    ]
    rows += [(each.name, units.value(each.value)) for each in (run.loss, run.validation) if each]
    speed = run.speed
    rows.append(
        ("tok/s", f"{speed.tokens_per_second:,.0f}" if isinstance(speed, Throughput) else f"unknown: {speed}")
    )
    if run.elapsed is not None:
        rows.append(("elapsed", at_least + units.duration(run.elapsed)))
    if isinstance(run.eta, Unknown):
        rows.append(("ETA", f"unknown: {run.eta}"))
    elif run.eta.seconds:
        ends = (
            f", ends {units.clock(snapshot.ends_at, snapshot.now)}" if snapshot.ends_at else ", if it goes on"
        )
        rows.append(
            ("ETA", f"{units.duration(run.eta.seconds)} ({units.span(run.eta.low, run.eta.high)}){ends}")
        )
    if isinstance(run.cost, Unknown):
        return [*rows, ("cost", f"unknown: {run.cost}")]
    cost = run.cost
    power = "" if cost.watts is None else f" for {cost.watts:.0f} W of GPU power"
    per_token = cost.per_million_tokens
    rate = f"{units.price(cost.rate)}/h{power}"
    rows.append(
        ("rate", rate if per_token is None else f"{rate}, {units.price(per_token)} per million tokens")
    )
    parts = (
        (at_least, cost.so_far, "so far"),
        ("", cost.remaining, "remaining"),
        (at_least, cost.total, "in all"),
    )
    known = [f"{lead}{units.money(dollars)} {words}" for lead, dollars, words in parts if dollars is not None]
    return [*rows, ("cost", ", ".join(known) or "unknown: no timed steps")]


def _gpu_text(gpu: Gpu) -> str:
    parts = [
        gpu.name or units.DASH,
        f"{gpu.memory_name} {units.memory(gpu.memory_used, gpu.memory_total)}",
        f"busy {units.reading(gpu.utilization, '%')}",
        f"{units.reading(gpu.power_watts)}/{units.reading(gpu.power_limit_watts)} W",
        units.reading(gpu.temperature, "°C"),
        *(gpu.throttles or ()),
    ]
    return ", ".join(parts)


def _gpu_json(gpu: Gpu) -> dict[str, Any]:
    return {
        "index": gpu.index,
        "uuid": gpu.uuid,
        "name": gpu.name,
        "memory_used": gpu.memory_used,
        "memory_total": gpu.memory_total,
        "memory_is_system": gpu.memory_is_system,
        "power_watts": gpu.power_watts,
        "power_limit_watts": gpu.power_limit_watts,
        "temperature": gpu.temperature,
        "utilization": gpu.utilization,
        "throttles": gpu.throttles,
        "processes": gpu.processes and [asdict(process) for process in gpu.processes],
    }


def _number(value: float | None) -> float | str | None:
    if value is None or math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
