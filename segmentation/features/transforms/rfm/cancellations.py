"""The rows of orders that brought no money: cancelled, failed or refunded in full."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from segmentation.features.transforms.rfm.columns import NO_KEY, SALE
from segmentation.features.transforms.rfm.names import meanings
from segmentation.tables import Column, Dataset
from segmentation.tables.cells import matches
from segmentation.tables.yesno import NO

# A "status" says what became of the order in words; a "flag" holds a yes or a date if it was cancelled.
Mark = Literal["status", "flag"]

_STEMS = "cancel refund returned void fail declin reject denied expired abandon trash draft requires_ storn "
_STEMS += "erstattet fehlgeschlagen annul rembours échou anulad anulow reembols fallid "
_STEMS += "скасов відмін відхил повернен отмен отклон возврат"
# A database in the C locale lowers only ASCII letters.
_FORMS = {form for stem in _STEMS.split() for form in (stem, stem.title(), stem.upper())}
VOID = f".*({'|'.join(sorted(form for form in _FORMS if form.islower() or not form.isascii()))}).*"
# "Partially refunded", "not cancelled" and "refund requested" have all brought money.
QUALIFIED = "(no|not|non|un|nicht|не)[ _-]?(cancel|refund|return|storn|скасов|отмен).*"
QUALIFIED += (
    "|.*(part|parci|teil|част|Част|request|pending).*|.*(refund|cancel).*(fail|reject|denied|declin).*"
)
UNFLAGGED = (*NO, *(word.title() for word in NO if not word.isascii()), "0", "0.0", *NO_KEY)

_ENOUGH_CUSTOMERS = 5


def find_marks(dataset: Dataset, lines: pd.DataFrame) -> dict[str, Mark]:
    """The columns that say whether an order stands, even if all do in this table."""
    found: dict[str, Mark] = {}
    for name, column in dataset.columns.items():
        words = meanings(name)
        subject = words - SALE - {"item", "paid"}
        if column.as_written().kind == "text" and subject in ({"status"}, {"state"}):
            # A bare "State" is more often Ohio.
            if words != {"state"} or _read(column, "status")[0].any():
                found[name] = "status"
        elif column.kind in ("yesno", "date", "empty") and subject - {"date", "flag"} == {"cancelled"}:
            found[name] = "flag"
    return {n: mark for n, mark in found.items() if not _is_of_customer(dataset.columns[n], mark, lines)}


def _is_of_customer(column: Column, mark: Mark, lines: pd.DataFrame) -> bool:
    """Someone who has cancelled a subscription has that on all their rows, and paid for each of them."""
    marked = _read(column, mark)[0]
    if meanings(column.name) & SALE or not marked.any():
        return False
    theirs = lines.assign(marked=marked)[lines["customer"].isin(lines["customer"][marked].unique())]
    groups = theirs.groupby("customer", observed=True)
    customers = groups.agg(days=("day", "nunique"), always=("marked", "all"))
    always = customers["always"][customers["days"] > 1]
    return bool(len(always) >= _ENOUGH_CUSTOMERS and always.mean() >= 0.95)


def _read(column: Column, mark: Mark) -> tuple[np.ndarray, np.ndarray]:
    """The rows that this column marks, and those on which it says anything."""
    encoded = column.tally[0]
    levels, at = pc.utf8_lower(encoded.dictionary), encoded.indices.fill_null(-1).to_numpy()
    if mark == "status":
        void = matches(levels, f"^({VOID})$") & ~matches(levels, f"^({QUALIFIED})$")
    else:
        void = ~levels.to_pandas().isin(UNFLAGGED).to_numpy()
    return np.append(void, False)[at], at >= 0


def cancelled(dataset: Dataset, marks: Mapping[str, Mark], lines: pd.DataFrame) -> np.ndarray:
    """The marked purchases, and all lines of an order of which no purchase is said to stand.

    Shops write the status on an order's first line only, and a refund must go with the purchase it undoes.
    """
    marked, stated = np.zeros(len(lines), bool), np.zeros(len(lines), bool)
    for name, mark in marks.items():
        marks_row, says_anything = _read(dataset.column(name), mark)
        marked, stated = marked | marks_row, stated | says_anything
    is_purchase = ~(lines["amount"] < 0).to_numpy()
    marked &= is_purchase
    if not marked.any():
        return marked
    verdict = pd.Series(np.select([marked, stated & is_purchase], [1, 2]))
    return marked | (of_order(verdict, lines) == 1).to_numpy()


def of_order(values: pd.Series, lines: pd.DataFrame) -> pd.Series:
    """For each line, the greatest value in its order; blank for a line without an order number."""
    keys = [lines["customer"], lines["order"].where(lines["order"] >= 0)]
    return values.groupby(keys, observed=True).transform("max")
