"""The words for where a segment stands on one axis. Each is said only where it is true."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from segmentation.core import headers, phrases
from segmentation.description import questions, vocabulary
from segmentation.description.axes import APART, TRUE_OF, Axis
from segmentation.description.themes import ALL_ITEMS
from segmentation.description.vocabulary import Ladder
from segmentation.features.encoders.ordered import OrderedVariable

NEARLY_ALL = 0.9
MOST = 0.6
# Nobody has lapsed in less than a quarter of a year.
LAPSED_DAYS = 90
# A customer is new in the first fifth of the longest usual tenure.
_NEW = 0.2
_MANY = 3
_MEASURES = {
    "ratio",
    "rate",
    "average",
    "mean",
    "score",
    "share",
    "index",
    "percent",
    "frequency",
    "tendency",
}
# Their levels need no heading: "Female", "Diesel".
_SELF_EXPLAINING = {
    "gender",
    "sex",
    "marital",
    "brand",
    "make",
    "city",
    "country",
    "fuel",
    "job",
    "occupation",
}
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


class Wording:
    """For one set of axes, since two that would share a natural word must both go without."""

    def __init__(self, axes: list[Axis]) -> None:
        in_themes = {part for axis in axes for part in axis.parts}
        found = {axis: name for axis in axes if (name := _concept(axis))}
        free = {axis: name for axis, name in found.items() if axis not in in_themes}
        times = Counter(_first_word(name) for name in free.values())
        self.concepts = {axis: name for axis, name in free.items() if times[_first_word(name)] == 1}

    def trait(self, axis: Axis, cluster: int) -> Trait | None:
        """None if the segment is neither high, low nor mid-range."""
        side = int(axis.sides[cluster])
        is_statement = _has_poles(axis) and not axis.parts
        if not side and (is_statement or not axis.is_middle(cluster)):
            return None
        if axis.level is not None:
            return Trait("{}", _level(axis)) if side > 0 and axis.level != "other" else None
        if not axis.variable.is_measured:
            is_true = axis.share(cluster, axis.values > 0.5 if side > 0 else axis.values < 0.5) >= MOST
            return _answer(axis, side > 0) if is_true else self.compared(axis, side > 0)
        if side and _has_poles(axis):
            return _opinion(axis, cluster, side)
        return self._literal(axis, cluster, side) or self._graded(axis, cluster, side)

    def compared(self, axis: Axis, is_high: bool) -> Trait:
        """Beside a segment that would otherwise have the same name."""
        if not axis.variable.is_measured:
            what = _level(axis) if axis.level is not None else _answer(axis, True).text
            return Trait(f"{'more' if is_high else 'less'} often {{}}", what.removesuffix(": yes"), True)
        if _has_poles(axis) and isinstance(axis.variable, OrderedVariable):
            return _framed(axis, axis.variable.side(is_high, compared=True))._replace(is_hedged=True)
        ladder, noun = self._ladder(axis)
        step = ladder.high if is_high == _rises(axis) else ladder.low
        word, _, rest = step.partition(" ")
        return Trait(f"{_COMPARATIVES.get(word, word)} {rest}".strip(), noun, True)

    def ranked(self, axis: Axis, cluster: int) -> Trait:
        """Its place among all segments, which no other has: "2nd highest spend"."""
        order = np.argsort(axis.z if _rises(axis) else -axis.z, kind="stable").tolist()
        below, above = order.index(cluster), len(order) - 1 - order.index(cluster)
        is_time = axis.variable.is_year or axis.variable.counted_from
        low, high = ("earliest", "latest") if is_time else ("lowest", "highest")
        place, end = (below, low) if below < above else (above, high)
        link = "on " if self._ladder(axis)[0] is vocabulary.SCORES or not axis.variable.is_measured else ""
        what = _level(axis) if axis.level is not None else vocabulary.spend_or(axis.noun)
        return Trait(f"{phrases.ordinal(place + 1) + ' ' if place else ''}{end} {link}{{}}", what, True)

    def mixed(self, axis: Axis, cluster: int) -> Trait:
        """For a segment that is spread too widely to be high, low or mid-range: where its mean lies."""
        if abs(axis.z[cluster]) >= APART / 2:
            return self.compared(axis, bool(axis.z[cluster] > 0))
        if not axis.variable.is_measured or self._ladder(axis)[0] is vocabulary.SCORES:
            return Trait("mixed on {}", axis.noun, True)
        ladder, noun = self._ladder(axis)
        return Trait(ladder.middle, noun, True)

    def _ladder(self, axis: Axis) -> tuple[Ladder, str]:
        if name := self.concepts.get(axis):
            return vocabulary.LADDERS[name], vocabulary.spend_or(axis.noun)
        if axis.variable.is_year or axis.variable.counted_from:
            return vocabulary.TIMES, axis.noun
        is_plain_topic = axis.parts and axis.noun == questions.topic([axis.variable])
        if not is_plain_topic and (_is_opinion(axis) or questions.is_worded(axis.variable)):
            return vocabulary.SCORES, axis.noun
        if (axis.parts and axis.noun.endswith(" items")) or re.fullmatch(r"[A-Za-z]{1,2}\d\w*", axis.noun):
            return vocabulary.SCORES, axis.noun
        names = (part.variable.alias or part.variable.name for part in axis.parts or (axis,))
        return vocabulary.ladder_of(axis.noun, is_count=all(headers.read(name).is_count for name in names))

    def _graded(self, axis: Axis, cluster: int, side: int) -> Trait:
        ladder, noun = self._ladder(axis)
        step = side if _rises(axis) else -side
        if side and axis.is_extreme(cluster):
            return Trait(ladder[2 + 2 * step], noun, milder=ladder[2 + step])
        return Trait(ladder[2 + step], noun)

    def _literal(self, axis: Axis, cluster: int, side: int) -> Trait | None:
        """Words that make a claim of their own, beyond "more than the others"."""
        if not axis.variable.is_quantity or axis.variable.is_year:
            return None
        name, (ladder, noun) = self.concepts.get(axis), self._ladder(axis)
        if side and noun.lower() in _SELF_EXPLAINING and axis.whole.values.size == 2:
            return Trait(f"{{}}: {axis.median(cluster):g}", noun)
        if name in _CLAIMS and (claim := _CLAIMS[name](axis, cluster)):
            return claim
        if side < 0 and name not in ("recency", "age") and _nearly_all(axis, cluster, axis.values == 0):
            is_measure = not _MEASURES.isdisjoint(noun.split()) or ladder is vocabulary.SCORES
            return Trait("zero {}" if is_measure else "no {}", noun)
        # One child may be more than most have, but it is not many.
        if side > 0 and ladder is vocabulary.COUNTS and axis.is_counted and axis.median(cluster) < _MANY:
            is_rare = axis.whole.quantile(0.25) == 0 and _nearly_all(axis, cluster, axis.values > 0)
            return Trait("with {}" if is_rare else "more {}", noun)
        return None


def _nearly_all(axis: Axis, cluster: int, holds: np.ndarray) -> bool:
    return axis.share(cluster, holds) >= NEARLY_ALL


def _of_price(axis: Axis, cluster: int) -> Trait | None:
    """Nothing is premium beside a dearer segment."""
    return Trait("upper-mid price") if axis.sides[cluster] > 0 and axis.is_outdone(cluster) else None


def _of_tenure(axis: Axis, cluster: int) -> Trait | None:
    if axis.sides[cluster] < 0 and _nearly_all(
        axis, cluster, axis.values <= _NEW * axis.whole.quantile(0.95)
    ):
        return Trait("brand new", milder="new") if axis.is_extreme(cluster) else Trait("new")
    return None


def _of_recency(axis: Axis, cluster: int) -> Trait | None:
    if axis.variable.unit != "days":
        return None
    if axis.sides[cluster] > 0 and _nearly_all(axis, cluster, axis.values >= LAPSED_DAYS):
        return Trait("long lapsed", milder="lapsed") if axis.is_extreme(cluster) else Trait("lapsed")
    # In a file of several years, the middle may have been away for long.
    if axis.sides[cluster] <= 0 and axis.median(cluster) >= LAPSED_DAYS:
        return Trait("more recent" if axis.sides[cluster] else "mid-range recency", is_hedged=True)
    return None


def _of_frequency(axis: Axis, cluster: int) -> Trait | None:
    if not axis.is_counted:
        return None
    once = axis.share(cluster, axis.values == 1)
    if once >= TRUE_OF:
        return Trait("one-time" if once >= NEARLY_ALL else "mostly one-time")
    is_repeat = axis.median(cluster) < _MANY and axis.share(cluster, axis.values > 1) >= MOST
    return Trait("repeat") if is_repeat and axis.whole.median < 2 else None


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
    "recent": "more recent",
    "frequent": "more frequent",
    "occasional": "less frequent",
    "long-standing": "longer tenure",
}


def _first_word(concept: str) -> str:
    """The same for concepts that share a word, as a birth year, a model year and an age share "older"."""
    return "older" if "older" in vocabulary.LADDERS[concept] else concept


def _concept(axis: Axis) -> str | None:
    variable = axis.variable
    if not variable.is_measured or _is_opinion(axis):
        return None
    is_time = variable.is_year or bool(variable.counted_from)
    return vocabulary.concept(headers.read(axis.noun).words, is_time=is_time)


def _is_opinion(axis: Axis) -> bool:
    """Bands of age or income are ordered answers too, but they are amounts."""
    return axis.variable.order is not None and not axis.variable.order.is_amount


def _has_poles(axis: Axis) -> bool:
    """Whether the answers have words that say something alone, as "agrees" does and "quite well" does not."""
    order = axis.variable.order
    return bool(
        order and order.poles and not order.is_amount and {"well", "good", "better"}.isdisjoint(order.poles)
    )


def _rises(axis: Axis) -> bool:
    """False where high values are the low end of the words: days before a date, or codes that run down."""
    variable = axis.variable
    return variable.order.rises if variable.order else not variable.counted_from


def _level(axis: Axis) -> str:
    level = str(axis.level)
    is_word = (
        level.replace(" ", "").isalpha() and len(level) > 2 and level.lower() not in ("other", "unknown")
    )
    return level if is_word and _SELF_EXPLAINING & set(axis.noun.lower().split()) else f"{axis.noun}: {level}"


def _answer(axis: Axis, is_yes: bool) -> Trait:
    if axis.parts:
        return Trait(f"mostly {'yes' if is_yes else 'no'} on {{}}", axis.noun)
    if option := getattr(axis.variable, "option", ""):
        asked = axis.variable.spoken.removesuffix(option)
        lead = asked if asked != axis.variable.spoken and len(asked) <= 20 else ""
        return Trait("{}", f"{lead}{'' if is_yes else 'not '}{option}")
    return Trait("{}", vocabulary.answer(axis.noun, is_yes))


def _opinion(axis: Axis, cluster: int, side: int) -> Trait:
    variable = axis.variable
    assert isinstance(variable, OrderedVariable)
    is_taken = axis.share(cluster, variable.takes_side(axis.values, side > 0)) >= MOST
    found = _framed(axis, variable.side(side > 0, compared=not is_taken))
    return found._replace(is_hedged=not is_taken)


def _framed(axis: Axis, side: str) -> Trait:
    """With the answer where speech puts it: "agrees: ...", "satisfied with ...", "often ..."."""
    asked = questions.topic([axis.variable])
    if axis.parts and axis.noun in (asked, ALL_ITEMS):
        return Trait(f"{side} overall")
    if axis.parts:
        return Trait(f"{side} {'with' if 'agrees' in side else 'on'} {{}}", axis.noun)
    if "agrees" in side:
        return Trait(f"{side}: {{}}", axis.noun)
    is_cut = axis.noun.lower() not in (axis.variable.spoken.lower(), axis.variable.spoken.lower().rstrip("?"))
    frames = (frame for sides, frame in _FRAMES.items() if re.fullmatch(sides, side) and asked and is_cut)
    return Trait(next(frames, "{{}}: {side}").format(side=side), axis.noun)
