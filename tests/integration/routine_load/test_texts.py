"""Users' names and properties stay text."""

import tempfile

from .case import BAD_INPUT, FILE, USAGE, Case, command, envelope, send
from .job import Column

ID = Column("id", "INT", key=True)
FLAT = {"job_shape": "flat"}
TEXTS = ["it's", "''", 'a"b""', "back\\slash\\", "a.b", "订单", "select", "@ %s $", "'); -- /*"]

NAMES = [text for text in TEXTS if not set('"\\*') & set(text)]
NAMES += ["op", "before", "payload", "two words", "$", "_cdc_op", "_new_id", "__OLD_id", "__new_op"]


class TestTexts(Case):
    def test_any_name_that_has_a_path_gets_its_own_value(self):
        row = {name: place for place, name in enumerate(NAMES)}
        stored = {name: f"1970-01-{place + 1:02}" for name, place in row.items()}
        columns = [ID, *(Column(name, "DATE") for name in NAMES)]
        for shape, wrap in {"flat": dict, "envelope": lambda it: envelope("c", after=it)}.items():
            job = self.job(columns, None, {"job_shape": shape})
            self.assertFalse({name.lower() for name in NAMES} & set(job.statement.fields))
            send(job, wrap(row | {"id": 1}))
            self.assertEqual(job.rows(), [stored | {"id": "1"}])

    def test_fields_are_spelt_as_the_sample_or_the_option_columns_has_them(self):
        columns = [ID, Column("Name", "STRING")]
        row = {"ID": 1, "nAME": "a"}
        job = self.job(columns, row | {"__DELETED": "false"})
        other = self.job(columns, None, FLAT | {"columns": "ID,nAME"})
        for each in (job, other):
            send(each, row)
            self.assertEqual(each.rows(), [{"id": "1", "Name": "a"}])
        send(job, row | {"__DELETED": "true"})
        self.assertEqual(job.rows(), [])

    def test_names_and_properties_come_back_as_given(self):
        for text in TEXTS:
            with self.subTest(text):
                options = dict.fromkeys(("database", "table", "job_name"), text)
                options |= {f"job_property.{text}": text, f"kafka.{text}": f"`{text}\n"}
                statement = self.statement([ID], None, FLAT | options, ("--brokers", text))
                self.assertEqual([statement.database, statement.table, statement.name], [text] * 3)
                self.assertEqual(statement.properties[text], text)
                self.assertEqual(statement.kafka[f"property.{text}"], f"`{text}\n")
                self.assertEqual(statement.kafka["kafka_broker_list"], text)

    def test_the_flags(self):
        with tempfile.NamedTemporaryFile() as sample:
            sample.write(b'\xef\xbb\xbf{\r\n  "ID": 1\r\n}\r\n')
            sample.flush()
            flags = ("--sample", sample.name, "--shape", "flat", "--job", "j", "--topic", "a.b")
            statement = self.statement([ID], flags=flags)
        self.assertEqual((statement.name, statement.kafka["kafka_topic"]), ("j", "a.b"))
        self.assertIn("$.ID", statement.paths)

    def test_a_sample_that_cannot_be_read(self):
        self.assert_refused(command([ID], flags=("--sample", "/")), FILE, "cannot read /")
        self.assert_refused(command([ID], flags=("--sample", "")), FILE, "cannot open")
        self.assert_refused(command([ID], "x" * 2**24), BAD_INPUT, "a sample is one event")
        self.assert_refused(command([ID]), USAGE, "give a sample event")
