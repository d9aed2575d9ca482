"""Figures by name."""
import html
import json
from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

_ROWS_SHOWN = 20


class Row(dict[str, Any]):
    """A dict of figures that are attributes too: `row.steps` is `row["steps"]`."""

    __module__ = "systole"

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"there is no figure '{name}'; there are {', '.join(self)}", name=name, obj=self)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


class Table(list[Row]):
    """A list of rows, which `pandas.DataFrame` takes as it is. A notebook shows its first rows."""

    __module__ = "systole"

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> "Table": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Row | Table":
        return Table(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def _repr_html_(self) -> str:
        names = list(dict.fromkeys(name for row in self for name in row))
        lines = ["".join(f"<th>{html.escape(name)}</th>" for name in names)]
        lines += ["".join(f'<td style="white-space: nowrap">{html.escape(_cell(row.get(name)))}</td>' for name in names)
                  for row in self[:_ROWS_SHOWN]]
        rest = f"<p>The first {_ROWS_SHOWN} of {len(self)} rows.</p>" if len(self) > _ROWS_SHOWN else ""
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>" + rest


def from_json(text: str) -> Row:
    """Every object is a Row, so `links[0].delay` works too."""
    fields: Row = json.loads(text, object_hook=Row)
    return fields


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)
