"""Ask for the price of an hour, or of a kilowatt-hour."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from ..runs.figures import Given
from ..runs.units import parse_price

_HINT = "2.49 for rent by the hour, or 0.15/kWh at home"


@dataclass(frozen=True, slots=True)
class Price:
    rate: float | None = None
    kwh_price: float | None = None


class RateDialog(ModalScreen[Price]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss")]

    def __init__(self, given: Given, pod: str = "") -> None:
        super().__init__()
        self._pod = pod
        by_the_hour = "" if given.rate is None else f"{given.rate:g}"
        self._now = by_the_hour or ("" if given.kwh_price is None else f"{given.kwh_price:g}/kWh")

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title, box.border_subtitle = "price in USD", "enter sets, esc cancels"
            if self._pod:
                yield Label(self._pod, markup=False, id="pod")
            yield Input(self._now, placeholder="type a price", max_length=24, compact=True)
            yield Label(_HINT, markup=False, id="hint")

    def on_mount(self) -> None:
        for field in self.query(Input):  # none, if the app quits just now
            self.set_focus(field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            self.dismiss()
            return
        try:
            price = parse_price(event.value)
        except ValueError as error:
            self.query_one("#hint", Label).add_class("wrong").update(f"The rate {error}.")
            return
        self.dismiss(
            Price(kwh_price=price) if event.value.strip().lower().endswith("kwh") else Price(rate=price)
        )
