"""The agent's code, packed to travel as one line."""

import base64
import zlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
_TRAVELS = ("logs", "runs", "agent")


@cache
def payload(beat: float, untold: float) -> bytes:
    """A program: `agent/boot.py`, and a call that hands it every other module's source."""
    files = {"podmon": _ROOT / "__init__.py"}
    for name in _TRAVELS:
        files |= _modules(f"podmon.{name}", _ROOT / name / "__init__.py")
    if (nvml := find_spec("pynvml")) and nvml.origin:
        files |= _modules("pynvml", Path(nvml.origin))
    boot = files.pop("podmon.agent.boot").read_text(encoding="utf-8")
    sources = {name: path.read_bytes() for name, path in files.items()}
    packages = [name for name, path in files.items() if path.name == "__init__.py"]
    program = f"{boot}\nstart({sources!r}, {packages!r}, 'podmon.agent.serve', {beat!r}, {untold!r})\n"
    return base64.b64encode(zlib.compress(program.encode())) + b"\n"


def _modules(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    yield name, path
    if path.name == "__init__.py":
        yield from ((f"{name}.{each.stem}", each) for each in path.parent.glob("[a-z]*.py"))
