"""What the drawing functions are given: a Snapshot, and how the user wants to see it."""

from dataclasses import dataclass

from ..live.snapshot import Snapshot

SMOOTHING = (("off", 0), ("light", 2), ("medium", 5), ("heavy", 14))  # dots to each side


@dataclass(frozen=True, slots=True)
class View:
    smoothing: int = 2  # an index into SMOOTHING
    log_scale: bool = False
    full_range: bool = False
    metric: str | None = None  # in the large chart; None for the loss


@dataclass(frozen=True, slots=True)
class Scene:
    snapshot: Snapshot
    view: View
    is_roomy: bool  # the terminal has room for frames and more detail


def is_roomy(width: int, height: int) -> bool:
    return width >= 130 and height >= 36
