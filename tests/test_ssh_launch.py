"""Starting the agent on a pod with nothing installed, whatever its login does."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from podmon.hosts import HostError
from podmon.live.once import read_once
from podmon.live.watch import Watch
from podmon.runs.figures import Given
from relay import Relay
from sshd import SHELL, TERMINAL_ONLY
from support import logs
from support.hosts import wait_until
from support.needs import need
from support.ssh import QUICK, attached, follow_until, reads_a_log

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
both_routes = pytest.mark.parametrize("login", [SHELL, TERMINAL_ONLY], ids=["command", "terminal only"])

NOISE = r"""
echo 'Welcome! podmon @podmon:AAAA {"a": 1}'; printf '\033[1;32m100%%\033[0m\a\377\376\n'; echo careful >&2
head -c 300000 /dev/zero | tr '\0' x; echo
"""
# The ways in which images enter tmux at login.
INTO_TMUX = {
    "even for commands, or exit": '[ "$TMUX" ] || { tmux attach -t mine || tmux new -s mine; exit; }',
    "by exec": '[ "$TMUX" ] || [[ $- != *i* ]] || exec tmux new -A -s mine',
    "or carry on": '[ "$TMUX" ] || [[ $- != *i* ]] || { tmux new -A -s mine && exit; }',
    "any terminal, slowly": '[ "$TMUX" ] || [[ $- != *i* ]] || { sleep 4.5; TERM=xterm exec tmux attach; }',
}


def files_below(folder):
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.fixture
def users_tmux(tmux, cleanup, tmp_path):
    """Starts a session on the pod whose pane records all that is typed into it."""

    def start(pod, *options):
        environment = {
            "PATH": os.environ["PATH"],
            "TMUX_TMPDIR": str(pod.folder),
            "SHELL": shutil.which("bash"),
        }

        def run(*arguments):
            return subprocess.check_output(["tmux", "-f", os.devnull, *arguments], env=environment, text=True)

        (pod.bin / "tmux").symlink_to(shutil.which("tmux"))
        typed = tmp_path / "typed"
        run("new", "-d", "-s", "mine", f"stty raw; exec cat >{typed}", *options)
        cleanup.callback(run, "kill-server")
        wait_until(typed.exists)
        return typed, run

    return start


@both_routes
def test_banners_and_noisy_start_up_files(start_pod, cleanup, tmp_path, login):
    (tmp_path / "banner").write_text("Authorised use only\n" * 50)
    pod = start_pod(login=login, config=[f"Banner {tmp_path / 'banner'}"])
    (pod.home / ".bashrc").write_text(NOISE)
    assert reads_a_log(pod, attached(pod, cleanup))


@both_routes
def test_a_login_that_keeps_chattering(start_pod, cleanup, login):
    pod = start_pod(login=login)
    errors = (
        "head -c 1000000 /dev/zero >&2" if login == SHELL else "true"
    )  # unread, they would stall a channel
    (pod.home / ".bashrc").write_text(f"(while sleep 0.3 && echo news && {errors}; do :; done &)")
    log = pod.home / "log"
    log.touch()
    host = attached(pod, cleanup)
    watch = Watch(host, str(log), Given(), lambda: None)
    for step in range(1, 25):
        with log.open("a") as file:
            file.write(logs.steps([step]))
        snapshot = follow_until(watch, lambda snapshot, step=step: snapshot.run.step == step)
    assert (len(snapshot.run.curves["loss"].buckets), snapshot.log.bad_lines) == (24, 0)


@both_routes
@pytest.mark.parametrize("way", INTO_TMUX)
def test_a_login_that_enters_tmux_has_nothing_typed_into_it(start_pod, cleanup, users_tmux, login, way):
    pod = start_pod(login=login)
    typed, tmux = users_tmux(pod)
    (pod.home / ".bashrc").write_text(INTO_TMUX[way])
    assert reads_a_log(pod, attached(pod, cleanup))
    assert (typed.read_bytes(), tmux("list-clients"), len(tmux("list-panes", "-a").splitlines())) == (
        b"",
        "",
        1,
    )


def test_a_tmux_that_draws_on_the_main_screen_is_noticed(start_pod, cleanup, users_tmux):
    pod = start_pod()
    typed, _ = users_tmux(pod, ";", "set", "-g", "terminal-overrides", "*:smcup@:rmcup@")
    (pod.home / ".bashrc").write_text(INTO_TMUX["even for commands, or exit"])
    assert reads_a_log(pod, attached(pod, cleanup))
    assert typed.read_bytes() == b""


def test_a_tmux_that_cannot_be_left_is_given_no_command(start_pod, cleanup, users_tmux):
    pod = start_pod()
    typed, _ = users_tmux(pod, ";", "set", "-g", "prefix", "C-a")
    (pod.home / ".bashrc").write_text(INTO_TMUX["even for commands, or exit"])
    with pytest.raises(HostError, match="no_auto_tmux"):
        attached(pod, cleanup)
    assert wait_until(lambda: typed.read_bytes() == b"\x02:\x7f")


def test_a_question_at_login_is_not_answered(start_pod, cleanup):
    pod = start_pod(login=TERMINAL_ONLY)
    (pod.home / ".bashrc").write_text('read -n1 -p "Update now? [Y/n] " answer && echo "$answer" >answer')
    with pytest.raises(HostError, match=r'asks "Update now\? \[Y/n\]"') as refusal:
        attached(pod, cleanup)
    assert refusal.value.is_final
    assert not (pod.home / "answer").exists()


@pytest.mark.parametrize("shell", ["sh", "zsh"])
@both_routes
def test_other_shells(start_pod, cleanup, shell, login):
    path = need(shutil.which(shell), f"{shell} is not installed")
    plain = '[ -z "$SSH_ORIGINAL_COMMAND" ] || exec $SHELL -c "$SSH_ORIGINAL_COMMAND"'
    pod = start_pod(login=f"SHELL={path}\n{plain if login == SHELL else login}")
    (pod.home / ".zshrc").write_text("PROMPT='%F{red}%~%f %# '; RPROMPT='%T'")
    assert reads_a_log(pod, attached(pod, cleanup))


def test_a_server_that_drops_commands_in_silence(start_pod, cleanup):
    pod = start_pod(login="exec $SHELL")
    assert reads_a_log(pod, attached(pod, cleanup, timing=replace(QUICK, connect=2.0)))


def test_a_server_with_no_shell_is_quoted(start_pod, cleanup):
    pod = start_pod(login=r"printf 'Container \033[31mnot found\n'")
    with pytest.raises(HostError, match='gives no shell \\(it said "Container not found"\\)'):
        attached(pod, cleanup)


@both_routes
def test_a_large_log_of_every_byte_arrives_as_it_is(start_pod, cleanup, login):
    pod = start_pod(login=login)
    data = logs.steps(range(1, 5000)).encode() + bytes(range(256)) * 2000 + b"\r\n~.\x10\x11\x04\x03"
    (pod.home / "log").write_bytes(data)
    probe, got = attached(pod, cleanup).probe("log", None), bytearray()
    wait_until(
        lambda: [got.extend(getattr(each, "data", b"")) for each in probe.read()] and len(got) >= len(data)
    )
    assert got == data


@both_routes
def test_nothing_is_written_and_the_working_folder_is_not_imported(start_pod, cleanup, login):
    """With a file size limit of zero, any write fails, as on a full disk."""
    pod = start_pod(login="ulimit -f 0\n" + login)
    for name in ("json", "zlib", "re", "binascii"):
        (pod.home / f"{name}.py").write_text("raise SystemExit('hijacked')")
    (pod.home / "train.log").write_text(logs.llmc(5))
    before, host = files_below(pod.home), attached(pod, cleanup)
    assert read_once(host, "~/train.log", Given()).run.step == 5
    assert host.find("~")[0].step == 5
    host.close()
    wait_until(lambda: not pod.agents())
    assert files_below(pod.home) == before


@both_routes
@pytest.mark.parametrize("ending", ["cut", "freeze"])
def test_the_agent_exits_with_its_connection(start_pod, cleanup, login, ending):
    pod = start_pod(login=login)
    relay = cleanup.enter_context(Relay(pod.port))
    attached(pod, cleanup, via=relay, timing=replace(QUICK, untold=2.0 if ending == "freeze" else 600.0))
    [agent], relay.is_refusing = pod.agents(), True
    getattr(relay, ending)()
    assert wait_until(lambda: not Path(f"/proc/{agent}/fd/0").is_symlink())


def without_pythons(start_pod, **versions):
    """A PATH with only a shell, stty and stand-ins that say these versions."""
    pod = start_pod(login="PATH=${PATH%%:*}\n" + SHELL)
    (pod.bin / "python3").unlink()
    for name in ("sh", "stty"):
        (pod.bin / name).symlink_to(shutil.which(name))
    for name, version in versions.items():
        (pod.bin / name).write_text(f'#!/bin/sh\n[ "$1" = -V ] || exit 1\necho "Python {version}" >&2\n')
        (pod.bin / name).chmod(0o755)
    return pod


@pytest.mark.skipif(
    any(map(os.path.exists, ["/opt/conda", "/venv/main"])), reason="podmon would find that Python"
)
@pytest.mark.parametrize(
    ("versions", "complaint"),
    [
        ({}, "has no python3; install"),
        ({"python3": "3.8.10", "python": "2.7.18"}, r"has Python 3\.8, .* 3\.10"),
    ],
)
def test_no_python_or_too_old_a_one(start_pod, cleanup, versions, complaint):
    with pytest.raises(HostError, match=complaint):
        attached(without_pythons(start_pod, **versions), cleanup)


@pytest.mark.parametrize("place", ["bin/python3.12", "home/miniconda3/bin/python3", "interactive/python3"])
def test_a_newer_python_is_found_beside_an_old_one(start_pod, cleanup, place):
    pod = without_pythons(start_pod, python3="3.8.10")
    (pod.folder / place).parent.mkdir(parents=True, exist_ok=True)
    (pod.folder / place).symlink_to(os.path.realpath(sys.executable))
    (pod.home / ".bashrc").write_text(f"[[ $- != *i* ]] || PATH={pod.folder}/interactive:$PATH")
    assert reads_a_log(pod, attached(pod, cleanup))
