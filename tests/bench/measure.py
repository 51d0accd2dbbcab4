"""Timing and memory of whole commands."""

import json
import shlex
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 5


@dataclass
class Result:
    seconds: float
    mebibytes: float


def peak_memory(command: list[str], folder: Path, status: int) -> float:
    """Also checks the exit status, so that a command which gives up early is not taken for a fast one."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={report.name}", *command]
        done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode != status:
            raise SystemExit(f"{shlex.join(command[:4])} ended with {done.returncode}: {done.stderr[:400]!r}")
        return int(report.read()) / 1024


def time_runs(command: list[str], folder: Path, runs: int, output: str) -> list[float]:
    with tempfile.NamedTemporaryFile("r") as report:
        flags = [
            "-N",
            "--ignore-failure",
            "--warmup=1",
            f"--runs={runs}",
            f"--output={output}",
            f"--export-json={report.name}",
        ]
        subprocess.run(["hyperfine", *flags, shlex.join(command)], cwd=folder, capture_output=True, check=True)
        return [float(seconds) for seconds in json.load(report)["results"][0]["times"]]


def compare(
    commands: dict[str, list[str]],
    folder: Path,
    seconds: float,
    status: int | dict[str, int] = 0,
    output: str = "null",
    rounds: int = ROUNDS,
) -> dict[str, Result]:
    """The median time of each command, over about `seconds` of runs. They take turns, so that drift hits all alike."""
    runs = {
        name: max(1, int(seconds / rounds / time_runs(command, folder, 1, output)[0]))
        for name, command in commands.items()
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name] += time_runs(command, folder, runs[name], output)
    statuses = status if isinstance(status, dict) else dict.fromkeys(commands, status)
    return {
        name: Result(statistics.median(times[name]), peak_memory(command, folder, statuses[name]))
        for name, command in commands.items()
    }


def milliseconds(result: Result) -> str:
    return f"{result.seconds * 1000:,.{2 if result.seconds < 0.01 else 0}f} ms"


def show(title: str, results: dict[str, Result]) -> None:
    """Prints a Markdown table of the results, each with its ratio to the first."""
    first = next(iter(results.values()))
    print(f"\n| {title} | Time | Memory |\n|---|---|---|")
    for name, result in results.items():
        ratio = "" if result is first else f" ({result.seconds / first.seconds:.2f}x)"
        print(f"| {name} | {milliseconds(result)}{ratio} | {result.mebibytes:.1f} MiB |", flush=True)


def show_growth(name: str, small: Result, large: Result) -> None:
    cells = [f"{milliseconds(result)}, {result.mebibytes:.1f} MiB" for result in (small, large)]
    ratios = f"{large.seconds / small.seconds:.1f}x | {large.mebibytes / small.mebibytes:.1f}x"
    print(f"| {name} | {' | '.join(cells)} | {ratios} |", flush=True)
