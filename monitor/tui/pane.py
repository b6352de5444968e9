"""Widgets that show what a drawing function makes of the current Scene."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from .ink import Line, fit
from .palette import Palette
from .scene import Scene

if TYPE_CHECKING:
    from .app import Podmon

Draw = Callable[[Scene, int, int], list[Line]]

_REST = 8  # a slow pane rests this many times as long as it drew
_SHORTEST_REST = 0.01  # a timer needs a delay above zero
_LONGEST_REST = 2.0


def podmon_of(widget: Widget) -> "Podmon":
    return cast("Podmon", widget.app)


def strip_of(line: Line, width: int, palette: Palette) -> Strip:
    return Strip([Segment(text, palette.style(role)) for text, role in fit(line, width) if text], width)


class Sheet(Widget):
    """As tall as its lines, unless the stylesheet's `fill` class stretches it. Repaints only changed rows."""

    ALLOW_SELECT = False

    def __init__(self, lines_for: Callable[[int, int], list[Line]], *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._lines_for = lines_for
        self._lines: list[Line] = []

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.size.width:
            self._show(self._lines_for(*self.size))

    def render_line(self, y: int) -> Strip:
        return strip_of(
            self._lines[y] if y < len(self._lines) else [], self.size.width, podmon_of(self).palette
        )

    def _show(self, lines: list[Line]) -> None:
        before, self._lines = self._lines, lines
        if len(lines) != len(before):
            if not self.has_class("fill"):
                self.styles.height = len(lines)
            self.refresh()
        elif changed := [
            Region(0, y, self.size.width, 1) for y, line in enumerate(lines) if line != before[y]
        ]:
            self.refresh(*changed)


class Pane(Sheet):
    """A Sheet that draws the current Scene. While there is none, it stays as it is."""

    def __init__(self, draw: Draw, *, classes: str | None = None) -> None:
        super().__init__(self._of_scene, classes=classes)
        self._draw = draw

    def _of_scene(self, width: int, height: int) -> list[Line]:
        scene = podmon_of(self).scene
        return self._lines if scene is None else self._draw(scene, width, height)


class SlowPane(Pane):
    """For charts: draws on a thread, and only when a curve changed, so that no key or number waits."""

    _is_drawing = False
    _rest: Timer | None = None
    _drawn_view: object = None
    _drawn_data: object = None
    _drawn_run: tuple[str, str] | None = None

    @property
    def is_current(self) -> bool:
        scene = podmon_of(self).scene
        return not self._is_drawing and (
            scene is None or not self.display or (self._drawn_view, self._drawn_data) == self._inputs(scene)
        )

    def redraw(self) -> None:
        scene = podmon_of(self).scene
        if self._is_drawing or scene is None or not self.size.width or self.is_current:
            return
        # Only new data waits for the rest to end: a key or a resize does not.
        if self._rest is None or self._drawn_view != self._inputs(scene)[0]:
            if self._drawn_run not in (None, (scene.snapshot.host, scene.snapshot.log.path)):
                self._show([])  # never one run's curve under another's name
            self._is_drawing = True
            self.call_after_refresh(self._begin)

    def forget(self) -> None:
        """Something outside the Scene has changed the picture."""
        self._drawn_view = None

    def _inputs(self, scene: Scene) -> tuple[object, object]:
        """An unchanged metric keeps its Curve, so comparing these costs next to nothing."""
        snapshot = scene.snapshot
        view = (scene.view, scene.is_roomy, self.size, snapshot.host, snapshot.log.path)
        return view, snapshot.run.curves or snapshot.log

    def _begin(self) -> None:
        scene, size = podmon_of(self).scene, self.size
        if scene is None:
            self._is_drawing = False
            return
        self._drawn_view, self._drawn_data = self._inputs(scene)
        self._drawn_run = (scene.snapshot.host, scene.snapshot.log.path)

        def work() -> None:
            began = time.thread_time()
            lines = self._draw(scene, *size)
            self.call_later(self._finish, lines, time.thread_time() - began)

        self.run_worker(work, thread=True)

    def _finish(self, lines: list[Line], seconds: float) -> None:
        self._show(lines)
        if self._rest is not None:
            self._rest.stop()
        self._is_drawing = False
        self._rest = self.set_timer(min(_LONGEST_REST, max(_SHORTEST_REST, _REST * seconds)), self._wake)
        self.redraw()

    def _wake(self) -> None:
        self._rest = None
        self.redraw()
