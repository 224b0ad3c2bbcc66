"""Faults drawn by lot, for tests that run long."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .errors import ControlError
from .faults import Fault

KINDS = ("drop_before", "drop_after", "late_commit", "http_5xx", "too_many_versions")

_VERSIONS = "Failed to load data into tablet 1, because of too many versions, current/limit: 2/1."
_QUESTIONS = ("fe_load", "fe_txn", "load_state", "cancel", "schema", "error_log")
# For the point at which a request arrives: the points before and after it takes effect.
_STAGES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    **{point: ((point,), ()) for point in _QUESTIONS},
    "be_header": (("be_header", "be_begun", "be_body", "be_before_commit"), ("be_after_commit",)),
    "txn_begin": (("txn_begin",), ("txn_begun",)),
    "txn_load": (("txn_load", "txn_body"), ("txn_loaded",)),
    "txn_prepare": (("txn_prepare",), ("txn_prepared",)),
    "txn_commit": (("txn_commit",), ("txn_committed",)),
    "txn_rollback": (("txn_rollback",), ("txn_rolled_back",)),
}


def _candidates(kind: str, arrival: str) -> list[Fault]:
    before, after = _STAGES[arrival]
    if kind == "http_5xx":
        codes = (500, 502, 503, 504)
        return [Fault(at, "reply", status=code) for at in (arrival, *after) for code in codes]
    if kind == "late_commit":
        points = ("be_before_commit", "txn_prepare", "txn_commit")
        return [Fault(at, "detach") for at in before if at in points]
    if kind == "too_many_versions":
        points_of_writing = ("be_before_commit", "txn_prepare")
        return [Fault(at, "fail", message=_VERSIONS) for at in before if at in points_of_writing]
    return [Fault(at, "drop") for at in (before if kind == "drop_before" else after)]


class RandomFaults:
    """The same seed gives the same faults to the same sequence of requests."""

    KEYS = ("seed", "probability", "kinds", "max_delay_ms")

    def __init__(self, spec: Mapping[str, Any]) -> None:
        seed, self._probability = spec.get("seed", 0), spec.get("probability", 0)
        self._kinds, self._max_delay_ms = spec.get("kinds", [*KINDS]), spec.get("max_delay_ms", 200)
        if type(self._probability) not in (int, float) or not 0 <= self._probability <= 1:
            raise ControlError('"probability" is a number from 0 to 1')
        if any(type(number) is not int or number < 0 for number in (seed, self._max_delay_ms)):
            raise ControlError('"seed" and "max_delay_ms" are whole numbers from 0')
        if not isinstance(self._kinds, list) or any(kind not in KINDS for kind in self._kinds):
            raise ControlError(f'"kinds" is a list from {", ".join(KINDS)}')
        self._random = random.Random(seed)

    def draw(self, point: str) -> Fault | None:
        """Choose the fault, at this point or a later one, of a request that has just arrived."""
        if point not in _STAGES or self._random.random() >= self._probability:
            return None
        menus = [menu for kind in self._kinds if (menu := _candidates(kind, point))]
        if not menus:
            return None
        fault = self._random.choice(self._random.choice(menus))
        if fault.do == "detach":
            return replace(fault, ms=self._random.randint(0, self._max_delay_ms))
        return fault
