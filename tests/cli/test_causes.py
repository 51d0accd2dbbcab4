"""Every node's log is searched, and a failed run is given its cause."""

import gzip
import json
import os
import pty
import resource
import subprocess

from harness import CVSCONF, environment
from runs import CELL, RunTest, log_path, step, steps

LAUNCH = "W0511 run.py:792] Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
OUT_OF_MEMORY = "[rank3]: torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB\n"
TIMEOUT = "[rank9]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7)\n"
CUT = "".join(step(number) for number in range(1, 8))
ROWS = {
    "out-of-memory": ["OutOfMemoryError", "HIP out of memory", "CUDA out of memory", "RESOURCE_EXHAUSTED"],
    "gpu-fault": ["Memory access fault by GPU", "GPU Hang", "GPU Reset", "HSA_STATUS_ERROR_EXCEPTION"],
    "not-finite": ["found NaN in", "Unexpected result nan"],
    "model-access": ["GatedRepoError", "401 Client Error", "403 Client Error"],
    "wrong-image": ["invalid device function", "hipErrorNoBinaryForGpu"],
    "port-in-use": ["EADDRINUSE", "Address already in use"],
    "shared-memory": ["insufficient shared memory", "Error while creating shared memory segment"],
    "disk-full": ["No space left on device", "Disk quota exceeded"],
    "rdma-setup": ["ibv_modify_qp failed", "does not support the kernel ABI"],
    "start-up": ["AssertionError", "ValueError:"],
    "killed": ["SIGTERM", "SIGKILL", "Received 15 death signal", "exitcode: -9", "DUE TO TIME LIMIT"],
    "timeout": ["Watchdog caught collective operation timeout", "NCCL timeout", "DistStoreError"],
    "network": ["ncclRemoteError", "ncclSystemError", "ncclInternalError", "NCCL error in:"],
    "crashed": ["Segmentation fault"],
}


def traceback(exception, prefix="[rank2]: "):
    lines = ["Traceback (most recent call last):", '  File "train.py", line 9, in main', "    raise it", exception]
    return "".join(f"{prefix}{line}\n" for line in lines)


def torchrun_report(code):
    return (
        "W0511 api.py:897] Sending process 71 closing signal SIGTERM\n"
        f"E0511 api.py:869] failed (exitcode: {code}) local_rank: 2 (pid: 72) of binary: python\n"
        + traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ", "")
        + "  traceback : Signal 15 (SIGTERM) received by PID 71\n"
    )


class Causes(RunTest):
    def setUp(self):
        super().setUp()
        self.configure("megatron-distributed")

    def failure(self, *logs, arguments=()):
        for node, text in enumerate(logs):
            self.log(text, node=node)
        return self.gate(*arguments, status=1)["cells"][0]["failure"]

    def assert_cause(self, failure, cause, node, text):
        self.assertEqual((failure["cause"], failure["node"]), (cause, node))
        self.assertEqual(failure["evidence"]["file"], log_path(node=node))
        self.assertIn(text, failure["evidence"]["text"])

    def test_each_text_names_its_cause_and_beats_the_next_row(self):
        names = list(ROWS)
        for index, name in enumerate(names):
            later = ROWS[names[index + 1]][0] if name != names[-1] else ""
            for text in ROWS[name]:
                with self.subTest(text):
                    failure = self.failure(f"{later}\n", f"a\nb {text} c\n", f"{text}\n", "")
                    self.assert_cause(failure, name, 1, f"b {text} c")
                    self.assertEqual(failure["evidence"]["line"], 2)
                    self.assertTrue(failure["help"])

    def test_evidence_alone_fails_no_run(self):
        self.log(OUT_OF_MEMORY + traceback("KeyError: 1"))
        self.log(steps(), node=1)
        self.assertTrue(self.gate()["passed"])

    def test_error_text_on_another_node_fails_the_run(self):
        for text in ("GPU Hang", "GPU \x1b[1mHang\x1b[0m", "G\x1b[0m\x1b[31mPU Hang", "GPU Ha\0\0ng", "GPU Han\x1b[Kg"):
            failure = self.failure(f"[\x1b[32m1\x1b[0m] a\n[\x1b[32m2\x1b[0m] {text}\n", steps())
            self.assertEqual((failure["reason"], failure["file"], failure["line"]), ("error-text", log_path(), 2))
            self.assertIn("earlier run", failure["message"])
            self.assert_cause(failure, "gpu-fault", 0, "[2] GPU Hang")

    def test_a_missing_log_of_another_node_is_named_and_fails_nothing(self):
        self.log("")
        self.log(steps(), node=3)
        done = self.cvsconf("gate", self.config, "--logs", "logs")
        self.assertEqual([log_path(node=node) in done.stderr for node in range(4)], [False, True, True, False])

    def test_the_cluster_file_names_the_host(self):
        failure = self.failure(TIMEOUT, OUT_OF_MEMORY, arguments=("--cluster_file", self.cluster()))
        self.assertEqual((failure["node"], failure["host"]), (1, "node-b"))

    def test_out_of_memory_names_the_largest_micro_batch(self):
        name = "MBS=64,GBS=1024,PRECISION=BF16"
        self.configure("megatron-distributed", sweep={"combinations": {name: {}}, "runs": [name]})
        self.write("mi325x_threshold.json", json.dumps({name: {}}))
        self.log(OUT_OF_MEMORY, name, 1)
        self.assertRegex(self.gate(status=1)["cells"][0]["failure"]["help"], r"micro batch of [1248], the largest")

    def test_an_earlier_run_explains_nothing(self):
        self.assert_cause(self.failure("", CUT + OUT_OF_MEMORY + CUT + TIMEOUT), "timeout", 1, "Watchdog")
        self.assert_cause(self.failure(LAUNCH + OUT_OF_MEMORY + LAUNCH + TIMEOUT, CUT + CUT), "timeout", 0, "Watchdog")
        self.assertEqual(self.failure("", CUT + OUT_OF_MEMORY + CUT)["cause"], "unknown")
        self.assertIn("earlier run", self.failure(OUT_OF_MEMORY, CUT + CUT)["help"])

    def test_error_text_of_an_earlier_launch_is_explained_by_that_launch(self):
        failure = self.failure(LAUNCH + OUT_OF_MEMORY + torchrun_report(1) + LAUNCH, steps())
        self.assert_cause(failure, "out-of-memory", 0, "HIP out of memory")
        self.assertIn("earlier run", failure["help"])

    def test_torchruns_own_signals_and_traceback_are_no_cause(self):
        failure = self.failure(torchrun_report(-11), CUT + traceback("KeyError: 'x'") + torchrun_report(1))
        self.assert_cause(failure, "crashed", 1, "KeyError: 'x'")
        self.assertEqual(failure["evidence"]["line"], 11)
        peer = traceback("RuntimeError: Connection closed by peer")
        self.assert_cause(self.failure(peer + torchrun_report(-11), CUT), "crashed", 0, "(exitcode: -11) local_rank: 2")
        self.assert_cause(self.failure(torchrun_report(-9), CUT), "killed", 0, "exitcode: -9")

    def test_an_assertion_after_the_first_step_is_a_crash(self):
        self.assertEqual(self.failure(traceback("AssertionError: no"), "")["cause"], "start-up")
        self.assert_cause(self.failure(traceback("AssertionError: no"), CUT), "crashed", 0, "AssertionError: no")

    def test_a_nan_figure_explains_the_crash_after_it(self):
        failure = self.failure(TIMEOUT, CUT + step(8, {"lm loss": "nan"}) + torchrun_report(1))
        self.assert_cause(failure, "not-finite", 1, "lm loss: nan")
        self.assertEqual(failure["reason"], "error-text")
        self.assertIn("step 8", failure["help"])

    def test_unknown_quotes_the_last_line(self):
        failure = self.failure("  exit_signal ..... SIGTERM\n", CUT + "the last words\n\n")
        self.assert_cause(failure, "unknown", 1, "the last words")
        self.assertEqual(failure["evidence"]["line"], 8)

    def test_a_long_line_is_cut_around_the_text_and_a_token_is_hidden(self):
        text = self.failure("é" * 200_000 + f" 401 Client Error hf_{'a' * 34} " + "é" * 9000, "")["evidence"]["text"]
        self.assertRegex(text, r"^\.\.\.é+ 401 Client Error hf_\*+ é+\.\.\.$")
        self.assertLess(len(text), 1024)

    def test_no_log_says_what_is_there(self):
        self.write(log_path("MBS=9"), "")
        self.assertIn(log_path("MBS=9"), self.failure()["message"])
        self.write(log_path() + ".gz", "")
        self.assertIn("training.log.gz is compressed", self.failure()["message"])
        (self.folder / log_path()).write_bytes(gzip.compress(steps().encode()))
        failure = self.failure()
        self.assertEqual(failure["reason"], "no-log")
        self.assertIn("compressed", failure["message"])

    def test_a_failed_smoke_test_explains_a_cell_without_logs(self):
        self.log(OUT_OF_MEMORY, "smoke")
        failure = self.failure()
        self.assertEqual((failure["reason"], failure["cause"]), ("no-log", "out-of-memory"))
        self.assertEqual(failure["evidence"]["file"], log_path("smoke"))
        self.assertIn("smoke test", failure["message"])
        self.log(steps(), CELL)
        self.assertTrue(self.gate()["passed"])

    def test_many_nodes_need_few_descriptors_and_show_progress(self):
        for node in range(100):
            self.log(steps() if node == 99 else "", node=node)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with open(terminal, "wb") as stderr:
            out = subprocess.check_output(
                [CVSCONF, "gate", self.config, "--logs=logs", "--format=json"],
                cwd=self.folder,
                env=environment(),
                stderr=stderr,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
            )
        self.assertEqual(json.loads(out)["cells"][0]["logs_searched"], 100)
        self.assertRegex(os.read(screen, 4096).decode(), r"96 of 100 nodes.*\r\033\[K$")

    def test_every_maxtext_log_must_be_whole_and_only_its_last_run_explains(self):
        def run(count):
            line = "completed step: {}, seconds: 1.0, TFLOP/s/device: 100.0, Tokens/s/device: 900.0, loss: 9.0\n"
            return "Config param steps: 5\n" + "".join(line.format(number) for number in range(count))

        logs = [run(5), run(2) + "RESOURCE_EXHAUSTED\n" + run(3), run(3) + "No space left on device\n"]
        for node, text in enumerate(logs):
            self.write(f"job/out-node{node}/training_node{node}.log", text)
        failure = self.json("diagnose", "job", status=1)["runs"][0]["failure"]
        self.assertEqual((failure["reason"], failure["file"]), ("ended-early", "job/out-node1/training_node1.log"))
        self.assertEqual((failure["cause"], failure["node"]), ("disk-full", 2))
