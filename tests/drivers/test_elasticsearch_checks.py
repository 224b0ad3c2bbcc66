"""The checks of an index around a load, on a server that changes it at the worst moment."""

import http.server
import json
import threading

from .case import Case
from .library import AUTH, DOUBTED, FAILED, IN_DOUBT, LOAD, RETRIED, WARNING


class ScriptedIndex(http.server.BaseHTTPRequestHandler):
    """A strict index that loses its field v at the first bulk request."""

    protocol_version = "HTTP/1.1"

    def answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        mapping = {"dynamic": "strict", "properties": self.server.fields}
        if self.path == "/t":
            self.answer(self.server.mapping_status, {"t": {"mappings": mapping}})
        else:
            self.answer(200, {"version": {"number": "8.0.0"}})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.last_path = self.path
        self.server.fields.pop("v", None)
        self.server.mapping_status = self.server.later_mapping_status
        items = [
            {"create": {"status": status} | self.server.extra}
            for status in self.server.item_statuses
        ]
        self.answer(200, {"errors": max(self.server.item_statuses) > 201, "items": items})

    def log_message(self, *_):
        pass


class MappingChecks(Case):
    def setUp(self):
        super().setUp()
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), ScriptedIndex)
        self.server.fields = {"id": {"type": "long"}, "v": {"type": "keyword"}}
        self.server.mapping_status = self.server.later_mapping_status = 200
        self.server.extra = {}
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.options = self.store.options_for("t") | {"url": f"127.0.0.1:{self.server.server_port}"}

    def send_two(self, *item_statuses, **options):
        self.server.item_statuses = item_statuses
        sink = self.open(**options)
        sink.append(id=1, v="x")
        sink.append(id=2)
        sink.flush(0)
        return sink

    def test_a_mapping_that_may_not_be_read_needs_allow_unchecked(self):
        self.server.mapping_status = 403
        self.assert_refused(AUTH, "view_index_metadata", self.open)
        self.assert_refused(AUTH, "allow_unchecked", self.open)
        sink = self.open(allow_unchecked=True)
        self.assertIn("unchecked", [event.cause for event in sink.seen(WARNING)])

    def test_a_document_in_the_failure_store_is_handed_back(self):
        self.server.extra = {"failure_store": "used"}
        sink = self.send_two(201, 201)
        self.assert_flushes(sink, LOAD)
        self.assertIn("items.*.failure_store", self.server.last_path)
        self.assertIn("failure store", sink.seen(FAILED)[0].message)
        self.assert_counts(sink, failed=2)

    def test_a_change_during_a_load_leaves_the_rows_that_it_touches_in_doubt(self):
        sink = self.send_two(201, 201)
        self.assert_flushes(sink, IN_DOUBT)
        self.assertEqual([event.cause for event in sink.seen(DOUBTED)], ["table_changed"])
        self.assert_counts(sink, loaded=1, in_doubt=1)

    def test_a_load_that_stores_only_some_rows_is_checked_too(self):
        sink = self.send_two(201, 429, max_retries=0)
        self.assert_flushes(sink, IN_DOUBT)
        self.assert_counts(sink, failed=1, in_doubt=1)

    def test_a_failed_check_after_some_rows_gives_its_own_reason(self):
        self.server.later_mapping_status = 502
        sink = self.send_two(201, 429, max_retries=0)
        self.assert_flushes(sink, IN_DOUBT)
        (event,) = sink.seen(DOUBTED)
        self.assertIn("502", event.message)

    def test_close_does_not_count_rows_that_no_check_has_followed(self):
        sink = self.send_two(201, 429, retry_backoff_ms=3600000, max_retry_backoff_ms=3600000)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.close(0), IN_DOUBT)
        self.assert_counts(sink, failed=1, in_doubt=1)
