"""No public function that can fail, and no job, is left out of the fault injection."""

import re
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = (HERE / "jobs.c").read_text()


class Jobs(unittest.TestCase):
    def test_each_function_that_returns_a_status_is_called(self):
        headers = "".join(path.read_text() for path in HERE.parent.parent.glob("include/cvsconf/*.h"))
        public = set(re.findall(r"CVSCONF_API cvsconf_status\s+(\w+)\(", headers))
        self.assertIn("cvsconf_load", public)
        self.assertEqual(public - set(re.findall(r"(\w+)\(", JOBS)), set())

    def test_each_job_is_run(self):
        jobs = set(re.findall(r'{"([\w-]+)", prepare_', JOBS))
        self.assertIn("gate", jobs)
        self.assertEqual(jobs - set(re.findall(r"[\w-]+", (HERE / "CMakeLists.txt").read_text())), set())
