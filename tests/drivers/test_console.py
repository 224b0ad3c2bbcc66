"""The console, and what standard JSON makes of a row for any destination."""

import contextlib
import json
import os
import signal
import tempfile
import threading
from datetime import date, datetime, timezone
from decimal import Decimal

from .case import Case
from .library import IO, LOAD, OK, RETRIED, ROW, TIMEOUT, USAGE, Sink

NOON = datetime(2024, 7, 1, 12)


class Lines(Case):
    def setUp(self):
        super().setUp()
        self.path = self.directory / "out"
        self.options = {"destination": "console", "path": self.path}

    def assert_lines(self, sink, *lines):
        self.assert_flushes(sink)
        self.assertEqual(self.path.read_text().splitlines(), list(lines))
        self.path.write_text("")

    def test_a_string_is_not_held_to_starrocks_limit(self):
        sink = self.open(schema="a STRING")
        sink.append(a="x" * 70_000)
        self.assert_lines(sink, '{"a":"' + "x" * 70_000 + '"}')

    def test_rows_for_a_deleted_file_fail_and_a_renamed_one_takes_them(self):
        sink = self.open()
        moved = self.path.rename(self.directory / "moved")
        sink.append(id=1)
        self.assert_flushes(sink)
        self.assertEqual(moved.read_text(), '{"id":1}\n')
        moved.unlink()
        sink.append(id=2)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), [{"id": 2}])
        self.assert_counts(sink, loaded=1, failed=1)

    def test_a_file_that_never_had_a_name_takes_rows(self):
        with tempfile.TemporaryFile() as file:
            sink = self.open(path=f"/proc/self/fd/{file.fileno()}")
            sink.append(id=1)
            self.assert_flushes(sink)
            self.assertEqual(file.read(), b'{"id":1}\n')

    def test_a_schema_types_the_values(self):
        sink = self.open(
            schema="a BOOLEAN, b DECIMAL(38,2), c VARBINARY, d ARRAY<BOOLEAN>, "
            "e INT DEFAULT 7, f JSON, g DOUBLE"
        )
        sink.append(
            a="1", b="123456789012345678901234567890.5", c=b"\xff", d=[0], f="null", g="nan"
        )
        sink.append(e="8")
        self.assert_lines(
            sink,
            '{"a":true,"b":123456789012345678901234567890.5,"c":"/w==","d":[false],"e":7,"f":null,"g":"nan"}',
            '{"e":8}',
        )
        self.assert_refused(ROW, "no such column", sink.append, h=1)

    def test_without_one_any_fields_pass_as_they_are(self):
        sink = self.open()
        sink.append_text("json", '{ "a" : [1, {"b": 1e400}],\n"A\\"": "\\u00e9", "n": null }')
        sink.append_text("json", "{}")
        sink.append(t=True, d=Decimal("1.50"), day=date(2024, 1, 2), s="1")
        sink.append_text("raw", '{"as": "is"}')
        self.assert_lines(
            sink,
            '{"a":[1,{"b":1e400}],"A\\"":"\\u00e9","n":null}',
            "{}",
            '{"t":true,"d":1.50,"day":"2024-01-02","s":"1"}',
            '{"as": "is"}',
        )
        self.assert_refused(ROW, "`x`", sink.append, x=float("nan"))
        self.assert_refused(ROW, "one line", sink.append_text, form="raw", text='{\n"a":1}')
        self.assert_refused(ROW, "no such column", self.open(columns="a").append, b=1)

    def test_without_columns_no_row_is_emptied(self):
        keyed = {"enable_upsert_delete": True, "primary_key": "id"}
        for more in {}, keyed:
            self.assert_refused(USAGE, "every field", self.open, ignore_unknown_fields=True, **more)
        event = {"form": "debezium", "text": '{"op":"c","after":{"id":1,"v":2}}'}
        self.assert_refused(USAGE, "only the keys", self.open(**keyed).append_text, **event)
        sink = self.open(columns="id,v", ignore_unknown_fields=True, **keyed)
        sink.append_text(**event)
        sink.append(id=2, w=3)
        self.assert_lines(sink, '{"id":1,"v":2}', '{"id":2}')

    def test_a_canal_message_passes_unless_its_number_would_be_the_key(self):
        message = '{"id":7,"data":[{"id":1}],"isDdl":false,"type":"UPDATE"}'
        keyed = self.open(enable_upsert_delete=True, primary_key="id")
        self.assert_refused(ROW, "Canal", keyed.append_text, form="json", text=message)
        sink = self.open()
        sink.append_text(form="json", text=message)
        self.assert_lines(sink, message)

    def test_a_delete_has_its_keys_alone(self):
        sink = self.open(enable_upsert_delete=True, primary_key="id")
        sink.append(v=1, id=1)
        sink.delete(id=2, v=1)
        self.assert_refused(ROW, "`id`", sink.append, v=1)
        for op in "0", '"delete"':
            self.assert_refused(ROW, "__op", sink.append_text, form="raw", text=f'{{"__op":{op}}}')
        self.assert_lines(sink, '{"id":1,"v":1}', '{"id":2,"__op":1}')

    def test_no_delete_is_left_out_for_an_upsert(self):
        sink = self.open(enable_upsert_delete=True, primary_key="id")
        sink.delete(id=1)
        sink.append(id="1")
        self.assert_lines(sink, '{"id":1,"__op":1}', '{"id":"1"}')

    def test_an_instant_stays_one_and_a_wall_clock_becomes_one_by_the_timezone(self):
        sink = self.open(schema="t DATETIME")
        sink.append(t=NOON)
        sink.append(t=NOON.replace(tzinfo=timezone.utc))
        sink.append(t="2024-07-01 12:00:00.5+02:00")
        times = "12:00:00", "12:00:00Z", "10:00:00.500000Z"
        self.assert_lines(sink, *(f'{{"t":"2024-07-01T{time}"}}' for time in times))
        sink = self.open(schema="t DATETIME", timezone="America/New_York")
        sink.append(t=NOON)
        sink.append(t="2024-11-03 01:30:00")
        self.assert_refused(ROW, "skipped", sink.append, t="2024-03-10 02:30:00")
        self.assert_lines(sink, '{"t":"2024-07-01T16:00:00Z"}', '{"t":"2024-11-03T05:30:00Z"}')

    def test_it_starts_on_a_line_of_its_own(self):
        self.path.write_text('{"torn')
        sink = self.open()
        sink.append(a=1)
        self.assert_lines(sink, '{"torn', '{"a":1}')

    def test_a_file_that_cannot_be_written(self):
        self.assert_refused(IO, "No such file", self.open, path=self.directory / "no/file")
        self.assert_refused(USAGE, "cannot honour", self.open, url="127.0.0.1:1")
        sink = self.open(path="/dev/full", max_retries=2)
        sink.append(a=1)
        self.assert_flushes(sink, LOAD)
        self.assertEqual({event.cause for event in sink.seen(RETRIED)}, {"disk_full"})
        self.assertEqual(sink.handed_back(), [{"a": 1}])

    def test_one_relative_path_names_two_files_for_a_spool(self):
        self.addCleanup(os.chdir, os.getcwd())
        options = {"path": "out", "spool_dir": self.directory / "spool"}
        for name, adopted in ("a", 0), ("b", 0), ("a", 1):
            (self.directory / name).mkdir(exist_ok=True)
            os.chdir(self.directory / name)
            sink = self.open(batch_interval_ms=3600000, **options)
            self.assertEqual(sink.count("rows_appended"), adopted)
            sink.append(id=1)
            sink.free()


class Pipes(Case):
    def setUp(self):
        super().setUp()
        path = self.directory / "pipe"
        os.mkfifo(path)
        self.reader = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")  # noqa: SIM115
        self.addCleanup(self.reader.close)
        os.set_blocking(self.reader.fileno(), True)
        self.options = {"destination": "console", "path": path}

    def test_a_slow_reader_gets_each_byte_once(self):
        sink = Sink(self.options | {"load_timeout_ms": 1, "retry_backoff_ms": 1})
        values = ["x" * size for size in (10, 100_000, 5000, 1, 70_000)]
        for value in values:
            sink.append(v=value)
        self.assertEqual(sink.flush(0), TIMEOUT)
        self.until(lambda: sink.count("retries") > 1)
        closer = threading.Thread(target=lambda: (sink.close(), sink.free()))
        closer.start()
        self.assertEqual(self.reader.read().decode(), "".join(f'{{"v":"{v}"}}\n' for v in values))
        closer.join()

    def test_sinks_that_share_a_pipe_keep_long_lines_whole(self):
        options = {"load_timeout_ms": 1, "retry_backoff_ms": 1, "max_retry_backoff_ms": 2}
        rows, closers = [], []
        for letter, size in ("a", 100_000), ("b", 70_000), ("c", 10):
            sink = Sink(self.options | options | {"batch_max_rows": 2})
            for key in range(20):
                rows.append({"id": key, "v": letter * size})
                sink.append(**rows[-1])
            closers.append(threading.Thread(target=lambda sink=sink: (sink.close(), sink.free())))
        for closer in closers:
            closer.start()
        lines = self.reader.read().splitlines()
        for closer in closers:
            closer.join()
        self.assertTrue(sorted(map(json.loads, lines), key=lambda row: row["v"]) == rows)

    def test_close_does_not_wait_for_a_reader_and_counts_what_it_got(self):
        sink = self.open()
        for key in range(2000):
            sink.append(id=key, v="x" * 100)
        self.assertEqual(sink.close(0.3), LOAD)
        failed = [row["id"] for row in sink.handed_back()]
        self.assert_counts(sink, loaded=2000 - len(failed), failed=len(failed))
        sink.free()
        self.assertEqual(list(range(self.reader.read().count(b"\n"), 2000)), failed)

    def test_a_spool_repeats_no_line_after_close(self):
        closed = self.open(spool_dir=self.directory)
        for key in range(2000):
            closed.append(id=key, v="x" * 100)
        self.assertEqual(closed.close(0.3), TIMEOUT)
        sink = self.open(spool_dir=self.directory)
        closed.free()
        closer = threading.Thread(target=lambda: (sink.close(), sink.free()))
        closer.start()
        self.assertEqual([json.loads(line)["id"] for line in self.reader], list(range(2000)))
        closer.join()

    def test_a_closed_pipe_is_an_error_and_no_signal(self):
        with self.default_sigpipe():
            sink = self.open()
            sink.append(a=1)
            self.assert_flushes(sink, OK)
            self.reader.close()
            sink.append(a=2)
            self.assert_flushes(sink, LOAD)
        self.assertIn("Broken pipe", sink.events[-1].message)

    @contextlib.contextmanager
    def default_sigpipe(self):
        before = signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        yield
        signal.signal(signal.SIGPIPE, before)

    def test_the_command_prints_rows_alone(self):
        self.options = {"destination": "console", "schema": "id INT, name VARCHAR(16)"}
        for path in "", "/dev/stdout":
            self.options["path"] = path
            ended = self.command("load", input="id,name\n1,tea\n")
            self.assertEqual(ended.stdout, '{"id":1,"name":"tea"}\n')
            self.assertEqual(ended.stderr, "1 loaded, 0 refused, 0 failed\n")
