"""Columns and their buckets."""

import math
import random

import pytest

from podmon.runs.series import MAX_BUCKETS, Series


def test_one_spike_in_100_000_points_stays_while_more_arrive():
    series = Series("loss")
    for step in range(140_000):
        series.add(step, 50.0 if step == 31_337 else 2.0)
        if step > 31_337 and step % 9_000 == 0:
            curve = series.curve()
            assert len(curve.buckets) <= MAX_BUCKETS
            assert [each.high for each in curve.buckets if each.first <= 31_337 <= each.last] == [50.0]


@pytest.mark.parametrize("seed", range(10))
def test_buckets_kept_along_the_way_equal_those_made_at_once(seed):
    chance, kept, truth, step = random.Random(seed), Series("x"), {}, 0
    for _ in range(6000):
        step = max(0, step + (chance.randint(-300, 0) if chance.random() < 0.004 else chance.randint(1, 3)))
        value = math.nan if chance.random() < 0.01 else chance.random()
        if step <= kept.last_step:
            truth = {at: each for at, each in truth.items() if at < step}
        truth[step] = value
        kept.add(step, value)
        if chance.random() < 0.02:
            kept.curve()
    fresh = Series("x")
    for at, value in truth.items():
        fresh.add(at, value)
    assert (kept.curve().buckets, kept.curve().non_finite) == (
        fresh.curve().buckets,
        fresh.curve().non_finite,
    )
    assert sum(each.size for each in kept.curve().buckets) == sum(map(math.isfinite, truth.values()))


def test_values_that_are_not_finite_stay_out_of_the_buckets():
    series = Series("loss")
    for step, value in enumerate([2.1, math.nan, math.nan, math.inf]):
        series.add(step, value)
    curve = series.curve()
    assert (curve.newest, curve.low, curve.high, curve.non_finite) == (math.inf, 2.1, 2.1, (1, 2, 3))
