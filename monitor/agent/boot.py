"""The first code to run on the pod. It is sent as text, and makes the rest importable from memory."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


class MemoryImporter:
    def __init__(self, sources: dict[str, bytes], packages: list[str]) -> None:
        self._sources, self._packages = sources, packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__]
        exec(compile(source, f"<{module.__name__}>", "exec"), module.__dict__)


def start(sources: dict[str, bytes], packages: list[str], entry: str, *arguments: float) -> None:
    sys.meta_path.insert(0, MemoryImporter(sources, packages))
    import_module(entry).serve(*arguments)
