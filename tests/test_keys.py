"""What the keys do."""

import pytest

from podmon.hosts import Found
from podmon.live.source import Choice, Choices
from podmon.runs.hardware import GpuSample
from podmon.tui import pane
from podmon.tui.themes import BUNDLED, load_themes
from support import logs
from support.hosts import Bench, h100
from support.screens import Prepared, app_of, drive, screen_after, settle, text_of

NUMBERED = "".join(f"line {number} {'needle' if number % 100 == 0 else ''}\n" for number in range(1, 351))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "log", logs.training_log(300, spike=0))


@pytest.mark.parametrize(
    ("typed", "requests"),
    [
        ("2.49", [{"rate": 2.49, "kwh_price": None}]),
        ("0.3/kWh", [{"rate": None, "kwh_price": 0.3}]),
        ("-1", []),
        ("quit", []),
        ("", []),
    ],
)
def test_the_rate_key(bench, typed, requests):
    source = Prepared(bench.settle())
    screen_after(app_of(source), "r", *typed, "enter")
    assert source.requests == requests


def test_any_metric_can_take_the_large_chart(bench):
    names = list(bench.settle().run.curves)
    assert set(names) == {
        "loss",
        "val_loss",
        "ce",
        "ld",
        "lr",
        "grad_norm",
        "tokens_per_second",
        "mfu",
        "elapsed",
    }
    screen = screen_after(app_of(bench.settle()), "m", *["down"] * names.index("mfu"), "enter")
    assert "\n╭ mfu" in screen
    assert "LOSS" in screen


@pytest.mark.parametrize(
    "keys", ["ll", "gmee", ["g", "escape"], ["l", "/", "escape", "escape"], ["r", "escape"]]
)
def test_pages_close_again(bench, keys):
    assert screen_after(app_of(bench.settle()), *keys) == screen_after(app_of(bench.settle()))


def test_a_chart_key_does_not_wait_for_the_charts_rest(bench, monkeypatch):
    monkeypatch.setattr(pane, "_REST", 1e9)
    monkeypatch.setattr(pane, "_LONGEST_REST", 3600)
    source = Prepared(bench.settle())
    app = app_of(source)

    async def script(pilot):
        source.send(bench.append(logs.steps([301], elapsed=700)))
        await pilot.pause()
        await pilot.press("s")
        await settle(pilot)
        assert "smooth heavy" in text_of(app)

    drive(app, script)


def test_the_log_follows_until_searched_and_again_after_end(tmp_path):
    bench = Bench(tmp_path / "log", NUMBERED)
    source = Prepared(bench.settle())
    app = app_of(source)

    async def script(pilot):
        await settle(pilot, "l")
        source.send(bench.append("newest\n"))
        await settle(pilot)
        assert "newest" in text_of(app)
        await settle(pilot, "/", *"NEEDLE", "enter")
        assert "line 300 needle" in text_of(app)
        await settle(pilot, "N")
        source.send(bench.append("another needle\n"))
        await settle(pilot)
        assert all(text in text_of(app) for text in ("line 200 needle", "2 of 4 matching", "paused"))
        await settle(pilot, "n", "n", "n")
        assert "line 100 needle" in text_of(app)
        await settle(pilot, "end")
        assert all(text in text_of(app) for text in ("another needle", "following"))

    drive(app, script)


@pytest.mark.parametrize("keys", ["", "l", "m", "e", "g", "?"])
def test_outside_text_stays_text_on_every_page(tmp_path, keys):
    odd = "[/x][b]\x1b[2J$y"
    text = (
        logs.row(step=1, loss=1.0, **{odd: 2.0}) + logs.row(type="event", kind=odd, message=odd) + odd + "\n"
    )
    bench = Bench(tmp_path / "log", text, GpuSample((h100(name="[/x][b]$y"),)), name=odd.replace("/", ""))
    screen = screen_after(app_of(bench.settle()), *keys)
    assert "[x][b]$y" in screen
    assert keys == "?" or "[/x][b]$y" in screen
    assert "\x1b" not in screen


def test_every_page_survives_any_terminal_size(tmp_path):
    sample = GpuSample(tuple(map(h100, range(16))))
    app = app_of(
        Bench(tmp_path / "log", logs.training_log(50) + "torn\n", sample, name="長い名前" * 30).settle()
    )

    async def script(pilot):
        for key in ("escape", "l", "m", "g", "e", "?"):
            for size in ((1, 1), (12, 30), (45, 12), (130, 36), (80, 24)):
                await pilot.resize_terminal(*size)
                await settle(pilot, *([key] if size == (1, 1) else []))
            assert "step 50 / 10,000" in text_of(app)

    drive(app, script)


def test_the_picker_keeps_its_order_and_opens_the_choice(bench):
    first, second = (Choice(name, Found(name)) for name in ("a.log", "b.log"))
    source = Prepared(Choices(".", (first, second)))
    app = app_of(source)

    async def script(pilot):
        await settle(pilot, "down", "l", "r")
        source.send(Choices(".", (second, first)))
        await settle(pilot, "enter")
        assert source.requests == [second]
        source.send(Choices(".", (second, first)))  # a search that was under way
        await settle(pilot)
        source.send(bench.settle())
        await settle(pilot)
        assert "step 300" in text_of(app)

    drive(app, script)


def test_a_users_theme_fills_its_gaps_and_a_broken_one_is_left_out(bench, tmp_path):
    (tmp_path / "mine.toml").write_text('dark = false\n[colors]\nloss = "#123456"\n')
    (tmp_path / "torn.toml").write_text("[/colors")
    themes = load_themes(tmp_path, "mine")
    assert [theme.name for theme in themes.themes] == [*BUNDLED, "mine"]
    assert themes.themes[3].colors.background == themes.themes[1].colors.background
    assert "torn.toml" in themes.problems[0]
    app = app_of(bench.settle(), folder=tmp_path)

    async def script(pilot):
        assert "#123456" not in app.export_screenshot()
        await settle(pilot, "t", "t", "t")
        assert "#123456" in app.export_screenshot()

    drive(app, script)


def luminance(color):
    parts = [int(color[at : at + 2], 16) / 255 for at in (1, 3, 5)]
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05


@pytest.mark.parametrize("number", range(len(BUNDLED)), ids=BUNDLED)
def test_bundled_themes_have_a_contrast_of_4_5_to_1(tmp_path, number):
    colors = load_themes(tmp_path, "dark").themes[number].colors
    names = ("text", "dim", "accent", "loss", "validation", "good", "warning", "critical")
    for color in (*(getattr(colors, name) for name in names), *colors.metrics):
        darker, lighter = sorted((luminance(color), luminance(colors.background)))
        assert lighter / darker >= 4.5, color
