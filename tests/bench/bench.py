"""bench.py BINARY [PART...]: cvsconf beside other tools, on the same files and in one run."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import growth
import loads
import logs
from inputs import Sample
from measure import compare, show, show_growth
from sites import sites


def answers(command: list[str]) -> bool:
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True, check=False).returncode == 0


def peers(configs: list[str], files: list[str]) -> dict[str, list[str]]:
    """The schema validators get the configs alone, which is less work than cvsconf does."""
    native = os.environ.get("SOURCEMETA_JSONSCHEMA", "jsonschema")
    python = [sys.executable, "-m", "jsonschema"]
    known = {
        "jq empty": (["jq", "--version"], ["jq", "empty", *files]),
        "Sourcemeta jsonschema": ([native, "metaschema", "schema.json"], [native, "validate", "schema.json", *configs]),
        "python3-jsonschema": ([*python, "--version"], [*python, *(f"-i{name}" for name in configs), "schema.json"]),
    }
    present = {name: command for name, (probe, command) in known.items() if answers(probe)}
    for name in sorted(known.keys() - present.keys()):
        print(f"{name}: absent")
    return present


def validate(binary: str, sample: Sample, count: int) -> None:
    pairs = [sample.write(f"site{i}") for i in range(count)]
    configs = [config for config, _ in pairs]
    files = [name for pair in pairs for name in pair]
    commands = {"cat": ["cat", *files], "cvsconf": [binary, "validate", "--strict", *configs], **peers(configs, files)}
    show(f"{count:,} of a config with its threshold file", compare(commands, sample.folder, 3))


def scale(binary: str, sample: Sample, inputs: list[tuple[str, int, growth.Maker]]) -> None:
    print("\n| Input | Small | Large | Time | Memory |\n|---|---|---|---|---|")
    for name, most, make in inputs:
        results = []
        for count in (most // 10, most):
            arguments = make(sample, count)
            folder = sample.folder / arguments.pop(0) if "--changed" in arguments else sample.folder
            # Some have faults, but each must be read: status 2 would be a refusal.
            status = subprocess.run([binary, *arguments], cwd=folder, capture_output=True, check=False).returncode
            results.append(compare({name: [binary, *arguments]}, folder, 0.5, min(abs(status), 1), rounds=2)[name])
        show_growth(f"{most // 10:,} and {most:,} {name}", *results)


def cells(binary: str, sample: Sample) -> None:
    """With --diff, so that each round starts from the same files."""
    commands = {}
    for count in (100, 1000):
        keys = [f"MBS=1,GBS={16 * (i + 1)},PRECISION=BF16" for i in range(count + 1)]
        few, many = sample.with_cells(f"few{count}", keys[:1], {}), sample.with_cells(f"many{count}", keys, {})
        commands[f"add {count:,}"] = [binary, "edit", "--diff", few, *(f"--add-cell={key}" for key in keys[1:])]
        commands[f"remove {count:,}"] = [binary, "edit", "--diff", many, *(f"--remove-cell={key}" for key in keys[1:])]
    show("Adding and removing cells", compare(commands, sample.folder, 2))


def mesh(binary: str, sample: Sample) -> None:
    meshes = {"104,856 ranks": "data=13107,expert=8", "1,048,576 ranks": "data=131072,expert=8"}
    commands = {name: [binary, "mesh", axes, "--group=data", "--format=json"] for name, axes in meshes.items()}
    show("A mesh as JSON", compare(commands, sample.folder, 1))
    for name, command in commands.items():
        print(f"  {name} print {len(subprocess.run(command, capture_output=True, check=True).stdout) / 2**20:.1f} MiB")


def main(binary: str, wanted: list[str]) -> None:
    parts: dict[str, Callable[[Sample], None]] = {
        "one": lambda sample: validate(binary, sample, 1),
        "many": lambda sample: validate(binary, sample, 1000),
        "suites": lambda sample: loads.suites(binary, sample, 1),
        "sites": lambda sample: loads.suites(binary, sample, 1000),
        "commands": lambda sample: loads.small_commands(binary, sample),
        "api": lambda sample: loads.api(binary, sample),
        "scale": lambda sample: scale(binary, sample, growth.IN_A_FILE),
        "folders": lambda sample: scale(binary, sample, growth.IN_A_FOLDER),
        "whole": lambda sample: sites(binary, sample),
        "cells": lambda sample: cells(binary, sample),
        "mesh": lambda sample: mesh(binary, sample),
        "log": lambda sample: logs.one_log(binary, sample.folder / "log"),
        "nodes": lambda sample: logs.nodes(binary, sample.folder / "nodes"),
        "runs": lambda sample: logs.many_runs(binary, sample.folder / "slurm"),
    }
    if not set(wanted) <= parts.keys():
        raise SystemExit(f"the parts are: {' '.join(parts)}")
    os.environ.pop("CLUSTER_FILE", None)
    for name in wanted or parts:
        # edit reads the files of a config's folder and of its parent, so no part may see another's.
        with tempfile.TemporaryDirectory() as parent:
            folder = Path(parent) / name
            folder.mkdir()
            os.chdir(folder)
            Path("schema.json").write_bytes(subprocess.check_output([binary, "schema", "megatron"]))
            parts[name](Sample(binary, folder))


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
