"""`podmon demo`."""

import argparse
from dataclasses import replace

from ..runs.figures import Given
from .screen import show
from .settings import add_theme_flag, load_settings

HELP = "replay a recorded run; needs no GPU, network or torch"
_EXAMPLE_RATE = 2.49  # USD an hour, a usual price for the H100 of the recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rate", metavar="USD_PER_HOUR", default=str(_EXAMPLE_RATE), help="default: %(default)s"
    )
    add_theme_flag(parser)


def run(flags: argparse.Namespace) -> int:
    from ..hosts.replay import ReplayHost

    settings = load_settings(flags)
    return show(ReplayHost(), ["sample-gpt"], replace(settings, given=Given(rate=settings.given.rate)))
