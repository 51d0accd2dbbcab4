"""TorchTitan's templates, and the changes that copy and edit make to its configs."""

from editing import EditTest, key

FITS = {
    "llama-3.1-8b_single": [1],
    "llama-3.3-70b_single": [1],
    "qwen3-32b_single": [1],
    "llama-3.1-8b_distributed": [1, 2, 4, 8],
    "llama-3.1-70b_distributed": [1, 2, 4, 8, 16],
    "llama-3.3-70b_distributed": [1, 2, 4, 8, 16],
    "llama-3.1-405b_distributed": [2, 4, 8, 16],
    "qwen3-32b_distributed": [1, 2, 4, 8],
}
SITE = {"NCCL_SOCKET_IFNAME": "eth0", "GLOO_SOCKET_IFNAME": "eth0", "NCCL_IB_GID_INDEX": "3", "NCCL_DEBUG": "WARN"}
NETWORK = {"MASTER_ADDR": "192.0.2.1", "NCCL_IB_HCA": "bnxt_re0"}


class TemplatesTest(EditTest):
    def copy(self, name="llama-3.1-8b_distributed", *changes):
        variables = {**SITE, **(NETWORK if "distributed" in name else {})}
        self.save("site.json", {"container": {"image": "rocm/primus:v26.2", "env": variables}})
        self.cvsconf("copy", f"mi355x_torchtitan_{name}", "--values", "site.json", *changes)
        self.limits = f"mi355x_torchtitan_{name}_threshold.json"
        return f"mi355x_torchtitan_{name}.json"

    def with_default_cell(self):
        path = self.copy()
        body = {"name": "mine", "micro_batch_size": "2", "global_batch_size": "128"}
        self.save(path, {**self.load(path), "sweep": {"combinations": {"default": body}, "runs": ["default"]}})
        self.replace(self.limits, "2200", "2345")
        return path

    def test_each_passes_strict_on_each_node_count_that_it_fits(self):
        self.assertEqual(len(self.json("list", "torchtitan")["templates"]), len(FITS))
        for name, counts in FITS.items():
            path = self.copy(name)
            if "distributed" in name:
                self.assertEqual(self.json("show", path)["fits_nodes"], counts, name)
            for nodes in counts:
                self.cvsconf("validate", "--strict", path, "--nodes", nodes)

    def test_a_template_whose_model_is_missing_is_explained(self):
        for name in ("deepseek-v2-lite_single", "deepseek-v2-lite_distributed.json", "mixtral-8x22b_single_threshold"):
            self.refused("copy", f"mi355x_torchtitan_{name}", saying="TorchTitan lacks the model")

    def test_copy_and_edit_adapt_a_template_to_another_gpu(self):
        for gpu, command in (("MI300X", "copy"), ("MI325X", "edit")):
            path = self.copy("qwen3-32b_distributed", "--force", *(("--gpu", gpu) if command == "copy" else ()))
            if command == "edit":
                self.cvsconf("edit", path, "--gpu", gpu)
            limits = f"{gpu.lower()}_torchtitan_qwen3-32b_distributed_threshold.json"
            self.assertEqual((self.load(path)["gpu_name"], self.load(path)["threshold_json"]), (gpu, limits))
            self.assertIn(f"gpu={gpu}", self.read(limits))
            self.assertEqual("MI355X" in self.read(path) + self.read(limits), command == "edit")
            self.cvsconf("validate", "--strict", path, "--nodes", 2)

    def test_nodes_raise_the_batches(self):
        path = self.copy("llama-3.1-8b_distributed", "--nodes", 3)
        self.assertEqual(self.load(path)["sweep"]["runs"], [key(144)])
        self.cvsconf("validate", "--strict", path, "--nodes", 3)

    def test_an_added_cell_has_a_name_and_its_degrees(self):
        path = self.copy()
        self.cvsconf("edit", path, "--add-cell", f"{key(64)},TP=2")
        body = self.load(path)["sweep"]["combinations"][key(64)]
        self.assertEqual(body, {"name": "llama3_1_8b_bf16", "tensor_parallel_degree": "2"})
        self.cvsconf("validate", "--strict", path, "--nodes", 2)

    def test_the_default_cell_keeps_its_limits_until_it_is_removed(self):
        path = self.with_default_cell()
        self.cvsconf("edit", path, "--add-cell", key(256))
        self.assertEqual(self.load(self.limits)[key(128)]["training.tokens_per_sec"]["value"], 2345)
        self.cvsconf("validate", "--strict", path, "--nodes", 2)
        self.cvsconf("edit", path, "--remove-cell", "default")
        self.assertEqual(list(self.load(self.limits)), ["_comment", key(256), "_origins"])
        self.cvsconf("validate", "--strict", path, "--nodes", 2)

    def test_nodes_move_the_default_cells_batch_and_limits(self):
        path = self.with_default_cell()
        self.cvsconf("edit", path, "--nodes", 3)
        self.assertEqual(self.load(path)["sweep"]["combinations"]["default"]["global_batch_size"], "144")
        self.assertEqual(self.load(self.limits)[key(144)]["training.tokens_per_sec"]["value"], 2345)
        self.cvsconf("validate", "--strict", path, "--nodes", 3)
