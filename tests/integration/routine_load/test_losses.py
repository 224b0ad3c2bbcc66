"""A value that its column would change stops a job, unless it has rounding=true."""

import json
import random
from decimal import Decimal

from .case import Case, comparable, envelope, send
from .job import Column, Number

ID = Column("id", "INT", key=True)
MIDNIGHT = "2024-07-01 00:00:00"

# A type, a hint, values that fit and values that do not. Each has what is stored in Europe/Paris.
LOSSES = [
    (
        "DECIMAL(9,2)",
        "",
        {"1.2500": "1.25", "0E-9": "0.00", Number("1.2345E2"): "123.45", "1200e-4": "0.12"}
        | {"1.234E+1": "12.34", 100: "100.00"},
        {Number("-1.005"): "-1.01", "1E-3": "0.00", Number("1.23456E2"): "123.46"}
        | {"1230e-4": "0.12", "1." + "0" * 40 + "1": "1.00"},
    ),
    ("DECIMAL(38,0)", "", {"10.0": "10", 10**37 + 1: str(10**37 + 1)}, {Number("0.5"): "1"}),
    ("BOOLEAN", "", {True: "1", 0: "0", "1": "1", "FALSE": "0"}, {7: "1", -1: "1", "2": "1"}),
    ("FLOAT", "", {2**24: "16777216", Number("0.25"): "0.25"}, {2**24 + 1: "16777216"}),
    (
        "DOUBLE",
        "",
        {2**53: str(2**53), -(2**70): str(-(2**70)), 0: "0"}
        | {Number(text): text for text in ("0.1", "1.0E-300", "1.7976931348623157E308")},
        {2**53 + 1: str(2**53), str(-(2**53) - 1): str(-(2**53))},
    ),
    (
        "DATETIME",
        "nanos",
        {-1000: "1969-12-31 23:59:59.999999"},
        {-1: "1969-12-31 23:59:59.999999"},
    ),
    ("STRING", "nanos", {1000: "1970-01-01 00:00:00.000001"}, {999: "1970-01-01 00:00:00"}),
    ("STRING", "time_nanos", {1000: "00:00:00.000001"}, {1999: "00:00:00.000001"}),
    (
        "DATETIME",
        "zoned",
        {"2024-06-30T22:00:00.123456000Z": MIDNIGHT + ".123456"},
        {"2024-06-30T22:00:00.000000001Z": MIDNIGHT},
    ),
    (
        "DATETIME",
        "local",
        {"2024-07-01T00:00:00.000001Z": MIDNIGHT + ".000001"},
        {"2024-07-01T00:00:00.0000019Z": MIDNIGHT + ".000001"},
    ),
    ("STRING", "local", {"01:02:03.000000000Z": "01:02:03"}, {"01:02:03.00000001Z": "01:02:03"}),
    ("DATE", "millis", {-86400000: "1969-12-31"}, {-1: "1969-12-31", 1000: "1970-01-01"}),
    ("DATE", "micros", {86400 * 10**6: "1970-01-02"}, {1: "1970-01-01"}),
    ("DATE", "nanos", {86400 * 10**9: "1970-01-02"}, {1: "1970-01-01", 1000: "1970-01-01"}),
    (
        "DATE",
        "zoned",
        {"2024-06-30T22:00:00Z": "2024-07-01"},
        {"2024-07-01T00:00:00Z": "2024-07-01", "2024-06-30T22:00:00.5Z": "2024-07-01"},
    ),
    (
        "DATE",
        "local",
        {"2024-07-01Z": "2024-07-01", MIDNIGHT: "2024-07-01"},
        {"2024-07-01T00:00:01Z": "2024-07-01", MIDNIGHT + ".0000001": "2024-07-01"},
    ),
]

# The column c0 is for the first of them, and so on.
FITTING = {f"c{i}": next(iter(loss[2])) for i, loss in enumerate(LOSSES)}


class TestLosses(Case):
    def wide_job(self, required, more):
        columns = [Column(name, loss[0], required=required) for name, loss in zip(FITTING, LOSSES)]
        options = {f"cdc_hint.{name}": loss[1] for name, loss in zip(FITTING, LOSSES)}
        options |= {"job_shape": "flat", "timezone": "Europe/Paris"}
        return self.job([ID, *columns], None, options | more)

    def assert_stores(self, job, name, value, stored):
        send(job, FITTING | {"id": len(job.rows()), name: value})
        found, expected = comparable([job.rows()[-1], {name: stored}], job.columns)
        self.assertEqual(found[name], expected[name], value)

    def test_only_a_value_that_would_change_stops_the_job(self):
        for required in (False, True):
            job = self.wide_job(required, {})
            for name, (kind, hint, fitting, changed) in zip(FITTING, LOSSES):
                with self.subTest(kind=kind, hint=hint, required=required):
                    for value, stored in fitting.items():
                        self.assert_stores(job, name, value, stored)
                    for value in changed:
                        self.assert_stops(job, FITTING | {"id": 0, name: value})
            if not required:
                send(job, {"id": -1})

    def test_with_rounding_it_is_stored(self):
        for required in (False, True):
            job = self.wide_job(required, {"rounding": "true"})
            for name, (_, _, fitting, changed) in zip(FITTING, LOSSES):
                for value, stored in (fitting | changed).items():
                    self.assert_stores(job, name, value, stored)

    def test_a_number_that_would_become_zero_or_false_stops_the_job(self):
        kinds = {"f": "FLOAT", "d": "DOUBLE", "b": "BOOLEAN", "p": "DECIMAL(9,2)"}
        job = self.job([ID, *map(Column, kinds, kinds.values())], None, {"job_shape": "flat"})
        tiny = {"f": Number("1.0E-60"), "d": "1E-400", "b": Number("0.5"), "p": "1E-" + "9" * 20}
        for name, value in tiny.items():
            self.assert_stops(job, {"id": 1, name: value})
        send(job, {"id": 1, "f": Number("0.0"), "d": "0E-9", "b": False, "p": Number("0.000")})
        self.assertEqual(len(job.rows()), 1)

    def test_an_infinity_still_arrives(self):
        columns = [ID, Column("f", "FLOAT"), Column("d", "DOUBLE")]
        job = self.job(columns, None, {"job_shape": "envelope"})
        send(job, envelope("c", after={"id": 1, "f": "Infinity", "d": "-Infinity"}))
        self.assertEqual(job.rows(), [{"id": "1", "f": "inf", "d": "-inf"}])

    def test_a_long_number_in_a_document_stops_the_job(self):
        job = self.job([ID, Column("v", "JSON")], None, {"job_shape": "flat"})
        for number in ("0.123456789012345678", "-123456789.123456789", "1" * 21):
            self.assert_stops(job, {"id": 1, "v": number})
            self.assert_stops(job, {"id": 1, "v": {'é"': "\\", "n": [Number(number)]}})
        harmless = [2**64 - 1, 0.00012345678901234567, 1234567.8901234567, '"' + "1" * 30]
        send(job, {"id": 1, "v": harmless})
        send(job, {"id": 2, "v": "1.5" + "0" * 30})
        self.assertEqual([json.loads(row["v"]) for row in job.rows()], [harmless, 1.5])

    def test_random_decimals_stop_the_job_just_if_they_have_surplus_places(self):
        draw = random.Random(7)
        job = self.job([ID, Column("v", "DECIMAL(20,3)")], None, {"job_shape": "flat"})
        for key in range(200):
            whole, fraction = ("".join(draw.choices("0007", k=draw.randint(1, 5))) for _ in "wf")
            text = draw.choice(("", "-")) + str(int(whole)) + draw.choice(("", f".{fraction}"))
            text += draw.choice(("", f"E{draw.randint(-6, 6)}", f"e{draw.randint(-6, 6):+}"))
            row = {"id": key, "v": draw.choice((str, Number))(text)}
            if Decimal(text) * 1000 % 1:
                self.assert_stops(job, row)
            else:
                send(job, row)
                self.assertEqual(Decimal(job.rows()[-1]["v"]), Decimal(text))

    def test_a_delete_is_judged_by_its_keys_alone(self):
        columns = [Column("k", "DATE", key=True), Column("v", "DECIMAL(9,2)")]
        job = self.job(columns, None, {"job_shape": "envelope", "cdc_hint.k": "millis"})
        for key in (0, 86400000):
            send(job, envelope("c", after={"k": key, "v": 1}))
        self.assert_stops(job, envelope("d", before={"k": 1}))
        send(job, envelope("d", before={"k": 86400000, "v": "1.005"}))
        self.assertEqual(job.rows(), [{"k": "1970-01-01", "v": "1.00"}])
