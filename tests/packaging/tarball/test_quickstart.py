"""The manual's examples, run outside the tree as their reader would run them."""

import sys
import textwrap

from tests.support.standin import FE, control

from .orders import OrdersCase, flags_for
from .release import new_directory, prefix, run, source


def build_quickstart(linkage):
    program = new_directory() / "quickstart"
    code = source() / "examples/quickstart.c"
    run("cc", "-Wall", "-Wextra", "-Werror", code, *flags_for(linkage), "-o", program)
    return program


class Quickstart(OrdersCase):
    def test_the_manual_shows_the_example_files(self):
        for page, example, start in (
            ("README", "quickstart.c", "#include"),
            ("docs/cpp.md", "cpp/orders.cpp", "#include"),
            ("docs/abi.md", "ffi.py", "import"),
        ):
            code = (source() / "examples" / example).read_text(encoding="utf-8")
            shown = textwrap.indent(code[code.index(start) :], "    " if page == "README" else "")
            self.assertIn(shown, (source() / page).read_text(encoding="utf-8"))

    def test_with_each_library(self):
        for linkage in ("shared", "static"):
            program = build_quickstart(linkage)
            self.assert_linkage(program, linkage)
            self.assert_loads_the_orders(program)

    def test_prints_its_error(self):
        program = build_quickstart("shared")
        control("/reset")
        control("/sql", "DROP TABLE shop.orders")

        with self.assertRaisesRegex(AssertionError, r"status 1\n.*`shop`\.`orders`"):
            run(program, FE, LD_LIBRARY_PATH=prefix() / "lib")

    def test_through_ctypes(self):
        self.assert_loads_the_orders(sys.executable, source() / "examples/ffi.py")
