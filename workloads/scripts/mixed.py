"""Usage: mixed.py SEED ROUNDS. Prints a checksum of six kinds of work on data made from the seed.

It imports only sys, so all its time is the interpreter's own. That is why some types are quoted.
"""
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

state = int(sys.argv[1]) % 2147483646 + 1
SYLLABLES = "an ber co di el fu gor hi ka lum mo ne".split()


def random(limit: int) -> int:
    global state
    state = state * 48271 % 2147483647
    return state % limit


def sort_records() -> int:
    records = [{"key": random(1000), "serial": i} for i in range(600)]
    records.sort(key=lambda record: (record["key"], record["serial"]))
    return sum(i * record["serial"] for i, record in enumerate(records))


def count_words() -> int:
    words = (f"{SYLLABLES[random(12)]}{SYLLABLES[random(12)]}-{random(4)}" for _ in range(800))
    counts: dict[str, int] = {}
    for word in " ".join(words).replace("-", "").upper().split():
        counts[word] = counts.get(word, 0) + 1
    return sum(ord(word[1]) * count * count for word, count in counts.items())


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.children: "list[Node | None]" = [None, None]

    def insert(self, key: int) -> None:
        side = key >= self.key
        if child := self.children[side]:
            child.insert(key)
        else:
            self.children[side] = Node(key)

    def __iter__(self) -> "Iterator[int]":
        yield from self.children[0] or ()
        yield self.key
        yield from self.children[1] or ()


def grow_tree() -> int:
    root = Node(50000)
    for _ in range(500):
        root.insert(random(100000))
    keys = list(root)
    assert keys == sorted(keys), "the tree is out of order"
    return sum(keys[::7])


def spread_heat() -> int:
    rod = [random(1000) / 8 for _ in range(400)]
    for _ in range(20):
        for i in range(1, len(rod) - 1):
            rod[i] = rod[i - 1] * 0.25 + rod[i] * 0.5 + rod[i + 1] * 0.25
    return int(rod[200] * 1024)


def multiply_long_numbers() -> int:
    product = 1
    for _ in range(600):
        product *= random(1 << 30) + 1
    return pow(product, 65537, (1 << 1279) - 1)


def catch_exceptions() -> int:
    table = {random(512): i for i in range(256)}
    total = 0
    for _ in range(1500):
        try:
            total += table[random(512)]
        except KeyError:
            total += 1
    return total


checksum = 0
for _ in range(int(sys.argv[2])):
    for work in (sort_records, count_words, grow_tree, spread_heat, multiply_long_numbers,
                 catch_exceptions):
        checksum = (checksum * 65599 + work()) % 4294967291
print("checksum:", checksum)
