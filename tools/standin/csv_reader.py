"""Cuts a CSV body into rows and fields."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .expressions import Row
from .options import LoadOptions


class Malformed(list[str]):
    """Empty fields in the place of a rejected row, which keep the error log in row order."""

    def __init__(self, width: int, reason: str) -> None:
        super().__init__([""] * width)
        self.reason = reason


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _shown(delimiter: bytes) -> str:
    names = {9: "\\t", 10: "\\n"}
    return "".join(names.get(b, chr(b) if 32 <= b < 127 else f"0x{b:x}") for b in delimiter)


def read_csv(body: bytes, options: LoadOptions, width: int) -> Iterator[tuple[str, Row]]:
    """Yield each row's raw text and fields."""
    parts = body.split(options.row_delimiter, options.skip_header)
    body = parts[-1] if len(parts) > options.skip_header else b""
    split = _split_with_state if options.enclose or options.escape else _split_simply
    for raw, fields in split(body, options):
        if len(fields) != width:
            reason = (
                f"Target column count: {width} doesn't match source value column count: "
                f"{len(fields)}. Column separator: '{_shown(options.separator)}', "
                f"Row delimiter: '{_shown(options.row_delimiter)}'"
            )
            yield _text(raw), Malformed(width, reason)
            continue
        try:
            row = raw.decode(), [field.decode() for field in fields]
        except UnicodeDecodeError:
            yield _text(raw), Malformed(width, "Invalid UTF-8 row")
        else:
            yield row


def _split_simply(body: bytes, options: LoadOptions) -> Iterator[tuple[bytes, list[bytes]]]:
    for raw in filter(None, body.split(options.row_delimiter)):
        fields = raw.split(options.separator)
        yield raw, [field.strip(b" ") for field in fields] if options.trim_space else fields


def _split_with_state(body: bytes, options: LoadOptions) -> Iterator[tuple[bytes, list[bytes]]]:
    delimiter, separator = options.row_delimiter, options.separator
    # The server holds an unset character as 0, so NUL then plays its part.
    enclose, escape = options.enclose or b"\0", options.escape or b"\0"
    if len(delimiter) > 1 or not body.endswith(delimiter):
        # The server misses a long delimiter at the very end, and keeps it as data.
        if body.endswith(delimiter):
            body = body[: -len(delimiter)] + b"".join(escape + bytes([b]) for b in delimiter)
        body += delimiter
    marks = re.compile(b"|".join(map(re.escape, (delimiter, separator, escape, enclose))))
    position = 0
    while position < len(body):
        if body.startswith(delimiter, position):
            position += len(delimiter)
            continue
        start, fields, ending = position, [], separator
        while ending == separator:
            field, ending, position = _read_field(body, position, marks, enclose, escape, options)
            fields.append(field)
        yield body[start:position], fields


def _read_field(
    body: bytes,
    position: int,
    marks: re.Pattern[bytes],
    enclose: bytes,
    escape: bytes,
    options: LoadOptions,
) -> tuple[bytes, bytes, int]:
    """Return the field, the delimiter that ended it, and the position after that."""
    while options.trim_space and body.startswith(b" ", position):
        position += 1
    enclosed = inside = body.startswith(enclose, position)
    position += enclosed
    field = bytearray()
    while found := marks.search(body, position):
        mark = found[0]
        field += body[position : found.start()]
        position = found.end()
        if mark not in (escape, enclose) and not inside:
            if enclosed and options.trim_space:
                field = field.rstrip(b" ")
            # The last byte is taken to be the closing quote, whatever it is.
            return bytes(field[:-1] if enclosed else field), mark, position
        if mark == escape or (mark == enclose and not inside):
            following = marks.match(body, position) if mark == escape else None
            if mark == escape and not following:
                # An escape before an ordinary byte ends the quotes.
                inside = False
            end = following.end() if following else position + 1
            field += body[position:end]
            position = end
        else:
            field += mark
            if mark == enclose:
                inside = body.startswith(enclose, position)
                position += inside
    return bytes(field + body[position:]), b"", len(body)
