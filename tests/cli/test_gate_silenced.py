"""gate and calibrate never go on with a value or a spec that could not be read, even if its rule is silenced."""

from runs import RunTest, steps

MISSPELT = {"kind": "min", "valeu": 900}


class Silenced(RunTest):
    def run_command(self, command, status):
        return self.cvsconf(command, self.config, "--logs", "logs", status=status)

    def stops(self, command, *saying):
        result = self.run_command(command, status=1)
        self.assertEqual(result.stdout, "")
        for text in saying:
            self.assertIn(text, result.stderr)

    def misspell_a_spec(self, **changes):
        self.configure(_cvsconf_ignore=["unknown-key"], **changes)
        self.limits(throughput_per_gpu=MISSPELT)
        self.log(steps())

    def test_a_bad_value_stops_both(self):
        checkpoint = {"enforce": True, "save_interval": 0, "save_iters": 9, "resume_iters": 12}
        self.configure(primus=True, checkpoint=checkpoint, _cvsconf_ignore=["bad-value"])
        self.log(steps())
        self.log(steps(total=9), "ckpt_save")
        self.log(steps(first=9, total=12), "ckpt_resume")
        for command in ("gate", "calibrate"):
            self.stops(command, "bad-value", "save_interval")

    def test_a_misspelt_spec_stops_the_gate(self):
        self.misspell_a_spec()
        self.stops("gate", "unknown-key", "valeu")

    def test_it_does_not_while_thresholds_are_not_enforced(self):
        self.misspell_a_spec(enforce_thresholds=False)
        self.assertIn("thresholds are not enforced", self.run_command("gate", status=0).stdout)

    def test_calibrate_replaces_it(self):
        self.misspell_a_spec()
        written = self.run_command("calibrate", status=0).stdout
        self.assertIn('"training.throughput_per_gpu": {"kind": "min", "value": 390.4}', written)
        self.assertNotIn("valeu", written)

    def test_a_silenced_error_that_leaves_every_value_readable_stops_nothing(self):
        self.configure(checkpoint={"enforce": True, "save_interval": 10, "save_iters": 5})
        rules = [finding["rule"] for finding in self.findings(self.config, status=1)]
        self.configure(checkpoint={"enforce": True, "save_interval": 10, "save_iters": 5}, _cvsconf_ignore=rules)
        self.log(steps())
        self.assertTrue(self.gate()["passed"])
