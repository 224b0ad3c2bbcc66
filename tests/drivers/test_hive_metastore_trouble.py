"""A metastore that is down, is cut off, or answers with nonsense."""

import contextlib
import socket
import struct
import threading
import time

from tests.support.processes import LOOPBACK, free_ports

from .case import Case
from .library import CONNECT, LOAD, RETRIED
from .servers.relay import Relay

_ADD = b"add_partitions_req"
_REPLY = b"\x80\x01\x00\x02" + struct.pack(">i", 13) + b"get_table_req" + struct.pack(">i", 1)


class Registering(Case):
    def setUp(self):
        super().setUp()
        self.create(schema="id INT, part INT", partition_by="part")

    def relay(self):
        relay = Relay(self.store.port, _ADD)
        self.addCleanup(relay.close)
        self.options["url"] = f"thrift://{LOOPBACK}:{relay.port}"
        return relay

    def test_it_is_safe_when_requests_and_replies_are_cut(self):
        relay = self.relay()
        relay.plan += ["cut reply", "cut request", "pass", "hold request", "cut reply"]
        sink = self.open()
        for key in range(12):
            sink.append(id=key, part=key % 4)
        self.assert_flushes(sink)
        relay.deliver_held_request()
        self.assertEqual((relay.plan, self.ids()), ([], list(range(12))))
        self.assert_counts(sink, loaded=12)

    def test_rows_fail_and_are_not_stored_if_it_never_gets_through(self):
        self.relay().plan += ["cut reply"]
        sink = self.open(max_retries=0)
        sink.append(id=1, part=1)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((sink.handed_back(), self.ids()), ([{"id": 1, "part": 1}], []))

    def test_a_sink_is_freed_at_once_while_it_waits_and_the_next_goes_on(self):
        relay = self.relay()
        relay.plan += ["hold reply"]
        dead = self.open(spool_dir=self.directory, connect_timeout_ms=600_000)
        dead.append(id=1, part=1)
        dead.flush(0)
        self.assertTrue(relay.is_holding.wait(60))
        start = time.monotonic()
        dead.free()
        self.assertLess(time.monotonic() - start, 30)
        self.assert_flushes(self.open(spool_dir=self.directory))
        self.assertEqual(self.ids(), [1])

    def test_several_sinks_add_the_same_partitions(self):
        sinks = [self.open() for _ in range(3)]
        for key in range(12):
            sinks[key // 4].append(id=key, part=key % 4)
        for sink in sinks:
            sink.flush(0)
        for sink in sinks:
            self.assert_flushes(sink)
        self.assertEqual(self.ids(), list(range(12)))

    def test_a_metastore_that_is_down_is_passed_over(self):
        closed = f"thrift://{LOOPBACK}:{free_ports(1)[0]}"
        self.assert_refused(CONNECT, "the metastore", self.open, url=closed)
        sink = self.open(url=f"{closed},{self.options['url']}")
        sink.append(id=1, part=1)
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])

    def test_rows_wait_for_a_metastore_that_is_killed(self):
        sink = self.open()
        self.store.kill()
        try:
            sink.append(id=1, part=1)
            sink.flush(0)
            self.until(lambda: sink.seen(RETRIED))
        finally:
            self.store.restart()
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])

    def test_each_allocation_fails_in_turn_with_a_partition(self):
        self.rename()
        self.create(schema="id BIGINT, v STRING", partition_by="v")
        self.options["retry_backoff_ms"] = 0
        ended = self.run_program("tests/drivers/starve", "23", *self.settings())
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        rounds = [line.split() for line in ended.stdout.splitlines()]
        self.assertEqual(len(self.ids()), sum(int(loaded) for _, _, loaded, *_ in rounds))
        self.assertTrue(all(accepted == loaded for _, accepted, loaded, *_ in rounds))


class Nonsense(Case):
    def serve(self, reply):
        """Answers one connection, and keeps that open until its client leaves."""
        listener = socket.create_server((LOOPBACK, 0))
        self.addCleanup(listener.close)

        def answer():
            with contextlib.suppress(OSError), listener.accept()[0] as client:
                client.settimeout(60)
                client.sendall(reply)
                while client.recv(4096):
                    pass

        threading.Thread(target=answer, daemon=True).start()
        return f"thrift://{LOOPBACK}:{listener.getsockname()[1]}"

    def test_each_ends_in_one_message(self):
        largest = struct.pack(">i", 2**31 - 1)
        for words, reply in [
            ("no answer in time", b""),
            ("no answer in time", _REPLY + b"\x0c\0\0"),
            ("plain binary protocol", b"HTTP/1.1 400 Bad Request\r\n\r\n"),
            ("plain binary protocol", _REPLY + b"\x0c\0\0" * 100_000),
            ("plain binary protocol", _REPLY + b"\x0b\0\0\xff\xff\xff\xff"),
            ("plain binary protocol", _REPLY + b"\x0f\0\0\x63\0\0\0\1"),
            ("plain binary protocol", _REPLY + b"\x02\0\1\0" * 100),
            ("larger than the limit", _REPLY[:4] + largest),
            ("larger than the limit", _REPLY + b"\x0b\0\0" + largest),
            ("larger than the limit", _REPLY + b"\x0d\0\0\x0b\x0b" + largest),
            ("not one of Hive's metastore", _REPLY + b"\x08\0\0\0\0\0\1\0"),
        ]:
            with self.subTest(words, reply=reply[:40]):
                wait_ms = 100 if "in time" in words else 30_000
                self.options = {"url": self.serve(reply), "table": "t"}
                ended = self.command("check", "-o", f"connect_timeout_ms={wait_ms}")
                (line,) = (ended.stdout + ended.stderr).splitlines()
                self.assertIn(words, line)
                self.assertGreater(ended.returncode, 0)
