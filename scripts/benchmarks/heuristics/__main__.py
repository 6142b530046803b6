"""Scores the audit's heuristic checks, and those of its peers. See scripts/bench heuristics."""

import argparse
import json
import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corpus import FORMS, TRACES, Link, Program, links_of
from releases import score_releases

FALSE_ALARM_TARGET = 1
FALSE_PASS_TARGETS = {"stack-protector": 2, "stack-clash": 2, "fortify": 10}

# The verdict on each mitigation that a tool checks, in flagcost's words.
Verdicts = dict[str, str]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace",
                          check=False).stdout


def remembered_output(tool: str, file: Path, option: str) -> str:
    """The peers are slow and do not change, so their answers are kept."""
    answer = Path(f"{file}.{tool}")
    if not answer.exists():
        answer.write_text(output_of(tool, *option.format(file).split("|")))
    return answer.read_text()


def ask_flagcost(program: Path, file: Path) -> Verdicts:
    report = json.loads(output_of(program, "audit", "--format", "json", file))
    return {name: report["files"][0]["mitigations"][name]["verdict"] for name in TRACES}


def ask_checksec(file: Path) -> Verdicts:
    found = json.loads(remembered_output("checksec", file, "--output=json|--file={}"))[str(file)]
    return {"stack-protector": "full" if found["canary"] == "yes" else "absent",
            "fortify": "full" if found["fortify_source"] == "yes" else "absent"}


def ask_hardening_check(file: Path) -> Verdicts:
    text = remembered_output("hardening-check", file, "{}")
    titles = {"stack-protector": "Stack protected", "stack-clash": "Stack clash protection",
              "fortify": "Fortify Source functions"}
    words = {"yes": "full", "no": "absent", "unknown": "no-sites"}  # its gate lets unknown pass
    answers = {name: re.search(rf"{title}: (\w+)", text) for name, title in titles.items()}
    return {name: words[answer[1]] for name, answer in answers.items() if answer}


@dataclass
class Judge:
    title: str
    form: str
    ask: Callable[[Path], Verdicts]
    has_targets: bool = False


def score(judge: Judge, links: list[Link], pool: ThreadPoolExecutor, lists: bool) -> bool:
    """Prints a row of the table, and returns whether it meets the targets."""
    files = [Path(f"{link.path}.{judge.form}") for link in links]
    cases: Counter[tuple[str, bool]] = Counter()
    wrong: Counter[tuple[str, bool]] = Counter()
    for link, file, verdicts in zip(links, files, pool.map(judge.ask, files)):
        for name in verdicts.keys() & link.mitigations:
            cases[name, link.is_whole] += 1
            if (verdicts[name] in ("full", "no-sites")) != link.is_whole:
                wrong[name, link.is_whole] += 1
                if lists:
                    print(f"{name} {verdicts[name]} {file}", file=sys.stderr)
    cells = []
    meets_targets = True
    for key in ((name, is_whole) for is_whole in (True, False) for name in TRACES):
        percent = 100 * wrong[key] / max(cases[key], 1)
        meets_targets &= percent <= (FALSE_ALARM_TARGET if key[1] else FALSE_PASS_TARGETS[key[0]])
        cells.append(f"{percent:.1f}% ({wrong[key]}/{cases[key]})" if cases[key] else "–")
    print("|", " | ".join([judge.title, *cells]), "|", flush=True)
    return meets_targets or not judge.has_targets


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench heuristics")
    parser.add_argument("--flagcost", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps sources and builds")
    parser.add_argument("--tuning", action="store_true",
                        help="scores the other programs, without peers, and lists each mistake")
    parser.add_argument("--releases", action="store_true",
                        help="scores FORTIFY's levels, `diff` and baselines instead")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    recipes = tomllib.loads(Path(__file__).with_name("programs.toml").read_text())
    programs = [Program(name, excepted=keys.pop("except", []), **keys)
                for name, keys in recipes.items()]
    judges = [Judge(f"flagcost, {form}", form, lambda file: ask_flagcost(options.flagcost, file),
                    has_targets=True) for form in reversed(FORMS)]
    if not options.tuning:
        judges += [Judge("checksec, stripped", "stripped", ask_checksec),
                   Judge("hardening-check, stripped", "stripped", ask_hardening_check)]
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = [one for one in programs if one.kept_aside != options.tuning]
        if options.releases:
            score_releases(options.flagcost, programs, options.work.resolve(), pool)
            return 0
        links = []
        for program in programs:
            print(f"building {program.name}", file=sys.stderr, flush=True)
            links += links_of(program, options.work.resolve(), pool)
        if options.build_only:
            return 0
        for title, is_cross in (("x86-64", False), ("AArch64", True)):
            columns = [f"{kind}: {name}" for kind in ("Whole, fails", "Mixed, passes")
                       for name in TRACES]
            print(f"\n| {' | '.join([title, *columns])} |\n|---{'|--:' * len(columns)}|")
            chosen = [link for link in links if bool(link.toolchain.tools) == is_cross]
            results += [score(judge, chosen, pool, options.tuning and judge.has_targets)
                        for judge in judges]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
