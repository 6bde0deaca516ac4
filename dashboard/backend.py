"""Between the workspace and the library: turns an analysis's decisions into live results, and keeps them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Timer

from dashboard.cache import Cache
from dashboard.jobs import Jobs
from dashboard.rows import GridRows
from dashboard.workspace import Decisions, Saved, StoredFit, Unavailable, Workspace
from dashboard.workspace.store import GRACE_MINUTES
from segmentation import tables
from segmentation.analysis import Analysis
from segmentation.core import progress
from segmentation.core.notices import Notice, SegmentationError
from segmentation.data import SAMPLES, sample_path
from segmentation.description.movement import Movement
from segmentation.description.succession import Succession, names_left_behind, worded
from segmentation.features.population import Population
from segmentation.features.recipe import Recipe
from segmentation.model import Model, Scoring
from segmentation.result import Segmentation
from segmentation.tables import Dataset, ReadOptions

GIGABYTE = 1 << 30


def _size(dataset: Dataset) -> int:
    return dataset.cells.nbytes + 8 * dataset.n_rows * len(dataset.columns)


def _coloured(result: Segmentation, before: Model) -> Model:
    """Matching segments keep their colours. Words are no part of a fit."""
    with suppress(SegmentationError):
        if found := result.beside(before.but(segments=worded(before.segments, {}))).succession:
            return result.model.but(segments=found.carry(result.named))
    return result.model


@dataclass(frozen=True)
class Shown:
    """A fit under the analyst's decisions. `identities` has each cluster's position among theirs."""

    fit: str
    result: Segmentation
    identities: dict[int, int]


class Backend:
    """One for each app. There is no current table: every call names its analysis."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.jobs = workspace, Jobs()
        self._datasets: Cache[Dataset] = Cache(entries=10, budget=GIGABYTE, weigh=_size)
        self._analyses: Cache[Analysis] = Cache(
            entries=12, budget=2 * GIGABYTE, weigh=lambda a: 2 * _size(a.population.source)
        )
        self._scorings: Cache[Scoring] = Cache(entries=2, budget=0, weigh=lambda _: 0)
        self.movements: Cache[Movement] = Cache(entries=2, budget=0, weigh=lambda _: 0)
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
                self.shown(self.workspace.get(key)).result.finding("verdict")

        self.jobs.start(key, work)

    def delete(self, key: str) -> None:
        self.jobs.cancel(key)
        self.workspace.delete(key)
        timer = Timer(60 * GRACE_MINUTES + 1, self.tidy)
        timer.daemon = True
        timer.start()

    def tidy(self) -> None:
        """Erase the analyses whose time is up, and free the memory of any data that has gone."""
        self.workspace.tidy()
        if any(dataset.path and not dataset.path.exists() for dataset in self._datasets.values()):
            for cache in (self._datasets, self._analyses, self._scorings, self.movements, self.grids):
                cache.clear()

    def dataset(self, file: str, name: str, options: ReadOptions) -> Dataset:
        def read() -> Dataset:
            if not self.workspace.path(file).exists():
                raise Unavailable(
                    f"The workspace has lost its copy of {name}; open that file again, and this "
                    "analysis will work too."
                )
            progress.report(f"Reading {name}")
            return tables.read(self.workspace.path(file), options, name=name)

        return self._datasets.get((file, name, options), read)

    def table(self, saved: Saved, options: ReadOptions) -> Dataset:
        """The analysis's own file. One that has never given a table is not kept as a saved analysis."""
        try:
            table = self.dataset(saved.file, saved.name, options)
        except SegmentationError as error:
            is_untouched = saved.decisions == Decisions() and options == ReadOptions()
            if is_untouched and not isinstance(error, Unavailable):
                self.workspace.mark_refused(saved.id, is_refused=True)
            raise
        if saved.refused:
            self.workspace.mark_refused(saved.id, is_refused=False)
        return table

    def analysis(self, saved: Saved, recipe: Recipe | None = None) -> Analysis:
        """Under the saved recipe or another. Fits that the recipe does not change are shared."""
        wanted = recipe or saved.recipe

        def make() -> Analysis:
            population = Population(self.table(saved, wanted.read), wanted)
            return Analysis(population).sharing(self._analyses.values())

        return self._analyses.get((saved.file, saved.name, wanted.to_json()), make)

    def edit(self, saved: Saved, title: str, change: Callable[[Decisions], Decisions]) -> None:
        """Store an edit, first listing the proposed features so that it changes only one thing."""

        def listed(decisions: Decisions) -> Decisions:
            if decisions.chosen.features is None:
                with suppress(SegmentationError):
                    proposed = self.analysis(saved, decisions.recipe).recipe.features
                    return decisions.but(chosen=decisions.chosen.but(features=proposed or ()))
            return decisions

        def changed(before: Decisions) -> Decisions:
            after = change(explicit := listed(before))
            return before if after == explicit else after

        self.workspace.edit(saved.id, title, changed)

    def shown(self, saved: Saved) -> Shown:
        """What the page, every export and the shown code read. The fit is made if it is new."""
        analysis, decisions = self.analysis(saved), saved.decisions
        fit = self.workspace.find_fit(saved.id, analysis.recipe, decisions.k)
        if fit is None:
            result = analysis.at(decisions.k or analysis.quick_k)
            before = self._fit_before(saved, None) or self._stored(decisions.compared_with)
            fit = self.workspace.add_fit(
                saved.id, _coloured(result, before.model) if before else result.model
            )
        return self._decided(analysis, fit, decisions)

    def shown_as(self, saved: Saved, fit: str, decisions: Decisions) -> Shown:
        """Any fit of the analysis, such as the one that a tab still shows, under these decisions."""
        stored, recipe = self.workspace.fit(fit), decisions.recipe
        is_current = self.workspace.find_fit(saved.id, recipe, stored.model.k) == stored
        return self._decided(
            self.analysis(saved, recipe if is_current else stored.model.recipe), stored, decisions
        )

    def is_fitted(self, saved: Saved) -> bool:
        return self.workspace.find_fit(saved.id, self.analysis(saved).recipe, saved.decisions.k) is not None

    def names_at(self, saved: Saved, k: int) -> list[str]:
        """The names that the segments would have at another k."""
        analysis = self.analysis(saved)
        model, stored = analysis.at(k).model, self.workspace.find_fit(saved.id, analysis.recipe, k)
        fit = stored if stored and stored.model.centres == model.centres else StoredFit(f"k = {k}", model)
        return self._decided(analysis, fit, saved.decisions.but(compared_with=None)).result.names

    def beside_fit_before(self, saved: Saved, shown: Shown) -> Segmentation | None:
        """The result, compared with the fit from before the last edit that changed the segments."""
        # After a change of sheet or of transactions, that fit may not apply to these rows.
        with suppress(SegmentationError):
            if before := self._fit_before(saved, shown.fit):
                return shown.result.beside(self.shown_as(saved, before.id, saved.decisions).result.model)
        return None

    def left_behind(self, saved: Saved, shown: Shown) -> list[Notice]:
        """On the last names written that this fit does not show, until something is written on it."""
        identities = saved.decisions.identities
        fits = [on.fit for identity in identities for on in identity.written_on]
        if not fits or shown.fit in fits or (last := self._stored(fits[-1])) is None:
            return []
        lost = [
            identity.name
            for i, identity in enumerate(identities)
            if identity.name and i not in shown.identities.values() and last.id in dict(identity.written_on)
        ]
        return [names_left_behind(lost, last.model.k)] if lost else []

    def new_rows(self, saved: Saved, model: Model) -> Dataset:
        reader = partial(self.dataset, saved.new_file or "", saved.new_name or "")
        return model.read(reader, saved.decisions.new_read)

    def scoring(self, saved: Saved, model: Model) -> Scoring:
        dataset = self.new_rows(saved, model)
        return self._scorings.get((dataset, model.to_json()), lambda: model.score(dataset))

    def _decided(self, analysis: Analysis, fit: StoredFit, decisions: Decisions) -> Shown:
        """The one place where decisions meet a fit."""
        bare = analysis.remember(("restored", fit.id), lambda: analysis.restore(fit.model))

        def succession(earlier: str | None) -> Succession | None:
            def match() -> Succession | None:
                # A column of the same name may hold something that the earlier model cannot read.
                with suppress(SegmentationError):
                    stored = self._stored(earlier)
                    return bare.beside(stored.model).succession if stored else None
                return None

            return bare.population.fits.remember(("succession", earlier, fit.id), match)

        def matches(earlier: str) -> dict[int, int]:
            found = succession(earlier)
            return {old: new for new, old in found.matches.items()} if found else {}

        held = decisions.identities_in(fit.id, matches)
        words = {c: (decisions.identities[i].name, decisions.identities[i].note) for c, i in held.items()}
        model = bare.model.but(segments=worded(bare.named, words), flags=decisions.flags_of(fit.id))
        result = Segmentation(bare.population, bare.sweep, model, succession(decisions.compared_with))
        return Shown(fit.id, result, held)

    def _stored(self, fit: str | None) -> StoredFit | None:
        """None for a damaged fit, which the workspace reports."""
        with suppress(Unavailable):
            return self.workspace.fit(fit) if fit else None
        return None

    def _fit_before(self, saved: Saved, present: str | None) -> StoredFit | None:
        for decisions in self.workspace.earlier_decisions(saved):
            with suppress(SegmentationError):
                recipe = decisions.recipe
                if recipe.features is None:
                    is_same_table = recipe.read == saved.recipe.read
                    recipe = self.analysis(saved, recipe).recipe if is_same_table else recipe
                if (fit := self.workspace.find_fit(saved.id, recipe, decisions.k)) and fit.id != present:
                    return fit
        return None
