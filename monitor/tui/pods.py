"""The screen for several pods: their table and, where there is room, the selected one's charts."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from .charts import draw_charts
from .ink import Line
from .keys import CONNECT, QUIT, RATE, THEME, Key, bindings
from .page import Footer, Redrawn
from .pane import Sheet, SlowPane, podmon_of
from .pod_rows import draw_table, draw_title

_FRAME_LINES = 3  # the title and the footer
_LEAST_CHART = 8


class PodTable(Redrawn):
    # With priority, as the app's keys have: else one of those could overtake a move, and hit the wrong pod.
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        (Key("up", "app.select(-1)", ""), Key("down", "app.select(1)", ""), Key("enter", "app.enter_pod", ""))
    )

    def __init__(self) -> None:
        super().__init__()
        self._charts = SlowPane(draw_charts, classes="fill")

    def compose(self) -> ComposeResult:
        yield Sheet(self._draw)
        yield self._charts
        yield Footer((Key("↑↓", "", "choose"), Key("enter", "", "open"), RATE, CONNECT, THEME, QUIT))

    def _draw(self, width: int, height: int) -> list[Line]:
        app = podmon_of(self)
        assert app.pods is not None
        room = self.size.height - _FRAME_LINES
        table = draw_table(app.pods, app.selected, width, room)
        self._charts.display = app.scene is not None and room - len(table) - 1 >= _LEAST_CHART
        return [*draw_title(app.pods, width), *table, []]

    def on_resize(self) -> None:
        self.redraw()
