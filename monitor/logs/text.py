"""Make outside text safe to show, and tell text from binary data."""

import codecs
import re

_ESCAPE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]?"  # colours and cursor moves, whole or cut short
    r"|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # titles, links and other strings
    r"|\x1b[ -/]*[0-~]?"
)
# Controls, line separators, direction overrides, a BOM in mid-text and lone surrogates.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_SPACING = str.maketrans({"\t": "    ", "\n": " ", "\r": " ", "\xa0": " "})

_HOLE = re.compile(rb"\x00{16,}")
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_CONTROL_SHARE = 0.05  # random bytes have 0.09, logs next to none

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def plain(text: str) -> str:
    """One line with no escape sequence or control character left in it."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub("", _ESCAPE.sub("", text).translate(_SPACING))


def looks_binary(start: bytes) -> bool:
    """Judge a file by its first bytes. Runs of NULs, which truncation and crashes leave, are ignored."""
    if start.startswith(UTF16_MARKS):
        return False
    start = _HOLE.sub(b"", start.lstrip(b"\x00"))
    return b"\x00" in start[:16] or len(_CONTROL.findall(start)) > max(2, _CONTROL_SHARE * len(start))
