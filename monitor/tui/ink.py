"""Lines of styled text, and ways to lay them out. Text here is only ever text: nothing parses markup."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

Span = tuple[str, str]  # text, and a role for the Palette
Line = list[Span]

_BARS = "▁▂▃▄▅▆▇"  # no full block, which would merge with the row above
_BRAILLE_BITS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # left and right, from the bottom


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


def tail_of(text: str, width: int) -> str:
    """Of a path or an address, the end says the most."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text


def faded(line: Line) -> Line:
    """For figures that are no longer current."""
    return [(text, role if role == "border" else "dim") for text, role in line]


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


def section(title: str, body: list[Line], width: int) -> list[Line]:
    """A frame on a scrolling page, as tall as its body."""
    return boxed([(title, "accent bold")], indented(body), width, len(body) + 2)


def shares(total: int, count: int) -> list[int]:
    """`total` split as evenly as whole cells allow."""
    return [total * (at + 1) // count - total * at // count for at in range(count)]


def wrapped(text: str, width: int, role: str = "") -> list[Line]:
    return [[(part, role)] for part in textwrap.wrap(text, max(1, width), break_on_hyphens=False)]


def meter(fraction: float | None, width: int, role: str) -> Line:
    """A bar whose filled part differs from the rest in weight as well as colour."""
    if fraction is None:
        return [("·" * width, "border")]
    halves = _level(fraction, 2 * width + 1)
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return [(filled, role), ("─" * (width - len(filled)), "border")]


def sparkline(fractions: Sequence[float | None], width: int, role: str) -> Line:
    """A bar for each of the newest `width` values, from 0 to 1. Unknown is a dot, and zero a low bar."""
    shown = fractions[-width:]
    bars = "".join("·" if each is None else _BARS[_level(each, len(_BARS))] for each in shown)
    return [("·" * (width - len(shown)), "border"), (bars, role)]


def trace(fractions: Sequence[float | None], width: int, rows: int, role: str) -> list[Line]:
    """A thin line through the newest `2 * width` values, from 0 to 1, with gaps for the unknown."""
    shown = fractions[-2 * width :]
    cells = [[0] * width for _ in range(rows)]
    before = None
    for x, each in enumerate(shown, 2 * width - len(shown)):
        level = None if each is None else _level(each, 4 * rows)
        if level is not None:
            start = level if before is None else before + (level > before) - (level < before)
            for y in range(min(start, level), max(start, level) + 1):
                cells[rows - 1 - y // 4][x // 2] |= _BRAILLE_BITS[x % 2][y % 4]
        before = level
    return [[("".join(chr(0x2800 + bits) if bits else " " for bits in row), role)] for row in cells]


def _level(fraction: float, levels: int) -> int:
    return round(min(1.0, max(0.0, fraction)) * (levels - 1))
