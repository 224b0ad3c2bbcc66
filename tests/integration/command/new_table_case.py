"""Creates tables on the stand-in or, under `make check-live-schema`, on a real cluster."""

import base64
import json
import os
import re
import subprocess
import urllib.request
from decimal import Decimal

from tests.support import standin

from .case import Case

IS_LIVE = "TEST_LIVE" in os.environ
DATABASE = "srload_new_tables"
if IS_LIVE:
    URL = os.environ["SRLOAD_URL"].split(",")[0].removeprefix("http://")
    MYSQL_PORT = os.environ["SRLOAD_MYSQL_PORT"]
    USER, PASSWORD = os.environ.get("SRLOAD_USER") or "root", os.environ.get("SRLOAD_PASSWORD", "")
else:
    URL, MYSQL_PORT = standin.FE, os.environ["STANDIN_MYSQL"].rpartition(":")[2]
    USER, PASSWORD = "root", ""


def columns_of(statement):
    """Maps the name of each column of a printed statement to its type."""
    return dict(re.findall(r"^  `([^`]+)` (.+?)(?: NOT NULL)?,?(?: --.*)?$", statement, re.M))


class NewTableCase(Case):
    def setUp(self):
        super().setUp()
        self.run_sql(f"DROP DATABASE IF EXISTS {DATABASE} FORCE; CREATE DATABASE {DATABASE}")
        self.addCleanup(self.run_sql, f"DROP DATABASE {DATABASE} FORCE")

    def run_sql(self, statements):
        if not IS_LIVE:
            return self.sql(statements)
        client = ["mysql", "--comments", "--default-character-set=utf8mb4", f"--user={USER}"]
        client += [f"--host={URL.rpartition(':')[0]}", f"--port={MYSQL_PORT}"]
        environment = os.environ | {"MYSQL_PWD": PASSWORD}
        return subprocess.run(client, input=statements.encode(), env=environment, check=True)

    def query(self, sql):
        """Returns each row as a dict. No number passes through a float."""
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        request = urllib.request.Request(
            f"http://{URL}/api/v1/catalogs/default_catalog/databases/{DATABASE}/sql",
            json.dumps({"query": sql}).encode(),
            {"Authorization": f"Basic {login}", "Content-Type": "application/json"},
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(request, timeout=60) as reply:
            lines = [json.loads(line, parse_float=Decimal, strict=False) for line in reply]
        names = next([each["name"] for each in line["meta"]] for line in lines if "meta" in line)
        return [dict(zip(names, line["data"])) for line in lines if "data" in line]

    def values(self, table, column):
        return [row["v"] for row in self.query(f"SELECT {column} AS v FROM {table} ORDER BY 1")]

    def target(self, table):
        login = ("--user", USER, "--option-env", "password=PASSWORD") if PASSWORD else ()
        return ("--url", URL, *login, "--database", DATABASE, "--table", table)

    def start_creating(self, table, *words):
        flags = ("--create-table", "--mysql-port", MYSQL_PORT, "-o", "wait_visible=true")
        return self.start("load", *self.target(table), *flags, *words, env={"PASSWORD": PASSWORD})

    def create_and_load(self, table, *words, code=0, stdin=None):
        return self.finish(self.start_creating(table, *words), code, stdin)
