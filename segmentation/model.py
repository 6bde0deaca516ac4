"""The fitted model: preparation, centres and names, as versioned JSON. It scores new rows."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from segmentation import tables
from segmentation.core import phrases
from segmentation.core.documents import Document, Migrations, PathLike
from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.read_options import Codebook
from segmentation.description import checks, findings
from segmentation.description.following import follow
from segmentation.description.succession import LONGEST_NAME, LONGEST_NOTE, Segment, Succession
from segmentation.evaluation import drift
from segmentation.features import transforms, weighting
from segmentation.features.assignment import Assignment, check_segment
from segmentation.features.partition import Edit, Partition
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import MAX_K, Recipe, from_version_1
from segmentation.features.transforms.operands import Operand
from segmentation.features.transforms.rfm.cancellations import Mark
from segmentation.features.transforms.rfm.columns import Spelling
from segmentation.features.transforms.rfm.currencies import Currency
from segmentation.tables import Dataset, Notation, ReadOptions

if TYPE_CHECKING:
    from segmentation.partitioned.rows import PlacedRows
    from segmentation.partitioned.table import PartitionedTable

type Source = PathLike | pd.DataFrame | Dataset

# Beyond this, squared distances overflow and every row falls into the first segment.
_FARTHEST_CENTRE = 1e150
MOST_EDITS = 50


@dataclass(frozen=True, eq=False)
class Scoring:
    """New rows with their segments, and whether they still resemble the fitted ones."""

    assignment: Assignment
    drift: drift.Drift
    finding: str
    notices: tuple[Notice, ...]

    @property
    def rows(self) -> pd.DataFrame:
        return self.assignment.frame()


class Model(Document):
    """Every decision of the analyst, and all that is needed to put new rows into the same segments.

    Examples
    --------
    >>> import pandas as pd, segmentation as sg
    >>> shoppers = pd.DataFrame({"visits": [1, 2, 1, 8, 9, 9], "basket": [10, 12, 14, 80, 90, 85]})
    >>> model = sg.analyze(shoppers).at(2).model
    >>> model.assign(pd.DataFrame({"basket": [88], "visits": [7]}))["segment_name"][0].startswith("High")
    True
    """

    NOUN = "model"
    VERSION = 2
    # What else version 2 adds may be absent.
    MIGRATIONS: ClassVar[Migrations] = {1: lambda model: model | {"recipe": from_version_1(model["recipe"])}}

    recipe: Recipe
    recency_from: date | None = None
    spellings: dict[str, Spelling] = Field(default_factory=dict)
    cancelled_by: dict[str, Mark] = Field(default_factory=dict)
    currency: Currency | None = None
    operands: dict[str, Operand] = Field(default_factory=dict, exclude_if=lambda found: not found)
    customer_operands: dict[str, Operand] = Field(default_factory=dict, exclude_if=lambda found: not found)
    taken_names: tuple[str, ...] = ()
    # The names that the file wrote otherwise, as with a line break, and that a database would keep so.
    written_names: dict[str, str] = Field(default_factory=dict, exclude_if=lambda names: not names)
    # What the codes of SPSS and Stata variables meant, so that codes and labels are read alike.
    codebooks: dict[str, Codebook] = Field(default_factory=dict, exclude_if=lambda found: not found)
    preparation: Preparation
    centres: tuple[tuple[float, ...], ...] = Field(min_length=1, max_length=MAX_K)
    # Merges and splits of the fitted `centres`, in order. What follows describes their outcome.
    edits: tuple[Edit, ...] = Field(default=(), max_length=MOST_EDITS, exclude_if=lambda edits: not edits)
    segments: tuple[Segment, ...]
    flags: tuple[int, ...] | None = None
    baseline: drift.Baseline

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        centres = [*self.centres, *(centre for edit in self.edits for centre in edit.centres)]
        if {len(centre) for centre in centres} != {self.preparation.width}:
            raise ValueError("the centres do not match the features")
        if np.abs(centres).max() > _FARTHEST_CENTRE:
            raise ValueError("a centre is too far out to measure distances from")
        for edit, k in self.partition.steps():
            if edit.segments[-1] > k or k + len(edit.centres) - 1 > MAX_K:
                raise ValueError("a merge or split does not suit the segments")
        if not self.k == len(self.segments) == len(self.baseline.segments.counts):
            raise ValueError("the centres do not match the segments")
        if len(self.preparation.spans) != len(self.preparation.encoders):
            raise ValueError("a feature is listed twice")
        bins = {name: 1 if b.edges else len(b.counts) - 1 for name, b in self.baseline.features.items()}
        if bins != {e.column: e.width for e in self.preparation.encoders} or not self.baseline.distance.edges:
            raise ValueError("the baseline does not match the features")
        if not set(self.flags or ()) <= set(range(1, self.k + 1)):
            raise ValueError("a flag is on no segment")
        return self

    @property
    def k(self) -> int:
        """The number of segments."""
        return self.fitted_k + sum(len(edit.centres) - len(edit.segments) for edit in self.edits)

    @property
    def fitted_k(self) -> int:
        """The number before any merge or split."""
        return len(self.centres)

    @property
    def partition(self) -> Partition:
        return Partition.around(self.centres, self.edits)

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    def edits_in_words(self) -> str:
        """How the segments came from the fit, as a sentence; nothing if they are the fit's own."""
        steps = "; then ".join(map(str, self.edits))
        return steps and f"Fitted {phrases.count(self.fitted_k, 'segment')}, then {steps}."

    def renamed(self, segment: int, name: str) -> "Model":
        """A copy in which a segment (from 1) has this name; an empty name brings back the automatic one."""
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise SegmentationError(f"A name can have at most {LONGEST_NAME} characters; shorten it.")
        model = self._edited(segment, own_name=name)
        if model.names.count(taken := model.names[segment - 1]) > 1:
            raise SegmentationError(f'Another segment is already called "{taken}"; choose a different name.')
        return model

    def noted(self, segment: int, note: str) -> "Model":
        """A copy in which a segment (from 1) carries this note."""
        if len(note) > LONGEST_NOTE:
            raise SegmentationError(f"A note can have at most {LONGEST_NOTE:,} characters; shorten it.")
        return self._edited(segment, note=note.strip())

    def flagged(self, segments: Collection[int] | None) -> "Model":
        """A copy in which these segments (from 1) are scored against the label; with None, the best by F1."""
        for segment in segments or ():
            check_segment(segment, self.k)
        return self.but(flags=None if segments is None else sorted(map(int, set(segments))))

    def _edited(self, segment: int, **changes: Any) -> "Model":
        check_segment(segment, self.k)
        return self.but(
            segments=[s.but(**changes) if n == segment else s for n, s in enumerate(self.segments, 1)]
        )

    def assign(self, source: Source, *, read: ReadOptions | None = None) -> pd.DataFrame:
        """Every row of a new file or DataFrame, in order, with its segment, name and a note.

        A folder of Parquet files or a Dask DataFrame gives a lazy Dask DataFrame.
        """
        if tables.is_partitioned(source):
            from segmentation.partitioned.table import PartitionedTable

            table = PartitionedTable(source, read or ReadOptions(), seed=self.recipe.seed, reader=self.read)
            return self.place_partitions(table).frame()
        return self.place(self.rows_of(source, read=read)).frame()

    def score(self, source: Source, *, read: ReadOptions | None = None) -> Scoring:
        """Like `assign`, with the drift check and notices on what could not be read."""
        if tables.is_partitioned(source):
            raise SegmentationError(
                "score takes one file or a pandas DataFrame; for a folder or a Dask DataFrame use assign, "
                "or the command segmentation assign, which checks a folder for drift too."
            )
        placed = self.place(self.rows_of(source, read=read))
        weights = weighting.later_weights(placed.dataset, self.recipe)
        now = drift.describe(placed.prepared, self.partition, placed.labels, self.baseline, weights=weights)
        change = drift.compare(self.baseline, now)
        finding = findings.drift(change, self.names)
        of_table = list(placed.dataset.notices)
        if any(notice.code == "unreadable_cells" for notice in of_table):
            of_table = Questionnaire.of(placed.dataset, self.recipe).unsettled(of_table)
        notices = [
            *of_table,
            *checks.of_later_columns(self.preparation, placed.dataset),
            *(checks.of_period(self.preparation, self.baseline, placed.dataset) if self.recency_from else ()),
            *checks.of_rows(placed.prepared),
            *weighting.later_notices(placed.dataset, self.recipe),
            *checks.of_output(placed.dataset),
        ]
        if change.needs_refit:
            notices.append(Notice("drift", finding))
        return Scoring(placed, change, finding, tuple(notices))

    def moves(
        self,
        earlier: Source,
        later: Source | None = None,
        *,
        id: str | None = None,
        dates: tuple[date | str, date | str] | None = None,
        read: ReadOptions | None = None,
    ) -> pd.DataFrame:
        """One row an id: its segment in an earlier table and in a later one. The id is found if not given.

        For a model of transactions, one table and two `dates` will do.
        """
        return follow(self, earlier, later, id=id, dates=dates, read=read).frame()

    def read(self, reader: Callable[[ReadOptions], Dataset], options: ReadOptions) -> Dataset:
        """A new table, read as `reading` says."""
        names = self.recipe.mentioned()
        try:
            dataset = reader(options).answering_to(names)
        except SegmentationError as error:
            # The question of the encoding was answered for the fit, and need not be asked every month.
            if options.encoding or not self.recipe.read.encoding or "encoding" not in error.settings:
                raise
            return self.read(reader, replace(options, encoding=self.recipe.read.encoding))
        if (sheet := self.reading(dataset, options).sheet) not in (options.sheet, dataset.layout.sheet):
            dataset = reader(replace(options, sheet=sheet)).answering_to(names)
        wanted = self.reading(dataset, options)
        if wanted.fitted != options.fitted:
            dataset = reader(wanted).answering_to(names)
        return dataset.with_codebooks(self.codebooks).with_ticks(self.preparation.ticks)

    def reading(self, dataset: Dataset, options: ReadOptions) -> ReadOptions:
        """The options, with the fit's sheet if this workbook has it, and its notation where that matters."""
        sheet = options.sheet or self.recipe.read.sheet
        fitted = tuple(
            notation
            for notation in self._notations()
            if notation.column in dataset.columns and dataset.columns[notation.column].depends_on(notation)
        )
        ticks = (pair for pair in self.preparation.ticks.items() if pair not in dataset.found_ticks.items())
        fitted += tuple(Notation(column=name, tick=tick) for name, tick in ticks)
        coded = ((n, book) for n, book in self.codebooks.items() if n in dataset.columns)
        fitted += tuple(
            Notation(column=n, codebook=book) for n, book in coded if dataset.columns[n].lacks(book)
        )
        if self.recipe.read.encoding and dataset.layout.encoding not in (None, "utf-8"):
            options = replace(options, encoding=dataset.layout.encoding)
        return replace(
            options, sheet=sheet if sheet in dataset.layout.sheets else options.sheet, fitted=fitted or None
        )

    def _notations(self) -> list[Notation]:
        written = self.preparation.scales
        found = [
            Notation(column=name, decimal=how.decimal, date_order=how.date_order)
            for name, how in (self.operands | written | self.spellings).items()
            if how.decimal or how.date_order
        ]
        # The model has no record of the total's mark, but a table seldom mixes the two.
        marks = {notation.decimal for notation in found if notation.decimal}
        if self.recipe.total and self.recipe.total not in written | self.spellings and len(marks) == 1:
            found.append(Notation(column=self.recipe.total, decimal=marks.pop()))
        return found

    def recipe_for(self, dataset: Dataset, options: ReadOptions) -> Recipe:
        """The recipe that repeats this fit on a new table. A label that is still blank is left out."""
        filled = [name for name, column in dataset.columns.items() if column.kind != "empty"]
        return self.recipe.for_new_table(filled).but(read=self.reading(dataset, options))

    def rows_of(self, source: Source, *, read: ReadOptions | None = None) -> Dataset:
        """Read new data into the rows that this model segments: for an RFM model, customers."""
        dataset = self.read(lambda options: tables.read(source, options), read or ReadOptions())
        dataset = transforms.replayed(transforms.restored(self.recipe, self), dataset, self.preparation.spans)
        return dataset.with_ticks(self.preparation.ticks)

    def place(self, dataset: Dataset, prepared: Prepared | None = None) -> Assignment:
        """Put each row into its segment. Give `prepared` if this preparation is already applied."""
        prepared = prepared or self.preparation.apply(dataset)
        return Assignment.of(dataset, prepared, self.partition.assign(prepared.X), self.names, self.recipe)

    def place_partitions(self, table: "PartitionedTable") -> "PlacedRows":
        """`place` for every partition of a table, once its rows are asked for."""
        from segmentation.partitioned.rows import PlacedRows

        given = {*table.source.columns, *self.recipe.derive}
        if self.recipe.transactions and not self.preparation.spans.keys() <= given:
            raise SegmentationError(
                "Transactions cannot be turned into customers across partitions; give them as one file, "
                f"or give a table of customers with {phrases.quoted(self.preparation.spans)}."
            )
        row_wise = [each for each in transforms.restored(self.recipe, self) if each.is_row_wise]
        return PlacedRows(table, self.preparation, self.place, shaping=row_wise, codebooks=self.codebooks)

    def succession(self, now: Assignment) -> Succession:
        """Score a later fit's rows with this model, and match the two sets of segments by shared rows."""
        return self._matched(self.partition, self.segments, now)[0]

    def edits_on(self, now: Assignment) -> list[tuple[Edit, np.ndarray]]:
        """Each edit, with the cluster that a later fit's prepared rows had just before it, or -1."""
        plain = tuple(Segment(automatic_name="Fitted", colour=0) for _ in self.centres)
        rows = self._matched(self.partition.unedited, plain, now)[1]
        history = (rows.for_every_row(labels, -1) for labels in self.partition.history(rows.X))
        return [(edit, labels[now.prepared.index]) for edit, labels in zip(self.edits, history, strict=False)]

    def _matched(
        self, partition: Partition, segments: tuple[Segment, ...], now: Assignment
    ) -> tuple[Succession, Prepared]:
        """The match, and the later rows as they were prepared for it."""

        def match(rows: Prepared) -> Succession:
            before = rows.for_every_row(partition.assign(rows.X).astype(np.int8) + 1, 0)
            return Succession.of(segments, before, now)

        later = now.prepared.preparation
        dataset = transforms.rederived(self.recipe, self, now.dataset, now.recipe)
        if later == self.preparation and dataset is now.dataset:
            return match(now.prepared), now.prepared
        # Days count from this table's last one, so that a month's passing moves nobody.
        own = self.preparation if self.recipe.reference_date else self.preparation.moved_on(dataset)
        found = match(rows := own.apply(dataset))
        is_repeated = self.recipe.for_new_table(()).fit_key() == now.recipe.for_new_table(()).fit_key()
        if is_repeated and self.preparation.resembles(later):
            relative = match(now.prepared)
            if len(relative.matches) > len(found.matches):
                return replace(relative, relative=True), now.prepared
        return found, rows

    def __repr__(self) -> str:
        return f"<Model: {self.k} segments on {', '.join(self.preparation.spans)}>"

    __str__ = __repr__


class HasModel(Protocol):
    model: Model


def model_of(given: Model | HasModel | PathLike) -> Model:
    """A model, given itself, its result or its file."""
    model = Model.load(given) if isinstance(given, str | os.PathLike) else getattr(given, "model", given)
    if not isinstance(model, Model):
        raise SegmentationError(
            f"A model is needed, not a {type(given).__name__}; give analysis.at(k).model."
        )
    return model
