"""The fast path, which reads a list's rows in runs, stores what the general path does."""

import json
import random
import sys
import threading
import types
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

import srload

from .case import Case, keys

COLUMNS = "n LARGEINT, x DOUBLE, b BOOLEAN, s STRING, digits STRING, day DATE, at DATETIME"
ZONES = [None, timezone.utc, timezone(timedelta(hours=-3)), ZoneInfo("Asia/Shanghai")]

# Each range has one size in UTF-8, and the last that a text draws from sets the width of its str.
ALPHABETS = [(0, 0x7F), (0x80, 0xFF), (0x100, 0x7FF), (0x800, 0xD7FF), (0xE000, 0xFFFF)]
ALPHABETS.append((0x10000, 0x10FFFF))


def any_text(draw):
    ranges = draw.sample(ALPHABETS, draw.randint(1, 3))
    picked = draw.choices(ranges, k=draw.randrange(70))
    return "".join(chr(draw.choice([*ends, draw.randint(*ends)])) for ends in picked)


def any_decimal(draw):
    digits = draw.randrange(10 ** draw.randrange(23))
    return Decimal(f"{draw.choice('+-')}{digits}E{draw.randint(-28, 2)}")


def any_row(draw):
    at = datetime(1, 1, 2) + timedelta(days=draw.randrange(3652050), seconds=86400 * draw.random())
    return {
        "n": draw.choice([1, -1]) * (2 ** draw.randrange(66) - draw.randrange(2)),
        "x": draw.uniform(-9, 9),
        "b": draw.random() < 0.5,
        "s": any_text(draw),
        "digits": any_decimal(draw),
        "day": at.date(),
        "at": at.replace(tzinfo=draw.choice(ZONES)),
    }


class Runs(Case):
    def test_the_general_path_agrees(self):
        draw = random.Random(15)
        rows = []
        for k in range(1500):
            items = [("k", k), *any_row(draw).items()]
            if draw.random() < 0.2:
                items[draw.randint(1, 7)] = items[0]
            if draw.random() < 0.2:
                draw.shuffle(items)
            rows.append({key: None if key != "k" and k % 11 == 0 else v for key, v in items})
            if draw.random() < 0.1:  # This leaves a hole among the dict's entries.
                rows[-1]["k"] = rows[-1].pop("k")

        def load(append_all):
            sink = self.open(COLUMNS, timezone="UTC")
            append_all(sink)
            return self.stored(sink)

        general = load(lambda sink: sink.extend(map(types.MappingProxyType, rows)))
        names = ["k", *any_row(draw)]
        tuples = tuple(tuple(row.get(name, srload.ABSENT) for name in names) for row in rows)
        self.assertEqual(load(lambda sink: sink.extend(rows)), general)
        self.assertEqual(load(lambda sink: sink.extend(tuples)), general)
        self.assertEqual(load(lambda sink: [sink.append(row) for row in rows]), general)

    def test_values_are_what_python_prints(self):
        draw = random.Random(16)
        rows = [{"k": k, **any_row(draw)} for k in range(1500)]
        rows[0]["day"], rows[1]["day"] = date.min, date.max
        sink = self.open(COLUMNS, timezone="UTC")
        sink.extend(rows)
        for row, (n, text, day, at) in zip(rows, self.stored(sink, "n, s, day, at")):
            wall = row["at"].replace(tzinfo=None) - (row["at"].utcoffset() or timedelta())
            self.assertEqual([n, text, day], [str(row["n"]), row["s"], str(row["day"])])
            self.assertEqual(datetime.fromisoformat(at), wall)

    def test_a_str_is_not_given_a_copy_in_utf8(self):
        sink = self.open("v STRING")
        text = "".join(["数据"] * 100)
        size = sys.getsizeof(text)
        sink.extend([(0, text), {"K": 1, "v": text}])
        self.assertEqual(sys.getsizeof(text), size)

    def test_long_texts(self):
        sink = self.open("a VARCHAR(1000000), b VARCHAR(1000000)")
        rows = [[k, "数a" * size, "é" * size] for k, size in enumerate(range(1, 70000, 7001))]
        sink.extend(rows)
        self.assertEqual(self.stored(sink), rows)

    def test_a_lone_surrogate_anywhere(self):
        sink = self.open("v STRING")
        for letter in "a数😀":
            for place in range(40):
                text = letter * place + "\ud800\udfff"[place % 2] + letter * (39 - place)
                error = self.refuses("invalid_utf8", "v", sink.extend, [(0, "a"), (1, text)])
                self.assertEqual(error.taken, 1)

    def test_keys_that_are_new_in_each_row(self):
        sink = self.open("first INT, second INT")
        shapes = ['{"k": %d, "first": 1, "second": 2}', '{"second": 2, "k": %d, "first": 1}']
        sink.extend([json.loads(shapes[k // 2 % 2] % k) for k in range(8)])
        self.assertEqual(self.stored(sink), [[k, 1, 2] for k in range(8)])

    def test_a_refusal_stops_a_run_at_its_row(self):
        for place in (0, 1, 1023, 1024, 1300):
            sink = self.open("v VARCHAR(1)")
            rows = [{"k" if k % 1200 != 1100 else "K": k, "v": "a"} for k in range(1301)]
            rows[place]["v"] = "too long"
            error = self.refuses("too_long", "v", sink.extend, rows)
            self.assertRegex(str(error), f"^row {place} ")
            self.assertIs(error.row, rows[error.taken])
            self.assertEqual(sink.counters()["rows_refused"], 1)
            sink.flush()
            self.assertEqual(keys(), list(range(place)))

    def test_the_callers_code_runs_after_the_rows_before_it_and_may_empty_the_list(self):
        sink = self.open("at DATETIME")
        seen = []

        class Meddler(tzinfo):
            def utcoffset(self, _):
                seen.append(sink.counters()["rows_appended"])
                rows.clear()

        rows = [(k, datetime(2026, 1, 2, tzinfo=Meddler() if k == 2 else None)) for k in range(9)]
        self.assertEqual((sink.extend(rows), seen[0]), (3, 2))
        self.assertEqual(self.stored(sink, "k"), [[0], [1], [2]])

    def test_another_thread_may_change_the_rows_while_a_run_waits(self):
        sink = self.open("v VARCHAR(64)", buffer_max_bytes="16KiB")
        rows = [{"k": k, "v": f"{k:40}"} for k in range(2000)]
        is_done = threading.Event()

        def replace_values():
            while not is_done.wait(0.001):
                for row in rows:
                    row["v"] = f"{row['k']:40}"

        thread = threading.Thread(target=replace_values)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(is_done.set)
        sink.extend(rows)
        is_done.set()
        self.assertEqual(self.stored(sink), [[k, f"{k:40}"] for k in range(2000)])
