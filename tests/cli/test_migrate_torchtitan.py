"""`migrate` on TorchTitan's two older formats. test_migrate.py checks that every old value is accounted for."""

from test_migrate import MigrateTest

AUGUST, LIMITS, NESTED = (f"old/torchtitan_{name}.json" for name in ("lab", "limits", "nested"))
NEW = "new/mi355x_torchtitan_llama3_1_8b_distributed"
LLAMA = "new/mi350_torchtitan_llama3_1_8b_single"
QWEN = "new/mi325x_torchtitan_qwen_single"
LARGE = "new/mi300x_torchtitan_llama3_1_70b_distributed"


class TorchTitanTest(MigrateTest):
    def errors(self, name, *options, status=1):
        findings = self.findings(f"{name}.json", *options, status=status)
        return [finding["message"] for finding in findings if finding["severity"] == "error"]


class AugustTest(TorchTitanTest):
    def test_it_validates(self):
        self.migrate(AUGUST)
        self.assertEqual(self.errors(NEW, "--nodes", 2, status=0), [])

    def test_settings_and_the_old_defaults(self):
        self.migrate(AUGUST)
        new = self.load(f"{NEW}.json")
        self.assertEqual(new["paths"]["scripts_dir"], "/tmp/scripts")
        self.assertEqual(new["container"]["env"]["NCCL_IB_HCA"], "mlx5_2,mlx5_3")
        self.assertEqual((new["smoke"], new["loss_curve"]), ({"enabled": False}, {"enforce": False}))
        params = [new["train_params"][key] for key in ("training_iterations", "lr", "warmup_steps", "nic_type")]
        self.assertEqual(params, ["40", "0.0002", "200", "cx7"])

    def test_cells_get_keys_and_names(self):
        self.migrate(AUGUST)
        small, large = "MBS=1,GBS=32,PRECISION=BF16", "MBS=2,GBS=128,PRECISION=bf16"
        cells = self.load(f"{NEW}.json")["sweep"]["combinations"]
        self.assertEqual(cells, {small: {"name": "small_batch"}, large: {"name": "large"}})
        self.assertEqual(self.load(f"{NEW}_threshold.json")[small]["training.tokens_per_sec"]["value"], 5000)

    def test_a_single_job_ignored_the_network(self):
        self.replace(AUGUST, "torchtitan_distributed", "torchtitan_single")
        self.assertIn("config.nccl_socket_ifname: only a distributed job", self.migrate(AUGUST))
        new = self.load(NEW.replace("distributed", "single.json"))
        self.assertEqual(new["container"]["env"], {"MASTER_ADDR": "10.0.0.1"})

    def test_json_true_was_off(self):
        self.replace(AUGUST, '"verify_network_errors": "True"', '"verify_network_errors": true')
        self.assertIn("config.verify_network_errors: only the string", self.migrate(AUGUST))
        self.assertEqual(self.load(f"{NEW}.json")["verify_network_errors"], "False")

    def test_limits_that_were_never_measured_are_kept(self):
        self.replace(LIMITS, "training.tokens_per_sec", "training.throughput_per_gpu")
        self.assertIn("CVS measures neither throughput_per_gpu", self.migrate(AUGUST))
        self.assertIn("training.throughput_per_gpu", self.read(f"{NEW}_threshold.json"))

    def test_what_cannot_run_is_left_to_validate(self):
        original = self.read(AUGUST)
        for old, new, word in (
            (": 40,", ": 25,", "25"),
            ('"llama3_1_8b"', '"mixtral_8x22b"', "mixtral"),
        ):
            self.write("old/torchtitan_distributed.json", original.replace(old, new))
            self.cvsconf("migrate", "old/torchtitan_distributed.json", "-o", "new", "--force")
            (error,) = self.errors("new/torchtitan_distributed", "--nodes", 2)
            self.assertIn(word, error)


class NestedTest(TorchTitanTest):
    def test_each_validates(self):
        self.migrate(NESTED)
        self.assertEqual(self.errors(LLAMA, status=0) + self.errors(QWEN, status=0), [])
        self.assertEqual(self.errors(LARGE, "--nodes", 2, status=0), [])

    def test_the_old_defaults_are_written_out(self):
        self.migrate(NESTED)
        new = self.load(f"{LLAMA}.json")
        keys = ("lr", "warmup_steps", "training_iterations", "enable_async_tensor_parallel", "torchtitan_root")
        self.assertEqual(
            [new["train_params"][key] for key in keys], ["8e-5", "600", "10", "true", "/workspace/torchtitan"]
        )
        self.assertEqual((new["gpu_name"], new["sweep"]["runs"]), ("MI350", ["MBS=2,GBS=128,PRECISION=BF16"]))

    def test_the_model_is_the_one_that_was_trained(self):
        self.assertIn('trained what is now called "qwen3_32b"', self.migrate(NESTED))
        models = [self.load(f"{name}.json")["train_params"]["model_name"] for name in (LLAMA, QWEN, LARGE)]
        self.assertEqual(models, ["llama3_1_8b", "qwen3_32b", "llama3_3_70b"])

    def test_what_the_old_job_really_did(self):
        self.replace(NESTED, '"tokens_per_sec": 900', '"loss": 2')
        self.assertIn("loss was below its limit", self.migrate(NESTED))
        params = self.load(f"{QWEN}.json")["train_params"]
        self.assertEqual((params["compile"], params.get("hf_assets_path")), ("true", None))
        limits = {"MBS=1,GBS=16,PRECISION=BF16": {"training.loss": {"kind": "min", "value": 2}}}
        self.assertLessEqual(limits.items(), self.load(f"{QWEN}_threshold.json").items())
        self.assertEqual(self.load(f"{LARGE}.json")["container"]["env"]["NCCL_IB_GID_INDEX"], "3")

    def test_a_batch_to_fill_in(self):
        self.replace(NESTED, '"global_batch_size": "16"', '"global_batch_size": "<changeme>"')
        self.assertIn("MBS=1,GBS=<changeme>,PRECISION=BF16: in this key", self.migrate(NESTED))
        for path in (f"{QWEN}.json", f"{QWEN}_threshold.json"):
            self.replace(path, "<changeme>", "16")
        self.assertEqual(self.errors(QWEN, status=0), [])

    def test_validate_names_both_formats(self):
        for path, words in ((AUGUST, "August 2026"), (NESTED, "legacy nested")):
            (finding,) = self.findings(path, status=1)
            self.assertIn(f"TorchTitan config is in the {words}", finding["message"])
            self.assertIn(f"cvsconf migrate {path} --output", finding["help"])
