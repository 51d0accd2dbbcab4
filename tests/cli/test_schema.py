"""schema, judged by a real validator."""

import functools
import json
import random
import subprocess

from damage import BASES, THRESHOLDS, documents
from harness import CVSCONF, ROOT, SUITES, CliTest, environment
from jsonschema import Draft202012Validator
from test_catalog import DISTRIBUTED_FILLS, PLACEHOLDER_FILLS

NAMES = (*SUITES, "thresholds", "cluster")
CELL = "MBS=2,GBS=128,PRECISION=BF16"
FILLS = {
    **{path.split(".")[-1]: value for path, value in {**PLACEHOLDER_FILLS, **DISTRIBUTED_FILLS}.items()},
    "gpu_name": "MI325X",
}
SPELLINGS = (
    *(None, True, False, 0, 1, 2, 10, 10.0, 0.5, -1, 1e3, [], {}, {"_why": "a comment"}, ["100", 500.0]),
    *("", "0", "1", "02", "10", " 10 ", "+10", "10.0", "1_0", "1e1", ".5", "-0.5", "true", "False", "YES", "off", "t"),
    *("auto", "BF16", "mi325x", " MI325X ", "{user-id}"),
)
# The fixture, the file, a place, and what must not stand there.
FAULTS = (
    ("megatron-single", "megatron", ["enforce_threshold"], True),
    ("megatron-single", "megatron", ["enforce_thresholds"], "perhaps"),
    ("megatron-single", "megatron", ["paths", "log_dri"], "/logs"),
    ("megatron-single", "megatron", ["paths"], {}),
    ("megatron-single", "megatron", ["container", "image"], 7),
    ("megatron-single", "megatron", ["container", "lifetime"], "forever"),
    ("megatron-single", "megatron", ["container", "runtime", "args", "volumes"], "/a:/a"),
    ("megatron-single", "megatron", ["train_params", "micro_batch_sise"], "2"),
    ("megatron-single", "megatron", ["train_params", "global_batch_size"], "many"),
    ("megatron-single", "megatron", ["smoke", "iters"], 1.5),
    ("megatron-single", "megatron", ["sweep", "runs"], CELL),
    ("megatron-single", "megatron", ["_cvsconf_ignore"], ["no-such-rule"]),
    ("megatron-single", "thresholds", [CELL, "training.throughput_per_gpu", "kind"], "least"),
    ("megatron-single", "thresholds", [CELL, "training.throughput_per_gpu", "value"], "fast"),
    ("megatron-single", "thresholds", [CELL], 100),
    ("maxtext", "jaxmaxtext", ["gpu_nmae"], "MI325X"),
    ("maxtext", "jaxmaxtext", ["train_params", "maxtext_config"], []),
    ("maxtext", "jaxmaxtext", ["paths", "log_dir"], 1),
)


@functools.cache
def validator(name):
    printed = subprocess.run([CVSCONF, "schema", name], env=environment(), capture_output=True, check=True)
    return Draft202012Validator(json.loads(printed.stdout))


def objections(name, document):
    return [f"{list(error.path)}: {error.message}" for error in validator(name).iter_errors(document)]


def put(document, place, value):
    functools.reduce(lambda parent, key: parent.setdefault(key, {}), place[:-1], document)[place[-1]] = value


def fields(schema, place=()):
    """Each field that has a type, with its place."""
    for key, field in schema.get("properties", {}).items():
        if "type" in field:
            yield (*place, key), field
            yield from fields(field, (*place, key))


def filled(value, key=None):
    if isinstance(value, dict):
        return {key: filled(member, key) for key, member in value.items()}
    return FILLS.get(key, value) if "<changeme>" in str(value) else value


class SchemaTest(CliTest):
    def test_each_is_a_schema_of_2020_12(self):
        for name in NAMES:
            Draft202012Validator.check_schema(validator(name).schema)
            self.assertEqual(validator(name).schema["$schema"], Draft202012Validator.META_SCHEMA["$id"])

    def test_an_unknown_name(self):
        self.refused("schema", "megatorn", saying="megatron")

    def test_fields_have_descriptions_and_defaults_that_fit(self):
        for name in SUITES:
            for place, field in fields(validator(name).schema):
                self.assertTrue(field.get("description"), place)
                if "default" in field:
                    self.assertTrue(Draft202012Validator(field).is_valid(field["default"]), place)
        defaults = {place: field.get("default") for place, field in fields(validator("megatron").schema)}
        self.assertEqual((defaults["enforce_thresholds",], defaults["smoke", "iters"]), (True, 10))

    def test_accepts_each_filled_template(self):
        paths = sorted((ROOT / "configs/training").glob("*/*.json"))
        self.assertTrue(paths)
        for path in paths:
            name = "thresholds" if path.name.endswith("threshold.json") else path.parent.name
            self.assertEqual(objections(name, filled(json.loads(path.read_text()))), [], path.name)

    def test_accepts_unusual_spellings_that_cvsconf_finds_clean(self):
        choose, written = random.Random(1).choice, {}
        for base in BASES:
            name = "jaxmaxtext" if base == "maxtext" else "megatron"
            places = [place for place, _ in fields(validator(name).schema)]
            valid = self.read(self.fixture(base, into=base))
            for number in range(400):
                config = json.loads(valid)
                put(config, choose(places), choose(SPELLINGS))
                path = self.write(f"{base}/{number}_{base.split('-')[-1]}.json", json.dumps(config))
                written[path] = name, config
        report = self.json("validate", "--strict", *written, status=1)
        clean = [written[file["path"]] for file in report["files"] if file["valid"]]
        self.assertGreater(len(clean), 100)
        self.assertEqual([objection for name, config in clean for objection in objections(name, config)], [])

    def test_accepts_an_unknown_key_that_is_silenced(self):
        path = self.fixture(ticket=7, _cvsconf_ignore=["unknown-key"])
        self.cvsconf("validate", "--strict", path)
        self.assertEqual(objections("megatron", json.loads(self.read(path))), [])

    def test_rejects_typos_and_wrong_types(self):
        for base, name, place, value in FAULTS:
            with self.subTest(place=place, value=value):
                files = documents(base)
                document = files[THRESHOLDS] if name == "thresholds" else next(iter(files.values()))
                self.assertEqual(objections(name, document), [])
                put(document, place, value)
                self.assertNotEqual(objections(name, document), [])
