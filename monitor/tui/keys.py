"""One table of keys feeds the bindings, the footer and the help page."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.binding import Binding, BindingType

from .ink import Line, gap, width_of


@dataclass(frozen=True, slots=True)
class Key:
    key: str
    action: str
    label: str
    help: str = ""
    shown_as: str = ""

    @property
    def name(self) -> str:
        return self.shown_as or self.key


QUIT = Key("q", "app.quit", "quit", "quit; so does Ctrl+C")
HELP = Key("question_mark", "app.page('help')", "help", "this page", "?")
BACK = Key("escape", "app.back", "back", "back to the dashboard, and from there to the table of pods", "esc")
TO_PODS = Key("escape", "", "pods", shown_as="esc")
CONNECT = Key("c", "app.connect", "connect", "connect now, or answer what the connection asks")
RATE = Key("r", "app.rate", "rate", "set the price an hour, or of a kWh")
THEME = Key("t", "app.next_theme", "theme", "the next theme")
SMOOTH = Key("s", "app.smooth", "smooth", "smoothing: off, light, medium, heavy")
LOG_SCALE = Key("y", "app.log_scale", "log-y", "logarithmic or linear values")
EVERYWHERE = (
    QUIT,
    HELP,
    Key("l", "app.page('log')", "log", "the log's text; / searches, n and N move between matches"),
    Key("m", "app.page('metrics')", "metrics", "every metric; Enter puts one in the large chart"),
    Key("g", "app.page('gpus')", "GPUs", "GPUs in detail: history, throttling, processes"),
    RATE,
    SMOOTH,
    LOG_SCALE,
    THEME,
    Key("e", "app.page('events')", "events", "all alerts and events"),
    Key("f", "app.full_range", "full range", "scale the charts to every value, also the run's first"),
    Key("o", "app.browse", "other runs", "choose another of the runs that were found"),
)


def bindings(keys: Sequence[Key]) -> list[BindingType]:
    """With priority a key acts before the next is routed, so text typed right behind it is not lost."""
    return [
        Binding(key.key, key.action, show=False, priority=key.key != "escape") for key in keys if key.action
    ]


def footer(keys: Sequence[Key], width: int) -> Line:
    """As many of the keys as fit, in order."""
    line: Line = []
    space = 3 if width >= 100 else 2
    for key in keys:
        entry = [(f" {key.name}", "accent bold bar"), (f" {key.label}", "dim bar")]
        if width_of(line) + width_of(entry) > width:
            break
        line += [*entry, gap(space - 1, "bar")]
    return [*line, gap(width - width_of(line), "bar")]
