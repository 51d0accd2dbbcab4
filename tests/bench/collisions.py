"""Keys that collide in the quick hash of a map."""

import itertools
from collections.abc import Iterator


def quick_mix(state: int, word: int) -> int:
    """As in src/base/map.c."""
    state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
    return state ^ state >> 32


def colliding_keys(count: int) -> list[str]:
    """Keys of two blocks with one quick hash: the second word of a block undoes what the first did to the state."""

    def blocks(state: int) -> Iterator[str]:
        for number in itertools.count():
            first = (b"%08x" % number)[::-1]
            second = quick_mix(state, int.from_bytes(first, "little")).to_bytes(8, "little")
            if second.isascii() and 0 not in second:
                yield (first + second).decode()

    choices = [list(itertools.islice(blocks(state), 448)) for state in (32, 0)]
    return ["".join(key) for key in itertools.islice(itertools.product(*choices), count)]
