"""`podmon attach` through a link with 100 ms of round trip, beside ssh and `tail -f` on the same link.

python benchmarks/remote.py [--steps N] [--appends N] [--terminal-only]. Needs Linux, tmux and sshd.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from live import append_delays, cpu_seconds, row
from relay import Relay
from sshd import TERMINAL_ONLY, USER, Sshd
from terminal import PODMON, Terminal

ROUND_TRIP = 0.1
FIRST_STEP = 3.0  # seconds
APPEND = 0.3 + ROUND_TRIP  # at the 95th percentile
NOTICE = 10.0
SHARE_OF_A_CORE = 0.01
MEGABYTES = 40
STARTS = 5


def memory(pid: int) -> dict[str, float]:
    """In MB."""
    found = re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return {name: int(size) * 1024 / 1e6 for name, size in found}


def seconds_until(command: str, text: str) -> float:
    began = time.monotonic()
    with Terminal(command, (120, 40)) as terminal:
        terminal.wait_until(lambda screen: text in screen, pause=0.03)
        return time.monotonic() - began


def report(what: str, figure: str, is_met: bool | None = None) -> bool:
    print(
        f"  {what:<30} {figure}{'' if is_met is None else '  (met)' if is_met else '  (MISSED)'}", flush=True
    )
    return is_met is not False


def report_delays(what: str, delays: list[float], floor: float) -> bool:
    median, late = statistics.median(delays), statistics.quantiles(delays, n=20, method="inclusive")[-1]
    figure = (
        f"median {median * 1e3:.0f} ms, {median / floor:.1f}x tail -f; 95th percentile {late * 1e3:.0f} ms"
    )
    return report(what, figure, late <= APPEND)


def report_agent(pid: int, share: float) -> bool:
    sizes = memory(pid)
    peak = sizes.get("VmHWM", sizes["VmRSS"])
    is_idle = report("agent, share of a core", f"{share:.2%}", share < SHARE_OF_A_CORE)
    figure = f"{sizes['VmRSS']:.1f} MB resident, {peak:.1f} at most"
    return report("agent, memory", figure, peak < MEGABYTES) and is_idle


def measure(sshd: Sshd, relay: Relay, steps: int, appends: int) -> bool:
    log, noise = sshd.home / "training_log.jsonl", random.Random(0)
    with log.open("w") as file:
        file.write(
            json.dumps({"type": "header", "total_steps": 2 * steps, "tokens_per_step": 250_000}) + "\n"
        )
        file.writelines(row(step, noise) for step in range(1, steps + 1))
    print(f"{steps:,} steps, {log.stat().st_size / 1e6:.0f} MB")
    attach = f"{PODMON} attach {USER}@127.0.0.1:{relay.port} -i {sshd.key} --accept-new --rate 2"
    with Sshd(sshd.folder / "floor") as plain, Relay(plain.port, ROUND_TRIP) as far:
        options = f"-F {os.devnull} -o StrictHostKeyChecking=no -o UserKnownHostsFile={os.devnull}"
        ssh = f"ssh {options} -i {plain.key} -p {far.port} {USER}@127.0.0.1 tail -f"
        floor = statistics.median(seconds_until(f"{ssh} {log}", f'"step": {steps},') for _ in range(STARTS))
        other = plain.home / "tail.txt"
        other.write_text("ready\n")
        with Terminal(f"{ssh} {other}") as terminal:
            terminal.wait_for("ready")
            tail = statistics.median(append_delays(terminal, other, range(1, 21), '"step": {},'))
        other.unlink()

    met = []
    with log.open("a"):  # held open, as by a job
        for what, path in (("newest step, path given", log), ("newest step, no path", "")):
            starts = [seconds_until(f"{attach} {path}", f"step {steps:,} ") for _ in range(STARTS)]
            median = statistics.median(starts)
            figure = f"median {median:.2f} s, {median / floor:.1f}x ssh tail; worst {max(starts):.2f} s"
            met.append(report(what, figure, median <= FIRST_STEP))

        began, before = time.monotonic(), relay.downloaded
        with Terminal(attach, (120, 40)) as terminal:
            terminal.wait_for(f"step {steps:,} ")
            [agent], first = sshd.agents(), steps + 1
            early = append_delays(terminal, log, range(first, first + appends // 2), "step {:,} ")
            terminal.wait_until(lambda screen: "reading history" not in screen, timeout=900, pause=0.2)
            whole, sent = time.monotonic() - began, relay.downloaded - before
            met.append(report_delays("append, while history loads", early, tail))
            report(
                "all history", f"{whole:.0f} s, {sent / 1e6:.0f} MB, {cpu_seconds(agent):.1f} s of agent CPU"
            )

            began, before_cpu, first = time.monotonic(), cpu_seconds(agent), first + appends // 2
            delays = append_delays(terminal, log, range(first, first + appends), "step {:,} ")
            share = (cpu_seconds(agent) - before_cpu) / (time.monotonic() - began)
            met += [report_delays("append", delays, tail), report_agent(agent, share)]

            relay.is_refusing, began = True, time.monotonic()
            relay.freeze()
            terminal.wait_for("disconnected")
            noticed = time.monotonic() - began
    return all([*met, report("frozen link noticed", f"after {noticed:.1f} s", noticed <= NOTICE)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--appends", type=int, default=100)
    parser.add_argument("--terminal-only", action="store_true", help="a server that gives only a PTY shell")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PODMON_HOME"] = folder
        login = TERMINAL_ONLY if flags.terminal_only else None
        with Sshd(Path(folder, "pod"), login=login) as sshd, Relay(sshd.port, ROUND_TRIP) as relay:
            return 0 if measure(sshd, relay, flags.steps, flags.appends) else 1


if __name__ == "__main__":
    sys.exit(main())
