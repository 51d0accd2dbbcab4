"""`layouts`: what a config can run on its nodes."""

import json
import random
import re
import shlex
import shutil

from harness import SITE_VALUES, CliTest

PRIMUS, MEGATRON_LM = "rocm/primus:v25.10", "rocm/megatron-lm:v25.9"
MODELS = [
    {"model_name": "llama3.1_8B", "tokenizer_model": "meta-llama/Llama-3.1-8B", "model_size": "8"},
    {"model_name": "llama3.3_70B", "tokenizer_model": "meta-llama/Llama-3.3-70B-Instruct", "model_size": "70"},
    {"model_name": "deepseek_v2_lite", "tokenizer_model": "deepseek-ai/DeepSeek-V2-Lite", "model_size": "16"},
]
LLAMA_70B, DEEPSEEK = MODELS[1:]
MEMORY_RULES = {"memory-estimate", "memory-bound"}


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

    def cell_findings(self, path, nodes, edit):
        """Runs `edit` on a copy, and gives the findings on that cell: its errors, warnings and memory notes."""
        shutil.rmtree(self.folder / "added", ignore_errors=True)
        shutil.copytree(self.folder / "own", self.folder / "added")
        added, key = path.replace("own", "added", 1), edit[1].split(",TP=")[0]
        self.cvsconf("edit", added, *edit)
        config = json.loads(self.read(added))
        self.assertIn(key, config["sweeps"] if "sweeps" in config else config["sweep"]["runs"])
        known = {(item["rule"], item["pointer"]) for item in self.findings(path, "--nodes", nodes, status=(0, 1))}
        others = [other for other in config.get("sweeps") or config["sweep"]["combinations"] if other != key]
        if others:
            self.cvsconf("edit", added, *(f"--remove-cell={other}" for other in others))
        return {
            item["rule"]
            for item in self.findings(added, "--nodes", nodes, status=(0, 1))
            if (item["severity"] != "note" or item["rule"] in MEMORY_RULES)
            and not item["pointer"].startswith("/smoke")
            and (key in item["pointer"] or (item["rule"], item["pointer"]) not in known)
        }

    def assert_largest(self, path, nodes, row, larger_key):
        self.assertEqual(self.cell_findings(path, nodes, row["edit"]), set(), row)
        self.assertLessEqual(row["estimate_gib"], row["capacity_gib"])
        if larger_key:
            self.assertTrue(self.cell_findings(path, nodes, ["--add-cell", larger_key]) & MEMORY_RULES, row)

    def test_a_row_keeps_the_global_batch_and_has_the_largest_micro_batch_without_a_finding(self):
        chance, checked = random.Random(13), 0
        for _ in range(12):
            nodes, batch = chance.choice([1, 2, 3, 4, 8, 12]), chance.choice([16, 100, 128, 1024])
            params = {"global_batch_size": str(batch), "precision": chance.choice(["BF16", "FP8"])}
            params.update(chance.choice(MODELS), sequence_length=chance.choice(["2048", "4096", "8192"]))
            path = self.megatron(chance.choice([PRIMUS, MEGATRON_LM]), "own", **params)
            rows = self.json("layouts", path, "--nodes", nodes, status=(0, 1))["layouts"]
            for row in chance.sample(rows, min(3, len(rows))):
                each = max(1, (2 * batch + row["dp"]) // (2 * row["dp"]))
                self.assertEqual(row["global_batch_size"], each * row["dp"])
                larger = next((n for n in range(row["micro_batch_size"] + 1, each + 1) if each % n == 0), None)
                self.assert_largest(path, nodes, row, larger and f"MBS={larger},{row['edit'][1].split(',', 1)[1]}")
                checked += 1
        self.assertGreater(checked, 15)

    def test_each_edit_works_as_printed_on_a_copied_template_with_limits_for_other_nodes(self):
        titan = ("--set", "loss_curve.enforce=false")
        for template, image, nodes, *changes in [
            ("mi3xx_megatron_llama-3.1-8b_distributed", MEGATRON_LM, 3),
            ("mi3xx_megatron_llama-3.1-8b_single", PRIMUS, 1),
            ("mi3xx_megatron_llama-3.1-405b_distributed", PRIMUS, 16),
            ("mi355x_torchtitan_llama-3.1-70b_distributed", PRIMUS, 3, *titan),
            ("mi3xx_jaxmaxtext_llama-3.1-70b_distributed", "rocm/jax-training:maxtext-v26.4", 3),
        ]:
            shutil.rmtree(self.folder / "own", ignore_errors=True)
            values = {"container.env": SITE_VALUES["container.env"]} if "maxtext" in image else SITE_VALUES
            self.write("site.json", json.dumps({**values, "container.image": image}))
            recorded = ("--nodes", 8) if nodes > 1 else ()
            self.cvsconf("copy", template, "--gpu", "MI325X", "--values", "site.json", *recorded, *changes, "-o", "own")
            path = f"own/{template}.json"
            lines = re.findall(r"cvsconf edit \S+ (.*)", self.text(path, "--nodes", nodes))
            edits = [row["edit"] for row in self.rows(path, nodes)]
            self.assertTrue(lines and all(shlex.split(line) in edits for line in lines), lines)
            for edit in edits:
                with self.subTest(template=template, edit=edit):
                    self.assertEqual(self.cell_findings(path, nodes, edit), set())
                    self.cvsconf("validate", "added", "--nodes", nodes)

    def test_virtual_stages_get_a_multiple_of_pp_micro_batches(self):
        path = self.megatron(PRIMUS, "own", model_name="grok1", pipeline_parallelism="4", global_batch_size="100")
        rows = self.rows(path, 16)
        self.assertTrue(rows)
        for row in rows:
            self.assertEqual(row["global_batch_size"] % (row["micro_batch_size"] * row["dp"] * row["pp"]), 0, row)
        self.assertEqual(self.cell_findings(path, 16, rows[0]["edit"]), set())

    def test_layouts_that_only_memory_rules_out_are_counted(self):
        path = self.megatron(**LLAMA_70B, sequence_length="2048")
        found = self.json("layouts", path, "--nodes", 2)
        possible = [(tp, pp) for tp in (1, 2, 4, 8) for pp in (1, 2, 4, 8, 16) if tp * pp <= 16]
        self.assertNotIn((1, 1), sizes(found["layouts"]))
        self.assertEqual(len(found["layouts"]) + found["left_out"], len(possible))
        self.assertIn(f"{found['left_out']} layouts are left out", self.words(path, "--nodes", 2))
        self.assertEqual(self.json("layouts", self.megatron(), "--nodes", 2)["left_out"], 0)

    def torchtitan(self, micro_batch=2, curve=False, **params):
        def change(config):
            config["train_params"].update(params)
            config["loss_curve"] = {"enforce": curve}

        path = self.change(self.fixture("torchtitan-distributed", "own"), change)
        for name in (path, "own/mi355x_threshold.json"):
            self.write(name, self.read(name).replace("MBS=2,", f"MBS={micro_batch},"))
        return path

    def test_each_row_of_torchtitan_validates_once_added(self):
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
            rows = self.json("layouts", path, "--nodes", nodes, status=(0, 1))["layouts"]
            for row in chance.sample(rows, min(3, len(rows))):
                self.assertLessEqual(row["bound_gib"], row["capacity_gib"])
                self.assertEqual(self.cell_findings(path, nodes, row["edit"]), set(), row)
                checked += 1
        self.assertGreater(checked, 15)

    def test_without_a_pipeline_the_next_micro_batch_of_torchtitan_gets_a_finding(self):
        path = self.torchtitan()
        rows = [row for row in self.rows(path, 2) if row["pp"] == 1]
        self.assertEqual(len(rows), 4)
        for row in rows:
            key = f"MBS={2 * row['micro_batch_size']},{row['edit'][1].split(',', 1)[1]}"
            self.assertEqual(self.cell_findings(path, 2, ["--add-cell", key]), {"memory-estimate"}, row)

    def test_torchtitan_says_what_limits_its_rows(self):
        path = self.torchtitan()
        batches = {(row["tp"], row["pp"]): row["micro_batch_size"] for row in self.rows(path, 2)}
        self.assertEqual([batches[size] for size in [(1, 1), (2, 1), (1, 2), (1, 4)]], [4, 8, 2, 4])
        self.assertIn("with PP above 1 its share of the memory is not known", self.words(path, "--nodes", 2))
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
        for key in ("micro_batch_size", "global_batch_size"):
            self.text(self.megatron(PRIMUS, primus_cli_overrides={key: "many"}), "--nodes", 2, status=1)

    def test_the_last_line_adds_a_row(self):
        path = self.megatron(into="a folder")
        line = self.text(path, "--nodes", 2).split(":\n")[-1].replace("\\\n", "")
        self.cvsconf(*shlex.split(line)[1:])
        self.assertIn("tensor_parallelism", self.read(path))
        self.cvsconf("validate", path, "--nodes", 2)

    def test_the_last_line_adds_the_row_for_the_same_nodes(self):
        path = self.megatron(tensor_parallelism="8", **LLAMA_70B)
        line = self.text(path, "--nodes", 8).split(":\n")[-1].replace("\\\n", "")
        self.assertNotIn("--nodes", self.text(path, "--nodes", 3).split(":\n")[-1])
        told = self.cvsconf(*shlex.split(line)[1:]).stdout
        self.assertIn("per GPU on 8 nodes", told)
        self.assertNotIn("on 1 node", told)

    def test_a_row_whose_key_is_taken_removes_what_is_in_its_way(self):
        path = self.megatron(into="own")
        self.assertNotIn("*", self.text(path, "--nodes", 3))
        row = self.rows(path, 3)[-1]
        key, config = row["edit"][1].split(",TP=")[0], json.loads(self.read(path))
        limits = {key: {"training.throughput_per_gpu": {"kind": "min", "value": 321}}}
        self.change("own/mi325x_threshold.json", lambda thresholds: thresholds.update(limits))
        # First the key has only limits. Then it has a cell, whose long sequence must not pass to the row.
        for body in (None, {"tensor_parallelism": "4", "sequence_length": "65536"}):
            if body:
                config["sweep"]["combinations"][key] = body
                config["sweep"]["runs"].append(key)
                self.write(path, json.dumps(config))
            taken = self.rows(path, 3)[-1]
            self.assertEqual(taken, {**row, "replaces": True, "edit": [*row["edit"], "--remove-cell", key]})
            self.assertIn(f"--remove-cell {key}", self.text(path, "--nodes", 3))
            self.assertEqual(self.cell_findings(path, 3, taken["edit"]), set())
            self.assertIn("321", self.read("added/mi325x_threshold.json"))

    def test_a_cell_that_the_nodes_would_move_onto_a_row_s_key_is_removed(self):
        path = self.megatron(into="own")
        self.cvsconf("edit", path, "--add-cell", "MBS=1,GBS=128,PRECISION=BF16,TP=8", "--nodes", 2)
        row = next(row for row in self.rows(path, 3) if row["edit"][1].startswith("MBS=1,GBS=129,"))
        self.assertEqual(row["edit"][2:], ["--remove-cell", "MBS=1,GBS=128,PRECISION=BF16", "--nodes", "3"])
        self.assertEqual(self.cell_findings(path, 3, row["edit"]), set())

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

    def test_without_an_estimate_the_micro_batch_is_at_most_the_config_s(self):
        path = self.megatron(PRIMUS, model_name="my_model", micro_batch_size="3")
        self.assertEqual({(row["micro_batch_size"], row["estimate_gib"]) for row in self.rows(path, 2)}, {(2, None)})
        self.assertIn("no memory estimate for this model", self.words(path, "--nodes", 2))
        path = self.fixture("maxtext", "maxtext", gpu_name="MI999X")
        self.assertIn("the memory of this GPU is not known", self.words(path, "--nodes", 2))

    def test_the_nodes_come_from_the_context(self):
        path = self.megatron()
        self.refused("layouts", path, saying="pass --nodes N, or a --cluster_file")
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
