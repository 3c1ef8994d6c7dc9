"""Reading CSV and TSV files as people and spreadsheets save them. Every cell stays text."""

import csv
import importlib.util
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from .errors import WSDError
from .files import StrPath, read_text

TABLE_SUFFIXES = (".csv", ".tsv")
#: How a cell starts if a spreadsheet would run it.
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_DELIMITERS = ",;\t|"
# A table of one column has no delimiter, so its cells may hold any of those unquoted.
_NO_DELIMITER = "\x1f"
_HEADER_LINES = 50

#: A line number, and the cells that start on it by their columns' names.
Row = tuple[int, dict[str, str]]


def _csv_for_long_cells() -> Any:
    """Return our own copy of csv's parser. Raising the limit on a cell in csv itself would affect everyone."""
    spec: Any = importlib.util.find_spec(csv.reader.__module__)
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


_csv = _csv_for_long_cells()


def read_table(path: StrPath, required: Collection[str], optional: Collection[str] = ()) -> list[Row]:
    """Return the rows that are not empty.

    The header is the first line that holds the `required` columns, and it decides the delimiter. These
    and the `optional` ones are found in any letter case. Other columns keep their names.
    """
    lines = list(io.StringIO(read_text(path), newline=""))
    first, header, dialect = _find_header(lines, required, path)
    names = [
        cell.lower() if cell.lower() in (*required, *optional) else cell or f"column {number}"
        for number, cell in enumerate(header, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise WSDError(f"{path}, line {first}: there are two columns named {repeated[0]!r}.")
    try:
        numbered = list(_cells(lines, first, dialect, path))
    except WSDError:
        if dialect["delimiter"] not in ("\t", _NO_DELIMITER):
            raise
        # Tab-separated text is often written with no quoting, and a sentence may open with a quotation mark.
        numbered = list(_cells(lines, first, dialect | {"quoting": csv.QUOTE_NONE}, path))
    rows = []
    for line, cells in numbered:
        if _swallows_rows(cells, len(names), dialect["delimiter"]):
            raise WSDError(
                f"{path}, line {line}: a quotation mark opens a cell that runs over the next lines, which look like "
                'rows of their own. If they are, put each such cell in double quotes, and write its " as "".'
            )
        if "".join(cells[len(names) :]).strip():
            raise WSDError(
                f"{path}, line {line}: this row has {len(cells)} cells, and the header has {len(names)}. "
                f"Put double quotes around a cell that holds {dialect['delimiter']!r}."
            )
        if "".join(cells).strip() and [cell.strip() for cell in cells] != header:
            rows.append((line, dict(zip(names, itertools.chain(cells, itertools.repeat("")), strict=False))))
    for name, cell in zip(names, header, strict=True):
        if not cell and not any(row[name].strip() for _, row in rows):
            for _, row in rows:
                del row[name]
    return rows


def _swallows_rows(cells: list[str], columns: int, delimiter: str) -> bool:
    """Tell whether a row of several lines would also read as a whole row on each line.

    Prose holds commas and semicolons, so with those the lines must also start alike, as ids or dates do.
    """
    if columns < 2 or not any("\n" in cell or "\r" in cell for cell in cells):
        return False
    lines = [line.split(delimiter) for line in re.split("[\r\n]", delimiter.join(cells)) if line.strip()]
    if len(lines) < 2 or any(len(line) < columns for line in lines):
        return False
    shapes = {re.sub(r"\d+", "0", line[0]) for line in lines}
    return delimiter == "\t" or (len(shapes) == 1 and "0" in shapes.pop())


def _find_header(lines: list[str], required: Collection[str], path: StrPath) -> tuple[int, list[str], dict[str, Any]]:
    nearest, nearest_line = set(required), 1
    for number, line in enumerate(lines[:_HEADER_LINES], 1):
        for delimiter in (_NO_DELIMITER, *_DELIMITERS):
            cells: list[str] = next(_csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip() for cell in cells]
            missing = set(required).difference(cell.lower() for cell in header)
            if not missing:
                # Spaces after a delimiter may be the start of a text, unless the header has them too.
                return number, header, {"delimiter": delimiter, "skipinitialspace": f"{delimiter} " in line}
            if len(missing) < len(nearest):
                nearest, nearest_line = missing, number
    raise WSDError(
        f"{path}, line {nearest_line}: there is no column {min(nearest)!r}. "
        f"The file needs a header row with: {', '.join(required)}."
    )


def _cells(lines: list[str], skipped: int, dialect: dict[str, Any], path: StrPath) -> Iterator[tuple[int, list[str]]]:
    reader = _csv.reader(lines[skipped:], strict=True, **dialect)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except _csv.Error as error:
        raise WSDError(
            f"{path}, line {line}: a quoted cell does not end as it should ({error}). "
            'Inside double quotes, write " as "".'
        ) from None


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split one line of a file with no header. With tabs, only quotes around a whole cell are taken as quoting."""
    if delimiter != "\t":
        cells: list[str] = next(_csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    else:
        cells = [
            cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell for cell in line.split("\t")
        ]
    return [" ".join(cell.split()) for cell in cells]
