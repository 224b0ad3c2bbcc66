"""The control API, through which tests set the cluster up and see what it saw."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from typing import Any

from .cluster import Cluster
from .errors import ControlError, SqlError
from .faults import BE_NODES, FE_NODES, parse_fault
from .listener import Listener
from .random_faults import RandomFaults
from .wire import Connection, MalformedError, Response, html_response, json_response


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError as error:
        raise ControlError(f"the body is not JSON: {error}") from None


def _object(body: bytes, keys: Collection[str] | None = None) -> dict[str, Any]:
    content = _parsed(body)
    if not isinstance(content, dict):
        raise ControlError("the body must be a JSON object")
    for key in content:
        if keys is not None and key not in keys:
            raise ControlError(f"unknown key {key!r}; known: {', '.join(keys)}")
    return content


class Control:
    def __init__(self, cluster: Cluster, port: int) -> None:
        self._cluster = cluster
        self._routes: dict[str, Callable[[bytes], object]] = {
            "POST /reset": self._reset,
            "POST /sql": self._sql,
            "POST /settings": self._settings,
            "POST /faults": self._faults,
            "POST /random_faults": self._random_faults,
            "POST /nodes": self._nodes,
            "POST /labels": self._labels,
            "POST /leader": self._leader,
            "GET /labels": self._list_labels,
            "GET /requests": self._requests,
            "GET /stats": self._stats,
        }
        self.listener = Listener(port, self._serve)
        self.listener.up()

    def _serve(self, connection: Connection) -> None:
        try:
            while True:
                request = connection.read_request(4096, 32768)
                if request.expects_continue:
                    connection.send_continue()
                body = b"".join(connection.read_body(request))
                connection.send(self._answer(f"{request.method} {request.target}", body))
                if not request.keeps_alive:
                    return
        except MalformedError as error:
            connection.send(html_response(error.status, close=True))

    def _answer(self, route: str, body: bytes) -> Response:
        if route not in self._routes:
            return json_response({"error": f"no {route}; known: {', '.join(self._routes)}"}, 404)
        try:
            with self._cluster.lock, self._cluster.state.locked():
                result = self._routes[route](body)
        except (ControlError, SqlError) as error:
            return json_response({"error": str(error)}, 400)
        response = json_response({"ok": True} if result is None else result)
        # Logged headers may hold bytes that a strict JSON reader would refuse.
        response.body = response.body.decode(errors="replace").encode()
        return response

    def _reset(self, body: bytes) -> None:
        _object(body or b"{}", ())
        self._cluster.reset()

    def _sql(self, body: bytes) -> None:
        self._cluster.state.run_sql(body.decode(errors="replace"), "body")

    def _settings(self, body: bytes) -> None:
        state = self._cluster.state
        state.settings = state.settings.changed(_object(body))

    def _faults(self, body: bytes) -> None:
        specs = _parsed(body)
        if not isinstance(specs, list):
            raise ControlError("the body must be a JSON list of faults")
        self._cluster.state.faults += [parse_fault(spec) for spec in specs]

    def _random_faults(self, body: bytes) -> None:
        self._cluster.state.random_faults = RandomFaults(_object(body, RandomFaults.KEYS))

    def _nodes(self, body: bytes) -> None:
        wanted = _object(body, FE_NODES + BE_NODES)
        if any(word not in ("up", "down") for word in wanted.values()):
            raise ControlError('a node is "up" or "down"')
        self._cluster.switch({node: word == "up" for node, word in wanted.items()})

    def _labels(self, body: bytes) -> None:
        state, content = self._cluster.state, _object(body, ("db", "evict", "expire"))
        database = str(content.pop("db", None))
        state.catalog.tables(database)
        if len(content) != 1:
            raise ControlError('give either "evict" or "expire"')
        verb, labels = content.popitem()
        if labels == "all":
            labels = state.transactions.labels(database)
        if not isinstance(labels, list):
            raise ControlError(f'"{verb}" is "all" or a list of labels')
        act = state.transactions.evict if verb == "evict" else state.transactions.expire
        for label in labels:
            act(database, str(label))

    def _list_labels(self, body: bytes) -> object:
        return [
            {
                "db": each.database,
                "label": each.label,
                "state": each.state,
                "txn_id": each.id,
                "reason": each.reason,
            }
            for each in self._cluster.state.transactions.remembered()
        ]

    def _leader(self, body: bytes) -> None:
        state, node = self._cluster.state, _object(body, ("node",)).get("node")
        if node not in FE_NODES or node in state.down:
            raise ControlError('"node" must be an FE that is up')
        state.elect(node)

    def _requests(self, body: bytes) -> object:
        return [record.copy() for record in self._cluster.state.requests]

    def _stats(self, body: bytes) -> object:
        state = self._cluster.state
        return {
            "loads_committed": state.loads_committed,
            "rows_loaded": state.rows_loaded,
            "in_flight": state.in_flight,
            "max_in_flight": state.max_in_flight,
            "faults_pending": sum(fault.times > 0 for fault in state.faults),
            "leader": state.leader,
        }
