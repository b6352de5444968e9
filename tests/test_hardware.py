"""NVML, the machine's readings, and what the Snapshot makes of them."""

import json
import os
import threading

import pynvml
import pytest
from pytest import approx

from podmon.agent import gpus, processes
from podmon.agent.gpus import GpuReader
from podmon.agent.machine import MachineReader, memory
from podmon.agent.sampler import Sampler
from podmon.runs.figures import Unknown
from podmon.runs.hardware import Gpu, GpuProcess, GpuSample
from support.hosts import Bench, h100, wait_until
from support.logs import header, steps
from support.nvml import GIB, UNSUPPORTED, FakeNvml, card, error

HEALTHY = Gpu(
    0, "GPU-0", "NVIDIA H100 80GB HBM3", 61 * GIB, 80 * GIB, False, 98, 642, 700, 67, ("power cap",), ()
)


def one(**changes):
    (gpu,) = GpuReader(FakeNvml(card(**changes))).sample().gpus
    return gpu


def test_a_card_at_full_load_raises_no_alarm():
    assert one() == HEALTHY
    assert one().alarms == ()


def test_the_fake_has_only_names_that_pynvml_has():
    assert [
        name for name in dir(FakeNvml) if name.lower().startswith("nvml") and not hasattr(pynvml, name)
    ] == []


def test_a_recorded_h100_trace(shared):
    trace = [json.loads(line) for line in (shared / "gpu/h100-nvml.jsonl").read_text().splitlines()]
    readings = [one(**each) for each in trace]
    assert readings[0].memory_used == 0  # not the 480 MiB that the driver reserves
    assert [each.power_watts for each in readings] == [each["power_mw"] / 1000 for each in trace]
    assert {each.throttles for each in readings} == {(), ("power cap",)}


@pytest.mark.parametrize(
    ("key", "field"),
    [
        ("name", "name"),
        ("util", "utilization"),
        ("power_mw", "power_watts"),
        ("power_limit_mw", "power_limit_watts"),
        ("temp_c", "temperature"),
        ("clock_event_reasons", "throttles"),
        ("procs", "processes"),
    ],
)
def test_each_reading_can_fail_alone(key, field):
    gpu = one(**{key: UNSUPPORTED})
    assert getattr(gpu, field) is None
    assert [name for name in Gpu.__slots__ if getattr(gpu, name) != getattr(HEALTHY, name)] == [field]


def test_an_old_driver_has_only_the_first_memory_call():
    assert one(mem_v2=error(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)).memory_used == 61.5 * GIB


def test_unified_memory_is_the_systems_and_says_so(monkeypatch):
    monkeypatch.setattr(gpus.machine, "memory", lambda: (5 * GIB, 120 * GIB))
    spark = one(mem_v1=UNSUPPORTED, mem_v2=UNSUPPORTED, power_limit_mw=UNSUPPORTED)
    assert (spark.memory_used, spark.memory_total, spark.memory_is_system) == (5 * GIB, 120 * GIB, True)
    denied = one(mem_v1=error(pynvml.NVML_ERROR_NO_PERMISSION), mem_v2=error(pynvml.NVML_ERROR_NO_PERMISSION))
    assert (denied.memory_used, denied.memory_is_system) == (None, False)


def test_a_name_that_is_not_utf8():
    gpu = one(name=lambda: b"RTX \xf8\x1b[2J4090".decode())
    assert (gpu.name, gpu.temperature) == ("RTX \ufffd4090", 67)


def test_unknown_process_memory_and_a_pid_that_is_someone_elses():
    gpu = one(procs=[{"pid": os.getpid(), "used": 2**64 - 1}])
    assert gpu.processes == (GpuProcess(os.getpid(), name=None, memory=None),)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/venv/bin/python3\0-u\0/a/train.py\0--token\0secret\0", "python3 train.py"),
        ("python\0-m\0vllm.server\0--api-key=secret\0", "python vllm.server"),
        ("python\0-c\0login('secret')\0", "python"),
        ("python\0-uc\0login('secret')\0", "python"),
        ("python\0-clogin('secret')\0secret\0", "python"),
        ("python\0-\0secret\0", "python"),
        ("python\0-W\0ignore\0-Xdev\0-um\0train\0secret\0", "python train"),
        ("./train_gpt2cu\0secret\0", "train_gpt2cu"),
    ],
)
def test_a_process_is_named_without_its_arguments(tmp_path, monkeypatch, command, name):
    (tmp_path / "7/fd").mkdir(parents=True)
    (tmp_path / "7/fd/3").symlink_to("/dev/nvidiactl")
    (tmp_path / "7/cmdline").write_text(command)
    monkeypatch.setattr(processes, "PROC", tmp_path)
    assert processes.gpu_process_name(7) == name


def test_one_lost_card_leaves_the_others():
    sample = GpuReader(FakeNvml(card(), error(pynvml.NVML_ERROR_GPU_IS_LOST))).sample()
    assert sample.gpus == (HEALTHY, Gpu(1))
    assert sample.watts is None


@pytest.mark.parametrize(("code", "is_fault"), [(9, False), (12, False), (18, True), (999, True)])
def test_no_driver_is_no_fault_and_a_broken_one_is(code, is_fault):
    sample = GpuReader(FakeNvml(failure=error(code))).sample()
    assert (sample.gpus, sample.is_fault) == ((), is_fault)
    assert sample.problem


def test_nvml_fails_while_the_log_advances_and_recovers(tmp_path, monkeypatch):
    monkeypatch.setattr(gpus, "_RETRY_AFTER", 0)
    nvml = FakeNvml(card())
    reader = GpuReader(nvml)
    bench = Bench(tmp_path / "log", header() + steps([1]), reader.sample())
    bench.settle()
    nvml.failure = error(pynvml.NVML_ERROR_UNKNOWN)
    bench.sample = reader.sample()
    snapshot = bench.append(steps([2], elapsed=1), after=1)
    assert snapshot.alerts[0].message.startswith("GPU unreadable")
    assert [each.utilization for each in snapshot.hardware.history[0]] == [98, None]
    assert snapshot.run.health.state == "running"
    nvml.failure = None
    bench.sample = reader.sample()
    assert bench.settle(after=1).alerts == ()


def test_a_hung_call_is_reported_and_blocks_no_one():
    release = threading.Event()
    nvml = FakeNvml(card())
    sampler = Sampler(GpuReader(nvml).sample, hung="hung", interval=0.01, patience=0.2)
    wait_until(lambda: sampler.latest() == GpuSample((HEALTHY,)))
    nvml.cards = [card(temp_c=lambda: release.wait() and 70)]
    wait_until(lambda: sampler.latest() == "hung")
    release.set()
    wait_until(lambda: (sample := sampler.latest()) != "hung" and sample.gpus[0].temperature == 70)
    sampler.close()


def test_waiting_for_a_first_reading_that_never_comes_ends():
    release = threading.Event()
    sampler = Sampler(release.wait, hung="hung", patience=0.1)
    assert sampler.latest(wait=True) == "hung"
    sampler.close()
    release.set()


def test_thermal_throttling_is_an_alert(tmp_path):
    snapshot = Bench(tmp_path / "log", "", GpuSample((one(clock_event_reasons=0x44),))).settle()
    assert [each.message for each in snapshot.alerts] == ["GPU 0 is throttled: thermal."]


def test_electricity_is_priced_from_the_power_drawn_while_training(tmp_path):
    def two_cards(watts):
        return GpuSample((h100(0, power_watts=watts), h100(1, power_watts=watts)))

    bench = Bench(tmp_path / "log", header(4), two_cards(20), kwh_price=0.5)
    assert isinstance(bench.settle().run.cost, Unknown)
    for step, watts in ((1, 300), (2, 500), (4, 20)):
        bench.sample = two_cards(watts)
        cost = bench.append(steps([step], elapsed=step - 1), after=1).run.cost
    assert (cost.watts, cost.rate) == (800, approx(0.4))


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ({}, (4096, 10240)),
        ({"memory.max": "max\n"}, (4096, 10240)),
        (
            {"memory.max": "5000\n", "memory.current": "3000\n", "memory.stat": "inactive_file 1000\n"},
            (2000, 5000),
        ),
        (
            {
                "memory/memory.limit_in_bytes": "5000\n",
                "memory/memory.usage_in_bytes": "3000\n",
                "memory/memory.stat": "total_inactive_file 500\n",
            },
            (2500, 5000),
        ),
    ],
)
def test_a_containers_memory_limit_counts(tmp_path, group, expected):
    write(tmp_path, {"proc/meminfo": "MemTotal: 10 kB\nMemAvailable: 6 kB\n"})
    write(tmp_path / "sys/fs/cgroup", group)
    assert memory(tmp_path) == expected


def test_cpu_and_disk(tmp_path):
    reader = MachineReader(tmp_path / "not/there/yet.log", root=tmp_path)
    write(tmp_path, {"proc/stat": "cpu  100 0 100 700 100 0 0 0 0 0\n"})
    first = reader.sample()
    assert (first.cpu_percent, first.memory_used) == (None, None)
    assert first.disk_free > 0
    write(tmp_path, {"proc/stat": "cpu  120 0 110 760 110 0 0 0 0 0\n"})
    assert reader.sample().cpu_percent == approx(30)
