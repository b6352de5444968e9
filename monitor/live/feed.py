"""Turn the agent's messages about one log into a run: newest data first, and through replacements."""

from dataclasses import dataclass, field
from functools import reduce

from ..hosts import Link, messages
from ..logs.reader import LogReader
from ..logs.records import Event, Header, Metrics, Record
from ..runs.health import Signs
from ..runs.run import Run

_MAX_OPENING_RECORDS = 1_000


@dataclass(slots=True)
class Pass:
    """One forward pass over a log's bytes, and the run that it has yielded."""

    reader: LogReader = field(default_factory=LogReader)
    run: Run = field(default_factory=Run)

    def parse(self, data: bytes, *, is_last: bool) -> list[Record]:
        records = self.reader.feed(data) + (self.reader.peek() if is_last else [])
        self.run.first_step = min(self.run.first_step, self.reader.first_step)
        return records


class Feed:
    def __init__(self) -> None:
        self.is_missing = False
        self.is_closed = False
        self.problem: str | None = None
        self.is_loading = True
        self.loaded: float | None = None
        self._whole = Pass()
        self._preview: Pass | None = None  # thrown away once `_whole` has caught up
        self._replaced: Run | None = None  # until the new file's first step shows whether it goes on
        self._opening: list[Record] = []
        self._grew_at: float | None = None
        self._seen_growing = False
        self._writer_exited = False

    @property
    def shown(self) -> Pass:
        return self._preview or self._whole

    @property
    def is_preview(self) -> bool:
        return self._preview is not None

    def signs(self, now: float, link: Link | None = None) -> Signs:
        """A remote log's silence counts only up to the host's last word."""
        active_at, logged_at = self._grew_at, self.shown.run.logged_at
        if active_at is not None and logged_at is not None and not self._seen_growing:
            skew = link.skew if link else 0.0
            active_at = min(active_at, logged_at - skew)  # a copied log looks newer than it is
        if link is not None and link.heard_at is not None:
            now = min(now, link.heard_at)
        return Signs(
            quiet=None if active_at is None else max(0.0, now - active_at),
            is_cut_off=link is not None and not link.is_up,
            seen_growing=self._seen_growing,
            writer_exited=self._writer_exited,
            out_of_sight=self.is_closed
            or self.problem is not None
            or (self.is_missing and active_at is not None),
        )

    def take(self, message: messages.Message, now: float) -> None:
        self.is_missing, self.problem = False, None
        match message:
            case messages.Opened(age):
                self._open(now - age)
            case messages.Resumed(age, has_grown):
                self.is_loading = True  # so that what follows is not taken for having been written just now
                if has_grown:
                    self._note_growth(now - age)
            case messages.Preview(head, tail):
                if not self.is_loading:
                    self._note_growth(now)
                self._preview, self.is_loading = _preview(head, tail), True
            case messages.PreviewChunk(data) if self._preview is not None:
                self._preview.run.add(self._preview.parse(data, is_last=True), now)
                self._note_growth(now)
            case messages.Chunk(data, is_live, fraction):
                if is_live or not self.is_loading:
                    self._note_growth(now)
                self.is_loading, self.loaded = not is_live, fraction
                self._add(self._whole.parse(data, is_last=is_live), now if is_live else None)
            case messages.CaughtUp() | messages.Closed():
                if records := self._whole.parse(b"", is_last=True):
                    self._add(records, None)
                self.is_loading, self.loaded, self._preview = False, None, None
                self.is_closed = isinstance(message, messages.Closed)
            case messages.Missing():
                self.is_missing, self.is_loading = True, False
            case messages.Unreadable(reason):
                self.problem, self.is_loading = reason, False
            case messages.WriterExited():
                self._writer_exited = True

    def _open(self, written_at: float) -> None:
        if self._grew_at is not None:
            before = self._whole.run
            if before.training_step is not None:
                self._replaced = None if self.is_loading else before
            self._whole, self._opening = Pass(), []
            self._whole.run.add([Event("new log", "the file was replaced or truncated", None, written_at)])
        self._preview, self._grew_at, self._writer_exited = None, written_at, False
        self.is_loading, self.loaded = True, None

    def _note_growth(self, now: float) -> None:
        self._grew_at, self._seen_growing, self._writer_exited = now, True, False

    def _add(self, records: list[Record], arrival: float | None) -> None:
        if self._replaced is not None:
            self._opening += records
            first = next((each for each in records if isinstance(each, Metrics) and each.training), None)
            total = (first.total_steps if first else None) or _announced(self._opening).total_steps
            if first is not None and self._replaced.is_continued_by(first, total):
                self._whole.run, records = self._replaced, self._opening
            if first is not None or len(self._opening) > _MAX_OPENING_RECORDS:
                self._replaced, self._opening = None, []
        self._whole.run.add(records, arrival)


def _preview(head: bytes, tail: bytes) -> Pass:
    """A run of the last lines alone, with the totals that the first lines announce."""
    preview = Pass()
    header = _announced(preview.parse(head, is_last=False))
    preview.run.total_steps, preview.run.tokens_per_step = header.total_steps, header.tokens_per_step
    preview.reader.skip()
    preview.run.add(preview.parse(tail, is_last=True))
    return preview


def _announced(records: list[Record]) -> Header:
    return reduce(Header.updated, (each for each in records if isinstance(each, Header)), Header())
