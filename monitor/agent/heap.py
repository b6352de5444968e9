"""Ask glibc to hold on to less memory. With another C library these do nothing."""

import ctypes
from contextlib import suppress

_M_ARENA_MAX = -8


def keep_small() -> None:
    """One heap for all threads, in place of one each. Call it before any is started."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def trim() -> None:
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
