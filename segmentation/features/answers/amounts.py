"""The order of answers that name an amount: bands such as "18-24", and rates such as "Once a week"."""

import re
from collections.abc import Collection
from itertools import pairwise

from segmentation.features.answers.wording import Scale
from segmentation.tables.unanswered import plain

_DAYS = {"hour": 1 / 24, "hr": 1 / 24, "day": 1, "week": 7, "wk": 7, "fortnight": 14, "month": 30, "mth": 30}
_DAYS |= {"quarter": 91, "year": 365, "yr": 365, "minute": 1 / 1440, "min": 1 / 1440}
_PERIOD = rf"({'|'.join(_DAYS)})s?\b"
_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "weekly": "week", "monthly": "month"}
_ADVERBS |= {"fortnightly": "fortnight", "quarterly": "quarter", "yearly": "year", "annually": "year"}
_COUNTS = {"once": 1, "one": 1, "twice": 2, "two": 2, "other": 2, "couple": 2, "three": 3, "few": 3}
_COUNTS |= {"four": 4, "several": 4, "five": 5, "six": 6, "multiple": 4, "many": 6, "most": 5}
_BELOW = r"<|\b(less|fewer|under|below|up to|younger|almost|nearly)\b"
_ABOVE = r">|\+|\b(more|over|above|older|plus|longer|greater|at least)\b"
_NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?)(k\b)?"
_RANGE = rf"{_NUMBER} ?[^\W\d]* ?(?:[-–—]|to) ?\W?{_NUMBER}"
_NOTHING = ("never", "none", "nothing")


def scale_of_amounts(answers: Collection[str]) -> Scale | None:
    if len(answers) < 3:
        return None
    for amounts, poles in ((_rates(answers), ("rarely", "often")), (_bands(answers), None)):
        if amounts and len(set(amounts.values())) == len(
            {plain(a) + re.sub(r"[^<>+]", "", a) for a in amounts}
        ):
            steps = {amount: step for step, amount in enumerate(sorted(set(amounts.values())), 1)}
            return Scale({answer: steps[amount] for answer, amount in amounts.items()}, poles)
    return None


def _lean(text: str) -> int:
    """-1 for an answer that lies below its amount, and 1 for one that lies above."""
    return bool(re.search(_ABOVE, text.lower())) - bool(re.search(_BELOW, text.lower()))


def _rates(answers: Collection[str]) -> dict[str, float] | None:
    found = {answer: rate for answer in answers if (rate := _rate(answer)) is not None}
    return found if len(found) == len(answers) else None


def _rate(answer: str) -> float | None:
    """Times a day."""
    words = " ".join(f"a {_ADVERBS[word]}" if word in _ADVERBS else word for word in plain(answer).split())
    if words in _NOTHING:
        return 0
    if re.fullmatch(r"less (often|frequently)( than that)?|rarely|seldom|hardly ever|almost never", words):
        return 1e-6
    if words in ("occasionally", "sometimes"):
        return 2e-6
    rate = re.fullmatch(rf"(.*)\b(?:a|an|per|each|every|in)\b(.*?)\b{_PERIOD}[a-z ]*", words)
    if rate is None or re.search(r"[$€£]", answer):
        return None

    def number(text: str) -> float:
        counts = [int(word) if word.isdecimal() else _COUNTS.get(word, 0) for word in text.split()]
        return sum(counts) / sum(map(bool, counts)) if any(counts) else 1

    return number(rate[1]) / (number(rate[2]) * _DAYS[rate[3]]) * (1 + _lean(answer) / 100)


def _bands(answers: Collection[str]) -> dict[str, float] | None:
    """Where each begins. They must not overlap, and two must be ranges: "3 Series" is no band."""
    spans, ranges = {}, 0
    units = {answer: re.findall(_PERIOD, re.sub(r"\b(a|per) \w+", "", answer.lower())) for answer in answers}
    # In "Under 18, 18-24 years", the unit is left off.
    has_units = len({_DAYS[unit] for found in units.values() for unit in found}) > 1
    for answer in answers:
        text = answer.lower()
        numbers = re.findall(_NUMBER, text)
        if plain(answer) in _NOTHING:
            spans[answer] = (-1.0, -1.0)
            continue
        is_range = bool(re.search(_RANGE, text))
        is_amount = _lean(text) or re.fullmatch(rf"\W?{_NUMBER}( {_PERIOD})?", text)
        if len(numbers) != 1 + is_range or not (is_range or is_amount):
            return None
        low, high = (float(digits.replace(",", "")) for digits, _ in (numbers[0], numbers[-1]))
        if numbers[-1][1]:
            low, high = low * (1000 if numbers[0][1] or low < high else 1), high * 1000
        if has_units and units[answer]:
            low, high = low * _DAYS[units[answer][0]], high * _DAYS[units[answer][-1]]
        nudge = 0 if is_range else _lean(text) * 1e-6
        spans[answer], ranges = (low + nudge, high + nudge), ranges + bool(is_range or nudge)
    ordered = sorted(spans.values())
    are_apart = all(high <= low * 1.02 + 1e-5 for (_, high), (low, _) in pairwise(ordered))
    is_banded = ranges >= 2 and are_apart and all(low <= high for low, high in ordered)
    return {answer: low for answer, (low, _) in spans.items()} if is_banded else None
