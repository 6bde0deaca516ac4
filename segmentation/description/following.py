"""Scoring two tables, or transactions at two dates, with one model, to see who moved."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any, Protocol, Self

from segmentation import tables
from segmentation.core import phrases, progress
from segmentation.core.notices import Notice, SegmentationError
from segmentation.description.movement import Movement, Snapshot
from segmentation.description.succession import Segment
from segmentation.features import transforms
from segmentation.features.assignment import Assignment
from segmentation.features.encoders.date import DateEncoder
from segmentation.features.preparation import Preparation
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.rfm import periods
from segmentation.features.transforms.rfm.transform import Rfm
from segmentation.tables import Dataset, ReadOptions


class Scorer(Protocol):
    """What is needed of a `Model`."""

    recipe: Recipe
    preparation: Preparation
    segments: tuple[Segment, ...]

    def but(self, **changes: Any) -> Self: ...
    def read(self, reader: Callable[[ReadOptions], Dataset], options: ReadOptions) -> Dataset: ...
    def rows_of(self, source: Dataset) -> Dataset: ...
    def place(self, dataset: Dataset) -> Assignment: ...


def rfm_of(model: Any) -> Rfm | None:
    return next((found for found in transforms.restored(model.recipe, model) if isinstance(found, Rfm)), None)


def follow(
    model: Scorer,
    earlier: Any,
    later: Any = None,
    *,
    id: str | None = None,
    dates: tuple[date | str, date | str] | None = None,
    read: ReadOptions | None = None,
) -> Movement:
    """`earlier` and `later` are anything that `Model.score` takes."""
    rfm = rfm_of(model)
    if dates and not rfm:
        raise SegmentationError(
            "Two dates are for a model of transactions; give this one two tables instead."
        )
    if (later is None) == (dates is None):
        remedy = ", or one table of transactions and two dates" if rfm else ""
        raise SegmentationError(f"To see who moved, give an earlier and a later table{remedy}.")
    if tables.is_partitioned(earlier) or tables.is_partitioned(later):
        raise SegmentationError("Ids cannot be followed across partitions; assign both, and join them.")
    sources = [earlier] if later is None else [earlier, later]
    found = [model.read(partial(tables.read, source), read or ReadOptions()) for source in sources]
    titles = [table.name for table in found]
    if len(set(titles)) == 1:
        titles = ["the earlier table", "the later table"]
    if not (rfm and (dates or all(rfm.parts.date in table.columns for table in found))):
        before, after = (_snapshot(model, table, title) for table, title in zip(found, titles, strict=True))
        return Movement.between(before, after, model.segments, id=id, remarks=_on_time(model))
    if dates:
        spans, remark = periods.at_dates(found[0], rfm, dates)
        titles = [span.title for span in spans]
    else:
        spans, remark = periods.of_files(found[0], found[1], rfm)
    before, after = (
        _snapshot(model.but(recency_from=span.recency_from), span.lines, title)
        for span, title in zip(spans, titles, strict=True)
    )
    return Movement.between(before, after, model.segments, id=id or rfm.parts.customer, remarks=(remark,))


def _on_time(model: Scorer) -> tuple[Notice, ...]:
    """Both tables are scored as `assign` scores them, which keeps the day of the fit."""
    days = {e.reference for e in model.preparation.encoders if isinstance(e, DateEncoder)}
    days |= set(filter(None, [model.recipe.fit_key().today]))
    text = (
        f"In both tables, days and years count to {phrases.listing(sorted(days))}, as in the fit. So time "
        "passing moves nobody by itself, and a customer who has only gone quiet stays."
    )
    return (Notice("fixed_day", text),) if days else ()


def _snapshot(model: Scorer, table: Dataset, title: str) -> Snapshot:
    progress.report(f"Placing the rows of {title}")
    return Snapshot(title, model.place(model.rows_of(table)))
