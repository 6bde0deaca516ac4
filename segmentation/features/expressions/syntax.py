"""From what the analyst typed to sqlglot's tree of one expression, and the columns that it names."""

import re
from collections.abc import Collection
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokens import Token, TokenType

from segmentation.core.phrases import excerpt

# Begins a function's name in the tree. Otherwise sqlglot would rewrite the calls that it knows.
CALL = "call:"
# Writing the SQL recurses several times for each level, and Python allows a thousand in all.
DEEPEST = 80
TOO_LONG = "is too long to work out at once; derive its parts as columns of their own"
_STATEMENTS = {"SELECT", "INSERT", "UPDATE", "DELETE", "DROP", "CREATE", "ALTER", "WITH"}
_INSTEAD = {
    TokenType.AMP: "AND",
    TokenType.PIPE: "OR",
    TokenType.CARET: "POWER(a, b)",
    TokenType.TILDE: "NOT",
}


class Fault(Exception):
    """What is wrong with an expression, as the rest of a sentence that begins with the expression's name."""


def _tokens(text: str) -> list[Token]:
    try:
        # This dialect takes "a name", `a name` and [a name] alike.
        return sqlglot.tokenize(text, "sqlite")
    except SqlglotError:
        raise Fault("has a quotation mark or a bracket that is never closed; close it") from None


@lru_cache(maxsize=256)
def parse(text: str) -> exp.Expr:
    """The tree is shared, and must not be changed."""
    tokens = _tokens(text)
    if not tokens:
        raise Fault("is empty; write an expression such as price * quantity")
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        kind, word = token.token_type, token.text.upper()
        is_word = kind not in (TokenType.STRING, TokenType.IDENTIFIER)
        if kind == TokenType.SEMICOLON:
            raise Fault("has a semicolon, which would begin a second statement; give one expression")
        if kind == TokenType.SELECT or (is_word and word in _STATEMENTS and after and after.text.isalpha()):
            raise Fault(f"has a query ({word}), which cannot be run; use only the row's own columns")
        if token.comments or (after is None and text[token.end + 1 :].strip()):
            raise Fault("has -- or /*, which would begin a comment; take that out")
        if kind in _INSTEAD:
            raise Fault(f"has {token.text}, which databases read differently; write {_INSTEAD[kind]}")
        is_call = after and after.token_type == TokenType.L_PAREN and word not in ("CAST", "EXTRACT")
        if is_call and (kind == TokenType.VAR or word in ("LEFT", "RIGHT", "DATE", "REPLACE")):
            token.token_type, token.text = TokenType.VAR, CALL + word
    try:
        tree = next(iter(Parser().parse_into(exp.Condition, tokens, text)), None)
        if tree is not None and max(node.depth for node in tree.walk()) > DEEPEST:
            raise RecursionError
    except RecursionError:
        raise Fault(TOO_LONG) from None
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        raise Fault(_not_understood(text, near)) from None
    if tree is None:
        raise Fault(_not_understood(text, None))
    return tree


def _not_understood(text: str, near: str | None) -> str:
    if re.search("[‘’“”]", text):
        return "has curly quotation marks; use straight ones, as in \"Unit price\" > 5 AND country = 'UK'"
    if re.search(r"\d,\d{3}|[$€£] ?\d|\d%", text):
        return "cannot be understood; write numbers plainly, as in 1200.5"
    at = f" at {excerpt(near)}" if near else ""
    return f"cannot be understood{at}; write it as in SQL, such as price > 100 AND country = 'UK'"


def conditions(text: str) -> list[str]:
    """The parts that AND joins at the top, as they were typed; or the whole, if it cannot be parsed."""
    try:
        if not isinstance(parse(text), exp.And):
            return [text]
    except Fault:
        return [text]
    parts, start, depth, in_between = [], 0, 0, False
    for token in _tokens(text):
        kind = token.token_type
        depth += (kind in (TokenType.L_PAREN, TokenType.CASE)) - (kind in (TokenType.R_PAREN, TokenType.END))
        if depth == 0 and kind == TokenType.AND and not in_between:
            parts.append(text[start : token.start].strip())
            start = token.end + 1
        elif depth == 0 and kind in (TokenType.AND, TokenType.BETWEEN):
            in_between = kind == TokenType.BETWEEN
    parts.append(text[start:].strip())
    try:
        # A column called "end" would have upset the count.
        return parts if len(list(map(parse, parts))) > 1 else [text]
    except Fault:
        return [text]


def joined(parts: Collection[str]) -> str | None:
    """The reverse of `conditions`."""

    def enclosed(part: str) -> str:
        try:
            return f"({part})" if len(parts) > 1 and isinstance(parse(part), exp.Or) else part
        except Fault:
            return part

    return " AND ".join(map(enclosed, parts)) or None


def name_of(node: exp.Column) -> str:
    """A point is part of the name, as in Sepal.Length: there is only one table."""
    return ".".join(part.name for part in node.parts).strip()


def resolved(name: str, columns: Collection[str]) -> str | None:
    """The column of that name or, failing that, the only one that differs from it in capitals."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def _column_nodes(text: str) -> list[exp.Column]:
    def is_unit(node: exp.Column) -> bool:
        call = node.parent
        return isinstance(call, exp.Anonymous) and "DIFF" in call.name and len(call.expressions) == 3

    nodes = parse(text).find_all(exp.Column, bfs=False)
    return [node for node in nodes if not (node.index == 0 and is_unit(node))]


def names_in(text: str, columns: Collection[str]) -> list[str]:
    """The columns that it reads, as `columns` spells them or else as typed. None if it cannot be parsed."""
    try:
        names = map(name_of, _column_nodes(text))
    except Fault:
        return []
    return list(dict.fromkeys(resolved(name, columns) or name for name in names))


def renamed(text: str, old: str, new: str) -> str:
    """With another name for one column, and otherwise as it was typed."""
    try:
        nodes = [node for node in _column_nodes(text) if resolved(name_of(node), [old])]
    except Fault:
        return text
    spans = [(node.parts[0].meta["start"], node.parts[-1].meta["end"]) for node in nodes]
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + written(new) + text[end + 1 :]
    return text


@lru_cache(maxsize=1024)
def written(name: str) -> str:
    """A column's name as an expression must have it. Windows PowerShell would strip double quotes."""
    try:
        is_bare = name.isidentifier() and all(
            isinstance(node := parse(text).this, exp.Column) and name_of(node) == name
            for text in (f"{name} IS NULL", f"{name} - 1")
        )
    except Fault:
        is_bare = False
    if is_bare:
        return name
    return '"' + name.replace('"', '""') + '"' if "]" in name else f"[{name}]"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def needs_quotes(text: str, columns: Collection[str]) -> str | None:
    """A column whose name stands in the text without the quotation marks that it needs."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'|`[^`]*`|\[[^]]*]", "", text).casefold()
    found = (
        name
        for name in columns
        if name.casefold() in bare and re.search(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", bare)
        if not re.fullmatch(r"[\d.]+|[^\W\d]\w*(\.[^\W\d]\w*)+", name) and written(name) != name
    )
    return max(found, key=len, default=None)
