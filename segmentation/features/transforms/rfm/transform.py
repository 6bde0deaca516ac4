"""The transform, and how it sums transactions by customer in memory."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from segmentation.core import phrases, progress
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.features.recipe import Recipe, Transactions
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.rfm import checks
from segmentation.features.transforms.rfm.columns import (
    MEASURES,
    Spelling,
    guess_columns,
    keys_of,
    spellings_of,
)
from segmentation.features.variables import days_before, last_day
from segmentation.tables import Column, Dataset, Kind, ReadOptions, read
from segmentation.tables.cells import floats

if TYPE_CHECKING:
    from segmentation.sql.building import Reasons, Sql, Stages


class Rfm(Transform):
    """Recency counts from the recipe's reference date, or from the day after the last transaction.

    On a later table it counts from no earlier than in the fit, so that old customers do not look recent.
    """

    setting, noun = "transactions", "customer"

    recency_from: date | None
    spellings: dict[str, Spelling]

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        parts = guess_columns(dataset, recipe.transactions or Transactions())
        features = MEASURES if recipe.features is None else recipe.features
        rfm = cls(recipe=recipe.but(transactions=parts, features=features), recency_from=None, spellings={})
        table, recency_from = rfm._customers(dataset, recipe.reference_date)
        if not table.column("frequency").values.any():
            raise SegmentationError(
                f"Every amount in {dataset.name} is negative, which marks a return; "
                "make the purchases positive."
            )
        return rfm.but(recency_from=recency_from, spellings=spellings_of(dataset, parts)), table

    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        """A table that has the features already is one of customers."""
        return dataset if dataset.columns.keys() >= set(features) else self._customers(dataset, None)[0]

    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        from segmentation.features.transforms.rfm import query

        traits = {name: kind == "yesno" for name, kind in features.items() if name not in MEASURES}
        lines = stages.select(table, query.line(stages, self._parts, self.spellings, traits), keep=False)
        return query.customers(lines, stages, self._parts, self.recency_from, traits)

    def describe(self) -> dict[str, object]:
        parts = "; ".join(f"{part}: {name}" for part, name in self._parts if name)
        return {"Transactions": parts, "Recency counted from": self.recency_from}

    def columns(self) -> list[str]:
        return [name for part, name in self._parts if name and part != "returns"]

    @property
    def _parts(self) -> Transactions:
        return self.recipe.transactions or Transactions()

    def _customers(self, dataset: Dataset, reference: date | None) -> tuple[Dataset, date]:
        """One row a customer, and the day from which recency is counted."""
        progress.report("Summing transactions by customer")
        columns, lines = self._parts, _lines(dataset, self._parts, self.spellings)
        lacking = lines[["customer", "day", "amount"]].isna().rename(columns={"day": "date"})
        usable = ~lacking.any(axis=1)
        returned = usable & (lines["amount"] < 0)
        lines = lines[usable & ~returned if columns.returns == "ignore" else usable]
        if lines.empty:
            raise SegmentationError(
                f"No row of {dataset.name} has a customer, a date and an amount; check the chosen columns."
            )
        last, fitted = last_day(lines["day"].to_numpy()), self.recency_from
        if not reference:
            checks.refuse_far_dates(lines["day"].to_numpy(), dataset, columns)
            reference = fitted if fitted and fitted >= last else last + timedelta(days=1)
        elif reference < last:
            raise SegmentationError(
                f"The reference date {reference} is before the last transaction, on {last}; "
                "choose a later one, or remove the later rows."
            )
        own = map(dataset.column, dataset.cells.column_names)
        others = [c for c in own if c.name not in (*self.columns(), *MEASURES)]
        measures = _measures(lines, reference).rename_axis(columns.customer)
        table, notices = _with_traits(measures, others, lines, dataset.name), list(dataset.notices)
        if skipped := int((~usable).sum()):
            rows = f"{phrases.count(skipped, 'transaction row')} ({phrases.percent(skipped / len(usable))})"
            text = f"Skipped, for lack of a customer, date or amount: {rows}."
            notices.append(Notice("skipped_transactions", text))
        notices.append(_account(columns, reference, len(lines), table.n_rows, int(returned.sum())))
        warnings = checks.warnings(dataset, columns, lines, others)
        notices += [Notice("doubtful_transactions", text) for text in warnings]
        in_days = table.columns | {"recency": replace(table.columns["recency"], unit="days")}
        table = replace(table, skipped={f"No {part}": np.flatnonzero(lacking[part]) for part in lacking})
        return replace(table, columns=in_days, notices=tuple(notices), path=dataset.path), reference


def _account(columns: Transactions, reference: date, lines: int, customers: int, returns: int) -> Notice:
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
            f"Could not tell which column of {dataset.name} holds the {what}; choose it", Option(lacking), "."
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


def _values(column: Column, kind: Kind, spellings: dict[str, Spelling]) -> np.ndarray:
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
