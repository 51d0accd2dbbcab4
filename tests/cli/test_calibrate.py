"""calibrate: the limits it sets, what it keeps, and what it refuses."""

import json

from runs import CELL, OTHER_CELL, TFLOPS, THRESHOLDS, TIME, TOKENS, RunTest, log_path, step, steps

SUMMARIES = "throughput per GPU: 824.93\nelapsed time per iteration: 19124.9\ntokens/GPU/s: 1000\nmem usages: 0.5\n"


class Calibrate(RunTest):
    def setUp(self):
        super().setUp()
        self.log(steps(lambda n: {TIME: 19000.0}) + SUMMARIES)

    def calibrate(self, *arguments, status=0):
        return self.cvsconf("calibrate", self.config, "--logs", "logs", *arguments, status=status)

    def calibrated(self, *arguments):
        return json.loads(self.calibrate(*arguments).stdout)

    def test_limits_stand_five_percent_out(self):
        before = self.read(THRESHOLDS)
        result = self.calibrate()
        self.assertEqual(self.read(THRESHOLDS), before)
        self.assertRegex(result.stderr, r"throughput_per_gpu +>= 100 +hand +>= 783.6\n +tokens_per_gpu +none +>= 950\n")
        written = json.loads(result.stdout)
        self.assertRegex(
            written.pop("_origins")[CELL], "^measured date=2026-05-11 runs=1 margin=5% nodes=1 gpu=MI325X "
        )
        specs = {
            "training.throughput_per_gpu": {"kind": "min", "value": 783.6},
            "training.tokens_per_gpu": {"kind": "min", "value": 950},
            "training.elapsed_time_per_iteration": {"kind": "max", "value": 20090},
            "training.mem_usage": {"kind": "max", "value": 0.525, "optional": True},
        }
        self.assertEqual(written, {CELL: specs})

    def test_the_margin(self):
        for margin, limit in [(0, 1000), (12.5, 875), (99.9, 1)]:
            self.assertEqual(self.calibrated("--margin", margin)[CELL]["training.tokens_per_gpu"]["value"], limit)
        for margin in (-1, 100, "nan", "five", ""):
            self.refused("calibrate", self.config, f"--margin={margin}", saying="margin")

    def test_what_cannot_gate_everywhere_is_optional(self):
        self.configure("megatron-distributed", scaling_baseline={"tokens_per_sec_total": 1000, "num_nodes": 1})
        self.last_log(steps() + "mem usages: 0.96\n", nodes=2)
        written = self.calibrated()
        self.assertIn("nodes=2", written["_origins"][CELL])
        # 128 x 8192 tokens in 1.11 s on 16 GPUs, less 5%, is 56089.4.
        self.assertEqual(written[CELL]["training.tokens_per_gpu"], {"kind": "min", "value": 56080, "optional": True})
        for name in ("training.mem_usage", "training.scaling_efficiency_pct"):
            self.assertEqual(written[CELL][name], {"kind": "info", "optional": True})

    def test_its_file_is_valid_passes_the_run_and_fails_a_slower_one(self):
        def run(slowdown):
            speeds = {TIME: 16852.34 * slowdown, TFLOPS: 411.1 / slowdown, TOKENS: 7777.77 / slowdown}
            self.log(steps(lambda n: speeds))

        for primus, margin in [(False, 5), (False, 0), (True, 5), (True, 0)]:
            with self.subTest(primus=primus, margin=margin):
                self.configure(primus=primus)
                run(1)
                self.calibrate("--margin", margin, "--output", THRESHOLDS, "--force")
                self.cvsconf("validate", "--strict", self.config)
                self.assertTrue(self.gate()["passed"])
                run(1.1)
                checks = self.gate(status=1)["cells"][0]["metrics"].values()
                self.assertEqual([check["status"] for check in checks if "spec" in check], ["fail"] * 3)

    def test_comments_and_other_specs_are_kept(self):
        self.log(steps())
        kept = {
            "_why": "agreed with the vendor",
            "training.mem_usage": {"kind": "max", "value": 0.9, "optional": True},
            "training.step_time_p95_ms": {"kind": "max_ms", "value": 1.5e4},
        }
        old = {"_calibration": "old", CELL: {**kept, "training.throughput_per_gpu": {"kind": "info"}}, "_n": ["é", 1]}
        self.write(THRESHOLDS, json.dumps(old))
        text = self.calibrate().stdout
        written = json.loads(text)
        self.assertEqual((text.count('"_calibration"'), text.count("training.throughput_per_gpu")), (1, 1))
        self.assertEqual(written["_n"], ["é", 1])
        self.assertEqual({name: written[CELL][name] for name in kept}, kept)
        self.assertEqual(written[CELL]["training.throughput_per_gpu"], {"kind": "min", "value": 390.4})

    def test_an_info_spec_replaces_no_limit_that_the_run_meets(self):
        self.configure(scaling_baseline={"tokens_per_sec_total": 1000, "num_nodes": 1})
        self.log(steps() + "mem usages: 0.96\n")
        scaling = {"kind": "min", "value": 1e9}
        for memory, kind in ((0.97, "max"), (0.95, "info")):
            self.limits(mem_usage={"kind": "max", "value": memory}, scaling_efficiency_pct=scaling)
            specs = self.calibrated()[CELL]
            self.assertEqual(
                (specs["training.mem_usage"]["kind"], specs["training.scaling_efficiency_pct"]), (kind, scaling)
            )
            self.calibrate("--in-place", status=int(kind == "info"))

    def test_cells_come_in_the_order_of_runs(self):
        self.configure_two_cells()
        self.log(steps(), OTHER_CELL)
        self.assertEqual(list(self.calibrated()), [CELL, OTHER_CELL, "_origins"])

    def test_one_failed_run_stops_it(self):
        self.configure_two_cells()
        self.log(step(1), OTHER_CELL)
        self.assertEqual(self.calibrate(status=1).stdout, "")
        stderr = self.calibrate("--output", "new.json", status=1).stderr
        self.assertIn(f"(ended-early): {log_path(OTHER_CELL)}", stderr)
        self.assertNotIn("new.json", self.files())

    def test_a_file_is_replaced_only_by_force(self):
        before = self.read(THRESHOLDS)
        self.refused("calibrate", self.config, "--logs", "logs", "--output", THRESHOLDS, saying="--force")
        self.assertEqual(self.read(THRESHOLDS), before)
        self.assertEqual(self.calibrate("--output", "new.json").stdout, "")
        self.assertEqual(self.read("new.json"), self.calibrate().stdout)

    def test_the_config_is_never_replaced(self):
        before = self.read(self.config)
        self.calibrate("--output", f"./{self.config}", "--force", status=2)
        self.assertEqual(self.read(self.config), before)

    def test_the_old_file_need_not_exist_or_fit(self):
        expected = self.calibrated()[CELL]
        faulty = {CELL: {"training.tokens_per_gpu": {"kind": "least"}}}
        for old in ({}, {OTHER_CELL: {"training.grad_norm": {"kind": "info"}}}, faulty, {CELL: 3}, []):
            with self.subTest(old):
                self.write(THRESHOLDS, json.dumps(old))
                self.assertEqual(self.calibrated()[CELL], expected)
        (self.folder / THRESHOLDS).unlink()
        self.assertEqual(self.calibrated()[CELL], expected)

    def test_bad_json_in_the_old_file_stops_it(self):
        for old in ("{", '{"_note": "mine",}', '{"_note": {"a": tru}}', '{"_note": [1, NaN]}'):
            with self.subTest(old):
                self.write(THRESHOLDS, old)
                self.assertIn(f"{THRESHOLDS}:1:", self.calibrate("--output", THRESHOLDS, "--force", status=1).stderr)
                self.assertEqual(self.read(THRESHOLDS), old)

    def test_an_error_in_the_config_stops_it(self):
        self.configure(gpus_per_node="many")
        self.assertIn("gpus_per_node", self.calibrate(status=1).stderr)
