"""gate over several configs, beside a baseline, and how it tells of a failure."""

import json

from runs import CELL, OTHER_CELL, TFLOPS, THRESHOLDS, RunTest, log_path, steps

OUT_OF_MEMORY = "[rank0]: torch.OutOfMemoryError: HIP out of memory. Tried to allocate <2> GiB\n"
THROUGHPUT = "training.throughput_per_gpu"


def at_speed(tflops):
    return steps(lambda n: {TFLOPS: tflops})


class SiteTest(RunTest):
    def add(self, name, base="megatron-single"):
        """A config in site/NAME, whose log_dir is ~/LOGS/megatron/NAME."""
        path = self.fixture(base, into=f"site/{name}")
        self.replace(path, "/home/{user-id}/logs", "/home/{user-id}/LOGS/megatron/" + name)
        return path

    def ran(self, name, text=None, node=0, under="LOGS"):
        return self.write(log_path(node=node).replace("logs/", f"{under}/megatron/{name}/", 1), text or steps())

    def verdicts(self, *arguments, status=0):
        report = self.json("gate", *arguments, status=status)
        self.assertEqual(report["passed"], status == 0)
        return [config["passed"] for config in report["configs"]]


class Site(SiteTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.add("a"), self.add("b")

    def test_logs_may_name_any_folder_above_the_log_dirs(self):
        logs = [self.ran("a"), self.ran("b")]
        for folder in ("LOGS/megatron", "LOGS", "LOGS/"):
            configs = self.json("gate", "site", "--logs", folder)["configs"]
            self.assertEqual([config["path"] for config in configs], [self.a, self.b])
            self.assertEqual([config["cells"][0]["log"] for config in configs], logs)
            self.assertEqual(self.json("gate", self.b, "--logs", folder)["cells"][0]["log"], logs[1])

    def test_a_folder_of_one_config_is_a_site_and_a_config_counts_once(self):
        self.ran("a")
        self.assertEqual(self.verdicts("site/a", "--logs", "LOGS"), [True])
        self.assertEqual(self.verdicts("site/a", f"./{self.a}", f"site/a/{THRESHOLDS}", "--logs", "LOGS"), [True])

    def test_a_config_that_never_ran_is_not_judged_on_other_logs(self):
        self.ran("a")
        self.write(log_path().replace("logs/", "LOGS/megatron/", 1), steps())
        for folder in ("LOGS/megatron", "LOGS/megatron/a"):
            self.assertEqual(self.verdicts("site", "--logs", folder, status=1), [True, False])

    def test_one_log_does_not_pass_configs_with_different_log_dirs(self):
        self.log(steps())
        configs = self.json("gate", "site", "--logs", "logs", status=1)["configs"]
        for config, other in zip(configs, (self.b, self.a)):
            failure = config["cells"][0]["failure"]
            self.assertEqual(failure["reason"], "other-job")
            self.assertIn(other, failure["message"])

    def test_configs_with_one_log_dir_share_it(self):
        self.log(steps())
        self.assertEqual(self.verdicts(self.config, self.fixture(into="copy"), "--logs", "logs"), [True, True])

    def test_a_broken_config_fails_the_site_and_says_why_in_every_format(self):
        self.ran("a"), self.ran("b")
        self.replace(f"site/a/{THRESHOLDS}", '"min"', '"least"')
        self.assertEqual(self.verdicts("site", "--logs", "LOGS", status=1), [False, True])
        for form in ("text", "json", "junit", "markdown", "html"):
            self.assertIn("least", self.cvsconf("gate", "site", "--logs", "LOGS", "--format", form, status=1).stdout)
        self.write(self.a, self.read(self.a)[:200])
        self.assertIn(False, self.verdicts("site", "--logs", "LOGS", status=1))

    def test_a_path_without_a_config_is_no_pass(self):
        self.ran("a")
        self.write("empty/notes.json", "{}")
        self.assertEqual(self.verdicts("empty", status=2), [False])
        self.assertEqual(self.verdicts(self.cluster(), THRESHOLDS, status=2), [False])
        for path in ("empty", "absent.json"):
            self.assertEqual(self.verdicts(path, self.a, "--logs", "LOGS", status=2), [False, True])

    def test_a_single_config_keeps_its_one_node_beside_a_distributed_one(self):
        self.add("c", "megatron-distributed")
        self.ran("a"), self.ran("b"), self.ran("c", "started\n"), self.ran("c", node=1)
        for context in (["--nodes", 2], ["--cluster_file", self.cluster()]):
            configs = self.json("gate", "site", "--logs", "LOGS", *context)["configs"]
            self.assertEqual([config["cells"][0]["nodes"] for config in configs], [1, 1, 2])

    def test_a_cluster_file_needs_only_its_hosts(self):
        self.ran("a"), self.ran("b")
        command = ["site", "--logs", "LOGS", "--user", "ada", "--cluster_file", "hosts.json"]
        self.write("hosts.json", json.dumps({"node_dict": {"node-a": {}}}))
        self.assertEqual(self.verdicts(*command), [True, True])
        self.write("hosts.json", json.dumps({"node_dict": {}}))
        self.assertEqual(self.verdicts(*command, status=1), [False, False])


class Baseline(SiteTest):
    def setUp(self):
        super().setUp()
        self.command = ["gate", self.add("a"), "--logs", "LOGS", "--baseline", "OLD"]
        self.ran("a", at_speed(300))

    def test_the_change_is_given_and_changes_no_verdict(self):
        self.ran("a", at_speed(400), under="OLD")
        check = self.json(*self.command)["cells"][0]["metrics"][THROUGHPUT]
        self.assertEqual((check["baseline"], check["change_pct"], check["status"]), (400, -25, "pass"))
        text = self.cvsconf(*self.command).stdout
        self.assertRegex(text, r"throughput_per_gpu +300 TFLOP/s +>= 100 +hand +\+200\.0% +400 TFLOP/s +-25\.0% +pass")
        self.assertEqual(text.count("throughput_per_gpu"), 1)
        self.assertNotIn("baseline", self.json(*self.command[:4])["cells"][0]["metrics"][THROUGHPUT])

    def test_one_earlier_log_is_not_the_baseline_of_two_jobs(self):
        self.add("b")
        self.ran("b")
        self.write(log_path().replace("logs/", "OLD/", 1), at_speed(300))
        self.assertEqual(self.verdicts("site", *self.command[2:], "--max-regression", 50, status=1), [False, False])

    def test_a_resized_baseline_is_found_below_the_folder_that_is_named(self):
        config = self.add("c", "megatron-distributed")
        self.ran("c", "started\n"), self.ran("c", at_speed(300), node=1)
        self.write(log_path(CELL.replace("128", "64")).replace("logs/", "OLD/megatron/c/", 1), at_speed(400))
        for paths in ([config], ["site"]):
            text = self.cvsconf("gate", *paths, *self.command[2:]).stdout
            self.assertIn("speed: 300 TFLOP/s per GPU, -25.0% against the baseline", text)
        self.assertRegex(text, rf"pass +1 of 1 +300 TFLOP/s +-25\.0% +{config}\n")

    def test_a_missing_or_failed_baseline_is_said(self):
        self.refused(*self.command, saying="--baseline OLD is no folder")
        self.write("OLD/nothing", "")
        self.assertIn("baseline: none, as there is no log", self.cvsconf(*self.command).stdout)
        self.ran("a", steps().rsplit("\n", 5)[0] + "\n", under="OLD")
        self.assertIn("baseline: none, as that run failed", self.cvsconf(*self.command).stdout)
        cell = self.json(*self.command)["cells"][0]
        self.assertEqual(cell["baseline_run"]["failure"]["reason"], "ended-early")
        self.assertEqual([cell["metrics"][THROUGHPUT][key] for key in ("baseline", "change_pct")], [None, None])


class Telling(RunTest):
    def printed(self, *arguments, status=1):
        return self.cvsconf("gate", self.config, "--logs", "logs", *arguments, status=status).stdout

    def test_a_failed_smoke_test_is_told_once(self):
        self.configure_two_cells()
        self.log(OUT_OF_MEMORY, "smoke")
        text = self.printed()
        self.assertEqual(text.count("OutOfMemoryError"), 1)
        self.assertIn(f"    {CELL}\n    {OTHER_CELL}\n", text)
        self.assertEqual([cell["failure"]["cause"] for cell in self.gate(status=1)["cells"]], ["out-of-memory"] * 2)

    def test_only_the_last_run_is_said_to_count(self):
        self.assertEqual(self.cell(at_speed(1) + steps())["runs_in_log"], 2)
        self.assertIn("holds 2 runs, and only the last one counted", self.printed(status=0))

    def test_another_verdict_of_cvs_comes_with_both_figures(self):
        self.assertEqual(self.cell(steps())["cvs_remarks"], [])
        (remark,) = self.cell(steps() + "throughput per GPU: 50\n" + "done\n" * 20, status=1)["cvs_remarks"]
        self.assertRegex(remark, "CVS would pass throughput_per_gpu: it reads 411 .* cvsconf reads 50 ")
        self.assertIn("note: CVS would pass", self.printed())
