"""Finding runs with no path given, among real processes."""

import os
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from podmon.agent import discover, processes
from podmon.agent.discover import Discovery
from podmon.agent.searches import Searches
from podmon.hosts import Found
from podmon.live import loop as loop_module
from podmon.live.loop import Loop
from podmon.live.search import obvious
from podmon.live.snapshot import Snapshot
from podmon.live.source import Choices
from podmon.runs.figures import Given
from support import logs
from support.hosts import wait_until
from support.ssh import attached

JSONL = logs.header() + logs.steps(range(1, 6))


def write(path, text, age=3600):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time.time() - age,) * 2)


def below(folder, found):
    """Other runs may be going on, on this machine."""
    mine = [each for each in found if folder in Path(each.path).parents]
    return {str(Path(each.path).relative_to(folder)): each.is_live for each in mine}


def test_a_log_is_live_while_a_process_writes_to_it_wherever_it_is(tmp_path, start_job):
    write(tmp_path / ".hidden/output", logs.llmc(3))
    write(tmp_path / "notes.txt", "no metrics")
    write(tmp_path / "read.log", logs.llmc(4))
    job = start_job(tmp_path, ".hidden/output", "notes.txt")
    with (tmp_path / "read.log").open():
        assert below(tmp_path, Discovery(()).live()) == {".hidden/output": True}
    job.communicate()
    assert below(tmp_path, Discovery(()).live()) == {}


def test_a_log_that_is_opened_anew_for_each_line_is_found_where_its_job_works(tmp_path, start_job):
    write(tmp_path / "out/new.jsonl", JSONL, age=1)
    write(tmp_path / "out/old.jsonl", JSONL)
    start_job(tmp_path)
    assert below(tmp_path, Discovery(()).live()) == {"out/new.jsonl": True}
    assert below(tmp_path, Discovery(()).everything()) == {"out/new.jsonl": True, "out/old.jsonl": False}


def test_two_logs_of_one_job_are_one_run_and_those_of_two_jobs_are_two(tmp_path, start_job):
    for name, text in (("nohup.out", logs.distill(5, "3s")), ("log.jsonl", JSONL), ("b.log", logs.llmc(1))):
        write(tmp_path / name, text)
    start_job(tmp_path, "nohup.out", "log.jsonl")
    start_job(tmp_path, "b.log")
    assert below(tmp_path, Discovery(()).everything()) == {
        "log.jsonl": True,
        "b.log": True,
        "nohup.out": False,
    }


def test_the_output_of_a_job_on_a_gpu_is_live_without_any_metric(
    tmp_path, no_other_run, start_job, monkeypatch
):
    write(tmp_path / "prune", "layer 3 of 32\n")
    write(tmp_path / "errors", "a warning\n", age=7200)
    start_job(tmp_path, "prune", "card", errors="errors")
    assert below(tmp_path, Discovery(()).live()) == {}
    monkeypatch.setattr(processes, "is_gpu", lambda target: target == str(tmp_path / "card"))
    assert below(tmp_path, Discovery(()).live()) == {"prune": True}


def test_a_folder_that_hangs_hides_no_other_and_is_not_entered_twice(tmp_path, monkeypatch, cleanup):
    write(tmp_path / "good/a.log", logs.llmc(1))
    released, entered, walk = threading.Event(), [], discover.walk
    cleanup.callback(released.set)

    def hanging(folder, seconds):
        if folder.name == "mount":
            entered.append(folder)
            released.wait()
        return walk(folder, seconds)

    monkeypatch.setattr(discover, "walk", hanging)
    monkeypatch.setattr(discover, "_WALK", 0.5)
    discovery = Discovery((str(tmp_path / "mount"), str(tmp_path / "good")))
    assert [below(tmp_path, discovery.everything()) for _ in range(2)] == [{"good/a.log": False}] * 2
    assert len(entered) == 1


def test_a_costly_search_is_not_repeated_at_once():
    class Costly:
        calls = 0

        def live(self):
            self.calls, began = self.calls + 1, time.process_time()
            while time.process_time() - began < 0.1:
                continue
            return [Found("a", 1.0, is_live=True)]

    searches = Searches(costly := Costly())
    first, second = (searches.anywhere(False)[0] for _ in range(2))
    assert (costly.calls, second.age > first.age) == (1, True)


def test_which_run_is_obvious():
    old, text = Found("old", format="llmc"), Found("setup.log")
    live = replace(old, path="live", is_live=True)
    cases = [([live, old], live), ([old], old), ([live, live], None), ([old, old], None), ([text], None)]
    assert [obvious(found, was_named=False) for found, _ in cases] == [pick for _, pick in cases]
    assert obvious([text], was_named=True) == text


@pytest.fixture
def loop(pod, cleanup, monkeypatch):
    monkeypatch.setattr(loop_module, "_SEARCH_EVERY", 0.05)
    monkeypatch.setattr(loop_module, "_SEARCH_AGAIN", 0.05)
    host, searches = attached(pod, cleanup), Discovery((str(pod.home),))
    # Searched anew each time and within this pod's folder, where the agent would reuse a recent result.
    host.discover = lambda is_thorough: [e for e in searches.everything() if e.path.startswith(str(pod.home))]
    made = Loop(host, [], Given())
    cleanup.callback(made.close)
    made.start(lambda: None)
    return made


def next_update(loop, kind, is_ready=lambda update: True):
    return wait_until(lambda: isinstance(update := loop.take(), kind) and is_ready(update) and update)


def test_a_pod_with_no_run_shows_its_hardware_until_one_starts(pod, loop, start_job):
    waiting = next_update(loop, Choices, lambda update: not update.is_searching and update.hardware.sample)
    assert (waiting.choices, waiting.link.is_up, waiting.host) == ((), True, pod.target)
    write(pod.home / "a.log", logs.llmc(7))
    assert next_update(loop, Snapshot, lambda update: update.run.step).run.step == 7


def test_a_dead_run_gives_way_to_a_live_one_but_not_once_it_was_chosen(pod, loop, start_job):
    write(pod.home / "old.log", logs.llmc(7))
    next_update(loop, Snapshot, lambda update: update.run.health.state == "stalled")
    write(pod.home / "new.log", logs.llmc(9), age=0)
    start_job(pod.home, "new.log")
    [notice] = next_update(loop, Snapshot, lambda update: update.run.step == 9).alerts
    assert "home/old.log was left as stalled (silent for 1h 00m) at step 7" in notice.message
    loop.browse()
    offered = next_update(loop, Choices)
    assert ([each.found.step for each in offered.choices], offered.can_go_back) == ([9, 7], True)
    loop.choose(offered.choices[1])
    assert [next_update(loop, Snapshot, lambda update: update.run.step).run.step for _ in range(3)] == [7] * 3


def test_a_run_that_just_crashed_gives_way_at_once_and_is_not_gone_back_to(pod, loop, start_job):
    crash = "Traceback (most recent call last):\n  File x\nValueError: boom\n"
    start_job(pod.home)
    for name, step in (("a.log", 7), ("b.log", 9)):
        write(pod.home / name, logs.llmc(step) + crash, age=0)
        next_update(
            loop,
            Snapshot,
            lambda update, step=step: (update.run.step, update.run.health.state) == (step, "failed"),
        )
    later = [next_update(loop, Snapshot) for _ in range(3)]
    assert {(each.run.step, each.other_live_runs) for each in later} == {(9, 0)}
    assert "a.log was left as failed" in later[-1].alerts[-1].message


def test_in_a_named_folder_too_the_live_run_comes_first(tmp_path, start_job):
    for name, age in (("out/live.log", 7200), ("out/newer.log", 3600), ("elsewhere.log", 0)):
        write(tmp_path / name, logs.llmc(1), age)
    start_job(tmp_path, "out/live.log", "elsewhere.log")
    found = below(tmp_path, Discovery(()).below(tmp_path / "out"))
    assert list(found.items()) == [("out/live.log", True), ("out/newer.log", False)]
