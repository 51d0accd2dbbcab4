"""Inputs that could take quadratic time or much memory. Each function writes one, and gives the arguments for it."""

import json
from collections.abc import Callable
from typing import Any

from collisions import colliding_keys
from inputs import CELL, Sample


def with_text(sample: Sample, name: str, text: str) -> list[str]:
    """`text` becomes a comment, which no rule reads."""
    return ["validate", sample.write(name, '{"_data": ' + text + "," + sample.text.lstrip()[1:])[0]]


def in_hash(sample: Sample, count: int) -> list[str]:
    members = ",".join(f"{json.dumps(key)}:0" for key in colliding_keys(count))
    return ["validate", sample.write(f"hash{count}", "{" + members + "," + sample.text.lstrip()[1:])[0]]


def with_volumes(sample: Sample, count: int) -> list[str]:
    config = json.loads(sample.text)
    config["container"]["runtime"]["args"]["volumes"] += [f"/data/{i}:/data/{i}" for i in range(count)]
    return ["validate", sample.write(f"volumes{count}", json.dumps(config))[0]]


def with_hosts(sample: Sample, count: int) -> list[str]:
    hosts: dict[str, Any] = {f"node{i}": {"vpc_ip": f"node{i}"} for i in range(count)}
    name = f"hosts{count}.json"
    (sample.folder / name).write_text(json.dumps({"username": "a", "priv_key_file": "/a", "node_dict": hosts}))
    return ["validate", sample.write("hosts")[0], f"--cluster_file={name}"]


def folder_of(sample: Sample, kind: str, count: int) -> str:
    """Configs with a threshold file each; or, for the kind "unnamed", with one that they do not name."""
    name = f"{kind}{count}"
    (sample.folder / name).mkdir()
    config = json.loads(sample.text)
    config["sweep"] = {"combinations": {CELL: {}}, "runs": [CELL]}
    for i in range(count):
        thresholds = "all_threshold.json" if kind == "unnamed" else f"{i}_threshold.json"
        config["threshold_json"] = "" if kind == "unnamed" else thresholds
        config["paths"]["log_dir"] = str(sample.folder / "runs" / name / str(i))
        text = json.dumps(config)
        (sample.folder / name / f"{i}_distributed.json").write_text(text[:-1] + ",}" if kind == "comma" else text)
        (sample.folder / name / thresholds).write_text(json.dumps({CELL: {}}))
    return name


def changed(sample: Sample, count: int) -> list[str]:
    """It searches the current folder, so the command must run in the one that is named first."""
    return [
        folder_of(sample, "changed", count),
        "validate",
        "--changed",
        *(f"{i}_threshold.json" for i in range(count)),
    ]


Maker = Callable[[Sample, int], list[str]]

# What there is much of, how much in the larger input, and what writes it.
IN_A_FILE: list[tuple[str, int, Maker]] = [
    ("cells", 100_000, lambda sample, n: ["validate", sample.with_many("cells", n)]),
    ("variables", 100_000, lambda sample, n: ["validate", sample.with_many("keys", n)]),
    ("faults", 100_000, lambda sample, n: ["validate", sample.with_many("faults", n)]),
    ("volumes", 100_000, with_volumes),
    ("hosts", 100_000, with_hosts),
    ("single-quoted strings on one line", 20_000, lambda sample, n: with_text(sample, f"q{n}", str(["text"] * n))),
    ("keys that collide in the quick hash", 200_000, in_hash),
    ("`#` lines", 7_500_000, lambda sample, n: with_text(sample, f"lines{n}", "#\n" * n + "0")),
    ("times `0,`", 7_500_000, lambda sample, n: with_text(sample, f"zeros{n}", "[" + "0," * n + "0]")),
]
IN_A_FOLDER: list[tuple[str, int, Maker]] = [
    ("configs with an empty `threshold_json`", 3000, lambda sample, n: ["validate", folder_of(sample, "unnamed", n)]),
    ("threshold files, with `--changed`", 3000, changed),
    ("configs, with `validate --diff`", 3000, lambda sample, n: ["validate", "--diff", folder_of(sample, "comma", n)]),
]
