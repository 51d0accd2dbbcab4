"""The cluster file: alone, under --changed, in a schema, with a password, for a job step, and from CLUSTER_FILE."""

import contextlib
import json
import os
import pty
import shutil
import subprocess

from harness import CVSCONF, ROOT, CliTest, environment
from jsonschema import Draft202012Validator

PASSWORDS = (
    '"password": "hunter2"',
    '"pasword": "hunter2"',
    '"password": "a\\"hunter2"',
    '"password": "a"hunter2"',
    '"password": "hunter2\\q"',
    '"password": "hunter2',
    '"password" "hunter2"',
    '"password":\n"hunter2"',
    '"password": hunter2',
    "'password': 'hunter2'",
    "“password”: “hunter2”",
    '"password": "hunter2 <changeme>"',
    '"password": "hunter2", "password": "hunter2!"',
    '"racks": {"switch_ssh_password": "hunter2"}',
)
MANAGED = {"orchestrator": "container", "env_vars": {}, "parallel_handle": {}, "agent_token_file": "/run/token"}


class ClusterTest(CliTest):
    def changed(self, **changes):
        path = self.cluster()
        document = {**json.loads(self.read(path)), **changes}
        return self.write(path, json.dumps({key: value for key, value in document.items() if value is not None}))

    def test_it_is_checked_alone(self):
        self.assertEqual(self.cvsconf("validate", self.cluster()).stdout, "cluster.json: ok (cluster file, 2 nodes)\n")
        for changes, rule, pointer in (
            ({"priv_key_file": None}, "missing-key", "/priv_key_file"),
            ({"container": {"launch": True}}, "cluster-removed-key", "/container/launch"),
            ({"container": {"lifetime": "forever"}}, "bad-value", "/container/lifetime"),
        ):
            findings = self.findings(self.changed(**changes), status=1)
            self.assertEqual([(item["rule"], item["pointer"]) for item in findings], [(rule, pointer)])

    def test_it_is_fixed_alone(self):
        before = self.read(self.cluster())
        self.replace("cluster.json", "priv_key_file", "priv_keyfile")
        self.cvsconf("validate", "--fix", "cluster.json")
        self.assertEqual(self.read("cluster.json"), before)

    def test_the_schema_agrees(self):
        validator = Draft202012Validator(json.loads(self.cvsconf("schema", "cluster").stdout))
        self.assertTrue(validator.is_valid(json.loads(self.read(self.changed(**{"$schema": "s.json", "_why": 1})))))
        self.assertTrue(validator.is_valid(MANAGED))
        for changes in ({"parallel_handle": 3}, {"username": 3}, {"node_dict": {"_spare": {}}}):
            self.assertFalse(validator.is_valid(json.loads(self.read(self.changed(**changes)))), changes)

    def test_a_changed_one_stands_for_its_configs(self):
        config = self.fixture("megatron-distributed", into="configs")
        call = ("validate", "--changed", "hosts.json", "--cluster_file", "./hosts.json")
        hosts = {f"192.0.2.{n}": {} for n in range(1, 16)}
        for text, status in (
            (self.read(self.cluster()), 0),
            (self.read(self.changed(node_dict=hosts)), 1),
            *((broken, 1) for broken in ("", "{", "hosts", "[]")),
        ):
            self.write("hosts.json", text)
            self.assertEqual([file["path"] for file in self.json(*call, status=status)["files"]], [config], text)

    def test_a_changed_one_that_no_config_uses_is_checked_alone(self):
        self.cvsconf("validate", "--changed", self.changed(username=None), status=1)
        self.cvsconf("validate", "--changed", self.write("cluster.json", '{"username": "a" "b"}'), status=1)

    def on_terminal(self, *arguments):
        screen, terminal = pty.openpty()
        process = subprocess.Popen(
            [CVSCONF, *arguments], cwd=self.folder, env=environment(), stdout=terminal, stderr=terminal
        )
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                output += chunk
        os.close(screen)
        process.wait()
        return output.decode()

    def test_a_password_is_never_printed(self):
        config = self.fixture("megatron-distributed")
        for member in PASSWORDS:
            self.write("c.json", '{"username": "<user-id>", ' + member + ', "node_dict": {"{a}": {}},}')
            for call in (["c.json"], [config, "--cluster_file", "c.json"]):
                for name in ("text", "json", "github", "sarif"):
                    result = self.cvsconf("validate", *call, "--format", name, status=1)
                    self.assertNotIn("hunter", result.stdout + result.stderr, (member, name))
                self.assertNotIn("hunter", self.on_terminal("validate", *call, "--diff"), member)

    def test_the_rest_of_the_line_is_shown_and_a_fix_keeps_the_password(self):
        path = self.changed(password="hunter2", username="<user-id>")
        self.assertIn('"password": "*******"}', self.on_terminal("validate", "--diff", path))
        self.cvsconf("validate", "--fix", path)
        self.assertEqual(json.loads(self.read(path))["password"], "hunter2")


class SiteTest(CliTest):
    """The guide's site: four hosts, a config that is written for two, and the logs of a good and a failed run."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "docs/site", self.folder, dirs_exist_ok=True)

    def failed_host(self, *arguments, **options):
        return self.json("diagnose", "logs/monday", *arguments, status=1, **options)["runs"][0]["failure"]["host"]


class ManagedTest(SiteTest):
    def test_its_file_is_known_alone(self):
        for key, value in MANAGED.items():
            path = self.write("slurm.json", json.dumps({key: value, "container": {}}))
            self.assertEqual([item["rule"] for item in self.findings(path, "--strict")], ["managed-run"], key)

    def test_every_command_takes_the_nodes_beside_the_file(self):
        for document in ({"username": "ops"}, {"node_dict": {"node-b": {}}}, json.loads(self.read("cluster.json"))):
            context = ("--cluster_file", self.write("slurm.json", json.dumps(document)), "--nodes", 4)
            self.cvsconf("edit", "llama.json", "--set=smoke.global_batch_size=16", "--set=container.env.MASTER_ADDR=x")
            self.cvsconf("edit", "llama.json", *context)
            self.assertEqual(self.findings("llama.json", *context), [])
            plan = self.json("show", "llama.json", *context)
            self.assertEqual((plan["nodes"], plan["config"]["container"]["env"]["MASTER_ADDR"]), (4, "x"))
            self.assertTrue(self.json("layouts", "llama.json", *context)["layouts"])
            self.assertIsNone(self.json("gate", "llama.json", "--logs=logs/tuesday", *context)["hosts"])
            self.assertNotIn("node-b", self.cvsconf("gate", "llama.json", "--logs=logs/tuesday", *context).stdout)
            self.assertIsNone(self.failed_host(*context))
            copy = ("copy", "--all", "--gpu=MI325X", "--values=values.json", "--output=site", "--force", *context)
            self.assertIn("--strict site --cluster_file slurm.json --nodes 4\n", self.cvsconf(*copy).stdout)
            self.cvsconf("validate", "--strict", "site", *context)

    def test_without_a_count_nothing_is_resized_and_the_logs_give_it(self):
        context = ("--cluster_file", self.write("slurm.json", json.dumps(MANAGED)))
        self.write("twin.json", self.read("llama.json"))
        said = self.cvsconf("edit", "llama.json", "twin.json", *context).stdout
        self.assertEqual([said.count(words) for words in ("nothing to change", "[managed-run]", "srun")], [2, 1, 1])
        self.refused("edit", "llama.json", *context, "--from-nodes=2", saying="needs --nodes")
        self.cvsconf("gate", "llama.json", "--logs=logs/tuesday", *context)
        self.assertIsNone(self.failed_host(*context))

    def test_too_few_nodes_or_a_file_of_another_kind(self):
        for call in (["edit", "llama.json"], ["copy", "--all", "--output=site"], ["diagnose", "logs"]):
            self.refused(*call, "--cluster_file=cluster.json", "--nodes=3", saying="below the 4 hosts")
        for other in ("llama.json", "llama_threshold.json"):
            self.refused("edit", "llama.json", "--cluster_file", other, saying="hosts of the cluster file")


class VariableTest(SiteTest):
    ENV = {"CLUSTER_FILE": "cluster.json"}

    def test_it_stands_for_the_flag_and_says_so(self):
        for call in (["validate", "."], ["show", "llama.json"], ["layouts", "llama.json"], ["diagnose", "logs"]):
            named = self.cvsconf(*call, "--cluster_file=cluster.json", status=(0, 1))
            taken = self.cvsconf(*call, env=self.ENV, status=named.returncode)
            self.assertEqual(taken.stdout, named.stdout)
            self.assertIn("CLUSTER_FILE names the cluster file cluster.json", taken.stderr)
        self.assertEqual(len(self.json("gate", "llama.json", "--logs=logs/tuesday", env=self.ENV)["hosts"]), 4)

    def test_a_flag_or_an_empty_value_turns_it_off(self):
        for flags, path in ((["--nodes=2"], "absent"), (["--cluster_file", self.write("c.json", "{}")], "x"), ([], "")):
            self.assertEqual(self.cvsconf("validate", "llama.json", *flags, env={"CLUSTER_FILE": path}).stderr, "")
        self.cvsconf("validate", "llama.json", env={"CLUSTER_FILE": "absent"}, status=2)

    def test_it_changes_no_file(self):
        self.replace("cluster.json", '"username"', "'username'")
        before = self.read("cluster.json")
        self.cvsconf("validate", "--fix", "llama.json", env=self.ENV, status=1)
        self.assertEqual(self.read("cluster.json"), before)
        self.cvsconf("validate", "--fix", "cluster.json", env=self.ENV)
        self.cvsconf("edit", "llama.json", env=self.ENV, status=2)
        edit = ("edit", "llama.json", "--diff", "--add-cell=MBS=1,GBS=16,PRECISION=BF16")
        edited = self.cvsconf(*edit, env=self.ENV)
        self.assertEqual(edited.stdout, self.cvsconf(*edit).stdout)
        self.assertIn("does not divide over 4 nodes", edited.stderr)
        sites = []
        for folder, env in (("a", None), ("b", self.ENV)):
            self.cvsconf("copy", "--all", "--gpu=MI325X", "--output", folder, env=env)
            sites.append({path.name: path.read_text() for path in (self.folder / folder).iterdir()})
        self.assertEqual(*sites)

    def test_a_single_node_run_ignores_its_hosts(self):
        single = self.fixture(into="single")
        self.assertEqual(self.findings(single, env=self.ENV), [])
        self.assertNotIn("cluster.json", self.json("show", single, env=self.ENV)["run_command"])
        self.assertTrue(self.json("layouts", single, env=self.ENV)["layouts"])
        self.assertEqual(self.failed_host(env=self.ENV), "node-b")
        self.replace("cluster.json", '"node-a": {', '"{spare}": {}, "node-a": {')
        self.assertEqual(self.findings(single, env=self.ENV), [])
        self.assertIsNone(self.failed_host(env=self.ENV))
