"""Starts one store, and runs the conformance suite and that store's own tests on it."""

import importlib
import os
import sys
import unittest
from pathlib import Path

from tests.support.processes import Stage

from . import conformance
from .case import Case
from .stores import find_store

# A sanitizer for the library in this process is not for those that it starts.
for variable in "LD_PRELOAD", "ASAN_OPTIONS":
    os.environ.pop(variable, None)

name, *wanted = sys.argv[1:]
loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{part}*" for part in wanted] or None

with Stage(Path("build/servers")) as stage:
    Case.store = store = find_store(name)(stage)
    suite = unittest.TestSuite(conformance.tests_for(store, loader))
    for module in store.own_tests:
        suite.addTests(
            loader.loadTestsFromModule(importlib.import_module(f".{module}", __package__))
        )
    result = unittest.TextTestRunner(verbosity=0).run(suite)
    print(f"{name}: {result.testsRun} tests, {len(result.failures + result.errors)} failures")
sys.exit(result.testsRun == 0 or not result.wasSuccessful())
