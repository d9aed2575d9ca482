"""A program's systolic arrays, and their runs."""
import functools
import html
import os
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ._commands import Result, documents_flags, file_word, flags_of, words_of
from ._errors import Error, mistake, refuse_unnamed
from ._problem import Problem
from ._rows import Row, from_json

_ANIMATION_PIXELS = 640


class Design:
    """The systolic array of each stage of a program, from `Program.map`. A notebook draws it, and `print` describes it.

    `figures` holds the totals, such as `pe_count`, `steps`, `cycles` and `utilization`, and the `params`. Each is an
    attribute too. So is each field of `systole map --format json`, and with one stage, each field of its array.
    """

    __module__ = "systole"

    def __init__(self, problem: Problem) -> None:
        self.figures = from_json(problem.run("map", only_figures=True).text)
        self._problem = replace(problem.at(self.figures.params), inputs={})
        has_sizes = bool(problem.inputs) or problem.options.get("size") is not None
        self._run_time_sizes = {bound.partition("=")[0] for bound in problem.words_for("max")[1::2]}
        fixed = {name: value for name, value in self.figures.params.items() if has_sizes and name not in self._run_time_sizes}
        self._problem_for_data = replace(problem.at(fixed), inputs={})

    @documents_flags("sim", but=flags_of("map"))
    def simulate(self, /, *unnamed: Any, **keywords: Any) -> "Run":
        """Runs the array cycle by cycle on the inputs, which are keywords.

        They must have the design's sizes, unless `map` was given neither `size` nor inputs: the sizes that it left open
        then follow the data. So do those that `max` leaves to run time.
        """
        refuse_unnamed(unnamed, "simulate(NAME=DATA)")
        return Run(self._with_data("sim", keywords))

    def verilog(self, folder: str | os.PathLike[str], /, **keywords: Any) -> None:
        """Writes the design into a folder as Verilog. With inputs or `random=SEED`, it also writes a bench.

        Other keywords, such as `name`, are the flags of `systole compile --emit verilog`.
        """
        self._with_data("compile", keywords).run("compile", "--emit", "verilog", "-o", file_word(folder))

    def svg(self, view: str = "array") -> str:
        """A picture of the "array", of its dependence "graph", or of its place on the "network"."""
        return self._problem.run("map", "--format", "svg", *words_of("map", {"view": view}), quietly=True).text

    def save(self, path: str | os.PathLike[str], view: str = "array") -> None:
        """Writes what the path's ending names: .svg, .html, .dot, .json or .txt."""
        self._problem.run("map", "-o", file_word(path), *words_of("map", {"view": view}), quietly=True)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "figures":
            raise AttributeError(name)
        return self.figures[name] if name in self.figures else getattr(self._details, name)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.figures]

    def __str__(self) -> str:
        return self._problem.run("map", quietly=True).text.rstrip("\n")

    def __repr__(self) -> str:
        return f"<Design of {self._problem.program.name.strip('<>')}: {_headline(self.figures)}>"

    def _repr_svg_(self) -> str | None:
        try:
            return self.svg()
        except Error:
            return None  # It is too large to draw, so the notebook shows its figures.

    @functools.cached_property
    def _details(self) -> Row:
        fields = from_json(self._problem.run("map", "--format", "json", quietly=True).text)
        return Row((fields.arrays[0] if len(fields.arrays) == 1 else {}) | fields | self.figures)

    def _with_data(self, command: str, keywords: dict[str, Any]) -> Problem:
        base = self._problem_for_data
        sizes = None if "sizes" in base.program._names else keywords.pop("sizes", None)
        problem = base.updated(command, sizes, keywords)
        fixed_names = {*base.defines, *base.program.consts} - self._run_time_sizes
        size_is_open = len(base.defines) < len(self._problem.defines)
        fixed_options = flags_of("map").keys() - ({"size"} if size_is_open else set())
        changed = [name for name, value in problem.defines.items() if name in fixed_names and value != base.defines.get(name)]
        changed += [name for name in problem.options if name in fixed_options and problem.words_for(name) != base.words_for(name)]
        if changed:
            raise mistake(f"'{changed[0]}' would make another design", "give it to map()")
        return problem if problem.inputs or keywords.get("size") is not None else problem.at(self.figures.params)


class Run:
    """A simulation, from `Design.simulate`. A notebook animates it.

    `outputs` holds the results by name. `figures` holds the counts of `systole sim --stats`, such as `cycles` and
    `reads`, and each is an attribute too. After `trace="-"` or `symbolic=True`, `table` holds the timing table.
    """

    __module__ = "systole"

    def __init__(self, problem: Problem) -> None:
        result: Result = problem.run("sim")
        self._problem = replace(problem, options=problem.options | {"trace": None})
        self.outputs: dict[str, Any] = {name: result.outputs[name] if result.outputs[name].ndim else result.outputs[name][()]
                                        for name in problem.program.outputs if name in result.outputs}
        self.figures = result.stats
        self.table = result.text

    def html(self) -> str:
        """The animation, as a web page that needs no other file."""
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "run.html")
            self._problem.run("sim", "--trace", str(page), quietly=True)
            return page.read_text(encoding="utf-8")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "figures":
            raise AttributeError(name)
        return getattr(self.figures, name)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.figures]

    def __repr__(self) -> str:
        return f"<Run of {self._problem.program.name.strip('<>')}: {_headline(self.figures)}>"

    def _repr_html_(self) -> str:
        try:
            page = self.html()
        except Error as refusal:
            return "<pre>" + html.escape(f"{self!r}\nThere is no animation:\n{refusal}") + "</pre>"
        # A frame keeps the page's script, styles and keys apart from the notebook's and from other animations'.
        return (f'<iframe sandbox="allow-scripts" title="{html.escape(repr(self))}" srcdoc="{html.escape(page)}" '
                f'style="width: 100%; height: {_ANIMATION_PIXELS}px; border: 0; resize: vertical"></iframe>')


def _headline(figures: Row) -> str:
    return f"{figures.pe_count} PEs, {figures.steps} steps, {figures.cycles} cycles, {figures.utilization:.1%} busy"
