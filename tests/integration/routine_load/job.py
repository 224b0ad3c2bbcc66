"""A Routine Load job on a primary-key table: messages in, rows out."""

import csv
import json
from dataclasses import dataclass
from typing import Optional

from tools.standin import casts
from tools.standin.lexer import Tokens
from tools.standin.sqltypes import INTEGER_BITS, STRINGS, VARCHAR, parse_type

from .evaluate import evaluate, printed

NOT_FINITE = ("NaN", "Infinity", "-Infinity")  # The cast from text gives NULL for these.


class Number(str):
    """A JSON number as it was spelt."""


def parse_json(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def spell_json(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{spell_json(k)}:{spell_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spell_json, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


@dataclass
class Column:
    name: str
    type: str
    key: bool = False
    required: bool = False
    default: Optional[str] = None
    copies: str = ""  # A generated column repeats the column of this name.

    def definition(self):
        text = f"`{self.name}` {self.type}" + (" NOT NULL" if self.key or self.required else "")
        text += f" DEFAULT '{self.default}'" if self.default is not None else ""
        if not self.copies:
            return text
        form = (
            "to_binary(hex(`{}`), 'hex')"
            if self.type == "VARBINARY"
            else "IF(`id` > 0, `{}`, NULL)"
        )
        return f"{text} AS {form.format(self.copies)}"

    def store(self, value):
        """The value in the column's type, in the printed form of the cases; or None."""
        kind = parse_type(Tokens(self.type))
        if value is None or kind.kind == "VARBINARY":
            return None if value is None else value.hex().upper()
        if kind.kind == "JSON":  # The statement has parsed it.
            return value
        stored = casts.caster(VARCHAR, kind)(printed(value))
        if kind.kind in STRINGS and len(stored.encode()) > kind.length:
            raise RejectedError(f"{self.name} is too long")
        if kind.kind != "DECIMAL" or stored is None:
            return None if stored is None else str(stored)
        if stored.copy_abs() >= 10 ** (kind.precision - kind.scale):
            raise RejectedError(f"{self.name} is out of range")
        return f"{stored:f}"


class RejectedError(Exception):
    """With max_filter_ratio 0, the job stops at such a row."""


def follow(path, message):
    root, *names = next(csv.reader([path], delimiter="."))
    assert root == "$" and not set('"[]\\') & set("".join(names)), path
    for name in names:
        message = message.get(name) if isinstance(message, dict) else None
    return message


def as_text(value):
    if isinstance(value, (dict, list)):
        return spell_json(value)
    return None if value is None else str(int(value) if isinstance(value, bool) else value)


def as_typed(value, kind):
    """A field that no expression names is read in its column's type, by rules of their own."""
    if isinstance(value, bool) and (kind in INTEGER_BITS or kind in ("FLOAT", "DOUBLE")):
        return None
    if isinstance(value, str) and kind in INTEGER_BITS:
        return value.partition(".")[0]
    return as_text(value)


class Job:
    def __init__(self, statement, columns):
        self.statement, self.columns = statement, columns
        self.zone = statement.properties.get("timezone", "Asia/Shanghai")
        self._rows = {}
        self.accepted, self.rejected = [], []
        sources = {name for each in columns if each.copies for name in ("id", each.copies)}
        assert sources <= {*statement.fields, *statement.assignments}, "the FE could not plan it"
        for name in sources & statement.assignments.keys():
            cast = [
                node.args[0] for node in statement.assignments[name].walk() if node.op == "cast"
            ]
            assert all(each.op == "literal" for each in cast), "the FE could not plan this CAST"
        nodes = [node for each in statement.assignments.values() for node in each.walk()]
        self._read_as_text = sources | {node.value for node in nodes if node.op == "column"}
        assert len(statement.paths) == len(statement.fields)
        assert set(statement.assignments) <= {"__op", *(each.name.lower() for each in columns)}
        assert statement.properties["max_filter_ratio"] == "0"

    def rows(self):
        return list(self._rows.values())

    def apply(self, message):
        try:
            if message is not None:
                self._apply(message)
        except RejectedError:
            self.rejected.append(message)
            raise
        self.accepted.append(message)

    def _apply(self, message):
        found = [follow(path, message) for path in self.statement.paths]
        fields = dict(zip(self.statement.fields, found))
        texts = {name: as_text(value) for name, value in fields.items()}
        computed = {
            name: evaluate(node, texts, self.zone)
            for name, node in self.statement.assignments.items()
        }
        row = {each.name: self._value(each, fields, computed) for each in self.columns}
        row |= {each.name: row[each.copies] for each in self.columns if each.copies}
        key = tuple(row[each.name] for each in self.columns if each.key)
        if computed["__op"] is None:
            raise RejectedError("NULL in __op")
        if computed["__op"] == 1:
            self._rows.pop(key, None)
        else:
            self._rows[key] = row

    def _value(self, column, fields, computed):
        name = column.name.lower()
        value = column.store(computed[name]) if name in computed else self._read(column, fields)
        if value is None and (column.key or column.required):
            raise RejectedError(f"NULL in {column.name}")
        return value

    def _read(self, column, fields):
        """Strict mode checks only what is read without an expression."""
        given = fields.get(column.name.lower(), column.default)
        is_text = column.name.lower() in self._read_as_text
        if not is_text and column.type in ("FLOAT", "DOUBLE") and given in NOT_FINITE:
            return str(float(given))
        value = column.store(as_text(given) if is_text else as_typed(given, column.type))
        is_strict = self.statement.properties.get("strict_mode") == "true"
        if given is not None and value is None and is_strict:
            raise RejectedError(f"bad value for {column.name}")
        return value
