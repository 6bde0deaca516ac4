"""The words for where a segment stands on one aspect. Each is said only where it is true."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from segmentation.core import headers, phrases
from segmentation.core.lexicon import UNITS, word_set
from segmentation.description import questions, vocabulary
from segmentation.description.aspects import APART, TRUE_OF, Aspect
from segmentation.description.themes import ALL_ITEMS
from segmentation.description.vocabulary import Ladder
from segmentation.features.encoders.ordered import OrderedVariable
from segmentation.features.variables import Variable

NEARLY_ALL = 0.9
MOST = 0.6
# Nobody has lapsed in less than a quarter of a year.
LAPSED_DAYS = 90
# A customer is new in the first fifth of the longest usual tenure.
_NEW = 0.2
_MANY = 3
_COUNTED = 50
_CODES = 8
# These take a part of the noun: a "screen size" gives "small screen".
_REWORDED = vocabulary.SIZES, vocabulary.LENGTHS
_QUESTION_CODE = re.compile(r"[A-Za-z]{1,2}\d\w*")
_MEASURES = word_set("ratio rate average mean score share index percent frequency tendency")
# Their levels need no heading: "Female", "Diesel".
_SELF_EXPLAINING = word_set("gender sex marital brand make city country fuel job occupation")
_FRAMES = {
    "often|rarely|(more|less) often": "{side} {{}}",
    "((more|less|not) )?(dis|un)?(satisfied|happy)": "{side} with {{}}",
    "((more|less|not) )?(un)?likely": "{side} to {{}}",
}


class Trait(NamedTuple):
    """`frame` has "{}" for the noun. `is_hedged` where it only compares the segment with others."""

    frame: str
    noun: str = ""
    is_hedged: bool = False
    milder: str = ""  # the frame without its "very", for when no other name has the plain word

    @property
    def text(self) -> str:
        return self.frame.replace("{}", self.noun)


class Phrasing:
    """For one set of aspects, since two that would share a natural word must both go without."""

    def __init__(self, aspects: list[Aspect]) -> None:
        in_themes = {part for aspect in aspects for part in aspect.parts}
        found = {aspect: name for aspect in aspects if (name := _concept(aspect))}
        free = {aspect: name for aspect, name in found.items() if aspect not in in_themes}
        times = Counter(_first_word(name) for name in free.values())
        self.concepts = {aspect: name for aspect, name in free.items() if times[_first_word(name)] == 1}

    def trait(self, aspect: Aspect, cluster: int) -> Trait | None:
        """None if the segment is neither high, low nor mid-range."""
        side = int(aspect.sides[cluster])
        is_statement = _has_poles(aspect) and not aspect.parts
        if not side and (is_statement or not aspect.is_middle(cluster)):
            return None
        if aspect.level is not None:
            return Trait("{}", _level(aspect)) if side > 0 and aspect.level != "other" else None
        if not aspect.variable.is_measured:
            is_true = aspect.share(cluster, aspect.values > 0.5 if side > 0 else aspect.values < 0.5) >= MOST
            return _answer(aspect, side > 0) if is_true else self.compared(aspect, side > 0)
        if side and _has_poles(aspect):
            return _opinion(aspect, cluster, side)
        if side and (usual := _usual_answer(aspect, cluster)):
            return Trait(f"{{}}: {usual}", aspect.noun)
        return self._literal(aspect, cluster, side) or self._graded(aspect, cluster, side)

    def compared(self, aspect: Aspect, is_high: bool) -> Trait:
        """Beside a segment that would otherwise have the same name."""
        if not aspect.variable.is_measured:
            what = _level(aspect) if aspect.level is not None else _answer(aspect, True).text
            about, colon, answer = what.removesuffix(": yes").rpartition(": ")
            return Trait("{}", f"{about}{colon}{'more' if is_high else 'less'} often {answer}", True)
        variable = aspect.variable
        if isinstance(variable, OrderedVariable) and _has_poles(aspect):
            return _framed(aspect, variable.side(is_high, compared=True))._replace(is_hedged=True)
        ladder, noun = self._ladder(aspect)
        step = ladder.high if is_high == _rises(aspect) else ladder.low
        if step == "recent":
            return Trait("more recent", is_hedged=True)
        return Trait(" ".join(_COMPARATIVES.get(word, word) for word in step.split()), noun, True)

    def ranked(self, aspect: Aspect, cluster: int) -> Trait:
        """Its place among all segments, which no other has: "2nd highest spend"."""
        order = np.argsort(aspect.z if _rises(aspect) else -aspect.z, kind="stable").tolist()
        below, above = order.index(cluster), len(order) - 1 - order.index(cluster)
        is_time = aspect.variable.is_year or aspect.variable.counted_from
        low, high = ("earliest", "latest") if is_time else ("lowest", "highest")
        place, end = (below, low) if below < above else (above, high)
        ladder, noun = self._ladder(aspect)
        link = "on " if "middling" in ladder.middle or not aspect.variable.is_measured else ""
        what = _level(aspect) if aspect.level is not None else aspect.noun if ladder in _REWORDED else noun
        return Trait(f"{phrases.ordinal(place + 1) + ' ' if place else ''}{end} {link}{{}}", what, True)

    def mixed(self, aspect: Aspect, cluster: int) -> Trait:
        """For a segment that is spread too widely to be high, low or mid-range: where its mean lies."""
        if abs(aspect.z[cluster]) >= APART / 2:
            is_high = bool(aspect.z[cluster] > 0)
            # "Pricier" would be read as pricier than the other segments.
            if self.concepts.get(aspect) == "price" and is_high == aspect.is_above_average(cluster):
                return Trait(f"{'above' if is_high else 'below'}-average price", is_hedged=True)
            return self.compared(aspect, is_high)
        ladder, noun = self._ladder(aspect)
        if not aspect.variable.is_measured or "middling" in ladder.middle:
            return Trait("mixed on {}", aspect.noun, True)
        return Trait(ladder.middle, noun, True)

    def _ladder(self, aspect: Aspect) -> tuple[Ladder, str]:
        if name := self.concepts.get(aspect):
            return vocabulary.LADDERS[name], vocabulary.spend_or(aspect.noun)
        if aspect.variable.is_year or aspect.variable.counted_from:
            return vocabulary.TIMES, aspect.noun
        if (
            _is_opinion(aspect)
            and aspect.variable.order
            and aspect.variable.order.poles
            and not _has_poles(aspect)
        ):
            return vocabulary.RATINGS, aspect.noun
        is_plain_topic = aspect.parts and aspect.noun == questions.topic([aspect.variable])
        if not is_plain_topic and (_is_opinion(aspect) or questions.is_worded(aspect.variable)):
            is_statement = headers.is_sentence(aspect.noun)
            return vocabulary.STATEMENTS if is_statement else vocabulary.SCORES, aspect.noun
        if (aspect.parts and aspect.noun.endswith(" items")) or _QUESTION_CODE.fullmatch(aspect.noun):
            return vocabulary.SCORES, aspect.noun
        return _amount(aspect)

    def _graded(self, aspect: Aspect, cluster: int, side: int) -> Trait:
        ladder, noun = self._ladder(aspect)
        step = side if _rises(aspect) else -side
        if side and aspect.is_extreme(cluster):
            return Trait(ladder[2 + 2 * step], noun, milder=ladder[2 + step])
        return Trait(ladder[2 + step], noun)

    def _literal(self, aspect: Aspect, cluster: int, side: int) -> Trait | None:
        """Words that make a claim of their own, beyond "more than the others"."""
        if not aspect.variable.is_quantity or aspect.variable.is_year:
            return None
        name, (ladder, noun) = self.concepts.get(aspect), self._ladder(aspect)
        # A code is neither high nor low.
        most_codes = _CODES if aspect.noun.lower() in _SELF_EXPLAINING else 2 if noun.startswith("'") else 0
        if side and aspect.is_counted and aspect.whole.values.size <= most_codes:
            code = aspect.median(cluster)
            most = "" if _nearly_all(aspect, cluster, aspect.values == code) else "typically "
            return Trait(f"{{}}: {most}{code:g}", aspect.noun)
        if name in _CLAIMS and (claim := _CLAIMS[name](aspect, cluster)):
            return claim
        if side < 0 and name not in ("recency", "age") and _nearly_all(aspect, cluster, aspect.values == 0):
            is_measure = _MEASURES & set(noun.split()) or "middling" in ladder.middle or noun.startswith("'")
            return Trait("zero {}" if is_measure else "no {}", noun)
        # One child may be more than most have, but it is not many.
        if side > 0 and ladder is vocabulary.COUNTS and aspect.is_counted and aspect.median(cluster) < _MANY:
            is_rare = aspect.whole.quantile(0.25) == 0 and _nearly_all(aspect, cluster, aspect.values > 0)
            return Trait("with {}" if is_rare else "more {}", noun)
        return None


def towards(variable: Variable, is_high: bool) -> str:
    """For an arrow along its values: "more teens at home", "earlier signup date"."""
    if variable.order and variable.order.poles:
        return f"{variable.order.poles[is_high]}: {variable.spoken}"
    if variable.levels == ("no", "yes"):
        return vocabulary.answer(variable.spoken, is_high)
    if not variable.is_measured:
        return variable.spoken
    ways, header = ("lower", "higher"), headers.read(variable.alias or variable.name)
    if variable.is_year or variable.counted_from:
        ways = ("later", "earlier") if variable.counted_from else ("earlier", "later")
    elif vocabulary.concept(header.words, is_time=False) == "recency":
        # It counts days, so "higher recency" would point the wrong way.
        return "less recent" if is_high else "more recent"
    elif header.is_count:
        ways = "fewer", "more"
    return f"{ways[is_high]} {vocabulary.spend_or(variable.spoken.removeprefix('number of '))}"


def _amount(aspect: Aspect) -> tuple[Ladder, str]:
    """The ladder and noun of a number that has no words of its own."""
    variable, header = aspect.variable, headers.read(aspect.noun)
    is_count = all(
        headers.read(part.variable.alias or part.variable.name).is_count for part in aspect.parts or (aspect,)
    )
    is_plural = header.is_understood and headers.is_plural(aspect.noun, any_noun=True)
    # Small whole numbers of "gifts" or "wins" are counts, unless they are of money.
    if is_plural and not (header.is_amount or variable.unit or aspect.noun in UNITS) and aspect.is_counted:
        is_count |= aspect.whole.median <= _COUNTED
    ladder, noun = vocabulary.ladder_of(aspect.noun, is_count=is_count)
    is_phrase = variable.alias or not header.is_english or not variable.is_measured or header.is_amount
    if ladder is vocabulary.AMOUNTS and not is_phrase and header.is_understood:
        return ladder, vocabulary.as_written(aspect.noun if aspect.parts else variable.name)
    return ladder, noun


def _nearly_all(aspect: Aspect, cluster: int, holds: np.ndarray) -> bool:
    return aspect.share(cluster, holds) >= NEARLY_ALL


def _of_price(aspect: Aspect, cluster: int) -> Trait | None:
    """Nothing is premium beside a dearer segment."""
    return Trait("upper-mid price") if aspect.sides[cluster] > 0 and aspect.is_outdone(cluster) else None


def _of_tenure(aspect: Aspect, cluster: int) -> Trait | None:
    if aspect.sides[cluster] < 0 and _nearly_all(
        aspect, cluster, aspect.values <= _NEW * aspect.whole.quantile(0.95)
    ):
        return Trait("brand new", milder="new") if aspect.is_extreme(cluster) else Trait("new")
    return None


def _of_recency(aspect: Aspect, cluster: int) -> Trait | None:
    if aspect.variable.unit != "days":
        return None
    if aspect.sides[cluster] > 0 and _nearly_all(aspect, cluster, aspect.values >= LAPSED_DAYS):
        return Trait("long lapsed", milder="lapsed") if aspect.is_extreme(cluster) else Trait("lapsed")
    # In a file of several years, even the most recent may have been away for long.
    if aspect.sides[cluster] < 0 and aspect.median(cluster) >= LAPSED_DAYS:
        return Trait("more recent", is_hedged=True)
    return None


def _of_frequency(aspect: Aspect, cluster: int) -> Trait | None:
    if not aspect.is_counted:
        return None
    once = aspect.share(cluster, aspect.values == 1)
    if once >= TRUE_OF:
        return Trait("one-time" if once >= NEARLY_ALL else "mostly one-time")
    is_repeat = aspect.median(cluster) < _MANY and aspect.share(cluster, aspect.values > 1) >= MOST
    return Trait("repeat") if is_repeat and aspect.whole.median < 2 else None


_CLAIMS = {"price": _of_price, "tenure": _of_tenure, "recency": _of_recency, "frequency": _of_frequency}


_COMPARATIVES = {
    "high": "higher",
    "low": "lower",
    "many": "more",
    "few": "fewer",
    "long": "longer",
    "short": "shorter",
    "large": "larger",
    "small": "smaller",
    "cheap": "cheaper",
    "premium": "pricier",
    "heavy": "heavier",
    "light": "lighter",
    "frequent": "more frequent",
    "occasional": "less frequent",
    "long-standing": "longer tenure",
}


def _first_word(concept: str) -> str:
    """The same for concepts that share a word, as a birth year, a model year and an age share "older"."""
    return "older" if "older" in vocabulary.LADDERS[concept] else concept


def _concept(aspect: Aspect) -> str | None:
    variable = aspect.variable
    if not variable.is_measured or _is_opinion(aspect):
        return None
    is_time = variable.is_year or bool(variable.counted_from)
    return vocabulary.concept(headers.read(aspect.noun).words, is_time=is_time)


def _is_opinion(aspect: Aspect) -> bool:
    """Bands of age or income are ordered answers too, but they are amounts."""
    return aspect.variable.order is not None and not aspect.variable.order.is_amount


def _has_poles(aspect: Aspect) -> bool:
    """Whether the answers have words that say something alone, as "agrees" does and "quite well" does not."""
    order = aspect.variable.order
    return bool(
        order and order.poles and not order.is_amount and {"well", "good", "better"}.isdisjoint(order.poles)
    )


def _rises(aspect: Aspect) -> bool:
    """False where high values are the low end of the words: days before a date, or codes that run down."""
    variable = aspect.variable
    return variable.order.rises if variable.order else not variable.counted_from


def _level(aspect: Aspect) -> str:
    level = str(aspect.level)
    is_word = (
        level.replace(" ", "").isalpha() and len(level) > 2 and level.lower() not in ("other", "unknown")
    )
    return (
        level
        if is_word and _SELF_EXPLAINING & set(aspect.noun.lower().split())
        else f"{aspect.noun}: {level}"
    )


def _answer(aspect: Aspect, is_yes: bool) -> Trait:
    if aspect.parts:
        return Trait(f"mostly {'yes' if is_yes else 'no'} on {{}}", aspect.noun)
    if option := getattr(aspect.variable, "option", ""):
        asked = aspect.variable.spoken.removesuffix(option)
        lead = asked if asked != aspect.variable.spoken and len(asked) <= 20 else ""
        return Trait("{}", f"{lead}{'' if is_yes else 'not '}{option}")
    return Trait("{}", vocabulary.answer(aspect.noun, is_yes))


def _usual_answer(aspect: Aspect, cluster: int) -> str | None:
    """The median's own words, where "high" could mean either a high code or the top of the scale."""
    variable = aspect.variable
    if not (variable.levels or variable.order) or np.isnan(median := aspect.median(cluster)):
        return None
    if variable.levels:
        return variable.levels[round(median)]
    if not isinstance(variable, OrderedVariable) or not _is_opinion(aspect) or variable.order.poles:
        return None
    said = questions.answer_at(variable, median) or ""
    is_worded = said.replace(" ", "").isalpha()
    return said.lower() if is_worded and not variable.is_centred else None


def _opinion(aspect: Aspect, cluster: int, side: int) -> Trait:
    variable = aspect.variable
    assert isinstance(variable, OrderedVariable)
    is_taken = aspect.share(cluster, variable.takes_side(aspect.values, side > 0)) >= MOST
    found = _framed(aspect, variable.side(side > 0, compared=not is_taken))
    return found._replace(is_hedged=not is_taken)


def _framed(aspect: Aspect, side: str) -> Trait:
    """With the answer where speech puts it: "agrees: ...", "satisfied with ...", "often ..."."""
    asked = questions.topic([aspect.variable])
    if aspect.parts and aspect.noun in (asked, ALL_ITEMS):
        return Trait(f"{side} overall")
    if aspect.parts:
        return Trait(f"{side} {'with' if 'agrees' in side else 'on'} {{}}", aspect.noun)
    if "agrees" in side:
        # What is left of a long question may be only its subject: "delivery".
        is_subject = "?" in aspect.variable.spoken and aspect.noun.count(" ") < 2
        return Trait(f"{side}{' on' if is_subject else ':'} {{}}", aspect.noun)
    is_cut = aspect.noun.lower() not in (
        aspect.variable.spoken.lower(),
        aspect.variable.spoken.lower().rstrip("?"),
    )
    frames = (frame for sides, frame in _FRAMES.items() if re.fullmatch(sides, side) and asked and is_cut)
    return Trait(next(frames, "{{}}: {side}").format(side=side), aspect.noun)
