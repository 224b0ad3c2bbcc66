"""The server, and the contenders in C, Go and Java, each a process that lasts for one table.

A contender's program starts as `PROGRAM HOST:PORT TABLE ROWS.jsonl`, and Java's with the schema's
file too. It answers each line `CONTENDER ROWS` by loading that many rows, which repeat the sample,
and printing the seconds that this took by the clock and on the CPU.
"""

import contextlib
import subprocess

JVM_FLAGS = ["-XX:+UseParallelGC", "-Xms4g", "-Xmx4g", "-Xmn3g"]
JVM_FLAGS += ["-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages"]


class Target(contextlib.ExitStack):
    """A table on a server that counts and discards its rows."""

    def __init__(self, table, programs_dir):
        super().__init__()
        self.table = table
        self.programs_dir = programs_dir
        self._programs = {}
        self._server = self._start([programs_dir / "bench-server", table.name])
        self.address = self._server.stdout.readline().strip()

    def _start(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return self.enter_context(subprocess.Popen(command, text=True, **pipes))

    @staticmethod
    def _ask(process, line):
        print(line, file=process.stdin, flush=True)
        answer = process.stdout.readline().split()
        if not answer:
            raise RuntimeError(f"{process.args[0]} ended without an answer")
        return answer

    def take_row_count(self):
        """Returns the rows that arrived since the last call."""
        return int(self._ask(self._server, "")[0])

    def _command_of(self, language):
        arguments = [self.address, self.table.name, self.table.sample_path]
        if language != "java":
            return [self.programs_dir / f"bench-{language}", *arguments]
        classes = f"{self.programs_dir}/java:{self.programs_dir}/java/jars/*"
        return ["java", *JVM_FLAGS, "-cp", classes, "Sdk", *arguments, self.table.schema_path]

    def time_in_program(self, contender, rows):
        """The contender's name starts with its language."""
        language = contender.partition("-")[0]
        if language not in self._programs:
            self._programs[language] = self._start(self._command_of(language))
        return tuple(map(float, self._ask(self._programs[language], f"{contender} {rows}")))
