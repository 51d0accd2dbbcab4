"""gate: what it measures, which logs it reads, and what it prints."""

import json
import os
import pty
import subprocess
from xml.etree import ElementTree

from harness import CVSCONF, environment
from runs import CELL, COMPUTE, LOSS, OTHER_CELL, TFLOPS, THRESHOLDS, TIME, TOKENS, TOKENS_PER_STEP
from runs import RunTest, log_path, step, steps

SUMMARIES = "throughput per GPU: 432.1\nelapsed time per iteration: 987.6\ntokens/GPU/s: 5555.5\nmem usages: 0.75\n"


def evaluation(number, loss, where=""):
    return f" validation loss at iteration {number}{where} | lm loss value: {loss:E} | lm loss PPL: 1.0E+03 |\n"


class MeasuringTest(RunTest):
    def measures(self, cell, **expected):
        """None stands for a metric that is not listed."""
        for name, value in expected.items():
            with self.subTest(name):
                if value is None:
                    self.assertNotIn(f"training.{name}", cell["metrics"])
                else:
                    self.assertAlmostEqual(cell["metrics"][f"training.{name}"]["value"], value)


class MegatronMetrics(MeasuringTest):
    def test_means_leave_out_the_first_step_and_percentiles_the_warm_up(self):
        cell = self.cell(steps(lambda n: {"mem usages": 0.9 - n / 100}))
        self.measures(cell, throughput_per_gpu=411, elapsed_time_per_iteration=1110, mem_usage=0.7)
        self.measures(cell, tokens_per_gpu=TOKENS_PER_STEP / 1.11 / 8, step_time_p50_ms=1105, step_time_p95_ms=1181.5)
        self.assertEqual(len(cell["metrics"]), 6)

    def test_a_mean_is_over_the_steps_that_have_the_field(self):
        self.measures(self.cell(steps(lambda n: {TFLOPS: {5: 900, 6: 200, 9: 300}.get(n)})), throughput_per_gpu=250)

    def test_a_lone_step_counts(self):
        self.measures(self.cell(step(20)), throughput_per_gpu=420, step_time_p50_ms=1020, step_time_p95_ms=1020)

    def test_the_last_summary_wins_wherever_it_is(self):
        cell = self.cell("throughput per GPU: 1\n" + SUMMARIES + steps(lambda n: {"mem usages": 0.5}))
        self.measures(cell, throughput_per_gpu=432.1, elapsed_time_per_iteration=987.6, tokens_per_gpu=5555.5)
        self.measures(cell, mem_usage=0.75)

    def test_a_summary_is_no_part_of_a_sentence_and_has_a_number(self):
        cell = self.cell(steps() + "the best throughput per GPU: 9\nthroughput per GPU: \nmem usages: information\n")
        self.measures(cell, throughput_per_gpu=411, mem_usage=None)

    def test_the_last_line_of_a_step_wins(self):
        self.measures(self.cell(steps() + step(20, {TFLOPS: 420 + 19})), throughput_per_gpu=412)

    def test_tokens_are_derived_from_the_summary_time_and_the_gpu_count(self):
        self.configure(gpus_per_node=4)
        self.measures(self.cell(steps() + "elapsed time per iteration: 2000\n"), tokens_per_gpu=TOKENS_PER_STEP / 8)

    def test_scaling_compares_tokens_per_node(self):
        self.configure("megatron-distributed", scaling_baseline={"tokens_per_sec_total": 100000, "num_nodes": 2})
        self.last_log(steps() + "tokens/GPU/s: 5000\n", nodes=4)
        self.measures(self.gate("--nodes", 4)["cells"][0], scaling_efficiency_pct=80)


class PrimusMetrics(MeasuringTest):
    def setUp(self):
        super().setUp()
        self.configure(primus=True)

    def test_speeds_are_the_last_running_average_and_the_rest_are_means(self):
        def fields(n):
            return {
                TIME: f"{1220 - 10 * n}/{2000 + n}",
                TFLOPS: f"400.0/{500 + n}",
                TOKENS: f"7000.0/{8000 + n}",
                "hip mem usage/free/total/usage_ratio": f"248.58GB/39.40GB/287.98GB/{60 + n}.00%",
                "rocm mem usage/free/total/usage_ratio": f"248.58GiB/39.40GiB/287.98GiB/{70 + n}.50%",
            }

        cell = self.cell(steps(fields) + SUMMARIES)
        self.measures(cell, throughput_per_gpu=520, elapsed_time_per_iteration=2020, tokens_per_gpu=8020)
        self.measures(cell, lm_loss=9.25, grad_norm=11, hip_mem_usage_ratio=71, rocm_mem_usage_ratio=81.5)
        self.measures(cell, step_time_p50_ms=1105, step_time_p95_ms=1181.5, mem_usage=None)

    def test_without_averages_the_last_value_counts(self):
        cell = self.cell(steps())
        self.measures(cell, throughput_per_gpu=420, tokens_per_gpu=TOKENS_PER_STEP / 1.02 / 8)

    def test_an_average_outranks_a_later_plain_value(self):
        self.measures(self.cell(steps(lambda n: n == 10 and {TFLOPS: "1/333"})), throughput_per_gpu=333)

    def test_newer_labels(self):
        newer = {TFLOPS: None, COMPUTE: "615.5 (avg 612.0)", "tokens/s/GPU inst/harmonic mean": "9100.5/9000.5"}
        self.measures(self.cell(steps(lambda n: n > 2 and newer)), throughput_per_gpu=612, tokens_per_gpu=9000.5)

    def test_the_launcher_can_vouch_for_the_end_on_primus_alone(self):
        finished = "[INFO] torchrun finished successfully\n"
        self.assertNotIn("failure", self.cell(step(3) + finished))
        self.assertEqual(self.cell(finished, status=1)["failure"]["reason"], "ended-early")
        self.configure()
        self.assertEqual(self.cell(step(3) + finished, status=1)["failure"]["reason"], "ended-early")


class Loss(MeasuringTest):
    def curve(self, losses, status=0, **settings):
        self.configure(loss_curve=settings)
        return self.cell(steps(lambda n: {LOSS: losses.get(n, 5)}), status)["loss_curve"]

    def test_the_slope_is_fitted_to_the_samples_alone(self):
        # Steps 3, 10 and 20 have a mean of 11, and squared distances that sum to 146.
        curve = self.curve({2: 50, 3: 9, 10: 8, 11: 50, 20: 2})
        self.assertAlmostEqual(curve["slope"], (-1 * -1 + 9 * -7) / 146)
        self.assertEqual(curve["status"], "pass")

    def test_a_milestone_counts_in_warm_up(self):
        curve = self.curve({1: 7}, sample_every=100, milestone_steps=[1, 500])
        self.assertAlmostEqual(curve["slope"], (-5 * -2 + 12 * -2) / (49 + 25 + 144))

    def test_an_interval_of_zero_or_less_samples_every_step(self):
        every_step = self.curve({15: 1}, sample_every=1)
        self.assertNotEqual(every_step, self.curve({15: 1}))
        for interval in (0, -3):
            self.assertEqual(self.curve({15: 1}, sample_every=interval), every_step)

    def test_the_limit_of_the_slope(self):
        rising = {n: n / 4 for n in range(21)}
        self.assertEqual(self.curve({}), {"slope": 0, "status": "pass"})
        self.assertEqual(self.curve(rising, max_slope=0.25)["status"], "pass")
        self.assertEqual(self.curve(rising, status=1, max_slope=0.2499)["status"], "fail")
        self.assertEqual(self.curve(rising, enforce=False)["status"], "recorded")

    def test_the_curve_does_not_obey_enforce_thresholds(self):
        self.configure(enforce_thresholds=False)
        self.assertFalse(self.cell(steps(lambda n: {LOSS: n}), status=1)["passed"])

    def test_one_point_has_no_slope(self):
        self.assertEqual(self.cell(step(20))["loss_curve"], {"slope": None, "status": "skipped"})

    def test_convergence(self):
        evals = evaluation(5, 11.1) + evaluation(6, 1, " on test set") + evaluation(10, 11, " on validation set")
        for metric, extra, reached, seconds in [
            ("train_loss", evals, 4, 8.57),
            ("eval_loss", evals, 10, 15.44),
            ("auto", evals, 10, 15.44),
            ("auto", evaluation(6, 1, " on test set"), 4, 8.57),
            ("auto", evaluation(20, 11.5), None, None),
            ("eval_loss", "", None, None),
        ]:
            with self.subTest(metric=metric, extra=extra):
                self.configure(convergence={"target_metric": metric, "target_value": 11})
                cell = self.cell(step(1) + step(2) + steps(first=2) + extra)
                self.measures(cell, steps_to_target=reached, time_to_target_seconds=seconds)

    def test_a_missed_target_fails_through_its_spec(self):
        self.configure(convergence={"target_value": 1})
        self.limits(steps_to_target={"kind": "max", "value": 20})
        check = self.cell(steps(), status=1)["metrics"]["training.steps_to_target"]
        self.assertEqual((check["value"], check["status"]), (None, "fail"))


class Checkpoint(RunTest):
    SETTINGS = {"enforce": True, "save_interval": 4, "save_iters": 9, "resume_iters": 12, "loss_rtol": 0.1}

    def setUp(self):
        super().setUp()
        self.configure(primus=True, checkpoint=self.SETTINGS)
        self.log(steps())
        self.log(steps(total=9), "ckpt_save")  # step 8 is saved, with a loss of 10

    def resume(self, loss=10, first=9, status=0):
        self.log(steps(lambda n: {LOSS: loss}, first, total=12), "ckpt_resume")
        return self.gate(status=status)["checkpoint"]

    def test_the_loss_may_fall_or_rise_to_the_tolerance(self):
        for loss, verdict in [(1, "pass"), (10.999, "pass"), (11, "pass"), (11.001, "fail")]:
            result = self.resume(loss, status=int(verdict == "fail"))
            self.assertEqual((result["status"], result["save_loss"], result["resume_loss"]), (verdict, 10, loss))

    def test_the_run_must_resume_at_the_next_step(self):
        for first in (1, 8, 10):
            self.assertIn(f"starts at step {first}, not at 9", self.resume(first=first, status=1)["message"])

    def test_both_runs_must_be_valid_and_have_the_loss(self):
        self.assertIn("ckpt_resume", self.gate(status=1)["checkpoint"]["message"])
        self.log(step(8, total=9), "ckpt_save")
        self.assertIn("ckpt_save", self.resume(status=1)["message"])
        self.log(step(9, total=9), "ckpt_save")
        self.assertIn("loss of step 8", self.resume(status=1)["message"])

    def test_calibrate_takes_no_run_whose_test_fails(self):
        for loss, status in ((10, 0), (20, 1)):
            self.resume(loss, status=status)
            result = self.cvsconf("calibrate", self.config, "--logs", "logs", status=status)
            self.assertEqual((not result.stdout, "the checkpoint test failed" in result.stderr), (status, status))

    def test_it_is_skipped_unless_enforced(self):
        self.configure(primus=True, checkpoint={**self.SETTINGS, "enforce": False})
        self.assertEqual(self.resume(20)["status"], "skipped")


class WhichLog(RunTest):
    def test_the_config_names_the_folder(self):
        self.replace(self.config, "/home/{user-id}/logs", str(self.folder / "logs"))
        path = self.log(steps())
        self.log(steps(total=10), "smoke")
        self.assertEqual(self.json("gate", self.config)["cells"][0]["log"], str(self.folder / path))

    def test_the_last_node_is_read(self):
        self.configure("megatron-distributed")
        self.last_log(steps(), nodes=16)
        self.last_log(steps(), nodes=2)
        self.log("", node="99.old")
        for arguments, nodes in [([], 16), (["--nodes", 2], 2), (["--cluster_file", self.cluster()], 2)]:
            cell = self.gate(*arguments)["cells"][0]
            self.assertEqual((cell["nodes"], cell["log"]), (nodes, log_path(node=nodes - 1)))
            tokens = cell["metrics"]["training.tokens_per_gpu"]["value"]
            self.assertAlmostEqual(tokens, TOKENS_PER_STEP / 1.11 / 8 / nodes)

    def test_a_log_must_be_a_regular_file(self):
        path = self.folder / self.log("")
        path.unlink()
        for make in (lambda path: None, os.mkfifo, lambda path: (path.unlink(), path.mkdir())):
            make(path)
            failure = self.gate(status=1)["cells"][0]["failure"]
            self.assertEqual((failure["reason"], failure["file"], failure["line"]), ("no-log", log_path(), None))

    def test_every_cell_is_reported_in_the_order_of_runs(self):
        self.configure_two_cells()
        self.log(steps(), OTHER_CELL)
        cells = self.gate(status=1)["cells"]
        self.assertEqual([(cell["key"], cell["passed"]) for cell in cells], [(CELL, False), (OTHER_CELL, True)])


class Refusals(RunTest):
    def test_what_cannot_be_done(self):
        for command in ("gate", "calibrate"):
            self.refused(command, self.config, "--logs", self.config, saying="is no folder")
            self.refused(command, "absent.json", saying="absent.json")
        self.refused("gate", self.config, "--format", "sarif", saying="junit")

    def test_launch_errors_do_not_matter(self):
        self.configure("megatron-distributed")
        self.last_log(steps(), nodes=3)
        self.cvsconf("validate", self.config, "--nodes", 3, status=1)
        self.assertTrue(self.gate("--nodes", 3)["passed"])


class Output(RunTest):
    def setUp(self):
        super().setUp()
        self.log(steps() + "tokens/GPU/s: 5000\n")
        self.limits(
            throughput_per_gpu={"kind": "min", "value": 300},
            tokens_per_gpu={"kind": "min", "value": 10000},
            mem_usage={"kind": "max", "value": 0.9, "optional": True},
        )

    def printed(self, *arguments):
        return self.cvsconf("gate", self.config, "--logs", "logs", *arguments, status=1).stdout

    def test_a_failed_run_fails_though_nothing_is_enforced(self):
        self.configure(enforce_thresholds=False)
        cell = self.cell(steps() + "GPU Hang\n", status=1)
        check = cell["metrics"]["training.throughput_per_gpu"]
        self.assertEqual((check["value"], check["status"]), (None, "skipped"))
        self.assertEqual(cell["loss_curve"], {"slope": None, "status": "skipped"})
        self.assertIn(f"{log_path()}:21\n", self.printed())

    def test_odd_names_keep_the_output_well_formed(self):
        markup = "a<b>&\"c']]>é"
        for odd in ("\x01\x1b[31m\n", os.fsdecode(b"\xff\xc3"), "\ufffe\uffff"):
            with self.subTest(ascii(odd)):
                command = ["gate", self.fixture(into=markup + odd), "--logs", markup + odd, "--format"]
                root = ElementTree.fromstring(self.cvsconf(*command, "junit", status=1).stdout)
                self.assertIn(markup, root.get("name"))
                self.assertIn(markup, root.find(".//failure").get("message"))
                self.assertIn(markup, json.loads(self.cvsconf(*command, "json", status=1).stdout)["cells"][0]["log"])
                self.assertNotIn("\033", self.cvsconf(*command, "text", status=1).stdout)

    def test_a_long_read_shows_progress_only_on_a_terminal(self):
        self.write(THRESHOLDS, json.dumps({CELL: {}}))
        (self.folder / log_path()).write_bytes(b"." * (65 << 20) + b"\n" + steps().encode())
        command = ["gate", self.config, "--logs", "logs"]
        piped = self.cvsconf(*command)
        self.assertEqual(piped.stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with open(terminal, "wb") as stderr:
            out = subprocess.check_output([CVSCONF, *command], cwd=self.folder, env=environment(), stderr=stderr)
        self.assertEqual(out.decode(), piped.stdout)
        self.assertRegex(os.read(screen, 4096).decode(), r"64 of 65 MiB.*\r\033\[K$")
