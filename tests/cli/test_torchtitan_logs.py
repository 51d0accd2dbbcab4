"""gate, diagnose and calibrate on made-up TorchTitan logs."""

import json
import random
import shutil

from harness import CliTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"
THRESHOLDS = "limits_threshold.json"
TOKENS_PER_GPU = 128 * 8192 / 8
LAUNCH = "W0901 run.py:803] Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
REPORT = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n"
MESH = "Building device mesh with parallelism: pp=1, dp_replicate=1, dp_shard=8, cp=1, tp=1, ep=4, etp=1"


def line(rank, text):
    return f"{'' if rank is None else f'[rank{rank}]:'}[titan] 2026-09-01 10:00:41,087 - root - INFO - {text}\n"


def start(ranks=(0, 1), total=30, mesh=MESH):
    settings = f"local batch size 2, global batch size 128, sequence length 8192, total steps {total} (warmup 10)"
    texts = ("Starting job: test", mesh, f"Trainer is initialized with {settings}", "Training starts at step 1")
    return "".join(line(rank, text) for text in texts for rank in ranks)


def step(number, rank=0, **changes):
    """Step 1 compiles, and the rate then rises from 10,100 tokens/s."""
    fields = {"loss": f"{12 - number / 10:8.5f}", "grad_norm": " 6.1250", "memory": "61.20GiB(21.25%)"}
    fields.update(tps=f"{1000 if number == 1 else 10000 + 10 * number:,}", tflops="464.97", mfu="18.60%")
    text = "  ".join(f"\x1b[32m{label}: {value}" for label, value in {**fields, **changes}.items())
    return line(rank, f"\x1b[31mstep: {number:2}  {text}\x1b[39m")


def steps(numbers=(1, 10, 20, 30), ranks=(0, 1), **changes):
    return "".join(step(number, rank, **changes) for number in numbers for rank in ranks)


def at_speeds(speeds):
    return "".join(step(number, tps=speed, tflops=speed / 20) for number, speed in speeds.items())


GOOD = start() + steps()


class TorchTitanRunTest(CliTest):
    def setUp(self):
        super().setUp()
        self.configure()
        self.limits(tokens_per_sec={"kind": "min", "value": 5000})

    def configure(self, base="torchtitan-single", total=30, **changes):
        self.config = self.fixture(
            base,
            gpu_name="MI355X",
            threshold_json=THRESHOLDS,
            train_params={"model_name": "llama3_1_8b", "training_iterations": total, "data_parallel_shard_degree": -1},
            sweep={"combinations": {CELL: {"name": "test"}}, "runs": [CELL]},
            **changes,
        )

    def limits(self, **specs):
        self.write(THRESHOLDS, json.dumps({CELL: {f"training.{name}": spec for name, spec in specs.items()}}))

    def logs(self, *texts):
        shutil.rmtree(self.folder / "logs", ignore_errors=True)
        for node, text in enumerate(texts):
            if text is not None:
                self.write(f"logs/torchtitan-logs/MBS_2_GBS_128_PRECISION_BF16/out-node{node}/training.log", text)

    def cell(self, *texts, status=0):
        self.logs(*texts)
        return self.json("gate", self.config, "--logs", "logs", status=status)["cells"][0]

    def metrics(self, *texts):
        checks = self.cell(*texts)["metrics"]
        return {name.removeprefix("training."): check["value"] for name, check in checks.items()}

    def fails(self, reason, *texts):
        failure = self.cell(*texts, status=1)["failure"]
        self.assertEqual(failure["reason"], reason)
        return failure

    def report(self, *texts, status=0):
        self.logs(*texts)
        return " ".join(self.cvsconf("gate", self.config, "--logs", "logs", status=status).stdout.split())


class Figures(TorchTitanRunTest):
    def test_the_last_line_of_a_step_counts_and_the_highest_step_gives_the_loss(self):
        late = step(30, 2, loss="8.5", tflops="2,000.00") + step(20, 3, loss="1", tps="10,234", tflops="1,002.50")
        metrics = self.metrics(GOOD + late)
        expected = {"tokens_per_sec": 10234, "loss": 8.5, "mem_usage_gb": 61.2, "tflops": 1002.5, "grad_norm": 6.125}
        self.assertEqual({name: metrics[name] for name in expected}, expected)

    def test_speeds_are_the_median_after_the_first_step(self):
        for speeds, median in (
            ({1: 9000, 10: 6000, 20: 7000, 30: 100}, 6000),
            ({1: 100, 10: 6000, 20: 7000, 30: 90000}, 7000),
            ({1: 100, 10: 6000, 30: 7000}, 6500),
            ({10: 100, 30: 7000}, 7000),
            ({30: 8000}, 8000),
        ):
            with self.subTest(speeds):
                metrics = self.metrics(at_speeds(speeds))
                self.assertEqual((metrics["tokens_per_sec"], metrics["tflops"]), (median, median / 20))

    def test_gate_says_where_the_last_step_would_give_cvs_another_verdict(self):
        self.assertEqual(self.cell(GOOD)["cvs_remarks"], [])
        for others, last, status, verdict in ((6000, 100, 0, "fail"), (100, 6000, 1, "pass")):
            (remark,) = self.cell(at_speeds({1: 1, 10: others, 20: others, 30: last}), status=status)["cvs_remarks"]
            self.assertRegex(remark, f"CVS would {verdict} tokens_per_sec: it reads {last} .* cvsconf reads {others} ")

    def test_step_times_leave_out_the_first_tenth(self):
        self.assertAlmostEqual(self.metrics(GOOD)["step_time_p50_ms"], 1000 * TOKENS_PER_GPU / 10200, 3)

    def test_time_to_target_counts_the_steps_between_lines(self):
        self.configure(convergence={"target_value": 10})
        metrics = self.metrics(GOOD)
        self.assertEqual(metrics["steps_to_target"], 20)
        self.assertAlmostEqual(metrics["time_to_target_seconds"], TOKENS_PER_GPU * (1e-3 + 9 / 10100 + 10 / 10200), 3)

    def test_other_lines_are_no_steps(self):
        others = ("validate step: 30  loss: nan  tps: 1", "global_step: 30 loss: nan", "step: 1 is saved")
        self.assertEqual(self.metrics(GOOD + "".join(line(0, text) for text in others)), self.metrics(GOOD))

    def test_ranks_may_lag_be_unnamed_or_share_a_line(self):
        for text in (
            start([0]) + step(1) + start([1]) + steps((10, 20), [0]) + steps(ranks=[1]) + step(30),
            start([None] * 2) + steps(ranks=[None] * 2),
            start() + steps((1, 10, 20)) + step(20, 2).rstrip() + step(30),
            GOOD.rstrip(),
        ):
            self.assertEqual(self.metrics(text), self.metrics(GOOD))


class Failures(TorchTitanRunTest):
    def test_any_figure_that_is_not_finite(self):
        for change in ({"loss": "nan"}, {"grad_norm": "-inf"}, {"memory": "nanGiB(0%)"}, {"tps": "INF"}):
            text = steps((1,)) + step(10, **change) + steps((10, 20, 30))
            self.assertEqual(self.fails("not-finite", text)["line"], 3)
        self.assertIn("CVS may accept this run", self.report(text, status=1))

    def test_error_text_in_any_case_and_place(self):
        text = line(1, "gpu hang") + GOOD + "more\n" * 1000
        self.assertEqual(self.fails("error-text", text)["line"], 1)
        self.assertIn("only the last 1,000 lines", self.report(text, status=1))

    def test_other_ranks_starting_do_not_hide_an_error(self):
        self.fails("error-text", LAUNCH + start([0]) + line(0, "NCCL ERROR") + start([1]) + steps())

    def test_a_last_step_that_is_never_printed(self):
        self.assertNotIn("never", self.fails("ended-early", steps((1, 10, 20)))["message"])
        self.configure(total=25)
        failure = self.fails("ended-early", steps((1, 10, 20)))
        self.assertIn("CVS would never have seen the end", failure["message"])
        self.assertIn("a multiple of 10", failure["help"])

    def test_only_the_last_run_counts(self):
        for earlier in (steps(loss="nan"), start() + REPORT, LAUNCH + REPORT + LAUNCH, start([None]) + REPORT):
            with self.subTest(earlier=earlier[:100]):
                self.assertEqual(self.metrics(earlier + GOOD), self.metrics(GOOD))
        for rerun in (LAUNCH, start([1]), start([None]), step(1, 1), steps((1, 10, 20)), step(1)[:75]):
            with self.subTest(rerun=rerun[:100]):
                self.fails("ended-early", LAUNCH + GOOD + rerun)


class Nodes(TorchTitanRunTest):
    START = start(mesh="")  # which leaves the number of nodes open
    GOOD = START + steps()
    EARLY_STAGE = START + steps(loss="-1.00000")

    def setUp(self):
        super().setUp()
        self.configure("torchtitan-distributed")

    def test_a_pipelines_constant_is_no_loss(self):
        text = "".join(step(number, 1) + step(number, 0, loss="-2.0") for number in (1, 10, 20, 30))
        self.assertEqual(self.metrics(text)["loss"], 9)
        self.assertIn("CVS would fail the loss slope", self.report(text))
        self.fails("ended-early", text.replace(step(30, 1), ""))

    def test_losses_come_from_the_highest_node_that_has_some(self):
        metrics = self.metrics(self.EARLY_STAGE, steps(loss="1.0"), steps(tps="7"), self.EARLY_STAGE)
        self.assertEqual((metrics["loss"], metrics["tokens_per_sec"]), (9, 10200))

    def test_the_node_with_the_losses_must_finish(self):
        self.assertIn("out-node1", self.fails("not-finite", self.EARLY_STAGE, steps(loss="nan"))["file"])
        self.fails("ended-early", self.EARLY_STAGE, steps((1, 10)))

    def test_a_run_without_any_loss_fails_its_loss_curve(self):
        cell = self.cell(self.EARLY_STAGE, self.EARLY_STAGE, status=1)
        self.assertEqual((cell.get("failure"), cell["loss_curve"]), (None, {"slope": None, "status": "fail"}))

    def test_partial_logs_do_not_excuse_the_stage_with_the_loss(self):
        command = ["gate", self.config, "--logs", "logs", "--nodes", 3, "--partial-logs"]
        self.logs(self.EARLY_STAGE, self.EARLY_STAGE)
        failure = self.json(*command, status=1)["cells"][0]["failure"]
        self.assertEqual(failure["reason"], "missing-logs")
        self.assertRegex(failure["message"], "node 2.* last stage prints the loss")
        self.logs(self.EARLY_STAGE, None, self.GOOD)
        self.assertEqual(self.json(*command)["cells"][0]["metrics"]["training.loss"]["value"], 9)

    def test_error_text_of_another_nodes_last_run(self):
        self.assertIn("out-node1", self.fails("error-text", self.GOOD, self.GOOD + REPORT, REPORT)["file"])
        self.assertIn("out-node0", self.fails("error-text", self.GOOD + REPORT, REPORT)["file"])
        self.assertTrue(self.cell(self.GOOD, self.START + REPORT + self.GOOD)["passed"])

    def test_nothing_turns_a_failing_run_into_a_pass(self):
        self.limits(tokens_per_sec={"kind": "min", "value": 5000}, loss={"kind": "max", "value": 10.5})
        so_far = self.START + steps((1, 10, 20))
        failing = (
            so_far,
            self.START + steps(tps="4,999"),
            so_far + steps([30], loss="10.60000"),
            so_far + steps([30], grad_norm="nan"),
            self.START + REPORT,
            self.START + line(1, "NCCL timeout") + steps(),
            self.START + steps((1, 10, 20), [1]) + steps(ranks=[0], loss="-1.0") + step(30, 1, loss="10.60000"),
        )
        good = self.GOOD
        self.assertTrue(self.cell(good + REPORT + good, good)["passed"])
        chance = random.Random(14)
        for _ in range(150):
            text = chance.choice(failing)
            if chance.random() < 0.6:
                text = text[: chance.randrange(chance.choice((100, len(text) - 200)), len(text))]
            prefix = chance.choice(("", "", "0: ", "node-a | "))
            text = chance.choice(("", good, good + REPORT, LAUNCH + good)) + chance.choice(("", LAUNCH)) + text
            text = "".join(prefix + part for part in text.splitlines(keepends=True))
            other = chance.choice((good, good, good, "", REPORT, so_far, steps(loss="nan"), self.EARLY_STAGE))
            with self.subTest(text=text[-400:], other=other[-100:]):
                self.assertFalse(self.cell(text, other, status=1)["passed"])


class Diagnose(TorchTitanRunTest):
    def run_of(self, text, status=0):
        return self.json("diagnose", self.write("run.log", text), status=status)["runs"][0]

    def test_the_settings_come_from_the_log(self):
        for mesh in (
            "device mesh with parallelism: pp=1, dp_replicate=1, dp_shard=4, cp=1, tp=2, ep=4",
            "Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]",
        ):
            run = self.run_of(start(mesh=mesh) + steps())
            self.assertEqual((run["trainer"], run["gpus"], run["global_batch_size"]), ("torchtitan", 8, 128))
            self.assertEqual(run["metrics"], {f"training.{name}": v for name, v in self.metrics(GOOD).items()})

    def test_the_end_is_unknown_without_the_planned_steps(self):
        self.assertTrue(self.run_of(steps())["end_unknown"])
        self.assertFalse(self.run_of(steps() + line(0, "Training completed"))["end_unknown"])
        self.assertEqual(self.run_of(start(total=40) + steps(), status=1)["failure"]["reason"], "ended-early")

    def test_its_word_finishes_a_run_whose_last_step_is_not_printed_for_diagnose_alone(self):
        text = start(total=35) + steps() + line(0, "Training completed")
        run = self.run_of(text)
        self.assertEqual((run["finished"], run["metrics"]["training.tokens_per_sec"]), (True, 10200))
        self.assertRegex(run["notes"][0], "no line for step 35.*Training completed")
        self.configure(total=35)
        self.fails("ended-early", text)

    def test_a_run_that_dies_before_its_first_step(self):
        run = self.run_of(start() + "[rank1]:torch.OutOfMemoryError: HIP out of memory\n" + REPORT, status=1)
        self.assertEqual((run["trainer"], run["failure"]["cause"]), ("torchtitan", "out-of-memory"))


class Calibrate(TorchTitanRunTest):
    def kinds(self, text):
        self.logs(text)
        self.cvsconf("calibrate", self.config, "--logs", "logs", "--output", THRESHOLDS, "--force")
        self.cvsconf("validate", "--strict", self.config)
        self.cvsconf("gate", self.config, "--logs", "logs")
        specs = json.loads(self.read(THRESHOLDS))[CELL]
        return {name.removeprefix("training."): spec["kind"] for name, spec in specs.items()}

    def test_the_file_passes_its_own_run_and_fails_a_slower(self):
        expected = {"tokens_per_sec": "min", "mem_usage_gb": "max", "tflops": "min", "step_time_p50_ms": "max"}
        self.assertEqual(self.kinds(GOOD), expected)
        self.cell(steps(tps="9,000"), status=1)

    def test_a_limit_starts_from_the_worse_of_the_median_and_the_last_step(self):
        for last, limits in ((6000, [5700, 285]), (20000, [9500, 475])):
            self.kinds(at_speeds({1: 1, 10: 10000, 20: 10000, 30: last}))
            specs = json.loads(self.read(THRESHOLDS))[CELL]
            self.assertEqual([specs[f"training.{name}"]["value"] for name in ("tokens_per_sec", "tflops")], limits)

    def test_limits_that_could_not_fail_are_only_recorded(self):
        kinds = self.kinds(steps(memory="280.00GiB(97.2%)", tflops="0.00"))
        self.assertEqual((kinds["mem_usage_gb"], kinds.get("tflops")), ("info", None))
