import json
import socket
import urllib.error
import urllib.request
from decimal import Decimal

from tests.support.processes import LOOPBACK

from ..servers.relay import Relay

USUAL_COLUMNS = "id BIGINT NOT NULL, v VARCHAR(1000)"
EDGE_COLUMNS = (
    f"{USUAL_COLUMNS}, small TINYINT, big BIGINT, ubig LARGEINT, ratio DOUBLE, "
    "price DECIMAL(9,2), flag BOOLEAN, day DATE, moment DATETIME, numbers ARRAY<TINYINT>"
)


class Store:
    """create(table, keyed=False, edges=False) returns a sink's options; read(table), its rows.

    One with a server also has kill(), restart(), and the port and marker of its loads.
    """

    has_server = True
    append_finds_bad_rows = False  # The store judges no row, so bad_row() fails its append.
    client_mends_cuts = False  # Its library sends a request again, and the server drops repeats.
    asks_at_once = False  # Without labels, its driver still learns what a lost reply would say.
    tells_its_identity = False  # A spool knows it at another address too.
    own_tests = ()
    cannot_hold = ()  # Usual edge values that its types lack, each as a column and a repr().
    allocation_stride = 23  # STRIDE=1 in the environment tries them all.

    def bad_row(self, key):
        """One that only the server can reject, unless append_finds_bad_rows."""
        return {"id": key, "tag": "poison"}

    def handed_back(self, key):
        return self.bad_row(key)

    def relay(self):
        return Relay(self.load_port, self.load_marker)

    def options_through(self, port, options):
        return {"url": options["url"].replace(f":{self.load_port}", f":{port}")}


def parse(text):
    return json.loads(
        text, parse_float=Decimal, parse_int=lambda n: Decimal(n) if n == "-0" else int(n)
    )


def replay(rows, is_keyed):
    """What a reader of a stream of changes ends with."""
    if not is_keyed:
        return rows
    return [row for row in {row["id"]: row for row in rows}.values() if not row.get("__op")]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def request(port, method, path, body=None):
    headers = {"Content-Type": "application/json"}
    data = body and (body if isinstance(body, str) else json.dumps(body)).encode()
    asked = urllib.request.Request(f"http://{LOOPBACK}:{port}{path}", data, headers, method=method)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            asked, timeout=120
        ) as reply:
            return reply.read().decode()
    except urllib.error.HTTPError as error:
        raise OSError(error.read().decode()) from None
