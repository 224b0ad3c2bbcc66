"""A load's row counts and error log."""

from __future__ import annotations

from dataclasses import dataclass, field

_MAX_ENTRIES = 51
_MAX_ENTRIES_PER_STAGE = 50


@dataclass
class Report:
    loaded: int = 0
    filtered: int = 0
    unselected: int = 0
    entries: list[str] = field(default_factory=list)
    _filtered_by_scanner: int = 0
    _filtered_by_casts: int = 0

    @property
    def total(self) -> int:
        return self.loaded + self.filtered + self.unselected

    def log(self, reason: str, row: str) -> None:
        if len(self.entries) < _MAX_ENTRIES:
            self.entries.append(f"Error: {reason}. Row: {row}\n")

    def reject_while_parsing(self, reason: str, row: str) -> None:
        self.filtered += 1
        self._filtered_by_scanner += 1
        if self._filtered_by_scanner <= _MAX_ENTRIES_PER_STAGE:
            self.log(reason, row)

    def reject_while_casting(self, reason: str, row: str) -> None:
        self.filtered += 1
        self._filtered_by_scanner += 1
        self._filtered_by_casts += 1
        if self._filtered_by_casts <= _MAX_ENTRIES_PER_STAGE:
            self.log(reason, row)

    def forget_counts(self) -> None:
        self.loaded = self.filtered = self.unselected = 0
