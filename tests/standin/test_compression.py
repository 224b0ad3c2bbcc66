"""Compressed bodies, made by each format's own program or library."""

import gzip
import subprocess

from .case import JSON
from .txn_case import TransactionCase

FIRST, SECOND = b'[{"k":1,"v":"a"}]', b'[{"k":2,"v":"b"}]'
# The value of `format` for CSV, and of `compression` for JSON.
NAMES = {"lz4": "lz4_frame", "zstd": "zstd", "gzip": "gzip"}
WRONG_MAGIC = {
    "lz4": "ERROR_frameType_unknown",
    "zstd": "Unknown frame descriptor",
    "gzip": "Failed to inflate",
}


def packed(codec, content, *options):
    if codec == "gzip":
        return gzip.compress(content)
    command = [codec, "-cq", *options]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


class Compression(TransactionCase):
    def codecs(self):
        for codec, name in NAMES.items():
            self.setUp()
            yield codec, name

    def test_each_header_with_its_format(self):
        for codec, name in self.codecs():
            self.loads(packed(codec, FIRST), JSON, compression=name.upper())
            self.loads(packed(codec, SECOND), JSON, {"Content-Encoding": name})
            self.loads(packed(codec, b"3,c\n"), format=codec)
            self.assertEqual(self.values(), ["a", "b", "c"])

    def test_every_layout_of_a_frame(self):
        text = b"".join(b"%d,aaaaaaaaaaaaaaaa\n" % (k % 7) for k in range(9000))
        for codec, *options in (
            ("lz4", "-B4", "-BD", "-BX", "--no-frame-crc"),
            ("lz4", "-B7"),
            ("zstd", "--no-check"),
            ("zstd", f"--stream-size={len(text)}"),
        ):
            result = self.loads(packed(codec, text, *options), format=codec)
            self.assertEqual(result["NumberLoadedRows"], 9000)

    def test_a_body_that_is_not_what_the_header_says(self):
        for codec, name in self.codecs():
            for body in (FIRST, *(packed(other, FIRST) for other in NAMES if other != codec)):
                self.fails(WRONG_MAGIC[codec], body, JSON, compression=name)
                self.fails(WRONG_MAGIC[codec], body, format=codec)
            self.fails("illegal json started with", packed(codec, FIRST), JSON)
        self.fails("input size is only: 4", b"1,a\n", format="lz4")

    def test_csv_ignores_the_header_of_json(self):
        for codec, name in self.codecs():
            self.fails("too many filtered rows", packed(codec, b"1,a\n"), compression=name)
            self.loads("1,a\n", compression=name)

    def test_refused_headers(self):
        self.fails("Unsupported compression type: br", FIRST, JSON, compression="br")
        self.fails("Only one of", FIRST, JSON, {"Content-Encoding": "gzip"}, compression="gzip")
        self.fails("unknown data format", format="lz4_frame")
        self.fails("does not model", packed("lz4", FIRST), JSON, compression="lz4")

    def test_a_cut_or_damaged_frame_loads_nothing(self):
        for codec, name in self.codecs():
            body = packed(codec, FIRST)
            self.fails("Memory of process", body[:-1], JSON, compression=name)
            self.fails("Failed to decompress", packed(codec, b"1,a\n" * 9)[:-5], format=codec)
            self.fails("", body[:-1] + bytes([body[-1] ^ 1]), JSON, compression=name)
            self.assertEqual(self.rows(), [])

    def test_a_second_frame_is_lost_unless_it_is_gzip(self):
        for codec, name in self.codecs():
            lines = packed(codec, FIRST[1:-1]) + packed(codec, SECOND[1:-1])
            self.loads(lines, format="json", compression=name)
            self.loads(packed(codec, b"3,c\n") + packed(codec, b"4,d\n"), format=codec)
            self.assertEqual("".join(self.values()), "abcd" if codec == "gzip" else "ac")

    def test_the_json_limit_sees_the_compressed_size(self):
        self.set(json_max_bytes=100)
        self.loads(packed("gzip", FIRST + b" " * 1000), JSON, compression="gzip")
        self.set(json_max_bytes=20)
        self.fails("exceed the max size", packed("gzip", FIRST), JSON, compression="gzip")

    def test_in_a_transaction(self):
        for codec, name in self.codecs():
            self.does("begin")
            self.does("load", packed(codec, FIRST), compression=name, **JSON)
            self.does("load", packed(codec, SECOND), compression=name, **JSON)
            self.steps("prepare", "commit")
            self.does("begin", label="b")
            self.does("load", packed(codec, b"3,c\n"), format=codec, label="b")
            self.does("commit", label="b")
            self.assertEqual(self.values(), ["a", "b", "c"])

    def test_a_transaction_keeps_one_compression_and_judges_at_prepare(self):
        self.does("begin")
        self.does("load", FIRST, compression="zstd", **JSON)
        self.answers("INTERNAL_ERROR", WRONG_MAGIC["zstd"], "prepare")
        self.does("begin", label="b")
        self.does("load", packed("zstd", FIRST), compression="zstd", label="b", **JSON)
        self.answers("INTERNAL_ERROR", "not equal last", "load", SECOND, label="b", **JSON)

    def test_an_old_server_ignores_the_header(self):
        self.set(no_json_compression=True)
        self.fails("illegal json started with", packed("gzip", FIRST), JSON, compression="gzip")
        self.loads(packed("gzip", b"1,a\n"), format="gzip")
