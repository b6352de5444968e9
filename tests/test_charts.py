"""Charts and their axes."""

import math
import random

import plotext
import pytest

from podmon.runs.series import Series
from podmon.tui import axes
from podmon.tui.chart import DOT, NON_FINITE, Chart, draw_chart
from podmon.tui.ink import width_of


def curve(values, stride=1):
    series = Series("loss")
    for step, value in enumerate(values):
        series.add(step * stride, value)
    return series.curve()


def picture(chart, width=78, height=12):
    return ["".join(text for text, _ in line) for line in draw_chart(chart, width, height)]


def is_braille(character):
    return "\u2801" <= character <= "\u28ff"


@pytest.mark.parametrize("smoothing", [0, 14])
@pytest.mark.parametrize(("spike", "row"), [(9.0, 0), (-5.0, -2)], ids=["up", "down"])
def test_one_spike_in_100_000_points_shows_in_80_columns(smoothing, spike, row):
    noise = random.Random(0)
    values = [spike if step == 60_000 else noise.gauss(2, 0.05) for step in range(100_000)]
    rows = picture(Chart(curve(values), "loss", smoothing=smoothing))
    near = rows[row] if any(map(is_braille, rows[row])) else rows[row + 1]  # the scale may leave a row spare
    columns = [at for at, character in enumerate(near) if is_braille(character)]
    assert 1 <= len(columns) <= 2
    assert 45 <= columns[0] <= 51


def test_a_spike_in_dense_validation_losses_shows():
    dots = curve([8.0 if at == 500 else 2.0 for at in range(1000)])
    assert DOT in picture(Chart(curve([2.0] * 1000), "loss", dots))[0]


def test_what_is_not_finite_is_marked_and_never_reaches_plotext(monkeypatch):
    fed, plot = [], plotext.plot
    monkeypatch.setattr(
        plotext, "plot", lambda xs, ys, **style: fed.append((xs, ys)) or plot(xs, ys, **style)
    )
    noise = random.Random(1)
    rows = picture(Chart(curve([*(noise.random() for _ in range(50_000)), math.nan, math.inf]), "loss"))
    assert rows[0].rstrip().endswith(NON_FINITE)
    assert len(fed) == 3
    assert all(len(xs) <= 2 * 78 and all(map(math.isfinite, xs + ys)) for xs, ys in fed)


def test_the_first_steps_leave_the_scale_unless_asked_for():
    falling = curve([3 + 1000 / (1 + step) ** 2 + 1 / (1 + step / 500) for step in range(2000)])
    fitted, full = picture(Chart(falling, "loss")), picture(Chart(falling, "loss", full_range=True))
    assert "↑" in fitted[0]
    assert sum(any(map(is_braille, row[30:])) for row in fitted) > 2
    assert sum(any(map(is_braille, row[30:])) for row in full) == 1


@pytest.mark.parametrize("opening", [0, 5000])
def test_an_early_spike_stays_in_the_scale(opening):
    values = [50.0 if step == 1500 else 1 + step % 2 + opening / (1 + step) ** 2 for step in range(100_000)]
    labels = [row[:5].strip() for row in picture(Chart(curve(values), "loss"))[:-1]]
    assert 40 <= max(float(each) for each in labels if each) <= 60


def test_what_a_log_scale_cannot_show_is_marked():
    assert "↓" in picture(Chart(curve([10.0, 1.0, -1.0]), "loss", log_scale=True))[-2]


def test_a_value_sits_on_the_row_of_its_label():
    rows = picture(Chart(curve([2.0] * 20 + [4.0] * 20 + [6.0] * 20), "loss"))
    assert [row.split()[0] for row in rows if sum(map(is_braille, row)) > 15] == ["6", "4", "2"]


@pytest.mark.parametrize("seed", range(30))
def test_any_values_fit_any_size(seed):
    chance = random.Random(seed)
    odd = [
        0.0,
        -1.0,
        5e-324,
        1e-300,
        1.7e308,
        -1.7e308,
        1e24,
        1.0,
        1.0 + 1e-15,
        1.0 + 1e-8,
        math.nan,
        math.inf,
    ]
    for _ in range(15):
        pool = chance.sample(odd, chance.randint(1, 3))
        made = curve(
            [chance.choice(pool) for _ in range(chance.choice([1, 2, 9, 3000]))], chance.choice([1, 10**12])
        )
        chart = Chart(
            made, "loss", chance.choice([None, curve(pool)]), chance.choice([0, 5]), chance.random() < 0.5
        )
        width, height = chance.randint(0, 50), chance.randint(0, 14)
        lines = draw_chart(chart, width, height)
        assert len(lines) <= height
        assert all(width_of(line) <= width for line in lines)


@pytest.mark.parametrize("rows", range(2, 60, 3))
def test_scales_hold_their_range_with_round_ticks(rows):
    chance = random.Random(rows)
    for _ in range(100):
        low = chance.uniform(-10, 10) * 10 ** chance.randint(-6, 6)
        high = low + abs(low) * 10 ** chance.uniform(-1, 2)
        scale = axes.linear_scale(low, high, rows)
        assert scale.low <= low < high <= scale.high
        assert scale.high - scale.low < 3 * (high - low)
        assert all(float(f"{tick:.5g}") == tick for tick in scale.ticks)


@pytest.mark.parametrize(
    ("tick", "text"), [(0.0, "0"), (2.5, "2.5"), (2e4, "20k"), (11_850.0, "11850"), (6e-4, "6e-4")]
)
def test_labels(tick, text):
    assert axes.label(tick) == text
