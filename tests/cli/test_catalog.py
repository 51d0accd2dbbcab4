"""list, list-dirs, and the templates themselves."""

import json
import subprocess

from harness import FIXTURES, ROOT, SUITES, CliTest

TEMPLATES = ROOT / "configs/training/megatron"
FLOPS_PER_TOKEN = {
    "llama-3.1-8b": 51_470_401_536,
    "llama-3.3-70b": 449_222_541_312,
    "llama-3.1-405b": 2_523_955_986_432,
    "deepseek-v2-lite": 16_386_180_096,
}
PLACEHOLDER_FILLS = {
    "container.image": "rocm/primus:v25.10",
    "train_params.training_iterations": "20",
    "container.env.NCCL_SOCKET_IFNAME": "eth0",
    "container.env.GLOO_SOCKET_IFNAME": "eth0",
    "container.env.NCCL_IB_GID_INDEX": "3",
    "container.env.NCCL_DEBUG": "WARN",
}
DISTRIBUTED_FILLS = {"container.env.MASTER_ADDR": "192.0.2.1", "container.env.NCCL_IB_HCA": "bnxt_re0"}


class CatalogTest(CliTest):
    def templates(self):
        templates = self.json("list", "training/megatron")["templates"]
        self.assertEqual(len(templates), 9)
        return templates

    def test_list_describes_each_config(self):
        lines = self.cvsconf("config", "list", "training/megatron").stdout.splitlines()
        self.assertEqual(sum(".json" in line for line in lines), 9)
        row = next(line for line in lines if "405b" in line)
        self.assertEqual(row.split()[1:], ["llama-3.1-405b", "MI300X,MI325X", "distributed", "primus"])

    def test_the_manifests_agree_with_the_templates(self):
        for template in self.json("list", "training")["templates"]:
            path = ROOT / "configs" / template["path"]
            self.assertEqual(self.json("validate", path, status=1)["files"][0]["suite"], template["suite"])
            self.assertTrue(path.stem.endswith(f"_{template['model']}_{template['mode']}"), path)
            for gpu, thresholds in zip(template["gpus"], template["thresholds"]):
                self.assertIn(f"/{gpu.lower()}_{path.stem.split('_', 1)[1]}_", thresholds)

    def test_a_faulty_manifest_stops_the_build_with_the_reason(self):
        good = "suite = s\n[a.json]\nmodel = m\nmode = single\nbackends = b\ngpu MI300X = t.json\n"
        for name in ("a.json", "t.json"):
            self.write(f"root/s/{name}", "{}")
        script = ROOT / "src/suites/embed.cmake"
        command = ["cmake", f"-DROOT={self.folder}/root", f"-DOUTPUT={self.folder}/out.c", "-P", script]
        for manifest, reason in [
            (good, ""),
            (good.replace("single", "both"), "cannot read the line"),
            (good.replace("model = m\n", ""), "has no model"),
            (good.replace("t.json", "u.json"), "there is no file s/u.json"),
            (good + "gpu MI325X = t.json\n", "named twice"),
            ("suite = s\n", "no manifest names"),
        ]:
            self.write("root/s/manifest.ini", manifest)
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(result.returncode != 0, bool(reason), result.stderr)
            self.assertIn(reason, " ".join(result.stderr.split()))

    def test_list_dirs(self):
        self.assertIn("training/megatron", self.cvsconf("list-dirs").stdout.splitlines())
        self.assertEqual(self.cvsconf("list-dirs", "training/megatron/").stdout, "training/megatron\n")

    def test_mistyped_folder(self):
        for command in ("list", "list-dirs"):
            self.refused(command, "training/megatorn", saying='"training/megatron"')

    def test_list_takes_a_word_of_a_name_or_model(self):
        every = [template["path"] for template in self.json("list")["templates"]]
        for word, parts in {
            "qwen": ["qwen"],
            "QWEN3_32B": ["qwen"],
            "maxtext": ["jaxmaxtext"],
            "llama3.1_8b": ["llama-3.1-8b"],
            "Single 70b": ["70b", "single"],
            "megatron": ["/megatron/"],
        }.items():
            expected = [path for path in every if all(part in path for part in parts)]
            self.assertEqual([template["path"] for template in self.json("list", word)["templates"]], expected, word)
            self.assertEqual(self.screen(60, "list", word).count(".json"), len(expected), word)
        self.refused("list", "4b", saying='no template has "4b"')
        self.refused("list", "qwn", saying='did you mean "qwen"')
        self.refused("list", "--models", "nonesuch", saying='no model has "nonesuch"')
        self.refused("list-dirs", "qwen", saying="no templates under")

    def config_for(self, model, gpu, precisions):
        """A config that has a cell for each precision."""
        base = "maxtext" if model["backend"] == "maxtext" else f"{model['suite']}-distributed"
        path = next(path for path in (FIXTURES / base).glob("*.json") if "threshold" not in path.name)
        config = {**json.loads(path.read_text()), "gpu_name": gpu, "threshold_json": "", "enforce_thresholds": False}
        params = config["train_params"]
        if base == "maxtext":
            params["maxtext_config"]["model_name"] = model["name"]
            return config
        params["model_name"] = model["name"]
        params.update({key: model[key] for key in ("tokenizer_model", "model_size") if model[key]})
        config["container"]["image"] = "rocm/megatron-lm:v25.9" if model["tokenizer_model"] else "rocm/primus:v26.2"
        cells = {f"MBS=1,GBS=128,PRECISION={precision}": {"name": "cell"} for precision in precisions}
        return {**config, "sweep": {"combinations": cells, "runs": list(cells)}}

    def test_the_models_are_those_that_validate_takes(self):
        models = self.json("list", "--models")["models"]
        self.assertEqual({model["backend"] for model in models}, {"megatron-lm", "primus", "maxtext", "torchtitan"})
        for number, model in enumerate(models):
            self.assertEqual(list(model["precisions_by_gpu"]), model["gpus"])
            for gpu in ("MI300X", "MI325X", "MI355X"):
                listed = model["precisions_by_gpu"].get(gpu, [])
                others = [name for name in ("BF16", "FP8", "MXFP8", "MXFP4") if name not in listed]
                cases = [("listed", listed)] if listed else []
                cases += [(name, [name]) for name in others if model["suite"] == "megatron"]
                for label, precisions in cases:
                    config = self.config_for(model, gpu, precisions)
                    self.write(f"all/{number}_{gpu}_{label}_distributed.json", json.dumps(config))
        for file in self.json("validate", "all", status=1)["files"]:
            faults = [
                finding["message"]
                for finding in file["diagnostics"]
                if finding["rule"] in ("unknown-model", "unsupported-precision", "model-mismatch", "sweep-key")
                or finding["message"].startswith("model_name cannot be")
            ]
            self.assertEqual(bool(faults), "_listed_" not in file["path"], (file["path"], faults))

    def test_the_text_and_the_schemas_have_the_same_models(self):
        for suite in SUITES:
            names = {model["name"] for model in self.json("list", "--models", suite)["models"]}
            lines = self.cvsconf("list", "--models", suite).stdout.splitlines()
            self.assertEqual({line.split()[0] for line in lines if line.startswith(" ")}, names | {"model_name"})
            params = json.loads(self.cvsconf("schema", suite).stdout)["properties"]["train_params"]["properties"]
            name = (params["maxtext_config"]["properties"] if "maxtext_config" in params else params)["model_name"]
            self.assertCountEqual(name["examples"], names)
            self.assertNotIn("enum", name)
        rows = [line.split() for line in self.cvsconf("list", "--models", "primus 3.1_8b").stdout.splitlines()[2:]]
        self.assertEqual(
            {row[1]: row[2] for row in rows},
            {
                "BF16": "MI300X,MI325X,MI355X,MI400X,MI455X",
                "FP8": "MI300X,MI325X,MI355X,MI400X",
                "MXFP8,MXFP4": "MI355X,MI400X",
            },
        )
        newest = [model for model in self.json("list", "--models")["models"] if "MI455X" in model["gpus"]]
        self.assertEqual([(model["backend"], model["name"]) for model in newest], [("primus", "llama3.1_8B")])

    def test_each_template_fills_to_a_valid_config_on_each_gpu(self):
        configs = []
        for template in self.templates():
            fills = {**PLACEHOLDER_FILLS, **(DISTRIBUTED_FILLS if template["mode"] == "distributed" else {})}
            flags = [f"--set={key}={value}" for key, value in fills.items()]
            for gpu in template["gpus"]:
                self.cvsconf("copy", template["path"], "--gpu", gpu, "--output", gpu, *flags)
                configs.append(f"{gpu}/{template['path'].split('/')[-1]}")
        report = self.json("validate", *configs)
        self.assertEqual((len(report["files"]), report["errors"]), (16, 0))

    def test_untouched_templates_have_no_error_but_their_placeholders(self):
        errors = [finding for finding in self.findings(TEMPLATES, status=1) if finding["severity"] == "error"]
        self.assertEqual({finding["rule"] for finding in errors}, {"unfilled-placeholder"})
        # Six in each of 9 configs, two more in the 7 for mi3xx, and two more in the 4 distributed ones.
        self.assertEqual(len(errors), 6 * 9 + 2 * 7 + 2 * 4)

    def test_floors_are_what_100_tflops_imply(self):
        for template in self.templates():
            config = json.loads((ROOT / "configs" / template["path"]).read_text())
            tokens = 100e12 / FLOPS_PER_TOKEN[template["model"]]
            gpus = 32 if "405b" in template["model"] else 8
            batch = int(config["train_params"]["global_batch_size"]) * int(config["train_params"]["sequence_length"])
            self.assertEqual(len(template["thresholds"]), len(template["gpus"]))
            for path in template["thresholds"]:
                cells = json.loads((ROOT / "configs" / path).read_text())
                self.assertIn("uncalibrated", cells.pop("_comment").lower())
                self.assertEqual(list(cells.pop("_origins")), config["sweep"]["runs"])
                self.assertEqual(list(cells), config["sweep"]["runs"])
                for cell in cells.values():
                    self.check_floors(cell, tokens, 1000 * batch / (tokens * gpus))
                    self.assertEqual("training.scaling_efficiency_pct" in cell, template["mode"] == "distributed")

    def check_floors(self, cell, tokens, step_ms):
        self.assertEqual(cell["training.throughput_per_gpu"], {"kind": "min", "value": 100})
        self.assertEqual(cell["training.mem_usage"], {"kind": "max", "value": 0.98, "optional": True})
        least, most = cell["training.tokens_per_gpu"], cell["training.elapsed_time_per_iteration"]
        self.assertEqual((least["kind"], most["kind"]), ("min", "max"))
        self.assertTrue(0.98 * tokens <= least["value"] <= tokens, (least, tokens))
        self.assertTrue(step_ms <= most["value"] <= 1.02 * step_ms, (most, step_ms))
