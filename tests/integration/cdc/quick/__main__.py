"""Runs the tests side by side, each with its own stand-in: they mostly wait for Kafka's timers."""

import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

AT_ONCE = 6


def names_in(suite):
    for test in suite:
        yield from names_in(test) if isinstance(test, unittest.TestSuite) else [test.id()]


def passes(name):
    words = ["-m", "tools.standin", "--port", "0", "--", sys.executable, "-m", "unittest", name]
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr)
    return result.returncode == 0


names = list(
    names_in(unittest.defaultTestLoader.discover("tests/integration/cdc/quick", top_level_dir="."))
)
with ThreadPoolExecutor(AT_ONCE) as pool:
    passed = sum(pool.map(passes, reversed(names)))  # The slow ones first.
print(f"consume: {passed} of {len(names)} tests passed")
sys.exit(not names or passed < len(names))
