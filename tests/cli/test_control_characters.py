"""No text of the user's can steer the terminal, whichever way it comes in and whichever format it leaves in."""

import json
import re
import shutil

from hardship import HardshipTest
from runs import CELL, THRESHOLDS, steps

# Escape sequences, a bell, a backspace, a return, DEL, the one-character CSI and a right-to-left override.
MARK = "qz\x1b[2J\x1b]0;t\x07\x08\r\x7f\x9b\u202eq"
RAW = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")
TEMPLATE = "mi3xx_megatron_llama-3.1-8b_single"
FORMATS = {"validate": ["text", "json", "github", "sarif"], "show": ["text", "json"], "gate": ["text", "json", "junit"]}


def marked(node, keys=False):
    """The mark after each string, and with `keys` also in a new key of each object."""
    if isinstance(node, dict):
        return {**{key: marked(value, keys) for key, value in node.items()}, **({MARK: MARK} if keys else {})}
    if isinstance(node, list):
        return [marked(item, keys) for item in node]
    return node + MARK if isinstance(node, str) else node


class ControlCharacterTest(HardshipTest):
    def harmless(self, *arguments, status, echoed=True):
        with self.subTest(ascii(arguments)):
            text = self.launch(*arguments, status=status)
            self.assertEqual([line for line in text.split("\n") if RAW.search(line)][:3], [])
            if echoed:
                self.assertIn("qz", text)

    def each_format(self, command, *arguments, **expected):
        for name in FORMATS[command]:
            self.harmless(command, *arguments, "--format", name, **expected)

    def mark_file(self, path):
        self.write(path, json.dumps(marked(json.loads(self.read(path)), keys=True), indent=1))

    def test_keys_and_values_that_are_refused(self):
        for base in ("megatron-distributed", "maxtext"):
            self.configure(base)
            cluster = self.cluster()
            for path in (THRESHOLDS, cluster):
                self.mark_file(path)
            self.each_format("validate", self.config, "--cluster_file", cluster, status=1)
            self.mark_file(self.config)
            self.each_format("validate", self.config, "--host", status=1)

    def test_values_that_are_shown(self):
        for base in ("megatron-single", "maxtext"):
            self.configure(base)
            self.replace(self.config, '"env": {', f'"env": {{"EXTRA": {json.dumps(MARK)},')
            self.replace(self.config, "/logs", "/" + json.dumps(MARK)[1:-1])
            # A shell would act on these values, which is an error, but not one that hides the plan.
            self.each_format("show", self.config, status=1)

    def test_raw_bytes_in_a_quoted_line(self):
        self.replace(self.config, "true,", f"true, // {MARK}")
        self.replace(self.config, '"llama"', f'"{MARK}"')
        self.each_format("validate", self.config, status=1, echoed=False)
        self.harmless("show", self.config, status=1)

    def test_file_names(self):
        config = f"{MARK}/{MARK}_single.json"
        shutil.move(self.folder / self.fixture(into=MARK), self.folder / config)
        self.harmless("validate", MARK, status=0)
        self.harmless("calibrate", config, "--logs", "logs", "--output", f"{MARK}.json", status=0)
        self.harmless("calibrate", config, "--logs", "logs", "--output", f"{MARK}.json", "--margin", 9, status=2)
        self.harmless("copy", TEMPLATE, "--output", f"{MARK}/copy{MARK}.json", status=0)
        self.harmless("copy", "--all", "--output", f"all{MARK}", status=0)
        self.each_format("gate", config, "--logs", "logs", status=0, echoed=False)
        self.replace(config, "true", "True")
        self.each_format("validate", config, status=1)
        self.harmless("show", config, status=1)
        self.harmless("validate", config, "--diff", status=1)
        self.harmless("validate", config, "--fix", status=0)

    def test_operands(self):
        for command in ("list", "list-dirs", "copy", "validate", "show", "gate", "calibrate", "explain", "schema"):
            self.harmless(command, MARK, status=2)
        for arguments in ([MARK], [f"--{MARK}"], ["list", f"--{MARK}"], ["mesh", f"{MARK}=x", "--group", "a"]):
            self.harmless(*arguments, status=2)

    def test_flag_values(self):
        for command, flags in (
            (["validate", self.config], "cluster_file nodes suite format ignore color"),
            (["copy", TEMPLATE], "gpu set"),
            (["calibrate", self.config], "margin"),
            (["mesh", "a=2", "--group", "a"], "world ranks gpus-per-node"),
            (["mesh", "a=2"], "group"),
        ):
            for flag in flags.split():
                self.harmless(*command, f"--{flag}", MARK, status=2)
        self.harmless("gate", self.config, "--logs", MARK, status=2)
        self.each_format("show", self.config, "--user", MARK, status=1)

    def test_set(self):
        self.harmless("copy", TEMPLATE, "--set", f"{MARK}=1", status=2)
        self.harmless("copy", TEMPLATE, "--set", f"enforce_thresholds={MARK}", status=2)
        self.harmless("copy", TEMPLATE, "--set", f"container.env.qz{MARK[-6:]}={MARK}<changeme>", status=0)

    def test_logs(self):
        self.log(steps() + f"{MARK} NCCL ERROR {MARK} Traceback (most recent call last):\n".replace("\r", ""))
        (self.folder / "logs").rename(self.folder / MARK)
        self.each_format("gate", self.config, "--logs", MARK, status=1)
        self.harmless("calibrate", self.config, "--logs", MARK, status=1)

    def test_comments_that_calibrate_keeps(self):
        self.write(THRESHOLDS, json.dumps({f"_{MARK}": MARK, CELL: {}}, ensure_ascii=False))
        self.harmless("calibrate", self.config, "--logs", "logs", status=0)
