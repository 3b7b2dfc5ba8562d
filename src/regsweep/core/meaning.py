"""A hash of what Python code does, blind to comments, docstrings, layout and error messages."""

import ast
from collections.abc import Mapping

from .provenance import digest_files


def digest_meaning(sources: Mapping[str, bytes]) -> str:
    """Returns the SHA-256 of some Python files' names and syntax trees."""
    trees = {}
    for name, source in sources.items():
        tree = ast.parse(source, name)
        _strip_prose(tree)
        trees[name] = ast.dump(tree, annotate_fields=False).encode()
    return digest_files(trees)


def _strip_prose(node: ast.AST) -> None:
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        node.exc.args = [argument for argument in node.exc.args if not _is_text(argument)]
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        statements = getattr(node, field, [])
        statements[:] = [statement for statement in statements if not _is_docstring(statement)]
        for statement in statements:
            _strip_prose(statement)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.JoinedStr)
