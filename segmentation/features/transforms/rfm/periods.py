"""Transactions as they stood at two times, so that customers can be followed from one to the other."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from segmentation.core.notices import Notice, SegmentationError
from segmentation.features.transforms.rfm.transform import Rfm
from segmentation.features.variables import EPOCH, last_day
from segmentation.tables import Dataset

UP_TO_EACH_DATE = Notice(
    "cumulative",
    "Each date counts every transaction up to it, so orders and spend can only add up, and nobody goes.",
)
FROM_EACH_END = Notice("own_recency", "In each file, recency counts from the day after its last transaction.")
UNEQUAL = 1.5


class Period(NamedTuple):
    title: str
    lines: Dataset
    recency_from: date | None


def days_of(lines: Dataset, rfm: Rfm) -> np.ndarray:
    """Each transaction's day, NaN where it has none."""
    column = lines.column(str(rfm.parts.date))
    spelling = rfm.spellings.get(column.name)
    days = np.floor(column.as_kind("date", date_order=spelling.date_order if spelling else None).values)
    if np.isnan(days).all():
        raise SegmentationError(f'"{column.name}" of {lines.name} holds no dates; bring transactions.')
    return days


def span_of(lines: Dataset, rfm: Rfm) -> tuple[date, date]:
    days = days_of(lines, rfm)
    return EPOCH + timedelta(days=float(np.nanmin(days))), last_day(days)


def usual_dates(lines: Dataset, rfm: Rfm) -> tuple[str, str]:
    """The last day, and a month before it; in a short file, its middle."""
    first, last = span_of(lines, rfm)
    return str(last - timedelta(days=max(1, min(30, (last - first).days // 2)))), str(last)


def at_dates(lines: Dataset, rfm: Rfm, dates: tuple[date | str, date | str]) -> tuple[list[Period], Notice]:
    """One file, at the end of each of two days."""
    (first, last), (earlier, later) = span_of(lines, rfm), map(_day, dates)
    if not earlier < later:
        raise SegmentationError(f"{earlier} is not before {later}; give the earlier date first.")
    # Long after the file ends, everybody would seem to have stopped buying.
    if not first <= earlier < last or later > last + timedelta(days=7):
        raise SegmentationError(f"{lines.name} runs from {first} to {last}; choose two dates in that time.")
    days = days_of(lines, rfm)

    def until(day: date) -> Period:
        aside = lines.aside | {f"After {day}": np.flatnonzero(days > (day - EPOCH).days)}
        return Period(str(day), replace(lines, aside=aside, notices=()), day + timedelta(days=1))

    lengths = [
        (f"{the} time up to {day}", (day - first).days + 1) for the, day in (("The", earlier), ("the", later))
    ]
    return [until(earlier), until(later)], _with_lengths(UP_TO_EACH_DATE, *lengths)


def of_files(earlier: Dataset, later: Dataset, rfm: Rfm) -> tuple[list[Period], Notice]:
    """Counted from the fit's day, as `assign` counts, everybody in an older file would look lapsed."""
    (start, end), (later_start, later_end) = span_of(earlier, rfm), span_of(later, rfm)
    if later_end < end:
        raise SegmentationError(
            f"{earlier.name} runs to {end}, past {later.name} ({later_end}); give the earlier file first."
        )
    # A day that the analyst chose belongs to the last file that ends before it.
    chosen = rfm.recipe.reference_date
    periods = [
        Period(earlier.name, earlier, chosen if chosen and later_end > chosen else None),
        Period(later.name, later, chosen),
    ]
    lengths = (earlier.name, (end - start).days + 1), (later.name, (later_end - later_start).days + 1)
    return periods, _with_lengths(FROM_EACH_END, *lengths)


def _with_lengths(remark: Notice, earlier: tuple[str, int], later: tuple[str, int]) -> Notice:
    """A short period allows few orders and no long silence. Each comes as its name and its days."""
    (first, before), (second, after) = earlier, later
    if max(before, after) <= UNEQUAL * min(before, after):
        return remark
    text = (
        f"{first} covers {before:,} days and {second} {after:,}, so some moves come from the length of the "
        f"period alone. {remark.text}"
    )
    return Notice("unequal_periods", text)


def _day(given: date | str) -> date:
    if isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        return date.fromisoformat(str(given).strip())
    except ValueError:
        raise SegmentationError(f'"{given}" is not a date; write it like 2026-12-31.') from None
