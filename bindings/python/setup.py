"""Compiles the library's sources into the extension, from the repository or from an sdist."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
BUNDLED = "libsrload"  # Where an sdist has its copy.
ROOT = HERE / BUNDLED if (HERE / BUNDLED).is_dir() else HERE.parent.parent
VERSION = re.findall(r'SRLOAD_VERSION "(.*)"', (ROOT / "include/srload.h").read_text("utf-8"))[0]

# A build for one interpreter reads objects in place, and is faster. This one runs on them all.
IS_ABI3 = os.environ.get("SRLOAD_ABI3", "") not in ("", "0")

# As in configure.ac.
REQUIRED = ["libcurl >= 7.68.0", "jansson >= 2.10"]
OPTIONAL = {"lz4": "liblz4 >= 1.8", "zstd": "libzstd >= 1.4", "zlib": "zlib"}
MODULES = {
    f"{file.parts[-4]}/{file.parts[-2]}": lines[0]
    for file in sorted(ROOT.glob("lib/drivers/*/modules/*/package"))
    if "on request" not in (lines := file.read_text("utf-8").splitlines())
}


def pkg_config(*arguments: str) -> "list[str] | None":
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    return shlex.split(result.stdout) if result.returncode == 0 else None


def found(packages: "dict[str, str]") -> "list[str]":
    declined = os.environ.get("SRLOAD_WITHOUT", "").replace(",", " ").split()
    return [
        name
        for name, package in packages.items()
        if Path(name).name not in declined and pkg_config("--exists", package) is not None
    ]


def flags_of(*packages: str) -> "tuple[list[str], list[str]]":
    cflags = pkg_config("--cflags", *packages)
    libs = pkg_config("--libs", *packages)
    if cflags is None or libs is None:
        raise SystemExit(f"srload needs the development files of {' and '.join(packages)}")
    return cflags, libs


def files(*patterns: str) -> "list[str]":
    return sorted(str(path) for pattern in patterns for path in ROOT.glob(pattern))


def source_id() -> str:
    """As in lib/modules.mk, so that the modules of `make install` fit this extension too."""
    headers = files("include/srload.h", "lib/*/*.h", "lib/*/*/*.h")
    return hashlib.sha256(b"".join(Path(header).read_bytes() for header in headers)).hexdigest()


class BuildWithLibrary(build_ext):
    """The library joins only here, since a package's list of files cannot reach outside it."""

    def build_extension(self, extension: Extension) -> None:
        codecs = found(OPTIONAL)
        cflags, libs = flags_of(*REQUIRED, *(OPTIONAL[name] for name in codecs))
        extension.extra_compile_args += [
            *cflags,
            *(f"-DHAVE_{name.upper()}" for name in codecs),
            f'-DSRL_SOURCE_ID="{source_id()}"',
            f"-I{ROOT / 'include'}",
            f"-I{ROOT / 'lib'}",
        ]
        objects = self.compile(extension, files("lib/*/*.c", "lib/*/*/*.c", "lib/*/*/*/*.c"), [])
        extension.extra_objects += objects
        extension.extra_link_args += libs
        # The extension of an earlier build in this tree would be packaged too, and might be used.
        for earlier in Path(self.build_lib).glob("srload/_native.*.so"):
            earlier.unlink()
        self.force = True  # It would not notice a changed header or flag.
        super().build_extension(extension)

        self.compiler.create_static_lib(objects, "internals", self.build_temp)
        for name in found(MODULES):
            self.build_module(extension, name, libs)

    def compile(self, extension: Extension, sources: "list[str]", more: "list[str]") -> "list[str]":
        flags = extension.extra_compile_args + more
        return self.compiler.compile(sources, self.build_temp, extra_postargs=flags)

    def build_module(self, extension: Extension, name: str, common_libs: "list[str]") -> None:
        cflags, libs = flags_of(MODULES[name])
        folder = name.replace("/", "/modules/")
        objects = self.compile(extension, files(f"lib/drivers/{folder}/*.c"), cflags)
        script = f"-Wl,--version-script={ROOT / 'lib/module.map'},--as-needed"
        self.compiler.link_shared_object(
            [*objects, f"{self.build_temp}/libinternals.a"],
            f"libsrload-{Path(name).name}-{VERSION}.so",
            str(Path(self.get_ext_fullpath(extension.name)).parent),
            extra_postargs=[script, *libs, *common_libs, "-lm", "-pthread"],
        )


class SdistWithLibrary(sdist):
    def make_release_tree(self, base_dir: str, files: "list[str]") -> None:
        super().make_release_tree(base_dir, files)
        for folder in ("include", "lib"):
            shutil.copytree(ROOT / folder, Path(base_dir, BUNDLED, folder))
        shutil.copy(ROOT / "COPYING", Path(base_dir, BUNDLED))


setup(
    version=VERSION,
    cmdclass={"build_ext": BuildWithLibrary, "sdist": SdistWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if IS_ABI3 else {},
    ext_modules=[
        Extension(
            "srload._native",
            sorted(f"native/{path.name}" for path in HERE.glob("native/*.c")),
            py_limited_api=IS_ABI3,
            define_macros=[("Py_LIMITED_API", "0x03090000")] if IS_ABI3 else [],
            extra_compile_args=["-std=c11", "-D_GNU_SOURCE", "-fvisibility=hidden", "-g0"],
            extra_link_args=[
                "-Wl,--version-script=native/exports.map,-rpath,$ORIGIN",
                "-lm",
                "-ldl",
                "-pthread",
            ],
        )
    ],
)
