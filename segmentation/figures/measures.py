"""One figure a segment, in original units, on which segments can be compared."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import SHARE, Format, amounts
from segmentation.description import findings
from segmentation.description.portraits import shown
from segmentation.description.profiles import Profile
from segmentation.features.variables import Variable
from segmentation.result import Segmentation

WORTH, RATE = "worth", "rate"
# A heading of more letters than this is a question, and so many words in common are its battery's.
_LONG, _SHARED = 60, 4


class Measure(NamedTuple):
    """`whole` is the figure of all rows. `column` is the one that it is made from."""

    title: str
    values: np.ndarray
    whole: float
    format: Format
    column: str


def measures(result: Segmentation) -> dict[str, Measure]:
    """By key: the worth, the label's rate, the features, most separating first, and the other numbers."""
    variables = result.population.variables("feature", "descriptor").values()
    found = {WORTH: worth(result), RATE: rate(result)}
    found |= {
        f"{line.variable.name}: {line.level or ''}": of_line(line, variables, spread=True)
        for line in _lines(result)
    }
    return {key: m for key, m in found.items() if m and _makes_an_axis(m.values)}


def _makes_an_axis(values: np.ndarray) -> bool:
    """Not if some segment has no value, or if all are alike but for rounding."""
    return bool(np.isfinite(values).all() and np.ptp(values) > 1e-9 * np.abs(values).max())


def size(result: Segmentation) -> Measure:
    return Measure(f"Share of {result.population.noun}s", result.shares, 1, SHARE, "")


def worth(result: Segmentation) -> Measure | None:
    """For one row."""
    if (found := result.worth()) is None:
        return None
    title = f"{phrases.capitalised(found.noun)} per {result.population.noun}" + (
        f" ({found.unit})" if found.unit else ""
    )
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
    title = findings.rate_title(check.label)
    return Measure(title, values, check.base_rate, SHARE, check.label.column)


def _lines(result: Segmentation) -> Iterator[Profile]:
    for name in result.separation():
        # The level in which the segments differ most comes first, and so may be a default.
        yield from sorted((p for p in result.profile(name) if p.is_common), key=lambda p: -np.ptp(p.effect))
    for name, variable in result.population.variables("descriptor").items():
        if variable.is_measured:
            yield from result.profile(name)


def of_line(line: Profile, variables: Collection[Variable], *, spread: bool = False) -> Measure:
    """The profile table's figures; to `spread` the segments, means where medians would pile them up."""
    title, values = shown(line)
    if not (line.is_share or line.variable.order) and title == line.title:
        is_piled = spread and np.unique(values[:-1]).size < min(values.size - 1, 0.75 * values.size)
        title, values = (f"{title} (mean)", line.mean) if is_piled else (f"{title} (median)", values)
    title, variable = title.replace(") (me", ", me"), line.variable
    return Measure(in_words(title, variables), values[:-1], values[-1], line.format_of(values), variable.name)


def in_words(title: str, variables: Collection[Variable]) -> str:
    """A line's title for a reader who has not seen the file: "Spend on wines" for "MntWines"."""
    headings = {v.alias or v.name: v for v in variables}
    named = (h for h in headings if title.startswith(h) and re.match(r"$|: | \(", title[len(h) :]))
    if heading := max(named, key=len, default=""):
        said = _own_words(heading, headings) if len(heading) > _LONG else headings[heading].spoken
        title = said + title.removeprefix(heading)
    return phrases.capitalised(title)


def _own_words(question: str, questions: Iterable[str]) -> str:
    """Without a long start or end that it shares with the others of its battery."""
    words = question.split()
    alike = [other for other in map(str.split, questions) if other[:_SHARED] == words[:_SHARED]]

    def shared(step: int) -> int:
        places = zip(*(other[::step] for other in alike), strict=False)
        return len(list(takewhile(lambda place: len(set(place)) == 1, places)))

    start, end = shared(1), shared(-1)
    end = end if end >= _SHARED else 0
    own = words[start : len(words) - end]
    return " ".join(["…", *own, *(["…"] if end else [])]) if own else question


def default_axes(result: Segmentation, found: dict[str, Measure]) -> tuple[str, str]:
    """Keys across and up, of two or more measures.

    Up is what a campaign is after: the label's rate, the worth, or else the main feature. Across is the
    worth, or the feature that best tells apart the segments that are level on that.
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
