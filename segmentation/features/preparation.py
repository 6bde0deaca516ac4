"""All features' encoders: fitted, and replayed with an account of each row filled, capped or left out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, SerializeAsAny

from segmentation.core import phrases, progress, weighted
from segmentation.core.documents import Record
from segmentation.core.notices import SegmentationError
from segmentation.core.read_options import Tick
from segmentation.core.threads import parallel_map
from segmentation.features import scale_use
from segmentation.features.encoders import restored
from segmentation.features.encoders.base import ColumnSql, Encoder, snapped
from segmentation.features.encoders.ordered import OrderedEncoder
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable
from segmentation.tables import Dataset
from segmentation.tables.reshaping import not_aside

if TYPE_CHECKING:
    from segmentation.sql.building import Stages

_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True, eq=False)
class Prepared:
    """The matrix to cluster. ``X[i]`` is input row ``index[i]``, and counts ``weights[i]`` times.

    The dicts hold input rows by column; `aside` and `firsts` are the dataset's. `weightless` is the rows
    that lack only a weight: they count in no figure, but get a segment as a new row would.
    """

    X: np.ndarray
    index: np.ndarray
    weights: np.ndarray
    n_rows: int
    preparation: "Preparation"
    blank: dict[str, np.ndarray]
    capped: dict[str, np.ndarray]
    unreadable: dict[str, np.ndarray]
    unseen: dict[str, np.ndarray]
    aside: dict[str, np.ndarray] = field(default_factory=dict)
    firsts: np.ndarray | None = None
    weightless: "Prepared | None" = None
    # The input rows that gave one answer to all the items on a scale.
    one_answer: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))

    def taking(self, rows: np.ndarray) -> "Prepared":
        X = np.empty((rows.size, self.X.shape[1]))

        def take(start: int) -> None:
            block = slice(start, start + _BLOCK_ROWS)
            self.X.take(rows[block], axis=0, out=X[block], mode="clip")

        parallel_map(take, range(0, rows.size, _BLOCK_ROWS))
        return replace(self, X=X, index=self.index[rows], weights=self.weights[rows])

    def weighted_by(self, weights: np.ndarray | None) -> "Prepared":
        """Under one weight for each input row, scaled to a mean of 1."""
        if weights is None:
            return self
        rows = replace(self, weights=weights[self.index])
        if (lacking := np.flatnonzero(rows.weights == 0)).size:
            rows = replace(rows.taking(np.flatnonzero(rows.weights)), weightless=rows.taking(lacking))
        return replace(rows, weights=weighted.normalised(rows.weights))

    def spread(self, values: np.ndarray, missing: float) -> np.ndarray:
        """Values for the rows of `X`, put back in input order."""
        full = np.full(self.n_rows, missing, values.dtype)
        full[self.index] = values
        return full

    def for_every_row(
        self, values: np.ndarray, missing: float, *, find: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> np.ndarray:
        """Like `spread`, but a duplicate that is not in `X` has the value of its first.

        `find` gives the values of the weightless rows, from their matrix.
        """
        full = self.spread(values, missing)
        if self.weightless and find:
            full[self.weightless.index] = find(self.weightless.X)
        return full if self.firsts is None else full[self.firsts]

    def rows(self, what: str) -> np.ndarray:
        """Input rows: "left out", "duplicate", "weightless", "one answer", "filled" or "capped"."""
        weightless = np.sort(self.weightless.index) if self.weightless else np.empty(0, np.intp)
        if what == "weightless":
            return weightless
        kept = self.spread(np.ones(self.index.size, bool), False)
        kept[weightless] = True
        if what == "one answer":
            return self.one_answer[kept[self.one_answer]]
        if what in ("left out", "duplicate"):
            placed = kept if self.firsts is None else kept[self.firsts]
            return np.flatnonzero(~placed if what == "left out" else placed & ~kept)
        touched = np.zeros(self.n_rows, bool)
        for rows in (self.blank if what == "filled" else self.capped).values():
            touched[rows] = True
        return np.flatnonzero(touched & kept)

    def in_canonical_order(self) -> "Prepared":
        """Rows ordered by a hash of their values, so that sorting the file cannot change the fit."""
        keys = [_hashed(self.X)]
        # Nor can the direction in which a scale's codes run, which changes only the coordinates' signs.
        if any(isinstance(encoder, OrderedEncoder) for encoder in self.preparation.encoders):
            keys.append(_hashed(np.abs(self.X)))
        if not weighted.are_even(self.weights):
            keys.insert(0, self.weights)
        return self.taking(np.lexsort(keys) if keys[1:] else np.argsort(keys[0]))


def _hashed(X: np.ndarray) -> np.ndarray:
    key = np.zeros(len(X), np.uint64)

    def hash_rows(start: int) -> None:
        part = key[start : start + _BLOCK_ROWS]
        for bits in X[start : start + _BLOCK_ROWS].view(np.uint64).T:
            part ^= bits
            part ^= part >> np.uint64(31)
            part *= np.uint64(0x9E3779B97F4A7C15)

    parallel_map(hash_rows, range(0, len(key), _BLOCK_ROWS))
    return key


class Preparation(Record):
    """The encoders of all features, in the order of their coordinates. A model's JSON calls them steps."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    encoders: tuple[Annotated[SerializeAsAny[Encoder], BeforeValidator(restored)], ...] = Field(
        min_length=1, validation_alias="steps", serialization_alias="steps"
    )
    # Whether a battery's answers are measured from the respondent's own average.
    is_centred: bool = Field(default=False, exclude_if=lambda is_set: not is_set)

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe, *, weights: np.ndarray | None = None) -> Self:
        """For the recipe's features, in name order so that column order cannot matter."""
        if not recipe.features:
            raise SegmentationError(
                f"No column of {dataset.name} is set to be a feature (ids, constants and free text are not "
                "used); choose at least one column of numbers, yes/no answers or categories."
            )
        asked = Questionnaire.of(dataset, recipe)
        asked.check()
        kinds = {c: asked.encoder(c, recipe) for c in map(dataset.column, sorted(set(recipe.features)))}
        for column in kinds:
            if column.ambiguity and not recipe.choice(column.name).categorical:
                raise SegmentationError(column.ambiguity)
        variables = {column: asked.variable(column, recipe) for column in kinds}
        kept = _rows_to_fit(list(variables.values()), dataset, weights)
        counted = kept.astype(float) if weights is None else weights * kept
        if not any(kind.needs_scaling for kind in kinds.values()):
            recipe = recipe.but(scale=False)
        progress.report("Preparing the features")
        fitted = parallel_map(lambda c: kinds[c].fit(c, variables[c], counted, recipe), kinds)
        is_centred = recipe.centre_answers and bool(scale_use.on_one_scale(fitted))
        if recipe.scale:
            values = {column.name: variable.values for column, variable in variables.items()}
            fitted = scale_use.scaled_as_one(fitted, values, counted, centre=is_centred)
        return cls(encoders=tuple(fitted), is_centred=is_centred)

    @property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def spans(self) -> dict[str, slice]:
        """Each feature's coordinates."""
        ends = accumulate(encoder.width for encoder in self.encoders)
        return {e.column: slice(end - e.width, end) for e, end in zip(self.encoders, ends, strict=True)}

    @property
    def ticks(self) -> dict[str, Tick]:
        return {name: tick for encoder in self.encoders for name, tick in encoder.ticks.items()}

    @property
    def sources(self) -> list[str]:
        """The columns that a table must have. The options of a list are all made from one."""
        ticks = self.ticks
        return list(dict.fromkeys(ticks[name].source if name in ticks else name for name in self.spans))

    @property
    def scales(self) -> dict[str, ScaleEncoder]:
        """The features whose coordinate can be turned back into original units."""
        return {encoder.column: encoder for encoder in self.encoders if isinstance(encoder, ScaleEncoder)}

    @property
    def categories(self) -> list[slice]:
        """The coordinates of each feature that has nothing between its values."""
        return [span for name, span in self.spans.items() if not self.encoder(name).is_graded]

    @property
    def centred(self) -> list[list[OrderedEncoder]]:
        """The sets of features that are measured from their average in each row."""
        return scale_use.on_one_scale(self.encoders) if self.is_centred else []

    def moved_on(self, dataset: Dataset) -> "Preparation":
        self.require(dataset.columns, dataset.name)
        dataset = dataset.with_ticks(self.ticks)
        return self.but(encoders=tuple(e.moved_on(dataset.column(e.column)) for e in self.encoders))

    def resembles(self, later: "Preparation") -> bool:
        pairs = zip(self.encoders, later.encoders, strict=True)
        is_alike = self.spans == later.spans and self.is_centred == later.is_centred
        return is_alike and all(old.resembles(new) for old, new in pairs)

    def evened(self, X: np.ndarray) -> np.ndarray:
        return np.hstack(
            [e.evened(X[:, span]) for e, span in zip(self.encoders, self.spans.values(), strict=True)]
        )

    def encoder(self, column: str) -> Encoder:
        return next(encoder for encoder in self.encoders if encoder.column == column)

    def describe(self, feature: Variable) -> str:
        # With one or two features, a row with a blank is left out.
        return self.encoder(feature.name).describe(feature, can_fill=len(self.encoders) > 2)

    def by_feature(self, squares: np.ndarray) -> np.ndarray:
        """Sum the last axis from one entry a coordinate to one a feature."""
        return np.add.reduceat(squares, [span.start for span in self.spans.values()], axis=-1)

    def require(self, columns: Collection[str], table: str) -> None:
        if missing := [name for name in self.sources if name not in columns]:
            wanted = [phrases.words(name) for name in missing]
            alike = [name for name in columns if phrases.words(name) in wanted and name not in self.spans]
            remedy = f"rename {phrases.quoted(alike)}" if alike else "add or rename the column"
            raise SegmentationError(
                f"{table} has no column {phrases.quoted(missing, last='or')}, which the model "
                f"needs; {remedy}."
            )

    def apply(self, dataset: Dataset) -> Prepared:
        self.require(dataset.columns, dataset.name)
        dataset = dataset.with_ticks(self.ticks)
        read = {e.column: e.read(dataset.columns[e.column]) for e in self.encoders}
        index = np.flatnonzero(_counting([column.values for column in read.values()], dataset))
        X, spans = np.empty((index.size, self.width)), self.spans

        def encode(start: int) -> None:
            rows, block = index[start : start + _BLOCK_ROWS], X[start : start + _BLOCK_ROWS]
            for encoder, span in zip(self.encoders, spans.values(), strict=True):
                block[:, span] = snapped(encoder.encode(read[encoder.column].values[rows]))
            for items in self.centred:
                gaps = scale_use.centred(items, [read[item.column].values[rows] for item in items])
                for item, gap in zip(items, gaps, strict=True):
                    block[:, spans[item.column].start] = snapped(gap * item.factor)

        parallel_map(encode, range(0, index.size, _BLOCK_ROWS))
        inside = not_aside(dataset)
        blank = {name: np.flatnonzero(np.isnan(column.values) & inside) for name, column in read.items()}
        capped = {name: c.capped[inside[c.capped]] for name, c in read.items()}
        unreadable = {name: c.unreadable[inside[c.unreadable]] for name, c in read.items()}
        unseen = {name: c.unseen[inside[c.unseen]] for name, c in read.items()}
        return Prepared(
            X,
            index,
            np.ones(index.size),
            dataset.n_rows,
            self,
            blank,
            capped,
            unreadable,
            unseen,
            dataset.aside,
            dataset.firsts,
            one_answer=scale_use.one_answer(self.encoders, {name: c.values for name, c in read.items()}),
        )

    def to_sql(self, stages: "Stages") -> dict[str, ColumnSql]:
        """The counterpart of `apply`, by feature."""
        features = {encoder.column: encoder.to_sql(stages) for encoder in self.encoders}
        for items in self.centred:
            features |= scale_use.centred_sql(items, features, stages)
        return features


def _rows_to_fit(features: list[Variable], dataset: Dataset, weights: np.ndarray | None) -> np.ndarray:
    if empty := next((f.name for f in features if np.isnan(f.values).all()), None):
        raise SegmentationError(f'"{empty}" has no values; remove it from the features.')
    kept = _counting([feature.values for feature in features], dataset)
    if weights is not None:
        kept &= weights > 0
    if kept.sum() < 2:
        raise SegmentationError(
            f"Under two rows of {dataset.name} have values for most of the features; "
            "choose features with fewer blanks, or bring more rows."
        )
    if empty := next((f.name for f in features if np.isnan(f.values)[kept].all()), None):
        raise SegmentationError(
            f'"{empty}" is blank in every row that has the other features; remove it from them.'
        )
    return kept


def _counting(features: Sequence[np.ndarray], dataset: Dataset) -> np.ndarray:
    """The rows to segment: with under half of their features blank, and neither set aside nor repeated."""
    blanks = np.zeros(features[0].size, np.int32)
    for values in features:
        blanks += np.isnan(values)
    return (2 * blanks < len(features)) & ~dataset.repeats & not_aside(dataset)
