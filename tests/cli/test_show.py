"""show, and the flags that give a config its context."""

from harness import CliTest


class ShowTest(CliTest):
    def test_the_resolved_config_is_itself_valid(self):
        config = self.json("show", self.fixture())["config"]
        again = self.json("show", self.fixture(**config))["config"]
        self.assertEqual((again, self.findings("llama_single.json")), (config, []))

    def test_warnings_go_to_stderr(self):
        result = self.cvsconf("show", self.fixture(owner="lab"))
        self.assertIn("[unknown-key]", result.stderr)
        self.assertNotIn("[unknown-key]", result.stdout)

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
