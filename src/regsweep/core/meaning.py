"""A hash of what Python code does, blind to comments, docstrings, layout and messages."""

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
    call = _find_message_call(node)
    if call:
        call.args = [argument for argument in call.args if not _is_text(argument)]
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        statements = getattr(node, field, [])
        statements[:] = [statement for statement in statements if not _is_docstring(statement)]
        for statement in statements:
            _strip_prose(statement)


def _find_message_call(node: ast.AST) -> ast.Call | None:
    """Returns the call in `raise Error(...)` or `terminal.say(...)`."""
    match node:
        case ast.Raise(exc=ast.Call() as call):
            return call
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="say")) as call):
            return call
    return None


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.JoinedStr)
