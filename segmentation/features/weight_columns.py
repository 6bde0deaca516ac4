"""Telling a sampling weight from the weight of a phone, a parcel or a person."""

import re
from typing import Literal

import numpy as np

from segmentation.core import phrases
from segmentation.features.answers.batteries import is_question
from segmentation.features.answers.order import MOST_ANSWERS
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.tables import Column, Dataset

Sureness = Literal["sure", "perhaps"]

# Names are matched as their bare letters.
_WEIGHT = r"(weights?|weighting|wei?ght|wgh?t|wts?|gewicht|poids|pes[oi]|waga|vikt|vekt|вес|вага)"
_OF_A_DESIGN = r"(samp|sampling|survey|svy|psp|poststrat\w*|raked|raking|calibrat\w+|expansion|respondent)"
# A feeding trial has a final weight too, a laboratory a sample weight and a warehouse a case weight.
_OF_ANYTHING = r"(final|fin|fnl|sample|case|row|person|household|hh|adult|design|base|main|analysis|overall"
_OF_ANYTHING += r"|pop|population|national|norm\w*|trimmed|rim|resp|rep|replicate|factor|var|pre|post|wave|w)"
_ONLY_A_DESIGN = (
    rf"{_OF_ANYTHING}?({_OF_A_DESIGN}{_WEIGHT}|{_WEIGHT}{_OF_A_DESIGN}){_OF_ANYTHING}*"
    r"|(d|p|an)weight|fnlwgt|(per|hh|asec)wt|wt(ss\w*|finl|mecyr|intyr)|llcpwt|gewichtung(sfaktor)?"
    r"|pond[eé]ra(tion|ci[oó]n|dor|ção|zione)|factor(de)?expansi[oó]n|hochrechnungsfaktor|weegfactor"
)
_ANY_WEIGHT = rf"{_OF_ANYTHING}*{_WEIGHT}{_OF_ANYTHING}*"
_UNITS = {"kg", "g", "lb", "lbs", "oz", "t", "grams", "pounds", "кг"}
_OF_A_BODY = r"height|bmi|waist|(körper)?größe|taille|altura|estatura|рост|зріст"

# Grown people's weights vary by less than this share of their mean, and nobody's is over _HEAVIEST pounds.
_BODY_SPREAD, _HEAVIEST = 0.3, 500
_LOOKED_AT = 5_000


def find_candidates(dataset: Dataset) -> dict[str, Sureness]:
    """The columns that are, or may be, sampling weights."""
    numbers = (column for column in dataset.columns.values() if column.kind == "number" and not column.unit)
    return {column.name: sureness for column in numbers if (sureness := _sureness(column, dataset))}


def could_weigh(column: Column) -> bool:
    """Whether it holds numbers that are positive, but for some zeros and a stray code."""
    if column.kind != "number":
        return False
    positive, negative = np.count_nonzero(column.values > 0), np.count_nonzero(column.values < 0)
    return bool(positive > 1 and negative <= 0.1 * positive)


def _sureness(column: Column, dataset: Dataset) -> Sureness | None:
    names = ["".join(phrases.words(text)) for text in (column.name, column.question) if text]
    is_design = any(re.fullmatch(_ONLY_A_DESIGN, name) for name in names)
    is_plain = any(re.fullmatch(_ANY_WEIGHT, name) for name in names)
    words = phrases.words(column.name)
    has_word = any(re.fullmatch(_WEIGHT, word) for word in words) and _UNITS.isdisjoint(words)
    if not (is_design or is_plain or has_word) or not could_weigh(column):
        return None
    values = column.values[column.values > 0]
    if values.min() == values.max():
        return None
    # A weight that most rows lack is for a part of the sample, and would silently drop the others.
    found: Sureness = "sure" if 2 * values.size > dataset.n_rows else "perhaps"
    if is_design:
        return found
    mean = values.mean()
    if not is_plain:
        # "weight_genpop" or "weight_loss": only its values can tell.
        return found if abs(mean - 1) < 0.05 and (values % 1).any() and _is_survey(dataset) else None
    if not _is_survey(dataset):
        return "perhaps" if abs(mean - 1) < 0.01 else None
    # Scales show a decimal or two; a weight is computed, and mostly made to average 1.
    is_computed = np.mean(np.abs(values - values.round(2)) > 1e-4) > 0.5
    if abs(mean - 1) < 0.1 or (is_computed and 0.5 < mean < 2):
        return found
    has_body = any(re.fullmatch(_OF_A_BODY, word) for name in dataset.columns for word in phrases.words(name))
    if values.std() < _BODY_SPREAD * mean or (has_body and mean < _HEAVIEST):
        return None
    if is_computed or (mean > _HEAVIEST and (values % 1 > 0).any()):
        return found
    return "perhaps" if mean > _HEAVIEST or mean < 2 else None


def _is_survey(dataset: Dataset) -> bool:
    """It names respondents, or asks questions. Three columns of S, M and L are neither."""
    columns = dataset.columns.values()
    if any(re.match(r"(?i)resp(ondent|(onse)?[\W_]?(id|no|num))", column.name) for column in columns):
        return True
    asked = (c for c in columns if c.question or is_question(c) or re.match(r"(?i)v[\W_]?\d", c.name))
    if sum(len(c.text[:_LOOKED_AT].unique()) <= MOST_ANSWERS for c in asked) >= 3:
        return True
    return (
        any(
            len(battery.columns)
            >= (3 if battery.order and (battery.order.poles or battery.order.is_bare) else 5)
            for battery in Questionnaire.of(dataset, Recipe()).batteries
        )
        or sum(column.kind == "yesno" for column in columns) > 5
    )
