"""Dataclasses to bytes and back. Decoding builds only the types that were asked for, field by field."""

import json
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from ..logs.text import plain

MAX_ITEMS = 1_000
MAX_TEXT = 8_192
_MAX_NUMBER = 2**64
_TYPE = "@"
# Text is made safe to show and numbers must be finite, except in these fields.
_AS_THEY_ARE = ("path", "loss")


def encode(message: object) -> bytes:
    """JSON, a NUL, and then the fields that are bytes."""
    blobs = bytearray()

    def expand(value: Any) -> object:
        if isinstance(value, bytes):
            blobs.extend(value)
            return {_TYPE: "bytes", "size": len(value)}
        return {_TYPE: type(value).__name__} | {
            each.name: getattr(value, each.name) for each in fields(value)
        }

    return json.dumps(message, default=expand, separators=(",", ":")).encode() + b"\0" + blobs


def decode(data: bytes, expected: Any) -> Any:
    """Raises ValueError unless `data` holds a value of the `expected` type."""
    text, _, blobs = data.partition(b"\0")
    try:
        return _Decoder(blobs).build(json.loads(text), expected, "message")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


class _Decoder:
    def __init__(self, blobs: bytes) -> None:
        self._blobs, self._at = blobs, 0

    def build(self, value: Any, expected: Any, name: str) -> Any:
        for option in get_args(expected) if get_origin(expected) in (UnionType, Union) else (expected,):
            if isinstance(value, dict):
                if value.get(_TYPE) != getattr(option, "__name__", ""):
                    continue
                if option is bytes:
                    return self._next_blob(value)
                if isinstance(option, type) and is_dataclass(option):
                    hints = _hints(option).items()
                    return option(**{key: self.build(value.get(key), hint, key) for key, hint in hints})
            elif isinstance(value, list):
                if get_origin(option) is tuple and len(value) <= MAX_ITEMS:
                    return tuple(self.build(each, get_args(option)[0], name) for each in value)
            elif _fits(value, option, name):
                return plain(value) if option is str and name not in _AS_THEY_ARE else value
        raise ValueError(f"its {name} is not what it should be")

    def _next_blob(self, place: dict[str, Any]) -> bytes:
        """Each byte is used once, so that a small message cannot unfold into a large one."""
        size = place.get("size")
        if type(size) is not int or not 0 <= size <= len(self._blobs) - self._at:
            raise ValueError("its data is cut short")
        self._at += size
        return self._blobs[self._at - size : self._at]


def _fits(value: Any, option: Any, name: str) -> bool:
    if get_origin(option) is Literal:
        return value in get_args(option)
    if type(value) is not option and not (option is float and type(value) is int):
        return False
    if option in (int, float):
        return abs(value) < _MAX_NUMBER or (name in _AS_THEY_ARE and type(value) is float)
    return option is not str or len(value) <= MAX_TEXT


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
