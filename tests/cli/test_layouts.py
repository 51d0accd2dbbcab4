"""`layouts`: what a config can run on its nodes."""

import json
import random
import shlex
import shutil
import subprocess

from harness import CVSCONF, CliTest, environment

PRIMUS, MEGATRON_LM = "rocm/primus:v25.10", "rocm/megatron-lm:v25.9"
MODELS = [
    {"model_name": "llama3.1_8B", "tokenizer_model": "meta-llama/Llama-3.1-8B", "model_size": "8"},
    {"model_name": "llama3.3_70B", "tokenizer_model": "meta-llama/Llama-3.3-70B-Instruct", "model_size": "70"},
    {"model_name": "deepseek_v2_lite", "tokenizer_model": "deepseek-ai/DeepSeek-V2-Lite", "model_size": "16"},
]
LLAMA_70B, DEEPSEEK = MODELS[1:]


def sizes(rows):
    return [(row["tp"], row["pp"]) for row in rows]


class Layouts(CliTest):
    def change(self, path, change):
        config = json.loads(self.read(path))
        change(config)
        self.write(path, json.dumps(config, indent=2))
        return path

    def megatron(self, image=MEGATRON_LM, into=".", **params):
        def change(config):
            config["container"]["image"] = image
            config["train_params"].update(params)

        return self.change(self.fixture("megatron-distributed", into), change)

    def rows(self, path, nodes):
        return self.json("layouts", path, "--nodes", nodes)["layouts"]

    def text(self, *arguments, **options):
        text = self.cvsconf("layouts", *arguments, **options).stdout
        return text

    def words(self, *arguments, **options):
        return " ".join(self.text(*arguments, **options).split())

    def faults(self, path, nodes):
        """The errors and warnings, by rule and place."""
        result = self.cvsconf_of_any_status("validate", path, "--nodes", nodes, "--format", "json")
        findings = json.loads(result)["files"][0]["diagnostics"]
        return {(item["rule"], item["pointer"]) for item in findings if item["severity"] != "note"}

    def cvsconf_of_any_status(self, *arguments):
        command = [CVSCONF, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, env=environment(), capture_output=True, timeout=120)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return result.stdout

    def brought_by(self, path, nodes, edit):
        """The faults that a copy of the config has in its sweep, or has anew, with only this cell in it."""
        shutil.copytree(self.folder / "own", self.folder / "added", dirs_exist_ok=True)
        added = path.replace("own", "added", 1)
        config = json.loads(self.read(added))
        self.cvsconf("edit", added, *edit)
        key = edit[1].split(",TP=")[0]
        for other in config["sweeps"] if "sweeps" in config else config["sweep"]["combinations"]:
            if other != key:
                self.cvsconf("edit", added, "--remove-cell", other)
        known = {fault for fault in self.faults(path, nodes) if not fault[1].startswith("/sweep")}
        return {fault for fault in self.faults(added, nodes) - known if not fault[1].startswith("/smoke")}

    def assert_largest(self, path, nodes, row, larger_key):
        self.assertEqual(self.brought_by(path, nodes, row["edit"]), set(), row)
        rules = {rule for rule, _ in self.brought_by(path, nodes, ["--add-cell", larger_key])}
        self.assertTrue(rules & {"memory-estimate", "memory-bound"}, (row, rules))

    def test_each_row_validates_once_added_and_the_next_micro_batch_would_warn(self):
        chance, checked = random.Random(13), 0
        for _ in range(12):
            nodes, batch = chance.choice([1, 2, 3, 4, 8, 12]), chance.choice([16, 100, 128, 1024])
            params = {"global_batch_size": str(batch), "precision": chance.choice(["BF16", "FP8"])}
            params.update(chance.choice(MODELS), sequence_length=chance.choice(["2048", "4096", "8192"]))
            path = self.megatron(chance.choice([PRIMUS, MEGATRON_LM]), "own", **params)
            rows = json.loads(self.cvsconf_of_any_status("layouts", path, "--nodes", nodes, "--format", "json"))
            for row in chance.sample(rows["layouts"], min(3, len(rows["layouts"]))):

                def nearest(micro_batch, replicas=row["dp"], batch=batch):
                    unit = micro_batch * replicas
                    return max(1, (2 * batch + unit) // (2 * unit)) * unit

                size = row["micro_batch_size"]
                self.assertEqual(row["global_batch_size"], nearest(size))
                rest = row["edit"][1].split(",", 2)[2]
                self.assert_largest(path, nodes, row, f"MBS={size + 1},GBS={nearest(size + 1)},{rest}")
                checked += 1
        self.assertGreater(checked, 15)

    def torchtitan(self, micro_batch=2, curve=False, **params):
        def change(config):
            config["train_params"].update(params)
            config["loss_curve"] = {"enforce": curve}

        path = self.change(self.fixture("torchtitan-distributed", "own"), change)
        for name in (path, "own/mi355x_threshold.json"):
            self.write(name, self.read(name).replace("MBS=2,", f"MBS={micro_batch},"))
        return path

    def test_each_row_of_torchtitan_validates_once_added_and_keeps_the_micro_batch(self):
        chance, checked = random.Random(14), 0
        for _ in range(14):
            nodes, size = chance.choice([1, 2, 3, 4, 8]), chance.choice([1, 2, 4])
            path = self.torchtitan(
                size,
                chance.random() < 0.3,
                model_name=chance.choice(["llama3_1_8b", "llama3_1_405b", "qwen3_32b"]),
                data_parallel_shard_degree=chance.choice(["-1", "-1", "4"]),
                context_parallel_degree=chance.choice("112"),
            )
            rows = json.loads(self.cvsconf_of_any_status("layouts", path, "--nodes", nodes, "--format", "json"))
            for row in chance.sample(rows["layouts"], min(3, len(rows["layouts"]))):
                self.assertEqual((row["micro_batch_size"], row["estimate_gib"]), (size, None))
                self.assertEqual(self.brought_by(path, nodes, row["edit"]), set(), row)
                checked += 1
        self.assertGreater(checked, 15)

    def test_torchtitan_says_what_limits_its_rows(self):
        path = self.torchtitan()
        self.assertEqual(sizes(self.rows(path, 2)), [(tp, pp) for tp in (1, 2, 4, 8) for pp in (1, 2)])
        self.assertIn("no estimate of TorchTitan's memory", self.words(path, "--nodes", 2))
        self.assertIn("4 of 288 GiB", self.words(path, "--nodes", 2))
        path = self.torchtitan(data_parallel_shard_degree="8")
        self.assertEqual(sizes(self.rows(path, 2)), [(1, 2), (2, 1)])
        self.assertIn("set data_parallel_shard_degree to -1", self.words(path, "--nodes", 2))

    def test_maxtext_gets_the_largest_batch_on_its_mesh(self):
        path = self.fixture("maxtext", "own")
        self.assertEqual(self.rows(path, 1)[0]["estimate_gib"], None)
        self.replace(path, '"hardware"', '"attention": "cudnn_flash_te", "hardware"')
        for nodes in (1, 4):
            (row,) = self.rows(path, nodes)
            self.assertIsNone(row["tp"])
            self.assertIn(row["mesh"], self.words(path, "--nodes", nodes))
            self.assert_largest(path, nodes, row, f"BS={row['micro_batch_size'] + 1},{row['edit'][1].split(',', 1)[1]}")

    def test_every_tp_and_pp_that_suits_the_model_and_the_gpus_is_listed(self):
        rows = self.rows(self.megatron(precision="FP8"), 3)
        self.assertEqual(sizes(rows), [(tp, pp) for tp in (1, 2, 4, 8) for pp in (1, 2, 4, 8) if tp * pp <= 8])
        self.assertEqual({(row["precision"], row["tp"] * row["pp"] * row["dp"]) for row in rows}, {("FP8", 24)})

    def test_a_trainer_that_ignores_tp_gives_one_row(self):
        self.assertEqual(sizes(self.rows(self.megatron(**DEEPSEEK), 2)), [(1, 1)])
        self.assertEqual(sizes(self.rows(self.megatron(fsdp="1"), 2)), [(1, 1)])

    def test_an_override_keeps_what_it_sets(self):
        path = self.megatron(PRIMUS, primus_cli_overrides={"tensor_model_parallel_size": 2, "micro_batch_size": 1})
        self.assertEqual({(row["tp"], row["micro_batch_size"]) for row in self.rows(path, 2)}, {(2, 1)})
        self.assertIn("another setting overrules", self.words(path, "--nodes", 2))

    def test_the_last_line_adds_a_row(self):
        path = self.megatron(into="a folder")
        line = self.text(path, "--nodes", 2).split(":\n")[-1].replace("\\\n", "")
        self.cvsconf(*shlex.split(line)[1:])
        self.assertIn("tensor_parallelism", self.read(path))
        self.cvsconf("validate", path, "--nodes", 2)

    def test_the_last_line_adds_the_row_for_the_same_nodes(self):
        path = self.megatron(tensor_parallelism="8", **LLAMA_70B)
        line = self.text(path, "--nodes", 8).split(":\n")[-1].replace("\\\n", "")
        told = self.cvsconf(*shlex.split(line)[1:]).stdout
        self.assertIn("per GPU on 8 nodes", told)
        self.assertNotIn("on 1 node", told)
        self.assertNotIn("--nodes", self.text(path, "--nodes", 3).split(":\n")[-1])

    def test_a_row_whose_key_has_another_body_is_marked(self):
        path = self.megatron()
        self.assertNotIn("*", self.text(path, "--nodes", 3))
        row = self.rows(path, 3)[-1]
        self.cvsconf("edit", path, *row["edit"])
        self.assertFalse(self.rows(path, 3)[-1]["replaces"])
        self.replace(path, '"tensor_parallelism": "8"', '"tensor_parallelism": "4"')
        self.assertTrue(self.rows(path, 3)[-1]["replaces"])
        self.assertIn("adding the row replaces that cell", self.text(path, "--nodes", 3))

    def test_a_row_has_the_settings_that_a_new_cell_inherits(self):
        rows = self.rows(self.megatron(sequence_length="2048"), 2)
        path = self.megatron()
        self.assertNotEqual(self.rows(path, 2), rows)
        self.replace(path, 'BF16": {}', 'BF16": {"sequence_length": "2048"}')
        self.assertEqual(self.rows(path, 2), rows)

    def test_the_threshold_file_and_the_other_cells_do_not_matter(self):
        path = self.megatron()
        rows = self.rows(path, 3)
        for text in ('{"MBS=9,GBS=9,PRECISION=BF16": {}}', "{"):
            self.write("mi325x_threshold.json", text)
            self.assertEqual(self.rows(path, 3), rows)
        (self.folder / "mi325x_threshold.json").unlink()
        self.assertEqual(self.rows(path, 3), rows)
        self.change(path, lambda config: config["sweep"]["runs"].append("no such cell"))
        self.assertEqual(self.rows(path, 3), rows)
        self.change(path, lambda config: config.pop("sweep"))
        self.assertEqual(self.rows(path, 3), rows)

    def test_without_them_in_train_params_the_batch_and_precision_are_the_first_cell_s(self):
        path = self.megatron()
        rows = self.rows(path, 2)
        for key in ("micro_batch_size", "global_batch_size", "precision"):
            self.change(path, lambda config, key=key: config["train_params"].pop(key))
        self.assertEqual(self.rows(path, 2), rows)

    def test_a_smoke_test_that_does_not_divide_is_noted(self):
        path = self.megatron()
        self.assertNotIn("smoke", self.words(path, "--nodes", 2))
        self.assertIn("the smoke batch of 16 does not divide over 3 nodes", self.words(path, "--nodes", 3))

    def test_without_a_row_it_says_why(self):
        path = self.megatron(**LLAMA_70B, sequence_length="131072")
        self.assertIn("GiB", self.words(path, "--nodes", 1, status=1))
        path = self.megatron(training_iterations="2", image=PRIMUS)
        self.assertIn("[too-few-steps]", self.words(path, "--nodes", 1, status=1))
        self.assertEqual(self.json("layouts", path, "--nodes", 1, status=1)["layouts"], [])

    def test_without_an_estimate_the_micro_batch_stays(self):
        path = self.megatron(PRIMUS, model_name="my_model", micro_batch_size="3")
        self.assertEqual({(row["micro_batch_size"], row["estimate_gib"]) for row in self.rows(path, 2)}, {(3, None)})
        self.assertIn("no memory estimate for this model", self.words(path, "--nodes", 2))
        path = self.fixture("maxtext", "maxtext", gpu_name="MI999X")
        self.assertIn("the memory of this GPU is not known", self.words(path, "--nodes", 2))

    def test_the_nodes_come_from_the_context(self):
        path = self.megatron()
        self.refused("layouts", path, saying="pass --nodes N or --cluster_file FILE")
        self.assertEqual(self.json("layouts", path, "--cluster_file", self.cluster())["layouts"], self.rows(path, 2))
        self.assertEqual(self.json("layouts", self.fixture(into="single"))["nodes"], 1)

    def test_other_errors_of_format_stop_it(self):
        for path in (self.megatron("<changeme>"), self.write("other.json", "{}"), self.write("cut.json", "{")):
            result = self.cvsconf("layouts", path, "--nodes", 2, status=1)
            self.assertEqual(result.stdout, "")
            self.assertIn("errors that must be fixed first", result.stderr)

    def test_a_precision_that_no_cell_can_have_stops_it(self):
        result = self.cvsconf("layouts", self.megatron(precision="FP32"), "--nodes", 2, status=1)
        self.assertIn("make no cell: PRECISION must be", result.stderr)

    def test_the_most_nodes_and_many_cells(self):
        keys = [f"MBS=1,GBS={size},PRECISION=FP8" for size in range(1, 5001)]
        path = self.megatron()
        self.change(path, lambda config: config.update(sweep={"combinations": dict.fromkeys(keys, {}), "runs": keys}))
        self.assertIn((8, 32), sizes(self.rows(path, 100000)))
        self.text(path, "--nodes", 100000)
