"""Real files that change under the reader."""

import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pytest import approx

from podmon.agent.follow import FileFollower
from podmon.agent.messages import Chunk, Opened
from podmon.agent.writers import WriterWatch
from podmon.hosts import wakeups
from podmon.hosts.local import LocalHost
from podmon.live.loop import Loop
from podmon.live.watch import Watch
from podmon.runs.figures import Given
from support import logs
from support.hosts import Bench, wait_until
from support.logs import NOW, header, steps

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and inotify")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "training_log.jsonl"


def losses(snapshot):
    return [bucket.mean for bucket in snapshot.run.curves["loss"].buckets]


def test_a_file_that_does_not_exist_yet(tmp_path):
    bench = Bench(tmp_path / "later" / "log.jsonl")
    waiting = bench.settle()
    assert (waiting.log.is_missing, waiting.run.health.state, waiting.alerts) == (True, "starting", ())
    bench.path.parent.mkdir()
    arrived = bench.append(steps([1, 2]))
    assert (arrived.log.is_missing, arrived.run.step, arrived.run.events) == (False, 2, ())


def test_a_half_written_line_waits_for_its_rest(log):
    bench = Bench(log, steps([1]) + '{"step": 2, "loss": 2.3')
    assert (bench.settle().run.step, bench.settle().log.bad_lines) == (1, 0)
    assert bench.append("45}\n").run.loss.value == 2.345


@pytest.mark.parametrize("length", [3, 10, 400], ids=["shorter", "as long", "longer"])
def test_a_file_overwritten_between_polls_is_a_new_run(log, length):
    same_opening = header(config="x" * 10_000)
    bench = Bench(log, same_opening + steps(range(1, 11), loss=9.0))
    bench.settle()
    snapshot = bench.overwrite(same_opening + steps(range(1, length + 1), loss=1.0))
    assert losses(snapshot) == [1.0] * length
    assert (snapshot.run.elapsed, snapshot.log.bad_lines) == (length, 0)
    assert [each.kind for each in snapshot.run.events] == ["new log"]


def test_truncation_empties_the_screen_at_once(log):
    bench = Bench(log, header() + steps(range(1, 11)))
    bench.settle()
    emptied = bench.overwrite("")
    assert (emptied.run.step, emptied.run.health.state) == (None, "starting")
    assert losses(bench.append(header() + steps([1], loss=5.0))) == [5.0]


def test_a_resume_that_truncates_the_log_keeps_the_curve_and_the_bill(log):
    bench = Bench(log, header(5000) + steps(range(1, 731), loss=9.0), rate=3600)
    bench.settle()
    bench.overwrite(header(5000))
    snapshot = bench.append(steps(range(501, 511), seconds=2, loss=1.0))
    assert losses(snapshot) == [9.0] * 500 + [1.0] * 10
    assert (snapshot.run.cost.so_far, snapshot.run.eta.seconds) == approx((730 + 20, 4490 * 2))


@pytest.mark.parametrize(
    "text",
    [header(9000) + steps([501]), header(5000) + steps([100], seconds=100), header(5000) + steps([900])],
    ids=["another total", "logs less often", "further on"],
)
def test_a_file_that_only_looks_like_a_resume_is_a_new_run(log, text):
    bench = Bench(log, header(5000) + steps(range(1, 731)))
    bench.settle()
    assert bench.overwrite(text).run.curves["loss"].points == 1


def test_truncation_under_a_writer_that_keeps_its_place(log):
    with log.open("wb", buffering=0) as writer:
        writer.write((header(500) + steps(range(1, 201))).encode())
        bench = Bench(log)
        bench.settle()
        os.truncate(log, 0)
        writer.write(steps([201], elapsed=200).encode())
        snapshot = bench.settle()
    assert (snapshot.run.step, snapshot.run.curves["loss"].points, snapshot.log.bad_lines) == (201, 201, 0)


def test_rotation_drains_the_old_file_and_keeps_the_run(log):
    bench = Bench(log, header() + steps(range(1, 11)))
    bench.settle()
    old = log.rename(log.with_suffix(".1"))
    log.touch()
    assert bench.settle().run.step == 10
    with old.open("a") as writer:
        writer.write(steps([11], elapsed=10))
    snapshot = bench.append(steps([12, 13], elapsed=11))
    assert losses(snapshot) == [1000 / step for step in range(1, 14)]
    assert (snapshot.run.elapsed, snapshot.run.eta.seconds) == (13, approx(87))


def test_a_log_that_is_deleted_and_comes_back(log):
    bench = Bench(log, header() + steps(range(1, 11)))
    bench.settle()
    log.unlink()
    gone = bench.settle()
    assert (gone.run.step, gone.run.health.state) == (10, "unknown")
    assert [each.kind for each in gone.alerts] == ["log_missing"]
    back = bench.append(header() + steps([1], loss=4.0))
    assert (losses(back), back.alerts) == ([4.0], ())


@pytest.mark.parametrize("before", ["", steps([1])])
def test_a_log_that_turns_binary_is_reported_and_can_recover(log, before):
    bench = Bench(log, before)
    bench.settle()
    log.write_bytes(random.Random(0).randbytes(5000))
    assert "binary" in bench.settle().alerts[0].message
    recovered = bench.overwrite(steps([1, 2, 3]))
    assert (recovered.run.step, recovered.alerts) == (3, ())


def test_the_newest_step_comes_first_and_history_catches_up(log):
    bench = Bench(log, header(50_000, tokens_per_step=10) + steps(range(1, 30_001)), rate=1.0)
    bench.watch.read()
    first = bench.watch.snapshot()
    assert (first.log.is_preview, first.run.step, first.run.eta.seconds) == (True, 30_000, approx(20_000))
    assert (first.run.speed.tokens_per_second, first.run.cost.so_far) == (approx(10), None)

    with log.open("a") as writer:
        writer.write(steps([30_001], elapsed=30_000))
    bench.watch.read()
    during = bench.watch.snapshot()
    assert (during.log.is_preview, during.run.step) == (True, 30_001)
    assert 0 < during.log.loaded < 0.1

    whole = bench.settle()
    assert (whole.log.is_preview, whole.run.curves["loss"].points, whole.run.elapsed) == (
        False,
        30_001,
        30_001,
    )


def test_a_large_append_also_shows_its_end_first(log):
    bench = Bench(log, steps([1]))
    bench.settle()
    with log.open("a") as writer:
        writer.write(steps(range(2, 20_001), elapsed=1))
    bench.watch.read()
    assert bench.watch.snapshot().run.step == 20_000
    assert bench.settle().run.curves["loss"].points == 20_000


@pytest.mark.parametrize("hold_open", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_chunks_add_up_to_the_file_whatever_happens_to_it(log, seed, hold_open):
    chance, follower, got = random.Random(seed), FileFollower(log, hold_open=hold_open), b""
    log.touch()
    for turn in range(60):
        text = "".join(f"{turn} {chance.random()}\n" for _ in range(chance.choice([1, 50, 20_000])))
        action = chance.choices(["append", "overwrite", "replace"], [8, 1, 1])[0]
        if action == "replace":
            log.rename(log.with_suffix(f".{turn}"))
        with log.open("a" if action == "append" else "w") as writer:
            writer.write(text)
        for _ in range(chance.randint(0, 4) if turn < 59 else 1000):
            for message in follower.read():
                got = b"" if isinstance(message, Opened) else got
                got += message.data if isinstance(message, Chunk) else b""
    assert got == log.read_bytes()


def test_the_logs_timestamps_tell_its_age_until_it_is_seen_to_grow(log):
    bench = Bench(log, header() + steps([1, 2], time=NOW - 7200))
    assert (bench.settle().run.health.state, bench.settle().ends_at) == ("stalled", None)
    live = bench.append(steps([3], elapsed=2, time=NOW - 7199))
    assert (live.run.health.state, live.ends_at) == ("running", approx(NOW + 97, abs=0.01))
    assert bench.settle(after=20).ends_at == approx(NOW + 97, abs=0.01)
    assert bench.settle(after=600).run.health.state == "stalled"


def test_a_log_without_times_is_timed_as_it_grows(log):
    def line(step):
        return f"s:{step} trl:3.0000 lr:0.000060 norm:0.30\n"

    bench = Bench(log, "".join(map(line, range(100))), total_steps=200)
    bench.settle()
    for step in range(100, 110):
        snapshot = bench.append(line(step), after=4)
    assert snapshot.run.eta.seconds == approx(90 * 4)


def test_an_append_shows_when_no_file_event_ever_arrives(log, monkeypatch):
    def refuse(path, wake):
        raise OSError("inotify watch limit reached")

    monkeypatch.setattr(wakeups, "_observe", refuse)
    log.write_text(steps([1]))
    loop = Loop(LocalHost(), [str(log)], Given())
    loop.start(lambda: None)
    for step in (1, 2, 3):
        wait_until(lambda step=step: (update := loop.take()) and update.run.step == step)
        with log.open("a") as writer:
            writer.write(steps([step + 1]))
    loop.close()


@on_linux
def test_watchdog_wakes_the_reader_for_its_own_file_only(log):
    log.touch()
    calls, written = [], threading.Event()
    watcher = wakeups.Wakeups(log, lambda: calls.append(written.is_set()))
    watcher.ensure()
    marker_seen = threading.Event()
    marker = wakeups.Wakeups(log.with_name("other"), marker_seen.set)
    marker.ensure()
    log.read_bytes()
    log.with_name("other").write_text("x")
    assert marker_seen.wait(10)
    written.set()
    log.write_text("x")
    wait_until(lambda: calls)
    assert all(calls)
    watcher.close()
    marker.close()


@on_linux
def test_a_writer_that_dies_stops_the_run_without_minutes_of_silence(log, monkeypatch):
    found = []
    search = WriterWatch._search
    monkeypatch.setattr(WriterWatch, "_search", lambda self: found.append(search(self)) or found[-1])
    log.write_text(header() + steps([1, 2]))
    with log.open("a") as output:
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=output)
    watch = Watch(LocalHost(), str(log), Given())

    def state():
        watch.read()
        return watch.snapshot().run.health.state

    wait_until(lambda: state() == "running" and sum(writer.pid in each for each in found) == 2)
    writer.communicate(steps([3], elapsed=2).encode())
    wait_until(lambda: state() == "stopped")
    assert watch.snapshot().run.step == 3
    with log.open("a") as output:
        output.write(steps([4], elapsed=3))
    assert state() == "running"
    watch.close()


def test_a_pipe_is_read_live_and_its_end_is_not_the_runs_end():
    reading, writing = os.pipe()
    watch = Watch(LocalHost(stdin=reading), "-", Given())

    def latest():
        watch.read()
        return watch.snapshot()

    os.write(writing, logs.llmc(1, 10).encode())
    wait_until(lambda: (snapshot := latest()).run.step == 1 and not snapshot.log.is_loading)
    os.write(writing, logs.llmc(2, 10).encode())
    assert wait_until(lambda: (snapshot := latest()).run.step == 2 and snapshot).run.health.state == "running"
    os.close(writing)
    wait_until(lambda: latest().run.health.state == "unknown")
    assert not watch.read()
    watch.close()
    os.close(reading)


def test_an_awaited_path_may_turn_out_to_be_a_folder(tmp_path: Path):
    loop = Loop(LocalHost(), [str(tmp_path / "out")], Given())
    loop.start(lambda: None)
    wait_until(lambda: (update := loop.take()) and update.log.is_missing)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "train.log").write_text(logs.llmc(7))
    wait_until(lambda: hasattr(update := loop.take(), "run") and update.run.step == 7)
    loop.close()


def test_a_folders_only_text_gives_way_to_a_run_that_starts_later(tmp_path):
    (tmp_path / "setup.log").write_text("installing\n")
    loop = Loop(LocalHost(), [str(tmp_path)], Given())
    loop.start(lambda: None)
    wait_until(lambda: (update := loop.take()) and update.name == "setup.log")
    (tmp_path / "train.log").write_text(logs.llmc(7))
    wait_until(lambda: (update := loop.take()) and update.run.step == 7)
    loop.close()
