"""A program with sizes, data and options: all that a command needs."""
import copy
import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import _systole
import numpy as np

from ._commands import Result, flags_of, run, text_of, words_of
from ._data import plain_data
from ._errors import mistake

if TYPE_CHECKING:
    from ._program import Program


@dataclass(frozen=True)
class Problem:
    program: "Program"
    defines: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    def updated(self, command: str, sizes: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> "Problem":
        """With more of each, for that command. Of an input and a flag with one name, `map` and `explore` take the flag.

        The data is copied, since a notebook may run the command again long after the caller has changed its arrays.
        """
        program, flags = self.program, flags_of(command)
        takes_data = "random" in flags
        if not isinstance(sizes, Mapping | None):
            raise mistake("sizes= takes a dict of params and consts", "for one value for all the params, write size=N")
        defines = self.defines | {name: text_of(value, name) for name, value in program._by_own_names(sizes or {}).items()}
        inputs = dict(self.inputs)
        options = {keyword: value for keyword, value in self.options.items() if keyword in flags}
        for keyword, value in keywords.items():
            name = program._names.get(keyword)
            if name in program.inputs and (takes_data or keyword not in flags):
                plain = plain_data(value, name)
                inputs[name] = copy.copy(value if isinstance(plain, str) else plain)
            elif name is not None and keyword not in flags:
                defines[name] = text_of(value, keyword)
            elif keyword.endswith("check_overflow") or takes_data and not difflib.get_close_matches(keyword, flags):
                program._refuse_unknown(keyword.removeprefix("no_"))
            elif keyword == "view":
                raise mistake("a design has every view", f"write design.svg(view={value!r})")
            elif isinstance(value, Mapping):
                options[keyword] = program._by_own_names(value)
            else:
                options[keyword] = copy.deepcopy(value) if isinstance(value, (list, np.ndarray)) else value
        return replace(self, defines=defines, inputs=inputs, options=options)

    def at(self, params: Mapping[str, int]) -> "Problem":
        """With these values for the sizes that have none by name."""
        return replace(self, defines={name: str(value) for name, value in params.items()} | self.defines)

    def words_for(self, keyword: str) -> list[str]:
        """What one mapping option is on the command line."""
        return words_of("map", {keyword: self.options.get(keyword)})

    def run(self, command: str, *more: str, quietly: bool = False, only_figures: bool = False) -> Result:
        program = self.program
        words = [command, program.name, *words_of(command, self.options), *more]
        for name, value in self.defines.items():
            _systole.require_known("param or const", name, [*program.params, *program.consts])
            words += ["-D", f"{name}={value}"]
        if not program.check_overflow:
            words.append("--no-check-overflow")
        if program.strict_fp and "strict_fp" in flags_of(command):
            words.append("--strict-fp")
        return run(words, program._variant(self.defines), self.inputs, quietly=quietly, only_figures=only_figures)
