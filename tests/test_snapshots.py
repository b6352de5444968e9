"""Pictures of each pane, state and theme. After a wanted change: make snapshots, and look at the diff."""

import math
from dataclasses import replace

import pytest

from podmon.hosts import Found, Link, Question
from podmon.hosts.remote import Forward
from podmon.live.meter import GpuMeter
from podmon.live.snapshot import Hardware
from podmon.live.source import Choice, Choices, Pod, Pods
from podmon.runs.figures import Given
from podmon.runs.hardware import Gpu, GpuProcess, GpuSample, MachineSample
from podmon.runs.health import Health
from support import logs
from support.hosts import NO_DRIVER, Bench, h100
from support.logs import NOW, row
from support.nvml import GIB
from support.screens import LARGE, SMALL, app_of, settle

both_sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "200x50"])

RUN = logs.training_log()
SHORT = logs.training_log(600, 2000, spike=0)


def cards(count):
    def sample(second):
        busy = [98 if (second + 3 * index) % 17 else 35 for index in range(count)]
        return GpuSample(
            tuple(
                h100(
                    index,
                    utilization=load,
                    power_watts=6.5 * load + index,
                    temperature=60 + index + second // 20,
                )
                for index, load in enumerate(busy)
            )
        )

    return sample


@pytest.fixture
def snapshot_of(tmp_path):
    def make(text, gpus=None, quiet=0, **given):
        """The log as it stands at NOW + `quiet`, with a minute of GPU readings."""
        bench = Bench(tmp_path / "log", text, name="distill-3b/training_log.jsonl", **given)
        for second in range(60):
            bench.now, bench.sample = NOW + second, (gpus or cards(1))(second)
            bench.settle() if second == 0 else bench.watch.measure()
        bench.now = NOW + quiet
        return bench.watch.snapshot()

    return make


@pytest.fixture
def looks_right(snap_compare):
    def compare(update, *keys, size=SMALL, theme="dark"):
        return snap_compare(
            app_of(update, theme), terminal_size=size, run_before=lambda pilot: settle(pilot, *keys)
        )

    return compare


@both_sizes
@pytest.mark.parametrize("count", [0, 1, 8])
def test_gpus(looks_right, snapshot_of, size, count):
    assert looks_right(snapshot_of(RUN, cards(count) if count else lambda _: NO_DRIVER, rate=2.49), size=size)


@pytest.mark.parametrize(
    ("theme", "size"),
    [("light", SMALL), ("light", LARGE), ("colorblind", SMALL)],
    ids=["light", "light-200x50", "colorblind"],
)
def test_theme(looks_right, snapshot_of, theme, size):
    assert looks_right(snapshot_of(RUN, cards(2), rate=2.49), theme=theme, size=size)


def test_no_color(looks_right, snapshot_of, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert looks_right(snapshot_of(RUN, rate=2.49))


OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB."
STATES = {
    "waiting": (None, 0),
    "starting": ("Downloading [bold]shards[/red]\n" + "".join(f"shard {n}\r" for n in range(9)), 0),
    "stalled": (SHORT, 1500),
    "finished": (logs.training_log(600, 600, spike=0) + row(type="end", time=NOW, status="finished"), 0),
    "stopped": (SHORT + row(type="end", time=NOW, status="stopped", message="on request"), 0),
    "oom": (SHORT + row(type="end", time=NOW, status="failed", message=OOM), 0),
    "nan": (SHORT + logs.steps(range(601, 660), 2.3, 1380, loss=math.nan, time=NOW) + "torn\n", 0),
    "unknown": (
        "".join(f"s:{n} trl:{3 + 8 / (1 + n / 9):.4f} lr:0.000600 norm:0.30\n" for n in range(90)),
        9000,
    ),
}


@pytest.mark.parametrize("state", STATES)
def test_state(looks_right, snapshot_of, state):
    text, quiet = STATES[state]
    assert looks_right(snapshot_of(text, quiet=quiet, rate=None if state == "unknown" else 2.49))


def test_reading_history(looks_right, tmp_path):
    bench = Bench(tmp_path / "log", RUN, name="train.jsonl", rate=2.49)
    for _ in range(4):
        bench.watch.read()
    assert looks_right(bench.watch.snapshot())


TROUBLED = GpuSample(
    (
        h100(0, throttles=("power cap", "thermal"), temperature=91),
        Gpu(1),
        Gpu(2, None, "NVIDIA GB10", 40 * GIB, 119 * GIB, True, 96, 61.0, None, 70, (), (GpuProcess(77),)),
    )
)


@pytest.mark.parametrize(
    "sample",
    [TROUBLED, GpuSample(problem="the NVIDIA driver does not answer", is_fault=True)],
    ids=["odd", "hung"],
)
def test_gpus_in_trouble(looks_right, snapshot_of, sample):
    assert looks_right(snapshot_of(SHORT, lambda _: sample, kwh_price=0.3))


PAGES = {
    "help": ["?"],
    "log": ["l", "/", *"CHECKPOINT", "enter"],
    "metrics": ["m", "down", "down"],
    "gpus": ["g"],
    "events": ["e"],
    "rate": ["r", "-", "1", "enter"],
    "log-scale": ["y", "f", "s", "s"],
}


@pytest.mark.parametrize("page", PAGES)
def test_page(looks_right, snapshot_of, page):
    assert looks_right(snapshot_of(RUN, cards(2), kwh_price=0.3), *PAGES[page])


@pytest.mark.parametrize("page", ["metrics", "gpus"])
def test_large_page(looks_right, snapshot_of, page):
    assert looks_right(snapshot_of(RUN, cards(8)), *PAGES[page], size=LARGE)


@pytest.mark.parametrize("count", [0, 3])
def test_picker(looks_right, count):
    found = [
        Found("runs/3b/training_log.jsonl", 2, "jsonl", 4210, 10_000, 2.184),
        Found(
            "[red]a/very/long/way/down/to/some/old/llm.c/main.log",
            90_000,
            "llmc-main",
            18_794,
            None,
            math.nan,
        ),
        Found("nohup.out", 400),
    ]
    assert looks_right(Choices(".", tuple(Choice(each.path, each) for each in found[:count])), "down")


UP = Link(True, NOW)
DOWN = Link(False, NOW - 42, "the pod stopped answering", retry_at=NOW + 4)
CHANGED = Question(
    "changed host key",
    (
        "The host key of 203.0.113.7:22114 has CHANGED.",
        "  was ED25519 SHA256:" + "a" * 43,
        "  now ED25519 SHA256:" + "b" * 43,
        "[red]Text[/red] stays text.",
    ),
    "Replace it? Type yes:",
    is_secret=False,
)


def cut_off(snapshot, link=DOWN):
    """As a Watch tells of a run behind a link that is down."""
    meter = GpuMeter()
    for second in range(60):
        meter.record(cards(1)(second) if second < 50 else None, is_training=False)
    return replace(
        snapshot,
        host="root@203.0.113.7:22114",
        link=link,
        run=replace(snapshot.run, health=Health("unknown", "was running")),
        hardware=Hardware(meter.sample, meter.history(), MachineSample()),
        ends_at=None,
    )


def idle_pod(snapshot, **changes):
    idle = GpuSample((h100(utilization=0, memory_used=0, power_watts=71.0, processes=(), throttles=()),))
    hardware = replace(snapshot.hardware, sample=idle, history={0: idle.gpus * 30})
    return Choices("", (), **{"host": "spare", "link": UP, "hardware": hardware, "now": NOW} | changes)


def test_attached(looks_right, snapshot_of):
    link = replace(UP, forwards=(Forward(8000, "localhost", 8000),))
    assert looks_right(replace(snapshot_of(RUN, rate=2.49), host="root@203.0.113.7:22114", link=link))


@both_sizes
def test_disconnected(looks_right, snapshot_of, size):
    assert looks_right(cut_off(snapshot_of(RUN, rate=2.49)), size=size)


def test_a_changed_host_key(looks_right, snapshot_of):
    assert looks_right(cut_off(snapshot_of(RUN, rate=2.49), replace(DOWN, question=CHANGED)), "c")


def test_a_pod_with_no_run(looks_right, snapshot_of):
    assert looks_right(idle_pod(snapshot_of(RUN), rate=2.49))


@pytest.mark.parametrize(
    ("size", "copies"), [(SMALL, 1), (LARGE, 1), (SMALL, 3)], ids=["80x24", "200x50", "many"]
)
def test_several_pods(looks_right, snapshot_of, size, copies):
    run = snapshot_of(RUN, cards(8), rate=21.52)
    diverged = snapshot_of(SHORT + row(type="step", step=601, loss=math.nan), rate=0.44)
    refused = Link(False, None, "198.51.100.4:40022 refused the connection; check the address", NOW + 8)
    updates = [
        (replace(run, host="root@203.0.113.17:22101", link=UP), 21.52),
        (cut_off(snapshot_of(SHORT, rate=2.49)), 2.49),
        (replace(diverged, host="abc123def-64411a2b@ssh.runpod.io", link=UP, other_live_runs=1), 0.44),
        (idle_pod(run), 1.39),
        (idle_pod(run, host="root@198.51.100.4:40022", link=refused, hardware=None), None),
    ]
    pods = Pods(tuple(Pod(update, rate, Given(rate)) for update, rate in updates * copies))
    assert looks_right(pods, *["down"] * 4 * (copies - 1), size=size)
