"""No secret shows in ps, in a message or in a file, and each has another way in."""

import base64
import html
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus, urlsplit

from .case import CLOSED_PORT, DENIED, FAILED, FILE, USAGE, Case

SECRET = '"/<HIDDEN> ä&HIDDEN'
TOKEN = "ab/+HIDDEN"
FORMS = {
    "json": lambda text: json.dumps(text).replace("/", "\\/"),
    "json twice": lambda text: json.dumps(json.dumps(text)),
    "percent": quote_plus,
    "html": html.escape,
    "cut": lambda text: text[:-1] + "...",
    "at the limit": lambda text: "x" * 580 + json.dumps(text),
}


class Echo(BaseHTTPRequestHandler):
    """Refuses every request, and quotes each credential that it had. It is a proxy too."""

    def credentials(self):
        for name in "Authorization", "Proxy-Authorization", "X-Api-Key":
            scheme, _, token = self.headers.get(name, "").rpartition(" ")
            if scheme == "Basic":
                yield base64.b64decode(token).decode().partition(":")[2]
            if token:
                yield token
        query = parse_qsl(urlsplit(self.path).query)
        yield from (value for name, value in query if name in ("token", "delegation"))

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen += (given := list(self.credentials()))
        body = f"refused {' and '.join(map(self.server.form, given))}".encode()
        self.send_response(401)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


class Secrets(Case):
    def setUp(self):
        super().setUp()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Echo)
        self.server.seen, self.server.form = [], str
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.address = f"127.0.0.1:{self.server.server_port}"
        url = f"http://{self.address}/rows"
        self.to_http = ("-odestination=http", "-omax_retries=0", "--url", url)  # A 401 is retried.

    def config(self, options):
        return "--config", self.write("c", "".join(f"{k} = {v}\n" for k, v in options.items()))

    def assert_hidden(self, text):
        self.assertIn("refused ", text)
        self.assertNotIn("HIDD", text)
        for token in self.server.seen:
            self.assertNotIn(token[-8:], text)

    def test_no_form_of_an_echo_reaches_a_message_the_log_or_a_file(self):
        proxy = f"http://me:{quote_plus(TOKEN)}@{self.address}"
        for form, self.server.form in FORMS.items():
            for login in (
                {"user": "ann", "password": SECRET},
                {"header.Authorization": f"Bearer {TOKEN}"},
                {"header.X-Api-Key": "HIDDEN"},
                {"query.token": SECRET},
                {"proxy": proxy},
            ):
                with self.subTest(form=form, login=login):
                    self.server.seen.clear()
                    files = {"log_level": "info", "dead_letter_path": self.write("dead", "")}
                    words = ("load", *self.to_http, *self.config(login | files))
                    ended = self.srload(*words, stdin='{"id":1}', code=FAILED)
                    self.assertTrue(self.server.seen)
                    self.assert_hidden(ended.err)
                    self.assert_hidden(self.read("dead"))

    def test_no_destination_shows_an_echo(self):
        self.server.form = FORMS["json"]
        login = {"url": self.address, "user": "ann", "password": SECRET, "table": "t"}
        for destination, options in {
            "starrocks": login | {"database": "d", "header.X-Api-Key": TOKEN},
            "clickhouse": login | {"database": "d"},
            "elasticsearch": login,
            "hbase": login | {"schema": "id INT, v INT", "primary_key": "id", "family": "f"},
            "hive": {
                "url": f"webhdfs://{self.address}/t",
                "table": "t",
                "schema": "id INT",
                "query.delegation": SECRET,
            },
        }.items():
            with self.subTest(destination):
                words = ("check", f"-odestination={destination}", *self.config(options))
                self.assert_hidden(self.srload(*words, code=DENIED).err)

    def test_the_spool_has_no_secret(self):
        self.server.form = FORMS["json"]
        options = {"query.token": SECRET, "user": "ann", "password": SECRET, "spool_dir": "spool"}
        url = f"http://{self.address}/HIDDEN-hook"
        words = (
            "load",
            *self.to_http,
            *self.config(options),
            "--url",
            url,
            "-obatch_interval_ms=99999",
        )
        process = self.start(*words)
        self.addCleanup(self.finish, process, FAILED)
        process.stdin.write(b'{"id":12345}\n' * 10_000)
        process.stdin.flush()
        spool = self.directory / "spool"

        def contents():
            paths = [Path(top, name) for top, _, names in os.walk(spool) for name in names]
            try:
                return b"".join(bytes(path) + path.read_bytes() for path in paths)
            except FileNotFoundError:  # The sink has renamed a file since it was listed.
                return contents()

        self.wait_until(lambda: b"12345" in contents())
        self.assertNotIn(b"HIDD", contents())

    def test_the_command_line_takes_none(self):
        for words in (
            ("-o", "header.Authorization=Bearer HIDDEN"),
            ("-o", "header.Authorization=Bearer", "HIDDEN"),
            ("-o", "header.Authorization: Basic HIDDEN=="),
            ("-o", "header.X-Api-Key=HIDDEN"),
            ("-o", "header.Cookie=a=HIDDEN"),
            ("-o", "query.delegation=HIDDEN"),
            ("-o", "query.sslpassword=HIDDEN"),
            ("-o", "field.api_key=HIDDEN"),
            ("-o", "kafka.sasl.jaas.config=HIDDEN"),
            ("-o", "topic:header.X-Token=HIDDEN"),
            ("-o", f"job_property.confluent.schema.registry.url=http://me:HIDDEN@{CLOSED_PORT}"),
            ("-o", f"proxy=http://me:HIDDEN@{CLOSED_PORT}"),
            ("-o", "url=odbc:DSN=shop;Token=HIDDEN"),
            ("--url", f"postgresql://me:HIDDEN@{CLOSED_PORT}/shop"),
            ("--url", f"http://{CLOSED_PORT}/rows?access_token=HIDDEN"),
        ):
            with self.subTest(words):
                ended = self.srload("check", *words, code=USAGE)
                self.assertRegex(ended.err, r"by --option-env \S+=VARIABLE, --option-file or")
                self.assertNotIn("HIDD", ended.err)

    def test_a_secret_in_the_wrong_place_is_not_quoted(self):
        for code, *words in (
            (USAGE, "-o", "header.Authorization: Bearer HIDDEN"),
            (USAGE, "--option-env", "password=HIDDEN"),
            (FILE, "--option-file", "password=HIDDEN"),
            (USAGE, "--config", self.write("a", "password:HIDDEN=1")),
            (USAGE, "--config", self.write("b", "header.Authorization: Basic HIDDEN==")),
        ):
            with self.subTest(words):
                self.assertNotIn("HIDD", self.srload("check", *self.to_http, *words, code=code).err)

    def test_the_environment_and_a_file_are_ways_in(self):
        words = (
            *("--option-env", "header.Authorization=TOKEN"),
            *("--option-file", "query.token=" + self.write("token", "\ufefftwo\nlines \r\n \n")),
        )
        env = {"TOKEN": f"Bearer {TOKEN}"}
        self.srload("load", *self.to_http, *words, env=env, stdin='{"id":1}', code=FAILED)
        self.assertEqual(self.server.seen, [TOKEN, "two\nlines "])
        for content in "", "\n", "a".encode("utf-16"):
            name = self.write("token", content)
            self.srload("check", *self.to_http, "--option-file", f"password={name}", code=USAGE)

    def test_ps_does_not_show_the_path_of_a_webhook(self):
        url = f"http://{self.address}/hook/HIDDEN-HIDDEN"
        process = self.start("load", "-odestination=http", "--url", url)
        shown = Path(f"/proc/{process.pid}/cmdline")
        self.wait_until(lambda: b"/hook/*************" in shown.read_bytes())
        self.finish(process, stdin="[]")
