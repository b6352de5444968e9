"""Read a log to its end, once."""

import time

from ..hosts import Host
from ..runs.figures import Given
from .snapshot import Snapshot
from .watch import Watch

_PIPE_POLL = 0.001


def read_once(host: Host, path: str, given: Given) -> Snapshot:
    watch = Watch(host, path, given)
    try:
        while not watch.has_ended:
            if not watch.read():
                time.sleep(_PIPE_POLL)
        watch.measure(wait=True)
        return watch.snapshot()
    finally:
        watch.close()
