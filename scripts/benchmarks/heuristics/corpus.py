"""Builds real programs with and without the flags, and links them whole and as mixtures.

What a flag changes in an object is read from objdump's text, so it does not depend on the audit.
Everything is kept in the work folder and made only once.
"""

import fnmatch
import re
import shlex
import subprocess
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path

FLAGS = {
    "with": "-fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2",
    "without": "-fno-stack-protector -fno-stack-clash-protection -U_FORTIFY_SOURCE",
    "level-3": "-fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=3",
    "probes": "-fno-stack-protector -fstack-clash-protection -U_FORTIFY_SOURCE",
}
TRACES = {
    "stack-protector": r"%fs:0x28|__stack_chk_guard",
    "stack-clash": r"sub +\$0x1000,%rsp\n.*(or|mov)q +\$0x0,|xorq +\$0x0,\(%rsp\)"
    r"|sub\s+sp, sp, #0x10, lsl #12\n.*str\s+xzr, \[sp",
    "fortify": r"R_\w+\s+__(?!stack_)\w+_chk\b",
}
FORMS = {"debug": [], "symbols": ["--strip-debug"], "stripped": ["--strip-all"]}
MIXTURES_UNDER_LTO = 2  # each is a whole compilation


@dataclass(frozen=True)
class Toolchain:
    name: str
    c: str
    cxx: str
    tools: str  # the prefix of objdump and strip
    levels: tuple[str, ...]
    linkers: tuple[str, ...]


LEVELS = ("-O0", "-O2", "-O3", "-Os", "-O2 -flto")
CROSS = "aarch64-linux-gnu-"
# By default clang probes every page on AArch64, where gcc counts on a guard of 64 KiB.
CLANG_CROSS = " --target=aarch64-linux-gnu -mstack-probe-size=65536"
TOOLCHAINS = (
    Toolchain("gcc", "gcc", "g++", "", LEVELS, ("bfd", "gold", "mold", "lld")),
    Toolchain("clang", "clang-19", "clang++-19", "", LEVELS, ("lld-19", "bfd", "gold", "mold")),
    Toolchain("gcc-aarch64", CROSS + "gcc", CROSS + "g++", CROSS, ("-O0", "-O2"), ("bfd", "gold")),
    Toolchain("clang-aarch64", "clang-19" + CLANG_CROSS, "clang++-19" + CLANG_CROSS, CROSS,
              ("-O2",), ("lld-19", "bfd")),
)


@dataclass
class Program:
    name: str
    files: list[str]
    excepted: list[str] = field(default_factory=list)
    flags: str = ""
    link: str = ""
    write: dict[str, str] = field(default_factory=dict)
    kept_aside: bool = False


@dataclass
class Link:
    """A linked program. Its forms are the files `path`.debug, .symbols and .stripped."""

    path: Path
    toolchain: Toolchain
    is_whole: bool
    mitigations: list[str]  # those that it has in full, or that its one plain object lacks


def run(command: str, folder: Path) -> str:
    result = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True,
                            errors="replace", check=False)
    if result.returncode != 0:
        raise SystemExit(f"{command}\nfailed in {folder}:\n{result.stderr[-2000:]}")
    return result.stdout


def quoted(*paths: Path) -> str:
    return shlex.join(map(str, paths))


class Builder:
    """Builds one program with one toolchain at one level of optimisation."""

    def __init__(self, program: Program, source: Path, work: Path, toolchain: Toolchain,
                 level: str) -> None:
        self.program, self.source, self.toolchain, self.level = program, source, toolchain, level
        self.folder = work / program.name / toolchain.name
        self.files = sorted({file for pattern in program.files for file in source.glob(pattern)
                             if not any(fnmatch.fnmatch(file.name, p) for p in program.excepted)})
        self.compiler = toolchain.c if self.files[0].suffix == ".c" else toolchain.cxx

    def compile(self, file: Path, flags: str, level: str) -> Path:
        name = str(file.relative_to(self.source)).replace("/", "-")
        target = self.folder / level.replace(" ", "") / f"{name}.{flags}.o"
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            run(f"{self.compiler} -w -g {level} {FLAGS[flags]} {self.program.flags} "
                f"-c {quoted(file)} -o {quoted(target)}", self.source)
        return target

    def changed_by_flags(self, file: Path, level: str) -> list[str]:
        names = self.traces_in(self.compile(file, "with", level))
        # A canary can be what takes a frame over a page, so the probes are tried alone too.
        if "stack-clash" in names and not self.traces_in(self.compile(file, "probes", level)):
            names.remove("stack-clash")
        return names

    def traces_in(self, flagged: Path) -> list[str]:
        answer = flagged.with_suffix(".traces")
        if not answer.exists():
            text = run(f"{self.toolchain.tools}objdump -dr --no-show-raw-insn {quoted(flagged)}",
                       self.source)
            answer.write_text(" ".join(name for name in TRACES if re.search(TRACES[name], text)))
        return answer.read_text().split()

    def link(self, name: str, objects: list[Path], linker: str) -> Path:
        path = self.folder / self.level.replace(" ", "") / f"{name}-{linker}"
        if not Path(f"{path}.stripped").exists():
            whole = Path(f"{path}.debug")
            # Under -flto, gcc takes the flags that change code from the link command too.
            run(f"{self.compiler} -w -g {self.level} {FLAGS['with']} -fuse-ld={linker} "
                f"{self.program.link} {quoted(*objects)} -lm -o {quoted(whole)}", self.source)
            for form, options in FORMS.items():
                if options:
                    run(f"{self.toolchain.tools}strip {options[0]} {quoted(whole)} "
                        f"-o {quoted(Path(f'{path}.{form}'))}", self.source)
        return path

    def links(self, pool: Executor) -> list[Link]:
        has_lto = "-flto" in self.level
        plain_level = self.level.split()[0]
        flagged = list(pool.map(lambda file: self.compile(file, "with", self.level), self.files))
        changes = list(pool.map(lambda file: self.changed_by_flags(file, plain_level), self.files))
        linkers = self.toolchain.linkers[:1] if has_lto else self.toolchain.linkers

        def whole(linker: str) -> Link:
            # glibc fortifies nothing without optimisation.
            promised = [name for name in TRACES if (name, self.level) != ("fortify", "-O0")]
            return Link(self.link("whole", flagged, linker), self.toolchain, True, promised)

        def mixture(index: int) -> Link:
            plain = self.compile(self.files[index], "without", plain_level)
            objects = [*flagged[:index], plain, *flagged[index + 1:]]
            path = self.link(plain.stem, objects, linkers[index % len(linkers)])
            return Link(path, self.toolchain, False, changes[index])

        changed = [index for index, names in enumerate(changes) if names and len(changes) > 1]
        wholes = pool.map(whole, linkers)
        mixtures = pool.map(mixture, changed[:MIXTURES_UNDER_LTO] if has_lto else changed)
        return [*wholes, *mixtures]


def fetch(program: Program, work: Path) -> Path:
    """Unpacks the source package, with apt's lists in the work folder so as to need no root."""
    apt = work / "apt"
    settings = {"Etc::SourceParts": apt / "sources", "Etc::SourceList": Path("/dev/null"),
                "State::Lists": apt / "lists", "Cache": apt / "cache"}
    command = "apt-get -qq " + " ".join(f"-o Dir::{key}={quoted(path)}"
                                        for key, path in settings.items())
    if not (apt / "cache").exists():
        for name in ("sources", "lists/partial", "cache"):
            (apt / name).mkdir(parents=True, exist_ok=True)
        entries = run("apt-get indextargets --no-release-info --format "
                      "'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' "
                      "'Component: main' | grep /debian | sort -u", work)
        (apt / "sources/debian.list").write_text(entries)
        run(f"{command} update", work)
    folder = work / program.name / "source"
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*/debian")):
        run(f"{command} source {program.name}", folder)
    source = next(folder.glob("*/debian")).parent
    for name, text in program.write.items():
        (source / name).write_text(text)
    return source


def links_of(program: Program, work: Path, pool: Executor) -> list[Link]:
    source = fetch(program, work)
    return [link for toolchain in TOOLCHAINS for level in toolchain.levels
            for link in Builder(program, source, work, toolchain, level).links(pool)]
