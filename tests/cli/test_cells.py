"""--add-cell and --remove-cell keep a config's cells, its runs and its threshold file in step."""

import json
import random

from harness import ROOT, CliTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"
NEW = "MBS=1,GBS=64,PRECISION=FP8"
THIRD = "MBS=1,GBS=32,PRECISION=BF16"
THRESHOLDS = "mi325x_threshold.json"
MEASURED = {"training.throughput_per_gpu": {"kind": "min", "value": 432}}
STEP_TIME = "training.elapsed_time_per_iteration"


class CellTest(CliTest):
    base = "megatron-distributed"

    def setUp(self):
        super().setUp()
        self.configure()

    def configure(self, limits=None, without=(), **changes):
        self.config = self.fixture(self.base, **changes)
        if without:
            kept = {key: value for key, value in self.parsed().items() if key not in without}
            self.write(self.config, json.dumps(kept, indent=2))
        if limits is not None:
            self.write(THRESHOLDS, json.dumps(limits, indent=2))

    def parsed(self):
        return json.loads(self.read(self.config))

    def limits(self):
        return {key: specs for key, specs in json.loads(self.read(THRESHOLDS)).items() if key != "_origins"}

    def contents(self):
        return {name: self.read(name) for name in self.files()}

    def edit(self, *arguments):
        """The result must have no finding."""
        text = self.cvsconf("edit", self.config, *arguments).stdout
        self.cvsconf("validate", "--strict", self.config)
        return text

    def refuses(self, *arguments, saying):
        before = self.contents()
        self.refused("edit", self.config, *arguments, saying=saying)
        self.assertEqual(self.contents(), before)


class MegatronTest(CellTest):
    def sweep(self, cells, runs=None, limits=None):
        runs = list(cells) if runs is None else runs
        self.configure(
            dict.fromkeys(runs, MEASURED) if limits is None else limits, sweep={"combinations": cells, "runs": runs}
        )

    def assert_runs(self, *keys):
        self.assertEqual(self.parsed()["sweep"]["runs"], list(keys))
        self.assertCountEqual([key for key in self.limits() if key[0] != "_"], keys)

    def body(self, key):
        return self.parsed()["sweep"]["combinations"][key]

    def test_a_body_has_what_the_running_cells_share(self):
        shared = {"training_iterations": "30", "name": "a"}
        self.sweep({CELL: {**shared, "recompute": "1"}, THIRD: shared, "MBS=1,GBS=8,PRECISION=FP8": {}}, [CELL, THIRD])
        self.edit("--add-cell", NEW)
        self.assertEqual(self.body(NEW), {"training_iterations": "30"})

    def test_the_only_cell_can_be_exchanged(self):
        self.sweep({CELL: {"training_iterations": "30"}})
        self.edit("--add-cell", NEW, "--remove-cell", CELL.lower())
        self.assert_runs(NEW)
        self.assertEqual(self.parsed()["sweep"]["combinations"], {NEW: {"training_iterations": "30"}})

    def test_the_same_body_changes_nothing(self):
        self.sweep({CELL: {"training_iterations": "30"}})
        before = self.contents()
        self.edit("--add-cell", CELL, "--add-cell", f"{CELL},TP=1,PP=1")
        self.assertEqual(self.contents(), before)

    def test_another_body_replaces_a_cell_that_has_only_floors(self):
        self.sweep({CELL: {"training_iterations": "30"}, NEW: {}}, limits={NEW: MEASURED})
        self.edit("--add-cell", CELL)
        self.assertIn(f"replaced the cell {CELL}", self.edit("--add-cell", f"{CELL},TP=2"))
        self.assertEqual(self.body(CELL), {"training_iterations": "30", "tensor_parallelism": "2"})
        self.assertIn("replaced", self.edit("--add-cell", CELL))
        self.assertEqual(self.body(CELL), {"training_iterations": "30"})
        self.refuses("--add-cell", f"{NEW},TP=2", saying=f"--remove-cell {NEW}")

    def test_a_cell_that_is_declared_is_made_to_run(self):
        self.sweep({NEW: {"training_iterations": "30"}, CELL: {}}, [CELL])
        self.edit("--add-cell", NEW)
        self.assert_runs(CELL, NEW)
        self.assertEqual(self.body(NEW), {"training_iterations": "30"})

    def test_a_misspelt_cell_is_renamed_everywhere(self):
        self.sweep({CELL.lower(): {}})
        self.edit("--add-cell", CELL)
        self.assertEqual(self.limits(), {CELL: MEASURED})

    def test_the_default_cell_goes_on_running_with_its_limits(self):
        for sweep in ({"without": ["sweep"]}, {"sweep": {}}, {"sweep": {"combinations": {}, "runs": [THIRD]}}):
            with self.subTest(sweep):
                self.configure({"default": MEASURED}, **sweep)
                self.edit("--add-cell", NEW)
                self.assert_runs(CELL, NEW)
                self.assertEqual(self.limits()[CELL], MEASURED)

    def test_the_default_cell_can_be_exchanged(self):
        self.configure({"default": MEASURED}, without=["sweep"])
        self.refuses("--remove-cell", "default", saying="last cell")
        self.edit("--remove-cell", "default", "--add-cell", NEW)
        self.assert_runs(NEW)

    def test_runs_that_are_empty_or_absent(self):
        for runs in ({"runs": []}, {}):
            self.configure(sweep={"combinations": {CELL: {}}, **runs})
            self.edit("--add-cell", NEW)
            self.assert_runs(CELL, NEW)

    def test_a_sweep_of_the_wrong_type(self):
        for sweep in ([], {"combinations": []}, {"combinations": {CELL: {}}, "runs": CELL}):
            self.configure(sweep=sweep)
            self.refuses("--add-cell", NEW, saying="must be")

    def test_a_missing_threshold_file_is_written(self):
        (self.folder / THRESHOLDS).unlink()
        self.edit("--add-cell", NEW)
        self.assert_runs(CELL, NEW)

    def test_a_threshold_file_that_has_no_name_yet(self):
        self.configure(threshold_json="<changeme>")
        self.refuses("--add-cell", NEW, saying="--set threshold_json=")
        self.configure(threshold_json="")
        (self.folder / THRESHOLDS).unlink()
        self.edit("--add-cell", NEW)
        self.assertIn(NEW, self.read("llama_distributed_threshold.json"))

    def test_a_threshold_file_is_put_in_step_and_loses_nothing(self):
        self.sweep({CELL: {}}, limits={NEW: MEASURED, THIRD: MEASURED})
        self.edit("--add-cell", NEW)
        self.assert_runs(CELL, NEW)
        self.edit("--add-cell", THIRD)
        self.assertEqual((self.limits()[NEW], self.limits()[THIRD]), (MEASURED, MEASURED))

    def test_a_key_that_is_left_over_can_be_removed(self):
        self.sweep({CELL: {}}, [CELL, NEW], {CELL: MEASURED, THIRD: MEASURED})
        self.edit("--remove-cell", NEW, "--remove-cell", THIRD)
        self.assertEqual(self.limits(), {CELL: MEASURED})

    def test_the_last_cell_that_runs_stays(self):
        self.sweep({CELL: {}, NEW: {}}, [CELL])
        self.refuses("--remove-cell", CELL, saying="last cell")

    def test_the_step_time_is_for_the_nodes(self):
        """100 TFLOP/s give about 33,730 ms for this batch on one node."""
        calibrated = {
            "_calibration": "Calibrated by cvsconf from a run on MI325X, 4 nodes, with a margin of 5%.",
            CELL: MEASURED,
        }
        for limits, arguments, time in (
            (None, [], 33740),
            (None, ["--nodes", 4], 8433),
            (None, ["--cluster_file", self.cluster()], 16870),
            (calibrated, [], 8433),
            (calibrated, ["--nodes", 2], 16870),
        ):
            with self.subTest(limits=limits, arguments=arguments):
                self.configure(limits)
                self.cvsconf("edit", self.config, "--add-cell", NEW, *arguments)
                self.assertEqual(self.limits()[NEW][STEP_TIME], {"kind": "max", "value": time})

    def test_a_model_of_unknown_shape_gets_only_the_floor_on_tflops(self):
        self.replace(self.config, '"model_size": "8"', '"model_size": "9"')
        self.assertIn("cannot be worked out", self.cvsconf("edit", self.config, "--add-cell", NEW).stdout)
        self.assertNotIn(STEP_TIME, self.limits()[NEW])

    def test_a_threshold_file_that_another_config_uses_stays(self):
        other = self.write("other_distributed.json", self.read(self.config))
        before = self.read(THRESHOLDS)
        self.edit("--add-cell", NEW)
        self.assertEqual(self.read(THRESHOLDS), before)
        self.cvsconf("validate", "--strict", other)

    def test_over_a_folder_a_key_goes_to_the_configs_that_can_use_it(self):
        maxtext = self.fixture("maxtext", into="maxtext")
        before = self.read(maxtext)
        self.cvsconf("edit", ".", "--add-cell", NEW)
        self.assert_runs(CELL, NEW)
        self.assertEqual(self.read(maxtext), before)
        self.refused("edit", ".", "--remove-cell", THIRD, saying="no config has")


class MaxTextTest(CellTest):
    base = "maxtext"

    def test_a_cell_keeps_its_own_spelling(self):
        self.configure({"sl=4096,bs=2": self.limits()["BS=2"]}, sweeps={"sl=4096,bs=2": {}})
        before = self.contents()
        self.edit("--add-cell", "BS=2,SL=4096")
        self.assertEqual(self.contents(), before)

    def test_a_shared_setting_does_not_overrule_the_key(self):
        self.configure(sweeps={"BS=2": {"steps": 40, "max_target_length": 2048}})
        self.edit("--add-cell", "BS=1,SL=4096")
        self.assertEqual(self.parsed()["sweeps"]["BS=1,SL=4096"], {"steps": 40})

    def test_the_default_cell_goes_on_running(self):
        self.configure({"default": self.limits()["BS=2"]}, without=["sweeps"])
        self.edit("--add-cell", "BS=1")
        self.assertEqual(self.parsed()["sweeps"], {"default": {}, "BS=1": {}})

    def test_parts_that_cvs_would_drop(self):
        for key in ("BS=0.5", "BS=1,PRECISION=FP16", "BS=1,TP=4", NEW):
            self.refuses("--add-cell", key, saying="write it like BS=")

    def test_runs_are_never_emptied(self):
        self.edit("--add-cell", "BS=1")
        self.configure(self.limits(), sweeps={"BS=1": {}, "BS=2": {}}, runs=["BS=1"])
        self.refuses("--remove-cell", "BS=1", saying="last cell")

    def test_the_cell_of_the_checkpoint_test(self):
        self.configure(checkpoint_resume={"enabled": True, "sweep": "BS=2"})
        exchange = ["--remove-cell", "BS=2", "--add-cell", "BS=1"]
        self.refuses(*exchange, saying="--set checkpoint_resume.sweep=")
        self.cvsconf("edit", self.config, *exchange, "--set", "checkpoint_resume.sweep=BS=1")
        self.assertEqual(list(self.limits()), ["BS=1"])
        self.configure(checkpoint_resume={"enabled": False, "sweep": "BS=2"})
        self.assertIn("emptied checkpoint_resume.sweep", self.edit(*exchange))


class PropertyTest(CellTest):
    def test_adding_and_removing_restores_every_byte(self):
        chance = random.Random(13)
        keys = {
            "megatron-single": [f"MBS=1,GBS={8 * n},PRECISION=FP8{',TP=2' * (n % 2)}" for n in range(1, 9)],
            "maxtext": [f"BS=1,SL={512 * n}" for n in range(1, 9)],
        }
        for number in range(24):
            base = chance.choice(list(keys))
            config = self.fixture(base, into=f"round{number}")
            for name in (config, f"round{number}/{THRESHOLDS}"):
                colon, indent = chance.choice([":", ": ", " : "]), chance.choice([None, 1, 4, "\t"])
                text = json.dumps(json.loads(self.read(name)), indent=indent, separators=(",", colon))
                self.write(name, (text + chance.choice(["", "\n"])).replace("\n", chance.choice(["\n", "\r\n"])))
            before = self.contents()
            added = chance.sample(keys[base], chance.randint(1, 5))
            self.cvsconf("edit", config, *(f"--add-cell={key}" for key in added))
            self.cvsconf("validate", "--strict", config)
            chance.shuffle(added)
            for some in filter(None, (added[:2], added[2:])):
                self.cvsconf("edit", config, *(f"--remove-cell={key}" for key in some))
            self.assertEqual(self.contents(), before)

    def test_a_templates_cell_gets_the_templates_own_floors(self):
        templates = [path for path in (ROOT / "configs/training").glob("*/*.json") if "threshold" not in path.name]
        self.assertTrue(templates)
        for path in templates:
            config = json.loads(path.read_text())
            key = (config.get("sweep") or config)["runs"][0]
            with self.subTest(path.name):
                self.cvsconf("copy", path.stem, "-o", f"{path.stem}/", "--remove-cell", key, "--add-cell", key)
                for copied in (self.folder / path.stem).glob("*threshold.json"):
                    new, old = (json.loads(file.read_text())[key] for file in (copied, path.parent / copied.name))
                    if "deepseek-v4" in path.name:  # no formula gives its FLOPs, and so its token rate
                        old["training.tokens_per_sec_per_gpu"] = {"kind": "info", "optional": True}
                    self.assertEqual(list(new), list(old))
                    for metric, spec in old.items():
                        value = spec.pop("value", 0)  # some were rounded further down by hand
                        self.assertAlmostEqual(new[metric].pop("value", 0), value, delta=value * 0.03)
                        self.assertEqual(new[metric], spec)
