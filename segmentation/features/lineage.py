"""Derived columns and those that they are made from, which would say the same thing twice."""

from collections.abc import Collection

from segmentation.tables import Dataset


def made_from(dataset: Dataset, names: Collection[str]) -> set[str]:
    """All the columns that these are derived from, directly or not."""
    found = (dataset.columns[name].heading.made_from for name in names if name in dataset.columns)
    return {source for sources in found for source in sources or ()}


def superseded(dataset: Dataset, features: Collection[str], label: str | None) -> dict[str, str]:
    """Among the proposed features, those to leave out, each with the reason."""
    kin = {label, *made_from(dataset, [label])} if label else set()
    telling = (name for name in dataset.columns if kin & {name, *made_from(dataset, [name])})
    reasons = dict.fromkeys(telling, "Tied to the label by an expression, so it may give it away")
    reasons.pop(label or "", None)
    for name in reversed(dataset.columns):
        if name in features and name not in reasons and name != label:
            reasons = dict.fromkeys(made_from(dataset, [name]), f'Already part of "{name}"') | reasons
    return {name: reason for name, reason in reasons.items() if name in features}
