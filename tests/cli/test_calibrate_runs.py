"""calibrate: several runs, and what it says about the file that it writes."""

import json
import random
import re
import statistics

from runs import CELL, OTHER_CELL, QUIET, TFLOPS, THRESHOLDS, TIME, TOKENS, RunTest, log_path, step, steps

THROUGHPUT = "training.throughput_per_gpu"
TEMPLATE_COMMENT = (
    "Uncalibrated floors for Llama 3.1 8B. They were not measured; replace them with limits from a good run."
)


class CalibrateTest(RunTest):
    def put(self, folder, text, cell=CELL, node=0):
        """The log of the last node, and of those before it."""
        for each, said in enumerate([QUIET] * node + [text]):
            self.write(log_path(cell, each, self.primus).replace("logs/", f"{folder}/", 1), said)

    def run_at(self, folder, tflops, time=1000, more="", **where):
        summary = f"throughput per GPU: {tflops}\nelapsed time per iteration: {time}\n{more}"
        self.put(folder, steps(lambda n: {TIME: time}) + summary, **where)

    def calibrate(self, folders, *arguments, status=0):
        logs = [word for folder in folders for word in ("--logs", folder)]
        return self.cvsconf("calibrate", self.config, *logs, *arguments, status=status)

    def limit(self, result, cell=CELL):
        return json.loads(result.stdout)[cell][THROUGHPUT]["value"]


class SeveralRuns(CalibrateTest):
    def test_each_limit_stands_beyond_its_own_worst_run(self):
        self.run_at("a", 400, 1020)
        self.run_at("b", 392, 1000)
        result = self.calibrate("ab")
        written = json.loads(result.stdout)
        self.assertEqual(self.limit(result), 372.4)
        self.assertEqual(written[CELL]["training.elapsed_time_per_iteration"]["value"], 1071)
        self.assertIn("runs=2 margin=5% nodes=1", written["_origins"][CELL])
        for line in (r"400 .* 1020  a", r"392 .* 1000  b", r"396 .* 1010  median", r"2\.0% .*  spread"):
            self.assertRegex(result.stderr, rf"(?m)^ +{line}$")
        self.assertNotIn("warning", result.stderr)

    def test_a_fast_run_and_one_on_the_margin_are_kept(self):
        for folder, tflops in zip("abc", (400, 380, 422)):
            self.run_at(folder, tflops)
        result = self.calibrate("abc")
        self.assertEqual(self.limit(result), 361)
        self.assertNotIn("left out", result.stderr)

    def test_of_two_runs_none_is_left_out(self):
        self.run_at("a", 400)
        self.run_at("b", 368)
        result = self.calibrate("ab", "--margin", 0)
        self.assertEqual(self.limit(result), 368)
        self.assertIn("a third would show", result.stderr)

    def test_runs_whose_speeds_are_far_apart_are_refused(self):
        for speeds, margin, limit in [
            ((400, 100, 101), 5, None),
            ((400, 100, 101), 37, None),
            ((400, 100, 101), 37.5, 62.5),
            ((400, 359), 5, None),
            ((400, 360), 0, 360),
            ((400, 0), 5, None),
            ((400, 0, 401), 5, 380),
        ]:
            with self.subTest(speeds, margin=margin):
                for folder, tflops in zip("abc", speeds):
                    self.run_at(folder, tflops)
                result = self.calibrate("abc"[: len(speeds)], "--margin", margin, status=int(limit is None))
                if limit is None:
                    self.assertRegex(
                        result.stderr, rf"fastest is a, with 400 .* slowest b, with {speeds[1]} .*--margin"
                    )
                self.assertEqual(result.stdout and self.limit(result), limit or "")

    def test_step_times_far_apart_are_refused_too(self):
        self.run_at("a", 400, 2000, "tokens/GPU/s: 1000\n")
        self.run_at("b", 400, 1000, "tokens/GPU/s: 1000\n")
        self.assertIn("50% apart: the fastest is b, with 1000 ms", self.calibrate("ab", status=1).stderr)

    def test_a_run_that_is_slow_in_one_cell_is_left_out_of_all(self):
        self.configure_two_cells()
        for folder, first, second in [("a", 400, 500), ("b", 400, 500), ("c", 390, 100)]:
            self.run_at(folder, first)
            self.run_at(folder, second, cell=OTHER_CELL)
        result = self.calibrate("abc")
        self.assertEqual((self.limit(result), self.limit(result, OTHER_CELL)), (380, 475))

    def test_if_every_run_is_an_outlier_none_is_left_out(self):
        self.run_at("a", 370, 1000, "mem usages: 0.5\n")
        self.run_at("b", 400, 1080, "mem usages: 0.5\n")
        self.run_at("c", 400, 1000, "mem usages: 0.8\n")
        result = self.calibrate("abc")
        self.assertEqual(self.limit(result), 351.5)
        self.assertIn("none is left out", result.stderr)

    def test_a_figure_that_one_run_lacks_is_optional(self):
        self.run_at("a", 400)
        self.put("b", steps(lambda n: {TFLOPS: None}))
        spec = json.loads(self.calibrate("ab").stdout)[CELL][THROUGHPUT]
        self.assertEqual(spec, {"kind": "min", "value": 380, "optional": True})

    def test_the_same_folder_counts_once(self):
        self.run_at("a", 400)
        self.run_at("b", 368)
        (self.folder / "link").symlink_to("a")
        result = self.calibrate(["a", "./a/", "link", "a", "b"])
        self.assertEqual((self.limit(result), result.stderr.count("it counts once")), (349.6, 3))

    def test_a_failed_or_missing_run_stops_it(self):
        self.run_at("a", 400)
        self.run_at("b", 400)
        self.put("c", step(1))
        self.put("e", step(1) + "torch.OutOfMemoryError: HIP out of memory\n")
        stderr = self.calibrate("abce", status=1).stderr
        self.assertIn("(ended-early): c/", stderr)
        self.assertRegex(stderr, r"400 .* b\n +failed: \S+  c\n +failed: out-of-memory  e\n +400 .* median\n")
        self.assertIn("d is no folder", self.calibrate("abd", status=2).stderr)

    def test_the_runs_may_come_before_the_command(self):
        self.run_at("a", 400)
        self.run_at("b", 392)
        self.assertEqual(self.limit(self.cvsconf("--logs", "b", "--logs", "a", "calibrate", self.config)), 372.4)

    def test_gate_passes_each_run_that_was_kept(self):
        chance = random.Random(12)
        for trial in range(30):
            self.configure(primus=chance.random() < 0.5)
            margin = chance.choice([0, 0, 0.01, 5, 30])
            scale = 10 ** chance.uniform(-1, 2)
            speeds = {f"t{trial}-{i}": scale * chance.uniform(1, 1.1) for i in range(chance.randint(1, 5))}
            for folder, speed in speeds.items():
                tokens = 131.07 * speed if chance.random() < 0.7 else None
                self.put(folder, steps(lambda n: {TIME: 1e6 / speed, TFLOPS: 4.11 * speed, TOKENS: tokens}))
            stderr = self.calibrate(speeds, "--margin", margin, "--output", THRESHOLDS, "--force").stderr
            left_out = re.findall(r"warning: (\S+) is left out", stderr)
            with self.subTest(trial=trial, margin=margin):
                self.assertLess(len(left_out), len(speeds))
                for folder, speed in speeds.items():
                    if len(speeds) > 2 and speed < statistics.median(speeds.values()) * (1 - margin / 100):
                        self.assertTrue(folder in left_out or "none is left out" in stderr, stderr)
                    if folder not in left_out:
                        self.cvsconf("gate", self.config, "--logs", folder)


class TheFile(CalibrateTest):
    def setUp(self):
        super().setUp()
        self.run_at("a", 400, 9000)

    def test_a_margin_may_have_a_percent_sign(self):
        self.assertEqual(self.limit(self.calibrate("a", "--margin", "10%")), 360)
        for margin in ("%", "5%%", "100%", "%5"):
            self.refused("calibrate", self.config, f"--margin={margin}", saying="margin")

    def test_it_says_if_the_config_does_not_use_the_file(self):
        stderr = self.calibrate("a", "--output", "limits/new.json").stderr
        self.assertIn("does not use limits/new.json yet", stderr)
        self.assertIn('"threshold_json": "limits/new.json"', stderr)
        self.assertRegex(
            self.calibrate("a", "--output", f"./{THRESHOLDS}", "--force").stderr, rf"wrote ./{THRESHOLDS}\n\Z"
        )

    def test_a_file_that_the_config_waits_for_is_used(self):
        for name in (THRESHOLDS, ""):
            self.configure(threshold_json=name)
            (self.folder / THRESHOLDS).unlink()
            self.assertRegex(self.calibrate("a", "--output", THRESHOLDS).stderr, rf"wrote {THRESHOLDS}\n\Z")
        self.assertIn("CVS would refuse", self.calibrate("a", "--output", "second_threshold.json").stderr)

    def test_only_the_word_of_a_template_is_not_carried_over(self):
        old = {"_comment": TEMPLATE_COMMENT, "_more": f"{TEMPLATE_COMMENT} Ask Kim.", "_mine": "p95 is uncalibrated"}
        self.write(THRESHOLDS, json.dumps(old))
        written = json.loads(self.calibrate("a").stdout)
        self.assertEqual([written.get(key) for key in old], [None, "Ask Kim.", old["_mine"]])

    def test_no_config_is_replaced(self):
        others = {
            "other.json": self.read(self.config),
            "other_threshold.json": self.read(self.config),
            "cut.json": self.read(self.config)[:-20],
            "cluster.json": '{"username": "me", "node_dict": {"a": {}}}',
            "rccl_config.json": '{"rccl": {"no_of_nodes": "2"}}',
        }
        for name, text in others.items():
            with self.subTest(name):
                self.write(name, text)
                self.assertIn("not a threshold file", self.calibrate("a", "-o", name, "--force", status=2).stderr)
                self.assertEqual(self.read(name), text)

    def test_any_threshold_file_can_be_replaced(self):
        for text in ("", "{}", self.calibrate("a").stdout):
            self.write("megatron_single_limits.json", text)
            self.calibrate("a", "--output", "megatron_single_limits.json", "--force")

    def test_no_file_of_another_config_is_written(self):
        config = json.loads(self.read(self.config))
        for folder, name, output in [
            (".", THRESHOLDS, THRESHOLDS),
            (".", THRESHOLDS, "link.json"),
            ("rack", "../later.json", "later.json"),
            ("rack", "", "rack/new_threshold.json"),
        ]:
            with self.subTest(output):
                other = self.write(f"{folder}/other.json", json.dumps({**config, "threshold_json": name}))
                (self.folder / "link.json").symlink_to(THRESHOLDS)
                before = self.files(), self.read(THRESHOLDS)
                self.assertIn("--in-place", self.calibrate("a", "--output", output, "--force", status=2).stderr)
                self.assertEqual((self.files(), self.read(THRESHOLDS)), before)
                for path in (other, "link.json"):
                    (self.folder / path).unlink()

    def test_validate_knows_the_node_count_that_was_written(self):
        (self.folder / self.config).unlink()
        self.configure("megatron-distributed")
        self.run_at("two", 400, 9000, node=1)
        self.calibrate(["two"], "--output", THRESHOLDS, "--force")
        self.cvsconf("validate", "--strict", self.config, "--nodes", 2)
        result = self.cvsconf("validate", "--strict", self.config, "--nodes", 4, status=1)
        self.assertIn("calibrated-nodes", result.stdout + result.stderr)
