"""Settings: flags, then the environment, then `.env`, then config.toml."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from ..agent.paths import expand
from ..runs.figures import Given
from ..runs.units import parse_count, parse_price
from ..tomlfile import TomlError, read_text, read_toml
from .errors import UsageError

CONFIG_VERSION = 1

_PARSERS: dict[str, Callable[[str], Any]] = {
    "rate": parse_price,
    "kwh_price": parse_price,
    "total_steps": parse_count,
    "tokens_per_step": parse_count,
    "theme": str,
}
_OURS = ("PODMON_", "POD_SSH_HOST", "POD_SSH_PORT")  # in .env
_PRICES = ("rate", "kwh_price")
_HELP = {
    "rate": ("USD_PER_HOUR", "what the machine costs an hour"),
    "kwh_price": ("USD", "the price of electricity, for a cost from the GPUs' measured power"),
    "total_steps": ("N", "the run's length; overrides the log's"),
    "tokens_per_step": ("N", "gives tok/s from step time; overrides the log's"),
}


@dataclass(frozen=True, slots=True)
class Settings:
    given: Given
    theme: str
    home: Path  # of config, themes and known hosts
    pod_host: str | None = None
    pod_port: str | None = None


def add_figure_flags(parser: argparse.ArgumentParser, *, rate_for_each_host: bool = False) -> None:
    for name, (metavar, text) in _HELP.items():
        if name == "rate" and rate_for_each_host:
            text += "; give it once, or once for each host"
            parser.add_argument(_flag(name), metavar=metavar, help=text, action="append")
        else:
            parser.add_argument(_flag(name), metavar=metavar, help=text)


def add_theme_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--theme", metavar="NAME", help="dark, light, colorblind, one of your own, or a .toml file"
    )


def load_settings(flags: argparse.Namespace) -> Settings:
    """Every layer is checked, also where a higher one overrides it."""
    chosen: dict[str, Any] = {}
    dotenv = _dotenv()
    home = _home({**dotenv, **os.environ})
    for layer in _layers(flags, dotenv, home / "config.toml"):
        has_price = any(name in chosen for name in _PRICES)  # --kwh-price beats a rate in config.toml
        for name, (origin, text) in layer.items():
            try:
                value = _PARSERS[name](text)
            except ValueError as error:
                raise UsageError(f"{origin} {error}") from None
            if not (has_price and name in _PRICES):
                chosen.setdefault(name, value)
    theme = chosen.pop("theme", "dark")
    pod = {**dotenv, **{name: value for name, value in os.environ.items() if value}}
    return Settings(Given(**chosen), theme, home, pod.get("POD_SSH_HOST"), pod.get("POD_SSH_PORT"))


def _layers(
    flags: argparse.Namespace, dotenv: Mapping[str, str], config: Path
) -> Iterator[dict[str, tuple[str, str]]]:
    """Each layer maps a setting to where it was given and its text."""
    yield {name: (_flag(name), text) for name in _PARSERS if (text := getattr(flags, name, None)) is not None}
    for variables, place in ((os.environ, ""), (dotenv, " in .env")):
        keys = {name: f"PODMON_{name.upper()}" for name in _PARSERS}
        yield {name: (key + place, variables[key]) for name, key in keys.items() if variables.get(key)}
    yield {name: (f"{config}: {name}", str(value)) for name, value in _config(config).items()}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _home(variables: Mapping[str, str]) -> Path:
    if home := variables.get("PODMON_HOME"):
        return expand(home)
    base = variables.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME")
    return Path(base or expand("~/.config"), "podmon")


def _dotenv() -> dict[str, str]:
    """Only our own variables are kept. The file belongs to the project, so the rest of it is not judged."""
    path = Path(".env")
    try:
        text = read_text(path) if path.is_file() else ""
    except (OSError, TomlError):
        return {}
    if not any(prefix in text for prefix in _OURS):
        return {}
    from dotenv.parser import parse_stream

    pairs = ((each.key, each.value) for each in parse_stream(StringIO(text)))
    return {key: value for key, value in pairs if key and value and key.startswith(_OURS)}


def _config(path: Path) -> dict[str, Any]:
    try:
        config = read_toml(path, CONFIG_VERSION, missing_ok=True)
    except TomlError as error:
        raise UsageError(str(error)) from None
    if unknown := sorted(config.keys() - _PARSERS.keys()):
        raise UsageError(f"{path}: unknown setting {unknown[0]!r}; the settings are {', '.join(_PARSERS)}")
    return config
