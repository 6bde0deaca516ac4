"""A stretch of an ordered column in its own answers, for a rule: no reader knows what "over 3" was."""

from segmentation.core import phrases
from segmentation.features.encoders.ordered import OrderedVariable
from segmentation.features.variables import Variable


def answers_between(variable: Variable, low: float, high: float) -> str | None:
    """Words for ``low < value <= high``; None unless the column's answers are ordered words."""
    if not isinstance(variable, OrderedVariable):
        return None
    pairs = zip(variable.order.labels, variable.order.scores, strict=True)
    labels = [label for label, score in pairs if low < score <= high]
    if all(label.lstrip("+-").isdigit() for label in labels):
        return None
    said = phrases.listing(labels, last="or") if len(labels) <= 2 else f"from {labels[0]} to {labels[-1]}"
    return f"{variable.spoken} is {said}"
