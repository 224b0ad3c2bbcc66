"""What a receiver is sent, and what its answers mean."""

import os
import time
from unittest import mock

from tests.support.processes import free_ports

from .case import Case
from .library import CONNECT, DOUBTED, FAILED, IN_DOUBT, LOAD, RETRIED, TIMEOUT, USAGE


class Requests(Case):
    def setUp(self):
        super().setUp()
        self.create()
        self.options = {key: self.options[key] for key in ("destination", "url")}

    def send(self, count, status=0, **options):
        sink = self.open(**options)
        for key in range(count):
            sink.append(id=key)
        self.assert_flushes(sink, status)
        return sink

    def sent(self, part):
        return [each[part] for each in self.store.requests(self.table)]

    def keys(self):
        return [headers["Idempotency-Key"] for headers in self.sent("headers")]

    def test_the_three_bodies(self):
        for body in "row", "array", "lines":
            self.send(2, body=body)
        self.assertEqual(
            self.sent("body"),
            ['{"id":0}', '{"id":1}', '[{"id":0},{"id":1}]', '{"id":0}\n{"id":1}\n'],
        )
        self.assertEqual(
            [h["Content-Type"].split("/")[1] for h in self.sent("headers")],
            ["json"] * 3 + ["x-ndjson"],
        )
        self.assertEqual(len(set(self.keys())), 4)
        self.assertNotIn("Authorization", self.sent("headers")[0])

    def test_the_content_type_may_be_the_receivers_own(self):
        self.send(1, **{"header.Content-Type": "application/vnd.api+json"})
        self.assertEqual(self.sent("headers")[0]["Content-Type"], "application/vnd.api+json")

    def test_headers_fields_and_the_query(self):
        more = {"header.X-Api-Key": "k", "field.app": 'a"é', "field.id": "none", "query.q": "a&b c"}
        sink = self.open(url=self.options["url"] + "?x=1,2", user="ann", password="p", **more)
        sink.append(id=1)
        sink.append_text("raw", " { } ")
        self.assert_flushes(sink)
        self.assertEqual(
            self.sent("body"), ['{"id":1,"app":"a\\"é"}', '{"app":"a\\"é","id":"none"}']
        )
        self.assertEqual(self.sent("path")[0], f"/{self.table}?x=1,2&q=a%26b%20c")
        headers = self.sent("headers")[0]
        self.assertEqual((headers["X-Api-Key"], headers["Authorization"]), ("k", "Basic YW5uOnA="))

    def test_the_command_sends_an_exported_password_only_with_a_user(self):
        with mock.patch.dict(os.environ, SRLOAD_PASSWORD="p"):
            for words in (), ("--user", "ann"):
                self.assertEqual(self.command("load", *words, input='{"id":1}').returncode, 0)
        logins = [headers.get("Authorization") for headers in self.sent("headers")]
        self.assertEqual(logins, [None, "Basic YW5uOnA="])

    def test_bad_options(self):
        for words, options in [
            ("one line", {"header.X": "a\r\nY: b"}),
            ("its own", {"header.idempotency-key": "a"}),
            ("from user and password", {"header.Authorization": "Bearer a", "user": "u"}),
            ("must start with", {"url": "127.0.0.1:1/a"}),
            ("percent-encode", {"url": "http://127.0.0.1:1/a b"}),
            ("cannot hold credentials", {"url": "http://a:b@127.0.0.1:1/"}),
            ("cannot hold credentials", {"url": "http://localhost:b/c@127.0.0.1:1/"}),
            ("none or gzip", {"compression": "lz4"}),
            ("need body=array", {"on_bad_row": "fail_batch"}),
            ("need body=array", {"isolate_max_loads": 3}),
        ]:
            self.assert_refused(USAGE, words, self.open, **options)
        self.assert_refused(
            CONNECT, "cannot connect", self.open, url=f"http://127.0.0.1:{free_ports(1)[0]}"
        )

    def test_only_the_row_that_failed_goes_again_and_with_its_key(self):
        self.store.plan(self.table, 200, 500, 408, 200, 400, 503, 429, 201)
        sink = self.send(4, LOAD, max_retries=2)
        self.assertEqual([body[6] for body in self.sent("body")], list("01112333"))
        self.assertEqual([self.keys().index(key) for key in self.keys()], [0, 1, 1, 1, 4, 5, 5, 5])
        self.assertEqual(sink.handed_back(), [{"id": 2}])
        self.assert_counts(sink, loaded=3, failed=1)

    def test_the_status_stands_whatever_body_follows(self):
        self.table += "long"
        self.options["url"] += "long"
        self.store.plan(self.table, 200, 422)
        self.assert_counts(self.send(2, LOAD), loaded=1, failed=1)
        self.assertEqual(self.sent("status"), [200, 422])

    def test_a_503_may_follow_a_delivery_unless_it_says_when_to_return(self):
        for step, status in ("503", IN_DOUBT), ("503 1", LOAD):
            self.store.plan(self.table, step)
            self.send(1, status, max_retries=0)

    def test_a_multi_status_leaves_its_rows_in_doubt_and_none_goes_again(self):
        self.store.plan(self.table, 200, 207, 200)
        sink = self.send(3, IN_DOUBT)
        self.assertEqual(sink.handed_back(DOUBTED), [{"id": 1}])
        self.assert_counts(sink, loaded=2, in_doubt=1)
        self.store.plan(self.table, 207)
        sink = self.send(3, IN_DOUBT, body="array")
        self.assertIn("HTTP 207", sink.seen(DOUBTED)[0].message)
        self.assert_counts(sink, in_doubt=3)
        self.assertEqual(self.sent("status"), [200, 207, 200, 207])

    def test_rows_wait_until_a_login_is_repaired(self):
        self.store.plan(self.table, 200, 401, 401, 403, 407)
        sink = self.send(3)
        self.assertEqual({event.cause for event in sink.seen(RETRIED)}, {"access_denied"})
        self.assertEqual(self.ids(), [0, 1, 2])
        self.store.plan(self.table, *[403] * 9)
        self.assert_counts(self.send(1, LOAD, unknown_error_retry_ms=0), failed=1)

    def test_retry_after_is_kept(self):
        self.store.plan(self.table, "429 1")
        sink = self.send(1)
        first, second = self.sent("time")
        self.assertGreaterEqual(second - first, 0.99)
        self.assertIn("in 1000 ms", sink.seen(RETRIED)[0].message)

    def test_when_it_gives_up_each_row_has_its_own_outcome(self):
        self.store.plan(self.table, 200, 502, 404)
        sink = self.send(4, IN_DOUBT)
        self.assertEqual(sink.handed_back(DOUBTED), [{"id": 1}])
        self.assertEqual(sink.handed_back(), [{"id": 2}, {"id": 3}])
        self.assert_counts(sink, loaded=1, in_doubt=1, failed=2)

    def test_a_row_that_is_rejected_after_a_lost_reply_is_in_doubt(self):
        self.store.plan(self.table, 502, 422, 422, 200)
        sink = self.send(3, IN_DOUBT)
        self.assertEqual(
            (sink.handed_back(DOUBTED), sink.handed_back()), ([{"id": 0}], [{"id": 1}])
        )
        self.assert_counts(sink, loaded=1, in_doubt=1, failed=1)
        self.store.plan(self.table, 502, 422, 422, 200)
        self.assert_counts(self.send(2, IN_DOUBT, body="array"), loaded=1, in_doubt=1)

    def test_rows_with_keys_wait_for_a_request_that_may_yet_arrive(self):
        for answer, options, waits in (
            (504, {"primary_key": "id"}, True),
            (500, {"primary_key": "id"}, False),
            (504, {}, False),
        ):
            with self.subTest(answer=answer, options=options):
                self.store.plan(self.table, answer)
                started = time.monotonic()
                self.send(2, load_timeout_ms=2000 if waits else 60000, schema="id INT", **options)
                seconds = time.monotonic() - started
                self.assertTrue(seconds >= 2 if waits else seconds < 60, seconds)

    def test_the_next_sink_goes_on_where_a_spooled_load_stopped(self):
        self.store.plan(self.table, 200, 422, 200, "500 60")
        closed = self.open(spool_dir=self.directory)
        for key in range(5):
            closed.append(id=key)
        closed.flush(0)
        self.until(lambda: closed.count("retries") > 0)
        self.assertEqual(closed.close(0), TIMEOUT)
        sink = self.send(0, LOAD, spool_dir=self.directory)
        self.assertEqual([body[6] for body in self.sent("body")], list("012334"))
        self.assertEqual(self.keys()[3], self.keys()[4])
        self.assertEqual(sink.handed_back(), [{"id": 1}])
        self.assert_counts(sink, loaded=4, failed=1)

    def test_the_next_sink_reports_as_failed_only_what_failed(self):
        self.store.plan(self.table, 200, 404)
        dead = self.open(spool_dir=self.directory)
        for key in range(3):
            dead.append(id=key)
        self.assertEqual(dead.flush(), LOAD)
        dead.free()
        sink = self.send(0, LOAD, spool_dir=self.directory)
        self.assert_counts(sink, loaded=1, failed=2)

    def test_no_redirect_is_followed_and_no_key_is_shown(self):
        for status in 307, 302, 401:
            self.store.plan(self.table, status)
            sink = self.send(2, LOAD, max_retries=0, **{"header.X-Api-Key": "a-long-secret"})
            self.assertIn(f'HTTP {status} "not for *****', sink.seen(FAILED)[0].message)
        self.assertEqual(self.sent("status"), [307, 302, 401])

    def test_no_secret_is_shown_that_the_receiver_echoes(self):
        self.table += "-hidden-hook"
        self.options["url"] += "-hidden-hook?sig=hidden-signature"
        self.store.plan(self.table, 404)
        secrets = {"header.X-Api-Key": "a=hidden-one; b=hidden-two", "query.token": "hidden a b"}
        message = self.send(1, LOAD, **secrets).seen(FAILED)[0].message
        self.assertIn("not for", message)
        self.assertNotIn("hidden", message)

    def test_a_batch_that_nginx_finds_too_large_goes_in_parts(self):
        sink = self.open(body="array")
        for key in range(8):
            sink.append(id=key, v="x" * (300_000 if key == 5 else 40_000))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [0, 1, 2, 3, 4, 6, 7])
        self.assertEqual([row["id"] for row in sink.handed_back()], [5])

    def test_fail_batch(self):
        self.store.plan(self.table, 400)
        self.assert_counts(self.send(3, LOAD, body="array", on_bad_row="fail_batch"), failed=3)
