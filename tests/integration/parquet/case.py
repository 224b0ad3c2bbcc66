import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from tests.integration.command import case


def parquet(columns, **options):
    """Returns the bytes of a file with these columns."""
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def numbered(values, **options):
    """The file has the values in `v`, and counts its rows from 1 in `id`."""
    return parquet({"id": range(1, len(values) + 1), "v": values}, **options)


def text_of(value):
    if value is None or type(value) is str:
        return value
    return json.dumps(value, separators=(",", ":"))


class Case(case.Case):
    def rows(self, columns="*"):
        return [tuple(map(text_of, row)) for row in super().rows(columns)]

    def values(self):
        return [value for (value,) in self.take_rows("v")]
