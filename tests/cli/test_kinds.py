"""What validate takes a file for, by name on the command line and in a folder."""

import json
import os
import re

from harness import CliTest

TITAN = {"gpu_name": "MI355X", "train_params": {"model_name": "llama3_1_8b", "tensor_parallel_degree": "1"}}
OTHER_SUITES = {
    "anc": {"anc": {}},
    "ompi": {"ompi": {}},
    "mori": {"mori_dir": "/mori"},
    "inference": {"gpu_name": "MI300X", "paths": {}, "container": {}, "sweeps": {}, "server_params": {}},
}


class KindTest(CliTest):
    def put(self, path, value):
        return self.write(path, json.dumps(value))

    def rules(self, *arguments, **options):
        return [finding["rule"] for finding in self.findings(*arguments, **options)]

    def outcome(self, *arguments, **options):
        report = self.json("validate", *arguments, **options)
        return [file["path"] for file in report["files"]], {file["path"]: file["kind"] for file in report["skipped"]}


class SuiteTest(KindTest):
    def test_content_outweighs_the_name(self):
        for base, suite in (("megatron-single", "megatron_single"), ("maxtext", "jaxmaxtext_distributed")):
            for name in ("vs_torchtitan.json", "megatron_vs_jaxmaxtext.json", "jaxmaxtext_vs_megatron.json"):
                folder = f"{base}-{name[:-5]}"
                os.rename(self.folder / self.fixture(base, into=folder), self.folder / folder / name)
                (file,) = self.json("validate", folder)["files"]
                self.assertEqual((file["suite"], file["diagnostics"]), (suite, []))

    def test_keys_then_model_then_name(self):
        for name, params, is_titan in (
            ("megatron.json", {"model_name": "llama3.1_8B", "expert_parallel_degree": 1}, True),
            ("a.json", {"model_name": "qwen3_32b", "fsdp": 0, "recompute": 0, "hf_model_name": ""}, False),
            ("megatron.json", {"model_name": "qwen3_32b"}, True),
            ("torchtitan.json", {"model_name": "deepseek_v2_lite"}, True),
            ("a.json", {"model_name": "deepseek_v2_lite"}, False),
        ):
            (file,) = self.json("validate", self.put(name, {"train_params": params}), status=1)["files"]
            self.assertEqual(file["suite"], "torchtitan_single" if is_titan else "megatron_single", params)

    def test_the_option_outweighs_a_model_but_not_own_keys(self):
        config = self.put("a.json", {"train_params": {"model_name": "qwen3_32b"}})
        (file,) = self.json("validate", config, "--suite=megatron_single", status=1)["files"]
        self.assertEqual(file["suite"], "megatron_single")
        self.assertIn("suite-mismatch", self.rules(self.put("b.json", TITAN), "--suite=megatron_single", status=1))

    def test_a_config_named_like_a_threshold_file(self):
        os.rename(self.folder / self.fixture(), self.folder / "low_threshold.json")
        self.assertEqual(self.outcome("."), (["low_threshold.json"], {}))


class OtherSuiteTest(KindTest):
    def test_named_it_gets_a_note(self):
        for kind, config in OTHER_SUITES.items():
            self.assertEqual(self.rules(self.put("a.json", config), "--strict"), ["not-checked"])
            self.assertEqual(self.outcome("a.json"), (["a.json"], {"a.json": kind}))
        self.assertTrue(self.cvsconf("validate", "a.json").stdout.endswith("\na.json: not checked\n"))

    def test_it_cannot_be_shown_or_gated(self):
        self.assertIn("does not check", self.cvsconf("show", self.put("a.json", {"anc": {}}), status=1).stderr)
        self.assertEqual(self.cvsconf("gate", "a.json", status=1).stdout, "")

    def test_placeholders_count_wherever_it_is_found(self):
        config = self.fixture()
        self.put("r.json", {"anc": {"_note": "fill <changeme> in", "nic": "<changeme>"}})
        found = [(finding["rule"], finding["pointer"]) for finding in self.findings("r.json", status=1)]
        self.assertEqual(found, [("not-checked", ""), ("unfilled-placeholder", "/anc/nic")])
        self.put("hosts.json", {"username": "<changeme>", "node_dict": {}})
        self.write("aorta.yaml", "aorta_path: <changeme>\n")
        self.put("values.json", {"container": {"image": "<changeme>"}})
        self.write("other.yml", "train_params: <changeme>\n")
        self.write("flow.yaml", '{"rccl": {a: <changeme>}}')
        os.symlink("absent", self.folder / "gone.yml")
        files = ["aorta.yaml", config, "r.json", "hosts.json"]
        skipped = {"aorta.yaml": "aorta", "r.json": "anc", "values.json": "unrelated"}
        self.assertEqual(self.outcome(".", status=1), (files, skipped))
        self.assertEqual(self.rules(".", "--suite=megatron_single", status=1), ["unfilled-placeholder"] * 3)
        self.assertEqual(self.rules("--changed", "r.json", status=1), ["unfilled-placeholder"])

    def test_common_words_of_other_programs(self):
        config = self.fixture()
        self.put("a.json", {"host": "localhost"})
        self.put("b.json", {"framework": "nextjs"})
        self.put("c.json", {"env_vars": {"A": "<changeme>"}, "orchestrator": "swarm", "name": 1, "port": 2, "tag": 3})
        self.assertEqual(self.outcome("."), ([config], dict.fromkeys(("a.json", "b.json", "c.json"), "unrelated")))

    def test_yaml(self):
        self.assertEqual(self.rules(self.write("a.yml", "jobs:\n  - a\n")), ["not-checked"])
        self.write("b.yaml", "# fill <changeme> in\naorta_path: <changeme>\n")
        self.assertEqual([finding["line"] for finding in self.findings("b.yaml", status=1)], [1, 2])
        self.assertEqual(self.outcome("b.yaml", status=1)[1], {"b.yaml": "aorta"})
        self.assertEqual(self.rules(self.write("c.yaml", "train_params:\n  a: 1\n"), status=1), ["not-a-config"])


class FolderTest(KindTest):
    def test_broken_json_that_is_an_error(self):
        config = self.fixture()
        for text in (
            "",
            '{"a": {"b": "}}"}',
            '{"rccl": {"a": 1,}}',
            '{"rccl": {"a" 1 2}}',
            '{"host": {"a" 1 2}}',
            '{"node_dict": {"a" 1 2}}',
            '{"gpu_name": "MI300X",}',
            '{"cell": {"training.loss" 1 2}}',
        ):
            self.write("z.json", text)
            self.assertEqual(self.outcome(".", status=1)[0], [config, "z.json"], text)

    def test_broken_json_that_is_skipped(self):
        config = self.fixture()
        for text in ('{// c\n"compilerOptions": {"paths": {}},}', '{"host": "a" 1 2}', "{}\n{}\n", "plain words"):
            self.write("z.json", text)
            self.assertEqual(self.outcome("."), ([config], {"z.json": "unrelated"}), text)

    def test_a_broken_companion_is_reported_once(self):
        config = self.fixture()
        self.write("mi325x_threshold.json", "{")
        self.write("cluster.json", '{"node_dict": {')
        files = [finding["file"] for finding in self.findings(".", "--cluster_file", "./cluster.json", status=1)]
        self.assertEqual(sorted(map(os.path.basename, files)), ["cluster.json", "mi325x_threshold.json"])
        self.assertEqual(self.outcome(".", status=1)[0], [config, "cluster.json"])

    def test_endings_and_hidden_files(self):
        os.rename(self.folder / self.fixture(), self.folder / "A.JSON")
        self.write("._llama_single.json", "\0\5\26\7")
        os.symlink("nobody@nowhere", self.folder / ".#A.json")
        self.assertEqual(self.outcome("."), (["A.JSON"], {}))

    def test_a_dangling_link(self):
        self.fixture()
        os.symlink("absent", self.folder / "gone.json")
        self.assertIn("gone.json", self.cvsconf("validate", ".", status=2).stderr)

    def test_a_linked_folder_is_followed_once(self):
        self.fixture(into="site/real")
        self.fixture(into="outside")
        self.fixture(into="beside")
        for link, target in (("a", "real"), ("b", "../outside"), ("c", "../outside"), ("d", "."), ("e", "..")):
            os.symlink(target, self.folder / "site" / link)
        self.assertEqual(self.outcome("site"), (["site/real/llama_single.json", "site/b/llama_single.json"], {}))

    def test_a_changed_cluster_file_stands_for_its_configs(self):
        config, cluster = self.fixture("megatron-distributed"), self.cluster()
        self.assertEqual(self.outcome("--changed", cluster, "--cluster_file", cluster), ([config], {}))


def nested(mode, *models, **config):
    return {"config": config, "model_params": {mode: {model: {} for model in models}}}


def august(suite, mode, model, gpu):
    if suite == "jaxmaxtext":
        distributed = mode == "distributed"
        return {"framework": suite, "gpu_arch": gpu, "model": {"id": model}, "training": {"distributed": distributed}}
    return {"framework": f"{suite}_{mode}", "gpu_arch": gpu, "model_params": {"model_name": model}}


class OlderTest(KindTest):
    def finding(self, config, name="a.json"):
        (finding,) = self.findings(self.put(name, config), status=1)
        self.assertEqual(finding["rule"], "older-format")
        return finding

    def templates(self, config):
        return re.findall(r"cvsconf copy (\S+)", self.finding(config)["help"])

    def test_the_suite_the_format_and_its_cvs(self):
        for config, name, words, version in (
            (nested("single_node"), "a.json", "Megatron config is in the legacy nested", "0.1.0"),
            (nested("single_node", coordinator_ip=""), "megatron.json", "JAX config is in the legacy nested", "0.1.0"),
            (nested("single_node", torchtitan_root=""), "a.json", "TorchTitan config is in the legacy", "dddd9143"),
            (nested("single_node"), "torchtitan.json", "TorchTitan config is in the legacy", "dddd9143"),
            ({"framework": "torchtitan_single"}, "a.json", "TorchTitan config is in the August", "reference page"),
            ({"framework": "jaxmaxtext"}, "megatron.json", "MaxText config is in the August", "dddd9143"),
        ):
            finding = self.finding(config, name)
            self.assertIn(words, finding["message"])
            self.assertIn(version, finding["note"])

    def test_every_template_is_named_for_its_own_model(self):
        names = set(re.findall(r"(mi3\w+?)_([a-z]+)_([-.\w]+)_(single|distributed)\b", self.cvsconf("list").stdout))
        self.assertGreater(len(names), 10)
        for gpu, suite, model, mode in names:
            config = august(suite, mode, model.replace("-", "_").upper(), gpu)
            self.assertEqual(self.templates(config), [f"{gpu}_{suite}_{model}_{mode}"])

    def test_no_template_of_another_model_or_mode(self):
        self.assertEqual(self.templates(august("megatron", "single", "llama3.1_405B", "MI325X")), [])
        self.assertEqual(self.templates(august("jaxmaxtext", "single", "gemma-7b", "mi300x")), [])
        self.assertEqual(
            self.templates(nested("multi_node", "llama3_1_70b", "llama3_1_8b")),
            ["mi3xx_megatron_llama-3.1-8b_distributed"],
        )
