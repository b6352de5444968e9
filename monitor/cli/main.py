"""The `podmon` command: pick a subcommand, and turn bad input into one line."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..logs.text import plain
from . import demo, status, watch
from .errors import UsageError

_COMMANDS = {"watch": watch, "status": status, "demo": demo}
# A bare word is taken for a path. These never are, so that a command added later breaks no script.
_RESERVED = (
    "attach", "completion", "doctor", "guard", "jobs", "logs", "metrics", "model",
    "plan", "plot", "pods", "pull", "resume", "run", "stop",
)  # fmt: skip

_EXAMPLES = """\
examples:
  podmon demo                       a recorded run; needs no GPU
  podmon                            find the runs below this folder
  podmon train.log --rate 2.49      watch one, at $2.49 an hour
  podmon status train.log --json    print once, for scripts

`podmon PATH` is short for `podmon watch PATH`; `podmon watch --help` lists its flags."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        flags = _parser().parse_args(_with_command(list(sys.argv[1:] if arguments is None else arguments)))
        code: int = _COMMANDS[flags.command].run(flags)
        sys.stdout.flush()
    except UsageError as error:
        print(f"podmon: {plain(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `podmon status | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return code


def _with_command(arguments: list[str]) -> list[str]:
    first = arguments[0] if arguments else ""
    if first in _RESERVED:
        raise UsageError(f"there is no command {first!r}; for a file or folder of that name, write ./{first}")
    if first == "help":
        return [*arguments[1:2], "--help"]
    return arguments if first in (*_COMMANDS, "-h", "--help", "--version") else ["watch", *arguments]


def _parser() -> _Parser:
    parser = _Parser(
        prog="podmon",
        description="A terminal dashboard for GPU training runs.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"podmon {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        # No abbreviated flags: one that works today could be ambiguous tomorrow.
        module.add_arguments(
            commands.add_parser(name, help=module.HELP, description=module.HELP, allow_abbrev=False)
        )
    return parser
