"""What became of the transactions, and those that would give misleading customers."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.core.notices import Notice, Option, SegmentationError, Wording
from segmentation.features.recipe import Recipe, Transactions
from segmentation.features.transforms.rfm.columns import repeats_per_order
from segmentation.features.transforms.rfm.lines import CANCELLED, DUPLICATE, OTHER_CURRENCY
from segmentation.features.variables import last_day
from segmentation.tables import Dataset

# A date this far beyond all the others, and further than they span, is a typo.
_FAR_DAYS = 365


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


def warnings(dataset: Dataset, columns: Transactions, lines: pd.DataFrame) -> Iterator[Wording]:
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


def of_skipped(skipped: Mapping[str, np.ndarray], n_rows: int, marks: Collection[str]) -> Iterator[Notice]:
    def said(rows: np.ndarray) -> str:
        return f"{phrases.count(rows.size, 'transaction row')} ({phrases.percent(rows.size / n_rows)})"

    lacking = [rows for why, rows in skipped.items() if why not in (CANCELLED, DUPLICATE, OTHER_CURRENCY)]
    if (rows := np.unique(np.concatenate(lacking))).size:
        yield Notice(
            "skipped_transactions", f"Skipped, for lack of a customer, date or amount: {said(rows)}."
        )
    if (rows := skipped[CANCELLED]).size:
        text = f"Skipped, as cancelled, failed or refunded according to {phrases.quoted(marks, last='or')}"
        yield Notice(
            "cancelled_transactions", f"{text}: {said(rows)}; they can be counted", Option("cancelled"), "."
        )
    if OTHER_CURRENCY in skipped and (rows := skipped[OTHER_CURRENCY]).size:
        text = f"Skipped, as in another currency: {said(rows)}; give it a rate to count them"
        yield Notice("other_currency", text, Option("currency"), ".")


def of_derived(transactions: Dataset, customers: Dataset, recipe: Recipe) -> Iterator[Notice]:
    """On the derived columns that nothing has come of."""
    used = recipe.behind(
        [*customers.columns, *(recipe.transactions.columns() if recipe.transactions else ())]
    )
    if lost := [name for name in recipe.derive if name in transactions.columns and name not in used]:
        text = (
            f"Customers have no {phrases.quoted(lost, last='or')}, which varies between their transactions; "
            "it can be the amount, or serve the filter."
        )
        yield Notice("derived_varies", text)


def account(columns: Transactions, reference: date, lines: int, customers: int, returns: int) -> Notice:
    factors = [columns.amount] if columns.amount else filter(None, [columns.quantity, columns.price])
    orders = f'"{columns.order}"' if columns.order else "the days with a purchase"
    fate = "ignored" if columns.returns == "ignore" else "subtracted"
    text = (
        f"{phrases.count(lines, 'transaction row')} became {phrases.count(customers, 'customer')} "
        f'by "{columns.customer}", with recency from "{columns.date}" in days before {reference}, '
        f"frequency from {orders} and spend from {phrases.quoted(factors, last='times')}."
    )
    returned = f" Returns {fate}: {phrases.count(returns, 'row')}." if returns else ""
    return Notice("transactions", text + returned)
