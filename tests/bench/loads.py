"""The commands that load a config or none, and the C API's load, for each suite."""

import ctypes
import json
import subprocess
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import TEMPLATE, Sample
from measure import compare, milliseconds, show

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
TEMPLATES = {
    "jaxmaxtext": ["mi3xx_jaxmaxtext_llama-3.1-70b_distributed", "--gpu=MI325X"],
    "torchtitan": ["mi355x_torchtitan_llama-3.1-8b_distributed", "--set=container.image=rocm/primus:v26.2"],
}


@dataclass
class Site:
    """A folder of equal configs, each with its own threshold file if the suite has those."""

    folder: Path
    configs: list[str]
    files: list[str]
    status: int


def config_texts(binary: str, sample: Sample) -> dict[str, tuple[str, str]]:
    """A config of each suite, and its threshold file or nothing."""
    texts = {"megatron": (sample.text, sample.thresholds_text)}
    for suite, arguments in TEMPLATES.items():
        subprocess.run([binary, "copy", *arguments, "--force"], cwd=sample.folder, capture_output=True, check=True)
        text = (sample.folder / f"{arguments[0]}.json").read_text()
        text = text.replace(" <changeme>", "").replace('ADDR": "<changeme>"', 'ADDR": "10.0.0.1"')
        texts[suite] = text, (sample.folder / json.loads(text)["threshold_json"]).read_text()
    for suite in ("rccl", "ibperf", "health", "platform", "preflight"):
        texts[suite] = next((FIXTURES / suite).glob("*.json")).read_text(), ""
    texts["with findings"] = sample.text.replace('"NCCL_DEBUG"', '"NCCL_DEBGU"'), sample.thresholds_text
    return texts


def sites(binary: str, sample: Sample, count: int) -> dict[str, Site]:
    written = {}
    for name, (text, thresholds) in config_texts(binary, sample).items():
        site = written[name] = Site(sample.folder / f"{count} {name}", [], [], int(name == "with findings"))
        site.folder.mkdir(exist_ok=True)
        named = json.loads(text).get("threshold_json")
        for i in range(count):
            config, limits = f"site{i}{'_distributed' if named else ''}.json", f"site{i}_threshold.json"
            files = {config: text.replace(named, limits), limits: thresholds} if named else {config: text}
            for file, content in files.items():
                (site.folder / file).write_text(content)
            site.configs.append(config)
            site.files += files
    return written


def suites(binary: str, sample: Sample, count: int) -> None:
    print(f"\n| `validate` of {count:,} | cat | As operands | As a folder | Memory |\n|---|---|---|---|---|")
    for name, site in sites(binary, sample, count).items():
        validate = [binary, "validate", "--strict"]
        commands = {"cat": ["cat", *site.files], "operands": [*validate, *site.configs], "folder": [*validate, "."]}
        statuses = {**dict.fromkeys(commands, site.status), "cat": 0}
        cat, *own = compare(commands, site.folder, 0.4, statuses).values()
        ratios = " | ".join(f"{result.seconds / cat.seconds:.2f}x" for result in own)
        print(f"| {name} | {milliseconds(cat)} | {ratios} | {own[0].mebibytes:.1f} MiB |", flush=True)


def small_commands(binary: str, sample: Sample) -> None:
    config, thresholds = sample.write("small")
    own = [
        ["list"],
        ["explain", "unknown-key"],
        ["schema", "megatron"],
        ["show", config],
        ["layouts", config, "--nodes=2"],
        ["copy", TEMPLATE, "--gpu=MI325X", "--force", "--output=copied"],
    ]
    commands = {"cat of a config": ["cat", config, thresholds], **{words[0]: [binary, *words] for words in own}}
    show("Other commands", compare(commands, sample.folder, 0.4))


def microseconds(work: Callable[[], object]) -> str:
    return f"{min(timeit.repeat(work, number=200, repeat=5)) / 200 * 1e6:.0f} us"


def api_row(library: ctypes.CDLL, context: ctypes.c_void_p, site: Site) -> list[str]:
    path = bytes(site.folder / site.configs[0])
    texts = [(site.folder / file).read_bytes() for file in site.files]
    buffers = [texts[0], ctypes.c_size_t(len(texts[0]))]
    buffers += [texts[1], ctypes.c_size_t(len(texts[1]))] if texts[1:] else [None, ctypes.c_size_t(0)]
    config = ctypes.c_void_p()

    def load(function: Callable[..., int], *arguments: object) -> None:
        if function(context, path, *arguments, ctypes.byref(config)) != 0:
            raise SystemExit(f"cannot load {path!r}")
        library.cvsconf_config_free(config)

    return [
        microseconds(lambda: [json.loads(text) for text in texts]),
        microseconds(lambda: load(library.cvsconf_load_memory, *buffers)),
        microseconds(lambda: load(library.cvsconf_load)),
    ]


def api(binary: str, sample: Sample) -> None:
    """Through the shared library that is built beside the program. Python's json only parses, as CVS does first."""
    library = ctypes.CDLL(str(Path(binary).with_name("libcvsconf.so")))
    library.cvsconf_context_new.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.cvsconf_context_new())
    print("\n| A load by the C API | json.loads() | cvsconf_load_memory() | cvsconf_load() |\n|---|---|---|---|")
    for name, site in sites(binary, sample, 1).items():
        print(f"| {name} | {' | '.join(api_row(library, context, site))} |", flush=True)
    library.cvsconf_context_free(context)
