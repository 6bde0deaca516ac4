"""From one fit to the next: which segments are the same ones, and who moved."""

from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from segmentation.description import findings
from segmentation.evaluation.agreement import crosstab
from segmentation.features.assignment import Assignment
from segmentation.features.preparation import Preparation
from segmentation.model import COLOURS, Model
from segmentation.tables import Dataset

# A match is clear when each of the two segments holds this much of the other.
CLEAR = 0.75


@dataclass(frozen=True, eq=False)
class Succession:
    """Today's rows by their segment under the `earlier` model and under the new one.

    `matches` maps each new cluster with a clear match to its earlier one.
    """

    earlier: Model
    table: np.ndarray
    matches: dict[int, int]
    relative: bool = False  # the earlier centres were taken in today's scale, as after a rise in all prices

    @property
    def moved(self) -> int:
        """Rows that are not in the clear match of their earlier segment."""
        return int(self.table.sum() - sum(self.table[old, new] for new, old in self.matches.items()))

    def finding(self) -> str:
        k, rows = self.table.shape[1], int(self.table.sum())
        return findings.moves(len(self.matches), k, self.moved, rows, relative=self.relative)

    def carry_words(self, model: Model, *, replace: bool) -> Model:
        """`model` with the analyst's names and notes of its clear matches: over its own, or only in gaps."""
        for new, old in self.matches.items():
            earlier, own = self.earlier.segments[old], model.segments[new]
            if earlier.own_name and earlier.own_name not in model.names and (replace or not own.own_name):
                model = model.renamed(new + 1, earlier.own_name)
            if earlier.note and (replace or not own.note):
                model = model.noted(new + 1, earlier.note)
        return model

    def carry(self, model: Model) -> Model:
        """`model` with the analyst's names, notes and colours of its clear matches.

        Other segments get colours that no earlier one had, while they last, so as not to imply a match.
        """
        used = {segment.colour for segment in self.earlier.segments}
        matched = {new: self.earlier.segments[old] for new, old in self.matches.items()}
        kept, given = {s.colour for s in matched.values()}, {s.own_name for s in matched.values()}
        free = sorted(set(range(COLOURS)) - kept, key=lambda colour: (bool(kept) and colour in used, colour))
        fresh = chain(free, count(max([COLOURS - 1, *kept]) + 1))
        segments = []
        for new, segment in enumerate(model.segments):
            name = segment.automatic_name
            carried = matched.get(new) or segment.but(colour=next(fresh))
            segments.append(carried.but(automatic_name=f"{name} ({new + 1})" if name in given else name))
        return model.but(segments=segments)


def _moved_on(model: Model, dataset: Dataset) -> Model:
    """The model counting days from this table's last one, so that a month's passing moves nobody."""
    if model.recipe.reference_date:
        return model
    model.preparation.require(dataset.columns, dataset.name)
    encoders = tuple(e.moved_on(dataset.column(e.column)) for e in model.preparation.encoders)
    return model.but(preparation=Preparation(encoders=encoders))


def trace(earlier: Model, now: Assignment, preparation: Preparation) -> Succession:
    """Score today's rows with the earlier model and match the two sets of segments by shared rows."""
    prepared = now.prepared if earlier.preparation == preparation else None
    before = (earlier if prepared else _moved_on(earlier, now.dataset)).place(now.dataset, prepared).segment
    found = _matched(earlier, before, now)
    is_repeated = earlier.recipe.for_new_table(()).fit_key() == now.recipe.for_new_table(()).fit_key()
    if prepared is None and is_repeated and _is_rescaled(earlier.preparation, preparation):
        before = earlier.but(preparation=preparation).place(now.dataset, now.prepared).segment
        if len((relative := _matched(earlier, before, now)).matches) > len(found.matches):
            return replace(relative, relative=True)
    return found


def _is_rescaled(before: Preparation, now: Preparation) -> bool:
    pairs = zip(before.encoders, now.encoders, strict=True)
    return before.spans == now.spans and all(old.resembles(new) for old, new in pairs)


def _matched(earlier: Model, before: np.ndarray, now: Assignment) -> Succession:
    table = crosstab(before, now.segment, (earlier.k + 1, len(now.names) + 1))[1:, 1:]
    larger = np.maximum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
    olds, news = np.nonzero((table > 0) & (table >= CLEAR * larger))
    return Succession(earlier, table, dict(zip(news.tolist(), olds.tolist(), strict=True)))
