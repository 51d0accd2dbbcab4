"""The MaxText templates through `copy`, `validate` and `show`."""

import json

from harness import CliTest

SINGLE, LLAMA = "llama-3.3-70b_single", "llama-3.3-70b_distributed"
LITE, V3 = "deepseek-v2-lite_distributed", "deepseek-v3-671b_distributed"
SINGLE_31, LLAMA_31 = "llama-3.1-70b_single", "llama-3.1-70b_distributed"
SMALL, LARGE, V4 = "llama-3.1-8b_distributed", "llama-3.1-405b_distributed", "deepseek-v4-284b_distributed"
SETTINGS = "train_params.maxtext_config"
NETWORK = {"NCCL_IB_HCA": "rdma0", "NCCL_SOCKET_IFNAME": "eth0", "GLOO_SOCKET_IFNAME": "eth0", "NCCL_IB_GID_INDEX": "3"}
DATA = {"dataset_path": "/data", "dataset_name": "c4/en:3.0.4", "eval_dataset_name": "c4/en:3.0.5"}

# Nodes that it fits, the batch at each precision, the sequence length, the floor in tokens/s, and the mesh there.
TEMPLATES = {
    SINGLE: (1, {"BF16": 5, "FP8": 5}, 8192, 220, {"fsdp": 8}),
    LLAMA: (2, {"BF16": 3, "FP8": 3}, 8192, 220, {"data": 2, "fsdp": 8}),
    LITE: (2, {"BF16": 10}, 4096, 6100, {"data": 2, "expert": 8}),
    V3: (16, {"BF16": 1}, 4096, 390, {"fsdp": 16, "expert": 8}),
    SINGLE_31: (1, {"BF16": 5, "FP8": 5}, 8192, 220, {"fsdp": 8}),
    LLAMA_31: (2, {"BF16": 2, "FP8": 2}, 8192, 220, {"data": 2, "fsdp": 8}),
    SMALL: (2, {"BF16": 4, "FP8": 4}, 8192, 1900, {"data": 2, "fsdp": 8}),
    LARGE: (8, {"BF16": 2, "FP8": 3}, 8192, 39, {"fsdp": 64}),
    V4: (4, {"BF16": 1}, 2048, 1100, {"fsdp": 4, "expert": 8}),
}


class Templates(CliTest):
    def filled(self, name, *options, gpu="MI325X"):
        values = {"container.image": "rocm/jax-training:maxtext-v26.4"}
        if name.endswith("distributed"):
            values.update({f"container.env.{key}": value for key, value in NETWORK.items()})
        if name == V3:
            values.update({f"{SETTINGS}.{key}": value for key, value in DATA.items()})
        path = f"{gpu}/{name}.json"
        sets = [f"--set={key}={value}" for key, value in values.items()]
        self.cvsconf("copy", f"mi3xx_jaxmaxtext_{name}", "--output", path, "--gpu", gpu, *sets, *options)
        return path

    def test_each_is_valid_on_each_gpu(self):
        for name, (nodes, *_) in TEMPLATES.items():
            with self.subTest(name):
                enforced = "--set=enforce_thresholds=true"
                paths = [self.filled(name, enforced, gpu=gpu) for gpu in ("MI300X", "MI325X", "MI355X")]
                rules = {finding["rule"] for finding in self.findings(*paths, "--strict", "--nodes", nodes)}
                self.assertEqual(rules - {"memory-estimate"}, {"recent-maxtext"} if name == V3 else set())

    def test_their_cells(self):
        for name, (nodes, batches, length, tokens, mesh) in TEMPLATES.items():
            with self.subTest(name):
                cells = self.json("show", self.filled(name, "--nodes", nodes), "--nodes", nodes)["cells"]
                keys = [f"BS={batch},PRECISION={precision},SL={length}" for precision, batch in batches.items()]
                self.assertEqual([cell["key"] for cell in cells], keys)
                for cell in cells:
                    self.assertEqual({axis: size for axis, size in cell["mesh"].items() if size > 1}, mesh)
                    self.assertEqual(cell["thresholds"]["training.tflops_per_sec_per_gpu"]["value"], 100)
                    self.assertEqual(cell["thresholds"]["training.tokens_per_sec_per_gpu"]["value"], tokens)

    def test_an_unfilled_copy_has_only_its_placeholders_as_errors(self):
        self.cvsconf("copy", f"mi3xx_jaxmaxtext_{V3}", "--output", "v3.json")
        rules = {finding["rule"] for finding in self.findings("v3.json", status=1) if finding["severity"] != "note"}
        self.assertEqual(rules, {"unfilled-placeholder"})

    def test_the_summary_says_when_memory_goes_unchecked(self):
        path = self.filled(SINGLE)
        self.assertNotIn("not checked)", self.cvsconf("validate", path).stdout)
        path = self.filled(SINGLE, "--force", f"--set={SETTINGS}.opt_type=sgd")
        self.assertIn("; memory not checked)", self.cvsconf("validate", path).stdout)

    def test_nodes_change_nothing(self):
        self.assertEqual(self.read(self.filled(V3)), self.read(self.filled(V3, "--nodes", 14, "--force")))

    def test_nodes_that_do_not_fit_write_nothing(self):
        for name, saying in ((V3, "1, 2, 4, 7, 8"), (SINGLE, LLAMA), (LARGE, "4, 8, 16"), (V4, "4, 8, 16")):
            self.refused("copy", f"mi3xx_jaxmaxtext_{name}", "--output", "a.json", "--nodes", 3, saying=saying)
        self.assertEqual(self.files(), [])

    def test_deepseek_v4_has_a_memory_bound_and_no_estimate(self):
        path = self.filled(V4)
        cell = self.json("show", path, "--nodes", 4)["cells"][0]
        self.assertAlmostEqual(cell["memory"]["bound_gib"], 12 * 284e9 / 32 / 2**30, delta=0.5)
        self.assertIsNone(cell["memory"]["estimate_gib"])
        self.assertIn("memory-bound", [finding["rule"] for finding in self.findings(path, "--nodes", 1, status=1)])
        self.refused("copy", f"mi3xx_jaxmaxtext_{V4}", "--gpu", "MI300X", "--nodes", 2, saying="run on 4, 8")

    def test_set_adds_a_setting_with_its_type(self):
        path = self.filled(LLAMA, "--set", f"{SETTINGS}.ici_tensor_parallelism=1")
        self.assertEqual(json.loads(self.read(path))["train_params"]["maxtext_config"]["ici_tensor_parallelism"], 1)

    def test_show_explains_the_router_and_the_reshard(self):
        path = self.filled(V3)
        text = self.cvsconf("show", path, "--nodes", 16).stdout
        self.assertRegex(text, r"router +sharded on fsdp 16, .*reduce-scattered")
        self.assertRegex(text, r"router +7168 x 256 +\(fsdp, -\) +448 x 256")
        self.assertRegex(text, r"eval reshard .*from \(fsdp\+expert, -\) to \(fsdp, expert\)")
        self.replace(path, '"fsdp-as-dp-for-attn-rf"', '"fsdp-as-dp-for-attn"')
        self.assertRegex(self.cvsconf("show", path, "--nodes", 16).stdout, r"router +replicated .*all-reduced")
