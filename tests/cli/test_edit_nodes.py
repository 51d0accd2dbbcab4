"""`edit --nodes` gives a config that validates on those nodes, or writes nothing."""

import json
import random
import shutil
import subprocess

from editing import CELL, STEP_TIME, THRESHOLDS, EditTest, key
from harness import environment

TOKENS = "training.tokens_per_gpu"
CALIBRATION = "Calibrated by cvsconf from a run on MI325X, 8 nodes, with a margin of 5%."
# Faults that a random config may have on any nodes, and that an edit leaves as findings.
NOT_OF_THE_NODES = {"fsdp-pipeline"}


def step_time(value):
    return {STEP_TIME: {"kind": "max", "value": value}}


class NodesTest(EditTest):
    def resize(self, path, nodes):
        told = self.cvsconf("edit", path, "--nodes", nodes).stdout
        self.cvsconf("validate", path, "--nodes", nodes)
        return told

    def limit(self, batch, metric=STEP_TIME):
        return self.load(THRESHOLDS)[key(batch)][metric]["value"]

    def test_nearest_batch_and_the_larger_on_a_tie(self):
        for old, new in ((96, 96), (112, 96), (120, 144), (128, 144), (16, 48)):
            with self.subTest(old):
                path = self.megatron({key(old): {}})
                self.resize(path, 3)
                self.assertEqual(self.load(path)["sweep"]["runs"], [key(new)])

    def test_virtual_stages_get_a_multiple_of_pp_micro_batches(self):
        sizes = {"tensor_parallelism": "1", "pipeline_parallelism": "4"}
        path = self.megatron({key(128): {}}, model_name="grok1", **sizes)
        self.cvsconf("edit", path, "--set", "container.image=rocm/primus:v26.5", "--nodes", 12)
        self.cvsconf("validate", path, "--nodes", 12)
        self.assertEqual(self.load(path)["sweep"]["runs"], [key(192)])
        rows = json.loads(self.cvsconf("layouts", path, "--nodes", 16, "--format", "json").stdout)["layouts"]
        self.assertIn((1, 4), [(row["tp"], row["pp"]) for row in rows])
        for row in rows:
            self.assertEqual(row["global_batch_size"] % (row["micro_batch_size"] * row["dp"] * row["pp"]), 0, row)

    def test_a_fixed_dp_is_not_changed_and_the_refusal_says_what_to_set(self):
        path, setting = self.torchtitan(data_parallel_shard_degree=None), "train_params.data_parallel_shard_degree=-1"
        self.refused_whole(path, "--nodes", 3, saying=f"--set {setting}")
        self.cvsconf("edit", path, "--nodes", 3, "--set", setting)
        self.cvsconf("validate", "--strict", path, "--nodes", 3)
        self.assertEqual(self.load(path)["sweep"]["runs"], [key(144)])
        path = self.torchtitan({CELL: {"data_parallel_shard_degree": "8"}})
        self.refused_whole(path, "--nodes", 2, saying=f"to -1 in the cell {CELL}")

    def test_a_site_s_refusal_lists_the_configs_in_the_way(self):
        self.megatron(into="site/good")
        blocked = [self.torchtitan(into=f"site/{name}", data_parallel_shard_degree="8") for name in "ab"]
        for words in (*blocked, "the other 1 of the 3 configs", "move the rest out of the folder"):
            self.refused_whole("site", "--nodes", 3, saying=words)
        lines = self.cvsconf("edit", "site", "--nodes", 3, status=2).stderr.splitlines()
        self.assertEqual([line.split(": ")[0] for line in lines], [*blocked, "cvsconf"])
        for path in blocked:
            (self.folder / path).unlink()
        self.resize("site", 3)

    def test_other_layouts_are_those_that_the_trainer_takes(self):
        path = self.torchtitan(model_name="qwen3_32b", tensor_parallel_degree="8", context_parallel_degree="2")
        self.refused_whole(path, "--nodes", 3, saying="TP 4 x PP 1 x CP 2")

    def test_cell_is_renamed_everywhere(self):
        path = self.megatron({CELL: {"training_iterations": "30"}, key(96): {}})
        self.resize(path, 3)
        sweep = self.load(path)["sweep"]
        self.assertEqual(sweep["combinations"], {key(144): {"training_iterations": "30"}, key(96): {}})
        self.assertEqual((sweep["runs"], list(self.load(THRESHOLDS))), ([key(144), key(96)],) * 2)

    def test_calibrated_limits_from_8_to_16_and_back(self):
        path = self.megatron({key(256): {}}, {**step_time(4000), TOKENS: {"kind": "min", "value": 700}})
        self.save(THRESHOLDS, {"_calibration": CALIBRATION, **self.load(THRESHOLDS)})
        self.assertIn("is an estimate", self.resize(path, 16))
        self.assertEqual((self.limit(256), self.limit(256, TOKENS)), (2000, 700))
        self.assertNotIn("calibrated-nodes", [finding["rule"] for finding in self.findings(path, "--nodes", 16)])
        self.assertIn("nothing to change", self.resize(path, 16))
        self.resize(path, 8)
        self.assertEqual((self.limit(256), self.limit(256, TOKENS)), (4000, 700))

    def test_a_limit_that_would_overflow_is_refused(self):
        path = self.megatron({key(256): {}}, step_time(1.7e308))
        self.save(THRESHOLDS, {"_calibration": CALIBRATION, **self.load(THRESHOLDS)})
        self.refused_whole(path, "--nodes", 2, saying="cannot be rescaled")

    def test_a_body_that_repeats_the_batch_follows_it(self):
        for make, old, new in (
            (self.megatron, "128", "144"),
            (self.megatron, 128, 144),
            (self.torchtitan, "128", "144"),
        ):
            path = make({CELL: {"global_batch_size": old}})
            self.resize(path, 3)
            self.assertEqual(self.load(path)["sweep"]["combinations"][key(144)]["global_batch_size"], new)

    def test_single_config_is_left_alone(self):
        path = self.fixture()
        before = self.state()
        self.assertIn("left alone", self.cvsconf("edit", path, "--nodes", 3).stdout)
        self.assertEqual(self.state(), before)

    def test_refusal_names_what_would_work(self):
        path = self.megatron(tensor_parallelism="8", pipeline_parallelism="2")
        self.refused_whole(path, "--nodes", 3, saying="It can run on 2, 4, 6")
        self.refused_whole(path, "--nodes", 3, saying="or on 3 nodes with TP 8")
        self.cvsconf("edit", path, "--nodes", 3, "--set", "train_params.pipeline_parallelism=1")
        self.cvsconf("validate", path, "--nodes", 3)

    def test_two_cells_never_become_one(self):
        path = self.megatron({CELL: {}, key(256): {}})
        self.refused_whole(path, "--nodes", 16, saying=f"--remove-cell {CELL}")
        self.cvsconf("edit", path, "--nodes", 16, "--remove-cell", CELL)


class NodesPropertyTest(EditTest):
    def random_megatron(self, rng):
        def layout():
            sizes = {"tensor_parallelism": (1, 2, 4, 8), "pipeline_parallelism": (1, 1, 2, 4)}
            return {name: str(rng.choice(values)) for name, values in sizes.items()}

        cells = {}
        for _ in range(rng.randint(1, 3)):
            micro = rng.choice((1, 2, 3, 4))
            cell = key(micro * rng.choice((1, 8, 12, 20, 64, 100, 256)), micro, rng.choice(("BF16", "FP8")))
            cells[cell] = layout() if rng.random() < 0.4 else {}
        limits = {**step_time(rng.randint(500, 90000)), TOKENS: {"kind": "min", "value": rng.randint(100, 9000)}}
        large = {
            "model_name": "llama3.3_70B",
            "tokenizer_model": "meta-llama/Llama-3.3-70B-Instruct",
            "model_size": "70",
        }
        path = self.megatron(cells, limits, **layout(), **rng.choice(({}, {}, large)))
        config = self.load(path)
        config["container"]["image"] = rng.choice(("rocm/megatron-lm:v25.9", "rocm/primus:v25.9"))
        smoke = {"micro_batch_size": rng.choice("12"), "global_batch_size": rng.choice(("8", "16", "40"))}
        config.update(rng.choice(({}, {"smoke": {"enabled": False}}, {"smoke": smoke})))
        if "primus" in config["container"]["image"] and rng.random() < 0.4:
            config["checkpoint"] = {"enforce": True, "checkpoint_dir": "/home/{user-id}/checkpoints"}
        if rng.random() < 0.15:
            del config["sweep"]
            self.save(THRESHOLDS, {"default": limits})
        return self.save(path, config)

    def random_maxtext(self, rng):
        path = self.fixture("maxtext")
        config = self.load(path)
        tensor = rng.choice((1, 2, 4))
        dcn = rng.choice(((-1, 1), (1, -1), (2, -1), (-1, 2), (2, 2), (3, 1)))
        config["train_params"]["maxtext_config"].update(
            model_name=rng.choice(("llama3.1-8b", "llama3.3-70b")),
            ici_tensor_parallelism=tensor,
            ici_fsdp_parallelism=8 // tensor,
            dcn_data_parallelism=dcn[0],
            dcn_fsdp_parallelism=dcn[1],
        )
        return self.save(path, config)

    def random_torchtitan(self, rng):
        def degrees():
            sizes = {
                "data_parallel_shard": (-1, -1, -1, 2, 8),
                "tensor_parallel": (1, 2, 8),
                "context_parallel": (1, 2),
            }
            sizes.update(pipeline_parallel=(1, 1, 2), expert_parallel=(1, 1, 16))
            return {f"{name}_degree": str(rng.choice(values)) for name, values in sizes.items()}

        cells = {}
        for _ in range(rng.randint(1, 3)):
            micro = rng.choice((2, 3, 4))
            cells[key(micro * rng.choice((1, 8, 12, 20, 64, 100)), micro)] = degrees() if rng.random() < 0.3 else {}
        path = self.torchtitan(cells, model_name=rng.choice(("llama3_1_8b", "llama3_1_405b")), **degrees())
        smoke = {"micro_batch_size": "2", "global_batch_size": rng.choice(("", "8", "40"))}
        return self.save(path, {**self.load(path), "smoke": rng.choice((smoke, {"enabled": False}))})

    def error_rules(self, *arguments):
        command = [self.program("validate"), "validate", "--format", "json", *map(str, arguments)]
        report = json.loads(subprocess.run(command, cwd=self.folder, env=environment(), capture_output=True).stdout)
        return {finding["rule"] for finding in report["files"][0]["diagnostics"] if finding["severity"] == "error"}

    def check(self, make, seed, rounds):
        rng, written = random.Random(seed), 0
        for number in range(rounds):
            shutil.rmtree(self.folder)
            self.folder.mkdir()
            path, nodes = make(rng), rng.choice((1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 64))
            before, unrelated = self.state(), self.error_rules(path) & NOT_OF_THE_NODES
            with self.subTest(number=number, nodes=nodes):
                command = [self.program("edit"), "edit", path, "--nodes", str(nodes)]
                result = subprocess.run(command, cwd=self.folder, env=environment(), capture_output=True)
                self.assertIn(result.returncode, (0, 2), result.stderr)
                if result.returncode == 2:
                    self.assertEqual(self.state(), before)
                    continue
                written += 1
                self.assertEqual(self.error_rules(path, "--nodes", nodes) - unrelated, set())
                after = self.read(path)
                self.cvsconf("edit", path, "--nodes", nodes)
                self.assertEqual(self.read(path), after, "a second edit changed more")
        self.assertTrue(rounds // 4 < written < rounds, written)

    def test_megatron(self):
        self.check(self.random_megatron, 1, 200)

    def test_maxtext(self):
        self.check(self.random_maxtext, 2, 80)

    def test_torchtitan(self):
        self.check(self.random_torchtitan, 3, 120)
