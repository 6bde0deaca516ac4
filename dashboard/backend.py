"""Between the workspace and the library: turns an analysis's decisions into live results, and keeps them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Timer
from uuid import NAMESPACE_OID, uuid5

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
from segmentation.description.succession import (
    Succession,
    not_replayed,
    worded,
)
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


def _id_of(*parts: str) -> str:
    """For a fit that follows from others."""
    return uuid5(NAMESPACE_OID, " ".join(parts)).hex


@dataclass(frozen=True)
class Shown:
    """A fit under the analyst's decisions. `identities` has each cluster's position among theirs.

    `plain` is the fit that the recipe and k give, which is `fit` itself until that is merged or split.
    """

    fit: str
    result: Segmentation
    identities: dict[int, int]
    plain: str = ""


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
            before = self.fit_before(saved, None) or self.stored(decisions.compared_with)
            fit = self.workspace.add_fit(
                saved.id, _coloured(result, before.model) if before else result.model
            )
        self.replay(saved, fit)
        return replace(self._decided(analysis, self.as_edited(fit, decisions), decisions), plain=fit.id)

    def reshaped(self, saved: Saved, change: Callable[[Segmentation], Segmentation]) -> Decisions:
        """The decisions after a merge or a split, or after going back from them. Flags follow their rows."""
        shown = self.shown(saved)
        model, plain = change(shown.result).model, self.workspace.fit(shown.plain)
        fit, decisions = plain.id, saved.decisions.but(k=model.fitted_k)
        if model.partition != plain.model.partition:
            # The same edits give the same id, so that what was written on them, or kept, is found again.
            fit = _id_of(plain.id, *(edit.model_dump_json() for edit in model.edits))
            bare = model.but(segments=worded(model.segments, {}), flags=None)
            self.workspace.import_model(saved.id, bare, fit=fit)
        if model.flags is not None and (model.edits or decisions.flags_of(fit) is None):
            decisions = decisions.with_flags(fit, model.flags)
        return decisions.but(edited=decisions.edited | {plain.id: fit})

    def renamed(self, saved: Saved, after: Decisions) -> Decisions:
        """`after`, which only renames a column, with the merges, splits and flags of the fit before."""
        plain = self.workspace.find_fit(saved.id, self.analysis(saved).recipe, saved.decisions.k)
        if plain is None:
            return after
        old = self.shown(saved).result.model
        if not old.edits and old.flags is None:
            return after

        def repeat(result: Segmentation) -> Segmentation:
            fresh = result.unedited()
            is_same = fresh.model.centres == old.centres
            return fresh.edited(*old.edits).flagged(old.flags) if is_same else result

        return self.reshaped(saved.under(after.but(k=old.fitted_k)), repeat)

    def as_edited(self, plain: StoredFit, decisions: Decisions) -> StoredFit:
        """By the analyst or else, on a refit, as the earlier model was."""
        replayed = decisions.compared_with and _id_of(plain.id, decisions.compared_with)
        return self.stored(decisions.edited.get(plain.id, replayed)) or plain

    def replay(self, saved: Saved, plain: StoredFit) -> Notice | None:
        """Store the fit with the earlier model's edits, if they are wanted. Tells of those that failed."""
        earlier, analysis = self.stored(saved.decisions.compared_with), self.analysis(saved)
        if earlier is None or not earlier.model.edits or earlier.model.fitted_k != plain.model.k:
            return None
        if plain.id in saved.decisions.edited or plain.model.edits:
            return None
        fit, model = _id_of(plain.id, earlier.id), earlier.model

        def attempt() -> Notice | None:
            try:
                result, notice = analysis.restore(plain.model).replaying(model)
            except SegmentationError:
                return not_replayed(model.edits, "it cannot place these rows")
            if result.model.edits:
                self.workspace.import_model(saved.id, _coloured(result, model), fit=fit)
            return notice

        return analysis.remember(("replayed", fit), attempt)

    def shown_as(self, saved: Saved, fit: str, decisions: Decisions) -> Shown:
        """Any fit of the analysis, such as the one that a tab still shows, under these decisions."""
        stored, recipe = self.workspace.fit(fit), decisions.recipe
        is_current = recipe.fit_key() == stored.model.recipe.fit_key()
        return self._decided(
            self.analysis(saved, recipe if is_current else stored.model.recipe), stored, decisions
        )

    def is_fitted(self, saved: Saved) -> bool:
        return self.workspace.find_fit(saved.id, self.analysis(saved).recipe, saved.decisions.k) is not None

    def names_at(self, saved: Saved, k: int) -> list[str]:
        """The names that the segments have, or would have, as fitted at a k."""
        analysis = self.analysis(saved)
        model, stored = analysis.at(k).model, self.workspace.find_fit(saved.id, analysis.recipe, k)
        fit = stored if stored and stored.model.partition == model.partition else StoredFit(f"k = {k}", model)
        return self._decided(analysis, fit, saved.decisions.but(compared_with=None)).result.names

    def new_rows(self, saved: Saved, model: Model) -> Dataset:
        reader = partial(self.dataset, saved.new_file or "", saved.decisions.new_name or "")
        return model.read(reader, saved.decisions.new_read)

    def scoring(self, saved: Saved, model: Model) -> Scoring:
        dataset = self.new_rows(saved, model)
        return self._scorings.get((dataset, model.to_json()), lambda: model.score(dataset))

    def _decided(self, analysis: Analysis, fit: StoredFit, decisions: Decisions) -> Shown:
        """The one place where decisions meet a fit."""
        bare = analysis.remember(("restored", fit.id), lambda: analysis.restore(fit.model))

        def matches(earlier: str) -> dict[int, int]:
            found = self.succession(bare, fit.id, earlier)
            return {old: new for new, old in found.matches.items()} if found else {}

        held = decisions.identities_in(fit.id, matches)
        words = {c: (decisions.identities[i].name, decisions.identities[i].note) for c, i in held.items()}
        model = bare.model.but(segments=worded(bare.named, words), flags=decisions.flags_of(fit.id))
        succession = self.succession(bare, fit.id, decisions.compared_with)
        return Shown(fit.id, Segmentation(bare.population, bare.sweep, model, succession), held)

    def succession(self, result: Segmentation, fit: str, earlier: str | None) -> Succession | None:
        def match() -> Succession | None:
            # A column of the same name may hold something that the earlier model cannot read.
            with suppress(SegmentationError):
                stored = self.stored(earlier)
                return result.beside(stored.model).succession if stored else None
            return None

        return result.population.fits.remember(("succession", earlier, fit), match)

    def stored(self, fit: str | None) -> StoredFit | None:
        """None for a damaged fit, which the workspace reports."""
        with suppress(Unavailable):
            return self.workspace.fit(fit) if fit else None
        return None

    def fit_before(self, saved: Saved, present: str | None) -> StoredFit | None:
        """The last one shown, other than the `present` one."""
        for decisions in self.workspace.recent_decisions(saved):
            with suppress(SegmentationError):
                recipe = decisions.recipe
                if recipe.features is None:
                    is_same_table = recipe.read == saved.recipe.read
                    recipe = self.analysis(saved, recipe).recipe if is_same_table else recipe
                plain = self.workspace.find_fit(saved.id, recipe, decisions.k)
                if plain and (fit := self.as_edited(plain, decisions)).id != present:
                    return fit
        return None
