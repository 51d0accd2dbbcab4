"""validate --fix and --diff."""

import json
import os
import subprocess

from damage import THRESHOLDS, DamageTest
from harness import CVSCONF, environment

CELL = "MBS=2,GBS=128,PRECISION=BF16"
COMMA = ('"WARN"', '"WARN",')
USER = ("{user-id}/cache", "<user-id>/cache")

# Each has a finding, but no answer or more than one.
GUESSES = {
    "the key is there too": ('"gpu_name"', '"enforce_threshold": false, "gpu_name"'),
    "two misspellings of one key": ('"enforce_thresholds"', '"enforce_threshold": false, "enforce_thresholdz"'),
    "near two keys": ('"model_size"', '"model_nime"'),
    "near no key": ('"gpu_name"', '"zebra": 1, "gpu_name"'),
    "a site's value": ("rocm/megatron-lm:v25.9", "<changeme>"),
    "another precision": ('"train_params"', '"smoke": {"precision": "BF17"}, "train_params"'),
    "a batch that does not divide": ('"train_params"', '"smoke": {"global_batch_size": "7"}, "train_params"'),
    "a run of another batch": (f'["{CELL}"]', '["MBS=2,GBS=256,PRECISION=BF16"]'),
    "two spellings of one cell": (f'"{CELL}": {{}}', f'"{CELL}": {{}}, "{CELL.lower()}": {{}}'),
    "a repeated key": ('"name": "llama"', '"name": "llama", "name": "other"'),
    "a comment": ('"gpu_name"', '/* ours */ "gpu_name"'),
    "a deletion that the typo disarms": ("/home/{user-id}/scripts", "/home/<user-id>"),
    "a space inside a path": ("/scripts", "/my scripts"),
}


class Fixing(DamageTest):
    def faulty(self, *faults, **options):
        path = self.fixture(**options)
        for old, new in faults:
            self.replace(path, old, new)
        return path


class FixTest(Fixing):
    def test_brings_back_every_byte_and_then_rests(self):
        configs, valid = self.damage(150)
        self.cvsconf("validate", "--strict", "--fix", *configs)
        self.assert_contents(valid)
        inodes = [(self.folder / path).stat().st_ino for path in valid]
        self.assertEqual(self.cvsconf("validate", "--strict", "--fix", *configs).stderr, "")
        self.assertEqual([(self.folder / path).stat().st_ino for path in valid], inodes)

    def test_finds_damaged_configs_in_a_folder(self):
        _, valid = self.damage(75)
        self.cvsconf("validate", "--fix", ".")
        self.assert_contents(valid)

    def test_never_guesses(self):
        paths = [self.faulty(fault, into=name) for name, fault in GUESSES.items()]
        before = self.contents()
        report = self.json("validate", "--fix", *paths, status=1)
        self.assert_contents(before)
        for file in report["files"]:
            self.assertEqual({finding["fixable"] for finding in file["diagnostics"]}, {False}, file["path"])

    def test_arms_no_deletion_of_the_health_suite(self):
        logs = '{{"{}": {{"path": "/opt/amd/agfhc", "hbm_test_duration": "0:1:0", "{}": "{}"}}}}'.format
        harmful = ("{home}", "/home/<user-id>", "/data/results", "/data/a b/agfhc", "/root ", "{run_dir}")
        texts = [logs(*keys, path) for keys in (("agfhc", "log_dri"), ("agfch", "log_dir")) for path in harmful]
        texts.append('{"transferbench": {"path": "/t/TransferBench", "git_instal_path": "/t "}}')
        for index, text in enumerate(texts):
            (self.folder / f"{index}.json").write_text(text)
        before = self.contents()
        self.cvsconf("validate", "--fix", "--ignore", "deleted-folder", ".", status=1)
        self.assert_contents(before)
        (self.folder / "0.json").write_text(logs("agfch", "log_dri", "/root/agfhc_logs"))
        self.cvsconf("validate", "--fix", "0.json")
        self.assertEqual(self.read("0.json"), logs("agfhc", "log_dir", "/root/agfhc_logs"))

    def test_arms_no_deletion_of_the_preflight_suite(self):
        home = {"connectivity_mode": "skip", "primus_dir": "{home}", "venv_activate": "/opt/venv/bin/activate"}
        blocks = (
            {"node_smoke": home, "tier3_info": {"conectivity_mode": "run"}},
            {"node_smoke": home, "tier3info": {"connectivity_mode": "run"}},
            {"node_smoke": {**home, "connectivity_mode": "run", "primus_dir": "/src/Primus", "force_reclon": True}},
        )
        for index, block in enumerate(blocks):
            (self.folder / f"{index}.json").write_text(json.dumps({"preflight": block}))
        before = self.contents()
        self.cvsconf("validate", "--fix", ".", status=1)
        self.assert_contents(before)

    def test_a_cell_is_fixed_where_alone_it_is_misspelt(self):
        paths = [self.fixture(into=name) for name in ("combinations", "runs", "thresholds")]
        valid = self.contents()
        self.replace(paths[0], f'"{CELL}":', f'"{CELL.lower()}":')
        self.replace(paths[1], f'["{CELL}"]', '["GBS=128,MBS=2,PRECISION=BF16"]')
        self.replace(f"thresholds/{THRESHOLDS}", CELL, CELL.replace(",", ", "))
        self.cvsconf("validate", "--strict", "--fix", *paths)
        self.assert_contents(valid)

    def test_quotes_inside_single_quotes_keep_their_meaning(self):
        path = self.faulty(('"gpu_name"', """'_a': 'say "it\\'s"', "gpu_name\""""))
        self.cvsconf("validate", "--fix", path)
        self.assertIn('''"_a": "say \\"it's\\""''', self.read(path))

    def test_keeps_the_mode_and_a_link(self):
        path = self.fixture()
        valid = self.read(path)
        self.replace(path, *COMMA)
        target = (self.folder / path).rename(self.folder / "target")
        target.chmod(0o604)
        (self.folder / path).symlink_to("target")
        self.cvsconf("validate", "--fix", path)
        self.assertEqual((os.readlink(self.folder / path), target.stat().st_mode & 0o7777), ("target", 0o604))
        self.assertEqual((self.read("target"), self.files()), (valid, [path, THRESHOLDS, "target"]))

    def test_a_silenced_rule_is_not_fixed(self):
        by_key = self.faulty(USER, COMMA, into="key", _cvsconf_ignore=["angle-user-id"])
        by_flag = self.faulty(USER, COMMA, into="flag")
        for path, flags in ((by_key, ()), (by_flag, ("--ignore", "angle-user-id"))):
            expected = self.read(path).replace(COMMA[1], COMMA[0])
            self.cvsconf("validate", "--strict", "--fix", path, *flags)
            self.assertEqual(self.read(path), expected)


class DiffTest(Fixing):
    def diff_and_patch(self, *paths):
        before = self.contents()
        # The patch of a UTF-16 file is not UTF-8, so the bytes are taken as they come.
        diff = subprocess.run(
            [CVSCONF, "validate", "--diff", *paths], cwd=self.folder, env=environment(), capture_output=True
        )
        self.assertEqual(diff.returncode, 1, diff.stderr[-2000:])
        self.assert_contents(before)
        command = ["patch", "-p1", "--fuzz=0", "--batch"]
        patched = subprocess.run(command, cwd=self.folder, input=diff.stdout, capture_output=True)
        self.assertEqual(patched.returncode, 0, patched.stdout[-2000:] + patched.stderr)

    def test_the_patch_brings_back_every_byte(self):
        configs, valid = self.damage(150)
        self.diff_and_patch(*configs)
        self.assert_contents(valid)

    def test_odd_names_and_a_shared_threshold_file(self):
        path = self.fixture(into='a "b"\\\té')
        twin = self.write(path.replace("llama", "twin"), self.read(path))
        valid = self.contents()
        self.replace(path, *COMMA)
        self.replace(path.replace("llama_single.json", THRESHOLDS), "100}", "100,}")
        self.diff_and_patch(f"./{path}", self.folder / twin)
        self.assert_contents(valid)
