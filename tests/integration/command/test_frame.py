"""What every subcommand shares: flags, options, the password and messages."""

import re
from pathlib import Path

from .case import CLOSED_PORT, DENIED, FILE, TARGET, UNREACHABLE, USAGE, Case

FLAG = r"--[a-z][a-z-]*"
PAGES = ("command.md", "load.md", "files.md", "resume.md", "create-table.md")


class Words(Case):
    def test_help_and_version_are_results(self):
        self.assertIn("Exit status:", self.srload("--help").out)
        self.assertIn("Usage: srload check", self.srload("check", "-h").out)
        self.assertRegex(self.srload("--version").out, r"^srload \d+\.\d+\.\d+\n$")

    def test_the_manual_has_the_flags_that_there_are(self):
        text = "".join(Path("docs", page).read_text(encoding="utf-8") for page in PAGES)
        manual = set(re.findall(FLAG, text))
        helps = self.srload("--help").out + self.srload("load", "--help").out
        self.assertLessEqual(set(re.findall(FLAG, helps)), manual)
        helps += self.srload("consume", "--help").out
        self.assertEqual(manual, set(re.findall(FLAG, helps)))

    def test_mistakes_are_named(self):
        for words, message in (
            ((), "name a command"),
            (("lode",), 'no command "lode"'),
            (("check", "--tabel=t"), "no flag --tabel;"),
            (("check", "-x"), "no flag -x;"),
            (("check", "--password", "secret"), "no flag --password;"),
            (("check", "--password=secret"), "no flag --password;"),
            (("check", "--table"), "--table takes NAME"),
            (("check", "--help=me"), "--help takes no value"),
            (("check", "orders"), 'only flags, not "orders"'),
            (("check", "-o", "table"), "KEY=VALUE"),
            (("check", "-o", "password=secret"), "$SRLOAD_PASSWORD"),
            (("routine-load", "-o", "kafka.sasl.password=secret"), "--config"),
            (("load", "-o", "kafka.ssl.key.pem=secret"), "--config"),
            (("consume", "-o", "t:kafka.sasl.password=secret"), "--config"),
            (("check", *TARGET, "-o", "tabel=t"), "the nearest is table"),
            (("check", "a\x1b[2J\nb"), r"a\x1B[2J\x0Ab"),
        ):
            with self.subTest(words):
                ended = self.srload(*words, code=USAGE)
                self.assertIn(message, ended.err)
                self.assertNotIn("secret", ended.err)
                self.assertEqual((ended.out, ended.err.count("\n")), ("", 1))

    def test_a_lost_result_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.assertIn("standard output", self.finish(self.start("-h", stdout=full), FILE).err)


class Options(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT")
        self.sql("CREATE USER ann IDENTIFIED BY 'a #b='; GRANT ALL ON shop.t TO ann")

    def test_the_command_line_overrides_a_config_file(self):
        self.write("c", f"\ufeff# Shop\r\n\r\nurl = {CLOSED_PORT}\r\ndatabase=shop\r\n table = t")
        self.srload("check", "--config", "c", code=UNREACHABLE)
        self.srload("check", "-o", f"url={TARGET[1]}", "--config", "c")

    def test_a_bad_config_file(self):
        ended = self.srload("check", "--config", self.write("c", "\nsecret\n"), code=USAGE)
        self.assertEqual(ended.err, "c:2: expected key = value\n")
        self.assertIn("cannot open none", self.srload("check", "--config", "none", code=FILE).err)

    def test_the_sources_of_the_password(self):
        check = ("check", *TARGET, "-u", "ann")
        wrong = {"SRLOAD_PASSWORD": "wrong"}
        self.srload(*check, env=wrong, code=DENIED)
        self.srload(*check, env={"SRLOAD_PASSWORD": "a #b="})
        self.srload(*check, "--password-file", self.write("p", "a #b=\r\n"), env=wrong)
        self.srload(*check, "--option-env", "password=P", env=wrong | {"P": "a #b="})
        self.srload(*check, "--config", self.write("c", "password = a #b=\n"))
        self.srload(*check, "--password-file", self.write("p", "a\nb\n"), code=USAGE)
