"""Questions and statements, cut down to the words that tell them apart."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from segmentation.core import headers, phrases
from segmentation.features.variables import Variable

SHORT = 30
LONGEST = 48
# To cut off less than this would save nothing worth the loss.
_SLACK = 8
_OPENING = 4

_NUMBER = re.compile(r"^(?:[A-Za-z]{1,2}\d+[a-z]?(?:[._]\d+)*[.:)]?|\d+[.)])[\s-]+(?=\D\S* \S)")
_FRAME = re.compile(
    r"(?i)(?:overall,? |in general,? |on a scale [^,]*, )?(?:"
    r"how (?:happy|satisfied|pleased) (?:are|were) you (?:with|about)"
    r"|how (?:often|frequently) (?:do|did) you|how likely (?:are you|is it that you would)(?: to)?"
    r"|how important (?:to you )?(?:is|are|was|were)(?: it)?|how (?:would|do|did) you rate|(?:please )?rate"
    r"|(?:how (?:much|strongly|far)|to what extent) do you agree(?: or disagree)? (?:that|with)"
    r"|what (?:is|was) your) (?P<rest>.+?)(?: (?:to|for) you)?"
)
_GRID = re.compile(r"(?i)[?:]| [-–] |(^|, )(how|what|which|to what|please|do you) ")
_FILLER = re.compile(r"(?i)\b(?:the|our|your|an?) (?=\S)")
_CLAUSE = re.compile(r",? (?:because|due to|so that|when|whenever|which|in order to|such as) | \(")
_TOPICS = {
    "satisfaction": r"happy|satisf|pleased",
    "importance": r"importan",
    "likelihood": r"likely",
    "frequency": r"how often|how frequently",
    "ratings": r"\brate\b",
}


def is_worded(variable: Variable) -> bool:
    """Whether its name is a question or a statement, and not a noun."""
    poles = variable.order.poles if variable.order else None
    return headers.is_sentence(variable.spoken) or bool(poles and "agrees" in poles)


def said(variable: Variable, *, among: Iterable[Variable] = ()) -> str:
    """For a sentence: a question is in quotation marks, and a long one loses what those `among` share."""
    if not is_worded(variable):
        return variable.spoken
    text = variable.alias or variable.name
    if len(text) > 2 * LONGEST:
        text = nouns({v.name: v for v in (*among, variable)}.values())[variable.name]
    return f'"{text}"'


def answer_at(variable: Variable, score: float) -> str | None:
    """The words of the ordered answer nearest to a score, without its number; None for bare codes."""
    if not (order := variable.order) or order.is_bare or math.isnan(score):
        return None
    label = min(zip(order.labels, order.scores, strict=True), key=lambda pair: abs(pair[1] - score))[0]
    return label if order.is_amount else re.sub(r"^\W*\d+[\s.):=-]+(?=\D)", "", label)


def nouns(variables: Iterable[Variable]) -> dict[str, str]:
    """What to call each of these in a segment's name. No two are called the same."""
    variables = list(variables)
    whole = {v.name: v.alias or v.name for v in variables}
    worded = {
        v.name: _NUMBER.sub("", whole[v.name]).rstrip("?. ") or v.name for v in variables if is_worded(v)
    }
    found = {v.name: _noun(v) for v in variables}
    found = {name: _without_total(noun, found.values()) for name, noun in found.items()}
    found |= {name: _shortened(text, list(worded.values())) for name, text in worded.items()}
    for longer in (worded | {v.name: v.spoken for v in variables if v.name not in worded}, whole):
        times = Counter(found.values())
        found = {name: noun if times[noun] == 1 else longer[name] for name, noun in found.items()}
    return found


def openings(variables: Iterable[Variable]) -> dict[str, str]:
    """The words with which several statements begin, for each of those: they tend to say one thing."""
    alike: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for variable in variables:
        if is_worded(variable) and variable.order and "agrees" in (variable.order.poles or ()):
            words = variable.spoken.split()
            alike.setdefault(tuple(words[:_OPENING]), {})[variable.name] = words
    return {
        name: " ".join(phrases.shared_start(group.values()))
        for group in alike.values()
        if len(group) > 1 and not _GRID.search(" ".join(phrases.shared_start(group.values())) + " ")
        for name in group
    }


def topic(variables: Sequence[Variable]) -> str | None:
    """What all these questions ask about: "satisfaction"."""
    texts = [variable.spoken.lower() for variable in variables]
    return next((noun for noun, sign in _TOPICS.items() if all(re.search(sign, t) for t in texts)), None)


def _noun(variable: Variable) -> str:
    return _lowered(variable.alias) or headers.read(variable.name).noun


def _without_total(noun: str, others: Iterable[str]) -> str:
    """ "Total charges" needs its first word beside "monthly charges"; "total day minutes" does not."""
    rest = noun.removeprefix("total ")
    return noun if rest == noun or any(other != noun and other.endswith(rest) for other in others) else rest


def _shortened(text: str, siblings: list[str]) -> str:
    if framed := _FRAME.fullmatch(text):
        short = _FILLER.sub("", framed["rest"]) if "agree" not in text else framed["rest"]
    else:
        short = text
    if len(short) > SHORT and (own := own_words(text, siblings)) and len(own) < len(short):
        short = own
    if len(short) > LONGEST and (clause := _CLAUSE.search(short, SHORT // 2)):
        short = f"{short[: clause.start()]}…"
    if len(short) > LONGEST + _SLACK:
        short = f"{short[:LONGEST].rsplit(' ', 1)[0]}…"
    return _lowered(short)


def own_words(text: str, siblings: list[str]) -> str | None:
    """Without the stem of its grid. A statement keeps its opening, if it can: "I would never" matters."""
    if row := re.fullmatch(r".+\[(.+)\]", text):
        return row[1]
    words, is_statement = text.split(), not _GRID.search(text)
    if is_statement and len(text) <= LONGEST + _SLACK:
        return None
    start, end = (_shared(words[::step], [s.split()[::step] for s in siblings]) for step in (1, -1))
    if start + end >= len(words) or not start + end:
        return None
    own = " ".join(words[start : len(words) - end]).strip(" -–:")
    if is_statement:
        return f"{'…' if start else ''}{own}{'…' if end else ''}"
    return re.sub(r"(?i)^(the|our|your) ", "", own) or None


def _shared(words: list[str], siblings: list[list[str]]) -> int:
    """How many of its first words it has in common with the others that begin alike."""
    alike = [other for other in siblings if other[:3] == words[:3]]
    shared = phrases.shared_start(alike) if len(alike) > 1 else []
    # The rows of a grid may begin alike too, and those words are their own.
    marks = [at for at, word in enumerate(shared, 1) if word[-1] in "?:–" or word == "-"]
    return marks[-1] if marks and len(shared) - marks[-1] < _OPENING else len(shared)


def _lowered(text: str) -> str:
    """Only where the capital is the sentence's own, as far as can be told."""
    first, *others = text.split() or [""]
    is_plain = first.istitle() and len(first) > 1 and first.isalpha() and others and others[0].islower()
    return text[0].lower() + text[1:] if is_plain else text
