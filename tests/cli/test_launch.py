"""The launch plan in `show`, `copy --nodes` and `validate --host`."""

import json
import shlex
import subprocess

from harness import CliTest

SOLID, SHADED, EMPTY = "\u2588", "\u2592", "\u00b7"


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

    def test_node_counts_are_given_when_none_is(self):
        path = self.fixture("megatron-distributed")
        self.assertIn("1 or 2 nodes", self.cvsconf("validate", path).stdout)
        self.assertIn("It runs on 1 or 2 nodes.", self.cvsconf("show", path).stdout)

    def test_a_launch_error_does_not_hide_the_plan(self):
        result = self.cvsconf("show", self.fixture("megatron-distributed"), "--nodes", 4, status=1)
        self.assertIn("NNODES=4", result.stdout)
        self.assertIn("[batch-split]", result.stderr)

    def test_memory_has_a_bar_only_on_a_terminal(self):
        path = self.fixture()
        figures = "at least 96 GiB, estimate 164 GiB, of 256 GiB per GPU"
        piped = self.cvsconf("show", path).stdout
        self.assertIn(figures, piped)
        self.assertTrue(piped.isascii())
        self.assertIn(f"{SOLID * 7}{SHADED * 6}{EMPTY * 7} {figures}", self.screen(120, "show", path))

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

    def test_the_container_defaults(self):
        self.assertRegex(
            self.json("show", self.fixture())["container_command"],
            " --network host --ipc host --ulimit memlock=-1 --privileged rocm/megatron-lm:v25.9 sleep infinity$",
        )


class CopyForNodes(CliTest):
    LLAMA_8B = "mi3xx_megatron_llama-3.1-8b_distributed.json"
    LLAMA_405B = "mi3xx_megatron_llama-3.1-405b_distributed.json"

    def test_batches_are_raised_in_every_file(self):
        output = self.cvsconf("copy", self.LLAMA_8B, "--nodes", 3).stdout
        self.assertIn("raised smoke.global_batch_size from 16 to 24", output)
        self.assertIn(f"cvsconf validate --strict {self.LLAMA_8B} --nodes 3", output)
        self.assertEqual(len(self.files()), 3)
        for path in self.files():
            self.assertIn("MBS=4,GBS=192,PRECISION=BF16", self.read(path))
            self.assertNotIn("GBS=128", self.read(path))

    def test_batches_that_divide_stay(self):
        self.assertNotIn("raised", self.cvsconf("copy", self.LLAMA_8B, "--nodes", 2).stdout)

    def test_a_single_template_names_its_twin(self):
        self.refused("copy", self.LLAMA_8B.replace("distributed", "single"), "--nodes", 2, saying=self.LLAMA_8B)
        self.assertEqual(self.files(), [])

    def test_a_refusal_gives_its_reason(self):
        self.refused("copy", self.LLAMA_405B, "--nodes", 6, saying="48 GPUs do not divide")
        self.refused("copy", self.LLAMA_405B, "--nodes", 4, "--gpu", "MI300X", saying="MI300X's memory")
        self.assertEqual(self.files(), [])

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
