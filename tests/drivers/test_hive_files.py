"""A text table's files and partitions, in a directory and on HDFS alike."""

import base64
import json
import random
import time

from .case import Case
from .library import FAILED, LOAD, RETRIED, ROW, USAGE, WARNING
from .stores.hive import ESCAPED, PARQUET

_COLUMNS = "Kind STRING, id INT, day DATE"


class Partitions(Case):
    def setUp(self):
        super().setUp()
        self.create(schema=_COLUMNS, partition_by="day, kind")

    def statements(self, sink):
        return [event.message for event in sink.seen(WARNING) if event.cause == "new_partition"]

    def test_each_is_reported_once(self):
        sink = self.open(database="shop")
        for key in range(12):
            sink.append(id=key, day="2024-07-01", kind="ab"[key % 2])
            if key % 6 == 5:
                self.assert_flushes(sink)
        start = f"ALTER TABLE `shop`.`{self.table}` ADD IF NOT EXISTS PARTITION"
        self.assertEqual(
            self.statements(sink),
            [f"{start} (`day`='2024-07-01', `kind`='{kind}')" for kind in "ab"],
        )
        self.assertEqual(self.store.names(self.table), ["day=2024-07-01"])
        self.assertEqual(len(self.store.names(f"{self.table}/day=2024-07-01/kind=a")), 2)
        self.assertEqual(self.read("id", "kind"), [(key, "ab"[key % 2]) for key in range(12)])

    def test_any_text_names_one_within_the_table(self):
        all_ascii = "".join(map(chr, range(128)))
        kinds = [all_ascii[:50], all_ascii[50:], "..", "../../up", "/", "a b+c;d&e", "%2F", "订😀"]
        kinds += ["${env:HOME}", "');--", "\\N", "a", "A", "x" * 250]
        sink = self.open()
        for key, kind in enumerate(kinds):
            sink.append(id=key, day="2024-07-01", kind=kind)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "kind"), list(enumerate(kinds)))
        self.assertEqual(
            sorted(self.store.ask_hive(statement=text) for text in self.statements(sink)),
            sorted(
                f"day=2024-07-01/{name}"
                for name in self.store.names(f"{self.table}/day=2024-07-01")
            ),
        )

    def test_what_cannot_name_one_is_turned_away(self):
        sink = self.open()
        self.assert_refused(ROW, "`Kind`", sink.append, id=1, day="2024-07-01")
        kinds = ["", "__HIVE_DEFAULT_PARTITION__", "x" * 251, "/" * 84]
        for kind in kinds:
            self.assert_row_refused(
                "`Kind`", lambda sink, kind=kind: sink.append(id=1, day="2024-07-01", kind=kind)
            )
        for words, row in [
            ("`Kind`", '{"id":1,"day":"2024-07-01"}'),
            ("`day`", '{"id":1,"day":"..","kind":"a"}'),
        ]:
            self.assert_row_refused(words, lambda sink, row=row: sink.append_text("raw", row))
        self.assertEqual(self.store.names(self.table), [])

    def start_blocked_load(self, **options):
        """Its first partition is written, and a file is in the way of the second."""
        self.obstacle = f"{self.table}/day=2024-07-02"
        self.store.put(self.obstacle, "in the way")
        sink = self.open(**options)
        for key in range(9):
            sink.append(id=key, day=f"2024-07-0{1 + key % 3}", kind="a")
        self.assert_refused(ROW, "`Kind`", sink.append, id=9, day="2024-07-01", kind="")
        sink.flush(0)
        return sink

    def test_a_load_that_fails_half_way_hands_back_only_the_rest(self):
        sink = self.start_blocked_load(max_retries=1)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sorted(row["id"] for row in sink.handed_back()), [1, 2, 4, 5, 7, 8])
        self.assertEqual(self.store.names(self.table), ["day=2024-07-01", "day=2024-07-02"])
        self.store.remove(self.obstacle)
        self.assertEqual(self.ids(), [0, 3, 6])

    def test_the_next_sink_finishes_it_even_with_another_codec(self):
        dead = self.start_blocked_load(
            spool_dir=self.directory, retry_backoff_ms=60_000, max_retry_backoff_ms=60_000
        )
        self.until(lambda: dead.seen(RETRIED))
        dead.free()
        self.store.remove(self.obstacle)
        sink = self.open(spool_dir=self.directory, compress_codec="snappy")
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), list(range(9)))
        self.assertEqual(len(self.statements(sink)), 3)
        self.assert_counts(sink, loaded=9)

    def test_a_row_rejected_from_the_spool_stays_out_when_the_next_sink_finishes(self):
        first = self.open(spool_dir=self.directory, schema=f"{_COLUMNS}, v STRING")
        for key in range(10):
            day = f"2024-07-0{1 + key % 3}"
            first.append(id=key, day=day, kind="a", v="x" if key == 9 else None)
        first.free()
        obstacle = f"{self.table}/day=2024-07-02"
        self.store.put(obstacle, "in the way")
        slow = {"retry_backoff_ms": 60_000, "max_retry_backoff_ms": 60_000}
        dead = self.open(spool_dir=self.directory, **slow)
        self.until(lambda: dead.count("retries") > 0)
        dead.free()
        self.store.remove(obstacle)
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), list(range(9)))
        self.assertEqual([row["id"] for row in sink.handed_back(FAILED)], [9])
        self.assert_counts(sink, loaded=9, failed=1)

    def test_rows_come_back_as_they_were_appended(self):
        self.store.put(f"{self.table}/day=2024-07-01", "in the way")
        letters = self.directory / "letters"
        raw = ' {"kind":"b", "ID":"2","day":"2024-07-01"}'
        row = {"Kind": "a/=%é", "day": "2024-07-01"}
        polled, logged = (
            self.open(max_retries=0),
            self.open(max_retries=0, dead_letter_path=letters),
        )
        for sink in polled, logged:
            sink.append(**row)
            sink.append_text("raw", raw)
            self.assert_flushes(sink, LOAD)
        self.assertEqual(polled.handed_back(), [row, json.loads(raw)])
        first, second = map(json.loads, letters.read_text(encoding="utf-8").splitlines())
        self.assertEqual((first["row"], second["raw"]), (row, raw))


class Spool(Case):
    def test_rows_follow_the_new_format(self):
        self.create(schema="id INT, v STRING, tags ARRAY<STRING>", column_separator=",")
        dead = self.open(spool_dir=self.directory, column_separator="|", **ESCAPED)
        dead.append(id=1, v="a|b\\", tags=["x", None])
        dead.append(id=2, v="a,b")
        dead.append_text("raw", '{"id":3}')
        dead.free()
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink, LOAD)
        rows = [(1, "a|b\\", ["x", None]), (3, None, None)]
        self.assertEqual(self.read("id", "v", "tags"), rows)
        (event,) = sink.seen(FAILED)
        self.assertEqual((event.cause, event.rows), ("bad_rows", [{"id": 2, "v": "a,b"}]))

    def test_partitioned_rows_follow_a_wider_schema(self):
        self.create(schema="id INT, a INT, b INT, part INT", partition_by="part")
        dead = self.open(spool_dir=self.directory, schema="id INT, part INT")
        dead.append(id=1, part=2)
        dead.free()
        self.assert_flushes(self.open(spool_dir=self.directory))
        self.assertEqual(self.read("id", "a", "part"), [(1, None, "2")])

    def test_a_spool_of_version_1_opens_whole(self):
        columns = "v STRING, tags ARRAY<STRING>, price DECIMAL(9,2), at TIMESTAMP, data BINARY"
        self.create(schema=f"id INT, {columns}, day DATE", partition_by="day", **ESCAPED)
        sink = self.open(spool_dir=self.unpack_sample("spool_1_hive"))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(
            self.read("id", "v", "day"),
            [(1, "é\n", "2024-07-01"), (2, None, "2024-07-02"), (3, None, "2024-07-01")],
        )
        tags, price, at, data = self.read("tags", "price", "at", "data")[0]
        self.assertEqual(
            (tags, float(price), at, data), (["a", None], 4.5, "2024-01-02 03:04:05", "AP8=")
        )
        bad = {"id": 4, "v": "\\N", "tags": [""], "day": "2024-07-01"}
        self.assertEqual(sink.handed_back(), [bad])
        self.assert_counts(sink, loaded=3, failed=1)


class OtherFormats(Case):
    def put(self, path, text):
        """Makes a directory if the text is None."""
        directory = f"{self.table}/{path}".rpartition("/")[0]
        self.store.make_directory(directory if text is not None else f"{self.table}/{path}")
        if text is not None:
            self.store.put(f"{self.table}/{path}", text)

    def test_their_tables_are_refused_even_by_a_dry_run(self):
        for words, path, text in [
            ("Parquet", "part-00000.snappy.parquet", "x"),
            ("Parquet", "000000_0", PARQUET),
            ("Parquet", "day=2024-06-01/kind=a/000000_0", PARQUET),
            ("ORC", "000000_0", "ORC\n\0\0ORC\x17"),
            ("Avro", "000000_0", "Obj\1\4\x16avro.schema"),
            ("SequenceFile", "000000_0", "SEQ\6\x22org.apache.hadoop.io.BytesWritable"),
            ("transactional", "delta_0000001_0000001_0000", None),
            ("transactional", "day=2024-06-01/kind=a/base_0000005", None),
            ("Delta Lake", "_delta_log", None),
        ]:
            with self.subTest(path):
                self.rename()
                self.create(schema=_COLUMNS, partition_by="day, kind")
                self.put(path, text)
                self.assert_refused(USAGE, words, self.open, dry_run=True)
                ended = self.command("load", input="id,day,kind\n1,2024-07-01,a\n")
                self.assertNotEqual(ended.returncode, 0)
                self.assertIn(words, ended.stderr)
                self.assertEqual(self.store.names(self.table), [path.split("/")[0]])

    def test_a_partition_of_one_fails_only_its_own_rows(self):
        self.create(schema=_COLUMNS, partition_by="day, kind")
        sink = self.open()
        sink.append(id=0, day="2024-07-01", kind="a")
        self.assert_flushes(sink)
        self.put("day=2024-07-01/kind=b/000000_0", PARQUET)
        for key in range(1, 5):
            sink.append(id=key, day="2024-07-01", kind="ab"[key % 2])
        self.assert_flushes(sink, LOAD)
        self.assertEqual([row["id"] for row in sink.handed_back()], [1, 3])
        self.assertIn("is a Parquet file", sink.seen(FAILED)[0].message)
        self.store.remove(f"{self.table}/day=2024-07-01/kind=b/000000_0")
        self.assertEqual(self.ids(), [0, 2, 4])

    def test_text_that_starts_like_one_is_still_text(self):
        self.create(schema="v STRING, id INT")
        for key, text in enumerate(["ORCHID\1ORC\n", "PAR1\n", "Obj\1\n", "SEQUEL\n"]):
            self.put(f"00000{key}_0", text)
        self.put("_SUCCESS", "x")
        sink = self.open()
        sink.append(id=1)
        self.assert_flushes(sink)


class Files(Case):
    def test_each_codec_is_read_by_hadoop(self):
        chance = random.Random(1)
        texts = ["", "tea " * 50_000, base64.b85encode(chance.randbytes(200_000)).decode()]
        texts += [f"row {key}" for key in range(20_000)]
        for codec, suffix in ("NONE", ""), ("Snappy", ".snappy"), ("lzo", ".lzo"):
            self.rename()
            self.create(compress_codec=codec, label_prefix="_")
            sink = self.open()
            for key, text in enumerate(texts):
                sink.append(id=key, v=text)
            self.assert_flushes(sink)
            (name,) = self.store.names(self.table)
            self.assertRegex(name, rf"^part-_[0-9a-f]{{32}}_1{suffix}$")
            self.assertTrue(self.read("id", "v") == list(enumerate(texts)))

    def test_no_row_is_taken_for_a_header_or_a_footer(self):
        counts = {"serde.skip.header.line.count": "1", "serde.skip.footer.line.count": "2"}
        self.create(compress_codec="snappy", **counts)
        sink = self.open()
        for key in range(20_000):
            sink.append(id=key)
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), list(range(20_000)))

    def test_only_old_stages_are_swept(self):
        self.create()
        long_ago_ms = int(time.time() - 2 * 86400) * 1000
        for name in ".srload-old_1", ".srload-new_1", ".hive-staging":
            self.store.make_directory(f"{self.table}/{name}")
            self.store.put(f"{self.table}/{name}/.1", "half a li")
            if "new" not in name:
                self.store.make_directory(f"{self.table}/{name}", long_ago_ms)
        sink = self.open()
        sink.append(id=1)
        self.assert_flushes(sink)
        self.assertEqual(self.store.names(self.table)[:-1], [".hive-staging", ".srload-new_1"])
        self.assertEqual(self.ids(), [1])

    def test_a_table_that_is_gone_is_not_made(self):
        self.create()
        self.store.make_directory(f"{self.table}/sub dir")
        sink = self.open(**self.store.place_of(f"{self.table}/sub dir"))
        self.store.remove(f"{self.table}/sub dir")
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.seen(RETRIED)[0].cause, "unknown_table")
        self.assertEqual(self.store.names(self.table), [])
        self.store.make_directory(f"{self.table}/sub dir")
        self.assert_flushes(sink)
        self.assertEqual(len(self.store.names(f"{self.table}/sub dir")), 1)
