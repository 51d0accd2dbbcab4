"""`gate` and `diagnose` on made-up logs of each trainer, beside cat and ripgrep."""

import json
import os
import random
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import compare, show

ROOT = Path(__file__).resolve().parents[2]
MIB = 2**20
WORDS = (
    "attention batch buffer cache checkpoint communication data distributed error_injection expert fused gradient "
    "hidden init layer loss memory model norm optimizer overlap parallel pipeline process rank router sequence "
    "size tensor timeout token warmup"
).split()
LAST_WORDS = (
    b"Traceback (most recent call last):\n"
    b'  File "train.py", line 300, in <module>\n'
    b"torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error\n"
)


def name(dice: random.Random) -> str:
    return "_".join(dice.sample(WORDS, 3))


def noise(dice: random.Random) -> str:
    """A line of RCCL's, a setting, a warning, a timer, a progress bar or a very long line."""
    n, address = dice.randrange(64), f"0x7f{dice.getrandbits(40):010x}"
    nccl = f"node{n}:41337:{41500 + n} [{n % 8}] NCCL INFO"
    kinds: list[tuple[float, Callable[[], str]]] = [
        (30, lambda: f"{nccl} Channel {n:02}/0 : 3[65000] -> 4[85000] via P2P/IPC comm {address} nRanks 8192"),
        (10, lambda: f"{nccl} AllReduce: opCount {n:x} sendbuff {address} count 4194304 datatype 9 op 0 root 0"),
        (5, lambda: f"{nccl} NET/IB : Using [0]bnxt_re{n % 8}:1/RoCE [RO]; OOB eno1:10.0.0.{n}<0>"),
        (20, lambda: f"  {name(dice) + ' ':.<48} {dice.choice(('None', 'False', '0.1', '4096'))}"),
        (10, lambda: f"/opt/venv/lib/torch/distributed/{name(dice)}.py:{n}: UserWarning: {name(dice)} is deprecated"),
        (10, lambda: f"[Rank {n}] memory (MB) | allocated: 84470.69 | max allocated: 140046.63 | reserved: 171836.0"),
        (10, lambda: f"    {name(dice).replace('_', '-') + ' ':.<48}: ({dice.random() * 900:.2f}, 985.89)"),
        (1, lambda: "".join(f"\rLoading: {i:3}%|{'█' * (i // 10):10}| [00:{n:02}, 9.1it/s]" for i in range(0, 101, 5))),
        (0.2, lambda: "Namespace(" + ", ".join(f"{name(dice)}={i}" for i in range(300)) + ")"),
    ]
    return dice.choices(kinds, [weight for weight, _ in kinds])[0][1]()


def megatron_step(step: int, steps: int) -> str:
    return (
        f" [2026-01-01 10:00:00] iteration {step:8}/{steps:8} | consumed samples: {128 * step:12} | "
        f"elapsed time per iteration (ms): {9500 + step * 7919 % 1000 / 10:.1f} | mem usages: 0.7712 | "
        "throughput per GPU (TFLOP/s/GPU): 707.5 | learning rate: 1.000000E-04 | global batch size:   128 | "
        f"lm loss: {12 - step / steps:.6E} | loss scale: 1.0 | grad norm: 4.290 | "
        "number of skipped iterations:   0 | number of nan iterations:   0 |"
    )


def titan_step(step: int, steps: int) -> str:
    return (
        f"\x1b[31mstep: {step:2}  \x1b[32mloss: {12 - step / steps:8.5f}  \x1b[38;2;180;60;0mgrad_norm:  2.7500  "
        "\x1b[38;2;54;234;195mmemory: 69.10GiB(24.81%)  \x1b[34mtps: 10,437  \x1b[36mtflops: 879.36  "
        "\x1b[35mmfu: 39.08%\x1b[39m"
    )


def maxtext_step(step: int, steps: int) -> str:
    return (
        f"completed step: {step - 1}, seconds: 4.000, TFLOP/s/device: 200.000, Tokens/s/device: 4000.000, "
        f"total_weights: 524288, loss: {12 - step / steps:.3f}"
    )


@dataclass(frozen=True)
class Trainer:
    title: str
    fixture: str
    log: str  # with a place for the node's number
    line: str  # with a place for its text
    step: Callable[[int, int], str]
    steps_on_every_node: bool = False
    image: str = ""

    def text(self, blocks: int, with_steps: bool = True, noisy_lines: int = 99) -> bytes:
        """Each block is some noise and a step."""
        dice = random.Random(1)
        fill = ["".join(self.line.format(noise(dice)) for _ in range(noisy_lines)).encode() for _ in range(64)]
        steps = (self.line.format(self.step(i + 1, blocks)).encode() * with_steps for i in range(blocks))
        return b"".join(part for i, step in enumerate(steps) for part in (fill[i % len(fill)], step))

    def write(self, folder: Path, nodes: int, size: int, noisy_lines: int = 99, failed: bool = False) -> list[str]:
        """Writes a config and a log of about `size` bytes for each node. Returns the logs."""
        steps = size * 64 // len(self.text(64, noisy_lines=noisy_lines)) // 10 * 10
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(ROOT / "tests/fixtures" / self.fixture, folder)
        source = next(path for path in folder.iterdir() if "threshold" not in path.name)
        config = json.loads(source.read_text())
        config["container"]["image"] = self.image or config["container"]["image"]
        settings = config["train_params"]
        if "maxtext_config" in settings:
            settings["maxtext_config"]["steps"] = steps
        else:
            settings["training_iterations"] = str(steps)
        (folder / "run_distributed.json").write_text(json.dumps(config))
        last = self.text(steps, True, noisy_lines) + LAST_WORDS * failed
        other = last
        if nodes > 1 and not self.steps_on_every_node:
            other = self.text(steps, False, noisy_lines) + LAST_WORDS * failed
        logs = [f"logs/{self.log.format(node)}" for node in range(nodes)]
        for log in logs:
            (folder / log).parent.mkdir(parents=True)
            (folder / log).write_bytes(last if log == logs[-1] else other)
        return logs


CELL_LOG = "MBS_2_GBS_128_PRECISION_BF16/out-node{0}/training.log"
MEGATRON = Trainer("Megatron-LM", "megatron-distributed", f"megatron-logs/{CELL_LOG}", "{}\n", megatron_step)
PRIMUS = Trainer(
    "Primus, in colour",
    "megatron-distributed",
    f"primus-logs/{CELL_LOG}",
    "[\x1b[32m20260101 10:00:00\x1b[0m][\x1b[36mrank-7/8192\x1b[0m]\x1b[1m[INFO]     \x1b[0m"
    "\x1b[1m[------utils.py:42] : {}\x1b[0m\n",
    megatron_step,
    image="rocm/primus:v25.9",
)
TORCHTITAN = Trainer(
    "TorchTitan",
    "torchtitan-distributed",
    f"torchtitan-logs/{CELL_LOG}",
    "[rank0]:[titan] 2026-01-01 10:00:00,915 - root - INFO - {}\n",
    titan_step,
    steps_on_every_node=True,
)
MAXTEXT = Trainer(
    "MaxText",
    "maxtext",
    "jaxmaxtext/llama3.1-8b/BS_2/out-node{0}/training_node{0}.log",
    "I0101 10:00:00.123456 140213 max_logging.py:31] {}\n",
    maxtext_step,
    steps_on_every_node=True,
)


def searched_texts() -> list[str]:
    """The texts in the table of causes, which has nearly all the error texts too."""
    table = (ROOT / "src/runs/read/texts.c").read_text()
    string = r'"(?:[^"\\]|\\.)+"'
    rows = re.findall(rf"STRINGS\(((?:\s*{string},?)+)", table) + re.findall(rf"{{({string}), {string}}}", table)
    texts = [json.loads(text) for row in rows for text in re.findall(string, row)]
    if not texts:
        raise SystemExit("found no text in the table of causes")
    return texts


def ripgrep() -> dict[str, list[str]]:
    program = shutil.which(os.environ.get("RIPGREP", "rg"))
    if not program:
        print("ripgrep: absent")
        return {}
    command = [program, "--no-config", "--no-ignore", "-cF", *(f"-e{text}" for text in searched_texts()), "logs"]
    return {"ripgrep": command, "ripgrep -j1": [*command, "-j1"]}


def side_by_side(binary: str, folder: Path, title: str, peers: dict[str, list[str]], failed: bool = False) -> None:
    gate = [binary, "gate", "run_distributed.json", "--logs=logs"]
    ours = {"gate": gate, "diagnose": [binary, "diagnose", "logs"]}
    if "ripgrep -j1" in peers:
        ours["gate --threads=1"] = [*gate, "--threads=1"]
    # ripgrep ends with 0 if it finds a text, and cvsconf if it finds none.
    statuses = {key: int(key != "cat" and not failed) for key in peers} | dict.fromkeys(ours, int(failed))
    show(title, compare(peers | ours, folder, 0.5, statuses, rounds=1))


def nodes(binary: str, folder: Path) -> None:
    """The last run has only steps. cvsconf parses each of them, and ripgrep is given no text of theirs."""
    runs = [
        (MEGATRON, MIB, 99, ""),
        (PRIMUS, MIB // 2, 99, ", failed"),
        (TORCHTITAN, MIB // 2, 99, ""),
        (MAXTEXT, MIB // 2, 99, ""),
        (TORCHTITAN, MIB // 8, 0, ", only steps"),
    ]
    peers = ripgrep()
    for trainer, size, noisy_lines, remark in runs:
        failed = trainer is PRIMUS
        logs = trainer.write(folder, 1024, size, noisy_lines, failed)
        title = f"1,024 logs of {size // 1024:,} KiB: {trainer.title}{remark}"
        side_by_side(binary, folder, title, peers | {"cat": ["cat", *logs]}, failed)
        peers.pop("ripgrep -j1", None)  # it is slow, and once is enough
    shutil.rmtree(folder)


def one_log(binary: str, folder: Path) -> None:
    logs = MEGATRON.write(folder, 1, 1024 * MIB)
    side_by_side(binary, folder, "A log of 1 GiB", {"cat": ["cat", *logs]})
    shutil.rmtree(folder)


def many_runs(binary: str, folder: Path) -> None:
    texts = [trainer.text(40, noisy_lines=1) for trainer in (MEGATRON, PRIMUS, TORCHTITAN, MAXTEXT)]
    logs = [f"{number}.out" for number in range(10_000)]
    folder.mkdir()
    for number, log in enumerate(logs):
        (folder / log).write_bytes(texts[number % len(texts)] + LAST_WORDS * (number % 3 == 0))
    commands = {"cat": ["cat", *logs], "diagnose": [binary, "diagnose", "."]}
    show("10,000 runs of 40 steps", compare(commands, folder, 0.5, {"cat": 0, "diagnose": 1}, rounds=1))
    shutil.rmtree(folder)
