"""A real OpenSSH server on a loopback port, with throwaway keys. The benchmarks and the tests share this."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_FETCHED = Path(sys.prefix, "openssh")  # by .ci/fetch-sshd
SSHD = shutil.which("sshd", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", str(_FETCHED)]))
USER = getpass.getuser()


def make_key(path: Path, kind: str = "ed25519", passphrase: str = "", *options: str) -> Path:
    for each in (path, Path(f"{path}.pub")):
        each.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path, *options], check=True)
    return path


def library(name: str) -> Path | None:
    """Such as libnss_wrapper.so, installed or fetched."""
    places = (Path("/usr/lib"), Path("/usr/lib64"), _FETCHED / "usr/lib")
    return next((each for place in places for at in ("", "*/") for each in place.glob(at + name)), None)


def can_give_terminals() -> bool:
    """sshd wants a new terminal in the group `tty`. Some containers leave that to root alone."""
    ends = os.openpty()
    is_ready = os.fstat(ends[1]).st_gid != os.getgid()
    for each in ends:
        os.close(each)
    return is_ready or os.geteuid() == 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Sshd:
    """Use with `with`. Logins get `home` as their HOME and working folder, and bash as their shell.

    `login` is a script that runs in place of the client's command, as at a provider's proxy.
    """

    def __init__(
        self, folder: Path, config: Sequence[str] = (), login: str | None = None, wrapper: Sequence[str] = ()
    ) -> None:
        self.folder, self.home, self.port = folder, folder / "home", free_port()
        self.home.mkdir(parents=True)
        self.key, self.host_key = make_key(folder / "key"), make_key(folder / "host_key")
        self.authorize(self.key)
        self.bin = folder / "bin"
        self.bin.mkdir()
        (self.bin / "python3").symlink_to(os.path.realpath(sys.executable))
        self._config, self._wrapper, self._login = config, wrapper, login or SHELL

    def restart(self) -> None:
        """As a pod does: same address, new host key."""
        self.__exit__()
        make_key(self.host_key)
        self.__enter__()

    @property
    def target(self) -> str:
        return f"{USER}@127.0.0.1:{self.port}"

    def authorize(self, key: Path) -> None:
        with (self.folder / "authorized_keys").open("a") as file:
            file.write(Path(f"{key}.pub").read_text())

    def __enter__(self) -> "Sshd":
        assert SSHD is not None, "sshd is not installed"
        folder = self.folder
        (folder / "login").write_text(
            f"cd; export SHLVL=0 PATH={self.bin}:/usr/bin:/bin SHELL={shutil.which('bash')}\n{self._login}\n"
        )
        lines = [
            *self._config,  # of two values, sshd takes the first
            f"ListenAddress 127.0.0.1:{self.port}",
            f"HostKey {self.host_key}",
            f"AuthorizedKeysFile {folder}/authorized_keys",
            f"SetEnv HOME={self.home} TMUX_TMPDIR={folder} SHLVL=9",  # so the outer shell reads no .bashrc
            f"ForceCommand exec /bin/sh {folder}/login",
            *("PidFile none", "StrictModes no", "UsePAM no", "PrintMotd no", "PrintLastLog no"),
            *("PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitRootLogin yes"),
            *("MaxStartups 100", "PermitUserRC no"),
        ]
        (folder / "config").write_text("\n".join(lines) + "\n")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # which its service would make
        command = [*self._wrapper, SSHD, "-D", "-e", "-f", str(folder / "config")]
        # Since 9.8 sshd shuts out an address after a few failed logins, which the tests make on purpose.
        if not subprocess.run([*command, "-t", "-oPerSourcePenalties=no"], capture_output=True).returncode:
            command.append("-oPerSourcePenalties=no")
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while f"port {self.port}." not in (said := (folder / "log").read_text()):
            assert self._process.poll() is None, said
            time.sleep(0.005)
        return self

    def __exit__(self, *exception: object) -> None:
        """Ends its sessions too, as a pod's stop does."""
        if self._process.poll() is not None:
            return
        for pid in [self._process.pid, *descendants(self._process.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._process.wait()

    def agents(self) -> list[int]:
        """The pids of podmon's agents among its sessions. Linux only."""
        return [pid for pid in descendants(self._process.pid) if _command(pid).endswith(b"\0podmon\0agent\0")]


# What sshd does by itself, but with bash whatever the user's shell is, and with no system-wide profile.
SHELL = """\
[ -z "$SSH_ORIGINAL_COMMAND" ] && exec $SHELL -i
exec $SHELL --norc -c "[ -f ~/.bashrc ] && . ~/.bashrc; $SSH_ORIGINAL_COMMAND"
"""

# As ssh.runpod.io is reported to behave.
TERMINAL_ONLY = """\
[ -t 0 ] || { echo "Error: Your SSH client doesn't support PTY"; exit 1; }
echo "-- RUNPOD.IO --"; echo "Enjoy your Pod #abc123 ^_^"
exec $SHELL -i"""


def descendants(pid: int) -> Iterator[int]:
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True)
    pairs = [tuple(map(int, line.split())) for line in listing.stdout.splitlines()]
    parents = [pid]
    for parent in parents:
        parents += [child for child, its_parent in pairs if its_parent == parent]
    yield from parents[1:]


def _command(pid: int) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""
