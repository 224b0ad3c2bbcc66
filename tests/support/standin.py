"""The stand-in that started this program, reached without the library."""

import json
import os
import urllib.request

FE = os.environ["STANDIN_FE1"]


def request(address, path, body=None):
    headers = {"Authorization": "Basic cm9vdDo=", "Content-Type": "application/json"}  # root:
    data = None if body is None else body.encode()
    asked = urllib.request.Request(f"http://{address}{path}", data, headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(asked, timeout=30) as reply:
        return reply.readlines()


def control(path, body=""):
    request(os.environ["STANDIN_CONTROL"], path, body)


def query(database, sql):
    path = f"/api/v1/catalogs/default_catalog/databases/{database}/sql"
    lines = request(FE, path, json.dumps({"query": sql}))
    return [line["data"] for line in map(json.loads, lines) if "data" in line]


def stats():
    return json.loads(b"".join(request(os.environ["STANDIN_CONTROL"], "/stats")))
