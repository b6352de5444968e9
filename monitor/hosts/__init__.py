"""Reach an agent. `Host` is all that the layers above know of where a run is."""

from collections.abc import Callable
from typing import Protocol

from ..agent import messages
from ..agent.messages import Found, Kind
from ..runs.hardware import GpuSample, MachineSample
from .remote import HostError, Link, Question, Remote

__all__ = ["STDIN", "Found", "Host", "HostError", "Kind", "Link", "Probe", "Question", "Remote", "messages"]

STDIN = "-"


class Probe(Protocol):
    """One log and the machine under it. Nothing here blocks, unless asked to wait."""

    is_pipe: bool

    def read(self) -> list[messages.Message]:
        """What has happened to the log since the last call, a bounded batch at a time."""

    def gpus(self, *, wait: bool = False) -> GpuSample | None:
        """The newest readings; None until there are any."""

    def machine(self) -> MachineSample | None: ...

    def close(self) -> None: ...


class Host(Protocol):
    @property
    def label(self) -> str:
        """Shown beside the run's name; empty for this machine."""

    def kind(self, path: str) -> Kind:
        """Raises OSError if `path` is there but cannot be read as a log."""

    def find(self, folder: str) -> list[Found]: ...

    def probe(self, path: str, wake: Callable[[], None] | None) -> Probe:
        """Call `wake`, from any thread, when `read` may have news. None stands for a single pass."""
