"""Arrow types, each with a column for it, random values, and what a query then shows.

Arrays are built with an offset at every level, and with other values under their nulls.
"""

import datetime
import decimal
import itertools
import struct
import zoneinfo

import pyarrow as pa

ZONE = "America/St_Johns"
_EPOCH = datetime.datetime(1970, 1, 1)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Double(float):
    """The server prints some large doubles as integers, with zeros for their last digits."""

    __hash__ = float.__hash__

    def __eq__(self, other):
        return isinstance(other, (int, float)) and float(self) == float(other)


class Kind:
    """Has `arrow`, `sql`, draw(), _show() and _build()."""

    def draw_or_null(self, rng):
        return None if rng.random() < 0.2 else self.draw(rng)

    def show(self, value):
        return None if value is None else self._show(value)

    def array(self, values, rng):
        before, after = ([self.draw(rng) for _ in range(rng.choice((0, 1, 3, 11)))] for _ in "ab")
        return self._build([*before, *values, *after], rng).slice(len(before), len(values))

    def _filled(self, values, rng):
        validity = pa.array([value is not None for value in values], pa.bool_()).buffers()[1]
        return validity, [self.draw(rng) if value is None else value for value in values]


class Scalar(Kind):
    def __init__(self, arrow, sql, draw, show=lambda value: value, storage=None):
        self.arrow, self.sql, self.draw, self._show = arrow, sql, draw, show
        self._storage = storage or arrow

    def _build(self, values, rng):
        validity, filled = self._filled(values, rng)
        buffers = pa.array(filled, self._storage).buffers()
        return pa.Array.from_buffers(self.arrow, len(values), [validity, *buffers[1:]])


class Dictionary(Kind):
    def __init__(self, index, item):
        self.arrow, self.sql = pa.dictionary(index, item.arrow), item.sql
        self._item, self._show, self._known = item, item.show, []

    def draw(self, rng):
        self._known = self._known or [self._item.draw(rng) for _ in range(9)]
        return rng.choice(self._known)

    def _build(self, values, rng):
        """A null is either in the indices or in the dictionary."""
        entries = [None, *self._known]
        places = [rng.choice((None, 0)) if v is None else entries.index(v) for v in values]
        indices = pa.array(places, self.arrow.index_type)
        return pa.DictionaryArray.from_arrays(indices, self._item.array(entries, rng))


class List(Kind):
    def __init__(self, arrow, item):
        self.arrow, self.sql, self._item = arrow, f"ARRAY<{item.sql}>", item

    def draw(self, rng):
        size = getattr(self.arrow, "list_size", rng.randrange(4))
        return [self._item.draw_or_null(rng) for _ in range(size)]

    def _show(self, value):
        return list(map(self._item.show, value))

    def _build(self, values, rng):
        validity, lists = self._filled(values, rng)
        is_view = "view" in str(self.arrow).partition("<")[0]
        width = pa.int64() if str(self.arrow).startswith("large") else pa.int32()
        # The lists of a view may lie in any order.
        laid_out = lists[::-1] if is_view else lists
        offsets = [0, *itertools.accumulate(map(len, laid_out))]
        numbers = [offsets[-2::-1], list(map(len, lists))] if is_view else [offsets]
        if pa.types.is_fixed_size_list(self.arrow):
            numbers = []
        buffers = [validity, *(pa.array(each, width).buffers()[1] for each in numbers)]
        items = self._item.array(list(itertools.chain(*laid_out)), rng)
        return pa.Array.from_buffers(self.arrow, len(values), buffers, children=[items])


class Struct(Kind):
    def __init__(self, **fields):
        self._fields = fields
        self.arrow = pa.struct({name: kind.arrow for name, kind in fields.items()})
        self.sql = f"STRUCT<{', '.join(f'{name} {kind.sql}' for name, kind in fields.items())}>"

    def draw(self, rng):
        return {name: kind.draw_or_null(rng) for name, kind in self._fields.items()}

    def _show(self, value):
        return {name: kind.show(value[name]) for name, kind in self._fields.items()}

    def _build(self, values, rng):
        validity, rows = self._filled(values, rng)
        fields = [kind.array([r[name] for r in rows], rng) for name, kind in self._fields.items()]
        return pa.Array.from_buffers(self.arrow, len(values), [validity], children=fields)


class _Entry(Struct):
    def __init__(self, key, value):
        super().__init__(key=key, value=value)
        self.arrow = pa.map_(key.arrow, value.arrow).field(0).type

    def draw(self, rng):
        return super().draw(rng) | {"key": self._fields["key"].draw(rng)}


class Map(List):
    def __init__(self, key, value):
        super().__init__(pa.map_(key.arrow, value.arrow), _Entry(key, value))
        self.sql = f"MAP<{key.sql}, {value.sql}>"

    def draw(self, rng):
        entries = (self._item.draw(rng) for _ in range(rng.randrange(4)))
        # A query leaves out the entry of an empty key.
        return list({entry["key"]: entry for entry in entries if entry["key"] != ""}.values())

    def _show(self, value):
        return {str(entry["key"]): entry["value"] for entry in super()._show(value)}


def _between(low, high):
    return lambda rng: rng.choice((low, high, rng.randint(low, high), rng.randint(low, high) >> 20))


def _integer(arrow, sql):
    signed = pa.types.is_signed_integer(arrow)
    span = 1 << arrow.bit_width - signed
    draw = _between(-span if signed else 0, span - 1)
    return Scalar(arrow, sql, draw, str if sql == "LARGEINT" else int)


def _real(arrow, sql, code):
    def draw(rng):
        (real,) = struct.unpack(code, rng.randbytes(arrow.byte_width))
        return real if real - real == 0 else 0.5

    return Scalar(arrow, sql, draw, Double)


def _decimal(arrow):
    precision, scale = arrow.precision, arrow.scale
    unscaled = _between(1 - 10**precision, 10**precision - 1)
    places = max(scale, 0)
    sql = f"DECIMAL({max(precision - scale, 0) + places},{places})"

    def draw(rng):
        return unscaled(rng).to_bytes(arrow.byte_width, "little", signed=True)

    def show(value):
        number = int.from_bytes(value, "little", signed=True)
        return format(decimal.Decimal(f"{number}e{-scale}"), f".{places}f")

    # As bytes, since pyarrow converts no Decimal whose scale exceeds the precision.
    return Scalar(arrow, sql, draw, show, pa.binary(arrow.byte_width))


def _text(arrow):
    def draw(rng):
        return "".join(rng.choices("az09 ,\"'\\\n\té中😀", k=rng.choice((0, 1, 4, 12, 13, 40))))

    return Scalar(arrow, "VARCHAR(200)", draw)


def _binary(arrow):
    def draw(rng):
        is_fixed = pa.types.is_fixed_size_binary(arrow)
        return rng.randbytes(arrow.byte_width if is_fixed else rng.choice((0, 1, 12, 13, 40)))

    return Scalar(arrow, "VARBINARY(40)", draw, lambda value: value.hex().upper())


def _date(arrow, per_day):
    days = _between(-719162, 2932896)

    def show(value):
        return (_EPOCH + datetime.timedelta(value // per_day)).date().isoformat()

    return Scalar(arrow, "DATE", lambda rng: days(rng) * per_day, show)


def _timestamp(unit, zone):
    per_second = _PER_SECOND[unit]
    step = max(per_second // 10**6, 1)
    steps = _between(-9 * 10**9 * per_second // step, 9 * 10**9 * per_second // step)

    def show(value):
        time = _EPOCH + datetime.timedelta(microseconds=value * 10**6 // per_second)
        if zone:
            time = time.replace(tzinfo=datetime.timezone.utc).astimezone(zoneinfo.ZoneInfo(ZONE))
        return str(time.replace(tzinfo=None))

    return Scalar(pa.timestamp(unit, zone), "DATETIME", lambda rng: steps(rng) * step, show)


KEYS = [
    _integer(pa.int8(), "TINYINT"),
    _integer(pa.int16(), "SMALLINT"),
    _integer(pa.int32(), "INT"),
    _integer(pa.int64(), "BIGINT"),
    _integer(pa.uint8(), "SMALLINT"),
    _integer(pa.uint16(), "INT"),
    _integer(pa.uint32(), "BIGINT"),
    _integer(pa.uint64(), "LARGEINT"),
    *map(_text, (pa.string(), pa.large_string(), pa.string_view())),
    _date(pa.date32(), 1),
    _date(pa.date64(), 86400000),
]
ELEMENTS = [
    *KEYS,
    Scalar(pa.bool_(), "BOOLEAN", lambda rng: rng.random() < 0.5, int),
    _real(pa.float16(), "FLOAT", "e"),
    _real(pa.float32(), "FLOAT", "f"),
    _real(pa.float32(), "DOUBLE", "f"),
    _real(pa.float64(), "DOUBLE", "d"),
    *map(_decimal, (pa.decimal32(9, 2), pa.decimal64(18, 18), pa.decimal128(38, 0))),
    *map(_decimal, (pa.decimal128(38, 9), pa.decimal128(5, -3), pa.decimal128(3, 7))),
    *map(_decimal, (pa.decimal256(76, 0), pa.decimal256(76, 38), pa.decimal256(76, 76))),
    *(_timestamp(unit, zone) for unit in _PER_SECOND for zone in (None, "UTC", "Asia/Tokyo")),
]
BINARIES = list(map(_binary, (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(5))))
INDICES = [kind.arrow for kind in KEYS[:8]]
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view, lambda item: pa.list_(item, 2)]


def draw_kind(rng, depth, containers):
    shape = rng.choice(("scalar", "dictionary", *containers * depth))
    if shape == "scalar":
        return rng.choice(ELEMENTS)
    if shape == "dictionary":
        return Dictionary(rng.choice(INDICES), draw_kind(rng, 0, containers))
    inner = draw_kind(rng, depth - 1, containers)
    if shape == "map":
        return Map(rng.choice(KEYS), inner)
    if shape == "struct":
        return Struct(b=inner, a=draw_kind(rng, depth - 1, containers))
    return List(rng.choice(LISTS)(inner.arrow), inner)
