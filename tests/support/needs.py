import os

import pytest


def need(thing, reason):
    """Skips without it, except under CI, where all must be there."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return thing
