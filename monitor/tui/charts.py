"""The middle of the dashboard: a large chart and small ones, or the log's text while it has no metrics."""

from dataclasses import replace

from ..live.snapshot import LOOKED_FOR, Snapshot
from ..runs import units
from ..runs.series import Curve
from ..runs.summary import BOOKKEEPING, LOSS, VAL_LOSS
from .chart import DOT, NON_FINITE, Chart, draw_chart
from .ink import Line, beside, boxed, indented, shares, wrapped
from .scene import SMOOTHING, Scene, View

_SMALL_WIDTH = 36
_SMALL_HEIGHT = 4
_ROOMY_SMALL_HEIGHT = 8


def draw_charts(scene: Scene, width: int, height: int) -> list[Line]:
    curves = scene.snapshot.run.curves
    if not curves:
        return _no_metrics(scene.snapshot, width, height)
    main = scene.view.metric if scene.view.metric in curves else next(iter(curves))
    in_main = (LOSS, VAL_LOSS) if main == LOSS else (main,)
    others = [name for name in curves if name not in in_main and name not in BOOKKEEPING]
    if not others or width < 70:
        return large_chart(scene, main, width, height)

    rows = min(len(others), max(1, height // (_ROOMY_SMALL_HEIGHT if scene.is_roomy else _SMALL_HEIGHT)))
    across = 2 if width >= 4 * _SMALL_WIDTH + 16 and len(others) > rows else 1
    others = others[: rows * across]
    side = width * 2 // 5 if across == 2 else max(28, width // 3)
    grid = [others[at : at + across] for at in range(0, len(others), across)]
    small: list[Line] = []
    for names, tall in zip(grid, shares(height, len(grid)), strict=True):
        sizes = zip(names, shares(side, len(names)), strict=True)
        small += beside([(_small_chart(scene, name, wide, tall), wide) for name, wide in sizes])
    return beside([(large_chart(scene, main, width - side, height), width - side), (small, side)])


def large_chart(scene: Scene, name: str, width: int, height: int) -> list[Line]:
    view, curves = scene.view, scene.snapshot.run.curves
    curve, color = curves[name], _color(scene, name)
    dots = curves.get(VAL_LOSS) if name == LOSS else None
    title = _title(curve, color)
    if name == LOSS:  # the values stand right above, in the headline
        title[1:] = [(f"  {DOT} validation", "validation")] if dots else []
    if curve.non_finite or (dots and dots.non_finite):
        title.append((f"  {NON_FINITE} not finite", "critical"))
    notes = [f"smooth {SMOOTHING[view.smoothing][0]}", *(["log"] if view.log_scale else [])]
    if width >= 100:
        notes.insert(0, f"min {units.value(curve.low)}  max {units.value(curve.high)}")
    body = draw_chart(_chart(view, curve, color, dots), width - 2, height - 2)
    return boxed(title, body, width, height, [("  ".join(notes), "dim")])


def _small_chart(scene: Scene, name: str, width: int, height: int) -> list[Line]:
    curve, color = scene.snapshot.run.curves[name], _color(scene, name)
    chart = replace(_chart(scene.view, curve, color), has_step_axis=height >= 8)
    return boxed(_title(curve, color), draw_chart(chart, width - 2, height - 2), width, height)


def _chart(view: View, curve: Curve, color: str, dots: Curve | None = None) -> Chart:
    return Chart(curve, color, dots, SMOOTHING[view.smoothing][1], view.log_scale, view.full_range)


def _title(curve: Curve, color: str) -> Line:
    return [(units.metric_name(curve.name), f"{color} bold"), (f" {units.value(curve.newest)}", "")]


def _color(scene: Scene, name: str) -> str:
    if name == LOSS:
        return "loss"
    if name.startswith("val_"):
        return "validation"
    others = [each for each in scene.snapshot.run.curves if each != LOSS and not each.startswith("val_")]
    return f"metric{others.index(name)}"


def _no_metrics(snapshot: Snapshot, width: int, height: int) -> list[Line]:
    log = snapshot.log
    if log.is_loading:
        title, text = "reading", ""
    elif log.is_missing and not len(log.lines):
        title, text = "waiting", f"There is no {log.path} yet. It will be shown as soon as it appears."
        if ":" in log.path or "@" in log.path:
            text += " For a pod, use podmon attach HOST."
    else:
        title, text = "no metrics yet", f"Looked for {LOOKED_FOR}."
    body = [*wrapped(text, width - 4, "dim"), []]
    body += [[(line, "")] for line in log.lines.last(height - 2 - len(body))]
    return boxed([(title, "accent bold")], indented(body), width, height)
