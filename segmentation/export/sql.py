"""One SELECT that assigns the segments inside a database, preparation included."""

import re
from collections.abc import Iterable, Mapping

import sqlglot
from sqlglot import exp

from segmentation.core import phrases
from segmentation.core.documents import PathLike
from segmentation.core.notices import SegmentationError
from segmentation.export.sql_partition import segment_of
from segmentation.features import transforms
from segmentation.features.assignment import added_stem
from segmentation.model import Model, model_of
from segmentation.result import Segmentation
from segmentation.sql.building import (
    KNOWN_DIALECTS,
    PLAIN_NAME,
    Reasons,
    Sql,
    Stages,
    call,
    case,
    exactly,
    null,
    total,
)
from segmentation.sql.codes import DecodingStages
from segmentation.tables import Kind
from segmentation.tables.names import tidy

DIALECTS = tuple(KNOWN_DIALECTS)

_NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'


def to_sql(
    model: Model | Segmentation | PathLike,
    table: str,
    *,
    dialect: str = "duckdb",
    columns: Iterable[str] = (),
) -> str:
    """One SELECT that gives every row of a table with its segment, the segment's name and a note.

    The table's columns may be typed, or hold the text of the file that was fitted. A row with a cell that
    SQL cannot read for certain gets no segment, and its note names the column.

    Parameters
    ----------
    model
        For a model fitted on transactions, the table holds transactions and the result has one row a
        customer.
    table
        Its name as you would write it in a query: ``listings``, ``shop.listings`` or ``shop."Listings"``.
    dialect
        One of `DIALECTS`.
    columns
        The table's columns, if it has gained one called "segment" since the fit, or has lost the line
        breaks in the file's header. In Snowflake, also if it was made with quoted names: otherwise a
        plain name is taken to be stored in capitals.

    Examples
    --------
    >>> import duckdb, pandas as pd, segmentation as sg
    >>> shoppers = pd.DataFrame({"visits": [1, 2, 1, 2, 9, 9], "basket": [10, 12, 14, 11, 90, 85]})
    >>> query = sg.to_sql(sg.analyze(shoppers).at(2).model, "shoppers")
    >>> duckdb.connect().register("shoppers", shoppers).sql(query).df()["segment"].tolist()
    [1, 1, 1, 1, 2, 2]
    """
    model, columns = model_of(model), list(columns)
    database = KNOWN_DIALECTS.get(dialect.lower().replace("postgresql", "postgres"))
    if database is None:
        choices = phrases.listing(DIALECTS, last="or")
        raise SegmentationError(f'SQL cannot be written for "{dialect}"; choose {choices}.')
    recipe, features = model.recipe, {e.column: e.reads_as for e in model.preparation.encoders}
    if database.name != "postgres" and len({name.lower() for name in features}) < len(features):
        raise SegmentationError(
            f"Two features differ only in capitals, which {database.name} ignores; rename one and fit again."
        )
    fitted = transforms.restored(recipe, model)
    mentioned = [
        recipe.label,
        recipe.total,
        *recipe.columns,
        *recipe.derive,
        *(n for t in fitted for n in t.columns()),
    ]
    known = [*features, *model.preparation.sources, *model.taken_names, *columns, *filter(None, mentioned)]
    prefix = "_"
    while any(name.startswith(prefix) for name in known):
        prefix += "_"
    prefix += "sg_"

    # What each transform must supply: the features, and whatever the later transforms read.
    supplied: list[Mapping[str, Kind]] = [features]
    for transform in reversed(fitted[1:]):
        supplied.insert(0, transform.needs(supplied[0]))
    written = model.written_names | {tidy(name): name for name in columns}
    source: Sql = _table(table, database.name)
    stages = DecodingStages(database, prefix, written, model.codebooks)
    left_out: Reasons = []
    for transform, wanted in zip(fitted, supplied, strict=False):
        source, reasons = transform.to_sql(source, stages, wanted)
        left_out += reasons
        if transform.noun:
            stages = DecodingStages(database, prefix, {}, model.codebooks)
    outputs = {
        name: derived.cell
        for name, derived in stages.derived.items()
        if name.casefold() not in map(str.casefold, columns)
    }
    stem = added_stem(known)
    outputs |= {stem + ending: value for ending, value in _added(model, stages, left_out).items()}
    query = stages.select(source, outputs, keep=True)
    return database.spelled(query).sql(database.name, copy=False, pretty=True, max_text_width=110)


def _table(name: str, dialect: str) -> exp.Table:
    """Quoted throughout, so that no name can be read as anything else."""
    parts = []
    for part in re.findall(_NAME_PART, name.strip()):
        if part[0] == "`":
            parts += part[1:-1].split(".")
        elif part[0] == '"':
            parts.append(part[1:-1].replace('""', '"'))
        elif re.fullmatch(PLAIN_NAME, part) and dialect != "bigquery":
            # Quoting stops the database from folding the case, as it would for the bare name.
            bare = exp.to_identifier(part, False)
            parts.append(sqlglot.Dialect.get_or_raise(dialect).normalize_identifier(bare).name)
        else:
            parts.append(part)
    if len(parts) > 3 or not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name.strip()):
        raise SegmentationError(f'"{name}" is not the name of a table; write it like shop.listings.')
    names = (exactly(part) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))


def _added(model: Model, stages: Stages, earlier: Reasons) -> dict[str, Sql]:
    """The segment, its name and the note, by the endings of their names."""
    features = model.preparation.to_sql(stages)
    doubts = {n: f.unreadable for n, f in features.items() if f.unreadable and n not in stages.derived}
    unread = [(doubt, f"Left out: SQL cannot read {n}") for n, doubt in (stages.unread | doubts).items()]
    unseen = [(f.unseen, f"Unseen category in {n}") for n, f in features.items() if f.unseen]
    filled = [(null(f.value), f"Filled in {n}") for n, f in features.items()]
    blanks = stages.named("blanks", total([case((is_blank, 1), otherwise=0) for is_blank, _ in filled]))
    too_blank = (blanks * 2 >= len(features), "Left out: half or more of the features are blank")
    left_out = stages.named("left_out", case(*earlier, *stages.aside, *unread, too_blank))
    point = [stages.named("x", x) for feature in features.values() for x in feature.coordinates]
    segment = stages.named("segment", segment_of(stages, point, model.partition, null(left_out)))
    return {
        "": segment,
        "_name": case(*((segment.eq(number), name) for number, name in enumerate(model.names, 1))),
        "_note": call(exp.Coalesce, left_out, case(*unseen, *filled)),
    }
