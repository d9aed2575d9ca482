"""What a neural network's layers cost on an array with its memory."""
import csv
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ._commands import documents_flags, file_word, run, words_of
from ._errors import Error, mistake
from ._rows import Row, Table

_HEADERS = {4: "name,M,N,K", 8: "name,height,width,filter height,filter width,channels,filters,stride"}


class Study(Table):
    """A row for each accelerator, layer and dataflow. `totals` has one for each accelerator and dataflow."""

    __module__ = "systole"
    totals: Table


@documents_flags("study")
def study(layers: str | os.PathLike[str] | Iterable[Any], /, **options: Any) -> Study:
    """Maps each layer of a network, and returns flat rows that `pandas.DataFrame` takes as they are.

    `layers` is the path of a table, or its rows, as a list or a DataFrame: (name, M, N, K) for matrix products, or
    (name, height, width, filter height, filter width, channels, filters, stride) for convolutions. A list sweeps a
    keyword, as in `array=["16x16", "32x32"]`.
    """
    flags = [*words_of("study", options), "--format", "json"]
    if isinstance(layers, (str, os.PathLike)):
        text = run(["study", file_word(layers), *flags]).text
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "layers.csv")
            _write_table(path, layers)
            try:
                text = run(["study", str(path), *flags]).text
            except Error as error:
                raise Error(str(error).replace(str(path), "<layers>")) from None
    fields = json.loads(text)
    rows = Study(map(_flat, fields["layers"]))
    rows.totals = Table(map(_flat, fields["totals"]))
    return rows


def _write_table(path: Path, layers: Any) -> None:
    header = None
    if hasattr(layers, "itertuples"):
        header, layers = list(layers.columns), layers.itertuples(index=False)
    try:
        rows = list(layers)
        if rows and isinstance(rows[0], Mapping):
            header = list(rows[0])
            rows = [[row[name] for name in header] for row in rows]
        widths = {len(row) for row in rows if not isinstance(row, str)}
    except (TypeError, KeyError):
        widths = set()
    if len(widths) != 1 or not widths <= _HEADERS.keys():
        raise mistake("the layers are a path, or rows that all have 4 items or all have 8",
                      "a row is " + " or ".join(f"({names})" for names in _HEADERS.values()))
    if header is not None and len(header) == 4 and {"M", "N", "K"} <= set(header):
        order = [at for at, name in enumerate(header) if name not in ("M", "N", "K")] + [header.index(name) for name in "MNK"]
        header, *rows = ([row[at] for at in order] for row in [header, *rows])
    if header is None or not all(isinstance(name, str) and not name.isdecimal() for name in header):
        header = _HEADERS[widths.pop()].split(",")  # Columns that are only numbered would be read as a layer.
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _flat(fields: Mapping[str, Any]) -> Row:
    """`{"reads": {"ifmap": 1}}` gives the column `reads_ifmap`."""
    row = Row()
    for name, value in fields.items():
        row.update({f"{name}_{part}": item for part, item in value.items()} if isinstance(value, dict) else {name: value})
    return row
