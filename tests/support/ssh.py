"""Hosts on a real sshd."""

import os
from dataclasses import replace
from pathlib import Path

from podmon.hosts.ssh.connector import Timing
from podmon.hosts.ssh.dial import Trust
from podmon.hosts.ssh.host import SshHost
from podmon.hosts.ssh.keyring import Keyring
from podmon.hosts.ssh.known_hosts import KnownHosts
from podmon.hosts.ssh.target import parse_target
from podmon.live.once import read_once
from podmon.runs.figures import Given
from sshd import USER

from . import logs
from .hosts import wait_until

QUICK = Timing(beat=0.1, silence=3.0, retries=(0.02,))


class Person:
    """Gives these answers in turn, and notes the questions. After them, nobody is there."""

    def __init__(self, *answers):
        self.answers, self.questions = list(answers), []

    def __call__(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else None

    @property
    def topics(self):
        return [each.topic for each in self.questions]


def trust(accept_new=True):
    return Trust(KnownHosts(Path(os.environ["PODMON_HOME"], "known_hosts"), accept_new=accept_new), Keyring())


def host_of(pod, cleanup, *, via=None, text=None, timing=QUICK, accept_new=True, shared=None, **changes):
    """Not connected yet. `via` is a relay."""
    target = parse_target(text or f"{USER}@127.0.0.1:{(via or pod).port}")
    target = replace(target, **{"keys": (str(pod.key),)} | changes)
    host = SshHost(target, shared or trust(accept_new), timing)
    cleanup.callback(host.close)
    return host


def attached(pod, cleanup, person=None, **options):
    host = host_of(pod, cleanup, **options)
    host.connect(person or Person())
    host.keep()
    return host


def reads_a_log(pod, host):
    log = pod.home / "train.log"
    log.write_text(logs.llmc(77))
    return read_once(host, str(log), Given()).run.step == 77


def follow_until(watch, is_ready, timeout=60):
    def look():
        while watch.read():
            pass
        watch.measure()
        return is_ready(snapshot := watch.snapshot()) and snapshot

    return wait_until(look, timeout)
