"""copy --set, for keys that the template has and for those that it leaves out."""

import json
import re

from harness import CliTest

MEGATRON = "mi3xx_megatron_llama-3.1-8b_single"
MAXTEXT = "mi3xx_jaxmaxtext_llama-3.3-70b_single"
CELL = "MBS=4,GBS=128,PRECISION=FP8"
ARGS = "container.runtime.args"

# The template, the assignment, where the value lands, and what it is.
ACCEPTED = [
    (MEGATRON, "gpus_per_node=4", ["gpus_per_node"], 4),
    (MEGATRON, "smoke.enabled=False", ["smoke", "enabled"], False),
    (MEGATRON, "scaling_baseline.tokens_per_sec_total=1.5", ["scaling_baseline", "tokens_per_sec_total"], 1.5),
    (MEGATRON, "container.env.RCCL_DEBUG=a=b", ["container", "env", "RCCL_DEBUG"], "a=b"),
    (MEGATRON, f"{ARGS}.devices[1]=/dev/x", [*ARGS.split("."), "devices"], ["/dev/kfd", "/dev/x"]),
    (MEGATRON, f"{ARGS}.devices[2]=/dev/x", [*ARGS.split("."), "devices"], ["/dev/kfd", "/dev/dri", "/dev/x"]),
    (MEGATRON, f"{ARGS}.ulimit.0=nofile=9", [*ARGS.split("."), "ulimit"], ["nofile=9"]),
    (MEGATRON, f'{ARGS}.cap_add=["A"]', [*ARGS.split("."), "cap_add"], ["A"]),
    (MEGATRON, "train_params.primus_cli_overrides=5", ["train_params", "primus_cli_overrides"], "5"),
    (MEGATRON, 'train_params.primus_cli_overrides={"a": 1}', ["train_params", "primus_cli_overrides"], {"a": 1}),
    (MEGATRON, f"sweep.combinations.{CELL}.recompute=1", ["sweep", "combinations", CELL, "recompute"], "1"),
    (MAXTEXT, "train_params.maxtext_config.adam_b1=0.8", ["train_params", "maxtext_config", "adam_b1"], 0.8),
    (MAXTEXT, "train_params.maxtext_config.opt_type=sgd", ["train_params", "maxtext_config", "opt_type"], "sgd"),
    (MAXTEXT, 'scaling_baseline={"num_nodes": 2}', ["scaling_baseline"], {"num_nodes": 2}),
]


class SetTest(CliTest):
    def test_the_members_of_an_object_take_their_types(self):
        path = self.fixture()
        for setting, expected in (
            ('container.env={"A": 1, "B": true}', {"A": "1", "B": "true"}),
            ('container.runtime={"args": {"group_add": [44]}}', {"args": {"group_add": ["44"]}}),
            ('container.runtime.args.group_add=[44, "video"]', ["44", "video"]),
            ('smoke={"enabled": "false", "micro_batch_size": 1}', {"enabled": False, "micro_batch_size": "1"}),
        ):
            self.cvsconf("edit", path, "--set", setting)
            value = json.loads(self.read(path))
            for key in setting.partition("=")[0].split("."):
                value = value[key]
            self.assertEqual(value, expected)
        for setting, fault in (
            ('container.env={"A": [1]}', '"A" must be a string'),
            ('container.env={"A": 1, "A": 2}', "twice"),
            ('container={"imag": "a"}', '"image"'),
        ):
            self.refused("edit", path, "--set", setting, saying=fault)

    def test_a_value_lands_with_the_type_of_its_field(self):
        for template, assignment, keys, expected in ACCEPTED:
            with self.subTest(assignment):
                self.cvsconf("copy", template, "--force", "--set", assignment)
                value = json.loads(self.read(f"{template}.json"))
                for key in keys:
                    value = value[key]
                self.assertEqual((value, type(value)), (expected, type(expected)))

    def test_a_placeholder_under_a_very_long_key_is_listed(self):
        keys = [f"container.env.{'A' * 1100}{end}" for end in ("", "_OTHER")]
        output = self.cvsconf("copy", MEGATRON, *(f"--set={key}=<changeme>" for key in keys)).stdout
        self.assertEqual(re.findall(r"line (\d+) +container.env.AAA", output), ["42", "43"])
