"""Flat JSON, which stores the common members of a JSON column as typed columns of their own."""

from __future__ import annotations

from collections import defaultdict

from . import json_text
from .expressions import Row
from .json_text import NumberToken
from .sqltypes import Value

Path = tuple[str, ...]

_MAX_NULL_SHARE = 0.3
_MIN_MEMBER_SHARE = 0.3


def flattened(texts: Row) -> Row:
    """A member that is a number in all rows, and a fraction in some, becomes a double in all."""
    if texts.count(None) > len(texts) * _MAX_NULL_SHARE:
        return texts
    documents = [text and text[0] == "{" and json_text.decode(text) for text in texts]
    types: dict[Path, list[type]] = defaultdict(list)
    for document in filter(None, documents):
        _collect(document, (), types)
    least = (len(texts) - texts.count(None)) * _MIN_MEMBER_SHARE
    doubles = {
        p for p, seen in types.items() if len(seen) >= least and {*seen} == {int, NumberToken}
    }
    if not doubles:
        return texts
    return [
        json_text.document(_widened(document, (), doubles)) if document else text
        for text, document in zip(texts, documents)
    ]


def _collect(pairs: Value, path: Path, types: dict[Path, list[type]]) -> None:
    for key, value in pairs:
        if key and "." not in key:
            types[(*path, key)].append(type(value))
            if isinstance(value, tuple):
                _collect(value, (*path, key), types)


def _widened(value: Value, path: Path, doubles: set[Path]) -> Value:
    if isinstance(value, tuple):
        return tuple((key, _widened(item, (*path, key), doubles)) for key, item in value)
    return NumberToken(value) if path in doubles else value
