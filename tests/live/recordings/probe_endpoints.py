"""Names, logins, labels and transactions."""

from urllib.parse import quote

from .session import CSV, DATABASE, JSON

_USER = "srload_probe"


def _names(session):
    for name in ("订单", "größe", "a$b", "a b", "a+b", "100%41"):
        session.create(name, "v INT")
        session.load(quote(name, safe=""), "1|1\n", CSV)
        session.select(name)
    session.load("missing", "1|1\n", CSV)
    session.describe("missing")
    for target in ("/api/missing/t/_schema", "/api/missing/get_load_state?label=a", "/api/missing"):
        session.request("GET", target)
    session.request("PUT", "/api/missing/t/_stream_load", "1", {"expect": "100-continue"})
    session.request("PUT", f"/api/{DATABASE}/missing/_stream_load")
    session.query("DESC missing.t ALL")
    session.query("DROP TABLE t")


def _descriptions(session):
    session.create(
        "described",
        "b BOOLEAN DEFAULT '1', l LARGEINT, f FLOAT DEFAULT '1.50', d DECIMAL(5,2) DEFAULT '1.5', "
        "e DECIMAL(38,9), c CHAR(3) DEFAULT '', "
        "s STRING DEFAULT 'a\"b\\\\c' COMMENT 'it\\'s \"x\"', "
        "y VARBINARY(4), day DATE DEFAULT '2020-1-1', at DATETIME DEFAULT CURRENT_TIMESTAMP, "
        "u VARCHAR(36) DEFAULT (uuid()), j JSON, a ARRAY<DECIMAL(5,2)>, m MAP<VARCHAR(4),BOOLEAN>, "
        "n MAP<DECIMAL(5,2),ARRAY<LARGEINT>>, "
        "r ARRAY<STRUCT<x DECIMAL(38,9), y CHAR(2), z ARRAY<DECIMAL32(5,2)>>>, "
        "t STRUCT<Id INT, `a b` ARRAY<VARCHAR(4)>>, id BIGINT NOT NULL AUTO_INCREMENT, "
        "g VARCHAR(9) AS concat(c, 'x'), h DOUBLE AS (k + 1) * f, i INT AS CAST(s AS INT)",
    )
    session.describe("described")
    if session.create("precise", "at DATETIME DEFAULT CURRENT_TIMESTAMP(3)"):
        session.describe("precise")
    session.query(f"DESC {DATABASE}.described")
    session.query("SHOW GLOBAL VARIABLES LIKE 'time_zone'", sessionVariables={"time_zone": "EST"})
    session.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version_comment', 'time_zone')")


def _logins(session):
    session.create("guarded", "v INT")
    session.sql(f"DROP USER IF EXISTS {_USER}; CREATE USER {_USER} IDENTIFIED BY 'secret'")
    for login, grant in (
        (f"{_USER}:wrong", ""),
        (f"{_USER}:secret", ""),
        (f"{_USER}:secret", "INSERT"),
    ):
        if grant:
            session.sql(f"GRANT {grant} ON TABLE guarded TO USER {_USER}")
        session.describe("guarded", login)
        session.query(f"SELECT * FROM {DATABASE}.guarded", login)
        session.load("guarded", "1|1\n", CSV, login=login)
        session.transaction("begin", "guarded", f"as_user_{grant}", login=login)
        session.ask_for("none", login)
        session.cancel("guarded", f"as_user_{grant}", login)
    session.load("guarded", "1|1\n", CSV, login="")
    session.sql(f"DROP USER {_USER}")


def _labels(session):
    def call(label, *operations, body="1|1\n", headers=CSV):
        for operation in operations:
            session.transaction(operation, "labelled", label, body, headers)
        session.ask_for(label)

    session.create("labelled", "v INT NOT NULL")
    for label, body in (("used", "1|1\n"), ("used", "1|1\n"), ("failed", "1|x\n")):
        session.load("labelled", body, CSV, label=session.label(label))
        session.ask_for(label)
        session.cancel("labelled", label)
    call("unknown", "load", "prepare", "commit", "rollback")
    call("used", "begin")
    call("twice", "begin", "begin")
    session.load("labelled", "1|1\n", CSV, label=session.label("twice"))
    call("twice", "load", "load", "prepare", "prepare", "begin", "load")
    session.cancel("labelled", "twice")
    call("twice", "commit", "commit", "rollback")
    call("undone", "begin", "load", "prepare", "rollback", "rollback", "commit")
    call("early", "begin", "load", "rollback")
    call("direct", "begin", "load", "commit")
    call("empty", "begin", "prepare")
    call("no_rows", "begin", "load", "prepare", body="\n")
    call("bad", "begin", "load", "prepare", body="1|x\n")
    call("mixed", "begin", "load")
    call("mixed", "load", body='{"k":1,"v":1}', headers=JSON)
    session.transaction("begin", "missing", "no_table")
    session.select("labelled")


def run(session):
    for probe in (_names, _descriptions, _logins, _labels):
        probe(session)
