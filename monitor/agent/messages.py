"""What the agent says about logs. Plain data, so that it can cross a wire."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Opened:
    """The bytes that follow start a file: the first, or one that replaced it."""

    age: float  # seconds since it was last written


@dataclass(frozen=True, slots=True)
class Resumed:
    """A new follower has found the place of a Bookmark. The bytes that follow go on from there."""

    age: float
    has_grown: bool


@dataclass(frozen=True, slots=True)
class Preview:
    """Both ends of a large file, each starting on a line. Its history follows in Chunks."""

    head: bytes
    tail: bytes


@dataclass(frozen=True, slots=True)
class PreviewChunk:
    """Bytes appended behind the Preview while history is still being read. They come again as Chunks."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Chunk:
    """The next bytes of the log."""

    data: bytes
    is_live: bool = False  # written just now, as opposed to found there or come in a flood
    fraction: float | None = None  # of the file read so far, while there is a backlog of known size


@dataclass(frozen=True, slots=True)
class CaughtUp:
    """There is no more to read for now."""


@dataclass(frozen=True, slots=True)
class Missing:
    """There is no such file, yet or any more."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    reason: str


@dataclass(frozen=True, slots=True)
class WriterExited:
    """The processes that held the file open for writing are gone."""


@dataclass(frozen=True, slots=True)
class Closed:
    """The pipe ended."""


Message = (
    Opened
    | Resumed
    | Preview
    | PreviewChunk
    | Chunk
    | CaughtUp
    | Missing
    | Unreadable
    | WriterExited
    | Closed
)
Kind = Literal["file", "folder", "pipe", "missing"]


@dataclass(frozen=True, slots=True)
class Bookmark:
    """A follower's place. It knows the file by content, since a restart can change devices and inodes."""

    sent: int  # the offset up to which Chunks were sent
    known: int  # the offset up to which the file was seen
    checksum: int  # of its first bytes, and of those before `known`
    had_writer: bool


@dataclass(frozen=True, slots=True)
class Found:
    """A log that a search came across."""

    path: str
    age: float | None = None  # seconds since it was last written
    format: str | None = None
    step: int | None = None
    total_steps: int | None = None
    loss: float | None = None
    is_live: bool = False  # the main log of a job that runs now


BATCH = 64 * 1024  # bytes a Chunk at most: small enough to parse between two key presses
FLOOD = 32 * 1024  # more than this at once was not written just now
BINARY = "it is a binary file, not a text log"
