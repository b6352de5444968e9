"""The top of every screen: the run's name and state, progress, and what cannot wait."""

from ..live.snapshot import Snapshot
from ..runs import units
from ..runs.health import State
from .ink import Line, fit, gap, joined, meter, spread, width_of, wrapped
from .scene import Scene

STATES: dict[State, tuple[str, str]] = {
    "starting": ("◌", "accent"),
    "running": ("●", "good"),
    "stalled": ("▲", "warning"),
    "finished": ("✓", "good"),
    "failed": ("✗", "critical"),
    "stopped": ("■", "warning"),
    "unknown": ("?", "dim"),
}
_WORTH_SAYING_QUIET = 30.0  # seconds
_BANNER_LINES = 2
_LEAST_NAME = 12


def draw_title(scene: Scene, width: int, height: int) -> list[Line]:
    snapshot = scene.snapshot
    run = snapshot.run
    mark, color = STATES[run.health.state]
    note = run.health.note
    if run.health.state in ("running", "starting") and (snapshot.quiet or 0) >= _WORTH_SAYING_QUIET:
        note = f"quiet for {units.duration(snapshot.quiet)}"
    elif run.health.state == "finished" and snapshot.quiet is not None and not snapshot.log.is_pipe:
        note = (
            f"wrote {units.duration(snapshot.quiet)} ago"  # a script may go on to save, or to another stage
        )
    state: Line = [(f"{mark} {run.health.state}", f"{color} bold"), (f", {note}" if note else "", color)]
    step: Line = [("step ", "dim"), (units.steps(run.step, run.progress.total_steps), "bold"), gap(1)]
    host: Line = [(snapshot.host, "warning")] if snapshot.host else []
    name: Line = [(snapshot.name, "bold")]
    room = width - 1 - width_of(joined([host, state, step], 2)) - 2
    brand: Line = [("podmon", "accent bold")] if room - 8 >= min(width_of(name), _LEAST_NAME) else []
    name = fit(name, min(width_of(name), room - (8 if brand else 0)))
    return [spread([gap(1), *joined([brand, name, host, state], 2)], step, width), *_banner(snapshot, width)]


def draw_progress(scene: Scene, width: int) -> Line:
    run, log = scene.snapshot.run, scene.snapshot.log
    notes: list[Line] = []
    if log.is_loading:
        share = "" if log.loaded is None else f" {log.loaded:.0%}"
        notes.append([(f"reading history{share}", "accent")])
    if log.bad_lines:
        notes.append([(f"{units.plural(log.bad_lines, 'bad line')} skipped", "warning")])
    fraction = run.progress.fraction
    notes.append([(units.DASH if fraction is None else units.percent(fraction), "bold")])
    right = [*joined(notes, 2), gap(1)]
    color = "accent" if run.health.state == "running" else STATES[run.health.state][1]
    return [gap(1), *meter(fraction, max(0, width - 3 - width_of(right)), color), gap(2), *right]


def _banner(snapshot: Snapshot, width: int) -> list[Line]:
    grave = [alert for alert in snapshot.alerts if alert.severity != "info"]
    if not grave:
        return []
    more = f" (+{len(grave) - 1} more: press e)" if len(grave) > 1 else ""
    role, mark = ("critical bold reverse", "✗") if grave[0].severity == "critical" else ("warning", "▲")
    lines = wrapped(f"{mark} {grave[0].message}{more}", width - 2, role)
    if len(lines) > _BANNER_LINES:
        lines[_BANNER_LINES - 1 :] = [[(" ".join(line[0][0] for line in lines[_BANNER_LINES - 1 :]), role)]]
    return [fit([gap(1, role), *line], width, role) for line in lines]
