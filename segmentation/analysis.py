"""The one entry for every front end: a table and a recipe in, lazy results for any k out."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from html import escape
from importlib import import_module
from numbers import Integral
from typing import Any

import pandas as pd

from segmentation import engine, tables
from segmentation.core import phrases, progress
from segmentation.core.documents import PathLike
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.threads import working_ahead
from segmentation.description import checks, findings, summary
from segmentation.description.names import name_segments
from segmentation.description.succession import Segment
from segmentation.evaluation import drift
from segmentation.evaluation.baseline import column_rule
from segmentation.evaluation.sweep import Sweep
from segmentation.features import transforms
from segmentation.features.partition import Partition
from segmentation.features.population import Population
from segmentation.features.recipe import MAX_K, Recipe
from segmentation.model import Model, Source, model_of
from segmentation.result import Segmentation
from segmentation.tables import Dataset, ReadOptions


class Analysis(Lazy):
    """A population and its fits. `at` gives the segments for any k; every result is computed once."""

    def __init__(self, population: Population) -> None:
        super().__init__()
        self.population, self.recipe, self.dataset = population, population.recipe, population.dataset

    def checked(self) -> "Analysis":
        """This analysis, once it is sure that the features can be segmented and the label used."""
        self.population.check()
        return self

    def revised(self, recipe: Recipe) -> "Analysis":
        """The same table under another recipe. What the change does not touch is not fitted again."""
        own = self.population
        return Analysis(Population(own.source, recipe, all_rows=own.all_rows)).sharing([self])

    def sharing(self, others: Iterable["Analysis"]) -> "Analysis":
        """This new analysis, on the fits of any other that has the same table and would fit it alike."""
        for other in others:
            if other.population.fits_like(self.population):
                if other.recipe == self.recipe:
                    return other
                self.population.fits = other.population.fits
        return self

    def at(self, k: int | None = None, *, after: Model | None = None) -> Segmentation:
        """The segments for `k`, or for the suggested k.

        With `after`, that earlier model's merges and splits are replayed, and segments that clearly match
        one of its own take over the name and colour.
        """
        k = self.suggested_k if k is None else k
        if not isinstance(k, Integral) or not 1 <= k <= MAX_K:
            raise SegmentationError(f"k must be a whole number from 1 to {MAX_K}, not {k}; choose another.")
        result = self.restore(self._model(int(k)))
        return result if after is None else result.following(after)

    def working_ahead(self, *more: Callable[[], object]) -> AbstractContextManager[None]:
        """While the block fits, start on what a summary needs whatever the k, and then on `more`."""
        opinions = self._sweep.ground.opinions
        rule, tests = partial(column_rule, self.population), partial(import_module, "scipy.special")
        return working_ahead(opinions.linkage, opinions.density, rule, tests, *more)

    def restore(self, model: Model) -> Segmentation:
        """The segments of a model fitted earlier on this table, without a refit."""
        if (stored := model.preparation) != self.population.preparation():
            return self.remember(stored, lambda: Analysis(self.population.prepared_as(stored))).restore(model)
        if any(model.recipe.choice(name).alias != self.recipe.choice(name).alias for name in stored.spans):
            named = zip(model.segments, self._names_anew(model), strict=True)
            model = model.but(segments=[segment.but(automatic_name=name) for segment, name in named])
        # A column that was derived since the fit, to describe the segments, reads columns of its own.
        operands = transforms.learned(each for each in self.population.transforms if each.is_row_wise)
        return Segmentation(self.population, self._sweep, model.but(recipe=self.recipe, **operands))

    @property
    def suggested_k(self) -> int:
        return self._sweep.suggestion().k

    @property
    def quick_k(self) -> int:
        """The suggested k or, for a large table, that of a sample."""
        return self._sweep.quick_suggestion()

    @property
    def sweep(self) -> pd.DataFrame:
        """One row for each k: inertia, silhouette, stability and the other evidence."""
        return pd.DataFrame(self._sweep.candidates())

    @property
    def columns(self) -> pd.DataFrame:
        """One row for each column: its kind, its role and the reason."""
        return summary.column_table(self.population)

    def finding(self) -> str:
        """The suggested k, with its reason."""
        return findings.choice(self._sweep.candidates(), self._sweep.suggestion())

    def notices(self) -> tuple[Notice, ...]:
        """On how the table was read and prepared."""
        return checks.of_population(self.population)

    @property
    def _sweep(self) -> Sweep:
        def start() -> Sweep:
            self.population.check_features()
            return Sweep(self.population.prepared(), self.recipe)

        return self.population.fits.remember(("sweep", self.recipe.k_max), start)

    def _names(self, partition: Partition) -> list[str]:
        return name_segments(self._sweep.evidence(partition), self.population.variables("feature"))

    def _names_anew(self, model: Model) -> list[str]:
        """Edit by edit, since each leaves the other segments' names alone."""
        if not model.edits:
            return self._names(model.partition)
        plain = Segmentation(self.population, self._sweep, model).unedited().model
        named = [Segment(automatic_name=name, colour=0) for name in self._names(plain.partition)]
        return (
            Segmentation(self.population, self._sweep, plain.but(segments=named)).edited(*model.edits).names
        )

    @once
    def _model(self, k: int) -> Model:
        population, sweep = self.population, self._sweep
        if (most := engine.distinct_rows(population.prepared().X, k)) < k:
            raise SegmentationError(
                f"{self.dataset.name} has only {phrases.count(most, 'distinct row')} on these features, "
                f"too few for {k} segments; choose a k of at most {most}."
            )
        progress.report(f"Finding {phrases.count(k, 'segment')}")
        partition = sweep.partition(k)
        if population.all_rows:
            partition = population.all_rows.finish(population, partition)
        used = {*self.recipe.mentioned(), *(name for t in population.transforms for name in t.columns())}
        return Model(
            recipe=self.recipe,
            **transforms.learned(population.transforms),
            taken_names=tuple(name for name in self.dataset.columns if name.lower().startswith("segment")),
            written_names=population.source.written_names(used),
            codebooks=population.source.codebooks(used),
            preparation=population.preparation(),
            centres=partition.centres.tolist(),
            segments=tuple(Segment(automatic_name=n, colour=i) for i, n in enumerate(self._names(partition))),
            baseline=drift.describe(population.prepared(), partition, sweep.evidence(partition).labels),
        )

    def __repr__(self) -> str:
        features = phrases.listing(self.recipe.features or ())
        return f"<Analysis of {self.dataset.name}: {phrases.count(self.dataset.n_rows, 'row')} on {features}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{self.columns.to_html(index=False, border=0)}"


def analyze(
    source: Source,
    features: list[str] | None = None,
    label: str | None = None,
    *,
    recipe: Recipe | PathLike | None = None,
    **settings: Any,
) -> Analysis:
    """Read a table and get ready to segment it. Nothing is fitted until a result is asked for.

    Parameters
    ----------
    source
        A DataFrame, or the path of a CSV, workbook or Parquet file. With the `dask` extra, also a Dask
        DataFrame or a folder of Parquet files.
    features
        The columns to segment on. By default they are proposed from the data.
    label
        A column, such as fraud, to check the segments against. It never enters the fit.
    recipe
        A `Recipe`, or the path of a saved one. The other arguments override it.
    **settings
        Any field of `Recipe`, such as ``k_max=10``, ``restarts=10`` and ``seed=0``.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"], "fraud").at(3)
    >>> result.segments["segment"].tolist()
    [1, 2, 3]
    """
    if "k" in settings:
        raise SegmentationError(
            "k is chosen after the analysis; leave it out, and call .at(k) on the result."
        )
    base = recipe if isinstance(recipe, Recipe) else Recipe() if recipe is None else Recipe.load(recipe)
    # A DataFrame's columns may be numbers; the table knows them as text.
    if features is not None:
        settings["features"] = [str(name) for name in ([features] if isinstance(features, str) else features)]
    if settings.get("positive") is not None:
        settings["positive"] = str(settings["positive"])
    final = (base if label is None else base.with_label(str(label))).but(**settings)
    return open_table(source, final.read, seed=final.seed)[1](final)


def refit(
    model: Model | Segmentation | PathLike,
    source: Source,
    *,
    k: int | None = None,
    read: ReadOptions | None = None,
) -> Segmentation:
    """Fit a model's recipe and k on a new table, and replay its merges and splits.

    Segments that clearly match keep their names. Notices tell of near matches, and of edits that failed.
    """
    model, read = model_of(model), read or ReadOptions()
    dataset, analyse = open_table(source, read, seed=model.recipe.seed, after=model)
    analysis = analyse(model.recipe_for(dataset, read))
    return analysis.at(model.fitted_k if k is None else k, after=model)


def open_table(
    source: Source, read: ReadOptions, *, seed: int = 0, after: Model | None = None
) -> tuple[Dataset, Callable[[Recipe], Analysis]]:
    """The rows in memory (all of them, or a sample of a partitioned table), and how to analyse them."""
    if tables.is_partitioned(source):
        from segmentation.partitioned.passes import Passes
        from segmentation.partitioned.table import PartitionedTable

        table = PartitionedTable(source, read, seed=seed, reader=after.read if after else None)
        return table.sample, lambda recipe: Analysis(
            Population(table.sample, recipe, all_rows=Passes(table))
        ).checked()
    dataset = after.read(partial(tables.read, source), read) if after else tables.read(source, read)
    return dataset, lambda recipe: Analysis(Population(dataset, recipe)).checked()
