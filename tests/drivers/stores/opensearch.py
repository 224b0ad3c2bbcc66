"""One node of conda-forge's OpenSearch."""

import contextlib
import os
import shutil

from tests.support.processes import LOOPBACK, free_ports

from .store import Store, parse, request

_USUAL = {"id": "long", "v": "text", "tag": "ip"}
_EDGES = _USUAL | {
    "small": "byte",
    "big": "long",
    "ubig": "unsigned_long",
    "ratio": "double",
    "price": "keyword",
    "flag": "boolean",
    "day": "date",
    "moment": "date",
    "numbers": "byte",
}


class OpenSearch(Store):
    tells_its_identity = True
    destination = "elasticsearch"
    guarantee = "exactly_once"
    own_tests = (
        "test_elasticsearch",
        "test_elasticsearch_aliases",
        "test_elasticsearch_checks",
        "test_elasticsearch_mappings",
    )
    load_marker = b"_bulk"

    def __init__(self, stage, body_limit="1mb", compiler="-XX:TieredStopAtLevel=1"):
        self._stage = stage
        self.load_port, transport_port = free_ports(2)
        # It refuses to run as root, and another user may not be able to reach the build.
        self._home = stage.directory / "opensearch"
        shutil.copytree(
            stage.parts / "opensearch", self._home, symlinks=True, copy_function=_link_or_copy
        )
        server = self._home / "libexec/opensearch"
        shutil.copytree(server / "config", stage.directory / "config")
        for name in "logs", "plugins", "data":
            (server / name).mkdir(exist_ok=True)
        for path in [server / "logs", server / "data", stage.directory / "config"] * (
            os.geteuid() == 0
        ):
            shutil.chown(path, "nobody")
        settings = {
            "discovery.type": "single-node",
            "network.host": LOOPBACK,
            "http.port": self.load_port,
            "transport.port": transport_port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            "http.max_content_length": body_limit,
        }
        self._words = [
            "env",
            f"OPENSEARCH_JAVA_HOME={self._home}/lib/jvm",
            f"OPENSEARCH_JAVA_OPTS=-Xms1g -Xmx1g -XX:-AlwaysPreTouch {compiler}",
            f"OPENSEARCH_PATH_CONF={stage.directory}/config",
            f"OPENSEARCH_TMPDIR={server}/logs",
            server / "bin/opensearch",
            *(f"-E{key}={value}" for key, value in settings.items()),
        ]
        self.restart()

    def ask(self, method, path, body=None):
        return parse(request(self.load_port, method, path, body))

    def options_for(self, index):
        return {
            "destination": self.destination,
            "url": f"{LOOPBACK}:{self.load_port}",
            "table": index,
        }

    def create(self, table, keyed=False, edges=False, types=_USUAL, **mapping):
        properties = {name: {"type": kind} for name, kind in (_EDGES if edges else types).items()}
        settings = {"number_of_replicas": 0, "max_result_window": 50_000}
        self.ask(
            "PUT",
            f"/{table}",
            {"settings": settings, "mappings": {"properties": properties} | mapping},
        )
        keys = {"primary_key": "id", "enable_upsert_delete": True}
        return self.options_for(table) | (keys if keyed else {})

    def hits(self, index, size=10_000):
        self.ask("POST", f"/{index}/_refresh")
        return self.ask("GET", f"/{index}/_search?size={size}")["hits"]["hits"]

    def read(self, table):
        return [hit["_source"] for hit in self.hits(table, 50_000)]

    def kill(self):
        self._stage.kill(self._process)

    def restart(self):
        self._process = self._stage.start("opensearch", self._words, "nobody")
        self._stage.wait_for("OpenSearch", self._is_ready)

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return self.ask(
                "GET", "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards"
            )


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
