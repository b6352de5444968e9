"""Lines in each format, with made-up values."""

import json
import math
import random

from podmon.logs.reader import LogReader
from podmon.runs.figures import Given, Unknown
from podmon.runs.health import Signs
from podmon.runs.run import Run
from podmon.runs.summary import summarize

NOW = 1_800_000_000.0  # Friday 2027-01-15, 08:00 UTC


def row(**fields):
    return json.dumps(fields) + "\n"


def header(total=100, **fields):
    return row(type="header", total_steps=total, **fields)


def steps(numbers, seconds=1.0, elapsed=0.0, **fields):
    """Step rows whose stopwatch starts at `elapsed`, and whose loss is 1000 / step unless given."""
    lines = []
    for step in numbers:
        elapsed += seconds
        lines.append(
            row(**{"type": "step", "step": step, "loss": 1000 / max(step, 1), "elapsed": elapsed} | fields)
        )
    return "".join(lines)


def llmc(step, total=19560, loss="3.500000", ms=8436.04, speed=62134, z="+nanz", mfu="-100.0"):
    return (
        f"step {step:4d}/{total} | loss {loss:>7} ({z})| norm 1.2500 ({z})| lr 6.60e-05 | {ms:.2f} ms | "
        f"{mfu}% bf16 MFU | {speed} tok/s\n"
    )


def llmc_banner(total=19560, tokens=524288):
    return f"| total batch size      | {tokens:<50} |\n| train_num_batches     | {total:<50} |\n"


def nanochat(step, total=1000, loss=3.5, ms=1000.0, speed=524_288, minutes=0.0, percent=None):
    place = (
        f"{step:05d} ({percent:.2f}%)" if percent else f"{step:05d}/{total:05d} ({100 * step / total:.2f}%)"
    )
    return (
        f"step {place} | loss: {loss:.6f} | lrm: 1.00 | dt: {ms:.2f}ms | tok/sec: {speed:,} | mfu: 48.50 | "
        f"total time: {minutes:.2f}m\n"
    )


def distill(step, clock, loss="45.12"):
    return (
        f"\r[####------] 2/4\r\x1b[K\x1b[1mStep {step}/5000\x1b[0m  | loss \x1b[32m{loss}\x1b[0m  | "
        f"CE 7.123  LD 4  AD 1.2  | lr 3.0e-05  | {clock}  ETA 3h55m\n"
    )


def training_log(upto=4210, total=10_000, spike=2310):
    """A whole run in podmon's own format, whose last step was logged at NOW."""
    noise, began = random.Random(7), NOW - upto * 2.3
    lines = [header(total, schema=1, time=began, tokens_per_step=32_768)]
    for step in range(1, upto + 1):
        time = began + step * 2.3
        trend = 1.9 + 6 / (1 + step / 150) ** 0.8
        lines.append(
            row(
                type="step",
                step=step,
                time=time,
                elapsed=step * 2.3,
                loss=round(trend + noise.gauss(0, 0.04) + 1.5 * (step == spike), 4),
                ce=round(trend - 0.3 + noise.gauss(0, 0.03), 4),
                ld=round(0.2 + 1 / (1 + step / 400) + noise.gauss(0, 0.02), 4),
                lr=round(5e-4 * min(step / 300, 0.5 + math.cos(math.pi * step / total) / 2), 9),
                grad_norm=round(0.4 + abs(noise.gauss(0, 0.05)) + 2 * (step == spike), 3),
                tokens_per_second=round(noise.gauss(14_250, 80)),
                mfu=round(noise.gauss(35, 0.2), 1),
            )
        )
        if step % 250 == 0:
            lines.append(row(type="eval", step=step, time=time, val_loss=round(trend + 0.08, 4)))
        if step % 1000 == 0:
            lines.append(row(type="checkpoint", step=step, time=time, path=f"step_{step}.pt", bytes=11.8e9))
    return "".join(lines)


def read(text):
    """The reader and the records of a whole log."""
    reader = LogReader()
    return reader, reader.feed(text if isinstance(text, bytes) else text.encode()) + reader.peek()


def run_of(text):
    reader, records = read(text)
    run = Run()
    run.first_step = reader.first_step
    run.add(records)
    return run


def summary_of(text, signs=None, watts=None, **given):
    run = text if isinstance(text, Run) else run_of(text)
    return summarize(run, Given(**given), signs or Signs(), watts or Unknown("no power reading"))
