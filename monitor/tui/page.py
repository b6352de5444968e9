"""What the screens of a run share: the title above, the keys below, and redrawing."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from .headline import draw_title
from .keys import BACK, EVERYWHERE, Key, footer
from .pane import Draw, Pane, podmon_of, strip_of


class Footer(Widget):
    ALLOW_SELECT = False

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._keys = keys

    def render_line(self, y: int) -> Strip:
        return strip_of(footer(self._keys, self.size.width), self.size.width, podmon_of(self).palette)


class Page(Screen[None]):
    KEYS: ClassVar[Sequence[Key]] = (BACK, *EVERYWHERE)

    def compose(self) -> ComposeResult:
        yield Pane(draw_title)
        yield from self.compose_body()
        yield Footer(self.KEYS)

    def compose_body(self) -> ComposeResult:
        yield from ()

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        for pane in self.query(Pane):
            pane.redraw()


class ScrollingPage(Page):
    def __init__(self, draw: Draw) -> None:
        super().__init__()
        self._draw = draw

    def compose_body(self) -> ComposeResult:
        with VerticalScroll():
            yield Pane(self._draw)
