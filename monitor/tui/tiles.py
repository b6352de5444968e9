"""The five headline figures: loss, validation, throughput, ETA and cost."""

import math
from dataclasses import dataclass

from ..live.snapshot import Snapshot
from ..runs import units
from ..runs.figures import Unknown
from ..runs.summary import LOSS, VAL_LOSS, Reading
from .ink import Line, beside, boxed, gap, indented, wrapped
from .scene import Scene

_WIDTHS = (13, 13, 18, 19, 16)  # at 80 columns
TRENDS = {"down": ("▼", "good"), "up": ("▲", "warning"), "flat": ("▶", "dim")}
_ROWS = 3


@dataclass(frozen=True, slots=True)
class Tile:
    label: str
    note: str
    rows: list[Line]
    unknown: Unknown | None = None  # said above the rows, in place of the figure


def draw_tiles(scene: Scene, width: int) -> list[Line]:
    snapshot = scene.snapshot
    tiles = [
        _loss(snapshot, "LOSS", snapshot.run.loss, "loss"),
        _validation(snapshot),
        _speed(snapshot),
        _eta(snapshot),
        _cost(snapshot, scene.is_roomy),
    ]
    sized = list(zip(tiles, _WIDTHS, strict=True))
    if scene.is_roomy:
        return beside([(_framed(tile, wide), wide) for tile, wide in _stretched(sized, width)])
    bands = [sized] if width > sum(_WIDTHS) else [sized[:3], sized[3:]]
    return [
        line
        for band in bands
        for line in indented(
            beside([(_bare(tile, wide), wide) for tile, wide in _stretched(band, width - 1)])
        )
    ]


def _stretched(sized: list[tuple[Tile, int]], width: int) -> list[tuple[Tile, int]]:
    extra = width - sum(wide for _, wide in sized)
    return [(tile, wide + (extra + at) // len(sized)) for at, (tile, wide) in enumerate(sized)]


def _bare(tile: Tile, width: int) -> list[Line]:
    rows = _rows(tile, width - 1)
    return [
        [(tile.label, "dim bold"), (f" {tile.note}", "dim")],
        *rows,
        *([] for _ in range(_ROWS - len(rows))),
    ]


def _framed(tile: Tile, width: int) -> list[Line]:
    note: Line = [(tile.note, "")] if tile.note else []
    return boxed([(tile.label, "dim bold")], indented(_rows(tile, width - 4)), width, _ROWS + 2, note)


def _rows(tile: Tile, width: int) -> list[Line]:
    if tile.unknown is None:
        return tile.rows
    cure = tile.unknown.cure if len(tile.unknown.cure) <= width else tile.unknown.cure.removeprefix("use ")
    rows = [*wrapped(tile.unknown.reason, width, "dim"), *wrapped(cure, width, "accent"), *tile.rows]
    return [[(units.DASH, "dim")], *rows] if len(rows) < _ROWS else rows[:_ROWS]


def _loss(snapshot: Snapshot, label: str, reading: Reading | None, color: str) -> Tile:
    if reading is None:
        return Tile(label, "", [], Unknown("none yet"))
    if math.isfinite(reading.value):
        mark, role = TRENDS[reading.trend] if reading.trend else ("", "")
        rows: list[Line] = [[(units.value(reading.value), f"{color} bold"), gap(1), (mark, role)]]
    else:
        rows = [[(f" {units.value(reading.value)} ", "critical bold reverse")]]
    best = snapshot.run.curves[reading.name].low
    if best is not None and not snapshot.log.is_preview:
        rows.append([(f"best {units.value(best)}", "dim")])
    if reading.name != LOSS:
        rows.append([(f"step {reading.step:,}", "dim")])
    return Tile(label, "", rows)


def _validation(snapshot: Snapshot) -> Tile:
    reading = snapshot.run.validation
    return _loss(
        snapshot, "VAL" if reading is None or reading.name == VAL_LOSS else "VAL BPB", reading, "validation"
    )


def _speed(snapshot: Snapshot) -> Tile:
    run = snapshot.run
    pace = units.step_time(run.pace.seconds) if run.pace else ""
    if isinstance(run.speed, Unknown):
        return Tile("TOK/S", "", [[(pace, "dim")]] if pace else [], run.speed)
    headline: Line = [(units.count(run.speed.tokens_per_second), "bold")]
    if run.speed.is_disputed:
        headline.append((f" real: {units.count(run.speed.sustained)}", "warning"))
    rows: list[Line] = [headline, [(pace, "dim")]]
    if not isinstance(run.cost, Unknown) and run.cost.per_million_tokens is not None:
        rows.append([(f"{units.price(run.cost.per_million_tokens)}/M tok", "dim")])
    return Tile("TOK/S", "" if run.mfu is None else f"MFU {run.mfu:.0f}%", rows)


def _eta(snapshot: Snapshot) -> Tile:
    run = snapshot.run
    elapsed = "" if run.elapsed is None else f"{_at_least(snapshot)}{units.duration(run.elapsed)} so far"
    if isinstance(run.eta, Unknown):
        return Tile("ETA", "", [[(elapsed, "dim")]] if elapsed else [], run.eta)
    if not run.eta.seconds:
        took = elapsed and f"took {elapsed.removesuffix(' so far')}"
        return Tile(
            "ETA",
            "",
            [[("done" if run.health.state == "finished" else "no steps left", "bold")], [(took, "dim")]],
        )
    ends = f"ends {units.clock(snapshot.ends_at, snapshot.now)}" if snapshot.ends_at else "if it goes on"
    return Tile(
        "ETA",
        ends,
        [
            [(units.duration(run.eta.seconds), "bold" if snapshot.ends_at else "dim")],
            [(units.span(run.eta.low, run.eta.high), "dim")],
            [(elapsed, "dim")],
        ],
    )


def _cost(snapshot: Snapshot, is_roomy: bool) -> Tile:
    cost, at_least = snapshot.run.cost, _at_least(snapshot)
    if isinstance(cost, Unknown):
        return Tile("COST", "r sets a rate" if is_roomy else "press r", [], cost)
    note = f"{units.price(cost.rate)}/h"
    if cost.watts is not None:
        note = f"{note} for {cost.watts:.0f} W" if is_roomy else f"at {cost.watts:.0f} W"
    if cost.so_far is None and cost.remaining is None:
        return Tile("COST", note, [], Unknown("no timed steps"))
    rows: list[Line] = [[(at_least + units.money(cost.so_far), "bold"), (" so far", "dim")]]
    if cost.remaining == 0:
        rows[0][1] = (" in all", "dim")
    else:
        rows.append([(units.money(cost.remaining), ""), (" to go", "dim")])
        rows.append([((at_least if cost.total else "") + units.money(cost.total), ""), (" in all", "dim")])
    return Tile("COST", note, rows)


def _at_least(snapshot: Snapshot) -> str:
    return "≥" if snapshot.run.elapsed_is_partial else ""
