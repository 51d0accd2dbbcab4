"""Odd files and oversized input get a refusal that names the cause, within 256 MiB of address space."""

import json
import os
import resource
import runpy
import subprocess
import unittest

import dense
from hardship import HardshipTest
from runs import CELL, THRESHOLDS, log_path, steps

MIB = 1024 * 1024
RELEASE = os.environ.get("CVSCONF_RELEASE")
COLLISIONS = os.path.join(os.path.dirname(__file__), "../bench/collisions.py")
ODD_FILES = {
    "pipe": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "folder": os.mkdir,
    "symbolic links": lambda path: path.symlink_to(path.name),
}


@unittest.skipUnless(RELEASE, "sanitizers cannot run under a memory limit; name a plain build in CVSCONF_RELEASE")
class BoundedTest(HardshipTest):
    program = RELEASE
    limits_of_process = {resource.RLIMIT_AS: 256 * MIB}

    def refuses(self, *arguments, saying, status=1, **options):
        text = self.launch(*arguments, status=status, **options)
        self.assertRegex(text, saying)
        return text


class OddFileTest(BoundedTest):
    def each_odd_file(self, name, *arguments, status, saying=None, kinds=ODD_FILES):
        path = self.folder / name
        path.unlink(missing_ok=True)
        for cause in kinds:
            make = ODD_FILES[cause]
            make(path)
            with self.subTest(cause, arguments=arguments):
                before = path.lstat()
                self.assertIn(path.name, self.refuses(*arguments, saying=saying or cause, status=status))
                self.assertEqual((path.lstat().st_ino, path.lstat().st_mode), (before.st_ino, before.st_mode))
            (os.rmdir if make is os.mkdir else os.unlink)(path)

    def test_as_the_config(self):
        for command in ("show", "calibrate"):
            self.each_odd_file("odd.json", command, "odd.json", status=2)
        for command in ("validate", "gate"):
            self.each_odd_file("odd.json", command, "odd.json", status=2, saying="pipe|device|no config|symbolic links")

    def test_as_the_threshold_file(self):
        self.each_odd_file(THRESHOLDS, "validate", self.config, status=1)

    def test_as_the_cluster_file(self):
        self.each_odd_file("odd.json", "validate", self.config, "--cluster_file", "odd.json", status=2)

    def test_as_the_log(self):
        for command in ("gate", "calibrate"):
            self.each_odd_file(log_path(), command, self.config, "--logs", "logs", status=1)

    def test_as_the_output(self):
        # A device is the machine's own, so no write is tried on one. For copy, a folder is a good destination.
        copy = ["copy", "mi3xx_megatron_llama-3.1-8b_single"]
        calibrate = ["calibrate", self.config, "--logs", "logs"]
        for command, kinds in ((copy, ["pipe", "symbolic links"]), (calibrate, ["pipe", "folder", "symbolic links"])):
            arguments = [*command, "--force", "--output", "odd.json"]
            self.each_odd_file(
                "odd.json", *arguments, status=2, saying="regular file|is a folder|symbolic links", kinds=kinds
            )

    def test_a_search_does_not_follow_a_loop_of_folders(self):
        (self.folder / "logs" / "back").symlink_to(self.folder)
        self.assertEqual(self.launch("validate", ".", status=0).count(self.config), 1)


class LimitTest(BoundedTest):
    def test_a_huge_file(self):
        cluster = self.cluster()
        for name in (THRESHOLDS, cluster, self.config):
            with self.subTest(name):
                self.configure()
                self.cluster()
                os.truncate(self.folder / name, 1024 * MIB)
                self.refuses("validate", self.config, "--cluster_file", cluster, saying="16 MiB")

    def test_endless_standard_input(self):
        with open("/dev/zero", "rb") as zeros:
            self.refuses("validate", "-", saying="16 MiB", stdin=zeros)

    def test_nesting(self):
        for opening in ("[", '{"a":'):
            self.refuses("validate", self.write("deep.json", opening * 3 * MIB), saying=r"64 levels")

    def set_paths(self, **paths):
        self.configure(paths={**json.loads(self.read(self.config))["paths"], **paths})

    def test_a_placeholder_that_doubles_itself(self):
        self.set_paths(log_dir="/{log_dir}{log_dir}")
        self.refuses("validate", self.config, saying=r"\[placeholder-cycle\]")

    def test_placeholders_that_multiply_each_other(self):
        self.set_paths(log_dir="/a" * 500, scripts_dir="{log_dir}" * 5000, data_cache_dir="{scripts_dir}" * 5000)
        self.refuses("validate", self.config, saying="64 KiB")

    def test_many_strings_just_below_the_limit(self):
        self.set_paths(rocm_dir="/a" * 30000)
        self.replace(
            self.config, '"env": {', '"env": {' + "".join(f'"V{n}": "{{paths.rocm_dir}}",' for n in range(9000))
        )
        self.refuses("validate", self.config, saying="limit of 3 MiB")

    def test_cells(self):
        cells = [f"MBS=1,GBS={8 * n},PRECISION=FP8" for n in range(1, 100002)]
        self.configure(sweep={"combinations": {cell: {} for cell in cells}, "runs": cells})
        self.refuses("validate", self.config, saying="100,?000")
        maxtext = self.fixture("maxtext", sweeps={f"BS={n}": {} for n in range(1, 100002)})
        self.refuses("validate", maxtext, saying="100,?000")

    def test_nodes(self):
        self.configure("megatron-distributed")
        self.write("hosts.json", json.dumps({"username": "a", "node_dict": {f"n{n}": {} for n in range(100001)}}))
        self.refuses("validate", self.config, "--cluster_file", "hosts.json", saying="100,?000")
        self.refuses("validate", self.config, "--nodes", 100001, saying="100,?000", status=2)

    def test_ranks(self):
        for axes in ("a=1048577", "a=1024,b=1025", "a=65536,b=65536,c=65536,d=65536"):
            with self.subTest(axes):
                self.refuses("mesh", axes, "--group", "a", saying="1,?048,?576")

    def test_findings(self):
        self.configure(**{f"stray{n}": 0 for n in range(100000)})
        text = self.refuses("validate", "--strict", self.config, saying=": more findings are not shown")
        self.assertEqual(text.count("[unknown-key]"), 1000)

    def test_a_log_with_a_line_larger_than_memory(self):
        path = self.folder / self.log("")
        os.truncate(path, 300 * MIB)
        with path.open("a") as log:
            log.write("\n" + steps())
        self.assertIn(CELL, self.launch("gate", self.config, "--logs", "logs", status=0))


class ManyCellsTest(BoundedTest):
    """A copy of the file for each cell would take some gigabytes."""

    def test_adding_and_removing_thousands(self):
        keys = [f"MBS=1,GBS={8 * n},PRECISION=FP8" for n in range(1, 5001)]
        before = self.contents()
        self.launch("edit", self.config, *(f"--add-cell={key}" for key in keys), status=0)
        self.assertEqual([key for key in json.loads(self.read(THRESHOLDS)) if key != "_origins"], [CELL, *keys])
        self.launch("edit", self.config, *(f"--remove-cell={key}" for key in keys), status=0)
        self.assertEqual(self.contents(), before)


class ManyConfigsTest(BoundedTest):
    limits_of_process = {resource.RLIMIT_AS: 64 * MIB}

    def test_a_site_is_judged_and_changed(self):
        for i in range(500):
            self.fixture("megatron-distributed", into=f"site/{i}")
        for arguments, status, saying in [
            (("gate", "--logs=site", "--format=html"), 1, "0 of 500 configs passed"),
            (("calibrate", "--in-place", "--logs=site"), 1, "site/499/.* is left as it is"),
            (("edit", "--nodes=4", "--set=container.name=other", "--diff"), 0, "would change site/499/"),
        ]:
            with self.subTest(arguments):
                self.assertRegex(self.launch(*arguments, "site", status=status), saying)


class AmplificationTest(BoundedTest):
    """A long text that many findings or cells share is not copied for each of them."""

    def check(self, config, saying):
        (self.folder / "big.json").write_text(json.dumps(config))
        self.refuses("validate", "big.json", saying=saying)

    def test_many_faults_under_a_long_key(self):
        body = {f"unknown_{i}": 1 for i in range(5000)}
        self.check({"train_params": {}, "sweep": {"combinations": {"k" * 100_000: body}}}, "more findings")

    def test_a_key_of_many_parts(self):
        self.check({"train_params": {"maxtext_config": {}}, "sweeps": {"a=1,BS=x," * 50_000: {}}}, "cannot read")

    def test_a_long_name_in_many_cells(self):
        settings = {"model_name": "m" * 60_000}
        cells = {f"BS={i + 1}": {} for i in range(8000)}
        self.check({"train_params": {"maxtext_config": settings}, "sweeps": cells}, "too long")


@unittest.skipIf(RELEASE == os.environ.get("CVSCONF"), "the build for tests gives each allocation a block of its own")
class DenseTest(BoundedTest):
    """These take at most 100 times their size plus 8 MiB, of address space."""

    def within_bound(self, place, unit, *flags, size=MIB, status=1):
        self.configure()
        name = {"config": self.config, "thresholds": THRESHOLDS, "cluster": self.cluster()}[place[0]]
        self.write(name, dense.filled(self.read(name), place[1:], unit, size))
        flags += ("--cluster_file", name) if place[0] == "cluster" else ()
        limits = {resource.RLIMIT_AS: 100 * size + 8 * MIB}
        return self.launch("validate", self.config, *flags, status=status, limits=limits, stderr=subprocess.DEVNULL)

    def test_values(self):
        for unit in ("0,", "[],", "{},", '"",', "[[[[[[[[0]]]]]]]],"):
            with self.subTest(unit):
                self.within_bound(dense.COMMENT, unit, status=0)

    def test_faults(self):
        shapes = [(dense.COMMENT, unit) for unit in ("#\n", "x,", "'',", "[0,],")]
        shapes += [(dense.VOLUMES, "0,"), (dense.VOLUMES, "[],"), (dense.THRESHOLD_LIST, "0,")]
        shapes += [(dense.CLUSTER_LIST, "#\n"), (("config",), '"*":"<changeme>",')]
        shapes += [(dense.VARIABLES, '"*":0,'), (dense.VARIABLES, '"*":"{paths.long}",')]
        shapes += [(dense.VOLUMES, '"",'), (("config", "sweep", "combinations"), '"*":{},')]
        for place, unit in shapes:
            with self.subTest(unit, place=place):
                self.within_bound(place, unit, size=300 * 1024)

    def test_the_summary_says_that_it_has_not_counted_all(self):
        for place, unit in ((dense.COMMENT, "#\n"), (dense.VOLUMES, "0,")):
            with self.subTest(unit):
                self.assertRegex(self.within_bound(place, unit, size=100_000), r"not shown.*\n.*: at least \d+ errors")

    def test_an_error_after_many_warnings(self):
        self.configure(**{"_cvsconf_ignore": [0] * 20000})
        self.write(THRESHOLDS, "{")
        self.refuses("validate", self.config, saying=r"(?s)\[json-syntax\].*at least 1 error, \d+ warnings")

    def test_fixing(self):
        self.within_bound(dense.COMMENT, "'',", "--fix", size=100_000, status=0)
        self.assertEqual(set(json.loads(self.read(self.config))["_comment"]), {"", "/a:/a"})

    def test_keys_that_collide_are_told_apart(self):
        keys = runpy.run_path(COLLISIONS)["colliding_keys"](500)
        members = "".join(f"{json.dumps(key)}: 0, " for key in [*keys, keys[0], keys[-1]])
        self.write(self.config, "{" + members + self.read(self.config).lstrip()[1:])
        text = self.refuses("validate", "--strict", self.config, saying="502 warnings")
        self.assertEqual(text.count("[repeated-key]"), 2)
