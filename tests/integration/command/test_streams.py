"""Standard streams that are closed or stalled, and what may be written to a terminal."""

import os
import pty
import resource
import signal
import termios
import unicodedata

from .case import BAD_INPUT, FAILED, FILE, TARGET, Case, control

CONSOLE = ("load", "-odestination=console", "-oschema=id INT")
CONTROLS = "\x1b\x7f\x85\x9b\x9d\u2028\u202e\u2066"


class Closed(Case):
    def without(self, descriptors, *words, code=0):
        def close():
            for descriptor in descriptors:
                os.close(descriptor)

        return self.finish(self.start(*words, preexec_fn=close), code)

    def test_no_message_lands_in_a_file(self):
        words = (*CONSOLE, "-opath=out", "--rejects=bad", self.write("f", "id\n1\nx\n"))
        for descriptors in [2], [0, 2], [1], [0, 1, 2]:
            with self.subTest(descriptors):
                self.write("out", "")
                self.write("bad", "")
                self.without(descriptors, *words, code=FILE if 1 in descriptors else 0)
                self.assertEqual((self.read("out"), self.read("bad")), ('{"id":1}\n', "id\nx\n"))

    def test_rows_for_a_closed_output_do_not_count_as_loaded(self):
        for path in "", "/dev/stdout":
            words = (*CONSOLE, f"-opath={path}", self.write("f", "id\n1\n"))
            self.assertIn("cannot write", self.without([1], *words, code=FILE).err)

    def test_a_closed_input_is_not_an_empty_one(self):
        self.assertIn("standard input is closed", self.without([0], *CONSOLE, code=FILE).err)


class Terminal(Case):
    def assert_harmless(self, text):
        kinds = {unicodedata.category(each) for each in text.replace("\n", "")}
        self.assertFalse(kinds & {"Cc", "Cf", "Zl"}, ascii(text))

    def test_no_control_of_a_file_or_its_name_is_shown(self):
        for content in f"id,a{CONTROLS}é\n1,2\n", f"id\n{CONTROLS}é\n", f'{{"{CONTROLS[1:]}é":1}}':
            name = self.write(f"fé{CONTROLS}", content)
            ended = self.srload(*CONSOLE, name, code=BAD_INPUT)
            self.assert_harmless(ended.err)
            self.assertRegex(ended.err, r"^fé\\x1B.*:\d: .*\\xC2\\x9B")

    def test_a_byte_that_is_no_utf8_is_escaped(self):
        ended = self.srload(*CONSOLE, b"a\x9b\xc0\x9b\xed\xa0\x80", code=FILE)
        self.assertIn(r"a\x9B\xC0\x9B\xED\xA0\x80", ended.err)

    def test_the_log_and_dead_letters_that_no_file_takes_are_escaped(self):
        def forbid_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

        self.create("id INT, v VARCHAR(99)")
        message = f"unknown data format {CONTROLS}"
        control("/faults", [{"at": "be_before_commit", "do": "fail", "message": message}])
        name = self.write("f", f"id,v\n1,{CONTROLS}\n")
        process = self.start("load", *TARGET, "-olog_level=info", name, preexec_fn=forbid_files)
        ended = self.finish(process, FAILED)
        self.assert_harmless(ended.err)
        self.assertIn("srload t: failed: ", ended.err)
        self.assertIn(r"\u007F\u0085\u009B\u009D\u2028\u202E\u2066", ended.err)

    def test_a_second_signal_ends_a_run_whose_terminal_has_stalled(self):
        self.create("id INT")
        fault = {"at": "be_header", "do": "fail", "message": "No backend alive", "times": -1}
        control("/faults", [fault])
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        words = ("load", *TARGET, "-oretry_backoff_ms=99999", self.write("f", "id\n1\n"))
        process = self.start(*words, stdout=its_end, stderr=its_end)
        self.wait_until(lambda: b"will try again" in os.read(terminal, 9999))
        termios.tcflow(its_end, termios.TCOOFF)
        process.send_signal(signal.SIGINT)
        self.wait_until(lambda: self.is_blocked_in_a_write(process))
        process.send_signal(signal.SIGTERM)
        self.finish(process, FAILED)
        (letters,) = self.directory.glob("srload-failed-*")
        self.assertIn('"row":{"id":1}', letters.read_text())

    def is_blocked_in_a_write(self, process):
        tasks = f"/proc/{process.pid}/task"
        for task in os.listdir(tasks):
            with open(f"{tasks}/{task}/syscall", encoding="ascii") as call:
                if call.read().split()[1:2] == ["0x2"]:
                    return True
        return False
