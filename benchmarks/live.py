"""How quickly the dashboard starts and shows an appended step, beside the floor of the same terminal.

python benchmarks/live.py [--steps N] [--appends N]. Needs Linux and tmux. Exits 1 if an append is late.
"""

import argparse
import json
import math
import os
import random
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

from terminal import PODMON, Terminal

TARGET = 0.25  # seconds from an append to the screen, at the 95th percentile
EMPTY_APP = (
    "from textual.app import App; from textual.widgets import Static; "
    "type('Empty', (App,), {'compose': lambda self: [Static('painted')]})().run()"
)


def row(step: int, noise: random.Random) -> str:
    loss = 2 + 8 / math.sqrt(step) + noise.gauss(0, 0.05)
    others = {name: round(noise.gauss(1, 0.1), 4) for name in ("ce", "ld", "ad", "grad_norm", "accuracy")}
    fields = {
        "type": "step",
        "step": step,
        "elapsed": step / 2,
        "loss": round(loss, 4),
        "lr": 1e-3 / step**0.5,
    }
    return json.dumps(fields | others | {"tokens_per_second": round(noise.gauss(5e5, 5e3))}) + "\n"


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def append_delays(terminal: Terminal, log: Path, steps: range, shown_as: str) -> list[float]:
    """At uneven intervals, so that appends land in every phase of polling and drawing."""
    noise, delays = random.Random(1), []
    for step in steps:
        time.sleep(noise.uniform(0.05, 0.6))
        with log.open("a") as file:
            file.write(row(step, noise))
        began = time.monotonic()
        terminal.wait_for(shown_as.format(step))
        delays.append(time.monotonic() - began)
    return delays


def has_chart(screen: str) -> bool:
    return any("\u2801" <= character <= "\u28ff" for character in screen)


def measure(size: tuple[int, int], log: Path, steps: int, appends: int) -> bool:
    noise = random.Random(0)
    header = json.dumps({"type": "header", "total_steps": 2 * steps, "tokens_per_step": 250_000}) + "\n"
    log.write_text(header + "".join(row(step, noise) for step in range(1, steps + 1)))

    began = time.monotonic()
    with Terminal(shlex.join([sys.executable, "-c", EMPTY_APP]), size) as terminal:
        terminal.wait_for("painted")
        empty = time.monotonic() - began

    began = time.monotonic()
    with Terminal(f"{PODMON} {log} --rate 2", size) as terminal:
        terminal.wait_until(lambda screen: f"step {steps:,} " in screen and has_chart(screen))
        first = time.monotonic() - began
        terminal.wait_until(lambda screen: "reading history" not in screen, timeout=600, pause=0.1)
        whole = time.monotonic() - began
        pid = terminal.program_pid()
        began, before = time.monotonic(), cpu_seconds(pid)
        delays = append_delays(terminal, log, range(steps + 1, steps + 1 + appends), "step {:,} ")
        busy = (cpu_seconds(pid) - before) / (time.monotonic() - began)
        time.sleep(3)
        before = cpu_seconds(pid)
        time.sleep(10)
        quiet = (cpu_seconds(pid) - before) / 10
    with Terminal(f"tail -f {log}", size) as terminal:
        floor = append_delays(terminal, log, range(2 * steps, 2 * steps + 20), '"step": {},')

    median, late = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    print(f"{size[0]}x{size[1]}, {steps:,} steps")
    print(
        f"  newest step and a chart  {first:.2f} s, {first / empty:.1f}x an empty Textual app ({empty:.2f} s)"
    )
    print(f"  all history              {whole:.1f} s, {whole / empty:.1f}x")
    ratio = median / statistics.median(floor)
    print(f"  append to screen         median {median * 1e3:.0f} ms, {ratio:.1f}x tail -f")
    print(f"                           95th percentile {late * 1e3:.0f} ms, worst {max(delays) * 1e3:.0f} ms")
    print(f"  share of a core          {busy:.0%} during those appends, {quiet:.1%} with a quiet log")
    return late <= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--appends", type=int, default=100)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "training_log.jsonl")
        met = [measure(size, log, flags.steps, flags.appends) for size in ((80, 24), (200, 50))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
