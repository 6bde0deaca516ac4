"""Amounts in several currencies: refused, unless the recipe says what to do with them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.documents import Record
from segmentation.core.notices import Option, Quote, SegmentationError
from segmentation.features.transforms.rfm.cancellations import of_order
from segmentation.features.transforms.rfm.columns import SALE, is_converted, keys_of
from segmentation.features.transforms.rfm.names import meanings
from segmentation.tables import Column, Dataset
from segmentation.tables.units import CURRENCIES, unit_key

_NEUTRAL = SALE | {
    "currency",
    "number",
    "iso",
    "name",
    "symbol",
    "paid",
    "billing",
    "item",
    "price",
    "amount",
}
_NEUTRAL |= {"document", "local", "original"}
_SIGNS_SEEN = 1000


class Currency(Record):
    """The column that names each amount's currency, and the only one that the fit met there."""

    column: str
    only: str | None = None


def find_column(dataset: Dataset, money: str) -> str | None:
    """A "Converted Currency" belongs to the "Converted Amount", and a "Preferred currency" to no amount."""
    own = meanings(money, remarks=True)
    named = {
        c.name: meanings(c.name)
        for c in dataset.columns.values()
        if c.as_written().kind in ("text", "number")
    }
    found = {
        n: w - _NEUTRAL for n, w in named.items() if "currency" in w and w <= _NEUTRAL | own and n != money
    }
    found = {
        n: w for n, w in found.items() if _is_coded(dataset.columns[n]) and (w or not is_converted(money))
    }
    return max(sorted(found), key=lambda name: (len(found[name]), -len(name)), default=None)


def _is_coded(column: Column) -> bool:
    """A "currency amount" of numbers is money itself."""
    return column.kind == "text" or meanings(column.name) <= {"currency", "number", "iso"}


def refuse_mixed_signs(column: Column) -> None:
    """Of "$5" and "€5" in one column only one can be read, and the other would pass for a blank."""
    numbers = column.as_kind("number")
    if not numbers.unreadable.size:
        return
    unread = column.text.take(numbers.unreadable).unique()[:_SIGNS_SEEN].to_pylist()
    signs = {
        sign for cell in unread if re.search(r"\d", cell) for sign in re.findall(r"[^\d\s.,()+-]+", cell)
    }
    others = {
        sign for sign in signs if unit_key(sign) in CURRENCIES and unit_key(sign) != unit_key(numbers.unit)
    }
    if others and numbers.unit:
        raise SegmentationError(
            f'"{column.name}" has amounts in several currencies',
            Quote(" ({})", sorted({numbers.unit, *others})),
            ', which cannot be added up; convert them to one, or move the signs to a column "Currency".',
        )


def currencies_of(column: Column, lines: pd.DataFrame) -> pd.Series:
    """Each line's currency in capitals. Shops write it on an order's first line only."""
    written = pa.array(keys_of(column), pa.large_string())
    codes = pc.ascii_upper(written).to_pandas().astype("category").cat.as_ordered()
    if codes.isna().any() and codes.notna().any():
        numbers = of_order(codes.cat.codes, lines).fillna(-1).astype(int)
        codes = codes.fillna(pd.Series(pd.Categorical.from_codes(numbers, dtype=codes.dtype)))
    return codes


def only_one(paid_in: pd.Series, currency: Currency, table: str) -> str | None:
    """The one currency of the lines that count, which must also be the fit's."""
    found = sorted(paid_in.dropna().unique())
    if currency.only and set(found) - {currency.only}:
        others = [code for code in found if code != currency.only]
        raise SegmentationError(
            f'"{currency.column}" in {table} has another currency',
            Quote(" ({})", others),
            " than the model was fitted on; convert those amounts, or fit again with a rate for each",
            Option("currency"),
            ".",
        )
    if len(found) > 1:
        raise SegmentationError(
            f'"{currency.column}" in {table} has several currencies',
            Quote(" ({})", found),
            ", whose amounts cannot be added up; set the currency",
            Option("currency"),
            ' to the one to keep, to rates such as "EUR=1;USD=0.9", or to "any" if all are converted.',
        )
    return str(found[0]) if found else currency.only


def rates_of(paid_in: pd.Series, rates: dict[str, float], column: str) -> np.ndarray:
    """Each line's rate, NaN where its currency has none."""
    if not rates.keys() & set(paid_in.cat.categories):
        raise SegmentationError(
            f'"{column}" has none of the chosen currencies',
            Quote(", only {}", list(paid_in.cat.categories)) if paid_in.notna().any() else ", only blanks",
            "; spell the currency",
            Option("currency"),
            " as the table does.",
        )
    known = [rates.get(code, np.nan) for code in paid_in.cat.categories]
    return np.array([*known, np.nan])[paid_in.cat.codes]
