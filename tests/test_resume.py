"""A second follower takes over from the first one's bookmark, as after a lost connection."""

import random
import subprocess
import sys

import pytest

from podmon.agent.follow import FileFollower
from podmon.agent.messages import (
    CaughtUp,
    Chunk,
    Missing,
    Opened,
    Preview,
    PreviewChunk,
    Resumed,
    WriterExited,
)
from support.hosts import wait_until
from support.logs import header, steps


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "train.log"
    path.write_text(header() + steps(range(1, 11)))
    return path


def drain(follower, **options):
    messages = []
    while news := follower.read(**options):
        messages += news
    return messages


def leave(log):
    follower = FileFollower(log)
    drain(follower)
    follower.close()
    return follower.bookmark()


def append(log, text):
    with log.open("a") as file:
        file.write(text)


def text_of(messages):
    return b"".join(each.data for each in messages if isinstance(each, Chunk)).decode()


def kinds(messages):
    return [type(each) for each in messages]


def test_an_unchanged_log_sends_nothing_again(log):
    messages = drain(FileFollower(log, resume_at=leave(log)))
    assert kinds(messages) == [Resumed, CaughtUp]
    assert not messages[0].has_grown


def test_what_was_written_meanwhile_is_not_live(log):
    bookmark = leave(log)
    append(log, steps([11]))
    resumed, chunk, _ = drain(FileFollower(log, resume_at=bookmark))
    assert (resumed.has_grown, chunk.data.decode(), chunk.is_live) == (True, steps([11]), False)


def test_a_copy_on_another_device_is_the_same_log(log):
    bookmark, text = leave(log), log.read_text()
    log.unlink()
    follower = FileFollower(log, resume_at=bookmark)
    assert (kinds(drain(follower)), follower.bookmark()) == ([Missing], bookmark)
    log.write_text(text + steps([11]))
    assert text_of(drain(follower)) == steps([11])


@pytest.mark.parametrize("count", [3, 300], ids=["shorter", "longer"])
def test_a_log_that_was_overwritten_meanwhile_is_a_new_one(log, count):
    bookmark = leave(log)
    log.write_text(header() + steps(range(1, count), seconds=2))
    messages = drain(FileFollower(log, resume_at=bookmark))
    assert (type(messages[0]), text_of(messages)) == (Opened, log.read_text())


def test_the_rest_of_a_log_that_was_rotated_meanwhile_comes_first(log):
    bookmark = leave(log)
    log.with_name("train.log.bak").write_text(log.read_text())
    append(log, steps([11]))
    log.rename(log.with_name("train.log.1"))
    log.write_text(steps([12]))
    messages = drain(FileFollower(log, resume_at=bookmark))
    assert kinds(messages) == [Resumed, Chunk, CaughtUp, Opened, Chunk, CaughtUp]
    assert text_of(messages) == steps([11]) + steps([12])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_writer_that_exited_meanwhile_is_missed(log):
    with log.open("a") as file, subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file):
        file.close()
        follower = FileFollower(log)
        wait_until(lambda: not follower.read() and follower.bookmark().had_writer)
    assert kinds(drain(FileFollower(log, resume_at=follower.bookmark()))) == [Resumed, CaughtUp, WriterExited]


def test_appends_overtake_a_history_that_is_held_back(log):
    append(log, steps(range(11, 10_000)))
    follower = FileFollower(log)
    assert kinds(drain(follower, backlog=False)) == [Opened, Preview]
    append(log, steps([10_000]))
    assert drain(follower, backlog=False) == [PreviewChunk(steps([10_000]).encode())]
    assert text_of(drain(follower)) == log.read_text()


def test_history_that_is_held_back_survives_a_rotation(log):
    follower, text = FileFollower(log), log.read_text()
    drain(follower, backlog=False)
    log.rename(log.with_name("old"))
    log.write_text(steps([11]))
    assert drain(follower, backlog=False) == []
    assert text_of(drain(follower)) == text + steps([11])


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_of_handovers_gives_each_byte_once(log, seed):
    chance, follower, messages = random.Random(seed), FileFollower(log), []
    for turn in range(60):
        append(
            log, steps(range(turn, turn + chance.choice([0, 1, 1, 500, 5000])))[: chance.randrange(400_000)]
        )
        for _ in range(chance.randrange(3)):
            messages += follower.read(backlog=chance.random() < 0.7)
        bookmark = follower.bookmark()
        follower.read()  # lost on the way
        follower.close()
        follower = FileFollower(log, resume_at=bookmark)
    messages += drain(follower)
    assert text_of(messages) == log.read_text()
    assert kinds(messages).count(Opened) == 1
