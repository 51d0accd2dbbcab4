"""The findings that come from comparing the configs of one call."""

import json

from harness import CliTest


class AcrossTest(CliTest):
    def config(self, path, base="megatron-distributed", params=(), env=(), log_dir=None, **root):
        source = self.fixture(base, into=path.rpartition("/")[0] or ".")
        document = {**json.loads(self.read(source)), **root}
        (self.folder / source).unlink()
        document["train_params"].update(params)
        document["container"]["env"].update(env)
        if log_dir:
            document["paths"]["log_dir"] = log_dir
        return self.write(path, json.dumps(document, indent=2))

    def found(self, rule, *arguments, **options):
        findings = self.findings(*arguments, **options)
        return [(item["file"], item["severity"], item["pointer"]) for item in findings if item["rule"] == rule]

    def test_two_models_in_one_log(self):
        other = {"model_name": "llama3_70B"}
        first, second = self.config("a.json"), self.config("b.json", params=other)
        self.assertEqual(self.found("shared-log", "."), [(second, "warning", "/paths/log_dir")])
        self.assertEqual(self.found("shared-log", second, f"./{first}")[0][0], f"./{first}")
        self.assertEqual(self.found("shared-log", second, second), [])
        for name in ("text", "github", "sarif"):
            self.assertIn("trains another model", self.cvsconf("validate", ".", "--format", name).stdout)
        self.assertEqual(self.found("shared-log", ".", "--ignore", "shared-log"), [])
        self.cvsconf("validate", ".", "--strict", status=1)
        self.config(second, params=other, _cvsconf_ignore=["shared-log"])
        self.assertEqual(self.found("shared-log", "."), [])

    def test_one_model_another_log_or_another_folder(self):
        other = {"model_name": "llama3_70B"}
        self.config("a.json")
        self.config("b.json")
        self.config("c.json", params=other, log_dir="/home/tester/other")
        self.config("elsewhere/d.json", params=other)
        self.assertEqual(self.found("shared-log", "."), [])

    def test_fix_compares_the_configs_as_they_are_once_fixed(self):
        first = self.config("a.json")
        self.config("b.json", params={"model_name": "llama3_70B"})
        self.write(first, self.read(first).replace("MBS=", "mbs="))
        fixed = self.findings(".", "--fix")
        self.assertIn("/MBS_", next(item["note"] for item in fixed if item["rule"] == "shared-log"))
        self.assertEqual(fixed, self.findings("."))

    def test_reports_too_large_to_keep_are_the_same(self):
        paths = [self.config(f"{n}.json", _padding=["x" * 60000] * 100, surplus=1) for n in range(4)]
        self.assertEqual(self.findings("."), [item for path in paths for item in self.findings(path)])
        self.assertEqual(len(self.found("unknown-key", ".")), 4)

    def outliers(self, indexes):
        paths = [self.config(f"{n}.json", env={"NCCL_IB_GID_INDEX": index}) for n, index in enumerate(indexes)]
        self.assertEqual([file["path"] for file in self.json("validate", *paths, "--strict")["files"]], paths)
        return self.found("network-outlier", *paths)

    def test_the_one_that_differs_gets_a_note_wherever_it_stands(self):
        for indexes in ("133", "313", "331", "33313"):
            expected = (f"{indexes.index('1')}.json", "note", "/container/env/NCCL_IB_GID_INDEX")
            self.assertEqual(self.outliers(indexes), [expected], indexes)

    def test_no_note_unless_all_the_others_agree(self):
        for indexes in ("13", "333", "123", "1331", "1332", "3312"):
            self.assertEqual(self.outliers(indexes), [], indexes)

    def test_the_nodes_belong_to_the_distributed_configs(self):
        single = self.fixture(into="a")
        distributed = self.fixture("megatron-distributed", into="b")
        cluster = ("--cluster_file", self.cluster())
        self.assertEqual(self.found("single-on-cluster", "a", *cluster, status=1), [(single, "error", "")])
        for paths in (["."], ["a", "b"], [single, distributed], [distributed, single]):
            self.assertEqual(self.found("single-on-cluster", *paths, *cluster, "--strict"), [(single, "note", "")])
