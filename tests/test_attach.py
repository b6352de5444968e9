"""`podmon attach` and `--host` as a user runs them, against a real sshd."""

import json
import shlex
import socket
import subprocess
import sys
import urllib.request

import pytest

from podmon.cli.main import main
from relay import Relay
from sshd import TERMINAL_ONLY, USER, free_port, make_key
from support import logs
from support.hosts import wait_until
from terminal import PODMON, Terminal

RUN = logs.header(1000) + logs.steps(range(1, 301))


@pytest.fixture
def podmon(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(each) for each in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def log(pod):
    path = pod.home / "training_log.jsonl"
    path.write_text(RUN)
    return path


def login(pod):
    return ["-i", pod.key, "--accept-new"]


def attach(pod, *words):
    return f"{PODMON} attach {shlex.join(map(str, [*words, *login(pod)]))}"


def append(log, text):
    with log.open("a") as file:
        file.write(text)


def test_status_over_ssh_says_what_it_says_on_the_pod(podmon, pod, log):
    local = json.loads(podmon("status", log, "--json", "--rate", 2)[1])
    code, out, err = podmon("status", log, "--json", "--rate", 2, "--host", pod.target, *login(pod))
    remote = json.loads(out)
    assert (code, err, remote["step"], local["host"]) == (0, "", 300, None)
    assert remote | {"gpus": len(remote["gpus"])} == local | {"host": pod.target, "gpus": len(local["gpus"])}


def test_status_finds_the_live_run_by_itself(podmon, pod, log, no_other_run, start_job):
    (pod.home / "newer.log").write_text("text")
    start_job(pod.home, log.name)
    assert json.loads(podmon("status", "--json", "--host", pod.target, *login(pod))[1])["path"] == str(log)


@pytest.mark.parametrize(
    "form", ["quoted", "bare", "-p", "environment", ".env", "PowerShell's .env", "watch"]
)
def test_every_way_to_name_the_pod(podmon, pod, log, form, monkeypatch, tmp_path):
    line, variables = f"ssh {USER}@127.0.0.1 -p {pod.port} -i {pod.key}", ""
    words = {
        "quoted": ["attach", line, "--accept-new"],
        "bare": ["attach", *line.split(), "--accept-new"],
        "-p": ["attach", f"{USER}@127.0.0.1", "-p", pod.port, *login(pod)],
        "watch": ["--host", pod.target, *login(pod)],
    }.get(form, ["attach", *login(pod)])
    if form == "environment":
        monkeypatch.setenv("POD_SSH_HOST", f"{USER}@127.0.0.1")
        monkeypatch.setenv("POD_SSH_PORT", str(pod.port))
        variables = "POD_SSH_HOST=127.0.0.1\nPOD_SSH_PORT=1\n"
    elif form.endswith(".env"):
        variables = (
            f'RUNPOD_API_KEY=secret\r\nexport POD_SSH_HOST="{USER}@127.0.0.1"\r\nPOD_SSH_PORT={pod.port}\r\n'
        )
    (tmp_path / ".env").write_text(variables, encoding="utf-16" if form.startswith("Power") else "utf-8")
    code, out, err = podmon(*words, log.name)
    assert (code, err) == (0, "")
    assert "300 / 1,000" in out


@pytest.mark.parametrize(
    "name", ["a b.log", 'it\'s "x".log', "$(touch owned).log", "`touch owned`;*", "é\udcff\n"]
)
def test_a_path_stays_a_path(podmon, start_pod, name):
    for pod in (start_pod(), start_pod(login=TERMINAL_ONLY)):
        (pod.home / name).write_text(RUN)
        assert (
            json.loads(podmon("status", name, "--json", "--host", pod.target, *login(pod))[1])["step"] == 300
        )
        assert [each.name for each in pod.home.iterdir()] == [name]


BAD_INPUT = {
    "attach": "no host given; write",
    "attach train.log": "train.log is taken for a path",
    "attach 127.0.0.1:{closed}": "refused the connection; check the address",
    "attach 127.0.0.1:http": "is not a port",
    "attach {pod} -i nokey": "cannot read the key nokey",
    "attach ssh {pod} -i nokey --accept-new": "cannot read the key nokey",
    "attach {pod} -i {key} --accept-new {long}": "name is too long",
    "attach {pod} -i {key}.pub": "without .pub",
    "attach {pod} -i {wrong} --accept-new": "refused your key (wrong); name the right one",
    "attach {pod} -i {key}": "add --accept-new",
    "attach {pod} -i {key} --accept-new no.log": "no file or folder no.log on {pod}; check the path",
    "attach {pod} -i {key} --accept-new {laptop}/a.log": "write '~/a.log' in quotes",
    "attach {pod} -i {key} --accept-new /bin/sh": "binary file",
    "attach {pod} -i {key} --accept-new ./": "no training log found below ./ on {pod}",
    "attach {pod} -L 0.0.0.0:1:localhost:1": "loopback only",
    "attach {pod} -L 8000": "no terminal",
    "attach {pod} {pod}": "named twice",
    "attach {pod} 127.0.0.1:{closed} -L 8000": "needs a single host",
    "attach {pod} --rate 1 --rate 2": "once for each host",
    "attach {pod} 127.0.0.1:{closed} --rate 2,49": "must be a price",
    "attach {pod} --hots x": "unrecognized arguments",
    "status - --host {pod} -i {key} --accept-new": "cannot be followed over SSH",
    "attach {pod} -p 1": "-p gives another",
    "attach {pod}:/a.log": "joins a host and a path",
    "attach {pod} --json": "belongs to `podmon status`",
    "status --host {pod} --host {pod}": "given twice",
    "status {pod}": "for a pod, use `podmon attach",
    "status -i {key}": "name it with --host",
}


@pytest.mark.parametrize("command", BAD_INPUT)
def test_bad_input_is_one_line_with_the_remedy(podmon, pod, tmp_path, dot_ssh, command):
    wrong = make_key(tmp_path / "wrong")
    values = {
        "pod": pod.target,
        "key": pod.key,
        "wrong": wrong,
        "closed": free_port(),
        "laptop": dot_ssh.parent,
    }
    values["long"] = "a/" * 5000
    code, out, err = podmon(*command.format(**values).split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert BAD_INPUT[command].format(**values) in err


def test_a_port_that_is_not_ssh_gives_no_traceback(dot_ssh, cleanup):
    server = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    command = shlex.split(f"{PODMON} attach 127.0.0.1:{server.getsockname()[1]}")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as client:
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        [line] = client.stderr.readlines()
    assert client.returncode == 2
    assert "does not speak SSH" in line


def test_without_a_terminal_each_pod_is_printed_and_a_dead_one_is_an_error(podmon, pod, log):
    code, out, err = podmon("attach", f"127.0.0.1:{free_port()}", pod.target, log, *login(pod))
    assert (code, "300 / 1,000" in out, "refused the connection" in err) == (2, True, True)


def test_a_first_visit_with_no_path_through_an_outage(tmux, pod, log, cleanup, no_other_run, start_job):
    start_job(pod.home, log.name)
    make_key(pod.key, "ed25519", "open sesame", "-a", "1")
    pod.authorize(pod.key)
    relay = cleanup.enter_context(Relay(pod.port))
    with Terminal(f"{PODMON} attach {USER}@127.0.0.1:{relay.port} -i {pod.key} --rate 3.6") as terminal:
        terminal.wait_for("SHA256:", "Trust it?")
        terminal.press("yes", "Enter")
        terminal.wait_for("Passphrase for")
        terminal.press("open sesame", "Enter")
        terminal.wait_for("running", "step 300 / 1,000", f":{relay.port}", "$0.30 so far", "B free")
        relay.is_refusing = True
        relay.cut()
        append(log, logs.steps([301], elapsed=300))
        screen = terminal.wait_for("disconnected", "s stale", "was running", "step 300 ")
        assert "stalled" not in screen
        relay.is_refusing = False
        terminal.wait_until(lambda screen: "step 301 " in screen and "disconnected" not in screen)
        terminal.press("q")
        assert "sesame" not in terminal.wait_for("exit status 0")
    wait_until(lambda: not pod.agents())


def test_a_restarted_pod_is_confirmed_in_the_dashboard(tmux, pod, log):
    with Terminal(attach(pod, pod.target, log)) as terminal:
        terminal.wait_for("step 300 ")
        pod.restart()
        append(log, logs.steps([301], elapsed=300))
        terminal.wait_for("changed host key", "Press c")
        terminal.press("y", "Enter", "c")  # keys meant for the dashboard answer nothing
        terminal.wait_for("has CHANGED", "Type yes")
        terminal.press("yes", "Enter")
        terminal.wait_for("running", "step 301 ")


def test_a_table_of_pods_does_not_wait_for_a_dead_one(tmux, pod, start_pod, log, cleanup):
    other = start_pod(login=TERMINAL_ONLY)
    other.authorize(pod.key)
    (other.home / log.name).write_text(logs.llmc(77))
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    hosts = [f"127.0.0.1:{silent.getsockname()[1]}", "--rate", 1, pod.target, "--rate", 2.49, other.target]
    with Terminal(attach(pod, *hosts, "--rate", 0.44, log.name)) as terminal:
        terminal.wait_for("1 connecting", "2 running", "of 1,000", "of 19,560", "$3.93/h")
        terminal.press("Down", "Enter")
        terminal.wait_for("step 300 / 1,000", "$2.49/h", "esc pods")
        terminal.press("Escape")
        terminal.wait_for("total")
        terminal.press("Up", "r")
        terminal.wait_for("price in USD")
        terminal.press("2", "Enter")
        append(log, logs.steps([301], elapsed=300))
        terminal.wait_for("$4.93/h", " 301 ")
        terminal.press("q")
        terminal.wait_for("exit status 0")


def test_a_server_on_the_pod_is_reached_while_attached(tmux, pod, log, cleanup):
    theirs, ours = free_port(), free_port()
    command = [sys.executable, "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", pod.home, str(theirs)]
    server = cleanup.enter_context(
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    )
    cleanup.callback(server.kill)
    server.stdout.readline()
    with Terminal(attach(pod, pod.target, log, "-L", f"{ours}:{theirs}")) as terminal:
        terminal.wait_for(f"-L {ours}")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(f"http://127.0.0.1:{ours}/{log.name}").read().decode() == RUN
        server.kill()
        server.wait()
        with pytest.raises(OSError):
            direct.open(f"http://127.0.0.1:{ours}/")
        terminal.wait_for("nothing listens there")


def test_one_pods_failure_does_not_wipe_anothers_prompt(tmux, pod, cleanup):
    slow = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    hosts = f"{pod.target} 127.0.0.1:{slow.getsockname()[1]}"
    with Terminal(f"{PODMON} attach {hosts} -i {pod.key} | cat", (200, 24)) as terminal:
        terminal.wait_for("Trust it?")
        slow.accept()[0].close()
        assert "Trust it?" in terminal.wait_for("podmon: ")
