"""The scanner against Python's json, with which CVS reads its files. CVSCONF_DOCUMENTS says how many inputs to try."""

import collections
import json
import os
import random
import re
import subprocess
import unittest

NESTING_LIMIT = 64
SPACES = ["", "", "", " ", "\n", "\t", "\r\n"]
WORDS = ["true", "false", "null", "0", "-0", "-0.0", "1E+2", "1e-400", "1e999", "9" * 70, "0." + "3" * 70]
PIECES = ["a", "_", "key", " ", "/", "//", "/*", "#", "'", ",]", "é", "😀", "“", "\x7f", "\x85", "\u2028", "\ufeff"]
PIECES += ["\uffff", *r"\" \\ \/ \b \f \n \r \t \u001f \u00E9 \uffff \ud83d\ude00 \uDBFF\uDFFF \\u0000".split()]
SPLINTERS = [bytes([byte]) for byte in b"{}[],:\"\\/'#*-+.eE019 \t\n\r\f\v\0\x1f\x7f\x80\xc3\xff"]
SPLINTERS += rb"NaN Infinity -Infinity -NaN True None nul \u0000 \ud800 \udc00 \u12 \x41 // /**/ 0x1 1_0".split()
SPLINTERS += [b"\xef\xbb\xbf", b"\xc2\xa0", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x9f\xbf"]


def string(rng):
    pieces = rng.choices(PIECES, k=rng.randrange(4))
    if rng.random() < 0.03:
        pieces.insert(rng.randint(0, len(pieces)), rng.choice([r"\u0000", r"\ud800", r"\udfff", r"\ude00\ud83d"]))
    return '"' + "".join(pieces) + '"'


def scalar(rng):
    if rng.random() < 0.02:
        return rng.choice(["NaN", "Infinity", "-Infinity"])
    number = str(rng.randint(-999, 999)) + rng.choice(["", ".5", ".00"]) + rng.choice(["", "", "e3", "E-07"])
    return rng.choice([number, string(rng), rng.choice(WORDS)])


def value(rng, depth):
    kind = rng.choice("[{s") if depth else "s"
    items = [value(rng, depth - 1) for _ in range(0 if kind == "s" else rng.randrange(4))]
    if kind == "{":
        text = "{" + ",".join(f"{string(rng)}{rng.choice(SPACES)}:{item}" for item in items) + "}"
    else:
        text = "[" + ",".join(items) + "]" if kind == "[" else scalar(rng)
    return rng.choice(SPACES) + text + rng.choice(SPACES)


def document(rng):
    text = value(rng, 3)
    for _ in range(rng.randint(NESTING_LIMIT - 3, NESTING_LIMIT + 1) if rng.random() < 0.03 else 0):
        text = rng.choice(["[%s]", '{"a":%s}']) % text
    data = text.encode()
    for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 4])):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        insert = rng.choice([b"", rng.choice(SPLINTERS), rng.choice(SPLINTERS), data[other : other + 5]])
        data = data[:at] + insert + data[at + rng.choice([0, 0, 1, 1, 2, 999]) :]
    return data


def differences(node, depth=0):
    """The rules by which cvsconf refuses on purpose what Python has read. Objects come as flat lists."""
    if isinstance(node, list):
        own = {"limit"} if depth >= NESTING_LIMIT else set()
        return own.union(*(differences(item, depth + 1) for item in node))
    return {"unsupported-json"} if isinstance(node, str) and re.search("[\0\ud800-\udfff]", node) else set()


def flat(pairs):
    return [part for pair in pairs for part in pair]


def judge(data, result):
    """Returns what Python makes of the input, and whether the scanner agrees."""
    rules = set(result["rules"]) - {"repeated-key"}
    try:
        text = data.decode()
        meant = differences(json.loads(text, object_pairs_hook=flat, parse_constant=lambda name: "\0"))
    except ValueError:
        return "refused", bool(rules)
    if not meant:
        return "read", not rules and json.dumps(result["value"], sort_keys=True) == canonical(text)
    # The scan ends at the nesting limit, so it may not reach the rest.
    return min(meant), rules <= meant and min(meant) in rules


def canonical(text):
    return json.dumps(json.loads(text), sort_keys=True)


class ScannerTest(unittest.TestCase):
    def test_only_the_known_differences_remain(self):
        rng = random.Random(1)
        documents = [document(rng) for _ in range(int(os.environ.get("CVSCONF_DOCUMENTS", 4000)))]
        batch = b"".join(b"%d\n%s" % (len(data), data) for data in documents)
        output = subprocess.run([os.environ["SCAN_BATCH"]], input=batch, stdout=subprocess.PIPE, check=True).stdout
        results = [json.loads(line) for line in output.splitlines()]
        self.assertEqual(len(results), len(documents))
        verdicts = [judge(data, result) for data, result in zip(documents, results)]
        disputed = [(data, result) for data, result, (_, agreed) in zip(documents, results, verdicts) if not agreed]
        kinds = collections.Counter(kind for kind, _ in verdicts)
        print(dict(kinds))
        self.assertEqual(sorted(disputed, key=lambda case: len(case[0]))[:10], [], f"{len(disputed)} in all")
        self.assertEqual(set(kinds), {"read", "refused", "limit", "unsupported-json"})
