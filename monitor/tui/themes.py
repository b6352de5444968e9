"""Load and check theme files: the bundled ones, then the user's."""

import re
from dataclasses import dataclass, fields
from importlib import resources
from pathlib import Path
from typing import Any

from ..live.snapshot import plain
from ..tomlfile import TomlError, parse_toml, read_toml

THEME_VERSION = 1
BUNDLED = ("dark", "light", "colorblind")
_COLOR = re.compile(r"#[0-9a-fA-F]{6}")


class ThemeError(ValueError):
    """The message is one line, and names the file."""


@dataclass(frozen=True, slots=True)
class Colors:
    background: str
    surface: str
    text: str
    dim: str
    border: str
    accent: str
    loss: str
    validation: str
    good: str
    warning: str
    critical: str
    metrics: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    is_dark: bool
    colors: Colors


@dataclass(frozen=True, slots=True)
class Themes:
    themes: tuple[Theme, ...]
    chosen: int
    problems: tuple[str, ...] = ()  # with files other than the chosen one, which are left out


def load_themes(folder: Path, chosen: str) -> Themes:
    """`chosen` is a theme's name, or the path of a .toml file."""
    themes = {name: _theme(name, _bundled(name), name) for name in BUNDLED}
    files = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if chosen.endswith(".toml"):
        path = Path(chosen)
        chosen, files[path.stem] = path.stem, path
    problems = []
    for name, path in files.items():
        try:
            themes[name] = _theme(name, read_toml(path, THEME_VERSION), str(path))
        except (TomlError, ThemeError) as error:
            if name == chosen:
                raise ThemeError(str(error)) from None
            problems.append(plain(str(error)))
    if chosen not in themes:
        raise ThemeError(
            f"there is no theme {chosen!r}; choose from {', '.join(themes)}, or add one to {folder}"
        )
    return Themes(tuple(themes.values()), list(themes).index(chosen), tuple(problems))


def _bundled(name: str) -> dict[str, Any]:
    text = resources.files("podmon.themes").joinpath(f"{name}.toml").read_text(encoding="utf-8")
    return parse_toml(text, name, THEME_VERSION)


def _theme(name: str, table: dict[str, Any], origin: str) -> Theme:
    """Colours that a file leaves out come from the bundled dark or light theme."""
    is_dark, given = table.pop("dark", True), table.pop("colors", {})
    if table:
        raise ThemeError(f"{origin}: unknown key {next(iter(table))!r}; colours go under [colors]")
    if not isinstance(is_dark, bool) or not isinstance(given, dict):
        raise ThemeError(f"{origin}: `dark` must be true or false, and `colors` a table")
    names = [field.name for field in fields(Colors)]
    for key, value in given.items():
        if key not in names:
            raise ThemeError(f"{origin}: unknown colour {key!r}; the colours are {', '.join(names)}")
        values = value if key == "metrics" else [value]
        if not (isinstance(values, list) and values and all(_COLOR.fullmatch(str(each)) for each in values)):
            wanted = 'a list such as ["#5fc8f5"]' if key == "metrics" else 'a colour such as "#5fc8f5"'
            raise ThemeError(f"{origin}: {key} must be {wanted}, not {str(value)[:40]!r}")
    colors = given if len(given) == len(names) else _bundled("dark" if is_dark else "light")["colors"] | given
    return Theme(plain(name), is_dark, Colors(**colors | {"metrics": tuple(colors["metrics"])}))
