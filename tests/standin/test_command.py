"""The command line, driven by curl."""

import contextlib
import json
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from .client import request

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/standin.md").read_text(encoding="utf-8")
COMMAND = [sys.executable, "-m", "tools.standin"]
OFFSETS = {"fe1": 0, "fe2": 1, "be1": 10, "be2": 11, "mysql": 1000, "control": 20}


def example(start):
    return re.search(rf"```\w+\n({start}.*?)```", MANUAL, re.DOTALL)[1]


def free_base_port():
    """Looks below the ephemeral ports, since other tests' closed connections hold on to those."""
    for base in range(20000, 32000, 100):
        with contextlib.ExitStack() as stack, contextlib.suppress(OSError):
            for offset in OFFSETS.values():
                stack.enter_context(socket.create_server(("127.0.0.1", base + offset)))
            return base
    raise OSError("no free ports")


class Command(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.sql = self.directory / "shop.sql"
        self.sql.write_text(example("-- shop.sql"))

    def run_script(self, script, *arguments):
        shell = ["sh", "-c", f'cd "$0"; export no_proxy=127.0.0.1\n{script}', self.directory]
        words = [*COMMAND, "--port", "0", "--sql", self.sql, *arguments, "--", *shell]
        return subprocess.run(words, cwd=ROOT, capture_output=True, text=True, timeout=20)

    def test_example_of_the_manual(self):
        store = self.directory / "rows.db"
        script = example("printf").replace("127.0.0.1:8030", "$STANDIN_FE1")
        # The second run shows that the file is emptied at start.
        for script_of_run in (script.replace("1,tea", "2,jam"), script):
            output = self.run_script(script_of_run, "--store", store).stdout
        self.assertIn('"Status": "Success"', output)
        self.assertIn('{"data":[1,"tea","3.50"]}', output)
        with contextlib.closing(sqlite3.connect(store)) as rows:
            found = rows.execute('SELECT * FROM "shop.orders"').fetchall()
        self.assertEqual(found, [(1, "tea", "3.50")])

    def test_environment_and_exit_status(self):
        done = self.run_script(
            'test "$STANDIN_URL" = "$STANDIN_FE1,$STANDIN_FE2" && '
            "echo $STANDIN_BE1 $STANDIN_BE2 $STANDIN_CONTROL; exit 7"
        )
        self.assertEqual((done.returncode, done.stderr), (7, ""))
        self.assertRegex(done.stdout, r"^(127\.0\.0\.1:\d+\s){3}$")

    def test_settings_and_every_file_outlive_a_reset(self):
        more = self.directory / "more.sql"
        more.write_text("CREATE TABLE shop.more (k INT);")
        done = self.run_script(
            "curl -s -X POST http://$STANDIN_CONTROL/reset; echo 1 > row; "
            "curl -s -u root: -T row http://$STANDIN_BE1/api/shop/more/_stream_load",
            *("--sql", more, "--set", "version_limit=0"),
        )
        self.assertIn("too many versions", done.stdout)

    def test_tls(self):
        cert, key = self.directory / "cert.pem", self.directory / "key.pem"
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
        subprocess.run([*make.split(), *names], check=True, capture_output=True)
        done = self.run_script(
            r"printf '1\ttea\t1\n' > row; for node in $STANDIN_FE_TLS $STANDIN_BE_TLS; do "
            "curl -si --cacert cert.pem -u root: -H 'Expect: 100-continue' -T row "
            "https://$node/api/shop/orders/_stream_load; done",
            *("--tls-cert", cert, "--tls-key", key),
        )
        self.assertRegex(done.stdout, r'(?s)Location: http://127.*"Status": "Success"')

    def test_bad_file_names_its_line(self):
        self.sql.write_text("CREATE DATABASE a;\nCREATE TABEL b;")
        done = self.run_script("echo ran")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("shop.sql:2:", done.stderr)

    def test_serves_fixed_ports_until_stopped(self):
        base = free_base_port()
        words = [*COMMAND, "--port", str(base)]
        with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines = [server.stdout.readline().split() for _ in range(7)]
                stats = request(f"127.0.0.1:{base + 20}", "GET", "/stats").body
            finally:
                server.terminate()
                server.stdout.read()
        self.assertEqual(dict(lines[1:]), {n: f"127.0.0.1:{base + k}" for n, k in OFFSETS.items()})
        self.assertEqual((json.loads(stats)["leader"], server.returncode), ("fe1", 0))
