"""The `podmon` command: pick a subcommand, and turn bad input into one line."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..hosts import HostError
from . import attach, demo, status, watch
from .errors import UsageError, complain
from .remote import with_ssh_lines_joined

_COMMANDS = {"watch": watch, "attach": attach, "status": status, "demo": demo}
# A bare word is taken for a path. These never are, so that a command added later breaks no script.
_RESERVED = (
    "completion", "doctor", "guard", "jobs", "logs", "metrics", "model",
    "plan", "plot", "pods", "pull", "resume", "run", "stop",
)  # fmt: skip

_EXAMPLES = """\
examples:
  podmon demo                       a recorded run; needs no GPU
  podmon                            find the runs below this folder
  podmon train.log --rate 2.49      watch one, at $2.49 an hour
  podmon attach 203.0.113.7:22114   the run on a pod, over SSH
  podmon status train.log --json    print once, for scripts

`podmon PATH` is short for `podmon watch PATH`; `podmon watch --help` lists its flags."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        flags = _parse(_with_command(list(sys.argv[1:] if arguments is None else arguments)))
        code: int = _COMMANDS[flags.command].run(flags)
        sys.stdout.flush()
    except (UsageError, HostError) as error:
        complain(error)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `podmon status | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return code


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser, arguments = _parser(), with_ssh_lines_joined(arguments)
    flags, left = parser.parse_known_args(arguments)
    # argparse takes bare words in one stretch only, but `attach a --rate 2 b --rate 1` is natural.
    if flags.command == "attach" and not any(word.startswith("-") for word in left):
        flags.words += left
        return flags
    if "--json" in left:
        raise UsageError("--json belongs to `podmon status`, which takes a pod as --host HOST")
    if left:
        raise UsageError(f"unrecognized arguments: {' '.join(left)}; see `podmon {flags.command} --help`")
    return flags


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
        command = commands.add_parser(
            name,
            help=module.HELP,
            description=module.HELP,
            epilog=getattr(module, "EPILOG", None),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
    return parser
