"""The files that the benchmark works on."""

import json
import subprocess
from pathlib import Path
from typing import Any

TEMPLATE = "mi3xx_megatron_llama-3.1-8b_distributed"
SITE = {
    "container.image": "rocm/megatron-lm:v25.9",
    "container.env.MASTER_ADDR": "10.0.0.1",
    "container.env.NCCL_IB_HCA": "bnxt_re0,bnxt_re1,bnxt_re2,bnxt_re3",
    "container.env.NCCL_SOCKET_IFNAME": "eno1",
    "container.env.GLOO_SOCKET_IFNAME": "eno1",
    "container.env.NCCL_IB_GID_INDEX": "3",
    "container.env.NCCL_DEBUG": "WARN",
    "train_params.training_iterations": "20",
}
CELL = "MBS=4,GBS=128,PRECISION=BF16"
STEP = (
    " [2026-01-01 10:00:00] iteration {0:8}/{1:8} | consumed samples: {2:12} | "
    "elapsed time per iteration (ms): {3:.1f} | mem usages: 0.7712 | throughput per GPU (TFLOP/s/GPU): 707.5 | "
    "learning rate: 1.000000E-04 | global batch size:   128 | lm loss: {4:.6E} | loss scale: 1.0 | "
    "grad norm: 4.290 | number of skipped iterations:   0 | number of nan iterations:   0 |\n"
)


class Sample:
    """A filled template with its threshold file."""

    def __init__(self, binary: str, folder: Path) -> None:
        values = [f"--set={key}={value}" for key, value in SITE.items()]
        subprocess.run([binary, "copy", TEMPLATE, "--gpu=MI325X", *values], cwd=folder, capture_output=True, check=True)
        self.folder = folder
        self.text = (folder / f"{TEMPLATE}.json").read_text()
        self.thresholds_name = json.loads(self.text)["threshold_json"]
        self.thresholds_text = (folder / self.thresholds_name).read_text()

    def write(self, name: str, text: str = "", thresholds: str = "") -> tuple[str, str]:
        names = f"{name}_distributed.json", f"{name}_threshold.json"
        (self.folder / names[0]).write_text((text or self.text).replace(self.thresholds_name, names[1]))
        (self.folder / names[1]).write_text(thresholds or self.thresholds_text)
        return names

    def with_cells(self, name: str, keys: list[str], body: dict[str, Any]) -> str:
        config = json.loads(self.text)
        config["sweep"] = {"combinations": dict.fromkeys(keys, body), "runs": keys}
        thresholds = dict.fromkeys(keys, {"training.throughput_per_gpu": {"kind": "min", "value": 100}})
        return self.write(name, json.dumps(config), json.dumps(thresholds))[0]

    def with_many(self, kind: str, count: int) -> str:
        """A config with so many cells, variables (keys) or wrongly typed variables (faults)."""
        if kind == "cells":
            return self.with_cells(
                f"cells{count}", [f"MBS=1,GBS={16 * (i + 1)},PRECISION=BF16" for i in range(count)], {}
            )
        config = json.loads(self.text)
        config["container"]["env"].update({f"VARIABLE_{i}": "1" if kind == "keys" else 1 for i in range(count)})
        return self.write(f"{kind}{count}", json.dumps(config, indent=2))[0]
