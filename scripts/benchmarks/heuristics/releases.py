"""Scores the check for FORTIFY 3, and what `diff` and a baseline see in stripped files.

An object counts as changed by level 3 if it has more checked calls than at level 2.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import Executor
from pathlib import Path

from corpus import TOOLCHAINS, TRACES, Builder, Program, fetch, quoted, run

LEVEL = "-O2"

# For each row of the table, whether each of its cases came out right.
Outcomes = dict[str, list[bool]]


class Scorer:
    def __init__(self, flagcost: Path, builder: Builder, pool: Executor, outcomes: Outcomes) -> None:
        self.flagcost, self.builder, self.pool, self.outcomes = flagcost, builder, pool, outcomes

    def objects(self, flags: str) -> list[Path]:
        return list(self.pool.map(lambda file: self.builder.compile(file, flags, LEVEL),
                                  self.builder.files))

    def linked(self, name: str, objects: list[Path], others: dict[int, Path]) -> str:
        """Links the objects, with some of them replaced."""
        chosen = [others.get(index, one) for index, one in enumerate(objects)]
        return f"{self.builder.link(name, chosen, self.builder.toolchain.linkers[0])}.stripped"

    def ask(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.flagcost, *arguments, "--format", "json"], capture_output=True,
                              text=True, check=False)

    def expect(self, row: str, status: int, *arguments: str) -> None:
        is_right = self.ask(*arguments).returncode == status
        self.outcomes[row].append(is_right)
        if not is_right:
            print(f"wrong: {' '.join(arguments)}", file=sys.stderr)

    def checked_calls(self, target: Path) -> int:
        return len(re.findall(TRACES["fortify"], run(f"objdump -r {quoted(target)}", target.parent)))

    def score_levels(self) -> None:
        twos, threes = self.objects("with"), self.objects("level-3")
        changed = [index for index, (two, three) in enumerate(zip(twos, threes))
                   if self.checked_calls(two) < self.checked_calls(three)]
        two, three = self.linked("whole", twos, {}), self.linked("whole-3", threes, {})
        gate = ("--require", "fortify-3")
        self.expect("fortify-3 passes level 3", 0, "audit", three, *gate)
        self.expect("diff passes level 2 to 3", 0, "diff", two, three, *gate)
        if changed:
            self.expect("fortify-3 fails level 2", 1, "audit", two, *gate)
            self.expect("diff --strict fails level 3 to 2", 1, "diff", three, two, "--strict", *gate)
            self.expect("diff fails level 3 to 2", 1, "diff", three, two, *gate)
        for index in changed if len(twos) > 1 else []:
            mixed = self.linked(f"level-2-in-{index}", threes, {index: twos[index]})
            self.expect("fortify-3 fails one object at level 2", 1, "audit", mixed, *gate)

    def score_lost_objects(self) -> None:
        """The old release has one object without canaries, and each new one has a second."""
        guarded = self.objects("with")
        needy = [index for index, one in enumerate(guarded)
                 if "stack-protector" in self.builder.traces_in(one)]
        bare = {index: self.builder.compile(self.builder.files[index], "without", LEVEL)
                for index in needy}
        gate = ("--require", "stack-protector", "--only", "required")
        olds = {index: self.linked(f"lost-{index}", guarded, {index: bare[index]}) for index in needy}

        def gaps_in(file: str) -> int:
            found = json.loads(self.ask("audit", file, *gate).stdout)["files"][0]["mitigations"]
            return int(found["stack-protector"]["total"] - found["stack-protector"]["protected"])

        seen = {index: gaps for index in needy if (gaps := gaps_in(olds[index])) > 0}
        if len(needy) < 2 or not seen:
            return
        first = min(seen, key=lambda index: seen[index])
        baseline = f"{olds[first]}.toml"
        self.ask("audit", olds[first], "--write-baseline", baseline, *gate)
        moved = self.linked("lost-moved", [bare[first], *guarded[:first], *guarded[first + 1:]][::-1], {})
        self.expect("diff passes another link order", 0, "diff", olds[first], moved, "--strict", *gate)
        self.expect("a baseline passes it", 0, "audit", moved, "--baseline", baseline, *gate)
        for index in (one for one in needy if one != first):
            new = self.linked(f"lost-{first}-{index}", guarded, {first: bare[first], index: bare[index]})
            self.expect("diff fails a second lost object", 1, "diff", olds[first], new, *gate)
            self.expect("a baseline fails it", 1, "audit", new, "--baseline", baseline, *gate)


def score_releases(flagcost: Path, programs: list[Program], work: Path, pool: Executor) -> None:
    outcomes: Outcomes = defaultdict(list)
    for program in programs:
        print(f"building {program.name}", file=sys.stderr, flush=True)
        source = fetch(program, work)
        for toolchain in (one for one in TOOLCHAINS if not one.tools):
            scorer = Scorer(flagcost, Builder(program, source, work, toolchain, LEVEL), pool, outcomes)
            scorer.score_levels()
            scorer.score_lost_objects()
    print("\n| Stripped, at -O2 | Right |\n|---|--:|")
    for row, results in outcomes.items():
        print(f"| {row} | {sum(results)} of {len(results)} |")
