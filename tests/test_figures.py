"""Pace, ETA, throughput and cost."""

import random

import pytest
from pytest import approx

from podmon.logs.records import Metrics
from podmon.runs import units
from podmon.runs.figures import Unknown
from podmon.runs.health import Signs
from podmon.runs.run import MAX_METRICS, Run
from support import logs
from support.logs import NOW, header, row, steps, summary_of


def timed(durations, total=1000):
    clock, lines = 0.0, [header(total)]
    for step, seconds in enumerate(durations, 1):
        clock += seconds
        lines.append(row(step=step, loss=1.0, elapsed=clock))
    return "".join(lines)


def test_one_line_from_an_a10g_gives_45_7_hours_and_63_dollars():
    summary = summary_of(logs.llmc(77), rate=1.39)
    assert summary.eta.seconds / 3600 == approx(45.7, abs=0.05)
    assert summary.cost.remaining == approx(63.46, abs=0.01)
    assert summary.cost.per_million_tokens == approx(1.39 / 3600 / 62134 * 1e6)
    assert summary.speed.tokens_per_second == 62134
    assert summary.elapsed_is_partial  # the first 76 steps are not in this log


@pytest.mark.parametrize("count", [2, 3, 5, 30, 400])
@pytest.mark.parametrize(
    "write", [lambda step, ms: logs.llmc(step + 1, 1000, ms=ms), lambda step, ms: logs.nanochat(step, ms=ms)]
)
def test_a_slow_first_step_costs_money_but_does_not_set_the_pace(write, count):
    summary = summary_of("".join(write(step, 90_000 if step == 0 else 2000) for step in range(count)))
    assert summary.eta.seconds == approx(2 * (1000 - count))
    assert summary.elapsed == approx(90 + 2 * (count - 1))
    assert not summary.elapsed_is_partial


@pytest.mark.parametrize("text", [logs.llmc(1), logs.llmc_banner() + logs.llmc(5001), timed([90])])
def test_a_first_step_alone_gives_no_eta(text):
    assert summary_of(text).eta == Unknown("needs more steps")


def test_several_slow_steps_at_the_start():
    assert summary_of(timed([60, 20, 9, 1, 1, 1, 1, 1])).pace.seconds == approx(1)


def test_pauses_that_recur_count_and_a_lone_one_does_not():
    evaluations = summary_of(timed([21 if step % 100 == 0 else 1 for step in range(1, 551)]))
    assert evaluations.pace.seconds == approx(1.2, rel=0.02)
    hiccup = summary_of(timed([3600 if step == 300 else 1 for step in range(1, 551)]))
    assert hiccup.pace.seconds == approx(1)
    assert hiccup.elapsed == approx(549 + 3600)


@pytest.mark.parametrize("later", [0.5, 2.0])
def test_a_lasting_change_of_speed_takes_over(later):
    assert summary_of(timed([1] * 400 + [later] * 60)).pace.seconds == approx(later, rel=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_the_range_holds_the_truth_for_noisy_steps(seed):
    chance = random.Random(seed)
    durations = [chance.uniform(0.8, 1.2) for _ in range(1000)]
    eta = summary_of(timed(durations[:200])).eta
    assert eta.low <= sum(durations[200:]) <= eta.high
    assert eta.high - eta.low < 0.15 * eta.seconds


def test_steps_10_to_150_then_110_to_200_make_one_forward_curve():
    run = logs.run_of(
        header(300) + steps(range(10, 151), loss=9.0) + steps(range(110, 201), seconds=2, loss=1.0)
    )
    loss, summary = run.series["loss"], summary_of(run)
    assert list(loss.steps) == list(range(10, 201))
    assert list(loss.values) == [9.0] * 100 + [1.0] * 91
    assert summary.eta.seconds == approx(200)
    assert summary.elapsed == approx(141 + 182)  # the steps done twice were paid twice
    assert [(each.kind, each.step) for each in summary.events] == [("resume", 110)]


def test_a_resume_whose_stopwatch_carries_on_is_not_counted_twice():
    summary = summary_of(header() + steps(range(1, 61)) + header() + steps(range(51, 71), elapsed=50))
    assert (summary.elapsed, summary.eta.seconds) == (approx(60 + 20), approx(30))


def test_right_after_a_resume_the_earlier_pace_stands_in():
    before = header() + steps(range(1, 61), seconds=2)
    assert summary_of(before + header() + steps([51], seconds=300)).eta.seconds == approx(98)


def test_a_log_truncated_by_a_resume_ignores_its_own_eta():
    summary = summary_of(header(5000) + steps(range(2501, 2504), seconds=0.6, eta=1.2), rate=2.49)
    assert summary.eta.seconds == approx(2497 * 0.6)
    assert (summary.elapsed, summary.elapsed_is_partial) == (approx(1.8), True)


def test_the_time_between_a_stop_and_a_resume_is_not_training_time():
    def stretch(numbers, began):
        return header(time=began) + "".join(
            row(step=n, loss=1.0, time=began + at) for at, n in enumerate(numbers, 1)
        )

    summary = summary_of(stretch(range(1, 41), NOW) + stretch(range(41, 61), NOW + 86_400))
    assert (summary.elapsed, summary.eta.seconds) == (approx(60), approx(40))


@pytest.mark.parametrize("odd_row", [1, 5])
@pytest.mark.parametrize("elapsed", [None, float("nan"), "n/a"])
def test_a_row_without_its_stopwatch_does_not_mix_two_clocks(odd_row, elapsed):
    rows = (row(step=n, loss=1.0, time=NOW + n, elapsed=elapsed if n == odd_row else n) for n in range(1, 11))
    summary = summary_of(header(time=NOW) + "".join(rows))
    assert (summary.elapsed, summary.eta.seconds) == approx((10, 90))


def test_downtime_between_timestamps_is_left_out_also_without_a_header():
    rows = (
        row(step=n, total_steps=1000, loss=1.0, time=NOW + n + 86_400 * (n // 200)) for n in range(1, 551)
    )
    summary = summary_of("".join(rows), Signs(quiet=600))
    assert (summary.elapsed, summary.elapsed_is_partial, summary.eta.seconds) == (547, True, approx(450))
    assert (summary.health.state, [each.step for each in summary.events]) == ("stalled", [200, 400])


def test_a_run_that_only_logs_hourly_has_no_downtime():
    summary = summary_of(
        "".join(row(step=n, loss=1.0, time=NOW + 3600 * n) for n in range(1, 11)), Signs(7200)
    )
    assert (summary.elapsed, summary.health.state) == (9 * 3600, "running")


@pytest.mark.parametrize("count", range(1, 40, 3))
def test_whole_seconds_give_no_eta_or_a_range_that_holds(count):
    eta = summary_of("".join(logs.distill(step, f"{int(0.6 * step)}s") for step in range(1, count + 1))).eta
    assert isinstance(eta, Unknown) if count < 9 else eta.low <= 0.6 * (5000 - count) <= eta.high


def test_two_ranks_a_step_apart():
    rows = (row(step=n - lag, loss=1.0, elapsed=n + lag / 2) for n in range(3, 101) for lag in (0, 1))
    assert summary_of("".join(rows), total_steps=200).eta.seconds == approx(100)


def test_a_clock_that_ticks_once_a_minute():
    seconds = {step: int(3600 + 2.5 * (step - 1000)) for step in range(1000, 1500)}
    text = "".join(logs.distill(step, f"{at // 3600}h{at % 3600 // 60:02}m") for step, at in seconds.items())
    assert summary_of(text).eta.seconds == approx(3501 * 2.5, rel=0.01)


def test_every_tenth_step_logged():
    summary = summary_of(header(1000) + steps(range(10, 501, 10), seconds=5))
    assert (summary.eta.seconds, summary.elapsed, summary.elapsed_is_partial) == (approx(250), 250, False)


def test_the_same_step_twice_is_neither_a_resume_nor_more_time():
    summary = summary_of("".join(logs.llmc(step, 100, ms=1000) * 2 for step in range(1, 11)))
    assert (summary.elapsed, summary.eta.seconds, summary.events) == (approx(10), approx(90), ())


def test_a_late_evaluation_does_not_rewind_the_run():
    summary = summary_of(steps(range(1, 51)) + row(type="eval", step=40, val_loss=2.0))
    assert (summary.step, summary.loss.step, summary.val_loss) == (50, 50, 2.0)


def test_a_new_stage_starts_afresh_but_keeps_its_opening_evaluation():
    first = "Step 00000 | Validation bpb: 3.0\n" + "".join(logs.nanochat(step, 50) for step in range(50))
    first += "Step 00050 | Validation bpb: 1.0\nStep 00050 | CORE metric: 0.2\nTotal training time: 1m\n"
    second = "Step 00000 | Validation bpb: 0.7\n" + "".join(
        logs.nanochat(n, loss=1, percent=n / 2) for n in range(1, 41)
    )
    summary = summary_of(first + second)
    assert (summary.health.state, summary.step, summary.progress.total_steps) == ("running", 40, None)
    assert (summary.curves["loss"].high, summary.curves["val_bpb"].points, summary.validation.value) == (
        1,
        1,
        0.7,
    )
    assert "core" not in summary.curves
    assert summary.eta.seconds == approx(160, rel=0.03)  # from the percentage
    assert summary.elapsed == approx(90)


def test_arrival_times_count_only_when_seen_live_and_only_for_the_last_of_a_batch():
    run = Run()
    run.add([Metrics(step, {"loss": 1.0}) for step in range(1, 501)])
    assert summary_of(run, total_steps=1000).eta == Unknown("log has no times", "needs live steps")
    for batch in range(4):
        run.add([Metrics(501 + 10 * batch + at, {"loss": 1.0}) for at in range(10)], NOW + 30 * batch)
    summary = summary_of(run, total_steps=1000, tokens_per_step=300)
    assert (summary.eta.seconds, summary.speed.tokens_per_second) == (approx(460 * 3), approx(100))
    assert (summary.elapsed, summary.elapsed_is_partial) == (90, True)


def test_the_logs_own_times_beat_arrival():
    run = Run()
    for step in range(1, 20):
        run.add([Metrics(step, {"loss": 1.0}, step_seconds=4.0)], NOW + step / 100)
    assert summary_of(run).pace.seconds == approx(4)


def test_what_cannot_be_known_names_its_flag():
    summary = summary_of(steps(range(1, 9)))
    assert "--total-steps" in str(summary.eta)
    assert "--tokens-per-step" in str(summary.speed)
    assert "--rate" in str(summary.cost)
    known = summary_of(steps(range(1, 9), seconds=2), total_steps=20, tokens_per_step=1000, rate=3600)
    assert (known.eta.seconds, known.speed.tokens_per_second) == (approx(24), approx(500))
    assert (known.cost.so_far, known.cost.remaining, known.cost.total) == approx((16, 24, 40))


def test_tokens_count_only_as_a_running_total():
    growing = "".join(row(step=step, loss=1.0, elapsed=2.0 * step, tokens=800 * step) for step in range(1, 9))
    assert summary_of(growing).speed.tokens_per_second == approx(400)
    assert isinstance(summary_of(steps(range(1, 9), tokens=800)).speed, Unknown)


def test_a_logged_speed_that_leaves_out_accumulation_is_disputed():
    text = "Total batch size 524,288 => gradient accumulation steps: 2\n"
    text += "".join(logs.nanochat(step, speed=262_144) for step in range(20))
    summary = summary_of(text, rate=3.6)
    assert (summary.speed.tokens_per_second, summary.speed.sustained) == (262_144, approx(524_288))
    assert summary.cost.per_million_tokens == approx(1000 / 524_288)
    assert "--tokens-per-step 524288" in summary.alerts[0].message
    corrected = summary_of(text, tokens_per_step=524_288)
    assert (corrected.speed.tokens_per_second, corrected.alerts) == (approx(524_288), ())


def test_electricity():
    cost = summary_of(header(7200) + steps(range(1, 3601)), watts=400.0, kwh_price=0.25).cost
    assert (cost.rate, cost.so_far, cost.remaining, cost.watts) == approx((0.1, 0.1, 0.1, 400))
    assert summary_of(steps([1]), kwh_price=0.25).cost == Unknown("no power reading")


def test_a_free_machine_costs_nothing():
    assert summary_of(header() + steps([1, 2]), rate=0.0).cost.total == 0


def test_metrics_past_the_limit_are_refused_but_never_the_loss():
    summary = summary_of(row(step=1, **{f"m{number}": 1.0 for number in range(10_000)}, loss=2.0))
    assert (len(summary.curves), summary.loss.value) == (MAX_METRICS + 1, 2.0)
    assert [each.kind for each in summary.alerts] == ["metric_limit"]


@pytest.mark.parametrize(("slope", "trend"), [(-0.01, "down"), (0.01, "up"), (0, "flat")])
def test_the_trend_sees_through_noise(slope, trend):
    noise = random.Random(0)
    text = "".join(row(step=step, loss=20 + slope * step + noise.gauss(0, 0.5)) for step in range(1, 1000))
    assert summary_of(text).loss.trend == trend


@pytest.mark.parametrize(
    ("write", "number", "text"),
    [
        (units.duration, 59.6, "1m 00s"),
        (units.duration, 3599.7, "1h 00m"),
        (units.duration, 164_359, "45h 39m"),
        (units.duration, 857_595, "9d 22h"),
        (units.count, 999_700, "1M"),
        (units.count, 62_134, "62.1k"),
        (units.value, 6.6e-5, "6.60e-05"),
        (units.value, float("-inf"), "-inf"),
        (units.value, None, "–"),
        (units.percent, 0.99999, "99.9%"),
        (units.money, 1234.567, "$1,234.57"),
        (units.price, 0.0062, "$0.0062"),
        (units.price, 0.000999, "$0.0010"),
        (units.gibibytes, 143_771 * 2**20, "140.4"),
        (units.price, 0.44, "$0.44"),
        (units.price, 0.0675, "$0.068"),
        (units.parse_price, "$1.39/h", 1.39),
        (units.parse_count, "524,288", 524_288),
    ],
)
def test_units(write, number, text):
    assert write(number) == text


@pytest.mark.parametrize(("hours", "text"), [(2, "10:00"), (45.7, "Sun 05:42"), (240, "Jan 25 08:00")])
def test_a_clock_time_names_its_day(hours, text):
    assert units.clock(NOW + hours * 3600, NOW) == text
