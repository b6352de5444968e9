"""The agent's code, packed to travel as one line."""

import base64
import re
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from .prune import pruned

_ROOT = Path(__file__).resolve().parents[2]
_TRAVELS = ("logs", "runs", "agent")


@cache
def payload(beat: float, untold: float) -> bytes:
    """A program: `agent/boot.py`, and a call that hands it every other module's source."""
    files = {"podmon": _ROOT / "__init__.py"}
    for name in _TRAVELS:
        files[f"podmon.{name}"] = _ROOT / name / "__init__.py"
        files |= {f"podmon.{name}.{each.stem}": each for each in (_ROOT / name).glob("[a-z]*.py")}
    boot = files.pop("podmon.agent.boot").read_text(encoding="utf-8")
    sources = {name: path.read_bytes() for name, path in files.items()}
    if (nvml := find_spec("pynvml")) and nvml.origin:
        called = re.findall(r"nvml\.(\w+)", sources["podmon.agent.gpus"].decode())
        module = Path(nvml.origin)
        if module.name == "__init__.py":  # an old package of that name stands in front of NVIDIA's module
            module = module.parent.with_suffix(".py")
        with suppress(OSError):
            sources["pynvml"] = pruned(module.read_bytes(), called)
    packages = [name for name, path in files.items() if path.name == "__init__.py"]
    packed = {name: base64.b64encode(zlib.compress(source)) for name, source in sources.items()}
    program = f"{boot}\nstart({packed!r}, {packages!r}, 'podmon.agent.serve', {beat!r}, {untold!r})\n"
    return base64.b64encode(zlib.compress(program.encode())) + b"\n"
