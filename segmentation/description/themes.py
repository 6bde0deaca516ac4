"""Features that are one idea: they share a stem or a battery, and move together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from segmentation.core import headers, lexicon, phrases, weighted
from segmentation.description import questions
from segmentation.features.preparation import Prepared
from segmentation.features.variables import Variable

# A member's correlation with the mean of the others, and the share of a stem's columns that must reach it.
TOGETHER = 0.4
MOST = 0.6
ALL_ITEMS = "most items"
# Prepared rows are in the order of a hash, so the first ones are a fair sample.
_ROWS = 5_000
# These say how a thing is measured, not what: two ratios need not be one idea.
_EMPTY = (lexicon.UNITS - {"minutes", "hours"}) | lexicon.word_set(
    "amount average change count date frequency index level number percent rate ratio score share time total "
    "value year day month week size length type"
)
# These head a family even when they come first, as in "rating_food" and "rating_service".
_LEADING = lexicon.word_set("rating satisfaction usage revenue sales price cost income visits purchases")


@dataclass(frozen=True)
class Theme:
    """`noun` stands for all the `columns`: "spend", "Q8 items".

    `strays` do not move with them, but a reader would take the noun to cover those too.
    """

    noun: str
    columns: tuple[str, ...]
    strays: tuple[str, ...] = ()

    @property
    def is_all(self) -> bool:
        return self.noun == ALL_ITEMS


def find_themes(rows: Prepared, variables: dict[str, Variable]) -> list[Theme]:
    """The largest first. No column is in two."""
    spans = rows.preparation.spans
    single = (variables[name] for name, span in spans.items() if span.stop - span.start == 1)
    graded = [variable for variable in single if variable.is_measured or variable.battery]
    weights = weighted.shares(rows.weights[:_ROWS])
    scores = {v.name: standardised(rows.X[:_ROWS, spans[v.name].start], weights) for v in graded}
    families: dict[tuple[object, ...], list[Variable]] = {}
    for variable in graded:
        for stem in _stems(variable):
            kind = type(variable).__name__, variable.is_year, variable.order
            families.setdefault((*stem, *kind), []).append(variable)
    themes: list[Theme] = []
    for (way, *_), family in sorted(families.items(), key=lambda pair: -len(pair[1])):
        free = [v for v in family if not any(v.name in theme.columns for theme in themes)]
        members = _moving_together(free, scores, weights)
        noun = _noun(str(way), members, len(spans)) if len(members) >= max(2, MOST * len(family)) else None
        if noun and all(noun != theme.noun for theme in themes):
            columns = tuple(v.name for v in members)
            strays = (v.name for v in free if v.name not in columns and noun != ALL_ITEMS)
            themes.append(Theme(noun, columns, tuple(strays)))
    return themes


def standardised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights` sum to 1. Values that do not vary become zeros."""
    centred = values - weights @ values
    spread = np.sqrt(weights @ centred**2)
    return centred / np.where(spread > 1e-12, spread, np.inf)


def _moving_together(
    family: list[Variable], scores: dict[str, np.ndarray], weights: np.ndarray
) -> list[Variable]:
    if len(family) < 2:
        return []
    own = np.array([scores[v.name] for v in family])
    r, kept = (own * weights) @ own.T, list(range(len(family)))
    while len(kept) >= max(2, MOST * len(family)):
        among = r[np.ix_(kept, kept)]
        with_others = among.sum(axis=1) - among.diagonal()
        variance_of_others = among.sum() - 2 * with_others - among.diagonal()
        together = (with_others / np.sqrt(variance_of_others.clip(1e-12))).round(9)
        if together.min() >= TOGETHER:
            return [family[at] for at in kept]
        del kept[int(together.argmin())]
    return []


def _stems(variable: Variable) -> Iterator[tuple[str, ...]]:
    name = variable.alias or variable.name
    header = headers.read(name)
    if variable.battery:
        yield "battery", variable.battery
    if questions.is_worded(variable):
        if asked := questions.topic([variable]):
            yield "battery", asked
    elif header.is_understood and header.words and header.is_english:
        yield "head", _head_phrase(variable)[-1].lower(), str(header.is_count)
        yield "head", *_head_phrase(variable), str(header.is_count), "whole"
        yield "lead", headers.singular(header.words[0])
    elif code := re.fullmatch(r"(.+?)_.+|(\D+\d+)[a-z.].*|(\D{2,})\d+", name):
        yield "code", next(filter(None, code.groups()))
    elif variable.battery and name.isalpha():
        yield "ending", variable.battery, name[-1]


def _head_phrase(variable: Variable) -> list[str]:
    """Up to the noun that the other words qualify: "bill amount" of "bill amount 3"."""
    words = headers.read(variable.alias or variable.name).noun.split()
    return words[: headers.head(words) + 1]


def _noun(way: str, members: list[Variable], features: int) -> str | None:
    names = [v.alias or v.name for v in members]
    if way == "head":
        shared = phrases.shared_start([_head_phrase(v)[::-1] for v in members])[::-1]
        is_vague = all(
            word in _EMPTY or re.fullmatch(r"(?!rating|spending).*(ing|ed)", word) for word in shared
        )
        return None if is_vague else re.sub(r"\b(charge|payment|fee|cost)$", r"\1s", " ".join(shared))
    if way == "lead":
        nouns = [headers.read(name).noun for name in names]
        lead = " ".join(phrases.shared_start([noun.split() for noun in nouns]))
        return lead if lead in nouns or lead in _LEADING else None
    if way == "ending":
        return f"{names[0][-1]} items" if members[2:] else None
    if asked := questions.topic(members):
        return asked
    if not any(map(questions.is_worded, members)) or all(" " not in name for name in names):
        stem = re.sub(r"[\W_]+\d*$", "", "".join(phrases.shared_start(names)))
        if len(stem) > 1 and not all(map(str.isalpha, names)):
            return f"{stem} items" if " " not in names[0] else headers.plural(stem.lower())
    if way == "battery" and len(members) > max(2, features / 2):
        return ALL_ITEMS
    battery = members[0].battery
    return f"{battery} items" if way == "battery" and 1 < len(battery) <= 20 and members[2:] else None
