"""Logs and configs give the same output on any number of threads, and with too few descriptors for them."""

import resource
import subprocess

from harness import CVSCONF, environment
from trainers import TrainerTest, with_each

NODES = 40
FAULTS = {7: "Connection reset by peer\n", 19: "HIP out of memory\n", 31: "HIP out of memory\n"}


class Threads(TrainerTest):
    def output(self, arguments, limit=None):
        done = subprocess.run(
            [CVSCONF, *arguments],
            cwd=self.folder,
            env=environment(),
            capture_output=True,
            text=True,
            preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        )
        return done.returncode, done.stdout, done.stderr

    @with_each()
    def test_the_output_is_that_of_one_thread(self, trainer):
        texts = [trainer.start(node) + "NCCL INFO noise\n" * 2000 + FAULTS.get(node, "") for node in range(NODES)]
        self.run_of(texts)
        self.remove(3)
        for node, text in enumerate(texts):
            self.write(f"slurm/{node}.out", text + "".join(trainer.steps(node)))
        self.write("slurm/old.log.gz", "BZh9")
        gate = ["gate", self.config, "--logs=logs", f"--nodes={NODES}", "--partial-logs"]
        for command in (gate, ["diagnose", "logs", "slurm"]):
            alone = self.output([*command, "--format=json", "--threads=1"])
            self.assertIn("out-node19", alone[1])
            for flags, limit in (
                ([], None),
                (["--threads=2"], None),
                (["--threads=256"], None),
                (["--threads=32"], (resource.RLIMIT_NOFILE, 6)),
            ):
                self.assertEqual(self.output([*command, "--format=json", *flags], limit), alone, (flags, limit))

    def test_many_configs_give_the_output_of_one_thread(self):
        paths = [self.fixture("megatron-distributed" if n else "megatron-single", f"site/{n}") for n in range(200)]
        self.replace(paths[70], '"gpu_name"', '"gpu_nmae"')
        self.write("site/9/spare_threshold.json", "{")
        for operands in (["site"], [*paths, "site/9/mi325x_threshold.json", "absent.json"], paths[:1] * 200):
            command = ["validate", *operands, "--nodes=2", "--format=json"]
            alone = self.output([*command, "--threads=1"])
            self.assertIn("megatron_single", alone[1])
            self.assertEqual(self.output(command), alone)
            self.assertEqual(self.output(command, (resource.RLIMIT_NOFILE, 5)), alone)

    def test_the_number_is_checked(self):
        for number in ("0", "257", "many"):
            result = self.cvsconf("diagnose", ".", f"--threads={number}", status=2)
            self.assertIn("--threads must be a whole number from 1 to the limit of 256", result.stderr)
