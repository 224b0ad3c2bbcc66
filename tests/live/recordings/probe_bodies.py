"""Bodies that are malformed, quoted or compressed."""

import gzip
import subprocess

from .session import CSV, JSON, STRICT

_QUOTED = {"enclose": '"', "escape": "\\"}
_ARRAY = {"strip_outer_array": "true"}


def _packed(program, text):
    if program == "gzip":
        return gzip.compress(text.encode(), mtime=0)
    command = [program, "-cq"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def run(session):
    session.create("bodies", "v VARCHAR(16)")
    for body, headers in (
        ("", {}),
        ("1|a\n\n2|", {}),
        ('3|"a\\b"\r\n', {}),
        ('4|"a|""b""\nc"\n5|"\\N"\n6|a\\|b\n7|a"b\n', _QUOTED),
        ("k|v\n8| a \n", {"skip_header": 1, "trim_space": "true"}),
        ("9\x01a\nb\x02", {"column_separator": "\\x01", "row_delimiter": "\\x02"}),
        ('30|"a"\r\n31|"a\\nb"\n', {"enclose": '"'}),
        ("k|v\n", {"skip_header": 2}),
    ):
        session.load("bodies", body, CSV, STRICT, headers)
    for body, headers in (
        ("[]", _ARRAY),
        ('{"k":10,"V":"a"}{"k":11,"v":"a","v":"b"}', {}),
        ('[{"k":12}]', {}),
        ('{"k":13}', _ARRAY),
        ('[{"k":14},5]', _ARRAY),
        ("k", {}),
        ('{"k":15,"v":"a\tb"}', {}),
        (b'{"k":16,"v":"\xff"}', {}),
        ('[{"k":15,"v":"a\tb"}]', _ARRAY),
        (b'[{"k":16,"v":"\xff"}]', _ARRAY),
        ('[{"k":25},{"k":26', _ARRAY),
        ('{"k":27}\n{"k":28', {}),
        ('{"k":32,"v":"\\ud800"}\n{"k":33}', {}),
        ('{"k":34,"a\\"b":"x"}', {"jsonpaths": '["$.k","$.a\\\\\\"b"]'}),
        ('{"k":17,"a.b":"x"}', {"jsonpaths": '["$.k","$.\\"a.b\\""]'}),
        ('{"k":18,"a":[{"b":"x"}]}', {"jsonpaths": '["$.k","$.a[0].b"]'}),
        ('{"k":19,"a[":"x"}', {"jsonpaths": '["$.k","$.\\"a[\\""]'}),
        ('{"k":20,"é":"x"}', {"jsonpaths": '["$.k","$.é"]'}),
        ('{"k":21,"\\u00e9":"x"}', {"jsonpaths": '["$.k","$.é"]'}),
        ('{"k":22,"\\u0076":"x"}', {}),
        ('{"k":23,"a\\\\b":"x"}', {"jsonpaths": '["$.k","$.a\\\\\\\\b"]'}),
        ('{"r":{"k":24}}', {"json_root": "$.r"}),
    ):
        session.load("bodies", body, JSON, STRICT, headers)
    for k, program, name in (
        (100, "gzip", "gzip"),
        (200, "lz4", "lz4_frame"),
        (300, "zstd", "zstd"),
    ):
        frames = (_packed(program, f"{k + n}|a\n") for n in (0, 1))
        session.load("bodies", b"".join(frames), CSV, format=program)
        frames = (_packed(program, f'{{"k":{k + n}}}\n') for n in (2, 3))
        session.load("bodies", b"".join(frames), JSON, compression=name)
        session.load("bodies", f"{k + 4}|this is not compressed\n", CSV, format=program)
    session.select("bodies")
