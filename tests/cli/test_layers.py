"""Includes follow the order of folders in docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (ROOT / "docs/architecture.md").read_text().split("\n## Folders\n")[1].split("\n## ")[0]
ROWS = [re.findall(r"`([\w/]+)`", line.split("|")[1]) for line in FOLDERS.splitlines() if line.startswith("| `")]
RANKS = {folder: rank for rank, row in enumerate(ROWS) for folder in row}
SUITES = {f"suites/{path.name}" for path in (ROOT / "src/suites").iterdir() if path.is_dir()} - set(RANKS)


def layer(path):
    """The innermost folder of the table that holds a file, which is given by its path from src/."""
    return next((str(folder) for folder in Path(path).parents if str(folder) in RANKS), None)


def includes(folder):
    for path in sorted(folder.rglob("*.[ch]")):
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
            yield path, header


def own_includes():
    """Each file of src/ with each header of src/ that it includes, both by their paths from there."""
    for path, header in includes(ROOT / "src"):
        if (ROOT / "src" / header).exists():
            yield path.relative_to(ROOT / "src"), header


class Layers(unittest.TestCase):
    def test_the_table_has_the_folders_of_the_tree(self):
        self.assertEqual({layer(path.relative_to(ROOT / "src")) for path in ROOT.glob("src/**/*.[ch]")}, set(RANKS))

    def test_a_folder_includes_only_those_below_it(self):
        upward = [(path, header) for path, header in own_includes() if RANKS[layer(header)] < RANKS[layer(path)]]
        self.assertEqual(upward, [])

    def test_the_cli_includes_nothing_of_the_library(self):
        self.assertLessEqual({layer(header) for path, header in own_includes() if layer(path) == "cli"}, {"cli"})

    def test_only_a_suite_includes_its_own_folder(self):
        for path, header in own_includes():
            if str(Path(header).parent) in SUITES:
                self.assertEqual(path.parent, Path(header).parent, f"{path} includes {header}")

    def test_the_pass_over_a_site_loads_no_config(self):
        self.assertNotIn((Path("load/site.c"), "load/load.h"), set(own_includes()))

    def test_the_public_headers_include_nothing_from_src(self):
        for path, header in includes(ROOT / "include"):
            self.assertNotIn("/", header, path)

    def test_one_file_includes_cjson(self):
        users = [path.name for path, header in includes(ROOT / "src") if "cJSON" in header]
        self.assertEqual(users, ["scanner.c"])
