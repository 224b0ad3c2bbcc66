"""Each example loads the same two orders into the table of quickstart.sql."""

import unittest

from tests.support.standin import FE, control, query

from .release import pkg_config, prefix, run


def flags_for(linkage):
    if linkage == "shared":
        return pkg_config("--cflags", "--libs")
    # Given both, the linker would choose the shared one.
    flags = pkg_config("--static", "--cflags", "--libs")
    return ["-l:libsrload.a" if flag == "-lsrload" else flag for flag in flags]


class OrdersCase(unittest.TestCase):
    def assert_loads_the_orders(self, *command):
        control("/reset")
        orders = "SELECT id, item, price FROM orders ORDER BY id"
        self.assertEqual(query("shop", orders), [])
        printed = run(*command, FE, LD_LIBRARY_PATH=prefix() / "lib")
        self.assertEqual(query("shop", orders), [[1, "tea", "3.50"], [2, "crème brûlée", None]])
        return printed

    def assert_linkage(self, program, linkage):
        needed = run("readelf", "--dynamic", program)
        self.assertEqual("[libsrload.so.1]" in needed, linkage == "shared")
