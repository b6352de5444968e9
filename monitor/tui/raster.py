"""Draw lines of braille dots with plotext. It is given whole, finite dot positions and nothing else."""

import re
import threading
from functools import lru_cache

Trace = tuple[tuple[int, int], ...]  # dots from the lower left: two a cell across, four a cell up
Cell = tuple[str, int]  # a character, and the number of the trace that drew it

_COLORED = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
_PLOTEXT = threading.Lock()  # it keeps its figure in a global


@lru_cache(maxsize=32)
def rasterize(traces: tuple[Trace, ...], width: int, height: int) -> list[dict[int, Cell]]:
    """The cells in use, by column, for each row from the top. A later trace covers an earlier one."""
    import plotext

    with _PLOTEXT:
        plotext.clear_figure()
        plotext.limit_size(False, False)
        plotext.plot_size(width, height)
        plotext.theme("clear")
        plotext.frame(False)
        plotext.xticks([])
        plotext.yticks([])
        plotext.xlim(0, 2 * width - 1)
        plotext.ylim(0, 4 * height - 1)
        for number, trace in enumerate(traces):
            if trace:  # the colour only carries the trace's number back to us
                plotext.plot(
                    [x for x, _ in trace], [y for _, y in trace], marker="braille", color=number + 16
                )
        picture: str = plotext.build()
    return [_cells(row) for row in picture.split("\n")[:height]]


def _cells(row: str) -> dict[int, Cell]:
    cells, column = {}, 0
    for color, colored, blank in _COLORED.findall(row):
        for at, character in enumerate(colored):
            cells[column + at] = (character, int(color) - 16)
        column += len(colored or blank)
    return cells
