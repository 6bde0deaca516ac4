"""A column's header as plain words or, where any part of it is not understood, just as it is written."""

import re
from dataclasses import dataclass
from functools import lru_cache

from segmentation.core import lexicon

_BREAKS = re.compile(
    r"(?<=[^\W\d_][a-zа-яіїєäöüß])(?=[A-ZА-ЯІЇЄÄÖÜ\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\bn)(?=[A-Z])"
    r"|(?<=[A-Z]{2})(?=\d)|(?<=\d)(?=[A-Z][a-z])|[_.\s]+"
)
_REMARK = re.compile(r"(.+?)[ _]*([(\[][^()\[\]]*[)\]])")
# German nouns keep their capitals.
_GERMAN = re.compile(
    r"(?i).*([äöüß]|tz|zahl|kunde|kauf|wert|betrag|einkommen|bestell|dauer|preis|jahr|monat|ausgabe|besuch|anteil)"
    r"|.*(?<!yo)(ung|ungen|heit|keit|[a-z]quote)\b|(alter|tage|menge|kinder|gehalt|miete|zimmer)\b"
)
_MOST_WORDS = 6
_THINGS = lexicon.COUNTABLE | {"purchase", "payment"}
# "tenure months" is a tenure in months, but "active days" are days.
_MEASURED = lexicon.word_set("age tenure duration length time recency distance height weight")


@dataclass(frozen=True)
class Header:
    """`text` is for a sentence. `noun` is for a name: it has no unit, remark or "number of".

    `words` are the noun's, in lower case and spelled out, whether or not the header `is_understood`.
    """

    text: str
    noun: str
    words: tuple[str, ...]
    is_count: bool = False
    is_understood: bool = True

    @property
    def is_english(self) -> bool:
        """As far as letters can tell. Only then is the order of its words known."""
        return self.noun.isascii() and not _GERMAN.match(self.noun)

    @property
    def is_amount(self) -> bool:
        """Whether "high" before it is English, as it is not before "previous", "battery" or "Milk"."""
        words = self.noun.split()
        is_activity = len(words) > 1 and words[-1].endswith("ing")
        return self.is_count or is_activity or (bool(words) and _is_amount(words[head(words)]))


@lru_cache(maxsize=4096)
def read(header: str) -> Header:
    """ "n_txn_90d" is the "number of transactions in 90 days"; "Q2_1" and "pdays" stay as they are."""
    found = _REMARK.fullmatch(header)
    body, remark = (found[1], f" {found[2]}") if found else (header, "")
    tokens = _tokens(body)
    spelled = [_spelled(token, body) for token in tokens]
    words = [word for token, said in zip(tokens, spelled, strict=True) for word in (said or token).split()]
    if is_sentence(header) or not tokens or not all(spelled) or _is_numbered(words):
        plain = tuple(re.findall(r"[^\W\d_]+", " ".join(words).lower()))
        return Header(header, body, plain, is_understood=" " in body)
    words, is_count = _without_count(words)
    words, unit = _without_unit(_in_order(words))
    noun = " ".join(words)
    text = f"{'number of ' if is_count else ''}{noun}{unit}{remark}"
    return Header(text, noun, tuple(noun.lower().split()), is_count or _is_countable(words))


def _is_amount(word: str) -> bool:
    is_abstract = re.fullmatch(r".{3,}(tion|sion|ity|ance|ence|ncy|ness|ment)", word)
    return bool(is_abstract or word.isupper() or {word, singular(word)} & lexicon.AMOUNTS)


def is_sentence(header: str) -> bool:
    """A question or a statement, as in a survey."""
    return "?" in header or header.startswith("I ") or len(header.split()) > _MOST_WORDS


def is_plural(text: str, *, any_noun: bool = False) -> bool:
    """Whether a header's text takes "are": "total charges" does, and "number of visits" does not.

    A lone word must be a known one, unless `any_noun` will do.
    """
    words = text.split()
    noun = words[head(words)] if words else ""
    return noun != singular(noun) and (any_noun or bool(words[1:]) or singular(noun) in lexicon.COMMON)


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return f"{word[:-3]}y"
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


def plural(word: str) -> str:
    if word.endswith(("s", "ed", "children", "people")) or not (word.isascii() and word.islower()):
        return word
    return "children" if word == "child" else re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s"


def _tokens(body: str) -> list[str]:
    # Between words that have spaces too, a hyphen is meant: "Long-distance calls".
    body = body if " " in body else body.replace("-", " ")
    return [token for token in _BREAKS.split(re.sub(r"^#", "number ", body)) if token]


def _spelled(token: str, body: str) -> str | None:
    """One token as words, or None if it may be an abbreviation or a code."""
    word, is_alone = token.lower(), token == body
    if found := re.fullmatch(r"(\d+)([dwmy])(?:ays?|eeks?|onths?|ears?|o|k|r)?", word):
        return None if is_alone else f"{found[1]} {lexicon.PERIODS[found[2]]}{'' if found[1] == '1' else 's'}"
    if word in lexicon.ABBREVIATIONS:
        return lexicon.ABBREVIATIONS[word]
    if word in lexicon.ACRONYMS:
        return token.upper()
    if word in lexicon.MEASURED_IN and not is_alone:
        return {"kwh": "kWh", "mah": "mAh"}.get(word, word)
    if word.isdecimal() or (word == "n" and body[0] in "nN" and not is_alone):
        return word
    if not re.fullmatch(r"[^\W\d]+([-'’][^\W\d]+)*|[&/%]", token):
        return None
    if _GERMAN.match(body):
        return token
    if token.isupper() and not body.isupper():
        return token
    if singular(word) in lexicon.COMMON or word in lexicon.SHORT_WORDS or not word[0].isalpha():
        return word
    if not word.isascii():
        return token if token.isupper() and len(token) <= 4 else word
    if parts := _taken_apart(word):
        return parts
    is_sayable = len(word) > 3 and re.search("[aeiouy]", word)
    return word if is_sayable and not (is_alone and token.isupper()) else None


def _taken_apart(word: str) -> str | None:
    """ "creditlimit" and "numorders" are two words each."""
    if singular(word) in lexicon.UNBROKEN:
        return None
    for at in range(3, len(word) - 2):
        parts = [lexicon.ABBREVIATIONS.get(part, part) for part in (word[:at], word[at:])]
        if all(singular(part) in lexicon.COMMON for part in parts) and len(word) > 6:
            return " ".join(parts)
    return None


def _is_numbered(words: list[str]) -> bool:
    """ "PAY_0" and "item_2_1" are codes: the number is all that tells them from their like."""
    numbers = [word for word in words if word.isdecimal() and len(word) != 4]
    return bool(numbers) and len(words) - len(numbers) <= 1


def _without_count(words: list[str]) -> tuple[list[str], bool]:
    """What "NumWebVisits" or "order_count" counts."""
    own = words[1:] if words[0] == "total" and words[1:] else words
    if own[1:2] == ["of"] and own[0] in ("number", "no", "n", "count") and own[2:]:
        counted = own[2:]
    elif own[0] in ("number", "n", "count") and own[1:]:
        counted = own[1:]
    elif "count" in own[1:] and _is_thing(own[own.index("count", 1) - 1]):
        counted = [word for word in own if word != "count"]
    elif own[1:] and own[-1] == "transaction" and own[0] not in ("last", "first", *lexicon.STATISTICS):
        counted = own
    else:
        return words, False
    at = head(counted)
    if at and singular(counted[at - 1]) in _THINGS and counted[at] not in lexicon.PERIODS.values():
        counted[at - 1] = singular(counted[at - 1])
    is_thing = singular(counted[at]) in _THINGS
    if is_thing and not any(word != singular(word) for word in counted[:at]):
        counted[at] = plural(counted[at])
    return counted, True


def _is_thing(word: str) -> bool:
    return word in _THINGS or word != singular(word)


def head(words: list[str]) -> int:
    """The place of the noun that the others qualify: "visits" in "web visits last month"."""
    for at, word in enumerate(words[1:]):
        if word in lexicon.PREPOSITIONS or word in ("last", "past") or word.isdecimal():
            return at
    is_participle = len(words) > 1 and words[-1].endswith(("ed", "driven", "spent", "sold", "made", "sent"))
    return len(words) - 1 - is_participle


def _in_order(words: list[str]) -> list[str]:
    """With the order and the little words of speech."""
    if words[1:] and words[-1] in lexicon.STATISTICS and words[0] not in lexicon.STATISTICS:
        words = [words[-1], *words[:-1]]
    text = " ".join(words)
    people, periods = "|".join(lexicon.PEOPLE), "|".join(lexicon.PERIODS.values())
    for pattern, said in (
        (r"^min (?=.)", "minimum "),
        (r"^square feet (?!of )(.+)", r"\1 square feet"),
        (r"^monetary$", "monetary value"),
        (r"^(total )?(date|amount|percent) (?!of |spent)(.+)", r"\1\3 \2"),
        (r"^year (birth|release|manufacture)$", r"\1 year"),
        (rf"\b([2-9]|\d\d+) ({periods})$", r"\1 \2s"),
        (r"^spend (online|offline|daily|weekly|monthly|annual|yearly)$", r"\1 spend"),
        (rf"^spend (?!(?:{'|'.join(lexicon.PREPOSITIONS)}|last|score|rate|ratio|amount|{periods})\b)"
         rf"(?!(?:{'|'.join(lexicon.UNITS)})$)(?=[a-z])", "spend on "),
        (rf"\b((?:{'|'.join(_THINGS)})s) ({periods})$", r"\1 per \2"),
        (rf"(?<! in)(?<! of)(?<! over)(?<! within)(?<!last)(?<!past)"
         rf" ((?:last |past )?\d+ (?:{periods})s?)$", r" in \1"),
        (rf"^({people})s? (?:at |in )?home$", lambda found: f"{plural(found[1])} at home"),
    ):  # fmt: skip
        text = re.sub(pattern, said, text)
    return text.split()


def _without_unit(words: list[str]) -> tuple[list[str], str]:
    if words[1:] and (what := lexicon.MEASURED_IN.get(words[-1].lower())) is not None:
        is_named = not what or _is_amount(words[-2])
        return words[:-1] + ([] if is_named else [what]), f" in {words[-1]}"
    own = words[:-2] if words[-2:-1] == ["in"] else words[:-1]
    is_unit = words[-1].lower() in lexicon.UNITS and own
    if is_unit and (words[-1].isupper() or words[-2] == "in" or own[-1] in _MEASURED):
        return own, f" in {words[-1]}"
    return words, ""


def _is_countable(words: list[str]) -> bool:
    noun = words[head(words)]
    is_plural = noun != singular(noun) or noun in ("children", "people")
    return (
        is_plural and singular(noun) in lexicon.COUNTABLE and words[0] not in lexicon.STATISTICS - {"total"}
    )
