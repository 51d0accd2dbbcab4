"""What a reader needs to sign a report, in every suite: origins, times, hosts, a baseline, and a table of runs."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

from trainers import FORMATS, MAXTEXT, MEGATRON, NODES, NOON, PRIMUS, TORCHTITAN, TrainerTest, with_each

OUT_OF_MEMORY = "torch.OutOfMemoryError: HIP out of memory.\n"


class SignedTest(TrainerTest):
    def lay(self, root, slower=1, nodes=NODES, key_batch=None, tail="", **changes):
        """A run under `root` whose steps take `slower` times as long. `key_batch` is the GBS in its folder's name."""
        trainer, job = self.trainer, self.trainer.job
        batch = key_batch or (job.global_batch * nodes // NODES if trainer is MAXTEXT else job.global_batch)
        seconds = 4 * slower * (batch / nodes) / (job.global_batch / NODES)
        job = replace(job, **{"gpus": 8 * nodes, "global_batch": batch, "step_seconds": seconds, **changes})
        for node in range(nodes):
            # Of Megatron's nodes, the last prints the steps.
            text = trainer.text(NODES - 1 if node == nodes - 1 else min(node, NODES - 2), job) + tail
            for rate in ("400.0", "200.000", "4000.000"):
                text = text.replace(f"GPU): {rate}", f"GPU): {float(rate) / slower}")
                text = text.replace(f"device: {rate}", f"device: {float(rate) / slower:.3f}")
            self.write(self.path(node).replace("logs", root, 1).replace("GBS_128", f"GBS_{key_batch or 128}"), text)

    def outputs(self, *arguments, status=0):
        return {form: self.cvsconf("gate", *arguments, "--format", form, status=status).stdout for form in FORMATS}


class Origins(SignedTest):
    def origins(self):
        return {check["limit_origin"] for check in self.cell()["metrics"].values() if "spec" in check} - {None}

    def use_floors(self):
        key = "BS=2,PRECISION=BF16" if self.trainer is MAXTEXT else "MBS=2,GBS=256,PRECISION=BF16"
        self.cvsconf("edit", self.config, "--nodes", NODES, "--add-cell", key, "--remove-cell", self.cell()["key"])
        shutil.rmtree(self.folder / "logs")
        self.lay("logs", 0.5, key_batch=None if self.trainer is MAXTEXT else 256)
        if self.trainer is MAXTEXT:
            (self.folder / self.job_folder()).rename(self.folder / f"{self.job_folder()}_PRECISION_BF16")

    @with_each()
    def test_only_a_pass_on_a_template_limit_is_uncalibrated(self, trainer):
        def said(*paths):
            return {form for form, text in self.outputs(*paths, "--logs", "logs").items() if "uncalibrated" in text}

        self.assertEqual((self.origins(), said(self.config)), ({"hand"}, set()))
        self.use_floors()
        self.assertEqual((self.origins(), said(self.config)), ({"template"}, set(FORMATS)))
        for path in (self.config, "config"):
            outputs = self.outputs(path, "--logs", "logs")
            self.assertRegex(outputs["text"], r"\npassed, uncalibrated: 1 of 1 \w+ passed\n$")
            self.assertIn("uncalibrated", outputs["markdown"].splitlines()[2])
            self.assertRegex(outputs["html"], '<p class="verdict.*uncalibrated')
            self.assertIs(json.loads(outputs["json"])["uncalibrated"], True)
        self.cvsconf("edit", self.config, "--set", "enforce_thresholds=false")
        self.assertEqual(said(self.config), set())

    @with_each()
    def test_measured_limits_name_their_runs_and_their_job(self, trainer):
        self.cvsconf("calibrate", self.config, "--logs", "logs", "--in-place", "--force")
        self.assertEqual(self.cell()["metrics"][f"training.{trainer.speed}"]["limit_origin"], "measured")
        for form, text in self.outputs(self.config, "--logs", "logs").items():
            self.assertNotIn("uncalibrated", text)
            self.assertEqual("with a margin of 5%" in text, form != "json")
        (limits,) = self.folder.glob("config/*threshold.json")
        self.replace(limits, "seq=8192", "seq=4096")
        self.assert_in_every_format("were set for sequence 4096, but the job has sequence 8192", self.config)
        self.replace(limits, "nodes=4", "nodes=2")
        notes = " ".join(self.cell()["notes"])
        self.assertEqual("was set for 2 nodes, but the job ran on 4 nodes" in notes, trainer is not MAXTEXT)


class TimesAndPlaces(SignedTest):
    def period(self, status=0):
        cell = self.cell(status=status)
        return cell["began"], cell["ended"], cell["times_from"]

    @with_each()
    def test_the_dates_in_the_text_come_first(self, trainer):
        day = "--05-11" if trainer is MAXTEXT else "2026-05-11"
        self.assertEqual(self.period(), (f"{day}T12:00:04", f"{day}T12:01:20", "text"))
        for form, text in self.outputs(self.config, "--logs", "logs").items():
            self.assertEqual("11 12:01:20, by the logs" in text, form != "json", form)

    @with_each()
    def test_without_dates_the_files_tell(self, trainer):
        self.good_run(replace(trainer.job, began=None))
        began, ended, clock = self.period()
        self.assertEqual((ended, clock), ("2026-05-11T12:00:00Z", "files"))
        self.assertRegex(began, r"^2026-05-11T11:5[89]:\d\dZ$")
        self.assert_in_every_format("files", self.config)

    @with_each(MEGATRON)
    def test_a_date_without_a_year_takes_that_of_the_other(self, trainer):
        job = replace(trainer.job, began=NOON.replace(month=12, day=31, hour=23, minute=59))
        self.good_run(job)
        self.put(0, trainer.text(0, job) + "W0101 00:05:00.000000 7 api.py:1] closing\n")
        self.assertEqual(self.period(), ("2026-12-31T23:59:04", "2027-01-01T00:05:00", "text"))

    @with_each()
    def test_a_run_without_steps_has_no_beginning(self, trainer):
        self.run_of([trainer.start(node) + OUT_OF_MEMORY for node in range(NODES)])
        self.assertRegex(str(self.period(1)), r"None, '.*-05-11T12:00:00', 'text'")
        self.run_of([""])
        self.assertEqual(self.period(1), (None, None, None))

    @with_each()
    def test_the_hosts_and_what_the_config_states(self, trainer):
        hosts = [f"rack-{node}" for node in range(NODES)]
        self.write("hosts.json", json.dumps({"username": "ada", "node_dict": dict.fromkeys(hosts, {})}))
        image = json.loads(self.read(self.config))["container"]["image"]
        for form, text in self.outputs(self.config, "--logs", "logs", "--cluster_file", "hosts.json").items():
            self.assertRegex(text, "(?s)" + ".*".join(hosts), form)
            self.assertRegex(text, f"(?is)from.(the )?config.*{image}", form)
        self.assertIsNone(self.json("gate", self.config, "--logs", "logs")["hosts"])


class Regressions(SignedTest):
    def against(self, limit, *arguments, status=0):
        return self.cell("--baseline", "old", "--max-regression", limit, *arguments, status=status)

    @with_each()
    def test_the_worst_of_speed_and_step_time_counts(self, trainer):
        self.lay("old", 0.8)
        self.assertAlmostEqual(self.against(25.1)["regression"]["worse_pct"], 25, 1)
        self.assertRegex(self.against(22, status=1)["regression"]["metric"], "time")
        for form, text in self.outputs(
            "config", "--logs=logs", "--baseline=old", "--max-regression=22", status=1
        ).items():
            self.assertRegex(text, r"change_pct.: -20|-20\.0%", form)
            self.assertRegex(text, r"worse.than.the.baseline|worse_pct", form)
        self.lay("old")
        self.against(0)
        self.lay("old", 2)
        self.against(0)

    @with_each()
    def test_no_baseline_is_no_pass_even_without_thresholds(self, trainer):
        self.config = self.configure(enforce_thresholds=False)
        self.refused("gate", self.config, "--logs", "logs", "--max-regression", 5, saying="needs --baseline")
        self.write("old/nothing", "")
        self.assertEqual(self.against(5, status=1)["regression"]["metric"], None)
        for spoil in ({"tail": OUT_OF_MEMORY}, {"sequence": 4096}, {"sequence": 4096, "nodes": 2}):
            shutil.rmtree(self.folder / "old")
            self.lay("old", **spoil)
            self.assertEqual(self.against(5, status=1)["regression"]["metric"], None)
            self.cell("--baseline", "old")

    @with_each()
    def test_a_baseline_that_lacks_a_node_is_not_taken_for_a_smaller_one(self, trainer):
        self.lay("old")
        shutil.rmtree((self.folder / self.path(NODES - 1).replace("logs", "old", 1)).parent)
        self.assertIn("failure", self.against(5, "--nodes", NODES, status=1)["baseline_run"])

    @with_each()
    def test_after_a_resize_only_rates_per_gpu_are_compared(self, trainer):
        batches = [None] if trainer is MAXTEXT else [None, 96]
        for nodes, batch, context in [(n, b, c) for n in (2, 6) for b in batches for c in ([], ["--nodes", NODES])]:
            shutil.rmtree(self.folder / "old", ignore_errors=True)
            self.lay("old", 0.9, nodes, batch)
            cell = self.against(11, *context)
            self.assertEqual(cell["baseline_run"]["nodes"], nodes)
            for name, check in cell["metrics"].items():
                is_rate = name.endswith(("per_gpu", "tokens_per_sec"))
                self.assertEqual(check["change_pct"] and round(check["change_pct"]), -10 if is_rate else None, name)
            self.against(9, *context, status=1)
        self.assert_in_every_format("only rates per GPU are compared", self.config, "--baseline", "old")

    @with_each(MEGATRON, PRIMUS, TORCHTITAN)
    def test_another_batch_matches_only_on_other_nodes_and_the_nearest_wins(self, trainer):
        self.lay("old", key_batch=192)
        self.against(5, status=1)
        self.lay("old", nodes=1, key_batch=16)
        self.lay("old", nodes=2, key_batch=64)
        self.lay("old", nodes=2, key_batch=96, tp=2)
        self.assertIn("GBS_64_", self.against(5)["baseline_run"]["folder"])

    @with_each(MEGATRON)
    def test_the_default_cell_keeps_its_folder_while_its_batch_moves(self, trainer):
        config = json.loads(self.read(self.config))
        del config["sweep"]
        config["train_params"].update(micro_batch_size="2", global_batch_size="128", precision="BF16")
        self.write(self.config, json.dumps({**config, "enforce_thresholds": False}))
        self.lay("old", nodes=2, global_batch=64, step_seconds=4)
        for root in ("logs", "old"):
            (self.folder / root / trainer.folder / trainer.cell).rename(self.folder / root / trainer.folder / "default")
        self.assertEqual(self.against(0)["metrics"]["training.tokens_per_gpu"]["change_pct"], 0)


class TableOfRuns(SignedTest):
    ROOTS = ["a", "b", "the logs of a node with a long name/from May 11/after the second repair/c", "d"]
    LOGS = [f"--logs={root}" for root in ROOTS]

    def lay_all(self):
        for root, slower in zip(self.ROOTS, (1, 0.8, 8)):
            self.lay(root, slower)
        self.lay("d", tail=OUT_OF_MEMORY)

    @with_each()
    def test_each_run_has_a_row(self, trainer):
        self.lay_all()
        outputs = self.outputs(self.config, *self.LOGS, status=1)
        runs = json.loads(outputs["json"])["runs"]
        self.assertEqual([(run["logs"], run["passed"]) for run in runs], list(zip(self.ROOTS, [1, 1, 0, 0])))
        self.assertEqual([run["speed"] and run["speed"]["from_median_pct"] for run in runs], [0, 25, -87.5, None])
        self.assertEqual(runs[3]["cells"], self.json("gate", self.config, "--logs=d", status=1)["cells"])
        self.assertRegex(outputs["text"], r"\+25\.0% +b\n.*\n.*must be at least.*\nFAIL .* d\n.*out of memory")
        for form in FORMATS[2:]:
            self.assertRegex(outputs[form], r"(?s)\+25\.0%.*-87\.5%.*out of memory", form)
        names = [
            (case.get("classname"), case.get("name"))
            for case in ElementTree.fromstring(outputs["junit"]).iter("testcase")
        ]
        self.assertEqual(len(set(names)), len(names))
        self.assertTrue(self.json("gate", self.config, *self.LOGS[:2])["passed"])

    @with_each(MEGATRON)
    def test_a_site_has_a_table_for_each_config(self, trainer):
        self.lay_all()
        broken = self.fixture(into="other", sweep=3)
        outputs = self.outputs("config", "other", *self.LOGS[:2], status=1)
        for run in json.loads(outputs["json"])["runs"]:
            verdicts = [(config["path"], config["passed"]) for config in run["configs"]]
            self.assertEqual((run["passed"], verdicts), (False, [(self.config, True), (broken, False)]))
        self.assertEqual(outputs["text"].count("\nverdict "), 2)

    @with_each(MEGATRON)
    def test_a_folder_counts_once_and_must_exist(self, trainer):
        self.assertNotIn("runs", self.json("gate", self.config, "--logs=logs", "--logs=logs"))
        self.assertEqual(len(self.json("gate", self.config, "--logs=logs", "--logs=./logs")["runs"]), 1)
        self.refused("gate", self.config, "--logs=absent", "--logs=logs", saying="absent is no folder")

    @with_each()
    def test_on_80_columns_only_a_whole_path_is_longer(self, trainer):
        self.lay_all()
        config = self.configure("a site with a long name/in a folder of its own/and one more below that one")
        lines = self.screen(
            80, "gate", config, self.config, *self.LOGS, "--baseline=a", "--max-regression=5"
        ).splitlines()
        self.assertEqual(
            [line for line in lines if len(line) > 80 and config not in line and self.ROOTS[2] not in line], []
        )
        for path in (config, self.ROOTS[2]):
            self.assertIn(path, [line.strip() for line in lines])
