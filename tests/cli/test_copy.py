"""copy."""

import json
import re
import shlex

from harness import ROOT, CliTest

NAME = "mi3xx_megatron_llama-3.1-8b_single"
CONFIG = f"{NAME}.json"
DISTRIBUTED = NAME.replace("single", "distributed")
MI300X, MI325X = (f"{gpu}_megatron_llama-3.1-8b_single_threshold.json" for gpu in ("mi300x", "mi325x"))


def template(name):
    return (ROOT / "configs/training/megatron" / name).read_text()


class CopyTest(CliTest):
    def test_ends_with_the_line_to_run_once_all_is_filled_in(self):
        filled = ["--gpu=MI325X", "--set=container.image=a:1", "--set=train_params.training_iterations=20"]
        variables = json.loads(template(CONFIG))["container"]["env"]
        filled += [f"--set=container.env.{name}={value.split()[0]}" for name, value in variables.items()]
        output = self.cvsconf("copy", NAME, *filled, "--output", "it's_single.json").stdout
        line = shlex.split(output.splitlines()[-1])
        expected = "cvs run megatron_single --cluster_file cluster.json --config_file".split() + ["it's_single.json"]
        self.assertEqual(line, expected)
        self.assertEqual(shlex.split(self.cvsconf("show", line[-1]).stdout.splitlines()[-1]), expected)
        self.assertEqual(shlex.split(self.json("show", line[-1])["run_command"]), expected)

    def test_several_templates_name_each_open_key_once(self):
        self.refused("copy", NAME, DISTRIBUTED, "--output", "a.json", saying="need a folder")
        self.refused("copy", NAME, "nothing", saying="no template")
        self.assertEqual(self.files(), [])
        output = self.cvsconf("copy", NAME, DISTRIBUTED, NAME, "--gpu", "MI325X", "--nodes", 4).stdout
        self.assertEqual(len(self.files()), 4)
        self.assertEqual(re.findall(r"(\d) configs? +container\.image +\w", output), ["2"])

    def test_a_file_of_the_user_is_refused_in_favour_of_edit(self):
        names = [self.write(name, "{}") for name in ("mine.json", CONFIG, f"megatron/{CONFIG}", MI325X)]
        for operand in (*names, "./mine.json", f"./{CONFIG}", f"./{NAME}", "mine", self.folder / CONFIG):
            for force in [[]] if operand in names[1:] else [[], ["--force"]]:
                refusal = self.cvsconf("copy", operand, *force, status=2)
                self.assertIn("cvsconf edit", refusal.stderr)
                self.assertNotIn("--force", refusal.stderr)
        self.refused("copy", NAME, saying="cvsconf edit")
        self.assertEqual({name: self.read(name) for name in self.files()}, dict.fromkeys(names, "{}"))

    def test_force_or_output_takes_a_name_for_the_template(self):
        self.write(CONFIG, "{}")
        self.cvsconf("copy", CONFIG, "--output", "fresh/")
        self.assertEqual(self.read(CONFIG), "{}")
        self.cvsconf("copy", CONFIG, "--force")
        self.assertEqual(self.read(CONFIG), self.read(f"fresh/{CONFIG}"))

    def test_the_same_copy_can_be_made_twice(self):
        self.cvsconf("copy", CONFIG, "--gpu", "MI300X")
        self.assertIn(f"kept {CONFIG}", self.cvsconf("copy", CONFIG, "--gpu", "MI300X").stdout)

    def test_other_spellings_and_the_same_bytes_are_no_conflict(self):
        for name in (CONFIG, f"training/megatron/{NAME}", f"training/megatron/{CONFIG}"):
            self.cvsconf("copy", name)
            self.assertEqual(self.files(), [MI300X, MI325X, CONFIG])

    def test_set_keeps_the_type_and_every_other_byte(self):
        changes = ["container.image=a:1", "smoke.iters=12", "enforce_thresholds=false", "train_params.model_size=70"]
        output = self.cvsconf("copy", NAME, *(f"--set={change}" for change in changes)).stdout
        expected = (
            template(CONFIG)
            .replace('"image": "<changeme>"', '"image": "a:1"')
            .replace('"iters": 10', '"iters": 12')
            .replace('"enforce_thresholds": true', '"enforce_thresholds": false')
            .replace('"model_size": "8"', '"model_size": "70"')
        )
        self.assertEqual(self.read(CONFIG), expected)
        self.assertNotIn("container.image", output)

    def test_set_adds_variables_and_items(self):
        self.cvsconf("copy", NAME, '--set=container.env.NEW=a="\\é', "--set=container.runtime.args.devices.2=/dev/x")
        container = json.loads(self.read(CONFIG))["container"]
        self.assertEqual(container["env"]["NEW"], 'a="\\é')
        self.assertEqual(container["runtime"]["args"]["devices"], ["/dev/kfd", "/dev/dri", "/dev/x"])

    def test_one_conflict_stops_every_file_unless_forced(self):
        self.write(MI325X, "mine")
        self.refused("copy", NAME, saying="--force")
        self.assertEqual((self.files(), self.read(MI325X)), ([MI325X], "mine"))
        self.cvsconf("copy", NAME, "--force")
        self.assertEqual((self.files(), self.read(MI325X)), ([MI300X, MI325X, CONFIG], template(MI325X)))

    def test_a_failed_write_leaves_the_other_files_as_they_were(self):
        self.write(MI300X, "mine")
        (self.folder / CONFIG).mkdir()
        self.refused("copy", NAME, "--force", saying=CONFIG)
        self.assertEqual((self.files(), self.read(MI300X)), ([MI300X], "mine"))

    def test_all(self):
        self.cvsconf("copy", "--all", "--output", "configs")
        expected = {str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "configs").rglob("*.json")}
        self.assertEqual(self.files(), sorted(expected))
        for path, text in expected.items():
            self.assertEqual(self.read(path), text)
