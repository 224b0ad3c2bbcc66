"""Converts keywords to the library's options, which are text. The library validates them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from datetime import timezone
from zoneinfo import ZoneInfo

from . import _native
from ._errors import UsageError

_DEFAULT_APPEND_TIMEOUT_MS = 30000
_LISTS_OF_NAMES = (
    "columns",
    "primary_key",
    "unchecked_columns",
    "partition_by",
    "partition_key_fields",
    "assign_partitions",
)


def _flatten(options: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in options.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


def _to_text(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (int, float, ZoneInfo)):
        return str(value)
    if isinstance(value, timezone):
        return str(timezone(value.utcoffset(None)))[len("UTC") :] or "+00:00"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (list, tuple)):
        quote = "`" if key in _LISTS_OF_NAMES else ""
        return ",".join(quote + _to_text(key, item) + quote for item in value)
    raise UsageError(f"the option {key!r} cannot be a {type(value).__name__}", "bad_option")


def _encode(key: str, text: str) -> bytes:
    try:
        if "\0" not in text:
            return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        pass  # That error's message could show a part of a password.
    raise UsageError(f"the option {key!r} holds a NUL or a lone surrogate", "bad_option")


def open_sink(options: Mapping[str, object]) -> _native.Sink:
    texts = [(key, _to_text(key, value)) for key, value in _flatten(options)]
    try:
        wait_ms = int(float(dict(texts).get("append_timeout_ms", _DEFAULT_APPEND_TIMEOUT_MS)))
    except (ValueError, OverflowError):
        wait_ms = 0  # The library is about to refuse it.
    # The extension does the waiting, so that it can release the GIL and answer signals.
    texts.append(("append_timeout_ms", "0"))
    pairs = [(_encode(key, key), _encode(key, text)) for key, text in texts]
    return _native.Sink(pairs, max(-1, min(wait_ms, 2**31 - 1)))
