"""Cut a module down to what its user needs. The agent calls a dozen of pynvml's hundreds of functions."""

import ast
from collections import defaultdict
from collections.abc import Iterable


def pruned(source: bytes, needed: Iterable[str]) -> bytes:
    """Leaves out the functions, classes and imports that `needed` does not lead to.

    Plain constants all stay, since a module may look those up by a pattern in their names.
    """
    statements = ast.parse(source).body
    definitions: dict[str, list[ast.stmt]] = defaultdict(list)
    pending: list[ast.stmt] = []
    for statement in statements:
        for name in (names := _defined_by(statement)):
            definitions[name].append(statement)
        if not names:
            pending.append(statement)
    pending += [each for name in needed for each in definitions.pop(name, ())]
    kept = set()
    while pending:
        kept.add(statement := pending.pop())
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                pending += definitions.pop(node.id, ())
    lines = source.splitlines()
    numbers = {number for each in kept for number in range(_first_line(each) - 1, each.end_lineno or 0)}
    return b"".join(lines[number] + b"\n" for number in sorted(numbers))


def _defined_by(statement: ast.stmt) -> list[str]:
    """Nothing for a statement that has to stay."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if not isinstance(value, ast.Constant):
            return [name]
        case ast.ImportFrom(names=names) if names[0].name != "*":
            return [each.asname or each.name for each in names]
    return []


def _first_line(statement: ast.stmt) -> int:
    return min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])
