"""calibrate --in-place: in every suite, and over a site."""

import json
import os
import subprocess
from dataclasses import replace
from datetime import datetime

from runs import CELL, OTHER_CELL, TFLOPS, THRESHOLDS, RunTest, log_path, step, steps
from trainers import MAXTEXT, NODES, TORCHTITAN, TrainerTest, with_each

THROUGHPUT = "training.throughput_per_gpu"
TEMPLATE_COMMENT = "Uncalibrated floors. They were not measured; replace them with limits from a good run."


def contents(test):
    return {path: test.read(path) for path in test.files()}


class EachSuite(TrainerTest):
    def configure(self, **changes):
        config = super().configure(**changes)
        self.limits = f"config/{json.loads(self.read(config))['threshold_json']}"
        return config

    def calibrate(self, *arguments, status=0):
        return self.cvsconf("calibrate", self.config, "--in-place", "--logs", "logs", *arguments, status=status)

    def specs(self):
        return next(specs for key, specs in json.loads(self.read(self.limits)).items() if key[0] != "_")

    def speed(self):
        return self.specs()[f"training.{self.trainer.speed}"]

    def set_speed(self, **spec):
        limits = json.loads(self.read(self.limits))
        next(iter(limits.values()))[f"training.{self.trainer.speed}"] = spec
        self.write(self.limits, json.dumps(limits))

    def record(self):
        return next(iter(json.loads(self.read(self.limits))["_origins"].values()))

    def origin(self, name):
        return self.cell(status=(0, 1))["metrics"][f"training.{name}"]["limit_origin"]

    @with_each()
    def test_limits_are_printed_written_and_recorded_once(self, trainer):
        old = self.speed()["value"]
        said = self.calibrate().stdout
        self.assertRegex(said, rf"{trainer.speed} +>= {old} +hand +>= {self.speed()['value']}\n")
        self.assertRegex(self.record(), "^measured date=2026-05-11 runs=1 margin=5% nodes=4 gpu=MI3.5X model=")
        self.assertEqual(self.origin(trainer.speed), "measured")
        before = contents(self)
        self.assertIn(f"nothing to change in {self.limits}", self.calibrate().stdout)
        self.assertEqual(self.calibrate("--diff").stdout, "")
        self.cvsconf("calibrate", self.config, "--logs", "logs", "--output", self.limits, "--force")
        self.assertEqual(json.loads(self.read(self.limits)), json.loads(before[self.limits]))
        self.write(self.limits, before[self.limits])
        self.calibrate()
        self.assertEqual(contents(self), before)

    @with_each()
    def test_loosening_beyond_the_margin_needs_force(self, trainer):
        self.calibrate("--margin", 0)
        figure = self.speed()["value"]
        for old, refused in [
            ({"kind": "min", "value": figure}, False),
            ({"kind": "min", "value": figure * 1.002}, True),
            ({"kind": "within", "value": figure, "tolerance_pct": 10}, True),
            ({"kind": "info", "value": figure * 2}, False),
        ]:
            self.set_speed(**old)
            result = self.calibrate(status=int(refused))
            self.assertEqual(
                [self.speed() == old, "(looser)" in result.stdout, "--force" in result.stderr], [refused] * 3
            )
            self.calibrate("--force")
            self.assertAlmostEqual(self.speed()["value"] / figure, 0.95, 3)
        self.calibrate("--margin", 0)
        self.calibrate("--margin", 20)

    @with_each()
    def test_the_patch_is_what_would_be_written(self, trainer):
        self.write("config/twin.json", self.read(self.config))
        before = contents(self)
        patch = self.calibrate("--diff").stdout
        self.assertEqual(contents(self), before)
        self.assertIn("twin.json also uses", self.calibrate().stdout)
        after = contents(self)
        self.assertEqual(after[self.limits], before[self.limits])
        self.assertEqual(self.origin(trainer.speed), "measured")
        subprocess.run(["patch", "-s", "-R", "-p1"], input=patch.encode(), cwd=self.folder, check=True)
        self.assertEqual(contents(self), before)

    @with_each()
    def test_the_record_counts_the_nodes_that_were_not_seen(self, trainer):
        self.remove(1)
        self.calibrate("--nodes", NODES, status=1)
        self.calibrate("--nodes", NODES, "--partial-logs")
        self.assertIn(" unseen=1 ", self.record())

    @with_each()
    def test_the_date_is_that_of_the_logs(self, trainer):
        undated, late = replace(trainer.job, began=None), replace(trainer.job, began=datetime(2025, 12, 30, 12))
        for job, date in ((undated, "2026-01-02"), (late, "2025-12-30")):
            self.good_run(job, written=datetime(2026, 1, 2, 12))
            self.calibrate()
            self.assertIn(f"date={date} ", self.record())

    @with_each(MAXTEXT)
    def test_a_limit_without_a_figure_is_kept_with_its_origin(self, trainer):
        good = [trainer.text(node) for node in range(NODES)]
        rateless = [trainer.text(node, rated=False) for node in range(NODES)]
        for texts in (rateless, [text.replace("200.000", "0.000") for text in good]):
            self.run_of(texts)
            self.assertRegex(self.calibrate().stdout, rf"{trainer.speed} +>= 100 +hand +kept")
            self.assertEqual((self.speed()["value"], self.origin(trainer.speed)), (100, "hand"))

    @with_each(TORCHTITAN)
    def test_a_calibrated_template_is_no_longer_uncalibrated(self, trainer):
        specs = {"training.tokens_per_sec": {"kind": "info"}, "training.loss": {"kind": "max", "value": 15}}
        self.write(self.limits, json.dumps({"_comment": TEMPLATE_COMMENT, CELL: specs}))
        self.assertIn("uncalibrated", self.cvsconf("gate", self.config, "--logs", "logs").stdout)
        self.assertRegex(self.calibrate().stdout, "loss +<= 15 +template +kept")
        self.assertNotIn("uncalibrated", self.cvsconf("gate", self.config, "--logs", "logs").stdout)
        self.assertEqual(self.origin("loss"), "template")

    @with_each(TORCHTITAN)
    def test_two_cells_with_one_key_get_limits_that_both_meet(self, trainer):
        default = {"name": "b", "micro_batch_size": "2", "global_batch_size": "128", "precision": "BF16"}
        self.config = self.configure(
            sweep={"combinations": {CELL: {"name": "a"}, "default": default}, "runs": [CELL, "default"]}
        )
        for node in range(NODES):
            slower = trainer.text(node, replace(trainer.job, step_seconds=8))
            self.write(self.path(node).replace(trainer.cell, "default"), slower)
        self.calibrate()
        self.assertEqual((self.read(self.limits).count(CELL), self.speed()["value"]), (2, 3891))


class Site(RunTest):
    def setUp(self):
        super().setUp()
        self.log(steps())

    def calibrate(self, *arguments, status=0):
        return self.cvsconf("calibrate", "--in-place", "--logs", "logs", *arguments, status=status)

    def add(self, path, text=None, **changes):
        """Another config, whose logs have a folder of their own."""
        config, name = json.loads(self.read(self.config)), path.replace("/", "-")
        config["paths"]["log_dir"] += f"/{name}"
        if text:
            self.write(log_path().replace("logs/", f"logs/{name}/", 1), text)
        return self.write(path, json.dumps({**config, **changes}))

    def limit(self, config):
        path = os.path.join(os.path.dirname(config), json.loads(self.read(config))["threshold_json"])
        return json.loads(self.read(path))[CELL][THROUGHPUT]["value"]

    def test_each_config_gets_its_own_limits_or_is_named(self):
        self.write(f"site/{THRESHOLDS}", self.read(THRESHOLDS))
        limits = {
            self.add("site/a.json", steps(lambda n: {TFLOPS: 400})): 380,
            self.add("site/b.json", steps(lambda n: {TFLOPS: 200})): 190,
            self.add("site/died.json", step(1)): 100,
            self.add("site/never_ran.json"): 100,
            self.add("site/faulty.json", steps(), gpus_per_node="many"): 100,
        }
        result = self.calibrate("site", status=1)
        self.assertEqual({config: self.limit(config) for config in limits}, limits)
        for config, limit in limits.items():
            self.assertEqual(f"{config} is left as it is" in result.stderr, limit == 100)
        before = contents(self)
        self.calibrate("site", status=1)
        self.assertEqual(contents(self), before)

    def test_a_faulty_config_far_below_keeps_its_limits(self):
        self.write(f"site/{THRESHOLDS}", self.read(THRESHOLDS))
        self.add("site/a.json", steps())
        far = self.add("site/x/y/z/b.json", gpus_per_node="many", threshold_json=f"../../../{THRESHOLDS}")
        self.calibrate("site", status=1)
        self.assertEqual((self.limit("site/a.json"), self.limit(far)), (390.4, 100))

    def test_logs_that_may_be_another_configs_set_nothing(self):
        self.write("other.json", self.read(self.config).replace("rocm/megatron-lm", "mine/megatron-lm"))
        before = contents(self)
        self.assertEqual(self.calibrate(".", status=1).stderr.count("(other-job)"), 2)
        self.assertEqual(contents(self), before)

    def test_the_layout_and_the_comments_stay(self):
        spec = {"kind": "min", "value": 100, "_by": "ops"}
        old = {"_first": 1.50, CELL: {"training.grad_norm": {"kind": "info"}, THROUGHPUT: spec}, "_last": "é"}
        text = json.dumps(old, indent="\t").replace("\n", "\r\n").replace("_last", "_first")
        self.write(THRESHOLDS, text)
        self.calibrate(self.config)
        new = self.read(THRESHOLDS)
        self.assertTrue(new.startswith(text[: text.index('"ops"') + 5].replace("100", "390.4")), new)
        self.assertEqual((new.count("\n"), json.loads(new)["_first"]), (new.count("\r\n"), "é"))

    def test_the_limits_of_a_cell_that_no_longer_runs_stay_in_the_record(self):
        specs = {THROUGHPUT: {"kind": "min", "value": 777}}
        self.write(THRESHOLDS, json.dumps({CELL: {}, OTHER_CELL: specs}))
        for _ in range(2):
            self.calibrate(self.config)
            (removed,) = json.loads(self.read(THRESHOLDS))["_origins"]["_removed"]
            self.assertEqual((removed["cell"], removed["limits"]), (OTHER_CELL, specs))
        self.assertNotIn("threshold-cells", self.cvsconf("validate", self.config).stdout)

    def test_a_template_may_be_loosened(self):
        self.write(THRESHOLDS, json.dumps({"_comment": TEMPLATE_COMMENT, **json.loads(self.read(THRESHOLDS))}))
        self.log(steps(lambda n: {TFLOPS: 50}))
        self.assertRegex(self.calibrate(self.config).stdout, r">= 100 +template +>= 47.5\n")
        self.assertNotIn("Uncalibrated", self.read(THRESHOLDS))

    def test_the_sentence_of_an_earlier_release_guards_its_limits_and_gives_way(self):
        sentence = "Calibrated by cvsconf from a run on MI325X, 1 node, with a margin of 5%."
        self.write(
            THRESHOLDS, json.dumps({"_calibration": sentence, CELL: {THROUGHPUT: {"kind": "min", "value": 500}}})
        )
        self.assertRegex(self.calibrate(self.config, status=1).stdout, r">= 500 +measured +>= 390.4 \(looser\)")
        self.calibrate(self.config, "--force")
        self.assertEqual(list(json.loads(self.read(THRESHOLDS))), [CELL, "_origins"])

    def test_a_missing_or_empty_file_is_made(self):
        for name, text in ((THRESHOLDS, None), ("", None), (THRESHOLDS, "{}"), (THRESHOLDS, "[]")):
            self.configure(threshold_json=name)
            for path in self.folder.glob("*threshold.json"):
                path.unlink()
            if text:
                self.write(THRESHOLDS, text)
            self.calibrate(self.config)
            self.assertEqual(self.limit(self.config), 390.4)

    def test_a_list_or_object_in_the_wrong_place_is_replaced_whole(self):
        values = [{THROUGHPUT: {"kind": "min", "value": value}} for value in ([1], {"a": 1})]
        for specs in ([1], {THROUGHPUT: [1, 2]}, *values):
            self.write(THRESHOLDS, json.dumps({CELL: specs}))
            self.calibrate(self.config)
            self.assertEqual(self.limit(self.config), 390.4)

    def test_what_writes_nothing(self):
        self.write("empty/notes.txt", "")
        self.write("twice/limits.json", '{"a": {}, "a": {}}')
        twice = self.add("twice/a.json", steps(), threshold_json="limits.json")
        unnamed = self.add("unnamed/a.json", steps(), threshold_json="{user-id}.json")
        before = contents(self)
        for arguments, status, saying in [
            ([self.config, "absent.json"], 2, "cannot read absent.json"),
            ([self.config, "empty"], 2, "found no config"),
            ([THRESHOLDS], 2, "no training config"),
            (["-"], 2, "standard input"),
            ([self.config, "--output", "new.json"], 2, "--output"),
            ([self.config, "--logs", "absent"], 2, "no folder"),
            ([twice], 1, "repeats a key"),
            ([unnamed], 1, "threshold_json"),
        ]:
            with self.subTest(arguments):
                self.assertIn(saying, self.calibrate(*arguments, status=status).stderr)
                self.assertEqual(contents(self), before)
        self.refused("calibrate", self.config, "--diff", saying="needs --in-place")
        self.refused("calibrate", self.config, "--logs", "a", "b", saying="put --logs before each")
