"""The transform, and how it sums transactions by customer in memory."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from pydantic import Field

from segmentation.core import phrases, progress
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.features.recipe import ANY_CURRENCY, Recipe, Transactions
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.rfm import cancellations, checks, currencies
from segmentation.features.transforms.rfm.cancellations import Mark
from segmentation.features.transforms.rfm.columns import MEASURES, Spelling, guess_columns, spellings_of
from segmentation.features.transforms.rfm.currencies import Currency
from segmentation.features.transforms.rfm.lines import (
    CANCELLED,
    DUPLICATE,
    ONLY_CANCELLED,
    ONLY_RETURNS,
    OTHER_CURRENCY,
    continued,
    read_lines,
)
from segmentation.features.variables import days_before, last_day
from segmentation.tables import Column, Dataset, Kind, ReadOptions, read
from segmentation.tables.cells import floats
from segmentation.tables.reshaping import Kept, not_aside

if TYPE_CHECKING:
    from segmentation.sql.building import Reasons, Sql, Stages


class Rfm(Transform):
    """Recency counts from the recipe's reference date, or from the day after the last transaction.

    On a later table it counts from no earlier than in the fit, so that old customers do not look recent.
    """

    setting, noun = "transactions", "customer"
    needs_whole_table = (
        "Transactions cannot be turned into customers across partitions; "
        "sum them by customer first, then segment that table."
    )

    recency_from: date | None = None
    spellings: dict[str, Spelling] = Field(default_factory=dict)
    cancelled_by: dict[str, Mark] = Field(default_factory=dict)
    currency: Currency | None = None

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        whole, kept = dataset, _counted(dataset)
        dataset = kept.dataset
        parts = guess_columns(dataset, recipe.transactions or Transactions())
        features = MEASURES if recipe.features is None else recipe.features
        lines = read_lines(dataset, parts, {})
        paid_in = currencies.find_column(dataset, str(parts.amount or parts.price))
        if parts.rates and not paid_in:
            raise SegmentationError(
                f'No column of {dataset.name} gives the currency of "{parts.amount or parts.price}"; '
                'call that column "Currency", or clear the setting',
                Option("currency"),
                ".",
            )
        rfm = cls(
            recipe=recipe.but(transactions=parts, features=features),
            spellings=spellings_of(dataset, parts),
            cancelled_by=cancellations.find_marks(dataset, lines) if parts.cancelled == "skip" else {},
            currency=Currency(column=paid_in) if paid_in and parts.currency != ANY_CURRENCY else None,
        )
        rfm, table = rfm._customers(dataset, lines, recipe.reference_date)
        if not table.column("frequency").values.any():
            if table.skipped[CANCELLED].size:
                text = f"Every purchase in {dataset.name} is marked as cancelled; count such orders"
                raise SegmentationError(text, Option("cancelled"), ", or bring others.")
            raise SegmentationError(
                f"Every amount in {dataset.name} is negative, which marks a return; "
                "make the purchases positive."
            )
        return rfm, _with_all_skipped(table, kept, whole)

    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        """A table that has the features already is one of customers."""
        wanted = {name for name in features if name not in self.recipe.derive}
        if dataset.columns.keys() >= (wanted if len(wanted) == len(features) else {*wanted, *MEASURES}):
            return self._set_aside(dataset) if dataset.columns.keys() >= set(MEASURES) else dataset
        if missing := [name for name in self._conditions() if name not in dataset.columns]:
            raise SegmentationError(
                f"{dataset.name} has no column {phrases.quoted(missing, last='or')}, by which the model "
                "tells the purchases that count; add or rename the column."
            )
        kept = _counted(dataset)
        table = self._customers(kept.dataset, read_lines(kept.dataset, self.parts, self.spellings), None)[1]
        return _with_all_skipped(table, kept, dataset)

    def needs(self, features: Mapping[str, Kind]) -> Mapping[str, Kind]:
        own: dict[str, Kind] = dict.fromkeys(self.columns(), "text")
        return {**own, **features}

    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        from segmentation.features.transforms.rfm import query

        traits = {name: kind == "yesno" for name, kind in features.items() if name not in MEASURES}
        return query.customers(table, stages, self, traits)

    def describe(self) -> dict[str, object]:
        parts = "; ".join(f"{part.replace('_', ' ')}: {name}" for part, name in self.parts if name)
        return {"Transactions": parts, "Recency counted from": self.recency_from}

    def columns(self) -> list[str]:
        return [*self.parts.columns(), *self._conditions()]

    def _conditions(self) -> list[str]:
        return [*self.cancelled_by, *([self.currency.column] if self.currency else [])]

    @property
    def parts(self) -> Transactions:
        return self.recipe.transactions or Transactions()

    def _customers(
        self, dataset: Dataset, lines: pd.DataFrame, reference: date | None
    ) -> tuple[Self, Dataset]:
        """One row a customer, and this transform with what it learned from them."""
        progress.report("Summing transactions by customer")
        columns = self.parts
        lines, skipped, currency = self._sorted_out(dataset, lines)
        returned = lines["amount"] < 0
        lines = lines[~returned] if columns.returns == "ignore" else lines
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
        others = [c for c in own if c.name not in (*columns.columns(), *MEASURES)]
        measures = _measures(lines, reference).rename_axis(columns.customer)
        table = _with_traits(measures, others, lines, dataset.name)
        ignored = int(returned.sum()) if columns.returns == "ignore" else 0
        counted = dataset.n_rows - np.unique(np.concatenate(list(skipped.values()))).size - ignored
        notices = (
            *dataset.notices,
            *checks.of_skipped(skipped, dataset.n_rows, self.cancelled_by),
            checks.account(columns, reference, counted, table.n_rows, int(returned.sum())),
            *(Notice("doubtful_transactions", text) for text in checks.warnings(dataset, columns, lines)),
        )
        notices += tuple(checks.of_derived(dataset, table, self.recipe))
        in_days = table.columns | {"recency": replace(table.columns["recency"], unit="days")}
        table = replace(table, columns=in_days, notices=notices, path=dataset.path, skipped=skipped)
        return self.but(recency_from=reference, currency=currency), self._set_aside(table)

    def _sorted_out(
        self, dataset: Dataset, lines: pd.DataFrame
    ) -> tuple[pd.DataFrame, dict[str, np.ndarray], Currency | None]:
        """The lines to sum, the others by reason, and the currency.

        A cancelled line stays, without its amount: it may be the one that marks its customer as a fraud.
        """
        currency, rates = self.currency, self.parts.rates
        void = cancellations.cancelled(dataset, self.cancelled_by, lines)
        unused = {
            DUPLICATE: dataset.repeats,
            "No customer": lines["customer"].isna().to_numpy(),
            "No date": lines["day"].isna().to_numpy(),
            "No amount": lines["amount"].isna().to_numpy() & ~void,
        }
        amounts, usable = lines["amount"].mask(void), ~np.any(list(unused.values()), axis=0)
        if self.parts.amount:
            unused["No amount"] &= ~continued(lines)
        if currency:
            paid_in = currencies.currencies_of(dataset.column(currency.column), lines)
            if rates:
                amounts = amounts * currencies.rates_of(paid_in, rates, currency.column)
                unused[OTHER_CURRENCY] = usable & ~void & amounts.isna().to_numpy()
                usable &= ~unused[OTHER_CURRENCY]
            else:
                currency = currency.but(
                    only=currencies.only_one(paid_in[usable & ~void], currency, dataset.name)
                )
        skipped = {
            reason: np.flatnonzero(rows) for reason, rows in (unused | {CANCELLED: void & usable}).items()
        }
        return lines.assign(amount=amounts)[usable], skipped, currency

    def _set_aside(self, customers: Dataset) -> Dataset:
        """Those with no purchase have no recency or frequency to speak of, and would make a segment."""
        none, returned = customers.column("frequency").values == 0, customers.column("monetary").values < 0
        reasons = {ONLY_CANCELLED: none & ~returned & bool(self.cancelled_by)}
        if self.parts.only_returns == "aside":
            reasons[ONLY_RETURNS] = none & returned
        free = not_aside(customers)
        aside = {why: np.flatnonzero(rows & free) for why, rows in reasons.items() if (rows & free).any()}
        said = phrases.listing(
            f"{phrases.count(rows.size, 'customer')} with {why}" for why, rows in aside.items()
        )
        notices = [Notice("customers_set_aside", f"Set aside, and in no segment: {said}.")] if aside else []
        return replace(customers, aside=customers.aside | aside, notices=(*customers.notices, *notices))


def _counted(transactions: Dataset) -> Kept:
    """Those that are not set aside, as by a filter."""
    kept = Kept.of(transactions)
    if not kept.dataset.n_rows:
        raise SegmentationError(
            f"Every transaction of {transactions.name} is left out ({next(iter(transactions.aside))}), so "
            "there are no customers; bring others."
        )
    return kept


def _with_all_skipped(customers: Dataset, kept: Kept, transactions: Dataset) -> Dataset:
    aside = {phrases.capitalised(reason): rows for reason, rows in transactions.aside.items()}
    return replace(
        customers, skipped=aside | {why: kept.in_whole(at) for why, at in customers.skipped.items()}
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


def _measures(lines: pd.DataFrame, reference: date) -> pd.DataFrame:
    everything = lines.groupby("customer", observed=True)
    purchases = lines[["day", "order"]].where(lines["amount"] >= 0).groupby(lines["customer"], observed=True)
    last = purchases["day"].max().fillna(everything["day"].max())
    table = pd.DataFrame({"recency": days_before(reference, last.to_numpy()).astype(int)}, index=last.index)
    table["frequency"] = purchases["order"].nunique()
    # Rounded so that the order of the rows, through the order of addition, leaves no trace.
    table["monetary"] = everything["amount"].sum().round(6) + 0.0
    return table.set_axis(table.index.astype(str))


def _trait(column: Column, lines: pd.DataFrame) -> pd.Series | None:
    """A column that says something of the customer: any yes, or a value that seldom changes."""
    if column.kind == "yesno":
        trait = pd.Series(column.values)[lines.index].groupby(lines["customer"], observed=True).max()
    elif column.kind == "empty" or _varies(column, lines):
        return None
    else:
        cells = column.text.to_pandas().astype("category").cat.as_ordered()
        trait = cells[lines.index].groupby(lines["customer"], observed=True).min().astype(object)
    return trait.set_axis(trait.index.astype(str))


def _varies(column: Column, lines: pd.DataFrame) -> bool:
    values = floats(column.tally[0].indices) if column.kind == "text" else column.values
    groups = pd.Series(values[lines.index], lines.index).groupby(lines["customer"], observed=True)
    return bool((groups.min() < groups.max()).mean() > 0.05)
