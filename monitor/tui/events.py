"""What has happened in a run, newest first."""

from ..live.snapshot import Snapshot
from ..runs import units
from .ink import Line, gap, section, width_of, wrapped
from .scene import Scene

_COLORS = {
    "failed": "critical",
    "critical": "critical",
    "finished": "good",
    "stopped": "warning",
    "warning": "warning",
}


def event_lines(snapshot: Snapshot, most: int) -> list[Line]:
    """Notes that have no place in the banner, then events."""
    notes = [
        [("note (e) ", "accent"), (each.message, "")] for each in snapshot.alerts if each.severity == "info"
    ]
    if snapshot.other_live_runs:
        notes.append(
            [("note (o) ", "accent"), (units.plural(snapshot.other_live_runs, "other live run"), "")]
        )
    return [*notes, *([*lead, (_brief(text), "")] for lead, text in _events(snapshot, most))][:most]


def draw_event_page(scene: Scene, width: int, height: int) -> list[Line]:
    snapshot = scene.snapshot
    alerts: list[tuple[Line, str]] = [
        ([(f"{each.severity:<9}", _COLORS.get(each.severity, "accent"))], each.message)
        for each in snapshot.alerts
    ]
    lines = []
    for title, entries in (("alerts", alerts), ("events", _events(snapshot, len(snapshot.run.events)))):
        body = [line for lead, text in entries for line in _hanging(lead, text, width - 4)] or [
            [("none", "dim")]
        ]
        lines += section(title, body, width)
    return lines


def _events(snapshot: Snapshot, most: int) -> list[tuple[Line, str]]:
    entries = []
    for event in snapshot.run.events[: -most - 1 : -1]:
        when = "" if event.time is None else f"{units.clock(event.time, snapshot.now)}  "
        step = "" if event.step is None else f"step {event.step:,}  "
        kind = (f"{event.kind.replace('_', ' ')} ", _COLORS.get(event.kind, "accent"))
        entries.append(([(when + step, "dim"), kind], event.message))
    return entries


def _brief(text: str) -> str:
    """Of a long path, the end says the most."""
    return "…/" + "/".join(text.split("/")[-2:]) if text.startswith("/") and text.count("/") > 3 else text


def _hanging(lead: Line, text: str, width: int) -> list[Line]:
    indent = width_of(lead)
    first, *rest = wrapped(text, max(20, width - indent)) or [[]]
    return [[*lead, *first], *([gap(indent), *line] for line in rest)]
