"""The connection's way to the user: a terminal, a dialog, or nobody."""

from collections.abc import Callable

from ..remote import Question

# Blocks until there is an answer. None means that there is nobody to ask.
Ask = Callable[[Question], str | None]


def nobody(question: Question) -> None:
    return None
