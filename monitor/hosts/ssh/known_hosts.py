"""Check host keys against the user's known_hosts files, which are only read, and against our own."""

import base64
import hashlib
import hmac
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..remote import Ask, HostError, Question
from .config import Hop

VERSION = 1
_HEADER = "# podmon known_hosts, version "
_MAX_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class HostKey:
    kind: str  # such as ssh-ed25519
    blob: str  # base64

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(base64.b64decode(self.blob)).digest()
        return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")

    def __str__(self) -> str:
        return f"{self.kind.removeprefix('ssh-').partition('-')[0].upper()} {self.fingerprint}"


class KnownHosts:
    def __init__(self, path: Path, *, accept_new: bool = False) -> None:
        self._path, self._accept_new = path, accept_new
        self._writing = threading.Lock()

    def trusted(self, hop: Hop) -> list[HostKey]:
        return [key for marker, key in self._entries(hop) if not marker]

    def check(self, hop: Hop, key: HostKey, ask: Ask) -> None:
        """Returns only if the key is trusted, by now."""
        entries = self._entries(hop)
        if ("@revoked", key) in entries:
            cause = f"the host key of {hop.place} is marked as revoked in known_hosts"
            raise HostError(cause, "ask the machine's owner", is_refusal=True)
        known = [each for marker, each in entries if not marker]
        if key in known:
            return
        if known:
            _confirm_change(hop, next((each for each in known if each.kind == key.kind), known[0]), key, ask)
        elif not (self._accept_new or hop.accepts_new):
            _confirm_new(hop, key, ask)
        self._save(_name(hop), key)

    def _entries(self, hop: Hop) -> list[tuple[str, HostKey]]:
        name, lines = _name(hop), self._own_lines()
        for path in dict.fromkeys(hop.known_hosts):
            with suppress(OSError):
                lines += _read(path)
        return list(_matching(lines, name))

    def _own_lines(self) -> list[str]:
        try:
            lines = _read(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise HostError(f"cannot read {self._path}: {error.strerror}", "check its permissions") from None
        if lines and lines[0].startswith(_HEADER) and lines[0] != f"{_HEADER}{VERSION}":
            raise HostError(f"{self._path} was written by a newer podmon", "upgrade podmon", is_refusal=True)
        return lines

    def _save(self, name: str, key: HostKey) -> None:
        """A new host is appended, so that two podmons lose none of each other's; a change is atomic."""
        with self._writing:
            lines = self._own_lines() or [f"{_HEADER}{VERSION}"]
            kept = [line for line in lines if line.split()[:1] != [name]]
            entry = f"{name} {key.kind} {key.blob}\n"
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                if kept == lines and self._path.exists() and self._path.read_bytes().endswith(b"\n"):
                    with self._path.open("a", encoding="utf-8") as file:
                        file.write(entry)
                else:
                    _replace(self._path, "".join(f"{line}\n" for line in kept) + entry)
            except OSError as error:
                cause = f"cannot save the host key in {self._path}: {error.strerror}"
                raise HostError(cause, "set PODMON_HOME to a folder you can write", is_refusal=True) from None


def _confirm_new(hop: Hop, key: HostKey, ask: Ask) -> None:
    lines = (f"{hop.place} is not known yet. Its host key is", f"  {key}")
    answer = ask(Question("new host key", lines, "Trust it? (yes/no)", is_secret=False))
    if answer is None:
        cause = f"{hop.place} has an unknown host key, {key}"
        raise HostError(cause, "add --accept-new to trust it", is_refusal=True)
    if answer.strip().lower() not in ("y", "yes") and answer.strip() != key.fingerprint:
        raise HostError(
            f"you did not trust the host key of {hop.place}", "answer yes to connect", is_refusal=True
        )


def _confirm_change(hop: Hop, old: HostKey, key: HostKey, ask: Ask) -> None:
    lines = (
        f"The host key of {hop.place} has CHANGED.",
        f"  was {old}",
        f"  now {key}",
        "That is usual after a pod restarts. If it did not, someone may be intercepting the connection.",
    )
    answer = ask(Question("changed host key", lines, "Replace it? Type yes:", is_secret=False))
    if answer is None or answer.strip() not in ("yes", "YES", "Yes", key.fingerprint):
        where = "run this in a terminal and confirm" if answer is None else "answer yes to replace it"
        cause = f"the host key of {hop.place} has changed, to {key}"
        raise HostError(cause, f"if the pod was restarted, {where}", is_refusal=True)


def _name(hop: Hop) -> str:
    return (hop.key_alias or (hop.host if hop.port == 22 else f"[{hop.host}]:{hop.port}")).lower()


def _read(path: Path) -> list[str]:
    with path.open("rb") as file:
        return file.read(_MAX_BYTES).decode("utf-8-sig", errors="replace").splitlines()


def _matching(lines: list[str], name: str) -> Iterator[tuple[str, HostKey]]:
    """Damaged lines are skipped, as ssh does. paramiko's own reader raises on them, and on markers."""
    for line in lines:
        fields = line.split()
        marker = fields.pop(0) if fields and fields[0].startswith("@") else ""
        with suppress(ValueError):
            if len(fields) >= 3 and not fields[0].startswith("#") and _names(fields[0], name):
                base64.b64decode(fields[2], validate=True)
                yield marker, HostKey(fields[1], fields[2])


def _names(patterns: str, name: str) -> bool:
    if hashed := re.fullmatch(r"\|1\|(.+)\|(.+)", patterns):
        salt, digest = map(base64.b64decode, hashed.groups())
        return hmac.digest(salt, name.encode(), "sha1") == digest
    hits = [
        each
        for each in patterns.lower().split(",")
        if fnmatchcase(name, each.lstrip("!").replace("[", "[[]"))
    ]
    return bool(hits) and not any(each.startswith("!") for each in hits)


def _replace(path: Path, text: str) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
