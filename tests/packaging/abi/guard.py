"""Holds the library to what tests/packaging/abi/released records: `guard LIBRARY [--record]`."""

import ctypes
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASED = Path("tests/packaging/abi/released")
DUMP = "libsrload.abi"
LISTS = ("options.txt", "counters.txt", "causes.txt")


def dump(library):
    public_only = ["--headers-dir", "include", "--drop-private-types", "--exported-interfaces-only"]
    # So that the dump changes with the interface, and not with the place or the build.
    stable = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture"]
    stable += ["--no-elf-needed", "--no-parameter-names", "--type-id-style", "hash"]
    text = subprocess.check_output(["abidw", *public_only, *stable, library], text=True)
    if text.count("elf-symbol-id=") != text.count("<elf-symbol "):
        sys.exit(f"abidw cannot see the types of each function in {library}; build it with -g")
    return text


def names_from(function):
    function.restype, function.argtypes = ctypes.c_char_p, [ctypes.c_size_t]
    return {name.decode() for name in itertools.takewhile(bool, map(function, itertools.count()))}


def library_source():
    return "".join(path.read_text() for path in Path("lib").rglob("*.[ch]"))


def causes():
    """No call lists these, so they are the words that both the manual and the source have."""
    manual = Path("docs/errors.md").read_text()
    rows = "".join(re.findall(r"^(\|.*\|).*\|$", manual, re.MULTILINE))  # Less the meaning.
    return set(re.findall(r"`([a-z0-9_]+)`", rows)) & set(re.findall(r'"(\w+)"', library_source()))


def write_record(library, directory):
    loaded = ctypes.CDLL(str(Path(library).resolve()))
    lists = names_from(loaded.srload_option_name), names_from(loaded.srload_counter_name), causes()
    (directory / DUMP).write_text(dump(library))
    for file, names in zip(LISTS, lists):
        (directory / file).write_text("".join(f"{name}\n" for name in sorted(names)))


def breaks(old, new):
    """What a program that was built against the record `old` would miss in `new`."""
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", old / DUMP, new / DUMP]
    compared = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    found = [f"{DUMP}: {compared.stdout}"] if compared.returncode != 0 else []
    for file in LISTS:
        gone = set((old / file).read_text().split()) - set((new / file).read_text().split())
        found += [f"{file}: {name} is gone" for name in sorted(gone)]
    return found


def main(library, *flags):
    with tempfile.TemporaryDirectory() as directory:
        write_record(library, Path(directory))
        if found := breaks(RELEASED, Path(directory)):
            sys.exit("\n".join(["This would break released programs:", *found]))
        if "--record" in flags:
            shutil.copytree(directory, RELEASED, dirs_exist_ok=True)
            RELEASED.chmod(0o755)
    print("The library keeps all that was released.")


if __name__ == "__main__":
    main(*sys.argv[1:])
