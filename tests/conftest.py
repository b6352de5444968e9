import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from podmon.agent.discover import Discovery
from sshd import SSHD, TERMINAL_ONLY, Sshd, can_give_terminals
from support.needs import need

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """No test sees the developer's config, rate, colours or time zone."""
    for name in [name for name in os.environ if name.startswith(("PODMON_", "POD_SSH_", "NO_COLOR"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PODMON_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def home():
    return Path(os.environ["PODMON_HOME"])


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real logs in ../shared are not here")
    return SHARED


@pytest.fixture
def tmux():
    need(shutil.which("tmux"), "tmux is not installed")


@pytest.fixture
def dot_ssh(tmp_path_factory, monkeypatch):
    """An empty ~/.ssh and no agent, so that none of the developer's keys or hosts is ever used."""
    folder = tmp_path_factory.mktemp("laptop") / ".ssh"
    folder.mkdir()
    (folder / "config").write_text("")
    monkeypatch.setenv("HOME", str(folder.parent))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    return folder


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_pod(request, tmp_path_factory, dot_ssh, cleanup):
    need(SSHD and shutil.which("ssh"), "OpenSSH's server is not installed; `make test` tries to fetch it")

    def start(**options):
        if TERMINAL_ONLY in options.get("login", "") or request.module.__name__ == "test_ssh_launch":
            need(can_give_terminals(), "here sshd can give a terminal only as root")
        return cleanup.enter_context(Sshd(tmp_path_factory.mktemp("pod"), **options))

    return start


@pytest.fixture
def no_other_run():
    if others := Discovery().live():
        pytest.skip(f"another run is live on this machine: {others[0].path}")


@pytest.fixture
def start_job(cleanup):
    """A process that works in `folder`, and holds these files open for writing, the first as its output."""

    def start(folder, *names, errors=os.devnull):
        files = [(folder / name).open("a") for name in (*names, errors)]
        job = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=files[0],
            stderr=files[-1],
            pass_fds=[each.fileno() for each in files],
            start_new_session=True,
        )
        for each in files:
            each.close()
        return cleanup.enter_context(job)

    need(sys.platform == "linux", "needs /proc")
    return start


@pytest.fixture
def pod(start_pod):
    return start_pod()
