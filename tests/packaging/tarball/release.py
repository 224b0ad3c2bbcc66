"""The tarball, built once, as on a machine that has no autoconf.

The tests install from it and not from the work tree, whose settings may name system directories.
"""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

SCRATCH = Path(tempfile.mkdtemp(prefix="srload-package-"))
atexit.register(shutil.rmtree, SCRATCH)

# Those that a plain `make` builds after `make deps`.
MODULES = ("rdkafka", "postgresql", "mariadb", "odbc", "snappy", "thrift")


def module_file(name):
    version = Path(os.environ["TEST_TARBALL"]).name.removeprefix("libsrload-")
    return f"libsrload-{name}-{version.removesuffix('.tar.gz')}.so"


def new_directory():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


@functools.cache
def _tools():
    """A directory with all of PATH in it but the autotools."""
    tools = new_directory()
    # As root, `make install` would rewrite this machine's cache of libraries.
    (tools / "ldconfig").write_text("#!/bin/sh\n")
    (tools / "ldconfig").chmod(0o755)
    for directory in os.get_exec_path():
        for tool in Path(directory).absolute().glob("*"):
            link = tools / tool.name
            if not tool.name.startswith(("auto", "aclocal")) and not os.path.lexists(link):
                link.symlink_to(tool)
    return tools


def run(*command, cwd=SCRATCH, **variables):
    """Returns the command's output. It inherits nothing from the make that runs the tests."""
    environment = {"PATH": str(_tools()), "LC_ALL": "C", **variables}
    ended = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if ended.returncode != 0:
        words = " ".join(map(str, command))
        raise AssertionError(f"{words}: status {ended.returncode}\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def unpack():
    parent = new_directory()
    run("tar", "-xzf", Path(os.environ["TEST_TARBALL"]).resolve(), cwd=parent)
    (tree,) = parent.iterdir()
    return tree


@functools.cache
def source():
    """The unpacked tarball, after a plain `make`."""
    tree = unpack()
    run("make", "-j2", "CFLAGS=-O0", cwd=tree)
    return tree


def make(*arguments):
    run("make", *arguments, cwd=source())


@functools.cache
def prefix():
    """An installation that the tests share, and so leave as it is."""
    directory = new_directory()
    make("install", f"prefix={directory}")
    return directory


def pkg_config(*options, under=None):
    path = (under or prefix()) / "lib/pkgconfig"
    return run("pkg-config", *options, "srload", PKG_CONFIG_PATH=path).split()


def header():
    return (prefix() / "include/srload.h").read_text(encoding="utf-8")
