"""Ask what a connection needs to know: a host key's confirmation, a passphrase or a password."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from ..live.snapshot import Question, plain


class QuestionDialog(ModalScreen[str]):
    """Opened only on request, so that keys meant for the dashboard never answer it."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss")]

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        question = self.question
        with Vertical() as box:
            box.border_title, box.border_subtitle = question.topic, "enter answers, esc puts it off"
            if question.lines:
                yield Label("\n".join(map(plain, question.lines)), markup=False, id="facts")
            yield Label(plain(question.prompt), markup=False, id="prompt")
            yield Input(password=question.is_secret, compact=True)

    def on_mount(self) -> None:
        for field in self.query(Input):  # none, if the app quits just now
            self.set_focus(field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value or self.question.is_secret:  # an empty passphrase skips that key
            self.dismiss(event.value)
