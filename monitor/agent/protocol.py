"""What a client and a remote agent say to each other. Both are of one release, so it has no version."""

from dataclasses import dataclass

from ..runs.hardware import GpuSample, MachineSample
from .messages import Bookmark, Found, Kind, Message


@dataclass(frozen=True, slots=True)
class KindOf:
    path: str


@dataclass(frozen=True, slots=True)
class Find:
    path: str


@dataclass(frozen=True, slots=True)
class Discover:
    is_thorough: bool


@dataclass(frozen=True, slots=True)
class Request:
    number: int
    body: KindOf | Find | Discover


@dataclass(frozen=True, slots=True)
class Follow:
    """Takes the place of the log that was followed before."""

    stream: int
    path: str
    preview: bool
    resume_at: Bookmark | None


@dataclass(frozen=True, slots=True)
class Unfollow:
    stream: int


@dataclass(frozen=True, slots=True)
class Taken:
    """The oldest News that was still under way has been taken in."""

    stream: int


@dataclass(frozen=True, slots=True)
class Ping:
    pass


ToAgent = Request | Follow | Unfollow | Taken | Ping


@dataclass(frozen=True, slots=True)
class Hello:
    clock: float  # the pod's, in epoch seconds


@dataclass(frozen=True, slots=True)
class Readings:
    """Sent at a steady beat, and so also the heartbeat."""

    gpus: GpuSample | None
    machine: MachineSample | None
    stream: int | None  # whose log the free disk space is for


@dataclass(frozen=True, slots=True)
class Reply:
    number: int
    kind: Kind | None = None
    found: tuple[Found, ...] = ()
    error: str | None = None


@dataclass(frozen=True, slots=True)
class News:
    stream: int
    messages: tuple[Message, ...]
    bookmark: Bookmark | None  # as of the last of them


@dataclass(frozen=True, slots=True)
class Crashed:
    reason: str


ToClient = Hello | Readings | Reply | News | Crashed
