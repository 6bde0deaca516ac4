"""Data: which column, if any, says how many people each row stands for."""

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page
from dashboard.workspace import Decisions
from segmentation.core.notices import SegmentationError
from segmentation.features.population import Population
from segmentation.features.weight_columns import could_weigh

_UNDECIDED = "\u2026\u2026"


@Action
def set_weight(page: Page, *, value: str) -> None:
    def change(decisions: Decisions) -> Decisions:
        changed = decisions.but(chosen=decisions.chosen.but(row_weight=value))
        if value:
            # A column that cannot weigh is refused here, so that the analysis stays as it was.
            page.backend.analysis(page.saved, changed.recipe)
        return changed

    if value != _UNDECIDED:
        page.edit("the row weight", change)


def picker(population: Population) -> Node:
    """For a table that has a weight, or a column that looks like one."""
    weighting = population.weighting
    if not (weighting.column or weighting.candidates):
        return None
    others = (name for name in population.roles if can_be_chosen(population, name))
    names = dict.fromkeys([*filter(None, [weighting.column]), *weighting.candidates, *others])
    options = {"": "None"} | {name: name for name in names}
    if weighting.undecided(population.recipe):
        return ui.select("Row weight", set_weight.key(), {_UNDECIDED: "Choose"} | options, _UNDECIDED)
    return ui.select("Row weight", set_weight.key(), options, weighting.column)


def can_be_chosen(population: Population, name: str) -> bool:
    is_free = population.roles[name].name not in ("id", "label")
    return is_free and could_weigh(population.dataset.columns[name])


def offer(population: Population, name: str) -> Node:
    """Among a column's own settings, where there is no picker."""
    if population.weighting.column or population.weighting.candidates or not can_be_chosen(population, name):
        return None
    return ui.button("Weight the rows by it", set_weight.key(value=name))


def repair(page: Page, error: SegmentationError) -> Node:
    """The way out, if the stored weight no longer suits the table."""
    return (
        ui.button("Use no row weight", set_weight.key(value="")) if "row_weight" in error.settings else None
    )
