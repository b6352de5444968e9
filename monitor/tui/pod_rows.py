"""The table of several pods: two rows for each, and below them what is wrong with it."""

import math
from collections import Counter
from dataclasses import dataclass

from ..live.snapshot import Hardware, Snapshot
from ..live.source import Choices, Pod, Pods
from ..runs import units
from ..runs.figures import Cost, Eta
from .gpus import model_of
from .headline import bar_color, state_of
from .ink import Line, faded, fit, gap, joined, meter, sparkline, spread, width_of, wrapped
from .link import link_state, link_trouble, short_host
from .tiles import TRENDS

Cell = tuple[Line, Line]

_HEADINGS = ("STATE", "STEP", "LOSS", "ETA", "GPU", "$/H")
_NOTHING: Cell = ([(units.DASH, "dim")], [])
_WIDE = 130  # columns from which there are a progress bar and more words
_LEAST_NAME = 16
_MOST_NAME = 44
_SPARKS = 16
_TROUBLE_LINES = 2


@dataclass(frozen=True, slots=True)
class _Row:
    host: str
    name: str
    cells: list[Cell]
    progress: tuple[float | None, str] | None
    trouble: tuple[str, str] | None


def draw_title(pods: Pods, width: int) -> list[Line]:
    states = Counter(_state(pod.update)[0][0] for pod in pods.pods)
    lines: list[Line] = [[(" podmon  ", "accent bold"), (units.plural(len(pods.pods), "pod"), "bold")], []]
    for (text, role), count in states.items():
        entry: Line = [gap(2), (f"{text[0]} {count}{text[1:]}", role)]
        lines[bool(lines[1]) or width_of(lines[0] + entry) >= width] += entry
    return lines


def draw_table(pods: Pods, selected: int, width: int, most_lines: int) -> list[Line]:
    is_wide = width >= _WIDE
    rows = [_row(pod, is_wide) for pod in pods.pods]
    widths = [
        max(len(heading), *(width_of(line) for row in rows for line in row.cells[at]))
        for at, heading in enumerate(_HEADINGS)
    ]
    space = 4 if is_wide else 2
    room = width - 3 - sum(widths) - space * len(widths)
    if room < _LEAST_NAME:  # the state's note gives way first
        cut = min(_LEAST_NAME - room, widths[0] - max(width_of(row.cells[0][0]) for row in rows))
        widths[0], room = widths[0] - cut, max(6, room + cut)
    longest = max(max(len(row.host), len(row.name)) for row in rows)
    name_width = min(room, longest, _MOST_NAME) if is_wide else room
    bar_width = max(0, room - name_width - space)

    def laid_out(first: Line, cells: list[Line], bar: Line) -> Line:
        parts = [fit(first, name_width), *map(fit, cells[:-1], widths), _right(cells[-1], widths[-1])]
        parts[2:2] = [fit(bar, bar_width)] if bar_width else []
        return joined(parts, space)

    blocks = []
    for at, row in enumerate(rows):
        top = [(short_host(row.host, name_width), "accent bold" if at == selected else "bold")]
        lines = [
            laid_out(top, [cell[0] for cell in row.cells], _bar(row, bar_width)),
            laid_out([(row.name, "dim")], [cell[1] for cell in row.cells], []),
            *(wrapped(row.trouble[0], width - 3, row.trouble[1])[:_TROUBLE_LINES] if row.trouble else ()),
        ]
        if row.trouble and not any(text.strip() for text, _ in lines[1]):
            del lines[1]
        blocks.append([[("▌ " if at == selected else "  ", "accent"), *line] for line in lines])
    headings: list[Line] = [[(heading, "dim bold")] for heading in _HEADINGS]
    rule: Line = [gap(1), ("─" * (width - 2), "border")]
    return [
        [gap(2), *laid_out([("POD", "dim bold")], headings, [("PROGRESS", "dim bold")])],
        rule,
        *_visible(blocks, selected, most_lines - 4),
        rule,
        _total(pods, width),
    ]


def _visible(blocks: list[list[Line]], selected: int, most: int) -> list[Line]:
    """With room, a blank line parts the pods. Without enough, the selected one stays in view."""
    if sum(map(len, blocks)) + len(blocks) - 1 <= most:
        return [line for block in blocks for line in [*block, []]][:-1]
    lines = [line for block in blocks for line in block]
    if len(lines) <= most:
        return lines
    first = last = selected
    while first and sum(map(len, blocks[first - 1 : last + 1])) < most:
        first -= 1
    while last + 1 < len(blocks) and sum(map(len, blocks[first : last + 2])) < most:
        last += 1
    hidden = [
        f"{count} {word}" for count, word in ((first, "above"), (len(blocks) - 1 - last, "below")) if count
    ]
    return [
        *(line for block in blocks[first : last + 1] for line in block),
        [gap(2), (", ".join(hidden), "dim")],
    ]


def _total(pods: Pods, width: int) -> Line:
    rates = [pod.rate for pod in pods.pods if pod.rate is not None]
    lacking = len(pods.pods) - len(rates)
    note = f"{units.plural(lacking, 'pod')} without a rate: r sets it" if lacking else ""
    at_least = "≥" if lacking else ""
    total: Line = [(units.DASH, "dim")]
    if rates:
        daily = f"{at_least}{units.money(24 * sum(rates))} a day  "
        total = [(daily, "dim"), (f"{at_least}{units.price(sum(rates))}/h", "bold")]
    return spread([gap(2), ("total  ", "bold"), (note, "dim")], [*total, gap(1)], width)


def _row(pod: Pod, is_wide: bool) -> _Row:
    update = pod.update
    rate: Line = [(units.DASH, "dim")] if pod.rate is None else [(units.price(pod.rate), "bold")]
    gpu = _gpu(update.hardware, is_wide)
    if isinstance(update, Choices):
        cells = [_state(update), _NOTHING, _NOTHING, _NOTHING, gpu, (rate, [])]
        return _Row(update.host, "", cells, None, _trouble(update))
    run = update.run
    figures = [_step(update), _loss(update, is_wide), _eta(update, is_wide)]
    if update.lost_link:
        figures = [(faded(top), faded(bottom)) for top, bottom in figures]
    spent: Line = []
    if is_wide and isinstance(run.cost, Cost) and run.cost.so_far is not None:
        spent = [(f"{'≥' * run.elapsed_is_partial}{units.money(run.cost.so_far)} so far", "dim")]
    name = (f"1 of {1 + update.other_live_runs}: " if update.other_live_runs else "") + update.name
    progress = (run.progress.fraction, bar_color(update))
    return _Row(update.host, name, [_state(update), *figures, gpu, (rate, spent)], progress, _trouble(update))


def _state(update: Snapshot | Choices) -> Cell:
    if isinstance(update, Snapshot):
        return state_of(update)
    if update.link is None or not update.link.is_up:
        return link_state(update.link, update.now)
    return [("◌ searching", "accent bold") if update.is_searching else ("○ no run", "warning bold")], []


def _trouble(update: Snapshot | Choices) -> tuple[str, str] | None:
    link = update.link
    if link is not None and not link.is_up and (link.problem or link.question):
        return link_trouble(link, update.now), "accent" if link.question else "warning"
    if isinstance(update, Choices):
        return None
    if update.log.is_missing and update.run.step is None:
        return f"There is no {update.log.path} on this pod.", "warning"
    grave = update.grave_alerts
    return (grave[0].message, grave[0].severity) if grave else None


def _step(snapshot: Snapshot) -> Cell:
    step, total = snapshot.run.step, snapshot.run.progress.total_steps
    if step is None:
        return _NOTHING
    return [(f"{step:,}", "bold")], [(f"of {total:,}", "dim")] if total else []


def _loss(snapshot: Snapshot, is_wide: bool) -> Cell:
    loss, validation = snapshot.run.loss, snapshot.run.validation
    if loss is None:
        return _NOTHING
    top: Line = [(units.value(loss.value), "loss bold" if math.isfinite(loss.value) else "critical bold")]
    top += [gap(1), TRENDS[loss.trend]] if loss.trend else []
    return top, [(f"val {units.value(validation.value)}", "validation")] if validation and is_wide else []


def _eta(snapshot: Snapshot, is_wide: bool) -> Cell:
    run = snapshot.run
    if not isinstance(run.eta, Eta):
        return _NOTHING
    if not run.eta.seconds:
        return [("done", "")], []
    if snapshot.ends_at is None and not is_wide and snapshot.link is not None and snapshot.link.is_up:
        return _NOTHING  # no room to say that it holds only if the run goes on
    if snapshot.ends_at is None:
        return [(units.duration(run.eta.seconds), "dim")], [("if it goes on", "dim")] * is_wide
    ends: Line = [(f"ends {units.clock(snapshot.ends_at, snapshot.now)}", "dim")]
    return [(units.duration(run.eta.seconds), "bold")], ends * is_wide


def _gpu(hardware: Hardware | None, is_wide: bool) -> Cell:
    """The mean over the cards, which is unknown if any of them is."""
    if hardware is None or hardware.sample is None or not hardware.sample.gpus:
        return _NOTHING
    gpus = hardware.sample.gpus
    moments = zip(*(reversed(hardware.history[gpu.index][-_SPARKS:]) for gpu in gpus), strict=False)
    means = [_mean([each.utilization for each in cards]) for cards in moments][::-1]
    top: Line = [(units.reading(means[-1], "%").rjust(4 * is_wide), "bold")]
    cards = (f"{len(gpus)}×" if len(gpus) > 1 else "") + model_of(gpus[0])
    if not is_wide:
        return top, [(cards[:7], "dim")]
    top += [gap(1), *sparkline([each and each / 100 for each in means], _SPARKS, "good faint")]
    used, total = _mean([gpu.memory_used for gpu in gpus]), _mean([gpu.memory_total for gpu in gpus])
    memory = "" if used is None or total is None else f"  {units.memory(round(used), round(total))}"
    return top, [(cards + memory, "dim")]


def _mean(values: list[int | None]) -> float | None:
    known = [each for each in values if each is not None]
    return sum(known) / len(known) if len(known) == len(values) else None


def _bar(row: _Row, width: int) -> Line:
    if row.progress is None or row.progress[0] is None or width < 12:
        return []
    fraction, color = row.progress[0], row.progress[1]
    return [*meter(fraction, width - 6, color), (units.percent(fraction).rjust(6), "dim")]


def _right(line: Line, width: int) -> Line:
    return [gap(max(0, width - width_of(line))), *line]
