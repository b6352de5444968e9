"""Wake the reader as soon as a file changes. Only a shortcut: polling alone is already right."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from watchdog.observers.api import BaseObserver


class Wakeups:
    def __init__(self, path: Path, wake: Callable[[], None]) -> None:
        self._path, self._wake = path, wake
        self._observer: BaseObserver | None = None
        self._has_tried = False

    def ensure(self) -> None:
        """Start watching, once the file's folder exists."""
        if self._has_tried:
            return
        path = Path(os.path.realpath(self._path))
        try:
            if path.parent.is_dir():
                self._has_tried = True
                self._observer = _observe(path, self._wake)
        except OSError:  # out of inotify watches, or a file system without events
            self._has_tried = True

    def close(self) -> None:
        if self._observer is not None:
            self._observer.stop()


def _observe(path: Path, wake: Callable[[], None]) -> "BaseObserver":
    from watchdog import events
    from watchdog.observers import Observer

    class Handler(events.FileSystemEventHandler):
        def on_any_event(self, event: events.FileSystemEvent) -> None:
            if str(path) in (event.src_path, event.dest_path):
                wake()

    # The folder is watched, so that a new file of the same name is seen. Opens and closes are left out:
    # our own reads would raise them.
    changes = [
        events.FileModifiedEvent,
        events.FileCreatedEvent,
        events.FileMovedEvent,
        events.FileDeletedEvent,
    ]
    observer = Observer()
    observer.schedule(Handler(), str(path.parent), event_filter=changes)
    observer.start()
    return observer
