"""Follow a file through appends, truncation, rotation and overwriting, by polling alone."""

import os
import re
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from itertools import islice
from pathlib import Path

from ..logs.text import UTF16_MARKS, looks_binary
from .messages import (
    BATCH,
    BINARY,
    FLOOD,
    Bookmark,
    CaughtUp,
    Chunk,
    Kind,
    Message,
    Missing,
    Opened,
    Preview,
    PreviewChunk,
    Resumed,
    Unreadable,
    WriterExited,
)
from .writers import WriterWatch

PREVIEW_FROM = 256 * 1024
_HEAD = 16 * 1024
_TAIL = 48 * 1024
_FINGERPRINT = 4096
_MAX_NEIGHBOURS = 5_000
_LINE_BREAK = re.compile(rb"[\r\n]")


class NotALogError(OSError):
    pass


def open_log(path: Path) -> FileIO:
    """Open a regular text file, or raise OSError with a `strerror` that says why not."""
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        raise NotALogError(0, "it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
    file = FileIO(path)
    try:
        start = _read(file, 0, _FINGERPRINT)
        if start and not start.strip(b"\x00"):  # truncated under a writer that kept its place
            start = _read(file, max(0, _size(file) - _FINGERPRINT), _FINGERPRINT)
        if looks_binary(start) or (start and not start.strip(b"\x00")):
            raise NotALogError(0, BINARY)
    except OSError:
        file.close()
        raise
    return file


def kind_of(path: Path) -> Kind:
    """Raises OSError if `path` is there but cannot be read as a log."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return "missing"
    if stat.S_ISFIFO(mode):
        return "pipe"
    if stat.S_ISDIR(mode):
        os.scandir(path).close()
        return "folder"
    open_log(path).close()
    return "file"


def both_ends(file: FileIO, size: int) -> Preview:
    """The first and last whole lines of a file that is larger than both together."""
    head, tail = _read(file, 0, _HEAD), _read(file, size - _TAIL, _TAIL)
    cut = _LINE_BREAK.search(tail)
    return Preview(head[: head.rfind(b"\n") + 1], tail[cut.end() :] if cut else b"")


class FileFollower:
    """Each `read` returns at once, with a bounded amount of data."""

    def __init__(
        self,
        path: Path,
        *,
        preview: bool = True,
        hold_open: bool = os.name != "nt",
        resume_at: Bookmark | None = None,
    ) -> None:
        self._path = path
        self._resume_at = resume_at
        self._holds_back = False
        self._wants_preview = preview
        self._hold_open = hold_open  # on Windows an open file cannot be renamed or deleted by its writer
        self._file: FileIO | None = None
        self._identity: tuple[int, int] | None = None
        self._writers = WriterWatch(path)
        self._trouble: Missing | Unreadable | None = None
        self._newest = 0  # the offset up to which the file is known
        self._sent = 0  # the offset up to which Chunks were sent
        self._is_previewing = False
        self._is_behind = False
        self._start = b""  # a rewritten file may be longer than before, so both ends are compared
        self._end = b""

    def read(self, *, backlog: bool = True) -> list[Message]:
        """Without `backlog`, only what is new: history stays where it is until a later call."""
        self._holds_back = not backlog
        try:
            messages = self._poll()
        except FileNotFoundError:
            return self._report(Missing())
        except OSError as error:
            self.close()
            return self._report(Unreadable(error.strerror or str(error)))
        finally:
            if not self._hold_open:
                self.close()
        if self._trouble is not None and not messages and not self._is_behind:
            messages.append(CaughtUp())
        self._trouble = None
        return messages

    def bookmark(self) -> Bookmark | None:
        """Where another follower can go on, once all messages so far have been taken in."""
        if self._identity is None:
            return self._resume_at
        checksum = zlib.crc32(self._start + self._end)
        return Bookmark(self._sent, self._newest, checksum, self._writers.knows_any)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    def _report(self, trouble: Missing | Unreadable) -> list[Message]:
        is_news, self._trouble = trouble != self._trouble, trouble
        return [trouble] if is_news else []

    def _poll(self) -> list[Message]:
        if self._resume_at is not None and (resumed := self._resume(self._resume_at)):
            return resumed
        if self._file is None:
            self._file = open_log(self._path)
            if _identity(os.fstat(self._file.fileno())) != self._identity:
                return self._begin(self._file)
        writer_exited = not self._is_behind and self._writers.have_exited()
        data = _read(self._file, self._newest - len(self._end), len(self._end) + BATCH)
        if not data.startswith(self._end) or _read(self._file, 0, len(self._start)) != self._start:
            return self._reopen()
        if not self._newest and looks_binary(data[:_FINGERPRINT]):
            raise NotALogError(0, BINARY)
        if len(data) == len(self._end) + BATCH and (preview := self._skip_ahead(self._file, self._newest)):
            return preview
        messages = self._advance(self._file, data[len(self._end) :])
        if messages or self._is_behind:
            return messages
        # The old file is drained. Stay on it while its successor is empty: its writer may not have moved.
        status = self._path.stat()
        if _identity(status) != self._identity and (status.st_size or not self._newest):
            return self._reopen()
        if writer_exited:
            self._writers.forget()
            return [WriterExited()]
        return []

    def _reopen(self) -> list[Message]:
        self.close()
        self._identity = None
        return self._poll()

    def _begin(self, file: FileIO) -> list[Message]:
        status = os.fstat(file.fileno())
        self._identity, self._sent, self._is_previewing = _identity(status), 0, False
        self._resume_at = None
        self._writers.forget()
        self._know_up_to(file, status.st_size)
        return [Opened(_age(status)), *(self._skip_ahead(file, 0) or self._advance(file, b""))]

    def _resume(self, bookmark: Bookmark) -> list[Message]:
        """If the log was rotated meanwhile, its rest is read under the new name before its successor."""
        file = _open_at(self._path, bookmark)
        if file is None:
            return []
        status = os.fstat(file.fileno())
        self._file, self._identity, self._resume_at = file, _identity(status), None
        self._sent = bookmark.sent
        self._know_up_to(file, status.st_size)
        if bookmark.had_writer:
            self._writers.expect_one()
        resumed = Resumed(_age(status), has_grown=status.st_size > bookmark.known)
        return [resumed, *(self._skip_ahead(file, self._sent) or self._advance(file, b""))]

    def _skip_ahead(self, file: FileIO, known: int) -> list[Message]:
        """With much to read past `known`, show the end first. UTF-16 cannot be entered in mid-file."""
        size = _size(file)
        if not self._wants_preview or size - known < PREVIEW_FROM or _read(file, 0, 2) in UTF16_MARKS:
            return []
        self._know_up_to(file, size)
        self._is_previewing = True
        return [both_ends(file, size)]

    def _know_up_to(self, file: FileIO, size: int) -> None:
        self._start, self._end = _fingerprints(file, size)
        self._newest, self._is_behind = size, True

    def _advance(self, file: FileIO, appended: bytes) -> list[Message]:
        messages: list[Message] = []
        if appended:
            self._start += appended[: _FINGERPRINT - len(self._start)]
            self._end = (self._end + appended)[-_FINGERPRINT:]
            self._newest += len(appended)
            if self._is_previewing:
                messages.append(PreviewChunk(appended))
        if self._sent < self._newest:
            is_new = self._sent + len(appended) == self._newest
            is_live = is_new and not self._is_behind and len(appended) <= FLOOD
            self._is_behind = not is_live
            if is_live or not self._holds_back:
                data = appended if is_new else _read(file, self._sent, min(BATCH, self._newest - self._sent))
                self._sent += len(data)
                fraction = None if is_live else self._sent / max(_size(file), self._newest)
                messages.append(Chunk(data, is_live, fraction))
        if self._is_behind and self._sent == self._newest and len(appended) < BATCH:
            self._is_behind = self._is_previewing = False
            messages.append(CaughtUp())
        return messages


def _open_at(path: Path, bookmark: Bookmark) -> FileIO | None:
    for candidate in _names_after_rotation(path) if bookmark.known else [path]:
        with suppress(OSError):
            file = open_log(candidate)
            if zlib.crc32(b"".join(_fingerprints(file, bookmark.known))) == bookmark.checksum:
                return file
            file.close()
    return None


def _names_after_rotation(path: Path) -> Iterator[Path]:
    """`train.log` itself, then the likes of `train.log.1` and `train-old.log`, the longest file first."""
    yield path
    with suppress(OSError), os.scandir(path.parent) as entries:
        kin = [each for each in islice(entries, _MAX_NEIGHBOURS) if path.stem in each.name and each.is_file()]
        yield from (Path(each) for each in sorted(kin, key=lambda each: -each.stat().st_size))


def _fingerprints(file: FileIO, size: int) -> tuple[bytes, bytes]:
    length = min(size, _FINGERPRINT)
    return _read(file, 0, length), _read(file, size - length, length)


def _age(status: os.stat_result) -> float:
    return max(0.0, time.time() - status.st_mtime)


def _read(file: FileIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size) or b""


def _size(file: FileIO) -> int:
    return os.fstat(file.fileno()).st_size


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
