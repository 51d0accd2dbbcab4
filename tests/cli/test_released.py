"""What each release offered still holds. The lists and files in tests/released came from them: never change them."""

import json
import re
import shutil

from harness import TESTS, CliTest
from runs import LOSS, TIME, log_path, steps

RELEASED = TESTS / "released"
CONFIGS = ("llama_single.json", "llama_distributed.json", "maxtext.json")
CALIBRATED = "mi325x_megatron_llama-3.1-8b_single_threshold.json"
MAXTEXT_LIMITS = "mi325x_jaxmaxtext_deepseek-v2-lite_distributed_threshold.json"
MAXTEXT_CELL = "BS=10,PRECISION=BF16,SL=4096"
CELLS = ("MBS=4,GBS=128,PRECISION=FP8", "MBS=4,GBS=128,PRECISION=BF16")
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def fields(value, path=""):
    """Each path with its type. A null gives the path alone, since it may since have gained a value."""
    yield path
    if value is not None:
        yield f"{path}: {TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, f"{path}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")


class Site(CliTest):
    """The release's files, a faulty config, and the logs of a good, a slow and a broken run."""

    release = "1.0.0"

    def released(self, name):
        return json.loads((RELEASED / self.release / f"{name}.json").read_text())

    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED / self.release / "files", self.folder, dirs_exist_ok=True)
        self.cluster()
        self.write("faulty_single.json", self.read(CONFIGS[0]).replace('"sequence_length"', '"sequence_lenght"'))
        self.replace("faulty_single.json", '"WARN"', "'WARN'")
        for run, changes in {"good": {TIME: 16000.0}, "slow": {TIME: 90000.0}, "broken": {LOSS: "nan"}}.items():
            for cell in CELLS:
                self.write(f"{run}/{log_path(cell)}", steps(lambda number: changes))


class Interface(Site):
    def test_commands_keep_their_flags_and_choices(self):
        for command, flags in self.released("names")["commands"].items():
            for flag in flags:
                with self.subTest(command=command, flag=flag):
                    self.cvsconf(command, *flag.split(), "--help")
            self.cvsconf(command, "--nonesuch", "--help", status=2)

    def test_rules_keep_their_names(self):
        rules = self.released("names")["rules"]
        listed = re.findall(r"(?m)^#+ ([a-z0-9-]+)$", self.cvsconf("explain", "--format", "markdown").stdout)
        self.assertEqual(set(rules) - set(listed), set())
        self.cvsconf("validate", CONFIGS[0], *(word for rule in rules for word in ("--ignore", rule)))

    def test_templates_and_their_threshold_files_keep_their_names(self):
        self.cvsconf("copy", "--all", "--output", "all")
        paths = self.released("names")["templates"]
        self.assertEqual({f"all/{path}" for path in paths} - set(self.files()), set())
        for number, path in enumerate(paths):
            self.cvsconf("copy", path, "--output", f"{number}/")

    def test_commands_keep_their_exit_statuses(self):
        for line, status in self.released("statuses").items():
            with self.subTest(line):
                self.cvsconf(*line.split(), status=status)

    def test_json_keeps_its_fields_and_their_types(self):
        statuses = self.released("statuses")
        for command, expected in self.released("fields").items():
            with self.subTest(command):
                lines = [line for line in statuses if line.startswith(f"{command} ") and line.endswith("--format json")]
                outputs = [json.loads(self.cvsconf(*line.split(), status=statuses[line]).stdout) for line in lines]
                self.assertEqual(set(expected) - {field for output in outputs for field in fields(output)}, set())


class InterfaceOfSecondRelease(Interface):
    release = "1.1.0"

    def test_its_copies_are_valid_and_an_edit_keeps_their_other_bytes(self):
        configs = ("llama_single.json", "titan_distributed.json", "maxtext.json")
        self.cvsconf("validate", "--strict", *configs, "--nodes", 4)
        expected = {name: self.read(name) for name in self.files()}
        self.cvsconf("edit", *configs, "--set", "container.env.NCCL_DEBUG=INFO")
        for name in configs:
            expected[name] = expected[name].replace('"NCCL_DEBUG": "WARN"', '"NCCL_DEBUG": "INFO"')
            self.assertIn('"INFO"', expected[name])
        self.assertEqual({name: self.read(name) for name in self.files()}, expected)


class Files(Site):
    def test_its_copies_are_valid(self):
        self.cvsconf("validate", "--strict", CONFIGS[0])
        self.cvsconf("validate", "--strict", CONFIGS[1], "--cluster_file", "cluster.json")
        # Its MaxText threshold files lack two limits that CVS demands once thresholds are enforced: a warning.
        findings = self.findings(CONFIGS[2], "--cluster_file", "cluster.json")
        self.assertEqual({finding["rule"] for finding in findings}, {"threshold-cells"})

    def test_fix_adds_the_loss_specs_that_its_maxtext_copies_lack(self):
        added = [f'"training.{name}": {{"kind": "info", "value": 0}}' for name in ("final_loss", "loss_decreased")]
        self.replace(CONFIGS[2], '"enforce_thresholds": false', '"enforce_thresholds": true')
        text = self.read(MAXTEXT_LIMITS)
        for name, before, gap in (
            ("as released", text, ",\n    "),
            ("with CRLF", text.replace("\n", "\r\n"), ",\r\n    "),
            ("on one line", json.dumps(json.loads(text)), ", "),
        ):
            with self.subTest(name):
                (self.folder / MAXTEXT_LIMITS).write_bytes(before.encode())
                self.cvsconf("validate", CONFIGS[2], status=1)
                self.cvsconf("validate", "--strict", "--fix", CONFIGS[2])
                after = before.replace("6100}", gap.join(["6100}", *added]))
                self.assertEqual((self.folder / MAXTEXT_LIMITS).read_bytes(), after.encode())

    def test_fix_adds_no_speed_and_no_spec_that_is_only_misspelt(self):
        limits = json.loads(self.read(MAXTEXT_LIMITS))
        specs = limits[MAXTEXT_CELL]
        specs["training.final_los"] = specs.pop("training.tokens_per_sec_per_gpu")
        self.write(MAXTEXT_LIMITS, json.dumps(limits))
        self.cvsconf("validate", "--fix", CONFIGS[2])
        after = json.loads(self.read(MAXTEXT_LIMITS), object_pairs_hook=list)[1][1]
        kinds = [(name.removeprefix("training."), dict(spec)["kind"]) for name, spec in after]
        self.assertEqual(kinds, [("tflops_per_sec_per_gpu", "min"), ("final_loss", "min"), ("loss_decreased", "info")])

    def test_every_calibrated_limit_is_judged(self):
        limits = json.loads(self.read(CALIBRATED))
        cells = self.json("gate", CONFIGS[0], "--logs", "good/logs")["cells"]
        self.assertEqual(len(cells), len(CELLS))
        for name, cell in zip(CELLS, cells):
            judged = {metric: result["spec"] for metric, result in cell["metrics"].items() if "spec" in result}
            self.assertEqual(judged, limits[name])

    def test_an_edit_changes_one_value_and_no_other_byte(self):
        expected = {name: self.read(name) for name in self.files()}
        self.cvsconf("edit", *CONFIGS, "--set", "container.env.NCCL_SOCKET_IFNAME=eth7")
        for name in CONFIGS:
            expected[name] = expected[name].replace('"NCCL_SOCKET_IFNAME": "eno1"', '"NCCL_SOCKET_IFNAME": "eth7"')
            self.assertIn("eth7", expected[name])
        self.assertEqual({name: self.read(name) for name in self.files()}, expected)

    def test_its_copies_can_be_resized(self):
        self.cvsconf("edit", *CONFIGS[1:], "--nodes", 4)
        self.cvsconf("validate", *CONFIGS[1:], "--nodes", 4)

    def test_removing_a_cell_keeps_the_other_calibrated_limits(self):
        limits = json.loads(self.read(CALIBRATED))
        del limits[CELLS[0]]
        (self.folder / "faulty_single.json").unlink()  # else the threshold file is shared, and stays as it is
        self.cvsconf("edit", CONFIGS[0], "--remove-cell", CELLS[0])
        after = json.loads(self.read(CALIBRATED))
        del limits["_calibration"], after["_origins"]
        self.assertEqual(after, limits)
