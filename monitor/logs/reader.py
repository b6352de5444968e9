"""Read a log of unknown format: bytes in, records out."""

from collections import Counter

from .crashes import CrashWatch
from .distill import DistillStdout
from .format import BadLineError, Format
from .jsonl import JsonLines
from .lines import MAX_LINE, Ending, LineSplitter
from .llmc import LlmcMainLog, LlmcStdout
from .nanochat import Nanochat
from .records import LOSS, Metrics, Record
from .transcript import Lines, Transcript

FORMATS: tuple[type[Format], ...] = (JsonLines, LlmcStdout, LlmcMainLog, Nanochat, DistillStdout)


class LogReader:
    """Offers each line to every format until one finds a training loss; from then on only to that one."""

    def __init__(self) -> None:
        self.format: Format | None = None
        self._candidates = [format_type() for format_type in FORMATS]
        self._splitter = LineSplitter()
        self._crashes = CrashWatch()
        self._transcript = Transcript()
        self._damaged: Counter[Format] = Counter()
        self._too_long = 0
        self._read_early = ""  # the unfinished line, once its records have been given out

    @property
    def bad_lines(self) -> int:
        return self._too_long + (self._damaged[self.format] if self.format else 0)

    @property
    def first_step(self) -> int:
        return self.format.first_step if self.format else 1

    def lines(self) -> Lines:
        return self._transcript.view(self._splitter.unfinished)

    def feed(self, data: bytes) -> list[Record]:
        records: list[Record] = []
        for line, ending in self._splitter.feed(data):
            keep = False
            if ending is Ending.TOO_LONG:
                self._too_long += 1
                line += f"… (skipped: over {MAX_LINE:,} characters)"
            elif self._read_early and line.rstrip() == self._read_early:
                keep = True
            elif line and not line.isspace():
                found = self._parse(line.rstrip())
                records += found
                keep = bool(found)
            self._read_early = ""
            self._transcript.add(line, overwritten=ending is Ending.RETURN, keep=keep)
        return records

    def peek(self) -> list[Record]:
        """The records of a last line that lacks only its newline. They are not given out again."""
        line = self._splitter.unfinished.rstrip()
        if line == self._read_early or not any(each.is_whole(line) for each in self._candidates):
            return []
        self._read_early = line
        return self._parse(line)

    def skip(self) -> None:
        """The next bytes come from further on in the file: forget the text so far, keep the format."""
        self._splitter, self._transcript, self._crashes = LineSplitter(), Transcript(), CrashWatch()

    def _parse(self, line: str) -> list[Record]:
        for candidate in self._candidates:
            try:
                records = candidate.parse(line)
            except BadLineError:
                self._damaged[candidate] += 1
                continue
            if records:
                self.format = candidate
                if len(self._candidates) > 1 and any(_is_training_loss(each) for each in records):
                    self._candidates = [candidate]
                return records
        return self._crashes.read(line, has_format=self.format is not None)


def _is_training_loss(record: Record) -> bool:
    return isinstance(record, Metrics) and record.training and LOSS in record.values
