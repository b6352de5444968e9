"""A link that is cut, frozen or slow, between us and a real sshd."""

import os
import random
import socket
import socketserver
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from podmon.hosts import HostError, Link, messages
from podmon.hosts.local import LocalHost
from podmon.hosts.remote import Forward
from podmon.hosts.ssh.connector import Timing
from podmon.live.feed import Feed
from podmon.live.once import read_once
from podmon.live.watch import Watch
from podmon.logs.reader import LogReader
from podmon.runs.figures import Given
from relay import Relay
from sshd import SHELL, TERMINAL_ONLY, free_port
from support import logs
from support.hosts import wait_until
from support.ssh import QUICK, attached, follow_until, host_of


@pytest.fixture
def relay(pod, cleanup):
    return cleanup.enter_context(Relay(pod.port))


@pytest.fixture
def log(pod):
    path = pod.home / "training_log.jsonl"
    path.write_text(logs.header(10**6) + logs.steps(range(1, 11)))
    return path


def append(log, text):
    with log.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def noisy_steps(numbers, chance):
    """Rows that compress as badly as real ones."""
    return "".join(logs.row(step=step, loss=chance.random(), elapsed=step, note="é") for step in numbers)


def take_down(relay):
    relay.is_refusing = True
    relay.cut()


class Tapped:
    """A host whose one probe also keeps every message that it hands on."""

    def __init__(self, host):
        self.heard, probe_of = [], host.probe

        def probe(path, wake):
            made = probe_of(path, wake)
            read = made.read
            made.read = lambda: (self.heard.extend(news := read()), news)[1]
            return made

        host.probe = probe

    def of_kind(self, kind):
        return [each for each in self.heard if isinstance(each, kind)]


@pytest.mark.parametrize("login", [SHELL, TERMINAL_ONLY], ids=["command", "terminal only"])
def test_fifty_cuts_and_freezes_in_mid_stream_lose_and_double_nothing(start_pod, cleanup, login):
    pod, chance = start_pod(login=login), random.Random(3)
    relay = cleanup.enter_context(Relay(pod.port, round_trip=0.004, bytes_per_second=3e6))
    text, log = noisy_steps(range(1, 150_000), chance).encode(), pod.home / "log.jsonl"
    log.write_bytes(text[: (written := 400_000)])
    host = attached(pod, cleanup, via=relay, timing=replace(QUICK, silence=0.6))
    tap = Tapped(host)
    watch = Watch(host, str(log), Given(), lambda: None)
    follow_until(watch, lambda snapshot: snapshot.run.step)
    for outage in range(50):
        resumes, before = len(tap.of_kind(messages.Resumed)), relay.downloaded
        size = chance.choice([30, 3_000, 100_000, 500_000])  # ends within a line, a number or a character
        append(log, text[written : (written := written + size)])
        share = chance.random() * size / 4
        wait_until(lambda: (watch.read(), relay.downloaded > before + share)[1])  # noqa: B023
        relay.freeze() if outage % 2 else relay.cut()
        append(log, text[written : (written := written + chance.randrange(500))])
        wait_until(lambda: (watch.read(), len(tap.of_kind(messages.Resumed)) > resumes)[1])  # noqa: B023
    append(log, text[written : text.index(b"\n", written) + 1])
    local = read_once(LocalHost(), str(log), Given())
    remote = follow_until(watch, lambda each: each.run.step == local.run.step and not each.log.is_loading)

    received = b"".join(each.data for each in tap.of_kind(messages.Chunk))
    assert received == log.read_bytes()
    assert LogReader().feed(received) == LogReader().feed(log.read_bytes())
    assert len(tap.of_kind(messages.Opened)) == 1
    assert (remote.run.curves, remote.run.elapsed, remote.run.events) == (
        local.run.curves,
        local.run.elapsed,
        (),
    )
    assert remote.log.bad_lines == 0


def test_our_own_heartbeat_notices_a_frozen_link(pod, cleanup, relay, log):
    assert Timing().silence + 2 * Timing().beat < 10  # what is promised
    watch = Watch(attached(pod, cleanup, via=relay, timing=replace(QUICK, silence=1.0)), str(log), Given())
    before = follow_until(watch, lambda snapshot: snapshot.ends_at and snapshot.hardware.machine.disk_free)
    relay.is_refusing = True
    relay.freeze()
    down = follow_until(watch, lambda snapshot: snapshot.link.problem)
    assert (down.link.is_up, down.run.health.state, down.run.health.note) == (False, "unknown", "was running")
    assert (down.run.step, down.ends_at) == (10, None)
    assert before.link.heard_at <= down.link.heard_at <= down.now - 1.0
    follow_until(watch, lambda snapshot: snapshot.hardware.machine.disk_free is None)


def test_an_outage_of_hours_is_never_taken_for_a_stall(pod, cleanup, relay, log):
    ahead = 0.0
    watch = Watch(
        attached(pod, cleanup, via=relay), str(log), Given(), lambda: None, lambda: time.time() + ahead
    )
    follow_until(watch, lambda snapshot: snapshot.run.health.state == "running" and snapshot.run.step == 10)
    take_down(relay)
    ahead = 5 * 3600  # also before the cut is noticed, as when the laptop wakes
    assert watch.snapshot().alerts == ()
    down = follow_until(watch, lambda snapshot: not snapshot.link.is_up)
    assert (down.run.health.note, down.alerts) == ("was running", ())


def test_a_run_that_stalled_during_an_outage_is_not_taken_for_fresh(pod, cleanup, relay, log):
    watch = Watch(attached(pod, cleanup, via=relay), str(log), Given(), lambda: None)
    follow_until(watch, lambda snapshot: snapshot.run.step == 10)
    take_down(relay)
    wait_until(lambda: not pod.agents())
    append(log, logs.steps([11], elapsed=10))
    os.utime(log, (time.time() - 7200,) * 2)
    relay.is_refusing = False
    back = follow_until(watch, lambda snapshot: snapshot.run.step == 11)
    assert (back.link.is_up, back.run.health.state, round(back.quiet, -2)) == (True, "stalled", 7200)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_job_that_died_during_an_outage_shows_as_stopped(pod, cleanup, relay, log):
    with log.open("a") as file:
        job = cleanup.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file))
    host = attached(pod, cleanup, via=relay)
    watch = Watch(host, str(log), Given(), lambda: None)
    follow_until(watch, lambda _: (bookmark := host._probe._bookmark) and bookmark.had_writer)
    take_down(relay)
    wait_until(lambda: not pod.agents())
    job.communicate()
    relay.is_refusing = False
    assert follow_until(watch, lambda snapshot: snapshot.run.health.state == "stopped").link.is_up


def test_retries_back_off_and_can_be_hurried(pod, cleanup, relay):
    host = attached(pod, cleanup, via=relay, timing=replace(QUICK, retries=(0.01, 0.02, 3600.0)))
    take_down(relay)
    link = wait_until(lambda: ((link := host.link()).retry_at or 0) > time.time() + 3000 and link)
    assert (link.is_up, link.is_trying) == (False, False)
    relay.is_refusing = False
    host.retry()
    assert wait_until(lambda: host.link().is_up)


def test_a_refused_key_is_not_tried_for_ever(pod, cleanup):
    (pod.folder / "authorized_keys").write_text("")
    host = host_of(pod, cleanup)
    host.keep()
    link = wait_until(
        lambda: (link := host.link()).problem and not link.is_trying and not link.retry_at and link
    )
    assert "refused your key" in link.problem


def test_after_a_restart_the_new_host_key_waits_for_the_user(pod, cleanup, log):
    host = attached(pod, cleanup)
    watch = Watch(host, str(log), Given(), lambda: None)
    follow_until(watch, lambda snapshot: snapshot.run.step == 10)
    pod.restart()
    append(log, logs.steps([11], elapsed=10))
    asked = follow_until(watch, lambda snapshot: snapshot.link.question)
    assert (asked.link.question.topic, asked.run.step, pod.agents()) == ("changed host key", 10, [])
    host.answer(asked.link.question, "yes")
    back = follow_until(watch, lambda snapshot: snapshot.run.step == 11 and not snapshot.log.is_loading)
    assert (len(back.run.curves["loss"].buckets), back.run.events) == (11, ())


def test_a_no_is_not_asked_about_again(pod, cleanup):
    host = host_of(pod, cleanup, accept_new=False)
    host.keep()
    host.answer(wait_until(lambda: host.link().question), "no")
    link = wait_until(lambda: (link := host.link()).problem and not link.is_trying and link)
    assert (link.question, link.retry_at, "did not trust" in link.problem) == (None, None, True)


def test_a_pod_whose_clock_is_behind_is_not_taken_for_stalled():
    feed, now, skew = Feed(), logs.NOW, -7200
    text = logs.header() + logs.steps([1], time=now + skew - 1) + logs.steps([2], time=now + skew)
    for message in (messages.Opened(0.0), messages.Chunk(text.encode()), messages.CaughtUp()):
        feed.take(message, now)
    assert [feed.signs(now, Link(True, now, skew=each)).quiet for each in (skew, 0)] == [0, 7200]


def test_a_slow_link_shows_the_newest_steps_before_the_history(pod, cleanup, log):
    relay = cleanup.enter_context(Relay(pod.port, round_trip=0.05, bytes_per_second=150_000))
    append(log, noisy_steps(range(11, 200_001), random.Random(0)))
    watch = Watch(attached(pod, cleanup, via=relay), str(log), Given(), lambda: None)
    first = follow_until(watch, lambda snapshot: snapshot.run.step)
    assert (first.run.step, first.run.progress.total_steps, first.log.is_preview) == (200_000, 10**6, True)
    follow_until(watch, lambda snapshot: (snapshot.log.loaded or 0) > 0.03)
    before = relay.downloaded
    append(log, noisy_steps([200_001], random.Random(1)))
    assert follow_until(watch, lambda snapshot: snapshot.run.step == 200_001).log.is_preview
    assert relay.downloaded - before < 150_000  # of some 3 MB that are still to come


def test_status_rides_out_a_cut(pod, cleanup, log):
    relay = cleanup.enter_context(Relay(pod.port, bytes_per_second=2e6))
    append(log, noisy_steps(range(11, 50_001), random.Random(0)))
    host = attached(pod, cleanup, via=relay)
    cutter = threading.Thread(target=lambda: (wait_until(lambda: relay.downloaded > 200_000), relay.cut()))
    cutter.start()
    assert (
        read_once(host, str(log), Given()).run.curves == read_once(LocalHost(), str(log), Given()).run.curves
    )
    cutter.join()
    assert (pod.folder / "log").read_text().count("Accepted") == 2


@pytest.fixture
def echo_port(cleanup):
    class Echo(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.read()[::-1])  # only once the client has finished sending

    server = cleanup.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    cleanup.callback(server.shutdown)
    return server.server_address[1]


def exchange(port, data):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
        try:
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
            return client.makefile("rb").read()
        except OSError:
            return b""


def test_a_forwarded_port_is_on_loopback_and_outlasts_an_outage(pod, cleanup, relay, echo_port):
    port, data = free_port(), random.Random(0).randbytes(3_000_000)
    host = attached(pod, cleanup, via=relay, forwards=(Forward(port, "localhost", echo_port),))
    host.open_forwards()
    assert exchange(port, data) == data[::-1]
    assert host._forwarders[0]._listener.getsockname() == ("127.0.0.1", port)
    take_down(relay)
    wait_until(lambda: not host.link().is_up)
    assert exchange(port, b"ab") == b""
    relay.is_refusing = False
    wait_until(lambda: host.link().is_up)
    assert exchange(port, b"ab") == b"ba"
    host.close()
    with pytest.raises(ConnectionRefusedError):
        exchange(port, b"")


@pytest.mark.parametrize(
    ("config", "reason"), [([], "nothing listens there"), (["AllowTcpForwarding no"], "forwards no ports")]
)
def test_a_forward_that_leads_nowhere_says_why(start_pod, cleanup, config, reason):
    port = free_port()
    host = attached(start_pod(config=config), cleanup, forwards=(Forward(port, "localhost", free_port()),))
    host.open_forwards()
    assert exchange(port, b"ab") == b""
    assert reason in host.link().warnings[0]


def test_a_port_in_use_is_an_error_unless_it_came_in_a_pasted_line(pod, cleanup, echo_port):
    with pytest.raises(HostError, match="address already in use; choose another"):
        host_of(pod, cleanup, forwards=(Forward(echo_port, "localhost", 80),)).open_forwards()
    host = host_of(pod, cleanup, forwards=(Forward(echo_port, "localhost", 80, is_required=False),))
    host.open_forwards()
    assert "already in use" in host.link().warnings[0]
