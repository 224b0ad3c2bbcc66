"""Programs that keep to loopback, log to a directory, and end when this one does."""

import contextlib
import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

LOOPBACK = "127.0.0.1"


class Failure(Exception):
    pass


_given_ports: set[int] = set()


def free_ports(count: int) -> list[int]:
    """Never gives a port twice, since its first user may not have bound it yet."""
    ports: list[int] = []
    while len(ports) < count:
        with socket.create_server((LOOPBACK, 0)) as listener:
            port = listener.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            ports.append(port)
    return ports


class Stage(contextlib.ExitStack):
    """Owns a temporary directory and the processes that run in it."""

    def __init__(self, parts: Path) -> None:
        super().__init__()
        self.parts = parts.resolve()
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="srload-")))
        self.directory.chmod(0o711)
        self._running: dict[subprocess.Popen[bytes], str] = {}
        self._ending: set[subprocess.Popen[bytes]] = set()

    def start(self, name: str, words: list[object], user: str = "") -> "subprocess.Popen[bytes]":
        """Root runs it as `user`. The kernel ends it, should this process be killed."""
        prefix = ["setpriv", "--pdeathsig=KILL"]
        if user and os.geteuid() == 0:
            group = pwd.getpwnam(user).pw_gid
            prefix += [f"--reuid={user}", f"--regid={group}", "--clear-groups"]
        with (self.directory / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                [*prefix, *map(str, words)],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._running[process] = name
        self.callback(self.kill, process)
        return process

    def ask_to_end(self, process: "subprocess.Popen[bytes]") -> None:
        self._ending.add(process)
        process.terminate()

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        self._running.pop(process, None)
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def finish(self, process: "subprocess.Popen[bytes]") -> None:
        name = self._running.pop(process)
        self.wait_for(f"{name} to end", lambda: process.poll() is not None)
        if process.returncode not in (0, -signal.SIGTERM * (process in self._ending)):
            raise self._ended(name, process.returncode)

    def wait_for(self, what: str, is_so: Callable[[], object], seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not is_so():
            for process, name in self._running.items():
                if process not in self._ending and process.poll() is not None:
                    raise self._ended(name, process.returncode)
            if time.monotonic() > deadline:
                ends = "".join(f"\n{name}:\n{self._end(name)}" for name in self._running.values())
                raise Failure(f"waited {seconds} s for {what}{ends}")
            time.sleep(0.05)

    def log(self, name: str) -> str:
        return (self.directory / f"{name}.log").read_text(errors="replace")

    def properties(self, name: str, values: dict[str, object]) -> Path:
        path = self.directory / f"{name}.properties"
        path.write_text("".join(f"{key}={value}\n" for key, value in values.items()))
        return path

    def java(self, name: str, *words: object) -> "subprocess.Popen[bytes]":
        hosts = self.directory / "hosts"  # In place of DNS.
        hosts.write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n")
        options = [
            "-Xmx2g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-Dfile.encoding=UTF-8",
            "-Duser.timezone=Asia/Kathmandu",  # Which must leave no trace in the table.
            "-Djava.net.preferIPv4Stack=true",
            f"-Djava.io.tmpdir={self.directory}",
            f"-Djdk.net.hosts.file={hosts}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        ]
        classes = f"{self.parts}:{self.parts}/jars/*"
        return self.start(name, ["java", *options, "-cp", classes, *words])

    def _end(self, name: str) -> str:
        return self.log(name)[-6000:]

    def _ended(self, name: str, status: int) -> Failure:
        return Failure(f"{name} ended with status {status}:\n{self._end(name)}")
