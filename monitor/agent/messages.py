"""What the agent says about the log that it follows. Plain data, so that it can cross a wire."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Opened:
    """The bytes that follow start a file: the first, or one that replaced it."""

    age: float  # seconds since it was last written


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


Message = Opened | Preview | PreviewChunk | Chunk | CaughtUp | Missing | Unreadable | WriterExited | Closed

BATCH = 64 * 1024  # bytes a Chunk at most: small enough to parse between two key presses
FLOOD = 32 * 1024  # more than this at once was not written just now
BINARY = "it is a binary file, not a text log"
