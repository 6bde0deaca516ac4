"""Which of a survey's batteries to segment on."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from segmentation.core import phrases
from segmentation.features.answers.batteries import Battery, is_question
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
    scales: dict[tuple[bool, bool, Order], list[str]] = {}
    for battery in batteries:
        if battery.order and len(items := [name for name in battery.columns if name in usable]) > 1:
            kind = _is_put_to_everybody(dataset, items), _is_attitude(battery.order), battery.order
            scales.setdefault(kind, []).extend(items)
    most = max(map(len, scales.values()), default=0)
    # Two attitudes do not outweigh twenty habits.
    large = (kind for kind, items in scales.items() if 4 * len(items) >= most)
    best = max(large, key=lambda kind: (*kind[:2], len(scales[kind])), default=None)
    if best is None:
        return []
    answers = {name for battery in batteries if battery.order for name in battery.columns}
    rivals = sum(name not in answers and not _is_background(dataset.columns[name]) for name in measurements)
    size = sum(map(len, scales.values()))
    return scales[best] if size >= 2 * rivals or size > max(rivals, 4) else []


def _is_put_to_everybody(dataset: Dataset, items: list[str]) -> bool:
    """A refusal shows that the question was put."""
    columns = (dataset.columns[name] for name in items)
    blanks = [c.text.null_count if c.kind == "text" else np.isnan(c.values).sum() for c in columns]
    return bool(min(blanks) <= (1 - EVERYBODY) * dataset.n_rows)


def _is_attitude(order: Order) -> bool:
    return not order.is_amount and "often" not in (order.poles or ())


def _is_background(column: Column) -> bool:
    """Another question of the survey, or who the respondent is."""
    return is_question(column) or any(re.fullmatch(_DEMOGRAPHIC, word) for word in phrases.words(column.name))
