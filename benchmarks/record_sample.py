"""Record the run that `podmon demo` replays: python benchmarks/record_sample.py OUT.jsonl.gz

Trains a GPT of 86M parameters on the bytes of the installed Python packages, for about six minutes on
an H100. The file holds the training log's rows and a `hardware` row a second, in order of time.
Needs torch and a CUDA GPU.
"""

import gzip
import json
import math
import sys
import sysconfig
import tempfile
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from podmon.agent.gpus import GpuReader
from podmon.agent.machine import MachineReader

LAYERS, WIDTH, HEADS, CONTEXT = 12, 768, 12, 1024
BATCH, STEPS, WARM_UP, PEAK_LR = 128, 1200, 80, 1e-3
EVAL_EVERY, SAVE_EVERY = 50, 200
CORPUS_BYTES = 200_000_000
H100_FLOPS = 989e12

rows: list[dict[str, Any]] = []


def log(kind: str, **fields: Any) -> None:
    fields = {
        key: float(f"{value:.6g}") if isinstance(value, float) else value for key, value in fields.items()
    }
    rows.append({"type": kind, "time": round(time.time(), 3), **fields})


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(
            functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        )
        return x + self.mlp(x)


class Gpt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bytes = nn.Embedding(256, WIDTH)
        self.positions = nn.Parameter(torch.randn(CONTEXT, WIDTH) * 0.02)
        self.body = nn.Sequential(
            *(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 256)
        )
        nn.init.normal_(self.bytes.weight, std=0.02)

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cuda", torch.bfloat16):
            logits = self.body(self.bytes(window[:, :-1]) + self.positions).flatten(0, 1).float()
        targets = window[:, 1:].flatten()
        return functional.cross_entropy(logits, targets), (logits.argmax(-1) == targets).float().mean()


def corpus() -> tuple[Tensor, Tensor]:
    """Training and validation bytes; every 50th file is held out."""
    parts = bytearray(), bytearray()
    for number, path in enumerate(sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))):
        parts[number % 50 == 0].extend(path.read_bytes()[:100_000])
        if len(parts[0]) > CORPUS_BYTES:
            break
    train, held_out = (torch.frombuffer(part, dtype=torch.uint8).cuda() for part in parts)
    return train, held_out


def batch(data: Tensor) -> Tensor:
    starts = torch.randint(len(data) - CONTEXT - 1, (BATCH, 1), device="cuda")
    return data[starts + torch.arange(CONTEXT + 1, device="cuda")].long()


def record_hardware(stop: threading.Event) -> None:
    gpus, machine = GpuReader(), MachineReader(Path())
    while not stop.wait(1):
        cards = [asdict(gpu) | {"uuid": None} for gpu in gpus.sample().gpus]
        log("hardware", gpus=cards, machine=asdict(machine.sample()))


def train(folder: Path) -> None:
    torch.manual_seed(0)
    data, held_out = corpus()
    validation = [batch(held_out) for _ in range(8)]
    model = Gpt().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), weight_decay=0.1, fused=True)
    tokens = BATCH * CONTEXT
    flops = 6 * sum(each.numel() for each in model.body.parameters()) + 12 * LAYERS * WIDTH * CONTEXT
    log(
        "header", schema=1, job="sample-gpt", total_steps=STEPS, tokens_per_step=tokens, flops_per_token=flops
    )
    began = time.monotonic()
    for step in range(1, STEPS + 1):
        step_began = time.monotonic()
        lr = PEAK_LR * min(step / WARM_UP, 0.55 + 0.45 * math.cos(math.pi * step / STEPS))
        optimizer.param_groups[0]["lr"] = lr
        loss, accuracy = model(batch(data))
        loss.backward()
        norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        values = {"loss": loss.item(), "lr": lr, "grad_norm": norm.item(), "accuracy": accuracy.item()}
        speed = tokens / (time.monotonic() - step_began)
        values |= {
            "tokens": step * tokens,
            "tokens_per_second": speed,
            "mfu": 100 * speed * flops / H100_FLOPS,
        }
        log("step", step=step, elapsed=time.monotonic() - began, **values)
        if step % EVAL_EVERY == 0:
            with torch.no_grad():
                log(
                    "eval",
                    step=step,
                    val_loss=sum(model(each)[0].item() for each in validation) / len(validation),
                )
        if step % SAVE_EVERY == 0:
            path = folder / f"step_{step}.pt"
            torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, path)
            log("checkpoint", step=step, path=path.name, bytes=path.stat().st_size)
            path.unlink()
    log("end", step=STEPS, status="finished", message="")


def main() -> None:
    target, stop = Path(sys.argv[1]), threading.Event()
    threading.Thread(target=record_hardware, args=(stop,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder))
    time.sleep(5)  # so that the replay ends on an idle card
    stop.set()
    lines = (json.dumps(row) + "\n" for row in sorted(rows, key=lambda row: row["time"]))
    target.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
