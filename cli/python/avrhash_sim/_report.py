"""What jobs return."""

import html
import json
from typing import Any

from . import _native
from ._options import Path


class Record(dict[str, Any]):
    """A JSON object whose fields are attributes too. A list of them is a table for `pandas.DataFrame`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def to_dict(self) -> Any:
        """The command's JSON, as plain dictionaries and lists."""
        return json.loads(json.dumps(self))


def parse(text: str) -> Any:
    """JSON, with a `Record` for each object."""
    return json.loads(text, object_pairs_hook=Record)


class _WithFile:
    content: bytes | None = None
    """The flamegraph, page, saved profile or ELF file that the job made."""

    def save(self, path: Path) -> None:
        """Write `content`, whole or not at all."""
        if self.content is None:
            raise _native.Error("this report has no file to save")
        _native.save(path, self.content)

    def _picture(self) -> str | None:
        """A frame keeps the page's scripts and styles from the notebook's."""
        start = (self.content or b"")[:15].lower()
        if self.content is None or not start.startswith((b"<?xml", b"<svg", b"<!doctype")):
            return None
        page = html.escape(self.content.decode())
        style = "width: 100%; height: 34em; border: 0; resize: vertical; background: white"
        return f'<div><iframe sandbox="allow-scripts allow-downloads" style="{style}" srcdoc="{page}"></iframe></div>'


class Report(_WithFile, Record):
    """The fields of a command's JSON. `ok` says whether it passed, and `errors` why not."""

    def __bool__(self) -> bool:
        return bool(self.get("ok", True))

    def _repr_html_(self) -> str:
        return self._picture() or _html(self)


def parse_reports(text: str) -> list[Report]:
    """A JSON array of reports. Each is made once, since a sweep has very many."""
    return list(json.loads(text, object_hook=lambda fields: (Report if "verdict" in fields else Record)(fields)))


class Table(_WithFile, list[Record]):
    """The rows of a command whose JSON is an array, with its verdict."""

    ok: bool
    verdict: str
    errors: list[str]
    notes: list[str]

    def __init__(self, report: Report) -> None:
        super().__init__(report.rows)
        self.ok, self.verdict, self.errors, self.notes = report.ok, report.verdict, report.errors, report.notes
        self.content = report.content

    @property
    def rows(self) -> list[Record]:
        """The rows alone."""
        return list(self)

    def to_dict(self) -> Any:
        """The command's JSON, as a plain list of dictionaries."""
        return json.loads(json.dumps(self))

    def _repr_html_(self) -> str:
        return self._picture() or _html(self.errors) + _html(self.rows)


def _html(value: object) -> str:
    if isinstance(value, dict):
        shown = ((name, field) for name, field in value.items() if field not in (None, "", []))
        return _table(f"<th>{html.escape(name)}</th><td>{_html(field)}</td>" for name, field in shown)
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        names = list(dict.fromkeys(name for row in value for name in row))
        head = "".join(f"<th>{html.escape(name)}</th>" for name in names)
        return _table([head, *("".join(f"<td>{_html(row.get(name))}</td>" for name in names) for row in value)])
    if isinstance(value, list):
        return "<br>".join(map(_html, value))
    return "" if value is None else html.escape(str(value))


def _table(rows: Any) -> str:
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
