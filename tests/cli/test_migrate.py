"""migrate: the command, and Megatron's two older formats."""

import json
import os
import random
import re
import shutil

from harness import FIXTURES, CliTest

AUGUST = "old/megatron_lab_distributed.json"
LIMITS = "old/lab_limits.json"
NESTED = "old/nested.json"
NEW = "new/megatron_lab_distributed"
FAST, PLAIN = "MBS=2,GBS=128,PRECISION=FP8", "MBS=1,GBS=64,PRECISION=BF16"
LOSSES = "cells and limits that were not carried over"
REWORDED = r"(precision|threshold_json|gpu_arch|runs)\b|volume_dict|combinations.*batch_size|model_size"


def losses(report):
    """The part that follows the names of the new files."""
    return re.search(rf"  wrote .*\n  {LOSSES}:\n((?:    .*\n)+)", report)[1]


class MigrateTest(CliTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES.parent / "data/older", self.folder / "old")

    def migrate(self, *paths):
        return self.cvsconf("migrate", *paths, "-o", "new").stdout

    def load(self, path):
        return json.loads(self.read(path))

    def contents(self):
        return {name: self.read(name) for name in self.files()}


class AugustTest(MigrateTest):
    def test_only_a_nested_job_overrode_the_gid_index_of_a_broadcom_card(self):
        for number, (path, index) in enumerate(
            [(AUGUST, "1"), ("old/torchtitan_lab.json", "1"), (NESTED, "3"), ("old/torchtitan_nested.json", "3")]
        ):
            old = self.load(path)
            old["config"].update(nic_type="thor2", nccl_ib_gid_index="1")
            self.write(path, json.dumps(old))
            self.cvsconf("migrate", path, "-o", number)
            new = self.load(next((self.folder / str(number)).glob("*distributed.json")))
            self.assertEqual(new["container"]["env"]["NCCL_IB_GID_INDEX"], index, path)

    def test_a_missing_threshold_file_leaves_no_limits_and_an_error(self):
        for number, path in enumerate([AUGUST, "old/torchtitan_lab.json"]):
            old = self.load(path)
            for combination in old["sweep"]["combinations"].values():
                combination["result_dict"] = {"mem_usage": "0", "tokens_per_sec": "5"}
            self.write(path, json.dumps({**old, "threshold_json": "absent.json", "enforce_thresholds": True}))
            report = self.cvsconf("migrate", path, "-o", number).stdout
            self.assertRegex(losses(report), r"^ +no limits were carried over(.|\n)*result_dict: it was never enforced")
            self.assertNotIn("Nothing is left", report)
            self.assertEqual(self.load(next((self.folder / str(number)).glob("*threshold.json"))), {})
            self.cvsconf("validate", number, status=1)

    def test_lost_cells_and_limits_are_named_first(self):
        old, limits = self.load(AUGUST), self.load(LIMITS)
        cells = old["sweep"]["combinations"]
        cells["again"] = {**cells["fast"], "precision": "fp8"}
        old["sweep"]["runs"] += ["again", "absent"]
        limits["MBS=2,GBS=128,PRECISION=fp8"] = limits["MBS=1,GBS=32,PRECISION=FP8"] = limits[FAST]
        del limits["MBS=1,GBS=64,PRECISION="]
        self.write(AUGUST, json.dumps(old))
        self.write(LIMITS, json.dumps(limits))
        report = self.migrate(AUGUST)
        expected = [
            f'the cell "{PLAIN}" has no limits',
            "sweep.combinations.again: another combination has",
            "sweep.runs[2]: an earlier run has",
            "sweep.runs[3]: it names no combination",
            "(thresholds) MBS=2,GBS=128,PRECISION=fp8: an earlier run has",
            "(thresholds) MBS=1,GBS=32,PRECISION=FP8: no run uses",
        ]
        for line, start in zip(losses(report).splitlines(), expected, strict=True):
            self.assertTrue(line.strip().startswith(start), line)
        self.assertNotRegex(report.partition("  dropped:")[2].partition("  carried over:")[0], "again|thresholds")
        self.assertIn("Some cells or limits of 1 config were not carried over", report)

    def test_a_name_that_tells_the_wrong_mode_is_not_kept(self):
        os.rename(self.folder / AUGUST, self.folder / "old/megatron_single.json")
        self.assertIn("new/mi325x_megatron_llama3.1_8b_distributed.json", self.migrate("old/megatron_single.json"))


class NestedTest(MigrateTest):
    def test_the_record_holds_only_what_the_old_files_say(self):
        job = "gpu=MI325X model=llama3.1_70B layers=80 trainer=megatron-lm seq=8192 tp=8 pp=1"
        original = self.read(NESTED)
        for old, new, expected in (
            ('"nnodes": "2"', '"nnodes": 4', [f"hand nodes=4 {job}"]),
            ('"nnodes": "2",', "", [f"hand {job}"]),
            ('"nnodes": "2"', '"nnodes": "1"', [f"hand {job}"]),
            ("rocm/megatron-lm:v25.5_py310", "rocm/primus:v26.2", [f"hand nodes=2 {job}"]),
            ('"900"', '"<changeme>"', []),
        ):
            self.write(NESTED, original.replace(old, new))
            self.cvsconf("migrate", NESTED, AUGUST, "-o", "new", "--force")
            limits = self.load("new/mi325x_megatron_llama3_1_70b_distributed_threshold.json")
            self.assertEqual(list(limits.get("_origins", {}).values()), expected)
        self.assertNotIn("_origins", self.load(f"{NEW}_threshold.json"))

    def test_placeholders_that_cvs_has_given_up(self):
        self.replace(NESTED, "/home/{user-id}/token", "{home}/{user}/{user}/{run_dir}")
        self.assertIn("CVS no longer fills in {home}", self.migrate(NESTED))
        path = self.load("new/mi300x_megatron_llama3_1_8b_single.json")["paths"]["hf_token_file"]
        self.assertEqual(path, "/home/{user-id}/{user-id}/{user-id}/<changeme>")

    def test_names_do_not_collide(self):
        self.write("old/again.json", self.read(NESTED))
        self.migrate("old/again.json", NESTED, NESTED)
        self.assertEqual(len(os.listdir(self.folder / "new")), 12)

    def test_a_key_cannot_lead_out_of_the_folder(self):
        self.replace(NESTED, '"mi300x"', '"a/../../b"')
        self.assertIn("gpu_name: the old config names none of", self.migrate(NESTED))
        self.assertIn("new/a-..-..-b_megatron_llama3_1_8b_single.json", self.files())

    def test_a_batch_to_fill_in_gives_the_default_cell(self):
        self.replace(NESTED, '"batch_size": "64"', '"batch_size": "<changeme>"')
        self.migrate(NESTED)
        self.replace("new/mi300x_megatron_llama3_1_8b_single.json", "<changeme>", "64")
        self.cvsconf("validate", "new")


class CommandTest(MigrateTest):
    def test_originals_are_never_replaced(self):
        os.symlink("old", self.folder / "link")
        os.mkdir(self.folder / "hard")
        os.link(self.folder / LIMITS, self.folder / "hard/megatron_lab_distributed_threshold.json")
        before = self.contents()
        for folder in ("old", "link", "absent/../old", "hard"):
            self.refused("migrate", AUGUST, "-o", folder, "--force", saying="would replace the original")
        self.assertEqual(self.contents(), before)

    def test_all_files_or_none(self):
        self.write(f"{NEW}.json", "mine")
        before = self.contents()
        self.refused("migrate", "old", "-o", "new", saying="--force")
        self.replace(NESTED, '"nnodes": "2",', '"nnodes": "2",,')
        self.refused("migrate", "old", "-o", "new", "--force", saying="nested.json:5:")
        self.write(NESTED, before[NESTED])
        self.assertEqual(self.contents(), before)
        self.cvsconf("migrate", "old", "-o", "new", "--force")
        self.migrate("old")

    def test_another_format_gets_the_nearest_template(self):
        for model in ("llama3.3-70b", "llama3.3-90b"):
            config = {"config": {"xla_flags": {}}, "model_params": {"multi_node": {model: {}}}}
            path = self.write("old/jax.json", json.dumps(config))
            advice = "cvsconf copy mi3xx_jaxmaxtext_llama-3.3-70b_distributed"
            self.refused("migrate", path, "-o", "new", saying=advice)
        *_, line, summary, _ = self.migrate("old").splitlines()
        self.assertIn(advice, line)
        self.assertIn("1 to rewrite from a template", summary)


def leaves(value, path=""):
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    elif path:
        yield path, value


def objects(value):
    if isinstance(value, dict):
        yield value
        for member in value.values():
            yield from objects(member)


def disturb(rng, document):
    for number in range(rng.randrange(8)):
        block = rng.choice(list(objects(document)))
        value = rng.choice([f"text{number}", 1000 + number, True, None, [], {}, [f"item{number}", 2], {"inner": "x"}])
        keys = [key for key in block if key not in ("framework", "gpu_arch", "config", "model_params")]
        key = rng.choice([f"unknown{number}", f"_remark{number}", "_comment", *rng.sample(keys, min(3, len(keys)))])
        if key in block and rng.random() < 0.5:
            del block[key]
        else:
            block[key] = value
    return document


def is_below(path, block):
    return path == block or path.startswith((f"{block}.", f"{block}["))


def read_account(test, report, old):
    """Where the report says that each old value is now, with None for a comment at the root; and the dropped ones."""
    sections = dict(re.findall(r"^  (carried over|dropped):\n((?:    .*\n)+)", report, re.M))
    dropped = dict(line[4:].split(": ", 1) for line in sections.get("dropped", "").splitlines())
    test.assertLessEqual(set(dropped), set(old))
    for lost, reason in re.findall(r"^    (.+?): (.*)", losses(report) if LOSSES in report else "", re.M):
        below = [path for path in old if is_below(path, lost) and not re.search(r"\._", path[len(lost) :])]
        dropped.update(dict.fromkeys(below, reason))
    left = [path for path in old if path not in dropped]
    moved = {}
    pattern = r"^    (.+) -> (.+?)( in \S+)?(?: \((\d+) values\))?$"
    for source, target, config, count in re.findall(pattern, sections["carried over"], re.M):
        target = target.replace("the root", "*")
        if several := re.fullmatch(r"(.*)\{(.+, .+)\}", source):
            pairs = [(several[1] + key, target.replace("*", key)) for key in several[2].split(", ")]
        else:
            pairs = [(source.removesuffix(".*"), target.removesuffix(".*"))]
        found = {
            path: (new + path[len(start) :]).removeprefix("*.") + config
            for start, new in pairs
            for path in left
            if is_below(path, start) and not re.search(r"\._", path[len(start) :])
        }
        test.assertTrue(found and not set(found) & set(moved), source)
        test.assertLessEqual(len(found), int(count or len(found)), source)
        moved.update(found)
    comments = [path for path in left if path not in moved and re.search(r"(^|[. ])_", path)]
    unmoved = [path for path in left if path not in moved and path not in comments]
    test.assertEqual(len(unmoved), sum(map(int, re.findall(r"(\d+) values? in the same place", report))))
    test.assertEqual(bool(comments), bool(re.search(r"\d+ comments? at the root", report)))
    return {**moved, **dict.fromkeys(comments), **{path: path for path in unmoved}}, dropped


class AccountTest(MigrateTest):
    def check_account(self, report, old):
        """Each old value is listed once, or stands where it stood; and one that is said to move arrives."""
        moved, _ = read_account(self, report, old)
        new = {}
        for path in (self.folder / "new").iterdir():
            name, is_limits, _ = path.stem.partition("_threshold")
            for place, value in leaves(json.loads(path.read_text())):
                place = f"(thresholds) {place}" if is_limits else place
                new.setdefault(place, []).append(value)
                new[f"{place} in {name}"] = [value]
        for path, place in moved.items():
            if place is None:
                self.assertIn([old[path]], [values[:1] for key, values in new.items() if re.match(r"(\S+ )?_", key)])
            elif re.search(REWORDED, path) or re.search(r"combinations[^ ]+PRECISION=[^.]*( in .*)?$", place):
                self.assertTrue(any(key.startswith(place.split(" in ")[0]) for key in new), place)
            elif old[path] != {}:
                self.assertIn(str(old[path]).lower(), [str(value).lower() for value in new[place]], path)

    def test_every_old_value_is_accounted_for(self):
        self.check_disturbed(AUGUST, LIMITS, NESTED)

    def test_every_old_torchtitan_value_is_accounted_for(self):
        self.check_disturbed(*(f"old/torchtitan_{name}.json" for name in ("lab", "limits", "nested")))

    def check_disturbed(self, august, limits, nested):
        rng = random.Random(13)
        originals = {path: self.read(path) for path in (august, limits, nested)}
        converted = 0
        for _ in range(80):
            shutil.rmtree(self.folder / "new", ignore_errors=True)
            documents = {path: disturb(rng, json.loads(text)) for path, text in originals.items()}
            for path, document in documents.items():
                self.write(path, json.dumps(document))
            path = rng.choice([august, nested])
            try:
                report = self.migrate(path)
            except AssertionError:
                self.refused("migrate", path, "-o", "new", saying="nothing was written")
                self.assertFalse((self.folder / "new").exists())
                continue
            old = dict(leaves(documents[path]))
            if path == august and "no limits were carried over:" not in report:
                old.update((f"(thresholds) {place}", value) for place, value in leaves(documents[limits]))
            self.check_account(report, old)
            converted += 1
        self.assertGreater(converted, 50)
