"""show, and the flags that give a config its context."""

from harness import CliTest

CELL = "MBS=2,GBS=128,PRECISION=BF16"


class ShowTest(CliTest):
    def test_text_names_the_cell_and_its_log(self):
        output = self.cvsconf("show", self.fixture()).stdout
        self.assertIn(CELL, output)
        self.assertIn("/home/tester/logs/megatron-logs/", output)

    def test_json_contract(self):
        plan = self.json("show", self.fixture("megatron-distributed"), "--cluster_file", self.cluster())
        expected = dict(version=1, suite="megatron_distributed", backend="megatron-lm", gpu_name="MI325X", nodes=2)
        self.assertEqual({key: plan[key] for key in expected}, expected)
        (cell,) = plan["cells"]
        self.assertEqual((cell["key"], cell["parallel"]["tp"], cell["parallel"]["pp"]), (CELL, 1, 1))
        folder = "/home/operator/logs/megatron-logs/MBS_2_GBS_128_PRECISION_BF16"
        self.assertEqual(cell["logs"], [f"{folder}/out-node{node}/training.log" for node in (0, 1)])

    def test_the_resolved_config_is_itself_valid(self):
        config = self.json("show", self.fixture())["config"]
        again = self.json("show", self.fixture(**config))["config"]
        self.assertEqual((again, self.findings("llama_single.json")), (config, []))

    def test_warnings_go_to_stderr(self):
        result = self.cvsconf("show", self.fixture(owner="lab"))
        self.assertIn("[unknown-key]", result.stderr)
        self.assertNotIn("[unknown-key]", result.stdout)

    def test_a_config_that_does_not_load_is_not_shown(self):
        result = self.cvsconf("show", self.fixture(gpu_name="MI200"), status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("[bad-value]", result.stderr)

    def test_where_the_user_comes_from(self):
        config = self.fixture()
        cluster = self.write("hosts.json", '{"username": "{user-id}", "priv_key_file": "k", "node_dict": {"a": {}}}')
        both = {"LOGNAME": "login", "USER": "shell"}
        for flags, env, user in (
            (["--user", "given"], both, "given"),
            ([], both, "login"),
            ([], {**both, "LOGNAME": None}, "shell"),
            (["--cluster_file", cluster], both, "shell"),
            (["--cluster_file", cluster], {**both, "USER": None}, "login"),
        ):
            paths = self.json("show", config, *flags, env=env)["config"]["paths"]
            self.assertEqual(paths["log_dir"], f"/home/{user}/logs")
