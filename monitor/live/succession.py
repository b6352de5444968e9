"""A run that podmon chose gives way, once it is over, to a live one. How it ended stays on the screen."""

from dataclasses import replace

from ..hosts import Found
from ..runs.health import Alert
from .snapshot import Snapshot

_OVER = ("finished", "failed", "stopped")
_MAYBE_OVER = ("stalled", "unknown")


class Succession:
    def __init__(self) -> None:
        self._left: dict[str, int | None] = {}  # path: its step then
        self._notice: Alert | None = None

    def without_the_dead(self, found: list[Found]) -> list[Found]:
        """A search takes a log for live a minute past its last line. Live ones stay first."""
        judged = [replace(each, is_live=False) if self._is_dead(each) else each for each in found]
        return sorted(judged, key=lambda each: not each.is_live)

    def leaves(self, path: str, shown: Snapshot, found: list[Found]) -> bool:
        health, own = shown.run.health, next((each for each in found if each.path == path), Found(path))
        is_over = health.state in _OVER or (health.state in _MAYBE_OVER and not own.is_live)
        if not is_over or health.is_advancing or shown.log.is_loading or shown.lost_link:
            return False
        if not any(each.is_live and each.format and each.path != path for each in found):
            return False
        self._left[path] = own.step
        if self._notice is None or self._notice.severity == "info":  # a failure is not pushed aside
            how = f"{health.state} ({health.note})" if health.note else health.state
            at = "" if shown.run.step is None else f" at step {shown.run.step:,}"
            message = f"This is another run. {shown.name} was left as {how}{at}; o lists both."
            self._notice = Alert(
                "run_left", "info" if health.state == "finished" else "warning", None, message
            )
        return True

    def noted_in(self, snapshot: Snapshot) -> Snapshot:
        if self._notice is None:
            return snapshot
        graver = len(snapshot.grave_alerts)
        return replace(snapshot, alerts=(*snapshot.alerts[:graver], self._notice, *snapshot.alerts[graver:]))

    def forget_notice(self) -> None:
        self._notice = None

    def _is_dead(self, found: Found) -> bool:
        return found.path in self._left and self._left[found.path] == found.step
