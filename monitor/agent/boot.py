"""The first code to run on the pod. It is sent as text, and makes the rest importable from memory."""

import binascii
import re
import sys
import zlib
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

_STATEMENT = re.compile(rb"^(def |class |\w+ *= )", re.MULTILINE)
_PIECE = 8 * 1024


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
        source = zlib.decompress(binascii.a2b_base64(self._sources[module.__name__]))
        for code in compiled_in_pieces(source, f"<{module.__name__}>"):
            exec(code, module.__dict__)


def compiled_in_pieces(source: bytes, name: str) -> Iterator[CodeType]:
    """Compiling takes some 60 times the size of the source, and the process would keep that memory."""
    start, least = 0, _PIECE
    for end in [*(cut.start() for cut in _STATEMENT.finditer(source)), len(source)]:
        is_last = end == len(source)
        if is_last or end - start >= least:
            try:
                code = compile(source[start:end], name, "exec")
            except SyntaxError:  # the cut is within a string or brackets, or behind a decorator
                if is_last:
                    raise
                least = 2 * (end - start)
            else:
                start, least = end, _PIECE
                yield code


def start(sources: dict[str, bytes], packages: list[str], entry: str, *arguments: float) -> None:
    sys.meta_path.insert(0, MemoryImporter(sources, packages))
    import_module(entry).serve(*arguments)
