"""A load while it runs: signals, progress, outages and memory."""

import os
import pty
import re
import signal
import termios
from pathlib import Path

from .case import CLOSED_PORT, FAILED, OTHER, TARGET, UNREACHABLE, USAGE, Case, control

PROMPTLY = ("-o", "batch_interval_ms=0")


class Running(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL")

    def start_with(self, text, *flags, **streams):
        """Standard input stays open."""
        process = self.start("load", *TARGET, *flags, **streams)
        process.stdin.write(text.encode())
        process.stdin.flush()
        return process

    def test_a_signal_leaves_out_the_row_that_it_cuts(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start_with("id\n1\n2\n34", *PROMPTLY)
            self.wait_until(lambda: len(self.rows()) == 2)
            process.send_signal(number)
            ended = self.finish(process, -number)
            self.assertEqual(ended.out, "2 loaded, 0 refused, 0 failed\n")
            self.assertIn("stopped at <stdin>:4: each row before that is loaded,", ended.err)
            self.assertIn("--skip 2\n", ended.err)
            self.assertEqual(self.take_rows(), [[1], [2]])

    def test_a_signal_still_sends_what_was_read(self):
        process = self.start_with("id\n1\nx\n", "--max-bad-rows=1", "-o", "batch_interval_ms=99999")
        self.assertIn(b"<stdin>:3", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual(self.rows(), [[1]])

    def start_with_full_buffer(self, *flags):
        """One read brings 5000 rows, which the buffer cannot hold, and no load succeeds."""
        control("/nodes", {"fe1": "down", "fe2": "down"})
        small = ("-obuffer_max_bytes=8192", "-obatch_max_bytes=2048", "-oschema=id INT NOT NULL")
        retries = ("-omax_retries=9999", "-oretry_backoff_ms=50", "-omax_retry_backoff_ms=50")
        path = self.write("f", "id\n" + "".join(f"{i}\n" for i in range(5000)))
        return self.start("load", *TARGET, *small, *retries, *flags, path)

    def assert_stops_midway(self, process, message, code):
        """Lets loads succeed after the message, and returns it and the line of the stop."""
        line = next(line for line in process.stderr if message in line)
        control("/nodes", {"fe1": "up", "fe2": "up"})
        rest = process.stderr.read().decode()
        self.finish(process, code)
        count = len(self.rows())
        self.assertLess(count, 5000)
        self.assertEqual(self.rows(), [[i] for i in range(count)])
        self.assertRegex(rest, f"stopped at f:{count + 2}: .*\n.* --skip {count}\n")
        return line.decode(), count + 2

    def test_a_signal_ends_a_wait_for_room(self):
        process = self.start_with_full_buffer()
        self.assertIn(b"will try again", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.assert_stops_midway(process, b"interrupt again", -signal.SIGINT)

    def test_a_row_that_finds_no_room_is_named(self):
        process = self.start_with_full_buffer("-oappend_timeout_ms=0")
        message, line = self.assert_stops_midway(process, b"no room", OTHER)
        self.assertRegex(message, f"^f:{line}: no room within append_timeout_ms")

    def test_a_second_signal_stops_at_once_and_keeps_the_rows(self):
        control("/faults", [{"at": "be_header", "do": "fail", "message": "No backend alive"}])
        process = self.start_with("id\n1\n", *PROMPTLY, "-o", "retry_backoff_ms=99999")
        self.assertIn(b"will try again", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.assertIn(b"interrupt again", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        ended = self.finish(process, FAILED)
        self.assertEqual(ended.out, "0 loaded, 0 refused, 1 failed\n")
        self.assertIn('"row":{"id":1}', self.read(re.search(r"rows in (.*):", ended.err)[1]))

    def test_a_failed_row_leaves_the_spool_only_for_a_file(self):
        self.load("id\n1\n", "-ospool_dir=spool")
        self.assertEqual(list(self.directory.glob("srload-failed-*")), [])
        fault = {"at": "be_before_commit", "do": "fail", "message": "unknown data format"}
        control("/faults", [fault])
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        termios.tcflow(its_end, termios.TCOOFF)  # The command gets no further than its message.
        process = self.start_with("id\n2\n", *PROMPTLY, "-ospool_dir=spool", stderr=its_end)
        self.wait_until(
            lambda: any('{"id":2}' in f.read_text() for f in self.directory.glob("srload-failed-*"))
        )
        process.kill()
        self.finish(process, -signal.SIGKILL)

    def test_an_outage_ends_the_run_while_the_input_is_silent(self):
        control("/faults", [{"at": "be_header", "do": "drop", "times": -1}])
        process = self.start_with("id\n1\n", *PROMPTLY, "-o", "retry_backoff_ms=0")
        self.assertEqual(process.wait(20), FAILED)
        self.assertIn("gave up at attempt 11", self.finish(process, FAILED).err)

    def test_memory_does_not_grow_with_the_input(self):
        self.create("id INT NOT NULL, v VARCHAR(2000)")
        text = "x" * 1000
        for start, row in (("id,v\n", f"1,{text}\n"), ("[", f'{{"id":1,"v":"{text}"}},')):
            process = self.start_with(start + row * 1000, "--dry-run")
            status = Path(f"/proc/{process.pid}/status")
            before = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
            process.stdin.write(row.encode() * 50_000)
            after = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
            self.assertLess(after - before, 5000)
            self.assertIn("51000 passed", self.finish(process, stdin="]" * (start == "[")).out)

    def test_what_stops_it_before_the_first_row(self):
        self.load("id\n1\n", "--url", CLOSED_PORT, code=UNREACHABLE)
        for flag in ("--table=u", "-otransactional=on", "--empty=0", "--skip=-1", '--separator="'):
            self.assertEqual(self.load("id\n1\n", flag, code=USAGE).out, "")
