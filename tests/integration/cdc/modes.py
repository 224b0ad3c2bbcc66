"""The ways in which Debezium is set up. Each has an engine, a topic and a target table."""

from dataclasses import dataclass, field

from .columns import Column

_DELETES = "transforms.flat.delete.tombstone.handling.mode"


@dataclass(frozen=True)
class Mode:
    name: str
    has_schema: bool
    properties: dict[str, str]
    hints: dict[str, str] = field(default_factory=dict)  # By a column's kind.
    loses: frozenset[str] = frozenset()  # Debezium itself drops these, so such columns stay out.

    @property
    def marks_deletes(self) -> bool:
        """Otherwise a delete is only a tombstone, which a Routine Load job cannot apply."""
        return self.properties.get(_DELETES) != "tombstone"

    def carries(self, column: Column) -> bool:
        return self.loses.isdisjoint(column.needs.split())


def _flattened(deletes: str) -> dict[str, str]:
    return {
        "transforms": "flat",
        "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
        _DELETES: deletes,
        "transforms.flat.replace.null.with.default": "false",
    }


_AS_NAMED = ["days", "millis", "micros", "time_millis", "time_micros"]
_AS_NAMED += ["decimal:2", "decimal:9", "uint64", "bits"]

MODES = [
    Mode("envelope", True, {}, {"uint64": "uint64"}),
    Mode(
        "flat",
        False,
        _flattened("rewrite"),
        {kind: kind for kind in _AS_NAMED} | {"binary": "base64"},
    ),
    Mode(
        "connect",
        True,
        {
            **_flattened("tombstone"),
            "time.precision.mode": "connect",
            "decimal.handling.mode": "string",
            "binary.handling.mode": "hex",
            "bigint.unsigned.handling.mode": "precise",
        },
        {"binary": "hex"},
        frozenset({"micros", "hours"}),
    ),
    Mode(
        "iso",
        False,
        {
            "time.precision.mode": "isostring",
            "value.converter.decimal.format": "NUMERIC",
            "binary.handling.mode": "base64-url-safe",
        },
        {
            **dict.fromkeys(["millis", "micros", "time_millis", "time_micros"], "local"),
            "uint64": "uint64",
            "bits": "bits",
            "zoned": "zoned",
            "binary": "base64",
        },
        frozenset({"hours"}),
    ),
    Mode(
        "nanos",
        True,
        {
            **_flattened("rewrite-with-tombstone"),
            "transforms.flat.add.fields": "op",
            "time.precision.mode": "nanoseconds",
            "decimal.handling.mode": "double",
        },
        {"uint64": "uint64"},
        frozenset({"years", "digits"}),
    ),
]
