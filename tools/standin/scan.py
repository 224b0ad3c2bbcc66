"""Turns a body into checked rows, a chunk of columns at a time as the BE does."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from . import json_text, render
from .casts import caster, unchanged
from .compression import decompress
from .csv_reader import Malformed, read_csv
from .csv_values import csv_converter
from .errors import BadValueError, LoadError
from .expressions import Row
from .flat_json import flattened
from .json_reader import BROKEN_ROW, read_json
from .json_values import Convert, json_converter, json_read_type, needs_no_conversion, or_null
from .plan import Plan, Target
from .report import Report
from .scalars import are_canonical_datetimes, parse_date, print_double
from .sink import check_chunk
from .sqltypes import DATE, STRINGS, VARCHAR, SqlType, Value

_CHUNK_ROWS = 4096
# A status gathers a line for each place in the BE that it passes, and the log prints them all.
_TRACE = (
    "\nbe/src/formats/json/nullable_column.cpp:41 add_column(column, type, name, value)"
    "\nbe/src/exec/json_scanner.cpp:595 _construct_column(value, column, type, key)"
)


def scan(bodies: Sequence[bytes], plan: Plan, report: Report) -> list[Row]:
    """Return the rows that pass, with a value for each of `plan.columns`.

    A JSON body is a document of its own; CSV bodies are one stream of bytes.
    """
    scanner, options = _Scanner(plan, report), plan.options
    records: Iterator[tuple[str, Row]]
    if options.is_json:
        names = [field.name for field in plan.fields]
        texts = (decompress(body, options.compression, is_json=True) for body in bodies)
        records = chain.from_iterable(read_json(text, options, names, report) for text in texts)
    else:
        text = decompress(b"".join(bodies), options.compression, is_json=False)
        records = read_csv(text, options, len(plan.fields))
    rows: list[Row] = []
    while chunk := list(islice(records, _CHUNK_ROWS)):
        rows += scanner.convert(chunk)
        report.loaded = len(rows)
    is_flat = plan.table.properties.get("flat_json.enable", str(plan.settings.flat_json))
    if is_flat.lower() == "true" and rows and any(c.type.kind == "JSON" for c in plan.columns):
        pairs = zip(plan.columns, zip(*rows))
        return list(zip(*(flattened(v) if c.type.kind == "JSON" else v for c, v in pairs)))
    return rows


def _without(columns: list[Row], dropped: Collection[int]) -> list[Row]:
    if not dropped:
        return columns
    return [[value for i, value in enumerate(column) if i not in dropped] for column in columns]


def _mapped(convert: Convert, values: Row) -> Row:
    return values if convert is unchanged else list(map(convert, values))


def _computed(target: Target, rows: Sequence[Row]) -> Row:
    values = list(map(target.expression.evaluate, rows))
    if target.column.type.kind in STRINGS:
        try:
            "".join(filter(None, values)).encode()
        except UnicodeEncodeError:
            # SQLite would refuse it only after the commit.
            raise LoadError("the stand-in does not model text that is not UTF-8") from None
    return values


def _json_complaint(name: str, value: Value, error: BadValueError) -> str:
    words, *details = error.args
    shown = value if isinstance(value, str) else json_text.minified(value)
    if words == "Value is overflow" and type(value) is int:
        # The server prints only the low 64 bits of a larger integer.
        shown = str(value if value < 2**64 else (value + 2**63) % 2**64 - 2**63)
    elif words == "Value is overflow" and isinstance(value, str):
        shown = print_double(float(value))
    if words.startswith("Expected value type"):
        return f"Data quality error: {words}"
    if words.startswith("STRING_ERROR"):
        return f"Data quality error: Failed to parse value as string, column={name}, error={words}"
    if words.startswith("Unable to cast"):
        return f"Invalid argument: {words}. value={shown}, column={name}"
    if words.startswith("Failed to parse value"):
        return f"Invalid argument: {words}, column={name}"
    if words.startswith("Unsupported"):
        return f"Invalid argument: {words}. column={name}"
    detail = details[0] if details else f"value={shown}"
    return f"Invalid argument: {words}. column={name}, {detail}"


class _Scanner:
    def __init__(self, plan: Plan, report: Report) -> None:
        self._plan, self._report = plan, report
        is_json = plan.options.is_json
        converter = (
            json_converter if is_json else partial(csv_converter, strict=plan.options.strict)
        )
        self._read_types = [json_read_type(f.type) if is_json else f.type for f in plan.fields]
        self._converters = [
            converter(read_type, plan.settings) if field.used else unchanged
            for field, read_type in zip(plan.fields, self._read_types)
        ]
        self._casts = [self._caster(read, f.type) for f, read in zip(plan.fields, self._read_types)]

    def _caster(self, source: SqlType, target: SqlType) -> Convert:
        if (source, target) == (VARCHAR, DATE) and self._plan.settings.date_ignores_bad_time:
            return or_null(partial(parse_date, checks_time=False))
        return caster(source, target)

    def convert(self, chunk: list[tuple[str, Row]]) -> list[Row]:
        plan = self._plan
        raws, records = zip(*chunk)
        rejected: dict[int, str] = {}
        if Malformed in map(type, records):
            rejected = {n: row.reason for n, row in enumerate(records) if type(row) is Malformed}
        read = [self._read(index, values, rejected) for index, values in enumerate(zip(*records))]
        for number in sorted(rejected):
            self._report.reject_while_parsing(rejected[number], raws[number])
        columns = self._materialize(_without(read, rejected))
        if plan.where:
            truths = map(plan.where.evaluate, zip(*columns))
            unselected = {number for number, truth in enumerate(truths) if not truth}
            self._report.unselected += len(unselected)
            columns = _without(columns, unselected)
        refused = check_chunk(columns, plan, self._report)
        return list(zip(*_without(columns, refused)))

    def _read(self, index: int, values: Row, rejected: dict[int, str]) -> Row:
        if self._plan.options.is_json and needs_no_conversion(values, self._read_types[index]):
            return values
        convert = self._converters[index]
        try:
            return _mapped(convert, values)
        except (BadValueError, RecursionError):
            pass
        converted: list[Value] = [None] * len(values)
        for number, value in enumerate(values):
            try:
                converted[number] = convert(value)
            except RecursionError as error:
                rejected.setdefault(number, f"{BROKEN_ROW}{error}")
            except BadValueError as error:
                if self._plan.options.strict:
                    rejected.setdefault(number, self._explain(index, value, error))
        return converted

    def _explain(self, index: int, value: Value, error: BadValueError) -> str:
        field = self._plan.fields[index]
        if self._plan.options.is_json:
            return _json_complaint(field.name, value, error) + _TRACE
        return (
            f"The field (name = {field.name}, pos = {index}) is out of range. "
            f"Type: {render.as_type_name(field.type)}, Value length: {len(value.encode())}, "
            f"Value: {value}"
        )

    def _cast(self, index: int, values: Row) -> Row:
        is_datetime = self._plan.fields[index].type.kind == "DATETIME"
        if is_datetime and None not in values and are_canonical_datetimes(values):
            return values
        return _mapped(self._casts[index], values)

    def _materialize(self, read: list[Row]) -> list[Row]:
        plan = self._plan
        fields = list(map(self._cast, range(len(read)), read))
        rows: list[Row] = []
        columns: list[Row] = []
        rejected: dict[int, str] = {}
        for target in plan.targets:
            index, column = target.field, target.column
            if index is None:
                rows = rows or list(zip(*fields))
                columns.append(_computed(target, rows))
                continue
            values = _mapped(caster(plan.fields[index].type, column.type), fields[index])
            columns.append(values)
            # Only JSON keeps what it read, to notice that a cast made a NULL of it.
            if plan.options.strict and plan.options.is_json and values is not read[index]:
                for number, (before, after) in enumerate(zip(read[index], values)):
                    if after is None and before is not None:
                        shown = render.as_debug_item(before, self._read_types[index])
                        rejected.setdefault(
                            number,
                            f"Value '{shown}' is out of range. The type of '{column.name}' is "
                            f"{render.as_type_name(column.type)}",
                        )
        used = [index for index, field in enumerate(plan.fields) if field.used]
        types = [self._read_types[index] for index in used]
        for number, reason in rejected.items():
            row = render.as_debug_row([read[index][number] for index in used], types)
            self._report.reject_while_casting(reason, row)
        return _without(columns, rejected)
