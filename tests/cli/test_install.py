"""What `cmake --install` gives, used from a folder that it was moved to."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import CVSCONF, ROOT, CliTest, environment

BUILD = Path(CVSCONF).parent
CACHE = dict(re.findall(r"(?m)^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text()))
CC, CMAKE = CACHE["CMAKE_C_COMPILER"], CACHE["CMAKE_COMMAND"]
# A program needs the library's CPU and sanitizers. It is not built with -flto: the library must not ask for that.
FLAGS = [flag for flag in CACHE["CMAKE_C_FLAGS"].split() if flag.startswith("-m")]
FLAGS += [f"-fsanitize={CACHE['CVSCONF_SANITIZE']}"] if CACHE["CVSCONF_SANITIZE"] else []
EXAMPLE = ROOT / "docs/example.c"
SYMBOLS = (ROOT / "src/install/symbols.txt").read_text().split()

CONSUMER = f"""
cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(cvsconf 1 REQUIRED)
foreach(library cvsconf static)
  add_executable(with_${{library}} "{EXAMPLE}")
  target_link_libraries(with_${{library}} cvsconf::${{library}})
endforeach()
"""


def run(*command, **variables):
    result = subprocess.run(command, env=environment(**variables), capture_output=True, text=True, timeout=300)
    if result.returncode != 0:
        raise AssertionError(f"{command}\n{result.stdout}{result.stderr}")
    return result.stdout


class Install(CliTest):
    @classmethod
    def setUpClass(cls):
        parent = Path(tempfile.mkdtemp(prefix="cvsconf-test-"))
        cls.addClassCleanup(shutil.rmtree, parent)
        run(CMAKE, "--install", BUILD, "--prefix", parent / "first", DESTDIR=None)
        cls.prefix = (parent / "first").rename(parent / "moved")
        cls.lib = cls.prefix / CACHE["CMAKE_INSTALL_LIBDIR"]
        cls.headers = sorted((cls.prefix / "include/cvsconf").glob("*.h"))

    def assert_example_works(self, program, shared):
        result = self.cvsconf(self.fixture(), program=program, env={"LD_LIBRARY_PATH": str(self.lib)})
        self.assertIn("MBS=2,GBS=128,PRECISION=BF16", result.stdout)
        self.assertEqual("[libcvsconf.so.1]" in run("readelf", "-d", program), shared)

    def pkg_config(self, *arguments):
        path = os.pathsep.join([str(self.lib / "pkgconfig"), os.environ.get("PKG_CONFIG_PATH", "")])
        return shlex.split(run("pkg-config", *arguments, "cvsconf", PKG_CONFIG_PATH=path))

    def test_the_program_lists_copies_and_validates(self):
        program, name = self.prefix / "bin/cvsconf", "mi3xx_megatron_llama-3.1-8b_single"
        self.assertIn(name, self.cvsconf("list", program=program).stdout)
        self.cvsconf("copy", name, "--gpu", "MI300X", program=program)
        self.assertIn("<changeme>", self.cvsconf("validate", f"{name}.json", program=program, status=1).stdout)
        self.assertNotIn("libcvsconf", run("readelf", "-d", program))

    def test_the_pages_and_completions_are_where_their_readers_look(self):
        for path in (
            "man/man1/cvsconf.1",
            "man/man5/cvsconf.5",
            "bash-completion/completions/cvsconf.bash",
            "zsh/site-functions/_cvsconf",
            "fish/vendor_completions.d/cvsconf.fish",
        ):
            self.assertIn("cvsconf", (self.prefix / "share" / path).read_text())

    def test_the_libraries_export_the_listed_symbols_alone(self):
        for library, scope in (("libcvsconf.so", "-D"), ("libcvsconf.a", "-g")):
            exported = re.findall(r"(?m)^[0-9a-f]+ \w (\S+)$", run("nm", scope, "--defined-only", self.lib / library))
            self.assertEqual(sorted(exported), SYMBOLS, f"{library} differs from src/install/symbols.txt")

    def test_the_headers_declare_the_listed_symbols(self):
        text = "".join(header.read_text() for header in self.headers)
        self.assertEqual(sorted(re.findall(r"(?m)^CVSCONF_API [^(]*?(\w+)\(", text)), SYMBOLS)
        self.assertEqual([name for name in SYMBOLS if not name.startswith("cvsconf_")], [])

    @unittest.skipUnless(shutil.which("c++"), "no C++ compiler is installed")
    def test_each_header_is_cpp_and_each_function_has_c_linkage(self):
        strict = ["c++", "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        run(*strict, "-fsyntax-only", "-x", "c++", *self.headers)
        uses = "".join(f"auto use_{name} = &{name};\n" for name in SYMBOLS)
        source, built = self.folder / self.write("all.cpp", f"#include <cvsconf/cvsconf.h>\n{uses}"), self.folder / "o"
        run(*strict, *self.pkg_config("--cflags"), "-c", source, "-o", built)
        self.assertEqual(sorted(re.findall(r"U (\S+)", run("nm", "-u", built))), SYMBOLS)

    def test_a_program_builds_with_pkg_config(self):
        self.assertEqual(self.pkg_config("--modversion"), self.cvsconf("--version").stdout.split()[1:])
        program = self.folder / "example"
        run(CC, *FLAGS, EXAMPLE, *self.pkg_config("--cflags", "--libs"), "-o", program)
        self.assert_example_works(program, shared=True)
        static = self.pkg_config("--cflags", "--libs", "--static")
        run(CC, *FLAGS, EXAMPLE, *(flag.replace("-lcvsconf", "-l:libcvsconf.a") for flag in static), "-o", program)
        self.assert_example_works(program, shared=False)

    def test_a_program_builds_with_find_package(self):
        self.write("CMakeLists.txt", CONSUMER)
        build = self.folder / "build"
        run(CMAKE, "-S", self.folder, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}", CC=CC, CFLAGS=" ".join(FLAGS))
        run(CMAKE, "--build", build)
        self.assert_example_works(build / "with_cvsconf", shared=True)
        self.assert_example_works(build / "with_static", shared=False)
