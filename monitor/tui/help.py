"""The help page."""

from .chart import DOT, NON_FINITE
from .ink import Line, section, wrapped
from .keys import BACK, CONNECT, EVERYWHERE
from .scene import Scene

_SIGNS = (
    ("▼ ▲ ▶", "good", "lately falling, rising, or level within its noise"),
    ("⠢⠤⠤⠔", "loss", "the smoothed values; the faint dots around them are the extremes"),
    (DOT, "validation", "validation loss"),
    (NON_FINITE, "critical", "steps at which the value was NaN or infinite"),
    ("↑ ↓", "dim", "values beyond the chart, such as a run's first; f shows those"),
    ("≥", "", "at least: the log does not time every step"),
    ("–", "", "not known, which is never the same as zero"),
)
_PIPE_WARNING = (
    "Quitting closes the pipe, which ends most programs that write to it. Watch a file to be safe."
)


def draw_help(scene: Scene, width: int, height: int) -> list[Line]:
    link = scene.snapshot.link
    keys: list[Line] = [
        [(f"{key.name:<7}", "accent bold"), (key.help, "")]
        for key in (*EVERYWHERE, BACK, *([CONNECT] if link else []))
    ]
    if scene.snapshot.log.is_pipe:
        keys += wrapped(_PIPE_WARNING, width - 4, "warning")
    signs: list[Line] = [[(f"{sign:<7}", color), (text, "")] for sign, color, text in _SIGNS]
    log = scene.snapshot.log
    source: list[Line] = [
        *wrapped(log.path, width - 4),
        [("format ", "dim"), (log.format or "not known yet", "")],
    ]
    if link is not None:
        source.append([("host ", "dim"), (scene.snapshot.host, "")])
        source += [[("forwarding ", "dim"), (str(each), "")] for each in link.forwards]
    return [*section("keys", keys, width), *section("signs", signs, width), *section("log", source, width)]
