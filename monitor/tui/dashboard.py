"""The main screen."""

from textual.app import ComposeResult

from .charts import draw_charts
from .events import event_lines
from .gpus import gpu_rows, history_rows, machine_row
from .headline import draw_progress
from .ink import Line, beside, boxed, faded, indented, joined, width_of
from .keys import EVERYWHERE
from .page import Page
from .pane import Pane, SlowPane
from .scene import Scene
from .tiles import draw_tiles

_COMPACT_GPU_ROWS = 4
_ROOMY_GPU_ROWS = 8
_LEAST_EVENT_ROWS = 4


class Dashboard(Page):
    KEYS = EVERYWHERE

    def compose_body(self) -> ComposeResult:
        yield Pane(_draw_figures)
        yield SlowPane(draw_charts, classes="fill")
        yield Pane(_draw_machine)


def _draw_figures(scene: Scene, width: int, height: int) -> list[Line]:
    lines = [draw_progress(scene, width), *draw_tiles(scene, width)]
    return list(map(faded, lines)) if scene.snapshot.lost_link else lines


def _draw_machine(scene: Scene, width: int, height: int) -> list[Line]:
    snapshot, hardware = scene.snapshot, scene.snapshot.hardware
    if not scene.is_roomy:
        rows = [
            *gpu_rows(hardware, width - 1, _COMPACT_GPU_ROWS, with_processes=False),
            machine_row(hardware, snapshot.link, with_processes=True),
        ]
        return indented([*rows, _event_row(scene, width - 1)])
    left = width * 2 // 3 if hardware.history else width // 2
    rows = gpu_rows(hardware, left - 4, _ROOMY_GPU_ROWS, with_processes=True)
    if hardware.sample and len(hardware.sample.gpus) == 1:
        rows += history_rows(hardware.history[hardware.sample.gpus[0].index], left - 4, 2)
    rows.append(machine_row(hardware, snapshot.link, with_processes=False))
    tall = max(len(rows), _LEAST_EVENT_ROWS)
    events = event_lines(snapshot, tall) or [[("none yet", "dim")]]
    return beside(
        [
            (boxed([("hardware", "dim bold")], indented(rows), left, tall + 2), left),
            (boxed([("events", "dim bold")], indented(events), width - left, tall + 2), width - left),
        ]
    )


def _event_row(scene: Scene, width: int) -> Line:
    """The newest event, and those before it that fit whole."""
    events = event_lines(scene.snapshot, 3) or [[("no events yet", "dim")]]
    while len(events) > 1 and width_of(joined(events, 4)) > width:
        events.pop()
    return joined(events, 4)
