"""`podmon status`."""

import argparse
import json
import sys
from collections.abc import Sequence

from ..hosts import STDIN, Host
from ..hosts.local import LocalHost
from ..live.once import read_once
from ..logs.text import plain
from ..runs.figures import Given
from .errors import UsageError
from .paths import checked_kind, unreadable
from .report import as_json, as_text
from .settings import add_figure_flags, load_settings

HELP = "print a run's state once"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        metavar="PATH",
        nargs="?",
        default=".",
        help="a log, - for standard input, or a folder to search",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    add_figure_flags(parser)


def run(flags: argparse.Namespace) -> int:
    print_status(LocalHost(), [flags.path], load_settings(flags).given, is_json=flags.json)
    return 0


def print_status(host: Host, paths: Sequence[str], given: Given, *, is_json: bool = False) -> None:
    reports = []
    for path in [_log_at(host, each) for each in paths]:
        snapshot = read_once(host, path, given)
        if snapshot.log.problem or snapshot.log.is_missing:
            raise unreadable(path, snapshot.log.problem or "it is gone")
        reports.append(
            json.dumps(as_json(snapshot), indent=2, allow_nan=False) if is_json else as_text(snapshot)
        )
    encoding = sys.stdout.encoding or "utf-8"
    print("\n\n".join(reports).encode(encoding, "replace").decode(encoding))


def _log_at(host: Host, path: str) -> str:
    kind = checked_kind(host, path)
    if path == STDIN and sys.stdin is not None and sys.stdin.isatty():
        raise UsageError("nothing is piped in; try `cat train.log | podmon status -`")
    if kind != "folder":
        return path
    found = host.find(path)
    if not found:
        raise UsageError(f"no training log found below {path}; name the file, or try `podmon demo`")
    if len(found) > 1:
        print(f"podmon: {len(found)} logs found; showing the newest, {plain(found[0].path)}", file=sys.stderr)
    return found[0].path
