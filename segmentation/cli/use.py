"""`segmentation assign` and `segmentation sql`: using a saved model."""

import json
from typing import Annotated, Any

from segmentation.cli import console, options
from segmentation.cli.options import option
from segmentation.core.read_options import ReadOptions


@options.from_settings(reading=ReadOptions)
def assign(
    model: options.ModelFile,
    file: options.File,
    *,
    out: Annotated[
        str, option("Output", "The .csv, .xlsx or .parquet file to write; for a folder, a folder.")
    ],
    as_json: Annotated[bool, option("Output", "Print sizes, drift and notices as JSON.", "--json")] = False,
    reading: dict[str, Any],
    scheduler: options.SchedulerOption = None,
) -> None:
    """Put new rows into a saved model's segments, and check them for drift."""
    with console.showing_progress(), options.cluster(file, scheduler) as cluster:
        import segmentation as sg
        from segmentation import export
        from segmentation.core import phrases

        read = ReadOptions(**reading)
        if cluster:
            from segmentation.export.partitions import assign_folder

            scoring, rows, placed = assign_folder(sg.Model.load(model), file, out, read=read)
        else:
            export.refuse_to_overwrite(out, file, model)
            scoring = sg.Model.load(model).score(file, read=read)
            export.save_rows(scoring.assignment, out)
            rows, placed = scoring.assignment.dataset.n_rows, int((scoring.assignment.segment > 0).sum())
    if as_json:
        found = {"rows_read": rows, "rows_segmented": placed, "needs_refit": scoring.drift.needs_refit}
        print(json.dumps(found | {"notices": [notice.as_json() for notice in scoring.notices]}, indent=2))
    else:
        console.say(f"Wrote {phrases.count(rows, 'row')} to {out}, {placed:,} of them with a segment.")
        console.say(scoring.finding)
        console.show_notices(notice for notice in scoring.notices if notice.code != "drift")


def sql(
    model: options.ModelFile,
    table: Annotated[str, option("Main", "The table to select from, such as shop.listings.")],
    dialect: Annotated[str, option("Main", "duckdb, postgres, snowflake, bigquery, ...")] = "duckdb",
) -> None:
    """Print one SELECT that assigns the segments inside a database."""
    import segmentation as sg

    print(sg.to_sql(sg.Model.load(model), table, dialect=dialect))
