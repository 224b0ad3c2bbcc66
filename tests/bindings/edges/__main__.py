"""Sends the table of edge values from each language: `tests.bindings.edges NAME=COMMAND...`.

A sender takes an FE, a table and a zone. Each line of its input is a row's id, a column's place
among the others, a kind and a value, with spaces between. Text and bytes are hex after an x,
doubles are in C's hex form, and dates and times count from 1970. The row's other columns are NULL.
The sender builds each value as its language's own, and prints each refusal's id, column and cause.
"""

import json
import shlex
import subprocess
import sys

from tests.support.standin import FE, control, query

from .table import COLUMNS, EDGES, TIMEZONE, Refused


def spelling(kind, value):
    if kind in ("text", "json", "bytes"):
        return "x" + (value if kind == "bytes" else value.encode()).hex()
    return value.hex() if kind == "double" else str(int(value) if kind == "bool" else value)


def outcomes(table, command):
    """For each id: the whole row as stored, or the refusal."""
    definitions = ", ".join(f"{name} {sql}" for name, (sql, _) in COLUMNS.items())
    create = f"CREATE TABLE srload_test.{table} (id INT, {definitions}) DUPLICATE KEY (id)"
    control("/sql", create)
    lines = "".join(
        f"{key} {list(COLUMNS).index(column)} {kind} {spelling(kind, value)}\n"
        for key, (column, kind, value, _) in enumerate(EDGES)
    )
    arguments = [*shlex.split(command), FE, table, TIMEZONE]
    printed = subprocess.check_output(arguments, input=lines, text=True, timeout=300)
    found = [[int(key), *rest] for key, *rest in map(str.split, printed.splitlines())]

    readers = ", ".join(reader.format(name) for name, (_, reader) in COLUMNS.items())
    found += query("srload_test", f"SELECT id, {readers} FROM {table}")
    return sorted(found, key=lambda row: row[0])


def expected_outcomes():
    for key, (column, _, _, stored) in enumerate(EDGES):
        if isinstance(stored, Refused):
            yield [key, column, stored.cause]
        else:
            yield [key, *(stored if name == column else None for name in COLUMNS)]


def as_texts(rows):
    """So that true is not taken for 1, nor 1.0."""
    return [json.dumps(row, sort_keys=True) for row in rows]


def main(senders):
    expected = as_texts(expected_outcomes())
    for language, command in (sender.split("=", 1) for sender in senders):
        found = as_texts(outcomes(f"edges_{language}", command))
        if found != expected:
            missing = [f"expected {row}" for row in expected if row not in found]
            surplus = [f"found    {row}" for row in found if row not in expected]
            sys.exit("\n".join([f"From {language}, in {len(found)} rows:", *missing, *surplus]))
        print(f"{language}: each of {len(EDGES)} edge values was stored or refused as listed.")


main(sys.argv[1:])
