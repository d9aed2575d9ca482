"""The figures of docs/verilog.md: what two designs cost on an iCE40, and our simulator's speed against Verilator's."""
import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTOLE = ROOT / "build/systole"
DESIGNS = {
    "4×4 byte product, K = 8": "matmul_i8.sys -D M=4 -D N=4 -D K=8 --space i,j",
    "4×4 byte product, K = 8192": "matmul_i8.sys -D M=4 -D N=4 -D K=8192 --space i,j",
    "8-PE aligner, 1000 letters": "smith_waterman.sys -D n=1000 -D m=8 --space j",
}
REPEATS = 3
EXTRA_PROBLEMS = 4


def run(folder: Path, *command: object) -> float:
    """Runs a command that must succeed, and returns the seconds that it took."""
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def systole(folder: Path, command: str, design: str, *flags: object) -> None:
    example, *words = design.split()
    run(folder, SYSTOLE, command, ROOT / "examples" / example, *words, *flags)


def emit(folder: Path, design: str) -> None:
    systole(folder, "compile", design, "--emit", "verilog", "--name", "top", "-o", ".")


def synthesize(folder: Path, options: str) -> dict[str, int]:
    """The number of cells of each type."""
    run(folder, "yosys", "-p", f"read_verilog -sv top.v; synth_ice40 -top top {options}; tee -o cells.json stat -json")
    return json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]


def flip_flops(cells: dict[str, int]) -> int:
    return sum(count for name, count in cells.items() if name.startswith("SB_DFF"))


def report_synthesis(folder: Path, wanted: str) -> None:
    print("| Design | LUTs | Flip-flops | Clock | LUTs with `-dsp` | DSPs |\n| --- | --- | --- | --- | --- | --- |")
    for name, design in DESIGNS.items():
        if wanted not in name:
            continue
        emit(folder, design)
        with_dsp = synthesize(folder, "-dsp")
        plain = synthesize(folder, "-json top.json")
        run(folder, "nextpnr-ice40", "--hx8k", "--package", "ct256", "--json", "top.json", "--report", "timing.json")
        (clock,) = json.loads((folder / "timing.json").read_text())["fmax"].values()
        print(f"| {name} | {plain['SB_LUT4']} | {flip_flops(plain)} | {clock['achieved']:.0f} MHz "
              f"| {with_dsp['SB_LUT4']} | {with_dsp.get('SB_MAC16', 0)} |", flush=True)


def report_simulators(folder: Path, side: int) -> None:
    """Both check their product: the bench against native code, and `sim` here against the bench's file."""
    design = f"matmul_i8.sys -D M={side} -D N={side} -D K=16384 --space i,j --random 1"
    emit(folder, design)
    building = run(folder, "verilator", "--binary", "-O3", "-j", 0, "-CFLAGS", "-march=native", "-MAKEFLAGS",
                   "OPT_FAST=-O2", "-o", "bench", "top_tb.v", "top.v")

    def bench(problems: int) -> float:
        return min(run(folder, "obj_dir/bench", f"+problems={problems}") for _ in range(REPEATS))

    def simulate() -> dict[str, float]:
        systole(folder, "sim", design, "--stats", "stats.json", "--out", "C=C.csv")
        return json.loads((folder / "stats.json").read_text())

    # The difference leaves out the reading of the stimuli.
    theirs = (bench(1 + EXTRA_PROBLEMS) - bench(1)) / EXTRA_PROBLEMS
    ours = min((simulate() for _ in range(REPEATS)), key=lambda stats: stats["run_seconds"])
    product = [int(cell) % 2**32 for row in (folder / "C.csv").read_text().split() for cell in row.split(",")]
    if product != [int(word, 16) for word in (folder / "C.hex").read_text().split()]:
        raise SystemExit("the two simulators give different products")

    work = ours["pe_count"] * ours["cycles"]
    print(f"| {side}×{side} byte product | Build | PE-cycles a second |\n| --- | --- | --- |")
    print(f"| Verilator | {building:.1f} s | {work / theirs / 1e9:.2f} billion |")
    print(f"| `systole sim` | {ours['compile_seconds']:.1f} s | {work / ours['run_seconds'] / 1e9:.2f} billion |")
    print(f"\n`systole sim` runs {theirs / ours['run_seconds']:.1f} times as fast.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=["synthesis", "simulators"])
    parser.add_argument("--only", default="", help="synthesizes only the designs whose name has this text")
    parser.add_argument("--side", type=int, default=16, help="of the simulated array")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.report == "synthesis":
            report_synthesis(Path(folder), arguments.only)
        else:
            report_simulators(Path(folder), arguments.side)


if __name__ == "__main__":
    main()
