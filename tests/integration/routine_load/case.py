"""Runs `srload routine-load` without a server, and parses all that it prints with sqlglot too."""

import json
import os
import subprocess
import unittest
from typing import ClassVar, NamedTuple, Optional

import sqlglot
from sqlglot import exp

from .job import Job, RejectedError, parse_json, spell_json
from .statement import Statement


def _document(text):
    """As text again, since Python takes true for 1 and null for a NULL."""
    return json.dumps(json.loads(text), sort_keys=True)


USAGE, BAD_INPUT, FILE = 2, 3, 8
READERS = {"JSON": _document, "FLOAT": float, "DOUBLE": float}


def command(columns, sample=None, options=None, flags=()):
    options = {
        "schema": ", ".join(each.definition() for each in columns),
        "primary_key": ",".join(f"`{each.name}`" for each in columns if each.key),
    } | (options or {})
    words = ["routine-load", "-d", "shop", "-t", "t", "--brokers", "127.0.0.1:1", "--topic", "t"]
    words += [word for key, value in options.items() for word in ("-o", f"{key}={value}")]
    return subprocess.run(
        [os.environ["TEST_COMMAND"], *words, *flags, *(["--sample", "-"] if sample else [])],
        input=spell_json(sample),
        capture_output=True,
        encoding="utf-8",
        timeout=30,
    )


def parse(sql):
    return sqlglot.parse_one(sql, dialect="starrocks")


def properties_in(text):
    found = parse(f"CREATE TABLE t (a INT) PROPERTIES {text}").find_all(exp.Property)
    return {each.name: each.args["value"].name for each in found}


def envelope(op, before=None, after=None):
    return {"before": before, "after": after, "source": {}, "op": op}


def send(job, message):
    job.apply(parse_json(spell_json(message)))


def comparable(rows, columns):
    readers = {each.name: READERS.get(each.type) for each in columns}
    return [{name: (readers[name] or str)(v) if v else v for name, v in r.items()} for r in rows]


class Record(NamedTuple):
    """A job of the model and what it was generated from, for replay.py."""

    test: str
    sample: Optional[dict]
    options: dict
    job: Job


class Case(unittest.TestCase):
    maxDiff = None
    records: ClassVar[list[Record]] = []

    def statement(self, columns, sample=None, options=None, flags=()):
        result = command(columns, sample, options, flags)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        statement = Statement(result.stdout)
        self.assert_sqlglot_agrees(statement)
        return statement

    def job(self, columns, sample=None, options=None):
        job = Job(self.statement(columns, sample, options), columns)
        self.records.append(Record((self._subtest or self).id(), sample, dict(options or {}), job))
        return job

    def assert_sqlglot_agrees(self, statement):
        """It has no rule for the statement, but does for its tokens, items and properties."""
        tokens = sqlglot.tokenize(statement.text, "starrocks")
        ends = [each for each in tokens if each.token_type == sqlglot.TokenType.SEMICOLON]
        self.assertEqual(ends, tokens[-1:])

        items = parse("SELECT " + ", ".join(statement.item_texts)).expressions
        fields, assignments = items[: len(statement.fields)], items[len(statement.fields) :]
        self.assertEqual([each.name.lower() for each in fields], statement.fields)
        self.assertEqual([each.left.name.lower() for each in assignments], [*statement.assignments])
        read = {found.name for each in assignments for found in each.right.find_all(exp.Column)}
        self.assertLessEqual(read, {each.name for each in fields})
        for item in items:
            self.assertTrue(all(name.quoted for name in item.find_all(exp.Identifier)), item)

        self.assertEqual(properties_in(statement.properties_text), statement.properties)
        self.assertEqual(properties_in(statement.kafka_text), statement.kafka)

    def assert_refused(self, result, code, cure):
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertIn(cure, result.stderr)

    def assert_stops(self, job, message):
        with self.assertRaises(RejectedError, msg=message):
            send(job, message)
