"""Read the small files that users write by hand: config and themes."""

import codecs
import sys
from pathlib import Path
from typing import Any

MAX_BYTES = 1_000_000


class TomlError(ValueError):
    """The message is one line, and names the file."""


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that PowerShell writes."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TomlError(f"{path} is over {MAX_BYTES:,} bytes; is it the right file?")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def read_toml(path: Path, version: int, *, missing_ok: bool = False) -> dict[str, Any]:
    """The file's table without its `version`, which may be left out and is then 1."""
    try:
        text = read_text(path)
    except OSError as error:
        if missing_ok and isinstance(error, FileNotFoundError):
            return {}
        raise TomlError(f"cannot read {path}: {error.strerror}") from None
    return parse_toml(text, str(path), version)


def parse_toml(text: str, origin: str, version: int) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        from tomllib import loads
    else:
        from tomli import loads

    try:
        table: dict[str, Any] = loads(text)
    except (ValueError, RecursionError) as error:
        raise TomlError(f"{origin} is not valid TOML: {error}") from None
    found = table.pop("version", 1)
    if type(found) is not int or not 1 <= found <= version:
        raise TomlError(
            f"{origin} has version {found!r}, and this podmon reads version {version}; upgrade podmon"
        )
    return table
