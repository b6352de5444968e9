"""What the screens of a run share: the title above, the keys below, and redrawing."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from .headline import draw_title
from .keys import BACK, EVERYWHERE, TO_PODS, Key, footer
from .pane import Draw, Pane, Sheet, podmon_of, strip_of


class Footer(Widget):
    ALLOW_SELECT = False

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._keys = keys

    def render_line(self, y: int) -> Strip:
        app = podmon_of(self)
        is_dashboard = self._keys is EVERYWHERE
        keys = (TO_PODS, *self._keys) if is_dashboard and app.pods else self._keys
        return strip_of(footer(keys, self.size.width), self.size.width, app.palette)


class Redrawn(Screen[None]):
    """A screen that shows the newest update, as opposed to a dialog above it."""

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        for sheet in self.query(Sheet):
            sheet.redraw()


class Page(Redrawn):
    KEYS: ClassVar[Sequence[Key]] = (BACK, *EVERYWHERE)

    def compose(self) -> ComposeResult:
        yield Pane(draw_title)
        yield from self.compose_body()
        yield Footer(self.KEYS)

    def compose_body(self) -> ComposeResult:
        yield from ()


class ScrollingPage(Page):
    def __init__(self, draw: Draw) -> None:
        super().__init__()
        self._draw = draw

    def compose_body(self) -> ComposeResult:
        with VerticalScroll():
            yield Pane(self._draw)
