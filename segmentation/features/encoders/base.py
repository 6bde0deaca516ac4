"""What every kind of column provides."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from segmentation.core.documents import Record
from segmentation.core.notices import Notice
from segmentation.core.read_options import Tick
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable
from segmentation.tables import Column, Kind

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages

# Coordinates keep 34 binary places of a standard deviation. That drops the rounding noise of a change
# of unit, which would otherwise break ties differently and so change the segments.
GRID = 2.0**34


class ColumnValues(NamedTuple):
    """What `Encoder.encode` takes, NaN where blank; and the rows that call for a note."""

    values: np.ndarray
    unreadable: np.ndarray = np.empty(0, np.intp)
    unseen: np.ndarray = np.empty(0, np.intp)
    capped: np.ndarray = np.empty(0, np.intp)


class ColumnSql(NamedTuple):
    """One row's value, NULL where blank; its coordinates, on the grid; and when it calls for a note."""

    value: "Sql"
    coordinates: "list[Sql]"
    unreadable: "Sql | None" = None
    unseen: "Sql | None" = None


class Encoder(Record):
    """How one column becomes coordinates: fitted once, stored in the model with its `kind`, replayed."""

    reads_as: ClassVar[Kind]
    # False where columns of this kind are comparable as they are, and so are scaled only beside others.
    needs_scaling: ClassVar[bool] = True
    # False where nothing can lie between two values, so that a gap there is no sign of groups.
    is_graded: ClassVar[bool] = True

    kind: str
    column: str

    @classmethod
    def suits(cls, column: Column, recipe: Recipe) -> bool:
        return column.kind == cls.reads_as

    @classmethod
    @abstractmethod
    def variable(cls, column: Column, recipe: Recipe) -> Variable:
        """The column, whatever its role, read as the recipe says."""

    @classmethod
    @abstractmethod
    def fit(cls, column: Column, variable: Variable, weights: np.ndarray, recipe: Recipe) -> Self:
        """Learn from the rows by their `weights`, which are 0 for a row that is not fitted.

        The result is the same to the last bit in any row order, and does not depend on the number of rows.
        """

    @abstractmethod
    def read(self, column: Column) -> ColumnValues:
        """A column of any table, read as the fitted one was."""

    @abstractmethod
    def encode(self, values: np.ndarray) -> np.ndarray:
        """A row of coordinates for each value."""

    @abstractmethod
    def to_sql(self, stages: "Stages") -> ColumnSql:
        """The counterpart of `read` and `encode`."""

    @abstractmethod
    def describe(self, variable: Variable, *, can_fill: bool) -> str:
        """What it does to these values: a cap that nothing reaches goes unmentioned."""

    @abstractmethod
    def position(self, coordinates: np.ndarray) -> np.ndarray:
        """Where rows of its coordinates lie along one axis of a chart."""

    @abstractmethod
    def resembles(self, later: "Encoder") -> bool:
        """Whether a centre would mean much the same in the coordinates of a later fit."""

    @property
    def ticks(self) -> dict[str, Tick]:
        """Its column, if that is made from a tick box or a list of options."""
        return {}

    @property
    def coordinate_levels(self) -> tuple[str | None, ...]:
        """The level that each coordinate stands for, or None where it is the column as a whole."""
        return (None,)

    @property
    def width(self) -> int:
        return len(self.coordinate_levels)

    def evened(self, coordinates: np.ndarray) -> np.ndarray:
        """Its coordinates without any valley that the encoding itself has dug."""
        return coordinates

    def notices(self, column: Column) -> Iterator[Notice]:
        """On a later table's column that may not mean what the fitted one did."""
        yield from ()

    def moved_on(self, column: Column) -> Self:
        """For a later table, so that time's passing alone moves no row."""
        return self


def snapped(coordinates: np.ndarray) -> np.ndarray:
    # Adding zero turns -0.0 into 0.0, which must hash alike.
    return np.rint(coordinates * GRID) / GRID + 0.0
