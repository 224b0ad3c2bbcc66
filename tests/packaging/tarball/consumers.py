"""Programs outside the tree, with each compiler, library and way to find it."""

import itertools
import shutil

from .orders import OrdersCase, flags_for
from .release import make, new_directory, pkg_config, run, source

COMPILERS = {"gcc": "g++", "clang": "clang++"}
LINKAGES = ("shared", "static")
STRICT = ["-O2", "-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror"]


class PkgConfig(OrdersCase):
    def check(self, example, linkage, *compiler):
        program = new_directory() / "program"
        run(*compiler, *STRICT, source() / "examples" / example, *flags_for(linkage), "-o", program)
        self.assert_linkage(program, linkage)
        return self.assert_loads_the_orders(program)

    def test_c(self):
        for compiler, linkage in itertools.product(COMPILERS, LINKAGES):
            self.check("quickstart.c", linkage, compiler)

    def test_cpp(self):
        for compiler, (linkage, year) in itertools.product(
            COMPILERS.values(), zip(LINKAGES, (17, 20))
        ):
            printed = self.check("cpp/orders.cpp", linkage, compiler, f"-std=c++{year}")
            self.assertEqual(printed, "price: too_precise\n")

    def test_a_type_that_could_change_on_its_way_does_not_compile(self):
        values = {
            "'c'": "no column takes",
            "1.0L": "no column takes",
            "&sink": "no column takes",
            "steady_clock::now()": "only system_clock",
            "time_point<system_clock, duration<double>>()": "a time must count",
        }
        code = new_directory() / "wrong.cpp"
        for value, complaint in values.items():
            code.write_text(
                "#include <srload.hpp>\nusing namespace std::chrono;\n"
                f"void load(srload::sink &sink) {{ sink.append({value}); }}\n"
            )
            with self.assertRaisesRegex(AssertionError, f"srload: {complaint}"):
                run("g++", "-std=c++17", "-fsyntax-only", code, *pkg_config("--cflags"))


class CMake(OrdersCase):
    @classmethod
    def setUpClass(cls):
        """Moved after it was installed, as a packager would."""
        cls.installation, first_place = new_directory() / "moved", new_directory()
        make("install", f"prefix={first_place}")
        first_place.rename(cls.installation)

    def configure(self, old, new, *options):
        project = shutil.copytree(source() / "examples/cpp", new_directory() / "project")
        lists = project / "CMakeLists.txt"
        self.assertIn(old, lists.read_text())
        lists.write_text(lists.read_text().replace(old, new))
        run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.installation}", *options, cwd=project)
        return project / "out"

    def test_each_target(self):
        targets = zip(LINKAGES, ("srload::srload", "srload::static"), COMPILERS.values())
        for linkage, target, compiler in targets:
            out = self.configure("srload::srload", target, f"-DCMAKE_CXX_COMPILER={compiler}")
            run("cmake", "--build", out)
            self.assert_linkage(out / "orders", linkage)
            self.assert_loads_the_orders(out / "orders")

    def test_an_earlier_version_is_served_and_a_later_is_not(self):
        self.configure("srload 0.1", "srload 0.0.1")
        for version in ("99", "0...0.0.1"):
            with self.assertRaisesRegex(AssertionError, "compatible"):
                self.configure("srload 0.1", f"srload {version}")
