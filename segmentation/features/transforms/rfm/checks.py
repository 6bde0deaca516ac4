"""Transactions that would give misleading customers: refused, or pointed out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.core.notices import Option, SegmentationError, Wording
from segmentation.features.recipe import Transactions
from segmentation.features.transforms.rfm.columns import repeats_per_order
from segmentation.features.variables import last_day
from segmentation.tables import Column, Dataset
from segmentation.tables.cells import matches

# A date this far beyond all the others, and further than they span, is a typo.
_FAR_DAYS = 365
_VOID = r"(?i)cancel|refund|void|fail|declin|скасов|отмен|storn"


def refuse_far_dates(days: np.ndarray, dataset: Dataset, columns: Transactions) -> None:
    """Everyone's recency counts from the last date, so a typo in it would change them all."""
    share = 1 - max(0.005, 2 / days.size)
    usual = np.quantile(days, share, method="lower") if days.size >= 30 else days.max()
    if far := int((days > usual + max(_FAR_DAYS, usual - days.min())).sum()):
        raise SegmentationError(
            f'"{columns.date}" in {dataset.name} is years after all other dates in '
            f"{phrases.count(far, 'row')} ({last_day(days)}), which would make everyone look lapsed; "
            "correct or remove such rows."
        )


def warnings(
    dataset: Dataset, columns: Transactions, lines: pd.DataFrame, others: list[Column]
) -> Iterator[Wording]:
    """What may make the sums mean something else than they seem to."""
    if columns.amount and repeats_per_order(dataset, columns.amount, columns.order):
        yield (
            f'"{columns.amount}" is the same on every line of an order, so an order\'s total may be '
            "counted once for each line; choose the lines' own amount",
            Option("amount"),
            ", or keep one line an order.",
        )
    counts = lines["customer"].value_counts()
    if len(counts) >= 30 and counts.iloc[0] >= max(0.1 * len(lines), 10 * counts.iloc[1]):
        yield (
            f'One value of "{columns.customer}" has {phrases.percent(counts.iloc[0] / len(lines))} of the '
            "rows; if it stands for guests, leave those cells blank."
        )
    for column in (column for column in others if column.kind == "text"):
        words = set(phrases.words(column.name))
        if words & {"currency", "валюта", "währung"} and len(column.tally[1]) > 1:
            yield (
                f'"{column.name}" has several currencies, which were added up as they are; '
                "convert the amounts to one."
            )
        elif words & {"status", "state", "статус"}:
            void = matches(column.text, _VOID)[lines.index] & (lines["amount"] > 0)
            if rows := int(void.sum()):
                yield (
                    f'"{column.name}" marks {phrases.count(rows, "row")} as cancelled, failed or refunded, '
                    "and they count as purchases; remove them from the file if they should not."
                )
