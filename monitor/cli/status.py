"""`podmon status`."""

import argparse
import json
import sys
from collections.abc import Sequence

from ..hosts import STDIN, Host, Remote
from ..live.once import read_once
from ..live.search import search
from ..runs.figures import Given
from .errors import UsageError, complain
from .paths import checked_kind, located, unreadable
from .remote import add_host_flag, chosen_host
from .report import as_json, as_text
from .settings import add_figure_flags, load_settings

HELP = "print a run's state once"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        metavar="PATH",
        nargs="?",
        help="a log, - for standard input, or a folder to search (default: this one, or all of a pod)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    add_figure_flags(parser)
    add_host_flag(parser)


def run(flags: argparse.Namespace) -> int:
    settings = load_settings(flags)
    with chosen_host(flags, settings) as host:
        paths = [flags.path] if flags.path is not None else [] if isinstance(host, Remote) else ["."]
        print_reports(status_reports(host, paths, settings.given, is_json=flags.json))
    return 0


def status_reports(host: Host, paths: Sequence[str], given: Given, *, is_json: bool = False) -> list[str]:
    """With no paths, of the run that a search of the whole host finds."""
    reports = []
    for path in [_log_at(host, each) for each in paths] or [_best(host, None)]:
        snapshot = read_once(host, path, given)
        if snapshot.log.problem or snapshot.log.is_missing:
            raise unreadable(host, path, snapshot.log.problem or "it is gone")
        reports.append(
            json.dumps(as_json(snapshot), indent=2, allow_nan=False) if is_json else as_text(snapshot)
        )
    return reports


def print_reports(reports: Sequence[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print("\n\n".join(reports).removesuffix("\n").encode(encoding, "replace").decode(encoding))


def _log_at(host: Host, path: str) -> str:
    kind = checked_kind(host, path)
    if path == STDIN and sys.stdin is not None and sys.stdin.isatty():
        raise UsageError("nothing is piped in; try `cat train.log | podmon status -`")
    return _best(host, path) if kind == "folder" else path


def _best(host: Host, folder: str | None) -> str:
    found = (
        host.find(folder) if folder else [each for each in search(host, []) if each.format or each.is_live]
    )
    if not found:
        where = f"below {located(host, folder)}" if folder else f"on {host.label}"
        demo = "" if isinstance(host, Remote) else ", or try `podmon demo`"
        raise UsageError(f"no training log found {where}; name the file{demo}")
    if len(found) > 1:
        complain(f"{len(found)} logs found; showing the newest, {found[0].path}")
    return found[0].path
