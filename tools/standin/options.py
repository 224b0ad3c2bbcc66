"""The headers of a load."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .compression import CSV_FORMATS, payload_compression
from .errors import LoadError
from .settings import LOAD_ZONE, Settings, find_zone

_LEADING_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# The options that a transaction's load passes to the FE just as they are.
_PASSED_ON = (
    *("columns", "where", "column_separator", "row_delimiter", "partitions"),
    *("temporary_partitions", "timezone", "load_mem_limit", "jsonpaths", "json_root"),
    *("merge_condition", "partial_update_mode", "transmission_compression_type", "load_dop"),
    *("compression", "content-encoding"),
)


def load_format(headers: Mapping[str, str]) -> str:
    name = headers.get("format", "csv").lower()
    # Ignoring these, as an unknown header is ignored, would pass for support.
    if headers.get("enable_merge_commit", "").lower() == "true" or "envelope" in headers:
        raise LoadError("the stand-in does not model merge commit or envelopes")
    if name not in ("csv", "json", *CSV_FORMATS):
        raise LoadError(f"unknown data format, format={headers['format']}")
    return name


def integer_header(headers: Mapping[str, str], name: str, default: int) -> int:
    text = headers.get(name, str(default))
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", text):
        raise LoadError(f"Invalid {name} format", "INVALID_ARGUMENT")
    return int(text)


def is_true(headers: Mapping[str, str], name: str) -> bool:
    return headers.get(name, "").lower() == "true"


def _flag(headers: Mapping[str, str], name: str, words: str) -> bool:
    if headers.get(name, "false").lower() not in ("true", "false"):
        raise LoadError(f"Invalid {words} format. Must be bool type", "INVALID_ARGUMENT")
    return is_true(headers, name)


def transaction_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that a transaction's load heeds: none for quoting, trimming or skipping."""
    heeded = (*_PASSED_ON, "format", "strict_mode", "strip_outer_array", "max_filter_ratio")
    partial = "true" if headers.get("partial_update") == "true" else "false"
    return {name: headers[name] for name in heeded if name in headers} | {"partial_update": partial}


def transaction_options(headers: Mapping[str, str]) -> dict[str, object]:
    """What must be equal in all loads of a transaction."""
    return {
        **{name: headers.get(name) for name in _PASSED_ON},
        **{name: headers.get(name) == "true" for name in ("partial_update", "negative")},
        "format": load_format(headers),
        "strict_mode": headers.get("strict_mode", "").lower(),
        "strip_outer_array": is_true(headers, "strip_outer_array"),
    }


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _delimiter(text: str, settings: Settings) -> bytes:
    if text[:2].lower() in ("\\x", "0x"):
        if not re.fullmatch(r"([0-9a-fA-F]{2})+", text[2:]):
            raise LoadError(f"Invalid delimiter '{text}': invalid hex format")
        # The FE widens each signed byte to a Java char.
        text = "".join(chr(b if b < 0x80 else 0xFF00 | b) for b in bytes.fromhex(text[2:]))
    elif not settings.literal_delimiter_escapes:
        text = text.replace("\\t", "\t").replace("\\n", "\n")
    if len(_raw(text)) > 50:
        raise LoadError("the column separator and row delimiter are limited to 50 bytes")
    return _raw(text)


class LoadOptions:
    """The headers that are read after the transaction has begun."""

    def __init__(self, headers: Mapping[str, str], settings: Settings) -> None:
        self.is_json = load_format(headers) == "json"
        asked = payload_compression({} if settings.no_json_compression else headers)
        of_csv = CSV_FORMATS.get(load_format(headers), "no_compression")
        self.compression = asked if self.is_json else of_csv
        self.columns = headers.get("columns", "")
        self.where = headers.get("where", "")
        self.strict = _flag(headers, "strict_mode", "strict mode")
        ratio = _LEADING_NUMBER.match(headers.get("max_filter_ratio", ""))
        self.max_filter_ratio = float(ratio[0]) if ratio else 0.0
        self.zone = find_zone(headers.get("timezone", LOAD_ZONE))
        if self.zone is None:
            raise LoadError(f"Unknown or incorrect time zone: '{headers['timezone']}'")

        self.separator = _delimiter(headers.get("column_separator", "\t"), settings)
        self.row_delimiter = _delimiter(headers.get("row_delimiter", "\n"), settings)
        self.enclose = _raw(headers.get("enclose", ""))[:1]
        self.escape = _raw(headers.get("escape", ""))[:1]
        self.trim_space = _flag(headers, "trim_space", "trim space")
        self.skip_header = integer_header(headers, "skip_header", 0)
        if self.skip_header < 0:
            raise LoadError("skip_header must be equal or greater than 0")

        self.strip_outer_array = is_true(headers, "strip_outer_array")
        self.jsonpaths = headers.get("jsonpaths", "")
        self.json_root = headers.get("json_root", "")

        self.partial_update = _flag(headers, "partial_update", "partial update flag")
        self.merge_condition = headers.get("merge_condition", "")
        if "temporary_partitions" in headers:
            both = "Can not specify both partitions and temporary partitions"
            raise LoadError(both if "partitions" in headers else "Unknown temporary partition")
        self.partitions = re.findall(r"[^,\s]+", headers.get("partitions", ""))
        for name in ("load_mem_limit", "exec_mem_limit", "load_dop", "log_rejected_record_num"):
            integer_header(headers, name, 0)
