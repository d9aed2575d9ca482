"""A system of recurrences as a Python function."""
import collections
import functools
import itertools
import operator
import os
import re
from collections.abc import Mapping
from typing import Any, NoReturn

import _systole
import numpy as np

from ._commands import documents_flags, file_word, text_of
from ._data import Array, encoded
from ._design import Design
from ._errors import mistake, refuse_unnamed
from ._names import by_spelling, python_name
from ._problem import Problem
from ._rows import Table, from_json

_VARIANTS_KEPT = 64
# What is left of \alpha, \beta, \frac, \vee, \tau, \rho and their like.
_ESCAPED_LATEX = re.compile(r"[\a\x08]|\f(rac|orall)|\v(ee|ar)|\r(ho|ight|floor|ceil)\b"
                            r"|[^\n\t]\t(imes|ext|heta|au|anh|frac)\b")
_SET_ON_THE_PROGRAM = ("check_overflow", "no_check_overflow")


class Program:
    """A system of recurrence equations that is proved well-formed. Call it to run it, or `map` it to an array.

    `source` is the text of a .sys file, and `name` is what messages, pictures and Verilog call it. With
    `check_overflow=False` integers wrap. `strict_fp` and `cpu` are the flags of `systole run`.

    `inputs` and `outputs` give each name's NumPy type, in order. `params` and `consts` are the other names.
    """

    __module__ = "systole"

    def __init__(self, source: str | bytes, name: str = "<program>", *, check_overflow: bool = True,
                 strict_fp: bool = False, cpu: str = "", **unknown: NoReturn) -> None:
        for keyword in unknown:
            raise mistake(f"a program is made with check_overflow, strict_fp and cpu, but not '{keyword}'",
                          "inputs, params and consts are keywords of the call")
        if not isinstance(source, (str, bytes)):
            raise mistake(f"a program's source is text, not a value of the type '{type(source).__name__}'",
                          "systole.load reads a file")
        if isinstance(source, str) and source.endswith(".sys") and "=" not in source:
            raise mistake(f"'{source}' is the name of a file, not a program's text", f"write systole.load({source!r})")
        if isinstance(source, str) and _ESCAPED_LATEX.search(source):
            raise mistake("Python has read a LaTeX command in the source as an escape, such as \\t",
                          'write the source as a raw string: r"..."')
        self._text = source if isinstance(source, bytes) else encoded(source, "the source")
        self.name = file_word(name)
        self.check_overflow = check_overflow is None or bool(check_overflow)
        self.strict_fp, self.cpu = bool(strict_fp), text_of(cpu or "", "cpu")
        self._variants: dict[tuple[tuple[str, str], ...], _systole.Function] = {}
        self._function = self._analyze({})
        inputs, outputs, self.params, self.consts = _systole.describe(self._function)
        self.inputs, self.outputs = dict(inputs), dict(outputs)
        self._input_names = frozenset(self.inputs)
        self._names = by_spelling([*self.inputs, *self.params, *self.consts])
        self._output_names = by_spelling(self.outputs)

    @property
    def source(self) -> str:
        """The program's text."""
        return self._text.decode(errors="replace")

    def __call__(self, /, *unnamed: Any, **keywords: Any) -> Any:
        """Runs the program as native code, which the first call compiles for all sizes.

        Inputs, params and consts are keywords. So are these, unless the program has the name itself:
            out      an array to fill; for several outputs a tuple of them, or a dict by name
            size     the value of every param that is still open
            threads  the most threads to use

        A name that Python reserves gains a `_`, as in `lambda_`. One output is returned as an array or a scalar, and
        several as a named tuple.
        """
        if unnamed:
            refuse_unnamed(unnamed, f"program({', '.join(f'{python_name(name)}=...' for name in self.inputs or self.params)})")
        if keywords.keys() == self._input_names:
            results: Any = _systole.call(self._function, keywords, None, None, None, None)
        else:
            results = self._call_with_options(keywords)
        if len(results) == 1:
            return results[0] if results[0].ndim else results[0][()]
        return _outputs(tuple(self.outputs), [result if result.ndim else result[()] for result in results])

    @documents_flags("map", but=("view", *_SET_ON_THE_PROGRAM))
    def map(self, /, *unnamed: Any, sizes: Mapping[str, Any] | None = None, **options: Any) -> Design:
        """Derives the systolic array.

        `sizes` sets params and consts, as -D does. They may be keywords too, and so may inputs, whose shapes then give
        the sizes. A size that is left open is 3.
        """
        refuse_unnamed(unnamed, "map(size=3)")
        return Design(Problem(self).updated("map", sizes, options))

    @documents_flags("explore", but=_SET_ON_THE_PROGRAM)
    def explore(self, /, *unnamed: Any, sizes: Mapping[str, Any] | None = None, **options: Any) -> Table:
        """Ranks the legal arrays, stage by stage, the best first. It takes sizes as `map` does."""
        refuse_unnamed(unnamed, "explore(size=3)")
        problem = Problem(self).updated("explore", sizes, options)
        rows = from_json(problem.run("explore", "--format", "json").text).candidates
        top = problem.options.get("top")
        if top is not None and not (str(top).isdecimal() and int(top) > 0):
            raise mistake(f"--top must be a whole number of at least 1, not '{top}'")
        stages = itertools.groupby(rows, operator.itemgetter("stage"))
        return Table(row for _, stage in stages for row in itertools.islice(stage, top and int(top)))

    def latex(self) -> str:
        """The equations as they would be printed in a paper."""
        return Problem(self).run("check", "--dump", "latex", quietly=True).text

    def __repr__(self) -> str:
        def listed(ports: Mapping[str, object]) -> str:
            return ", ".join(f"{name}: {dtype}" for name, dtype in ports.items())
        return f"<Program {self.name.strip('<>')}({listed(self.inputs)}) -> {listed(self.outputs)}>"

    def _repr_latex_(self) -> str:
        # Every notebook's renderer knows dollars.
        return self.latex().replace("\\[\\begin", "$$\\begin").replace("}\\]\n", "}$$\n")

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"check_overflow": self.check_overflow, "strict_fp": self.strict_fp, "cpu": self.cpu}
        return _unpickled, (self._text, self.name, tuple(options.items()))

    def _analyze(self, consts: dict[str, str]) -> "_systole.Function":
        return _systole.analyze(self.name, self._text, consts, not self.check_overflow, self.strict_fp, self.cpu)

    def _variant(self, defines: Mapping[str, str]) -> "_systole.Function":
        """The program with the consts among these values. They are folded in, so each set has code of its own."""
        consts = {name: defines[name] for name in self.consts if name in defines}
        if not consts:
            return self._function
        key = tuple(consts.items())
        function = self._variants.get(key)
        if function is None:
            if len(self._variants) >= _VARIANTS_KEPT:
                self._variants.clear()
            function = self._variants.setdefault(key, self._analyze(consts))
        return function

    def _by_own_names(self, values: Mapping[Any, Any]) -> dict[str, Any]:
        """With the keys spelt as the program spells them."""
        names = self._output_names | self._names
        return {names.get(key, str(key)): value for key, value in values.items()}

    def _refuse_unknown(self, keyword: str) -> None:
        if keyword in ("strict_fp", "cpu", "check_overflow"):
            raise mistake(f"'{keyword}' is set when a program is made", f"write systole.Program(source, {keyword}=...)")
        _systole.require_known("input, param or const" if self.params or self.consts else "input", keyword,
                               [*self.inputs, *self.params, *self.consts])

    def _call_with_options(self, keywords: dict[str, Any]) -> list[Array]:
        inputs, sizes, consts = {}, {}, {}
        size = threads = out = None
        for keyword, value in keywords.items():
            name = self._names.get(keyword)
            if name in self._input_names:
                inputs[name] = value
            elif name in self.params:
                sizes[name] = text_of(value, keyword)
            elif name is not None:
                consts[name] = text_of(value, keyword)
            elif keyword == "out":
                out = None if value is None else self._targets(value)
            elif keyword == "size":
                size = None if value is None else text_of(value, keyword)
            elif keyword == "threads":
                threads = None if value is None else text_of(value, keyword)
            else:
                self._refuse_unknown(keyword)
        results = list(_systole.call(self._variant(consts), inputs, sizes, size, threads, out))
        for at, name in enumerate(self.outputs if out else ()):
            # Only an assignment lifts a masked array's mask.
            if out and name in out and (results[at] is not out[name] or hasattr(out[name], "mask")):
                out[name][...] = np.asarray(results[at])
                results[at] = out[name]
        return results

    def _targets(self, out: Any) -> dict[str, Array]:
        """The arrays of `out=` by name."""
        if isinstance(out, np.ndarray):
            out = (out,)
        if isinstance(out, (tuple, list)) and len(out) == len(self.outputs):
            out = dict(zip(self.outputs, out))
        if not isinstance(out, Mapping):
            raise mistake(f"out= takes an array for each of {', '.join(self.outputs)}", "give a tuple, or a dict by name")
        targets = {self._output_names.get(name, name): array for name, array in out.items() if array is not None}
        for name, array in targets.items():
            if name not in self.outputs:
                _systole.require_known("output", str(name), list(self.outputs))
            if not isinstance(array, np.ndarray) or not array.flags.writeable:
                raise mistake(f"out= needs a NumPy array that may be written for '{name}'")
            if _overlaps_itself(array):
                raise mistake(f"the elements of the array in out= for '{name}' overlap", "give a copy of it")
            if array.dtype != self.outputs[name]:
                raise mistake(f"the output '{name}' is {self.outputs[name]}, but its array in out= is {array.dtype}")
        for (first, a), (second, b) in itertools.combinations(targets.items(), 2):
            if np.shares_memory(a, b):
                raise mistake(f"the arrays in out= for '{first}' and '{second}' overlap")
        return targets


def load(path: str | os.PathLike[str], *, check_overflow: bool = True, strict_fp: bool = False, cpu: str = "",
         **unknown: NoReturn) -> Program:
    """Reads a program from a .sys file. The keywords are those of `Program`."""
    name = file_word(path)
    return Program(_systole.read_source(name), name, check_overflow=check_overflow, strict_fp=strict_fp, cpu=cpu, **unknown)


def _overlaps_itself(array: Array) -> bool:
    """As a broadcast array or a sliding window does. In any slice, each stride steps over all that the shorter ones reach."""
    if array.flags.forc:
        return False
    reach = array.itemsize
    for stride, extent in sorted(zip([abs(step) for step in array.strides], array.shape)):
        if extent > 1 and stride < reach:
            return True
        reach += stride * (extent - 1)
    return False


@functools.lru_cache(_VARIANTS_KEPT)
def _unpickled(text: bytes, name: str, options: tuple[tuple[str, Any], ...]) -> Program:
    """A worker process is sent the program with each task, and should compile it only once."""
    return Program(text, name, **dict(options))


@functools.cache
def _outputs_type(names: tuple[str, ...]) -> Any:
    fields = [python_name(name) for name in names]
    made = collections.namedtuple("Outputs", fields, rename=True, module="systole")  # type: ignore[misc]
    setattr(made, "__reduce__", lambda self: (_outputs, (names, list(self))))
    return made


def _outputs(names: tuple[str, ...], values: list[Any]) -> Any:
    return _outputs_type(names)(*values)
