"""Which of a survey's batteries to segment on."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from segmentation.core import phrases
from segmentation.features.answers.batteries import LONG_RUN, Battery, is_question
from segmentation.features.answers.codes import is_counted
from segmentation.features.answers.order import Order
from segmentation.tables import Column, Dataset

EVERYBODY = 0.9

_DEMOGRAPHIC = r"(pp|hh)?(age|income|inc|size)|agea|birth|born|household|children|kids|educ?|education|eduyrs"
_DEMOGRAPHIC += r"|gender|sex|party|salary|alter|edad|вік|возраст"


def proposed_items(
    dataset: Dataset, batteries: Sequence[Battery], usable: Collection[str], measurements: Collection[str]
) -> list[str]:
    """The `usable` items on the most used scale: attitudes before habits, and those put to everybody first.

    None, where they are a few ratings in a table of other `measurements`, as in a customer file.
    """
    answers = {name for battery in batteries if battery.order for name in battery.columns}
    rivals = sum(name not in answers and not _is_background(dataset.columns[name]) for name in measurements)
    scales: dict[tuple[bool, int, Order | str], list[str]] = {}
    for battery in batteries:
        items = [name for name in battery.columns if name in usable]
        columns = [dataset.columns[name] for name in items]
        # Ticks, sliders and words of unknown order are still better than age and income.
        is_asked = not rivals and len(items) >= LONG_RUN and all(map(_is_asked, columns))
        if (battery.order and len(items) > 1) or is_asked:
            kind = _is_put_to_everybody(dataset, items), _standing(battery.order, columns)
            scales.setdefault((*kind, battery.order or battery.name), []).extend(items)
    # Two attitudes do not outweigh twenty habits, but ticks come by the hundred.
    most = max((len(items) for kind, items in scales.items() if kind[1]), default=0)
    large = (kind for kind, items in scales.items() if 4 * len(items) >= most)
    best = max(large, key=lambda kind: (kind[1] > 0, *kind[:2], len(scales[kind])), default=None)
    if best is None:
        return []
    size, order = sum(map(len, scales.values())), best[2]
    is_survey = all(_is_asked(dataset.columns[name]) for name in scales[best])
    if is_survey or (isinstance(order, Order) and "agrees" in (order.poles or ())):
        return scales[best] if size >= 2 * rivals or size > max(rivals, 4) else []
    # A hotel's stars and a house's grades are columns like any other, until there is little else.
    return scales[best] if size >= 3 * rivals else []


def _is_asked(column: Column) -> bool:
    return is_question(column) or len((column.question or column.name).split()) > 3


def _is_put_to_everybody(dataset: Dataset, items: list[str]) -> bool:
    """A refusal shows that the question was put."""
    columns = (dataset.columns[name] for name in items)
    blanks = [c.text.null_count if c.kind == "text" else np.isnan(c.values).sum() for c in columns]
    return bool(min(blanks) <= (1 - EVERYBODY) * dataset.n_rows)


def _standing(order: Order | None, columns: Sequence[Column]) -> int:
    """2 for attitudes, 1 for habits and amounts, and 0 for answers that have no order."""
    if order:
        return 1 if order.is_amount or "often" in (order.poles or ()) else 2
    if columns[0].kind != "number":
        return 0
    are_sliders = all(2 < np.nanmax(column.values) <= 100 and not is_counted(column) for column in columns)
    return 2 if are_sliders else 1


def _is_background(column: Column) -> bool:
    """Another question of the survey, or who the respondent is."""
    return is_question(column) or any(re.fullmatch(_DEMOGRAPHIC, word) for word in phrases.words(column.name))
