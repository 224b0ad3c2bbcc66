"""A column's SQL type as a tree, so that each part of a nested value knows its own."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

_TOKEN = re.compile(r"`[^`]*`|\w+(?:\([^)]*\))?|\S")


class SqlType:
    def __init__(self, name: str) -> None:
        self.name = name
        self.parts: list[SqlType] = []
        self.fields: dict[str, SqlType] = {}
        self.is_float = name in ("FLOAT", "DOUBLE")
        # The library parses a value of this type. A JSON document keeps it as it is written.
        self.is_parsed = name not in ("JSON", "ANY")

    def element(self) -> SqlType:
        return self.parts[0] if self.name == "ARRAY" else self._inside()

    def key(self) -> SqlType:
        return self.parts[0] if self.name == "MAP" else self._inside()

    def member(self, key: object) -> SqlType:
        if self.name == "MAP":
            return self.parts[1]
        if self.fields and isinstance(key, str):
            return self.fields.get(key.lower(), UNKNOWN)
        return self._inside()

    def _inside(self) -> SqlType:
        return self if self.name == "JSON" else UNKNOWN


UNKNOWN = SqlType("ANY")


@functools.lru_cache(maxsize=1024)
def parse_type(sql: str) -> SqlType:
    """Parses a type as the library writes it, such as "MAP<INT,STRUCT<`a` DECIMAL(9,2)>>"."""
    return _read_type(iter([*_TOKEN.findall(sql or "ANY"), ""]))[0]


def _read_type(tokens: Iterator[str]) -> tuple[SqlType, str]:
    """Reads one type, and returns it with the token that follows it."""
    whole = SqlType(next(tokens, "").partition("(")[0])
    mark = next(tokens, "")
    if mark != "<":
        return whole, mark
    while mark in ("<", ","):
        name = next(tokens, "").strip("`") if whole.name == "STRUCT" else None
        part, mark = _read_type(tokens)
        whole.parts.append(part)
        if name is not None:
            whole.fields[name.lower()] = part
    return whole, next(tokens, "")
