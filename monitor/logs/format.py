"""What a log format implements, and the pieces that the text formats share."""

import abc
import re
from typing import ClassVar

from .records import Record

COUNT = r"\d{1,15}"
NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,60})(?:\.\d{0,60})?(?:[eE][-+]?\d{1,3})?|(?i:nan|inf))"

_PAIR = re.compile(rf"(?:^|(?<=[\s,]))([A-Za-z][\w/@()]{{0,40}})(?::\s*|=|\s+)({NUMBER})%?(?=$|\s|,(?!\d))")


class BadLineError(ValueError):
    """The line belongs to this format, but is damaged."""


class Format(abc.ABC):
    """A parser for one log. It sees the lines in order, and may start in mid-file."""

    name: ClassVar[str]
    title: ClassVar[str]
    first_step: int = 1  # the number that the log gives its first training step

    @abc.abstractmethod
    def parse(self, line: str) -> list[Record]:
        """The line's records: none for other text. Raises BadLineError."""

    @abc.abstractmethod
    def is_whole(self, line: str) -> bool:
        """Whether a line still without its newline holds numbers that no further byte could change."""


def number(text: str) -> float:
    """The value of a match of NUMBER."""
    return float(text.replace(",", ""))


def named_numbers(text: str) -> dict[str, float]:
    """Every `name 1.5`, `name: 1.5` and `name=1.5` in the text, with names in lower case."""
    return {name.lower(): number(value) for name, value in _PAIR.findall(text)}
