"""One made-up run on four nodes, as each trainer would log it, for the tests that hold in every suite."""

import functools
import json
import os
import shutil
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from harness import CliTest

NODES = 4
NOON = datetime(2026, 5, 11, 12)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
ENDED_BADLY = ("ended-early", "not-finite", "error-text")
FORMATS = ("text", "json", "junit", "markdown", "html")


@dataclass(frozen=True)
class Job:
    steps: int = 20
    micro_batch: int = 2
    global_batch: int = 128
    sequence: int = 8192
    gpus: int = 8 * NODES
    tp: int = 1
    pp: int = 1
    began: datetime = NOON  # with None, no line has a date
    step_seconds: float = 4

    def stamp(self, form, steps=0):
        return (self.began + timedelta(seconds=steps * self.step_seconds)).strftime(form) if self.began else ""


def torchrun_start(job):
    text = "Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
    return job.stamp("W%m%d %H:%M:%S.000000 7 run.py:803] ") + text


class Trainer:
    """Its start() is what a node prints before the first step, and its step() one of the `numbers` after that."""

    fixture = image = None
    job = Job()
    smoke_job = Job(steps=10, micro_batch=1, global_batch=16)
    folder, cell, smoke, log = None, "MBS_2_GBS_128_PRECISION_BF16", "smoke", "training.log"
    figures_node = 0
    nodes_with_steps = nodes_with_settings = range(NODES)
    speed = None  # a metric that the fixture has a limit on

    def numbers(self, job):
        return range(1, job.steps + 1)

    def steps(self, node, job=None, **fields):
        job = job or self.job
        return [self.step(job, number, **fields) for number in self.numbers(job) if node in self.nodes_with_steps]

    def text(self, node, job=None, **fields):
        return self.start(node, job) + "".join(self.steps(node, job, **fields))

    def config_changes(self, config, steps):
        return {"train_params": {**config["train_params"], "training_iterations": str(steps)}}


class Megatron(Trainer):
    name, fixture, folder, speed = "megatron-lm", "megatron-distributed", "megatron-logs", "throughput_per_gpu"
    figures_node = NODES - 1
    nodes_with_steps, nodes_with_settings = [NODES - 1], [0]

    def start(self, node, job=None):
        job = job or self.job
        arguments = {
            "global_batch_size": job.global_batch,
            "micro_batch_size": job.micro_batch,
            "pipeline_model_parallel_size": job.pp,
            "seq_length": job.sequence,
            "tensor_model_parallel_size": job.tp,
            "train_iters": job.steps,
            "world_size": job.gpus,
        }
        listed = "".join(f"  {name} {'.' * (47 - len(name))} {value}\n" for name, value in arguments.items())
        return torchrun_start(job) + listed * (node in self.nodes_with_settings)

    def step(self, job, number, loss=None, rated=True):
        return (
            f"{job.stamp(' [%Y-%m-%d %H:%M:%S]', number)} iteration {number:8}/{job.steps:8} |"
            f" elapsed time per iteration (ms): {1000.0 * job.step_seconds} |"
            f"{' throughput per GPU (TFLOP/s/GPU): 400.0 |' * rated} global batch size: {job.global_batch:5} |"
            f"{'' if loss == '' else f' lm loss: {loss or 12 - number / 100} |'} number of nan iterations:   0 |\n"
        )


class Primus(Megatron):
    name, image, folder = "primus", "rocm/primus:v25.9", "primus-logs"

    def step(self, job, number, **fields):
        prefix = job.stamp("[%Y%m%d %H:%M:%S]", number) + f"[rank-{job.gpus - 1}/{job.gpus}][DEBUG] :"
        return prefix + super().step(replace(job, began=None), number, **fields)


class TorchTitan(Trainer):
    name, fixture, folder, speed = "torchtitan", "torchtitan-distributed", "torchtitan-logs", "tokens_per_sec"

    def line(self, job, text, steps=0):
        return f"[rank0]:[titan] {job.stamp('%Y-%m-%d %H:%M:%S,000 ', steps)}- root - INFO - {text}\n"

    def numbers(self, job):
        return [1, *range(10, job.steps + 1, 10)]

    def start(self, node, job=None):
        job = job or self.job
        mesh = f"pp={job.pp}, dp_replicate=1, dp_shard={job.gpus // job.tp // job.pp}, cp=1, tp={job.tp}"
        settings = (
            f"local batch size {job.micro_batch}, global batch size {job.global_batch}, "
            f"sequence length {job.sequence}, total steps {job.steps}"
        )
        texts = (f"Building device mesh with parallelism: {mesh}", f"Trainer is initialized with {settings}")
        return torchrun_start(job) + "".join(self.line(job, text) for text in texts)

    def step(self, job, number, loss=None, rated=True):
        speed = f"  tps: {job.global_batch * job.sequence / job.gpus / job.step_seconds:,.0f}" * rated
        loss = "" if loss == "" else f"  loss: {loss or 12 - number / 100}"
        return self.line(job, f"step: {number:2}{loss}  memory: 61.20GiB(21.25%){speed}  mfu: 18.60%", number)


class MaxText(Trainer):
    name, fixture, folder, speed = "maxtext", "maxtext", "jaxmaxtext/llama3.1-8b", "tflops_per_sec_per_gpu"
    job = Job(global_batch=64)
    smoke_job = Job(steps=5, micro_batch=1, global_batch=32, sequence=2048)
    cell, smoke, log = "BS_2", "SMOKE", "training_node{}.log"

    def line(self, job, text, steps=0):
        return f"{job.stamp('I%m%d %H:%M:%S.000000 7 max_logging.py:1] ', steps)}{text}\n"

    def numbers(self, job):
        return range(job.steps)

    def start(self, node, job=None):
        job = job or self.job
        settings = {
            "global_batch_size_to_train_on": job.global_batch,
            "ici_pipeline_parallelism": job.pp,
            "ici_tensor_parallelism": job.tp,
            "max_target_length": job.sequence,
            "per_device_batch_size": float(job.micro_batch),
            "steps": job.steps,
        }
        texts = [f"Config param {name}: {value}" for name, value in settings.items()] + [f"Num_devices: {job.gpus}"]
        return "".join(self.line(job, text) for text in texts)

    def step(self, job, number, loss=None, rated=True):
        rates = ", TFLOP/s/device: 200.000, Tokens/s/device: 4000.000" * rated
        loss = "" if loss == "" else f", loss: {loss or format(12 - number / 100, '.3f')}"
        return self.line(job, f"completed step: {number}, seconds: {job.step_seconds:.3f}{rates}{loss}", number + 1)

    def config_changes(self, config, steps):
        settings = {**config["train_params"]["maxtext_config"], "steps": steps, "max_target_length": 8192}
        return {"train_params": {"maxtext_config": settings}}


TRAINERS = MEGATRON, PRIMUS, TORCHTITAN, MAXTEXT = Megatron(), Primus(), TorchTitan(), MaxText()


def with_each(*trainers):
    """Runs a test once for each trainer, or for those that are named, on a config and the logs of its good run."""

    def decorate(test):
        @functools.wraps(test)
        def run(self):
            for self.trainer in trainers or TRAINERS:
                with self.subTest(self.trainer.name):
                    for earlier in list(self.folder.iterdir()):
                        shutil.rmtree(earlier) if earlier.is_dir() else earlier.unlink()
                    self.config = self.configure()
                    self.good_run()
                    test(self, self.trainer)

        return run

    return decorate


class TrainerTest(CliTest):
    def configure(self, into="config", steps=20, **changes):
        path = self.fixture(self.trainer.fixture, into)
        config = json.loads(self.read(path))
        config["container"]["image"] = self.trainer.image or config["container"]["image"]
        return self.write(path, json.dumps({**config, **self.trainer.config_changes(config, steps), **changes}))

    def job_folder(self, smoke=False):
        return f"logs/{self.trainer.folder}/{self.trainer.smoke if smoke else self.trainer.cell}"

    def path(self, node, smoke=False):
        return f"{self.job_folder(smoke)}/out-node{node}/{self.trainer.log.format(node)}"

    def put(self, node, text, written=NOON, smoke=False):
        path = self.write(self.path(node, smoke), text)
        os.utime(self.folder / path, (written.replace(tzinfo=timezone.utc).timestamp(),) * 2)

    def remove(self, node):
        shutil.rmtree((self.folder / self.path(node)).parent)

    def run_of(self, texts, **options):
        shutil.rmtree(self.folder / "logs", ignore_errors=True)
        for node, text in enumerate(texts):
            self.put(node, text, **options)

    def good_run(self, job=None, written=NOON, **fields):
        self.run_of([self.trainer.text(node, job, **fields) for node in range(NODES)], written=written)

    def cell(self, *arguments, status=0):
        return self.json("gate", self.config, "--logs", "logs", *arguments, status=status)["cells"][0]

    def judged(self, reason, *arguments):
        """The cell, which must fail for that reason or one of those, or pass if it is None. The commands must agree."""
        cell = self.cell(*arguments, status=int(reason is not None))
        failure = cell.get("failure", {})
        self.assertIn(failure.get("reason"), reason if isinstance(reason, tuple) else (reason,), failure)
        limits = self.cvsconf("calibrate", self.config, "--logs", "logs", *arguments, status=int(reason is not None))
        self.assertEqual(bool(limits.stdout), reason is None)
        # Without the config, diagnose need not see what is wrong with a run that ended well.
        ended_badly = failure.get("reason") in ENDED_BADLY
        status = 0 if reason is None else 1 if ended_badly else (0, 1, 2)
        (run,) = self.json("diagnose", self.job_folder(), status=status)["runs"] or [None]
        if ended_badly:
            keys = ("reason", "cause", "node", "evidence")
            self.assertEqual({key: run["failure"][key] for key in keys}, {key: failure[key] for key in keys})
        return cell

    def assert_in_every_format(self, words, *arguments, status=0):
        for form in FORMATS:
            printed = self.cvsconf("gate", *arguments, "--logs", "logs", "--format", form, status=status).stdout
            self.assertIn(words, " ".join(printed.split()), form)
