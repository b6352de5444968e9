"""Every metric: a list, and a large chart of the one under the cursor."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import OptionList

from ..runs import units
from .charts import large_chart
from .ink import Line, boxed
from .keys import BACK, HELP, LOG_SCALE, QUIT, SMOOTH, Key
from .page import Page
from .pane import SlowPane, podmon_of
from .scene import Scene


class MetricsPage(Page):
    KEYS = (
        BACK,
        Key("↑↓", "", "choose"),
        Key("enter", "", "show on the dashboard"),
        SMOOTH,
        LOG_SCALE,
        QUIT,
        HELP,
    )

    _names: tuple[str, ...] = ()
    _current: str | None = None

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            yield OptionList(markup=False)
            yield SlowPane(self._draw_chart, classes="fill")

    def redraw(self) -> None:
        scene = podmon_of(self).scene
        names = tuple(scene.snapshot.run.curves) if scene else ()
        if scene and names != self._names:
            self._names, current = names, self._current or scene.view.metric
            options = self.query_one(OptionList)
            options.set_options(
                Text(units.metric_name(name), no_wrap=True, overflow="ellipsis") for name in names
            )
            options.highlighted = names.index(current) if current in names else 0
        super().redraw()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index < len(self._names):
            self._current = self._names[event.option_index]
            self.query_one(SlowPane).forget()
            self.redraw()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._names):
            podmon_of(self).enlarge(self._names[event.option_index])

    def _draw_chart(self, scene: Scene, width: int, height: int) -> list[Line]:
        if self._current in scene.snapshot.run.curves:
            return large_chart(scene, self._current, width, height)
        return boxed([("no metrics yet", "dim")], [], width, height)
