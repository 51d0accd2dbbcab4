"""The commands of the README, the guide and the documented hook run, and print what the pages show."""

import os
import re
import shlex
import shutil
import subprocess
import sys

from harness import CVSCONF, ROOT, CliTest, environment

README = (ROOT / "README.md").read_text()
GUIDE = (ROOT / "docs/guide.md").read_text()
FAILURE = re.compile(r": error: |^FAILED", re.MULTILINE)


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def unwrapped(text):
    """A page shows lines as a terminal wraps them, and a pipe gets them whole."""
    return " ".join(text.replace("\\\n", "").split())


class PageTest(CliTest):
    """The folder is laid out as a built checkout."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "docs/site", self.folder / "docs/site")
        self.place = "."
        (self.folder / "build").mkdir()
        (self.folder / "build/cvsconf").symlink_to(CVSCONF)

    def check(self, command, shown):
        """A command must fail exactly if the page shows a failure. A line of three dots stands for any lines."""
        result = subprocess.run(
            command,
            shell=True,
            cwd=self.folder / self.place,
            env=environment(PATH=f"{self.folder / 'build'}{os.pathsep}{os.environ['PATH']}"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        pattern = ".*".join(re.escape(unwrapped(part)) for part in re.split(r"(?m)^\.\.\.$", shown))
        self.assertTrue(
            re.fullmatch(pattern, unwrapped(result.stdout)), f"$ {command}\n{result.stdout}\nThe page has:\n{shown}"
        )
        self.assertEqual(result.returncode, 1 if FAILURE.search(shown) else 0, command)


class ReadmeTest(PageTest):
    def test_the_first_command_prints_what_is_shown(self):
        (_, command), (_, shown), (_, test) = blocks(README)[:3]
        self.assertRegex(command, r"\A\./dev run .*\n\Z")
        self.check(command.replace("./dev run", "cvsconf"), shown)
        self.assertEqual(test, "./dev test\n")

    def test_it_names_every_command_and_page(self):
        for command in re.findall(r"^  ([a-z-]+)  ", self.cvsconf("--help").stdout, re.MULTILINE):
            self.assertIn(f"`{command}`", README)
        listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", README, re.MULTILINE)
        self.assertEqual(
            sorted(listed), sorted(str(page.relative_to(ROOT / "docs")) for page in ROOT.glob("docs/**/*.md"))
        )


class GuideTest(PageTest):
    def test_every_step_prints_what_is_shown(self):
        steps = iter(blocks(GUIDE))
        for language, text in steps:
            if language == "python":
                self.check(shlex.join([sys.executable, "-c", text]), next(steps)[1])
                continue
            self.assertEqual(language, "console")
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, shown = step.split("\n", 1)
                if command.startswith("cd "):
                    self.place = command.removeprefix("cd ")
                else:
                    self.check(command, shown)
        self.assertIn("<svg", self.read("build/site/report.html"))


class HookTest(CliTest):
    """pre-commit runs a hook's entry and its args. For a commit that only deletes, that takes always_run."""

    def test_each_hook_knows_the_nodes_and_sees_a_deleted_threshold_file(self):
        page = (ROOT / "docs/integrations.md").read_text()
        hooks = (page + (ROOT / ".pre-commit-hooks.yaml").read_text()).split("- id: ")[1:]
        self.assertEqual(len(hooks), 3)
        for hook in hooks:
            self.assertRegex(hook, r"pass_filenames: false\s+always_run: true")
            call = re.search(r"entry: (?:dev run|cvsconf) (.*)", hook)[1].split()
            call += re.search(r"args: \[(.*)\]", page)[1].split(", ")
            shutil.copytree(ROOT / "docs/site", self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("old"))
            self.assertIn("over 4 nodes", self.cvsconf(*call, status=1).stdout)
            self.cvsconf("edit", "llama.json", "--nodes", 4)
            self.cvsconf(*call)
            os.unlink(self.folder / "llama_threshold.json")
            self.assertIn("[threshold-file]", self.cvsconf(*call, status=1).stdout)


class HelpTest(CliTest):
    def test_help_fits_80_columns(self):
        overview = self.cvsconf("--help").stdout
        commands = re.findall(r"^  ([a-z-]+)  ", overview, re.MULTILINE)
        self.assertEqual(commands[:4], ["list", "copy", "edit", "validate"])
        self.assertRegex(overview, r"\nLess often:\n  migrate ")
        for text in [overview, *(self.cvsconf(command, "--help").stdout for command in commands)]:
            self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])
