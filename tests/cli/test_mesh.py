"""The `mesh` command, and the rank groups in Megatron's `show`."""

import json
import re

from harness import TESTS, CliTest


class Mesh(CliTest):
    def test_the_largest_mesh_is_abridged(self):
        text = self.cvsconf("mesh", "data=1024,expert=1024", "--group", "expert", "--gpus-per-node", 64).stdout
        self.assertLess(len(text.splitlines()), 50)
        self.assertLessEqual(max(map(len, text.splitlines())), 140)
        drawn, skipped = len(re.findall(r"^  node \d", text, re.M)), re.search(r"(\d+) more nodes", text)[1]
        self.assertEqual(drawn + int(skipped), 16384)
        self.assertRegex(text, r"node 16383 .* 1023\n")
        self.assertIn("... 1048575]", text)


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

    def test_groups_need_a_node_count(self):
        self.assertIsNone(self.json("show", self.config(tp=2))["cells"][0]["groups"])
