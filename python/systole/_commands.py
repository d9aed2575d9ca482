"""Keywords as the flags of the compiler's commands, whose own table says what each one is."""
import functools
import json
import numbers
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import _systole
import numpy as np

from ._data import Array, encoded, number_text
from ._errors import mistake
from ._rows import Row, from_json

# What these flags do on the command line, the package does itself.
_WITHHELD = {"--in", "--out", "--stats", "--format", "--emit"}

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Flag(NamedTuple):
    name: str
    value: str
    help: str
    choices: list[str]
    repeats: bool


class Result(NamedTuple):
    text: str
    stats: Row
    outputs: dict[str, Array]


@functools.cache
def flags_of(command: str) -> dict[str, Flag]:
    """By keyword: `strict_fp` for --strict-fp."""
    return {name[2:].replace("-", "_"): Flag(name, **fields) for name, fields in json.loads(_systole.flags(command)).items()
            if name.startswith("--") and name not in _WITHHELD}


def documents_flags(command: str, *, but: Iterable[str] = ()) -> Callable[[_Function], _Function]:
    """Adds the command's keywords to a docstring."""
    def described(keyword: str, flag: Flag) -> str:
        value = " | ".join(map(repr, flag.choices)) or flag.value or "True"
        return f"    {keyword}={value}\n" + textwrap.indent(textwrap.fill(flag.help + ".", 100), 8 * " ")

    def document(function: _Function) -> _Function:
        summary, _, rest = (function.__doc__ or "").partition("\n")
        keywords = [described(keyword, flag) for keyword, flag in flags_of(command).items() if keyword not in but]
        function.__doc__ = "\n".join([summary, textwrap.dedent(rest), f"Keywords, as the flags of `systole {command}`:", *keywords])
        return function

    return document


def text_of(value: Any, what: str) -> str:
    """A value as it would be typed after a flag. A sequence is `1,1,1`, and a mapping `mul=3,add=1`."""
    if isinstance(value, (str, os.PathLike)):
        text = os.fsdecode(value)
        if b"\0" in encoded(text, what):
            raise mistake(f"{what} holds a zero character")
        return text
    if isinstance(value, np.ndarray):
        return text_of(value.tolist(), what)
    if isinstance(value, Mapping):
        return ",".join(f"{name}={text_of(item, what)}" for name, item in value.items())
    if isinstance(value, (list, tuple, range)):
        is_shape = what == "array" and all(isinstance(item, numbers.Integral) for item in value)
        return ("x" if is_shape else ",").join(text_of(item, what) for item in value)
    try:
        return number_text(value)
    except (TypeError, ValueError, OverflowError):
        raise mistake(f"{what} can't be a value of the type '{type(value).__name__}'") from None


def file_word(path: Any) -> str:
    """A path that the command line takes neither for a flag nor for a standard stream."""
    if not isinstance(path, (str, os.PathLike)):
        raise mistake(f"a path is a str or a pathlib.Path, not a value of the type '{type(path).__name__}'")
    text = text_of(path, "the path")
    return f"./{text}" if text.startswith("-") else text


def words_of(command: str, options: Mapping[str, Any]) -> list[str]:
    """The flags for these keywords. One that the command lacks goes through, so that the command refuses it."""
    flags = flags_of(command)
    words = []
    for keyword, value in options.items():
        name = "--" + keyword.replace("_", "-")
        flag = flags.get(keyword)
        if name in _WITHHELD:
            raise mistake(f"{name} is a flag of the command line alone, and there is no keyword '{keyword}'")
        if flag is None:
            words.append(name)
        elif value is None:
            continue
        elif isinstance(value, (bool, np.bool_)):
            if flag.value:
                raise mistake(f"{name} needs a value", f"write {keyword}={flag.value}")
            words += [name] if value else []
        elif not flag.value:
            raise mistake(f"{name} takes no value", f"write {keyword}=True or {keyword}=False")
        elif flag.repeats:
            words += [word for item in _items_of(value) for word in (name, text_of(item, keyword))]
        else:
            words += [name, text_of(value, keyword)]
    return words


def _items_of(value: Any) -> list[Any]:
    """Of a flag that may be repeated: `{"M": 8, "N": 4}` and `["M=8", "N=4"]` have two each."""
    if isinstance(value, Mapping):
        return [{name: item} for name, item in value.items()]
    return [part for item in value for part in _items_of(item)] if isinstance(value, (list, tuple)) else [value]


def run(words: list[str], function: "_systole.Function | None" = None, inputs: dict[str, Any] | None = None, *,
        quietly: bool = False, only_figures: bool = False) -> Result:
    text, stats, outputs = _systole.command(words, function, inputs or {}, quietly, only_figures)
    return Result(text, from_json(stats), outputs)
