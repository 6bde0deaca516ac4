"""Between the workspace and the library: turns a saved analysis into live results, and keeps them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

from segmentation.data import SAMPLES, sample_path

from dashboard.cache import Cache
from dashboard.jobs import Jobs
from dashboard.rows import GridRows
from dashboard.workspace import Saved, StoredFit, Workspace
from segmentation import tables
from segmentation.analysis import Analysis
from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.description.succession import Succession
from segmentation.features.population import Population
from segmentation.features.recipe import Recipe
from segmentation.model import Model, Scoring
from segmentation.result import Segmentation
from segmentation.tables import Dataset, ReadOptions

GIGABYTE = 1 << 30


def _size(dataset: Dataset) -> int:
    return dataset.cells.nbytes + 8 * dataset.n_rows * len(dataset.columns)


def _carry_words(succession: Succession, model: Model, *, replace: bool) -> Model:
    """`model` with the analyst's names and notes of its clear matches: over its own, or only in gaps."""
    for new, old in succession.matches.items():
        earlier, own = succession.earlier[old], model.segments[new]
        if earlier.own_name and earlier.own_name not in model.names and (replace or not own.own_name):
            model = model.renamed(new + 1, earlier.own_name)
        if earlier.note and (replace or not own.note):
            model = model.noted(new + 1, earlier.note)
    return model


@dataclass(frozen=True)
class Shown:
    fit: StoredFit
    result: Segmentation


class Desk:
    """One for each app. There is no current table: every call names its analysis or fit."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.jobs = workspace, Jobs()
        # For each analysis and fit, by panel and option: the axes and the like, while the server runs.
        self.choices: dict[str, dict[tuple[str, str], Any]] = {}
        self.last_step: dict[str, int] = {}  # by browser tab, the last click on the stepper that was stored
        self.stepping = Lock()
        self._datasets: Cache[Dataset] = Cache(entries=10, budget=GIGABYTE, weigh=_size)
        self._analyses: Cache[Analysis] = Cache(
            entries=12, budget=2 * GIGABYTE, weigh=lambda a: 2 * _size(a.population.source)
        )
        self._scorings: Cache[Scoring] = Cache(entries=2, budget=0, weigh=lambda _: 0)
        self.grids: Cache[GridRows] = Cache(entries=12, budget=GIGABYTE, weigh=lambda rows: rows.table.nbytes)

    def open_sample(self, name: str) -> str:
        sample = SAMPLES[name]
        recipe = Recipe(features=sample.features, label=sample.label)
        with sample_path(name).open("rb") as stream:
            return self.workspace.create(stream, f"{name}.csv", recipe=recipe, k=sample.k)

    def latest(self) -> str:
        """The analysis opened last or, the first time, the demo."""
        return next((saved.id for saved in self.workspace.all()), None) or self.open_sample("phones")

    def warm_up(self, key: str) -> None:
        """Start on the segments while the browser is still loading its scripts."""

        def work() -> None:
            # The page asks for the same, and reports any failure.
            with suppress(Exception):
                self.shown(self.current(self.workspace.get(key)).id).result.finding("verdict")

        self.jobs.start(key, work)

    def delete(self, key: str) -> None:
        self.jobs.cancel(key)
        self.choices.pop(key, None)
        if self.workspace.delete(key):
            for cache in (self._datasets, self._analyses, self._scorings, self.grids):
                cache.clear()

    def dataset(self, file: str, name: str, options: ReadOptions) -> Dataset:
        def read() -> Dataset:
            if not self.workspace.path(file).exists():
                raise SegmentationError(
                    f"The workspace has lost its copy of {name}; open that file again, and this "
                    "analysis will work too."
                )
            progress.report(f"Reading {name}")
            return tables.read(self.workspace.path(file), options, name=name)

        return self._datasets.get((file, name, options), read)

    def analysis(self, saved: Saved, recipe: Recipe | None = None) -> Analysis:
        """Under the saved recipe or another. Fits that the recipe does not change are shared."""
        wanted = recipe or saved.recipe

        def make() -> Analysis:
            population = Population(self.dataset(saved.file, saved.name, wanted.read), wanted)
            return Analysis(population).sharing(self._analyses.values())

        return self._analyses.get((saved.file, saved.name, wanted.to_json()), make)

    def change_recipe(self, key: str, change: Callable[[Recipe], Recipe]) -> None:
        """Edit a recipe, first listing the proposed features so that one edit changes one thing."""
        saved, proposed = self.workspace.get(key), None
        if saved.recipe.features is None:
            with suppress(SegmentationError):
                proposed = self.analysis(saved).recipe.features
        self.workspace.change_recipe(
            key, lambda r: change(r.but(features=proposed) if r.features is None else r)
        )

    def shown(self, fit: str) -> Shown:
        """A stored fit, from its model and without a refit."""
        stored = self.workspace.fit(fit)
        analysis = self.analysis(self.workspace.get(stored.analysis), stored.model.recipe)
        return Shown(stored, analysis.restore(stored.model))

    def current(self, saved: Saved) -> StoredFit:
        """The fit for the saved recipe and k; made, and given the last fit's names, if it is new."""
        workspace, analysis = self.workspace, self.analysis(saved)
        if saved.recipe != analysis.recipe:
            # Stored with its features listed, a fit is found again whatever a later release proposes.
            workspace.change_recipe(saved.id, lambda r: analysis.recipe if r == saved.recipe else r)
        stored = workspace.find_fit(saved.id, analysis.recipe, saved.k)
        if stored is None or stored.id != saved.last_fit or saved.inherited:
            stored = self._move_to(saved, analysis, stored)
        if stored.model.recipe != analysis.recipe:
            # Computed before the transaction, which should hold the database only briefly.
            analysis.restore(stored.model)
            workspace.change_model(stored.id, lambda model: analysis.restore(model).model)
        return stored

    def new_rows(self, saved: Saved, model: Model) -> Dataset:
        return model.read(partial(self.dataset, saved.new_file or "", saved.new_name or ""), saved.new_read)

    def scoring(self, saved: Saved, model: Model) -> Scoring:
        dataset = self.new_rows(saved, model)
        return self._scorings.get((dataset, model.to_json()), lambda: model.score(dataset))

    def _move_to(self, saved: Saved, analysis: Analysis, stored: StoredFit | None) -> StoredFit:
        """Make the fit if it is new, give it the last one's names, and mark it as shown."""
        last = self.workspace.last_fit(saved)
        earlier = saved.inherited or (last.model if last else None)
        # After a change of sheet or of transactions, the earlier model may not apply to these rows.
        if earlier and not analysis.dataset.columns.keys() >= earlier.preparation.spans.keys():
            earlier = None
        has_words = earlier is not None and any(s.own_name or s.note for s in earlier.segments)
        is_own = has_words and bool(saved.inherited)
        if stored is None:
            result = analysis.at(saved.k or analysis.quick_k, after=earlier)
            stored = self.workspace.add_fit(saved.id, result.model, edited=is_own, parent=saved.last_fit)
        elif earlier and has_words and (is_own or not stored.edited):
            succession = earlier.succession(analysis.restore(stored.model).assignment(confidence=False))
            carry = partial(_carry_words, succession, replace=not stored.edited)
            self.workspace.change_model(stored.id, carry, by_user=is_own)
        self.workspace.mark_shown(stored, earlier)
        return stored
