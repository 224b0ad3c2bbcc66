"""srload check names the first step that fails."""

from tests.support import standin

from .case import CLOSED_PORT, DENIED, TARGET, UNREACHABLE, USAGE, Case, control

STEPS = ["FE", "login", "table", "privileges", "redirect", "BE"]


class Check(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT")
        self.sql("CREATE USER ann")

    def results(self, *flags, code=0):
        lines = self.srload("check", *TARGET, *flags, code=code).out.splitlines()
        steps = [line.split(maxsplit=1) for line in lines[: -1 if code else None]]
        self.assertEqual([name for name, _ in steps], STEPS[: len(steps)])
        return [result for _, result in steps], lines[-1]

    def fails_at(self, step, code, advice, *flags):
        results, last_line = self.results(*flags, code=code)
        self.assertEqual(results.index("FAILED"), STEPS.index(step))
        self.assertIn(advice, last_line)
        return results

    def test_a_good_path_has_no_effect(self):
        flags = ("-o", "spool_dir=spool", "-o", "dead_letter_path=d")
        self.assertEqual(self.results(*flags)[0], ["ok"] * 6)
        self.assertEqual((self.rows(), list(self.directory.iterdir())), ([], []))

    def test_the_fe(self):
        self.fails_at("FE", UNREACHABLE, "--url", "--url", CLOSED_PORT)
        self.fails_at("FE", UNREACHABLE, "--url", "--url", CLOSED_PORT, "-o", "schema=id INT")
        control(
            "/faults",
            [{"at": "schema", "do": "reply", "status": 200, "body": "<html>", "times": -1}],
        )
        self.fails_at("FE", UNREACHABLE, "8030")

    def test_the_login(self):
        self.fails_at("login", DENIED, "--user", "--user=bob")
        self.fails_at("login", DENIED, "--user", "--user=bob", "-ocolumns=id")

    def test_the_table(self):
        self.fails_at("table", USAGE, "--table", "--table=T")
        self.fails_at("table", USAGE, "--database", "--database=shops")

    def test_insert_is_enough(self):
        self.sql("GRANT INSERT ON shop.t TO ann")
        self.assertEqual(self.results("-uann")[0], ["ok"] * 6)

    def test_without_any_privilege(self):
        self.assertEqual(self.fails_at("privileges", DENIED, "INSERT", "-uann")[2], "not known")

    def test_without_select_on_a_server_without_sql(self):
        self.sql("GRANT INSERT ON shop.t TO ann")
        control("/settings", {"no_http_sql": True})
        self.assertEqual(self.fails_at("privileges", DENIED, "SELECT", "-uann")[2], "not known")
        self.fails_at("privileges", DENIED, "allow_unchecked", "-uann", "-o", "schema=id INT")
        results, _ = self.results("-uann", "-o", "schema=id INT", "-o", "allow_unchecked=true")
        self.assertEqual(results, ["ok", "ok", "not known", "ok", "ok", "ok"])

    def test_without_insert(self):
        self.sql("GRANT SELECT ON shop.t TO ann")
        self.assertEqual(self.fails_at("privileges", DENIED, "INSERT", "-uann")[:3], ["ok"] * 3)

    def test_an_unread_table_stays_unknown_when_a_later_step_fails(self):
        control("/settings", {"no_http_sql": True})
        flags = ("-uann", "-o", "schema=id INT", "-o", "allow_unchecked=true")
        self.assertEqual(self.fails_at("privileges", DENIED, "INSERT", *flags)[2], "not known")

    def test_the_redirect(self):
        self.fails_at("redirect", UNREACHABLE, "Allow", "-o", f"redirect_hosts={standin.FE}")
        control(
            "/faults", [{"at": "fe_load", "do": "reply", "status": 502, "body": "", "times": -1}]
        )
        self.fails_at("redirect", UNREACHABLE, "proxy")

    def test_the_be(self):
        control("/settings", {"advertise_be": CLOSED_PORT})
        self.assertEqual(self.fails_at("BE", UNREACHABLE, "redirect_map")[:5], ["ok"] * 5)
        control("/nodes", {"be1": "down", "be2": "down"})
        self.fails_at("BE", UNREACHABLE, "Start a BE")

    def test_a_bad_option_is_no_step(self):
        self.assertEqual(self.srload("check", *TARGET, "--timezone=Mars", code=USAGE).out, "")
