"""What every command that can work on a pod shares: the flags that name it, and the first connection."""

import argparse
import getpass
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from ..agent.paths import expand
from ..hosts import Host, Question
from ..hosts.local import LocalHost
from ..hosts.ssh.target import Target, flag_takes_next_word, parse_port, parse_target
from ..logs.text import plain
from .errors import UsageError
from .settings import Settings

if TYPE_CHECKING:
    from ..hosts.ssh.host import SshHost

_ASKING = threading.Lock()  # several hosts share one terminal


class _Once(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        flags: argparse.Namespace,
        value: object,
        flag: str | None = None,
    ) -> None:
        if getattr(flags, self.dest) is not None:
            raise UsageError(f"{flag} is given twice; for several pods, use `podmon attach A B`")
        setattr(flags, self.dest, value)


def add_host_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        metavar="[USER@]HOST[:PORT]",
        action=_Once,
        help="work on that machine, over SSH; also an alias or ssh line",
    )
    add_login_flags(parser)


def add_login_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-i", metavar="KEY", dest="keys", action="append", default=[], help="a private key file"
    )
    parser.add_argument(
        "-p", metavar="PORT", dest="port", help="the SSH port, as an alternative to HOST:PORT"
    )
    parser.add_argument(
        "--accept-new", action="store_true", help="trust an unknown host key; a changed one is still refused"
    )


def with_ssh_lines_joined(arguments: Sequence[str]) -> list[str]:
    """Make one word of each ssh command that was pasted without quotes, where a host is expected."""
    joined: list[str] = []
    rest = list(arguments)
    while rest:
        word = rest.pop(0)
        if word == "--":
            return [*joined, word, *rest]
        is_expected = joined[-1:] == ["--host"] or (joined[:1] == ["attach"] and joined[-1] != "-i")
        joined.append(shlex.join([word, *_take_ssh_words(rest)]) if word == "ssh" and is_expected else word)
    return joined


def _take_ssh_words(rest: list[str]) -> list[str]:
    """Its flags and its one host. A second bare word, or a long flag, is podmon's again."""
    words: list[str] = []
    has_host = False
    while rest and not rest[0].startswith("--") and (rest[0].startswith("-") or not has_host):
        words.append(word := rest.pop(0))
        if not word.startswith("-"):
            has_host = True
        elif rest and flag_takes_next_word(word):
            words.append(rest.pop(0))
    return words


def target_of(text: str, flags: argparse.Namespace) -> Target:
    target = parse_target(text)
    if flags.port is not None:
        if target.port not in (None, parse_port(flags.port)):
            raise UsageError(f"{target.label} has a port, and -p gives another; leave one out")
        target = replace(target, port=parse_port(flags.port), is_pod=True)
    return replace(target, keys=(*flags.keys, *target.keys))


def ssh_hosts(targets: Sequence[Target], flags: argparse.Namespace, settings: Settings) -> list["SshHost"]:
    """Not connected yet."""
    from ..hosts.ssh.dial import Trust
    from ..hosts.ssh.host import SshHost
    from ..hosts.ssh.keyring import Keyring
    from ..hosts.ssh.known_hosts import KnownHosts

    trust = Trust(KnownHosts(settings.home / "known_hosts", accept_new=flags.accept_new), Keyring())
    for key in flags.keys:
        trust.keyring.check(expand(key))
    return [SshHost(target, trust) for target in targets]


@contextmanager
def connected(host: "SshHost", *, is_announced: bool = False) -> Iterator["SshHost"]:
    try:
        with _saying(f"connecting to {host.label}…") if is_announced else nullcontext():
            host.connect(ask_on_terminal)
        host.keep()
        yield host
    finally:
        host.close()


@contextmanager
def chosen_host(flags: argparse.Namespace, settings: Settings) -> Iterator[Host]:
    """The one that --host names, or this machine."""
    if flags.host is None:
        refuse_login_flags(flags)
        yield LocalHost()
        return
    [host] = ssh_hosts([target_of(flags.host, flags)], flags, settings)
    with connected(host, is_announced=True):
        yield host


def refuse_login_flags(flags: argparse.Namespace) -> None:
    if flags.keys or flags.port or flags.accept_new:
        raise UsageError("-i, -p and --accept-new are for a pod; name it with --host, or use `podmon attach`")


def ask_on_terminal(question: Question) -> str | None:
    if sys.stdin is None or not sys.stdin.isatty():
        return None
    with _ASKING:
        if question.is_moot():
            return None
        _say_for_now("")
        print(*(plain(line) + "\n" for line in question.lines), sep="", end="", file=sys.stderr, flush=True)
        try:
            if question.is_secret:
                return getpass.getpass(f"{plain(question.prompt)} ")
            print(plain(question.prompt), end=" ", file=sys.stderr, flush=True)
            return input()
        except KeyboardInterrupt:
            print(file=sys.stderr)
            raise
        except EOFError:
            print(file=sys.stderr)
            return ""


@contextmanager
def _saying(text: str) -> Iterator[None]:
    _say_for_now(text)
    try:
        yield
    finally:
        _say_for_now("")


def _say_for_now(text: str) -> None:
    """On a line that the next call overwrites, so that an error is still the only one left."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{' ' * width}\r{plain(text)[:width]}", end="", file=sys.stderr, flush=True)
