"""A program that turns an SPSS or Stata file, on standard input, into an Arrow stream.

The parser is C code that a damaged file can crash, so it has a process of its own. It imports nothing of this
package, to start quickly. The arguments are the format, the encoding or "", and the most cells to read.
"""

import json
import sys
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

_KEPT = (
    "column_names_to_labels",
    "original_variable_types",
    "variable_measure",
    "missing_ranges",
    "file_encoding",
    "number_rows",
    "number_columns",
)


def _parsed(format: str, encoding: str, most_cells: int) -> tuple[dict[str, pa.Array], dict]:
    read = pyreadstat.read_sav if format == "spss" else pyreadstat.read_dta
    options: dict[str, Any] = {
        "encoding": encoding or None,
        "user_missing": True,
        "disable_datetime_conversion": True,
    }
    file: Any = sys.stdin.buffer
    _, meta = read(file, metadataonly=True, **options)
    if (meta.number_rows or 0) * (meta.number_columns or 0) > most_cells:
        return {}, {key: getattr(meta, key) for key in _KEPT}
    file.seek(0)
    frame, meta = read(file, **options)
    columns, tags = {}, {}
    for name, values in frame.items():
        if meta.readstat_variable_types[name] == "string":
            columns[name] = pa.array(values, pa.large_string(), from_pandas=True)
            continue
        # Stata's .a to .z come as letters among the numbers.
        tags[name] = {
            tag: (values == tag).to_numpy().nonzero()[0].tolist()
            for tag in meta.missing_user_values.get(name, ())
        }
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        if meta.readstat_variable_types[name] == "float":
            numbers = numbers.astype("float32").astype(str).astype(float)  # 0.1, not 0.10000000149
        columns[name] = pa.array(numbers, from_pandas=True)
    labels = {name: list(found.items()) for name, found in meta.variable_value_labels.items()}
    return columns, {key: getattr(meta, key) for key in _KEPT} | {"labels": labels, "tags": tags}


def main() -> None:
    try:
        columns, about = _parsed(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, MemoryError) as error:
        columns, about = {}, {"error": f"{type(error).__name__}: {error}"}
    table = pa.table(columns, metadata={"about": json.dumps(about)})
    with pa.ipc.new_stream(sys.stdout.buffer, table.schema) as stream:
        stream.write_table(table)


if __name__ == "__main__":
    main()
