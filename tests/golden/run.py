"""Checks or rewrites the golden files: run.py [--write] [NAME...]

CVSCONF names the program. NAME.golden is a transcript, in which only the indented lines are written by this script:

    ## TITLE          starts a case, in an empty folder
    # TEXT            a comment
    % LINE            prepares files: a function of prepare.py with its arguments, or else a shell line
    $ LINE            a shell line, below which stand its output, its exit status and the files that it changed
    $ brief LINE      keeps only a digest of a long output and of the files
    $ screen N LINE   runs on a terminal of N columns

Output is marked `|` for stdout or the terminal, `!` for stderr, and `:` for a file. A changed file is shown as a patch,
and a new one as a patch to the template or the earlier file that is most like it. Control characters are shown by their
pictures, as in ␛, and bytes that are not UTF-8 as ‹ff›.

findings.golden holds the whole text of what tests/cases provokes. It needs CVSCONF_CASES, the path of run_cases.
"""

import argparse
import difflib
import fcntl
import hashlib
import os
import pty
import re
import shlex
import struct
import subprocess
import sys
import tempfile
import termios
from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import prepare

GOLDEN = Path(__file__).resolve().parent
CVSCONF = Path(os.environ["CVSCONF"]).resolve()
PICTURES = {
    **{code: 0x2400 + code for code in range(32) if code != 10},
    **{0xDC00 + byte: f"‹{byte:02x}›" for byte in range(128, 256)},
    127: "␡",
}
# Nothing else of the caller's environment reaches a command. A sanitizer's report must not pass for exit status 1.
ENVIRONMENT = {
    "LOGNAME": "tester",
    "USER": "tester",
    "TERM": "xterm",
    "TZ": "UTC",
    **{name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "TMPDIR") if name in os.environ},
    **{name: os.environ.get(name, "") + ":exitcode=99" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")},
}
VERSION = subprocess.check_output([CVSCONF, "--version"], text=True).split()[-1]
MAX_TEXT = 1000
# SARIF lists every rule, and docs/reference/rules.md has their words. The first stands for the form of all.
SARIF_RULES = re.compile(r'(?s)(?<=\n {12}\},\n) {12}\{\n +"id": .*?(?=\n {10}\])')


def visible(content):
    return content.decode(errors="surrogateescape").translate(PICTURES)


def lines_of(text):
    *lines, rest = text.split("\n")
    return lines + [f"{rest}‹no newline›"] * bool(rest)


def digest(text):
    return f"‹{len(lines_of(text))} lines, sha256 {hashlib.sha256(text.encode()).hexdigest()[:16]}›"


def patch(old, new):
    return list(difflib.unified_diff(lines_of(old), lines_of(new), n=0, lineterm=""))[2:]


def marked(mark, lines):
    return [f"  {mark} {line}" if line else f"  {mark}" for line in lines]


TEMPLATES = {
    f"the template {path.name}": visible(path.read_bytes())
    for path in sorted((GOLDEN.parents[1] / "configs").rglob("*.json"))
}


class Case:
    def __init__(self, root, styles):
        # Commands look for configs in the folders around theirs, so the case is well below anything of the machine's.
        self.folder = root / "home/tester/work"
        self.folder.mkdir(parents=True)
        (root / "cvsconf").symlink_to(CVSCONF)
        self.options = {"cwd": self.folder, "env": {**ENVIRONMENT, "PATH": f"{root}:{ENVIRONMENT['PATH']}"}}
        self.options.update(shell=True, stdin=subprocess.DEVNULL)
        self.styles = styles

    def prepare(self, line):
        if step := prepare.STEPS.get(line.split()[0]):
            step(self.folder, *shlex.split(line)[1:])
        else:
            subprocess.run(line, check=True, stdout=subprocess.DEVNULL, **self.options)

    def files(self):
        """The mode and text of each file. Their times are set, since a log without dates is dated by its file."""
        found = {}
        for path in sorted(self.folder.rglob("*")):
            name = str(path.relative_to(self.folder))
            if path.is_symlink():
                found[name] = ("link", os.readlink(path) + "\n")
            elif path.is_file():
                os.utime(path, (prepare.FILE_TIME, prepare.FILE_TIME))
                found[name] = (f"{path.stat().st_mode & 0o7777:o}", self.stable(path.read_bytes()))
        return found

    def stable(self, content):
        text = visible(content).replace(str(self.folder), "$PWD")
        return re.sub(rf'(cvsconf |[vV]ersion": ?"){re.escape(VERSION)}', r"\1$VERSION", text)

    def style_once(self, match):
        seen = match[0] in self.styles
        self.styles.add(match[0])
        return "‹the style sheet, as above›" if seen else match[0]

    def on_screen(self, width, line):
        reader, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        sent = b""
        with subprocess.Popen(line, stdout=terminal, stderr=terminal, **self.options) as process:
            os.close(terminal)
            with suppress(OSError):
                while piece := os.read(reader, 65536):
                    sent += piece
        os.close(reader)
        return subprocess.CompletedProcess(line, process.returncode, sent.replace(b"\r\n", b"\n"), b"")

    def run(self, line):
        brief, width, line = re.fullmatch(r"(brief )?(?:screen (\d+) )?(.*)", line).groups()
        before = self.files()
        if width:
            result = self.on_screen(int(width), line)
        else:
            result = subprocess.run(line, capture_output=True, timeout=120, **self.options)
        after = self.files()
        out = re.sub(r"(?s)<style>.*?</style>", self.style_once, self.stable(result.stdout))
        out = SARIF_RULES.sub(lambda rules: digest(rules[0]), out)
        record = marked("|", [digest(out)] if brief and out.count("\n") > 60 else lines_of(out))
        record += marked("!", lines_of(self.stable(result.stderr)))
        record += [f"  exit {result.returncode}"] * bool(result.returncode)
        changes = list(file_changes(before, after))
        return record + ([f"  files: {digest(chr(10).join(changes))}"] if brief and changes else changes)


def file_changes(before, after):
    yield from (f"  removed {name}" for name in before if name not in after)
    for name, (mode, text) in after.items():
        if name in before:
            if before[name] != (mode, text):
                yield f"  changed {name}" + f", now mode {mode}" * (mode != before[name][0])
                yield from marked(":", patch(before[name][1], text))
            continue
        own = set(lines_of(text))
        known = {**{other: old for other, (_, old) in before.items()}, **TEMPLATES}
        like = min(known, key=lambda other: len(own ^ set(lines_of(known[other]))))
        changes = patch(known[like], text)
        is_like = len(changes) < text.count("\n") / 2
        yield f"  new {name}" + f", mode {mode}" * (mode != "644") + f", from {like}" * is_like
        yield from marked(":", changes if is_like else lines_of(text))


def transcript(old):
    lines, styles = [], set()
    for block in re.split(r"(?m)^(?=## )", old):
        with tempfile.TemporaryDirectory(prefix="cvsconf-test-") as root:
            case = Case(Path(root).resolve(), styles)
            for line in lines_of(block):
                lines += [line] * (not line.startswith("  "))
                if line.startswith("% "):
                    case.prepare(line[2:])
                elif line.startswith("$ "):
                    lines += case.run(line[2:])
                elif line and not line.startswith(("#", "  ")):
                    sys.exit(f"a line must start with ##, #, % or $: {line}")
    return lines


def findings():
    """Each distinct finding once, below what it shares with others. A digest pins which case gets which."""
    lines = ["# The findings of tests/cases: rule, then note, then help, then message, then each place with its fix."]
    counts = Counter()
    for path in sorted((GOLDEN.parent / "cases").glob("*.cases")):
        result = subprocess.run([os.environ["CVSCONF_CASES"], "--findings", path], env=ENVIRONMENT, capture_output=True)
        if result.returncode:
            sys.exit(visible(result.stderr))
        rows = [list(map(visible, row.split(b"\x1f"))) for row in re.findall(rb"(?s)\x1e(.*?)\x1d", result.stdout)]
        counts.update(tuple(map(on_one_line, row[1:])) for row in rows)
        lines.append(f"{path.name}: {digest(chr(10).join(sorted(map(repr, rows))))}")
    return lines + list(outline(sorted(counts), ("\n", " note: ", "  help: ", "   "), counts))


def on_one_line(text):
    return (text if len(text) <= MAX_TEXT else text[:100] + digest(text)).replace("\n", "␊")


def outline(rows, labels, counts, depth=0):
    if depth == len(labels):
        yield "     @ " + "; ".join(row[depth] + f" ×{counts[row]}" * (counts[row] > 1) for row in rows)
        return
    for text, group in groupby(rows, key=lambda row: row[depth]):
        yield from [labels[depth] + text] * bool(text)
        yield from outline(list(group), labels, counts, depth + 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="rewrite the files that differ")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a golden file without .golden; all by default")
    arguments = parser.parse_args()
    names = arguments.names or sorted(path.stem for path in GOLDEN.glob("*.golden"))
    if not arguments.names and "CVSCONF_CASES" not in os.environ:
        print("findings.golden is left out, as CVSCONF_CASES is not set", file=sys.stderr)
        names.remove("findings")
    os.umask(0o022)
    failed = False
    for name in names:
        path = GOLDEN / f"{name}.golden"
        old = path.read_text(encoding="utf-8")
        new = "\n".join(findings() if name == "findings" else transcript(old)) + "\n"
        if new != old and arguments.write:
            path.write_text(new, encoding="utf-8")
            print(f"rewrote {path.name}")
        elif new != old:
            print(*difflib.unified_diff(lines_of(old), lines_of(new), path.name, "now", lineterm=""), sep="\n")
            failed = True
    return "If these changes are meant, run ./dev golden" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
