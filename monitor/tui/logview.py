"""The log's own text, with search. It follows the end until the user scrolls away."""

import re
from bisect import bisect_left, bisect_right

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Input

from ..live.snapshot import Lines
from ..runs import units
from .ink import Line, gap, spread, width_of
from .keys import BACK, HELP, QUIT, Key, bindings
from .page import Page
from .pane import Pane, podmon_of, strip_of
from .scene import Scene

_OWN_KEYS = (
    Key("escape", "back", "back", shown_as="esc"),
    Key("slash", "search", "search", shown_as="/"),
    Key("n", "match(1)", "next"),
    Key("N", "match(-1)", "previous"),
    Key("home", "", "start"),
    Key("end", "", "follow"),
)


class LogText(ScrollView, can_focus=True):
    """Lines are numbered from the log's start, so that a position survives old lines being dropped."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.lines = Lines()
        self.pattern: re.Pattern[str] | None = None
        self.matches: list[int] = []
        self.current: int | None = None
        self._searched = 0
        self._widest = 0

    @property
    def is_following(self) -> bool:
        return self.scroll_target_y >= self.max_scroll_y and self.current is None

    def show(self, lines: Lines) -> None:
        follow, before, self.lines = self.is_following, self.lines, lines
        if lines.source is not before.source:  # another file, or the whole of it in place of its tail
            self.matches, self.current, self._searched, follow = [], None, 0, True
        self._find_more()
        self.virtual_size = Size(self._widest, len(lines))
        y = len(lines) if follow else self.scroll_target_y - (lines.dropped - before.dropped)
        self.scroll_to(y=y, animate=False, immediate=True, force=True)
        self.refresh()

    def search(self, text: str) -> None:
        """Literal text, in any case. Goes to the nearest match above the bottom of the view."""
        self.pattern = re.compile(re.escape(text), re.IGNORECASE) if text else None
        self.matches, self.current, self._searched = [], None, 0
        self._find_more()
        self.go_to_match(-1)
        self.refresh()

    def go_to_match(self, direction: int) -> None:
        if not self.matches:
            return
        top, height = self.lines.dropped + round(self.scroll_target_y), self.size.height
        here = self.current if self.current is not None else top + height if direction < 0 else top - 1
        at = bisect_right(self.matches, here) if direction > 0 else bisect_left(self.matches, here) - 1
        self.current = self.matches[at % len(self.matches)]
        line = self.lines[self.current - self.lines.dropped]
        found = self.pattern and self.pattern.search(line)
        end = cell_len(line[: found.end()]) if found else 0
        self._widen(cell_len(line))
        x = 0 if end < self.size.width - 2 else end - self.size.width // 2
        self.scroll_to(
            x, self.current - self.lines.dropped - height // 2, animate=False, immediate=True, force=True
        )
        self.refresh()

    def action_scroll_end(self) -> None:
        self.current = None
        self.scroll_to(0, len(self.lines), animate=False, immediate=True)
        self.refresh()

    def on_resize(self, event: object) -> None:
        self.show(self.lines)

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line: Line = [gap(1)]
        if top + y < len(self.lines):
            text, start = self.lines[top + y], 0
            role = "warning reverse" if self.lines.dropped + top + y == self.current else "accent reverse"
            for found in self.pattern.finditer(text) if self.pattern else ():
                line += [(text[start : found.start()], ""), (found[0], role)]
                start = found.end()
            line.append((text[start:], ""))
        right = left + self.size.width
        if width_of(line) > self._widest:
            self.call_later(self._widen, width_of(line))
        return strip_of(line, max(right, width_of(line)), podmon_of(self).palette).crop(left, right)

    def _widen(self, width: int) -> None:
        follow, self._widest = self.is_following, max(self._widest, width + 1)
        self.virtual_size = Size(self._widest, len(self.lines))
        if follow:
            self.scroll_end(animate=False, x_axis=False)

    def _find_more(self) -> None:
        """Search the lines that are new, and again the last one, which may have been unfinished."""
        if self.pattern is None:
            return
        first, end = self.lines.dropped, self.lines.dropped + len(self.lines)
        start = max(first, min(self._searched, end) - 1)
        kept = self.matches[bisect_left(self.matches, first) : bisect_left(self.matches, start)]
        search = self.pattern.search
        self.matches = kept + [at for at in range(start, end) if search(self.lines[at - first])]
        self._searched = end


class LogPage(Page):
    KEYS = (*_OWN_KEYS, QUIT, HELP)
    BINDINGS = bindings(_OWN_KEYS)
    AUTO_FOCUS = "LogText"

    def compose_body(self) -> ComposeResult:
        self._text = LogText()
        yield self._text
        yield Pane(self._draw_position)
        yield Input(placeholder="search, in any case", max_length=200, compact=True)

    def on_mount(self) -> None:
        self.watch(self._text, "scroll_y", lambda: Page.redraw(self))

    def redraw(self) -> None:
        if scene := podmon_of(self).scene:
            self._text.show(scene.snapshot.log.lines)
        super().redraw()

    def action_search(self) -> None:
        self.add_class("searching")
        self.set_focus(self.query_one(Input))

    def action_match(self, direction: int) -> None:
        self._text.go_to_match(direction)
        self.redraw()

    async def action_back(self) -> None:
        if self.has_class("searching"):
            self._close_search()
        else:
            await self.run_action(BACK.action)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._close_search()
        self._text.search(event.value)
        self.redraw()

    def _close_search(self) -> None:
        self.remove_class("searching")
        self.set_focus(self._text)

    def _draw_position(self, scene: Scene, width: int, height: int) -> list[Line]:
        text = self._text
        found: Line = []
        if text.pattern is not None:
            count = len(text.matches)
            place = "" if text.current is None else f"{bisect_right(text.matches, text.current):,} of "
            found = [
                (
                    f" {place}{count:,} matching {'line' if count == 1 else 'lines'}",
                    "accent" if count else "warning",
                )
            ]
        size = units.plural(len(text.lines), "line")
        if text.lines.dropped or scene.snapshot.log.is_preview:
            size = f"the last {size}"
        state = ("following", "good") if text.is_following else ("paused", "warning")
        return [spread(found, [(f"{size}  ", "dim"), state, gap(1)], width)]
