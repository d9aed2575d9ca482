"""Runs random systems at random sizes, mappings, folds, thread counts and processors.

`systole run` and `systole sim` are held against an oracle with unbounded integers, and `systole verify` compares the
back ends with each other. A case that fails is shrunk and saved, with its inputs, as a .sys file whose first line holds
its flags. Given such files, this runs them again.
"""
import argparse
import collections
import concurrent.futures
import functools
import math
import os
import sys
import tempfile
from pathlib import Path

from choices import Choices, shrink
from judge import Case, Judge, Outcome
from loops import Loops
from rewritable import REWRITES, Rewritable
from systems import System

SMALL = [2, 1, 3, 4, 5, 7]
# Each is just past some vector, register tile, strip or cache block.
LARGE = SMALL + [9, 17, 33, 67, 131, 259, 521, 1031, 4099]
MOST_POINTS = [10_000] * 6 + [40_000, 150_000]  # The oracle's time grows with them.
PROCESSORS = [[], [], ["--cpu", "x86-64"], ["--cpu", "x86-64-v3"]]


def choose_sizes(choices: Choices, system: System, options: list[int]) -> dict[str, int]:
    sizes = {name: choices.pick(options) for name in system.params}
    most_points = choices.pick(MOST_POINTS)
    while math.prod(sizes[index.size] for index in system.indices) > most_points:
        name = choices.pick([name for name in sizes if sizes[name] > 1])
        sizes[name] = max(size for size in options if size < sizes[name])
    return sizes


def choose_mapping(choices: Choices, system: System) -> list[str]:
    two_axes = len(system.indices) > 2
    flags = choices.pick([[], [], ["--optimize", "pes"], ["--topology", "linear"]] + two_axes * [["--topology", "mesh"], ["--topology", "hex"]])
    if choices.one_in(3):
        extents = [choices.between(1, 4) for _ in range(1 + (two_axes and "linear" not in flags))]
        flags = [*flags, "--array", "x".join(map(str, extents))]
    return flags


def choose_hardware(choices: Choices, sizes: dict[str, int], is_folded: bool) -> list[str]:
    flags = choices.pick([[], [], [], ["--pipeline"], ["--latency", "add=2,max=1,mul=2"], ["--broadcast"]])
    if is_folded and choices.one_in(2):
        flags = flags + [word for name, size in sizes.items() for word in ("--max", f"{name}={size + choices.between(0, 4)}")]
    if choices.one_in(5):
        flags = flags + ["--sram", "64K", "--bandwidth", str(choices.pick([1, 4, 16]))]
    return flags


def make_case(choices: Choices, rewrite: str = "") -> Case:
    """Large cases test the native code's tiles and threads; small ones also the arrays."""
    large = not rewrite and choices.one_in(2)
    rewrite = rewrite or (choices.pick([*REWRITES, "sequence"]) if choices.one_in(5) else "")
    kind = Loops if large and choices.one_in(3) else System
    system = Rewritable(choices, rewrite) if rewrite in REWRITES else kind(choices)
    sizes = choose_sizes(choices, system, LARGE if large else SMALL)
    flags = [word for name, size in sizes.items() for word in ("-D", f"{name}={size}")]
    flags += ["--threads", str(choices.between(1, 3)), "--random", str(choices.below(600))]
    flags += ["--strict-fp"] * choices.one_in(3) + ["--no-check-overflow"] * choices.one_in(8)
    flags += ["--only", "native"] if large else choose_mapping(choices, system) + ["--rewrite", rewrite] * bool(rewrite)
    flags += choices.pick(PROCESSORS)
    return Case(system.text, tuple(flags if large else flags + choose_hardware(choices, sizes, "--array" in flags)))


def run(case: Case, seconds: int, verifies: bool) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        return Judge(case, Path(folder), seconds).judge(verifies)


def rewrite_for(seed: int, rewrites: bool) -> str:
    names = [*REWRITES, "sequence"]
    return names[seed % len(names)] if rewrites else ""


def run_named(seconds: int, verify_every: int, rewrites: bool, name: Path | int) -> Outcome:
    if isinstance(name, Path):
        return run(Case.load(name), seconds, True)
    return run(make_case(Choices(name), rewrite_for(name, rewrites)), seconds, name % verify_every == 0)


def report(seed: int, rewrite: str, failure: str, tries: int, seconds: int, folder: Path) -> None:
    choices, verifies = Choices(seed), failure.startswith("verify")
    make_case(choices, rewrite)
    shortest = shrink(choices.made, lambda replay: run(make_case(replay, rewrite), seconds, verifies).failure == failure, tries)
    case = make_case(Choices(shortest), rewrite)
    (folder / str(seed)).mkdir(parents=True, exist_ok=True)
    (folder / f"{seed}.sys").write_text(case.saved())
    print(f"--- {folder / f'{seed}.sys'}\n{case.saved()}{Judge(case, folder / str(seed), seconds).judge(verifies).said}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="saved cases, or folders of them, to run as well")
    parser.add_argument("--count", type=int, default=5000, help="how many cases to generate")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the others count on from it")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--verify-every", type=int, default=1, metavar="N",
                        help="run the slow `verify`, with its interpreter and Verilog, on only one case in N")
    parser.add_argument("--rewrites", action="store_true", help="generate only cases for the mapper's rewrites, each in turn")
    parser.add_argument("--shrink", type=int, default=300, help="runs to spend on the first failure of each kind")
    parser.add_argument("--seconds", type=int, default=60, help="after which a case counts as hung")
    parser.add_argument("--save", type=Path, default=Path("build/fuzz"), help="where failing cases go")
    arguments = parser.parse_args()

    files = [file for path in arguments.files for file in (sorted(path.glob("*.sys")) if path.is_dir() else [path])]
    names: list[Path | int] = [*files, *range(arguments.seed, arguments.seed + arguments.count)]
    counts: collections.Counter[str] = collections.Counter()
    failures: dict[str, list[Path | int]] = collections.defaultdict(list)
    with concurrent.futures.ProcessPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(functools.partial(run_named, arguments.seconds, arguments.verify_every, arguments.rewrites), names)
        for name, outcome in zip(names, outcomes):
            counts.update(outcome.counts)
            if outcome.failure:
                failures[outcome.failure].append(name)
                print(f"{name}: {outcome.failure}", flush=True)
    for failure, (first, *_) in failures.items():
        if isinstance(first, int):
            report(first, rewrite_for(first, arguments.rewrites), failure, arguments.shrink, arguments.seconds, arguments.save)
    failed = sum(map(len, failures.values()))
    for what, count in sorted(counts.items()):
        print(f"{count:6} {what}")
    finished = counts["run gave the oracle's values"]
    if 2 * finished < arguments.count:
        print("too few runs finished for their values to be compared")
    unused = [name for name in REWRITES if arguments.rewrites and not counts[f"were rewritten by {name}"]]
    if unused:
        print(f"no case was rewritten by {', '.join(unused)}")
    print(f"{len(names) - failed} passed, {failed} failed")
    return 1 if failed or unused or 2 * finished < arguments.count else 0


if __name__ == "__main__":
    sys.exit(main())
