"""The cases of the client-side route. Each gives its rows, or is refused, or stops the job."""

from pathlib import Path

from tests.support import walk

from .case import BAD_INPUT, USAGE, Case, command, comparable
from .job import Column, Job, RejectedError, parse_json
from .statement import Statement

LINES = (Path(__file__).parent.parent / "debezium_cases.jsonl").read_text("utf-8")
CASES = {case["name"]: case for case in map(parse_json, LINES.splitlines())}
JOB_ZONES = ("UTC", "Asia/Shanghai", "America/Los_Angeles", "+05:45")

# The generator refuses these, with this cure.
REFUSED = {
    "update_moves_target_key": (USAGE, "give the table the source's key"),
    "decimal_precise_with_schema": (USAGE, "decimal.handling.mode=string"),
    "decimal_hint_uses_source_scale": (USAGE, "decimal.handling.mode=string"),
    "variable_scale_decimal": (USAGE, "decimal.handling.mode=string"),
    "bigint_signed_and_unsigned": (USAGE, "bigint.unsigned.handling.mode=long"),
    "booleans_bits_bytes_json_enum_set": (USAGE, "leave it out of the option columns"),
    "micros_without_hint": (BAD_INPUT, "days, millis, micros or nanos"),
    "postgres_timestamp_infinity": (BAD_INPUT, "outside the years"),
    "base64_decimal_without_hint": (BAD_INPUT, "is not a number"),
    "unknown_operation": (BAD_INPUT, "no known operation"),
    "canal_insert": (USAGE, "a Canal message"),
    "maxwell_insert": (USAGE, "a Maxwell message"),
    "arrays_of_dates": (USAGE, "the items of an array"),
}

# A sink takes these events, but they stop a job. Without them it has the other rows.
STOPS = {
    "control_messages_are_skipped": ([0, 1, 3, 4, 5], []),  # They hold no row.
    "flat_with_schema_connect_types_and_null_default": ([1], []),  # A tombstone in a wrapper.
    "schema_changes_midstream_and_beats_hint": ([1, 2], ["2", "3"]),  # The unit changes.
    "isostring_mode_is_not_shifted": ([1], ["2"]),  # The shape changes.
    "zoned_history_offsets_and_fractions": ([3], ["4"]),  # An offset other than Z.
}

# The first event is the sample, but for these.
SAMPLES = {
    "update_moves_target_key": 1,
    "canal_insert": 1,
    "control_messages_are_skipped": 2,
    "zero_dates_arrive_as_null_or_epoch": 1,
}

# Their rows have no marker, so the user must vouch that no delete is lost.
SHAPES = {
    "flat_numeric_op_and_no_marker": "flat",
    "schema_changes_midstream_and_beats_hint": "flat_with_schema",
    "isostring_mode_is_not_shifted": "flat_with_schema",
    "decimal_precise_with_schema": "flat_with_schema",
    "booleans_bits_bytes_json_enum_set": "flat_with_schema",
}


def inputs(case):
    options = {f"cdc_hint.{name}": hint for name, hint in case.get("hints", {}).items()}
    options["timezone"] = case["timezone"]
    if case.get("rounding"):
        options["rounding"] = "true"
    if case["name"] in SHAPES:
        options["job_shape"] = SHAPES[case["name"]]
    columns = [Column(**column) for column in case["table"]]
    return columns, case["events"][SAMPLES.get(case["name"], 0)], options


def play(job, events):
    """Returns the places of the events that the job rejects."""
    rejected = []
    for place, event in enumerate(events):
        try:
            job.apply(event)
        except RejectedError:
            rejected.append(place)
    return rejected


class TestCases(Case):
    def assert_rows(self, job, rows):
        self.assertCountEqual(comparable(job.rows(), job.columns), comparable(rows, job.columns))

    def test_each_case_in_each_job_zone(self):
        self.assertLessEqual({*REFUSED, *STOPS, *SAMPLES, *SHAPES}, set(CASES))
        for name in CASES.keys() - REFUSED.keys():
            columns, sample, options = inputs(CASES[name])
            for zone in JOB_ZONES:
                with self.subTest(name, zone=zone):
                    job = self.job(columns, sample, options | {"job_property.timezone": zone})
                    self.assertEqual(job.zone, zone)
                    self.assert_outcome(CASES[name], job)

    def assert_outcome(self, case, job):
        rejected = play(job, case["events"])
        if "expect_error" in case:
            self.assertEqual(rejected, [len(case["events"]) - 1])
        else:
            stops, missing = STOPS.get(case["name"], ([], []))
            self.assertEqual(rejected, stops)
            self.assert_rows(job, [row for row in case["expect"] if row["id"] not in missing])

    def test_the_refusals(self):
        for name, (code, cure) in REFUSED.items():
            with self.subTest(name):
                self.assert_refused(command(*inputs(CASES[name])), code, cure)

    def test_what_a_sample_would_have_shown_stops_the_job(self):
        for name, shape in {
            "update_moves_target_key": "envelope",
            "micros_without_hint": "flat",
            "postgres_timestamp_infinity": "envelope",
            "base64_decimal_without_hint": "flat",
            "unknown_operation": "envelope",
        }.items():
            with self.subTest(name):
                columns, _, options = inputs(CASES[name])
                job = self.job(columns, None, options | {"job_shape": shape})
                events = CASES[name]["events"]
                self.assertEqual(play(job, events), [len(events) - 1])

    def test_the_cure_of_leaving_a_column_out(self):
        for name, unwanted in {
            "booleans_bits_bytes_json_enum_set": "mask",
            "bigint_signed_and_unsigned": "p",
        }.items():
            with self.subTest(name):
                columns, sample, options = inputs(CASES[name])
                options.pop(f"cdc_hint.{unwanted}", None)
                options["columns"] = ",".join(c.name for c in columns if c.name != unwanted)
                job = self.job(columns, sample, options)
                self.assertEqual(play(job, CASES[name]["events"]), [])
                self.assert_rows(job, [row | {unwanted: None} for row in CASES[name]["expect"]])

    def test_the_model_would_notice_an_expression_that_reads_the_job_zone(self):
        days = []
        for zone in ("UTC", "America/Los_Angeles"):
            statement = Statement(
                "CREATE ROUTINE LOAD d.j ON t COLUMNS (n, v = from_unixtime(CAST(n AS INT) * 86400)"
                f", __op = 0) PROPERTIES ('jsonpaths' = '[\"$.n\"]', 'timezone' = '{zone}', "
                "'max_filter_ratio' = '0') FROM KAFKA ('kafka_topic' = 't');"
            )
            job = Job(statement, [Column("v", "DATE", key=True)])
            job.apply({"n": "1"})
            days += job.rows()
        self.assertEqual(days, [{"v": "1970-01-02"}, {"v": "1970-01-01"}])

    def test_the_walk_of_the_manual(self):
        types = {"placed": "DATETIME", "due": "DATE", "paid": "DATETIME"}
        columns = [Column("id", "BIGINT", key=True), *map(Column, types, types.values())]
        event = parse_json(walk.EVENT)
        for zone in JOB_ZONES:
            options = {"timezone": "Asia/Shanghai", "job_property.timezone": zone}
            job = self.job(columns, event, options)
            job.apply(event)
            self.assertEqual([list(row.values()) for row in job.rows()], [walk.ROW])
