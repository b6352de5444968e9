"""`podmon watch`, the default command."""

import argparse
import os
import stat
import sys

from ..hosts import STDIN
from ..hosts.local import LocalHost
from .attach import attach
from .errors import UsageError
from .remote import add_host_flag, refuse_login_flags, target_of
from .screen import show
from .settings import add_figure_flags, add_theme_flag, load_settings

HELP = "show the dashboard (the default command)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="a log, which need not exist yet; a folder to search (default: .); or - for standard input",
    )
    add_figure_flags(parser)
    add_theme_flag(parser)
    add_host_flag(parser)


def run(flags: argparse.Namespace) -> int:
    settings = load_settings(flags)
    if flags.host is not None:
        return attach(target_of(flags.host, flags), flags.paths, flags, settings)
    refuse_login_flags(flags)
    if not sys.stdout.isatty():
        return show(LocalHost(), flags.paths or ["."], settings)
    paths = [STDIN if path == "/dev/stdin" else path for path in flags.paths] or [
        STDIN if _is_piped() else "."
    ]
    if STDIN in paths and os.isatty(0):
        raise UsageError("nothing is piped in; try `tail -n +1 -f train.log | podmon -`")
    return show(LocalHost(stdin=os.dup(0) if STDIN in paths else 0), paths, settings)


def _is_piped() -> bool:
    mode = os.fstat(0).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)
