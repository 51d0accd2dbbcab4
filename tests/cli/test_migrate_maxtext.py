"""`migrate` on MaxText configs: today's CVS must start the jobs that August's did."""

import json
import random
import re
import shlex
import shutil

from harness import CliTest
from test_migrate import leaves, losses, read_account

DRIVER = "/usr/lib/x86_64-linux-gnu/libibverbs/libbnxt_re-rdmav34.so"
GATED = ("tflops_per_sec_per_gpu", "tokens_per_sec_per_gpu", "final_loss", "loss_decreased")
PER_NODE = ("NNODES", "NODE_RANK", "JAX_PROCESS_INDEX", "JAX_COORDINATOR_IP")


def sweep(name, **overrides):
    return {"name": name, "maxtext_overrides": overrides}


def august(**training):
    return {
        "schema_version": 1,
        "framework": "jaxmaxtext",
        "gpu_arch": "mi325x",
        "threshold_json": "mi325x_threshold.json",
        "paths": {
            "shared_fs": "/data/{user-id}",
            "models_dir": "{shared_fs}/models",
            "log_dir": "{shared_fs}/logs",
            "hf_token_file": "{shared_fs}/token",
        },
        "model": {"id": "small-llama", "remote": 0},
        "container": {
            "name": "trainer",
            "image": "rocm/jax-training:maxtext-v26.4",
            "runtime": {
                "name": "docker",
                "args": {
                    "network": "host",
                    "ipc": "host",
                    "privileged": True,
                    "volumes": ["/data:/data", "/dev/infiniband:/dev/infiniband"],
                },
            },
        },
        "training": {
            "steps": 40,
            "maxtext_config": {
                "base_config": "base.yml",
                "model_name": "llama3.1-8b",
                "hardware": "gpu",
                "dataset_type": "synthetic",
                "per_device_batch_size": 1,
                "max_target_length": 4096,
                "quantization": "",
            },
            "tokenizer": {"hf_model_id": "org/llama", "tokenizer_path": "{paths.models_dir}/llama"},
            "nccl": {"ib_hca": "rdma0,rdma1", "socket_ifname": "eth0", "gloo_socket_ifname": "eth0"},
            "sweeps": [sweep("plain", per_device_batch_size=2), sweep("fast", quantization="nanoo_fp8")],
            **training,
        },
    }


def limits(index):
    return {f"training.{metric}": {"kind": "min", "value": 1 / (index + 1)} for metric in GATED}


def old_jobs(config):
    """MaxText's settings and the threshold cell, for each job in order."""
    training = config["training"]
    sweeps = {entry["name"]: entry.get("maxtext_overrides", {}) for entry in training["sweeps"]} or {"default": {}}
    names = [name for name in training.get("enabled_sweep_list") or sweeps if name in sweeps]
    forced = {
        "steps": training.get("steps", 30),
        "enable_checkpointing": training.get("enable_checkpointing", False),
        "tokenizer_path": training["tokenizer"]["tokenizer_path"],
    }
    return [({**training["maxtext_config"], **sweeps[name], **forced}, name) for name in names]


def new_jobs(config):
    fp8 = "fp8" if config["gpu_name"].lower().startswith("mi35") else "nanoo_fp8"
    sweeps = config.get("sweeps") or {"default": {}}
    jobs = []
    for key in config.get("runs") or sweeps:
        settings = dict(config["train_params"]["maxtext_config"])
        for name, _, text in (part.partition("=") for part in key.split(",")):
            if name == "PRECISION":
                settings["quantization"] = {"BF16": "", "FP8": fp8}[text]
            elif text:
                settings[{"BS": "per_device_batch_size", "SL": "max_target_length"}[name]] = int(text)
        jobs.append(({**settings, **sweeps[key]}, key))
    return jobs


def old_variables(config):
    training = config["training"]
    env = {name: text for name, text in training.get("env_vars", {}).items() if name not in PER_NODE}
    if training.get("xla_flags"):
        env.pop("XLA_FLAGS", None)
    if not training.get("distributed", True):
        env.pop("NCCL_IB_HCA", None)
        env.update(NCCL_IB_DISABLE="1", NCCL_SHM_DISABLE="0", NCCL_P2P_DISABLE="0", JAX_COORDINATOR_PORT="12346")
        return env
    for key in ("ib_hca", "socket_ifname", "gloo_socket_ifname"):
        if training["nccl"].get(key):
            env[key.upper() if key.startswith("gloo") else f"NCCL_{key.upper()}"] = training["nccl"][key]
    jax = training.get("jax_distributed", {})
    env["JAX_COORDINATOR_PORT"] = jax.get("coordinator_port", "12346")
    for key, default in (("initialization_timeout_seconds", "1800"), ("heartbeat_timeout_seconds", "900")):
        env[f"JAX_DISTRIBUTED_{key.upper()}"] = jax.get(key, default)
    return env


def random_config(rng):
    def some(**choices):
        return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.5}

    def settings():
        return some(
            per_device_batch_size=[1, 2, 0.5],
            max_target_length=[2048, 4096],
            quantization=["", "fp8", "nanoo_fp8", "int8"],
            dtype=["bfloat16", "float32"],
            remat_policy=["full", "minimal"],
            steps=[77],
            enable_checkpointing=[True],
            tokenizer_path=["/elsewhere"],
        )

    sweeps = [sweep(f"NNODES=2,TRY={index}", **settings()) for index in range(rng.randrange(5))]
    names = [entry["name"] for entry in sweeps]
    config = august(
        sweeps=sweeps,
        enabled_sweep_list=rng.sample(names, rng.randint(0, len(names))),
        env_vars=some(
            NNODES=["auto"],
            NCCL_IB_HCA=["rdma7"],
            NCCL_IB_DISABLE=["0"],
            NCCL_SOCKET_IFNAME=["eth7"],
            JAX_COORDINATOR_PORT=["999"],
            XLA_FLAGS=["--xla_gpu_autotune_level=4 --xla_gpu_enable_cublaslt=true"],
            GREETING=["a b", "$HOME", "a;b", ""],
        ),
        jax_distributed=some(
            coordinator_ip=["auto", "node7"], coordinator_port=["2000"], heartbeat_timeout_seconds=["5"]
        ),
        **some(
            distributed=[True, False],
            enable_checkpointing=[True, False],
            gpus_per_node=[4],
            verify_dmesg=[False],
            xla_flags=[{}, {"xla_gpu_autotune_level": "0"}],
            error_patterns=[{"hang": r"stuck for \d+ s"}],
            loss_curve=[{"milestone_steps": [5, 15]}],
            nic_type=["thor2", "none"],
            site_note=["rack 4"],
        ),
    )
    config["gpu_arch"] = rng.choice(["mi300x", "MI355X"])
    config["training"]["maxtext_config"].update(settings())
    config["training"]["nccl"].update(some(socket_ifname=[""], ib_tc=["96"], ib_hca_list=["rdma5"]))
    if rng.random() < 0.3:
        del config["training"]["steps"]
    return config


class MaxTextMigration(CliTest):
    def migrate(self, config):
        """The new config; self.limits and self.said hold its thresholds and the report."""
        names = [entry["name"] for entry in config["training"]["sweeps"]] or ["default"]
        self.old_limits = {name: limits(index) for index, name in enumerate(names)}
        self.write("old/llama.json", json.dumps(config, indent=2))
        self.write("old/mi325x_threshold.json", json.dumps(self.old_limits))
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        self.said = self.cvsconf("migrate", "old/llama.json", "--output", "new").stdout
        new = json.loads(self.read(re.search(r"wrote (.+)", self.said)[1]))
        self.limits = json.loads(self.read("new/" + new["threshold_json"]))
        return new

    def test_a_working_config_validates(self):
        for distributed in (True, False):
            new = self.migrate(august(distributed=distributed))
            self.assertEqual(list(new["sweeps"]), ["BS=2,PRECISION=BF16,SL=4096", "BS=1,PRECISION=FP8,SL=4096"])
            self.assertEqual(new["smoke"]["steps"], 10)
            self.assertEqual([found for found in self.findings("new") if found["severity"] == "error"], [])
            suite = self.json("show", re.search(r"wrote (.+)", self.said)[1])["suite"]
            self.assertEqual(suite, "jaxmaxtext_distributed" if distributed else "jaxmaxtext_single")

    def test_the_jobs_stay_the_same(self):
        for seed in range(80):
            with self.subTest(seed=seed):
                old = random_config(random.Random(seed))
                new = self.migrate(old)
                self.assertEqual(
                    [(settings, self.limits[key]) for settings, key in new_jobs(new)],
                    [(settings, self.old_limits[name]) for settings, name in old_jobs(old)],
                )
                env = {name: shlex.split("=" + text) for name, text in new["container"]["env"].items()}
                self.assertEqual(env, {name: ["=" + text] for name, text in old_variables(old).items()})
                self.assertEqual(new["train_params"].get("xla_flags") or {}, old["training"].get("xla_flags", {}))
                for key in ("gpus_per_node", "error_patterns", "loss_curve"):
                    self.assertEqual(new.get(key), old["training"].get(key))

    def test_every_old_value_is_accounted_for(self):
        reworded = re.compile(r"gpu_arch|threshold_json|GREETING|XLA_FLAGS|enabled_sweep_list")
        for seed in range(100, 180):
            with self.subTest(seed=seed):
                config = random_config(random.Random(seed))
                new = dict(leaves(self.migrate(config)))
                new.update((f"(thresholds) {path}", value) for path, value in leaves(self.limits))
                old = dict(leaves(config))
                old.update((f"(thresholds) {path}", value) for path, value in leaves(self.old_limits))
                moved, dropped = read_account(self, self.said, old)
                for path, value in old.items():
                    place = moved.get(path)
                    if path in dropped:
                        self.assertEqual("no such key" in dropped[path], path == "training.site_note", path)
                    elif place is None:
                        self.assertIn(value, new.values())
                    elif reworded.search(path):
                        self.assertIn(place, new)
                    elif re.fullmatch(r"sweeps\.[^.]+", place):  # it went into the key
                        self.assertTrue(any(key.startswith(place) for key in new), place)
                    else:
                        self.assertEqual(new[place], value, path)

    def test_a_jax_config_gets_the_nearest_template(self):
        old = {"config": {"coordinator_ip": "node1"}, "model_params": {"multi_node": {"llama3.1-405b": {}}}}
        path = self.write("jax.json", json.dumps(old))
        self.refused("migrate", path, "-o", "new", saying="cvsconf copy mi3xx_jaxmaxtext_llama-3.1-405b_distributed")

    def test_a_block_of_the_wrong_type_is_refused(self):
        for key in ("sweeps", "env_vars", "maxtext_config", "enabled_sweep_list", "train_script_paths"):
            path = self.write("bad.json", json.dumps(august(**{key: 7})))
            self.refused("migrate", path, "-o", "new", saying=f"training.{key} is not a")

    def test_keys_that_today_has_too_are_kept(self):
        new = self.migrate(august(smoke={"enabled": False}, maxtext_branch="topic"))
        self.assertEqual(new["smoke"], {"enabled": False, "steps": 10})
        self.assertEqual(new["train_params"]["maxtext_branch"], "topic")

    def test_missing_adapters_are_left_to_fill_in(self):
        self.assertIn("<changeme>", self.migrate(august(nccl={}))["container"]["env"]["NCCL_IB_HCA"])

    def test_the_checkpoint_test_follows_its_sweep(self):
        new = self.migrate(august(checkpoint_resume={"enabled": True, "sweep": "fast"}))
        self.assertEqual(new["checkpoint_resume"], {"enabled": True, "sweep": "BS=1,PRECISION=FP8,SL=4096"})

    def test_an_enabled_name_without_a_sweep_is_dropped(self):
        new = self.migrate(august(enabled_sweep_list=["gone", "fast"]))
        self.assertEqual(new["runs"], ["BS=1,PRECISION=FP8,SL=4096"])
        self.assertIn("training.enabled_sweep_list[0]", losses(self.said))

    def test_limits_without_a_sweep_and_a_sweep_without_limits_are_named_first(self):
        self.migrate(august())
        self.replace("old/mi325x_threshold.json", '"fast"', '"quick"')
        named = losses(self.cvsconf("migrate", "old/llama.json", "-o", "other").stdout)
        self.assertRegex(named, r'cell "BS=1,PRECISION=FP8,SL=4096" has no limits.*\n +\(thresholds\) quick: no sweep')

    def test_switches_keep_the_meaning_that_the_old_loader_gave_them(self):
        new = self.migrate(august(enable_checkpointing="False", distributed="no"))
        self.assertIs(new["train_params"]["maxtext_config"]["enable_checkpointing"], False)
        self.assertNotIn("NCCL_IB_HCA", new["container"]["env"])
        path = self.write("old/jaxmaxtext_single.json", json.dumps(august()))
        self.assertIn("_distributed.json", self.cvsconf("migrate", path, "-o", "other").stdout)

    def test_the_single_script_is_tried_last(self):
        new = self.migrate(august(train_script_paths=["/a.py"], train_script="/b.py"))
        self.assertEqual(new["train_params"]["train_script_paths"], ["/a.py", "/b.py"])

    def test_a_copied_driver_is_mounted_in_its_place(self):
        for nic_type, mounted in (("Thor2", f"{DRIVER}:ro"), ("ainic", f"{DRIVER}.host")):
            old = august(
                nic_type=nic_type, rdma_lib={"container_mount_file": f"{DRIVER}.host", "container_dest_file": DRIVER}
            )
            old["container"]["runtime"]["args"]["volumes"].append(f"/opt/bnxt.so:{DRIVER}.host")
            self.assertEqual(
                self.migrate(old)["container"]["runtime"]["args"]["volumes"][-1], f"/opt/bnxt.so:{mounted}"
            )
