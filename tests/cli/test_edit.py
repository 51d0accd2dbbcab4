"""Which files `edit` changes, and what it keeps."""

import os
import shutil
import subprocess
import unittest

from editing import CELL, THRESHOLDS, EditTest, key

NAME = ("--set", "container.name=mine")


class OperandsTest(EditTest):
    def test_folder_passes_over_other_files(self):
        paths = [self.megatron(into="a"), self.fixture("maxtext", "b")]
        self.cluster()
        self.write("site.json", '{"container.name": "x"}')
        self.write("cut.json", "{")
        before = self.state()
        self.cvsconf("edit", ".", paths[0], *NAME)
        self.assertEqual([path for path, text in self.state().items() if text != before[path]], paths)

    def test_values_file_is_no_config(self):
        path = self.megatron()
        config = self.load(path)
        values = {"container": config["container"], "paths": config["paths"], "train_params": {"model_size": "8"}}
        self.save("site.json", values)
        self.cvsconf("edit", ".", "--values", "site.json", *NAME)
        self.cvsconf("edit", ".", "--gpu", "MI300X")
        self.assertEqual(self.load("site.json"), values)

    def test_validate_skips_a_values_file_in_a_folder(self):
        self.megatron()
        self.save("site.json", {"container": {"image": "a:1"}, "train_params": {"training_iterations": 20}})
        self.assertEqual([file["path"] for file in self.json("validate", ".")["skipped"]], ["site.json"])
        self.cvsconf("validate", "site.json", status=1)

    def test_named_file_must_be_a_config(self):
        path = self.megatron()
        self.refused_whole(path, THRESHOLDS, *NAME, saying="it is a threshold file")
        self.refused_whole(path, self.cluster(), *NAME, saying="it is a cluster file")
        self.refused_whole(path, self.write("other.json", "[1]"), *NAME, saying="it is no config")
        self.refused_whole(path, "absent.json", *NAME, saying="cannot read absent.json")
        self.refused_whole("-", *NAME, saying="standard input")
        (self.folder / "empty").mkdir()
        self.refused_whole("empty", *NAME, saying="found no config")

    def test_broken_config_stops_all(self):
        self.megatron(into="a")
        self.replace(self.megatron(into="b"), "true,", "true,,")
        self.refused_whole(".", *NAME, saying="llama_distributed.json: line 3")

    def test_repeated_key_is_refused_but_not_a_repeated_comment(self):
        path = self.megatron()
        self.replace(path, "{", '{"_comment": "a", "_comment": "b",')
        self.cvsconf("edit", path, *NAME)
        self.replace(path, "{", '{"gpu_name": "MI325X",')
        self.refused_whole(path, "--gpu", "MI300X", saying='"gpu_name" is also on line')

    def test_utf16_is_refused(self):
        path = self.megatron()
        (self.folder / path).write_bytes(self.read(path).encode("utf-16"))
        self.refused("edit", path, *NAME, saying="cannot edit")

    def test_each_config_that_cannot_run_is_named(self):
        paths = [self.megatron(into=name, tensor_parallelism="8", pipeline_parallelism="2") for name in "ab"]
        self.megatron(into="c")
        for path in paths:
            self.refused_whole(".", "--nodes", 3, saying=f"{path}: no batch can run on 3 nodes")

    def test_one_unwritable_file_stops_all(self):
        self.megatron(into="a")
        os.chmod(self.folder / self.megatron(into="b"), 0o444)
        self.refused_whole(".", "--nodes", 3, saying="nothing was changed")


class OutputTest(EditTest):
    def test_every_other_byte_stays(self):
        path = self.megatron()
        for name in (path, THRESHOLDS):
            text = self.read(name).replace("  ", "\t").replace("{\n", "{ // why\n\t/* how */\n", 1)
            self.write(name, "\ufeff" + text.replace("\n", "\r\n"))
        before = self.state()
        self.cvsconf("edit", path, *NAME, "--remove-cell", CELL, "--add-cell", key(64), "--diff")
        self.assertEqual(self.state(), before)
        self.replace(path, '"sweep"', '"smoke": {"global_batch_size": "128"}, "sweep"')
        before = self.state()
        self.cvsconf("edit", path, *NAME, "--nodes", 16)
        expected = {name: text.replace("128", "256").replace('"llama"', '"mine"') for name, text in before.items()}
        expected[path] = expected[path].replace('{"global_batch_size": "256"}', '{"global_batch_size": "128"}')
        self.assertEqual(self.state(), expected)

    def test_no_change_says_so(self):
        path = self.megatron()
        stamp = (self.folder / path).stat().st_ino
        result = self.cvsconf("edit", path, "--nodes", 2, "--gpu", "MI325X", "--set", "container.name=llama")
        self.assertIn(f"nothing to change in {path}", result.stdout)
        self.assertEqual((self.folder / path).stat().st_ino, stamp)

    def test_run_line_waits_for_the_placeholders(self):
        path = self.megatron(training_iterations="<changeme>")
        told = self.cvsconf("edit", path, *NAME).stdout
        self.assertIn("train_params.training_iterations", told)
        self.assertNotIn("cvs run", told)
        told = self.cvsconf("edit", path, "--set", "train_params.training_iterations=20").stdout
        self.assertIn(f"cvs run megatron_distributed --cluster_file cluster.json --config_file {path}", told)

    @unittest.skipUnless(shutil.which("patch"), "needs patch")
    def test_patch_gives_what_edit_writes(self):
        for into in ("patched/my site", "edited/my site"):
            path = self.megatron(into=into)
            self.write(path, self.read(path).replace("\n", "\r\n"))
        changes = ("--gpu", "MI300X", "--nodes", 3)
        before = self.state()
        result = self.cvsconf("edit", "patched", *changes, "--diff")
        self.assertEqual(self.state(), before)
        self.assertIn("would write patched/my site/mi300x_threshold.json", result.stderr)
        subprocess.run(["patch", "-sp1"], input=result.stdout.encode(), cwd=self.folder, check=True)
        self.cvsconf("edit", "edited", *changes)
        texts = list(self.state().values())
        self.assertEqual(texts[:3], texts[3:])

    def test_suite_is_obeyed(self):
        path = self.write("llama.json", self.read(self.megatron()))
        told = self.cvsconf("edit", path, "--suite", "megatron_single", "--nodes", 3).stdout
        self.assertIn("left alone", told)
        self.assertEqual(self.load(path)["sweep"]["runs"], [CELL])

    def test_cluster_container_is_seen(self):
        path, cluster = self.megatron(), self.cluster()
        config = self.load(path)
        shared = {"env": {"NCCL_SOCKET_IFNAME": config["container"]["env"].pop("NCCL_SOCKET_IFNAME") + " <changeme>"}}
        self.save(path, config)
        self.save(cluster, {**self.load(cluster), "container": shared})
        verdict = self.cvsconf("validate", path, "--cluster_file", cluster, status=1).stdout.splitlines()[-1]
        self.assertIn(verdict, self.cvsconf("edit", path, "--cluster_file", cluster).stdout)


class ThresholdFileTest(EditTest):
    def sibling(self, path, name, **changes):
        return self.save(name, {**self.load(path), **changes})

    def assert_own_file(self, path, others, name="mi325x_llama_distributed_threshold.json"):
        kept = self.read(THRESHOLDS)
        self.assertIn("a threshold file of its own", self.cvsconf("edit", path, "--nodes", 3).stdout)
        self.assertEqual(self.read(THRESHOLDS), kept)
        self.assertEqual(self.load(path)["threshold_json"], name)
        self.cvsconf("validate", path, "--nodes", 3)
        for other in others:
            self.cvsconf("validate", other, "--nodes", 2)

    def test_missing_file(self):
        path = self.megatron()
        (self.folder / THRESHOLDS).unlink()
        self.assertIn("[threshold-file]", self.cvsconf("edit", path, "--nodes", 3, "--gpu", "MI300X").stdout)
        self.assertEqual(self.files(), [path])

    def test_file_out_of_step(self):
        path = self.megatron()
        self.replace(THRESHOLDS, CELL, key(144))
        self.cvsconf("edit", path, "--nodes", 3)
        self.cvsconf("validate", path, "--nodes", 3)

    def test_rename_makes_no_second_key(self):
        path = self.megatron()
        self.save(THRESHOLDS, {CELL: {}, key(144): {}})
        self.refused_whole(path, "--nodes", 3, saying=f"already has limits for {key(144)}")

    def test_broken_file_stops_only_changes_to_it(self):
        path = self.megatron()
        self.write(THRESHOLDS, "{")
        self.refused_whole(path, "--nodes", 3, saying=f"cannot edit {THRESHOLDS}")
        self.cvsconf("edit", path, *NAME)

    def test_newly_named_file_is_the_one_changed(self):
        path = self.megatron()
        old = self.read(THRESHOLDS)
        self.write("new.json", old)
        self.cvsconf("edit", path, "--set", "threshold_json=new.json", "--nodes", 3)
        self.assertEqual((self.read(THRESHOLDS), list(self.load("new.json"))), (old, [key(144)]))

    def test_sole_file_is_changed_in_place(self):
        path = self.fixture("megatron-distributed", threshold_json="")
        self.cvsconf("edit", path, "--nodes", 3)
        self.assertEqual((self.load(path)["threshold_json"], list(self.load(THRESHOLDS))), ("", [key(144)]))

    def test_sibling_by_name(self):
        path = self.megatron()
        self.write("mi325x_llama_distributed_threshold.json", "{}")
        self.assert_own_file(path, [self.sibling(path, "b.json")], "mi325x_llama_distributed_2_threshold.json")

    def test_sibling_by_default_lookup(self):
        path = self.fixture("megatron-distributed", threshold_json="")
        self.assert_own_file(path, [self.sibling(path, "b.json")], "mi325x_llama_distributed_thresholds.json")

    def test_sibling_through_a_link(self):
        path = self.megatron()
        os.symlink(THRESHOLDS, self.folder / "link.json")
        self.assert_own_file(path, [self.sibling(path, "b.json", threshold_json="link.json")])

    def test_hard_link(self):
        path = self.megatron()
        os.link(self.folder / THRESHOLDS, self.folder / "elsewhere")
        self.assert_own_file(path, [])

    def test_link_to_the_config_still_finds_its_limits(self):
        for number, (folder, edits_link, change) in enumerate(
            (
                ("b", False, ("--nodes", 3)),
                ("b", True, ("--nodes", 3)),
                (".", False, ("--nodes", 3)),
                ("b", False, ("--gpu", "MI300X")),
            )
        ):
            with self.subTest(number):
                path = self.megatron(into=f"site{number}/a")
                self.sibling(path, f"site{number}/a/b.json")
                link = self.folder / f"site{number}" / folder / os.path.basename(path)
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(self.folder / path)
                link.with_name(THRESHOLDS).symlink_to((self.folder / path).with_name(THRESHOLDS))
                self.cvsconf("edit", link if edits_link else path, *change)
                self.assertEqual(os.path.isabs(self.load(path)["threshold_json"]), folder == ".")
                for config in (path, link):
                    self.cvsconf("validate", config)

    def test_link_to_the_config_with_other_limits_stops_a_new_name(self):
        path = self.megatron(into="a")
        self.write(f"b/{THRESHOLDS}", self.read(f"a/{THRESHOLDS}"))
        (self.folder / "b/link.json").symlink_to(self.folder / path)
        self.refused_whole(path, "--gpu", "MI300X", saying="replace the link with a copy")

    def test_broken_sibling(self):
        path = self.megatron()
        self.write("b.json", self.read(path)[:200])
        self.assert_own_file(path, [])

    def test_config_in_a_neighbouring_folder(self):
        path = self.megatron(into="a")
        other = self.sibling(path, "b/b.json", threshold_json=f"../a/{THRESHOLDS}")
        self.cvsconf("edit", path, "--nodes", 3)
        self.cvsconf("validate", other, "--nodes", 2)

    def test_equal_changes_keep_one_file(self):
        self.sibling(self.megatron(), "b.json")
        before = self.files()
        self.cvsconf("edit", ".", "--nodes", 3)
        self.assertEqual(self.files(), before)
        self.cvsconf("validate", ".", "--nodes", 3)

    def test_different_changes_part(self):
        path = self.megatron()
        self.sibling(path, "b.json", train_params={**self.load(path)["train_params"], "tensor_parallelism": "4"})
        self.assertIn("needs other changes", self.cvsconf("edit", ".", "--nodes", 3).stdout)
        self.cvsconf("validate", ".", "--nodes", 3)

    def test_edited_single_config_keeps_the_file(self):
        path = self.megatron()
        single = self.fixture("megatron-single")
        self.cvsconf("edit", path, single, "--nodes", 3)
        self.cvsconf("validate", path, single, "--nodes", 3)


class GpuTest(EditTest):
    def test_old_file_is_kept_and_used_again(self):
        path = self.megatron()
        before = self.state()
        self.assertIn("for another job: MI325X, not MI300X", self.cvsconf("edit", path, "--gpu", "MI300X").stdout)
        self.assertEqual(self.load(path)["threshold_json"], "mi300x_threshold.json")
        self.cvsconf("validate", path)
        self.assertIn("was there already", self.cvsconf("edit", path, "--gpu", "MI325X").stdout)
        self.assertEqual({name: self.read(name) for name in before}, before)

    def test_own_limits_outrank_those_of_a_file_for_that_gpu(self):
        path = self.megatron()
        self.write("mi300x_threshold.json", self.read(THRESHOLDS).replace("100", "90"))
        other, own = self.read("mi300x_threshold.json"), self.load(THRESHOLDS)[CELL]
        told = self.cvsconf("edit", path, "--gpu", "MI300X").stdout
        self.assertIn("for another job: MI325X, not MI300X", told)
        self.assertIn("--set threshold_json=mi300x_threshold.json", told)
        self.assertEqual(self.load(self.load(path)["threshold_json"])[CELL], own)
        self.assertEqual(self.read("mi300x_threshold.json"), other)

    def test_floors_give_way_only_to_the_site_s_own_limits(self):
        for value, is_taken in ((100, False), (90, True)):
            path, other = (
                f"{value}/a_distributed.json",
                f"{value}/mi300x_megatron_llama-3.1-8b_distributed_threshold.json",
            )
            self.cvsconf("copy", "mi3xx_megatron_llama-3.1-8b_distributed", "--gpu", "MI300X", "--output", path)
            self.cvsconf("edit", path, "--gpu", "MI325X", "--nodes", 2)
            self.replace(other, '"value": 100', f'"value": {value}')
            told = self.cvsconf("edit", path, "--gpu", "MI300X").stdout
            self.assertEqual(("was there already" in told, "and is now" in told), (is_taken, is_taken), told)

    def test_file_of_another_config_is_not_taken(self):
        path = self.megatron()
        self.save("mi300x_threshold.json", {key(64): {}})
        self.cvsconf("edit", path, "--gpu", "MI300X")
        self.assertEqual(self.load("mi300x_threshold.json"), {key(64): {}})
        self.cvsconf("validate", path)

    def test_default_lookup_is_not_disturbed(self):
        path = self.fixture("megatron-distributed", threshold_json="")
        self.write("b.json", self.read(path))
        self.cvsconf("edit", path, "--gpu", "MI300X")
        self.cvsconf("validate", ".")

    def test_no_cell_is_dropped(self):
        cells = [CELL, key(128, precision="MXFP4")]
        path = self.megatron({cell: {} for cell in cells})
        self.assertIn(f"--remove-cell {cells[1]}", self.cvsconf("edit", path, "--gpu", "MI300X").stdout)
        self.assertEqual(self.load(path)["sweep"]["runs"], cells)
