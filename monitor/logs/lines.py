"""Cut a stream of bytes into lines of plain text, wherever its chunks happen to end."""

import codecs
import enum
import re

from .text import UTF16_MARKS, plain

MAX_LINE = 1_000_000  # characters; a longer line is dropped but for its start
_KEPT_OF_LONG_LINE = 200

_BREAK = re.compile(r"(\r\n|\r|\n)")


class Ending(enum.Enum):
    NEWLINE = enum.auto()
    RETURN = enum.auto()  # a lone CR: a terminal would draw the next line over this one
    TOO_LONG = enum.auto()


class LineSplitter:
    def __init__(self) -> None:
        self._decoder: codecs.IncrementalDecoder | None = None
        self._first_byte = b""
        self._pending = ""
        self._too_long = False

    def feed(self, data: bytes) -> list[tuple[str, Ending]]:
        """The lines that `data` completes."""
        decoded = self._decode(data).replace("\x00", "")
        *parts, rest = _BREAK.split(decoded) if "\n" in decoded or "\r" in decoded else [decoded]
        lines = []
        for text, mark in zip(parts[::2], parts[1::2], strict=True):
            if self._pending or len(text) > MAX_LINE:
                self._extend(text)
                text, self._pending = self._pending, ""
            ending = Ending.TOO_LONG if self._too_long else Ending.RETURN if mark == "\r" else Ending.NEWLINE
            self._too_long = False
            lines.append((plain(text), ending))
        self._extend(rest)
        return lines

    @property
    def unfinished(self) -> str:
        """The text after the last line break."""
        return "" if self._too_long else plain(self._pending)

    def _extend(self, text: str) -> None:
        if self._too_long:
            return
        self._pending += text
        if len(self._pending) > MAX_LINE:
            self._pending, self._too_long = self._pending[:_KEPT_OF_LONG_LINE], True

    def _decode(self, data: bytes) -> str:
        if self._decoder is None:
            data = self._first_byte + data
            if data in (b"", b"\xff", b"\xfe"):  # may be half of a UTF-16 mark
                self._first_byte = data
                return ""
            encoding = "utf-16" if data.startswith(UTF16_MARKS) else "utf-8"
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        return self._decoder.decode(data)
