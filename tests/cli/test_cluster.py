"""The cluster file: alone, under --changed, in a schema, and with a password."""

import contextlib
import json
import os
import pty
import subprocess

from harness import CVSCONF, CliTest, environment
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


class ClusterTest(CliTest):
    def changed(self, **changes):
        path = self.cluster()
        document = {**json.loads(self.read(path)), **changes}
        return self.write(path, json.dumps({key: value for key, value in document.items() if value is not None}))

    def test_it_is_checked_alone(self):
        self.assertEqual(self.cvsconf("validate", self.cluster()).stdout, "cluster.json: ok (cluster file, 2 nodes)\n")
        for changes, rule, pointer in (
            ({"priv_key_file": None}, "missing-key", "/priv_key_file"),
            ({"node_dict": None}, "missing-key", "/node_dict"),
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
        for changes in ({"priv_key_file": None}, {"username": 3}, {"node_dict": {"_spare": {}}}):
            self.assertFalse(validator.is_valid(json.loads(self.read(self.changed(**changes)))), changes)

    def test_a_changed_one_stands_for_its_configs(self):
        config = self.fixture("megatron-distributed", into="configs")
        call = ("validate", "--changed", "hosts.json", "--cluster_file", "./hosts.json")
        hosts = {f"192.0.2.{n}": {} for n in range(1, 16)}
        for text, status in (
            (self.read(self.cluster()), 0),
            (self.read(self.changed(node_dict=hosts)), 1),
            *((broken, 1) for broken in ("", "{", "hosts", "[]", "{}")),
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
