"""Headers that the planner refuses, and tables with more in them than their columns."""

from .session import CSV, DATABASE, JSON, STRICT


def _refusals(session):
    session.create("plain", "v INT, m MAP<INT,INT>, w INT NOT NULL DEFAULT '7'")
    for headers in (
        {"columns": "k,x,v=no_such_function(x)"},
        {"columns": "k,x,v=microseconds_diff(now(),now())"},
        {"columns": "k,x,v=y+1"},
        {"columns": "k,x,m=x"},
        {"columns": "k,K"},
        {"columns": "k,x,y=x"},
        {"columns": "v,x"},
        {"columns": "k,v", "where": "v"},
        {"columns": "k,v", "where": "x > 1"},
        {"columns": "k,v", "where": "v > 5"},
        {"columns": "k,v", "partitions": "p9"},
        {"columns": "k,v", "timezone": "EST"},
        {"columns": "k,v", "partial_update": "true"},
        {"columns": "k,v", "merge_condition": "v"},
        {"columns": "k,v", "format": "xml"},
        {"columns": "k,v", "timeout": "0"},
        {"columns": "k,v", "strict_mode": "yes"},
        {"columns": "k,v", "label": "no spaces"},
    ):
        session.load("plain", "1|2\n", CSV, headers)
    session.create("sketches", "h HLL HLL_UNION, b BITMAP BITMAP_UNION", "AGGREGATE KEY (k)")
    for columns in ("k,h,x", "k,x,y,h=upper(x)", "k,x,y,h=hll_hash(x)", "k,x,b,h=hll_hash(x)"):
        session.load("sketches", "1|2|3\n", CSV, columns=columns)
    session.describe("sketches")
    session.create("uniques", "v INT", "UNIQUE KEY (k)")
    session.load("uniques", "1|2\n", CSV, merge_condition="v")
    session.describe("uniques")


def _keys(session):
    session.create("keyed", "v INT, s VARCHAR(4), twice BIGINT AS v * 2", "PRIMARY KEY (k)")
    session.describe("keyed")
    session.load("keyed", "1|1|a\n2|2|b\n3|3|c\n", CSV)
    session.load("keyed", '{"k":1,"__op":1}', JSON, jsonpaths='["$.k","$.v","$.s"]')
    session.load("keyed", '{"k":2,"__op":1}', JSON)
    session.load("keyed", "3|z\n", CSV, columns="k,s", partial_update="true")
    session.load("keyed", "4|z\n", CSV, columns="k,s")
    session.load("keyed", "3|0|z\n", CSV, merge_condition="v")
    session.load("keyed", "3|0|z|1\n", CSV, columns="k,v,s,__op", merge_condition="v")
    for name in ("k", "s", "x"):
        session.load("keyed", "3|0|z\n", CSV, merge_condition=name)
    session.load("keyed", "\\N|5|z\n", CSV)
    session.load("keyed", "5|5|z|6\n", CSV, columns="k,v,s,twice")
    session.select("keyed")
    session.create("long_keys", "s VARCHAR(200) NOT NULL", "PRIMARY KEY (k, s)")
    session.load("long_keys", f"1|{'x' * 125}\n", CSV)
    session.create("counted", "id BIGINT NOT NULL AUTO_INCREMENT, v INT", "PRIMARY KEY (k)")
    session.load("counted", "1|\\N|1\n2|5|1\n", CSV, STRICT, columns="k,id,v")
    session.select("counted")


def _aliases(session):
    session.create(
        "aliases",
        "n INT, tags ARRAY<DATE>, doc JSON, at DATETIME, twice BIGINT AS n * 2, "
        "tag_count INT AS array_length(tags)",
    )
    paths = {"jsonpaths": '["$.k","$.n","$.tags","$.doc"]'}
    for k, (n, mappings) in enumerate(
        (
            ("1.9", "doc=c"),
            ('"x"', "doc=json_query(c,'$')"),
            ("1", "doc=parse_json(c)"),
            ("1", "doc=CAST(c AS JSON),at=from_unixtime(86400)"),
            ("1", "at=microseconds_add(convert_tz('2024-07-01','+00:00','Europe/Paris'),5)"),
        )
    ):
        columns = f"k,a,b,c,n=a,tags=b,{mappings}"
        row = f'{{"k":{k},"n":{n},"tags":["2024-01-02"],"doc":12}}'
        session.load("aliases", row, JSON, STRICT, paths, columns=columns)
        session.load("aliases", f'{k + 100}|{n}|["2024-01-02"]|12\n', CSV, STRICT, columns=columns)
    columns = "k,n,tags,at=from_unixtime(k)"
    session.load("aliases", "200|1|[]\n", CSV, columns=columns)
    session.load("aliases", "201|1|[]\n", CSV, columns=columns, timezone="America/New_York")
    session.select("aliases")

    session.create("clock", "a DATETIME, b DATETIME, c DATETIME DEFAULT CURRENT_TIMESTAMP")
    session.load("clock", "1\n", CSV, columns="k,a=now(),b=utc_timestamp()", timezone="-03:00")
    session.load("clock", "2\n", CSV, columns="k,a=now(6),b=if(k=2,now(),NULL)")
    session.select("clock")


def _nested_defaults(session):
    for name, column in (
        ("array_default", "ARRAY<VARCHAR(8)> DEFAULT ['x','it''s']"),
        ("map_default", "MAP<VARCHAR(4),INT> DEFAULT map{'a':1}"),
        ("struct_default", "STRUCT<x INT, y VARCHAR(4)> DEFAULT row(1,'b')"),
    ):
        if session.create(name, f"v {column}"):
            session.describe(name)
            session.load(name, "1\n", CSV, columns="k")
            session.load(name, "2\n", CSV, columns=f"k,v={column.partition(' DEFAULT ')[2]}")
            session.select(name)


def _views(session):
    session.create("viewed", "b VARBINARY(8), n INT, s VARCHAR(8) DEFAULT 'x'")
    session.load("viewed", "1|QQ==|5|a\n", CSV)
    for name, query in (
        ("totals", "SELECT k, sum(n), count(n), max(s) FROM viewed GROUP BY k"),
        ("hexes", "SELECT k, hex(b) AS digits FROM viewed"),
    ):
        session.sql(f"CREATE MATERIALIZED VIEW {name} AS {query}")
        session.wait_for("MATERIALIZED VIEW")
    session.describe("viewed")
    session.load("viewed", "2|41|6|b\n", CSV, columns="k,b,n,s,b=to_binary(b,'hex')")
    session.load("viewed", "3|41|7|c\n", CSV, columns="k,x,n,s,b=to_binary(x,'hex')")
    session.load("viewed", "3|QQ==|8\n", CSV, columns="k,b,n")
    session.load("viewed", "3|QQ==|8|d\n", CSV, columns="k,b,n,s,s=upper(s)")
    for name in ("totals", "hexes"):
        session.query(f"SELECT * FROM {DATABASE}.{name} [_SYNC_MV_] ORDER BY 1, 2")
    session.query(f"SELECT k, n, s, hex(b) FROM {DATABASE}.viewed ORDER BY k, n")
    session.query(f"SELECT k, hex(b) FROM {DATABASE}.viewed ORDER BY 1, 2")
    session.query(f"SELECT k, max(s) FROM {DATABASE}.viewed GROUP BY k ORDER BY k")


def _schema_change(session):
    """An open transaction keeps the change under way."""
    session.create("changing", "n INT, s VARCHAR(8)")
    session.transaction("begin", "changing", "holds_the_change")
    session.sql("ALTER TABLE changing MODIFY COLUMN n DOUBLE")
    session.wait_for("TABLE COLUMN", ("PENDING",))
    session.describe("changing")
    session.load("changing", "1|2|a\n2|1.9|b\n", CSV)
    session.load("changing", "3|a\n", CSV, columns="k,s")
    session.select("changing")
    session.transaction("rollback", "changing", "holds_the_change")
    session.wait_for("TABLE COLUMN")
    session.describe("changing")
    session.select("changing")


def _partitions(session):
    for name, clause in (
        ("sliced", "time_slice(at, INTERVAL 7 DAY)"),
        ("truncated", "date_trunc('year', at)"),
        ("by_epoch", "from_unixtime(seconds, '%Y')"),
        ("by_both", "seconds, date_trunc('year', at)"),
        ("by_list", "(seconds)"),
        ("by_range", "RANGE (k) (PARTITION low VALUES LESS THAN ('2'))"),
    ):
        columns = "at DATETIME, seconds BIGINT NOT NULL"
        if session.create(name, columns, f"DUPLICATE KEY (k) PARTITION BY {clause}"):
            session.describe(name)
            session.load(name, "1|2024-01-02 03:04:05|5\n", CSV)
            session.load(name, "2|0000-01-02 03:04:05|5\n3|2024-01-02|5\n", CSV, STRICT)
            session.load(name, "4|\\N|-1\n", CSV, STRICT)
            session.load(name, "5|9999-12-31 03:04:05|5\n", CSV, STRICT)
            session.select(name)


def run(session):
    for probe in (
        _refusals,
        _keys,
        _aliases,
        _nested_defaults,
        _views,
        _schema_change,
        _partitions,
    ):
        probe(session)
