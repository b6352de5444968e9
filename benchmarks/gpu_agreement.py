"""Compare podmon's GPU readings with nvidia-smi's, under load: python benchmarks/gpu_agreement.py

Reads both the dashboard, in tmux, and `status --json`. Needs torch, a CUDA GPU and tmux. Exits 1 on a
difference that the second between two readings cannot explain.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from terminal import PODMON, Terminal

ROUNDS = 15
TOLERANCES = {"used GiB": 0.06, "total GiB": 0.06, "busy %": 3, "power W": 25, "limit W": 0.5, "°C": 2}
ON_SCREEN = re.compile(r"GPU 0 .* ([\d.]+)/([\d.]+) GiB +busy +(\d+)% .* (\d+)/(\d+) W +(\d+)°C")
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


def from_status(log: Path) -> list[float]:
    gpu = json.loads(subprocess.check_output([*shlex.split(PODMON), "status", log, "--json"]))["gpus"][0]
    rest = (gpu[key] for key in ("utilization", "power_watts", "power_limit_watts", "temperature"))
    return [gpu["memory_used"] / 2**30, gpu["memory_total"] / 2**30, *rest]


def compare(terminal: Terminal, log: Path) -> bool:
    terminal.wait_for("running")
    time.sleep(20)  # for power and temperature to level off
    rounds = []
    for _ in range(ROUNDS):
        status, truth = from_status(log), from_nvidia_smi()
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


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "load.jsonl")
        with log.open("w") as output:
            load = subprocess.Popen([sys.executable, "-c", LOAD], stdout=output)
        try:
            with Terminal(f"{PODMON} {log} --kwh-price 0.30", (110, 24)) as terminal:
                return 0 if compare(terminal, log) else 1
        finally:
            load.kill()
            load.wait()


if __name__ == "__main__":
    sys.exit(main())
