"""Redirects, logins, limits and connections."""

from .case import CSV, EXPECT, JSON, LOAD, Case
from .client import basic, request


class Redirects(Case):
    def location(self, node="fe1", path=LOAD):
        reply = request(self.at[node], "PUT", path, "1,a\n", EXPECT)
        self.assertEqual((reply.status, reply.body), (307, b""))
        return reply.headers["Location"]

    def test_backends_rotate_at_either_frontend(self):
        wanted = [f"http://{self.at[be]}{LOAD}?a=b" for be in ("be1", "be2", "be1")]
        self.assertEqual([self.location(fe, f"{LOAD}?a=b") for fe in ("fe1", "fe2", "fe2")], wanted)

    def test_frontend_closes_after_a_redirect(self):
        peer = self.peer("fe1")
        self.assertEqual(peer.request("PUT", LOAD, "1,a\n", EXPECT).headers["Connection"], "close")
        self.assertTrue(peer.was_closed())

    def test_follower_sends_label_calls_to_the_leader(self):
        for method, path in (("GET", "get_load_state"), ("POST", "t/_cancel")):
            path = f"/api/d/{path}?label=a"
            reply = request(self.at["fe2"], method, path)
            self.assertEqual(reply.headers["Location"], f"http://{self.at['fe1']}{path}")
        self.assertEqual(request(self.at["fe2"], "GET", "/api/d/t/_schema").status, 200)

    def test_names_are_decoded_and_encoded_again(self):
        path = "/api/d/a+b%20%2F%C3%A9%E8%AE%A2/_stream_load"
        self.assertIn("/api/d/a+b%20/é?/_stream_load", self.location(path=path))
        self.set(release="4.1.0")
        self.assertIn("/api/d/a+b%20/%C3%A9%E8%AE%A2/_stream_load", self.location(path=path))

    def test_only_newer_backends_decode_the_path(self):
        self.control("/sql", "CREATE TABLE d.`é +` (k INT)")
        path = "/api/d/%C3%A9%20%2B/_stream_load"
        self.fails("unknown table", "1\n", path=path, node="be1")
        self.set(release="4.1.0")
        self.loads("1\n", path=path)

    def test_the_query_overrides_the_path_at_a_backend(self):
        self.control("/sql", "CREATE TABLE d.`订 %41` (k INT)")
        path = "/api/x/y/_stream_load?db=d&table=%E8%AE%A2+%2541"
        self.loads("1\n", path=path, node="be1")
        self.set(release="4.1.0")
        self.fails('unknown table "d.订 A"', "1\n", path=path, node="be1")

    def test_a_backend_drops_a_garbled_name(self):
        with self.assertRaises(ConnectionError):
            self.put(path="/api/d/%E8%AE%A2%E5%8D%95/_stream_load")

    def test_dead_backends(self):
        self.control("/nodes", {"be1": "down"})
        self.assertEqual({self.location(), self.location()}, {f"http://{self.at['be2']}{LOAD}"})
        self.control("/nodes", {"be2": "down"})
        result = self.load()
        self.assertEqual(result["Status"], "FAILED")
        self.assertIn("No backend alive.", result["Message"])
        self.set(redirect_to_dead_be=True)
        self.assertRaises(ConnectionRefusedError, self.put)

    def test_advertised_address(self):
        self.set(advertise_be=self.at["be2"])
        self.assertEqual({self.location(), self.location()}, {f"http://{self.at['be2']}{LOAD}"})
        self.assertIn(self.at["be2"], self.load("x,a\n", node="be1")["ErrorURL"])


class Frontend(Case):
    def test_needs_expect(self):
        result = self.load(Expect=None)
        self.assertEqual(result["Status"], "FAILED")
        self.assertTrue(result["Message"].endswith("There is no 100-continue header"))
        self.loads(node="be1", Expect=None)

    def test_logins(self):
        for login, at_fe, at_be in (
            (None, "Need auth information.", "no valid Basic authorization"),
            (basic("root:x"), "Access denied for root@", "Access denied for root@"),
        ):
            reply = self.put(Authorization=login)
            self.assertEqual((reply.status, reply.json["status"]), (401, "FAILED"))
            self.assertEqual(reply.headers["WWW-Authenticate"], 'Basic realm=""')
            self.assertIn(at_fe, reply.json["message"])
            self.fails(at_be, node="be1", Authorization=login)

    def test_header_limits(self):
        self.assertEqual(self.put(columns="k," + "v" * 33000).status, 400)
        self.assertEqual(self.get("/" + "x" * 4096).status, 400)
        self.loads(node="be1", columns="k," + "v" * 200_000)


class Backend(Case):
    def test_reply(self):
        result = self.loads(label="a")
        wanted = {"Label": "a", "Message": "OK", "LoadBytes": 4}
        wanted.update(NumberTotalRows=1, NumberLoadedRows=1, NumberFilteredRows=0)
        self.assertEqual({key: result[key] for key in wanted}, wanted)

    def test_keeps_alive(self):
        peer = self.peer("be1")
        for _ in range(2):
            self.assertEqual(peer.request("PUT", LOAD, "1,a\n", CSV).json["Status"], "Success")

    def test_early_reply_leaves_the_body_unread(self):
        peer = self.peer("be1")
        result = peer.request("PUT", LOAD, "1,a\n", {**EXPECT, "label": "a.b"}).json
        self.assertEqual((result["Status"], result["TxnId"]), ("Fail", -1))
        peer.send("1,a\n")
        self.assertEqual(peer.receive().status, 400)
        self.assertTrue(peer.was_closed())

    def test_a_body_that_came_with_its_head_is_dropped(self):
        peer = self.peer("be1")
        peer.send("POST /nothing HTTP/1.1\r\nContent-Length: 4\r\n\r\n1,a\n")
        self.assertEqual(peer.receive().status, 404)
        self.assertEqual(peer.request("GET", "/nothing").status, 404)

    def chunked(self, body):
        peer = self.peer("be1")
        peer.send_head("PUT", LOAD, {**CSV, "Transfer-Encoding": "chunked"})
        peer.send(body)
        return peer.receive()

    def test_chunked_body(self):
        self.chunked("3\r\n1,a\r\n2\r\nb\n\r\n0\r\n\r\n")
        self.assertEqual(self.values(), ["ab"])
        self.assertEqual(self.chunked("zz\r\n").status, 413)

    def test_size_limits(self):
        self.set(json_max_bytes=8)
        self.fails("The size of this batch exceed the max size", '[{"k":1}]', JSON)
        self.loads('[{"k":1}]', JSON, ignore_json_size="true")
        self.set(body_max_bytes=3)
        self.fails("body size 4 exceed limit")
        self.assertEqual(self.chunked("4\r\n1,a\n\r\n0\r\n\r\n").status, 413)

    def test_empty_load(self):
        self.fails("No partitions have data", "")
        self.fails("No partitions have data", "[]", JSON)
        self.set(empty_load_as_error=False)
        self.loads("")

    def test_refused_headers(self):
        for words, headers in (
            ("unknown data format", {"format": "xml"}),
            ("Invalid strict mode format", {"strict_mode": "1"}),
            ("Invalid timeout", {"timeout": 0}),
            ("time zone", {"timezone": "Nowhere"}),
            ("does not model", {"format": "bzip2"}),
            ("does not model", {"enable_merge_commit": "true"}),
            ("does not model", {"envelope": "debezium"}),
        ):
            with self.subTest(headers):
                self.fails(words, **headers)
