"""Columns that look like measurements, until the rest of the table shows that they are not."""

import re

import numpy as np

from segmentation.core import phrases
from segmentation.features.recipe import Recipe
from segmentation.tables import Column, Dataset

# For each axis: words that can mean nothing else, and those that need the other axis beside them.
_AXES = (
    (r".*latitude|latitud|latitudine|breitengrad|northing|широта|y?coord(inate)?s?", r"(geo|gps)?lat"),
    (r".*longitude|längengrad|easting|долгота|довгота|xcoord", r"(geo|gps)?(lon|lng|long)|longitud(ine)?"),
)

# For each survey tool: the headings that give it away, and those of its own columns. "Progress" and
# "Duration (in seconds)" are measurements in any other table. Headings are matched as their bare letters.
_TIMER = r"(first|last|erster|letzter)[ck]lick|pagesubmit|clickcount"
_TOOLS = {
    "Qualtrics": (
        (["responseid"], [".*pagesubmit"], ["qrecaptchascore"], ["progress", "durationinseconds"]),
        rf"(start|end|recorded)date|status|progress|durationinseconds|finished|userlanguage|.*({_TIMER})"
        r"|responseid|distributionchannel|externalreference|fortschritt|dauerinsekunden|abgeschlossen"
        r"|q(recaptcha|relevantid|totalduration|ballotbox|duplicate|straightlining|unanswered).*",
    ),
    "SurveyMonkey": ((["collectorid"],), r"(start|end)date|customdata"),
    "LimeSurvey": (
        (["lastpage", "startlanguage"], ["lastpage", "seed"]),
        r"lastpage|seed|startlanguage|(submit|start)date|date(stamp|submitted|started|lastaction)"
        r"|(interview|total)time|(group|question)time.*|(g?q|[a-z])time",
    ),
    "SoSci Survey": (
        (["lastpage", "maxpage"],),
        r"(last|max)page|time|timesum|timersi|degtime|missing|missrel|finished|qviewer|started|lastdata|case",
    ),
}
# Qualtrics records the order in which it showed the choices as Q4_DO_1 or FL_7_DO_Block1.
_DISPLAY_ORDER = re.compile(r".+_DO(_.*)?")

_FLAG = {"is", "has", "was", "did", "flag", "label", "status", "value", "yn", "ind", "indicator", "target"}
_SCORE = r"scores?|p|prob|proba|probability|pred|predict.*|risk|propensity|likelihood|chance|odds|logit|hat"
_SCORE += r"|decile|percentile|rank|forecast|wahrscheinlichkeit|risiko|probabili.*|risque|riesgo|скор.*"


def of_table(dataset: Dataset, label: str | None) -> dict[str, str]:
    """Those that can describe segments but should not make them, each with the reason."""
    reasons = dict.fromkeys(_coordinates(dataset), "A coordinate, which would only divide the map")
    reasons |= _of_survey_tools(dataset)
    return reasons | dict.fromkeys(scores(dataset, label), "Named after the label, so it may give it away")


def unnamed(dataset: Dataset) -> list[str]:
    """Someone's workings beside the table. Where most columns lack a name, they are the table."""
    found = [name for name in dataset.columns if re.fullmatch(r"column_\d+|Unnamed: \d+|\.\.\.\d+", name)]
    named = sum(column.kind == "number" and name not in found for name, column in dataset.columns.items())
    return found if named >= 2 or 2 * len(found) <= len(dataset.columns) else []


def _coordinates(dataset: Dataset) -> list[str]:
    numbers = [column for column in dataset.columns.values() if column.kind == "number"]
    found, pairs = [], list[dict[tuple[str, ...], str]]()
    for sure, short in _AXES:
        pairs.append({})
        for column in numbers:
            words = phrases.words(column.name)
            rest = tuple(word for word in words if not re.fullmatch(f"{sure}|{short}", word))
            if len(rest) < len(words):
                pairs[-1][rest] = column.name
                if any(re.fullmatch(sure, word) for word in words) and _is_position(column):
                    found.append(column.name)
    north, east = pairs
    return found + [axis[rest] for rest in north if rest in east for axis in pairs]


def _is_position(column: Column) -> bool:
    """Degrees with their fractions, or metres: "decision latitude" is a score from 1 to 5."""
    return bool((column.values % 1 > 0).any() or np.nanmax(np.abs(column.values)) > 1000)


def _of_survey_tools(dataset: Dataset) -> dict[str, str]:
    # Under codes such as V8 and Q9_3, only the row of questions tells what a column holds.
    texts = [(name, text) for name, column in dataset.columns.items() for text in (name, column.question)]
    letters = [(name, "".join(phrases.words(text))) for name, text in texts]

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, heading) for _, heading in letters)

    return {
        name: f"Recorded by {tool}, not answered"
        for tool, (signs, own) in _TOOLS.items()
        if any(all(map(has, sign)) for sign in signs)
        for name, heading in letters
        if re.fullmatch(own, heading) or _DISPLAY_ORDER.fullmatch(name)
    }


def scores(dataset: Dataset, label: str | None) -> list[str]:
    """Predictions or copies of the label, as "churn_score" is of "Churned" and "previous churns" is not."""
    words = phrases.words(label or "")
    core = [word for word in words if word not in _FLAG] or words
    stems = [re.sub(r"(?<=\w{4})(ed|ulent|s)$", "", word) for word in core]
    others = (column for name, column in dataset.columns.items() if name != label)
    return [c.name for c in others if stems and c.kind in ("number", "yesno") and _is_score(c, stems)]


def _is_score(column: Column, stems: list[str]) -> bool:
    rest = phrases.words(column.name)
    for stem in stems:
        word = next((w for w in rest if w == stem or (len(stem) >= 4 and stem in w)), None)
        if word is None:
            return False
        rest.remove(word)
        rest += [part for part in word.split(stem) if part not in ("", "ed", "s", "ulent")]
    if any(re.fullmatch(_SCORE, word) for word in rest):
        return True
    if column.kind == "yesno":
        return set(rest) <= _FLAG
    # Whatever a model's output is called, it lies between 0 and 1.
    return bool(np.nanmin(column.values) >= 0 and np.nanmax(column.values) <= 1)


def with_role(dataset: Dataset, recipe: Recipe, column: str, role: str) -> Recipe:
    """`Recipe.with_role`; a new label also takes its scores out of the features, as a proposal would."""
    changed = recipe.with_role(column, role)
    leaking = scores(dataset, column) if role == "label" else []
    return changed.but(features=[name for name in changed.features or () if name not in leaking])
