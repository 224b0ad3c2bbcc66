"""The ways to install. The other tests run on what pip made of a source tree."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import srload

from .case import ROOT, Case, create, keys, run_script

PYTHONS = [sys.executable, *os.environ.get("TEST_PYTHONS", "").split()]

USE = """
    import datetime, importlib.metadata, pathlib
    assert srload.__version__ == importlib.metadata.version("srload")
    assert pathlib.Path(srload.__file__).with_name("py.typed").exists()
    assert pathlib.Path(srload.__file__).with_name("_native.pyi").exists()
    import atexit
    sink = srload.Sink(**options, compression={compression!r})
    atexit.register(sink.close)
    sink.extend([{{"k": 0, "v": datetime.date.min}}, (1, [None])])
    for _ in range(50000):  # A reference to None that is not counted would end an old interpreter.
        sink.mark(1)
    print(srload.__file__)
"""


def run(*command, cwd=None, **environment):
    environment = os.environ | {"CFLAGS": "-O0"} | environment
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Routes(Case):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.tree = cls.folder / "tree"
        leftovers = shutil.ignore_patterns("build", "dist", "*.egg-info", "__pycache__")
        for part in ("bindings/python", "include", "lib"):
            shutil.copytree(ROOT / part, cls.tree / part, ignore=leftovers)
        shutil.copy(ROOT / "COPYING", cls.tree)
        run("git", "init", cwd=cls.tree)
        run("git", "add", ".", cwd=cls.tree)
        run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m.", cwd=cls.tree)
        # The wheel is made from the sdist.
        source = cls.tree / "bindings/python"
        run(sys.executable, "-m", "build", "-o", cls.folder, source, SRLOAD_ABI3="1")

    def install(self, source, python=sys.executable, **environment):
        venv = Path(tempfile.mkdtemp(dir=self.folder))
        run(python, "-m", "venv", "--without-pip", venv)
        run(sys.executable, "-m", "pip", "--python", venv, "install", source, **environment)
        return venv / "bin/python"

    def assert_works(self, python, compression):
        create()
        result = run_script(USE.format(compression=compression), python)
        self.assertEqual((result.stderr, keys()), ("", [0, 1]))
        self.assertIn(str(self.folder), result.stdout)

    def assert_reads_rows(self, python):
        """Runs the tests of what differs between builds, and between versions of Python."""
        modules = [f"{__package__}.test_{name}" for name in ("rows", "runs")]
        run(python, "-X", "dev", "-m", "unittest", *modules, cwd=ROOT)

    def open_module(self, python):
        script = "srload.Sink(destination='sql', url='postgresql://127.0.0.1:1/d', table='t')"
        return run_script(script, python).stderr

    def test_git(self):
        url = f"git+{self.tree.as_uri()}#subdirectory=bindings/python"
        for python in PYTHONS:
            with self.subTest(python):
                installed = self.install(url, python)
                self.assert_works(installed, "lz4")
                self.assert_reads_rows(installed)

    def test_sdist_and_without_codecs(self):
        (sdist,) = self.folder.glob("srload-*.tar.gz")
        python = self.install(sdist, SRLOAD_WITHOUT="lz4 zstd zlib postgresql")
        self.assertIn("install libpq-dev", self.open_module(python))
        self.assert_works(python, "none")
        self.assertIn("UsageError", run_script(USE.format(compression="lz4"), python).stderr)

    def test_abi3_wheel(self):
        (wheel,) = self.folder.glob(f"srload-{srload.__version__}-cp39-abi3-*.whl")
        for python in PYTHONS:
            with self.subTest(python):
                installed = self.install(wheel, python)
                self.assert_works(installed, "zstd")
                self.assertIn("ConnectError", self.open_module(installed))
                self.assert_reads_rows(installed)


class Extension(Case):
    def test_pip_builds_for_its_interpreter(self):
        self.assertIn(sys.implementation.cache_tag, Path(srload._native.__file__).name)

    def test_exports_and_needs(self):
        path = srload._native.__file__
        exports = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path)
        self.assertEqual(exports.split(), ["PyInit__native"])
        needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "--dynamic", path))
        self.assertIn("libcurl", needed)
        self.assertFalse({"libsrload", "libpython3", "libpq", "librdkafka"} & set(needed))
