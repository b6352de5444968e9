"""One chart: a smoothed line over a faint min-to-max band, with round ticks and marks for NaN."""

from dataclasses import dataclass
from itertools import groupby, takewhile

from ..runs.series import Bucket, Curve
from . import axes
from .ink import Line, fit, gap
from .raster import rasterize
from .reduce import columns, smoothed

DOT = "●"
NON_FINITE = "×"
_DOT_SPACING = 4  # cells, so that the dots leave the line visible
_OPENING = 0.03  # of the steps
_LEAST_TO_CUT = 100  # points

Canvas = list[list[tuple[str, str]]]


@dataclass(frozen=True, slots=True)
class Chart:
    curve: Curve
    color: str
    dots: Curve | None = None  # drawn over the curve, on its axes
    smoothing: int = 0
    log_scale: bool = False
    full_range: bool = False
    has_step_axis: bool = True


@dataclass(frozen=True, slots=True)
class _Frame:
    """Where steps and values fall on a canvas of `width` by `height` cells."""

    width: int
    height: int
    first: int
    last: int
    scale: axes.Scale

    def x(self, step: float) -> int:
        return round((step - self.first) / max(1, self.last - self.first) * (2 * self.width - 1))

    def y(self, value: float) -> float:
        return min(max(self.scale.share(value) * 4 * self.height - 0.5, 0), 4 * self.height - 1)

    def row(self, value: float) -> int:
        return self.height - 1 - round(self.y(value)) // 4


def draw_chart(chart: Chart, width: int, height: int) -> list[Line]:
    curves = [curve for curve in (chart.curve, chart.dots) if curve]
    buckets = [bucket for curve in curves for bucket in curve.buckets]
    has_step_axis = chart.has_step_axis and height >= 4
    height -= has_step_axis
    if height < 1 or width < 12:
        return []
    if not buckets:
        text = f"{NON_FINITE} no finite value".center(width)
        return [*([] for _ in range(height // 2)), fit([(text, "critical")], width)]

    non_finite = [step for curve in curves for step in curve.non_finite]
    first = min([*(curve.buckets[0].first for curve in curves if curve.buckets), *non_finite])
    last = max([*(curve.buckets[-1].last for curve in curves if curve.buckets), *non_finite])
    is_cut = not chart.full_range and chart.curve.points >= _LEAST_TO_CUT
    scale = _scale(_after_opening(curves, first, last) if is_cut else buckets, height, chart.log_scale)
    names = [axes.label(tick) for tick in scale.ticks]
    margin = min(max([3, *map(len, names)]) + 2, width - 8)
    frame = _Frame(width - margin - 1, height, first, last, scale)

    canvas: Canvas = [[(" ", "")] * frame.width for _ in range(height)]
    _draw_curve(canvas, frame, chart)
    if chart.dots:
        _draw_dots(canvas, frame, chart.dots)
    for bucket in buckets:
        if bucket.high > scale.high:
            canvas[0][frame.x(bucket.first) // 2] = ("↑", "dim")
        if bucket.low < scale.low:
            canvas[-1][frame.x(bucket.first) // 2] = ("↓", "dim")
    for step in non_finite:
        canvas[0][frame.x(step) // 2] = (NON_FINITE, "critical bold")

    beside_row = {
        frame.row(tick): name for tick, name in zip(scale.ticks, names, strict=True) if len(name) < margin
    }
    lines: list[Line] = [
        [(beside_row.get(row, "").rjust(margin - 1) + " ", "dim"), *_spans(cells)]
        for row, cells in enumerate(canvas)
    ]
    return [*lines, [gap(margin), (_step_axis(frame), "dim")]] if has_step_axis else lines


def _after_opening(curves: list[Curve], first: int, last: int) -> list[Bucket]:
    """Leave a run's first moments out of the scale where they would flatten the rest, but never a spike."""
    every = [bucket for curve in curves for bucket in curve.buckets]
    rest = [bucket for bucket in every if bucket.first > first + (last - first) * _OPENING]
    if not rest:
        return every
    low, high = min(bucket.low for bucket in rest), max(bucket.high for bucket in rest)
    kept: list[Bucket] = []
    for curve in curves:
        settling = takewhile(lambda each: not _overlaps(each, low, high), curve.buckets)
        count = sum(1 for _ in settling) + 1  # the bucket in which it arrives still holds some of the way
        opening, start = curve.buckets[:count], curve.buckets[:1]
        kept += curve.buckets[count:]
        kept += (
            each
            for each in opening
            if each.high > max(high, start[0].high) or each.low < min(low, start[0].low)
        )
    kept += rest
    return kept if 0 < _extent(kept) < _extent(every) / 2 else every


def _overlaps(bucket: Bucket, low: float, high: float) -> bool:
    return bucket.low <= high and bucket.high >= low


def _extent(buckets: list[Bucket]) -> float:
    return max(bucket.high for bucket in buckets) - min(bucket.low for bucket in buckets)


def _scale(buckets: list[Bucket], rows: int, is_log: bool) -> axes.Scale:
    high = max(bucket.high for bucket in buckets)
    if is_log and high > 0:  # zero and below are drawn on the floor
        positive = (value for each in buckets for value in (each.low, each.mean, each.high) if value > 0)
        return axes.log_scale(min(positive), high, rows)
    return axes.linear_scale(min(bucket.low for bucket in buckets), high, rows)


def _draw_curve(canvas: Canvas, frame: _Frame, chart: Chart) -> None:
    reduced = columns(chart.curve.buckets, frame.x)
    if not reduced:
        return
    xs = [column.x for column in reduced]
    means = smoothed(xs, [frame.y(column.mean) for column in reduced], chart.smoothing)
    lows = tuple((column.x, round(frame.y(column.low))) for column in reduced)
    highs = tuple((column.x, round(frame.y(column.high))) for column in reduced)
    line = tuple(zip(xs, map(round, means), strict=True))
    traces = (() if lows == line else lows, () if highs in (line, lows) else highs, line)
    for row, cells in enumerate(rasterize(traces, frame.width, frame.height)):
        for column, (character, trace) in cells.items():
            canvas[row][column] = (character, chart.color if trace == 2 else f"{chart.color} faint")


def _draw_dots(canvas: Canvas, frame: _Frame, curve: Curve) -> None:
    """A dot for the newest value of each stretch, and one for any other that stands out from it."""
    stretches = groupby(
        columns(curve.buckets, frame.x), lambda each: (2 * frame.width - 1 - each.x) // 2 // _DOT_SPACING
    )
    for _, group in stretches:
        stretch = list(group)
        lowest, highest = min(stretch, key=lambda each: each.low), max(stretch, key=lambda each: each.high)
        newest = frame.row(stretch[-1].mean)
        canvas[newest][stretch[-1].x // 2] = (DOT, "validation")
        for x, row in ((lowest.x, frame.row(lowest.low)), (highest.x, frame.row(highest.high))):
            if abs(row - newest) > 1:
                canvas[row][x // 2] = (DOT, "validation")


def _step_axis(frame: _Frame) -> str:
    first = 0 if frame.first == 1 and frame.last >= 2 * frame.width else frame.first  # both fall on one dot
    axis = ""
    for tick in axes.round_ticks(first, frame.last, max(2, frame.width // 8 + 1), least_step=1):
        name = axes.label(tick)
        start = min(max(0, frame.x(tick) // 2 - len(name) // 2), frame.width + 1 - len(name))
        if start >= len(axis) + bool(axis):
            axis = axis.ljust(start) + name
    return axis


def _spans(cells: list[tuple[str, str]]) -> Line:
    return [("".join(text for text, _ in run), role) for role, run in groupby(cells, lambda cell: cell[1])]
