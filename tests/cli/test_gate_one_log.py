"""gate on one log: which run counts, whose log it is, and lines that other output has damaged."""

import random

from runs import LOSS, QUIET, TFLOPS, TIME, RunTest, step, steps

START = "W0511 run.py:803] Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
DEATH = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n"
FINISHED = "[INFO] [direct] torchrun finished successfully (code 0)\n"
SUMMARY = "throughput per GPU: 432.1\n"
SKIPPED = {LOSS: None, "grad norm": None, "number of skipped iterations": 1}
PREFIXES = [
    "2026-05-11T03:09:43.123456789Z ",
    "node-a: ",
    "train-1  | ",
    "May 11 03:09:43 node-a train[4242]: ",
    "[1,7]<stdout>:",
    "[pod/train-7/main] ",
    "train-7 main ",
    " 7: ",
]


def up_to(last):
    return "".join(step(number) for number in range(1, last + 1))


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(True))


class OneLogTest(RunTest):
    def reason(self, text):
        return self.cell(text, status=1)["failure"]["reason"]

    def throughput(self, text, status=0):
        return self.cell(text, status)["metrics"]["training.throughput_per_gpu"]["value"]


class Reruns(OneLogTest):
    def test_a_slow_rerun_does_not_get_the_earlier_summary(self):
        self.assertEqual(self.throughput(steps() + SUMMARY + steps(lambda n: {TFLOPS: 50}), status=1), 50)

    def test_an_earlier_failure_does_not_count(self):
        nan = steps(lambda n: {LOSS: "nan"}) + "throughput per GPU: nan\n"
        other_job = steps(lambda n: {"global batch size": 32})
        for earlier in (up_to(7) + DEATH, up_to(1) + DEATH, START + DEATH, steps() + START + DEATH, nan, other_job):
            self.assertEqual(self.throughput(earlier + START + steps()), 411)
        self.assertEqual(self.throughput(up_to(7) + DEATH + steps()), 411)

    def test_error_text_after_the_start_up_is_the_reruns(self):
        failure = self.cell(steps() + START + "GPU Reset\n" + steps(), status=1)["failure"]
        self.assertEqual((failure["reason"], failure["line"]), ("error-text", 22))

    def test_a_rerun_that_died_does_not_pass_on_the_run_before(self):
        for primus in (False, True):
            self.configure(primus=primus)
            for rerun in (up_to(7), up_to(1), step(1)[:60], step(1)[:42], START, START + "Killed\n"):
                with self.subTest(primus=primus, rerun=rerun[-40:]):
                    self.assertEqual(self.reason(START + steps() + SUMMARY + FINISHED + rerun), "ended-early")
        self.assertEqual(self.reason(steps() + FINISHED + "[direct] torchrun exited with code 127\n"), "ended-early")
        self.assertEqual(self.reason(FINISHED + up_to(7)), "ended-early")

    def test_a_start_up_line_that_is_no_repeat_begins_no_run_and_is_noted(self):
        self.assertIn("a start-up line follows the last step", self.cell(steps() + START)["notes"][0])
        self.assertEqual(self.reason("GPU Hang\n" + START + steps()), "error-text")

    def test_a_fresh_run_after_a_resumed_one(self):
        self.assertEqual(self.reason(steps(first=15) + up_to(7)), "ended-early")

    def test_error_text_between_the_two_lines_of_a_step_counts(self):
        self.assertEqual(self.reason(step(1) + "GPU Hang\n" + steps()), "error-text")


class Failures(OneLogTest):
    def test_another_jobs_log(self):
        self.cell(prefixed("[rank-7/8] ", steps(lambda n: {"global batch size": 128})))
        for text, words in [
            (steps(lambda n: {"global batch size": 32}), "batch size is 32, and this job's is 128"),
            (steps(total=30), "steps is 30, and this job's is 20"),
            (prefixed("[20260511 03:09:43][rank-63/64][DEBUG] ", steps()), "GPUs is 64, and this job's is 8"),
        ]:
            failure = self.cell(text + DEATH, status=1)["failure"]
            self.assertEqual((failure["reason"], failure["line"]), ("other-job", 1))
            self.assertIn(words, failure["message"])

    def test_a_planned_exit_does_not_finish_the_job_that_was_asked_for(self):
        self.assertEqual(self.reason(up_to(7) + "[exiting program at iteration 7] datetime: now\n"), "ended-early")

    def test_skipped_steps(self):
        self.assertEqual(self.reason(steps(lambda n: SKIPPED)), "not-trained")
        self.assertEqual(self.reason(step(1, SKIPPED)), "ended-early")
        self.cell(steps(lambda n: n < 20 and SKIPPED))
        self.cell("".join(step(n, {"number of skipped iterations": 3}) for n in (10, 20)))

    def test_the_percentiles_leave_out_the_first_two_steps_of_a_resumed_run(self):
        metrics = self.cell(steps(lambda n: {TIME: 9000 if n < 18 else 1000}, first=16))["metrics"]
        self.assertEqual(metrics["training.step_time_p95_ms"]["value"], 1000)


class DamagedLines(OneLogTest):
    def test_a_summary_behind_any_prefix(self):
        for prefix in PREFIXES:
            with self.subTest(prefix):
                self.assertEqual(self.throughput(prefixed(prefix, steps() + "throughput per GPU: 9\n"), status=1), 9)
                self.assertEqual(self.reason(prefixed(prefix, steps() + "tokens/GPU/s: nan\n")), "not-finite")

    def test_steps_glued_into_one_line(self):
        self.assertEqual(self.cell(steps().replace("\n", "") + "\n")["metrics"], self.cell(steps())["metrics"])
        self.assertEqual(self.reason(steps(lambda n: n == 9 and {LOSS: None}).replace("\n", "")), "not-finite")

    def test_another_ranks_text_anywhere_in_the_last_step(self):
        text = steps(lambda n: {"global batch size": 128})
        others = ["[rank3]: UserWarning: slow path\n", "[Rank 0] memory (MB) | allocated: 84.5", "WARNING:aiter:hint"]
        for turn, at in enumerate(range(text.rindex("iteration       20"), len(text), 2)):
            damaged = text[:at] + others[turn % 3] + text[at:]
            with self.subTest(damaged[-400:]):
                self.assertAlmostEqual(self.throughput(damaged), 411, delta=0.5)

    def test_a_nan_in_the_rest_of_a_broken_line(self):
        text = steps(lambda n: n == 9 and {"grad norm": "nan"}).replace("grad norm: nan", "warning\ngrad norm: nan")
        self.assertEqual(self.reason(text), "not-finite")


class NothingMakesABadRunPass(OneLogTest):
    def bad_run(self, chance):
        """The lines of a run that fails."""
        at = chance.randrange(2, 20)
        lines = steps().splitlines(True)
        return chance.choice(
            [
                lines[:at],
                lines[:at] + ["NCCL timeout\n"] + lines[at:],
                lines[:at] + [step(at + 1, {LOSS: None})] + lines[at + 1 :],
                lines[:at] + [step(at + 1, {"global batch size": 64})] + lines[at + 1 :],
                steps(lambda n: SKIPPED).splitlines(True),
                steps(lambda n: {TFLOPS: 50}).splitlines(True),
            ]
        )

    def test_no_cut_rerun_or_prefix(self):
        chance = random.Random(12)
        for turn in range(150):
            self.configure(primus=turn % 2 == 1)
            prefix = chance.choice(["", *PREFIXES])
            earlier = "".join(chance.choices([steps() + SUMMARY + FINISHED, up_to(7) + DEATH], k=chance.randrange(3)))
            lines = [line for line in self.bad_run(chance) for _ in range(chance.choice([1, 1, 2]))]
            last = prefixed(prefix, chance.choice(["", START]) + "".join(lines))
            if chance.random() < 0.5:  # some of its first step must be left, or nothing shows that there was a rerun
                shown = len(prefix + START) if START in last else last.index("1/") + 2
                last = last[: chance.randrange(shown, len(last))]
            with self.subTest(turn):
                self.assertFalse(self.cell(prefixed(prefix, earlier) + last, status=1)["passed"])

    def test_no_fault_on_another_node(self):
        chance = random.Random(13)
        self.configure("megatron-distributed")
        for turn in range(30):
            texts = [chance.choice([QUIET, START, FINISHED, steps()]) for _ in range(3)] + [steps()]
            if turn % 2:
                texts[3] = "".join(self.bad_run(chance))
            texts[chance.randrange(3)] += chance.choice(PREFIXES) + chance.choice(
                ["GPU Hang", "Uncorrectable error\n", DEATH]
            )
            for node, text in enumerate(texts):
                self.log(text, node=node)
            with self.subTest(turn):
                self.assertIn("failure", self.gate(status=1)["cells"][0])
