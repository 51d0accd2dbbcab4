"""A template that is copied for its GPU and nodes, and filled in, is ready to run."""

import json
import subprocess

from harness import CVSCONF, ROOT, CliTest, environment

IMAGES = {
    "megatron-lm": "rocm/megatron-lm:v25.8",
    "primus": "rocm/primus:v25.9",
    "maxtext": "rocm/jax-training:maxtext-v26.4",
}
SITE = {
    "NCCL_IB_HCA": "bnxt_re0,bnxt_re1",
    "NCCL_SOCKET_IFNAME": "eth0",
    "GLOO_SOCKET_IFNAME": "eth0",
    "NCCL_IB_GID_INDEX": "3",
    "NCCL_IB_TC": "41",
    "NCCL_IB_SL": "0",
    "MASTER_ADDR": "10.0.0.1",
    "NCCL_DEBUG": "WARN",
}
EIGHT_B = "mi3xx_megatron_llama-3.1-8b_single"


def templates():
    """Each template's name with its lines of the manifest."""
    for manifest in sorted(ROOT.glob("configs/training/*/manifest.ini")):
        for section in manifest.read_text().split("\n[")[1:]:
            name, *lines = section.strip().splitlines()
            yield name.rstrip("]"), dict(line.split(" = ") for line in lines if " = " in line)


class CopyPassesTest(CliTest):
    def fill_in(self, path, image):
        config = json.loads(self.read(path))
        config["container"]["image"] = image
        variables = config["container"]["env"]
        variables.update({name: SITE[name] for name, value in variables.items() if "<changeme>" in value})
        self.write(path, json.dumps(config).replace('_iterations": "<changeme>"', '_iterations": "20"'))

    def try_copy(self, name, gpu, nodes, backends):
        """Returns on how many backends the copy passes; where it does not, `copy` must have said so."""
        command = [CVSCONF, "copy", name, "--gpu", gpu, "--nodes", str(nodes), "--force"]
        copied = subprocess.run(command, cwd=self.folder, env=environment(), capture_output=True, text=True)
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
            gpus = [key.split()[1] for key in entry if key.startswith("gpu ")]
            with self.subTest(name):
                passed = [self.try_copy(name, gpu, n, entry["backends"].split()) for gpu in gpus for n in counts]
                self.assertTrue(any(passed))

    def test_a_micro_batch_that_would_not_fit_is_lowered(self):
        output = self.cvsconf("copy", EIGHT_B, "--gpu", "MI300X", "--output", "a_single.json").stdout
        cells = ["MBS=2,GBS=128,PRECISION=FP8", "MBS=2,GBS=128,PRECISION=BF16"]
        self.assertIn(f"to fit an MI300X's memory; it is now {cells[1]}", output)
        self.assertEqual(json.loads(self.read("a_single.json"))["sweep"]["runs"], cells)
        thresholds = json.loads(self.read("mi300x_megatron_llama-3.1-8b_single_threshold.json"))
        self.assertEqual(list(thresholds), ["_comment", *cells])
