"""A session's TLS and timeout, and the retries of a commit, on PostgreSQL, MariaDB and MySQL."""

from .library import AUTH, TIMEOUT
from .test_sql import SqlCase
from .test_sql_checkpoints import end, prepare


class Sessions(SqlCase):
    def test_tls_is_used_where_it_is_offered(self):
        self.create()
        self.load([{"id": 1}], user="tess")
        self.assert_refused(AUTH, "denied", self.open, user="tess", **{"query.sslmode": "disable"})

    def test_the_servers_limit_on_a_transaction_may_be_lifted(self):
        self.create(columns="id INT, v VARCHAR(20)")
        limit, expected = self.store.idle_limit
        self.options |= {
            "statement": f"INSERT INTO {self.table} VALUES (?, {limit})",
            "columns": "id",
            "load_timeout_ms": 50_000,
        }
        self.load([{"id": 1}])
        self.load([{"id": 2}], transaction_timeout_ms=40_000)
        self.load([{"id": 3}], transaction_timeout_ms=-1)
        self.assertEqual([text for (text,) in self.read("v")], expected)

    def test_a_commit_has_its_own_count_of_retries(self):
        self.create()
        relay = self.relay()
        for retries in 0, 1:
            sink = self.open(transactional=True, max_retries=0, max_commit_retries=retries)
            sink.append(id=retries)
            handle = prepare(sink)
            relay.plan += ["cut reply"]
            if retries == 0:
                self.assert_refused(
                    TIMEOUT, "call again", end, how="commit", sink=sink, handle=handle
                )
            end("commit", sink, handle)
        self.assertEqual((relay.plan, self.ids()), ([], [0, 1]))
