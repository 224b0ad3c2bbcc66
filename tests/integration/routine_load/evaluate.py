"""A load's expressions as the server computes them. replay.py checks that.

A value is None, an int, a float, a str, bytes, a date or a datetime. The year 0000 is not modelled.
"""

import base64
import operator
import re
import struct
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from tools.standin import casts, json_text, scalars
from tools.standin.errors import BadValueError
from tools.standin.lexer import Tokens
from tools.standin.sqltypes import INTEGER_BITS, VARCHAR, parse_type

# For a year past 9999, convert_tz() returns a value that is stored and prints as ":000-01-01".
CORRUPT = datetime(1111, 11, 11)


def zone_named(name):
    offset = re.fullmatch(r"[+-]\d\d:\d\d", name)
    return datetime.strptime(name, "%z").tzinfo if offset else ZoneInfo(name)


def printed(value):
    return value if isinstance(value, bytes) else str(value)


def cast(value, kind):
    if kind in ("FLOAT", "DOUBLE"):
        real = casts.caster(VARCHAR, parse_type(Tokens(kind)))(str(value))
        form = kind[0].lower()
        return None if real is None else struct.unpack(form, struct.pack(form, real))[0]
    if kind in INTEGER_BITS:
        value = int(value) if isinstance(value, float) else value
        return scalars.parse_integer(str(value), INTEGER_BITS[kind])
    if kind == "VARCHAR":
        return printed(value)
    moment = datetime.fromisoformat(scalars.parse_datetime(str(value)))
    return {"DATETIME": moment, "DATE": moment.date()}[kind]


def adder(unit):
    def add(moment, count):
        if moment is CORRUPT:
            return None
        return moment + timedelta(**{unit: scalars.fit_integer(count, 32)})

    return add


def divide(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def wrapping(calculate):
    def wrapped(left, right):
        half = 2**63 if max(abs(left), abs(right)) <= 2**63 else 2**127
        return (calculate(left, right) + half) % (2 * half) - half

    return wrapped


def comparison(compare):
    def typed(left, right):
        assert type(left) is type(right), "a cast here would change how the field is read"
        return int(compare(left, right))

    return typed


def convert_tz(moment, source, target):
    try:
        shifted = moment.replace(tzinfo=zone_named(source)).astimezone(zone_named(target))
    except OverflowError:
        return CORRUPT
    return shifted.replace(tzinfo=None)


def from_unixtime(job_zone, seconds):
    moment = datetime.fromtimestamp(seconds, timezone.utc).astimezone(zone_named(job_zone))
    return moment.replace(tzinfo=None) if seconds >= 0 else None


def unhex(text):
    try:
        return bytes.fromhex(text).decode("latin-1")
    except ValueError:
        return ""


def regexp_extract(text, pattern, group):
    found = re.search(pattern.replace("[[:space:]]", r"\s"), text)
    return found[group] if found else ""


# A NULL argument makes the result NULL, and so does one of these.
FAILURES = (BadValueError, OverflowError, ValueError)
FUNCTIONS = {
    "+": wrapping(operator.add),
    "-": wrapping(operator.sub),
    "*": wrapping(operator.mul),
    "div": divide,
    "%": lambda left, right: left - divide(left, right) * right,
    "=": comparison(operator.eq),
    "!=": comparison(operator.ne),
    "<": comparison(operator.lt),
    ">": comparison(operator.gt),
    "not": lambda truth: 1 - truth,
    "abs": abs,
    "to_date": datetime.date,
    "days_add": adder("days"),
    "seconds_add": adder("seconds"),
    "microseconds_add": adder("microseconds"),
    "convert_tz": convert_tz,
    "concat": lambda *parts: "".join(map(str, parts)),
    "lpad": lambda text, size, pad: str(text).rjust(size, pad)[:size],
    "right": lambda text, size: text[-size:],
    "substr": lambda text, start, size=None: text[start - 1 :][:size],
    "length": len,
    "lower": str.lower,
    "instr": lambda text, part: text.find(part) + 1,
    "replace": str.replace,
    "regexp_extract": regexp_extract,
    "unhex": unhex,
    "from_base64": lambda text: base64.b64decode(text, validate=True).decode("latin-1") or None,
    "to_binary": lambda text, form: {"utf8": text.encode("latin-1")}[form],
    "parse_json": json_text.document_or_string,
    "json_query": lambda text, path: json_text.document(dict(json_text.decode(text))[path[2:]]),
}


def kind_of(value):
    return next(kind for kind in (int, str, datetime, date) if isinstance(value, kind))


def choose(truth, then, otherwise):
    if then is not None and otherwise is not None:
        assert kind_of(then) is kind_of(otherwise), "the server would cast one of the branches"
    return then if truth else otherwise


NULL_AWARE = {
    "if": choose,
    "ifnull": lambda value, otherwise: choose(value is not None, value, otherwise),
    "nullif": lambda value, unwanted: None if value == unwanted else value,
    "isnull": lambda value: int(value is None),
    "and": lambda *truths: 0 if 0 in truths else None if None in truths else 1,
    "or": lambda *truths: 1 if 1 in truths else None if None in truths else 0,
}


# These convert a first argument that is text.
TAKES = {"div": "BIGINT", "seconds_add": "DATETIME", "convert_tz": "DATETIME"}


def evaluate(node, fields, job_zone):
    if node.op == "literal":
        return node.value
    if node.op == "column":
        return fields[node.value]
    arguments = [evaluate(argument, fields, job_zone) for argument in node.args]
    if node.op in NULL_AWARE:
        return NULL_AWARE[node.op](*arguments)
    if None in arguments:
        return None
    try:
        if node.op in TAKES and isinstance(arguments[0], str):
            assert node.args[0].op != "column", "the server would read the field as that type"
            arguments[0] = cast(arguments[0], TAKES[node.op])
        if node.op == "cast":
            return cast(*arguments, node.type.kind)
        if node.op == "from_unixtime":
            return from_unixtime(job_zone, *arguments)
        return FUNCTIONS[node.op](*arguments)
    except FAILURES:
        return None
