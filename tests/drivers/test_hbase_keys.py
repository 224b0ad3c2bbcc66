"""A row key names its own row in HBase, and nothing else."""

import random
import socket
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import quote_from_bytes, unquote_to_bytes

from tests.integration.proxy import nginx
from tests.support.processes import LOOPBACK

from .case import Case
from .library import FAILED, LOAD, OK, USAGE
from .stores.hbase import Gateway

_RESOURCES = b"schema regions scanner multiget exists version status namespaces rows".split()
_MARKS = b"* , / . .. % %2A %2f + ; ? # & = : \\ /d /d/1 ?e=b64".split()
_PIECES = [*_RESOURCES, *_MARKS, b"a", b"b", b" ", b"\0", b"\n", b"\xff", "订".encode()]

# With a path after the address, nginx decodes and tidies each path before it passes it on.
_DECODING_PROXY = """
    server {{
        listen 127.0.0.1:{port};
        client_max_body_size 200k;
        location / {{ proxy_pass http://127.0.0.1:{gateway}/; }}
    }}
"""


def awkward_keys(seed, count):
    """Each piece, the keys whose Base64 is a resource's name, and random joins."""
    chance = random.Random(seed)
    keys = {*_PIECES, *(bytes([byte]) for byte in range(256))}
    keys |= {urlsafe_b64decode(name + b"A" * (-len(name) % 4)) for name in _RESOURCES}
    keys |= {"订".encode() * 5461, b"k" * 32767, b"\xff" * 32767}
    while len(keys) < count:
        keys.add(b"".join(chance.choices(_PIECES, k=chance.randint(2, 4))))
    return keys


def misreadings(key):
    """The rows that a careless path would name in its place."""
    return {
        key[:-1],
        key + b"*",
        key.replace(b"+", b" "),
        key.decode(errors="replace").encode(),
        unquote_to_bytes(key),
        quote_from_bytes(key).encode(),
        urlsafe_b64encode(key),
        *(key.partition(mark)[0] for mark in _MARKS),
    }


class Keys(Case):
    def setUp(self):
        super().setUp()
        self.create(keyed=True)
        del self.options["family.id"]

    def keys(self):
        return set(self.store.cells(self.table))

    def delete_among_bystanders(self, doomed, status):
        """Returns those that came back. Every other row must be as it was."""
        near = {each for key in doomed for each in misreadings(key) if 0 < len(each) < 2**15}
        keys = doomed | near | set(self.store.cells(self.table))
        sink = self.open(schema="id VARBINARY, v INT", on_failure="continue")
        for key in sorted(keys):
            sink.append(id=key, v=1)
        self.assert_flushes(sink)
        self.assertEqual(self.keys(), keys)
        for key in sorted(doomed):
            sink.delete(id=key)
        self.assert_flushes(sink, status)
        kept = {urlsafe_b64decode(row["id"]) for row in sink.handed_back()}
        self.assertEqual(self.keys(), keys - doomed | kept)
        return kept, sink

    def halves(self, seed):
        """So that each key is a bystander once, too."""
        keys = sorted(awkward_keys(seed, 700))
        random.Random(seed).shuffle(keys)
        return set(keys[::2]), set(keys[1::2])

    def test_any_key_is_put_and_deleted_and_touches_no_other(self):
        for doomed in self.halves(1):
            self.assertEqual(self.delete_among_bystanders(doomed, OK)[0], set())

    def test_an_old_gateway_hands_back_the_deletes_that_it_would_misread(self):
        old = Gateway(self.store.stage, is_old=True)
        self.addCleanup(old.kill)
        self.options |= self.store.options_through(old.port, self.options)
        kept = set()
        for doomed in self.halves(2):
            came_back, sink = self.delete_among_bystanders(doomed, LOAD)
            kept |= came_back
            self.assertIn("must take keys in Base64", sink.seen(FAILED)[0].message)
        self.assertLessEqual({b"*", b"schema", b"\xff"}, kept)
        self.assertFalse({b"a", b"#", b"?", b" ", b"status", "订".encode() * 5461} & kept)

    def test_a_proxy_that_decodes_paths_leads_no_delete_astray(self):
        listener = socket.create_server((LOOPBACK, 0))
        port = listener.getsockname()[1]
        servers = _DECODING_PROXY.format(port=port, gateway=self.store.load_port)
        self.options |= self.store.options_through(port, self.options)
        with nginx.running(self.directory, servers, [listener]):
            kept = self.delete_among_bystanders(awkward_keys(3, 500), LOAD)[0]
        too_long_for_it = {key for key in kept if len(key) > 8000}
        self.assertEqual(kept - too_long_for_it, {urlsafe_b64decode("multiget")})

    def test_a_table_or_family_may_have_an_awkward_name(self):
        self.table = "default:namespaces"
        self.create(keyed=True, families=("a,b*", "a"))
        sink = self.open(table="namespaces")
        sink.append(id=1)
        sink.append(id=2)
        self.assert_flushes(sink)
        sink.delete(id=1)
        self.assert_flushes(sink)
        self.assertEqual(self.keys(), {b"2"})

    def test_keys_are_joined_as_text_in_the_order_of_the_option(self):
        schema = "v INT, f BOOLEAN, p DECIMAL(9,2), d DATE, t DATETIME, b VARBINARY, n BIGINT"
        sink = self.open(schema=schema, primary_key="n,f,p,d,t,b", key_delimiter="|")
        same = {"d": date(2024, 1, 2), "t": datetime(2024, 1, 2, 3, 4), "b": b"\xff|", "v": 1}
        sink.append(n=-5, f=True, p=Decimal("1.5"), **same)
        sink.append(n="007", f=0, p=Decimal("-0"), **same)
        self.assert_flushes(sink)
        end = b"|2024-01-02|2024-01-02 03:04:00|\xff|"
        self.assertEqual(self.keys(), {b"-5|true|1.50" + end, b"7|false|0.00" + end})

    def assert_only_the_first_loads(self, rows, key, **options):
        options |= {"primary_key": "a,b", "enable_upsert_delete": False}
        sink = self.open(**options)
        sink.append(a=rows[0][0], b=rows[0][1], v=1)
        for a, b, words in rows[1:]:
            self.assert_row_refused(
                words, lambda sink, a=a, b=b: sink.append(a=a, b=b, v=1), **options
            )
        self.assert_flushes(sink)
        self.assertEqual(self.keys(), {key})

    def test_a_key_that_another_row_could_have_is_refused(self):
        rows = [
            ("a", "_b__c"),
            ("a___b", "c", "holds the key_delimiter"),
            ("a", None, "one plain value"),
            ("a", "x" * 32765, "1 to 32767 bytes"),
            ("a_", "b__c", "holds the key_delimiter"),
        ]
        schema = "a STRING, b STRING, v INT"
        self.assert_only_the_first_loads(rows, b"a___b__c", schema=schema, key_delimiter="__")

    def test_without_a_delimiter_all_keys_but_one_have_one_width(self):
        loose = {"schema": "a INT, b INT, v INT", "primary_key": "a,b"}
        self.assert_refused(USAGE, "set key_delimiter", self.open, **loose)
        self.open(**loose | {"schema": "a DATE, b INT, v INT"})
        rows = [("12", 3), ("1", 23, "must fill its CHAR(2)")]
        self.assert_only_the_first_loads(rows, b"123", schema="a CHAR(2), b INT, v INT")

    def test_without_a_delimiter_the_key_of_any_width_may_come_first(self):
        rows = [(1, "23"), (12, "3", "must fill its CHAR(2)")]
        schema = "a INT, b CHAR(2), v INT"
        self.assert_only_the_first_loads(rows, b"123", schema=schema, key_delimiter="")

    def test_without_a_delimiter_a_time_has_whole_seconds(self):
        rows = [("2024-07-01 12:00:00", ".51"), ("2024-07-01 12:00:00.5", "1", "no fraction")]
        schema = "a DATETIME, b STRING, v INT"
        self.assert_only_the_first_loads(rows, b"2024-07-01 12:00:00.51", schema=schema)

    def test_an_empty_key_is_refused(self):
        schema = "id STRING, v INT"
        sink = self.open(schema=schema)
        sink.append(id="d", v=1)
        self.assert_row_refused("1 to 32767", lambda sink: sink.append(id="", v=1), schema=schema)
        self.assert_row_refused("1 to 32767", lambda sink: sink.delete(id=""), schema=schema)
        self.assert_flushes(sink)
        self.assertEqual(self.keys(), {b"d"})
        self.assert_counts(sink, loaded=1)
