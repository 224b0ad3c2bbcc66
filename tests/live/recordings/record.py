"""Records what a running cluster answers to the live tests and to the probes."""

import argparse
import contextlib
import json
import os
import subprocess
import sys

from . import events, probe_bodies, probe_endpoints, probe_plans, probe_values
from .proxy import Recorder
from .session import DATABASE, Session

_PROBES = {
    "values": probe_values,
    "bodies": probe_bodies,
    "plans": probe_plans,
    "endpoints": probe_endpoints,
}
_LIVE_DATABASE = "srload_test"


def _parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python3 -m tests.live.recordings.record", description=__doc__
    )
    add = parser.add_argument
    add("--output", help="the default is RELEASE.jsonl.xz beside this program")
    add("--probes", nargs="*", choices=_PROBES, default=list(_PROBES))
    add("programs", nargs="*", help="the live tests")
    if not os.environ.get("SRLOAD_URL") or not os.environ.get("SRLOAD_MYSQL_PORT"):
        parser.error("set SRLOAD_URL and SRLOAD_MYSQL_PORT; see docs/standin.md")
    return parser.parse_args()


def _heading(session):
    def variable(name):
        reply = session.query(f"SHOW GLOBAL VARIABLES LIKE '{name}'")
        return json.loads(reply["body"])["data"][0]["Value"]

    release = variable("version_comment").partition("-")[0]
    return {"release": release, "time_zone": variable("time_zone")}


def _run_live_tests(recorder, programs):
    """The tests take the recorder for the FE, and curl for the MySQL client."""
    client = f"curl -sSf --noproxy 127.0.0.1 -H Expect: --data-binary @- {recorder.sql_address}"
    variables = {"SRLOAD_URL": recorder.address, "SRLOAD_MYSQL": client, "SRLOAD_SEED": "1"}
    inherited = {name: v for name, v in os.environ.items() if name != "SRLOAD_REDIRECT_MAP"}
    return subprocess.run(
        ["tests/live/report", *programs], env={**inherited, **variables}
    ).returncode


def main():
    arguments, variables = _parse_arguments(), os.environ
    fe = variables["SRLOAD_URL"].partition(",")[0].removeprefix("http://").rstrip("/")
    user, password = variables.get("SRLOAD_USER", "root"), variables.get("SRLOAD_PASSWORD", "")
    variables["MYSQL_PWD"] = password
    mysql = ["mysql", "--protocol=tcp", "--skip-comments", "--default-character-set=utf8mb4"]
    mysql += ["-h", fe.rpartition(":")[0], "-P", variables["SRLOAD_MYSQL_PORT"], "-u", user]
    login, status = f"{user}:{password}", 0
    with contextlib.closing(Recorder(fe, login, mysql, variables.get("SRLOAD_BE"))) as recorder:
        session = Session(recorder, login)
        heading = _heading(session)
        # The stand-in starts empty, so the cluster must too.
        if arguments.programs:
            recorder.run_sql(f"DROP DATABASE IF EXISTS {_LIVE_DATABASE} FORCE")
            status = _run_live_tests(recorder, arguments.programs)
        recorder.run_sql(f"DROP DATABASE IF EXISTS {DATABASE} FORCE; CREATE DATABASE {DATABASE}")
        for name in arguments.probes:
            _PROBES[name].run(session)
        recorder.run_sql(f"DROP DATABASE {DATABASE} FORCE")
    path = arguments.output or events.DIRECTORY / f"{heading['release']}{events.SUFFIX}"
    events.save(path, heading, recorder.events)
    print(f"{len(recorder.events)} events of release {heading['release']} are in {path}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
