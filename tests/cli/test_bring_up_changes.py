"""The bring-up configs in list, copy and edit, and in the commands that are only for training."""

import json
import os

from harness import ROOT, SITE_VALUES, TESTS, CliTest

TEMPLATES = {
    "health": "health_config.json",
    "ibperf": "ibperf_config.json",
    "platform": "host_config.json",
    "preflight": "preflight_config.json",
    "rccl": "rccl_config.json",
}
SECTIONS = json.loads((TESTS / "data/bring_up_values.json").read_text())
TRAINING = {**SITE_VALUES, "container.image": "rocm/primus:v26.5", "jaxmaxtext.container.image": "rocm/jax-training:1"}
GID, HCA, IFNAME = (f"container.env.NCCL_{name}" for name in ("IB_GID_INDEX", "IB_HCA", "SOCKET_IFNAME"))
RDMA = "preflight.connectivity_check.rdma"
MPI = "rccl.mpi_params"


class BringUpTest(CliTest):
    def values(self, values, path="values.json"):
        return "--values=" + self.write(path, json.dumps(values))

    def site(self):
        """Writes the five templates, filled in for two nodes, and a training config into site/."""
        self.cvsconf("copy", *TEMPLATES.values(), self.values({**TRAINING, **SECTIONS}), "--output=site")
        return self.fixture("megatron-distributed", into="site")

    def at(self, dotted):
        value = {}
        for name in TEMPLATES.values():
            value.update(json.loads(self.read(f"site/{name}")))
        for key in dotted.split("."):
            value = value[int(key)] if isinstance(value, list) else value.get(key)
        return value

    def texts(self):
        return {name: self.read(f"site/{name}") for name in TEMPLATES.values()}


class CopyTest(BringUpTest):
    def test_list(self):
        listed = {entry["suite"]: entry for entry in self.json("list", "bring-up")["templates"]}
        self.assertEqual(
            {suite: entry["path"] for suite, entry in listed.items()},
            {suite: f"{suite}/{name}" for suite, name in TEMPLATES.items()},
        )
        self.assertEqual([entry["gpus"] + entry["thresholds"] for entry in listed.values()], [[]] * 5)
        self.assertLessEqual(set(TEMPLATES), set(self.cvsconf("list-dirs").stdout.split()))
        self.assertRegex(self.cvsconf("list", "platform").stdout, r"\nplatform/host_config.json +host_configs_cvs\n$")

    def test_each_template_says_what_to_fill_in_and_then_passes(self):
        values = self.values({**TRAINING, **SECTIONS})
        for suite, name in TEMPLATES.items():
            output = self.cvsconf("copy", name[:-5], "--output", suite).stdout
            self.assertEqual(os.listdir(self.folder / suite), [name])
            self.assertEqual(self.read(f"{suite}/{name}"), (ROOT / "configs" / suite / name).read_text())
            self.assertIn("Still to fill in", output)
            self.assertNotIn("the value for your site", output)
            self.assertIn("cvs run ", self.cvsconf("edit", suite, values).stdout)
            (file,) = self.json("validate", "--strict", suite, "--cluster_file", self.cluster())["files"]
            self.assertEqual(file["suite"], suite)

    def test_a_whole_site_from_one_values_file_that_is_kept_in_it(self):
        context = ("--cluster_file", self.cluster())
        values = self.values({**TRAINING, **SECTIONS}, "site/values.json")
        output = self.cvsconf("copy", "--all", "--gpu=MI300X", *context, values, "--output=site").stdout
        self.assertIn("No placeholder is left", output)
        order = ("host_configs_cvs", "rvs_cvs", "preflight_checks", "ib_perf_bw_test", "rccl_perf", "megatron_single")
        self.assertEqual(sorted(order, key=lambda name: output.index(f"cvs run {name} ")), list(order))
        checked = {file["suite"] for file in self.json("validate", "--strict", "site", *context)["files"]}
        self.assertLessEqual({*TEMPLATES, "megatron_distributed"}, checked)
        self.assertNotIn("\nchanged", "\n" + self.cvsconf("edit", "site", *context, values).stdout)

    def test_the_nodes_are_not_for_a_single_template(self):
        self.refused(
            "copy", "rccl_config", "mi3xx_megatron_llama-3.1-8b_single", "--nodes=4", saying="8b_single.json is"
        )

    def test_a_values_file_is_no_config(self):
        config = self.fixture(into="site")
        for values in (
            {"rccl": {}, "container": {"image": "a"}},
            {"rccl": {}, "ibperf": {}},
            {"ibperf": {"duration": 5}, GID: 3},
            {"ibperf": {"duration": 5}, "container": {"env": {"NCCL_IB_HCA": "mlx5_0"}}},
            {"preflight": {"debug.scriptlet": True}, "platform": {}},
        ):
            self.values(values, "site/values.json")
            self.assertEqual([file["path"] for file in self.json("validate", "site")["files"]], [config])
            self.cvsconf("edit", "site", "--set=container.name=mine", "--nodes=1", f"--set={GID}=1")
            self.assertEqual(json.loads(self.read("site/values.json")), values)

    def test_all_writes_only_the_suites_that_are_asked_for(self):
        for folder, values, flags, expected in (
            ("none", {}, (), set()),
            ("empty", {"rccl": {}, "health": {}, "ibperf": None}, (), {"rccl", "health"}),
            ("dotted", {"host.gpu_count": 8}, ("--set=ibperf.duration=5",), {"platform", "ibperf"}),
        ):
            changes = ("--gpu=MI355X", "--nodes=2", self.values({**TRAINING, **values}), *flags)
            output = self.cvsconf("copy", "--all", *changes, "--output", folder).stdout
            for suite, name in TEMPLATES.items():
                self.assertEqual((self.folder / folder / name).exists(), suite in expected, (folder, suite))
                self.assertEqual(f'  {name}: "{suite}"\n' in output, suite not in expected, (folder, suite))
        self.cvsconf("validate", "--strict", "none", "--nodes=2")


class ValuesTest(BringUpTest):
    def test_a_value_takes_the_type_of_its_field(self):
        self.site()
        for key, text, expected in (
            ("ibperf.verify_bw", "false", "False"),
            ("rccl.cvs_params.verify_bw_dip", "yes", "True"),
            ("preflight.node_check.enabled", "False", False),
            ("rccl.rccl_test_params.output_algo_proto_channels", "False", False),
            ("ibperf.msg_size_list", "64, 1048576", [64, 1048576]),
            ("ibperf.qp_count_list", '["8", 16]', [8, 16]),
            ("ibperf.duration", "5", "5"),
            ("ibperf.expected_results.ib_write_bw.1048576.4", "600", 600),
            ("rccl.rccl_test_params.data_types", "half", ["half"]),
            ("rccl.regression.NCCL_PROTO", "Simple,LL", ["Simple", "LL"]),
            ("host.fw_dict.SDMA0", "24", "24"),
            ("host.nic_link_interfaces", "eth1,eth2", ["eth1", "eth2"]),
            ("rvs.rvs_test_level", "3", 3),
            ("rvs.tests.0.fail_regex_patterns", "[A-Z]{1,3}: FAIL", ["[A-Z]{1,3}: FAIL"]),
        ):
            self.cvsconf("edit", "site", "--set", f"{key}={text}")
            self.assertEqual(json.dumps(self.at(key)), json.dumps(expected), key)
        values = {"ibperf.verify_bw": True, "preflight": {"node_check.enabled": "on"}, "health": {"agfhc": None}}
        self.cvsconf("edit", "site", self.values(values), "--unset=platform.host.fw_dict.SDMA0")
        keys = ("ibperf.verify_bw", "preflight.node_check.enabled", "agfhc", "host.fw_dict.SDMA0")
        self.assertEqual([self.at(key) for key in keys], ["True", True, None, None])

    def test_refusals(self):
        self.site()
        before = self.texts()
        for path, change, reason in (
            ("site", "--set=ibperf.verify_bw=maybe", "true or false"),
            ("site", "--set=ibperf.durtion=5", 'did you mean "ibperf.duration"'),
            ("site", "--set=ibperf.msg_size_list=1M", "must be a number"),
            ("site", "--set=ibperf.msg_size_list=[1,", "must be a list"),
            ("site/ibperf_config.json", "--set=duration=5", 'did you mean "ibperf.duration"'),
            ("site/ibperf_config.json", "--set=rvs.path=/a", "no config has"),
            ("site/host_config.json", f"--set={GID}=1", 'no key "container"'),
            ("site/rccl_config.json", "--gpu=MI300X", "only a training config has a GPU"),
            ("site/rccl_config.json", "--add-cell=BS=2", "only a training config has cells"),
        ):
            self.refused("edit", path, change, saying=reason)
        self.assertEqual(self.texts(), before)

    def test_a_site_value_goes_to_each_suite_in_its_form(self):
        self.site()
        self.cvsconf("edit", "site", f"--set={MPI}.net_dev_list=bnxt_re0:1", "--set=preflight.node_check.gid_index=3")
        for setting, expected in (
            (
                f"{GID}=1",
                {
                    "ibperf.gid_index": "1",
                    f"{RDMA}.gid_index": "1",
                    "preflight.node_check.gid_index": "1",
                    "preflight.node_smoke.nccl_ib_gid_index": None,
                },
            ),
            (
                f"{HCA}=mlx5_0:1,mlx5_0:2,mlx5_3",
                {f"{RDMA}.interfaces": ["mlx5_0", "mlx5_3"], f"{MPI}.net_dev_list": "mlx5_0:1,mlx5_0:2,mlx5_3:1"},
            ),
            (f"{HCA}==left,right", {f"{RDMA}.interfaces": ["left", "right"]}),
            (
                f"{IFNAME}==eno1,eno2",
                {f"{MPI}.mpi_oob_port": "eno1", "preflight.node_smoke.nccl_socket_ifname": "=eno1,eno2"},
            ),
        ):
            self.cvsconf("edit", "site", "--set", setting)
            self.assertEqual({key: self.at(key) for key in expected}, expected)

    def test_a_value_with_no_right_form_is_named_and_not_written(self):
        self.site()
        for variable, key, texts in (
            (GID, "ibperf.gid_index", ("-1", "")),
            (HCA, f"{RDMA}.interfaces", ("^mlx5_0", "mlx5", "bnxt_re0,bnxt_re", "rocep1", "")),
            (IFNAME, f"{MPI}.mpi_oob_port", ("^lo,docker0", "ens", "enp1")),
        ):
            before = self.at(key)
            for text in texts:
                self.assertIn(f"did not set {key}: ", self.cvsconf("edit", "site", f"--set={variable}={text}").stdout)
                self.assertEqual(self.at(key), before)

    def test_a_suites_own_key_wins(self):
        self.site()
        values = self.values({"ibperf": {"gid_index": 5}, "rccl": {"mpi_params.no_of_nodes": 2}})
        self.cvsconf("edit", "site", values, f"--set={GID}=1", "--nodes=4")
        self.assertEqual(
            [self.at(key) for key in ("ibperf.gid_index", f"{RDMA}.gid_index", f"{MPI}.no_of_nodes")], ["5", "1", "2"]
        )
        self.cvsconf("edit", "site", f"--set={GID}=2", "--unset=ibperf.gid_index", f"--set=megatron.{GID}=7")
        self.assertEqual([self.at("ibperf.gid_index"), self.at(f"{RDMA}.gid_index")], [None, "2"])

    def test_a_block_goes_to_the_file_that_has_it(self):
        self.write("a/rvs.json", '{"rvs": {"path": "/a", "tests": []}}')
        self.write("a/both.json", '{"agfhc": {"path": "/b"}, "ibperf": {"gid_index": 3}}')
        self.cvsconf("edit", "a", "--set=health.rvs.path=/c", f"--set={GID}=1")
        self.assertEqual(self.read("a/rvs.json"), '{"rvs": {"path": "/c", "tests": []}}')
        self.assertEqual(self.read("a/both.json"), '{"agfhc": {"path": "/b"}, "ibperf": {"gid_index": 1}}')

    def test_the_nodes_change_and_references_stay(self):
        self.site()
        self.cvsconf("edit", "site", "--set=rccl.results.ainic.all_reduce_perf-float-16.8589934592.bus_bw=310")
        references = self.at("rccl.results")
        output = self.cvsconf("edit", "site", "--nodes=4").stdout
        self.assertEqual((self.at(f"{MPI}.no_of_nodes"), self.at("rccl.results")), ("4", references))
        self.assertIn("kept rccl.results.ainic.all_reduce_perf-float-16, which is for 16 ranks", output)
        self.assertIn("kept rccl.results.all_reduce_perf, the reference for 16 ranks", output)
        self.cvsconf("edit", "site/rccl_config.json", "--cluster_file", self.cluster())
        self.assertEqual(self.at(f"{MPI}.no_of_nodes"), "2")

    def test_a_config_for_one_node_stays_so_unless_it_is_edited_alone(self):
        self.site()
        self.cvsconf("edit", "site", f"--set={MPI}.no_of_nodes=1")
        self.assertIn("no_of_nodes is left alone", self.cvsconf("edit", "site", "--nodes=4").stdout)
        self.assertEqual(self.at(f"{MPI}.no_of_nodes"), "1")
        self.cvsconf("edit", "site/rccl_config.json", "--nodes=4")
        self.assertEqual(self.at(f"{MPI}.no_of_nodes"), "4")


class TrainingOnlyTest(BringUpTest):
    def test_changes_for_training_leave_the_others_alone(self):
        config = self.site()
        before = self.texts()
        for change in ("--gpu=MI300X", "--add-cell=MBS=1,GBS=64,PRECISION=FP8", "--set=container.name=mine"):
            output = self.cvsconf("edit", "site", change).stdout
            self.assertIn(f"changed {config}", output)
            self.assertNotIn("_config.json", output)
        self.assertEqual(self.texts(), before)

    def test_a_config_that_cannot_be_edited_stops_only_a_change_of_its_own(self):
        self.site()
        self.write("site/ibperf_config.json", '{"ibperf": {"duration": "1", "duration": "2"}}')
        self.write("site/health_config.json", '{"rvs": {"path" "/a"}}')
        os.chmod(self.folder / "site/rccl_config.json", 0o444)
        before = self.texts()
        output = self.cvsconf("edit", "site", "--nodes=4").stdout
        self.assertEqual(output.count("which cannot be edited"), 3)
        self.refused("edit", "site", "--set=ibperf.duration=5", saying="cannot edit site/ibperf_config.json")
        self.assertEqual(self.texts(), before)

    def test_other_commands_say_so_in_one_line(self):
        self.site()
        for command, *flags in (("gate",), ("calibrate",), ("layouts",), ("calibrate", "--in-place")):
            result = self.cvsconf(command, "site/rccl_config.json", *flags, status=1 if flags else 2)
            self.assertRegex(result.stdout + result.stderr, r"\A.*is for the rccl suite, and only .*training.*\n\Z")
        result = self.cvsconf("migrate", "site/host_config.json", "--output=new", status=2)
        self.assertIn("is for the platform suite", result.stdout)
        self.assertIn("1 already current", self.cvsconf("migrate", "site", "--output=new").stdout)
        self.refused("diagnose", "site", saying="no training log")

    def test_gate_passes_over_them_in_a_folder(self):
        config = self.site()
        self.write("site/broken.json", '{"rccl": {"a" 1}}')
        result = self.cvsconf("gate", "site", "--format=json", "--logs=site", status=1)
        self.assertEqual([entry["path"] for entry in json.loads(result.stdout)["configs"]], [config])
        self.assertIn("passed over 6 bring-up configs", result.stderr)
        os.remove(self.folder / config)
        self.assertIn("found no training config", self.cvsconf("gate", "site", status=2).stderr)
