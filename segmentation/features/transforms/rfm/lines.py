"""Each transaction's customer, day, amount and order, and which transactions do not count."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from segmentation.core.notices import Option, SegmentationError
from segmentation.features.recipe import ANY_CURRENCY, Transactions
from segmentation.features.transforms.rfm.cancellations import of_order
from segmentation.features.transforms.rfm.columns import Spelling, customers_of, keys_of, named_as_money
from segmentation.features.transforms.rfm.currencies import refuse_mixed_signs
from segmentation.tables import Column, Dataset, Kind

CANCELLED, DUPLICATE, OTHER_CURRENCY = "Cancelled, failed or refunded", "Duplicate", "Another currency"
ONLY_CANCELLED, ONLY_RETURNS = "only cancelled orders", "only returns"


def read_lines(dataset: Dataset, columns: Transactions, spellings: Mapping[str, Spelling]) -> pd.DataFrame:
    money = columns.amount or columns.price
    if columns.currency != ANY_CURRENCY:
        # Mixed signs make a column text, and so are also why no amount may have been found.
        for name in [money] if money else named_as_money(dataset, "text"):
            refuse_mixed_signs(dataset.column(name))
    if not (columns.customer and columns.date and money):
        what = lacking = "customer" if not columns.customer else "date" if not columns.date else "amount"
        if columns.order and lacking == "amount":
            what = "amount of each line, not of its whole order"
        raise SegmentationError(
            f"Could not tell which column of {dataset.name} holds the {what}; choose it", Option(lacking), "."
        )
    if not columns.amount and columns.quantity is None:
        raise SegmentationError(
            f'"{money}" in {dataset.name} may be the price of one item, and no quantity was found; '
            "choose the quantity",
            Option("quantity"),
            f', or, if it is what was paid for the row, choose "{money}" as the amount',
            Option("amount"),
            ".",
        )
    amount = _values(dataset.column(money), "number", spellings)
    if columns.quantity and not columns.amount:
        amount = amount * _values(dataset.column(columns.quantity), "number", spellings)
    day = np.floor(_values(dataset.column(columns.date), "date", spellings))
    ids = customers_of(dataset.column(columns.customer))
    orders = (
        pd.factorize(keys_of(dataset.column(columns.order)))[0] if columns.order else np.full(day.size, -1)
    )
    # Without an order number, a customer's purchases on one day count as one order.
    orders = np.where(orders < 0, -1e6 - day, orders)
    return pd.DataFrame({"customer": ids, "day": day, "amount": amount, "order": orders})


def _values(column: Column, kind: Kind, spellings: Mapping[str, Spelling]) -> np.ndarray:
    known = spellings.get(column.name, Spelling())
    typed = column.as_kind(kind, decimal=known.decimal, date_order=known.date_order)
    if typed.ambiguity:
        raise SegmentationError(typed.ambiguity)
    if np.isnan(typed.values).all():
        raise SegmentationError(f'"{column.name}" holds no {kind}s; choose another column.')
    return typed.values


def continued(lines: pd.DataFrame) -> np.ndarray:
    """Where each order has its total on one line, as Shopify's have: the other lines, which lack nothing."""
    blank = lines["amount"].isna()
    if not blank.any():
        return blank.to_numpy()
    totals = lines[~blank & (lines["order"] >= 0)].dropna(subset="customer")
    if totals.duplicated(["customer", "order"]).mean() > 0.05:
        return np.zeros(len(lines), bool)
    return (blank & of_order(lines["amount"], lines).notna()).to_numpy()
