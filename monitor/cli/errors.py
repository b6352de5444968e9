"""Bad input: one line that names the cause and the remedy, and exit status 2."""

import sys

from ..logs.text import plain


class UsageError(Exception):
    pass


def complain(problem: object) -> None:
    print(f"podmon: {plain(str(problem))}", file=sys.stderr)
