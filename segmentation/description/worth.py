"""What each segment is worth: its part of the spend, or of whichever column is totalled."""

from dataclasses import dataclass

import numpy as np

from segmentation.core import phrases, weighted
from segmentation.features.money import find_money
from segmentation.features.population import Census, Population


@dataclass(frozen=True, eq=False)
class Worth:
    """Each cluster's weighted sum of `columns`, in `totals`, and its weight of rows, in `masses`.

    `noun` is for the sum ("spend", or "value" for prices) and `each` for one row's. `title` is the
    column's own name, where there is just one.
    """

    columns: tuple[str, ...]
    noun: str
    each: str
    title: str
    unit: str
    totals: np.ndarray
    masses: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return weighted.shares(self.totals)

    @property
    def row_shares(self) -> np.ndarray:
        return weighted.shares(self.masses)

    @property
    def means(self) -> np.ndarray:
        """For one row, a blank counting as nothing."""
        return self.totals / np.where(self.masses > 0, self.masses, np.nan)

    @property
    def is_shared_out(self) -> bool:
        """False where losses outweigh gains, so that a share of the total would mislead."""
        return bool(self.totals.sum() > 0)

    @property
    def heading(self) -> str:
        """For a column of `shares`."""
        return f"Share of {self.noun}"

    @property
    def basis(self) -> str:
        """What is added up, unless the noun says so."""
        if self.columns[1:]:
            return f"{phrases.capitalised(self.noun)} is the sum of {len(self.columns)} columns."
        return "" if self.noun == self.each else f'Value is the sum of "{self.title}".'

    def of(self, cluster: int) -> str:
        """For a card: "64% of the spend"."""
        return f"{phrases.percent(self.shares[cluster])} of the {self.noun}"


def measure_worth(population: Population, members: list[np.ndarray], census: Census | None) -> Worth | None:
    """`members` holds each cluster's input rows. A `census` has the sums of all rows of a sampled table."""
    if (money := find_money(population)) is None:
        return None
    if census:
        totals, masses = census.totals, census.masses
    else:
        prepared = population.prepared()
        weights = prepared.spread(prepared.weights, 0)
        values = np.nansum([population.variable(name).values for name in money.columns], axis=0)
        totals = np.array([weighted.total(values[rows], weights[rows]) for rows in members])
        masses = np.array([weights[rows].sum() for rows in members])
    noun = "value" if money.is_price else money.noun
    return Worth(money.columns, noun, money.noun, money.title, money.unit, totals, masses)
