"""What a column's name says of it: that it is an id, a code, a calendar part or a person."""

import re

import numpy as np
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.tables import Column

_ID_WORDS = {"id", "uuid", "guid", "sku", "isbn", "ean", "imei", "ід", "ид", "артикул", "ідентифікатор"}
_LAST_ID_WORDS = _ID_WORDS | {"barcode", "upc", "gtin", "ssn", "iban"}
_ID_ENDINGS = {"no", "nr", "nbr", "num", "number", "nummer", "key", "#", "№", "номер"}
_ID_OWNERS = "customer|cust|client|user|member|account|order|invoice|product|item|listing|record|row|index"
_ID_OWNERS += "|transaction|seller|session|employee|serial|ticket|policy|card|phone|mobile|ref|reference"
_ID_OWNERS += "|respondent|loyaltycard|kunden|auftrags|bestell|rechnungs|artikel|konto"
_COUNTING = {"count", "distinct", "unique", "total", "n", "of", "per", "price", "cost", "share", "children"}
_PERSON = r"e?mail|surname|address|прізвище|фамилия|піб|фио|name|e?mailaddress"
_PERSON += r"|nachname|vorname|nom|prénom|nombre|apellidos?|імя|имя|.*(address|street)\d?"
_PERSON += r"|(customer|client|user|member|buyer|seller|contact|full|first|last|owner|billing|shipping)name"
_PERSON += r"|.*(account|holder|patient|employee|guest|student|recipient|agent|manager|rep|person)name"
_THINGS = {"product", "item", "lineitem", "brand", "model", "plan", "campaign", "company", "department"}
_THINGS |= {"manufacturer", "make", "service", "course", "market", "month", "day", "device", "source"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postal", "pincode", "plz", "phone", "telephone"}
_CODE_WORDS |= {"region", "channel", "type", "category", "class", "group", "status", "branch", "store"}
_CODE_WORDS |= {"district", "country", "state", "city", "cluster", "segment", "label", "gender", "sex"}
_CODE_WORDS |= {"код", "індекс", "индекс", "телефон", "регіон", "регион", "тип", "категорія", "категория"}
_CODE_WORDS |= {"tel", "telefon", "fax", "postleitzahl", "prefix"}
_CALENDAR = {"day": 366, "weekday": 7, "dow": 7, "week": 53, "month": 12, "quarter": 4, "hour": 24}
_CALENDAR |= {"день": 31, "місяць": 12, "месяц": 12}


def is_calendar_part(words: list[str], highest: float) -> bool:
    part = words[0] if words[1:2] == ["of"] else words[-1]
    return bool(highest <= _CALENDAR.get(part, -1) and not _is_rate(words))


def _is_rate(words: list[str]) -> bool:
    return not {"per", "by", "a", "last", "this", "in", "at", "from", "via"}.isdisjoint(words[:-1])


def named_as_code(words: list[str]) -> bool:
    if words[-1] in _ID_ENDINGS:  # "Store Nbr"
        words = words[:-1] or words
    is_owned = words[0] in ("code", "код") and bool(re.fullmatch(_ID_OWNERS, words[-1]))
    return is_owned or (words[-1] in _CODE_WORDS and not _is_rate(words))


def named_as_id(column: Column) -> bool:
    words = phrases.words(column.name)
    if not words or column.kind in ("yesno", "date"):
        return False
    joined = "".join(words[-2:])
    if column.kind == "number":
        # "SKU price" and "# of visits" measure something, and so does a "Loan number" with fractions.
        is_measure = _COUNTING & set(words) or (column.name.startswith("#") and len(words) > 1)
        ends_as_id = words[-1] in _LAST_ID_WORDS
        if is_measure or (not ends_as_id and (column.values > np.floor(column.values)).any()):
            return False
    is_owned = re.fullmatch(rf"({_ID_OWNERS})(id|{'|'.join(_ID_ENDINGS)})", joined)
    if words[0] in _ID_WORDS or words[-1] in _LAST_ID_WORDS or is_owned:
        return True
    # "Loan number" and a bare "Customer" need many values as well; "Orders #" is a count.
    is_numbered = words[-1] in _ID_ENDINGS and not (len(words) > 1 and words[-2].endswith("s"))
    is_bare = len(words) <= 2 and re.fullmatch(f"{_ID_OWNERS}|unnamed", joined) and column.kind == "number"
    return bool(is_numbered or is_bare) and len(column.tally[1]) > min(20, len(column.text) - 1)


def is_personal(column: Column) -> bool:
    """Names and addresses stand for people even where they repeat, and must not reach a report."""
    has_at = pc.mean(pc.match_substring(column.text[:1000], "@")).as_py() or 0
    words = phrases.words(column.name)
    if has_at > 0.5 or re.fullmatch(_PERSON, "".join(words)):
        return True
    # Any other name with many values is taken for a person's, unless it is clearly a thing's.
    return words[-1:] == ["name"] and (_THINGS | _CODE_WORDS).isdisjoint(words) and len(column.tally[1]) > 50
