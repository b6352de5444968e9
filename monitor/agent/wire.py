"""A message is one line of ASCII, since the way may lead through a terminal that others write to as well.

    @podmon:<base64 of zlib of: a 4-byte serial number, then the encoded message>

Text between messages is skipped. Damage within one fails zlib's checksum, and a lost one shows in the count.
"""

import binascii
import zlib
from typing import Any

from .codec import decode, encode

MAX_MESSAGE = 1024 * 1024  # bytes, both on the wire and unpacked
_MARK = b"@podmon:"
_SERIAL = 4


class WireError(ValueError):
    pass


class Packer:
    def __init__(self) -> None:
        self._count = 0

    def pack(self, message: object) -> bytes:
        body = zlib.compress(self._count.to_bytes(_SERIAL, "big") + encode(message), 1)
        self._count += 1
        return _MARK + binascii.b2a_base64(body)


class Unpacker:
    def __init__(self, expected: Any) -> None:
        self._expected = expected
        self._rest = b""
        self._count = 0

    @property
    def is_amid_message(self) -> bool:
        return self._rest.startswith(_MARK)

    def feed(self, data: bytes) -> list[Any]:
        *lines, rest = (self._rest + data).split(b"\n")
        start = rest.find(_MARK)
        self._rest = rest[start:] if start >= 0 else rest[1 - len(_MARK) :]
        if len(self._rest) > MAX_MESSAGE:
            raise WireError(f"it is over {MAX_MESSAGE:,} bytes")
        return [self._unpack(line.partition(_MARK)[2]) for line in lines if _MARK in line]

    def _unpack(self, text: bytes) -> Any:
        inflater = zlib.decompressobj()
        try:
            body = inflater.decompress(binascii.a2b_base64(text), MAX_MESSAGE)
            if not inflater.eof:
                raise ValueError(f"it is cut short, or over {MAX_MESSAGE:,} bytes")
            if int.from_bytes(body[:_SERIAL], "big") != self._count:
                raise ValueError("the one before it is missing")
            self._count += 1
            return decode(body[_SERIAL:], self._expected)
        except (ValueError, zlib.error) as error:
            raise WireError(str(error)) from None
