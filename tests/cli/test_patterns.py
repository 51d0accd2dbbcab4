"""Error patterns, against the module that CVS gives them to."""

import random
import re
import warnings

from harness import CliTest

PIECES = [*"aab.^$|()[]*+?{}-2#", "(?:", "(?i)", "(?x)", "(?#", "(?=", "(?P<n>", "{2}", "[^", "\\", "\\d", "\\(", "\\q"]
PIECES += ["(?<=", "(?<!", "(?<n>", "(?P=n)", "(a)", "a)", "\\1", "{2,1}", "{,2}", "[b-a]", "\\x4", "\\b", "\u00e9"]
PIECES += [
    "[",
    "]",
    "\\u00e9",
    "\\U0001f600",
    "\\n",
    "\\101",
    "\\0",
    "\\12",
    "\\w",
    "\u20ac",
    "\U0001f600",
    "(?P<1>",
    "(?-i:",
]


def compiles(pattern):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return bool(re.compile(pattern))
        except re.error:
            return False


def fails_a_good_run(pattern):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return all(re.search(pattern, log, re.IGNORECASE) for log in ("", "x\n", "completed step: 1,\n"))
        except re.error:
            return True


class Patterns(CliTest):
    def test_a_pattern_is_refused_if_it_does_not_compile_and_only_if_it_would_fail_a_good_run(self):
        for seed in range(10):
            generator = random.Random(seed)
            patterns = {str(i): "".join(generator.choices(PIECES, k=generator.randint(1, 6))) for i in range(900)}
            findings = self.findings(self.fixture("maxtext", error_patterns=patterns), status=1)
            self.assertGreater(len(findings), 300)
            refused = {finding["pointer"].rpartition("/")[2] for finding in findings}
            for name, pattern in patterns.items():
                if "(?x" not in pattern and "(?(" not in pattern:
                    self.assertTrue(name in refused or compiles(pattern), pattern)
            for finding in findings:
                pattern = patterns[finding["pointer"].rpartition("/")[2]]
                self.assertEqual(finding["rule"], "error-pattern", pattern)
                self.assertTrue(fails_a_good_run(pattern), pattern)
