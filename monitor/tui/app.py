"""The application: wiring between the Source, the keys and the screens."""

import os
from dataclasses import replace
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from ..live.snapshot import Link, Snapshot
from ..live.source import Choice, Choices, Pods, Source
from .dashboard import Dashboard
from .events import draw_event_page
from .gpus import draw_gpu_page
from .help import draw_help
from .keys import BACK, CONNECT, EVERYWHERE, bindings
from .page import Page, Redrawn, ScrollingPage
from .palette import Palette, textual_theme
from .scene import SMOOTHING, Scene, View, is_roomy
from .themes import Themes


class Podmon(App[None]):
    TITLE = "podmon"
    CSS_PATH = "podmon.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        *bindings((*EVERYWHERE, BACK, CONNECT)),
    ]

    class News(Message):
        """The Source has something to take."""

    def __init__(self, source: Source, themes: Themes) -> None:
        if not os.environ.get("NO_COLOR"):  # by that convention an empty value means nothing; Textual differs
            os.environ.pop("NO_COLOR", None)
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self._source, self._choice_of_themes = source, themes
        self.pods: Pods | None = None
        self.selected = 0
        self._is_at_table = True  # if there are several pods
        self._update: Snapshot | Choices | None = None  # of the selected one
        self._cover: Redrawn | None = None  # the table or the picker, above the dashboard
        self._view = View()
        self._page = ""
        self.animation_level = "none"
        for theme in themes.themes:
            self.register_theme(textual_theme(theme))
        self._use_theme(themes.chosen)

    @property
    def scene(self) -> Scene | None:
        update = self._update
        return Scene(update, self._view, is_roomy(*self.size)) if isinstance(update, Snapshot) else None

    @property
    def _link(self) -> Link | None:
        return self._update.link if self._update else None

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
        if isinstance(update, Pods):
            self.pods, update = update, update.pods[self.selected].update
        if update is not None:
            self._show(update)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_on_page = self.scene is not None and isinstance(self.screen, Page)
        if action == "rate":
            return is_on_page or (self.pods is not None and self.screen is self._cover)
        return is_on_page or action not in ("page", "browse")

    async def action_back(self) -> None:
        if self._page:
            await self.action_page("")
        elif isinstance(self._update, Choices) and self._update.can_go_back:
            self._source.choose(None)
        elif self.pods is not None:
            self._is_at_table = True
            self.action_select(0)

    def action_select(self, step: int) -> None:
        assert self.pods is not None
        self.selected = (self.selected + step) % len(self.pods.pods)
        self._source.select(self.selected)
        self._show(self.pods.pods[self.selected].update)

    async def action_enter_pod(self) -> None:
        if self._link is not None and self._link.question is not None:
            await self.action_connect()
        else:
            self._is_at_table = False
            self.action_select(0)

    def action_browse(self) -> None:
        self._source.browse()

    def choose(self, choice: Choice) -> None:
        self._source.choose(choice)

    async def action_connect(self) -> None:
        from .question import QuestionDialog

        question = self._link.question if self._link else None
        if question is None:
            self._source.retry()
            return

        def use(answer: str | None) -> None:
            if answer is not None:
                self._source.answer(question, answer)

        await self.push_screen(QuestionDialog(question), use)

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

        if self.pods is not None:
            pod = self.pods.pods[self.selected]
            await self.push_screen(RateDialog(pod.given, pod.update.host), use)
        elif self.scene is not None:
            await self.push_screen(RateDialog(self.scene.snapshot.given), use)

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
        page = next((each for each in reversed(self.screen_stack) if isinstance(each, Redrawn)), None)
        if page is not None and page.is_mounted:
            page.redraw()

    def _show(self, update: Snapshot | Choices) -> None:
        self._update = update
        if self.pods is not None and self._is_at_table:
            from .pods import PodTable

            if not isinstance(self._cover, PodTable):
                self._change_cover(PodTable())
        elif isinstance(update, Choices):
            from .picker import Picker

            if isinstance(self._cover, Picker):
                self._cover.show(update)
            else:
                self._change_cover(Picker(update))
        elif self._cover is not None:
            self._change_cover(None)
        self._redraw()

    def _change_cover(self, cover: Redrawn | None) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self._cover, self._page = cover, ""
        if cover is not None:
            self.push_screen(cover)


def _page(name: str) -> Page:
    """Pages with heavy widgets are imported when first opened, to keep the start quick."""
    if name == "log":
        from .logview import LogPage

        return LogPage()
    if name == "metrics":
        from .metrics import MetricsPage

        return MetricsPage()
    return ScrollingPage({"help": draw_help, "gpus": draw_gpu_page, "events": draw_event_page}[name])
