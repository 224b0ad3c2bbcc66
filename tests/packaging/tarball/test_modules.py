"""Client libraries are loaded with their modules, which are found without any setting."""

import re
import shutil
import unittest

from .release import MODULES, module_file, new_directory, prefix, run, source

OPTIONS = {"destination": "sql", "url": "postgresql://127.0.0.1:1/d", "table": "t"}
REACHED_THE_NETWORK = r"127\.0\.0\.1.*refused"
PROGRAM = r"""
#include <srload.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    srload_config *config;
    srload_sink *sink;
    srload_error *err = NULL;
    srload_config_new(&config, NULL);
    for (int i = 1; i < argc; i += 2)
        srload_config_set(config, argv[i], argv[i + 1], NULL);
    srload_sink_open(config, &sink, &err);
    printf("%s: %s", srload_error_cause(err), srload_error_message(err));
}
"""


def needs(path):
    return set(re.findall(r"NEEDED.*\[lib(\w+)", run("readelf", "--dynamic", path)))


def open_by_library(directory):
    work = new_directory()
    (work / "open.c").write_text(PROGRAM)
    flags = f"-I{prefix()}/include", f"-L{directory}", f"-Wl,-rpath,{directory}"
    run("cc", "open.c", *flags, "-lsrload", cwd=work)
    return run(work / "a.out", *(word for setting in OPTIONS.items() for word in setting))


def open_by_command(command):
    words = [f"--option={key}={value}" for key, value in OPTIONS.items()]
    return run("sh", "-c", '"$@" 2>&1; true', "sh", command, "check", *words)


def copy_of_libraries():
    return shutil.copytree(prefix() / "lib", new_directory() / "lib", symlinks=True)


class Modules(unittest.TestCase):
    def test_the_library_links_no_client(self):
        allowed = {"curl", "jansson", "lz4", "zstd", "z", "m", "c", "dl", "pthread"}
        self.assertLessEqual(needs(prefix() / "lib/libsrload.so"), allowed)

    def test_each_has_one_export(self):
        for name in MODULES:
            path = prefix() / "lib" / module_file(name)
            exports = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path)
            self.assertEqual(exports.split(), ["srload_module"], name)

    def test_found_in_the_build_tree(self):
        self.assertRegex(open_by_library(source() / "build"), REACHED_THE_NETWORK)
        self.assertRegex(open_by_command(source() / "build/srload"), REACHED_THE_NETWORK)

    def test_found_after_an_install(self):
        self.assertRegex(open_by_library(prefix() / "lib"), REACHED_THE_NETWORK)
        self.assertRegex(open_by_command(prefix() / "bin/srload"), REACHED_THE_NETWORK)

    def test_a_missing_one_says_how_to_get_it(self):
        directory = copy_of_libraries()
        (directory / module_file("postgresql")).unlink()
        self.assertRegex(open_by_library(directory), "^no_module: .*libpq-dev.*--with-postgresql")

    def test_one_from_another_source_is_refused(self):
        directory = copy_of_libraries()
        module = directory / module_file("postgresql")
        module.write_bytes(re.sub(rb"[0-9a-f]{64}\0", b"0" * 64 + b"\0", module.read_bytes()))
        self.assertRegex(open_by_library(directory), "^no_module: .*another build")
