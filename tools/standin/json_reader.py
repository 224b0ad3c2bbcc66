"""Cuts a JSON body into rows and picks each row's fields."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NoReturn

from . import json_text
from .errors import LoadError
from .expressions import Row
from .json_blocks import read_block
from .options import LoadOptions
from .report import Report
from .sqltypes import Value
from .wire import encode

BROKEN_ROW = "Data quality error: construct row in object order failed, error: "

_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER_ROW = re.compile(r"[ \t\r\n]*([,\]])[ \t\r\n]*")
_MINUS_ZERO = re.compile(r"-0(?![0-9.eE])")
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\]"]', re.DOTALL)
_KEY = re.compile(r'("(?:[^"\\]|\\.)*")\s*:|"(?:[^"\\]|\\.)*"', re.DOTALL)
_PATH_STEP = re.compile(r'([^"\[\]]*)(?:\[([0-9]+)\])?')
_PATH_ESCAPES = {"\\n": "\n", '\\"': '"', "\\.": ".", "\\\\": "\\"}
# What a row without an __op key means.
_UPSERT = (("__op", 0),)
_BLOCK_CHARACTERS = 1 << 16
_TRACE = "\nbe/src/exec/json_scanner.cpp:818 check()"
_IMPROPER = (
    "TAPE_ERROR: The JSON document has an improper structure: missing or superfluous commas, "
    "braces, missing keys, etc."
)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def read_json(
    body: bytes, options: LoadOptions, names: Sequence[str], report: Report
) -> Iterator[tuple[str, Row]]:
    """Yield each well-formed row's raw text and its value for each name."""
    rows = _Rows(body, options.strip_outer_array, report)
    if not options.json_root and not options.jsonpaths:
        return rows.fields(options, names)
    objects = rows.under_root(options) if options.json_root else rows.read(options)
    if not options.jsonpaths:
        return ((raw, _by_key(pairs, names)) for raw, pairs in objects)
    paths = _parse_paths(options.jsonpaths)[: len(names)]
    return ((raw, _by_path(raw, pairs, paths, names)) for raw, pairs in objects)


def _by_key(pairs: Value, names: Sequence[str]) -> Row:
    # Reversed, so that the first of a repeated key wins.
    return tuple(map(dict(_UPSERT + pairs[::-1]).get, names))


def _by_path(raw: str, pairs: Value, paths: list[list[str | int]], names: Sequence[str]) -> Row:
    if "\\" in raw:
        pairs = _as_spelled(raw, pairs)
    values = [_follow(pairs, path) for path in paths] + [None] * (len(names) - len(paths))
    # With paths, a key named __op counts only if a path leads to it.
    return [0 if value is None and name == "__op" else value for name, value in zip(names, values)]


def _as_spelled(raw: str, pairs: Value) -> Value:
    """A path is compared with a key as it is written, escapes and all."""
    spellings = {json.loads(key): key[1:-1] for key in _KEY.findall(raw) if key}
    return tuple((spellings.get(key, key), value) for key, value in pairs)


def _parse_paths(header: str) -> list[list[str | int]]:
    try:
        paths = json.loads(header)
    except ValueError:
        paths = None
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise LoadError(f"Invalid json path: {header}")
    return [_parse_path(path) for path in paths]


def _parse_path(path: str) -> list[str | int]:
    """Quotes only protect dots, so no path can name a key with a quote or a bracket."""
    pieces, quoted = [""], False
    for token in re.findall(r"\\?.", path, re.DOTALL):
        if token == '"':
            quoted = not quoted
        elif token == "." and not quoted:
            pieces.append("")
        elif token[0] == "\\" and token not in _PATH_ESCAPES:
            raise LoadError(f"Invalid json path: {path}")
        else:
            pieces[-1] += _PATH_ESCAPES.get(token, token)
    steps: list[str | int] = []
    for piece in pieces[1:]:
        found = _PATH_STEP.fullmatch(piece)
        if not found:
            raise LoadError(f"Invalid json path: {piece}")
        steps += [found[1], int(found[2])] if found[2] else [found[1]]
    return steps


def _follow(value: Value, path: Sequence[str | int]) -> Value:
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = dict(value[::-1]).get(step) if isinstance(value, tuple) else None
    return value


class _Rows:
    def __init__(self, body: bytes, as_array: bool, report: Report) -> None:
        self._report, self._as_array = report, as_array
        self._parsing = f"Failed to parse json as {'array' if as_array else 'document stream'}"
        self._iterating = (
            f"Failed to iterate {'json array' if as_array else 'document stream'} as object"
        )
        self._text = ""
        # Where an array's next row starts; -1 outside an array.
        self._next = -1
        first = body.lstrip(b" \t\r\n")[:1]
        if first not in (b"", b"[", b"{"):
            self._fail(f"illegal json started with [{_text(first)}]", trace=_TRACE)
        try:
            self._text = body.decode()
        except UnicodeDecodeError:
            self._text = _text(body)
            self._fail_in_index("UTF8_ERROR: The input is not valid UTF-8")
        careful = _MINUS_ZERO.search(self._text)
        self._decode = (json_text.MINUS_ZERO_DECODER if careful else json_text.DECODER).raw_decode

    def _fail(self, reason: str, position: int | None = None, trace: str = "") -> NoReturn:
        excerpt = b"" if position is None else encode(self._text[position : position + 64])[:64]
        self._report.log(f"Data quality error: parse error. {reason}{trace}", _text(excerpt))
        raise LoadError(f"parse error. {reason}", "DATA_QUALITY_ERROR")

    def _fail_in_index(self, error: str) -> NoReturn:
        """The parser's first pass, over the whole body, finds these."""
        if self._as_array:
            self._fail(f"{self._parsing}. error: {error}")
        self._fail_at_row(error, 0)

    def _fail_at_row(self, error: str, position: int) -> NoReturn:
        self._fail(f"{self._iterating}. error: {error}", position)

    def _skip_space(self, position: int) -> int:
        found = _SPACE.match(self._text, position)
        return found.end() if found else position

    def read(self, options: LoadOptions) -> Iterator[tuple[str, Value]]:
        start = self._skip_space(0)
        first = self._text[start : start + 1]
        if first == "{" and options.strip_outer_array and not options.json_root:
            self._fail(
                "the value should be array type with strip_outer_array=true, "
                f"value: {self._text[start : start + 64]}"
            )
        if first == "[" and not options.strip_outer_array:
            self._fail(
                "The value is array type in json document stream, you can set "
                "strip_outer_array=true to parse each element of the array as individual rows",
                start,
            )
        return self._array(start) if first == "[" else self._stream(start)

    def fields(self, options: LoadOptions, names: Sequence[str]) -> Iterator[tuple[str, Row]]:
        tried_until = 0
        for raw, pairs in self.read(options):
            yield raw, _by_key(pairs, names)
            # Take the rows that follow in blocks, for as long as they look like this one.
            while self._next >= tried_until:
                cut = self._text.find("},{", self._next + _BLOCK_CHARACTERS)
                tried_until = cut + 2 if cut >= 0 else len(self._text) + 1
                keys = [key for key, _ in pairs]
                if cut >= 0 and (block := read_block(self._text[self._next : tried_until], keys)):
                    raws, columns = block
                    values = [columns.get(n) or repeat(dict(_UPSERT).get(n)) for n in names]
                    yield from zip(raws, zip(*values))
                    self._next = tried_until

    def under_root(self, options: LoadOptions) -> Iterator[tuple[str, Value]]:
        path = _parse_path(options.json_root)
        for _, pairs in self.read(options):
            root = _follow(pairs, path)
            for row in root if options.strip_outer_array and isinstance(root, list) else [root]:
                if not isinstance(row, tuple):
                    self._fail("the value under json_root should be object type")
                yield json_text.minified(row), row

    def _array(self, start: int) -> Iterator[tuple[str, Value]]:
        self._next = self._skip_space(start + 1)
        if not self._text.rstrip(" \t\r\n").endswith("]"):
            self._fail_in_index(
                "INCOMPLETE_ARRAY_OR_OBJECT: JSON document ended early in the middle of an object "
                "or array."
            )
        if self._text.startswith("]", self._next):
            return
        while self._next >= 0:
            position = self._next
            pairs, end = self._object(position)
            after = _AFTER_ROW.match(self._text, end)
            if not after:
                self._fail(f"{self._parsing}. error: {_IMPROPER}")
            # Nothing reads past the first array.
            self._next = -1 if after[1] == "]" else after.end()
            if pairs is not None:
                yield self._text[position : after.start(1)], pairs

    def _stream(self, position: int) -> Iterator[tuple[str, Value]]:
        while position < len(self._text):
            pairs, end = self._object(position)
            following = self._skip_space(end)
            if pairs is not None:
                # The error log shows a row with the space that follows it.
                yield self._text[position:following], pairs
            position = following

    def _object(self, start: int) -> tuple[Value, int]:
        """Return a row and its end. A rejected or unfinished row is None."""
        if not self._text.startswith("{", start):
            self._fail_at_row(
                "INCORRECT_TYPE: The JSON element does not have the requested type.", start
            )
        try:
            return self._decode(self._text, start)
        except RecursionError:
            self._fail_at_row("DEPTH_ERROR: The JSON document was too deep", start)
        except ValueError as error:
            if "control character" in str(error):
                self._fail_in_index(
                    "UNESCAPED_CHARS: Within strings, some characters must be escaped, we found "
                    "unescaped characters"
                )
        # The server parses lazily, so it can step over a broken row whose brackets pair up.
        depth = 0
        for found in _STRUCTURE.finditer(self._text, start):
            if found[0] == '"':
                break
            depth += (found[0] in ("{", "[")) - (found[0] in ("}", "]"))
            if depth == 0:
                raw = self._text[start : found.end()]
                self._report.reject_while_parsing(f"{BROKEN_ROW}{_IMPROPER}", raw)
                return None, found.end()
        return None, len(self._text)
