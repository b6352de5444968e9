"""Choose among several runs, or wait for the first."""

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import OptionList, Static

from ..live.loop import Choice, Choices
from ..live.snapshot import LOOKED_FOR
from ..runs import units
from .keys import QUIT, Key
from .page import Footer

_FIGURES_WIDTH = 50


class Picker(Screen[Choice]):
    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices

    def compose(self) -> ComposeResult:
        yield Static(id="heading", markup=False)
        yield OptionList(markup=False)
        yield Footer((Key("↑↓", "", "choose"), Key("enter", "", "open"), QUIT))

    def on_resize(self) -> None:
        self.show(self._choices)

    def show(self, choices: Choices) -> None:
        """Runs keep their places when the list is refreshed, so that none moves from under the cursor."""
        places = {choice.found.path: at for at, choice in enumerate(self._choices.choices)}
        ordered = sorted(choices.choices, key=lambda choice: places.get(choice.found.path, len(places)))
        before, self._choices = self._choices.choices, Choices(choices.place, tuple(ordered))
        if not self.is_mounted:
            return
        options = self.query_one(OptionList)
        current = before[options.highlighted] if options.highlighted is not None else None
        options.set_options(_row(choice, self.size.width - 6) for choice in ordered)
        paths = [choice.found.path for choice in ordered]
        options.highlighted = (
            paths.index(current.found.path) if current and current.found.path in paths else 0
        )
        options.display = bool(ordered)
        self.query_one("#heading", Static).update(_heading(self._choices))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._choices.choices):
            self.dismiss(self._choices.choices[event.option_index])


def _heading(choices: Choices) -> Text:
    place = "this folder" if choices.place == "." else choices.place
    if choices.choices:
        return Text.assemble(("podmon", "bold"), f"  {len(choices.choices)} logs in {place}. Which one?")
    return Text.assemble(
        ("podmon", "bold"),
        f"  No training log below {place} yet. The first to appear will open.\n\n",
        f"Looked in .log, .out, .jsonl, .txt and .err files for {LOOKED_FOR}.\n\n",
        "To watch any other file, name it: podmon PATH\nTo see a sample run: podmon demo",
    )


def _row(choice: Choice, width: int) -> Text:
    found, label = choice.found, choice.label
    room = max(10, width - _FIGURES_WIDTH)
    while cell_len(label) > room:  # a path's end says the most
        label = "…" + label[2:]
    step = "" if found.step is None else f"step {units.steps(found.step, found.total_steps)}"
    loss = "" if found.loss is None else f"loss {units.value(found.loss)}"
    age = "" if found.age is None else f"{units.duration(found.age)} ago"
    padding = " " * (room - cell_len(label))
    return Text.assemble(
        f"{label}{padding}  {step:<22}{loss:<14}{age:>12}", no_wrap=True, overflow="ellipsis"
    )
