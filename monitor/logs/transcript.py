"""The newest lines of a log, as a terminal would have left them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

MAX_LINES = 100_000
MAX_CHARACTERS = 16_000_000
MAX_WIDTH = 2_000
_BLOCK = 250


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """A view that later lines do not change. It shares whole blocks, so taking one is cheap."""

    source: object = None  # the same for all views of one transcript
    dropped: int = 0  # how many older lines are gone
    blocks: tuple[tuple[str, ...], ...] = ()
    newest: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.blocks) * _BLOCK + len(self.newest)

    def __getitem__(self, index: int) -> str:
        block, offset = divmod(index, _BLOCK)
        if block < len(self.blocks):
            return self.blocks[block][offset]
        return self.newest[index - len(self.blocks) * _BLOCK]

    def last(self, count: int) -> list[str]:
        return [self[at] for at in range(max(0, len(self) - count), len(self))]

    def __iter__(self) -> Iterator[str]:
        return chain(*self.blocks, self.newest)


class Transcript:
    def __init__(self) -> None:
        self._blocks: deque[tuple[str, ...]] = deque()
        self._open: list[str] = []
        self._characters = 0
        self._dropped = 0
        self._passing = ""  # a progress bar, until something is drawn over it
        self._kept_at_return = False

    def add(self, line: str, *, overwritten: bool, keep: bool) -> None:
        """Add a line. One that ended in a lone CR gives way to the next, unless `keep` is set."""
        if overwritten and not keep:
            if line.strip():
                self._passing, self._kept_at_return = line, False
            return
        if line or not self._kept_at_return:  # else: the LF of a CRLF that a chunk cut in two
            self._open.append(_fit(line or self._passing))
        self._passing, self._kept_at_return = "", overwritten
        if len(self._open) == _BLOCK:
            self._close_block()

    def view(self, unfinished: str = "") -> Lines:
        last = unfinished or self._passing
        newest = (*self._open, _fit(last)) if last else tuple(self._open)
        return Lines(self, self._dropped, tuple(self._blocks), newest)

    def _close_block(self) -> None:
        self._blocks.append(tuple(self._open))
        self._characters += sum(map(len, self._open))
        self._open = []
        while len(self._blocks) * _BLOCK > MAX_LINES or self._characters > MAX_CHARACTERS:
            self._characters -= sum(map(len, self._blocks.popleft()))
            self._dropped += _BLOCK


def _fit(line: str) -> str:
    return line if len(line) <= MAX_WIDTH else line[: MAX_WIDTH - 1] + "…"
