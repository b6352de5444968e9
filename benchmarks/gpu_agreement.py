"""Compare podmon's GPU readings with nvidia-smi's, under load: python benchmarks/gpu_agreement.py [--ssh]

Reads both the dashboard, in tmux, and `status --json`. Needs torch, a CUDA GPU and tmux. Exits 1 on a
difference that the second between two readings cannot explain. With --ssh, podmon attaches through
a loopback sshd and finds the run by itself, and its agent's CPU and memory must meet their targets too.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from remote import memory, report, report_agent

from live import cpu_seconds
from sshd import Sshd
from terminal import PODMON, Terminal

ROUNDS = 15
TOLERANCES = {"used GiB": 0.06, "total GiB": 0.06, "busy %": 3, "power W": 25, "limit W": 0.5, "°C": 2}
ON_SCREEN = re.compile(r"GPU 0 .* ([\d.]+)/([\d.]+) GiB +busy +(\d+)% .* (\d+)/(\d+) W +(\d+)°C")
BARE_NVML = (
    "import pynvml; pynvml.nvmlInit(); pynvml.nvmlDeviceGetHandleByIndex(0); print(flush=True); input()"
)
LOAD = """
import itertools, json, time, torch
held = torch.empty(torch.cuda.mem_get_info()[0] // 2, dtype=torch.uint8, device="cuda")
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
for step in itertools.count(1):
    loss = sum((matrix @ matrix)[0, 0].abs().float() for _ in range(200)).item()
    print(json.dumps({"step": step, "total_steps": 100_000, "time": time.time(), "loss": loss}), flush=True)
"""


def from_nvidia_smi() -> list[float]:
    fields = "memory.used,memory.total,utilization.gpu,power.draw,enforced.power.limit,temperature.gpu"
    command = ["nvidia-smi", "-i", "0", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    used, total, *rest = map(float, subprocess.check_output(command, text=True).split(","))
    return [used / 1024, total / 1024, *rest]


def from_status(where: str) -> list[float]:
    gpu = json.loads(subprocess.check_output(shlex.split(f"{PODMON} status {where} --json")))["gpus"][0]
    rest = (gpu[key] for key in ("utilization", "power_watts", "power_limit_watts", "temperature"))
    return [gpu["memory_used"] / 2**30, gpu["memory_total"] / 2**30, *rest]


def compare(terminal: Terminal, where: str) -> bool:
    terminal.wait_for("running")
    time.sleep(20)  # for power and temperature to level off
    rounds = []
    for _ in range(ROUNDS):
        status, truth = from_status(where), from_nvidia_smi()
        (shown,) = ON_SCREEN.findall(terminal.screen())
        rounds.append((truth, list(map(float, shown)), status))
        time.sleep(1)
    print(terminal.screen())
    print(f"{'reading':<10}{'nvidia-smi':>12}{'largest difference: dashboard':>32}{'status':>9}")
    agrees = True
    for at, (name, tolerance) in enumerate(TOLERANCES.items()):
        screen, status = (max(abs(each[source][at] - each[0][at]) for each in rounds) for source in (1, 2))
        print(f"{name:<10}{rounds[-1][0][at]:>12.2f}{screen:>32.2f}{status:>9.2f}")
        agrees &= max(screen, status) <= tolerance
    return agrees


def compare_over_ssh(folder: Path) -> bool:
    os.environ["PODMON_HOME"] = str(folder)
    with Sshd(folder / "pod") as sshd:
        where = f"--host {sshd.target} -i {sshd.key} --accept-new"
        with Terminal(f"{PODMON} {where} --kwh-price 0.30", (110, 24)) as terminal:
            terminal.wait_for("running", "GPU 0")
            [agent] = sshd.agents()
            agrees = compare(terminal, where)
            began, before = time.monotonic(), cpu_seconds(agent)
            time.sleep(60)
            is_light = report_agent(agent, (cpu_seconds(agent) - before) / (time.monotonic() - began))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", BARE_NVML], **pipes) as bare:
        bare.stdout.readline()
        report("Python with NVML alone", f"{memory(bare.pid)['VmRSS']:.1f} MB resident")
        bare.communicate(b"\n")
    return agrees and is_light


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ssh", action="store_true")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "load.jsonl")
        with log.open("w") as output:
            load = subprocess.Popen([sys.executable, "-c", LOAD], stdout=output)
        try:
            if flags.ssh:
                return 0 if compare_over_ssh(Path(folder)) else 1
            with Terminal(f"{PODMON} {log} --kwh-price 0.30", (110, 24)) as terminal:
                return 0 if compare(terminal, str(log)) else 1
        finally:
            load.kill()
            load.wait()


if __name__ == "__main__":
    sys.exit(main())
