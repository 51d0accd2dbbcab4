"""What the tests of `edit` share."""

import json

from harness import CliTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"
THRESHOLDS = "mi325x_threshold.json"
STEP_TIME = "training.elapsed_time_per_iteration"


def key(batch, micro=2, precision="BF16"):
    return f"MBS={micro},GBS={batch},PRECISION={precision}"


class EditTest(CliTest):
    def load(self, path):
        return json.loads(self.read(path))

    def save(self, path, value):
        return self.write(path, json.dumps(value, indent=2))

    def state(self):
        return {path: self.read(path) for path in self.files()}

    def refused_whole(self, *arguments, saying):
        before = self.state()
        self.refused("edit", *arguments, saying=saying)
        self.assertEqual(self.state(), before)

    def torchtitan(self, cells=None, into=".", **params):
        """A distributed config with these cells. A parameter that is None is left to its default."""
        path = self.fixture("torchtitan-distributed", into)
        config, cells = self.load(path), cells or {CELL: {}}
        config["sweep"] = {"combinations": {cell: {"name": "a", **cells[cell]} for cell in cells}, "runs": list(cells)}
        config["train_params"] = {k: v for k, v in {**config["train_params"], **params}.items() if v is not None}
        limits = {"training.tokens_per_sec": {"kind": "min", "value": 40}}
        self.save(f"{into}/{config['threshold_json']}", dict.fromkeys(cells, limits))
        return self.save(path, config)

    def megatron(self, cells=None, limits=None, into=".", **params):
        """A distributed config with these cells, each with these limits."""
        path = self.fixture("megatron-distributed", into)
        config, cells = self.load(path), cells or {CELL: {}}
        config["sweep"] = {"combinations": cells, "runs": list(cells)}
        config["train_params"].update(params)
        limits = limits or {"training.throughput_per_gpu": {"kind": "min", "value": 100}}
        self.save(f"{into}/{THRESHOLDS}", {cell: limits for cell in cells})
        return self.save(path, config)
