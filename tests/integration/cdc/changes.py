"""Seeded changes to a source's table."""

from collections import Counter
from random import Random

from .columns import Column
from .sources import Source


class Changes:
    def __init__(self, source: Source, seed: int) -> None:
        self._source = source
        self._rng = Random(seed)
        self._last_key = 0
        self._present: list[int] = []  # Rows of edge values are in neither, so they stay.
        self._gone: list[int] = []
        self.counts: Counter[str] = Counter()

    def insert_edges(self) -> None:
        """Each edge value of each column, and then NULL where it is allowed."""
        columns = self._source.columns
        for i in range(max(len(column.values.edges) for column in columns)):
            edges = [column.values.edges for column in columns]
            self._insert(self._new_key(), [each[i % len(each)] for each in edges])
        self._insert(self._new_key(), [None if column.is_nullable else 0 for column in columns])

    def apply(self, count: int) -> None:
        kinds = {"insert": 45, "update": 30, "delete": 15, "key change": 10}
        for kind in self._rng.choices(list(kinds), list(kinds.values()), k=count):
            self._apply(kind if self._present else "insert")

    def _apply(self, kind: str) -> None:
        self.counts[kind] += 1
        columns = self._source.columns
        if kind == "insert":
            self._present.append(self._free_key())
            self._insert(self._present[-1], [self._draw(column) for column in columns])
            return
        key = self._take(self._present)
        if kind == "update":
            some = self._rng.sample(columns, self._rng.randint(1, 5))
            settings = ", ".join(f"{column.name} = %s" for column in some)
            self._source.run(
                f"UPDATE things SET {settings} WHERE id = %s", [*map(self._draw, some), key]
            )
            self._present.append(key)
            return
        if kind == "delete":
            self._source.run("DELETE FROM things WHERE id = %s", [key])
        else:
            self._present.append(self._free_key())
            self._source.run("UPDATE things SET id = %s WHERE id = %s", [self._present[-1], key])
        self._gone.append(key)

    def _take(self, keys: list[int]) -> int:
        """Half the time a recent one, so that changes to one key come close together."""
        reach = self._rng.choice([min(5, len(keys)), len(keys)])
        return keys.pop(-1 - self._rng.randrange(reach))

    def _new_key(self) -> int:
        self._last_key += 1
        return self._last_key

    def _free_key(self) -> int:
        return (
            self._take(self._gone) if self._gone and self._rng.random() < 0.2 else self._new_key()
        )

    def _draw(self, column: Column) -> object:
        chance = self._rng.random()
        if chance < 0.1 and column.is_nullable:
            return None
        values = column.values
        return self._rng.choice(values.edges) if chance < 0.2 else values.draw(self._rng)

    def _insert(self, key: int, values: list[object]) -> None:
        places = ", ".join(["%s"] * (1 + len(values)))
        self._source.run(f"INSERT INTO things VALUES ({places})", [key, *values])
