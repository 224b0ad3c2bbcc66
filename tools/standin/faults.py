"""The script of faults that a test has asked for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .errors import ControlError

FE_NODES = ("fe1", "fe2")
BE_NODES = ("be1", "be2")

_FE_POINTS = ("fe_load", "fe_txn", "load_state", "cancel", "schema", "sql")
_BE_POINTS = (
    *("be_header", "be_begun", "be_body", "be_before_commit", "be_after_commit", "error_log"),
    *("txn_begin", "txn_begun", "txn_load", "txn_body", "txn_loaded"),
    *("txn_prepare", "txn_prepared"),
)
_SHARED_POINTS = ("txn_commit", "txn_committed", "txn_rollback", "txn_rolled_back")
_NODES_AT = {
    **dict.fromkeys(_FE_POINTS, FE_NODES),
    **dict.fromkeys(_BE_POINTS, BE_NODES),
    **dict.fromkeys(_SHARED_POINTS, FE_NODES + BE_NODES),
}
# Where the whole request has arrived and nothing has come of it yet.
_DETACH_POINTS = ("be_before_commit", "txn_begin", "txn_prepare", "txn_commit", "txn_rollback")
_COMMON_KEYS = {"at": str, "do": str, "times": int, "skip": int, "node": str, "forget": bool}
# For each action, the keys that it needs and the keys that it allows.
_ACTIONS: dict[str, tuple[tuple[str, ...], dict[str, type]]] = {
    "drop": ((), {"keep_prepare": bool}),
    "hang": ((), {"ms": int}),
    "delay": (("ms",), {"ms": int}),
    "fail": (("message",), {"message": str, "code": str, "keep_prepare": bool}),
    "detach": ((), {"ms": int}),
    "reply": (
        (),
        {
            "status": int,
            "body": str,
            "headers": dict,
            "pad_to": int,
            "truncate": bool,
            "keep_prepare": bool,
        },
    ),
}


@dataclass
class Fault:
    at: str
    do: str
    times: int = 1
    skip: int = 0
    node: str = ""
    forget: bool = False
    keep_prepare: bool = False
    ms: int | None = None
    message: str = ""
    code: str = ""
    status: int = 200
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    pad_to: int = 0
    truncate: bool = False


def parse_fault(spec: Any) -> Fault:
    if not isinstance(spec, dict) or spec.get("do") not in list(_ACTIONS):
        raise ControlError(f'a fault is an object whose "do" is one of {", ".join(_ACTIONS)}')
    if spec.get("at") not in list(_NODES_AT):
        raise ControlError(f'"at" must be one of {", ".join(_NODES_AT)}')
    needed, allowed = _ACTIONS[spec["do"]]
    kinds = {**_COMMON_KEYS, **allowed}
    for key, value in spec.items():
        if key not in kinds:
            raise ControlError(f"unknown key {key!r} for the action {spec['do']}")
        if type(value) is not kinds[key]:
            raise ControlError(f"{key!r} takes a value of type {kinds[key].__name__}")
        if type(value) is int and value < (-1 if key == "times" else 0):
            raise ControlError(f"{key!r} cannot be {value}")
    for key in needed:
        if key not in spec:
            raise ControlError(f"the action {spec['do']} needs {key!r}")
    fault = Fault(**spec)
    if fault.node and fault.node not in _NODES_AT[fault.at]:
        raise ControlError(f"no node {fault.node!r} ever reaches {fault.at}")
    if fault.do == "detach" and fault.at not in _DETACH_POINTS:
        raise ControlError(f"detach needs the whole request: use {', '.join(_DETACH_POINTS)}")
    return fault


def next_fault(script: list[Fault], point: str, node: str) -> Fault | None:
    """The first live entry for a point decides, so entries for one point play in order."""
    for fault in script:
        if fault.at == point and fault.times and fault.node in ("", node):
            if fault.skip:
                fault.skip -= 1
                return None
            fault.times -= fault.times > 0
            return fault
    return None
