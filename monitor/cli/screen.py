"""Put a Source on the terminal, and leave the terminal as it was."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from ..hosts import Host, Remote
from ..live.fleet import Fleet
from ..live.loop import Loop
from .errors import UsageError
from .paths import checked_kind
from .settings import Settings
from .status import print_reports, status_reports

if TYPE_CHECKING:
    from ..tui.themes import Themes

# A repaint waits for the interpreter lock many times while history or charts are busy.
_SWITCH_INTERVAL = 0.001


def has_screen() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def preloading() -> Iterator[None]:
    """Import the screen's libraries in the time that connecting spends waiting."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    importer = threading.Thread(target=import_module, args=("..tui.app", __package__), name="preload")
    importer.start()
    try:
        yield
    finally:
        importer.join()  # two threads within one cycle of imports can see half a module


def themes_of(settings: Settings) -> "Themes":
    from ..tui.themes import ThemeError, load_themes

    try:
        return load_themes(settings.home / "themes", settings.theme)
    except ThemeError as error:
        raise UsageError(str(error)) from None


def show(host: Host, paths: Sequence[str], settings: Settings) -> int:
    """The dashboard or, where there is no terminal to draw on, the status."""
    themes = themes_of(settings)
    if not has_screen():
        print_reports(status_reports(host, paths, settings.given))
        return 0
    for path in paths:
        checked_kind(host, path, may_be_missing=len(paths) == 1 and not isinstance(host, Remote))
    loop = Loop(host, paths, settings.given)
    if isinstance(host, Remote):
        loop.begin()
    return run_screen(loop, themes)


def run_screen(source: Loop | Fleet, themes: "Themes") -> int:
    _take_keyboard()

    from ..tui.app import Podmon

    sys.setswitchinterval(_SWITCH_INTERVAL)
    app = Podmon(source, themes)
    # By default this would leave the terminal in raw mode, on its alternate screen.
    signal.signal(signal.SIGTERM, lambda number, _: app.exit(return_code=128 + number))
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda number, _: _leave(source, 128 + number))
    try:
        app.run()
    finally:
        source.close()
    return app.return_code or 0


def _leave(source: Loop | Fleet, code: int) -> None:
    """The terminal is gone. Textual's orderly exit would write to it, and can hang there."""
    source.close()
    os._exit(code)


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
