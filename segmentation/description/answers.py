"""Notices on a survey's answers: those left blank, those given without thought, and habits with the scale."""

import numpy as np

from segmentation.core.notices import Notice, Option, Quote
from segmentation.core.phrases import count, percent, quoted
from segmentation.evaluation.evidence import Evidence
from segmentation.features import scale_use
from segmentation.features.answers.order import key, pooled, tally
from segmentation.features.encoders.ordered import OrderedEncoder
from segmentation.features.population import Population

MAINLY = 0.6


def of_answers(population: Population) -> list[Notice]:
    notices = _of_blanks(population) + _of_unknown_order(population)
    prepared = population.prepared()
    if rows := prepared.rows("one answer").size:
        share = percent(rows / prepared.index.size)
        text = (
            f"{count(rows, 'respondent')} ({share}) gave one answer throughout, and may not have "
            "read the questions; they are segmented with the others, and the note on their rows says so."
        )
        notices.append(Notice("one_answer", text))
    if population.recipe.centre_answers and not population.preparation().is_centred:
        text = "No battery of ordered answers is among the features, so there was nothing to centre"
        notices.append(Notice("nothing_to_centre", text, Option("centre_answers"), "."))
    return notices


def _of_unknown_order(population: Population) -> list[Notice]:
    recipe, columns = population.recipe, population.dataset.columns
    names = [
        battery.name
        for battery in population.questionnaire.batteries
        if not (battery.order or recipe.unordered)
        and (used := [name for name in battery.columns if name in (recipe.features or ())])
        and all(columns[name].kind == "text" and name not in recipe.columns for name in used)
    ]
    text = f"No order is known for the answers to {quoted(names)}, so any two count as equally far apart"
    return (
        [Notice("unknown_order", text, "; if they have one, give it", Option("levels"), ".")] if names else []
    )


def _of_blanks(population: Population) -> list[Notice]:
    """Bare codes have a notice with those of other numbers."""
    ordered = (e for e in population.preparation().encoders if isinstance(e, OrderedEncoder))
    cells = pooled(
        {text: rows for text, rows in tally(column).items() if encoder.spellings.get(key(text), 0) is None}
        for encoder in ordered
        if (column := population.kept.dataset.columns[encoder.column]).kind == "text"
    )
    total = sum(cells.values())
    said = f"{count(total, 'answer')} off the scale {'counts' if total == 1 else 'count'} as blank"
    return [Notice("off_the_scale", said, Quote(": {}", list(cells)), ".")] if cells else []


def level_share(evidence: Evidence) -> float:
    """The part of the variance between segments that comes of answering higher or lower on every item."""
    preparation = evidence.rows.preparation
    spans, gaps, along = preparation.spans, evidence.centres - evidence.mean(), np.zeros(evidence.k)
    for items in scale_use.on_one_scale(preparation.encoders):
        if len(items) >= scale_use.FEWEST_ITEMS:
            # One step up the scale on every item moves a row this way.
            step = np.array([item.factor for item in items])
            along += (gaps[:, [spans[item.column].start for item in items]] @ step) ** 2 / (step @ step)
    return float(evidence.masses @ along / (evidence.masses @ (gaps * gaps).sum(axis=1) or 1))


def of_scale_use(evidence: Evidence) -> list[Notice]:
    if evidence.k == 1 or (share := level_share(evidence)) < MAINLY:
        return []
    text = (
        f"The segments differ mainly in how they use the scale: {percent(share)} of the difference is that "
        "some answer higher on every item. That may be one attitude that all the items measure, or only a "
        "habit; to set it aside, centre each respondent's answers"
    )
    return [Notice("scale_use", text, Option("centre_answers"), ".")]
