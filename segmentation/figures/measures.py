"""One figure a segment, in original units, on which segments can be compared."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import SHARE, Format, amounts
from segmentation.core.notices import Option, SegmentationError
from segmentation.description import outcomes
from segmentation.description.portraits import in_words, shown
from segmentation.description.profiles import Profile
from segmentation.features.variables import Variable
from segmentation.result import Segmentation

WORTH, RATE = "worth", "rate"


class Measure(NamedTuple):
    """`whole` is the figure of all rows. `column` is the one that it is made from."""

    title: str
    values: np.ndarray
    whole: float
    format: Format
    column: str


def measures(result: Segmentation) -> dict[str, Measure]:
    """By key: the worth, the label's rate, the features, most separating first, and the other numbers."""
    return {key: m for key, m in _every_measure(result).items() if _makes_an_axis(m.values)}


def _every_measure(result: Segmentation) -> dict[str, Measure]:
    variables = result.population.variables("feature", "descriptor").values()
    found = {WORTH: worth(result), RATE: rate(result)}
    found |= {_key(line): of_line(line, variables, spread=True) for line in _lines(result)}
    return {key: m for key, m in found.items() if m}


def _makes_an_axis(values: np.ndarray) -> bool:
    """Not if some segment has no value, or if all are alike but for rounding."""
    return bool(np.isfinite(values).all() and np.ptp(values) > 1e-9 * np.abs(values).max())


def size(result: Segmentation) -> Measure:
    return Measure(f"Share of {result.population.noun}s", result.shares, 1, SHARE, "")


def worth(result: Segmentation) -> Measure | None:
    """For one row."""
    if (found := result.worth()) is None:
        return None
    is_price = found.each != found.noun
    title = f"average {found.each}" if is_price else f"{found.each} per {result.population.noun}"
    title = phrases.capitalised(title) + (f" ({found.unit})" if found.unit else "")
    whole = found.totals.sum() / found.masses.sum()
    return Measure(title, found.means, whole, amounts(found.means), found.columns[0])


def parts_of_worth(result: Segmentation) -> Measure | None:
    """Its `column` is the word for what is shared out."""
    found = result.worth()
    return (
        Measure(found.heading, found.shares, 1, SHARE, found.noun) if found and found.is_shared_out else None
    )


def rate(result: Segmentation) -> Measure | None:
    check = result.label_check()
    if check is None or not check.is_mixed:
        return None
    values = np.array([score.precision if score.flagged else np.nan for score in check.clusters])
    title = outcomes.rate_title(check.label)
    return Measure(title, values, check.base_rate, SHARE, check.label.column)


def _lines(result: Segmentation) -> Iterator[Profile]:
    numbers = (name for name, v in result.population.variables("descriptor").items() if v.is_measured)
    for name in (*result.separation(), *numbers):
        lines = [line for line in result.profile(name) if line.is_common]
        # A mean may run against the words of its scale, which the share who give the top answers does not.
        if order := result.population.variable(name).order:
            lines = [line for line in lines if line.is_share != order.is_bare][:1] or lines[:1]
        # The level in which the segments differ most comes first, and so may be a default.
        yield from sorted(lines, key=lambda line: -np.ptp(line.effect))


def _key(line: Profile) -> str:
    name = line.variable.name
    if line.level and not line.variable.order:
        return f"{name}: {line.level}"
    return f"{name}:" if name in (WORTH, RATE) else name


def of_line(line: Profile, variables: Collection[Variable], *, spread: bool = False) -> Measure:
    """The profile table's figures; to `spread` the segments, means where medians would pile them up."""
    title, values = shown(line)
    if not (line.is_share or line.variable.order) and title == line.title:
        is_piled = spread and np.unique(values[:-1]).size < min(values.size - 1, 0.75 * values.size)
        title, values = (f"{title} (mean)", line.mean) if is_piled else (f"{title} (median)", values)
    title, variable = title.replace(") (me", ", me"), line.variable
    return Measure(in_words(title, variables), values[:-1], values[-1], line.format_of(values), variable.name)


def check_axes(result: Segmentation) -> None:
    """Raise if the recipe asks for an axis that this table cannot have."""
    for setting in ("across", "up"):
        key = getattr(result.recipe, setting)
        if key and key not in (known := _every_measure(result)):
            text = f'The bubble chart has no measure "{key}"; choose {phrases.quoted(known, last="or")}'
            raise SegmentationError(text, Option(setting), ".")


def axes(result: Segmentation, found: dict[str, Measure]) -> tuple[str, str]:
    """Keys across and up, of two or more measures: the recipe's, where these segments differ in them."""
    across, up = (key if key in found else None for key in (result.recipe.across, result.recipe.up))
    usual = _default_axes(result, found)
    up = up or usual[usual[1] != across]
    return across or usual[usual[0] == up], up


def _default_axes(result: Segmentation, found: dict[str, Measure]) -> tuple[str, str]:
    """Up is what a campaign is after: the label's rate, the worth, or else the main feature.

    Across is the worth, or the feature that best tells apart the segments that are level on that.
    """
    check = result.label_check()
    aims = [key for key in (RATE, WORTH) if key in found and (key == WORTH or (check and check.is_telling))]
    if aims[1:]:
        return WORTH, RATE
    up = aims[0] if aims else next((key for key in found if key != RATE), RATE)
    separation = result.separation()

    def merit(key: str) -> tuple[bool, float]:
        echo = np.corrcoef(found[key].values, found[up].values)[0, 1] ** 2
        return found[key].column != found[up].column, separation.get(found[key].column, 1e-6) * (1.1 - echo)

    return max((key for key in found if key != up), key=merit), up
