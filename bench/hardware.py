"""The figures of docs/verilog.md: what designs cost on an iCE40, their cycles on a bus, and our simulator's speed against Verilator's."""
import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTOLE = ROOT / "build/systole"
FILTER = """param n, m
index i in 1..n, j in 0..m-1
input w[j], x[2-m..n] : i8
output y[i] : i32
y[i] = sum[j](w[j] * x[i-j])"""
# Each is a program and its flags.
DESIGNS = {
    "4×4 byte product": ((ROOT / "examples/matmul_i8.sys").read_text(), "-D M=4 -D N=4 -D K=1024 --space i,j"),
    "16-tap filter": (FILTER, "-D n=1000 -D m=16 --space j"),
    "8-PE aligner": ((ROOT / "examples/smith_waterman.sys").read_text().replace("i32", "i16"), "-D n=1000 -D m=8 --space j"),
}
BUS_DESIGNS = [
    "matmul_i8.sys --size 48 --array 4x4 --space i,j --sram 8K --bandwidth 2",
    "matmul_i8.sys --size 40 --array 4x4 --space i,j --sram 8K --bandwidth 8 --max M=4096,N=4096,K=4096",
    "fir.sys -D n=2000 -D m=2 --space j --sram 1K --bandwidth 4",
    "smith_waterman.sys -D n=600 -D m=32 --array 4 --sram 2K --bandwidth 1",
]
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


def place(folder: Path, program: str, flags: str) -> str:
    """The clock and the logic cells."""
    (folder / "design.sys").write_text(program)
    run(folder, SYSTOLE, "compile", "design.sys", *flags.split(), "--emit", "verilog", "--name", "top", "-o", ".")
    run(folder, "yosys", "-p", "synth_ice40 -top top -json top.json", "top.v")
    run(folder, "nextpnr-ice40", "--hx8k", "--package", "ct256", "--seed", 1, "--json", "top.json", "--report", "timing.json")
    report = json.loads((folder / "timing.json").read_text())
    (clock,) = report["fmax"].values()
    return f"{clock['achieved']:.0f} / {report['utilization']['ICESTORM_LC']['used']}"


def report_synthesis(folder: Path, wanted: str, plain: bool) -> None:
    print(f"| MHz / logic cells | {'Plain' if plain else '`--pipeline`'} |\n| --- | --- |")
    for name, (program, flags) in DESIGNS.items():
        if wanted in name:
            print(f"| {name} | {place(folder, program, flags + ('' if plain else ' --pipeline'))} |", flush=True)


def report_bus(folder: Path) -> None:
    print("| Example and flags | `sim` | Verilog | More |\n| --- | --- | --- | --- |")
    for design in BUS_DESIGNS:
        emit(folder, f"{design} --random 1")
        systole(folder, "sim", design, "--random", 1, "--stats", "stats.json")
        run(folder, "iverilog", "-o", "bench", "top_tb.v", "top.v")
        run(folder, "vvp", "-l", "log", "bench")
        ours = json.loads((folder / "stats.json").read_text())["cycles"]
        theirs = int((folder / "log").read_text().split("PASS cycles=")[1].split()[0])
        print(f"| `{design}` | {ours} | {theirs} | {theirs / ours - 1:.1%} |", flush=True)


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
    parser.add_argument("report", choices=["synthesis", "bus", "simulators"])
    parser.add_argument("--only", default="", help="synthesizes only the designs whose name has this text")
    parser.add_argument("--plain", action="store_true", help="places them without --pipeline")
    parser.add_argument("--side", type=int, default=16, help="of the simulated array")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.report == "synthesis":
            report_synthesis(Path(folder), arguments.only, arguments.plain)
        elif arguments.report == "bus":
            report_bus(Path(folder))
        else:
            report_simulators(Path(folder), arguments.side)


if __name__ == "__main__":
    main()
