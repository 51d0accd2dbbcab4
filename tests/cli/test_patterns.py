"""Error patterns, against the module that CVS gives them to."""

import random
import re
import warnings

from harness import CliTest
from trainers import MAXTEXT, NODES, TrainerTest, with_each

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
            findings = [finding for finding in findings if finding["severity"] == "error"]
            refused = {finding["pointer"].rpartition("/")[2] for finding in findings}
            for name, pattern in patterns.items():
                if "(?x" not in pattern and "(?(" not in pattern:
                    self.assertTrue(name in refused or compiles(pattern), pattern)
            for finding in findings:
                pattern = patterns[finding["pointer"].rpartition("/")[2]]
                self.assertEqual(finding["rule"], "error-pattern", pattern)
                self.assertTrue(fails_a_good_run(pattern), pattern)


class Matching(TrainerTest):
    # A pattern, a line that it matches, and one that it does not.
    CASES = [
        (r"link [0-9a-f]+ down", "LINK 3F DOWN", "link 3g down"),
        (r"fault [^\]x] here", "fault y here", "fault ] here"),
        (r"port \d+\s+is\sgone", "port 12 \tis gone", "port x is gone"),
        (r"(xgmi|pcie) (link )?lost", "PCIe lost", "nvlink lost"),
        (r"lost it|(?:ecc){2}", "eccecc", "ecc ecc"),
        (r"^fatal", "Fatal: no", "not fatal"),
        (r"gave up$", "we gave up", "gave up later"),
        (r"gave up$", "we gave up\r", "gave up \r"),
        (r"\bretry\b", "a retry.", "retrying"),
        (r"retry(?! ok)", "retry failed", "retry ok"),
        (r"(?<!no )errors seen", "3 errors seen", "no errors seen"),
        (r"<x{,2}>", "<xx>", "<xxx>"),
        (r"<x{,2}>", "<>", "<x{,2}>"),
        (r"<x{,}>", "<xxx>", "<x{,}>"),
        (r"<[{,2}]>", "<,>", "<0>"),
        (r"<x{1, 2}>", "<x{1, 2}>", "<xx>"),
        (r"<a\U0000002a[\U0001f600]>", "<a*\U0001f600>", "<aaU>"),
        (r"colou?r lost", "color lost", "colr lost"),
        (r"abcd*", "abc", "abd"),
        (r"[q-z]{3}\d{4}!", "XYZ1234!", "XYZ123!"),
        (r"(?P<word>\w{4})=(?P=word)", "same=same", "same=else"),
        (r"(?x) disk \s gone  # a comment", "disk gone", "diskgone"),
        (r"\x41bort\u00e9", "abort\u00c9", "aborte"),
        ("gr\u00f6\u00dfe .!", "GR\u00d6\u00dfE \u20ac!", "grosse x!"),
        (r"link is down", "link \x1b[31mis\x1b[0m down", "link is\ndown"),
    ]

    def first_match(self, pattern, lines, node=1):
        """The index of the line that fails the run, or None."""
        self.configure(error_patterns={"_mine": pattern})
        self.put(node, "".join(f"{line}\n" for line in lines) + MAXTEXT.text(node))
        failure = self.cell(status=(0, 1)).get("failure")
        if not failure:
            return None
        self.assertEqual((failure["reason"], failure["file"]), ("error-text", self.path(node)))
        self.assertIn('matches the error pattern "_mine"', failure["message"])
        return failure["line"] - 1

    @with_each(MAXTEXT)
    def test_a_pattern_is_matched_in_full_and_in_any_letter_case(self, trainer):
        for pattern, hit, miss in self.CASES:
            with self.subTest(pattern, hit=hit):
                self.assertIsNone(self.first_match(pattern, [miss]))
                self.assertEqual(self.first_match(pattern, [hit]), 0)

    @with_each(MAXTEXT)
    def test_it_matches_the_lines_that_python_would(self, trainer):
        chance = random.Random(18)
        words = ["wxyz", "qqqq", "wq", "z", "-", "7"]
        pieces = [*words * 3, *"|?*+.^$", "(wxyz)", "(?:qqqq|z)", "[w-z]", "[^q]", "{2}", "{,2}", "\\d", "\\-", "\\b"]
        verdicts = []
        while len(verdicts) < 120:
            pattern = "".join(chance.choices(pieces, k=chance.randint(2, 5)))
            if not compiles(pattern) or any(
                re.search(pattern, line, re.I) for line in ["", *trainer.text(0).split("\n")]
            ):
                continue
            lines = ["".join(chance.choices([*words, "WXY", "QQQ", " "], k=chance.randint(1, 5))) for _ in range(40)]
            verdicts.append(next((i for i, line in enumerate(lines) if re.search(pattern, line, re.I)), None))
            with self.subTest(pattern):
                self.assertEqual(self.first_match(pattern, lines), verdicts[-1])
        self.assertTrue(20 < verdicts.count(None) < 100)

    @with_each(MAXTEXT)
    def test_validate_warns_of_each_that_gate_cannot_compile(self, trainer):
        chance = random.Random(3)
        pieces = [*PIECES, "(?u)", "(?a:", "{70000}", "[:a:]", "[.a.]", "[=a=]", "\\N{BULLET}", "\\ud800", "(?(1)", ")"]
        made = ("".join(chance.choices(pieces, k=chance.randint(1, 4))) + "zq" for _ in range(2500))
        patterns = {
            str(i): pattern for i, pattern in enumerate(made) if "|" not in pattern and not fails_a_good_run(pattern)
        }
        self.configure(error_patterns=patterns)
        findings = self.findings(self.config, status=0)
        self.assertGreater(sum("cannot compile" in finding["message"] for finding in findings), 20)
        for finding in findings:
            if finding["severity"] != "note":
                del patterns[finding["pointer"].rpartition("/")[2]]
        self.assertGreater(len(patterns), 300)
        self.configure(error_patterns=patterns)
        self.cell(status=0)

    @with_each(MAXTEXT)
    def test_it_counts_in_the_last_run_of_any_node_up_to_the_last_step(self, trainer):
        self.configure(error_patterns={"mine": r"^\w{2}\d!"})
        for node in range(NODES):
            for text, status in (
                (trainer.start(node) + "ab1!\n" + "".join(trainer.steps(node)), 1),
                (trainer.start(node) + "ab1!\n" + trainer.text(node), 0),
                (trainer.text(node) + "ab1!\n", 0),
            ):
                self.put(node, text)
                self.cell(status=status)
                self.cvsconf("calibrate", self.config, "--logs", "logs", status=status)

    @with_each(MAXTEXT)
    def test_one_that_cannot_be_applied_fails_the_cell_and_is_named(self, trainer):
        self.put(2, "a" * 60 + "!b\n" + trainer.text(2))
        for pattern, words in (("a{70000}", "does not compile"), (r"(a+)+\1b", "runs into its match limit")):
            with self.subTest(pattern):
                self.assertTrue(compiles(pattern))
                self.configure(error_patterns={"good": "no such text", "mine": pattern})
                self.assertIn(f'"mine" {words}', self.cell(status=1)["failure"]["message"])
                self.assert_in_every_format(words, self.config, status=1)
                self.cvsconf("calibrate", self.config, "--logs", "logs", status=1)

    @with_each(MAXTEXT)
    def test_a_plain_pattern_has_work_enough_for_the_longest_line(self, trainer):
        for pattern in (r"(warn|error)\w* \d+ lost", r"[a-c]x\d", r"error.*lost"):
            with self.subTest(pattern):
                self.assertEqual(self.first_match(pattern, ["lost error: " + "abc " * 250_000, "error 1 lost cx1"]), 1)
