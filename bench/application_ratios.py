"""Times the programs of tests/applications against their plain loops, on one thread. Above 1, Systole is faster."""
import os
import sys
import tempfile
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/applications"))
os.environ["SYSTOLE_THREADS"] = "1"

from applications import APPLICATIONS, checked_calls, compiled, plain_loops

ROUNDS = 7


def main(words: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        loops = plain_loops(Path(name), "-O3", "-march=native", "-mprefer-vector-width=512")
        print("| Program | Sizes | Plain loops, ms | Systole, ms | Ratio |\n| --- | --- | --- | --- | --- |")
        for application in APPLICATIONS:
            if words and application.name not in words:
                continue
            calls = checked_calls(application, application.bench_sizes, loops, compiled(application, Path(name)))
            rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(ROUNDS)]
            theirs, ours = map(min, zip(*rounds))
            sizes = " × ".join(map(str, application.bench_sizes))
            print(f"| {application.name} | {sizes} | {theirs * 1e3:.2f} | {ours * 1e3:.2f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
