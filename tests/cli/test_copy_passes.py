"""A template that is copied for its GPU and nodes, and filled in, is ready to run."""

import json
import random
import re

from harness import EXHAUSTIVE, ROOT, SITE_VALUES, CliTest

IMAGES = {
    "megatron-lm": "rocm/megatron-lm:v25.8",
    "primus": "rocm/primus:v25.9",
    "torchtitan": "rocm/primus:v25.10",
    "maxtext": "rocm/jax-training:maxtext-v26.4",
}
SITE = SITE_VALUES["container.env"]
EIGHT_B = "mi3xx_megatron_llama-3.1-8b_single"


def templates():
    """Each template's name with its lines of the manifest."""
    for manifest in sorted(ROOT.glob("configs/training/*/manifest.ini")):
        for section in manifest.read_text().split("\n[")[1:]:
            name, *lines = section.strip().splitlines()
            yield name.rstrip("]"), dict(line.split(" = ") for line in lines if " = " in line)


def suits(name, entry, gpu):
    twin = name.replace("mi3xx", "mi355x")
    return f"gpu {gpu}" in entry or "torchtitan" in name or (gpu == "MI355X" and twin not in dict(templates()))


class CopyPassesTest(CliTest):
    def fill_in(self, path, image):
        config = json.loads(self.read(path))
        config["container"]["image"] = image
        variables = config["container"]["env"]
        variables.update({name: SITE[name] for name, value in variables.items() if "<changeme>" in value})
        self.write(path, json.dumps(config).replace('_iterations": "<changeme>"', '_iterations": "20"'))

    def try_copy(self, name, gpu, nodes, backends):
        """Returns on how many backends the copy passes; where it does not, `copy` must have said so."""
        copied = self.cvsconf(
            "copy", name.removesuffix(".json"), "--gpu", gpu, "--nodes", nodes, "--force", status=(0, 2)
        )
        if copied.returncode != 0:
            self.assertRegex(copied.stderr, "It can run on .*nothing was written")
            return 0
        suiting = [backend for backend in backends if f"note: with {backend}," not in copied.stdout]
        for backend in suiting:
            self.fill_in(name, IMAGES[backend])
            self.cvsconf("validate", name, "--nodes", nodes, "--strict")
        return len(suiting)

    def test_each_template_passes_strict_where_copy_does_not_warn(self):
        for name, entry in (item for item in templates() if "example" not in item[1]):
            counts = (2, 3, 8, 32) if entry["mode"] == "distributed" else (1,)
            gpus = [gpu for gpu in ("MI300X", "MI325X", "MI355X") if suits(name, entry, gpu)]
            with self.subTest(name):
                passed = [self.try_copy(name, gpu, n, entry["backends"].split()) for gpu in gpus for n in counts]
                self.assertTrue(any(passed))

    def test_a_micro_batch_that_would_not_fit_is_lowered(self):
        output = self.cvsconf("copy", EIGHT_B, "--gpu", "MI300X", "--output", "a_single.json").stdout
        cells = ["MBS=2,GBS=128,PRECISION=FP8", "MBS=2,GBS=128,PRECISION=BF16"]
        self.assertIn(f"to fit an MI300X's memory; it is now {cells[1]}", output)
        self.assertEqual(json.loads(self.read("a_single.json"))["sweep"]["runs"], cells)
        thresholds = json.loads(self.read("mi300x_megatron_llama-3.1-8b_single_threshold.json"))
        self.assertEqual(list(thresholds), ["_comment", *cells, "_origins"])

    def test_a_copy_for_mi355x_names_no_other_gpu_or_card(self):
        self.cvsconf("copy", "--all", "--gpu", "MI355X", "--output", "site")
        for path in self.files():
            # For TorchTitan, CVS takes the cards to be Broadcom's on any GPU.
            cards = "" if "torchtitan" in path else "|bnxt"
            self.assertNotRegex(self.read(path), f"(?i)MI300X|MI325X{cards}", path)
        maxtext = json.loads(self.read("site/mi3xx_jaxmaxtext_llama-3.3-70b_distributed.json"))
        self.assertEqual(maxtext["container"]["env"]["RCCL_WARP_SPEED_AUTO"], "0")

    def test_a_single_template_adapted_to_mi355x_gets_no_network_card(self):
        for name in ("mi3xx_megatron_deepseek-v2-lite_single", "mi3xx_jaxmaxtext_llama-3.1-70b_single"):
            self.cvsconf("copy", name, "--gpu", "MI355X")
            config = json.loads(self.read(f"{name}.json"))
            self.assertEqual(config["gpu_name"], "MI355X")
            self.assertNotIn("NCCL_IB_HCA", config["container"]["env"])


class SiteTest(CliTest):
    def copy_site(self, folder, gpu, nodes, image, status=0):
        hosts = {f"node-{n}": {"vpc_ip": f"192.0.2.{n + 1}"} for n in range(nodes)}
        self.write("c.json", json.dumps({**json.loads(self.read(self.cluster())), "node_dict": hosts}))
        variables = {name: value for name, value in SITE.items() if name != "MASTER_ADDR"}
        values = {"container": {"image": image, "env": variables}, "train_params.training_iterations": "20"}
        self.write("site.json", json.dumps(values))
        changes = ["--gpu", gpu, "--cluster_file", "c.json", "--values", "site.json"]
        changes += ["--set", f"container.image={IMAGES['maxtext']}"]
        changes += ["--set", f"torchtitan.container.image={IMAGES['torchtitan']}"]
        return self.cvsconf("copy", "--all", *changes, "--output", folder, status=status).stdout

    def check_site(self, gpu, nodes, backend):
        folder = f"{gpu}-{nodes}-{backend}"
        output = self.copy_site(folder, gpu, nodes, IMAGES[backend])
        self.assertIn("No placeholder is left", output)
        lines = re.findall(r"cvs run (\w+) --cluster_file (\S+) --config_file .*/(.*)", output)
        for suite, cluster, _ in lines:
            self.assertEqual(cluster, "one_host.json" if nodes > 1 and suite.endswith("single") else "c.json")
        written = [name for _, _, name in lines]
        left_out = re.findall(r"^  (mi\S+\.json): ", output, re.MULTILINE)
        suiting = [name for name, entry in templates() if "example" not in entry and suits(name, entry, gpu)]
        self.assertCountEqual(written + left_out, suiting)
        self.assertCountEqual(
            [path.name for path in (self.folder / folder).iterdir() if "threshold" not in path.name], written
        )
        self.assertEqual([name for name in left_out if not re.search("405b|deepseek", name)], [])
        suggested = re.search(r"Next: cvsconf (validate --strict .*)", output)[1]
        self.cvsconf(*suggested.split())
        noted = [part.split()[1] for part in output.split("\n\n") if "\nnote: " in part]
        for file in self.json("validate", folder)["files"]:
            if any(finding["severity"] == "warning" for finding in file["diagnostics"]):
                self.assertIn(file["path"], noted)
        return left_out

    def test_each_site_passes_strict_and_accounts_for_every_template(self):
        for gpu in ("MI300X", "MI325X", "MI355X"):
            others = [nodes for nodes in range(4, 17) if nodes != 8]
            for nodes in (1, 2, 3, 8, *(others if EXHAUSTIVE else random.Random(gpu).sample(others, 2))):
                for backend in ("megatron-lm", "primus") if nodes in (1, 2, 3, 8) else ("primus",):
                    with self.subTest(gpu=gpu, nodes=nodes, backend=backend):
                        self.check_site(gpu, nodes, backend)

    def test_a_template_that_would_get_a_memory_warning_is_named_before_it_is_filled_in(self):
        name = "mi3xx_megatron_llama-3.1-405b_distributed.json"
        for *changes, advice in [
            ("--gpu", "MI300X", "--nodes", 8, "run on [0-9]+ nodes"),
            ("--gpu", "MI300X", "give --nodes"),
            ("--nodes", 4, "an MI325X has"),
        ]:
            output = self.cvsconf("copy", "--all", *changes, "--output", "site", "--force").stdout
            self.assertRegex(output, rf"\n  {name}: .*{advice}.*\[memory-estimate\]")
            self.assertNotIn(f"site/{name}", self.files())

    def test_a_single_config_is_never_run_with_many_hosts(self):
        self.copy_site("site", "MI325X", 4, IMAGES["primus"])
        hosts = json.loads(self.read("c.json"))
        self.write("one.json", json.dumps({**hosts, "node_dict": {"node-0": hosts["node_dict"]["node-0"]}}))
        for name in (EIGHT_B, "mi3xx_jaxmaxtext_llama-3.1-70b_single", "mi355x_torchtitan_qwen3-32b_single"):
            for command in (["show"], ["edit", "--set", "container.env.NCCL_DEBUG=ERROR"]):
                for context, env, expected in [
                    (["--cluster_file", "c.json"], {}, "one_host.json"),
                    ([], {"CLUSTER_FILE": "c.json"}, "one_host.json"),
                    (["--nodes", 4], {}, "one_host.json"),
                    (["--cluster_file", "one.json"], {}, "one.json"),
                ]:
                    told = self.cvsconf(*command, f"site/{name}.json", *context, env=env, status=(0, 1)).stdout
                    self.assertEqual(re.findall(r"cvs run \w+ --cluster_file (\S+)", told), [expected], context)
                    self.assertEqual("stands for that" in told, expected == "one_host.json")
        self.write("cluster.json", self.read("c.json"))
        values = ["--gpu", "MI325X", "--values", "site.json"]
        told = self.cvsconf("copy", EIGHT_B, *values, env={"CLUSTER_FILE": "cluster.json"}).stdout
        self.assertIn("--cluster_file one_host.json", told)

    def test_what_the_image_cannot_serve_is_named(self):
        needing_primus = [
            f"mi3xx_megatron_{model}_distributed.json" for model in ("deepseek-v2-lite", "llama-3.1-405b")
        ]
        self.assertEqual(self.check_site("MI325X", 16, "megatron-lm"), needing_primus)
        self.assertEqual(self.check_site("MI325X", 16, "primus"), [])

    def test_one_conflict_stops_the_whole_site(self):
        mine = self.write(f"site/{EIGHT_B}.json", "mine")
        self.copy_site("site", "MI325X", 8, IMAGES["primus"], status=2)
        self.assertEqual([path for path in self.files() if path.startswith("site/")], [mine])
        self.assertEqual(self.read(mine), "mine")
