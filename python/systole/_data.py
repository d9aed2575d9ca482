"""Any Python value in a form that the readers of data files take. They, and not NumPy, decide whether it fits."""
import numbers
import reprlib
from collections import UserList, deque
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from ._errors import mistake

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_EXACT_IN_A_FLOAT = 2.0**53
_DEEPEST_LIST = 64
_LISTS = (list, tuple, range, deque, UserList)


def plain_data(value: Any, name: str) -> Array | bytes | str:
    """An aligned row-major array of numbers, the bytes of a string, or the text of a literal such as `[[1,2]]`."""
    try:
        return _plain(value, name)
    except MemoryError:
        raise mistake(f"not enough memory to convert the data for '{name}'") from None


def _plain(value: Any, name: str) -> Array | bytes | str:
    if isinstance(value, str):
        return encoded(value, f"the data for '{name}'")
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    _refuse_masked(value, name)
    if isinstance(value, _LISTS):
        return _plain_list(value, name)
    if hasattr(value, "toarray"):
        value = value.toarray()  # SciPy's sparse matrices
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as refusal:
        raise mistake(f"the data for '{name}' isn't an array: {refusal}") from refusal
    if array.dtype.kind == "O":
        return _literal(array.tolist(), name)
    if hasattr(value, "itertuples") and any(dtype.kind in "iu" for dtype in value.dtypes) and _may_be_rounded(array):
        return _literal(value.astype(object), name)  # A DataFrame's columns were brought to one type.
    if array.dtype == "S1":
        array = array.view(np.uint8)
    if array.dtype.kind not in "biufc":
        raise mistake(f"the data for '{name}' has the type '{array.dtype}', which isn't a number type")
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"]).view(f"{array.dtype.kind}{array.itemsize}")


def encoded(text: str, what: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as refusal:
        raise mistake(f"{what} isn't valid Unicode: {refusal}") from None


def _refuse_masked(value: Any, name: str, depth: int = 0) -> None:
    """NumPy would pass on whatever lies under the mask, also of an item of a list."""
    if isinstance(value, _LISTS) and not isinstance(value, range):
        if depth == _DEEPEST_LIST:
            raise mistake(f"the data for '{name}' has lists more than {_DEEPEST_LIST} deep")
        if not all(issubclass(kind, (int, float, complex, np.generic)) for kind in set(map(type, value))):
            for item in value:
                _refuse_masked(item, name, depth + 1)
    elif hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise mistake(f"the data for '{name}' has masked elements", "give them a value, as with filled(0)")


def _plain_list(items: Any, name: str) -> Array | str:
    """NumPy's reading is quick. It is taken only if it can't have changed a value."""
    try:
        array = np.array(items)
    except (TypeError, ValueError, OverflowError):
        return _literal(items, name)
    return array if array.dtype.kind in "biufc" and not _may_be_rounded(array) else _literal(items, name)


def _may_be_rounded(array: Array) -> bool:
    """A float stands in for a large integer if another item is a float, or has another sign."""
    if array.dtype.kind not in "fc":
        return False
    magnitudes = np.abs(array.real, dtype=np.longdouble if array.real.itemsize > 8 else np.float64)
    return bool(np.isfinite(magnitudes[magnitudes >= _EXACT_IN_A_FLOAT]).any())


def _literal(value: Any, name: str, depth: int = 0) -> str:
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        value = np.asarray(value).tolist()
    if isinstance(value, _LISTS) and depth < _DEEPEST_LIST:
        return "[" + ",".join(_literal(item, name, depth + 1) for item in value) + "]"
    try:
        return number_text(value)
    except (TypeError, ValueError, OverflowError):
        raise mistake(f"the data for '{name}' holds {reprlib.repr(value)}, which isn't a number") from None


def number_text(value: Any) -> str:
    """A number as a source or a data file has it. Raises TypeError for anything else."""
    if isinstance(value, (numbers.Integral, np.bool_)):
        return str(Decimal(int(value)))  # str() refuses an integer of many digits.
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, numbers.Rational) and value.denominator == 1:
        return str(value.numerator)
    if isinstance(value, numbers.Real):
        real = float(value)
        # The shortest text of a large float names another whole number.
        return f"{real:.1f}" if _EXACT_IN_A_FLOAT <= abs(real) <= 2.0**64 else repr(real)
    if isinstance(value, numbers.Complex):
        return repr(complex(value))
    raise TypeError(value)
