"""What the logs must show for a cell to pass, in every suite. gate, diagnose and calibrate must agree on it."""

import gzip
import json
import random
from dataclasses import replace
from datetime import datetime, timedelta

from trainers import DAY, HOUR, MAXTEXT, MEGATRON, NODES, NOON, PRIMUS, TORCHTITAN, TrainerTest, with_each

MINUTE = timedelta(minutes=1)
ALL_NODES = ("--nodes", NODES)
OUT_OF_MEMORY = "[rank1]: torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB\n"
FATAL = {
    OUT_OF_MEMORY: "out-of-memory",
    "alloc.h:90 NCCL WARN Cuda failure 'out of memory'\n": "out-of-memory",
    "Memory access fault by GPU node-2 on address 0x7f00\n": "gpu-fault",
    "OSError: [Errno 28] No space left on device\n": "disk-full",
    "torch.distributed.checkpoint.api.CheckpointException: on ranks 3\n": "checkpoint",
    "RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 64 vs 0\n": "checkpoint",
    "Save Finalize thread (save_finalize) failed.\n": "checkpoint",
    "Training stopped: Checkpointing failed.\n": "checkpoint",
}
FATAL_WITH_TORCH = {
    "[Rank 9] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE)\n": "hang",
    "slurmstepd: error: *** JOB 7 ON node-a CANCELLED DUE TO TIME LIMIT ***\n": "killed",
    "srun: error: node-b: task 1: Exited with exit code 1\n": "crashed",
}
AFTER_GOOD_RUNS = (
    "PythonFinalizationError: can't create new thread at interpreter shutdown\n",
    "NCCL WARN corrupted comm object detected\n",
    "Warning: WARNING: destroy_process_group() was not called before program exit\n",
    'Failed to check the "should dump" flag on TCPStore: Connection reset by peer\n',
    "WatchJobStateAsync failed: CANCELLED [type.googleapis.com/tensorflow.CoordinationServiceError]\n",
    "Waiting at the barrier async_write_complete\n",
)
OTHER_SETTINGS = {
    "steps": (30, "number of steps is 30, and this job's is 20"),
    "micro_batch": (4, "micro batch size is 4, and this job's is 2"),
    "global_batch": (256, "global batch size is 256"),
    "sequence": (4096, "sequence length is 4096, and this job's is 8192"),
    "gpus": (64, "number of GPUs is 64, and this job's is 32"),
    "tp": (2, "TP is 2, and this job's is 1"),
    "pp": (2, "PP is 2, and this job's is 1"),
}


def reason_without(trainer, node):
    return "no-log" if node == trainer.figures_node else "missing-logs"


def without_settings(trainer, node, job=None):
    return "started\n" + "".join(trainer.steps(node, job))


class EveryNodeIsThere(TrainerTest):
    @with_each()
    def test_a_good_run_passes_with_or_without_the_node_count(self, trainer):
        for arguments in ((), ALL_NODES):
            cell = self.judged(None, *arguments)
            told = [cell[key] for key in ("nodes", "logs_searched", "nodes_without_log", "notes", "log")]
            self.assertEqual(told, [NODES, NODES, [], [], self.path(trainer.figures_node)])
        self.assertEqual(self.json("diagnose", "logs")["runs"][0]["trainer"], trainer.name)

    @with_each()
    def test_each_log_must_be_readable_and_not_empty(self, trainer):
        damages = {
            "no such file": lambda path: None,
            "is empty": lambda path: path.write_text(" \n\n"),
            "folder": lambda path: path.mkdir(),
            "compressed": lambda path: path.write_bytes(gzip.compress(trainer.text(node).encode())),
        }
        for node in range(NODES):
            for words, damage in damages.items():
                with self.subTest(words, node=node):
                    self.good_run()
                    (self.folder / self.path(node)).unlink()
                    damage(self.folder / self.path(node))
                    cell = self.judged(reason_without(trainer, node), *ALL_NODES)
                    self.assertEqual((cell["failure"]["file"], cell["nodes_without_log"]), (self.path(node), [node]))
                    self.assertIn(words, cell["failure"]["message"])

    @with_each()
    def test_an_unknown_count_is_what_the_logs_state_else_the_highest_folder(self, trainer):
        self.remove(NODES - 1)
        self.assertEqual(self.judged(reason_without(trainer, NODES - 1))["nodes"], NODES)
        self.run_of(without_settings(trainer, node) for node in range(NODES))
        self.assertEqual(self.judged(None)["nodes"], NODES)
        self.remove(1)
        self.judged("missing-logs")

    @with_each()
    def test_the_logs_that_a_larger_run_left_are_ignored(self, trainer):
        for began in (NOON - 7 * DAY, NOON - HOUR):
            with self.subTest(began=began):
                earlier = replace(trainer.job, gpus=64, began=began)
                for node in range(NODES, 8):
                    steps = trainer.steps(node - NODES, earlier)[:2]
                    self.put(node, trainer.start(node, earlier) + "".join(steps) + "GPU Hang\n", began)
                for arguments in ((), ALL_NODES):
                    self.assertEqual(self.judged(None, *arguments)["log"], self.path(trainer.figures_node))


class PartialLogs(TrainerTest):
    PARTIAL = (*ALL_NODES, "--partial-logs")

    @with_each()
    def test_absent_logs_are_excused_and_counted_in_every_format(self, trainer):
        self.assertEqual(self.judged(None, *self.PARTIAL)["notes"], [])
        self.remove(1)
        (self.folder / self.path(2)).unlink()
        self.assertIn("--partial-logs", self.judged("missing-logs", *ALL_NODES)["failure"]["help"])
        self.assertEqual(self.judged(None, *self.PARTIAL)["nodes_without_log"], [1, 2])
        for operand in (self.config, "config"):
            self.assert_in_every_format("2 of 4 nodes were not seen", operand, *self.PARTIAL)

    @with_each()
    def test_calibrated_limits_say_how_many_nodes_were_not_seen(self, trainer):
        self.remove(1), self.remove(2)
        result = self.cvsconf("calibrate", self.config, "--logs", "logs", *self.PARTIAL)
        self.assertIn("2 of 4 nodes were not seen", result.stderr)

    @with_each()
    def test_nothing_else_is_excused(self, trainer):
        for text, reason in (("", "missing-logs"), (trainer.text(1) + OUT_OF_MEMORY, "error-text")):
            self.good_run()
            self.remove(2)
            self.put(1, text)
            self.judged(reason, *self.PARTIAL)
        self.good_run()
        self.remove(trainer.figures_node)
        self.judged("no-log", *self.PARTIAL)


class OneRun(TrainerTest):
    def shifted(self, job, shift):
        self.put(1, self.trainer.text(1, replace(job, began=job.began + shift)))

    @with_each()
    def test_the_dates_in_the_text_count_though_the_files_are_all_new(self, trainer):
        for minutes, reason in ((-355, None), (-365, "stale-logs"), (55, None), (65, "stale-logs")):
            with self.subTest(minutes=minutes):
                self.shifted(trainer.job, minutes * MINUTE)
                failure = self.judged(reason).get("failure")
                if reason:
                    self.assertEqual(failure["file"], self.path(1))
                    self.assertIn("by the dates in their text", failure["message"])

    @with_each()
    def test_dated_logs_pass_whenever_each_was_copied(self, trainer):
        for node in range(NODES):
            self.put(node, trainer.text(node), NOON + 30 * DAY * node)
        self.judged(None)

    @with_each()
    def test_the_files_times_count_unless_both_logs_have_a_date(self, trainer):
        undated = replace(trainer.job, began=None)
        for own, others in ((undated, undated), (undated, trainer.job), (trainer.job, undated)):
            self.good_run(others)
            for minutes, reason in ((0, None), (-355, None), (-365, "stale-logs"), (55, None), (65, "stale-logs")):
                with self.subTest(own=own.began, others=others.began, minutes=minutes):
                    self.put(1, trainer.text(1, own), NOON + minutes * MINUTE)
                    failure = self.judged(reason).get("failure")
                    self.assertTrue(not reason or "by the files' times" in failure["message"])

    @with_each()
    def test_the_six_hours_count_from_the_first_step_of_a_long_run(self, trainer):
        self.configure(enforce_thresholds=False)
        job = replace(trainer.job, began=None, step_seconds=1800)
        self.good_run(job)
        for hours, reason in ((15, None), (17, "stale-logs")):
            self.put(1, trainer.text(1, job), NOON - hours * HOUR)
            self.judged(reason)

    @with_each()
    def test_dates_without_a_year_at_the_turn_of_a_year_or_of_february(self, trainer):
        for midnight in (datetime(2027, 1, 1), datetime(2027, 3, 1), datetime(2028, 3, 1), datetime(2028, 2, 29)):
            for own, others, reason in (
                (-MINUTE / 2, -MINUTE / 2, None),
                (-20 * MINUTE, 20 * MINUTE, None),
                (20 * MINUTE, -20 * MINUTE, None),
                (-DAY, 20 * MINUTE, "stale-logs"),
                (DAY, -20 * MINUTE, "stale-logs"),
            ):
                if own == DAY and midnight.day == 29:
                    continue  # nothing shows that a day lies between 28 February and 1 March
                with self.subTest(midnight=midnight, own=own, others=others):
                    self.good_run(replace(trainer.job, began=midnight + others))
                    self.shifted(replace(trainer.job, began=midnight), own)
                    self.judged(reason)

    @with_each()
    def test_a_date_within_a_sentence_is_not_the_time_of_its_line(self, trainer):
        self.put(1, trainer.text(1) + "this library was built on 2024-01-07 10:00:00\n")
        self.judged(None)

    @with_each(MEGATRON)
    def test_the_figures_that_an_earlier_larger_run_left_do_not_count(self, trainer):
        for began in (NOON, None):
            self.run_of(["started\n", "".join(trainer.steps(3, replace(trainer.job, began=began)))])
            for node in (2, 3):
                earlier = replace(trainer.job, began=began and began - 7 * DAY)
                self.put(node, without_settings(trainer, node, earlier), NOON - 7 * DAY)
            self.assertIn("--nodes", self.judged("stale-logs")["failure"]["help"])
            self.judged(None, "--nodes", 2)


class SmokeTest(TrainerTest):
    def smoke(self, ending=OUT_OF_MEMORY, earlier=timedelta(0), dated=True, **settings):
        """Its logs were last written so much earlier than the cell's. With an `ending`, node 1 dies before any step."""
        trainer, cell = self.trainer, self.trainer.job
        ended = NOON + timedelta(seconds=cell.steps * cell.step_seconds) - earlier
        job = replace(trainer.smoke_job, began=ended if dated else None, **settings)
        for node in range(NODES):
            text = trainer.start(node, job) + ending * (node == 1) if ending else trainer.text(node, job)
            self.put(node, text, NOON if dated else NOON - earlier, smoke=True)

    @with_each()
    def test_only_a_cell_that_is_over_a_minute_newer_passes_after_a_failure(self, trainer):
        for dated in (True, False):
            for earlier in (-7 * DAY, timedelta(0), MINUTE * 5 / 6):
                with self.subTest(dated=dated, earlier=earlier):
                    self.smoke(earlier=earlier, dated=dated)
                    failure = self.judged("smoke-failed")["failure"]
                    self.assertEqual((failure["cause"], failure["node"]), ("out-of-memory", 1))
                    self.assertEqual(failure["evidence"]["file"], self.path(1, smoke=True))
            self.smoke(earlier=MINUTE * 7 / 6, dated=dated)
            self.judged(None)
            self.assert_in_every_format("the smoke test had failed before this run", self.config)

    @with_each()
    def test_one_that_passed_is_another_jobs_or_is_turned_off_stops_nothing(self, trainer):
        self.smoke(ending="", earlier=-DAY)
        self.assertEqual(self.judged(None)["notes"], [])
        for other in ({"steps": 30}, {"micro_batch": 4}, {"sequence": 512}):
            self.smoke(earlier=-DAY, **other)
            self.assertEqual(self.judged(None)["notes"], [])
        self.smoke(earlier=-DAY)
        self.judged("smoke-failed")
        self.configure(smoke={"enabled": False})
        self.judged(None)

    @with_each()
    def test_the_log_that_an_earlier_one_left_on_the_last_node_does_not_count(self, trainer):
        last = self.path(NODES - 1, smoke=True)
        self.smoke(ending="", earlier=7 * DAY)
        left = self.read(last)
        self.smoke()
        self.write(last, left)
        self.assertEqual(self.judged("smoke-failed")["failure"]["cause"], "out-of-memory")

    @with_each()
    def test_it_explains_a_cell_without_logs(self, trainer):
        self.run_of([])
        self.smoke()
        failure = self.cell(status=1)["failure"]
        self.assertEqual((failure["reason"], failure["cause"]), ("no-log", "out-of-memory"))
        self.assertEqual(failure["evidence"]["file"], self.path(1, smoke=True))
        self.assertIn("smoke test", failure["message"])


class ThisJob(TrainerTest):
    @with_each()
    def test_each_setting_that_any_log_states_must_be_the_jobs(self, trainer):
        for node in trainer.nodes_with_settings:
            for name, (value, words) in OTHER_SETTINGS.items():
                with self.subTest(name, node=node):
                    self.good_run()
                    other = replace(trainer.job, **{name: value})
                    self.put(node, trainer.start(node, other) + "".join(trainer.steps(node)))
                    failure = self.judged("other-job", *ALL_NODES)["failure"]
                    self.assertEqual(failure["file"], self.path(node))
                    self.assertIn(words, failure["message"])

    @with_each()
    def test_a_longer_job_that_died_after_this_ones_last_step(self, trainer):
        longer = replace(trainer.job, steps=1000)
        until = len(trainer.numbers(replace(trainer.job, steps=60)))
        self.run_of("".join(["started\n", *trainer.steps(node, longer)[:until]]) for node in range(NODES))
        self.judged("other-job")


class SharedLogs(TrainerTest):
    def verdicts(self, other):
        configs = self.json("gate", self.config, other, "--logs", "logs", status=(0, 1))["configs"]
        return [config["cells"][0].get("failure", {}).get("reason") for config in configs]

    @with_each()
    def test_the_same_job_under_other_limits_may_share_them(self, trainer):
        self.assertEqual(self.verdicts(self.configure("other", enforce_thresholds=False)), [None, None])

    @with_each()
    def test_what_the_logs_state_may_fit_just_one(self, trainer):
        self.assertEqual(self.verdicts(self.configure("other", steps=30)), [None, "other-job"])

    @with_each()
    def test_else_neither_is_judged(self, trainer):
        unstated = {TORCHTITAN: "train_params.lr=1e-3", MAXTEXT: "train_params.maxtext_config.remat_policy=minimal"}
        image = json.loads(self.read(self.config))["container"]["image"]
        for change in (f"container.image={image}.1", unstated.get(trainer, "train_params.recompute=1")):
            other = self.configure("other")
            self.cvsconf("edit", other, "--set", change)
            self.assertEqual(self.verdicts(other), ["other-job"] * 2)
            self.assert_in_every_format("would be judged on the same logs", self.config, other, status=1)


class EndedWell(TrainerTest):
    @with_each()
    def test_each_node_with_steps_reaches_the_last_with_finite_figures(self, trainer):
        for node in trainer.nodes_with_steps:
            start, lines = trainer.start(node), trainer.steps(node)
            nan = trainer.steps(node, loss="nan")
            for reason, text in (
                ("ended-early", start),
                ("ended-early", start + "".join(lines[:-1])),
                ("not-finite", start + "".join(lines[:-1] + nan[-1:])),
                ("not-finite", start + "".join(nan[:1] + lines[1:])),
            ):
                with self.subTest(reason, node=node, last=text[-80:]):
                    self.good_run()
                    self.put(node, text)
                    self.assertEqual(self.judged(reason)["failure"]["file"], self.path(node))

    @with_each()
    def test_error_text_on_any_node(self, trainer):
        for node in range(NODES):
            self.good_run()
            self.put(node, trainer.start(node) + "NCCL ERROR\n" + "".join(trainer.steps(node)))
            self.assertEqual(self.judged("error-text")["failure"]["file"], self.path(node))

    @with_each()
    def test_no_fatal_text_follows_the_last_step(self, trainer):
        for turn, (text, cause) in enumerate({**FATAL, **FATAL_WITH_TORCH}.items()):
            for node in (turn % (NODES - 1), NODES - 1):
                with self.subTest(text, node=node):
                    self.good_run()
                    self.put(node, trainer.text(node) + text)
                    if trainer is MAXTEXT and text in FATAL_WITH_TORCH:
                        self.judged(None)
                        continue
                    failure = self.judged("error-text")["failure"]
                    self.assertEqual((failure["file"], failure["cause"]), (self.path(node), cause))

    @with_each()
    def test_a_fatal_text_that_the_last_step_follows_was_survived(self, trainer):
        node = trainer.figures_node
        for text in ("OSError: [Errno 28] No space left on device\n", OUT_OF_MEMORY):
            self.put(node, trainer.start(node) + text + "".join(trainer.steps(node)))
            self.judged(None)

    @with_each(MAXTEXT)
    def test_a_failed_last_save_counts_before_the_last_step_too(self, trainer):
        *lines, last = trainer.steps(2)
        self.put(2, trainer.start(2) + "".join(lines) + "Training stopped: Checkpointing failed.\n" + last)
        self.assertEqual(self.judged("error-text")["failure"]["cause"], "checkpoint")

    @with_each()
    def test_what_follows_good_runs_is_harmless(self, trainer):
        for text in AFTER_GOOD_RUNS:
            with self.subTest(text):
                self.run_of(trainer.text(node) + text for node in range(NODES))
                self.assertEqual(self.judged(None)["notes"], [])


class Reruns(TrainerTest):
    ERROR = "NCCL ERROR\n" + OUT_OF_MEMORY

    @with_each()
    def test_an_error_before_a_nodes_last_start_is_an_earlier_runs(self, trainer):
        self.put(1, trainer.start(1) + self.ERROR + trainer.text(1))
        self.judged(None)
        self.run_of(trainer.text(node, loss="nan") + self.ERROR + trainer.text(node) for node in range(NODES))
        self.judged(None)
        self.assert_in_every_format("holds 2 runs, and only the last one counted", self.config)

    @with_each()
    def test_an_error_before_the_first_start_or_after_the_last_is_this_runs(self, trainer):
        for before, start in (("", trainer.start(1)), (trainer.text(1) + trainer.start(1), "")):
            self.put(1, before + self.ERROR + start + "".join(trainer.steps(1)))
            self.assertEqual(self.judged("error-text")["failure"]["line"], before.count("\n") + 1)

    @with_each()
    def test_a_launch_that_died_is_not_judged_by_the_good_run_before_it(self, trainer):
        self.run_of(trainer.text(node) + trainer.start(node) for node in range(NODES))
        self.judged("ended-early")

    @with_each()
    def test_the_settings_of_an_earlier_run_do_not_count(self, trainer):
        other = replace(trainer.job, steps=30, gpus=64, micro_batch=1, began=NOON - DAY)
        self.run_of(trainer.text(node, other) + trainer.text(node) for node in range(NODES))
        self.assertEqual(self.judged(None)["nodes"], NODES)


class EachLimitWasJudged(TrainerTest):
    @with_each()
    def test_a_missing_figure_fails_its_limit_unless_that_is_optional(self, trainer):
        self.good_run(rated=False)
        name = f"training.{trainer.speed}"
        cell = self.cell(status=1)
        self.assertEqual((cell.get("failure"), cell["metrics"][name]["status"]), (None, "fail"))
        self.assertEqual(any("CVS would skip" in remark for remark in cell["cvs_remarks"]), trainer is MAXTEXT)
        path = "config/" + json.loads(self.read(self.config))["threshold_json"]
        self.write(path, self.read(path).replace('"kind"', '"optional": true, "kind"'))
        self.assertEqual(self.cell()["metrics"][name]["status"], "skipped")

    @with_each()
    def test_an_enforced_loss_curve_needs_a_falling_loss_for_calibrate_too(self, trainer):
        rising = [trainer.text(node).replace("loss: 11.8", "loss: 19.8") for node in range(NODES)]
        for words, texts in (("slope", rising), ("no loss", [trainer.text(node, loss="") for node in range(NODES)])):
            with self.subTest(words):
                self.run_of(texts)
                self.configure(enforce_thresholds=False)
                cell = self.cell(status=1)
                self.assertEqual((cell.get("failure"), cell["loss_curve"]["status"]), (None, "fail"))
                result = self.cvsconf("calibrate", self.config, "--logs", "logs", "--output", "new.json", status=1)
                self.assertRegex(result.stderr, f"the loss curve .* fails .*{words}")
                self.assertNotIn("new.json", self.files())
                self.configure(enforce_thresholds=False, loss_curve={"enforce": False})
                self.judged(None)

    @with_each(MEGATRON, PRIMUS)
    def test_a_step_time_over_a_tenth_from_its_median_is_noted(self, trainer):
        for seconds, notes in ((4.3, 0), (3.7, 0), (20, 1)):
            slow = trainer.step(replace(trainer.job, step_seconds=seconds), 20)
            self.put(3, trainer.start(3) + "".join(trainer.steps(3)[:-1]) + slow)
            self.assertEqual(len(self.judged(None)["notes"]), notes)
        self.assert_in_every_format("above its median of 4000 ms", self.config)


class NoDamagedRunPasses(TrainerTest):
    """Each of these damages one node's log, and returns the reasons that the run may then fail for."""

    def removed(self, chance, job):
        self.remove(chance.randrange(NODES))
        return "no-log", "missing-logs"

    def emptied(self, chance, job):
        self.put(chance.randrange(NODES), "")
        return "no-log", "missing-logs"

    def aged_by_a_day(self, chance, job):
        node = chance.randrange(NODES)
        copied_without_times = job.began and chance.random() < 0.5
        text = self.trainer.text(node, replace(job, began=job.began and job.began - DAY))
        self.put(node, text, NOON if copied_without_times else NOON - DAY)
        return "stale-logs"

    def with_another_jobs_steps(self, chance, job):
        node = chance.choice(self.trainer.nodes_with_steps)
        stated = OTHER_SETTINGS if node in self.trainer.nodes_with_settings else ("steps", "global_batch")
        name = chance.choice(list(stated))
        other = replace(job, **{name: OTHER_SETTINGS[name][0]})
        start = self.trainer.start(node, job if name == "steps" and chance.random() < 0.5 else other)
        self.put(node, start + "".join(self.trainer.steps(node, other)))
        # Without --nodes, a log that states more GPUs makes the run a larger one.
        return ("other-job", "missing-logs", "no-log") if name == "gpus" else "other-job"

    def cut_before_its_last_step(self, chance, job):
        node = chance.choice(self.trainer.nodes_with_steps)
        text = self.trainer.text(node, job)
        last = text.rindex("loss")
        self.put(node, text[: chance.randrange(chance.choice([1, last - 200]), last)])
        return "ended-early"

    def ended_fatally(self, chance, job):
        node = chance.randrange(NODES)
        text = chance.choice([*FATAL, *([] if self.trainer is MAXTEXT else FATAL_WITH_TORCH)])
        self.put(node, self.trainer.text(node, job) + text + "".join(chance.sample(AFTER_GOOD_RUNS, k=2)))
        return "error-text"

    @with_each()
    def test_none_passes_and_the_commands_agree(self, trainer):
        chance = random.Random(18)
        damages = (self.removed, self.emptied, self.aged_by_a_day, self.with_another_jobs_steps)
        for turn, damage in enumerate((*damages, self.cut_before_its_last_step, self.ended_fatally) * 10):
            job = replace(trainer.job, began=chance.choice([None, NOON, NOON + chance.random() * 999 * DAY]))
            arguments = chance.choice([(), ALL_NODES])
            with self.subTest(damage.__name__, turn=turn, began=job.began, arguments=arguments):
                self.good_run(job)
                self.judged(None, *arguments)
                self.judged(damage(chance, job), *arguments)
