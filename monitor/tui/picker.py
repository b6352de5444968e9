"""Choose among several runs, or wait for the first. A pod's hardware shows meanwhile: it is paid for."""

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import OptionList

from ..live.snapshot import LOOKED_FOR
from ..live.source import Choice, Choices
from ..runs import units
from .gpus import gpu_rows, machine_row
from .ink import Line, indented, joined, tail_of, wrapped
from .keys import BACK, QUIT, Key
from .link import link_state, link_trouble
from .page import Footer, Redrawn
from .pane import Sheet, podmon_of

_FIGURES_WIDTH = 50
_GPU_ROWS = 4


class Picker(Redrawn):
    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self._listed: list[Choice] = []
        self._options = OptionList(markup=False)

    def compose(self) -> ComposeResult:
        yield Sheet(lambda width, _: _heading(self._choices, width))
        yield self._options
        yield Sheet(lambda width, _: _hardware(self._choices, width))
        back = [BACK] if self._choices.can_go_back or podmon_of(self).pods else []
        yield Footer((*back, Key("↑↓", "", "choose"), Key("enter", "", "open"), QUIT))

    def on_resize(self) -> None:
        self.show(self._choices)

    def show(self, choices: Choices) -> None:
        """Runs keep their places when the list is refreshed, so that none moves from under the cursor."""
        self._choices = choices
        if not self.is_mounted:
            return
        options = self._options
        before = [choice.found.path for choice in self._listed]
        current = before[options.highlighted] if options.highlighted is not None else None
        places = {path: at for at, path in enumerate(before)}
        self._listed = sorted(choices.choices, key=lambda choice: places.get(choice.found.path, len(places)))
        options.set_options(_row(choice, self.size.width - 6) for choice in self._listed)
        paths = [choice.found.path for choice in self._listed]
        options.highlighted = paths.index(current) if current in paths else 0
        options.visible = bool(paths)
        if paths:
            options.focus()
        self.redraw()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._listed):
            podmon_of(self).choose(self._listed[event.option_index])


def _heading(choices: Choices, width: int) -> list[Line]:
    link, place = choices.link, "this folder" if choices.place == "." else choices.place
    paragraphs: list[tuple[str, str]] = []
    if link is not None and not link.is_up:
        title = joined(link_state(link, choices.now), 2)
        paragraphs.append((link_trouble(link, choices.now), "warning"))
    elif choices.is_searching:
        title = [("Looking for runs…", "")]
    elif choices.choices:
        where = f" in {place}" if place else ""
        has_runs = any(choice.found.format for choice in choices.choices)
        question = "Which one?" if has_runs else "None has metrics yet."
        title = [(f"{units.plural(len(choices.choices), 'log')}{where}. {question}", "")]
    else:
        title = [
            (f"No training log {f'below {place} ' if place else ''}yet. The first to appear will open.", "")
        ]
        paragraphs += _advice(choices)
    paragraphs += [(warning, "warning") for warning in (link.warnings if link else ())]
    brand: Line = [("podmon", "accent bold")]
    lines = (
        [[], joined([brand, [(choices.host, "bold")]], 2), title] if link else [[], joined([brand, title], 2)]
    )
    for text, role in paragraphs:
        lines += [[], *wrapped(text, width - 2, role)]
    return indented([*lines, []])


def _advice(choices: Choices) -> list[tuple[str, str]]:
    files = ".log, .out, .jsonl, .txt and .err files"
    if choices.link is None:
        return [
            (f"Looked in {files} for {LOOKED_FOR}.", "dim"),
            ("To watch any other file, name it: podmon PATH", ""),
            ("To see a sample run: podmon demo", ""),
        ]
    where = f"in {files}" if choices.place else "in what processes write to, /workspace, home and the like,"
    return [
        (f"Looked {where} for {LOOKED_FOR}.", "dim"),
        ("To watch any other file, name it: podmon attach HOST PATH", ""),
    ]


def _hardware(choices: Choices, width: int) -> list[Line]:
    hardware = choices.hardware
    if hardware is None or hardware.sample is None:
        return [[]]
    rows = gpu_rows(hardware, width - 1, _GPU_ROWS, with_processes=True)
    rows.append(machine_row(hardware, choices.link, with_processes=False))
    if choices.rate is not None:
        rows.append(
            [("COST ", "dim"), (f"{units.price(choices.rate)}/h", "bold"), (", run or no run", "dim")]
        )
    return indented(rows)


def _row(choice: Choice, width: int) -> Text:
    found = choice.found
    room = max(10, width - _FIGURES_WIDTH)
    label = tail_of(choice.label, room)
    step = "" if found.step is None else f"step {units.steps(found.step, found.total_steps)}"
    loss = "" if found.loss is None else f"loss {units.value(found.loss)}"
    age = "● live" if found.is_live else "" if found.age is None else f"{units.duration(found.age)} ago"
    padding = " " * (room - cell_len(label))
    return Text.assemble(
        f"{label}{padding}  {step:<22}{loss:<14}{age:>12}", no_wrap=True, overflow="ellipsis"
    )
