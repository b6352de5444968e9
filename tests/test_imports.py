"""The import rules of docs/architecture.md: once from the source, once in a fresh interpreter."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from support import logs

ROOT = Path(__file__).resolve().parents[1]
TRAVELS = {"logs", "runs", "providers", "agent"}
MAY_IMPORT = {
    "logs": {"orjson"},
    "runs": {"logs"},
    "providers": set(),
    "agent": {"logs", "runs", "providers", "pynvml"},
    "hosts": {"agent", "logs", "runs", "paramiko", "watchdog"},
    "live": {"hosts", "logs", "runs", "providers"},
    "tui": {"live", "runs", "tomlfile", "textual", "rich", "plotext"},
    "cli": {*TRAVELS, "hosts", "live", "tui", "tomlfile", "__version__", "dotenv"},
    "tomlfile": {"tomli", "tomllib"},
    "__init__": set(),
    "__main__": {"cli"},
}


def imports(source, package):
    """The folders of `monitor` and the outside packages that a module in `package` imports."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            path = [*base, *(node.module.split(".") if node.module else ())]
            found |= {path[0]} if path else {alias.name for alias in node.names}
    return found - sys.stdlib_module_names


def test_the_checker_sees_every_form_of_import():
    source = "import os, torch.nn\nfrom .. import tui\ndef f():\n from ..cli.main import x\n from . import y"
    assert imports(source, ("logs",)) == {"torch", "tui", "cli", "logs"}


@pytest.mark.parametrize(
    "layer", sorted({path.stem for path in (ROOT / "monitor").iterdir()} - {"__pycache__"})
)
def test_a_layer_imports_only_what_it_may(layer):
    for path in [*(ROOT / "monitor" / layer).rglob("*.py"), *(ROOT / "monitor").glob(f"{layer}.py")]:
        package = path.relative_to(ROOT / "monitor").parts[:-1]
        assert imports(path.read_text(encoding="utf-8"), package) - {layer} <= MAY_IMPORT[layer], path


def test_the_agent_runs_on_the_standard_library_alone():
    modules = [
        f"monitor.{layer}.{path.stem}"
        for layer in TRAVELS
        for path in ROOT.glob(f"monitor/{layer}/[a-z]*.py")
    ]
    script = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); import {', '.join(modules)}\n"
        "print(monitor.logs.reader.LogReader().feed(sys.stdin.buffer.read())[0].step)"
    )
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", script], input=logs.steps([7]), capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("7\n", "")


def test_status_loads_nothing_heavy():
    script = "import sys; from podmon.cli.main import main; main(['status', '-']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=logs.llmc(1), capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "podmon.logs.llmc" in loaded
    assert not loaded & {"textual", "rich", "plotext", "watchdog", "paramiko", "torch", "numpy"}
