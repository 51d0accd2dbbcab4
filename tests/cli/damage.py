"""Valid configs, and seeded copies of them with only such faults as --fix must fix."""

import json
import random
import re
from collections import Counter
from pathlib import Path

from harness import FIXTURES, CliTest

BASES = ("megatron-single", "megatron-distributed", "maxtext")
THRESHOLDS = "mi325x_threshold.json"
ENCODINGS = ("bom", "utf-16-le", "utf-16-be")
KINDS = (
    *ENCODINGS,
    *("comma", "single quotes", "curly quotes", "literal", "number", "user", "misspelling", "space", "precision"),
    *("cell case", "cell order", "cell spaces"),
)
MISSPELT = ("enforce_thresholds", "threshold_json", "hf_token_file", "log_dir", "image", "volumes", "model_name")
QUOTED_NUMBERS = ("NCCL_IB_GID_INDEX", "JAX_COORDINATOR_PORT")
PASTED = ("log_dir", "scripts_dir", "tokenizer_model")
SMOKE = {"precision": "FP8"}  # that of train_params is never used, since each cell has its own
CELL = re.compile(r"M?BS=\d.*")


class Writer:
    """Writes JSON in one layout, with each fault of `kinds` at about a third of the places that can have it."""

    def __init__(self, base, seed, kinds=()):
        self.random, self.kinds, self.done = random.Random(seed), kinds, Counter()
        self.megatron = base != "maxtext"
        self.newline, self.indent = self.random.choice(["\n", "\r\n"]), self.random.choice(["  ", "\t", "    "])
        self.end = self.random.choice(["", self.newline])
        self.cells = {}

    def does(self, kind):
        chosen = kind in self.kinds and self.random.random() < 0.3
        self.done[kind] += chosen
        return chosen

    def quoted(self, text):
        inside = json.dumps(text, ensure_ascii=False)[1:-1]
        if self.does("single quotes"):
            return f"'{inside}'"
        return f"\u201c{inside}\u201d" if self.does("curly quotes") else f'"{inside}"'

    def cell(self, key):
        """A cell is misspelt alike wherever it is named. MaxText takes its keys in any order."""
        if self.megatron and key not in self.cells:
            parts = key.split(",")
            parts = parts[::-1] if self.does("cell order") else parts
            written = (", " if self.does("cell spaces") else ",").join(parts)
            self.cells[key] = written.lower() if self.does("cell case") else written
        return self.cells.get(key, key)

    def key(self, key):
        if key in MISSPELT and self.does("misspelling"):
            key = key[:2] + key[3] + key[2] + key[4:]
        return self.quoted(self.cell(key) if CELL.match(key) else key)

    def string(self, key, text):
        if key in QUOTED_NUMBERS and self.does("number"):
            return text
        if "{user-id}" in text and self.does("user"):
            text = text.replace("{user-id}", "<user-id>")
        if key == "precision" and text == SMOKE["precision"] and self.does("precision"):
            text = text.lower()
        if self.megatron and key in PASTED and self.does("space"):
            text += " "
        return self.quoted(self.cell(text) if CELL.match(text) else text)

    def value(self, value, key=None, depth=0):
        if isinstance(value, str):
            return self.string(key, value)
        if value is None or isinstance(value, bool):
            return repr(value) if self.does("literal") else json.dumps(value)
        if not value or not isinstance(value, (list, dict)):
            return json.dumps(value)
        if isinstance(value, list):
            brackets, items = "[]", [self.value(item, key, depth + 1) for item in value]
        else:
            brackets, items = "{}", [f"{self.key(k)}: {self.value(v, k, depth + 1)}" for k, v in value.items()]
        margin = self.newline + self.indent * depth
        body = ",".join(margin + self.indent + item for item in items)
        return brackets[0] + body + "," * self.does("comma") + margin + brackets[1]

    def file(self, value):
        text = self.value(value) + self.end
        encoding = self.random.choice(ENCODINGS)
        if self.does(encoding):
            return ("\ufeff" + text).encode("utf-8" if encoding == "bom" else encoding)
        return text.encode()


def documents(base):
    """The files of a fixture by name, the config first, with text that only looks faulty."""
    paths = sorted((FIXTURES / base).glob("*.json"), key=lambda path: path.name == THRESHOLDS)
    comments = {"_why": "na\u00efve \U0001f680 True, [1,]", "_unset": None, "_tried": [False, 1.5]}
    files = {path.name: {**comments, **json.loads(path.read_text())} for path in paths}
    if base != "maxtext":
        files[paths[0].name].setdefault("smoke", {}).update(SMOKE)
    return files


class DamageTest(CliTest):
    def damage(self, count, kinds=KINDS):
        """Writes `count` damaged configs; returns their paths, and the valid bytes of every file."""
        configs, valid, done = [], {}, Counter()
        for seed in range(count):
            base = BASES[seed % len(BASES)]
            some = random.Random(seed).sample(kinds, 1 + seed % len(kinds))
            clean, faulty = Writer(base, seed), Writer(base, seed, some)
            folder = Path(f"site {seed}" if seed % 2 else f"sites/{seed}")
            (self.folder / folder).mkdir(parents=True)
            files = documents(base)
            for name, value in files.items():
                valid[str(folder / name)] = clean.file(value)
                (self.folder / folder / name).write_bytes(faulty.file(value))
            configs.append(str(folder / next(iter(files))))
            done += faulty.done
        self.assertEqual(set(done), set(kinds))
        return configs, valid

    def contents(self):
        return {path: (self.folder / path).read_bytes() for path in self.files()}

    def assert_contents(self, expected):
        found = self.contents()
        self.assertEqual(sorted(found), sorted(expected))
        wrong = [path for path in expected if found[path] != expected[path]]
        for path in wrong:
            self.assertEqual(found[path].decode("latin-1"), expected[path].decode("latin-1"), f"{path} of {wrong}")
