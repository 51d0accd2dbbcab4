"""The manual is current and complete, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import CVSCONF, ROOT
from test_guide import PageTest, blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    found = set()
    for heading in re.findall(r"(?m)^#+ (.+)$", prose(page)):
        anchor = base = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        count = 0
        while anchor in found:
            count += 1
            anchor = f"{base}-{count}"
        found.add(anchor)
    return found


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if not re.match(r"[a-z]+:", link)]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


class ManualTest(unittest.TestCase):
    maxDiff = None

    def test_links_and_anchors_resolve(self):
        links = [(page, link) for page in PAGES for link in relative_links(page)]
        self.assertGreater(len(links), len(PAGES))
        self.assertEqual([f"{page.name}: {link}" for page, link in links if not resolves(page, link)], [])

    def test_the_readme_links_to_every_page(self):
        linked = {link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
        self.assertEqual({str(page.relative_to(ROOT)) for page in PAGES[1:]} - linked, set())

    def test_the_field_tables_are_current(self):
        page = subprocess.check_output([Path(CVSCONF).parent / "src/install/cvsconf-fields-page"], text=True)
        self.assertTrue(
            page == (ROOT / "docs/reference/fields.md").read_text(), "docs/reference/fields.md is stale: run ./dev docs"
        )

    def test_the_c_page_has_the_signatures_of_the_headers(self):
        headers = "".join(header.read_text() for header in (ROOT / "include/cvsconf").glob("*.h"))
        declared = [" ".join(text.split()) for text in re.findall(r"(?m)^CVSCONF_API ([^;]*);", headers)]
        code = "".join(re.findall(r"(?ms)^```c\n(.*?)^```$", (ROOT / "docs/c-api.md").read_text()))
        self.assertIn("const char *cvsconf_version(void)", declared)
        self.assertCountEqual([" ".join(text.split()) for text in code.split(";")[:-1]], declared)

    def test_every_command_with_json_output_has_a_section(self):
        sections = (ROOT / "docs/reference/commands.md").read_text().split("\n## ")[1:]
        commands = {section.split()[0] for section in sections if re.search(r"`--format .*\bjson\b", section)}
        self.assertIn("validate", commands)
        self.assertEqual(commands - anchors(ROOT / "docs/json-output.md"), set())


class ExampleTest(PageTest):
    def test_commands_print_what_is_shown_in_the_example_site(self):
        for name in ("bring-up", "diagnose", "editing", "gate", "json-output", "memory", "trainers", "training"):
            self.place = name
            shutil.copytree(ROOT / "docs/site", self.folder / name)
            shown = "".join(text for kind, text in blocks((ROOT / f"docs/{name}.md").read_text()) if kind == "console")
            steps = re.split(r"(?m)^\$ ", shown)[1:]
            self.assertTrue(steps, name)
            for command, output in (step.split("\n", 1) for step in steps):
                with self.subTest(command):
                    self.check(shlex.join(["bash", "-c", command]), output)
