"""What a log can say, whatever its format."""

from dataclasses import dataclass
from typing import Literal

# The names that the rest of podmon gives a meaning. Every other metric is only charted.
LOSS = "loss"
VAL_LOSS = "val_loss"
VAL_BPB = "val_bpb"
TOKENS = "tokens"  # cumulative
TOKENS_PER_SECOND = "tokens_per_second"
STEP_MS = "step_ms"
MFU = "mfu"  # per cent

MAX_COUNT = 2**53  # steps and token counts stay exact as floats

Outcome = Literal["finished", "stopped", "failed"]
Cause = Literal["nan", "oom", "disk_full", "nccl", "killed", "error"]


@dataclass(slots=True)
class Header:
    """A training process announces itself. Several headers in a row add up."""

    total_steps: int | None = None
    tokens_per_step: int | None = None
    time: float | None = None

    def updated(self, later: "Header") -> "Header":
        return Header(
            later.total_steps or self.total_steps,
            later.tokens_per_step or self.tokens_per_step,
            later.time or self.time,
        )


@dataclass(slots=True)
class Metrics:
    """The numbers logged at one step. Only training rows move the run's clock or rewind it."""

    step: int
    values: dict[str, float]
    training: bool = True
    total_steps: int | None = None
    fraction: float | None = None  # progress from 0 to 1, for logs that state no total
    time: float | None = None  # epoch seconds
    elapsed: float | None = None  # the trainer's stopwatch, which a resume may reset
    elapsed_tick: float = 0.0  # seconds that the stopwatch is rounded to
    step_seconds: float | None = None  # how long this one step took


@dataclass(slots=True, frozen=True)
class Event:
    kind: str
    message: str
    step: int | None = None
    time: float | None = None


@dataclass(slots=True, frozen=True)
class End:
    """The process ended. A later header or training row takes this back."""

    outcome: Outcome
    message: str = ""
    cause: Cause | None = None
    time: float | None = None


Record = Header | Metrics | Event | End
