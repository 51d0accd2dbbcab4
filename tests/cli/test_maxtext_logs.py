"""gate and calibrate on made-up MaxText logs."""

import json
import random

from harness import ROOT, CliTest

CELL = "BS=2"
THRESHOLDS = "mi325x_threshold.json"
STEPS = 20
START = f"I0101 10:00:00.000000 7 pyconfig.py:1] Config param steps: {STEPS}\n"


def step(number, seconds=None, loss=None, more=""):
    """Step 0 compiles, step 1 is instant, and the rest take 2 s, at 200 TFLOP/s and 4000 tokens/s."""
    seconds = seconds or {0: 50, 1: 0.1}.get(number, 2)
    loss = f"{12 - number / 4:.3f}" if loss is None else loss
    return (
        f"I0101 10:00:00.000000 7 metric_logger.py:1] completed step: {number}, seconds: {seconds:.3f}, "
        f"TFLOP/s/device: {400 / seconds:.3f}, Tokens/s/device: {8000 / seconds:.3f}, loss: {loss}{more}\n"
    )


def steps(changed=None, first=0, total=STEPS, **fields):
    return "".join((changed or {}).get(number) or step(number, **fields) for number in range(first, total))


def hidden(number, loss="9.000"):
    return f"completed profiler activation/deactivation step: {number}, total_weights: 8, loss: {loss}\n"


class MaxTextRunTest(CliTest):
    def setUp(self):
        super().setUp()
        self.configure()

    def configure(self, total=STEPS, params=None, **changes):
        settings = {"base_config": "base.yml", "hardware": "gpu", "model_name": "llama3.1-8b", "steps": total}
        self.config = self.fixture("maxtext", train_params={"maxtext_config": settings, **(params or {})}, **changes)

    def limits(self, **specs):
        old = json.loads(self.read(THRESHOLDS))[CELL]
        self.write(THRESHOLDS, json.dumps({CELL: {**old, **{f"training.{k}": v for k, v in specs.items()}}}))

    def log(self, text, node=0, folder="llama3.1-8b/BS_2"):
        return self.write(f"logs/jaxmaxtext/{folder}/out-node{node}/training_node{node}.log", text)

    def gate(self, *arguments, status=0):
        return self.json("gate", self.config, "--logs", "logs", *arguments, status=status)

    def said(self, status=0):
        return self.cvsconf("gate", self.config, "--logs", "logs", status=status)

    def cell(self, text, status=0):
        self.log(text)
        return self.gate(status=status)["cells"][0]

    def figures(self, text, status=0):
        metrics = self.cell(text, status)["metrics"]
        return {name.split(".")[1]: metric["value"] for name, metric in metrics.items()}

    def failure(self, text):
        failure = self.cell(text, status=1)["failure"]
        return failure["reason"], failure["line"]


class Paths(MaxTextRunTest):
    def test_the_model_and_the_tag(self):
        nameless = {"maxtext_config": {"base_config": "base.yml", "hardware": "gpu", "steps": STEPS}}
        for key, body, params, folder in (
            ("BS=2,SL=4096,", {}, {"model_id": "mine"}, "llama3.1-8b/BS_2_SL_4096"),
            (CELL, {"model_name": "llama2-7b"}, {"model_id": "mine"}, "llama2-7b/BS_2"),
            ("--", {}, {}, "llama3.1-8b/default"),
            (CELL, {}, {"model_id": "mine", **nameless}, "mine/BS_2"),
            (CELL, {}, nameless, "model/BS_2"),
        ):
            self.configure(params=params, sweeps={key: body}, enforce_thresholds=False)
            path = self.log(steps(), folder=folder)
            self.assertEqual(self.gate()["cells"][0]["log"], path)

    def test_a_deepseek_templates_folder_is_not_named_after_its_model_id(self):
        templates = sorted(ROOT.glob("configs/training/*/*maxtext_deepseek*_distributed.json"))
        self.assertTrue(templates)
        for path in templates:
            with self.subTest(path.name):
                self.cvsconf("copy", path.stem, "--gpu", "MI325X", "--output", f"{path.stem}/")
                config = f"{path.stem}/{path.name}"
                self.write(config, self.read(config).replace(" <changeme>", "").replace("<changeme>", "1"))
                params = json.loads(self.read(config))["train_params"]
                cell = self.json("gate", config, "--logs", ".", status=1)["cells"][0]
                self.assertEqual(cell["folder"].split("/")[-2], params["maxtext_config"]["model_name"])
                self.assertNotEqual(params["model_id"], params["maxtext_config"]["model_name"])

    def test_two_jobs_in_one_folder(self):
        self.configure(sweeps={CELL: {}, "BS=2,": {}}, enforce_thresholds=False)
        self.log(steps())
        for cell, other in zip(self.gate(status=1)["cells"], ('"BS=2,"', '"BS=2"')):
            self.assertEqual(cell["failure"]["reason"], "other-job")
            self.assertIn(f"{other} would be judged on the same logs", cell["failure"]["message"])

    def test_every_node_must_finish_and_the_first_gives_the_figures(self):
        self.log(steps(seconds=8), node=1)
        self.assertEqual(self.figures(steps())["tokens_per_sec_total"], 4000 * 16)
        path = self.log(steps(total=STEPS - 1), node=1)
        failure = self.cell(steps(), status=1)["failure"]
        self.assertEqual((failure["reason"], failure["file"]), ("ended-early", path))
        self.log(steps(), node=1)
        self.assertEqual(self.gate("--nodes", 3, status=1)["cells"][0]["failure"]["reason"], "missing-logs")


class Failures(MaxTextRunTest):
    def test_error_text_counts_up_to_the_last_step(self):
        for text in ("traceback (MOST recent call last):", "x F0914 10:12:57.97 7 a.cc:1] no", "sigsegv", "NCCL ERROR"):
            self.assertEqual(self.failure(steps({5: text + "\n" + step(5)})), ("error-text", 6))
            self.assertTrue(self.cell(steps() + text + "\n")["passed"])
        self.assertEqual(self.failure(steps({19: step(19, more=" core dumped")})), ("error-text", 20))

    def test_harmless_text(self):
        text = "NaN or Inf found in input tensor.\nxF0914 10:12:57.9\nF0914 10:12:57\nConfig param eval_loss: nan\n"
        self.assertTrue(self.cell(text + steps(more=", perplexity: inf"))["passed"])
        self.assertIn("perplexity: inf", self.said().stdout)

    def test_a_configs_patterns_replace_the_stand_ins(self):
        self.configure(error_patterns={"_site": r"link d.wn|a\.b\|c", "empty": "", "hard": r"lost\s+it"})
        for text in ("LINK DOWN", "link d\u00f6wn", "a.b|c"):
            self.assertEqual(self.failure(text + "\n" + steps()), ("error-text", 1))
        self.assertIn("_site", self.gate(status=1)["cells"][0]["failure"]["message"])
        self.assertEqual(self.failure("ImportError: x\n" + steps()), ("error-text", 1))
        self.assertEqual(self.failure("lost  it\n" + steps()), ("error-text", 1))
        (note,) = self.cell("GPU Hang\naxb|c\nlink dwn\nlostit\n" + steps())["notes"]
        self.assertIn('"GPU Hang", which would fail the run but for', note)

    def test_figures_that_are_not_finite(self):
        for line in (
            step(5, loss="-nan"),
            step(5, more=", moe_lb_loss: INF"),
            step(5).replace("200.000", "nan"),
            hidden(5, "NaN"),
            "Completed eval after train step 5, loss=nan, perplexity=nan\n",
        ):
            self.assertEqual(self.failure(steps({5: line})), ("not-finite", 6))

    def test_gate_says_that_cvs_misses_a_signed_nan(self):
        for loss, missed in (("-nan", True), ("nan", False)):
            self.log(steps({5: step(5, loss=loss)}))
            self.assertEqual("CVS does not look" in self.said(status=1).stdout, missed)

    def test_the_last_step(self):
        self.assertEqual(self.failure(steps(total=19)), ("ended-early", None))
        self.assertEqual(self.failure(steps()[:-4]), ("ended-early", None))
        self.assertTrue(self.cell(steps()[:-1])["passed"])
        self.assertEqual(self.figures(steps({19: hidden(19)}))["final_loss"], 7.5)
        self.configure(total=0)
        self.assertEqual(self.failure(steps(total=29)), ("ended-early", None))
        self.assertTrue(self.cell(steps(total=30))["passed"])

    def test_a_stop_is_quoted_unless_the_last_step_follows(self):
        stop = "Training stopped: no room\n"
        self.assertEqual(self.failure(steps(total=5) + stop + step(5)), ("ended-early", 6))
        self.assertIn(stop.strip(), self.gate(status=1)["cells"][0]["failure"]["message"])
        self.assertTrue(self.cell(steps({19: stop + step(19)}))["passed"])

    def test_only_the_last_run_counts(self):
        self.assertTrue(self.cell(START + steps(total=5) + "SIGSEGV\n" + START + steps())["passed"])
        self.assertEqual(self.failure(START + steps() + START + "SIGSEGV\n"), ("error-text", 23))
        self.assertEqual(self.figures(steps() + steps(seconds=8), status=1)["tflops_per_sec_per_gpu"], 50)

    def test_nothing_turns_a_failing_run_into_a_pass(self):
        chance = random.Random(1)
        more = ", lm_loss: 1.000, mtp_loss: 1.000"
        good = START + steps(more=more)
        for _ in range(120):
            at = chance.randrange(STEPS)
            broken = [
                steps(total=at),
                steps({at: step(at, loss="nan")}),
                steps({at: step(at, more=", lm_loss: 1.000, mtp_loss: nan")}, more=more),
                steps({at: "Fatal Python error: Aborted\n" + step(at)}),
            ]
            node = chance.randrange(3)
            slow = node == 0 and chance.random() < 0.3
            bad = START + (steps(seconds=8) if slow else chance.choice(broken))
            prefix = chance.choice(["", "node-a: ", "2026-01-01T10:00:00.1Z ", "\033[32m[1,0]<stdout>:\033[0m"])
            bad = "".join((prefix + line) * chance.choice([1, 1, 1, 2]) for line in bad.splitlines(keepends=True))
            if chance.random() < 0.5:
                first_line = bad.index("\n") + 1
                bad = bad[
                    : max(first_line, chance.choice([chance.randrange(len(bad)), len(bad) - chance.randrange(40)]))
                ]
            bad = chance.choice(["", good]) + bad
            for other in range(3):
                self.log(bad if other == node else good, other)
            with self.subTest(node=node, log=bad):
                self.assertFalse(self.gate(status=1)["passed"])


class Metrics(MaxTextRunTest):
    def test_warm_up_and_instant_steps_are_left_out(self):
        figures = self.figures(steps({4: step(4, seconds=19), 15: step(15, seconds=0.004), 19: step(19, seconds=4)}))
        self.assertEqual((figures["tflops_per_sec_per_gpu"], figures["tokens_per_sec_per_gpu"]), (190, 3800))
        self.assertAlmostEqual(figures["step_time_seconds"], 2.2)
        self.assertEqual([figures[f"step_time_{name}_ms"] for name in ("mean", "p50", "p95")], [3187.5, 2000, 7750])
        self.assertEqual((figures["final_loss"], figures["loss_decreased"]), (7.25, 1))

    def test_a_run_of_three_steps_is_measured_by_its_last(self):
        self.configure(total=3)
        self.assertEqual(self.figures(steps(total=3))["step_time_mean_ms"], 2000)

    def test_doubled_and_glued_lines_count_once(self):
        plain = self.figures(steps())
        self.assertEqual(self.figures("".join(step(number) * 2 for number in range(STEPS))), plain)
        self.assertEqual(self.figures(steps({18: step(18).rstrip()})), plain)

    def test_every_form_of_eval_line(self):
        self.configure(convergence={"target_value": 9})
        batch = "Completed eval step: 1, seconds: 0.676, running loss=6.017\n"
        for line in (
            "Completed eval after train step 4, loss=8.500, perplexity=1.000\n",
            "eval metrics after step: 4, loss=8.5\n",
            "average loss after step=4: eval_step_count=10, eval_loss=8.5, total_weights=8\n",
        ):
            figures = self.figures(steps({4: line + step(4) + batch}))
            self.assertEqual((figures["eval_loss"], figures["steps_to_target"]), (8.5, 4))
            self.assertAlmostEqual(figures["time_to_target_seconds"], 56.1)

    def test_a_missed_target_fails_its_limit(self):
        self.configure(convergence={"target_value": 1})
        self.limits(steps_to_target={"kind": "max", "value": 5})
        self.assertEqual(self.cell(steps(), status=1)["metrics"]["training.steps_to_target"]["status"], "fail")
        self.assertRegex(self.said(status=1).stdout, r"target not reached(.|\n)*CVS would skip steps_to_target")

    def test_a_flat_loss_curve_fails(self):
        self.configure(enforce_thresholds=False)
        curve = self.cell(steps(loss="7.100"), status=1)["loss_curve"]
        self.assertEqual((curve["slope"], curve["status"]), (0, "fail"))
        self.assertRegex(self.said(status=1).stdout, r"loss slope.* < 0 ")

    def test_gate_says_where_cvs_would_pass_a_slow_run(self):
        self.configure(total=10)
        self.limits(tflops_per_sec_per_gpu={"kind": "min", "value": 300})
        self.log(steps(total=10))
        self.assertRegex(self.said(status=1).stdout, r"CVS(.|\n)*560\.8")

    def test_diagnose_needs_no_config(self):
        exit_noise = "WatchJobStateAsync failed: CANCELLED [CoordinationServiceError]\n"
        for start in (START, ""):
            self.assertIn(
                "200 TFLOP/s", self.cvsconf("diagnose", self.write("a.log", start + steps() + exit_noise)).stdout
            )
        self.assertIn("MaxText", self.cvsconf("diagnose", self.write("a.log", START + steps(total=9)), status=1).stdout)


class Checkpoint(MaxTextRunTest):
    LOAD = "[process=0] /jax/orbax/read/io throughput: 7 GiB/s (time elapsed: {} s) (per-host)\n"

    def resume(self, text, status, **settings):
        self.configure(checkpoint_resume={"enabled": True, **settings})
        self.log(steps())
        self.log(text, folder="llama3.1-8b/CKPT")
        return self.gate(status=status)["checkpoint"]

    def test_a_good_resume(self):
        result = self.resume(self.LOAD.format(6.5) + self.LOAD.format(0.1) + steps(first=6, total=12), 0)
        self.assertIn("cannot be judged", result.pop("message"))
        expected = {"status": "pass", "first_step": 6, "save_loss": None, "resume_loss": 10.5, "load_seconds": 6.5}
        self.assertEqual(result, expected)
        self.assertIsNone(self.resume(steps(first=6, total=12), 0, max_load_seconds=1)["load_seconds"])

    def test_what_fails_it(self):
        slow = self.LOAD.format(6.5) + steps(first=6, total=12)
        self.assertIn("max_load_seconds", self.resume(slow, 1, max_load_seconds=6)["message"])
        self.assertIn("starts at step 0", self.resume(steps(total=12), 1)["message"])
        self.assertIn("step 11", self.resume(steps(first=6, total=11), 1)["message"])
        self.log("SIGSEGV\n", node=1, folder="llama3.1-8b/CKPT")
        self.assertIn("training_node1.log:1", self.resume(steps(first=6, total=12), 1)["message"])


class Calibrate(MaxTextRunTest):
    def calibrate(self, text):
        self.log(text)
        result = self.cvsconf("calibrate", self.config, "--logs", "logs", "--output", THRESHOLDS, "--force")
        specs = json.loads(self.read(THRESHOLDS))[CELL]
        return {name.split(".")[1]: (spec["kind"], spec["value"]) for name, spec in specs.items()}, result.stderr

    def test_the_file_passes_validate_and_gate(self):
        self.configure(sweeps={"BS=1": {}, CELL: {}}, runs=[CELL])
        specs, said = self.calibrate(steps())
        self.assertEqual(list(specs.values()), [("min", 190), ("min", 3800), ("max", 7.613), ("min", 1), ("max", 2.1)])
        self.assertNotIn("warning", said)
        self.assertEqual(list(json.loads(self.read(THRESHOLDS))["BS=1"].values()), [{"kind": "info", "value": 0}] * 4)
        self.cvsconf("validate", "--strict", self.config)
        self.assertTrue(self.gate()["passed"])

    def test_where_cvs_averages_other_steps(self):
        self.configure(total=10)
        specs, said = self.calibrate(steps({1: step(1, seconds=2)}, total=10))
        self.assertEqual((specs["tflops_per_sec_per_gpu"], specs["step_time_seconds"]), (("min", 171.7), ("info", 2)))
        self.assertRegex(said, "200 TFLOP/s.*180.8 TFLOP/s.*13 steps")

    def test_a_loss_that_did_not_fall_leaves_that_limit(self):
        self.configure(loss_curve={"enforce": False})
        specs, said = self.calibrate(steps(loss="7.100"))
        self.assertEqual(specs["loss_decreased"], ("min", 1))
        self.assertIn("gives 0 for loss_decreased", said)

    def test_a_failed_checkpoint_test_stops_it(self):
        self.configure(checkpoint_resume={"enabled": True})
        self.log(steps(first=6, total=12), folder="llama3.1-8b/CKPT")
        self.calibrate(steps())
        self.log(steps(total=12), folder="llama3.1-8b/CKPT")
        result = self.cvsconf("calibrate", self.config, "--logs", "logs", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("the checkpoint test failed: the run starts at step 0", result.stderr)
