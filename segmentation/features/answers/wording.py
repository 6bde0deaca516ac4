"""The order that answers have by their words alone: degrees of one quality, or steps of a usual ladder."""

import re
from collections.abc import Collection
from typing import NamedTuple

from segmentation.features.answers.languages import ENGLISH, in_english
from segmentation.tables.unanswered import plain

Poles = tuple[str, str]

_MIDDLE = re.compile(
    r"neutral.*|neither.*|undecided|unsure|not sure|uncertain|indifferent|mixed|maybe|possibly"
    r"|(might|may) or (might|may) not.*|(about )?the same|no (change|difference)|average|ok(ay)?|so so"
    r"|in between|moderate|medium"
)
# Weakest first. The bare word, as in "Agree", has the place of the empty pattern.
_DEGREES = (
    "slightly|(only |just )?(a )?little|a bit|mildly",
    "somewhat|some|partly|partially|tend to|rather|probably",
    "moderately|fairly|a moderate amount|a fair amount|reasonably",
    "quite a (bit|lot)|quite|mostly|pretty|generally",
    "",
    "(very )?much|very|strongly|a lot|highly|really",
    "extremely|completely|totally|definitely|entirely|absolutely|exactly|fully|very strongly|a great deal",
)
_PLAIN = _DEGREES.index("") + 1
_ANY_DEGREE = "|".join(reversed([degree for degree in _DEGREES if degree]))
_GRADED = re.compile(rf"(?:({_ANY_DEGREE})(?: |$))?(?P<head>.*?)(?: (?P<after>{_ANY_DEGREE}))?")
_REWORDED = {
    "describes? me(?P<how>.*?)( well)?$": r"\g<how> like_me",
    "like me": "like_me",
    "hardly|barely|to a very (small|little) (extent|degree)": "not very",
    "to a (small|little|limited) (extent|degree)": "slightly",
    "to some (extent|degree)": "somewhat",
    "to a moderate (extent|degree)": "moderately",
    "to a (great|large) (extent|degree)": "much",
    "to a very (great|large) (extent|degree)": "extremely",
    "do(es)? ?n'?t|do(es)? not|won't|wouldn't|no(?= import)": "not",
    "(low|very little)(?= [a-z])": "not very",
    "importance": "important",
    "(absolutely )?(essential|crucial|critical|vital)$": "extremely important",
    "i'm|i|am|it|is|would|will|of|the|them|this|me": "",
}
_OPPOSITES = {"bad": "good", "poor": "good", "difficult": "easy", "hard": "easy", "oppose": "support"}
_OPPOSITES |= {"false": "true", "negative": "positive", "worse": "better", "low": "high", "less": "more"}
_OPPOSITES |= {"no": "yes", "favor": "support", "favour": "support"}
_SAME_SIDE = {"favor", "favour"}
_VERBS = {"agree": "disagrees", "like": "dislikes", "approve": "disapproves", "support": "opposes"}
_VERBS |= {"trust": "distrusts"}
_KNOWN = {"agree", "satisfied", "important", "likely"}
# One step a pattern. The marked ones are the five that a questionnaire most often offers.
_LADDERS = {
    ("rarely", "often"): (
        "*never|not at all",
        "(almost|nearly) never|hardly ever|very (rarely|seldom)|rarely never",
        "*rarely|seldom|infrequently|not (very |so |too )?often",
        "occasionally|once in a while|sporadic(ally)?|now and then|several days",
        "*sometimes|some of the time",
        "(about )?half (of )?the time",
        "*often|frequently|regularly|(quite|fairly) often|more than half the days",
        "very (often|frequently)|usually|most of the time",
        "(almost|nearly) (always|every day)",
        "*always|all (of )?the time|every time",
    ),
    ("poor", "good"): (
        "terrible|awful|very (poor|bad)",
        "poor|bad",
        "below average",
        "(only )?fair|average|ok(ay)?|satisfactory|acceptable|neutral",
        "above average",
        "good",
        "very good|great",
        "excellent",
        "outstanding",
    ),
}


class Scale(NamedTuple):
    """Each answer's step from the low end, with the steps that nobody chose; and words for the two ends."""

    steps: dict[str, int]
    poles: Poles | None = None


class _Degree(NamedTuple):
    head: str
    strength: int  # below 0 where the head is denied
    is_denied: bool


def scale_of(answers: Collection[str]) -> Scale | None:
    """None unless every answer has a step, and no two that are worded differently share one."""
    return _in_english(answers) or _translated(answers)


def is_graded(answer: str) -> bool:
    """Whether it could be an end of a scale."""
    found = (_degree(words) for words in (plain(answer), in_english(plain(answer))))
    return any(d.strength != _PLAIN or _positive(d.head, ())[0] in _KNOWN for d in found)


def is_middle(answer: str) -> bool:
    return any(map(_MIDDLE.fullmatch, (plain(answer), in_english(plain(answer)))))


def _translated(answers: Collection[str]) -> Scale | None:
    english = {answer: in_english(plain(answer)) for answer in answers}
    meanings = set(english.values())
    if len(meanings) < len(set(map(plain, answers))) or (scale := _in_english(meanings)) is None:
        return None
    unchosen = {answer: step for answer, step in scale.steps.items() if answer not in meanings}
    has_poles = scale.poles and scale.poles[1].removesuffix("s") in ENGLISH
    steps = {answer: scale.steps[meaning] for answer, meaning in english.items()}
    return Scale(steps | unchosen, scale.poles if has_poles else None)


def _in_english(answers: Collection[str]) -> Scale | None:
    if len(wordings := {plain(answer): answer for answer in sorted(answers)}) < 2:
        return None
    found = _on_a_ladder(wordings) or _by_degree(wordings)
    if found is None:
        return None
    ranks, poles = found
    steps = {rank: step for step, rank in enumerate(sorted(ranks.values()), 1)}
    if len(steps) < len(ranks):
        return None
    unchosen = {answer: steps[rank] for answer, rank in ranks.items() if plain(answer) not in wordings}
    return Scale({answer: steps[ranks[wordings[plain(answer)]]] for answer in answers} | unchosen, poles)


def _on_a_ladder(wordings: dict[str, str]) -> tuple[dict[str, int], Poles] | None:
    for poles, ladder in _LADDERS.items():
        ranks = {
            answer: rank
            for words, answer in wordings.items()
            for rank, step in enumerate(ladder)
            if re.fullmatch(step.lstrip("*"), words)
        }
        if len(ranks) == len(wordings) > 2:
            usual = {rank: step[1:].split("|")[0] for rank, step in enumerate(ladder) if step[0] == "*"}
            # Three of the five are a scale of their own.
            if len(ranks) == 4 and set(ranks.values()) < usual.keys():
                ranks |= {usual[rank].capitalize(): rank for rank in usual.keys() - set(ranks.values())}
            return ranks, poles
    return None


def _degree(words: str) -> _Degree:
    for written, meant in _REWORDED.items():
        words = " ".join(re.sub(rf"\b({written})\b", meant, words).split())
    is_denied = bool(re.search(r"\b(not|none|nothing)\b|at all", words))
    rest = " ".join(re.sub(r"\b(not|none|nothing|at all)\b", " ", words).split())
    # "Not very" is the mildest denial, and "definitely not" the strongest.
    if mild := re.fullmatch(r"not (?:very much|very|too|so|that|much|really)\b ?(.*)", words):
        return _Degree(mild[1], -1, True)
    graded = _GRADED.fullmatch(rest)
    assert graded
    degree = graded[1] or graded["after"] or ""
    strength = next(at for at, step in enumerate(_DEGREES, 1) if re.fullmatch(step, degree))
    if "at all" in words:
        strength = len(_DEGREES)
    return _Degree(graded["head"], -strength if is_denied else strength, is_denied)


def _positive(head: str, heads: Collection[str]) -> tuple[str, int]:
    """The quality, and -1 for a word that is its opposite."""
    if head in _OPPOSITES:
        return _OPPOSITES[head], 1 if head in _SAME_SIDE else -1
    stem = re.sub(r"^(dis|des|un|in|im|ir)", "", head)
    return (stem, -1) if stem != head and (stem in heads or stem in _KNOWN) else (head, 1)


def _by_degree(wordings: dict[str, str]) -> tuple[dict[str, int], Poles | None] | None:
    """ "Very satisfied" to "Very dissatisfied", or "Extremely well" to "Not well at all"."""
    middle = {answer: 0 for words, answer in wordings.items() if _MIDDLE.fullmatch(words)}
    degrees = {answer: _degree(words) for words, answer in wordings.items() if answer not in middle}
    heads = {degree.head for degree in degrees.values()} - {""}
    sides = {head: _positive(head, heads) for head in heads}
    qualities = {quality for quality, _ in sides.values()}
    if len(qualities) > 1 or not degrees:
        return None
    quality = min(qualities, default="")
    is_graded = bool(middle) or any(abs(degree.strength) != _PLAIN for degree in degrees.values())
    # "Active" and "Not active" are two kinds, and "Yes", "No" and "Maybe" three.
    if quality not in _KNOWN and not (is_graded and len(wordings) > 2):
        return None
    # The "None of these" that ends a list of brands denies no quality.
    if _Degree("", -_PLAIN, True) in degrees.values() and _Degree(quality, _PLAIN, False) in degrees.values():
        return None
    if quality == "yes" and all(abs(degree.strength) == _PLAIN for degree in degrees.values()):
        return None
    ranks = {a: degree.strength * sides.get(degree.head, ("", 1))[1] for a, degree in degrees.items()}
    opposite = min((head for head in heads if sides[head][1] < 0), default="")
    if opposite and (middle or quality in _KNOWN) and not any(d.is_denied for d in degrees.values()):
        ranks = _mirrored(ranks, min(heads - {opposite}, default=quality), opposite)
    if middle and not opposite and len(ranks) % 2 == 0:
        # On a scale that only rises, "Neutral" is the middle step, whatever stands beside it.
        below, above = sorted(ranks.values())[len(ranks) // 2 - 1 :][:2]
        ranks = {answer: 2 * rank - below - above for answer, rank in ranks.items()}
    if quality in _VERBS:
        return ranks | middle, (_VERBS[quality], f"{quality}s")
    if any(re.search("definitely|probably", words) for words in wordings) and quality != "true":
        return ranks | middle, ("unlikely", "likely")
    has_poles = quality not in ("", "high", "more") and " " not in quality
    quality = quality.replace("_", " ")
    return ranks | middle, (opposite or f"not {quality}", quality) if has_poles else None


def _mirrored(ranks: dict[str, int], word: str, opposite: str) -> dict[str, int]:
    """Where there is a "Strongly agree", "Strongly disagree" was offered too."""
    above, below = ({abs(rank) for rank in ranks.values() if rank * side > 0} for side in (1, -1))
    if not (above <= below or below <= above) or (len(above ^ below) > 1 and above and below):
        return ranks
    others = {}
    for answer, rank in ranks.items():
        if -rank not in ranks.values():
            old, new = (word, opposite) if rank > 0 else (opposite, word)
            others[re.sub(rf"\b{old}\b", new, plain(answer)).capitalize()] = -rank
    return ranks | others
