"""Run the app on prepared updates."""

import asyncio
import time
from pathlib import Path

from podmon.tui.app import Podmon
from podmon.tui.pane import SlowPane
from podmon.tui.themes import load_themes

SMALL, LARGE = (80, 24), (200, 50)


class Prepared:
    """A Source that hands over what a test gives it, and notes the requests."""

    def __init__(self, update):
        self.update, self.requests = update, []

    def start(self, notify):
        self._notify = notify
        notify()

    def send(self, update):
        self.update = update
        self._notify()

    def take(self):
        return self.update

    def choose(self, choice):
        self.requests.append(choice)

    def browse(self):
        self.requests.append("browse")

    def select(self, pod):
        self.selected = pod

    def set_price(self, **price):
        self.requests.append(price)


def app_of(source, theme="dark", folder=Path("no such folder")):
    return Podmon(source if isinstance(source, Prepared) else Prepared(source), load_themes(folder, theme))


async def settle(pilot, *keys):
    """Press keys, then wait until every chart on the screen is drawn."""
    deadline = time.monotonic() + 30
    for key in (*keys, None):
        while True:
            await pilot.pause()
            if all(pane.is_current for pane in pilot.app.screen.query(SlowPane)):
                break
            assert time.monotonic() < deadline, "the charts were never drawn"
        if key:
            await pilot.press(key)
    for field in pilot.app.screen.query("Input"):
        field.cursor_blink = False
    await pilot.pause()


def text_of(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def drive(app, script, size=SMALL):
    async def run():
        async with app.run_test(size=size) as pilot:
            await settle(pilot)
            return await script(pilot)

    return asyncio.run(run())


def screen_after(app, *keys, size=SMALL):
    async def script(pilot):
        await settle(pilot, *keys)
        return text_of(app)

    return drive(app, script, size)
