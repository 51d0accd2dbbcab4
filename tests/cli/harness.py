"""What the command-line tests share. ctest names the programs under test in the environment."""

import collections
import fcntl
import functools
import json
import os
import pty
import random
import re
import shutil
import struct
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

TESTS = Path(os.path.abspath(__file__)).parent.parent
ROOT = TESTS.parent
FIXTURES = TESTS / "fixtures"
CVSCONF = os.environ["CVSCONF"]
SANITIZER_EXIT = 99
EXHAUSTIVE = "CVSCONF_EXHAUSTIVE" in os.environ
PLAIN = os.environ.get("CVSCONF_RELEASE") if os.environ.get("CVSCONF_SANITIZE") and not EXHAUSTIVE else None
# Each suite has a folder of templates.
SUITES = sorted(path.name for path in (ROOT / "configs/training").iterdir() if path.is_dir())
# With an image, these fill in every template.
SITE_VALUES = {
    "train_params.training_iterations": "20",
    "container.env": {
        "NCCL_IB_HCA": "bnxt_re0,bnxt_re1",
        "NCCL_SOCKET_IFNAME": "eth0",
        "GLOO_SOCKET_IFNAME": "eth0",
        "NCCL_IB_GID_INDEX": "3",
        "NCCL_IB_TC": "41",
        "NCCL_IB_SL": "0",
        "MASTER_ADDR": "192.0.2.1",
        "NCCL_DEBUG": "WARN",
    },
}
# An operator's own cluster must not reach any program that a test starts.
os.environ.pop("CLUSTER_FILE", None)


def environment(**overrides):
    """The caller's environment with a known user. A sanitizer's report must not pass for exit status 1."""
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env.update(LOGNAME="tester", USER="tester", TERM="xterm")
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        env[name] = f"{env.get(name, '')}:exitcode={SANITIZER_EXIT}"
    # These two checks take most of a sanitized start. The golden files and the C tests keep them for every command.
    env["ASAN_OPTIONS"] += "" if EXHAUSTIVE else ":detect_leaks=0:report_globals=0"
    env.update(overrides)
    return {name: value for name, value in env.items() if value is not None}


class CliTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cvsconf-test-"))
        self.addCleanup(shutil.rmtree, self.folder)

    @functools.cached_property
    def _starts(self):
        return collections.Counter()

    def program(self, *arguments):
        """The build to start. The sanitizers make a start several times as slow, so a test that repeats a command with
        the same options takes them the first time, and then for a seeded sample that thins out."""
        options = frozenset(word.split("=")[0] for word in map(str, arguments) if word.startswith("--"))
        kind = (*arguments[:1], options)
        self._starts[kind] += 1
        count = self._starts[kind]
        sampled = random.Random(f"{self._testMethodName} {count}").randrange(count) == 0
        return PLAIN if PLAIN and not sampled else CVSCONF

    def cvsconf(self, *arguments, status=0, stdin="", env=None, program=None):
        """Runs the program and checks its exit status, which may be one of several. Its output must be UTF-8."""
        result = subprocess.run(
            [program or self.program(*arguments), *map(str, arguments)],
            cwd=self.folder,
            env=environment(**(env or {})),
            input=stdin.encode(),
            capture_output=True,
            timeout=120,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        allowed = (status,) if isinstance(status, int) else status
        self.assertIn(result.returncode, allowed, f"{arguments}\n{result.stdout[:3000]}{result.stderr[:3000]}")
        return result

    def screen(self, width, *arguments, **env):
        """What a terminal of that width is sent on both streams, without the colours."""
        reader, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        command = [self.program(*arguments), *map(str, arguments)]
        with subprocess.Popen(command, cwd=self.folder, env=environment(**env), stdout=terminal, stderr=terminal):
            os.close(terminal)
            sent = b""
            try:
                while piece := os.read(reader, 65536):
                    sent += piece
            except OSError:
                pass
        os.close(reader)
        return re.sub(r"\x1b\[[0-9;]*m", "", sent.decode()).replace("\r\n", "\n")

    def json(self, *arguments, **options):
        return json.loads(self.cvsconf(*arguments, "--format", "json", **options).stdout)

    def refused(self, *arguments, saying):
        """The job is not done: exit status 2, no result, and the reason on stderr."""
        result = self.cvsconf(*arguments, status=2)
        self.assertEqual(result.stdout, "")
        self.assertIn(saying, result.stderr)

    def findings(self, *arguments, **options):
        report = self.json("validate", *arguments, **options)
        return [finding for file in report["files"] for finding in file["diagnostics"]]

    def fixture(self, base="megatron-single", into=".", **changes):
        """Copies a valid config and its threshold file, sets root keys, and returns the config's path."""
        shutil.copytree(FIXTURES / base, self.folder / into, dirs_exist_ok=True)
        name = next(path.name for path in (FIXTURES / base).glob("*.json") if not path.name.endswith("threshold.json"))
        path = str(Path(into) / name)
        if changes:
            self.write(path, json.dumps({**json.loads(self.read(path)), **changes}, indent=2))
        return path

    def cluster(self):
        """Copies a cluster file with two hosts, and returns its path."""
        return Path(shutil.copy(FIXTURES / "cluster.json", self.folder)).name

    def read(self, path):
        return (self.folder / path).read_bytes().decode()

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(text.encode())
        return path

    def replace(self, path, old, new):
        self.assertIn(old, self.read(path))
        self.write(path, self.read(path).replace(old, new, 1))

    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if not path.is_dir())
