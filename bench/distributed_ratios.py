"""Times two ranks against two threads and one, and measures the memory of a rank. It needs Open MPI and GNU time."""
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SYSTOLE = os.environ.get("SYSTOLE", str(ROOT / "build/systole"))
MPIRUN = "mpirun --oversubscribe --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo".split()
MPIRUN += ["--allow-run-as-root"] * (os.geteuid() == 0)
ROUNDS = 3


def run(folder: Path, launcher: list[str], example: str, *flags: str) -> float:
    command = [*launcher, SYSTOLE, "run", ROOT / f"examples/{example}.sys", *flags, "--stats", "stats.json"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "stats.json").read_text())["run_seconds"]


def print_times(folder: Path) -> None:
    print("| Program | One thread, ms | Two threads, ms | Two ranks, ms | Ranks' speed over threads' |\n" + "| --- " * 5 + "|")
    ways = (([], "--threads", "1"), ([], "--threads", "2"), ([*MPIRUN, "-np", "2"], "--threads", "1", "--distributed"))
    for example, size in (("matmul", 2048), ("smith_waterman", 100_000)):
        data = ("--size", str(size), "--random", "1")
        rounds = [[run(folder, launcher, example, *data, *flags) for launcher, *flags in ways] for _ in range(ROUNDS)]
        one, threads, ranks = (1e3 * min(times) for times in zip(*rounds))
        print(f"| `{example}`, size {size} | {one:.0f} | {threads:.0f} | {ranks:.0f} | {threads / ranks:.2f} |", flush=True)


def print_memory(folder: Path) -> None:
    print("\n| Ranks | Most memory of a rank, MB |\n| --- | --- |")
    np.save(folder / "a.npy", np.ones((4096, 4096), np.float32))
    for ranks in (1, 4, 16):
        launcher = [*MPIRUN, "-np", str(ranks), "/usr/bin/time", "-f", "%M", "-a", "-o", f"peaks{ranks}"]
        run(folder, launcher, "matmul", "--in", "A=a.npy", "--in", "B=a.npy", "--out", "C=c.npy", "--threads", "1",
            "--distributed")
        print(f"| {ranks} | {max(map(int, (folder / f'peaks{ranks}').read_text().split())) / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_times(Path(name))
        print_memory(Path(name))
