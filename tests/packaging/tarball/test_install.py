"""Where `make install` puts things, and that `make uninstall` takes them all away."""

import re
import unittest

from .release import MODULES, header, make, module_file, new_directory, pkg_config, run, source

INSTALLED = {
    "bin/srload",
    "include/srload.h",
    "include/srload.hpp",
    "lib/cmake/srload/srload-config-version.cmake",
    "lib/cmake/srload/srload-config.cmake",
    "lib/libsrload.a",
    "lib/libsrload.so",
    "lib/libsrload.so.1",
    "lib/pkgconfig/srload.pc",
    "share/man/man1/srload.1",
    *(f"lib/{module_file(name)}" for name in MODULES),
}


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


class Tarball(unittest.TestCase):
    def test_builds_without_autoconf(self):
        self.assertEqual(run("sh", "-c", "command -v autoconf || true"), "")
        self.assertTrue((source() / "build/libsrload.so").is_file())
        self.assertTrue((source() / "build/libsrload.a").is_file())

    def test_has_the_version_of_the_header(self):
        (version,) = re.findall(r'#define SRLOAD_VERSION "(.+)"', header())
        self.assertEqual(source().name, f"libsrload-{version}")
        self.assertEqual(pkg_config("--modversion"), [version])


class Install(unittest.TestCase):
    def test_into_a_prefix(self):
        prefix = new_directory()

        make("install", f"prefix={prefix}")
        self.assertEqual(files_under(prefix), INSTALLED)
        self.assertEqual(
            pkg_config("--cflags", "--libs", under=prefix),
            [f"-I{prefix}/include", f"-L{prefix}/lib", "-lsrload"],
        )
        self.assertRegex(run(prefix / "bin/srload", "--version"), r"^srload \d")

        make("uninstall", f"prefix={prefix}")
        self.assertEqual(files_under(prefix), set())

    def test_into_a_destdir(self):
        prefix, destdir = new_directory(), new_directory()
        staged = destdir / prefix.relative_to("/")

        make("install", f"prefix={prefix}", f"DESTDIR={destdir}")
        self.assertEqual(files_under(staged), INSTALLED)
        self.assertEqual(files_under(prefix), set())

        # A packager moves the files afterwards, so nothing may point into DESTDIR.
        self.assertNotIn(str(destdir), (staged / "lib/pkgconfig/srload.pc").read_text())
        self.assertEqual(pkg_config("--variable=libdir", under=staged), [f"{prefix}/lib"])
        self.assertEqual(str((staged / "lib/libsrload.so").readlink()), "libsrload.so.1")

        make("uninstall", f"prefix={prefix}", f"DESTDIR={destdir}")
        self.assertEqual(files_under(destdir), set())
