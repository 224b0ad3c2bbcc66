"""One table's rows, in each of the forms that a contender starts from."""

import datetime
import decimal
import functools
import pickle
import subprocess

import msgspec
import polars as pl
import pyarrow as pa

# A run takes a few tenths of a second with so many rows.
FULL_ROWS = {"wiki": 4_000_000, "orders": 2_000_000, "wide": 128_000, "logs": 128_000}

PLAIN_TYPES = {
    "BOOLEAN": (pl.Boolean, bool),
    "TINYINT": (pl.Int8, int),
    "INT": (pl.Int32, int),
    "BIGINT": (pl.Int64, int),
    "DOUBLE": (pl.Float64, float),
    "DATE": (pl.Date, datetime.date.fromisoformat),
    "DATETIME": (pl.Datetime("us"), datetime.datetime.fromisoformat),
    "VARCHAR": (pl.String, str),
}


def type_and_parser(sql_type):
    name, _, sizes = sql_type.rstrip(")").partition("(")
    if name == "DECIMAL":
        return pl.Decimal(*map(int, sizes.split(","))), decimal.Decimal
    return PLAIN_TYPES[name]


class Table:
    """Each form is made before the clock starts."""

    def __init__(self, name, programs_dir, scratch):
        self.name = name
        self.scratch = scratch
        self.schema_path = scratch / "schema.tsv"
        self.sample_path = scratch / "sample.jsonl"
        for part, path in ("schema", self.schema_path), ("rows", self.sample_path):
            path.write_bytes(subprocess.check_output([programs_dir / "bench-sample", name, part]))
        lines = self.schema_path.read_text().splitlines()
        self.sql_types = dict(line.split("\t")[:2] for line in lines)
        self.polars_types = {key: type_and_parser(own)[0] for key, own in self.sql_types.items()}
        for form in "polars", "pyarrow", "pandas", "csv_file", "json_file", "parquet_file":
            setattr(self, form, functools.cache(getattr(self, form)))

    @functools.cached_property
    def sample(self):
        parsers = {key: type_and_parser(own)[1] for key, own in self.sql_types.items()}
        rows = msgspec.json.Decoder().decode_lines(self.sample_path.read_bytes())
        return [
            {key: None if row[key] is None else parse(row[key]) for key, parse in parsers.items()}
            for row in rows
        ]

    def dicts(self, count):
        """New objects for each run, since a str keeps the UTF-8 that an earlier run made of it."""
        pickled = pickle.dumps(self.sample[:count])
        rows = []
        while len(rows) < count:
            rows += pickle.loads(pickled)
        return rows[:count]

    def polars(self, count):
        sample = pl.from_dicts(self.sample[:count], schema=self.polars_types)
        # Through Arrow's plain strings, so that the copies do not share their text.
        whole = pa.concat_tables([sample.to_arrow()] * -(-count // len(sample)))
        return pl.from_arrow(whole.slice(0, count).combine_chunks())

    def pyarrow(self, count):
        return self.polars(count).to_arrow()

    def pandas(self, count):
        """Users of pandas keep money in floats, and days in datetime64."""
        money = pl.selectors.decimal().cast(pl.String).cast(pl.Float64)
        return self.polars(count).with_columns(money).to_pandas()

    def csv_file(self, count):
        path = self.scratch / f"{count}.csv"
        self.polars(count).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S%.f")
        return path

    def parquet_file(self, count):
        path = self.scratch / f"{count}.parquet"
        self.polars(count).write_parquet(path)
        return path

    def json_file(self, count):
        encode = msgspec.json.Encoder(decimal_format="number").encode_lines
        copies, rest = divmod(count, len(self.sample))
        path = self.scratch / f"{count}.jsonl"
        path.write_bytes(encode(self.sample) * copies + encode(self.sample[:rest]))
        return path
