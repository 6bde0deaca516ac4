"""Everything that the analyst has decided about one analysis, as one value. An edit gives a new one."""

from collections.abc import Callable, Collection
from itertools import chain, count
from typing import Annotated, NamedTuple, Self

from pydantic import BeforeValidator, Field, PlainSerializer

from dashboard.workspace.files import UPLOAD
from segmentation.core import phrases
from segmentation.core.documents import Document, Record
from segmentation.core.notices import SegmentationError
from segmentation.description.succession import LONGEST_NAME, LONGEST_NOTE, numbered_name
from segmentation.features.circumstances import scores
from segmentation.features.recipe import MAX_K, Recipe
from segmentation.model import Model
from segmentation.tables import Dataset, ReadOptions

# Stored as a document of its own, so that it migrates by itself.
StoredRecipe = Annotated[
    Recipe,
    BeforeValidator(lambda given: Recipe.from_json(given) if isinstance(given, str) else given),
    PlainSerializer(Recipe.to_json),
]
K = Annotated[int, Field(ge=1, le=MAX_K)]


class FitCluster(NamedTuple):
    fit: str
    cluster: int


class Identity(Record):
    """The analyst's words for a segment. They hold where they were written, and for its clear matches."""

    written_on: tuple[FitCluster, ...]
    name: str = Field(default="", max_length=LONGEST_NAME)
    note: str = Field(default="", max_length=LONGEST_NOTE)


class Flags(Record):
    """The segments of one fit that are scored against one class of one label."""

    fit: str
    label: str | None
    positive: str | None
    segments: tuple[int, ...]


class SetAside(Record):
    """The choices for a table that the file gives under another reading."""

    sheet: str | None
    columns: tuple[str, ...]
    recipe: StoredRecipe
    k: K | None
    earlier_labels: dict[str, str | None]

    def is_for(self, table: Dataset) -> bool:
        return (self.sheet, self.columns) == (table.layout.sheet, tuple(table.columns))


class KeptSolution(Record):
    """A solution under a name: the recipe and k of the `plain` fit, and the `fit` that edits made of it."""

    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    recipe: StoredRecipe
    k: K
    plain: str
    fit: str


class Following(Record):
    """Without an `id`, one is found. `dates` are for transactions, and take the second file's place."""

    id: str | None = None
    is_other_earlier: bool = False
    dates: tuple[str, str] | None = None


class Decisions(Document):
    """`k` is None until the analyst chooses. Fits are named by their ids in the workspace.

    In `chosen`, the label also keeps the role that it had before, and so gets it back. `earlier_labels` has
    the columns that it took the place of, last one last, each with its class to look for.
    `label_scores` has, for each label, the features that would give it away, and so stay out meanwhile.
    `edited` has, for a fit that a recipe and k give, the one that merges and splits have made of it.
    """

    NOUN = "analysis"
    VERSION = 1

    chosen: StoredRecipe = Field(default_factory=Recipe)
    k: K | None = None
    earlier_labels: dict[str, str | None] = Field(default_factory=dict)
    label_scores: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    identities: tuple[Identity, ...] = ()
    flags: tuple[Flags, ...] = ()
    edited: dict[str, str] = Field(default_factory=dict)
    kept: tuple[KeptSolution, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    compared_with: str | None = None
    scored_with: str | None = None  # in place of this analysis's own model
    new_file: str | None = Field(default=None, pattern=UPLOAD)  # to score, or to follow customers to or from
    new_name: str | None = None
    new_read: ReadOptions = ReadOptions()
    following: Following = Following()

    @property
    def recipe(self) -> Recipe:
        """What the library is given."""
        chosen, label = self.chosen, self.chosen.label
        # Like the label, a feature that is made the row weight is a feature again afterwards.
        if chosen.features and chosen.row_weight in chosen.features:
            chosen = chosen.but(features=[name for name in chosen.features if name != chosen.row_weight])
        if label is None or chosen.features is None:
            return chosen
        features = [name for name in chosen.features if name not in self.label_scores.get(label, ())]
        return chosen.but(features=features).with_role(label, "label")

    def with_label(self, label: str | None, table: Dataset) -> Self:
        if label == self.chosen.label:
            return self
        earlier = dict(self.earlier_labels) if label else {}
        positive = earlier.pop(label or "", None)
        if label and self.chosen.label:
            earlier[self.chosen.label] = self.chosen.positive
        found = {label: tuple(scores(table, label))} if label else {}
        chosen = self.chosen.but(label=label, positive=positive)
        return self.but(chosen=chosen, earlier_labels=earlier, label_scores=found | self.label_scores)

    def with_role(self, column: str, role: str, table: Dataset) -> Self:
        """A column that stops being the label hands that back to the one that it took it from."""
        if role == "label":
            return self.with_label(column, table)
        earlier = {name: positive for name, positive in self.earlier_labels.items() if name != column}
        chosen = self.chosen.with_role(column, role)
        if column == self.chosen.label and earlier:
            label, positive = earlier.popitem()
            chosen = chosen.but(label=label, positive=positive)
        left_out = dict(self.label_scores)
        if role == "feature" and chosen.label in left_out:
            left_out[chosen.label] = tuple(name for name in left_out[chosen.label] if name != column)
        return self.but(chosen=chosen, earlier_labels=earlier, label_scores=left_out)

    def with_positive(self, positive: str, automatic: str) -> Self:
        """The `automatic` class can be stored by name or as None; it goes by the one that has its ticks."""
        is_ticked = any(
            (flags.label, flags.positive) == (self.chosen.label, positive) for flags in self.flags
        )
        is_named = positive != automatic or is_ticked
        return self.but(chosen=self.chosen.but(positive=positive if positive and is_named else None))

    def flags_of(self, fit: str) -> tuple[int, ...] | None:
        return next((flags.segments for flags in self.flags if self._applies(flags, fit)), None)

    def with_flags(self, fit: str, segments: Collection[int]) -> Self:
        label, positive = self.chosen.label, self.chosen.positive
        new = Flags(fit=fit, label=label, positive=positive, segments=tuple(sorted(segments)))
        return self.but(flags=[*(flags for flags in self.flags if not self._applies(flags, fit)), new])

    def _applies(self, flags: Flags, fit: str) -> bool:
        return (flags.fit, flags.label, flags.positive) == (fit, self.chosen.label, self.chosen.positive)

    def identities_in(self, fit: str, matches: Callable[[str], dict[int, int]]) -> dict[int, int]:
        """For each cluster of a fit that has one, the position of its identity.

        `matches` maps the clusters of another fit to their clear matches in this one. Words that were written
        on this very fit come first, and then the oldest, so what was visited on the way plays no part.
        """
        written = [(i, on) for i, identity in enumerate(self.identities) for on in identity.written_on]
        found: dict[int, int] = {}
        for i, on in sorted(written, key=lambda pair: pair[1].fit != fit):
            if i not in found.values():
                cluster = on.cluster if on.fit == fit else matches(on.fit).get(on.cluster)
                if cluster is not None:
                    found.setdefault(cluster, i)
        return found

    def with_words(self, on: FitCluster, position: int | None, **words: str) -> Self:
        """With a name or note for the identity at `position`, or for a new one."""
        if position is None:
            return self.but(identities=[*self.identities, Identity(written_on=(on,), **words)])
        identities = list(self.identities)
        written_on = dict.fromkeys([*identities[position].written_on, on])
        identities[position] = identities[position].but(written_on=tuple(written_on), **words)
        return self.but(identities=identities)

    def with_words_of(self, fit: str, model: Model) -> Self:
        """A model's names and notes, for the segments that have none."""
        given = (
            Identity(written_on=(FitCluster(fit, cluster),), name=segment.own_name, note=segment.note)
            for cluster, segment in enumerate(model.segments)
        )
        return self.but(identities=[each for each in (*self.identities, *given) if each.name or each.note])

    def keeping(self, plain: str, fit: str, model: Model) -> Self:
        """With the solution that these decisions show kept, under a name that says what it is."""
        if any(kept.fit == fit for kept in self.kept):
            return self
        stem = f"{phrases.count(model.k, 'segment')}{', edited' if model.edits else ''}"
        names = chain([stem], (numbered_name(stem, number) for number in count(2)))
        name = next(name for name in names if all(kept.name != name for kept in self.kept))
        new = KeptSolution(name=name, recipe=self.recipe, k=model.fitted_k, plain=plain, fit=fit)
        return self.but(kept=[*self.kept, new])

    def kept_as(self, fit: str) -> KeptSolution:
        for kept in self.kept:
            if kept.fit == fit:
                return kept
        raise SegmentationError("That solution is no longer kept; undo its removal, or choose another.")

    def with_kept_name(self, fit: str, name: str) -> Self:
        name, old = " ".join(name.split())[:LONGEST_NAME], self.kept_as(fit)
        if any(kept.name == name for kept in self.kept if kept is not old):
            raise SegmentationError(f'Another solution is already called "{name}"; choose a different name.')
        return self.but(kept=[kept.but(name=name or old.name) if kept is old else kept for kept in self.kept])

    def reopening(self, kept: KeptSolution) -> Self:
        """With a kept solution's settings, k and edits. The label stays, if it can be used with them."""
        edited = self.edited | {kept.plain: kept.fit}
        # Columns, aliases and settings that came since need not go, as they shape no fit.
        if self.recipe.fit_key() == kept.recipe.fit_key():
            return self.but(k=kept.k, edited=edited)
        recipe, now, features = (
            kept.recipe.but(title=self.chosen.title),
            self.chosen,
            kept.recipe.features or (),
        )
        has_label = (now.read, now.transactions) == (recipe.read, recipe.transactions) and (
            now.label not in now.derive or now.label in recipe.derive
        )
        if now.label and has_label and now.label not in (*features, recipe.row_weight):
            recipe = recipe.but(label=now.label, positive=now.positive)
        scores = {
            label: [name for name in names if label != recipe.label or name not in features]
            for label, names in self.label_scores.items()
        }
        return self.but(chosen=recipe, k=kept.k, edited=edited, label_scores=scores)

    def with_new_file(self, file: str, name: str, *, is_earlier: bool) -> Self:
        following = self.following.but(is_other_earlier=is_earlier, dates=None)
        if file == self.new_file:
            return self.but(new_name=name, following=following)
        return self.but(new_file=file, new_name=name, new_read=ReadOptions(), following=following)

    def setting_aside(self, table: Dataset) -> Self:
        """With the present choices kept for `table`: one set for its rows, and one for its customers."""
        new = SetAside(
            sheet=table.layout.sheet,
            columns=tuple(table.columns),
            recipe=self.chosen,
            k=self.k,
            earlier_labels=self.earlier_labels,
        )
        others = (
            old
            for old in self.set_aside
            if not old.is_for(table) or bool(old.recipe.transactions) != bool(self.chosen.transactions)
        )
        return self.but(set_aside=[new, *others])

    def taking_up(self, kept: SetAside, read: ReadOptions) -> Self:
        return self.but(
            chosen=kept.recipe.but(read=read),
            k=kept.k,
            earlier_labels=kept.earlier_labels,
            set_aside=[other for other in self.set_aside if other != kept],
        )
