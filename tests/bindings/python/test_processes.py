"""The end of a sink's life, and of a process's; fork, multiprocessing and the examples."""

import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .case import (
    PATIENCE,
    ROOT,
    Case,
    control,
    create,
    hold,
    keys,
    query,
    refuse_loads,
    request,
    run_script,
    usual_options,
)


class Endings(Case):
    def setUp(self):
        create()

    def output(self, script):
        result = run_script(script)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout + result.stderr

    def test_a_sink_that_is_dropped_or_open_at_exit_sends_its_rows(self):
        dropped = "srload.Sink(**options).append((0, 'a')); import os; os._exit(0)"
        left_open = "sink = srload.Sink(**options); sink.append((1, 'a'))"
        self.assertEqual(self.output(dropped) + self.output(left_open), "")
        self.assertEqual(keys(), [0, 1])

    def test_a_dropped_sink_warns_at_once(self):
        refuse_loads()
        script = "srload.Sink(**options).append((0, 'a')); import os; os._exit(0)"
        self.assertRegex(self.output(script), r":3: UndeliveredWarning: .*test\.t.* 1 row failed")

    def test_an_open_sink_warns_at_exit_and_writes_its_dead_letters(self):
        hold()
        with tempfile.NamedTemporaryFile() as letters:
            script = f"""
                sink = srload.Sink(**options, close_timeout=0.2, dead_letter_path={letters.name!r})
                sink.append((0, "a"))
            """
            self.assertEqual(self.output(script).count("never closed, and 1 row"), 1)
            self.assertIn(b'"v":"a"', letters.read())

    def test_so_does_a_failure_that_nobody_heard_of(self):
        refuse_loads()
        script = """
            sink = srload.Sink(**options, batch_max_rows=1)
            sink.append((0, "a"))
            while sink.counters()["rows_pending"]: pass
        """
        self.assertIn("1 row failed", self.output(script))

    def test_no_warning_without_cause(self):
        script = """
            import atexit
            flushed, closed_at_exit = srload.Sink(**options), srload.Sink(**options)
            atexit.register(closed_at_exit.close)
            flushed.append((0, "a"))
            flushed.flush()
            closed_at_exit.append((1, "a"))
        """
        self.assertEqual((self.output(script), keys()), ("", [0, 1]))

    def test_exit_with_a_daemon_thread_in_a_call(self):
        script = """
            import threading, time
            sink = srload.Sink(**options)
            threading.Thread(target=sink.poll, args=(None,), daemon=True).start()
            time.sleep(0.1)
        """
        self.assertEqual(self.output(script), "")

    def test_a_signal_handler_may_close(self):
        script = """
            import signal
            sink = srload.Sink(**options)
            sink.append((0, "a"))
            signal.signal(signal.SIGALRM, lambda *_: sink.close())
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            print(sink.poll(None).kind.name)
        """
        self.assertEqual(self.output(script), "LOADED\n")

    def test_fork(self):
        script = """
            import os, sys, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            with srload.Sink(**options) as sink:
                sink.append((0, "parent"))
                if os.fork() == 0:
                    for call in (sink.flush, sink.poll, lambda: sink.append((9, "lost"))):
                        try:
                            call()
                        except srload.ForkedError as error:
                            print(error.cause)
                    with srload.Sink(**options) as own:
                        own.append((1, "child"))
                    sys.exit()
                assert os.wait()[1] == 0
        """
        self.assertEqual((self.output(script), keys()), ("forked\n" * 3, [0, 1]))

    def test_multiprocessing(self):
        for method in ("fork", "spawn", "forkserver"):
            with self.subTest(method):
                create()
                script = f"""
                    from tests.bindings.python.workers import run
                    run("{method}", options)
                """
                output = self.output(script)
                self.assertIn("too_long v 1", output)
                self.assertNotIn("UndeliveredWarning", output)
                self.assertEqual(keys(), list(range(402)))


class Examples(Case):
    def setUp(self):
        control("/reset", "")
        control("/sql", (ROOT / "examples/python/shop.sql").read_text())
        self.environment = os.environ | {"SRLOAD_URL": usual_options()["url"]}

    def run_example(self, name):
        command = [sys.executable, "-W", "error", ROOT / "examples/python" / name]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=PATIENCE)

    def orders(self, columns="id"):
        return query(f"SELECT {columns} FROM orders ORDER BY id", "shop")

    def test_orders(self):
        self.assertEqual(self.run_example("orders.py"), "refused: price, too_precise\nloaded: 4\n")
        self.assertEqual(self.orders("id, price"), [[1, "9.90"], [3, "0.50"]])

    def test_asyncio(self):
        self.assertEqual(self.run_example("with_asyncio.py"), "loaded: 3000\n")
        self.assertEqual(self.orders(), [[n] for n in range(3000)])

    def test_gunicorn(self):
        for flags in ([], ["--preload"], ["--preload", "--threads", "4"]):
            with self.subTest(flags), tempfile.TemporaryDirectory() as home:
                self.setUp()
                log = self.serve(flags, Path(home))
                self.assertNotRegex(log, "Warning|Traceback")
                self.assertEqual(self.orders(), [[n] for n in range(60)])

    def serve(self, flags, home):
        with socket.create_server(("127.0.0.1", 0)) as listener, open(home / "log", "w") as log:
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            command = [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listener.fileno()}"]
            server = subprocess.Popen(
                [*command, "--workers", "3", *flags, "web:application"],
                cwd=ROOT / "examples/python",
                env=self.environment | {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)},
                pass_fds=[listener.fileno()],
                stderr=log,
            )
            try:
                with ThreadPoolExecutor(6) as pool:
                    list(pool.map(lambda n: request(address, "/", f'{{"id": {n}}}'), range(60)))
            finally:
                server.terminate()
                server.wait(PATIENCE)
        return (home / "log").read_text()
