"""The application: wiring between the Source, the keys and the screens."""

import os
from dataclasses import replace
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from ..live.loop import Choice, Choices, Source
from ..live.snapshot import Snapshot
from .dashboard import Dashboard
from .events import draw_event_page
from .gpus import draw_gpu_page
from .help import draw_help
from .keys import BACK, EVERYWHERE, bindings
from .page import Page, ScrollingPage
from .palette import Palette, textual_theme
from .scene import SMOOTHING, Scene, View, is_roomy
from .themes import Themes


class Podmon(App[None]):
    TITLE = "podmon"
    CSS_PATH = "podmon.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        *bindings((*EVERYWHERE, BACK)),
    ]

    class News(Message):
        """The Source has something to take."""

    def __init__(self, source: Source, themes: Themes) -> None:
        if not os.environ.get("NO_COLOR"):  # by that convention an empty value means nothing; Textual differs
            os.environ.pop("NO_COLOR", None)
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self._source, self._choice_of_themes = source, themes
        self._snapshot: Snapshot | None = None
        self._view = View()
        self._page = ""
        self._has_chosen = False
        self.animation_level = "none"
        for theme in themes.themes:
            self.register_theme(textual_theme(theme))
        self._use_theme(themes.chosen)

    @property
    def scene(self) -> Scene | None:
        return None if self._snapshot is None else Scene(self._snapshot, self._view, is_roomy(*self.size))

    def get_default_screen(self) -> Screen[None]:
        return Dashboard()

    def on_mount(self) -> None:
        self._source.start(self._post_news)
        for problem in self._choice_of_themes.problems:
            self.notify(problem, title="theme left out", severity="warning", markup=False)

    def on_resize(self) -> None:
        self.call_after_refresh(self._redraw)

    def on_podmon_news(self) -> None:
        update = self._source.take()
        if isinstance(update, Choices):
            self._offer(update)
        elif update is not None:
            if self._snapshot is None and len(self.screen_stack) > 1:  # the awaited run has appeared
                self.pop_screen()
            self._snapshot = update
            self._redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_free = self._snapshot is not None and isinstance(self.screen, Page)
        return is_free or action not in ("page", "rate")

    async def action_page(self, name: str) -> None:
        """A page's own key closes it again."""
        if self._page:
            await self.pop_screen()
        self._page = "" if name == self._page else name
        if self._page:
            await self.push_screen(_page(name))

    def action_smooth(self) -> None:
        self._change_view(replace(self._view, smoothing=(self._view.smoothing + 1) % len(SMOOTHING)))

    def action_log_scale(self) -> None:
        self._change_view(replace(self._view, log_scale=not self._view.log_scale))

    def action_full_range(self) -> None:
        self._change_view(replace(self._view, full_range=not self._view.full_range))

    def action_next_theme(self) -> None:
        self._use_theme((self._theme_number + 1) % len(self._choice_of_themes.themes))
        for screen in self.screen_stack:
            for widget in screen.query("*"):
                widget.refresh()

    async def action_rate(self) -> None:
        from .rate import Price, RateDialog

        def use(price: Price | None) -> None:
            if price is not None:
                self._source.set_price(rate=price.rate, kwh_price=price.kwh_price)

        assert self._snapshot is not None
        await self.push_screen(RateDialog(self._snapshot.given), use)

    def enlarge(self, metric: str) -> None:
        self._view = replace(self._view, metric=metric)
        self.call_next(self.action_page, "")

    def _post_news(self) -> None:
        self.post_message(self.News())

    def _use_theme(self, number: int) -> None:
        theme = self._choice_of_themes.themes[number]
        self._theme_number, self.palette = number, Palette(theme, no_color=self.no_color)
        self.theme = "ansi-dark" if self.no_color else textual_theme(theme).name

    def _change_view(self, view: View) -> None:
        self._view = view
        self._redraw()

    def _redraw(self) -> None:
        page = next((each for each in reversed(self.screen_stack) if isinstance(each, Page)), None)
        if page is not None and page.is_mounted:
            page.redraw()

    def _offer(self, choices: Choices) -> None:
        from .picker import Picker

        def use(choice: Choice | None) -> None:
            if choice is not None:
                self._has_chosen = True
                self._source.choose(choice)

        if isinstance(self.screen, Picker):
            self.screen.show(choices)
        elif not self._has_chosen or self._snapshot is not None:  # else: a search that was already under way
            while len(self.screen_stack) > 1:
                self.pop_screen()
            self._snapshot, self._page, self._has_chosen = None, "", False
            self.push_screen(Picker(choices), use)


def _page(name: str) -> Page:
    """Pages with heavy widgets are imported when first opened, to keep the start quick."""
    if name == "log":
        from .logview import LogPage

        return LogPage()
    if name == "metrics":
        from .metrics import MetricsPage

        return MetricsPage()
    return ScrollingPage({"help": draw_help, "gpus": draw_gpu_page, "events": draw_event_page}[name])
