"""Sends a recording's requests to the stand-in, and compares its replies with the real ones."""

import contextlib
import difflib
import json
import re
import time
from functools import partial
from unittest import mock

from tools.standin import clock
from tools.standin.cluster import Cluster
from tools.standin.errors import SqlError
from tools.standin.settings import Settings
from tools.standin.store import Store

from .client import exchange
from .tolerated import without_tolerated
from .volatile import stable_text

_UNFINISHED = "PENDING|WAITING_TXN|RUNNING"
_LOG_NAME = re.compile(r"error_log_[0-9a-f]+_[0-9a-f]+")
_SHOWN_CHARACTERS = 300
_UNTIL_TOLD_MS = 10**9


def differences(heading, events):
    """Yield a description of each event that the stand-in answers in another way."""
    settings = {"release": heading["release"], "time_zone": heading["time_zone"]}
    # A schema change ends when the recording shows that the real one had ended.
    settings["schema_change_ms"] = _UNTIL_TOLD_MS
    with contextlib.closing(Cluster([], 0, Store(), Settings().changed(settings))) as cluster:
        cluster.switch({"be2": False})
        player = _Player(cluster)
        for number, event in enumerate(events):
            # With the recording's clock, neither the year nor summer time can make a difference.
            with mock.patch.object(clock, "seconds", partial(float, event["at"] + 0.5)):
                real, played = player.run_sql(event) if "sql" in event else player.send(event)
            if real != played:
                yield _described(number, event, real, played)


class _Player:
    def __init__(self, cluster):
        self._cluster = cluster
        self._log_names = {}
        self._is_change_pending = False

    def run_sql(self, event):
        if event["sql"].startswith("SHOW ALTER"):
            if "COLUMN" in event["sql"] and not re.search(_UNFINISHED, event["output"]):
                self._end_schema_changes()
            return "", ""
        self._is_change_pending |= "MODIFY COLUMN" in event["sql"]
        real = "succeeded" if event["succeeded"] else "failed"
        try:
            self._cluster.state.run_sql(event["sql"], "statement")
        except SqlError as error:
            return real, f"failed: {error}" if event["succeeded"] else "failed"
        return real, "succeeded"

    def _end_schema_changes(self):
        state = self._cluster.state
        for milliseconds in (0, _UNTIL_TOLD_MS):
            state.settings = state.settings.changed({"schema_change_ms": milliseconds})
            with state.locked():
                pass

    def send(self, event):
        request, real, addresses = event["request"], event["reply"], self._cluster.addresses
        if self._is_change_pending and "IndexKeysType" in real["body"]:
            # A real job waits for its turn to add the shadow column, and tests poll for that.
            self._is_change_pending = "__starrocks_shadow_" not in real["body"]
            if self._is_change_pending:
                return "", ""
        target = _LOG_NAME.sub(lambda name: self._log_names.get(name[0], ""), request["target"])
        request = {**request, "target": target}
        if real and not real.get("took_body"):
            # The real server did not ask for the body, so it was never recorded.
            request["is_cut"] = True
        played = exchange(addresses[event["node"] + "1"], request)
        if played is None:
            self._await_abort()
        else:
            text = json.dumps(played).replace(addresses["be1"], "BE")
            played = json.loads(text.replace(addresses["fe1"], "FE"))
        if real and played:
            self._log_names.update(zip(*(_LOG_NAME.findall(r["body"]) for r in (real, played))))
        return (
            stable_text(request, without_tolerated(request, real), event["at"]),
            stable_text(request, without_tolerated(request, played), event["at"]),
        )

    def _await_abort(self):
        deadline = time.monotonic() + 5
        while self._cluster.state.in_flight and time.monotonic() < deadline:
            time.sleep(0.001)


def _described(number, event, real, played):
    if "sql" in event:
        subject = event["sql"]
    else:
        request = event["request"]
        headers = {
            n: v for n, v in request["headers"].items() if n not in ("expect", "content-length")
        }
        subject = f"{request['method']} {request['target']} {headers} {request.get('body', '')!r}"
    lines = difflib.unified_diff(real.split("\n"), played.split("\n"), lineterm="", n=0)
    changed = [line for line in list(lines)[2:] if not line.startswith("@@")]
    shown = [f"event {number}: {subject}", *(f"  {line}" for line in changed)]
    text = "\n".join(line[:_SHOWN_CHARACTERS] for line in shown)
    return text.encode(errors="backslashreplace").decode()
