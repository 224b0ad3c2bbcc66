"""Random values of every type arrive as Python says they should. TEST_SEEDS asks for more."""

import os
import random

import pyarrow as pa

from . import kinds
from .case import FORMATS, Case


class Types(Case):
    def arrive(self, chosen, formats=FORMATS, seed=0):
        rng = random.Random(seed)
        names = [f"c{number}" for number in range(len(chosen))]
        columns = ", ".join(f"{name} {kind.sql}" for name, kind in zip(names, chosen))
        shown = [f"hex({n})" if "BINARY" in kind.sql else n for n, kind in zip(names, chosen)]
        for wire_format in formats:
            draws = [rng.choice((kind.draw, *[kind.draw_or_null] * 3)) for kind in chosen]
            values = [[draw(rng) for _ in range(150)] for draw in draws]
            arrays = [kind.array(each, rng) for kind, each in zip(chosen, values)]
            whole = pa.StructArray.from_arrays([*arrays, pa.array(range(150))], [*names, "k"])
            whole.validate(full=True)
            sink = self.open(columns, format=wire_format, timezone=kinds.ZONE)

            # A sliced struct has the offset itself, and a sliced batch gives it to its columns.
            cut = rng.randrange(1, 70, 2)
            self.assertEqual(sink.append(whole.slice(cut)), 150 - cut)
            self.assertEqual(sink.append(pa.RecordBatch.from_struct_array(whole)[1:cut]), cut - 1)

            stored = zip(*self.stored(sink, ", ".join(shown)))
            for kind, given, found in zip(chosen, values, stored, strict=True):
                expected = list(map(kind.show, given[1:]))
                self.assertEqual(list(found), expected, (seed, wire_format, kind.arrow))

    def test_scalars(self):
        self.arrive(kinds.ELEMENTS + kinds.BINARIES)

    def test_dictionaries(self):
        lists = kinds.List(pa.list_(pa.int8()), kinds.KEYS[0])
        items = [*kinds.ELEMENTS, *kinds.BINARIES, lists]
        self.arrive([kinds.Dictionary(kinds.INDICES[n % 8], item) for n, item in enumerate(items)])

    def test_lists(self):
        for make in kinds.LISTS:
            self.arrive([kinds.List(make(item.arrow), item) for item in kinds.ELEMENTS])

    def test_maps(self):
        self.arrive([kinds.Map(*pair) for pair in zip(kinds.KEYS * 4, kinds.ELEMENTS[::-1])])

    def test_structs(self):
        fields = {f"f{number}": kind for number, kind in enumerate(kinds.ELEMENTS)}
        self.arrive([kinds.Struct(**fields)], ["json"])

    def test_random_nesting(self):
        for seed in range(int(os.environ.get("TEST_SEEDS", "20"))):
            rng, wire_format = random.Random(seed), FORMATS[seed % 2]
            # CSV carries no STRUCT, and few values that mix ARRAY and MAP.
            choices = [["list", "map", "struct"]] * 6
            if wire_format == "csv":
                choices = [["list"] * 3, ["map"] * 3] * 3
            chosen = [kinds.draw_kind(rng, 3, containers) for containers in choices]
            self.arrive(chosen, [wire_format], seed)
