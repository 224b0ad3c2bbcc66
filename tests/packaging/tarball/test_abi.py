"""What programs that are already built depend on: names, numbers and layout."""

import re
import unittest
from pathlib import Path

from .release import header, new_directory, pkg_config, prefix, run, source

HEADER_USER = Path(__file__).resolve().with_name("use_header.c")


def declared_functions():
    return set(re.findall(r"^SRLOAD_API [^(;]*?(\w+)\(", header(), re.MULTILINE))


def exports(library, *nm_options):
    table = run("nm", "--defined-only", "--extern-only", *nm_options, prefix() / "lib" / library)
    # Type A is the name of a symbol version, and @ attaches one.
    return set(re.findall(r"^\w+ [^A] ([^@\s]+)", table, re.MULTILINE))


class Symbols(unittest.TestCase):
    def test_soname(self):
        dynamic_section = run("readelf", "--dynamic", prefix() / "lib/libsrload.so")
        self.assertEqual(re.findall(r"soname: \[(.+)\]", dynamic_section), ["libsrload.so.1"])

    def test_every_function_has_the_prefix(self):
        prefixes = {name.partition("_")[0] for name in declared_functions()}
        self.assertEqual(prefixes, {"srload"})

    def test_shared_library_exports_just_the_header(self):
        self.assertEqual(exports("libsrload.so", "--dynamic"), declared_functions())

    def test_static_library_exports_just_the_header(self):
        self.assertEqual(exports("libsrload.a"), declared_functions())

    def test_version_script_lists_just_the_header(self):
        script = (source() / "lib/srload.map").read_text()
        listed = set(re.findall(r"^\s+(\w+);", script, re.MULTILINE))
        self.assertEqual(listed, declared_functions())


class Header(unittest.TestCase):
    def build_and_run(self, *compiler):
        program = new_directory() / "use_header"
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
        run(*compiler, *strict, HEADER_USER, *pkg_config("--cflags", "--libs"), "-o", program)
        run(program, LD_LIBRARY_PATH=prefix() / "lib")

    def test_as_c99(self):
        self.build_and_run("cc", "-std=c99")

    def test_as_cxx11(self):
        self.build_and_run("c++", "-std=c++11", "-xc++")

    def test_no_constructor_or_enumerator_is_left_out(self):
        constructors = re.findall(r"^static inline srload_value (\w+)", header(), re.MULTILINE)
        enumerators = re.findall(r"^ +(SRLOAD_[A-Z_]+)\b", header(), re.MULTILINE)
        self.assertTrue(constructors and enumerators)
        used = set(re.findall(r"\w+", HEADER_USER.read_text()))
        self.assertEqual({*constructors, *enumerators} - used, set())
