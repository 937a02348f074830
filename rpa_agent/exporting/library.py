"""The functions in `parts/` that a script uses, with their imports, as source."""

from __future__ import annotations

import ast
from collections import defaultdict
from importlib.resources import files

_FILES = ("finding.py", "entering.py", "reading.py", "running.py")


def _names_in(tree: ast.AST) -> set[str]:
    """What it uses from outside itself."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - own


def needed_by(source: str) -> tuple[list[str], list[str]]:
    """The import lines, and the definitions in the order of their files."""
    imports = {"quote": "urllib.parse"}
    defined: dict[str, tuple[ast.stmt, str]] = {}
    for file in _FILES:
        text = files("rpa_agent.exporting").joinpath("parts", file).read_text("utf-8")
        lines = text.splitlines()
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import):
                imports |= {alias.name: "" for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imports |= {alias.name: node.module or "" for alias in node.names}
            elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
                first = node.lineno - 1 - len(getattr(node, "decorator_list", ()))
                defined[name] = node, "\n".join(lines[first : node.end_lineno])
    used, waiting = set[str](), _names_in(ast.parse(source))
    while waiting:
        used.add(name := waiting.pop())
        waiting |= _names_in(defined[name][0]) - used if name in defined else set()
    modules = defaultdict(list)
    for name in sorted(used & imports.keys()):
        modules[imports[name]].append(name)
    heads = [f"import {name}" for name in modules.pop("", [])]
    for module in sorted(modules, key=lambda module: (module.startswith("playwright"), module)):
        heads += [""] * module.startswith("playwright")
        heads.append(f"from {module} import {', '.join(modules[module])}")
    return heads, [text for name, (_, text) in defined.items() if name in used]
