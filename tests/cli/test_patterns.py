"""Error patterns, against the module that CVS gives them to."""

import random
import re
import warnings

from harness import CliTest

PIECES = [*"aab.^$|()[]*+?{}-2#", "(?:", "(?i)", "(?x)", "(?#", "(?=", "(?P<n>", "{2}", "[^", "\\", "\\d", "\\(", "\\q"]


def fails_a_sound_run(pattern):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return all(re.search(pattern, log, re.IGNORECASE) for log in ("", "x\n", "completed step: 1,\n"))
        except re.error:
            return True


class Patterns(CliTest):
    def test_each_pattern_that_is_refused_would_fail_a_sound_run(self):
        for seed in range(10):
            generator = random.Random(seed)
            patterns = {str(i): "".join(generator.choices(PIECES, k=generator.randint(1, 6))) for i in range(900)}
            findings = self.findings(self.fixture("maxtext", error_patterns=patterns), status=1)
            self.assertGreater(len(findings), 300)
            for finding in findings:
                pattern = patterns[finding["pointer"].rpartition("/")[2]]
                self.assertEqual(finding["rule"], "error-pattern", pattern)
                self.assertTrue(fails_a_sound_run(pattern), pattern)
