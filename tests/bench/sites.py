"""The commands that work on a whole site, on a tenth of the configs and on all."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from inputs import CELL, SITE, STEP, Sample

OLDER = Path(__file__).resolve().parents[1] / "data/older"
FORMATS = ("text", "json", "junit", "markdown", "html")


def write_site(sample: Sample, count: int) -> None:
    """Configs that each have a threshold file and the logs of a good run."""
    config = json.loads(sample.text)
    (sample.folder / "site").mkdir()
    steps = "".join(STEP.format(step, 20, 128 * step, 9500.0, 12 - step / 20) for step in range(1, 21))
    for i in range(count):
        logs = sample.folder / "site-logs" / str(i)
        config["threshold_json"] = f"{i}_threshold.json"
        config["paths"]["log_dir"] = str(logs)
        (sample.folder / "site" / f"{i}_distributed.json").write_text(json.dumps(config, indent=2))
        (sample.folder / "site" / f"{i}_threshold.json").write_text(sample.thresholds_text)
        for cell in (CELL, CELL.replace("BF16", "FP8")):
            node = logs / "megatron-logs" / cell.replace("=", "_").replace(",", "_") / "out-node0"
            node.mkdir(parents=True, exist_ok=True)
            (node / "training.log").write_text(steps)


def write_broken_site(sample: Sample, count: int) -> None:
    write_site(sample, count)
    for path in (sample.folder / "site").glob("*_distributed.json"):
        path.write_text(path.read_text().removesuffix("\n}") + ",\n}")


def write_older_site(sample: Sample, count: int) -> None:
    config, limits = (OLDER / "megatron_lab_distributed.json").read_text(), (OLDER / "lab_limits.json").read_text()
    (sample.folder / "site").mkdir()
    for i in range(count):
        (sample.folder / "site" / f"megatron_{i}_distributed.json").write_text(config.replace("lab_", f"{i}_"))
        (sample.folder / "site" / f"{i}_limits.json").write_text(limits)


def write_values(sample: Sample, count: int) -> None:
    values = {**SITE, **{f"container.env.VARIABLE_{i}": str(i) for i in range(count)}}
    (sample.folder / "site").mkdir()
    (sample.folder / "site/values.json").write_text(json.dumps(values))


# What writes the input, and how much of it. Then each command with its exit status; those that write come last.
INPUTS: list[tuple[Callable[[Sample, int], None], int, list[tuple[str, int]]]] = [
    (
        write_site,
        2000,
        [
            *((f"gate site --nodes=1 --format={name}", 0) for name in FORMATS),
            ("gate site --nodes=1 --logs=site", 1),
            ("gate site --nodes=1 --baseline=site-logs", 0),
            ("edit site --nodes=4 --diff", 0),
            ("edit site --set=container.env.NCCL_DEBUG=INFO --diff", 0),
            ("calibrate site --nodes=1 --in-place", 0),
            ("edit site --nodes=4", 0),
        ],
    ),
    (write_broken_site, 2000, [("validate site --fix", 0)]),
    (write_older_site, 3000, [("migrate site --output=site/new", 0)]),
    (write_values, 10_000, [("copy --all --values=site/values.json --output=site/new", 0)]),
]


def run_once(command: list[str], folder: Path, status: int) -> tuple[float, float, float]:
    """The seconds, those of the processor, and the MiB. A command that writes has nothing to do a second time."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "--quiet", "--format=%e %U %S %M", f"--output={report.name}", *command]
        done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode != status:
            raise SystemExit(f"{' '.join(command)} ended with {done.returncode}: {done.stderr[:400]!r}")
        seconds, user, system, kibibytes = map(float, report.read().split())
    return seconds, user + system, kibibytes / 1024


def sites(binary: str, sample: Sample) -> None:
    print("\n| Command | Configs or values | Time | Processor | Times that of a tenth | Memory |")
    print("|---|---|---|---|---|---|")
    for write, most, commands in INPUTS:
        results = []
        for count in (most // 10, most):
            write(sample, count)
            results.append([run_once([binary, *line.split()], sample.folder, status) for line, status in commands])
            shutil.rmtree(sample.folder / "site")
        for (line, _), (_, of_tenth, _), (seconds, busy, memory) in zip(commands, *results):
            cells = f"{seconds:.2f} s | {busy:.2f} s | {busy / max(of_tenth, 0.01):.0f}x | {memory:.0f} MiB"
            print(f"| `{line}` | {most:,} | {cells} |", flush=True)
