"""What is PostgreSQL's own; and ODBC with a driver that has no dialect here."""

import math
import os
import socket
import uuid
from datetime import date, datetime
from decimal import Decimal

from tests.support.processes import LOOPBACK

from .conformance import apply, outcome_of, random_changes
from .library import CONNECT, LOAD, USAGE
from .stores.sql import PASSWORD
from .test_sql import SqlCase


class PostgreSql(SqlCase):
    def test_arrays_documents_and_others_arrive_by_copy_and_by_value(self):
        row = {
            "id": 1,
            "words": ['a"b', "c\\", "NULL", None, "", "{,}\n"],
            "flags": [True, False],
            "doc": {"a": ["\t", 1, None]},
            "token": str(uuid.UUID(int=7)),
            "ratio": -math.inf,
            "big": Decimal("1" * 90),
        }
        columns = "words TEXT[], flags BOOL[], doc JSONB, token UUID, ratio REAL, big NUMERIC"
        for keyed in False, True:
            self.rename()
            self.create(keyed=keyed, columns=f"id INT {{key}}, {columns}")
            self.load([row])
            self.assertEqual(self.store.read(self.table), [row])

    def test_a_connection_whose_buffers_have_grown_is_not_kept(self):
        for keyed in False, True:
            self.rename()
            self.create(
                keyed=keyed, columns="id INT {key}, v TEXT, pid INT DEFAULT pg_backend_pid()"
            )
            sink = self.open()
            for key, size in enumerate([1, 1, 1_000_000, 1]):
                sink.append(id=key, v="x" * size)
                self.assert_flushes(sink)
            first, second, large, last = self.read("pid")
            self.assertEqual((first, second), (large, large))
            self.assertNotEqual(last, large)

    def test_a_table_called_excluded_takes_upserts(self):
        self.table = "excluded"
        self.create(keyed=True)
        self.load([{"id": 1, "v": "a"}, {"id": 1, "v": "b"}])
        self.assertEqual(self.read("id", "v"), [(1, "b")])

    def test_a_bad_value_or_a_triggers_own_error_costs_only_its_row(self):
        for keyed in False, True:
            self.rename()
            self.create(keyed=keyed, columns="id INT {key}, q TSQUERY")
            self.store.sql(
                f"CREATE FUNCTION f{self.table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                "ASSERT NEW.id <> 2; IF NEW.id = 3 THEN RAISE SQLSTATE 'U0001'; END IF; "
                f"RETURN NEW; END $$; CREATE TRIGGER g BEFORE INSERT ON {self.table} "
                f"FOR EACH ROW EXECUTE FUNCTION f{self.table}()"
            )
            sink = self.open(on_failure="continue")
            for key in range(1, 6):
                sink.append(id=key, q="a & &" if key == 4 else "a")
            self.assert_flushes(sink, LOAD)
            self.assertEqual(self.ids(), [1, 5])

    def test_a_row_that_a_policy_refuses_or_hides_comes_back(self):
        self.create(keyed=True, columns="id INT {key}, v TEXT")
        name = self.table
        self.store.sql(
            f"INSERT INTO {name} VALUES (1, 'old'); CREATE ROLE r{name}; "
            f"GRANT ALL ON {name} TO r{name}; ALTER TABLE {name} ENABLE ROW LEVEL SECURITY; "
            f"CREATE POLICY a ON {name} FOR SELECT USING (true); "
            f"CREATE POLICY b ON {name} FOR INSERT WITH CHECK (id <> 2)"
        )
        role = {"query.options": f"-c role=r{name}", "label_table": ""}
        sink = self.open(partial_update=True, on_failure="continue", **role)
        for key in 1, 2, 3:
            sink.append(id=key, v="new")
        self.assert_flushes(sink, LOAD)
        self.assertEqual([row["id"] for row in sink.handed_back()], [1, 2])
        self.assertEqual(self.read("id", "v"), [(1, "old"), (3, "new")])

    def test_a_domain_has_the_limits_of_its_type(self):
        name = self.table
        self.store.sql(
            f"CREATE DOMAIN a{name} AS NUMERIC(4,1) DEFAULT 7; CREATE DOMAIN b{name} AS a{name};"
            f"CREATE TYPE e{name} AS ENUM ('x')"
        )
        self.create(columns=f"id INT, v b{name}, many b{name}[], e e{name}")
        sink = self.load([{"id": 1, "many": [1.5], "e": "x"}])
        self.assert_row_refused(sink, "decimal places", id=2, v="0.25")
        self.assert_row_refused(sink, "decimal places", id=2, many=[0.25])
        for words, raw in [
            ("decimal places", '{"many":[0.25]}'),
            ("needs a JSON array", '{"many":1}'),
            ("cannot hold a NUL", '{"e":"x\\u0000y"}'),
        ]:
            self.assert_raw_refused(sink, words, raw)
        self.assert_flushes(sink)
        self.assertEqual(self.read("v", "e"), [(7, "x")])

    def test_a_column_that_is_always_an_identity_takes_no_value(self):
        self.create(columns="id INT GENERATED ALWAYS AS IDENTITY, v TEXT")
        self.assert_row_refused(self.load([{"v": "a"}]), "id", id=5)

    def test_columns_that_differ_only_in_case_are_refused(self):
        self.create(columns='id INT, "ID" INT')
        self.assert_refused(USAGE, "ID", self.open)

    def test_views_and_rules_are_not_bypassed(self):
        self.create()
        name = self.table
        self.store.sql(
            f"CREATE VIEW v{name} AS SELECT * FROM {name}; CREATE TABLE r{name} (id BIGINT);"
            f"CREATE RULE r AS ON INSERT TO r{name} DO INSTEAD INSERT INTO {name} VALUES (NEW.id)"
        )
        self.load([{"id": 1}], table=f"v{name}")
        self.load([{"id": 2}], table=f"r{name}")
        self.assertEqual(self.ids(), [1, 2])

    def test_a_deferred_constraint_costs_only_its_row(self):
        self.create(columns="id INT PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v TEXT")
        sink = self.open()
        for key in 1, 2, 3, 2, 4:
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), sink.handed_back()), ([1, 2, 3, 4], [{"id": 2}]))
        self.load([{"id": 1, "v": "a"}], enable_upsert_delete=True)
        self.assertEqual(self.read("id", "v")[0], (1, "a"))

    def test_only_a_bare_question_mark_is_a_marker(self):
        self.create(columns="id INT, v TEXT")
        text = "E'\\'?' || $a$?$b$?$a$ || $$?$$ || '''?' || ('{\"k\":1}'::jsonb ?? ?)"
        statement = f'INSERT INTO {self.table} AS "?" /* /* ? */ ? */ VALUES (?, -- ?\n{text})'
        self.load([{"id": 1, "v": "k"}], statement=statement)
        self.assertEqual(self.read("v"), [("'??$b$??'?true",)])
        self.assert_refused(USAGE, "syntax error", self.open, statement="INSRT ?, ?")

    def test_properties_reach_libpq_and_notices_nobody(self):
        self.create(columns="id INT, v TEXT DEFAULT current_setting('application_name')")
        self.options |= {"query.application_name": "it's \\ me", "columns": "id"}
        self.options["query.options"] = "-c client_min_messages=debug5"
        ended = self.command("load", input="id\n1\n")
        self.assertEqual((ended.stderr, self.read("v")), ("", [("it's \\ me",)]))
        self.assert_refused(USAGE, "nonsense", self.open, **{"query.nonsense": 1})

    def test_the_environment_does_not_outrank_the_url(self):
        self.create(columns="id INT")
        ended = self.command("load", input="id\n1\n", env=os.environ | {"PGHOSTADDR": "nonsense"})
        self.assertEqual((ended.stderr, self.ids()), ("", [1]))

    def test_a_server_that_prepares_nothing_is_refused_at_open(self):
        self.create()
        self.addCleanup(self.store.restart)
        self.addCleanup(self.store.kill)
        self.store.sql("CHECKPOINT")
        self.store.kill()
        self.store.restart("--max_prepared_transactions=0")
        self.assert_refused(USAGE, "max_prepared_transactions", self.open, transactional=True)


class ThroughOdbc(SqlCase):
    def create(self, **kinds):
        super().create(**kinds)
        url = f"odbc:Driver=PostgreSQL Unicode;Server={LOOPBACK};Port={self.store.load_port}"
        self.options |= {"url": url, "query.BoolsAsChar": 0, "label_table": "odbc_labels"}

    def test_values_are_checked_and_arrive(self):
        row = {
            "id": 2**63 - 1,
            "v": "é订😀",
            "price": Decimal("-0.01"),
            "ratio": 0.1,
            "flag": True,
            "day": date(2024, 2, 29),
            "at": datetime(2024, 1, 2, 3, 4, 5, 678_000),
            "b": b"\0\xff",
        }
        self.create(
            columns="id BIGINT, v VARCHAR(3), price NUMERIC(9,2), ratio FLOAT8, flag BOOL, "
            "day DATE, at TIMESTAMP(3), b BYTEA"
        )
        nulls = dict.fromkeys(row)
        sink = self.load([row, nulls], user="ann", password=PASSWORD)
        self.assert_row_refused(sink, "decimal places", price="0.001")
        self.assert_row_refused(sink, "characters", v="abcd")
        self.assert_row_refused(sink, "fraction", at="2024-01-02 03:04:05.0001")
        times = {name: row[name].isoformat() for name in ("day", "at")}
        self.assertEqual(self.store.read(self.table), [row | times, nulls])

    def test_the_last_change_wins_and_a_bad_row_comes_back(self):
        self.create(keyed=True)
        sink = self.open(on_failure="continue")
        changes = random_changes(4, 200)
        sink.append(**self.store.bad_row(99))
        apply(sink, changes)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), [self.store.bad_row(99)])
        self.assertEqual(self.read("id", "v"), outcome_of(changes))

    def url_for(self, port):
        url = self.options["url"].replace(str(self.store.load_port), str(port))
        return f"{url};SSLmode=disable"

    def test_a_reply_that_is_lost_or_never_comes_doubles_nothing(self):
        self.create()
        self.load([{"id": 0}])
        relay = self.store.relay()
        self.addCleanup(relay.close)
        for key, step in enumerate(["cut reply", "hold reply"], 1):
            relay.plan += [step]
            self.load([{"id": key}], url=self.url_for(relay.port), load_timeout_ms=1000)
        self.assertEqual((relay.plan, self.ids()), ([], [0, 1, 2]))

    def test_a_driver_that_blocks_is_left_behind(self):
        self.create()
        with socket.create_server((LOOPBACK, 0)) as silent:
            url = self.url_for(silent.getsockname()[1])
            sink = self.open(url=url, schema="id BIGINT", connect_timeout_ms=2**31 - 1)
            sink.append(id=1)
            sink.flush(0)
            with silent.accept()[0]:
                sink.close(0)
                self.assert_counts(sink, failed=1)
                sink.free()
            self.assert_refused(CONNECT, "in time", self.open, url=url, connect_timeout_ms=100)

    def test_a_name_in_two_schemas_needs_one(self):
        self.create()
        name = self.table
        self.store.sql(f"CREATE SCHEMA s{name}; CREATE TABLE s{name}.{name} (id INT)")
        self.load([{"id": 1}], table=f"s{name}.{name}")
        self.assertEqual(self.store.sql(f"SELECT id FROM s{name}.{name}"), [{"id": 1}])
        self.assert_refused(USAGE, "unknown_table", self.open, table="t%")
