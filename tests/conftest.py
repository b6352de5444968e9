import os
import shutil
import time
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """No test sees the developer's config, rate, colours or time zone."""
    for name in [name for name in os.environ if name.startswith(("PODMON_", "NO_COLOR"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PODMON_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def home():
    return Path(os.environ["PODMON_HOME"])


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real logs in ../shared are not here")
    return SHARED


@pytest.fixture
def tmux():
    if not shutil.which("tmux"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("tmux is not installed")
