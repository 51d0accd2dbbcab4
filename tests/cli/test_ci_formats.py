"""validate --format github and sarif."""

import json
import os
import re
import unittest
from pathlib import Path
from urllib.parse import unquote

import jsonschema
from damage import KINDS, DamageTest
from harness import CliTest

ANNOTATION = re.compile(r"::(error|warning|notice) ([^:]*)::(.*)")
ODD_FOLDER = "a,line=9::b %0A\r\n::error::é#?"
SARIF_SCHEMA = os.environ.get("SARIF_SCHEMA")


class Mixed(CliTest):
    def mixed(self):
        """Configs with an error, a warning and a note, and with names and values that mean something to a CI."""
        odd = self.fixture(into=ODD_FOLDER, **{"x\r\n::error::100%0A\x1b[2J": 1})
        self.replace(odd, '"WARN"', '"WARN",')
        noted = self.fixture(into="noted")
        self.replace(noted, '"volumes"', '"shm_size": "8g", "volumes"')
        return odd, noted


class GithubTest(Mixed):
    def annotations(self, *arguments, **options):
        lines = self.cvsconf("validate", "--format", "github", *arguments, **options).stdout
        self.assertNotRegex(lines, r"[\x00-\x09\x0b-\x1f]")
        *lines, self.count = lines.splitlines()
        for line in lines:
            self.assertRegex(line, f"^{ANNOTATION.pattern}")
            level, properties, message = ANNOTATION.match(line).groups()
            pairs = (pair.split("=", 1) for pair in properties.split(","))
            yield level, {name: unquote(value) for name, value in pairs}, unquote(message)

    def test_one_escaped_annotation_for_each_finding(self):
        paths = self.mixed()
        annotations, findings = list(self.annotations(*paths, status=1)), self.findings(*paths, status=1)
        self.assertEqual([level for level, _, _ in annotations], ["error", "warning", "notice"])
        names = {"file": "file", "line": "line", "endLine": "end_line", "col": "column", "endColumn": "end_column"}
        for (_, properties, message), finding in zip(annotations, findings):
            self.assertEqual(properties, {"title": finding["rule"], **{a: str(finding[b]) for a, b in names.items()}})
            self.assertIn(finding["message"], message)
            self.assertIn(finding["help"], message)

    def test_findings_past_the_limit_get_a_notice(self):
        path = self.fixture(**{f"stray_key_{number}": 1 for number in range(1005)})
        level, _, message = list(self.annotations(path, "--strict", status=1))[-1]
        self.assertEqual((level, message), ("notice", "more findings are not shown"))


def byte_range(content, region):
    """Columns count code points, and start after a byte order mark."""
    if "byteOffset" in region:
        return region["byteOffset"], region["byteOffset"] + region["byteLength"]
    lines = content.splitlines(keepends=True)

    def offset(line, column):
        text = lines[line - 1].decode()
        return sum(map(len, lines[: line - 1])) + len(text[: column - 1 + text.startswith("\ufeff")].encode())

    return offset(region["startLine"], region["startColumn"]), offset(region["endLine"], region["endColumn"])


def edits_of(fix, contents):
    for change in fix["artifactChanges"]:
        path = unquote(change["artifactLocation"]["uri"])
        for item in change["replacements"]:
            yield path, *byte_range(contents[path], item["deletedRegion"]), item["insertedContent"]["text"].encode()


class SarifTest(Mixed, DamageTest):
    def sarif(self, *arguments, **options):
        return json.loads(self.cvsconf("validate", "--format", "sarif", *arguments, **options).stdout)

    def apply(self, fixes):
        """Applies each fix that does not touch an earlier one, as an editor would."""
        contents, taken = self.contents(), []
        for fix in fixes:
            edits = list(edits_of(fix, contents))
            if not any(a[0] == b[0] and a[1] < b[2] and b[1] < a[2] for a in edits for b in taken):
                taken += edits
        for path, start, end, text in sorted(taken, reverse=True):
            contents[path] = contents[path][:start] + text + contents[path][end:]
            (self.folder / path).write_bytes(contents[path])

    def test_one_result_for_each_finding(self):
        paths = self.mixed()
        log, findings = self.sarif(*paths, status=1), self.findings(*paths, status=1)
        (run,) = log["runs"]
        self.assertEqual((log["version"], run["columnKind"]), ("2.1.0", "unicodeCodePoints"))
        self.assertEqual([result["level"] for result in run["results"]], ["error", "warning", "note"])
        for result, finding in zip(run["results"], findings):
            rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
            place = result["locations"][0]["physicalLocation"]
            self.assertEqual((result["ruleId"], rule["id"]), (finding["rule"], finding["rule"]))
            self.assertRegex(place["artifactLocation"]["uri"], r"^[A-Za-z0-9/._~%-]+$")
            self.assertEqual(unquote(place["artifactLocation"]["uri"]), finding["file"])
            region = [place["region"][name] for name in ("startLine", "startColumn", "endLine", "endColumn")]
            self.assertEqual(region, [finding[name] for name in ("line", "column", "end_line", "end_column")])
            self.assertIn(finding["message"], result["message"]["text"].format())
            self.assertEqual("fixes" in result, finding["fixable"])

    def test_braces_are_doubled_in_messages_and_not_in_inserted_text(self):
        path = self.fixture(**{"{0}}": 1})
        self.replace(path, '"WARN"', "'{WARN}'")
        (run,) = self.sarif(path, status=1)["runs"]
        fixes = [fix for result in run["results"] for fix in result.get("fixes", [])]
        messages = [result["message"] for result in run["results"]] + [fix["description"] for fix in fixes]
        for rule in run["tool"]["driver"]["rules"]:
            messages += [rule["shortDescription"], rule["fullDescription"], rule["help"]]
        for message in messages:
            self.assertNotRegex(re.sub(r"{{|}}", "", message["text"]), "[{}]")
        self.apply(fixes)
        self.assertIn('"{WARN}"', self.read(path))
        self.assertIn("{{0}}}}", str(self.sarif(path, status=1)["runs"][0]["results"]))

    def test_an_absolute_path_is_a_file_uri(self):
        path = self.folder / self.fixture(into="a b", zebra=1)
        (result,) = self.sarif(path)["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], path.as_uri())

    def test_its_fixes_bring_back_every_byte(self):
        configs, valid = self.damage(75, [kind for kind in KINDS if not kind.startswith("utf-16")])
        failing = self.write("failing.json", "{}")  # keeps the exit status the same in every round
        for _ in range(6):
            results = self.sarif(*configs, failing, status=1)["runs"][0]["results"]
            fixes = [fix for result in results for fix in result.get("fixes", [])]
            if not fixes:
                break
            self.apply(fixes)
        self.assert_contents({**valid, failing: b"{}"})

    @unittest.skipUnless(SARIF_SCHEMA, "set SARIF_SCHEMA to the path of the official SARIF 2.1.0 schema")
    def test_meets_the_official_schema(self):
        configs, _ = self.damage(75)
        log = self.sarif(*configs, *self.mixed(), status=1)
        jsonschema.validate(log, json.loads(Path(SARIF_SCHEMA).read_text()), format_checker=jsonschema.FormatChecker())
