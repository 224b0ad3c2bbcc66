"""Column types, their syntax and their spelling.

In memory, integers and BOOLEAN are int, DECIMAL is Decimal, dates are their canonical text, JSON
is its canonical text, ARRAY and STRUCT are lists, MAP is a dict, BITMAP and HLL are frozensets.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .errors import SqlError
from .lexer import Tokens

Value = Any

INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32, "BIGINT": 64, "LARGEINT": 128}
FLOATS = ("FLOAT", "DOUBLE")
STRINGS = ("CHAR", "VARCHAR")
DATES = ("DATE", "DATETIME")
NESTED = ("ARRAY", "MAP", "STRUCT")
SKETCHES = ("BITMAP", "HLL")
EXACT_NUMBERS = ("BOOLEAN", *INTEGER_BITS, "DECIMAL")
NUMBERS = (*EXACT_NUMBERS, *FLOATS)
MAX_LENGTH = 1048576

_DISPLAY_WIDTHS = {"TINYINT": 4, "SMALLINT": 6, "INT": 11, "BIGINT": 20, "LARGEINT": 40}
_DECIMAL_DIGITS = {"DECIMAL32": 9, "DECIMAL64": 18, "DECIMAL128": 38, "DECIMAL256": 76}
_SYNONYMS = {"INTEGER": "INT", "BINARY": "VARBINARY", "NUMERIC": "DECIMAL", "NUMBER": "DECIMAL"}


@dataclass(frozen=True)
class SqlType:
    kind: str
    length: int = 0
    precision: int = 0
    scale: int = 0
    storage: str = ""
    children: tuple[SqlType, ...] = ()
    field_names: tuple[str, ...] = ()

    @property
    def primitive(self) -> str:
        return self.storage or self.kind

    @property
    def storage_precision(self) -> int:
        return _DECIMAL_DIGITS[self.storage]

    def contains(self, *kinds: str) -> bool:
        return self.kind in kinds or any(child.contains(*kinds) for child in self.children)

    @property
    def shouted(self) -> str:
        """The spelling in casts and in the FE's messages."""
        if self.kind == "DECIMAL":
            return f"{self.storage}({self.precision},{self.scale})"
        if self.kind == "STRUCT":
            return str(self)
        if self.children:
            return f"{self.kind}<{','.join(child.shouted for child in self.children)}>"
        return f"{self.kind}({self.length})" if self.length else self.kind

    @property
    def canonical(self) -> str:
        """The spelling in DESC."""
        if self.kind == "DECIMAL":
            return f"decimal({self.precision},{self.scale})"
        return str(self).lower() if self.kind == "STRUCT" else self.shouted.lower()

    def __str__(self) -> str:
        name = self.kind.lower()
        if self.kind in _DISPLAY_WIDTHS:
            return f"{name}({_DISPLAY_WIDTHS[self.kind]})"
        if self.kind == "DECIMAL":
            return f"decimal({self.precision}, {self.scale})"
        if self.kind == "STRUCT":
            fields = (f"{n} {t}" for n, t in zip(self.field_names, self.children))
            return f"struct<{', '.join(fields)}>"
        if self.children:
            is_decimal = self.kind == "ARRAY" and self.children[0].kind == "DECIMAL"
            children = (child.shouted if is_decimal else str(child) for child in self.children)
            return f"{name}<{','.join(children)}>"
        return f"{name}({self.length})" if self.length else name


NULL = SqlType("NULL")
BOOLEAN = SqlType("BOOLEAN")
TINYINT = SqlType("TINYINT")
INT = SqlType("INT")
BIGINT = SqlType("BIGINT")
LARGEINT = SqlType("LARGEINT")
DOUBLE = SqlType("DOUBLE")
VARCHAR = SqlType("VARCHAR")
VARBINARY = SqlType("VARBINARY")
DATE = SqlType("DATE")
DATETIME = SqlType("DATETIME")
JSON = SqlType("JSON")
BITMAP = SqlType("BITMAP")
HLL = SqlType("HLL")


def decimal_type(precision: int, scale: int, storage: str = "") -> SqlType:
    # Plain DECIMAL never picks the 32-bit storage.
    storage = storage or f"DECIMAL{64 if precision <= 18 else 128 if precision <= 38 else 256}"
    if not (1 <= precision <= _DECIMAL_DIGITS[storage] and scale <= precision):
        raise SqlError(f"invalid precision or scale: DECIMAL({precision}, {scale})")
    return SqlType("DECIMAL", precision=precision, scale=scale, storage=storage)


def parse_type(tokens: Tokens, default_length: int = 1) -> SqlType:
    word = tokens.take().text.upper()
    kind = _SYNONYMS.get(word, word)
    if kind in NESTED:
        return _parse_nested(kind, tokens)
    sizes = tokens.parenthesized(tokens.integer) if tokens.at("(") else []
    if (kind == "DECIMAL" or kind in _DECIMAL_DIGITS) and len(sizes) <= 2:
        storage = "" if kind == "DECIMAL" else kind
        precision = sizes[0] if sizes else _DECIMAL_DIGITS.get(kind, 10)
        return decimal_type(precision, sizes[1] if len(sizes) == 2 else 0, storage)
    if kind in (*STRINGS, "VARBINARY") and len(sizes) <= 1:
        length = sizes[0] if sizes else MAX_LENGTH if kind == "VARBINARY" else default_length
        if sizes and not 1 <= length <= (255 if kind == "CHAR" else MAX_LENGTH):
            raise SqlError(f"invalid length: {kind}({length})")
        return SqlType(kind, length)
    if kind in ("STRING", "TEXT") and not sizes:
        return SqlType("VARCHAR", 65533)
    if kind in INTEGER_BITS and len(sizes) <= 1:
        return SqlType(kind)
    if kind in ("BOOLEAN", "JSON", *FLOATS, *DATES, *SKETCHES) and not sizes:
        return SqlType(kind)
    raise SqlError(f"unknown type '{word}', or wrong parameters for it")


def _parse_nested(kind: str, tokens: Tokens) -> SqlType:
    names: list[str] = []

    def child() -> SqlType:
        if kind == "STRUCT":
            names.append(tokens.name())
        return parse_type(tokens)

    tokens.expect("<")
    children = tuple(tokens.separated(child))
    tokens.expect(">")
    if len(children) != {"ARRAY": 1, "MAP": 2}.get(kind, len(children)):
        raise SqlError(f"wrong number of types in {kind}<>")
    if kind == "MAP" and children[0].kind in (*NESTED, "JSON"):
        raise SqlError(f"a MAP key cannot be {children[0]}")
    if any(child.kind in SKETCHES for child in children):
        raise SqlError(f"{kind} cannot hold BITMAP or HLL")
    return SqlType(kind, children=children, field_names=tuple(names))
