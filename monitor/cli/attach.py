"""`podmon attach`."""

import argparse
import queue
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from ..hosts import HostError
from ..hosts.ssh.target import Target, parse_forward, parse_port
from ..live.fleet import Fleet
from ..runs.figures import Given
from .errors import UsageError, complain
from .remote import add_login_flags, connected, ssh_hosts, target_of
from .screen import has_screen, preloading, run_screen, show, themes_of
from .settings import Settings, add_figure_flags, add_theme_flag, load_settings
from .status import print_reports, status_reports

if TYPE_CHECKING:
    from ..hosts.ssh.host import SshHost

HELP = "show the dashboard for a pod, or a table for several, over SSH"
EPILOG = """\
A host is [USER@]HOST[:PORT], an alias from ~/.ssh/config, or a pasted ssh command.
With none, POD_SSH_HOST and POD_SSH_PORT are used, from the environment or .env.
A word is a path if it has a /, a $ or a space in it, starts with . or ~, or ends like
a log (.log .out .err .txt .jsonl .json .csv). Any other word is a host.
With no path, podmon finds the run by itself.

examples:
  podmon attach 203.0.113.7:22114 --rate 2.49
  podmon attach ssh root@203.0.113.7 -p 22114 -i ~/.ssh/id_ed25519
  podmon attach mypod /workspace/out/train.log -L 8000
  podmon attach big small --rate 2.49 --rate 0.44"""

MAX_HOSTS = 64
_PATH = re.compile(r"[.~]|.*[/$\s]|.*\.(log|out|err|txt|jsonl|json|csv)$", re.IGNORECASE | re.DOTALL)
# An ssh command, or HOST:PATH, which then gets an error that says so.
_HOST_ANYWAY = re.compile(r"\s*(\$ )?ssh(\s|://)|[\w.@-]+(:\d+)?:[~/]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="HOST|PATH", nargs="*", help="told apart as below")
    add_login_flags(parser)
    parser.add_argument(
        "-L",
        metavar="[LOCAL:]PORT",
        dest="forwards",
        action="append",
        default=[],
        help="forward a port of the pod to this machine's loopback",
    )
    add_figure_flags(parser, rate_for_each_host=True)
    add_theme_flag(parser)


def is_path(word: str) -> bool:
    return bool(_PATH.match(word)) and not _HOST_ANYWAY.match(word)


def run(flags: argparse.Namespace) -> int:
    paths = [word for word in flags.words if is_path(word)]
    hosts = [word for word in flags.words if not is_path(word)]
    rates = flags.rate or [None]
    if len(hosts) > MAX_HOSTS:
        raise UsageError(f"{len(hosts)} hosts are more than podmon's limit of {MAX_HOSTS}")
    if len(rates) not in (1, len(hosts)):
        raise UsageError(f"--rate is given {len(rates)} times; give it once, or once for each host in order")
    each = [load_settings(argparse.Namespace(**vars(flags) | {"rate": rate})) for rate in rates]
    targets = [target_of(word, flags) for word in hosts] or [_target_from_variables(flags, each[0], paths)]
    if len(targets) == 1:
        forwards = (*map(parse_forward, flags.forwards), *targets[0].forwards)
        return attach(replace(targets[0], forwards=forwards), paths, flags, each[0])
    if flags.forwards:
        raise UsageError("-L needs a single host; attach to that one alone")
    if len({target.label for target in targets}) < len(targets):
        raise UsageError("a host is named twice, which would count its rate twice; name it once")
    givens = [each[at % len(each)].given for at in range(len(targets))]
    pods = list(zip(ssh_hosts(targets, flags, each[0]), givens, strict=True))
    return _attach_several(pods, paths, each[0]) if has_screen() else _print_several(pods, paths)


def attach(target: Target, paths: Sequence[str], flags: argparse.Namespace, settings: Settings) -> int:
    [host] = ssh_hosts([target], flags, settings)
    with ExitStack() as stack:
        if has_screen():
            host.open_forwards()
            with preloading():
                stack.enter_context(connected(host, is_announced=True))
        elif any(forward.is_required for forward in target.forwards):
            raise UsageError(
                "-L lasts only while the dashboard is open, and there is no terminal; use `ssh -L`"
            )
        else:
            stack.enter_context(connected(host, is_announced=True))
        return show(host, paths, settings)


def _target_from_variables(flags: argparse.Namespace, settings: Settings, paths: Sequence[str]) -> Target:
    if not settings.pod_host:
        note = f" ({paths[0]} is taken for a path)" if paths else ""
        raise UsageError(f"no host given{note}; write `podmon attach HOST:PORT`, or set POD_SSH_HOST")
    try:
        target = target_of(settings.pod_host, flags)
        port = target.port or (parse_port(settings.pod_port.strip()) if settings.pod_port else None)
    except HostError as error:
        raise UsageError(f"in POD_SSH_HOST or POD_SSH_PORT, {error}") from None
    return replace(target, port=port, is_pod=True)


def _attach_several(pods: Sequence[tuple["SshHost", Given]], paths: Sequence[str], settings: Settings) -> int:
    themes = themes_of(settings)
    with ExitStack() as stack:
        for host, _ in pods:
            stack.callback(host.close)
            host.open_forwards()
            host.keep()
        return run_screen(Fleet(pods, paths), themes)


def _print_several(pods: Sequence[tuple["SshHost", Given]], paths: Sequence[str]) -> int:
    """Each host's status as soon as it is there."""

    results: queue.SimpleQueue[list[str] | Exception] = queue.SimpleQueue()

    def read(host: "SshHost", given: Given) -> None:
        try:
            with connected(host):
                results.put(status_reports(host, paths, given))
        except Exception as error:
            results.put(error)

    for pod in pods:
        threading.Thread(target=read, args=pod, daemon=True).start()
    code = 0
    for _ in pods:
        result = results.get()
        if isinstance(result, HostError | UsageError):
            complain(result)
            code = 2
        elif isinstance(result, Exception):
            raise result
        else:
            print_reports([*result, ""])
            sys.stdout.flush()
    return code
