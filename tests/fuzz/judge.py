"""Runs one case through the built program, and holds what it does against the oracle."""
import itertools
import json
import math
import os
import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from inexact import PRECISION, Inexact, Undecided
from oracle import ENDS, Meaning, Oracle
from syntax import parse
from systems import IS_LU

SYSTOLE = Path(os.environ.get("SYSTOLE", Path(__file__).resolve().parents[2] / "build/systole")).resolve()
DTYPES = {"bool": "bool", "gf256": "uint8", "f16": "float16", "bf16": "float32", "f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128",
          **{name: f"{'int' if name[0] == 'i' else 'uint'}{max(8, 1 << (int(name[1:]) - 1).bit_length())}" for name in ENDS}}
# The bits of the integers in one set of inputs after another, until the oracle finds one on which the run finishes.
SPREADS = [64, 14, 7, 4, 2, 1]
MAPPING_FLAGS = ("--topology", "--optimize", "--array", "--schedule", "--space", "--rewrite", "--pipeline", "--latency", "--max",
                 "--sram", "--bandwidth", "--broadcast")
NATIVE_FLAGS = ("--threads", "--cpu", "--strict-fp")
COMMON_FLAGS = ("-D", "--size", "--no-check-overflow")


@dataclass(frozen=True)
class Case:
    """The flags are those of `systole verify`. `--random` seeds the judge's inputs too."""
    source: str
    flags: tuple[str, ...]

    def saved(self) -> str:
        return f"# systole verify {' '.join(self.flags)}\n{self.source}"

    @staticmethod
    def load(path: Path) -> "Case":
        first, source = path.read_text().split("\n", 1)
        return Case(source, tuple(first.split()[3:]))

    def values(self, flag: str) -> list[str]:
        return [value for name, value in itertools.pairwise(self.flags) if name == flag]

    def words(self, *flags: str) -> list[str]:
        """Those flags, with their values."""
        return [word for before, word in itertools.pairwise(("", *self.flags))
                if word in flags or (before in flags and not word.startswith("-"))]


@dataclass
class Outcome:
    failure: str = ""  # empty if all was well; without the names and numbers, which change as a case shrinks
    said: str = ""
    counts: list[str] = field(default_factory=list)


class Failure(Exception):
    """Its arguments are the kind of failure, and the details."""


def random_value(draw: random.Random, type_: str, bits: int) -> Any:
    if type_ in PRECISION:
        real, imaginary = (draw.randint(-16, 16) / 16 if bits == 4 else float(np.float32(draw.uniform(-1, 1))) for _ in range(2))
        real = round(real * 256) / 256 if type_ == "bf16" else float(np.float16(real)) if type_ == "f16" else real
        return complex(real, imaginary) if type_[0] == "c" else real
    least, most = ENDS.get(type_, (0, 1 if type_ == "bool" else 255))
    if bits == 64 and draw.random() < 0.25:
        return draw.choice([least, most])
    return draw.randint(max(least, 1 - 2 ** bits), min(most, 2 ** bits - 1) if type_ != "gf256" else most)


class Judge:
    """Leaves the source and the inputs in the folder, and the commands that it ran in `outcome.said`."""

    def __init__(self, case: Case, folder: Path, seconds: int) -> None:
        self.case, self.folder, self.seconds = case, folder, seconds
        self.outcome = Outcome()
        self.program = parse(case.source)
        self.sizes = {name: int(size) for name in self.program.params for size in case.values("--size")}
        self.sizes.update((name, int(size)) for name, size in (value.split("=") for value in case.values("-D")))
        self.oracle = Oracle(self.program, self.sizes)
        self.wraps = "--no-check-overflow" in case.flags
        self.mapping = case.words(*MAPPING_FLAGS)
        self.has_array = case.values("--only") != ["native"]
        (folder / "case.sys").write_text(case.source)

    def judge(self, verifies: bool) -> Outcome:
        """`verify`, which alone runs the interpreter and the Verilog, also takes the cases that wrap or that the oracle can't decide."""
        try:
            meaning = self._choose_inputs()
            if meaning:
                self._compare("run", meaning, self._execute("run", *self.case.words(*NATIVE_FLAGS)))
            if self.has_array and (meaning or self.mapping):
                self._simulate(meaning)
            if self.has_array and IS_LU in self.case.source:
                self._check_graph()
            if verifies or not meaning:
                self._verify()
        except Failure as failure:
            self.outcome.failure = failure.args[0]
            self.outcome.said += "".join(f"{line}\n" for line in failure.args)
        return self.outcome

    def _choose_inputs(self) -> Meaning | None:
        """One case in six keeps the first inputs that it draws, whether or not the run then finishes."""
        seed = int(next(iter(self.case.values("--random")), 0))
        draw = random.Random(seed)
        shapes = {name: [len(extent) for extent in self.oracle.box(port)] for name, port in self.program.inputs.items()}
        for bits in SPREADS[draw.randrange(3):]:
            inputs = {name: [random_value(draw, self.program.types[name], bits) for _ in range(math.prod(shape))]
                      for name, shape in shapes.items()}
            try:
                meaning = None if self.wraps else self.oracle.run(inputs)
            except Undecided:
                meaning = None
            if self.wraps or seed % 6 == 5 or (meaning and not meaning.must_stop and not meaning.passes_64_bits):
                break
        for name, values in inputs.items():
            np.save(self.folder / f"{name}.npy", np.array(values, DTYPES[self.program.types[name]]).reshape(shapes[name]))
        self.outcome.counts += [] if meaning else ["ran with --no-check-overflow" if self.wraps else "were beyond the oracle"]
        return meaning

    def _systole(self, command: str, *words: str, file: str = "case.sys") -> subprocess.CompletedProcess[str]:
        line = [command, file, *words]
        self.outcome.said += f"$ systole {' '.join(line)}\n"
        try:
            done = subprocess.run([SYSTOLE, *line], cwd=self.folder, capture_output=True, text=True, timeout=self.seconds)
        except subprocess.TimeoutExpired:
            raise Failure(f"{command}: no answer in {self.seconds} s") from None
        self.outcome.said += done.stdout + done.stderr
        return done

    def _data(self, command: str) -> list[str]:
        inputs = [word for name in self.program.inputs for word in ("--in", f"{name}={name}.npy")]
        outputs = [word for name in self.program.outputs for word in ("--out", f"{name}={command}.{name}.npy")]
        return inputs + outputs

    def _execute(self, command: str, *words: str) -> subprocess.CompletedProcess[str]:
        return self._systole(command, *self.case.words(*COMMON_FLAGS), *words, *self._data(command))

    def _failed(self, command: str, done: subprocess.CompletedProcess[str]) -> Failure:
        cause = next((line for line in (done.stdout + done.stderr).splitlines() if re.search("error|differs|bug", line)), "")
        return Failure(f"{command}: exit {done.returncode}: " + re.sub(r"\S*[\d\[']\S*", "_", cause)[:70])

    def _has_stopped(self, done: subprocess.CompletedProcess[str]) -> bool:
        return done.returncode == 1 and not self.wraps and bool(re.search("error: .*(overflow|zero|no equation defines)", done.stderr))

    def _compare(self, command: str, meaning: Meaning, done: subprocess.CompletedProcess[str]) -> None:
        if done.returncode != 0:
            return self._check_stop(command, meaning, done)
        if meaning.must_stop:
            raise Failure(f"{command}: finishes, but has to stop", f"overflows: {sorted(meaning.overflows)[:5]}")
        for name, values in meaning.outputs.items():
            found = np.load(self.folder / f"{command}.{name}.npy").ravel().tolist()
            for at, (got, wanted) in enumerate(zip(found, values, strict=True)):
                value, error = (wanted.value, wanted.error) if isinstance(wanted, Inexact) else (wanted, 0)
                if not abs(got - value) <= error:
                    raise Failure(f"{command}: a wrong value", f"position {at} of {name} is {got}, not {value} ± {error}")
        self.outcome.counts.append(f"{command} gave the oracle's values")

    def _check_stop(self, command: str, meaning: Meaning, done: subprocess.CompletedProcess[str]) -> None:
        if not self._has_stopped(done):
            raise self._failed(command, done)
        message = next(line for line in done.stderr.splitlines() if "error: " in line)
        try:
            self.oracle.find_every_fault()
        except Undecided:
            return self.outcome.counts.append(f"{command} stopped beyond the oracle")
        named = {(name, tuple(map(int, re.findall(r"-?\d+", subscripts)))) for name, subscripts in re.findall(r"(\w+)(\[[-\d, ]*\])?", message)}
        is_true = meaning.divides_by_zero if "zero" in message else named & (meaning.overflows | self.oracle.valueless)
        if not is_true and not meaning.passes_64_bits:
            raise Failure(f"{command}: stops for no true reason", f"overflows: {sorted(meaning.overflows)[:5]}")
        self.outcome.counts.append(f"{command} stopped {'as it had to' if meaning.must_stop else 'as it may'}")

    def _simulate(self, meaning: Meaning | None) -> None:
        """An array may be missing only for a topology that was asked for, or where a guard has undone a rewrite's shape or
        emptied a stage at the bounds."""
        done = self._execute("sim", *self.mapping, "--stats", "stats.json")
        if done.returncode != 0 and not self._has_stopped(done):
            may_lack_array = "--topology" in self.mapping or re.search("doesn't apply|nothing to compute at the bounds", done.stderr)
            if may_lack_array and self._systole("map", *self.case.words(*COMMON_FLAGS), *self.mapping).returncode == 1:
                self.mapping = self.case.words("--optimize", "--array")
                return self._simulate(meaning)
            raise self._failed("sim", done)
        if meaning:
            self._compare("sim", meaning, done)
        self.outcome.counts += [f"were rewritten by {name}" for name in self.case.values("--rewrite") if name in self.mapping]
        if done.returncode == 0 and "--array" in self.mapping:
            stats = json.loads((self.folder / "stats.json").read_text())
            pes = math.prod(map(int, self.case.values("--array")[0].split("x")))
            if not math.isclose(stats["utilization"] * pes * stats["cycles"], stats["operations"]):
                raise Failure("sim: the utilization isn't that of the array asked for")
        if done.returncode == 0 and meaning:
            self._simulate_within_memory(meaning)

    def _simulate_within_memory(self, meaning: Meaning) -> None:
        """Every other case runs again, from a schedule file, in the least SRAM that `map` names, or in a little more."""
        draw = random.Random(self.case.saved())
        if draw.random() < 0.5 or "--sram" in self.mapping:
            return
        flags = [*self.case.words(*COMMON_FLAGS), *self.mapping, "--bandwidth", str(draw.choice([1, 3, 16, 1000]))]
        least = re.search(r"at least (\d+) bytes", self._systole("map", *flags, "--sram", "1").stderr)
        size = int(int(least[1] if least else 1) * draw.choice([1, 1, 1.5, 4]))
        done = self._systole("compile", *flags, "--sram", str(size), "--emit", "schedule", "-o", "plan.json")
        if done.returncode != 0:
            raise self._failed("compile", done)
        self._compare("sim", meaning, self._systole("sim", *self._data("sim"), "--stats", "stats.json", file="plan.json"))
        predicted, counted = (json.loads((self.folder / name).read_text()) for name in ("plan.json", "stats.json"))
        for figure in ("cycles", "stalls", "dram_read_bytes", "dram_write_bytes", "storage_bytes"):
            if predicted[figure] != counted[figure]:
                raise Failure(f"sim: its {figure} weren't predicted", f"{counted[figure]}, not {predicted[figure]}")
        if counted["storage_bytes"]["sram"] > size:
            raise Failure("sim: it takes more SRAM than it was given")
        self.outcome.counts.append("ran within bounds on memory")

    def _check_graph(self) -> None:
        done = self._systole("map", "-D", "ni=4", "--view", "graph", "--format", "text")
        if done.returncode != 0:
            raise self._failed("map", done)
        if any(int(edges) > 3 * 3 + 2 * 2 + 1 for edges in re.findall(r"^y along .*: (\d+) edge", done.stdout, re.M)):
            raise Failure("map: the graph has edges that carry nothing")
        self.outcome.counts.append("had their graph checked")

    def _verify(self) -> None:
        """On the judge's inputs, where most runs finish."""
        inputs = [word for name in self.program.inputs for word in ("--in", f"{name}={name}.npy")]
        flags = self.case.words(*COMMON_FLAGS, "--threads", "--cpu") + (self.mapping if self.has_array else ["--only", "native"])
        done = self._systole("verify", *flags, *inputs)
        if done.returncode != 0 and not self._has_stopped(done):
            raise self._failed("verify", done)
        for back_end, reason in re.findall(r"^(\w+) +skipped: (.*)", done.stdout, re.M):
            if not re.search("there is no hardware for|would be slow", reason):
                raise Failure(f"verify: {back_end} is skipped")
        self.outcome.counts += [f"{back_end} agreed with the interpreter" for back_end in re.findall(r"^(\w+) +(?:agrees|stops too)", done.stdout, re.M)]
