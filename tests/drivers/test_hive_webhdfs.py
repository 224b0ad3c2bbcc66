"""What only a table on HDFS shows."""

import getpass

from tests.support.processes import LOOPBACK, free_ports

from .case import Case
from .library import DOUBTED, FAILED, LOAD, RETRIED


class WebHdfs(Case):
    def failure(self, **options):
        sink = self.open(max_retries=0, **options)
        sink.append(id=1)
        self.assert_flushes(sink, LOAD)
        return sink.seen(FAILED)[0].message

    def url(self, *ports):
        nodes = ",".join(f"{LOOPBACK}:{port}" for port in ports)
        return f"webhdfs://{nodes}/warehouse/{self.table}"

    def test_dead_and_standby_name_nodes_cost_no_retry(self):
        self.create()
        store = self.store
        sink = self.open(url=self.url(*free_ports(1), store.standby_port, store.load_port))
        sink.append(id=1)
        self.assert_flushes(sink)
        self.assertEqual((self.ids(), sink.count("retries")), ([1], 0))
        self.assertIn("StandbyException", self.failure(url=self.url(store.standby_port)))

    def test_a_wrong_parameter_is_not_retried_for_ever(self):
        self.create()
        sink = self.open(unknown_error_retry_ms=100, **{"query.replication": 9999})
        sink.append(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertIn("replication", sink.seen(FAILED)[0].message)

    def test_a_user_is_let_in_once_it_has_the_right(self):
        self.create()
        sink = self.open(user="guest")
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.seen(RETRIED)[0].cause, "access_denied")
        self.store.ask("PUT", self.table, "SETOWNER", owner="guest")
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])

    def test_a_quota_is_named(self):
        self.create()
        self.store.ask("PUT", self.table, "SETQUOTA", namespacequota=1)
        sink = self.open()
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.seen(RETRIED)[0].cause, "quota")

    def test_a_delegation_token_is_sent_and_never_shown(self):
        """Without Kerberos, HDFS ignores it."""
        answer = self.store.ask("GET", "", "GETDELEGATIONTOKEN", renewer=getpass.getuser())
        token = answer["Token"]["urlString"]
        self.table = token  # Which the server's complaint names.
        self.create(**{"query.delegation": token})
        message = self.failure(user="", name="t")
        self.assertRegex(message, r"Permission denied.*/warehouse/\*{20}")
        relay = self.relay()
        relay.plan += ["hold request"] * 2
        self.failure()
        self.assertIn(f"&delegation={token}".encode(), relay.renames.held_request)

    def test_data_nodes_may_be_fenced_off(self):
        self.create()
        self.assertIn("redirect_hosts", self.failure(redirect_hosts=f"{LOOPBACK}:1"))
        self.assertEqual(self.store.names(self.table), [])

    def test_a_rename_that_comes_late_stores_nothing(self):
        self.create()
        relay = self.relay()
        relay.plan += ["hold request"] * 2
        sink = self.open(max_retries=0)
        sink.append(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.seen(DOUBTED), [])
        self.assertIn(b"200 OK", relay.renames.deliver_held_request())
        self.assertEqual(self.store.names(self.table), [])

    def test_the_command_checks_the_way_to_the_table(self):
        self.create()
        for url, words in [
            (self.options["url"] + "/absent", "there is no directory"),
            (self.url(*free_ports(1)), "cannot connect"),
            (self.options["url"].replace("webhdfs", "swebhdfs"), "TLS"),
        ]:
            self.options["url"] = url
            ended = self.command("check")
            self.assertNotEqual(ended.returncode, 0)
            self.assertIn(words, ended.stderr)
