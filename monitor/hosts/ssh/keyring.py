"""Private keys from files and from an SSH agent. A passphrase is asked for once, and is not kept."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import paramiko
from paramiko.agent import AgentSSH
from paramiko.pkey import PublicBlob

from ...logs.text import plain
from ..remote import Ask, HostError, Question

TRIES = 3
_MAX_BYTES = 64 * 1024


class LockedKeyError(Exception):
    pass


class Keyring:
    """Shared by all hosts."""

    def __init__(self) -> None:
        self._unlocked: dict[Path, paramiko.PKey] = {}

    def check(self, path: Path) -> None:
        """Raises HostError unless the file that the user named is a private key."""
        with suppress(LockedKeyError):
            self.load(path)

    def load(self, path: Path) -> paramiko.PKey:
        """Raises LockedKeyError if it needs a passphrase, and HostError if it is no private key."""
        return self._unlocked.get(path) or _load(path, None)

    def unlock(self, path: Path, ask: Ask) -> paramiko.PKey | None:
        """None if the user skips it, or there is nobody to ask."""
        lines: tuple[str, ...] = ()
        for _ in range(TRIES):
            if path in self._unlocked:
                break
            prompt = f"Passphrase for {plain(str(path))}:"
            question = Question("passphrase", lines, prompt, True, is_moot=lambda: path in self._unlocked)
            if not (passphrase := ask(question)):
                break
            try:
                self._unlocked[path] = _load(path, passphrase)
            except (HostError, LockedKeyError):
                lines = ("That passphrase is wrong.",)
        return self._unlocked.get(path)


def _load(path: Path, passphrase: str | None) -> paramiko.PKey:
    try:
        with path.open("rb") as file:
            start = file.read(_MAX_BYTES)
    except OSError as error:
        raise HostError(
            f"cannot read the key {path}: {error.strerror}", "check the path after -i", is_refusal=True
        ) from None
    if b"PRIVATE KEY-----" not in start:
        remedy = "name the file without .pub" if path.suffix == ".pub" else "name a key in OpenSSH's format"
        raise HostError(f"{path} is not a private key", remedy, is_refusal=True)
    try:
        return paramiko.PKey.from_path(path, passphrase and passphrase.encode())  # type: ignore[arg-type]
    except Exception as error:  # each key type and each library version has its own
        if passphrase is None and re.search("password|encrypted", str(error), re.IGNORECASE):
            raise LockedKeyError from None
        remedy = "use an Ed25519, ECDSA or RSA key in OpenSSH's format, or add it to ssh-agent"
        raise HostError(f"cannot use the key {path}", remedy, is_refusal=True) from None


def public_half(path: Path) -> bytes | None:
    """To pick out an agent's copy of a key."""
    for candidate in (Path(f"{path}.pub"), path):
        with suppress(OSError, ValueError, paramiko.SSHException):
            return bytes(PublicBlob.from_file(str(candidate)).key_blob)
    return None


@contextmanager
def agent_keys(socket_path: str | None) -> Iterator[tuple[paramiko.AgentKey, ...]]:
    """No keys if there is no agent, or it fails. `socket_path` stands in for SSH_AUTH_SOCK."""
    agent = None
    with suppress(OSError, ValueError, paramiko.SSHException):
        agent = paramiko.Agent() if socket_path is None else _AgentAt(socket_path)
    try:
        yield agent.get_keys() if agent else ()
    finally:
        if agent:
            agent.close()


class _AgentAt(AgentSSH):
    def __init__(self, path: str) -> None:
        super().__init__()
        if not hasattr(socket, "AF_UNIX"):
            raise OSError("no Unix sockets here")
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(path)
            self._connect(self._socket)  # type: ignore[attr-defined]
        except OSError:
            self._socket.close()
            raise

    def close(self) -> None:
        self._socket.close()
