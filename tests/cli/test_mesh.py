"""The `mesh` command, and the rank groups in Megatron's `show`."""

import json
import re

from harness import TESTS, CliTest

EXPERTS = ("mesh", "expert=4,tensor=2", "--group", "expert")
STYLE = r"\x1b\[[\d;]*m"


class Mesh(CliTest):
    def test_json(self):
        self.assertEqual(
            self.json(*EXPERTS),
            {
                "version": 1,
                "world_size": 8,
                "num_domains": 2,
                "root_rank": [0, 1] * 4,
                "rank_within_group": [0, 0, 1, 1, 2, 2, 3, 3],
                "domains": [[0, 2, 4, 6], [1, 3, 5, 7]],
                "crosses_nodes": False,
            },
        )

    def test_a_size_takes_what_is_left(self):
        mesh = self.json("mesh", "data=-1,_e2=2", "--group", "data", "--world", 6)
        self.assertEqual(mesh["domains"], [[0, 2, 4], [1, 3, 5]])

    def test_nodes_are_rows_and_a_crossing_is_said(self):
        text = self.cvsconf(*EXPERTS, "--gpus-per-node", 3).stdout
        rows = [line.split()[1:] for line in text.splitlines() if line.startswith("  node")]
        self.assertEqual(rows, [list("0010"), list("1101"), list("201")])
        self.assertRegex(text, r"1 +1 +\[1 3 5 7\]")
        self.assertIn("2 of 2 domains cross nodes", text)

    def test_ranks_can_keep_a_domain_in_its_node(self):
        text = self.cvsconf(*EXPERTS, "--gpus-per-node", 4, "--ranks", "0,4,1,5,2,6,3,7").stdout
        self.assertRegex(text, r"node 0( +0){4}\n +node 1( +1){4}\n")
        self.assertIn("inside one node", text)

    def test_the_largest_mesh_is_abridged(self):
        text = self.cvsconf("mesh", "data=1024,expert=1024", "--group", "expert", "--gpus-per-node", 64).stdout
        self.assertLess(len(text.splitlines()), 50)
        self.assertLessEqual(max(map(len, text.splitlines())), 140)
        drawn, skipped = len(re.findall(r"^  node \d", text, re.M)), re.search(r"(\d+) more nodes", text)[1]
        self.assertEqual(drawn + int(skipped), 16384)
        self.assertRegex(text, r"node 16383 .* 1023\n")
        self.assertIn("... 1048575]", text)

    def test_each_domain_has_a_colour(self):
        plain, coloured = self.cvsconf(*EXPERTS).stdout, self.cvsconf(*EXPERTS, "--color", "always").stdout
        self.assertEqual(re.sub(STYLE, "", coloured), plain)
        cells = re.findall(f"({STYLE}) +(\\d){STYLE}", coloured)
        self.assertEqual((len(cells), len(set(cells)), len(dict(cells))), (8, 2, 2))

    def test_bad_usage(self):
        for arguments, saying in (
            ("--group a", "NAME=SIZE"),
            ("a=2", "--group"),
            ("a --group a", "NAME=SIZE"),
            ("a=2, --group a", "NAME=SIZE"),
            ("2a=2 --group 2a", "NAME=SIZE"),
            ("a-b=2 --group a-b", "NAME=SIZE"),
            ("a=2,a=2 --group a", "twice"),
            ("a=0 --group a", '"0"'),
            ("a=-2 --group a", '"-2"'),
            ("a=0x2 --group a", '"0x2"'),
            ("a=2 --group a --world 0", "--world"),
            ("a=2 --group a --gpus-per-node 1.5", "--gpus-per-node"),
            ("a=2 --group a --ranks 0,-1", "rank"),
            ("a=-1,b=-1 --group a --world 4", "only one"),
            ("a=-1 --group a", "--world"),
            ("expert=2 --group exprt", 'did you mean "expert"'),
            ("a=2 --group b --world 3 --ranks 0", "no axis"),
        ):
            with self.subTest(arguments):
                self.refused("mesh", *arguments.split(), saying=saying)

    def test_numbers_that_disagree(self):
        for arguments, pattern in (
            ("a=4,b=2 --world 16", r"8\b.*\b16"),
            ("a=-1,b=3 --world 16", r"3\b.*\b16"),
            ("a=4 --ranks 0,1,2", r"3\b.*\b4"),
            ("a=4 --ranks 2,0,2,0", "rank 2 is repeated"),
            ("a=4 --ranks 0,4,1,1", "rank 4 is out of range"),
            ("a=1048577", "1048576"),
            ("a=-1 --world 1048577", "1048576"),
            ("a=4294967296,b=4294967296", "1048576"),
            ("a=" + "9" * 30, "1048576"),
        ):
            with self.subTest(arguments):
                result = self.cvsconf("mesh", *arguments.split(), "--group", "a", status=1)
                self.assertEqual(result.stdout, "")
                self.assertRegex(result.stderr, pattern)


class MegatronGroups(CliTest):
    def config(self, tp, pp=1, ep=1):
        path = self.fixture("megatron-distributed", smoke={"enabled": False})
        config = json.loads(self.read(path))
        config["train_params"].update(tensor_parallelism=str(tp), pipeline_parallelism=str(pp))
        if ep > 1:
            config["container"]["image"] = "rocm/primus:v25.10"
            config["train_params"].update(
                model_name="deepseek_v2_lite", tokenizer_model="deepseek-ai/DeepSeek-V2-Lite", sequence_length="4096"
            )
        return self.write(path, json.dumps(config))

    def test_groups_are_megatrons(self):
        rows = json.loads((TESTS / "data" / "rank_groups.json").read_text())["cases"]
        # A config cannot choose its EP: that is 8 for DeepSeek, and else 1.
        rows = [row for row in rows if row["ep"] in (1, 8)]
        self.assertEqual(len(rows), 7)
        for row in rows:
            with self.subTest(row["expert_mesh"]):
                plan = self.json("show", self.config(row["tp"], row["pp"], row["ep"]), "--nodes", row["world"] // 8)
                self.assertEqual(plan["cells"][0]["groups"], row["groups"])

    def test_expert_groups_stride_over_tensor_groups(self):
        text = self.cvsconf("show", self.config(tp=2, ep=8), "--nodes", 2).stdout
        self.assertRegex(text, r"ep: 2 .*\[0 2 4 6 8 10 12 14\], crossing nodes")
        self.assertRegex(text, r"tp: 8 .*\[0 1\](?!, crossing)")

    def test_groups_need_a_node_count(self):
        self.assertIsNone(self.json("show", self.config(tp=2))["cells"][0]["groups"])
