"""Includes follow the order of folders in docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (ROOT / "docs/architecture.md").read_text().split("\n## Folders\n")[1].split("\n## ")[0]
ORDER = re.findall(r"^\| `(\w+)` \|", FOLDERS, re.MULTILINE)
SUITES = {path.name for path in (ROOT / "src/suites").iterdir() if path.is_dir()}


def includes(folder):
    for path in sorted(folder.rglob("*.[ch]")):
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
            yield path, header


class Layers(unittest.TestCase):
    def test_every_folder_of_code_is_in_the_table(self):
        folders = {path.relative_to(ROOT).parts[1] for path in ROOT.glob("src/*/**/*.c")}
        self.assertEqual(folders - {"install"}, set(ORDER))  # which holds build tools, and no part of the product

    def test_a_folder_includes_only_those_below_it(self):
        for index, name in enumerate(ORDER):
            barred = set(ORDER if name == "cli" else ORDER[:index])
            for path, header in includes(ROOT / "src" / name):
                self.assertNotIn(header.split("/")[0], barred, f"{path} includes {header}")

    def test_the_reader_of_logs_does_not_include_the_judge(self):
        headers = {header for _, header in includes(ROOT / "src/runs/read")}
        self.assertIn("runs/read/log.h", headers)
        self.assertEqual([header for header in headers if header.startswith("runs/judge/")], [])

    def test_only_the_registry_includes_a_suite(self):
        for path, header in includes(ROOT / "src"):
            suite = Path(header).parent.name
            if suite in SUITES and path != ROOT / "src/suites/registry.c":
                self.assertEqual(path.parent.name, suite, f"{path} includes {header}")

    def test_the_public_headers_include_nothing_from_src(self):
        for path, header in includes(ROOT / "include"):
            self.assertNotIn("/", header, path)

    def test_one_file_includes_cjson(self):
        users = [path.name for path, header in includes(ROOT / "src") if "cJSON" in header]
        self.assertEqual(users, ["json.c"])
