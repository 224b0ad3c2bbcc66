"""What the server makes of odd values, most of which the library refuses to send."""

import json

from .session import CSV, JSON, STRICT

# For each type, texts that are tried as a CSV field and, where they are JSON, as a JSON value.
_NUMBERS = '1 -1 1.9 "1.9" 1e2 "12" "abc" "" true [1] 99999999999999999999'
_VALUES = {
    "BOOLEAN": '1 0 2 -1 0.5 true false "true" "TRUE" "yes" "0" "" TRUE',
    "TINYINT": f'{_NUMBERS} 127 128 "128" -129 +5 0x10',
    "BIGINT": f"{_NUMBERS} 9223372036854775807 9223372036854775808 9007199254740993.0",
    "LARGEINT": f"{_NUMBERS} {2**127 - 1} {2**127}",
    "FLOAT": f'{_NUMBERS} 0.1 16777217 1e38 1e39 "1e39" 1e-46',
    "DOUBLE": f"{_NUMBERS} 0.1 1e15 1e16 1e21 1e22 1.5e300 1e-5 1e-7 5e-324 -0.0 123456789.125",
    "DECIMAL(5,2)": f'{_NUMBERS} 1.005 -1.005 999.994 999.995 1000 "1000.00" 1e-9 1e30',
    "DECIMAL(38,9)": f"{_NUMBERS} 12345678901234567890.123456789 0.0000000005",
    "CHAR(3)": '"a" abc abcd "abcd" 12 true "éé"',
    "VARCHAR(8)": '"a" 1.50 1e2 true null [1,2] {"a":1} "123456789" "\\u00e9"',
    "DATE": '2024-01-02 "2024-01-02" "2024-1-2" 20240102 "24-01-02" "2023-02-29" "0000-01-01" '
    '"0000-00-00" "2024/01/02" "2024-01-02T03:04:05" 1704164645 "" 2023-02-29',
    "DATETIME": '"2024-01-02T03:04:05Z" 2024-01-02T03:04:05+08:00 "2024-01-02T03:04:05+08:00" '
    '"2024-01-02T03:04:05.1234567" "2024-01-02" 20240102030405 "2024-01-02T24:00:00" 1704164645',
    "JSON": '12 true null "a" a {"b":1,"a":[1.0,2e0]} {"a":1,"a":2} [1,] {} "{}" '
    '{"a":18446744073709551616} {"a":0.1,"b":1e100,"c":-0.0} "\\u00e9\\n/"',
    "VARBINARY(4)": '"abab" q6s= abab abc "q6s=" 12 "abcde"',
    "ARRAY<INT>": '[1,2] [] [null] [1,"2"] [1,"x"] [1.9] 5 "[1]" [[1]] [1,] [3000000000]',
    "ARRAY<VARCHAR(4)>": '["a",null] ["a""b"] ["a\\"b"] ["a,b"] [a] [1] ["a]"] ["abcde"] [""]',
    "ARRAY<DATE>": '["2024-01-02"] [2024-01-02] ["x"] [null]',
    "ARRAY<DECIMAL(5,2)>": '[1.005] ["1.5"] [1000] ["x"]',
    "ARRAY<JSON>": '[1] ["1"] [{"a":1}] ["{""a"":1}"] ["[1,2]"] ["{}"] [null]',
    "ARRAY<MAP<INT,INT>>": '[{1:2}] [{1:2,3:4}] [{1:2},{3:4}] [{"1":2,"3":4}]',
    "MAP<VARCHAR(4),INT>": '{"b":1,"a":2} {} {"a":null} {"a":"x"} {"a":1,"a":2} {"a\\\\n":1} [1]',
    "MAP<INT,ARRAY<INT>>": '{1:[2]} {1:[2,3]} {"1":[2,3]}',
    "STRUCT<a INT, B VARCHAR(2)>": '{"a":1,"B":"x"} {"A":1,"b":"x"} {"a":"x","B":"xyz"} {} [1]',
}
_SHOWN = {
    "FLOAT": "k, CAST(v AS VARCHAR) AS v",
    "DOUBLE": "k, v, CAST(v AS VARCHAR) AS t",
    "VARBINARY(4)": "k, hex(v)",
}
# These are read as text and then cast, because a generated column refers to them.
_CAST_VALUES = {
    "INT": '1 1.9 "12" "x" true 3000000000',
    "BOOLEAN": 'true 1 2 0.5 "x"',
    "DECIMAL(5,2)": '1.005 "1.5" 1000',
    "JSON": '12 true null "a" "[1]" {"a":1} [1,',
    "ARRAY<INT>": '[1,2] [] [null] ["1"] 5',
    "ARRAY<DATE>": '["2024-01-02"] [2024-01-02] [null]',
    "ARRAY<DATETIME>": '["2024-01-02T03:04:05"]',
    "ARRAY<DECIMAL(5,2)>": '["1.5"] [1.5]',
    "ARRAY<LARGEINT>": '["1"] [1]',
    "ARRAY<VARCHAR(16)>": '["a",null] ["a]"] ["a\\"b"] ["it\'s","x"] ["a,b"] ["\\n"]',
    "ARRAY<ARRAY<INT>>": "[[1,2],[3]] [[]]",
    "MAP<INT,INT>": '{"1":2}',
}


def _is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _load_in_four_ways(session, table, texts):
    """The thousands of k tell which way a row came."""
    for way, mode in enumerate(({}, STRICT)):
        rows = list(enumerate(texts.split(), 2000 * way))
        session.load(
            table,
            "".join(f"{k}|{text}\n" for k, text in rows),
            CSV,
            mode,
            columns="k,v",
            max_filter_ratio=1,
        )
        lines = (f'{{"k":{k + 1000},"v":{text}}}\n' for k, text in rows if _is_json(text))
        session.load(table, "".join(lines), JSON, mode, columns="k,v", max_filter_ratio=1)


def run(session):
    for number, (kind, texts) in enumerate(_VALUES.items()):
        session.create(f"values_{number}", f"v {kind}")
        _load_in_four_ways(session, f"values_{number}", texts)
        session.select(f"values_{number}", _SHOWN.get(kind, "*"))
    for number, (kind, texts) in enumerate(_CAST_VALUES.items()):
        session.create(f"casts_{number}", f"v {kind}, is_missing BOOLEAN AS v IS NULL")
        _load_in_four_ways(session, f"casts_{number}", texts)
        session.select(f"casts_{number}")

    session.create("flat", "v JSON")
    session.load("flat", '{"k":1,"v":{"n":9007199254740993}}\n{"k":2,"v":{"n":0.5}}\n', JSON)
    session.select("flat")

    session.create("required", "v VARCHAR(2) NOT NULL, d DECIMAL(5,2), f DOUBLE")
    rows = '{"k":1}\n{"k":2,"v":"abc"}\n{"k":3,"v":"a","d":1000,"f":0.123456789}\n{"v":"a"}\n'
    session.load("required", rows, JSON)
    session.load("required", "1|a|1\n2|a|1|2|3\n\\N|\\N|1|1\n", CSV)
    session.load("required", b"1|\xff|1|1\n", CSV)
    session.load("required", "1|abc\n", CSV, columns="k,x,v=upper(x)")
    session.load("required", "1|1000\n", CSV, columns="k,x,v='a',d=x")
