"""validate --fix keeps what a config means, and loses nothing of its files."""

import json
import os
import struct

from damage import THRESHOLDS, DamageTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"
COMMA = ('"WARN"', '"WARN",')
MEGATRON, MAXTEXT = "megatron-single", "maxtext"
ROOT, PARAMS = (MEGATRON, ""), (MEGATRON, "train_params")
DOCKER, ENV = (MEGATRON, "container.runtime.args"), (MEGATRON, "container.env")
SETTINGS = (MAXTEXT, "train_params.maxtext_config")

# The block, the key as written, its value, and the known key near it.
TYPOS = {
    "a plural": (ROOT, "enforce_threshold", True, "enforce_thresholds"),
    "the case": (ROOT, "Enforce_Thresholds", True, "enforce_thresholds"),
    "a separator": (ROOT, "enforce-thresholds", True, "enforce_thresholds"),
    "no separator": (ROOT, "enforcethresholds", True, "enforce_thresholds"),
    "a missing letter": (PARAMS, "tensor_paralelism", "1", "tensor_parallelism"),
    "a missing first letter": (PARAMS, "global_atch_size", "128", "global_batch_size"),
    "a doubled letter": (PARAMS, "model_ssize", "8", "model_size"),
    "swapped letters": (DOCKER, "icp", "host", "ipc"),
    "a wrong letter": (DOCKER, "priveleged", True, "privileged"),
    "two edits": (PARAMS, "tensor_parallleism", "1", "tensor_parallelism"),
    "two words": (PARAMS, "tensro_paralelism", "1", "tensor_parallelism"),
    "a variable": (ENV, "NCCL_SOCKET_IFNAM", "eth0", "NCCL_SOCKET_IFNAME"),
    "a setting": (SETTINGS, "scan_layres", True, "scan_layers"),
}
OTHER_KEYS = {
    "a hash": (PARAMS, "#fsdp", "1", "fsdp"),
    "slashes": (PARAMS, "//recompute", "1", "recompute"),
    "a mark at the end": (PARAMS, "fsdp_", "1", "fsdp"),
    "a letter in front": (PARAMS, "xfsdp", "1", "fsdp"),
    "a number": (PARAMS, "fsdp2", "1", "fsdp"),
    "a negation": (DOCKER, "unprivileged", True, "privileged"),
    "a short word": (DOCKER, "ip", "host", "ipc"),
    "another first letter": (ROOT, "cpus_per_node", 8, "gpus_per_node"),
    "another word": (PARAMS, "model_side", "8", "model_size"),
    "an opposite": ((MEGATRON, "loss_curve"), "min_slope", 0.1, "max_slope"),
    "another type": (ROOT, "enforce_threshold", [1], "enforce_thresholds"),
    "another range": (ROOT, "gpu_per_node", -1, "gpus_per_node"),
    "a variable set aside": (ENV, "#NCCL_SOCKET_IFNAME", "eth0", "NCCL_SOCKET_IFNAME"),
    "a setting's opposite": (SETTINGS, "sync_checkpointing", True, "async_checkpointing"),
    "a setting's type": (SETTINGS, "scan_layres", [1], "scan_layers"),
}


class MeaningTest(DamageTest):
    def with_key(self, name, place, written, value, known):
        path = self.fixture(place[0], into=name)
        block = config = json.loads(self.read(path))
        for key in filter(None, place[1].split(".")):
            block = block.setdefault(key, {})
        block.pop(known, None)
        block[written] = value
        return self.write(path, json.dumps(config, indent=2))

    def assert_left_alone(self, *paths):
        before = self.contents()
        findings = self.findings("--strict", "--fix", *paths, status=1)
        self.assert_contents(before)
        self.assertEqual({finding["fixable"] for finding in findings}, {False})
        return findings

    def test_plain_typos_are_fixed(self):
        for name, (place, written, value, known) in TYPOS.items():
            with self.subTest(name):
                path = self.with_key(name, place, written, value, known)
                expected = self.read(path).replace(f'"{written}"', f'"{known}"')
                self.cvsconf("validate", "--fix", path)
                self.assertEqual(self.read(path), expected)

    def test_other_keys_only_get_a_suggestion(self):
        for name, row in OTHER_KEYS.items():
            with self.subTest(name):
                findings = self.assert_left_alone(self.with_key(name, *row))
                self.assertIn(row[3], " ".join(finding["help"] for finding in findings))

    def test_a_metric_keeps_its_unit(self):
        path = self.fixture(MAXTEXT)
        cells = json.loads(self.read(THRESHOLDS))
        cell = next(cell for cell in cells.values() if isinstance(cell, dict))
        cell.pop("training.step_time_p50_ms", None)
        cell["training.step_time_p50_s"] = {"kind": "max", "value": 2}
        self.write(THRESHOLDS, json.dumps(cells))
        self.assert_left_alone(path)

    def test_no_choice_between_two(self):
        spec = '{"training.throughput_per_gpu": {"kind": "min", "value": 1}}'
        for number, other in enumerate((CELL.lower(), CELL.title())):
            path = self.fixture(into=f"cells{number}")
            self.replace(f"cells{number}/{THRESHOLDS}", f'"{CELL}"', f'"{other}": {spec}, "{CELL.lower()}"')
            self.assert_left_alone(path)
            path = self.fixture(into=f"sweep{number}")
            self.replace(path, f'"{CELL}": {{}}', f'"{other}": {{}}, "{CELL.lower()}": {{"fsdp": "1"}}')
            self.assert_left_alone(path)
        path = self.fixture()
        self.replace(path, '"enforce_thresholds"', '"enforce_threshold": false, "enforce_threshold"')
        self.assert_left_alone(path)

    def test_no_guess_at_quotes(self):
        for text in ("'WARN”", "“WARN’", '"WARN’', "'\"WARN\"'", '“"WARN"”', "''WARN''", '\'WARN", "A": "b\''):
            with self.subTest(text):
                path = self.fixture()
                self.replace(path, '"WARN"', text)
                self.assert_left_alone(path)

    def test_no_other_path_makes_scripts_dir_dangerous(self):
        logs, scripts = '"log_dir": "/home/{user-id}/logs"', "/home/{user-id}/scripts"
        for new_logs, new_scripts in (
            ('"log_dir": "/home/<user-id>/scripts/logs"', scripts),
            (f'"log_dri": "{scripts}/logs"', scripts),
            (f'"log_dir": "{scripts} "', scripts),
            ('"log_dir": "/home/<user-id>"', "{paths.log_dir}"),
            ('"log_dir": "/home/{user-id} "', "{paths.log_dir}/.ssh"),
        ):
            with self.subTest(new_logs):
                path = self.fixture()
                self.replace(path, scripts, new_scripts)
                self.replace(path, logs, new_logs)
                self.assert_left_alone(path)

    def test_a_threshold_file_stays_as_another_config_needs_it(self):
        path = self.fixture(MAXTEXT)
        key = "BS=2,PRECISION=BF16"
        self.replace(path, "BS=2", key)
        self.replace(THRESHOLDS, "BS=2", key)
        reordered = self.read(path).replace(key, ",".join(reversed(key.split(","))))
        twin = self.write("twin.json", reordered)
        far = self.write("far/twin.json", reordered.replace(THRESHOLDS, f"../{THRESHOLDS}"))
        for paths in ([twin], [far], ["."]):
            self.assertIn(path, self.assert_left_alone(*paths)[0]["note"])
        (self.folder / path).unlink()
        self.cvsconf("validate", "--fix", twin, far)

    def test_the_edits_in_json_are_the_fix(self):
        path = self.fixture()
        valid = self.contents()
        for file in valid:
            self.write(file, self.read(file).replace(CELL, CELL.lower()))
        (finding,) = self.findings(path, status=1)
        for edit in sorted(finding["edits"], key=lambda edit: -edit["start"]):
            text = self.read(edit["file"])
            self.write(edit["file"], text[: edit["start"]] + edit["text"] + text[edit["end"] :])
        self.assert_contents(valid)


def acl(user):
    """Linux's form of an ACL that also lets `user` read."""
    entries = ((1, 6, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1))
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class NothingLostTest(DamageTest):
    def setUp(self):
        super().setUp()
        self.path = self.fixture()
        self.file = self.folder / self.path
        self.replace(self.path, *COMMA)

    def set_attribute(self, path, name, value):
        try:
            os.setxattr(path, name, value)
        except OSError as error:
            self.skipTest(f"no {name} here: {error}")

    def assert_attributes_kept(self):
        def attributes():
            return self.file.stat().st_mode, {name: os.getxattr(self.file, name) for name in os.listxattr(self.file)}

        before = attributes()
        self.cvsconf("validate", "--fix", self.path)
        self.assertEqual(attributes(), before)

    def test_extended_attributes(self):
        self.set_attribute(self.file, "user.origin", b"a\0b")
        self.set_attribute(self.file, "user.empty", b"")
        self.assert_attributes_kept()

    def test_an_acl(self):
        self.set_attribute(self.file, "system.posix_acl_access", acl(os.getuid()))
        self.assert_attributes_kept()

    def test_no_acl_is_inherited(self):
        self.set_attribute(self.folder, "system.posix_acl_default", acl(os.getuid()))
        self.assert_attributes_kept()

    def assert_refused(self, saying):
        before = self.contents()
        self.assertIn(saying, self.cvsconf("validate", "--fix", self.path, status=2).stderr)
        self.assert_contents(before)

    def test_other_hard_links(self):
        os.link(self.file, self.folder / "other")
        self.assert_refused("hard links")

    def test_a_read_only_file(self):
        self.file.chmod(0o444)
        self.assert_refused(f"cannot write {self.path}")
