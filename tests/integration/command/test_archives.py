"""Compressed files, zip files, and files of the kinds that are not read."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile

from .case import BAD_INPUT, FILE, OTHER, TARGET, Case

HEADER, TEA, JAM = b"id,item\n", b"1,tea\n", b"2,jam\n"
TEXT = HEADER + TEA + JAM
ROWS = [[1, "tea"], [2, "jam"]]


def zstd(content):
    return subprocess.check_output(["zstd", "--check"], input=content)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def tarred(content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        member = tarfile.TarInfo("a.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


STREAMS = {"gzip": gzip.compress, "zstd": zstd, "bzip2": bz2.compress, "xz": lzma.compress}
PACKERS = STREAMS | {"zip": lambda content: zipped({"a.csv": content})}


class ItemCase(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT, item VARCHAR(20)")


class Compressed(ItemCase):
    def test_from_a_file_and_from_a_pipe(self):
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assert_loads(pack(TEXT), ROWS)
                self.srload("load", *TARGET, stdin=pack(TEXT))
                self.assertEqual(self.take_rows(), ROWS)
                self.assertIn("has no rows", self.assert_loads(pack(b""), []).err)

    def test_joined_streams(self):
        for name, pack in STREAMS.items():
            with self.subTest(name):
                self.assert_loads(pack(TEXT[:10]) + pack(b"") + pack(TEXT[10:]), ROWS)

    def test_one_compression_within_another(self):
        self.assert_loads(
            zstd(gzip.compress(TEXT.decode().encode("UTF-16"))), ROWS, "--encoding=UTF-16"
        )
        self.assert_loads(gzip.compress(zipped({"a.xz": lzma.compress(TEXT)})), ROWS)
        content = TEXT
        for _ in range(5):
            content = gzip.compress(content)
        self.assert_stops(content, "compressed more than 4 times")

    def test_only_its_own_files_need_libarchive(self):
        self.write("libarchive.so.13", "broken")
        without = {"LD_LIBRARY_PATH": str(self.directory)}
        self.srload("load", *TARGET, stdin=gzip.compress(TEXT), env=without)
        ended = self.srload("load", *TARGET, stdin=zstd(TEXT), env=without, code=OTHER)
        self.assertIn("a zstd file needs libarchive", ended.err)
        self.assertEqual(self.rows(), ROWS)

    def print_rows(self, content):
        flags = ("-o", "destination=console", "-o", "schema=id INT, item STRING")
        process = self.start("load", *flags, self.write("f", content))
        out, err = process.communicate(timeout=30)
        return process.returncode, out, err

    def test_damage_never_passes_in_silence(self):
        chance = random.Random(16)
        text = HEADER + b"".join(b"%d,%x\n" % (i, chance.getrandbits(60)) for i in range(9000))
        _, wanted, _ = self.print_rows(text)
        self.assertEqual(wanted.count(b"\n"), 9000)
        packs = {name: pack(text[:999]) + pack(text[999:]) for name, pack in STREAMS.items()}
        packs["zip"] = zipped(
            {
                "a": text[: text.index(b"\n99,")],
                "b": HEADER + text.partition(b"\n99,")[2].join([b"99,", b""]),
            }
        )
        for name, packed in packs.items():
            second = len(STREAMS[name](text[:999])) if name in STREAMS else packed.index(b"PK\1\2")
            self.assertEqual(self.print_rows(packed)[:2], (0, wanted))
            places = [second + 1, second + 5, len(packed) - 5, len(packed) - 1]
            for at in places + chance.sample(range(12, len(packed)), 3):
                flipped = packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :]
                with self.subTest(name, at=at):
                    self.assertEqual(self.print_rows(packed[:at])[0], BAD_INPUT)
                    code, out, err = self.print_rows(flipped)
                    self.assertTrue(code == BAD_INPUT or (code, out) == (0, wanted), err)

    def test_bytes_after_the_end(self):
        for name, pack in STREAMS.items():
            with self.subTest(name):
                ended = self.load(pack(TEXT) + b"3,fig\n", code=BAD_INPUT)
                self.assertIn(f"the {name} data", ended.err)


class Zip(ItemCase):
    def test_each_member_has_its_own_format_and_header(self):
        members = {
            "out/": b"",
            "out/é.csv": HEADER + TEA,
            "out/empty.csv": b"",
            "out/b.jsonl.gz": gzip.compress(b'{"id":2,"item":"jam"}\n'),
            "out/c.csv": b"item;id\nfig;3\n",
            "out/README.txt": b"About",
            "out/.DS_Store": b"\0\0\0\1Bud1",
            "out/_temporary/0/a.csv": TEXT,
            "__MACOSX/out/._c.csv": b"\0\5\x16\7",
        }
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            ended = self.assert_loads(zipped(members, method), [*ROWS, [3, "fig"]])
            self.assertEqual(
                ended.err, "srload: passing over out/README.txt in f: it is documentation\n"
            )
        self.assert_loads(zipped(members), [[3, "fig"]], "--skip=2")

    def test_a_bad_row_is_named_by_its_member(self):
        content = zipped({"a.csv": TEXT, "é.csv": b"item,id\nfig,x\n"})
        self.assertIn("f/é.csv:2: column `id`", self.load(content, "--rejects=bad").err)
        self.assertEqual((self.rows(), self.read("bad")), (ROWS, "item,id\nfig,x\n"))
        stopped = self.load(content, code=BAD_INPUT).err
        self.assertRegex(stopped, "stopped at f, row 3: .*\n.* load f with --skip 2\n")

    def test_without_members(self):
        self.assertIn("f has no rows", self.assert_loads(zipped({}), []).err)

    def test_a_wrong_checksum(self):
        content = zipped({"a.csv": TEXT}, zipfile.ZIP_STORED).replace(b"jam", b"ham")
        self.assert_stops(content, "f/a.csv:1: the zip data cannot be read .*CRC")

    def test_what_cannot_be_loaded_whole_loads_nothing(self):
        good = zipped({"a.csv": TEXT, "b.csv": TEXT})
        encrypted = bytearray(good)
        encrypted[good.rindex(b"PK\3\4") + 6] |= 1
        encrypted[good.rindex(b"PK\1\2") + 8] |= 1
        for content, message in (
            (bytes(encrypted), "b.csv is encrypted"),
            (good[: good.rindex(b"PK\3\4")], "cut short"),
            (good + good, "were several joined"),
            (zipped({"a.csv": TEXT, "t/_delta_log/0.json": b"{}"}), "a Delta Lake table"),
            (zipped({"a.zip": good}), "a zip file within another"),
        ):
            with self.subTest(message):
                self.assert_stops(content, message)

    def test_a_pipe_needs_a_temporary_file(self):
        content = zipped({"a.csv": TEXT})
        ended = self.srload("load", *TARGET, stdin=content, env={"TMPDIR": "none"}, code=FILE)
        self.assertIn("cannot be copied to none ($TMPDIR)", ended.err)
        self.srload("load", *TARGET, stdin=content, env={"TMPDIR": "."})
        self.assertEqual((self.rows(), list(self.directory.iterdir())), (ROWS, []))


class OtherKinds(ItemCase):
    KINDS = (
        (zipped({"[Content_Types].xml": b"<", "xl/workbook.xml": b"<"}), "an Excel workbook"),
        (zipped({"mimetype": b"a", "META-INF/manifest.xml": b"<"}), "an OpenDocument file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an .xls workbook"),
        (b"ORC\n\x0b\n\3\0\0\0\x12\4", "an ORC file"),
        (b"Obj\1\4\x16avro.schema", "an Avro file"),
        (b"ARROW1\0\0\xff\xff\xff\xff", "an Arrow IPC"),
        (b"\xff\xff\xff\xff\x78\0\0\0\x10\0", "an Arrow IPC stream"),
        (b"SQLite format 3\0\x10\0", "an SQLite database"),
        (b"%PDF-1.7\n", "a PDF document"),
        (b"\x89PNG\r\n\x1a\n", "a PNG image"),
        (lzma.compress(b"id\n1\n", lzma.FORMAT_ALONE), "an LZMA file"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "a 7z archive"),
        (tarred(TEXT), "a tar archive"),
        (b'\xef\xbb\xbf<?xml version="1.0"?>\n<rows/>', "an XML document"),
        (b"\n<!doctype HTML>\n<title>404</title>", "an HTML page"),
        (b"--\n-- PostgreSQL database dump\n--\n", "an SQL dump"),
        (b"-- MySQL dump 10.13\n", "an SQL dump"),
        (b"\x80\4\x95\x10\0\0\0", "binary data"),
        (bytes(600), "binary data"),
    )

    def test_each_is_named_before_any_file_is_loaded(self):
        self.write("a.csv", TEXT)
        for content, kind in self.KINDS:
            with self.subTest(kind):
                ended = self.srload(
                    "load", *TARGET, "a.csv", self.write("b", content), code=BAD_INPUT
                )
                self.assertRegex(ended.err, f"^srload: b: this is .*{kind}")
        self.assertEqual(self.rows(), [])

    def test_each_is_named_when_compressed(self):
        for content, kind in self.KINDS:
            with self.subTest(kind):
                ended = self.srload("load", *TARGET, stdin=gzip.compress(content), code=BAD_INPUT)
                self.assertRegex(ended.err, f"^<stdin>:1: this is .*{kind}")

    def test_text_that_begins_as_a_signature_does(self):
        for name in ("PAR1", "PARENT", "ORCID", "BZh9", "PK", "Obj", "ARROW1", "SEQ"):
            with self.subTest(name):
                self.assert_loads(f"{name},id\n,1\n", [[1, None]], "--ignore-unknown")
        self.assert_loads(b"<html> export\n" + TEXT, ROWS, "--format=csv")
        self.assert_loads("<html>,1\n", [[1, "<html>"]], "--header=none", "--columns=item,id")
