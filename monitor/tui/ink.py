"""Lines of styled text, and ways to lay them out. Text here is only ever text: nothing parses markup."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

Span = tuple[str, str]  # text, and a role for the Palette
Line = list[Span]

_EIGHTHS = " ▁▂▃▄▅▆▇█"


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def gap(width: int, role: str = "") -> Span:
    return " " * width, role


def fit(line: Line, width: int, fill: str = "") -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, gap(spare, fill)]
    cut: Line = []
    for text, role in line:
        if cell_len(text) >= width:
            return [*cut, (set_cell_size(text, width - 1) + "…", role)] if width > 0 else cut
        cut.append((text, role))
        width -= cell_len(text)
    return cut


def spread(left: Line, right: Line, width: int, fill: str = "") -> Line:
    """`right` keeps its room; `left` is cut to the rest."""
    return fit([*fit(left, max(0, width - width_of(right) - 1), fill), gap(1, fill), *right], width)


def joined(parts: Iterable[Line], space: int) -> Line:
    line: Line = []
    for part in parts:
        if part:
            line += [gap(space), *part] if line else part
    return line


def beside(blocks: Sequence[tuple[list[Line], int]]) -> list[Line]:
    """Blocks of lines, each with its width, side by side."""
    height = max(len(lines) for lines, _ in blocks)
    return [
        [span for lines, width in blocks for span in fit(lines[row] if row < len(lines) else [], width)]
        for row in range(height)
    ]


def indented(lines: list[Line]) -> list[Line]:
    return [[gap(1), *line] for line in lines]


def boxed(title: Line, body: list[Line], width: int, height: int, note: Line | None = None) -> list[Line]:
    """A frame of the given outer size, with `note` in its top right corner if there is room."""
    inner = max(0, width - 2)
    left = fit([gap(1), *title, gap(1)], min(inner, width_of(title) + 2))
    right = [gap(1), *note, gap(1)] if note and width_of(left) + width_of(note) + 3 <= inner else []
    rule = "─" * (inner - width_of(left) - width_of(right))
    rows = (fit(body[row] if row < len(body) else [], inner) for row in range(height - 2))
    return [
        [("╭", "border"), *left, (rule, "border"), *right, ("╮", "border")],
        *([("│", "border"), *row, ("│", "border")] for row in rows),
        [("╰" + "─" * inner + "╯", "border")],
    ]


def shares(total: int, count: int) -> list[int]:
    """`total` split as evenly as whole cells allow."""
    return [total * (at + 1) // count - total * at // count for at in range(count)]


def wrapped(text: str, width: int, role: str = "") -> list[Line]:
    return [[(part, role)] for part in textwrap.wrap(text, max(1, width), break_on_hyphens=False)]


def meter(fraction: float | None, width: int, role: str) -> Line:
    """A bar whose filled part differs from the rest in weight as well as colour."""
    halves = round(min(1.0, max(0.0, fraction or 0.0)) * width * 2)
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return [(filled, role), ("─" * (width - len(filled)), "border")]


def sparkline(fractions: Sequence[float | None], width: int, role: str, rows: int = 1) -> list[Line]:
    """The newest `width` values, from 0 to 1. An unknown one is a dot, and zero a low bar."""
    shown = fractions[-width:]
    levels = [None if each is None else max(1, round(min(each, 1.0) * (8 * rows - 1))) for each in shown]
    lines = []
    for row in reversed(range(rows)):
        unknown = " " if row else "·"
        bars = (unknown if level is None else _EIGHTHS[min(8, max(0, level - 8 * row))] for level in levels)
        before = (" " if row else "·") * (width - len(shown))
        lines.append([(before, "border"), ("".join(bars), role)])
    return lines
