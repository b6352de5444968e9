"""What a host at the far end of a link has beyond any other: the link's state, and questions for the user."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from ..agent.messages import Found
from ..runs.hardware import GpuSample, MachineSample


class HostError(Exception):
    """The host cannot be reached or used. One line, with the cause and the remedy."""

    def __init__(
        self, cause: str, remedy: str = "", *, is_refusal: bool = False, is_final: bool = False
    ) -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause = cause
        self.is_refusal = is_refusal  # trying again is unlikely to help
        self.is_final = is_final  # it would do harm


@dataclass(frozen=True, slots=True)
class Question:
    topic: str  # a few words, such as `new host key`
    lines: tuple[str, ...]
    prompt: str
    is_secret: bool
    is_moot: Callable[[], bool] = field(default=lambda: False, compare=False)  # answered for another host


# Blocks until there is an answer. None means that there is nobody to ask.
Ask = Callable[[Question], str | None]


@dataclass(frozen=True, slots=True)
class Forward:
    local_port: int
    host: str  # as the pod knows it
    port: int
    is_required: bool = True  # one that came along in a pasted line may fail

    def __str__(self) -> str:
        return f"localhost:{self.local_port} here to {self.host}:{self.port} on the pod"


@dataclass(frozen=True, slots=True)
class Link:
    is_up: bool
    heard_at: float | None = None  # all that is known is as of then; None before the first contact
    problem: str | None = None  # why it is down, with the remedy
    retry_at: float | None = None
    is_trying: bool = False
    question: Question | None = None  # the connection waits for an answer
    skew: float = 0.0  # seconds that the host's clock is ahead of ours
    forwards: tuple[Forward, ...] = ()
    warnings: tuple[str, ...] = ()


class Remote(ABC):
    """Also a Host. Its `kind`, `find` and `discover` raise HostError while the link is down."""

    @abstractmethod
    def link(self) -> Link: ...

    @abstractmethod
    def discover(self, *, is_thorough: bool) -> list[Found]:
        """The host's runs, wherever they are; live ones first."""

    @abstractmethod
    def readings(self) -> tuple[GpuSample | None, MachineSample | None]:
        """The hardware, also while no log is followed."""

    @abstractmethod
    def answer(self, question: Question, text: str) -> None:
        """Ignored unless the link still waits on that question."""

    @abstractmethod
    def retry(self) -> None:
        """Try to connect now, if the link is down."""
