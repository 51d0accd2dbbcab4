"""Configs with made-up training logs beside them, for the tests of gate and calibrate."""

import json

from harness import CliTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"
OTHER_CELL = "MBS=1,GBS=64,PRECISION=FP8"
THRESHOLDS = "mi325x_threshold.json"
TOKENS_PER_STEP = 128 * 8192
TIME = "elapsed time per iteration (ms)"
TFLOPS = "throughput per GPU (TFLOP/s/GPU)"
COMPUTE = "compute per GPU (TFLOP/s/GPU)"
TOKENS = "tokens per GPU (tokens/s/GPU)"
LOSS = "lm loss"
QUIET = "started\n"  # all that a node without steps has to say


def step(number, changes=None, total=20):
    """A step line; None in `changes` drops a field. Step 1 is slow, and the rest speed up from 1200 ms to 1020."""
    fields = {
        "consumed samples": 128 * number,
        TIME: 5000.0 if number == 1 else 1220.0 - 10 * number,
        TFLOPS: 100.0 if number == 1 else 400.0 + number,
        LOSS: f"{12 - number / 4:E}",
        "loss scale": 1.0,
        "grad norm": float(number),
        "number of skipped iterations": 0,
        "number of nan iterations": 0,
        **(changes or {}),
    }
    text = "".join(f" {label}: {value} |" for label, value in fields.items() if value is not None)
    return f" [2026-05-11 03:09:43] iteration {number:8}/{total:8} |{text}\n"


def steps(changes=lambda number: None, first=1, total=20):
    return "".join(step(number, changes(number), total) for number in range(first, total + 1))


def log_path(name=CELL, node=0, primus=False):
    folder = name.replace("=", "_").replace(",", "_")
    return f"logs/{'primus' if primus else 'megatron'}-logs/{folder}/out-node{node}/training.log"


class RunTest(CliTest):
    def setUp(self):
        super().setUp()
        self.configure()

    def configure(self, base="megatron-single", primus=False, **changes):
        self.primus = primus
        self.config = self.fixture(base, **changes)
        if primus:
            self.replace(self.config, "rocm/megatron-lm", "rocm/primus")

    def configure_two_cells(self):
        self.configure(sweep={"combinations": {OTHER_CELL: {}, CELL: {}}, "runs": [CELL, OTHER_CELL]})
        self.write(THRESHOLDS, json.dumps({OTHER_CELL: {}, CELL: {}}))

    def limits(self, **specs):
        self.write(THRESHOLDS, json.dumps({CELL: {f"training.{name}": spec for name, spec in specs.items()}}))

    def log(self, text, name=CELL, node=0):
        return self.write(log_path(name, node, self.primus), text)

    def last_log(self, text, nodes):
        for node in range(nodes - 1):
            self.log(QUIET, node=node)
        return self.log(text, node=nodes - 1)

    def gate(self, *arguments, status=0):
        return self.json("gate", self.config, "--logs", "logs", *arguments, status=status)

    def cell(self, text, status=0):
        self.log(text)
        return self.gate(status=status)["cells"][0]
