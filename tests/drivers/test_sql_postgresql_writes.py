"""PostgreSQL's identities, rules, row policies and authorities, and PgBouncer before it."""

import contextlib
import os
import re
from pathlib import Path

from tests.support.processes import LOOPBACK

from .conformance import apply, outcome_of, random_changes
from .library import LOAD, USAGE
from .test_sql import SqlCase
from .test_sql_checkpoints import end, prepare
from .test_sql_writes import causes

_IDENTITY = "id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"


class ThroughOdbc:
    """Makes a class's tests go through psqlODBC."""

    def create(self, **kinds):
        super().create(**kinds)
        url = f"odbc:Driver=PostgreSQL Unicode;Server={LOOPBACK};Port={self.store.load_port}"
        self.options |= {"url": url, "label_table": ""}

    def as_role(self, role):
        return {"query.ConnSettings": f"SET ROLE {role}"}


class Identities(SqlCase):
    def test_one_that_is_the_key_takes_changes(self):
        for more in {}, {"partial_update": True}:
            self.rename()
            self.create(keyed=True, columns=f"{_IDENTITY}, v TEXT")
            sink = self.open(**more)
            apply(sink, [(7, "a"), (8, "b"), (7, "c"), (8, None)])
            self.assert_flushes(sink)
            self.assertEqual(self.read("id", "v"), [(7, "c")])

    def test_one_may_be_the_only_column(self):
        self.create(keyed=True, columns=_IDENTITY)
        self.load([{"id": 7}, {"id": 7}])
        self.assertEqual(self.ids(), [7])

    def test_an_insert_that_names_one_gives_it_its_value(self):
        self.create(columns=f"{_IDENTITY}, v TEXT")
        self.load([{"id": 7}, {"v": "a"}], columns="id, v")
        self.load([{"id": 8}], schema="id INT")
        self.assertEqual(self.ids(), [1, 7, 8])

    def test_one_that_is_not_the_key_stays_the_servers(self):
        self.create(columns=f"{_IDENTITY}, v TEXT UNIQUE")
        sink = self.load([{"v": "a"}, {"v": "a"}], primary_key="v")
        self.assert_row_refused(sink, "id", id=5, v="a")
        self.assertEqual(self.ids(), [1])


class IdentitiesThroughOdbc(ThroughOdbc, Identities):
    pass


class Defaults(SqlCase):
    def test_only_a_literal_replaces_a_stored_value(self):
        columns = (
            "id INT {key}, a INT[] DEFAULT ARRAY[1], b INT[] DEFAULT '{2}', "
            "c NUMERIC(3,1) DEFAULT 1.5, d TEXT DEFAULT 'now()', "
            "e TEXT DEFAULT 'a' || now(), f INT DEFAULT 1 + random()"
        )
        self.create(keyed=True, columns=columns)
        self.load([{"id": 1, "a": [9], "b": [9], "c": 9, "d": "9", "e": "9", "f": 9}, {"id": 1}])
        self.assertEqual(self.read(*"abcdef"), [([1], [2], 1.5, "now()", "9", 9)])

    def test_a_column_that_a_trigger_only_tests_or_clears_is_reset(self):
        self.create(keyed=True, columns="id INT {key}, a INT, b INT, c INT, d INT")
        self.store.sql(
            "CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN "
            "IF NEW.a = 0 THEN NEW.a = NULL; END IF; /* ; NEW.b := 1 */ PERFORM '; NEW.b := 1'; "
            "IF NEW.b = 1 THEN SELECT 7 INTO NEW.c; new.D = 8; END IF; RETURN NEW; END$$; "
            f"CREATE TRIGGER g BEFORE INSERT ON {self.table} FOR EACH ROW EXECUTE FUNCTION tidy()"
        )
        self.load([{"id": 1, "a": 1, "b": 1}, {"id": 1}])
        self.assertEqual(self.read(*"abcd"), [(None, None, 7, 8)])

    def test_an_upsert_through_odbc_keeps_what_the_server_fills(self):
        self.create(columns="id SERIAL, k INT, made DATE DEFAULT now(), n INT DEFAULT 4, m INT")
        url = f"odbc:Driver=PostgreSQL Unicode;Server={LOOPBACK};Port={self.store.load_port}"
        rows = [{"k": 1, "made": "2001-02-03", "n": 1, "m": 1}, {"k": 1}]
        sink = self.load(rows, url=url, primary_key="k")
        self.assertEqual(self.read("id", "made", "n", "m"), [(1, "2001-02-03", 4, None)])
        self.assertEqual(sink.guarantee, "at_least_once")


class HiddenRows(SqlCase):
    def as_role(self, role):
        return {"query.options": f"-c role={role}"}

    def test_an_insert_that_a_rule_drops_comes_back(self):
        self.create(columns="id INT")
        self.store.sql(
            f"CREATE RULE r AS ON INSERT TO {self.table} WHERE NEW.id = 2 DO INSTEAD NOTHING"
        )
        sink = self.open()
        for key in 1, 2, 3:
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), sink.handed_back()), ([1, 3], [{"id": 2}]))

    def test_a_delete_that_a_policy_hides_comes_back_unless_that_is_allowed(self):
        self.create(keyed=True, columns="id INT {key}")
        name = self.table
        self.store.sql(
            f"INSERT INTO {name} VALUES (1), (2); CREATE ROLE r{name}; "
            f"GRANT ALL ON {name} TO r{name}; ALTER TABLE {name} ENABLE ROW LEVEL SECURITY; "
            f"CREATE POLICY a ON {name} USING (id <> 2)"
        )
        self.options |= self.as_role(f"r{name}") | {"label_table": ""}
        for allows in False, True:
            sink = self.open(allow_skipped_rows=allows)
            sink.delete(id=1)
            sink.delete(id=2)
            sink.append(id=3)
            if allows:
                self.assert_flushes(sink)
            else:
                self.assert_flushes(sink, LOAD)
                self.assertEqual(sink.handed_back(), [{"id": 2, "__op": 1}])
                self.assertIn("may be hidden", self.reasons(sink))
            self.assertEqual(self.ids(), [2, 3])

    def test_an_upsert_through_a_view_keeps_the_serial_number(self):
        self.create(columns="id SERIAL, k INT, n INT")
        self.store.sql(f"CREATE VIEW v{self.table} AS SELECT * FROM {self.table}")
        self.load([{"k": 1, "n": 1}, {"k": 1, "n": 2}], table=f"v{self.table}", primary_key="k")
        self.assertEqual(self.read("id", "n"), [(1, 2)])


class HiddenRowsThroughOdbc(ThroughOdbc, HiddenRows):
    pass


class WideText(ThroughOdbc, SqlCase):
    def test_text_is_bound_as_utf16(self):
        """This driver stores narrow text correctly too, so only unixODBC's trace tells."""
        self.create(columns="id SERIAL, v TEXT")
        trace = self.directory / "trace"
        drivers = Path("/etc/odbcinst.ini").read_text(encoding="utf-8")
        settings = f"[ODBC]\nTrace = Yes\nTraceFile = {trace}\n{drivers}"
        (self.directory / "odbcinst.ini").write_text(settings, encoding="utf-8")
        tracing = os.environ | {"ODBCSYSINI": str(self.directory)}
        ended = self.command("load", input="id,v\n1,é订😀\n", env=tracing)
        self.assertEqual((ended.stderr, self.read("v")), ("", [("é订😀",)]))
        types = re.findall(r"SQL Type = \S+ (\w+)", trace.read_text(errors="replace"))
        self.assertEqual(set(types), {"SQL_DECIMAL", "SQL_WVARCHAR"})


class Guarantee(SqlCase):
    def test_labels_that_a_crash_would_lose_are_refused(self):
        self.create(columns="label TEXT PRIMARY KEY, loaded_at_ms BIGINT")
        self.store.sql(f"ALTER TABLE {self.table} SET UNLOGGED")
        self.assert_refused(USAGE, "unlogged", self.open, label_table=self.table)

    def test_a_foreign_table_commits_apart_from_its_label(self):
        self.create(columns="id INT")
        self.addCleanup(self.store.sql, "DROP FOREIGN DATA WRAPPER w CASCADE")
        self.store.sql(
            "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; "
            "CREATE FOREIGN TABLE far (id INT) SERVER s; CREATE VIEW near AS SELECT * FROM far"
        )
        got = [self.open(table=name).guarantee for name in (self.table, "far", "near")]
        self.assertEqual(got, ["exactly_once", "at_least_once", "at_least_once"])


class Settings(SqlCase):
    def test_open_does_not_wait_for_a_lock_on_the_table(self):
        self.create(columns="id SERIAL, twice INT GENERATED ALWAYS AS (2 * id) STORED")
        with contextlib.closing(self.store.connect()) as other:
            other.cursor().execute(f"BEGIN; LOCK TABLE {self.table}")
            self.assertEqual(self.open(connect_timeout_ms=2000).guarantee, "exactly_once")

    def test_a_citext_key_is_said_to_ignore_case(self):
        self.store.sql("CREATE EXTENSION IF NOT EXISTS citext")
        self.create(keyed=True, columns="id CITEXT {key}")
        self.assertIn("key_collation", causes(self.load([])))

    def test_tls_verify_trusts_the_systems_authorities(self):
        self.create(columns="id INT")
        self.options["tls_verify"] = "true"
        refused = self.command("load", input="id\n1\n")
        self.assertIn("certificate verify failed", refused.stderr)
        trusting = os.environ | {"SSL_CERT_FILE": str(self.store.certificate)}
        ended = self.command("load", input="id\n1\n", env=trusting)
        self.assertEqual((ended.stderr, self.ids()), ("", [1]))


class PgBouncer(SqlCase):
    """Its clients take turns on one session of the server's."""

    @classmethod
    def setUpClass(cls):
        cls.port = cls.store.start_pooler()

    def create(self, **kinds):
        super().create(**kinds)
        self.options["url"] = f"postgresql://{LOOPBACK}:{self.port}"
        # A setting that an earlier test has left would pass for the server's own.
        with contextlib.closing(self.store.connect(port=self.port)) as other:
            other.cursor().execute("RESET ALL")

    def settings_of_another_client(self):
        with contextlib.closing(self.store.connect(port=self.port)) as other:
            cursor = other.cursor()
            cursor.execute("SELECT pg_backend_pid(), name, setting FROM pg_settings")
            # PgBouncer itself leaves the last client's name for one that gives none.
            return [row for row in cursor.fetchall() if row[1] != "application_name"]

    def test_changes_arrive_and_no_setting_stays_behind(self):
        self.create(keyed=True)
        before = self.settings_of_another_client()
        changes = random_changes(5, 200)
        sink = self.open(batch_max_rows=50)
        apply(sink, [*changes, (10**6, None)])
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))
        self.assertEqual(self.settings_of_another_client(), before)

    def test_a_checkpoint_commits_and_no_setting_stays_behind(self):
        self.create()
        before = self.settings_of_another_client()
        sink = self.open(transactional=True)
        sink.append(id=1)
        end("commit", sink, prepare(sink))
        self.assertEqual((self.ids(), self.settings_of_another_client()), ([1], before))

    def test_a_bad_row_comes_back(self):
        self.create()
        sink = self.open()
        sink.append(id=1)
        sink.append(**self.store.bad_row(2))
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), sink.handed_back()), ([1], [self.store.bad_row(2)]))
