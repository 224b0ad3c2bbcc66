"""A sink that is given only a metastore's address, a database and a table."""

import getpass
import json

from .case import Case
from .library import FAILED, LOAD, RETRIED, ROW, USAGE, WARNING
from .stores.hive import ESCAPED, PARQUET
from .stores.metastore import columns_of

_DAILY = {"schema": "id INT, v STRING, day DATE", "partition_by": "day"}
_ORC = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat"


def with_table(**members):
    return lambda definition: definition.update(members)


def with_storage(**members):
    return lambda definition: definition["sd"].update(members)


def with_properties(properties):
    return lambda definition: definition.setdefault("parameters", {}).update(properties)


def with_serde(properties):
    return lambda definition: definition["sd"]["serdeInfo"].update(parameters=properties)


def managed(definition):
    accurate = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "DO_NOT_UPDATE_STATS": "true"}
    definition.update(tableType="MANAGED_TABLE", parameters=accurate | {"owner's": "note"})


class TableCase(Case):
    def load(self, *rows, **options):
        sink = self.open(**options)
        for row in rows:
            sink.append(**row)
        self.assert_flushes(sink)
        return sink

    def text_of(self, directory):
        (file,) = self.store.path_of(directory).iterdir()
        return file.read_text()


class Tables(TableCase):
    def test_the_serde_is_the_metastores(self):
        row = {"id": 1, "v": "a", "tags": ["b", None], "m": {"k": "c"}}
        separators = {"field.delim": "|", "collection.delim": ",", "mapkey.delim": ":"}
        for edit, text in [
            (with_serde({"serialization.format": "1"}), "1\1a\1b\2\\N\1k\3c\n"),
            (with_serde({"serialization.format": "9"}), "1\ta\tb\2\\N\tk\3c\n"),
            (with_serde({"field.delim": "||", "serialization.format": "9"}), "1|a|b\2\\N|k\3c\n"),
            (with_serde(separators | {"serialization.null.format": "nil"}), "1|a|b,nil|k:c\n"),
            (with_properties(separators | {"serialization.null.format": ""}), "1|a|b,|k:c\n"),
            (with_serde({"colelction.delim": ",", "collection.delim": ","}), "1\1a\1b,\\N\1k\3c\n"),
            (with_serde({"escape.delim": "", "field.delim": "-"}), "1-a-b\2\\N-k\3c\n"),
        ]:
            with self.subTest(text):
                self.rename()
                schema = "id INT, v STRING, tags ARRAY<STRING>, m MAP<STRING,STRING>"
                self.create(schema=schema, edit=edit)
                self.load(row)
                self.assertEqual(self.text_of(self.table), text)
                self.assertEqual(self.store.read(self.table), [row])

    def test_text_is_escaped_or_refused_as_the_table_says(self):
        self.create(column_separator=",", **ESCAPED)
        self.load({"id": 1, "v": "a,b\n\\" * 20_000})
        self.assertEqual(self.read("v"), [("a,b\n\\" * 20_000,)])
        self.rename()
        self.create(column_separator=",")
        self.assert_row_refused("`v`", lambda sink: sink.append(id=1, v="a,b"))

    def test_no_row_is_taken_for_a_header_or_a_footer(self):
        counts = {"skip.header.line.count": "2", "skip.footer.line.count": "1"}
        self.create(**_DAILY, column_separator=",", edit=with_properties(counts))
        self.load({"id": 1, "v": "a", "day": "2024-07-01"})
        self.assertEqual(self.text_of(f"{self.table}/day=2024-07-01"), "id,v\nid,v\n1,a\nid,v\n")
        self.assertEqual(self.ids(), [1])

    def test_one_that_cannot_be_written_is_refused_at_open(self):
        parquet = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
        csv = {"serializationLib": "org.apache.hadoop.hive.serde2.OpenCSVSerde"}
        view = {"tableType": "VIRTUAL_VIEW", "parameters": {}, "viewOriginalText": "SELECT 1"}
        acid = {"transactional": "true", "transactional_properties": "insert_only"}
        for words, edit in [
            ("OrcInputFormat", with_storage(inputFormat=_ORC)),
            ("ParquetInputFormat", with_storage(inputFormat=parquet)),
            ("OpenCSVSerde", with_storage(serdeInfo=csv)),
            ("bucketed", with_storage(numBuckets=4, bucketCols=["id"])),
            ("VIRTUAL_VIEW", with_table(**view)),
            ("transactional=true", with_table(tableType="MANAGED_TABLE", parameters=acid)),
            ("storage_handler", with_properties({"storage_handler": "Iceberg"})),
            ("serialization.encoding=GBK", with_serde({"serialization.encoding": "GBK"})),
            ("timestamp.formats", with_serde({"timestamp.formats": "yyyy-dd-MM"})),
            ("set collection.delim", with_serde({"colelction.delim": ","})),
            ("one ASCII byte", with_serde({"field.delim": "x"})),
            ("`u`", with_storage(cols=columns_of("id INT, u UNIONTYPE<INT,STRING>"))),
        ]:
            with self.subTest(words):
                self.rename()
                self.create(edit=edit)
                self.assert_refused(USAGE, words, self.open)

    def test_a_location_that_cannot_be_written_is_refused_at_open(self):
        self.create()
        self.store.put(f"{self.table}/000000_0", PARQUET)
        self.assert_refused(USAGE, "000000_0 is a Parquet file", self.open)
        self.store.remove(f"{self.table}/000000_0")
        self.store.remove(self.table)
        self.assert_refused(USAGE, "there is no directory", self.open)

    def test_options_are_checked(self):
        self.create()
        self.assert_refused(USAGE, "there is no table shop.none", self.open, table="none")
        self.assert_refused(USAGE, f"no table default.{self.table}", self.open, database="")
        for key in "partition_by", "column_separator", "serde.escape.delim":
            self.assert_refused(
                USAGE, f"unset {key}", self.open, **{key: "|" if key != "partition_by" else "v"}
            )
        self.assert_refused(USAGE, "cannot honour the option password", self.open, password="x")
        self.assert_refused(USAGE, "or a path", self.open, url=self.options["url"] + "/shop")
        self.load({"id": 1}, database="SHOP", table=self.table.upper(), user=getpass.getuser())
        self.assertEqual(self.ids(), [1])

    def test_with_the_option_schema_the_first_load_asks(self):
        self.create(**_DAILY, column_separator=",")
        sink = self.open(schema="day DATE, v STRING, id INT")
        sink.append(id=1, v="a\1", day="2024-07-01")
        sink.append(id=2, v="a,b", day="2024-07-01")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "v", "day"), [(1, "a\1", "2024-07-01")])
        self.assertEqual([row["id"] for row in sink.handed_back()], [2])

    def test_a_managed_tables_constraints_hold(self):
        self.create(schema="id INT, v STRING", edit=managed)
        rule = {
            "catName": "hive",
            "table_db": "shop",
            "table_name": self.table,
            "enable_cstr": True,
        }
        on_id, on_v = rule | {"column_name": "id"}, rule | {"column_name": "v"}
        self.store.call("add_not_null_constraint", {"notNullConstraintCols": [on_id]})
        default = on_v | {"default_value": "CURRENT_USER()"}
        self.store.call("add_default_constraint", {"defaultConstraintCols": [default]})
        sink = self.load({"id": 1, "v": None})
        self.assert_refused(ROW, "`id`", sink.append, id=None, v="a")
        self.assert_refused(ROW, "`v`", sink.append, id=2)
        check = on_id | {"check_expression": "id > 0"}
        self.store.call("add_check_constraint", {"checkConstraintCols": [check]})
        self.assert_refused(USAGE, "CHECK (id > 0)", self.open)

    def test_a_managed_tables_statistics_no_longer_count_as_accurate(self):
        self.create(edit=managed)
        before = self.store.describe(self.table)
        self.assertIn("true", before["parameters"]["COLUMN_STATS_ACCURATE"])
        self.load({"id": 1})
        after = self.store.describe(self.table)
        self.assertNotIn("true", after["parameters"].get("COLUMN_STATS_ACCURATE", ""))
        self.assertEqual((after["sd"], after["parameters"]["owner's"]), (before["sd"], "note"))

        self.rename()
        self.create(**_DAILY, edit=managed)
        accurate = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "numRows": "0"}
        self.store.add_partition(self.table, ["2024-07-01"], with_properties(accurate))
        name = "get_partition_by_name", "shop", self.table, "day=2024-07-01"
        self.assertIn("true", self.store.call(*name)["parameters"]["COLUMN_STATS_ACCURATE"])
        self.load({"id": 1, "day": "2024-07-01"})
        claim = self.store.call(*name)["parameters"].get("COLUMN_STATS_ACCURATE", "")
        self.assertEqual(("true" in claim, self.ids()), (False, [1]))

    def test_on_hdfs(self):
        hdfs = self.store.start_hdfs()
        self.addCleanup(hdfs.kill)
        place = hdfs.place_of(self.table)
        nodes = place["url"].partition("/warehouse")[0].removeprefix("webhdfs://").split(",")
        listed = json.dumps([f"webhdfs://{node}" for node in nodes])
        reach = {"webhdfs_url": listed, "user": place["user"]}
        self.create(**_DAILY, edit=with_storage(location=hdfs.location_of(self.table)))
        elsewhere = {"2024-07-02": hdfs.location_of("else where"), "2024-07-03": self.directory}
        for day, location in elsewhere.items():
            self.store.add_partition(self.table, [day], with_storage(location=str(location)))
        self.assert_refused(USAGE, "set webhdfs_url", self.open)
        self.load(*({"id": key, "day": f"2024-07-0{key}"} for key in (1, 2, 3)), **reach)
        self.assertEqual(self.ids(), [1, 2, 3])
        self.assertEqual(hdfs.names(self.table), ["day=2024-07-01"])
        self.assertEqual(len(hdfs.names("else where")), 1)

        other_name = hdfs.location_of("other").replace("127.0.0.1", "localhost")
        self.store.add_partition(self.table, ["2024-07-04"], with_storage(location=other_name))
        sink = self.open(**reach)
        sink.append(id=4, day="2024-07-04")
        self.assert_flushes(sink, LOAD)
        self.assertIn("webhdfs_url is for 127.0.0.1", sink.seen(FAILED)[0].message)


class Partitions(TableCase):
    def test_any_text_names_one_that_is_registered(self):
        self.create(schema="Kind STRING, id INT, day DATE", partition_by="day, kind")
        all_ascii = "".join(map(chr, range(1, 128)))
        kinds = [all_ascii[:50], all_ascii[50:], "../../up", "a b+c", "%2F", "订😀", "a", "A"]
        rows = [{"day": "2024-07-01", "kind": kind, "id": key} for key, kind in enumerate(kinds)]
        sink = self.load(*rows)
        self.load(*rows)
        self.assertEqual(self.read("id", "kind"), sorted(2 * list(enumerate(kinds))))
        self.assertEqual(len(self.store.partitions(self.table)), len(kinds))
        self.assertEqual(sink.seen(WARNING), [])

    def test_one_that_was_dropped_is_registered_again(self):
        self.create(**_DAILY)
        sink = self.load({"id": 1, "day": "2024-07-01"})
        self.store.call("drop_partition", "shop", self.table, ["2024-07-01"], False)
        sink.append(id=2, day="2024-07-01")
        self.assert_flushes(sink)
        self.assertIn(2, self.ids())

    def test_one_has_its_own_location_and_serde(self):
        self.create(**_DAILY, column_separator="|")

        def own(definition):
            with_storage(location=f"file:{self.directory}")(definition)
            with_serde({"field.delim": ","})(definition)

        self.store.add_partition(self.table, ["2024-07-01"], own)
        sink = self.open()
        for key, (text, day) in enumerate([("a", 1), ("a,b", 1), ("a,b", 2)]):
            sink.append(id=key, v=text, day=f"2024-07-0{day}")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "v"), [(0, "a"), (2, "a,b")])
        self.assertEqual(sink.handed_back(), [{"id": 1, "v": "a,b", "day": "2024-07-01"}])
        self.assertEqual([file.read_text() for file in self.directory.iterdir()], ["0,a\n"])
        self.assertEqual(self.store.names(self.table), ["day=2024-07-02"])

    def test_one_that_cannot_be_written_fails_only_its_own_rows(self):
        self.create(**_DAILY)
        gone = self.directory / "gone"
        self.store.add_partition(self.table, ["2024-07-01"], with_storage(inputFormat=_ORC))
        swapped = with_storage(cols=columns_of("v STRING, id INT"))
        self.store.add_partition(self.table, ["2024-07-02"], swapped)
        self.store.add_partition(self.table, ["2024-07-03"], with_storage(location=f"file:{gone}"))
        gone.rmdir()
        self.store.make_directory(f"{self.table}/day=2024-07-04/delta_0000001_0000001")
        sink = self.open()
        for key in range(10):
            sink.append(id=key, day=f"2024-07-0{1 + key % 5}")
        self.assert_flushes(sink, LOAD)
        messages = " ".join(event.message for event in sink.seen(FAILED))
        for words in "OrcInputFormat", "CASCADE", "no directory", "transactional":
            self.assertIn(words, messages)
        self.assert_counts(sink, loaded=2, failed=8)
        self.assertNotIn("day=2024-07-04", self.store.partitions(self.table))
        gone.mkdir()
        self.assertEqual(self.ids(), [4, 9])


class Changes(TableCase):
    def test_rows_that_wait_follow_a_new_serde_and_location(self):
        self.create(schema="id INT, v STRING")
        sink = self.open()
        sink.append(id=1, v="a")
        sink.append(id=2, v="a,b")
        self.store.alter(self.table, with_serde({"field.delim": ","}))
        self.store.alter(self.table, with_storage(location=f"file:{self.directory}"))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), [{"id": 2, "v": "a,b"}])
        sink.acknowledge()
        self.assert_refused(ROW, "`v`", sink.append, id=3, v="a,b")
        sink.append(id=4, v="\1" * 70_000)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), [(1, "a"), (4, "\1" * 70_000)])
        self.assertEqual(self.store.names(self.table), [])

    def test_a_new_column_is_not_lost_in_an_older_partition(self):
        self.create(**_DAILY)
        sink = self.load({"id": 1, "day": "2024-07-01"})
        self.store.alter(self.table, with_storage(cols=columns_of("id BIGINT, v STRING, n INT")))
        sink.append(id=2, day="2024-07-01")
        self.assert_flushes(sink)
        sink.append(id=3, day="2024-07-01", n=7)
        sink.append(id=4, day="2024-07-02", n=7)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "n"), [(1, None), (2, None), (4, 7)])
        self.assertEqual([row["id"] for row in sink.handed_back()], [3])

    def test_a_replaced_column_gets_no_value_of_the_old_one(self):
        self.create(schema="id INT, a STRING, b STRING")
        sink = self.open()
        self.store.alter(self.table, with_storage(cols=columns_of("id INT, b STRING, c STRING")))
        for first in 0, 2:  # The sink knows of the change only the second time.
            sink.append(id=first, b="b")
            sink.append(id=first + 1, a="a")
            self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "b", "c"), [(0, "b", None), (2, "b", None)])
        self.assertEqual([row["a"] for row in sink.handed_back()], ["a", "a"])

    def test_rows_wait_while_the_table_is_not_text(self):
        self.create()
        sink = self.open()
        text = with_storage(inputFormat=self.store.describe(self.table)["sd"]["inputFormat"])
        self.store.alter(self.table, with_storage(inputFormat=_ORC))
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.seen(RETRIED)[0].cause, "unsupported_table")
        self.assertEqual(self.store.names(self.table), [])
        self.store.alter(self.table, text)
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])

    def test_a_spool_is_read_by_the_serde_that_it_was_written_for(self):
        self.create(**_DAILY, column_separator="|", **ESCAPED)
        dead = self.open(spool_dir=self.directory)
        dead.append(id=1, v="a|b\\", day="2024-07-01")
        dead.free()
        self.store.alter(self.table, with_serde({"field.delim": ","}))
        self.load(spool_dir=self.directory)
        self.assertEqual(self.read("id", "v", "day"), [(1, "a|b\\", "2024-07-01")])
