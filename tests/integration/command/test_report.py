"""What a load tells its user: the summary of bad rows, the result as JSON, and progress."""

import fcntl
import gzip
import json
import os
import pty
import random
import re
import select
import signal
import struct
import termios
import time

from .case import (
    BAD_INPUT,
    CLOSED_PORT,
    FAILED,
    FILE,
    IN_DOUBT,
    TARGET,
    UNREACHABLE,
    USAGE,
    Case,
    control,
)

BY_RANGE = 'DUPLICATE KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ("100000"))'
CONSOLE = ("load", "-odestination=console", "-oschema=id INT, day DATE")
DRY_RUN = (*CONSOLE, "-opath=/dev/null", "--dry-run")


def numbered(count):
    return "id\n" + "".join(f"{i}\n" for i in range(count))


class Summary(Case):
    def test_it_has_each_column_and_cause_with_examples(self):
        rows = "x,2024-01-02\n" * 30 + "1,2024-02-30\n" * 40 + "1e99,\n" + "1\n" * 2
        ended = self.srload(*DRY_RUN, self.write("f", "id,day\n" + rows), code=BAD_INPUT)
        lines = ended.err.splitlines()
        self.assertEqual([line.split(":")[1] for line in lines[:10]], list(map(str, range(2, 12))))
        self.assertIn("--show-bad-rows", lines[10])
        self.assertEqual(
            [re.sub(r"(f:\d+):.*", r"\1", line) for line in lines[12:]],
            [
                "  40 refused: column `day`, invalid_date",
                *("    f:32", "    f:33", "    f:34"),
                "  30 refused: column `id`, invalid_number",
                *("    f:2", "    f:3", "    f:4"),
                "  2 refused: column_count",
                *("    f:73", "    f:74"),
                "  1 refused: column `id`, out_of_range",
                "    f:72",
            ],
        )
        self.assertEqual(ended.out, "0 passed, 73 refused, none sent\n")

    def test_any_number_of_rows_can_be_shown(self):
        name = self.write("f", "id,day\n" + "x,\n" * 30)
        for count, shown in ("0", 0), ("12", 12), ("all", 30):
            ended = self.srload(*DRY_RUN, "--show-bad-rows", count, name, code=BAD_INPUT)
            self.assertEqual(len(re.findall("^f:", ended.err, re.M)), shown)

    def test_the_row_that_stops_the_run_is_shown(self):
        name = self.write("f", "id,day\n" + "x,\n" * 30)
        ended = self.srload(*CONSOLE, "--max-bad-rows=20", name, code=BAD_INPUT)
        self.assertRegex(ended.err, "\nf:22: .*\nsrload: to go on")

    def test_it_is_bounded_however_many_names_and_values_are_bad(self):
        rows = "".join(f'{{"id":1,"name{i}":1}}\n{{"id":"value{i}"}}\n' for i in range(5000))
        name = self.write("f", rows + '{"day":"x"}\n')
        ended = self.srload(*DRY_RUN, "--json", name, code=BAD_INPUT)
        self.assertLess(len(ended.err), 12000)
        self.assertIn("  4901 refused: other columns, unknown_field\n", ended.err)
        groups = json.loads(ended.out)["summary"]
        self.assertEqual((len(groups), sum(group["rows"] for group in groups)), (102, 10001))

    def test_a_remark_on_each_file_is_counted(self):
        contents = ("", "Title\nid,day\n1,\n", "id\n1\n", "id,day\n,\n1,\n")
        names = [self.write(f"f{i:03}", contents[i % 4]) for i in range(200)]
        ended = self.srload(*DRY_RUN, *names)
        self.assertEqual(len(ended.err.splitlines()), 4 * 4, ended.err)
        self.assertIn("srload: 47 more like this: f196 has no rows\n", ended.err)

    def test_a_rejected_row_has_its_file_and_line(self):
        chance = random.Random(1)
        for suffix, header, form, oddities in (
            ("csv", "id,v\n", "{},a\n", ("\n", '7,"two\nlines"\n', "x,refused\n")),
            ("jsonl", "", '{{"id":{}}}\n', ("\n", '{"id":"refused"}\n')),
            ("json", "[", '{{"id":{}}},', ("\n", '{"id":\n7},')),
        ):
            self.create("id INT NOT NULL, v VARCHAR(16)", BY_RANGE)
            expected = set()
            for name in f"a.{suffix}", f"b.{suffix}":
                text = header
                for i in range(1500):
                    if i % 150 == 77:
                        expected.add((name, str(text.count("\n") + 1), str(i + 100000)))
                        text += form.format(i + 100000)
                    text += chance.choice(oddities) if chance.random() < 0.02 else form.format(i)
                self.write(name, text + ('{"id":7}]' if suffix == "json" else ""))
            flags = ("--max-bad-rows=999", "--show-bad-rows=all", "-obatch_max_rows=100")
            ended = self.srload("load", *TARGET, *flags, f"a.{suffix}", f"b.{suffix}")
            found = re.findall(r"^(.*):(\d+): 1 row failed: .*Row: \[(\d+)", ended.err, re.M)
            self.assertEqual(set(found), expected, ended.err)
            self.assertIn(f"  {len(expected)} failed: bad_rows\n", ended.err)

    def test_every_ignored_field_is_named_up_to_a_bound(self):
        self.create("id INT")
        for count in 2, 40, 1100:
            names = [f"extra{i}" for i in range(count)]
            csv = ",".join(["id", *names]) + "\n1" + ",x" * count
            lines = "".join(f'{{"id":1,"{name}":1}}\n' for name in names)
            for content, flags in (csv, []), (csv, ["--dry-run"]), (lines, ["--columns=id"]):
                ended = self.load(content, "--ignore-unknown", "--json", *flags)
                self.assertEqual(set(re.findall(r"extra\d+", ended.err)), set(names[:1000]))
                self.assertEqual(json.loads(ended.out)["ignored_fields"], names[:1000])
                self.assertEqual("over 1000 names" in ended.err, count > 1000)

    def test_ignored_keys_of_paths_and_names_of_cells_are_named_too(self):
        self.create("id INT")
        keys = [f"key{i}" for i in range(6)]
        for key in keys:
            (self.directory / f"d/{key}=1").mkdir(parents=True)
            self.write(f"d/{key}=1/a", "1,x\n")
            self.write(f"d/{key}=1/b", "2,x\n")
        flags = "--ignore-unknown", "--json", "--header=none", "--columns=id,spare"
        ended = self.srload("load", *TARGET, *flags, "d")
        self.assertEqual(json.loads(ended.out)["ignored_fields"], ["spare", *keys])
        self.assertEqual(set(re.findall(r"key\d", ended.err)), set(keys))


class Json(Case):
    def result(self, *words, code=0):
        result = json.loads(self.srload("load", *words, "--json", code=code).out)
        self.assertEqual((result["exit_code"], result["error"] is None), (code, code == 0))
        return result

    def test_it_has_the_counts_the_summary_and_the_files(self):
        self.create("id INT NOT NULL", BY_RANGE)
        content = "id\n1\nx\n100000\n"
        result = self.result(*TARGET, "--rejects=r", "--dead-letters=d", self.write("f", content))
        self.assertGreater(result.pop("seconds"), 0)
        reasons = [group["examples"][0].pop("reason") for group in result["summary"]]
        self.assertRegex("|".join(reasons), 'partition.*[|].*"x"')
        failed = {"outcome": "failed", "column": None, "cause": "bad_rows", "rows": 1}
        refused = {"outcome": "refused", "column": "id", "cause": "invalid_number", "rows": 1}
        self.assertEqual(
            result,
            {
                **{"exit_code": 0, "error": None, "bytes": len(content), "stopped_at": None},
                **{"loaded": 1, "refused": 1, "failed": 1},
                **{"passed": 0, "in_doubt": 0, "filtered": 0, "spooled": 0},
                "summary": [
                    failed | {"examples": [{"file": "f", "line": 4}]},
                    refused | {"examples": [{"file": "f", "line": 3}]},
                ],
                "ignored_fields": [],
                "rejects": [{"file": "r", "rows": 1}],
                "dead_letters": [{"file": "d", "rows": 1}],
            },
        )

    def test_every_failure_has_the_same_members_and_its_reason(self):
        self.create("id INT")
        good = (*TARGET, self.write("f", "id\n1\n"))
        members = self.result(*good).keys()
        refusal = {"at": "be_header", "do": "fail", "message": "unknown data format"}
        loss = {"at": "be_after_commit", "do": "drop", "forget": True}
        for words, faults, code, reason in (
            (("--nonsense", *good), [], USAGE, "no flag --nonsense"),
            (("--progress=soon", *good), [], USAGE, "--progress takes"),
            ((*good, "--table=other"), [], USAGE, "other"),
            ((*good, "missing"), [], FILE, "missing"),
            ((*good, f"--url={CLOSED_PORT}"), [], UNREACHABLE, CLOSED_PORT),
            ((*TARGET, self.write("bad", "id\nx\n")), [], BAD_INPUT, '"x"'),
            ((*TARGET, self.write("cut", '[{"id":1}')), [], BAD_INPUT, "cut:1: the file ends"),
            (good, [refusal], FAILED, "unknown data format"),
            ((*good, "-olabel_window_ms=0"), [loss], IN_DOUBT, "label"),
        ):
            with self.subTest(reason):
                control("/faults", faults)
                result = self.result(*words, code=code)
                self.assertEqual(result.keys(), members)
                self.assertIn(reason, result["error"])

    def test_a_signal_gives_it_too(self):
        self.create("id INT")
        process = self.start("load", *TARGET, "--json", "-obatch_interval_ms=1")
        process.stdin.write(b'{"id":1}\n')
        process.stdin.flush()
        self.wait_until(self.rows)
        process.send_signal(signal.SIGTERM)
        result = json.loads(self.finish(process, -signal.SIGTERM).out)
        self.assertEqual((result["exit_code"], result["loaded"]), (143, 1))
        self.assertEqual(
            (result["stopped_at"]["file"], result["stopped_at"]["skip"]), ("<stdin>", 1)
        )

    def test_it_is_valid_whatever_the_names_hold(self):
        name = 'a"\\\n\x1bé'.encode() + b"\xff"
        self.write(os.fsdecode(name), b'{"id":1,"\xc3\xa9\\n":1}\n')
        result = self.result(*DRY_RUN[1:], name, code=BAD_INPUT)
        (group,) = result["summary"]
        self.assertEqual(group["examples"][0]["file"], 'a"\\\n\x1bé\\xFF')

    def test_it_leaves_standard_output_to_the_consoles_rows(self):
        ended = self.srload(*CONSOLE, "--json", stdin='{"id":1}')
        self.assertEqual(ended.out, '{"id":1}\n')
        self.assertEqual(json.loads(ended.err.splitlines()[-1])["loaded"], 1)


class Watched(Case):
    """These tests read a command's output as it comes, so finish() does not close its pipes."""

    def start(self, *words, **options):
        process = super().start(*words, **options)
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            self.addCleanup(stream.close)
        return process


class Progress(Watched):
    def setUp(self):
        super().setUp()
        self.create("id INT")

    def stall_after(self, load_count):
        fault = {"at": "be_header", "do": "fail", "message": "No backend alive", "times": -1}
        control("/faults", [fault | {"skip": load_count}])
        return ("-obatch_max_rows=1000", "-omax_in_flight=1", "-oretry_backoff_ms=99999")

    def start_on_terminal(self, width, *words):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(its_end, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        process = self.start("load", *TARGET, *words, stderr=its_end, env={"TERM": "xterm"})
        os.close(its_end)
        return process, terminal

    def read_until(self, descriptor, pattern):
        text, deadline = "", time.monotonic() + 20
        while not re.search(pattern, text[-20000:]):
            wait = deadline - time.monotonic()
            self.assertTrue(wait > 0 and select.select([descriptor], [], [], wait)[0], text[-500:])
            more = os.read(descriptor, 9999).decode()
            self.assertTrue(more, text[-500:])
            text += more
        return text

    def test_a_terminal_shows_it_unasked_and_also_in_a_stall(self):
        name = self.write("f", numbered(4000))
        process, terminal = self.start_on_terminal(70, *self.stall_after(1), name)
        text = self.read_until(terminal, r"no progress for 0:\d\d, 3000 pending\x1b\[K")
        self.assertRegex(text, "\r25%, 4.7 kB of 18.9 kB, 1000 rows, no progress for")
        self.assertLess(max(map(len, re.findall("\r([^\r\n]*)\x1b", text))), 70)
        process.send_signal(signal.SIGINT)
        self.assertIn("\r\x1b[Ksrload: sending the", self.read_until(terminal, "sending the"))

    def test_it_fits_a_narrow_terminal(self):
        name = self.write("f", numbered(4000))
        _, terminal = self.start_on_terminal(30, *self.stall_after(1), "--progress=0.01", name)
        self.read_until(terminal, r"\r25%, 4.7 kB of 18.9 kB\x1b\[K")

    def test_a_log_gets_lines_that_count_the_stored_bytes_of_all_files(self):
        packed = gzip.compress(numbered(2000).encode())
        names = [self.write(name, packed) for name in "ab"]
        process = self.start("load", *TARGET, *self.stall_after(3), "--progress=0.01", *names)
        total = f"{2 * len(packed) / 1000:.1f} kB"
        text = self.read_until(
            process.stderr.fileno(),
            rf"srload: 75%, .* of {total}, 3000 rows, .*B/s, "
            r"\d+:\d\d left, 1000 pending, file 2 of 2\n",
        )
        self.assertNotRegex(text, "[\r\x1b]")

    def test_skipped_rows_count_as_done(self):
        name = self.write("f", "id\n" + "1234567\n" * 1000000)
        flags = (*self.stall_after(0), "--progress=0.01", "--skip=900000")
        process = self.start("load", *TARGET, *flags, name)
        self.read_until(
            process.stderr.fileno(), r"srload: 9\d%, .* of 8.0 MB, 0 rows, 100000 pending"
        )

    def test_a_pipe_has_no_total(self):
        process = self.start("load", *TARGET, "--progress=0.01", "-obatch_interval_ms=1")
        process.stdin.write(b'{"id":1}\n' * 10)
        process.stdin.flush()
        self.read_until(process.stderr.fileno(), r"srload: 90 B, 10 rows, [\d.]+ k?B/s\n")

    def test_a_short_run_prints_none(self):
        self.assertEqual(self.load(numbered(3)).err, "")


class ClosedPipe(Watched):
    def assert_ends_quietly(self, process):
        self.assertEqual(process.wait(30), -signal.SIGPIPE)
        self.assertEqual(process.stderr.read(), b"")
        self.assertEqual(list(self.directory.glob("*-failed-*")), [])

    def test_rows_that_nobody_reads_are_not_kept(self):
        name = self.write("f", "id,day\n" + "1,\n" * 300000)
        for flags in [], ["-obatch_max_rows=100"], ["-opath=/dev/stdout"]:
            process = self.start(*CONSOLE, *flags, name)
            self.assertEqual(process.stdout.readline(), b'{"id":1,"day":null}\n')
            process.stdout.close()
            self.assert_ends_quietly(process)

    def test_totals_that_nobody_reads_need_no_message(self):
        self.create("id INT")
        process = self.start("load", *TARGET)
        process.stdout.close()
        process.stdin.write(b'{"id":1}\n')
        process.stdin.close()
        self.assert_ends_quietly(process)
        self.assertEqual(self.rows(), [[1]])

    def test_a_load_goes_on_when_nobody_reads_its_messages(self):
        self.create("id INT")
        process = self.start("load", *TARGET, "--max-bad-rows=1")
        process.stderr.close()
        process.stdin.write(b"id\nx\n1\n")
        process.stdin.close()
        self.assertEqual((process.wait(30), self.rows()), (0, [[1]]))

    def test_rows_that_a_full_disk_refuses_are_still_kept(self):
        words = (*CONSOLE, "-opath=/dev/full", "-omax_retries=0")
        self.srload(*words, stdin='{"id":1}', code=FAILED)
        self.assertEqual(len(list(self.directory.glob("*-failed-*"))), 1)


class Scheme(Case):
    def test_it_chooses_the_destination(self):
        url = f"--url=webhdfs://{CLOSED_PORT}/t"
        self.assertIn("schema", self.srload("load", url, "-dshop", "-tt", stdin="", code=USAGE).err)
        ended = self.srload("load", url, "-odestination=starrocks", stdin="", code=USAGE)
        self.assertIn("the scheme of url is for destination=hive, not starrocks", ended.err)
