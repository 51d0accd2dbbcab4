"""Includes follow the order of folders in docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ORDER = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
SUITES = {"megatron", "maxtext"}


def includes(folder):
    for path in sorted(folder.rglob("*.[ch]")):
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
            yield path, header


class Layers(unittest.TestCase):
    def test_every_folder_of_code_is_in_the_table(self):
        folders = {path.parent.name for path in ROOT.glob("src/*/*.c")}
        self.assertEqual(folders, set(ORDER))

    def test_a_folder_includes_only_those_below_it(self):
        for index, name in enumerate(ORDER):
            barred = (
                set(ORDER) if name == "cli" else set(ORDER[:index]) | (SUITES - {name} if name in SUITES else set())
            )
            for path, header in includes(ROOT / "src" / name):
                self.assertNotIn(header.split("/")[0], barred, f"{path} includes {header}")

    def test_the_public_headers_include_nothing_from_src(self):
        for path, header in includes(ROOT / "include"):
            self.assertNotIn("/", header, path)

    def test_one_file_includes_cjson(self):
        users = [path.name for path, header in includes(ROOT / "src") if "cJSON" in header]
        self.assertEqual(users, ["parse.c"])
