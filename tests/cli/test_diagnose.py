"""diagnose: which files it takes for runs, and what it says of them."""

import gzip
import os
import random

from harness import CliTest
from runs import LOSS, TOKENS, step, steps
from trainers import TrainerTest, with_each

START = "using world size: 16, data-parallel size: 16\n  seq_length ...................... 8192\n"
END = "[after training is done] datetime: 2026-05-11 03:10:00\n"
OUT_OF_MEMORY = "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB\n"
TIMEOUT = "[rank3]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7)\n"
PLAN = "I0101 10:00:00.000000 1 pyconfig.py:1] Config param steps: 8\n"


def maxtext(count=8):
    line = "completed step: {}, seconds: 2.0, TFLOP/s/device: 300.0, Tokens/s/device: 5000.0, loss: {}\n"
    return "".join(line.format(number, 9 - number / 2) for number in range(count))


class DiagnoseTest(CliTest):
    def job(self, folder, *logs, name="training.log"):
        for node, text in enumerate(logs):
            self.write(f"{folder}/out-node{node}/{name.format(node)}", text)
        return folder

    def runs(self, *arguments, status=0):
        return self.json("diagnose", *arguments, status=status)["runs"]

    def only(self, *arguments, status=0):
        (run,) = self.runs(*arguments, status=status)
        return run


class FindingTest(DiagnoseTest):
    def test_a_log_of_any_name(self):
        for name in ("output", "slurm-7.out", "notes.json"):
            run = self.only(self.write(name, steps()))
            self.assertEqual((run["path"], run["trainer"], run["finished"]), (name, "megatron-lm", True))

    def test_jobs_at_any_depth_among_other_files(self):
        self.job("site/a/b/good", START + END, steps())
        self.job("site/dead", START, OUT_OF_MEMORY)
        self.write("site/loose", steps())
        self.write("site/dead/out-node0/rccl.log", TIMEOUT)
        self.write("site/parse.py", steps())
        self.write("site/pip.log", "Successfully installed numpy\n")
        found = [(run["path"], run["logs"], run["finished"]) for run in self.runs("site/", status=1)]
        self.assertEqual(found, [("site/a/b/good", 2, True), ("site/dead", 2, False), ("site/loose", 1, True)])

    def test_nodes_of_one_job_are_one_run_however_they_are_given(self):
        self.job("job", *[START] * 10, steps())
        for operands in (["job", "./job/"], [f"job/out-node{node}" for node in reversed(range(11))]):
            run = self.only(*operands)
            self.assertEqual((run["path"], run["logs"], run["notes"]), ("job", 11, []))

    def test_logs_that_cvs_did_not_name_are_grouped_by_name(self):
        self.job("job", START, steps(), name="first.log")
        self.job("job", START, OUT_OF_MEMORY, name="second.log")
        self.assertEqual(
            [(run["logs"], run["finished"]) for run in self.runs("job", status=1)], [(2, True), (2, False)]
        )

    def test_a_node_without_steps_brings_in_the_others(self):
        self.job("job", START + END, steps(lambda number: {LOSS: "nan"} if number == 9 else None))
        for operand in ("job/out-node0", "job/out-node0/training.log"):
            run = self.only(operand, status=1)
            self.assertEqual((run["path"], run["failure"]["reason"]), ("job", "not-finite"))
            self.assertIn("other nodes were read too", run["notes"][0])

    def test_a_lone_log_without_steps_says_where_they_are(self):
        for text, status, finished in ((START + END, 0, True), (START, 1, False)):
            run = self.only(self.write("first.log", text), status=status)
            self.assertEqual((run["finished"], run["end_unknown"]), (finished, finished))
            self.assertIn("on the last node only", run["notes"][0])

    def test_a_missing_log_is_told(self):
        self.write("job/out-node2/training.log", steps())
        self.assertEqual(self.only("job")["notes"], ["of at least 3 nodes, 2 have no log here"])
        (self.folder / "job/out-node3").mkdir()
        self.assertEqual(self.only("job", status=1)["failure"]["reason"], "no-log")

    def test_links_pipes_and_binaries_in_a_folder(self):
        self.job("site/job", steps())
        (self.folder / "site/job/up").symlink_to("..")
        (self.folder / "site/latest").symlink_to("job")
        (self.folder / "site/self").symlink_to("self")
        os.mkfifo(self.folder / "site/pipe.log")
        (self.folder / "site/core").write_bytes(random.Random(1).randbytes(9000) + steps().encode())
        (self.folder / "site/old.log.gz").write_bytes(gzip.compress(steps().encode()))
        report = self.json("diagnose", "site")
        self.assertEqual([run["path"] for run in report["runs"]], ["site/job"])
        self.assertEqual([item["path"] for item in report["unread"]], ["site/old.log.gz", "site/pipe.log"])
        for operand, reason in (("pipe.log", "FIFO"), ("core", "binary"), ("old.log.gz", "gunzip"), ("self", "link")):
            self.refused("diagnose", f"site/{operand}", saying=reason)

    def test_lz4_is_known_as_it_is_to_gate(self):
        (self.folder / "old.log.lz4").write_bytes(b"\x04\x22\x4d\x18" + steps().encode())
        self.refused("diagnose", "old.log.lz4", saying="unlz4")

    def test_what_is_no_log_is_refused(self):
        self.refused("diagnose", "absent", saying="no such file")
        self.refused("diagnose", self.fixture(), saying="it is no training log")
        self.refused("diagnose", ".", saying="it holds no training log")
        self.refused("diagnose", ".", "--cluster_file", self.fixture(), saying="names no hosts")

    def test_an_unread_run_is_status_2_and_hides_no_other(self):
        self.job("site/good", steps())
        self.assertEqual(len(self.runs("absent", "site", status=2)), 1)
        self.job("site/packed", "", name="training.log.gz")
        (self.folder / "site/packed/out-node0/training.log.gz").write_bytes(gzip.compress(b"text"))
        self.assertEqual(len(self.runs("site", status=2)), 1)


class VerdictTest(DiagnoseTest):
    def test_settings_come_from_the_logs(self):
        run = self.only(self.job("job", START, steps(lambda number: {"global batch size": 128})))
        self.assertEqual((run["gpus"], run["global_batch_size"], run["last_step"]), (16, 128, 20))
        self.assertAlmostEqual(run["metrics"]["training.tokens_per_gpu"], 128 * 8192 * 1000 / (1110 * 16))

    def test_a_batch_that_ramps_up_is_no_other_job(self):
        self.assertTrue(self.only(self.write("a.log", steps(lambda number: {"global batch size": number})))["finished"])

    def test_the_trainer(self):
        for path, text, status, trainer in (
            ("a.log", steps(lambda number: {TOKENS: 9000}), 0, "primus"),
            ("primus.log", steps(), 0, "megatron-lm"),
            ("megatron-logs/a.log", PLAN + maxtext(), 0, "maxtext"),
            ("b.log", START + OUT_OF_MEMORY, 1, "megatron-lm"),
            ("c.log", "[10:00][rank-0/8] " + START + OUT_OF_MEMORY, 1, "primus"),
            ("primus-logs/a.log", OUT_OF_MEMORY, 1, "primus"),
            ("d.log", OUT_OF_MEMORY, 1, None),
        ):
            with self.subTest(path):
                run = self.only(self.write(path, text), status=status)
                self.assertEqual(run["trainer"], trainer)
                self.assertEqual(run["failure"] and run["failure"]["cause"], "out-of-memory" if status else None)

    def test_no_cut_log_is_finished(self):
        for text in (steps(), PLAN + maxtext()):
            for length in random.Random(2).sample(range(text.rindex("loss")), 25):
                self.write(f"cut/{len(text)}-{length}/out-node0/training.log", text[:length])
        self.assertEqual([run["finished"] for run in self.runs("cut", status=1)], [False] * 50)

    def test_a_rerun_that_dies_fails_the_log(self):
        run = self.only(self.write("a.log", steps() + step(1) + step(2)), status=1)
        self.assertEqual(run["notes"], ["the log holds 2 runs, and only the last one counted"])

    def test_an_unprinted_last_step_is_explained(self):
        run = self.only(self.write("a.log", step(10, total=25) + step(20, total=25) + END), status=1)
        self.assertIn("between two that are printed", run["notes"][0])

    def test_a_planned_exit_finishes_a_megatron_run_with_a_note(self):
        so_far = step(1) + step(2)
        for words in ("[exiting program at iteration 2]", "[exiting program after 235.5 minutes]"):
            run = self.only(self.write("a.log", f"{so_far}{words} datetime: 2026-05-11 03:10:00\n"))
            self.assertEqual((run["finished"], run["end_unknown"]), (True, False))
            self.assertIn("no line for step 20", run["notes"][0])
        text = so_far + "[exiting program after receiving SIGTERM.] datetime: 2026-05-11 03:10:00\n"
        self.assertEqual(self.only(self.write("a.log", text), status=1)["failure"]["cause"], "killed")

    def test_without_a_total_the_end_is_unknown(self):
        run = self.only(self.write("a.log", maxtext()))
        self.assertEqual((run["finished"], run["end_unknown"], run["failure"]), (True, True, None))
        self.assertEqual(run["metrics"]["training.tflops_per_sec_per_gpu"], 300)
        for ending in ("Segmentation fault\n", "Training stopped: no checkpoint\n", "Received 15 death signal\n"):
            self.assertIs(self.only(self.write("a.log", maxtext() + ending), status=1)["finished"], False)

    def test_every_maxtext_node_must_finish(self):
        self.job("job", PLAN + maxtext(), PLAN + maxtext(5), name="training_node{}.log")
        self.assertEqual(self.only("job", status=1)["failure"]["file"], "job/out-node1/training_node1.log")

    def test_a_name_stays_text(self):
        self.assertNotIn("\x1b", self.cvsconf("diagnose", self.write("a\x1b[2J.log", steps())).stdout)


class SlurmPairs(TrainerTest):
    WARNINGS = "UserWarning: this is slow\nWARNING: destroy_process_group() was not called before program exit\n"

    def runs(self, out, err, *operands, status=0):
        self.write("slurm/7.out", out), self.write("slurm/7.err", err)
        return self.json("diagnose", *operands, status=status)["runs"]

    def whole(self):
        return self.trainer.start(0) + "".join(self.trainer.steps(self.trainer.figures_node))

    @with_each()
    def test_the_two_files_are_one_run_however_they_are_named(self, trainer):
        for texts in ((self.whole(), self.WARNINGS), (self.WARNINGS, self.whole())):
            for operands in (["slurm"], ["slurm/7.out"], ["slurm/7.err"], ["slurm/7.err", "slurm/7.out"]):
                with self.subTest(operands, out=texts[0][:20]):
                    (run,) = self.runs(*texts, *operands)
                    self.assertEqual((run["trainer"], run["end_unknown"], run["logs"]), (trainer.name, False, 2))
                    self.assertEqual(run["notes"], ["7.out and 7.err were read as one run"])

    @with_each()
    def test_an_empty_sibling_fails_nothing(self, trainer):
        for texts in ((self.whole(), ""), ("", self.whole())):
            self.assertEqual([run["finished"] for run in self.runs(*texts, "slurm")], [True])

    @with_each()
    def test_the_steps_are_in_one_and_the_cause_in_the_other(self, trainer):
        cut = self.whole()[: self.whole().rindex("loss")]
        for out in (cut, self.whole()):
            (run,) = self.runs(out, self.WARNINGS + "No space left on device\n", "slurm/7.out", status=1)
            self.assertEqual(
                (run["failure"]["cause"], run["failure"]["evidence"]["file"]), ("disk-full", "slurm/7.err")
            )

    @with_each()
    def test_another_jobs_file_is_no_sibling(self, trainer):
        self.write("slurm/8.err", OUT_OF_MEMORY)
        self.assertEqual([run["finished"] for run in self.runs(self.whole(), "", "slurm", status=1)], [True, False])
