"""A limit changes only as its origin allows: the table of docs/editing.md, in every suite."""

import json
import random
import re
import shutil
from dataclasses import dataclass, replace

from editing import CELL, STEP_TIME, THRESHOLDS, EditTest, key
from harness import ROOT, TESTS
from trainers import MAXTEXT, MEGATRON, TORCHTITAN, Job, Megatron, TrainerTest

TOKENS = "training.tokens_per_gpu"
TEMPLATE = "mi3xx_megatron_llama-3.1-8b_distributed"
SITE = {
    "container.env": {"NCCL_IB_HCA": "bnxt_re0", "NCCL_SOCKET_IFNAME": "eno1", "GLOO_SOCKET_IFNAME": "eno1"},
    "container.env.NCCL_IB_GID_INDEX": 3,
    "container.env.NCCL_DEBUG": "WARN",
    "container.env.MASTER_ADDR": "10.0.0.1",
    "megatron": {
        "container.image": "rocm/megatron-lm:v25.9",
        "train_params.training_iterations": 20,
        "checkpoint.checkpoint_dir": "/mnt/shared/checkpoints",
        "container.runtime.args.volumes": {"<changeme>:<changeme>": "/mnt/shared:/mnt/shared"},
    },
    "jaxmaxtext": {"container.image": "rocm/jax-training:maxtext-v26.4"},
    "torchtitan": {"container.image": "rocm/primus:v26.5"},
}


def at_most(value):
    return {"kind": "max", "value": value}


def cells_of(thresholds):
    return {cell: specs for cell, specs in thresholds.items() if not cell.startswith("_")}


def origins_of(thresholds):
    """By cell: the first letter of each mark."""
    lines = cells_of(thresholds.get("_origins", {}))
    return {cell: "".join(re.findall(r"[=,](\w)\w{5}\b", line.partition(" limits")[2])) for cell, line in lines.items()}


class LimitsTest(EditTest):
    def thresholds_path(self, config):
        return (self.folder / config).parent / self.load(config)["threshold_json"]

    def thresholds(self, config):
        return self.load(self.thresholds_path(config))

    def warnings(self, *arguments):
        return [
            finding["rule"]
            for finding in self.findings(*arguments, status=(0, 1))
            if finding["rule"].startswith("calibrated")
        ]


class TableTest(LimitsTest):
    def template(self, *changes, name=TEMPLATE):
        self.save("site.json", SITE)
        gpu = "MI355X" if name.startswith("mi355x") else "MI325X"
        path = f"{len(self.files())}/{name}.json"
        self.cvsconf("copy", name, "--gpu", gpu, "--values", "site.json", *changes, "--output", path)
        return path

    def test_each_template_has_the_record_that_copy_would_write(self):
        for path in (ROOT / "configs/training").glob("*/*threshold.json"):
            thresholds = json.loads(path.read_text())
            floors = {cell: "t" * len(specs) for cell, specs in cells_of(thresholds).items()}
            self.assertEqual(origins_of(thresholds), floors, path.name)
        for template in self.json("list", "training")["templates"]:
            self.cvsconf("copy", template["path"], "--set", "container.name=other", "--output", "site")
            for path in template["thresholds"]:
                self.assertEqual(self.read(f"site/{path.split('/')[-1]}"), (ROOT / "configs" / path).read_text())

    def test_floors_are_those_of_a_new_cell_whatever_the_way_there(self):
        for name, *change in (
            (TEMPLATE, "--set", "train_params.sequence_length=2048"),
            (TEMPLATE, "--nodes", 2),
            ("mi355x_torchtitan_llama-3.1-8b_distributed", "--set", "train_params.model_name=qwen3_32b"),
            ("mi3xx_jaxmaxtext_llama-3.1-8b_distributed", "--set", "train_params.maxtext_config.model_name=llama2-13b"),
        ):
            with self.subTest(change):
                path = self.template("--nodes", 4, name=name)
                old = cells_of(self.thresholds(path))
                self.assertRegex(self.cvsconf("edit", path, *change).stdout, "was [<>]= .*: an uncalibrated floor")
                edited = self.thresholds(path)
                self.assertNotEqual(list(cells_of(edited).values()), list(old.values()))
                nodes = [] if "--nodes" in change else ["--nodes", 4]
                self.assertEqual(self.thresholds(self.template(*nodes, *change, name=name)), edited)
                cell = next(iter(cells_of(edited)))
                self.cvsconf("edit", path, "--remove-cell", cell, "--add-cell", cell)
                self.assertEqual(self.thresholds(path), edited)

    def test_floors_that_wait_for_the_image_come_with_it(self):
        self.cvsconf("copy", TEMPLATE, "--gpu", "MI325X", "--output", "a_distributed.json")
        floors = cells_of(self.thresholds("a_distributed.json"))
        self.cvsconf("edit", "a_distributed.json", "--set", "train_params.sequence_length=2048")
        self.assertEqual(cells_of(self.thresholds("a_distributed.json")), floors)  # Primus would ignore the sequence
        self.cvsconf("edit", "a_distributed.json", "--set", "container.image=rocm/megatron-lm:v25.9")
        direct = self.template("--set", "train_params.sequence_length=2048")
        self.assertEqual(cells_of(self.thresholds("a_distributed.json")), cells_of(self.thresholds(direct)))

    def test_validate_names_floors_that_a_change_by_hand_has_outdated(self):
        path = self.template("--nodes", 4, "--set", "enforce_thresholds=true")
        self.replace(path, '"tensor_parallelism": "1"', '"tensor_parallelism": "2"')
        self.assertEqual(self.warnings(path, "--nodes", 4), [])
        self.replace(path, '"sequence_length": "8192"', '"sequence_length": "4096"')
        self.assertEqual(set(self.warnings(path, "--nodes", 2)), {"calibrated-job", "calibrated-nodes"})
        self.cvsconf("edit", path, "--nodes", 2)
        self.assertEqual(self.warnings(path, "--nodes", 2), [])

    def test_a_hand_set_limit_among_floors_keeps_its_job(self):
        path = self.template("--nodes", 4, "--set", "enforce_thresholds=true")
        thresholds, cell = self.thresholds(path), key(128, 4)
        thresholds[cell][STEP_TIME]["value"] = 3000
        self.save(self.thresholds_path(path), thresholds)
        told = self.cvsconf("edit", path, "--set", "train_params.sequence_length=2048").stdout
        self.assertIn(f"{cell}, which are for another job: sequence 8192, not sequence 2048", told)
        self.assertEqual(self.thresholds(path)[cell][STEP_TIME], at_most(3000))
        self.assertGreater(self.thresholds(path)[cell][TOKENS]["value"], thresholds[cell][TOKENS]["value"])
        self.assertEqual(self.warnings(path), ["calibrated-job"])
        self.cvsconf("edit", path, "--set", "train_params.sequence_length=8192", "--nodes", 2)
        self.assertEqual((self.thresholds(path)[cell][STEP_TIME], self.warnings(path)), (at_most(6000), []))

    def test_from_nodes_may_come_after_the_batch_has_moved(self):
        for first in ([], ["--from-nodes", 2]):
            path = self.megatron(limits={STEP_TIME: at_most(4000)})
            told = self.cvsconf("edit", path, "--nodes", 3, *first).stdout
            self.assertIn("was <= 4000, and is now <= 3000" if first else "--from-nodes N", told)
            self.cvsconf("edit", path, "--nodes", 3, "--from-nodes", 2)
            self.assertEqual(self.load(THRESHOLDS)[key(144)][STEP_TIME], at_most(3000))
        self.refused_whole(path, "--from-nodes", 2, "--set", "container.name=a", saying="needs --nodes")

    def test_a_limit_that_comes_back_on_other_nodes_is_printed(self):
        path = self.megatron({CELL: {}, key(64): {}}, limits={STEP_TIME: at_most(4000)})
        told = self.cvsconf("edit", path, "--nodes", 2, "--from-nodes", 2).stdout
        self.assertIn("recorded the job in _origins; no limit changes", told)
        self.cvsconf("edit", path, "--remove-cell", CELL)
        told = self.cvsconf("edit", path, "--add-cell", CELL, "--nodes", 4).stdout
        self.assertIn(f"{STEP_TIME} of {CELL} was <= 4000, and is now <= 2000: rescaled from 2 nodes", told)

    def test_a_limit_that_only_a_run_can_show_stays_for_its_nodes(self):
        path = self.torchtitan()
        limits = self.thresholds_path(path)
        self.save(limits, {CELL: {"training.mem_usage_gb": at_most(99)}})
        self.assertIn("only a run can show", self.cvsconf("edit", path, "--nodes", 2, "--from-nodes", 4).stdout)
        self.assertEqual(self.load(limits)[CELL], {"training.mem_usage_gb": at_most(99)})
        self.assertEqual([self.warnings(path, "--nodes", nodes) for nodes in (2, 4)], [["calibrated-nodes"], []])

    def test_an_idle_cell_is_rescaled_too(self):
        path = self.fixture("maxtext", sweeps={"BS=2": {}, "BS=1": {}}, runs=["BS=2"])
        specs = {**self.thresholds(path)["BS=2"], "training.tokens_per_sec_total": {"kind": "min", "value": 900}}
        self.save(self.thresholds_path(path), {"BS=2": specs, "BS=1": specs})
        self.cvsconf("edit", path, "--nodes", 4, "--from-nodes", 2)
        self.assertEqual(self.thresholds(path)["BS=1"]["training.tokens_per_sec_total"]["value"], 1800)

    def test_an_image_says_when_it_changes_the_trainer(self):
        path = self.megatron()
        for image, says in (("rocm/megatron-lm:v26", False), ("rocm/primus:v26", True)):
            told = self.cvsconf("edit", path, "--set", f"container.image={image}").stdout
            self.assertEqual(("trainer from megatron-lm to primus" in told, "another job" in told), (says, says))

    def test_a_threshold_file_outside_the_folder_counts_as_shared(self):
        for name, stays in (("../../all/a_threshold.json", True), ("below/a_threshold.json", False)):
            path = self.fixture("megatron-distributed", "rack/configs", threshold_json=name)
            shared = self.write(f"rack/configs/{name}", self.read(f"rack/configs/{THRESHOLDS}"))
            before = self.read(shared)
            self.cvsconf("edit", path, "--add-cell", key(64))
            self.assertEqual(self.read(shared) == before, stays)
            self.assertIn(key(64), self.thresholds(path))

    def test_fix_renames_a_cell_in_the_record(self):
        for config_key in (CELL, CELL.lower()):
            path = self.megatron({config_key: {}})
            self.save(THRESHOLDS, {CELL.lower(): self.load(THRESHOLDS)[config_key], "_origins": {CELL.lower(): "tp=1"}})
            self.cvsconf("validate", "--fix", path)
            self.assertEqual(self.load(THRESHOLDS)["_origins"], {CELL: "tp=1"})

    def test_a_damaged_record_changes_no_limit(self):
        lines = (7, [], "", "nodes=x limits=,@,/,t@", "nodes=99999999999999999999 limits=" + "tabcde," * 999)
        for record in (None, "text", [1], {"_removed": [1, {"cell": CELL}]}, *({CELL: line} for line in lines)):
            path = self.megatron(limits={STEP_TIME: at_most(4000)})
            self.save(THRESHOLDS, {**self.load(THRESHOLDS), "_origins": record})
            self.cvsconf("edit", path, "--nodes", 4, "--add-cell", key(64))
            self.assertEqual(self.load(THRESHOLDS)[CELL], {STEP_TIME: at_most(4000)})

    def test_the_record_follows_the_file_s_line_ends_and_indent(self):
        path = self.megatron({CELL: {}, key(64): {}})
        self.write(THRESHOLDS, "\ufeff" + json.dumps(self.load(THRESHOLDS), indent="\t").replace("\n", "\r\n"))
        self.cvsconf("edit", path, "--remove-cell", CELL, "--add-cell", key(32))
        self.assertNotRegex(self.read(THRESHOLDS), "[^\r]\n|\n ")
        self.assertIn(f'\r\n\t\t\t{{"cell": "{CELL}"', self.read(THRESHOLDS))

    def test_there_is_no_run_line_while_an_error_is_left(self):
        path = self.megatron()
        for size, runs in ((3, False), (2, True)):
            told = self.cvsconf("edit", path, "--set", f"train_params.tensor_parallelism={size}", "--user", "a").stdout
            self.assertEqual("cvs run" in told, runs, told)

    def test_each_config_that_refuses_a_cell_or_cannot_be_read_has_a_line(self):
        paths = [self.megatron(into=f"site/{name}") for name in "ab"]
        self.fixture("maxtext", "site/c")
        for broken in (False, True):
            for path in paths * broken:
                self.replace(path, '"paths"', "'paths'")
            *lines, last = self.cvsconf("edit", "site", "--add-cell", f"{CELL},TP=2", status=2).stderr.splitlines()
            self.assertEqual([[path for path in paths if path in line] for line in lines], [paths[:1], paths[1:]])
            self.assertIn("the other 1 of the 3 configs", last)


class ReleasedFilesTest(LimitsTest):
    """tests/released/limits has what 1.0.0 and 1.1.0 wrote for the 8B templates: never change those files."""

    TEMPLATES = {
        "megatron": (TEMPLATE, "MI325X", key(960, 1)),
        "torchtitan": ("mi355x_torchtitan_llama-3.1-8b_distributed", "MI355X", key(960, 1)),
        "maxtext": ("mi3xx_jaxmaxtext_llama-3.1-8b_distributed", "MI325X", "BS=1"),
    }
    # By file: the nodes that it was last given, and the origins of each cell's limits.
    SAMPLES = {
        "1.0.0-megatron-copy": (3, "ttttt", "ttttt"),
        "1.0.0-megatron-calibrate": (2, "mmmmm", "mmmmm"),
        "1.1.0-megatron-copy": (3, "ttttt", "ttttt"),
        "1.1.0-megatron-edit": (6, "ttttt", "ttttt"),
        "1.1.0-megatron-calibrate": (2, "mmmmm", "mmmmm"),
        "1.1.0-megatron-calibrate-edit": (4, "mmrmm", "mmrmm"),
        "1.1.0-torchtitan-copy": (2, "ttttt"),
        "1.1.0-torchtitan-calibrate": (2, "mmmmmm"),
        "1.1.0-maxtext-copy": (2, "tttt", "tttt"),
        "1.1.0-maxtext-calibrate": (2, "mmmmm", "mmmmm"),
    }

    def open(self, sample):
        name, gpu, self.new_cell = self.TEMPLATES[sample.split("-")[1]]
        path = f"{sample}/{name}.json"
        self.cvsconf("copy", name, "--gpu", gpu, "--nodes", self.SAMPLES[sample][0], "--output", path)
        shutil.copy(TESTS / f"released/limits/{sample}.json", self.thresholds_path(path))
        return path

    def test_each_opens_whole_with_its_origins(self):
        for sample, (_, *expected) in self.SAMPLES.items():
            with self.subTest(sample):
                path = self.open(sample)
                before = cells_of(self.thresholds(path))
                self.cvsconf("edit", path, "--add-cell", self.new_cell)
                after = self.thresholds(path)
                self.assertEqual({cell: after[cell] for cell in before}, before)
                self.assertEqual([origins_of(after)[cell] for cell in before], expected)

    def test_the_maxtext_template_of_1_0_0_is_told_for_one(self):
        shutil.copytree(TESTS / "released/1.0.0/files", self.folder, dirs_exist_ok=True)
        self.cvsconf("edit", "maxtext.json", "--add-cell", "BS=1")
        self.assertEqual(set("".join(origins_of(self.thresholds("maxtext.json")).values())), {"t"})

    def test_a_floor_that_was_changed_by_hand_is_no_floor(self):
        path = self.open("1.1.0-megatron-copy")
        thresholds, cell = self.thresholds(path), key(192, 4)
        thresholds[cell][STEP_TIME]["value"] = 3000
        self.save(self.thresholds_path(path), thresholds)
        self.cvsconf("edit", path, "--nodes", 6)
        self.assertEqual(
            [specs[STEP_TIME]["value"] == 3000 for specs in cells_of(self.thresholds(path)).values()], [False, True]
        )


@dataclass
class Known:
    """What the table says of one limit that is no floor. Without nodes, it has no record."""

    value: float
    nodes: int = None
    batch: int = None


class RandomChanges(LimitsTest, TrainerTest):
    """Follows each own limit through random commands, without reading the record."""

    # By trainer: what it may add, a limit that depends on the nodes, and the setting of the sequence.
    SUITES = {
        MEGATRON: ([key(96, 1), key(64, 1, "FP8")], STEP_TIME, "train_params.sequence_length"),
        TORCHTITAN: ([key(96, 1), key(160, 4)], "training.step_time_p95_ms", "train_params.sequence_length"),
        MAXTEXT: (["BS=1", "BS=3"], "training.tokens_per_sec_total", "train_params.maxtext_config.max_target_length"),
    }

    def limits(self):
        """By cell and metric. A cell is named without its global batch, which moves."""
        return {
            (re.sub(r"GBS=\d+,", "", cell), metric): spec["value"]
            for cell, specs in cells_of(self.thresholds(self.config)).items()
            for metric, spec in specs.items()
            if spec["kind"] != "info"
        }

    def keys(self):
        return {re.sub(r"GBS=\d+,", "", cell): cell for cell in cells_of(self.thresholds(self.config))}

    def batch(self, cell):
        return int((re.findall(r"GBS=(\d+)", self.keys()[cell]) or [1])[0])

    def command(self, *arguments):
        """Each limit that it changes must be printed with both values."""
        before = self.limits()
        result = self.cvsconf(arguments[0], self.config, *arguments[1:])
        self.history.append(arguments)
        after = self.limits()
        for (cell, metric), old in before.items():
            if after.get((cell, metric), old) != old:
                values = (re.escape(f"{value:.15g}") for value in (old, after[cell, metric]))
                self.assertRegex(result.stdout + result.stderr, r"{}.*= {}\b.*= {}\b".format(metric[9:], *values))
                self.changed += 1

    def resize(self, rng):
        self.nodes, from_nodes = rng.choice((2, 3, 4, 6, self.nodes)), rng.choice((None, None, 2))
        self.command("edit", "--nodes", self.nodes, *(["--from-nodes", from_nodes] if from_nodes else []))
        limits = self.limits()
        for (cell, metric), known in self.known.items():
            known.nodes = known.nodes or from_nodes
            if known.nodes and (metric.endswith("_total") or re.search("elapsed_time|step_time_p..", metric)):
                if metric.endswith("_total"):
                    exact = known.value * self.nodes / known.nodes
                elif self.trainer is MAXTEXT:
                    continue
                else:
                    exact = known.value * known.nodes / self.nodes * self.batch(cell) / known.batch
                self.assertAlmostEqual(limits[cell, metric] / exact, 1, delta=0.0011, msg=self.history)
                self.rescaled += limits[cell, metric] != known.value
                self.known[cell, metric] = Known(limits[cell, metric], self.nodes, self.batch(cell))
            if known.nodes:
                self.recorded[cell] = self.nodes
        self.recorded.update(dict.fromkeys(self.recorded, self.nodes))

    def change_job(self, rng):
        self.sequence = rng.choice((2048, 4096, 8192))
        self.command("edit", "--set", f"{self.SUITES[self.trainer][2]}={self.sequence}")

    def change_nothing_of_it(self, rng):
        before = self.read(self.thresholds_path(self.config))
        self.command("edit", "--set", f"container.name=n{rng.randrange(99)}")
        self.assertEqual(self.read(self.thresholds_path(self.config)), before)

    def add_cell(self, rng):
        added = rng.choice(self.SUITES[self.trainer][0])
        cell = re.sub(r"GBS=\d+,", "", added)
        if cell not in self.keys():
            self.command("edit", "--add-cell", added)
            self.recorded[cell] = None
            self.resize(rng)

    def remove_and_add_again(self, rng):
        if len(self.keys()) > 1:
            cell = rng.choice(list(self.keys().values()))
            self.command("edit", "--remove-cell", cell)
            self.command("edit", "--add-cell", cell)

    def set_by_hand(self, rng):
        cell, metric = rng.choice(list(self.recorded) or list(self.keys())), self.SUITES[self.trainer][1]
        thresholds, value = self.thresholds(self.config), rng.randrange(1000, 9000)
        thresholds[self.keys()[cell]][metric] = {"kind": "min" if self.trainer is MAXTEXT else "max", "value": value}
        self.save(self.thresholds_path(self.config), thresholds)
        self.history.append(("by hand", cell, value))
        self.known[cell, metric] = Known(value, self.recorded.get(cell), self.batch(cell))

    def calibrate(self, rng):
        shutil.rmtree(self.folder / "logs", ignore_errors=True)
        trainer, gpus = self.trainer, 8 * self.nodes
        for cell, name in self.keys().items():
            micro = int(re.search(r"BS=(\d+)", name)[1])
            batch = micro * gpus if trainer is MAXTEXT else self.batch(cell)
            job = replace(Job(20, micro, batch, self.sequence, gpus), step_seconds=rng.randrange(4, 40))
            for node in range(self.nodes):
                quiet = isinstance(trainer, Megatron) and node < self.nodes - 1
                steps = "".join(trainer.step(job, number) for number in trainer.numbers(job) if not quiet)
                folder = f"logs/{trainer.folder}/{re.sub('[=,]', '_', name)}/out-node{node}"
                self.write(f"{folder}/{trainer.log.format(node)}", trainer.start(node, job) + steps)
        before = self.limits()
        self.command("calibrate", "--in-place", "--force", "--logs", "logs", "--nodes", self.nodes)
        for (cell, metric), value in self.limits().items():
            if value != before.get((cell, metric)):
                self.known[cell, metric] = Known(value, self.nodes, self.batch(cell))
            self.recorded[cell] = self.nodes

    def follow(self, trainer, seed):
        self.trainer, self.changed, self.rescaled = trainer, 0, 0
        rng = random.Random(seed)
        steps = (self.resize, self.resize, self.change_job, self.change_nothing_of_it, self.add_cell)
        steps += (self.remove_and_add_again, self.set_by_hand, self.calibrate)
        for number in range(8):
            self.config = self.configure(f"config{number}")
            self.nodes, self.sequence, self.history, self.recorded = 4, 8192, [], {}
            self.command("edit", "--set", f"{self.SUITES[trainer][2]}=8192", "--nodes", 4)
            self.known = {name: Known(value, batch=self.batch(name[0])) for name, value in self.limits().items()}
            for _ in range(14):
                rng.choice(steps)(rng)
                limits = self.limits()
                expected = {name: known.value for name, known in self.known.items()}
                self.assertEqual({name: limits.get(name) for name in expected}, expected, self.history)
        self.assertGreater(min(self.changed, self.rescaled), 3)

    def test_a_limit_that_calibrate_keeps_from_another_job_is_still_named(self):
        self.trainer, rng = MAXTEXT, random.Random(0)
        self.config, self.nodes, self.sequence = self.configure(), 4, 8192
        self.history, self.recorded, self.known, self.changed = [], {}, {}, 0
        self.calibrate(rng)
        self.set_by_hand(rng)
        self.sequence = 2048
        self.command("edit", "--set", f"{self.SUITES[MAXTEXT][2]}=2048")
        self.calibrate(rng)
        self.assertEqual(self.warnings(self.config), ["calibrated-job"])
        self.set_by_hand(rng)
        self.assertEqual(self.warnings(self.config), [])

    def test_megatron(self):
        self.follow(MEGATRON, 1)

    def test_torchtitan(self):
        self.follow(TORCHTITAN, 2)

    def test_maxtext(self):
        self.follow(MAXTEXT, 3)
