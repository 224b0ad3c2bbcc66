"""Each encoding into each type that suits it, in every shape of event, and 100 columns of them."""

import itertools
import json
import random
from datetime import datetime, timedelta

from .case import Case, envelope, send
from .job import Column, Number

SHAPES = ("flat", "envelope", "flat_with_schema", "envelope_with_schema")
ID = Column("id", "INT", key=True)
LAST_INSTANT = "9999-12-31T23:59:59Z"
PLACEHOLDER = "__debezium_unavailable_value"
IN_BASE64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
IN_STRUCTURES = [
    json.dumps({PLACEHOLDER: PLACEHOLDER}, separators=",:"),
    {PLACEHOLDER: PLACEHOLDER},
    [PLACEHOLDER],
    [IN_BASE64],
    ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"],
    list(PLACEHOLDER.encode()),
]

NOT_LOCAL = ["noon", "2024-02-29T01:02:03+02:00", "2024-02-29T01:02:03,5"]
AMBIGUOUS_MILLIS = [86400000000, 1209600000000, 31536000000001, 20035]

# A type, a hint, a value, what is stored in Europe/Paris, and values that must stop the job.
KINDS = [
    ("INT", "", -5, "-5", ["five", 2**31, Number("1.5"), "1.5"]),
    ("TINYINT", "", True, "1", [300]),
    ("SMALLINT", "", "-32768", "-32768", [2**15]),
    ("BIGINT", "", 2**63 - 1, str(2**63 - 1), [2**63, Number("1E-3")]),
    ("LARGEINT", "", -(2**100), str(-(2**100)), [2**127, -1]),
    ("FLOAT", "", Number("0.25"), "0.25", ["much"]),
    ("DECIMAL(9,2)", "", Number("-1.010"), "-1.01", [10**7]),
    ("CHAR(4)", "", "éé", "éé", ["ééé"]),
    ("BOOLEAN", "", True, "1", ["maybe"]),
    ("DECIMAL(38,2)", "", "123456789012345678901.25", "123456789012345678901.25", ["EtaH"]),
    ("DOUBLE", "", Number("1.5E3"), "1500.0", ["much"]),
    ("STRING", "", "it's \\N", "it's \\N", [PLACEHOLDER, IN_BASE64, *IN_STRUCTURES]),
    ("JSON", "", "[1]", "[1]", ["[1", PLACEHOLDER, *IN_STRUCTURES]),
    ("JSON", "", "12", "12", ["", "word", "1,2"]),
    ("JSON", "", "true", "true", []),
    ("JSON", "", "null", "null", []),
    ("JSON", "", '"12"', '"12"', []),
    ("JSON", "boolean", True, "true", ["x"]),
    ("STRING", "boolean", False, "false", [2]),
    ("DOUBLE", "boolean", True, "1.0", []),
    ("DATETIME", "", 253402300799999, "9999-12-31 23:59:59.999000", AMBIGUOUS_MILLIS),
    ("DATE", "", -1, "1969-12-31", [1000, 2932897, -719529, 2**40, "2024-01-01"]),
    ("DATETIME", "days", 1, "1970-01-02 00:00:00", []),
    ("STRING", "days", 1, "1970-01-02", []),
    ("BIGINT", "millis", -1, "-1", []),
    ("DATETIME", "", 2**41, "2039-09-07 15:47:35.552000", [253402300800000, "2024-01-01T00:00Z"]),
    ("DATE", "millis", -86400000, "1969-12-31", []),
    ("STRING", "micros", 1, "1970-01-01 00:00:00.000001", [253402300800000000]),
    ("DATETIME", "nanos", -2000, "1969-12-31 23:59:59.999998", [2**63 - 1, -(2**63)]),
    ("DATE", "zoned", "2024-06-30T22:00:00Z", "2024-07-01", ["infinity", 0, LAST_INSTANT]),
    ("DATETIME", "zoned", "2024-01-01T00:00:00Z", "2024-01-01 01:00:00", [LAST_INSTANT]),
    ("STRING", "zoned", "2024-01-01T00:00:00.5Z", "2024-01-01 01:00:00.500000", [LAST_INSTANT]),
    ("DATE", "local", "2024-02-29Z", "2024-02-29", ["2023-02-29Z"]),
    ("DATETIME", "local", "2024-02-29T01:02:03Z", "2024-02-29 01:02:03", NOT_LOCAL),
    ("STRING", "local", "2024-02-29Z", "2024-02-29", ["noon"]),
    ("STRING", "local", "2024-02-29T01:02:03.5Z", "2024-02-29 01:02:03.500000", []),
    ("STRING", "local", "01:02:03Z", "01:02:03", ["25:00:00Z"]),
    ("STRING", "time_millis", -3600001, "-01:00:00.001000", ["noon"]),
    ("STRING", "time_nanos", 36000000001000, "10:00:00.000001", []),
    ("BIGINT", "time_micros", 7, "7", []),
    ("LARGEINT", "uint64", -1, str(2**64 - 1), ["many"]),
    ("DECIMAL(20,0)", "uint64", -(2**63), str(2**63), []),
    ("VARBINARY", "", "AP8Q+w==", "00FF10FB", ["?", "00ff10fb", IN_BASE64]),
    ("VARBINARY", "base64", "-_8=", "FBFF", []),
    ("VARBINARY", "base64", "", "", []),
    ("VARBINARY", "hex", "00ff", "00FF", ["xy", PLACEHOLDER.encode().hex()]),
    ("VARBINARY", "hex", "", "", []),
    ("STRING", "base64", "AP8Q+w==", "AP8Q+w==", []),
]


def event(shape, row, is_delete=False):
    if "flat" in shape:
        payload = row | {"__deleted": "true" if is_delete else "false"}
    else:
        payload = envelope("d", before=row) if is_delete else envelope("c", after=row)
    return {"schema": {}, "payload": payload} if "schema" in shape else payload


class TestValues(Case):
    def hinted_job(self, columns, hints, shape, zone="Europe/Paris"):
        options = {f"cdc_hint.{name}": hint for name, hint in hints.items()}
        return self.job(columns, None, options | {"job_shape": shape, "timezone": zone})

    def test_a_hundred_columns_line_up(self):
        kinds = {f"c{i}": KINDS[i % len(KINDS)] for i in range(99)}
        hints = {name: kind[1] for name, kind in kinds.items()}
        given = {name: kind[2] for name, kind in kinds.items()}
        stored = {name: kind[3] for name, kind in kinds.items()}
        columns = [Column(name, kinds[name][0], required=i % 2) for i, name in enumerate(kinds)]
        columns.insert(50, ID)
        for shape in SHAPES:
            with self.subTest(shape):
                job = self.hinted_job(columns, hints, shape)
                for key in (1, 2):
                    send(job, event(shape, {"id": key} | dict(reversed(given.items()))))
                send(job, event(shape, {"id": 1}, is_delete=True))
                self.assertEqual(job.rows(), [stored | {"id": "2"}])

    def test_a_value_arrives_or_stops_the_job(self):
        for (kind, hint, good, stored, bad), required in itertools.product(KINDS, (False, True)):
            with self.subTest(kind=kind, hint=hint, required=required):
                job = self.hinted_job(
                    [ID, Column("v", kind, required=required)], {"v": hint}, "flat"
                )
                for value in bad + [None] * required:
                    self.assert_stops(job, {"id": 1, "v": value})
                send(job, {"id": 1, "v": good})
                send(job, {"id": 2, "v": good if required else None})
                self.assertEqual(
                    [row["v"] for row in job.rows()], [stored, stored if required else None]
                )

    def test_a_generated_column_sees_the_converted_value(self):
        for shape, required in (("flat", False), ("envelope", True)):
            with self.subTest(shape):
                columns = [Column(f"c{i}", k[0], required=required) for i, k in enumerate(KINDS)]
                hints = {each.name: kind[1] for each, kind in zip(columns, KINDS)}
                given = {each.name: kind[2] for each, kind in zip(columns, KINDS)}
                copies = [Column(f"g{each.name}", each.type, copies=each.name) for each in columns]
                job = self.hinted_job([ID, *columns, *copies], hints, shape)
                for key in (1, 2):
                    send(job, event(shape, {"id": key} | given))
                send(job, event(shape, {"id": 1}, is_delete=True))
                (row,) = job.rows()
                self.assertEqual([row[each.name] for each in copies], [kind[3] for kind in KINDS])

    def test_a_generated_column_may_read_one_that_is_left_out(self):
        columns = [ID, Column("a", "DECIMAL(9,2)"), Column("b", "INT", required=True, default="7")]
        columns += [Column("ga", "DECIMAL(9,2)", copies="a"), Column("gb", "INT", copies="b")]
        job = self.job(columns, None, {"job_shape": "flat", "columns": "id"})
        send(job, {"id": 1, "a": 1, "b": 1})
        self.assertEqual(job.rows(), [{"id": "1", "a": None, "b": "7", "ga": None, "gb": "7"}])

    def test_a_converted_key_is_deleted_by_its_old_image(self):
        for kind, hint, good, stored, _ in KINDS:
            if kind.startswith(("JSON", "FLOAT", "DOUBLE", "DECIMAL", "CHAR", "VARBINARY")):
                continue
            with self.subTest(kind=kind, hint=hint):
                job = self.hinted_job([Column("k", kind, key=True)], {"k": hint}, "envelope")
                send(job, envelope("u", before={"k": good}, after={"k": good}))
                self.assertEqual(job.rows(), [{"k": stored}])
                send(job, envelope("d", before={"k": good}))
                self.assertEqual(job.rows(), [])

    def test_random_counts_give_their_wall_clock(self):
        draw = random.Random(6)
        epoch, micro = datetime(1970, 1, 1), timedelta(microseconds=1)
        limits = [(moment - epoch) // micro for moment in (datetime.min, datetime.max)]
        for hint, per_milli in {"millis": 1, "micros": 1000, "nanos": 1000000}.items():
            options = {"job_shape": "flat", "cdc_hint.v": hint, "rounding": "true"}
            job = self.job([ID, Column("v", "DATETIME")], None, options)
            least, most = (limit * per_milli // 1000 for limit in limits)
            for key in range(300):
                count = draw.randint(max(least, 1 - 2**63), min(most, 2**63 - 2))
                count >>= draw.choice((0, 0, 10, 30))
                send(job, {"id": key, "v": count})
                expected = epoch + count * 1000 // per_milli * micro
                self.assertEqual(job.rows()[key]["v"], str(expected))

    def test_a_fixed_offset_west_of_utc(self):
        job = self.hinted_job([ID, Column("v", "DATETIME")], {"v": "zoned"}, "flat", "-03:30")
        send(job, {"id": 1, "v": "1970-01-01T00:00:00.25Z"})
        self.assertEqual(job.rows()[0]["v"], "1969-12-31 20:30:00.250000")

    def test_the_samples_values_tell_what_a_sink_would_assume(self):
        kinds = {"z": "DATETIME", "w": "DATETIME", "d": "DATE", "n": "TINYINT", "p": "DECIMAL(5,2)"}
        sample = {"id": 1, "z": "2024-01-01T00:00:00Z", "w": "2024-01-01 00:00:00", "n": True}
        sample |= {"d": "2024-01-01", "p": Number("1.5"), "__deleted": "false"}
        columns = [ID, *itertools.starmap(Column, kinds.items())]
        job = self.job(columns, sample, {"timezone": "+08:00", "cdc_hint.p": "decimal:2"})
        send(job, sample)
        self.assertEqual(
            list(job.rows()[0].values()),
            ["1", "2024-01-01 08:00:00", "2024-01-01 00:00:00", "2024-01-01", "1", "1.50"],
        )

    def test_the_sample_confirms_a_guess_and_shows_a_boolean(self):
        kinds = {"t": "DATETIME", "d": "DATE", "b": "VARBINARY", "s": "STRING", "j": "JSON"}
        sample = {"id": 1, "t": 1730479999000, "d": 20035, "b": "AQ==", "s": True, "j": False}
        job = self.job([ID, *map(Column, kinds, kinds.values())], sample | {"__deleted": "false"})
        self.assert_stops(job, sample | {"t": 86400000000})
        send(job, sample | {"t": 1209600000000, "d": 20000, "b": "AAAA"})
        self.assertEqual(
            list(job.rows()[0].values()),
            ["1", "2008-05-01 00:00:00", "2024-10-04", "000000", "true", "false"],
        )

    def test_an_integer_that_flat_json_may_change_stops_the_job(self):
        options = {"job_shape": "flat", "schema": "id INT NOT NULL, v JSON", "primary_key": "id"}
        job = self.job([ID, Column("v", "JSON")], None, options)
        for value in ({"n": 2**53 + 1}, '{"m": {"n": -18446744073709551615 , "o": 1}}'):
            self.assert_stops(job, {"id": 1, "v": value})
        harmless = '{"m": [9007199254740993], "n": 8999999999999999}'
        send(job, {"id": 1, "v": harmless})
        self.assertEqual(job.rows(), [{"id": "1", "v": harmless}])

    def test_an_ambiguous_key_deletes_nothing(self):
        job = self.hinted_job([Column("k", "DATETIME", key=True)], {}, "flat")
        self.assert_stops(job, {"k": 86400000000, "__deleted": "true"})

    def test_a_canal_message_stops_a_job_that_had_no_sample(self):
        job = self.hinted_job([ID, Column("v", "INT")], {}, "flat")
        self.assert_stops(job, {"id": 7, "data": [{"id": 1}], "isDdl": False, "type": "INSERT"})

    def test_a_marker_that_means_nothing_stops_the_job(self):
        job = self.hinted_job([ID], {}, "flat")
        for marker in ({"__deleted": "yes"}, {"__op": "t"}, {"__op": 2}):
            self.assert_stops(job, {"id": 1} | marker)
        send(job, {"id": 1, "__deleted": False})
        self.assertEqual(job.rows(), [{"id": "1"}])
        send(job, {"id": 1, "__deleted": True})
        self.assertEqual(job.rows(), [])
