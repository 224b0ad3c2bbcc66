"""However a damaged file is cut into reads, the outcome is the same. RUNS=2000 tries more."""

import gzip
import os
import random

from .case import BAD_INPUT, TARGET, Case

SAMPLES = (
    '\ufeffsep=;\r\nShop\r\nid; v; day\r\n1,5;"é\r\n""";2 Jan 2024 3:04\r\n\r\n2;;1/2/2024\r\nx;;',
    'id,v,day\r1,"a\rb",2024-01-02\r,,\r2.000,\\N,20240102\rx,,\r',
    '{"id":1,"v":"a\\""}\r\n\r\n{"id":"x"}\r\n{"id":2}',
    '[\r\n{"id":1,\r\n"v":"]"},\r\n{"id":[2]} , 7\r\n]\r\n{\n"id":"x"}',
    '{"id":1} {"id":2,"v":NaN},\n\ufeff{"id":"1.000",\n "day":"2024/1/2"}[{"id":3}]\r\n[x]',
    '{\n "v":[\n  {"id":x},\n  {"id":2}\n ]\n}\n{\n"id":3,"v":"\\u00e9é"\n}\n{"id":true}',
    '{"version":1,"sink":"t","outcome":"failed","cause":"c","raw":"{\\"id\\":1}"}\n' * 2,
)
MARKS = '",;\t\r\n {}[]\\:0.é\0'


class Pieces(Case):
    def outcome(self, content, flags):
        schema = "schema=id INT NOT NULL, v VARCHAR(8), day DATETIME"
        words = ("--dry-run", "-o", schema, "--rejects", self.write("bad", ""), *flags)
        process = self.start("load", *TARGET, *words, self.write("f", content))
        outputs = process.communicate(timeout=30)
        self.assertIn(process.returncode, (0, BAD_INPUT), outputs)
        return process.returncode, outputs, (self.directory / "bad").read_bytes()

    def test_byte_by_byte(self):
        chance = random.Random(1)
        for _ in range(int(os.environ.get("RUNS", 60))):
            text = list(chance.choice(SAMPLES))
            for _ in range(chance.randrange(4)):
                at = chance.randrange(len(text))
                text[at : at + chance.randrange(2)] = chance.choices(MARKS, k=chance.randrange(2))
            flags = chance.choice(
                ([], [], ["--header=none"], ["--decimal-mark=,"], ["--no-quotes"])
            )
            encoding = chance.choice(("UTF-8", "UTF-16LE"))
            content = "".join(text).encode(encoding)
            flags = [*flags, f"--encoding={encoding}"]
            # Each member of a gzip file is a read of its own.
            pieces = b"".join(gzip.compress(bytes([byte])) for byte in content)
            self.assertEqual(
                self.outcome(pieces, flags), self.outcome(content, flags), (text, flags)
            )
