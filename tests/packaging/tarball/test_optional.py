"""A build without lz4, zstd and zlib, beside the usual one that has them."""

import functools
import os
import re
import unittest

from .release import new_directory, pkg_config, prefix, run, unpack

CODECS = ("lz4", "zstd", "gzip")
# With a schema, open makes no network call, and with no rows nothing else does.
PROGRAM = r"""
#include <srload.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const char *options[] = {"url", argv[2], "database", "d", "table", "t", "schema", "k INT",
                             "compression", argv[1]};
    srload_config *config;
    srload_sink *sink;
    srload_error *err = NULL;
    if (argc != 3 || srload_config_new(&config, NULL))
        abort();
    for (int i = 0; i < 10; i += 2)
        if (srload_config_set(config, options[i], options[i + 1], NULL))
            abort();
    int status = srload_sink_open(config, &sink, &err);
    printf("%d %s %s", status, srload_error_cause(err), srload_error_message(err));
    srload_sink_free(sink);
}
"""


@functools.cache
def bare_prefix():
    tree, directory = unpack(), new_directory()
    without = [f"--without-{name}" for name in ("lz4", "zstd", "zlib")]
    run("./configure", "CFLAGS=-O0", *without, cwd=tree)
    run("make", "-j2", "WERROR=1", "install", f"prefix={directory}", cwd=tree)
    return directory


def opener(installation):
    """Links statically, so that the .pc file must name all that the library needs."""
    directory = new_directory()
    (directory / "open.c").write_text(PROGRAM)
    flags = pkg_config("--static", "--cflags", "--libs", under=installation)
    flags[flags.index("-lsrload")] = "-l:libsrload.a"
    run("cc", "open.c", *flags, cwd=directory)
    return lambda codec: run(directory / "a.out", codec, os.environ["STANDIN_FE1"]).strip()


def linked_codecs(installation):
    flags = " ".join(pkg_config("--static", "--libs", under=installation))
    return re.findall(r"-l(lz4|zstd|z)\b", flags)


class OptionalLibraries(unittest.TestCase):
    def test_with_them(self):
        self.assertEqual(linked_codecs(prefix()), ["lz4", "zstd", "z"])
        self.assertEqual(list(map(opener(prefix()), CODECS)), ["0"] * 3)

    def test_without_them(self):
        self.assertEqual(linked_codecs(bare_prefix()), [])
        open_with = opener(bare_prefix())
        self.assertEqual(open_with("none"), "0")
        for codec in CODECS:
            self.assertRegex(open_with(codec), r"^1 bad_option .*built without .*compression")
