"""validate --changed, which takes whatever JSON files a commit touches."""

from damage import THRESHOLDS
from harness import SUITES, CliTest


class ChangedTest(CliTest):
    def checked(self, *paths, status=0):
        report = self.json("validate", "--changed", *paths, status=status)
        return sorted(file["path"].removeprefix("./") for file in report["files"])

    def test_a_threshold_file_stands_for_the_configs_that_use_it(self):
        beside = self.fixture(into="a")
        afar = self.fixture(into="b/c", threshold_json=f"../../a/{THRESHOLDS}")
        self.fixture(into="unrelated")
        self.assertEqual(self.checked(f"a/{THRESHOLDS}"), [beside, afar])
        self.assertEqual(self.checked(f"a/{THRESHOLDS}", afar, beside), [beside, afar])
        self.assertEqual(self.checked(beside), [beside])

    def test_a_broken_threshold_file_fails_its_config(self):
        config = self.fixture()
        for text in ("{", "", "{}"):
            self.assertEqual(self.checked(self.write(THRESHOLDS, text), status=1), [config], text)

    def test_a_threshold_file_may_have_any_name(self):
        config = self.fixture(threshold_json="limits.json")
        self.assertEqual(self.checked(self.write("limits.json", self.read(THRESHOLDS))), [config])

    def test_a_config_that_is_cut_short_is_still_checked(self):
        config = self.fixture()
        self.assertEqual(self.checked(self.write(config, self.read(config)[:-30]), status=1), [config])

    def test_other_files_pass_in_silence(self):
        others = {
            "package.json": '{"name": "x"}',
            "list.json": "[1]",
            "tsconfig.json": '{// c\n"a": 1,}',
            THRESHOLDS: "{}",
        }
        paths = [self.write(name, text) for name, text in others.items()]
        self.assertEqual(self.checked(*paths, self.cluster()), [])
        self.cvsconf("validate", "--changed", "--fix", *paths)
        self.assertEqual({name: self.read(name) for name in others}, others)

    def test_a_schema_named_after_a_suite_is_no_config(self):
        for name in SUITES:
            self.assertEqual(self.checked(self.write(f"{name}.schema.json", self.cvsconf("schema", name).stdout)), [])

    def test_fix_fixes_the_threshold_file(self):
        self.fixture()
        valid = self.read(THRESHOLDS)
        self.replace(THRESHOLDS, "100}", "100,}")
        self.cvsconf("validate", "--changed", "--fix", THRESHOLDS)
        self.assertEqual(self.read(THRESHOLDS), valid)

    def test_a_file_may_start_with_a_dash(self):
        self.write("-x.json", self.read(self.fixture()))
        self.assertEqual(self.checked("-x.json"), ["-x.json"])
        self.refused("validate", "--changed", "--strcit", "-x.json", saying='"--strict"')
