"""How `srload load --create-table` makes a table, and when it leaves that alone."""

import os
import shutil
import time
from unittest import mock

from .case import BAD_INPUT, DENIED, TARGET, UNREACHABLE, USAGE, Case, control
from .new_table_case import DATABASE, MYSQL_PORT, NewTableCase

ROWS = "id,name\n1,tea\n2,milk\n"


class Creating(NewTableCase):
    def setUp(self):
        super().setUp()
        self.write("f", ROWS)

    def assert_missing(self, table):
        ended = self.create_and_load(table, "--dry-run", "f")
        self.assertIn("a real run would create the table", ended.err)
        self.assertEqual(ended.out, "2 passed, 0 refused, none sent\n")

    def test_a_dry_run_and_a_bad_file_create_nothing(self):
        self.assert_missing("t")
        self.create_and_load("t", self.write("bad", ROWS + "3\n"), code=BAD_INPUT)
        self.assert_missing("t")
        self.create_and_load("t", "--rejects", "rejects", "bad")
        self.assertEqual(self.values("t", "id"), [1, 2])
        self.assertEqual(self.read("rejects"), "id,name\n3\n")

    def test_a_table_that_exists_is_left_alone(self):
        self.create_and_load("t", "f")
        # A named pipe can be read only once, and nothing listens on port 1.
        os.mkfifo(self.directory / "pipe")
        process = self.start_creating("t", "--mysql-port", "1", "pipe")
        self.write("pipe", "id,name\n3,oil\n4.5,salt\n")
        self.assertIn("4.5 has a fraction", self.finish(process, BAD_INPUT).err)
        self.assertEqual(self.values("t", "id"), [1, 2, 3])
        self.assertIn("cannot be read twice", self.create_and_load("u", "pipe", code=USAGE).err)

    def test_standard_input(self):
        self.create_and_load("t", stdin=ROWS)
        self.assertEqual(self.values("t", "name"), ["milk", "tea"])

    def test_runs_that_race_share_one_table(self):
        files = [self.write(f"f{i}", f"id,name\n{i},tea\n") for i in range(4)]
        for process in [self.start_creating("t", file) for file in files]:
            self.finish(process)
        self.assertEqual(self.values("t", "id"), [0, 1, 2, 3])

    def test_a_kill_as_the_table_is_made(self):
        for step in range(4):
            process = self.start_creating(f"t{step}", "--primary-key", "id", "f")
            self.assertIn(b"the table is missing", process.stderr.readline())
            self.assertIn(b"creating the table", process.stderr.readline())
            time.sleep(step * 0.002)
            process.kill()
            process.communicate()
            self.create_and_load(f"t{step}", "--primary-key", "id", "f")
            self.assertEqual(self.values(f"t{step}", "id"), [1, 2])

    def test_what_is_missing_is_named_before_a_file_is_read(self):
        self.write("bad", "id\n1,2\n")
        for code, message, *flags in [
            (USAGE, "create the database first", "--database", f"no_{DATABASE}"),
            (UNREACHABLE, "set mysql_port", "--mysql-port", "1"),
            (UNREACHABLE, "must have TLS too", "-o", "tls_verify=false"),
            (USAGE, "without the option schema", "-o", "schema=id INT"),
        ]:
            self.assertIn(message, self.create_and_load("t", *flags, "bad", code=code).err)


class OnTheStandIn(Case):
    def create_table(self, *flags, code=0, env=None):
        words = ("--create-table", "--mysql-port", MYSQL_PORT, *flags, self.write("f", ROWS))
        return self.srload("load", *TARGET, *words, code=code, env=env).err

    def test_only_a_cluster_with_one_backend_gets_one_replica(self):
        control("/settings", {"default_replication_num": 3})
        self.assertIn("table_property.replication_num", self.create_table(code=USAGE))
        control("/settings", {"backend_count": 1})
        self.assertIn("replication num", self.create_table("--replicas", "2", code=USAGE))
        self.create_table()
        self.assertEqual(self.rows(), [[1, "tea"], [2, "milk"]])

    def test_privileges(self):
        self.sql("CREATE USER ann IDENTIFIED BY 'secret'")
        login, password = ("--user", "ann"), {"SRLOAD_PASSWORD": "secret"}
        for grant in ("INSERT ON ALL TABLES IN DATABASE shop", "CREATE TABLE ON DATABASE shop"):
            message = self.create_table(*login, code=DENIED, env=password)
            self.assertIn("the account needs CREATE TABLE on the database", message)
            self.sql(f"GRANT {grant} TO ann")
        self.create_table(*login, env=password)
        self.assertEqual(len(self.rows()), 2)

    def test_a_missing_module(self):
        alone = shutil.copy(os.environ["TEST_COMMAND"], self.directory)
        with mock.patch.dict(os.environ, TEST_COMMAND=alone, LD_LIBRARY_PATH=""):
            self.assertIn("install libmariadb-dev", self.create_table(code=USAGE))

    def test_a_flag_that_shapes_no_table_is_an_error(self):
        self.assertIn("needs --create-table", self.load(ROWS, "--primary-key=id", code=USAGE).err)
