"""CSV as people save it gives the rows of a clean file, or a message that names the cure."""

import csv
import gzip
import io
import os
import random
import urllib.request

from .case import BAD_INPUT, TARGET, USAGE, Case

CLEAN = 'id,item,price\n1,tea,3.50\n2,"crème, ""brûlée""\nto go",\n'
ROWS = [[1, "tea", "3.50"], [2, 'crème, "brûlée"\nto go', None]]
TEA = ROWS[:1]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"{mark} ", ", ")


class Table(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL, item VARCHAR(1000000), price DECIMAL(9,2)")


class Layouts(Table):
    def test_each_gives_the_clean_rows(self):
        body = CLEAN.partition("\n")[2]
        for name, content in {
            "clean": CLEAN,
            "no last line end": CLEAN[:-1],
            "BOM": "\ufeff" + CLEAN,
            "CRLF": CLEAN.replace("\n", "\r\n").replace("\r\nto", "\nto"),
            "CR": CLEAN.replace("\n", "\r").replace("\rto", "\nto"),
            "semicolons": separated(";"),
            "tabs": separated("\t"),
            "bars": separated("|"),
            "sep line": "\ufeffsep=:\r\n" + separated(":"),
            "blank rows": "\n,,\n" + CLEAN.replace("\n2", "\n\n , ,\n2") + "\n",
            "title": '[Shop] 5" disks\nPrice\nDate:,2024-01-02\n\n' + CLEAN,
            "header's case and spaces": ' ID ,"Item", price\u00a0\n' + body,
            "other order": 'price,id,item\n3.50,1,tea\n,2,"crème, ""brûlée""\nto go"\n',
            "quoted": '"id","item","price"\n"1","tea","3.50"\n2, "crème, ""brûlée""\nto go" ,""',
            "empty last column": CLEAN.replace("\n", ",\n").replace(",\nto", "\nto"),
            "gzip": gzip.compress(CLEAN.encode()),
            "two gzip members": gzip.compress(CLEAN[:20].encode())
            + gzip.compress(CLEAN[20:].encode()),
        }.items():
            with self.subTest(name):
                self.assertEqual(
                    self.assert_loads(content, ROWS).out, "2 loaded, 0 refused, 0 failed\n"
                )

    def test_what_is_passed_over_is_said(self):
        ended = self.assert_loads("Shop\nid,item\n1,tea\n,\n", [[1, "tea", None]])
        self.assertIn("f:2: this is the header; the lines above it are skipped", ended.err)
        self.assertIn("get their DEFAULT or NULL: `price`", ended.err)
        self.assertIn("blank rows skipped: 1", ended.err)

    def test_a_space_after_each_separator(self):
        content = "id, item, price\n1, tea, 3.50\n2,  jam, \n3, nut,1\n"
        rows = [*TEA, [2, " jam", None], [3, " nut", "1.00"]]
        self.assertIn("f:2: as in the header, one space", self.assert_loads(content, rows).err)
        self.assert_loads("id,item,price\n1, tea, 3.50\n", [[1, " tea", "3.50"]])

    def test_a_header_in_words(self):
        self.create("id INT, unit_price INT, a_b INT, `a b` INT")
        self.assert_loads("Id,Unit Price,A b,a_b\n1,2,4,3\n", [[1, 2, 3, 4]])

    def test_files_without_rows(self):
        for content in ("", "\ufeff", "\n\n", "id,item,price", gzip.compress(b"")):
            self.assertEqual(self.assert_loads(content, []).err, "srload: f has no rows\n")

    def test_standard_input_among_files(self):
        self.srload("load", *TARGET, stdin=gzip.compress(CLEAN.encode()))
        self.assertEqual(self.take_rows(), ROWS)
        self.srload("load", self.write("a", CLEAN), "-", *TARGET, stdin='{"id":3}')
        self.assertEqual(self.take_rows(), [*ROWS, [3, None, None]])

    def test_without_a_header(self):
        self.assert_stops("1;tea;3.50\n", "f:1: found no header .* --header none")
        self.assert_loads("1;tea;3.50\n", TEA, "--header", "none")
        self.assert_loads("tea|1\n", [[1, "tea", None]], "--header=none", "--columns=item,id")
        self.assert_stops("1,a;b;c,2\n", "more than one .* --separator", "--header=none")
        self.assert_stops("1,a\n", "no usual separator .* 3 columns", "--header=none")
        self.assert_loads("1\1tea\0013.50\n", TEA, "--header=none", "--separator=\1")

    def test_a_row_above_the_header_is_not_taken_for_a_title(self):
        content = "0,jam,1\nid,item,price\n1,tea,3.50\n"
        self.assert_stops(content, "f:1: this may be a row.* --header 2")
        self.assert_loads(content, TEA, "--header", "2")
        content = "0,jam,1,\nid,item,price,note\n1,tea,3.50,\n"
        self.assert_stops(content, "f:1: this may be a row", "--ignore-unknown")

    def test_bad_headers(self):
        commented = '// Shop\n{"id":1,"item":"tea"}'
        self.assert_stops(commented, "f:1: this line is neither a header nor JSON.* --format json")
        self.assert_loads(commented, [[1, "tea", None]], "--format=json", "--max-bad-rows=1")
        self.assert_stops("id,item,ITEM\n1,a,b\n", 'f:1: .*"ITEM" twice, as cells 2 and 3')
        self.assert_stops("id,item,prize\n1,a,2\n", 'f:1: .*"prize".*--ignore-unknown')
        self.assert_stops(",id,item,price\n0,1,a,2\n", "f:2: cell 1 has no name.*--ignore-unknown")
        self.assert_stops("x,__op\n1,0\n", "f:1: found no header", "--ignore-unknown")
        self.assert_loads(",id,x,item,price\n0,1,y,tea,3.50\n", TEA, "--ignore-unknown")

    def test_an_ignored_name_is_told_once(self):
        ended = self.load("id,x,item,price\n1,y,tea,3.50\n2,z,jam,1\n", "--ignore-unknown")
        self.assertEqual(ended.err.count('"x" is ignored'), 1, ended.err)

    def test_an_ignored_name_gets_the_column_that_is_added_for_it(self):
        self.create("id INT NOT NULL, v INT")
        process = self.start("load", *TARGET, "--ignore-unknown", "--format", "csv", "-")
        address = f"http://{os.environ['STANDIN_CONTROL']}/requests"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.wait_until(lambda: b"_stream_load" in direct.open(address, timeout=30).read())
        self.sql("ALTER TABLE shop.t ADD COLUMN x INT")
        self.finish(process, stdin="id,x,v\n1,2,3\n2,,4\n")
        self.assertEqual(self.rows(), [[1, 3, 2], [2, 4, None]])

    def test_rows_of_the_wrong_shape(self):
        for row, message in (
            ("2,jam", "2 cells, not 3"),
            ("2,jam,1,", "4 cells, not 3"),
            ("2" + "," * 20000, "20001 cells, not 3"),
            ("id,item,price", "repeats the header"),
            ('2,"jam\n3,"tea",1', "text follows a closing quote, in a row that ends on line 4"),
            ('2,"jam,1\n3,tea,1', "never closed.*--no-quotes"),
        ):
            with self.subTest(message):
                self.assert_stops(
                    f"id,item,price\n1,tea,3.50\n{row}\n", f"f:3: .*{message}", rows=TEA
                )

    def test_files_that_were_joined(self):
        self.create("id VARCHAR(8), item VARCHAR(8)")
        for header in ("\ufeffid,item", '"ID","Item"', "item, id"):
            with self.subTest(header):
                content = f"id,item\nid,b\n{header}\nc,d\n"
                self.assert_stops(content, "f:3: .*repeats the header", rows=[["id", "b"]])
        self.assert_loads('\ufeffa,b\n\ufeff"c",d', [["a", "b"], ["c", "d"]], "--header=none")

    def test_quotes_as_text(self):
        self.assert_loads('id,item\n1,5" disk\n', [[1, '5" disk', None]])
        self.assert_loads('id\titem\n1\t"Hi" there\n', [[1, '"Hi" there', None]], "--no-quotes")

    def test_the_line_is_the_one_on_which_the_row_starts(self):
        for end in ("\n", "\r\n", "\r"):
            content = f'sep=,\nShop\n\n{CLEAN}\nx,"a\nb",1\n'.replace("\n", end)
            self.assertIn("\nf:9: column `id`", self.load(content, "-n", code=BAD_INPUT).err)

    def test_random_text_across_many_reads(self):
        chance = random.Random(1)
        sizes = [chance.randrange(1, 200) for _ in range(2000)] + [300_000]
        rows = [[i, "".join(chance.choices('a,"\r\n é\\', k=n)), None] for i, n in enumerate(sizes)]
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("id", "item", "price"), *rows])
        last_line = len(text.getvalue().splitlines()) + 1
        for encoding in ("UTF-8", "UTF-16"):
            content = gzip.compress((text.getvalue() + "x").encode(encoding), 1)
            self.assert_stops(content, f"f:{last_line}: ", "--encoding", encoding, rows=rows)


class Bytes(Table):
    def test_other_encodings_need_the_flag(self):
        for encoding, message in (
            ("UTF-16", "f:1: .*--encoding UTF-16$"),
            ("UTF-16LE", "f:1: .*--encoding UTF-16LE$"),
            ("UTF-16BE", "f:1: .*--encoding UTF-16BE$"),
            ("UTF-32", "f:1: .*--encoding UTF-32$"),
            ("CP1252", "f:3: column `item`.*--encoding"),
            ("GB18030", "f:3: column `item`.*--encoding"),
        ):
            with self.subTest(encoding):
                content = CLEAN.encode(encoding)
                self.assert_stops(content, message, rows=TEA if "f:3" in message else [])
                self.assert_loads(content, ROWS, "--encoding", encoding)

    def test_the_wrong_encoding(self):
        self.assert_stops(CLEAN, "f:3: .*not valid ASCII", "--encoding=ASCII", rows=TEA)
        cut = CLEAN.encode("UTF-16")[:-1]
        self.assert_stops(cut, "f:3: .*not valid UTF-16", "--encoding=UTF-16", rows=TEA)
        self.assertIn("iconv -l", self.load(CLEAN, "--encoding=Klingon", code=USAGE).err)

    def test_the_row_in_which_gzip_is_cut_is_not_loaded(self):
        stored = gzip.compress(b"id,item,price\n1,tea,3.50\n2,jam,12.50\n", 0)
        self.assert_stops(stored[:-13], "f:3: the gzip data is cut short", rows=TEA)

    def test_damaged_gzip(self):
        packed = gzip.compress(CLEAN.encode())
        self.assert_stops(packed[:-8] + bytes(8), "damaged .*incorrect data check", rows=ROWS)
        self.assert_stops(packed + b"3,jam,1\n", "f:5: the gzip data is damaged", rows=ROWS)

    def test_an_unclosed_quote_does_not_fill_the_memory(self):
        content = gzip.compress(b'id,item,price\n1,"') + gzip.compress(b"a\n" * 2**19) * 500
        self.assert_stops(content, "f:2: the row is longer than 64 MiB")
