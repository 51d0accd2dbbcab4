"""The launch plan in `show`, `copy --nodes` and `validate --host`."""

import json
import shlex
import subprocess

from harness import CliTest


class LaunchTest(CliTest):
    def edited(self, base, edit):
        path = self.fixture(base)
        config = json.loads(self.read(path))
        edit(config)
        return self.write(path, json.dumps(config))


class Show(LaunchTest):
    def test_jobs(self):
        sizes = {"tensor_parallelism": "2", "pipeline_parallelism": "4"}
        path = self.edited("megatron-distributed", lambda config: config["train_params"].update(sizes))
        rows = [" ".join(line.split()) for line in self.cvsconf("show", path, "--nodes", 8).stdout.splitlines()]
        self.assertIn("job MBS GBS precision steps TP PP DP EP accumulation tokens/step", rows)
        self.assertIn("MBS=2,GBS=128,PRECISION=BF16 2 128 BF16 20 2 4 8 1 8 1048576", rows)
        self.assertIn("smoke test 1 16 BF16 10 2 4 8 1 2 131072", rows)
        self.assertIn("trains Llama 3 8B, on sequences of 8192 tokens", rows)

    def test_the_container_command_survives_a_shell(self):
        def edit(config):
            config["container"]["env"]["FLAGS"] = "'--a $b; *'"
            args = config["container"]["runtime"]["args"]
            args["volumes"] += ["'/my data:/data'", "/dev/shm:/dev/shm"]
            args.update(ulimit=["stack=1"], group_add=["render"], security_opt=["label=disable"], cap_add=["NET_RAW"])
            args.update(devices=["/dev/fuse"], network="bridge", ipc="private", privileged=False)

        path = self.edited("megatron-single", edit)
        expected = shlex.split(
            """docker run -d --name llama -v /home/tester/.ssh:/host_ssh
            -v /home/tester:/home/tester -v '/my data:/data' -v /dev/shm:/dev/shm -e GPUS=8 -e MULTINODE=true
            -e NCCL_SOCKET_IFNAME=eth0 -e GLOO_SOCKET_IFNAME=eth0 -e NCCL_IB_GID_INDEX=3 -e NCCL_DEBUG=WARN
            -e 'FLAGS=--a $b; *' -e NNODES=1
            --device /dev/kfd --device /dev/dri --device /dev/infiniband --device /dev/fuse
            --cap-add SYS_PTRACE --cap-add IPC_LOCK --cap-add SYS_ADMIN --cap-add NET_RAW
            --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt label=disable
            --group-add video --group-add render --network bridge --ipc private --ulimit memlock=-1 --ulimit stack=1
            rocm/megatron-lm:v25.9 sleep infinity"""
        )
        text = self.cvsconf("show", path).stdout
        for command in (
            text[text.index("docker run") : text.rindex("To run on")],
            self.json("show", path)["container_command"],
        ):
            # printf gets the words, so nothing is started.
            words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], cwd=self.folder, text=True)
            self.assertEqual(words.splitlines(), expected)


class CopyForNodes(CliTest):
    LLAMA_8B = "mi3xx_megatron_llama-3.1-8b_distributed.json"
    LLAMA_405B = "mi3xx_megatron_llama-3.1-405b_distributed.json"

    def test_batches_that_divide_stay(self):
        self.assertNotIn("raised", self.cvsconf("copy", self.LLAMA_8B, "--nodes", 2).stdout)

    def test_the_smaller_gpu_is_noted_where_it_is_too_small(self):
        note = "but not in an MI300X's"
        self.assertIn(note, self.cvsconf("copy", self.LLAMA_405B, "--nodes", 4).stdout)
        self.assertNotIn(note, self.cvsconf("copy", self.LLAMA_405B, "--nodes", 8, "--force").stdout)


class Host(LaunchTest):
    def test_the_token_must_exist_and_is_never_shown(self):
        def edit(config):
            config["paths"]["hf_token_file"] = str(self.folder / "token")
            config["container"]["runtime"]["args"]["volumes"].append(f"{self.folder}:{self.folder}")
            config["container"]["env"].update(NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")

        path = self.edited("megatron-single", edit)
        self.assertEqual(self.findings(path), [])
        self.assertEqual([finding["rule"] for finding in self.findings(path, "--host", status=1)], ["host-token"])
        self.write("token", "made-up-token")
        result = self.cvsconf("validate", path, "--host", "--strict")
        self.assertNotIn("made-up-token", result.stdout + result.stderr)

    def test_the_devices_of_bring_up_configs_are_looked_for(self):
        rows = [  # the template, a key, and its values that this machine has and lacks
            ("host_config", "host.nic_link_interfaces", "lo", "lo,absent0"),
            ("preflight_config", "preflight.connectivity_check.rdma.interfaces", None, "absent0"),
            ("preflight_config", "preflight.node_smoke.nccl_socket_ifname", "^absent0", "absent0"),
            ("preflight_config", "preflight.node_smoke.gloo_socket_ifname", "lo", "l"),
            ("preflight_config", "preflight.node_smoke.nccl_ib_hca", "^absent0", "absent0:1"),
            ("rccl_config", "rccl.mpi_params.mpi_oob_port", "192.0.2.0/24", "absent0"),
            ("rccl_config", "rccl.mpi_params.net_dev_list", "all", "absent0:1"),
            ("rccl_config", "rccl.mpi_params.net_dev_list", "lo", "absent0"),
        ]

        def is_missed(template, key, value, *flags):
            self.cvsconf("copy", template, "--force", "-o", "c.json", f"--set={key}={value}")
            found = self.findings("c.json", *flags, status=1)
            return any(each["rule"] == "host-device" and key.split(".")[-1] in each["pointer"] for each in found)

        for template, key, present, absent in rows:
            with self.subTest(key=key, absent=absent):
                self.assertTrue(is_missed(template, key, absent, "--host"))
                self.assertFalse(is_missed(template, key, absent))
                self.assertFalse(present and is_missed(template, key, present, "--host"))
