"""The steps that a `%` line of a transcript can name. Each takes the case's folder and the line's words."""

import json
import re
import shutil
import sys
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "cli"))

from harness import SITE_VALUES  # noqa: E402
from trainers import NODES, TRAINERS  # noqa: E402

FILE_TIME = datetime(2026, 5, 11, 12, 30, tzinfo=timezone.utc).timestamp()
BY_NAME = {trainer.name: trainer for trainer in TRAINERS}


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")


def use(folder, name, into="."):
    """use NAME [FOLDER]: copies a folder of tests/fixtures or tests/data."""
    source = TESTS / "fixtures" / name
    source = source if source.exists() else TESTS / "data" / name
    shutil.copytree(source, folder / into, dirs_exist_ok=True, copy_function=shutil.copyfile)


def config(folder, name, into="."):
    """config TRAINER [FOLDER]: job.json, which is valid on four nodes, and its threshold file."""
    trainer = BY_NAME[name]
    use(folder, trainer.fixture, into)
    (path,) = (folder / into).glob("llama*.json")
    document = json.loads(path.read_text())
    document["container"]["image"] = trainer.image or document["container"]["image"]
    document["paths"]["log_dir"] += "" if into == "." else f"/{Path(into).name}"
    if name != "maxtext":
        document["smoke"] = {"global_batch_size": "32"}
    save(path.with_name("job.json"), {**document, **trainer.config_changes(document, trainer.job.steps)})
    path.unlink()


def cluster(folder, nodes=NODES):
    """cluster [NODES]: cluster.json."""
    hosts = {f"node-{node}": {"vpc_ip": f"192.0.2.{node + 1}"} for node in range(int(nodes))}
    save(folder / "cluster.json", {"username": "operator", "priv_key_file": "/keys/id", "node_dict": hosts})


def values(folder):
    """values: values.json, which fills in every template."""
    images = {"megatron": "rocm/primus:v26.2", "torchtitan": "rocm/primus:v26.2"}
    images["jaxmaxtext"] = "rocm/jax-training:maxtext-v26.4"
    save(folder / "values.json", {**SITE_VALUES, **{key: {"container.image": name} for key, name in images.items()}})


def put(folder, name, *pairs):
    """put FILE [POINTER JSON]...: sets values; the word `absent` removes one."""
    document = json.loads((folder / name).read_text())
    for pointer, value in zip(pairs[::2], pairs[1::2]):
        *keys, last = pointer.split("/")[1:]
        block = document
        for key in keys:
            block = block.setdefault(key, {})
        if value == "absent":
            del block[last]
        else:
            block[last] = json.loads(value)
    save(folder / name, document)


def swap(folder, name, *pairs):
    """swap FILE [OLD NEW]...: replaces the first OLD, which must be there."""
    text = (folder / name).read_bytes()
    for old, new in zip(pairs[::2], pairs[1::2]):
        at = text.index(old.encode())
        text = text[:at] + new.encode() + text[at + len(old.encode()) :]
    (folder / name).write_bytes(text)


def step_line(trainer, job, number, slower):
    """No two neighbouring steps are equally fast, so that a mean, a median and a last value differ."""
    slower *= 1 + number * 7 % 11 / 500
    line = trainer.step(replace(job, step_seconds=round(job.step_seconds * slower, 3)), number)
    return re.sub(r"(?:(?<=GPU\): )|(?<=device: ))[\d.]+", lambda rate: f"{float(rate[0]) / slower:.1f}", line)


def logs(folder, name, root="logs", *settings):
    """logs TRAINER [ROOT [NAME=VALUE]...]: a run of `config`. NAME is a number of trainers.Job, or one of these:

    nodes, cell (its folder), slower (a factor), first and last (steps), dated=no, and say=NODE:TEXT for a last line.
    """
    trainer, given = BY_NAME[name], dict(setting.split("=", 1) for setting in settings)
    nodes, slower = int(given.pop("nodes", NODES)), float(given.pop("slower", 1))
    first, last = int(given.pop("first", 0)), int(given.pop("last", sys.maxsize))
    cell, (speaker, _, words) = given.pop("cell", trainer.cell), given.pop("say", "").partition(":")
    job = replace(trainer.job, gpus=8 * nodes, began=None if given.pop("dated", "") == "no" else trainer.job.began)
    job = replace(job, **{key: float(value) if "." in value else int(value) for key, value in given.items()})
    steps = "".join(step_line(trainer, job, n, slower) for n in trainer.numbers(job) if first <= n <= last)
    for node in range(nodes):
        has_steps = node == nodes - 1 or 0 in trainer.nodes_with_steps
        path = folder / root / trainer.folder / cell / f"out-node{node}" / trainer.log.format(node)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(trainer.start(node, job) + steps * has_steps + f"{words}\n" * (speaker == str(node)))


def site(folder):
    """site: a config of each trainer below site/, and a good run of each below logs/."""
    for name in BY_NAME:
        config(folder, name, f"site/{name}")
        logs(folder, name, f"logs/{name}")


STEPS = {step.__name__: step for step in (use, config, cluster, values, put, swap, logs, site)}
