"""Paths as people write them, here and on a pod."""

import os
from pathlib import Path


def expand(path: str) -> Path:
    """`~` is the only sign with a meaning. It stays as it is where there is no such home."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser would raise there
