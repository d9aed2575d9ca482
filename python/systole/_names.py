"""A program's names as Python can write them."""
import keyword
import unicodedata
from collections.abc import Iterable


def python_name(name: str) -> str:
    """Python normalises the names in its own source, so `ϕ=` arrives as `φ`. It has no `lambda=`, so that is `lambda_=`."""
    normal = unicodedata.normalize("NFKC", name)
    return normal + "_" if keyword.iskeyword(normal) else normal


def by_spelling(names: Iterable[str]) -> dict[str, str]:
    """Each name, under itself and under its Python name unless that is another's."""
    own = {name: name for name in names}
    return {python_name(name): name for name in own} | own
