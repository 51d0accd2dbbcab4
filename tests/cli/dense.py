"""Files that hold as many values, or faults, as fit in their size."""

import itertools
import json
import string

# A file of the fixture, and the keys down to a list or an object in it.
COMMENT = ("config", "_comment")
VOLUMES = ("config", "container", "runtime", "args", "volumes")
VARIABLES = ("config", "container", "env")
THRESHOLD_LIST = ("thresholds", "other")
CLUSTER_LIST = ("cluster", "other")


def repeated(unit, size):
    """A * in `unit` stands for a name that differs each time."""
    if "*" not in unit:
        return unit * (size // len(unit.encode()))
    names = ("".join(name) for n in itertools.count(1) for name in itertools.product(string.ascii_letters, repeat=n))
    parts = []
    while size > 0:
        parts.append(unit.replace("*", next(names)))
        size -= len(parts[-1])
    return "".join(parts)


def filled(text, keys, unit, size):
    """`text` with about `size` bytes of `unit` in the list or object at `keys`."""
    root = holder = json.loads(text)
    if "paths.long" in unit and "paths" in root:
        root["paths"]["long"] = "/a" * 30000
    is_list = ":" not in unit
    for key in keys[:-1] if is_list else keys:
        holder = holder.setdefault(key, {})
    if is_list:
        holder[keys[-1]] = ["MARK", "/a:/a"]
        return json.dumps(root).replace('"MARK",', repeated(unit, size))
    holder["MARK"] = 0
    return json.dumps(root).replace('"MARK": 0', repeated(unit, size).rstrip(","))
