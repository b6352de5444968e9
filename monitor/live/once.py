"""Read a log to its end, once."""

import time

from ..hosts import Host, HostError, Remote
from ..runs.figures import Given
from .snapshot import Snapshot
from .watch import Watch

_POLL = 0.001
_PATIENCE = 30.0  # seconds without a byte of a remote log


def read_once(host: Host, path: str, given: Given) -> Snapshot:
    """Raises HostError if a remote host is lost for good."""
    watch, read_at = Watch(host, path, given), time.monotonic()
    try:
        while not watch.has_ended:
            if watch.read():
                read_at = time.monotonic()
                continue
            if isinstance(host, Remote):
                _check(host, host.label, time.monotonic() - read_at)
            time.sleep(_POLL)
        watch.measure(wait=True)
        return watch.snapshot()
    finally:
        watch.close()


def _check(host: Remote, label: str, waited: float) -> None:
    link = host.link()
    if link.question is not None:
        raise HostError(f"lost {label}, and connecting again brings up a {link.question.topic}", "try again")
    if waited > _PATIENCE:
        raise HostError(f"lost {label}: {link.problem or 'the disk with its log does not answer'}")
