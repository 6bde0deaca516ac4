"""A segment in a sentence or two, from its profile."""

import re
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

import numpy as np

from segmentation.core import headers, phrases
from segmentation.description import questions
from segmentation.description.profiles import Profile
from segmentation.features.variables import Variable

NOTABLE = 0.35
# A heading of more letters than this is a question, which may share most of them with others.
_LONG = 60
# The highest "recency" is the least recent.
_RFM = {"recency": "days since last purchase", "frequency": "orders", "monetary": "spend"}


class Highlight(NamedTuple):
    """A line of a segment's card: its value, and that of all rows."""

    title: str
    own: str
    whole: str


def shown(line: Profile, *, pair: tuple[int, int] | None = None) -> tuple[str, np.ndarray]:
    """A line's title and medians; or its means, where equal medians would hide a difference.

    That is of a marked cluster from the whole, or between a `pair` of clusters, in which -1 is the whole.
    """
    pairs = [(c, -1) for c in np.flatnonzero(line.marked).tolist()] + ([pair] if pair else [])
    tied = [(a, b) for a, b in pairs if line.format(line.typical[a]) == line.format(line.typical[b])]
    if tied and not line.is_share and not line.variable.order and np.isfinite(line.mean[-1]):
        means = line.mean.round(2 if np.nanmax(np.abs(line.mean)) >= 0.1 else 15)
        if any(line.format(means[a]) != line.format(means[b]) for a, b in tied):
            return f"{line.title} (mean)", means
    return line.title, line.typical


def describe(
    cluster: int, rows: int, share: float, features: list[Profile], descriptors: list[Profile], noun: str
) -> str:
    size = f"{phrases.count(rows, noun)} ({phrases.percent(share)})"
    # Features differ between segments by construction, so no test of chance applies to them.
    among = [line.variable for line in (*features, *descriptors)]
    notable = [line for line in features if abs(line.effect[cluster]) >= NOTABLE]
    traits = _traits(cluster, notable, among, most=3)
    first = f"{size}: {'; '.join(traits)}." if traits else f"{size}, close to the whole on every feature."
    marked = [line for line in descriptors if line.marked[cluster] and line.is_common]
    extras = _traits(cluster, marked, among, most=2)
    return f"{first} Also, {'; '.join(extras)}." if extras else first


def highlights(
    cluster: int, lines: list[Profile], *, most: int, cited: Collection[frozenset[str]] = ()
) -> list[Highlight]:
    """What sets a cluster apart, most telling first. One that is like the whole may have none.

    Before the others comes a line from each group of columns that its name has `cited`.
    """
    groups = ([line for line in lines if line.variable.name in columns] for columns in cited)
    named = {line.variable.name for group in groups for line in standing_out(cluster, group, most=1)}
    ranked = standing_out(cluster, lines, most=len(lines), leading=named)
    found = (_highlight(cluster, line) for line in ranked)
    telling = islice((each for each in found if each.own != each.whole), most)
    variables = [line.variable for line in lines]
    return [each._replace(title=in_words(each.title, variables)) for each in telling]


def _highlight(cluster: int, line: Profile) -> Highlight:
    if answers := _median_answers(cluster, line):
        return Highlight(line.variable.title, *answers)
    title, values = shown(line, pair=(cluster, -1))
    return Highlight(title, line.format(values[cluster]), line.format(values[-1]))


def in_words(title: str, variables: Collection[Variable]) -> str:
    """A line's title for a reader who has not seen the file: "Spend on wines" for "MntWines"."""
    headings = {v.alias or v.name: v for v in variables}
    named = (h for h in headings if title.startswith(h) and re.match(r"$|: | \(", title[len(h) :]))
    if not (heading := max(named, key=len, default="")):
        return phrases.capitalised(title)
    said, rest = headings[heading].spoken, title.removeprefix(heading)
    if heading in _RFM and _RFM.keys() <= headings.keys() and headings["recency"].unit == "days":
        said, rest = _RFM[heading], rest.replace(" (days)", "").replace("days, ", "")
    elif len(heading) > _LONG:
        said = questions.own_words(heading.rstrip("?."), [h.rstrip("?.") for h in headings]) or heading
    elif not headers.read(heading).is_understood:
        return title
    return phrases.capitalised(said.removeprefix("number of ") + rest)


def _median_answers(cluster: int, line: Profile) -> tuple[str, str] | None:
    """The cluster's and the whole's, if they differ: "45-54" says more than a mean of band numbers."""
    if line.quantiles is None:
        return None
    own, whole = (questions.answer_at(line.variable, line.quantiles[at, 2]) for at in (cluster, -1))
    return (own, whole) if own and whole and own != whole else None


def standing_out(
    cluster: int, lines: list[Profile], *, most: int, leading: Collection[str] = ()
) -> list[Profile]:
    """The lines on which a cluster differs most, one an idea. Having a level beats lacking another."""

    def weight(line: Profile) -> tuple[bool, float]:
        effect, is_later = line.effect[cluster], line.variable.name not in leading
        return is_later, -abs(effect) * (0.5 if line.level is not None and effect < 0 else 1)

    by_column: dict[str, Profile] = {}
    for line in sorted(lines, key=weight):
        # Worded answers are best told by the share who give the top two, and bare codes by their mean.
        order, first = line.variable.order, by_column.setdefault(line.variable.name, line)
        if order and line.is_share != order.is_bare and first.is_share == order.is_bare:
            by_column[line.variable.name] = line
    openings = questions.openings(line.variable for line in by_column.values())
    by_idea: dict[str, Profile] = {}
    for name, line in by_column.items():
        by_idea.setdefault(openings.get(name, name), line)
    return list(by_idea.values())[:most]


def _traits(cluster: int, lines: list[Profile], among: list[Variable], *, most: int) -> list[str]:
    # That a segment lacks a level which is rare anyway tells a reader nothing.
    telling = [p for p in lines if not (p.is_share and p.effect[cluster] < 0 and p.typical[-1] < 0.2)]
    return [
        _trait(cluster, line, questions.said(line.variable, among=among))
        for line in standing_out(cluster, telling, most=most)
    ]


def _trait(cluster: int, line: Profile, subject: str) -> str:
    variable = line.variable
    own, whole = (line.format(line.typical[at]) for at in (cluster, -1))
    is_plural = headers.is_plural(subject)
    if line.is_share and variable.order and questions.is_worded(variable):
        return f"{own} answer {line.level} to {subject}, against {whole} overall"
    if line.is_share:
        return f"{subject} is {line.level or 'yes'} for {own}, against {whole} overall"
    usually = "are typically" if is_plural else "is typically"
    if answers := _median_answers(cluster, line):
        return f'{subject} {usually} "{answers[0]}", against "{answers[1]}" overall'
    is_hidden = abs(line.typical[cluster] - line.typical[-1]) < 0.2 * abs(line.mean[cluster] - line.mean[-1])
    if is_hidden or variable.order:
        usually = "average" if is_plural else "averages"
        own, whole = (line.format(line.mean[at]) for at in (cluster, -1))
    unit = f" {variable.counted_from or variable.unit}".rstrip()
    return f"{subject} {usually} {own}{unit}, against {whole} overall"
