"""A write that fails is exit status 2 with its cause, and leaves every file as it was."""

import os
import resource
import shutil

from hardship import HardshipTest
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

    def test_a_copy_is_whole_though_its_summary_is_lost(self):
        with open("/dev/full", "wb") as full:
            self.launch("copy", TEMPLATE, "-o", "blind", status=0, stdout=full)
        self.launch("copy", TEMPLATE, "-o", "seen", status=0)
        blind, seen = ({p.name: p.read_bytes() for p in (self.folder / name).iterdir()} for name in ("blind", "seen"))
        self.assertEqual(blind, seen)

    def test_a_full_stderr_changes_no_verdict(self):
        self.configure(enforce_threshold=False)
        with open("/dev/full", "wb") as full:
            self.launch("show", self.config, status=1, stderr=full)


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
            ["calibrate", self.config, "--logs", "logs", "--output", THRESHOLDS, "--force"],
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
