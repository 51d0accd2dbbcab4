"""The findings that come from comparing the configs of one call."""

import json

from harness import CliTest


class AcrossTest(CliTest):
    def config(self, path, base="megatron-distributed", params=(), env=(), log_dir=None, **root):
        source = self.fixture(base, into=path.rpartition("/")[0] or ".")
        document = {**json.loads(self.read(source)), **root}
        (self.folder / source).unlink()
        document["train_params"].update(params)
        document["container"]["env"].update(env)
        if log_dir:
            document["paths"]["log_dir"] = log_dir
        return self.write(path, json.dumps(document, indent=2))

    def found(self, rule, *arguments, **options):
        findings = self.findings(*arguments, **options)
        return [(item["file"], item["severity"], item["pointer"]) for item in findings if item["rule"] == rule]

    def test_two_models_in_one_log(self):
        other = {"model_name": "llama3_70B"}
        first, second = self.config("a.json"), self.config("b.json", params=other)
        self.assertEqual(self.found("shared-log", "."), [(second, "warning", "/paths/log_dir")])
        self.assertEqual(self.found("shared-log", second, f"./{first}")[0][0], f"./{first}")
        self.assertEqual(self.found("shared-log", second, second), [])
        for name in ("text", "github", "sarif"):
            self.assertIn("trains another model", self.cvsconf("validate", ".", "--format", name).stdout)
        self.assertEqual(self.found("shared-log", ".", "--ignore", "shared-log"), [])
        self.cvsconf("validate", ".", "--strict", status=1)
        self.config(second, params=other, _cvsconf_ignore=["shared-log"])
        self.assertEqual(self.found("shared-log", "."), [])

    def test_logs_in_the_scripts_dir_of_another_config(self):
        scripts = json.loads(self.read(self.config("a.json")))["paths"]["scripts_dir"]
        for log_dir, deleted in ((scripts, True), (f"{scripts}//logs/", True), (f"{scripts}-logs", False)):
            with self.subTest(log_dir):
                path = self.config("b.json", log_dir=log_dir)
                self.cvsconf("edit", path, "--set=paths.scripts_dir=/home/tester/other-scripts")
                self.assertEqual(self.found("scripts-dir", "."), [(path, "warning", "/paths/log_dir")] * deleted)

    def test_one_model_another_log_or_another_folder(self):
        other = {"model_name": "llama3_70B"}
        self.config("a.json")
        self.config("b.json")
        self.config("c.json", params=other, log_dir="/home/tester/other")
        self.config("elsewhere/d.json", params=other)
        self.assertEqual(self.found("shared-log", "."), [])

    def test_fix_compares_the_configs_as_they_are_once_fixed(self):
        first = self.config("a.json")
        self.config("b.json", params={"model_name": "llama3_70B"})
        self.write(first, self.read(first).replace("MBS=", "mbs="))
        fixed = self.findings(".", "--fix")
        self.assertIn("/MBS_", next(item["note"] for item in fixed if item["rule"] == "shared-log"))
        self.assertEqual(fixed, self.findings("."))

    def test_reports_too_large_to_keep_are_the_same(self):
        paths = [self.config(f"{n}.json", _padding=["x" * 60000] * 100, surplus=1) for n in range(4)]
        self.assertEqual(self.findings("."), [item for path in paths for item in self.findings(path)])
        self.assertEqual(len(self.found("unknown-key", ".")), 4)

    def outliers(self, indexes):
        paths = [self.config(f"{n}.json", env={"NCCL_IB_GID_INDEX": index}) for n, index in enumerate(indexes)]
        self.assertEqual([file["path"] for file in self.json("validate", *paths, "--strict")["files"]], paths)
        return self.found("network-outlier", *paths)

    def test_the_one_that_differs_gets_a_note_wherever_it_stands(self):
        for indexes in ("133", "313", "331", "33313"):
            expected = (f"{indexes.index('1')}.json", "note", "/container/env/NCCL_IB_GID_INDEX")
            self.assertEqual(self.outliers(indexes), [expected], indexes)

    def test_no_note_unless_all_the_others_agree(self):
        for indexes in ("13", "333", "123", "1331", "1332", "3312"):
            self.assertEqual(self.outliers(indexes), [], indexes)

    def test_the_nodes_belong_to_the_distributed_configs(self):
        single = self.fixture(into="a")
        distributed = self.fixture("megatron-distributed", into="b")
        cluster = ("--cluster_file", self.cluster())
        self.assertEqual(self.found("single-on-cluster", "a", *cluster, status=1), [(single, "error", "")])
        for paths in (["."], ["a", "b"], [single, distributed], [distributed, single]):
            self.assertEqual(self.found("single-on-cluster", *paths, *cluster, "--strict"), [(single, "note", "")])


RDMA = "preflight.connectivity_check.rdma"


class SiteTest(CliTest):
    """A site whose suites agree, each in a folder of its own."""

    def site(self, root="site", devices="bnxt_re0,bnxt_re1", gid="3"):
        paths = {name: self.fixture(name, f"{root}/{name}") for name in ("ibperf", "platform", "preflight", "rccl")}
        for n in range(3):
            paths["training"] = self.fixture("megatron-distributed", f"{root}/training/{n}")
            self.change(paths["training"], "container.env.NCCL_IB_HCA", devices)
            self.change(paths["training"], "container.env.NCCL_IB_GID_INDEX", gid)
            self.change(paths["training"], "container.env.NCCL_SOCKET_IFNAME", "eno1")
        self.change(paths["preflight"], f"{RDMA}.interfaces", devices.split(","))
        self.change(paths["preflight"], f"{RDMA}.gid_index", gid)
        self.change(paths["ibperf"], "ibperf.gid_index", gid)
        return paths

    def change(self, path, dotted, value):
        document = block = json.loads(self.read(path))
        *parents, key = dotted.split(".")
        for parent in parents:
            block = block[parent]
        block[key] = value
        self.write(path, json.dumps(document, indent=2))

    def mismatches(self, *arguments):
        return [item for item in self.findings(*arguments, status=(0, 1)) if item["rule"] == "site-mismatch"]

    def test_one_disagreement_is_one_finding_that_names_both_files(self):
        for suite, key, value, at, other in (
            ("ibperf", "ibperf.gid_index", 1, "ibperf", "preflight"),
            ("preflight", f"{RDMA}.gid_index", "1", "preflight", "ibperf"),
            ("training", "container.env.NCCL_IB_GID_INDEX", "1", "training", "ibperf"),
            ("preflight", f"{RDMA}.interfaces", ["bnxt_re0"], "training", "preflight"),
            ("rccl", "rccl.mpi_params.net_dev_list", "bnxt_re0:1,bnxt_re7:1", "rccl", "preflight"),
            ("rccl", "rccl.mpi_params.net_dev_list", "eno1,rdma0:1", "rccl", "preflight"),
            ("rccl", "rccl.mpi_params.mpi_oob_port", "eth0", "rccl", "training"),
            ("platform", "host.gpu_count", 4, "platform", "preflight"),
            ("platform", "host.rocm_version", r"7\.1", "preflight", "platform"),
        ):
            with self.subTest(key):
                self.change(self.site()[suite], key, value)
                (found,) = self.mismatches("site")
                self.assertEqual((found["file"].split("/")[1], found["severity"]), (at, "note"))
                self.assertIn(f" in site/{other}/", found["message"])
                (found,) = self.mismatches("site", "--cluster_file", self.cluster())
                self.assertEqual(found["severity"], "warning")
                self.assertEqual(self.mismatches("site", "--ignore", "site-mismatch"), [])

    def test_what_is_no_disagreement(self):
        for suite, key, value in (
            ("ibperf", "ibperf.gid_index", "auto"),
            ("ibperf", "ibperf.gid_index", 3),
            ("training", "container.env.NCCL_IB_GID_INDEX", "-1"),
            ("training", "container.env.NCCL_IB_HCA", "bnxt_re"),
            ("training", "container.env.NCCL_IB_HCA", "=bnxt_re1:1"),
            ("training", "container.env.NCCL_IB_HCA", "^mlx5_0"),
            ("rccl", "rccl.mpi_params.mpi_oob_port", "bond0"),
            ("rccl", "rccl.mpi_params.net_dev_list", "eno1"),
            ("rccl", "rccl.mpi_params.net_dev_list", "bnxt_re0:1,eno1"),
            ("rccl", "rccl.mpi_params.no_of_nodes", 1),
            ("platform", "host.rocm_version", r"version: 7\.[01]"),
        ):
            with self.subTest(key, value=value):
                self.change(self.site()[suite], key, value)
                self.assertEqual(self.mismatches("site"), [])

    def test_more_ranks_than_gpus(self):
        platform, rccl = self.fixture("platform"), self.fixture("rccl")
        self.change(platform, "host.gpu_count", "4")
        (found,) = self.mismatches(".")
        self.assertEqual((found["file"], found["pointer"]), (rccl, "/rccl/mpi_params/no_of_local_ranks"))

    def test_a_fault_with_a_finding_of_its_own_gets_no_second(self):
        for suite, key, value in (
            ("ibperf", "ibperf.gid_index", 999),
            ("rccl", "rccl.mpi_params.no_of_local_ranks", 16),
        ):
            with self.subTest(key):
                self.change(self.site()[suite], key, value)
                self.assertEqual(self.mismatches("site"), [])

    def test_ranks_that_fit_one_of_two_gpu_counts(self):
        platform, preflight, _ = [self.fixture(name) for name in ("platform", "preflight", "rccl")]
        self.change(preflight, f"{RDMA}.interfaces", ["bnxt_re0"])
        self.change(platform, "host.gpu_count", "4")
        (found,) = self.mismatches(".")
        self.assertIn("the number of GPUs in a node", found["message"])

    def test_references_for_another_makers_cards(self):
        self.site(devices="mlx5_0,mlx5_1")
        (found,) = self.mismatches("site")
        self.assertEqual(found["pointer"], "/rccl/cvs_params/nic_model")
        self.assertIn('"connectx"', found["help"])

    def test_two_clusters_in_two_folders_are_not_compared(self):
        self.site("a")
        paths = self.site("b", devices="bnxt_re4,bnxt_re5", gid="1")
        self.assertEqual(self.mismatches("."), [])
        self.change(paths["ibperf"], "ibperf.gid_index", "3")
        self.assertEqual([item["file"] for item in self.mismatches(self.folder / "a", "b")], [paths["ibperf"]])

    def test_training_configs_alone_are_left_to_the_outlier_rule(self):
        paths = self.site()
        self.change(paths["training"], "container.env.NCCL_IB_GID_INDEX", "1")
        self.assertEqual(self.mismatches("site/training", paths["platform"]), [])
