"""What only a table in a local directory shows."""

import os
import random
import resource
import shutil
import signal
import subprocess

from .case import Case
from .library import BUILD, FAILED, LOAD

_ROWS = "id,v\n1,tea\n"


class Local(Case):
    def test_spooled_rows_wait_for_their_own_partitions(self):
        self.create(schema="id INT, part INT")
        self.assert_spool_waits({"id": 1, "part": 2}, partition_by="part")
        self.assertEqual(self.read("id", "part"), [(1, 2)])

    def test_spooled_rows_follow_the_new_schema(self):
        self.create(schema="id INT, qty INT, price INT, code INT")
        dead = self.open(
            spool_dir=self.directory, schema="id INT, price INT, gone INT, code STRING"
        )
        dead.append(id=1, price=100)
        dead.append(id=2, gone=1)
        dead.append(id=3, code="7")
        dead.free()
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "qty", "price"), [(1, None, 100)])
        self.assertEqual(sink.handed_back(FAILED), [{"id": 2, "gone": 1}, {"id": 3, "code": "7"}])

    def test_lzop_reads_its_container(self):
        self.create(schema="v STRING", compress_codec="LZO")
        chance = random.Random(1)
        lines = ["tea" * 50_000, "".join(chr(chance.randrange(32, 127)) for _ in range(200_000))]
        sink = self.open()
        for line in lines:
            sink.append(v=line)
        self.assert_flushes(sink)
        (path,) = self.store.path_of(self.table).iterdir()
        self.assertLess(path.stat().st_size, 210_000)
        subprocess.run(["lzop", "-qt", path], check=True)
        self.assertEqual(
            subprocess.check_output(["lzop", "-dc", path], text=True).splitlines(), lines
        )

    def test_a_missing_module_says_how_to_get_it(self):
        self.create(compress_codec="lzo")
        alone = shutil.copy(BUILD / "srload", self.directory)
        words = [word for setting in self.settings() for word in ("-o", setting)]
        ended = self.run_program(alone, "load", *words, input=_ROWS, env={})
        self.assertNotEqual(ended.returncode, 0)
        self.assertRegex(ended.stderr, "liblzo2-dev .*GPL.*--with-lzo")

    def test_a_url_may_be_relative_or_of_a_file(self):
        self.create()
        table = self.store.path_of(self.table)
        for url in os.path.relpath(table, self.directory), f"file://{table}/":
            self.options["url"] = url
            self.assertEqual(self.command("load", input=_ROWS).returncode, 0)
        self.assertEqual(self.ids(), [1, 1])

    def test_a_write_that_fails_leaves_nothing(self):
        self.create()
        sink = self.open(unknown_error_retry_ms=100)
        sink.append(id=1, v="x" * 200_000)
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        self.assert_flushes(sink, LOAD)
        self.assertIn("File too large", sink.seen(FAILED)[0].message)
        self.assertEqual(self.store.names(self.table), [])

    def test_a_file_is_never_replaced(self):
        self.create()
        sink = self.open(max_retries=0)
        sink.append(id=1)
        self.assert_flushes(sink)
        (first,) = self.store.names(self.table)
        self.store.put(f"{self.table}/{first.removesuffix('_1')}_2", "7\n")
        sink.append(id=2)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [1, 7])

    def test_allocations_fail_with_partitions_and_a_codec(self):
        for codec in "snappy", "lzo":
            self.rename()
            self.create(partition_by="id", compress_codec=codec, retry_backoff_ms=0)
            ended = self.run_program(
                "tests/drivers/starve",
                "1",
                *self.settings(),
                env=os.environ | {"LD_LIBRARY_PATH": self.module_path()},
            )
            self.assertEqual((ended.returncode, ended.stderr), (0, ""))
            rounds = [line.split() for line in ended.stdout.splitlines()]
            self.assertEqual([line[1] for line in rounds], [line[2] for line in rounds])
            self.assertEqual(rounds[-1][2], "3")
            self.assertEqual(len(set(self.ids())), sum(int(line[2]) for line in rounds))
            self.assertEqual(len(set(self.ids())), len(self.ids()))

    def module_path(self):
        return f"{BUILD}:{BUILD}/tests/drivers"

    def test_kills_lose_and_double_nothing(self):
        self.create(schema="id INT, part INT", partition_by="part", spool_dir=self.directory)
        table = self.store.path_of(self.table)
        count = 4000
        dead = self.open()
        for key in range(count):
            dead.append(id=key, part=key % 400)
        dead.free()
        words = [BUILD / "srload", "load", *(w for s in self.settings() for w in ("-o", s))]
        for share in range(1, 9):
            with subprocess.Popen(
                words,
                cwd=self.directory,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as process:
                self.until(lambda share=share: len(os.listdir(table)) >= 30 * share)
                process.send_signal(signal.SIGKILL)
        sink = self.open()
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), list(range(count)))
        self.assertEqual(len(self.store.names(self.table)), 400)
