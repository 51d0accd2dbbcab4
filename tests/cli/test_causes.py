"""Every node's log is searched, and a failed run is given its cause."""

import gzip
import json
import os
import pty
import resource
import subprocess

from harness import CVSCONF, environment
from runs import QUIET, RunTest, log_path, step, steps
from trainers import MAXTEXT, MEGATRON, NODES, PRIMUS, TORCHTITAN, TrainerTest, with_each

LAUNCH = "W0511 run.py:792] Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
OUT_OF_MEMORY = "[rank3]: torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB\n"
TIMEOUT = "[rank9]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE, NumelIn=8)\n"
CUT = "".join(step(number) for number in range(1, 8))

# Each cause outranks those in the later lists. Within a list, the order is open.
RANKS = [
    {
        "out-of-memory": [
            *("OutOfMemoryError", "HIP out of memory", "CUDA out of memory", "RESOURCE_EXHAUSTED"),
            *("Cuda failure 'out of memory'", "CUDA driver error: out of memory"),
        ]
    },
    {
        "gpu-fault": [
            *("Memory access fault by GPU", "GPU Hang", "HW Exception by GPU", "GPU Reset", "Uncorrectable error"),
            "HSA_STATUS_ERROR_EXCEPTION",
        ]
    },
    {"not-finite": ["found NaN in", "Unexpected result nan"]},
    {"model-access": ["GatedRepoError", "401 Client Error", "403 Client Error"]},
    {"wrong-image": ["invalid device function", "hipErrorNoBinaryForGpu", "no kernel image is available"]},
    {"port-in-use": ["EADDRINUSE", "Address already in use"]},
    {"shared-memory": ["insufficient shared memory", "Error while creating shared memory segment"]},
    {"disk-full": ["No space left on device", "Disk quota exceeded"]},
    {
        "rdma-setup": ["ibv_modify_qp failed", "does not support the kernel ABI", "ibv_create_cq failed"],
        "host-memory": ["worker (pid 7) is killed by signal: Killed", "Detected 1 oom_kill event"],
        "no-gpu": ["hipErrorNoDevice", "HIP_ERROR_NoDevice", "No visible GPU devices"],
        "gpu-driver": ["hipIpcGetMemHandle failed", "HIP failure: 'invalid device pointer'"],
        "nccl-setting": ["ncclInvalidUsage"],
        "checkpoint": [
            *("CheckpointException", "inline_container.cc:603] . unexpected pos", "Checkpointing failed"),
            "Timed out at the barrier async_write_complete",
        ],
        "download": ["429 Client Error", "We couldn't connect to 'https://huggingface.co'"],
        "dataset-cache": ["FileNotFoundError: 'a-document_index.npy'", "FileNotFoundError: 'a_doc_idx.npy'"],
    },
    {"start-up": ["AssertionError", "ValueError:", "error: unrecognized arguments", "Unrecognized options"]},
    {
        "killed": [
            *("SIGTERM", "SIGKILL", "Received 15 death signal", "exitcode: -9", "DUE TO TIME LIMIT"),
            "train.sh: line 31:  4805 Killed",
        ]
    },
    {
        "network": [
            *("ncclRemoteError", "ncclSystemError", "ncclInternalError", "NCCL error in:"),
            *("NET/IB : Got completion from peer 192.0.2.9<4791>", "NCCL operation ncclGroupEnd() failed:"),
        ]
    },
    {"crashed": ["Segmentation fault", "HIP error: an illegal instruction", "failed (exitcode: -11) local_rank: 2"]},
]
EFFECTS = {
    "Watchdog caught collective operation timeout": "timeout",
    "NCCL timeout": "timeout",
    "DistStoreError": "timeout",
    "has failed to shutdown the rendezvous": "timeout",
    "has failed to send a keep-alive heartbeat": "timeout",
    "This thread has been waiting for 40 seconds and may be stuck": "hang",
    "stopped sending heartbeats": "lost-node",
    "UNAVAILABLE: failed to connect to all addresses": "lost-node",
}
ADVICE = {
    "Detected 1 oom_kill event": "the host's memory, not the GPU's",
    "hipErrorNoDevice": "/dev/kfd and /dev/dri",
    "hipIpcGetMemHandle failed": "driver .* not the fabric",
    "ncclInvalidUsage": r"NCCL_\* variables",
    "CheckpointException": "has room, and that every node can write",
    "429 Client Error": "once, to storage that all nodes share",
    "FileNotFoundError: 'a_doc_idx.npy'": "data_cache_dir",
    "NET/IB : Got completion from peer 192.0.2.9<4791>": r"peer at 192\.0\.2\.9;",
    "Unrecognized options": "remove the option",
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

    def test_a_text_that_is_not_fatal_fails_no_run(self):
        self.log("401 Client Error\n" + traceback("KeyError: 1"))
        self.log(steps(), node=1)
        self.assertTrue(self.gate()["passed"])

    def test_error_text_on_another_node_fails_the_run(self):
        for text in ("GPU Hang", "GPU \x1b[1mHang\x1b[0m", "G\x1b[0m\x1b[31mPU Hang", "GPU Ha\0\0ng", "GPU Han\x1b[Kg"):
            failure = self.failure(f"[\x1b[32m1\x1b[0m] a\n[\x1b[32m2\x1b[0m] {text}\n", steps())
            self.assertEqual((failure["reason"], failure["file"], failure["line"]), ("error-text", log_path(), 2))
            self.assert_cause(failure, "gpu-fault", 0, "[2] GPU Hang")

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
        for logs, node in (
            ((QUIET, CUT + OUT_OF_MEMORY + CUT + "EADDRINUSE\n"), 1),
            ((LAUNCH + OUT_OF_MEMORY + LAUNCH + "EADDRINUSE\n", CUT + CUT), 0),
        ):
            self.assert_cause(self.failure(*logs), "port-in-use", node, "EADDRINUSE")
        self.assertEqual(self.failure(QUIET, CUT + OUT_OF_MEMORY + CUT)["cause"], "unknown")
        self.assert_cause(self.failure(OUT_OF_MEMORY, CUT + CUT), "out-of-memory", 0, "HIP out of memory")

    def test_an_earlier_launch_of_a_node_without_steps_fails_nothing(self):
        self.log(LAUNCH + OUT_OF_MEMORY + torchrun_report(1) + LAUNCH)
        self.log(steps(), node=1)
        self.assertTrue(self.gate()["passed"])

    def test_torchruns_own_signals_and_traceback_are_no_cause(self):
        failure = self.failure(torchrun_report(-11), CUT + traceback("KeyError: 'x'") + torchrun_report(1))
        self.assert_cause(failure, "crashed", 1, "KeyError: 'x'")
        self.assertEqual(failure["evidence"]["line"], 11)
        peer = traceback("RuntimeError: Connection closed by peer")
        self.assert_cause(self.failure(peer + torchrun_report(-11), CUT), "crashed", 0, "(exitcode: -11) local_rank: 2")
        self.assert_cause(self.failure(torchrun_report(-9), CUT), "killed", 0, "exitcode: -9")

    def test_an_assertion_after_the_first_step_is_a_crash(self):
        self.assertEqual(self.failure(traceback("AssertionError: no"), QUIET)["cause"], "start-up")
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

    def test_a_long_line_is_cut_between_words_around_the_text_and_a_token_is_hidden(self):
        line = "éé " * 100_000 + f"401 Client Error hf_{'a' * 34} " + "é" * 9000
        text = self.failure(line, QUIET)["evidence"]["text"]
        self.assertRegex(text, r"^\.\.\.(éé )+401 Client Error hf_\*+ é+\.\.\.$")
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

    def test_many_nodes_need_few_descriptors_and_show_progress(self):
        for node in range(100):
            self.log(steps() if node == 99 else QUIET, node=node)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with open(terminal, "wb") as stderr:
            out = subprocess.check_output(
                [CVSCONF, "gate", self.config, "--logs=logs", "--format=json", "--threads=1"],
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


class WhatCameFirst(TrainerTest):
    def failure(self, *endings, steps=0):
        """Each node's log ends with its own text, after so many step lines."""
        trainer = self.trainer
        self.run_of(trainer.start(n) + "".join(trainer.steps(n)[:steps]) + text for n, text in enumerate(endings))
        return self.judged(("ended-early", "error-text", "not-finite"))["failure"]

    def assert_blames(self, failure, cause, node, words=""):
        self.assertEqual((failure["cause"], failure["node"]), (cause, node))
        self.assertIn(words, failure["evidence"]["text"])

    @with_each(MEGATRON, TORCHTITAN, MAXTEXT)
    def test_each_text_names_its_cause_and_outranks_the_next_on_a_lower_node(self, trainer):
        next_texts = [next(iter(causes.values()))[0] for causes in RANKS[1:]] + [TIMEOUT]
        for causes, later in zip(RANKS, next_texts):
            for cause, text in ((cause, text) for cause, texts in causes.items() for text in texts):
                with self.subTest(text):
                    failure = self.failure(f"{later}\n", f"a\nb {text} c\n", f"{text}\n", TIMEOUT)
                    self.assert_blames(failure, cause, 1)
                    line = trainer.start(1).count("\n") + 2
                    self.assertEqual(failure["evidence"], {"file": self.path(1), "line": line, "text": f"b {text} c"})
                    self.assertRegex(failure["help"], ADVICE.get(text, "."))

    @with_each(MEGATRON, TORCHTITAN, MAXTEXT)
    def test_an_effect_is_reported_only_if_no_node_shows_a_cause(self, trainer):
        for text, cause in EFFECTS.items():
            with self.subTest(text):
                waited = f"{text}\n"
                self.assert_blames(self.failure(*[waited] * NODES), cause, None, text)
                self.assert_blames(self.failure(waited, waited, "", waited), cause, 2, text)
                self.assert_blames(self.failure(waited, waited, waited, "ncclSystemError\n"), "network", 3)
                self.assert_blames(self.failure(waited, waited, traceback("KeyError: 1"), waited), "crashed", 2, "Key")

    @with_each()
    def test_an_exception_after_a_time_out_in_the_same_log_is_its_effect(self, trainer):
        raised = traceback("KeyError: 1")
        self.assert_blames(self.failure(TIMEOUT, raised + TIMEOUT, TIMEOUT, TIMEOUT), "crashed", 1, "KeyError")
        self.assert_blames(self.failure(TIMEOUT, TIMEOUT + raised, TIMEOUT, TIMEOUT), "timeout", None, "Watchdog")
        self.assert_blames(self.failure(*[TIMEOUT + raised] * 3, raised), "crashed", 3, "KeyError")

    @with_each(MEGATRON, PRIMUS, TORCHTITAN)
    def test_a_watchdog_after_steps_is_a_hang(self, trainer):
        failure = self.failure(*[TIMEOUT + torchrun_report(-6)] * NODES, steps=2)
        self.assert_blames(failure, "hang", None, "Watchdog")
        self.assertRegex(failure["help"], "rank 9 .*ALLREDUCE.*SeqNum=7.*_DUMP_ON_TIMEOUT.*_TRACE_BUFFER_SIZE")
        self.assertNotIn("IFNAME", failure["help"])
        self.assertIn("IFNAME", self.failure(*[TIMEOUT] * NODES)["help"])

    @with_each()
    def test_a_silent_minority_is_named_and_no_node_that_waited(self, trainer):
        for node in range(NODES):
            failure = self.failure(*("" if each == node else TIMEOUT for each in range(NODES)), steps=2)
            self.assert_blames(failure, "hang", node)
            self.assertIn(f"node {node} went silent, and 3 others waited", failure["message"])
        self.assert_blames(self.failure("", TIMEOUT, "", "", steps=2), "hang", None)
        self.run_of(f"started\n{'' if node in (2, 5) else TIMEOUT}" for node in range(8))
        failure = self.judged(("ended-early", "error-text"))["failure"]
        self.assert_blames(failure, "timeout", 2)
        self.assertIn("nodes 2 and 5 went silent", failure["message"])

    @with_each(MAXTEXT)
    def test_a_lost_process_is_named_by_its_task(self, trainer):
        text = "The following tasks are unhealthy (stopped sending heartbeats):\n/job:jax_worker/replica:0/task:2\n"
        self.assert_blames(self.failure(*[text] * NODES, steps=5), "lost-node", 2)

    @with_each(TORCHTITAN, MAXTEXT)
    def test_a_text_that_finite_steps_follow_is_the_cause_only_if_nothing_later_is(self, trainer):
        first, second = trainer.steps(1)[:2]
        for early, cause in ((trainer.steps(1, loss="inf")[0], "not-finite"), (first + "EADDRINUSE\n", "port-in-use")):
            self.assert_blames(self.failure("", early + second, "", ""), cause, 1)
            self.assert_blames(self.failure("", early + second + traceback("KeyError: 1"), "", ""), "crashed", 1, "Key")
        stuck = first + "waiting for 40 seconds and may be stuck\n" + second
        self.assertEqual(self.failure(*[stuck] * NODES)["cause"], "unknown")

    @with_each()
    def test_harmless_texts_are_no_cause(self, trainer):
        for text in (
            "ras/client_support.cc:160 NCCL WARN Call to bind failed: Address already in use\n",
            "Sent SIGKILL to 0/0 processes\n",
            traceback("KeyError: 1", "[rank4]:W0511 12:00:12.487000 316 codecache.py:1052] "),
        ):
            with self.subTest(text):
                self.assertEqual(self.failure("", text, "", "")["cause"], "unknown")
                self.assert_blames(self.failure(text, text, text + traceback("OSError: 5"), ""), "crashed", 2, "OSErr")

    @with_each()
    def test_the_line_that_says_more_is_quoted(self, trainer):
        bare = traceback("RuntimeError:") + "[rank2]: the kernel cannot be built\n"
        self.assertRegex(self.failure("", bare, "", "")["evidence"]["text"], "RuntimeError: .*kernel cannot be built")
        refused = (
            "ncclInvalidUsage: This usually reflects invalid usage\nLast error:\nno algorithm for NCCL_ALGO=Tree\n"
        )
        self.assert_blames(self.failure("", refused, "", ""), "nccl-setting", 1, "NCCL_ALGO=Tree")

    @with_each()
    def test_rccl_allocates_outside_the_pool_of_maxtext_alone(self, trainer):
        advice = self.failure("", "Cuda failure 'out of memory'\n", "", "")["help"]
        self.assertEqual("XLA_PYTHON_CLIENT_MEM_FRACTION" in advice, trainer is MAXTEXT)

    @with_each()
    def test_in_one_file_of_all_nodes_the_launchers_or_the_line_name_the_node(self, trainer):
        died = "torch.OutOfMemoryError: HIP out of memory\n"
        root_cause = (
            "Root Cause (first observed failure):\n[0]:\n  host      : node-c\n  rank      : 17 (local_rank: 1)\n"
        )
        for ending, node, host in (
            (died + root_cause, 2, "node-c"),
            (died + "srun: error: node-d: task 3: Exited with exit code 1\n", 3, "node-d"),
            (f"[rank9]: {died}", 1, None),
            (died, None, None),
        ):
            with self.subTest(ending):
                path = self.write("all.log", trainer.start(0) + trainer.steps(trainer.figures_node)[0] + ending)
                failure = self.json("diagnose", path, status=1)["runs"][0]["failure"]
                self.assertEqual((failure["cause"], failure["node"], failure["host"]), ("out-of-memory", node, host))
                self.assertEqual("rank 9 is on node 1 if a node has 8 GPUs" in failure["message"], "rank9" in ending)
