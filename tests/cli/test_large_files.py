"""Sizes and dates that do not fit in 32 bits. The files are sparse, so they take no room."""

import os
import unittest
from pathlib import Path

from harness import CVSCONF
from runs import RunTest, log_path, steps

# The fifth byte of an ELF file is 1 for 32 bits.
IS_32_BIT = Path(CVSCONF).read_bytes()[:5] == b"\x7fELF\x01"
YEAR_2040 = 70 * 365 * 86400


@unittest.skipUnless(IS_32_BIT, "reading gigabytes is slow, and only a 32-bit build is at risk")
class LargeFiles(RunTest):
    def append_after_hole(self, path, text, hole=2**31):
        with open(self.folder / path, "r+b") as file:
            file.seek(hole)
            file.write(text.encode())
        os.utime(self.folder / path, (YEAR_2040, YEAR_2040))

    def test_steps_beyond_2_gib_are_judged(self):
        self.limits()
        self.log(steps())
        small = self.gate()["cells"][0]
        self.log("")
        self.append_after_hole(log_path(), "\n" + steps())
        self.assertEqual(self.gate()["cells"][0], small)

    def test_a_failure_beyond_2_gib_is_found_in_a_folder(self):
        line = "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB."
        self.append_after_hole(self.log("starting\n"), f"\n{line}\n")
        self.assertIn(line, str(self.json("diagnose", "logs", status=1)))

    def test_a_size_is_not_cut_to_32_bits(self):
        self.append_after_hole(self.config, "\n", hole=2**32)
        self.assertEqual([finding["rule"] for finding in self.findings(self.config, status=1)], ["limit"])
