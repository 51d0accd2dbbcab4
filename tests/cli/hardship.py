"""Runs the program in surroundings that are not kind to it."""

import os
import resource
import subprocess

from harness import CVSCONF, environment
from runs import RunTest, steps

HANG_GUARD_SECONDS = 120


class HardshipTest(RunTest):
    """Starts with a valid config and the log of a good run."""

    program = CVSCONF
    limits_of_process = {}

    def setUp(self):
        super().setUp()
        self.log(steps())

    def launch(self, *arguments, status, limits=None, **options):
        """Checks the exit status, and returns both streams as one text."""

        def set_limits():
            for kind, value in {**self.limits_of_process, **(limits or {})}.items():
                resource.setrlimit(kind, (value, value))

        result = subprocess.run(
            [os.fspath(self.program), *map(str, arguments)],
            cwd=self.folder,
            env=environment(),
            preexec_fn=set_limits,
            timeout=HANG_GUARD_SECONDS,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )
        text = ((result.stdout or b"") + (result.stderr or b"")).decode()
        self.assertEqual(result.returncode, status, f"{arguments}\n{text[:2000]}")
        return text

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}
