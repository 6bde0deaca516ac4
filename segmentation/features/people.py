"""Whether a column's values are people's names, whatever its heading calls them.

In doubt they are: a category mistaken for names can be given its role back, but no report can be recalled.
"""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from segmentation.core import phrases
from segmentation.tables import Column

# More values than a category of people, such as "new" and "returning", ever has.
_FEW = 12
_MANY = 50
_LOOKED_AT = 300
# So many values are never a category, so they are not shown in any case.
_FREE_TEXT = 10_000

_PEOPLE = re.compile(
    "(patient|customer|client|member|guest|student|pupil|employee|staff|person|user|buyer|seller|owner|tenant"
    "|doctor|physician|surgeon|dentist|nurse|therapist|clinician|teacher|tutor|instructor|coach|trainer|driver"
    "|agent|rep|representative|manager|supervisor|advis[eo]r|consultant|cashier|clerk|technician|operator|host"
    "|author|assignee|contact|donor|applicant|candidate|passenger|player|respondent|interviewer|participant"
    "|salesperson|salesman|recipient|sender|borrower|holder|beneficiary|resident|subscriber|attendee|who|by"
    "|kunde|mitarbeiter|arzt|verkäufer|berater|cliente|paciente|paziente|vendedor|médecin|vendeur|pacjent|klient"
    "|пацієнт|пациент|клієнт|клиент|покупець|покупатель|менеджер|лікар|врач|продавець|продавец|водій|водитель"
    "|працівник|сотрудник|відповідальний|ответственный)s?"
)
# What is often named after a person, and is none.
_NAMESAKES = re.compile(
    "brand|make|manufacturer|designer|company|product|item|model|collection|store|shop|branch|school|hospital"
    "|city|town|county|state|country|region|district|province|neighbou?rhood|airport|station|month|colou?r"
    "|category|type|бренд|товар|місто|город|район|область|регіон|регион"
)
_KINDS_OF_PEOPLE = re.compile(
    "new|old|returning|existing|first|second|third|small|large|business|office|home|private|public|corporate"
    "|time|not|no|non|very|self|team|service|sales|high|low|other|member|customer|owner|user|patient|client"
)
_TITLE = re.compile(r"(?i)(dr|mr|mrs|ms|miss|prof|herr|frau|mme|sra?|пані?|д-р)\.? \w")
_INITIALS = re.compile(r"(?:[^\W\d]\. ?){1,2}[^\W\d]{3,}|[^\W\d]{3,},? (?:[^\W\d]\. ?){1,2}")
_FAMILY_ENDING = re.compile(
    r".{2,}(енко|[чшн]ук|[оеє]в|[оеє]ва|[оеє]вич|[оеії]вна|[cs]ki|[cs]ka|wicz|escu|enko|oglu)"
)
# Chinese and Korean names are a family name of one character and one or two more, with no space.
_UNSPACED = re.compile(
    "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林김이박최정강조윤장임][一-鿿가-힣]{1,2}"
)
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*\.?"
_SHAPE = re.compile(rf"{_WORD}(?:(?:,? |, ?|_|(?<=\.)){_WORD}){{0,4}}")


def are_names(column: Column) -> bool:
    """By the values that are known names, with less proof needed under a heading such as "patient"."""
    heading = phrases.words(column.name) or [""]
    is_of_people = bool(_PEOPLE.fullmatch(heading[-1])) or heading[-1] == "to"
    if not is_of_people and _NAMESAKES.fullmatch(
        heading[-2 if heading[1:] and heading[-1] == "name" else -1]
    ):
        return False
    distinct = column.tally[0].dictionary
    if len(distinct) > _FREE_TEXT:
        return False
    # Sorted, so that the order of the rows decides nothing.
    values = sorted(distinct.to_pylist())[:: max(1, len(distinct) // _LOOKED_AT)]
    shaped = [text for value in values if _SHAPE.fullmatch(text := _bare(value))]
    if len(values) < 2 or len(shaped) < len(values) / 2:
        return False
    known = sum(map(_is_known, shaped)) / len(values)
    full = sum(map(_is_full, shaped)) / len(values)
    if is_of_people:
        return known >= 0.15 or full >= 0.6 or len(values) > _FEW
    return known >= (0.25 if full >= 0.6 else 0.5) or (full >= 0.9 and len(values) > _MANY)


def _bare(value: str) -> str:
    """Without a number or remark beside it, as in "Ann Lee (4417)"."""
    return " ".join(re.sub(r"\(.*\)|<.*>|^[\d\W]+|[\s#:-]*\d+$", " ", value[:200]).split())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def _is_full(text: str) -> bool:
    """Whether it is written as a full name is: two to four words, the outer ones capitalised."""
    parts = text.split()
    is_capitalised = not parts[0][0].islower() and not parts[-1][0].islower()
    return 2 <= len(parts) <= 4 and is_capitalised and not any(map(_KINDS_OF_PEOPLE.fullmatch, _words(text)))


def _is_known(text: str) -> bool:
    if _TITLE.match(text) or _INITIALS.fullmatch(text) or _UNSPACED.fullmatch(text):
        return True
    words = _words(text)
    # In running text, an ending proves nothing.
    capitalised = (word for part in text.split() if part[0].isupper() for word in _words(part))
    has_ending = (len(words) == 1 or _is_full(text)) and any(map(_FAMILY_ENDING.fullmatch, capitalised))
    return has_ending or any(_plain(word) in _common_names() for word in (words[0], words[-1]))


def _plain(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


@cache
def _common_names() -> frozenset[str]:
    """Given and family names of many countries, less those that are also everyday words or places."""
    return frozenset(_plain(files(__package__).joinpath("people.txt").read_text(encoding="utf-8")).split())
