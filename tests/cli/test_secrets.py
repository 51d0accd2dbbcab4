"""Secrets are planted in every input, and are found in no output. Nothing else is masked."""

import json
import os
import random
import re
import shutil
import subprocess
from urllib.parse import quote
from xml.etree import ElementTree

from harness import FIXTURES
from trainers import FORMATS, MAXTEXT, MEGATRON, NODES, PRIMUS, TrainerTest, with_each

SEEDS = range(int(os.environ.get("CVSCONF_SEEDS", 3)))
NAMES = ("HF_TOKEN", "WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "DB_PASSWORD", "PGPASSWORD", "SECRET_KEY", "apiKey")
PUNCTUATION = (*" \"'\\$&<>%,;:=/*`{}|#@!-_.", "\\n", "\u00e9", "\u0436", "\t")
# A secret is made of the letters and digits that no output has three of in a row.
LEAK = re.compile("[qzxj]{3}|[qzxj][QZXJ][0-9]|7319")
DAMAGE = (
    lambda key, value: f"{key}: '{value[1:-1]}'",
    lambda key, value: f"{key}: \u201c{value[1:-1]}\u201d",
    lambda key, value: f"'{key[1:-1]}': {value}",
    lambda key, value: f"{key}: {value[1:-1]}",
    lambda key, value: f"{key}: {value[:-1]}",
    lambda key, value: f"{key}: {value[1:]}",
    lambda key, value: f"{key} {value}",
    lambda key, value: f"{key} = {value}",
    lambda key, value: f"{key[1:-1]}: {value}",
    lambda key, value: f"{key[1:]}: {value}",
    lambda key, value: f"{key[:-1]}: {value}",
    lambda key, value: f"{key}:\n{value}",
    lambda key, value: f'{key}: {value[:-1]}\\q"',
    lambda key, value: f'{key}: {value[:-1]} "',
    lambda key, value: f'{key}: {value[:-1]} <changeme>"',
    lambda key, value: f"{key}: [{value}, {value}]",
    lambda key, value: f'{key}: {value}, {key}: "other"',
    lambda key, value: f"// {key}: {value}\n{key}: {value}",
)


class Secrets(random.Random):
    def chunks(self, count):
        return [self.choice("qzxj") + self.choice("QZXJ") + str(self.randrange(10)) for _ in range(count)]

    def word(self):
        return "".join(self.chunks(self.choice([3, 4, 12, 70])))

    def token(self):
        return "hf_" + "".join(self.chunks(12))

    def odd(self):
        first, *rest = self.chunks(self.choice([4, 9]))
        return first + "".join(self.choice(PUNCTUATION) + chunk for chunk in rest)

    def weak(self):
        return "".join(self.choices("qzxj", k=self.choice([4, 7, 13])))

    def any(self):
        return self.choice([self.word, self.token, self.odd, self.odd, self.weak])()


class SecretsTest(TrainerTest):
    def change(self, path, change, **style):
        tree = json.loads(self.read(path))
        change(tree)
        self.write(path, json.dumps(tree, **{"indent": 2, **style}))

    def silent(self, *arguments):
        result = self.cvsconf(*arguments, status=(0, 1, 2))
        for text in (result.stdout, result.stderr):
            leak = LEAK.search(text.replace(str(self.folder), ""))
            self.assertIsNone(leak and text[max(leak.start() - 200, 0) : leak.end() + 100], arguments)
        form = arguments[-1] if result.stdout else None
        if form in ("json", "sarif"):
            json.loads(result.stdout)
        if form == "junit":
            ElementTree.fromstring(result.stdout)
        return result

    def in_formats(self, formats, *arguments):
        return [self.silent(*arguments, "--format", form) for form in formats]

    def plant(self, secrets):
        """Returns the secrets that a log may repeat."""
        env = {name: secrets.any() for name in secrets.sample(NAMES, 3)}
        password, login = secrets.any(), secrets.word()
        style = {"indent": secrets.choice([None, 2]), "ensure_ascii": secrets.random() < 0.5}

        def in_config(config):
            container = config["container"]
            container["env"].update(env, PIP_INDEX_URL=f"https://me:{login}@pypi.example/simple", COPY=f"x{login}")
            container["env"]["EXTRA"] = f"'--hf-token {secrets.weak()} --api-key={secrets.word()} {secrets.token()}'"
            container["runtime"]["args"]["registry"] = {"username": "me", "password": secrets.choice([73195, login])}
            config["_comment"] = f"export GH_TOKEN={secrets.weak()}"
            if self.trainer is MAXTEXT:
                config["train_params"]["maxtext_config"]["hf_access_token"] = secrets.any()
                config["sweeps"]["BS=2"]["hf_access_token"] = secrets.any()
            if self.trainer is PRIMUS:
                overrides = [{"wandb_api_key": secrets.any()}, f"--wandb_api_key {secrets.weak()}"]
                config["train_params"]["primus_cli_overrides"] = secrets.choice(overrides)

        self.config = self.configure()
        self.change(self.config, in_config, **style)
        hosts = {f"node-{node}": {"vpc_ip": f"192.0.2.{node + 1}"} for node in range(NODES)}
        self.change(self.cluster(), lambda cluster: cluster.update(password=password, node_dict=hosts), **style)
        self.thresholds = "config/" + json.loads(self.read(self.config))["threshold_json"]
        self.change(self.thresholds, lambda limits: limits.update(_source=f"https://me:{secrets.word()}@ci.example"))
        return [*env.values(), login], password

    def validate(self, *paths):
        self.in_formats(("text", "json", "sarif", "github"), "validate", *paths)
        call = ("validate", *paths, "--diff")
        patch = subprocess.run([self.program(*call), *call], cwd=self.folder, capture_output=True).stdout
        self.assertNotRegex(patch.replace(b"\0", b"").decode(errors="replace"), LEAK)
        self.assertNotRegex(self.screen(40, "validate", *paths), LEAK)

    @with_each()
    def test_no_command_prints_a_secret_of_a_file_or_an_argument(self, trainer):
        for secrets in (Secrets(f"{trainer.name} {seed}") for seed in SEEDS):
            self.plant(secrets)
            context = (self.config, "--cluster_file", "cluster.json")
            self.validate(*context)
            for command in ("show", "layouts"):
                self.in_formats(("text", "json"), command, *context)
            self.in_formats(FORMATS, "gate", *context, "--logs", "logs")
            self.silent("calibrate", *context, "--logs", "logs", "--in-place", "--diff")
            self.silent("calibrate", *context, "--logs", "logs", "--in-place")
            self.write("values.json", json.dumps({"container.env.NEW_TOKEN": secrets.any()}))
            self.write("wrong.json", json.dumps({"contaner": {"password": secrets.any()}}))
            self.write("broken.json", "{" + secrets.choice(DAMAGE)('"password"', json.dumps(secrets.any())) + "}")
            for change in (
                ("--nodes", 2),
                ("--values", "values.json"),
                ("--values", "wrong.json"),
                ("--values", "broken.json"),
                ("--set", f"container.env.HF_TOKEN={secrets.any()}"),
                ("--set", f"container.evn.HF_TOKEN={secrets.any()}"),
                ("--set", "container.env=" + json.dumps({"password": secrets.any()})),
                ("--set", "container.env=" + json.dumps({"password": secrets.any()})[:-1]),
                ("--set", f"gpus_per_node={secrets.token()}"),
                ("--nodes", 2, f"HF_TOKEN={secrets.word()}"),
                (f"--token={secrets.word()}",),
            ):
                self.silent("edit", self.config, *change, "--diff")
                self.silent("copy", "mi3xx_megatron_llama-3.1-8b_single", "-o", "new.json", "--force", *change)
            self.silent("edit", self.config, "--set", f"container.env.HF_TOKEN={secrets.any()}")
            self.silent("validate", *context, "--fix")
            self.assertEqual([name for name in self.files() if "***" in self.read(name)], [])

    @with_each(MEGATRON)
    def test_broken_json_shows_none(self, trainer):
        for secrets in map(Secrets, SEEDS):
            for damage in DAMAGE:
                member = damage(json.dumps(secrets.choice(NAMES)), json.dumps(secrets.any()))
                self.config = self.configure()
                path, place = secrets.choice(
                    [(self.config, '"env": {'), (self.cluster(), "{"), ("config/mi325x_threshold.json", "{")]
                )
                self.replace(path, place, place + member + secrets.choice([", ", ",\n"]))
                if secrets.random() < 0.2:
                    (self.folder / path).write_bytes(self.read(path).encode("utf-16"))
                self.validate(self.config, "--cluster_file", "cluster.json")

    @with_each()
    def test_no_report_quotes_a_secret_of_a_log(self, trainer):
        for secrets in (Secrets(f"{trainer.name} {seed}") for seed in SEEDS):
            known, password = self.plant(secrets)
            own = [f"HF_TOKEN={secrets.weak()}", str({"api_key": secrets.any()}), secrets.token()]
            own.append(f"{'word ' * secrets.randrange(190, 205)}git clone https://{secrets.word()}@git.example")
            for repeated, calls in (
                ([password, *known], [(FORMATS, "gate", path, "--logs", "logs") for path in (self.config, "config")]),
                ([password], [(("text", "json"), "diagnose", "logs")]),
            ):
                spellings = [secrets.choice([str, repr, json.dumps, quote])(secret) for secret in repeated]
                lines = "".join(f"saw {text} here\n" for text in secrets.sample(own, 2) + spellings[-2:])
                failure = f"{lines}RuntimeError: HIP out of memory for {' and '.join(spellings)}\n{lines}"
                self.run_of([trainer.start(node) + failure for node in range(NODES)])
                for call in calls:
                    for result in self.in_formats(*call, "--cluster_file", "cluster.json"):
                        self.assertIn("HIP out of memory for", result.stdout)
                self.silent("calibrate", self.config, "--logs", "logs", "--cluster_file", "cluster.json")

    def test_migrate_carries_secrets_over_and_prints_none(self):
        def plant(tree):
            for value in tree.values():
                if isinstance(value, dict):
                    plant(value)
            if tree.keys() & {"container_image", "image", "volume_dict", "NCCL_DEBUG", "nccl_debug"}:
                tree.update(HF_TOKEN=secrets.any(), proxy=f"http://me:{secrets.word()}@proxy.example")

        for secrets in map(Secrets, SEEDS):
            shutil.copytree(FIXTURES.parent / "data/older", self.folder / "old", dirs_exist_ok=True)
            for path in (self.folder / "old").rglob("*.json"):
                self.change(path, plant)
            self.assertIn("wrote", self.silent("migrate", "old", "--output", "new", "--force").stdout)
            self.assertEqual([name for name in self.files() if "***" in self.read(name)], [])

    @with_each()
    def test_a_common_word_as_a_password_garbles_nothing(self, trainer):
        def outputs(password):
            self.change(self.config, lambda config: config["container"]["env"].update(DB_PASSWORD=password, A="$B"))
            calls = [("show", self.config, "--format", form) for form in ("text", "json")]
            calls += [("gate", self.config, "--logs", "logs", "--format", form) for form in FORMATS]
            results = [self.cvsconf(*call, "--user", "ops2026x", status=(0, 1)) for call in calls]
            return [re.sub(r"\d\d:\d\d", "", result.stdout + result.stderr) for result in results]

        self.put(
            0, trainer.start(0) + "RuntimeError: HIP out of memory: error 1 for admin ops2026x in /src/megatron/a.py\n"
        )
        usual = outputs("qzqz")
        for password in ("1", "a", "admin", "error", "ops2026x", "megatron", "MI325X", "llama"):
            self.assertEqual(outputs(password), usual, password)

    @with_each(MEGATRON)
    def test_show_reveals_on_request(self, trainer):
        self.change(self.config, lambda config: config["container"]["env"].update(HF_TOKEN="qzx7qzx7"))
        self.assertEqual(self.json("show", self.config)["config"]["container"]["env"]["HF_TOKEN"], "********")
        self.assertIn("--reveal", self.silent("show", self.config).stdout)
        for form in ("text", "json"):
            text = self.cvsconf("show", self.config, "--reveal", "--format", form).stdout
            self.assertIn("-e HF_TOKEN=qzx7qzx7 ", text)
            self.assertNotRegex(text, r"\*\*\*|--reveal")

    @with_each(MEGATRON)
    def test_a_threshold_file_on_stdout_is_whole(self, trainer):
        source = "https://me:qzx7qzx7@ci.example"
        self.change("config/mi325x_threshold.json", lambda limits: limits.update(_source=source))
        self.assertEqual(json.loads(self.cvsconf("calibrate", self.config, "--logs", "logs").stdout)["_source"], source)

    @with_each(MEGATRON)
    def test_a_fix_keeps_a_secret_without_printing_it(self, trainer):
        for written, fixed in (("'qzx7'", "qzx7"), ("73195", "73195"), ('"qzx7 "', "qzx7")):
            self.config = self.configure()
            self.replace(self.config, '"env": {', f'"env": {{"DB_PASSWORD": {written}, ')
            text = self.read(self.config)
            (found,) = json.loads(self.silent("validate", self.config, "--format", "json").stdout)["files"]
            for edit in sorted(found["diagnostics"][0]["edits"], key=lambda edit: -edit["start"]):
                text = text[: edit["start"]] + edit["text"] + text[edit["end"] :]
            self.silent("validate", self.config, "--fix")
            self.assertEqual(self.read(self.config), text)
            self.assertEqual(json.loads(text)["container"]["env"]["DB_PASSWORD"], fixed)

    @with_each(MEGATRON)
    def test_a_patch_applies_unless_a_secret_changes(self, trainer):
        for secrets in map(Secrets, range(10 * len(SEEDS))):
            env = {f"V{i}_TOKEN" if secrets.random() < 0.25 else f"V{i}": "old" for i in range(12)}
            env = {name: secrets.any() if "TOKEN" in name else value for name, value in env.items()}
            self.change(self.config, lambda config: config["container"].update(env=env))
            names = secrets.sample(sorted(env), 2)
            change = [word for name in names for word in ("--set", f"container.env.{name}=new")]
            result = self.silent("edit", self.config, *change, "--diff")
            self.assertEqual("will not apply" in result.stderr, "TOKEN" in str(names))
            before = self.read(self.config)
            self.silent("edit", self.config, *change)
            after = self.read(self.config)
            git = ["git", "apply"] + ["--unidiff-zero"] * ("--unidiff-zero" in result.stderr)
            for program in [["patch", "-p1", "--silent", "--fuzz=0"], git] * ("TOKEN" not in str(names)):
                self.write(self.config, before)
                subprocess.run(program, cwd=self.folder, input=result.stdout.encode(), check=True)
                self.assertEqual(self.read(self.config), after)
