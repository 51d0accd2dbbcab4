"""--values, --set and --unset: types, which config takes which value, and that a value takes effect."""

import json
import re

from harness import CliTest

SINGLE = "mi3xx_megatron_llama-3.1-8b_single"
DISTRIBUTED = "mi3xx_megatron_llama-3.1-8b_distributed"
NEEDS_PRIMUS = "mi3xx_megatron_llama-3.1-405b_distributed"
MAXTEXT_SINGLE = "mi3xx_jaxmaxtext_llama-3.3-70b_single"
MAXTEXT = "mi3xx_jaxmaxtext_llama-3.3-70b_distributed"
FOUR = [SINGLE, DISTRIBUTED, MAXTEXT_SINGLE, MAXTEXT]
CELL = "MBS=4,GBS=128,PRECISION=FP8"
ITERATIONS = "train_params.training_iterations"
VOLUMES = "container.runtime.args.volumes"
MEGATRON_LM, PRIMUS, JAX = "rocm/megatron-lm:v25.9_gfx942", "rocm/primus:v26.5", "rocm/jax-training:maxtext-v26.4"

SITE = {
    "_comment": "our site",
    "container.env": {
        "NCCL_IB_HCA": "bnxt_re0,bnxt_re1",
        "NCCL_SOCKET_IFNAME": "eno1",
        "GLOO_SOCKET_IFNAME": "eno1",
        "NCCL_IB_GID_INDEX": 3,
        "NCCL_DEBUG": "WARN",
    },
    "megatron": {
        "container.image": PRIMUS,
        ITERATIONS: 20,
        "checkpoint.checkpoint_dir": "/mnt/shared/checkpoints",
        VOLUMES: {"<changeme>:<changeme>": "/mnt/shared:/mnt/shared"},
    },
    "jaxmaxtext": {"container.image": JAX},
    "torchtitan": {"container.image": PRIMUS},
}


class ValuesTest(CliTest):
    def values(self, values):
        return "--values", self.write("site.values", values if isinstance(values, str) else json.dumps(values))

    def copy(self, names, *changes):
        return self.cvsconf("copy", *names, "--force", "--output", "site", *changes).stdout

    def at(self, name, *paths):
        """The value at a dotted path, or at keys of which all but the first are taken whole; None if it is absent."""
        value = json.loads(self.read(f"site/{name}.json"))
        for key in [*paths[0].split("."), *paths[1:]]:
            value = value.get(key) if value else None
        return value

    def each(self, path):
        return [self.at(name, path) for name in FOUR]

    def steps(self, name):
        return [body.get("training_iterations") for body in self.at(name, "sweep.combinations").values()]

    def test_a_values_file_is_read_as_windows_saves_it(self):
        for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
            with self.subTest(encoding):
                text = '{\r\n"container.env.NOTE": "Zoë-%s"}\r\n' % encoding
                (self.folder / "site.values").write_bytes(text.encode(encoding))
                self.copy([SINGLE], "--values", "site.values")
                self.assertEqual(self.at(SINGLE, "container.env.NOTE"), f"Zoë-{encoding}")

    def test_a_broken_values_file_is_not_blamed_on_cvs(self):
        rows = [
            (b'{"a": 1,}', "site.values:1: a comma after the last item; delete the comma\n"),
            (b'\xef\xbb\xbf{"a": 1,}', "site.values:1: a comma after the last item; delete the comma\n"),
            (b'{"a": "\xe9"}', "site.values:1: the byte 0xE9 is not UTF-8; save"),
            (b"{\0\0\xd8}\0", "site.values:1: the file is saved as UTF-16; save"),
            (b"", "site.values:1: a values file must be a JSON object"),
            (b" \n", "site.values:1: a values file must be a JSON object"),
        ]
        for content, saying in rows:
            with self.subTest(content):
                (self.folder / "site.values").write_bytes(content)
                self.refused("copy", SINGLE, "--values", "site.values", saying=saying)

    def test_a_value_takes_the_type_of_its_field(self):
        rows = [
            (ITERATIONS, 20, "20"),
            ("smoke.iters", "12", 12),
            ("smoke.enabled", "False", False),
            ("verify_network_errors", False, "False"),
            ("train_params.fsdp", True, "1"),
            ("container.env.NCCL_IB_TC", 41, "41"),
            ("container.runtime.args.group_add", [44, "video"], ["44", "video"]),
            ("container.runtime.args.devices", ["/dev/kfd"], ["/dev/kfd"]),
            ("train_params.primus_cli_overrides", {"a.b": 1, "c": [2]}, {"a.b": 1, "c": [2]}),
        ]
        self.copy([SINGLE], *self.values({path: given for path, given, _ in rows}))
        for path, _, expected in rows:
            self.assertEqual(json.dumps(self.at(SINGLE, path)), json.dumps(expected), path)

    def test_nested_and_dotted_keys_merge_and_set_outranks_them(self):
        values = {"container": {"_why": 1, "env.NCCL_DEBUG": "INFO", "name": "a"}, "container.env": {"MINE": "1"}}
        self.copy([SINGLE], "--set=container.name=b", *self.values(values))
        container = self.at(SINGLE, "container")
        self.assertEqual((container["name"], "_why" in container), ("b", False))
        env = container["env"]
        self.assertEqual((env["NCCL_DEBUG"], env["MINE"], env["MASTER_ADDR"]), ("INFO", "1", "127.0.0.1"))

    def test_a_fault_is_named_with_its_line(self):
        rows = [
            ('{\n"smoke.iters": 1,\n}', "site.values:2: "),
            ("\n[]", "site.values:2: a values file must be a JSON object"),
            ("", "site.values:1: "),
            ('{"smoke": {\n"iters": "ten"}}', 'site.values:2: "smoke.iters": this value must be a number'),
            ('{\n"container": {\n"imgae": "a"}}', 'site.values:3: "container.imgae": container has no key'),
            ('{"container.imgae": "a"}', 'did you mean "container.image"'),
            ('{"smoke.iters": 1,\n"smoke": {"iters": 2}}', "line 1 sets it too"),
            ('{"container.name": {"a": 1}}', "no keys of its own"),
            ('{"container.runtime.args.devices": "/dev/kfd"}', "must be a list"),
            ('{"container.runtime.args.devices": [null]}', "must be a string"),
            ('{"": 1}', "has no key"),
        ]
        for text, reason in rows:
            with self.subTest(text):
                self.refused("copy", SINGLE, MAXTEXT, *self.values(text), saying=reason)
                self.assertEqual(self.files(), ["site.values"])
        self.refused("copy", SINGLE, "--values", "absent.json", saying="absent.json")

    def test_each_config_takes_what_it_has_a_use_for(self):
        rows = [
            ("container.env.MASTER_ADDR", "10.1.1.1", ["127.0.0.1", "10.1.1.1", None, None]),
            ("container.env.NCCL_IB_HCA", "a", [None, "a", None, "a"]),
            ("container.env.NCCL_SOCKET_IFNAME", "b", ["b", "b", None, "b"]),
            ("container.env.NCCL_MIN_NCHANNELS", "8", ["8", "8", "8", "8"]),
            ("container.env.XLA_PYTHON_CLIENT_MEM_FRACTION", "0.9", [None, None, "0.9", "0.9"]),
            ("container.env.TORCH_NCCL_HIGH_PRIORITY", "1", ["1", "1", None, None]),
            ("checkpoint.checkpoint_dir", "/c", [None, "/c", None, None]),
            (ITERATIONS, "7", ["7", "7", None, None]),
        ]
        self.copy(FOUR, *self.values({path: given for path, given, _ in rows}))
        for path, _, expected in rows:
            self.assertEqual(self.each(path), expected, path)

    def test_a_value_that_none_can_use_is_refused(self):
        address = "container.env.MASTER_ADDR"
        self.refused("copy", SINGLE, MAXTEXT_SINGLE, f"--set={address}=a", saying="keeps its own address")
        self.refused("copy", SINGLE, *self.values({address: "a"}), saying="has no use for it")
        self.refused("copy", MAXTEXT, *self.values({ITERATIONS: 5}), saying="has no use for it")
        self.refused("copy", MAXTEXT, "--set=megatron.container.image=a", saying="no config is of that suite")

    def test_one_config_says_what_it_leaves_of_a_sites_file_and_takes_any_set(self):
        output = self.copy([SINGLE], *self.values(SITE), "--set=container.env.MASTER_ADDR=10.1.1.1")
        self.assertIn("did not set container.env.NCCL_IB_HCA: only a distributed config needs it", output)
        self.assertEqual(self.at(SINGLE, "container.env.MASTER_ADDR"), "10.1.1.1")

    def test_an_image_goes_where_it_serves(self):
        names = [SINGLE, NEEDS_PRIMUS, MAXTEXT]
        rows = [(MEGATRON_LM, [SINGLE]), (PRIMUS, names[:2]), (JAX, [MAXTEXT]), ("mine/primus:1", names)]
        for image, takers in rows:
            output = self.copy(names, f"--set=container.image={image}")
            self.assertEqual([name for name in names if self.at(name, "container.image") == image], takers)
            self.assertEqual("it needs an image for primus" in output, image == MEGATRON_LM)

    def test_edit_keeps_a_config_on_the_backend_that_it_needs(self):
        self.copy([DISTRIBUTED, NEEDS_PRIMUS], "--gpu=MI325X", *self.values(SITE))
        output = self.cvsconf("edit", "site", f"--set=container.image={MEGATRON_LM}").stdout
        self.assertIn("did not set container.image", output)
        self.assertEqual([self.at(n, "container.image") for n in (DISTRIBUTED, NEEDS_PRIMUS)], [MEGATRON_LM, PRIMUS])

    def test_the_narrower_section_wins(self):
        names = {"jaxmaxtext_single": "d", "jaxmaxtext": "c", "single": "b"}
        self.copy(
            FOUR, *self.values({**{key: {"container.name": n} for key, n in names.items()}, "container.name": "a"})
        )
        self.assertEqual(self.each("container.name"), ["b", "a", "d", "c"])

    def test_one_file_fills_every_placeholder_and_can_be_applied_again(self):
        changes = [*self.values(SITE), "--cluster_file", self.cluster()]
        self.copy(["--all"], "--gpu=MI325X", *changes)
        before = {path: self.read(path) for path in self.files() if path.startswith("site/")}
        self.assertEqual([path for path, text in before.items() if "<changeme>" in text], [])
        self.cvsconf("validate", "site", "--cluster_file", "cluster.json")
        self.cvsconf("edit", "site", *changes)
        self.assertEqual({path: self.read(path) for path in before}, before)

    def test_an_index_means_the_placeholder_where_some_list_has_one_there(self):
        self.copy(FOUR)
        before = self.each(VOLUMES)
        self.copy(FOUR, f"--set={VOLUMES}[4]=/a:/a")
        self.assertEqual(self.each(VOLUMES), [before[0], [*before[1][:4], "/a:/a"], *before[2:]])

    def test_an_index_means_that_item_of_every_list_once_its_placeholder_is_filled(self):
        first = f"--set={VOLUMES}[4]=/a:/a"
        self.copy(FOUR, first)
        before = self.each(VOLUMES)
        self.copy(FOUR, first, f"--set={VOLUMES}[4]=/b:/b")
        expected = [[*items[:4], "/b:/b", *items[5:]] if len(items) >= 4 else items for items in before]
        self.assertEqual(self.each(VOLUMES), expected)

    def test_the_cluster_file_says_where_the_homes_are(self):
        names = [DISTRIBUTED, MAXTEXT, "preflight_config"]
        rows = [  # keys of the cluster file, the homes in the copies, and whether a note asks for them
            ({"home_mount_dir_name": "mnt/home"}, "/mnt/home", False),
            ({"home_mount_dir_name": "/users/"}, "/users", False),
            ({"home_mount_dir_name": "home"}, "/home", False),
            ({"home_mount_dir_name": 'a"b'}, "/home", False),
            ({}, "/home", True),
            ({"priv_key_file": "/home/ada/.ssh/id"}, "/home", False),
            ({"priv_key_file": "/etc/keys/id"}, "/home", False),
        ]
        hosts = {name: {"vpc_ip": name} for name in ("a", "b")}
        for keys, homes, asks in rows:
            with self.subTest(keys):
                cluster = {"username": "ada", "priv_key_file": "/mnt/home/ada/.ssh/id", "node_dict": hosts, **keys}
                path = self.write("cluster.json", json.dumps(cluster))
                said = self.copy(names, "--cluster_file", path, "--set=paths.data_cache_dir=/home/ada/mine")
                self.assertEqual('add "home_mount_dir_name": "mnt/home"' in said, asks)
                text = "".join(self.read(f"site/{name}.json") for name in names)
                self.assertEqual(set(re.findall(r'([^":]*)/\{user-id}', text)) - {"/tmp"}, {homes})
                self.assertEqual(self.at(DISTRIBUTED, "paths.data_cache_dir"), "/home/ada/mine")

    def test_a_sites_file_serves_any_of_its_configs(self):
        batch, address = "train_params.maxtext_config.per_device_batch_size", "container.env.MASTER_ADDR"
        site = {**SITE, ITERATIONS: 20, batch: 2, address: "node-a"}
        rows = [
            ([MAXTEXT], f"did not set {ITERATIONS}: it is a key of megatron and torchtitan only"),
            ([DISTRIBUTED], f"did not set {batch}: it is a key of jaxmaxtext only"),
            ([MAXTEXT, MAXTEXT_SINGLE], f"no config took {ITERATIONS}: "),
            ([SINGLE, MAXTEXT_SINGLE], f"no config took {address}: "),
        ]
        for names, said in rows:
            with self.subTest(names):
                self.assertIn(said, self.copy(names, *self.values(site)))
                paths = [f"site/{name}.json" for name in names]
                self.assertIn(said, self.cvsconf("edit", *paths, *self.values(site)).stdout)
                self.refused("edit", *paths, *self.values({**site, "train_params.stpes": 1}), saying="has no key")
        self.assertIsNone(self.at(MAXTEXT, ITERATIONS))
        self.refused("copy", MAXTEXT, f"--set={ITERATIONS}=20", saying="has no key")

    def test_unset_and_null_remove_keys_and_items(self):
        removed = self.values({"checkpoint.checkpoint_dir": None, VOLUMES: {"<changeme>:<changeme>": None}})
        devices = "container.runtime.args.devices"
        self.copy([DISTRIBUTED], *removed, f"--unset={devices}[0]", f"--unset={devices}.1", "--unset=smoke")
        self.assertEqual(self.at(DISTRIBUTED, devices), ["/dev/infiniband/rdma_cm"])
        self.assertEqual([self.at(DISTRIBUTED, path) for path in ("smoke", "checkpoint.checkpoint_dir")], [None, None])
        self.assertNotIn("<changeme>:<changeme>", self.at(DISTRIBUTED, VOLUMES))
        self.refused("copy", SINGLE, "--unset=smoke.itres", saying='did you mean "smoke.iters"')
        self.refused("copy", SINGLE, "--unset=container.env.NCCL_IB_TC", saying='has no key "NCCL_IB_TC"')
        self.refused("copy", SINGLE, f"--unset={devices}[2]", saying="no such item")

    def test_the_bodies_follow_unless_a_cell_is_named(self):
        self.assertIn("also set training_iterations in the bodies", self.copy([SINGLE], f"--set={ITERATIONS}=50"))
        self.assertEqual(set(self.steps(SINGLE)), {"50"})
        self.copy([DISTRIBUTED], f"--set=sweep.combinations.{CELL}.training_iterations=5", f"--set={ITERATIONS}=50")
        self.assertEqual(self.steps(DISTRIBUTED), ["5", "50"])
        self.assertIn("also removed training_iterations", self.copy([SINGLE], f"--unset={ITERATIONS}"))
        self.assertEqual(set(self.steps(SINGLE)), {None})

    def test_maxtexts_bodies_follow_too(self):
        cell = "BS=3,PRECISION=BF16,SL=8192"
        self.copy([MAXTEXT], "--gpu=MI325X", f"--set=sweeps.{cell}.steps=9", f"--set=sweeps.{cell}.adam_b1=0.5")
        settings = "train_params.maxtext_config"
        self.cvsconf("edit", "site", f"--set={settings}.steps=40", f"--unset={settings}.adam_b1")
        self.assertEqual(self.at(MAXTEXT, "sweeps", cell), {"steps": 40})

    def test_what_still_overrules_a_value_is_named(self):
        overrides = "train_params.primus_cli_overrides"
        rows = [
            (SINGLE, ["train_params.global_batch_size=64"], "--add-cell"),
            (SINGLE, ["train_params.precision=FP8"], "--add-cell"),
            (MAXTEXT, ["train_params.maxtext_config.per_device_batch_size=2"], "--add-cell"),
            (MAXTEXT, ["train_params.maxtext_config.quantization=fp8"], "--add-cell"),
            (
                SINGLE,
                [f"container.image={PRIMUS}", f"{overrides}=--train_iters 9", f"{ITERATIONS}=50"],
                f"by {overrides}",
            ),
            (
                SINGLE,
                [f"container.image={PRIMUS}", f"{overrides}=--use_torch_fsdp2 true", "train_params.fsdp=0"],
                f"by {overrides}",
            ),
            (
                "mi3xx_megatron_deepseek-v2-lite_single",
                [f"container.image={MEGATRON_LM}", "container.env.SEQ_LEN=2048", "train_params.sequence_length=1024"],
                "by container.env.SEQ_LEN",
            ),
        ]
        for name, sets, said in rows:
            with self.subTest(sets[-1]):
                self.assertIn(said, self.copy([name], *(f"--set={text}" for text in sets)))
        self.assertNotIn("overruled", self.copy([SINGLE], f"--set=container.image={PRIMUS}", f"--set={ITERATIONS}=50"))

    def test_the_cluster_file_gives_the_address_unless_one_is_given(self):
        cluster = json.loads(self.read(self.cluster()))
        cluster["node_dict"] = {"node-a": {"vpc_ip": "10.7.0.1"}, "node-b": {"vpc_ip": "10.7.0.2"}}
        flag = "--cluster_file=" + self.write("cluster.json", json.dumps(cluster))
        self.copy(["--all"], "--gpu=MI325X", flag)
        self.assertEqual(self.each("container.env.MASTER_ADDR"), ["127.0.0.1", "10.7.0.1", None, None])
        self.copy([DISTRIBUTED], flag, *self.values({"container.env.MASTER_ADDR": "head"}))
        self.assertEqual(self.at(DISTRIBUTED, "container.env.MASTER_ADDR"), "head")

    def test_thousands_of_values(self):
        variables = {f"SITE_{number}": str(number) for number in range(5000)}
        self.copy([SINGLE], *self.values({"container.env": variables}))
        self.assertLessEqual(variables.items(), self.at(SINGLE, "container.env").items())
