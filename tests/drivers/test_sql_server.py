"""Connections, locks and lost replies, on PostgreSQL, MariaDB and MySQL."""

import contextlib
import os
import re
import shutil
import socket
import ssl
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path

from tests.support.processes import LOOPBACK, free_ports

from .case import unpack_spool
from .library import AUTH, CONNECT, DOUBTED, IN_DOUBT, LOAD, RETRIED, TIMEOUT, USAGE, WARNING
from .stores.sql import PASSWORD, PostgreSql
from .test_sql import SqlCase


def inherited_descriptors():
    found = set()
    for path in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            found |= {path.name} if os.get_inheritable(int(path.name)) else set()
    return found


class Connections(SqlCase):
    def setUp(self):
        super().setUp()
        self.create()

    def url(self, *ports):
        return f"{self.store.scheme}://" + ",".join(f"{LOOPBACK}:{port}" for port in ports)

    def test_a_password_is_checked_and_never_shown(self):
        self.load([{"id": 1}], user="ann", password=PASSWORD)
        self.assert_refused(AUTH, "access_denied", self.open, user="ann", password="wrong")
        self.assert_refused(AUTH, "access_denied", self.open, user="ann")
        secret = {"user": "ann", "password": PASSWORD, "database": PASSWORD}
        self.assert_refused(USAGE, "*" * len(PASSWORD), self.open, **secret)

    def test_the_url_may_name_the_database_and_the_table_its_schema(self):
        self.store.sql(f"CREATE SCHEMA s{self.table}")
        self.store.sql(f"CREATE TABLE s{self.table}.{self.table} (id INT)")
        table = f"s{self.table}.{self.table}"
        self.load([{"id": 1}], url=self.options["url"] + "/d", database="", table=table)
        self.assertEqual((self.store.sql(f"SELECT id FROM {table}"), self.ids()), ([{"id": 1}], []))

    def test_no_row_leaves_while_the_label_table_cannot_be_made(self):
        sink = self.open(label_table="nowhere.labels", max_retries=1)
        sink.append(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertIn("label_table: ", self.reasons(sink))
        self.assertEqual(self.ids(), [])

    def test_the_next_address_is_tried(self):
        (closed,) = free_ports(1)
        self.assert_refused(CONNECT, "unreachable", self.open, url=self.url(closed))
        self.load([{"id": 1}], url=self.url(closed, self.store.load_port))

    def test_tls_checks_the_certificate_and_its_name(self):
        trusted = {"tls_ca_file": self.store.certificate}
        self.load([{"id": 1}], **trusted)
        self.load([{"id": 2}], tls_verify=False)
        stranger = ssl.get_default_verify_paths().cafile
        self.assert_refused(CONNECT, "tls", self.open, tls_ca_file=stranger)
        by_name = self.options["url"].replace(LOOPBACK, "localhost")
        self.assert_refused(CONNECT, "tls", self.open, url=by_name, **trusted)

    def test_a_client_may_have_a_certificate(self):
        key = shutil.copy(self.store.certificate.with_suffix(".key"), self.directory)
        self.options |= {"user": "cy", "tls_ca_file": self.store.certificate}
        self.load([{"id": 1}], tls_cert_file=self.store.certificate, tls_key_file=key)
        self.assert_refused(AUTH, "access_denied", self.open)

    def test_a_server_without_tls_is_refused_where_that_is_asked_for(self):
        self.addCleanup(self.store.restart)
        self.addCleanup(self.store.kill)
        self.store.kill()
        self.store.restart(self.store.without_tls)
        self.load([{"id": 1}])
        for verifies in True, False:
            self.assert_refused(CONNECT, "tls", self.open, tls_verify=verifies)

    def test_a_silent_server_is_given_up_and_a_wait_for_it_cut_short(self):
        with socket.create_server((LOOPBACK, 0)) as silent:
            url = self.url(silent.getsockname()[1])
            self.assert_refused(CONNECT, "in time", self.open, url=url, connect_timeout_ms=100)
            silent.accept()[0].close()
            sink = self.open(url=url, schema="id BIGINT", connect_timeout_ms=2**31 - 1)
            sink.append(id=1)
            self.assertEqual(sink.flush(0), TIMEOUT)
            with silent.accept()[0]:
                sink.close(0)
                self.assert_counts(sink, failed=1)

    def test_a_connection_that_died_while_idle_costs_no_retry(self):
        before = inherited_descriptors()
        sink = self.load([{"id": 1}], max_retries=0)
        self.assertEqual(inherited_descriptors(), before)
        self.store.kill()
        self.store.restart()
        sink.append(id=2)
        self.assert_flushes(sink)

    def test_loads_run_side_by_side(self):
        rows = [{"id": key} for key in range(2000)]
        self.load(rows, max_in_flight=4, batch_max_rows=50, label_table=f"labels_{self.table}")
        self.assertEqual(self.ids(), list(range(2000)))


class Waits(SqlCase):
    def test_a_load_that_meets_a_lock_goes_again(self):
        self.create(keyed=True)
        with contextlib.closing(self.store.connect()) as other:
            other.cursor().execute("BEGIN")
            other.cursor().execute(f"INSERT INTO {self.table} (id) VALUES (1)")
            sink = self.open(connect_timeout_ms=1000)
            sink.append(id=1, v="a")
            sink.flush(0)
            self.until(lambda: "aborted" in [event.cause for event in sink.seen(RETRIED)])
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), [(1, "a")])

    def test_a_commit_that_is_late_is_waited_for(self):
        self.create()
        relay = self.relay()
        sink = self.open(connect_timeout_ms=1000)
        relay.plan += ["hold request"]
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(self.ids(), [])
        relay.is_released = True
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])

    def test_a_label_that_may_have_been_pruned_leaves_its_rows_in_doubt(self):
        self.create()
        relay = self.relay()
        relay.plan += ["hold reply"]
        self.options |= {"spool_dir": self.directory, "label_table": f"labels_{self.table}"}
        dead = self.open()
        dead.append(id=1)
        dead.flush(0)
        self.assertTrue(relay.is_holding.wait(60))
        dead.free()
        self.store.sql(f"DELETE FROM labels_{self.table}")
        self.assert_flushes(self.open(), IN_DOUBT)
        self.assertEqual(self.ids(), [1])

    def test_a_reply_that_never_comes_is_asked_about(self):
        self.create()
        relay = self.relay()
        relay.plan += ["hold reply"]
        self.load([{"id": 1}], load_timeout_ms=1000)
        self.assertEqual((relay.plan, self.ids()), ([], [1]))


class Pruning(SqlCase):
    def test_the_manuals_statements_make_the_table_and_keep_recent_labels(self):
        self.create()
        lines = Path("docs/sql.md").read_text(encoding="utf-8").splitlines()
        create, *prunes = (line for line in lines if re.match("(CREATE|DELETE) .*srload_l", line))
        self.store.sql(create)
        self.store.sql("INSERT INTO srload_labels VALUES ('old', 1700000000000)")
        self.load([{"id": 1}], label_table="srload_labels")
        self.store.sql(prunes[self.store.scheme != "postgresql"])
        kept = [row["label"][:7] for row in self.store.read("srload_labels")]
        self.assertEqual(kept, ["srload_"] * 2)


class WithoutLabels(SqlCase):
    def cut_first_reply(self, **options):
        self.relay().plan += ["cut reply"]
        sink = self.open(label_table="", **options)
        sink.append(id=1)
        return sink

    def test_a_lost_reply_may_double_rows_and_says_so(self):
        self.create()
        sink = self.cut_first_reply()
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1, 1])
        self.assertEqual([event.cause for event in sink.seen(WARNING)], ["may_repeat"])

    def test_a_row_that_clashes_with_its_own_copy_is_in_doubt(self):
        self.create(columns="id INT PRIMARY KEY")
        sink = self.cut_first_reply()
        self.assert_flushes(sink, IN_DOUBT)
        self.assertEqual((sink.handed_back(DOUBTED), self.ids()), ([{"id": 1}], [1]))


class Types(SqlCase):
    def test_an_instant_stays_one(self):
        self.create(columns=f"id INT, v {self.store.instant_type}")
        self.assert_row_refused(self.open(), "timezone", id=0, v="2024-07-01 12:00:00")
        self.load([{"id": 1, "v": datetime(2024, 7, 1, 10, tzinfo=timezone.utc)}])
        self.load([{"id": 2, "v": "2024-07-01 12:00:00"}], timezone="Europe/Paris")
        sink = self.open(schema="id INT, v DATETIME")
        sink.append(id=3, v="2024-07-01 12:00:00")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("v"), [("2024-07-01T10:00:00",)] * 2)

    def test_tables_may_differ_only_in_case(self):
        self.store.create(self.table.upper(), columns="other INT PRIMARY KEY")
        self.create(columns="id INT")
        self.assert_row_refused(self.load([{"id": 1}]), "other", other=1)

    def test_char_would_lose_spaces(self):
        self.create(columns="id INT, v CHAR(3)")
        self.assert_row_refused(self.load([{"id": 1, "v": " a"}]), "spaces", id=2, v="a ")

    def test_a_column_that_narrows_rounds_no_waiting_row(self):
        self.create(columns="id INT, price DECIMAL(9,3)")
        sink = self.open(schema_refresh_ms=0)
        sink.append(id=1, price="0.125")
        sink.append(id=2, price="0.12")
        self.store.sql(f"ALTER TABLE {self.table} DROP price")
        self.store.sql(f"ALTER TABLE {self.table} ADD price DECIMAL(9,2)")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [2])


class Samples(SqlCase):
    def test_a_spool_of_version_1_opens_whole(self):
        is_postgresql = isinstance(self.store, PostgreSql)
        name, numbers = ("postgresql", "INT2[]") if is_postgresql else ("mariadb", "LONGTEXT")
        self.table = "sample"
        self.create(
            keyed=True,
            columns="id BIGINT PRIMARY KEY, v VARCHAR(9) DEFAULT 'none', price DECIMAL(9,2), "
            f"flag BOOLEAN, moment {self.store.instant_type}, data {self.store.bytes_type}, "
            f"numbers {numbers}",
        )
        unpack_spool(f"tests/support/samples/spool_1_{name}.txt", self.directory)
        sink = self.open(spool_dir=self.directory / "spool")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "v"), [(2, "é\t\\"), (3, "raw"), (4, "none")])
        self.assertEqual(
            self.read("price", "flag", "moment", "data", "numbers")[0],
            (Decimal("4.5"), True, "2024-01-02T03:04:05", b"\0\xff", [1, None]),
        )
        self.assertEqual(sink.handed_back(), [{"id": 5, "price": 0.001}])
        self.assert_counts(sink, loaded=5, failed=1)
