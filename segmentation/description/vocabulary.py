"""The natural words for low and high values of a column, where it has any."""

import re
from typing import NamedTuple

from segmentation.core.lexicon import word_set
from segmentation.features.money import PRICE, SPEND


class Ladder(NamedTuple):
    """From the lowest to the highest. "{}" stands for the column's noun."""

    lowest: str
    low: str
    middle: str
    high: str
    highest: str


def _ladder(steps: str) -> Ladder:
    return Ladder(*steps.split("|"))


AMOUNTS = _ladder("very low {}|low {}|mid-range {}|high {}|very high {}")
COUNTS = _ladder("very few {}|few {}|moderate number of {}|many {}|very many {}")
SCORES = _ladder("very low on {}|low on {}|middling on {}|high on {}|very high on {}")
STATEMENTS = _ladder("{}: very low|{}: low|{}: middling|{}: high|{}: very high")
# Not "better": the thing rated may be a fault.
RATINGS = _ladder("rates {} much lower|rates {} lower|middling on {}|rates {} higher|rates {} much higher")
TIMES = _ladder("much earlier {}|earlier {}|mid-range {}|later {}|much later {}")
LENGTHS = _ladder("very short {}|short {}|medium {}|long {}|very long {}")
SIZES = _ladder("very small {}|small {}|mid-size {}|large {}|very large {}")
LADDERS = {
    "age": _ladder("much younger|younger|mid-range age|older|much older"),
    "birth": _ladder("much older|older|mid-range age|younger|much younger"),
    "year": _ladder("much older|older|mid-age|newer|much newer"),
    "joined": _ladder("joined long ago|joined earlier|joined midway|joined later|joined most recently"),
    "recency": _ladder("very recent|recent|mid-range recency|less recent|least recent"),
    "frequency": _ladder("very occasional|occasional|mid-range frequency|frequent|very frequent"),
    "tenure": _ladder("shortest tenure|shorter tenure|medium tenure|long-standing|longest-standing"),
    "price": _ladder("very cheap|cheap|mid-priced|premium|premium"),
    "weight": _ladder("very light|light|mid-weight|heavy|very heavy"),
    "mileage": Ladder(*(step.format("mileage") for step in AMOUNTS)),
    "spend": AMOUNTS,
    "income": AMOUNTS,
}

# The first concept whose words a noun holds, with none but neutral ones beside them.
_CONCEPTS = {
    "birth": word_set("birth born dob birthday birthdate geburtsjahr geburtsdatum народження рождения"),
    "joined": word_set("joined join signup registration registered enrolled enrollment hire hired"),
    "recency": word_set("recency"),
    "frequency": word_set("frequency"),
    "tenure": word_set("tenure seniority"),
    "spend": SPEND,
    "income": word_set("income salary einkommen gehalt дохід доход зарплата"),
    "price": PRICE,
    "mileage": word_set("mileage odometer driven kilometerstand пробіг пробег"),
    "year": word_set("year built baujahr año année рік год"),
    "age": word_set("age alter edad âge idade вік возраст"),
    "weight": word_set("weight gewicht вага вес"),
}
_NEUTRAL = word_set(
    "used new unit list sale selling release model manufacture of date customer client member user "
    "respondent year years value amount total annual yearly monthly estimated km miles log scaled "
    "normalized normalised standardized uah usd eur грн випуску выпуска дата рік год"
)
_TIMED = {"birth", "joined", "year"}
_TENURE = re.compile(
    r"(account|membership|relationship) (length|age)|length of (membership|service|relationship)"
    r"|(days|months|years) (on book|at company|as customer|as member|with company|of service)"
)
# What a yes says: a quality ("tasty"), a deed ("owns car") or, failing those, a thing that is had.
_QUALITY = re.compile(
    r"\w*([^aeor]y|ive|ous|ful|less|able|ible|ient|[a-z]{4}ic|ical|ed|ish|ional)|\w+ing|fast|slow|cheap|new|old|good|bad"
    r"|fresh|clean|safe|fun|modern|male|female|single|senior|online|local|loyal|urban|rural|organic|premium"
)
_THINGS_LIKE_QUALITIES = word_set(
    "housing parking heating billing streaming roaming banking training warranty family loyalty currency "
    "balcony property security policy subsidy activity"
)
_DEED = re.compile(
    r"(own|use|ask|want|like|need|smoke|drive|work|buy|pay|shop|read|accept|allow|offer)s\b(.*)"
)


_LENGTH = re.compile(
    r"\b(duration|distance|tenure|delay|wait|\w+ time)$|^(duration|distance|time) (from|to|of|on|since) "
)


def concept(words: tuple[str, ...], *, is_time: bool) -> str | None:
    """What a noun with these words measures, if that has words of its own. A "price change" is no price."""
    if _TENURE.fullmatch(" ".join(words)) and not is_time:
        return "tenure"
    for name, keys in _CONCEPTS.items():
        if not keys.isdisjoint(words) and set(words) <= keys | _NEUTRAL:
            return name if is_time == (name in _TIMED) else None
    return None


def spend_or(noun: str) -> str:
    """Managers do not say "monetary value"."""
    return "spend" if noun.lower() in ("monetary", "monetary value") else noun


def as_written(header: str) -> str:
    """For a header that makes no phrase. The marks are single, since sentences quote whole names."""
    return f"'{header}'"


def ladder_of(noun: str, *, is_count: bool) -> tuple[Ladder, str]:
    """For an amount with no concept: its ladder, and the noun that goes with it."""
    *qualifiers, last = noun.split() or [noun]
    if last == "size" and qualifiers:
        return SIZES, " ".join(qualifiers)
    if last == "length" and qualifiers:
        return LENGTHS, " ".join(qualifiers)
    if last == "area" or noun.endswith(" square feet"):
        return SIZES, noun.replace("square feet", "area")
    if _LENGTH.search(noun):
        return LENGTHS, noun
    return COUNTS if is_count else AMOUNTS, noun


def answer(noun: str, is_yes: bool) -> str:
    """A yes or a no: "tasty" and "not tasty", "has partner" and "no partner"."""
    if found := re.fullmatch(r"(?i)(?:is|are you|was) (?:an? )?(.+)", noun):
        return found[1] if is_yes else f"not {found[1]}"
    if found := re.fullmatch(r"(?i)(?:has|have|do you have) (?:an? )?(.+)", noun):
        return f"has {found[1]}" if is_yes else f"{'not' if found[1].endswith('ed') else 'no'} {found[1]}"
    if found := _DEED.fullmatch(noun):
        return noun if is_yes else f"does not {found[1]}{found[2]}"
    words = noun.split() or [noun]
    if len(words) == 1 and _QUALITY.fullmatch(noun) and noun not in _THINGS_LIKE_QUALITIES:
        return noun if is_yes else f"not {noun}"
    is_plain_noun = noun[0].islower() and noun.isascii() and len(words) <= 3 and not words[0].endswith("ed")
    if is_plain_noun and not re.match(r"(do|does|did|can|will|would|no|not|non)\b", noun):
        had = f"with {noun}" if noun.endswith(("s", "children")) else noun
        return had if is_yes else f"no {noun}"
    return f"{noun}: {'yes' if is_yes else 'no'}"
