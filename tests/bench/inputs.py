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
CHATTER = [
    "node0:41337:41500 [3] NCCL INFO Channel {0:02}/0 : 3[3] -> 4[4] via P2P/IPC comm 0x55d1c0a2 nRanks 08\n",
    "[Rank {0}] memory (MB) | allocated: 84470.69 | max allocated: 140046.63 | reserved: 171836.0\n",
    "INFO:megatron.core.datasets.gpt_dataset: loading the document index of GPU worker {0} from the cache\n",
]
PRIMUS_LINE = (
    "[\x1b[32m20260101 10:00:00\x1b[0m][\x1b[36mrank-0/8\x1b[0m]"
    "\x1b[1m[INFO] \x1b[0m\x1b[1m[-utils.py:42] : {}\x1b[0m\n"
)
LAST_WORDS = (
    "Traceback (most recent call last):\n"
    '  File "pretrain_gpt.py", line 300, in <module>\n'
    "torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error\n"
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

    def with_log(self, size: int) -> tuple[str, str]:
        """A config, and its log of about `size` bytes in which one line in a hundred is a step."""
        chatter = "".join(CHATTER[i % len(CHATTER)].format(i) for i in range(99))
        steps = size // (len(chatter) + len(STEP.format(1, 1, 1, 9500.0, 1.0)))
        log = self.folder / "megatron-logs" / CELL.replace("=", "_").replace(",", "_") / "out-node0" / "training.log"
        log.parent.mkdir(parents=True)
        with log.open("w") as file:
            for step in range(1, steps + 1):
                file.write(
                    chatter + STEP.format(step, steps, 128 * step, 9500 + step * 7919 % 1000 / 10, 12 - step / steps)
                )
        return self.with_cells("log", [CELL], {"training_iterations": str(steps)}), str(log)

    def with_nodes(self, count: int, coloured: bool, failed: bool) -> tuple[str, str]:
        """A config, and a folder with a log of 1 MiB for each node. In a failed run each ends in a traceback."""
        lines = [CHATTER[i % len(CHATTER)].format(i) for i in range(99)]
        chatter = "".join(PRIMUS_LINE.format(line.rstrip()) if coloured else line for line in lines)
        steps = "".join(STEP.format(step, 20, 128 * step, 9500.0, 12 - step / 20) for step in range(1, 21))
        text = chatter * (2**20 // len(chatter))
        job = self.folder / "nodes" / "megatron-logs" / CELL.replace("=", "_").replace(",", "_")
        logs = [job / f"out-node{node}" / "training.log" for node in range(count)]
        for log in logs:
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(text + (steps if log == logs[-1] else "") + (LAST_WORDS if failed else ""))
        return self.with_cells("nodes", [CELL], {}), str(job)
