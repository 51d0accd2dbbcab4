"""A write that fails is exit status 2 with its cause, and leaves every file as it was."""

import os
import resource
import shutil

from hardship import HardshipTest
from harness import FIXTURES
from runs import THRESHOLDS

TEMPLATE = "mi3xx_megatron_llama-3.1-8b_single"
NOBODY = 65534


class OutputTest(HardshipTest):
    def printers(self):
        return [
            ["list"],
            ["list-dirs"],
            ["explain"],
            ["schema", "megatron"],
            ["mesh", "a=2,b=4", "--group", "a"],
            ["validate", self.config],
            ["show", self.config],
            ["gate", self.config, "--logs", "logs"],
            ["calibrate", self.config, "--logs", "logs"],
        ]

    def test_a_full_device(self):
        for arguments in [*self.printers(), ["--version"], ["--help"], ["copy", "--help"]]:
            with self.subTest(arguments), open("/dev/full", "wb") as full:
                self.assertIn("No space left on device", self.launch(*arguments, status=2, stdout=full))

    def test_a_closed_pipe_is_a_failure_without_a_message(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for arguments in self.printers():
            with self.subTest(arguments):
                self.assertNotIn("cvsconf:", self.launch(*arguments, status=2, stdout=writer))

    def test_a_full_stderr_changes_no_verdict(self):
        self.configure(enforce_threshold=False)
        with open("/dev/full", "wb") as full:
            self.launch("show", self.config, status=1, stderr=full)


class WriterTest(HardshipTest):
    def setUp(self):
        super().setUp()
        self.faulty = self.fixture(into="faulty")
        self.replace(self.faulty, "true", "True")
        self.replace(f"faulty/{THRESHOLDS}", "100}", "100,}")

    def test_a_lost_report_is_no_failure_once_the_files_are_written(self):
        reader, broken = os.pipe()
        os.close(reader)
        full, closed = os.open("/dev/full", os.O_WRONLY), os.open(os.devnull, os.O_RDONLY)
        for number, descriptor in enumerate((full, closed, broken)):
            self.addCleanup(os.close, descriptor)
            for stream in ("stdout", "stderr"):
                place = f"{stream}{number}"
                shutil.copytree(self.folder / "faulty", self.folder / place)
                for arguments in (
                    ["validate", "--fix", place, "--format", "json"],
                    ["edit", place, "--set", "container.name=other"],
                    ["copy", TEMPLATE, "-o", place],
                    ["migrate", FIXTURES.parent / "data/older", "-o", place],
                    ["calibrate", self.config, "--logs", "logs", "-o", f"{place}/limits.json"],
                ):
                    with self.subTest(place=place, command=arguments[0]):
                        before = self.contents()
                        said = self.launch(*arguments, status=0, **{stream: descriptor})
                        self.assertNotEqual(self.contents(), before)
                        lost = stream == "stdout" and descriptor != broken and arguments[0] != "calibrate"
                        self.assertEqual("the files are written, but" in said, lost)

    def test_one_bad_operand_stops_every_fix(self):
        locked = self.fixture(into="locked")
        self.replace(locked, "true", "True")
        (self.folder / locked).chmod(0o444)
        before = self.contents()
        for operand, cause in (("absent.json", "so nothing was fixed"), (locked, "nothing was changed")):
            said = self.launch("validate", "--fix", self.faulty, operand, status=2)
            self.assertIn(cause, said)
            self.assertIn(f"{self.faulty}: 2 errors", said)
            self.assertNotIn("cvsconf: fixed", said)
            self.assertEqual(self.contents(), before)

    def test_more_folders_than_descriptors(self):
        configs = [self.fixture(into=f"site/{number}") for number in range(40)]
        self.launch("edit", *configs, "--set", "container.name=other", status=0, limits={resource.RLIMIT_NOFILE: 8})
        self.assertTrue(all('"other"' in self.read(config) for config in configs))


class FileTest(HardshipTest):
    def setUp(self):
        super().setUp()
        self.write(f"{TEMPLATE}.json", "the old copy")
        self.fixture(into="faulty")
        self.replace(f"faulty/{self.config}", "true", "True")
        self.replace(f"faulty/{THRESHOLDS}", "100}", "100,}")

    def assert_nothing_is_written(self, cause, **options):
        before = self.contents()
        for arguments in (
            ["copy", TEMPLATE, "--output", "new/folder"],
            ["copy", TEMPLATE, "--force"],
            ["copy", "--all", "--output", "all"],
            ["validate", "--fix", f"faulty/{self.config}"],
            ["calibrate", self.config, "--logs", "logs", "--output", "limits.json"],
            ["calibrate", self.config, "--logs", "logs", "--in-place"],
        ):
            with self.subTest(arguments):
                self.assertIn(cause, self.launch(*arguments, status=2, **options))
                self.assertEqual(self.contents(), before)

    def test_a_file_size_limit(self):
        # The fixed threshold file is below it, and its config is not.
        self.assert_nothing_is_written("file too large", limits={resource.RLIMIT_FSIZE: 128})

    def test_a_read_only_folder(self):
        # Root may write anywhere, and another user may not reach the build folder.
        self.program = shutil.copy(self.program, self.folder / "program")
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in [self.folder, *self.folder.rglob("*")]:
            path.chmod(0o555 if path.is_dir() else 0o777)
            self.addCleanup(path.chmod, 0o700)
        self.assert_nothing_is_written("permission denied", **user)
        self.assertIn("+++", self.launch("edit", self.config, "--set", "container.name=b", "--diff", status=0, **user))
