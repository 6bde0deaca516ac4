"""Summing transactions by customer, in memory."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd

from segmentation import phrases, progress
from segmentation.features.recipe import Transactions
from segmentation.features.transforms.rfm import checks
from segmentation.features.transforms.rfm.columns import MEASURES, Spelling, keys_of
from segmentation.features.variables import days_before, last_day
from segmentation.notices import Notice, SegmentationError
from segmentation.tables import Column, Dataset, ReadOptions, read
from segmentation.tables.cells import floats


def customers(
    dataset: Dataset,
    columns: Transactions,
    spellings: dict[str, Spelling],
    *,
    reference: date | None = None,
    not_before: date | None = None,
) -> tuple[Dataset, date]:
    """One row a customer, and the day from which recency is counted.

    That day is `reference` if given; otherwise the day after the last transaction, or `not_before` if
    later, so that scoring a few old customers does not make them look recent.
    """
    progress.report("Summing transactions by customer")
    lines = _lines(dataset, columns, spellings)
    usable = lines[["customer", "day", "amount"]].notna().all(axis=1)
    returned = usable & (lines["amount"] < 0)
    lines = lines[usable & ~returned if columns.returns == "ignore" else usable]
    if lines.empty:
        raise SegmentationError(
            f"No row of {dataset.name} has a customer, a date and an amount; check the chosen columns."
        )
    last = last_day(lines["day"].to_numpy())
    if not reference:
        checks.refuse_far_dates(lines["day"].to_numpy(), dataset, columns)
    elif reference < last:
        raise SegmentationError(
            f"The reference date {reference} is before the last transaction, on {last}; choose a later one, "
            f"or remove the later rows."
        )
    reference = reference or (not_before if not_before and not_before >= last else last + timedelta(days=1))
    table = _measures(lines, reference)
    others = [c for c in dataset.columns.values() if c.name not in (*dict(columns).values(), *MEASURES)]
    result = _with_traits(table.rename_axis(columns.customer), others, lines, dataset.name)
    notices = list(dataset.notices)
    if skipped := int((~usable).sum()):
        rows = f"{phrases.count(skipped, 'transaction row')} ({phrases.percent(skipped / len(usable))})"
        text = f"Skipped, for lack of a customer, date or amount: {rows}."
        notices.append(Notice("skipped_transactions", text))
    text = f"{phrases.count(len(lines), 'transaction row')} became {phrases.count(len(table), 'customer')} "
    text += _sources(columns, reference)
    if returned.any():
        fate = "ignored" if columns.returns == "ignore" else "subtracted"
        text += f" Returns {fate}: {phrases.count(int(returned.sum()), 'row')}."
    notices.append(Notice("transactions", text))
    notices += [Notice("doubtful_transactions", w) for w in checks.warnings(dataset, columns, lines, others)]
    measured = result.columns | {"recency": replace(result.columns["recency"], unit="days")}
    return replace(result, columns=measured, notices=tuple(notices), path=dataset.path), reference


def _sources(columns: Transactions, reference: date) -> str:
    factors = [columns.amount] if columns.amount else filter(None, [columns.quantity, columns.price])
    orders = f'"{columns.order}"' if columns.order else "the days with a purchase"
    return (
        f'by "{columns.customer}", with recency from "{columns.date}" in days before {reference}, '
        f"frequency from {orders} and spend from {phrases.quoted(factors, last='times')}."
    )


def _with_traits(table: pd.DataFrame, others: list[Column], lines: pd.DataFrame, name: str) -> Dataset:
    for column in others:
        if (trait := _trait(column, lines)) is not None:
            table[column.name] = trait
    traits = [column for column in others if column.name in table and not column.ambiguity]
    written = ReadOptions(
        decimal=next((c.decimal for c in traits if c.decimal), None),
        date_order=next((c.date_order for c in traits if c.date_order), None),
    )
    return read(table.reset_index(), written, name=name)


def _lines(dataset: Dataset, columns: Transactions, spellings: dict[str, Spelling]) -> pd.DataFrame:
    money = columns.amount or columns.price
    if not (columns.customer and columns.date and money):
        what = lacking = "customer" if not columns.customer else "date" if not columns.date else "amount"
        if columns.order and lacking == "amount":
            what = "amount of each line, not of its whole order"
        raise SegmentationError(
            f"Could not tell which column of {dataset.name} holds the {what}; choose it (--{lacking})."
        )
    amount = _values(dataset.column(money), "number", spellings)
    if columns.quantity and not columns.amount:
        amount = amount * _values(dataset.column(columns.quantity), "number", spellings)
    day = np.floor(_values(dataset.column(columns.date), "date", spellings))
    ids = keys_of(dataset.column(columns.customer))
    order = keys_of(dataset.column(columns.order)) if columns.order else pd.Series(day)
    orders = pd.factorize(order)[0]
    # Without an order number, a customer's purchases on one day count as one order.
    orders = np.where(orders < 0, -1e6 - day, orders)
    return pd.DataFrame({"customer": ids.astype("category"), "day": day, "amount": amount, "order": orders})


def _values(column: Column, kind: Literal["date", "number"], spellings: dict[str, Spelling]) -> np.ndarray:
    known = spellings.get(column.name, Spelling())
    typed = column.as_kind(kind, decimal=known.decimal, date_order=known.date_order)
    if typed.ambiguity:
        raise SegmentationError(typed.ambiguity)
    if np.isnan(typed.values).all():
        raise SegmentationError(f'"{column.name}" holds no {kind}s; choose another column.')
    return typed.values


def _measures(lines: pd.DataFrame, reference: date) -> pd.DataFrame:
    everything = lines.groupby("customer")
    purchases = lines[["day", "order"]].where(lines["amount"] >= 0).groupby(lines["customer"])
    last = purchases["day"].max().fillna(everything["day"].max())
    table = pd.DataFrame({"recency": days_before(reference, last.to_numpy()).astype(int)}, index=last.index)
    table["frequency"] = purchases["order"].nunique()
    # Rounded so that the order of the rows, through the order of addition, leaves no trace.
    table["monetary"] = everything["amount"].sum().round(6) + 0.0
    return table.set_axis(table.index.astype(str))


def _trait(column: Column, lines: pd.DataFrame) -> pd.Series | None:
    """A column that says something of the customer: any yes, or a value that seldom changes."""
    if column.kind == "yesno":
        trait = pd.Series(column.values)[lines.index].groupby(lines["customer"]).max()
    elif column.kind == "empty" or _varies(column, lines):
        return None
    else:
        cells = column.text.to_pandas().astype("category").cat.as_ordered()
        trait = cells[lines.index].groupby(lines["customer"]).min().astype("str")
    return trait.set_axis(trait.index.astype(str))


def _varies(column: Column, lines: pd.DataFrame) -> bool:
    values = floats(column.tally[0].indices) if column.kind == "text" else column.values
    groups = pd.Series(values[lines.index], lines.index).groupby(lines["customer"])
    return bool((groups.min() < groups.max()).mean() > 0.05)
