"""Direct requests to a cluster, by way of the recorder. Nothing is judged here."""

import json
import time
import uuid
from urllib.parse import urlsplit

from .client import exchange
from .events import as_bytes, as_text

DATABASE = "srload_probe"
CSV = {"column_separator": "|"}
JSON = {"format": "json"}
STRICT = {"strict_mode": "true", "max_filter_ratio": "1"}

_SQL = "/api/v1/catalogs/default_catalog/sql"
_ONE_TABLET = 'DISTRIBUTED BY HASH (k) BUCKETS 1 PROPERTIES ("replication_num" = "1")'
_PATIENCE_SECONDS = 180


class Session:
    def __init__(self, recorder, login):
        self._recorder, self._login = recorder, login
        self._run = uuid.uuid4().hex[:8]

    def label(self, name):
        """A BE remembers some labels after their database is dropped, so each run has its own."""
        return f"{name}_{self._run}"

    def sql(self, statement):
        """Run a statement at the MySQL port, and return whether it succeeded."""
        return self._recorder.run_sql(f"USE {DATABASE}; {statement}").returncode == 0

    def create(self, name, columns, clauses="DUPLICATE KEY (k)"):
        return self.sql(
            f"CREATE TABLE `{name}` (k INT NOT NULL, {columns}) {clauses} {_ONE_TABLET}"
        )

    def wait_for(self, kind, states=("PENDING", "WAITING_TXN", "RUNNING")):
        """Wait until no job that SHOW ALTER lists under this kind is in one of these states."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            output = self._recorder.run_sql(f"SHOW ALTER {kind} FROM {DATABASE}").stdout
            if not any(state in as_text(output) for state in states):
                return
            time.sleep(1)
        raise TimeoutError(f"a job of SHOW ALTER {kind} did not end")

    def request(self, method, target, body="", headers=(), login=None, follow=True):
        """Follow redirects, and fetch the error log that the reply names."""
        body = body if isinstance(body, str) else as_text(body)
        headers = {name.lower(): str(value) for name, value in dict(headers).items()}
        headers["content-length"] = str(len(as_bytes(body)))
        request = {"method": method, "target": target, "headers": headers, "body": body}
        if login != "":
            request["login"] = login or self._login
        reply = exchange(self._recorder.address, request)
        while follow and reply["status"] == 307:
            address, _, rest = reply["headers"]["location"].removeprefix("http://").partition("/")
            reply = exchange(address, {**request, "target": f"/{rest}"})
        if '"ErrorURL"' in reply["body"]:
            url = urlsplit(json.loads(reply["body"])["ErrorURL"])
            exchange(
                url.netloc, {"method": "GET", "target": f"{url.path}?{url.query}", "headers": {}}
            )
        return reply

    def load(self, table, body, *groups, login=None, **headers):
        target = f"/api/{DATABASE}/{table}/_stream_load"
        return self.request("PUT", target, body, _merged(*groups, headers), login)

    def transaction(self, operation, table, label, body="", *groups, login=None, **headers):
        names = {"db": DATABASE, "table": table, "label": self.label(label)}
        target = f"/api/transaction/{operation}"
        if operation == "load":
            return self.request("PUT", target, body, _merged(names, *groups, headers), login)
        return self.request("POST", target, "", {**names, **headers}, login)

    def ask_for(self, label, login=None):
        self.request(
            "GET", f"/api/{DATABASE}/get_load_state?label={self.label(label)}", login=login
        )

    def cancel(self, table, label, login=None):
        self.request(
            "POST", f"/api/{DATABASE}/{table}/_cancel?label={self.label(label)}", login=login
        )

    def query(self, text, login=None, **members):
        return self.request("POST", _SQL, json.dumps({"query": text, **members}), login=login)

    def select(self, table, expressions="*"):
        return self.query(f"SELECT {expressions} FROM {DATABASE}.`{table}` ORDER BY k")

    def describe(self, table, login=None):
        """Ask in every way what the table looks like."""
        self.request("GET", f"/api/{DATABASE}/{table}/_schema", login=login)
        path = f"/api/v2/catalogs/default_catalog/databases/{DATABASE}/tables/{table}/schema"
        self.request("GET", path, login=login)
        self.query(f"DESC `{DATABASE}`.`{table}` ALL", login)
        self.query(f"SHOW CREATE TABLE `{DATABASE}`.`{table}`", login)


def _merged(*groups):
    return {"expect": "100-continue", **{n: v for group in groups for n, v in group.items()}}
