"""The top of every screen: the run's name and state, progress, and what cannot wait."""

from ..live.snapshot import Snapshot
from ..runs import units
from ..runs.health import State
from .ink import Line, fit, gap, joined, meter, spread, width_of, wrapped
from .link import link_state, short_host, stale_notice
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
_PAST = {"finished": "had finished", "failed": "had failed", "stopped": "had stopped"}
_BANNER_LINES = 2
_LEAST_NAME = 12


def state_of(snapshot: Snapshot) -> tuple[Line, Line]:
    """A word and a note on it. While the link is down, they are about the link."""
    if snapshot.lost_link:
        return link_state(snapshot.lost_link, snapshot.now)
    if snapshot.link is not None and snapshot.log.is_missing and snapshot.run.step is None:
        return [("✗ no such log", "critical bold")], []
    health = snapshot.run.health
    mark, color = STATES[health.state]
    note = health.note
    if health.state in ("running", "starting") and snapshot.is_notably_quiet:
        note = f"quiet for {units.duration(snapshot.quiet)}"
    elif health.state == "finished" and snapshot.quiet is not None and not snapshot.log.is_pipe:
        note = f"wrote {units.duration(snapshot.quiet)} ago"  # a script may go on to save, or to a next stage
    return [(f"{mark} {health.state}", f"{color} bold")], [(note, color)] if note else []


def bar_color(snapshot: Snapshot) -> str:
    state = snapshot.run.health.state
    return "accent" if state == "running" else STATES[state][1]


def draw_title(scene: Scene, width: int, height: int) -> list[Line]:
    snapshot = scene.snapshot
    run = snapshot.run
    word, note = state_of(snapshot)
    state = [*word, *((f", {text}", role) for text, role in note)]
    step: Line = [("step ", "dim"), (units.steps(run.step, run.progress.total_steps), "bold"), gap(1)]
    name: Line = [(snapshot.name, "bold")]
    host: Line = [(snapshot.host, "warning")] if snapshot.host else []
    if snapshot.link is not None:  # an address gives way to the state, and leaves the name a little
        most = max(_LEAST_NAME, width - 5 - width_of(joined([state, step], 2)) - _LEAST_NAME)
        host = [(short_host(snapshot.host, most), "accent")]
    room = width - 1 - width_of(joined([host, state, step], 2)) - 2
    least = width_of(name) if snapshot.link else min(width_of(name), _LEAST_NAME)
    brand: Line = [("podmon", "accent bold")] if room - 8 >= least else []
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
    color = bar_color(scene.snapshot)
    return [gap(1), *meter(fraction, max(0, width - 3 - width_of(right)), color), gap(2), *right]


def _banner(snapshot: Snapshot, width: int) -> list[Line]:
    link, health, lines = snapshot.lost_link, snapshot.run.health, []
    grave = snapshot.grave_alerts
    if link:
        last_state = _PAST.get(health.state) or (
            health.note if health.note.startswith("was ") else "was seen"
        )
        lines = _strip(f"⊘ {stale_notice(link, snapshot.now, last_state)}", "warning reverse", width)
        grave = [alert for alert in grave if alert.severity == "critical"]
    if not grave:
        return lines
    more = f" (+{len(grave) - 1} more: press e)" if len(grave) > 1 else ""
    role, mark = ("critical bold reverse", "✗") if grave[0].severity == "critical" else ("warning", "▲")
    return lines + _strip(f"{mark} {grave[0].message}{more}", role, width)


def _strip(text: str, role: str, width: int) -> list[Line]:
    lines = wrapped(text, width - 2, role)
    if len(lines) > _BANNER_LINES:
        lines[_BANNER_LINES - 1 :] = [[(" ".join(line[0][0] for line in lines[_BANNER_LINES - 1 :]), role)]]
    return [fit([gap(1, role), *line], width, role) for line in lines]
