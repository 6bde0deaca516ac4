"""`segmentation assign`, `moves` and `sql`: using a saved model."""

import json
from typing import Annotated, Any

import typer

from segmentation.cli import console, options
from segmentation.cli.options import option
from segmentation.core.read_options import ReadOptions


@options.from_settings(reading=ReadOptions)
def assign(
    model: options.ModelFile,
    file: options.File,
    *,
    out: Annotated[
        str, option("Output", "The .csv, .xlsx, .parquet or .sav file to write; for a folder, a folder.")
    ],
    as_json: Annotated[bool, option("Output", "Print counts, drift and notices as JSON.", "--json")] = False,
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


@options.from_settings(reading=ReadOptions)
def moves(
    model: options.ModelFile,
    earlier: Annotated[str, typer.Argument(help="Last month's rows, or transactions.", metavar="EARLIER")],
    later: Annotated[str | None, typer.Argument(help="This month's rows.", metavar="LATER")] = None,
    *,
    id: Annotated[str | None, option("Main", "The column that says who a row is. Default: found.")] = None,
    dates: Annotated[
        tuple[str, str] | None, option("Main", "For one file of transactions: two days, as YYYY-MM-DD.")
    ] = None,
    out: Annotated[str | None, option("Output", "A .csv, .xlsx or .parquet file, for one row an id.")] = None,
    reading: dict[str, Any],
) -> None:
    """Show who went from which segment to which, who is new and who has gone."""
    with console.showing_progress():
        import segmentation as sg
        from segmentation import export
        from segmentation.description.following import follow
        from segmentation.export.files import save_table
        from segmentation.export.rows import Rows
        from segmentation.figures.movement import counts

        if out:
            export.refuse_to_overwrite(out, model, earlier, later)
        found = follow(sg.Model.load(model), earlier, later, id=id, dates=dates, read=ReadOptions(**reading))
        if out:
            save_table(Rows(found.table()), out)
    console.say(found.finding())
    console.show_table(counts(found))
    console.show_notices(found.notices())
    if out:
        console.say(f'Wrote one row for each "{found.ids.column}" to {out}', aside=True)


def sql(
    model: options.ModelFile,
    table: Annotated[str, option("Main", "The table to select from, such as shop.listings.")],
    dialect: Annotated[str, option("Main", "duckdb, postgres, snowflake, bigquery, ...")] = "duckdb",
    out: Annotated[str | None, option("Output", "A file to write the query to, as UTF-8.")] = None,
    column: Annotated[
        list[str] | None,
        option("Main", "A column that the table has gained, or spells otherwise; repeat for each."),
    ] = None,
) -> None:
    """Print one SELECT that assigns the segments inside a database."""
    import segmentation as sg
    from segmentation import export
    from segmentation.core.documents import replacing

    query = sg.to_sql(sg.Model.load(model), table, dialect=dialect, columns=column or ())
    if out is None:
        print(query)
        return
    export.refuse_to_overwrite(out, model)
    with replacing(out) as scratch:
        scratch.write_bytes(f"{query}\n".encode())
