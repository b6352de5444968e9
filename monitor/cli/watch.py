"""`podmon watch`, the default command."""

import argparse
import os
import signal
import stat
import sys
from collections.abc import Sequence

from ..hosts import STDIN, Host
from ..hosts.local import LocalHost
from ..live.loop import Loop
from .errors import UsageError
from .paths import checked_kind
from .settings import Settings, add_figure_flags, add_theme_flag, load_settings
from .status import print_status

HELP = "show the dashboard (the default command)"
# A repaint waits for the interpreter lock many times while history or charts are busy.
_SWITCH_INTERVAL = 0.001


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="a log, which need not exist yet; a folder to search (default: .); or - for standard input",
    )
    add_figure_flags(parser)
    add_theme_flag(parser)


def run(flags: argparse.Namespace) -> int:
    settings = load_settings(flags)
    if not sys.stdout.isatty():
        return show(LocalHost(), flags.paths or ["."], settings)
    paths = [STDIN if path == "/dev/stdin" else path for path in flags.paths] or [
        STDIN if _is_piped() else "."
    ]
    if STDIN in paths and os.isatty(0):
        raise UsageError("nothing is piped in; try `tail -n +1 -f train.log | podmon -`")
    return show(LocalHost(stdin=os.dup(0) if STDIN in paths else 0), paths, settings)


def show(host: Host, paths: Sequence[str], settings: Settings) -> int:
    """The dashboard or, where there is no terminal to draw on, the status."""
    from ..tui.themes import ThemeError, load_themes

    try:
        themes = load_themes(settings.theme_folder, settings.theme)
    except ThemeError as error:
        raise UsageError(str(error)) from None
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        print_status(host, paths, settings.given)
        return 0
    for path in paths:
        checked_kind(host, path, may_be_missing=len(paths) == 1)
    _take_keyboard()

    from ..tui.app import Podmon

    sys.setswitchinterval(_SWITCH_INTERVAL)
    loop = Loop(host, paths, settings.given)
    app = Podmon(loop, themes)
    # By default this would leave the terminal in raw mode, on its alternate screen.
    signal.signal(signal.SIGTERM, lambda number, _: app.exit(return_code=128 + number))
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda number, _: _leave(loop, 128 + number))
    try:
        app.run()
    finally:
        loop.close()
    return app.return_code or 0


def _leave(loop: Loop, code: int) -> None:
    """The terminal is gone. Textual's orderly exit would write to it, and can hang there."""
    loop.close()
    os._exit(code)


def _is_piped() -> bool:
    mode = os.fstat(0).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def _take_keyboard() -> None:
    """With the log on standard input, keys must come from the terminal itself."""
    if os.isatty(0):
        return
    try:
        terminal = os.open("CONIN$" if sys.platform == "win32" else os.ttyname(1), os.O_RDWR)
    except OSError as error:
        raise UsageError(
            f"cannot read keys from the terminal ({error.strerror}); use `podmon status`"
        ) from None
    os.dup2(terminal, 0)
    os.close(terminal)
