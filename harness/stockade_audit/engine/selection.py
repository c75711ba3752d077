"""The expressions of -k: keywords combined with and, or, not and parentheses, as in pytest."""

import ast
import re
from collections.abc import Callable

from stockade_audit.core.errors import UsageError

_MAX_LENGTH = 100_000
_OPERATORS = ("and", "or", "not")


def compile_selection(expression: str) -> Callable[[str], bool]:
    """Return a predicate on case names. A keyword matches a name that contains it, ignoring case.

    An empty `expression` matches every name. Raise UsageError if `expression` is invalid.
    """
    tokens: list[str] = []

    def replace_keyword(match: re.Match[str]) -> str:
        """Replace a keyword with its index in `tokens`, so that Python's parser accepts it."""
        token = match[0].lower()
        tokens.append(token)
        return token if token in _OPERATORS else str(len(tokens) - 1)

    def evaluate_node(node: ast.expr, name: str) -> bool:
        match node:
            case ast.Constant(value=int(index)):
                return tokens[index] in name
            case ast.UnaryOp(operand=operand):
                return not evaluate_node(operand, name)
            case ast.BoolOp(op=operator, values=operands):
                values = [evaluate_node(operand, name) for operand in operands]
                return all(values) if isinstance(operator, ast.And) else any(values)
        raise SyntaxError

    if not expression.strip():
        return lambda _name: True
    if len(expression) > _MAX_LENGTH:
        raise UsageError(f"-k has {len(expression)} characters; the limit is {_MAX_LENGTH}")
    try:
        source = " ".join(re.sub(r"[^\s()]+", replace_keyword, expression).split())
        tree = ast.parse(source, mode="eval").body
        evaluate_node(tree, "")  # rejects every unsupported node type
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise UsageError(
            f"cannot read -k {expression[:80]!r}; join keywords with and, or, not and parentheses"
        ) from error
    return lambda name: evaluate_node(tree, name.lower())
