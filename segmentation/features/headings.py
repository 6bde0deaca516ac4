"""What a column's name says of it: that it is an id, a code, a calendar part or a person."""

import re

import numpy as np
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.tables import Column

_ID_WORDS = {"id", "uuid", "guid", "sku", "isbn", "ean", "imei", "ід", "ид", "артикул", "ідентифікатор"}
_LAST_ID_WORDS = _ID_WORDS | {"barcode", "upc", "gtin", "ssn", "iban", "identifier", "idx", "pk", "fk"}
_ID_ENDINGS = {"no", "nr", "nbr", "num", "number", "nummer", "key", "#", "№", "номер", "numero", "ref"}
# Languages that put the noun first: "código loja", "numéro client".
_CODE_STARTS = {"codigo", "código", "codice", "cod", "kod", "код", "numéro", "numer", "номер"}
_ID_OWNERS = "customer|cust|client|user|member|account|order|invoice|product|item|listing|record|row|index"
_ID_OWNERS += "|transaction|seller|session|employee|serial|ticket|policy|card|phone|mobile|ref|reference"
_ID_OWNERS += "|respondent|participant|loyaltycard|kunden|auftrags|bestell|rechnungs|artikel|konto|cliente"
# Anything can have an id, but few words begin or end in "id" by themselves: so it is those that are listed.
_ORDINARY = r"(.*(paid|valid|acid|lipid|grid|humid|liquid|fluid|solid|hybrid|covid|roid|noid|colloid|heid"
_ORDINARY += r"|morbid|chlorid|oxid|sulfid|cerid|madrid|medicaid|druid|squid|pyramid|rapid|rigid|vivid)"
_ORDINARY += r"|(max|min|avg|top|high|highest|low|lowest|open|opening|start|starting|first|last|final|current"
_ORDINARY += r"|winning|out|over|under|num|n)?(bid|kid)|(first|financial|fin|foreign)?aid|[lmr]aid|said"
_ORDINARY += r"|[dlmt]id|a?void|a[mrv]id|timid|(vente|vänte|arbets|arbejds|leverans|leverings|svars?)tid"
_ORDINARY += r"|id(l[eiy]|e[aoe]|é|ol|io|aho|ade|entit|entified).*|id.|platinum|(per)?annum|magnum|alumi?num)"
_COUNTING = {"count", "distinct", "unique", "total", "n", "of", "per", "price", "cost", "share", "children"}
_COUNTING |= {"avg", "average", "mean", "max", "min", "sum", "cnt", "nunique", "people"}
_AMOUNTS = {"amount", "value", "fee", "orders", "count", "share", "total"}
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
_CODE_WORDS |= {"tel", "telefon", "fax", "postleitzahl", "prefix", "dept", "cep", "fips", "mcc", "naics"}
# "spend_store" is what was spent there, beside "spend_online"; a "spend_class" is still a code.
_WHERE = {"store", "branch", "phone", "telephone", "city"}
_MEASURED = _AMOUNTS | {"spend", "spent", "revenue", "minutes", "visits", "purchases", "calls", "distance"}
_CALENDAR = {"day": 366, "weekday": 7, "dow": 7, "week": 53, "month": 12, "quarter": 4, "hour": 24}
_CALENDAR |= {"день": 31, "місяць": 12, "месяц": 12}
_JOINED = r"(\w+)(id)|(\w{3,})(number|nummer|nbr|nr|num|code)" + r"|(\w+[bcdfklmpqtvx]|case|"
_JOINED += f"{'|'.join(_CODE_WORDS)})(no)"


def _words(name: str) -> list[str]:
    """Without a remark in brackets, and with "hostid" or "Filialnummer" taken apart."""
    name = re.sub(r"(?i)\bn[º°]", "numero ", name)
    words = phrases.words(re.sub(r"(?<=.)[(\[].*[)\]]", "", name)) or phrases.words(name) or [""]
    first, last = (
        "" if word in _LAST_ID_WORDS | _CODE_WORDS or re.fullmatch(_ORDINARY, word) else word
        for word in (words[0], words[-1])
    )
    if first.startswith("id"):
        return ["id", first[2:], *words[1:]]
    joined = re.fullmatch(_JOINED, last)
    return [*words[:-1], *filter(None, joined.groups())] if joined else words


def is_calendar_part(name: str, highest: float) -> bool:
    words = phrases.words(name) or [""]
    part = words[0] if words[1:2] == ["of"] else words[-1]
    return bool(highest <= _CALENDAR.get(part, -1) and not _is_rate(words))


def _is_rate(words: list[str]) -> bool:
    return not {"per", "by", "a", "last", "this", "in", "at", "from", "via"}.isdisjoint(words[:-1])


def named_as_code(column: Column) -> bool:
    words = _words(column.name)
    if "of" in words[1:]:  # a "type of store" is a type, and "lines of code" are lines
        return words[words.index("of", 1) - 1] in _CODE_WORDS - {"state"}
    # A question or a statement to rate may end in any word; and COD is cash on delivery.
    if words[0] in ("i", "how") or {"our", "with", "about"} & set(words) or words[-1] in _AMOUNTS:
        return False
    if words[0] in _MEASURED and words[-1] in _WHERE:
        return False
    if words[0] in _CODE_STARTS or _is_numbered(column, words):
        return True
    if words[-1] in {*_ID_ENDINGS, "cd"}:  # "Store Nbr"
        words = words[:-1] or words
    is_owned = words[0] in ("code", "numero", "número") and re.fullmatch(_ID_OWNERS, words[-1])
    return bool(is_owned) or (words[-1] in _CODE_WORDS and not _is_rate(words))


def _is_numbered(column: Column, words: list[str]) -> bool:
    """Whether it says which, as "Agent number" does, and not how many, as "Orders #" and "click_num" do."""
    if words[-1] not in _ID_ENDINGS or column.kind != "number":
        return False
    is_plural = len(words) > 1 and re.fullmatch(r".*[^su]s", words[-2])
    if is_plural or _COUNTING & set(words) or _has_fractions(column):
        return False
    # Counts pile up at their low end; things are numbered from 1 or more, and taken about alike.
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return not (low <= (words[-1] == "num") and np.nanmean(column.values) < low + 0.4 * (high - low))


def _has_fractions(column: Column) -> bool:
    return bool((column.values > np.floor(column.values)).any())


def named_as_id(column: Column) -> bool:
    words = _words(column.name)
    if column.kind in ("yesno", "date"):
        return False
    if column.kind == "number":
        # "SKU price" and "# of visits" measure something, and so does a "Loan number" with fractions.
        if _COUNTING & set(words) or (column.name.startswith("#") and len(words) > 1):
            return False
        is_spelled_out = words[-1] in _LAST_ID_WORDS and words[-1] in phrases.words(column.name)
        if not is_spelled_out and _has_fractions(column):
            return False
    elif words != phrases.words(column.name) and len(column.tally[1]) <= 20:
        # A few words under a heading such as "Eyelid" are a category, whatever its letters.
        words = phrases.words(column.name) or [""]
    joined = "".join(words[-2:])
    is_owned = re.fullmatch(rf"({_ID_OWNERS}|id)(id|{'|'.join(_ID_ENDINGS)})", joined)
    if words[0] in _ID_WORDS or "id" in words or words[-1] in _LAST_ID_WORDS or is_owned:
        return True
    # "Loan number" and a bare "Customer" need many values as well.
    is_bare = len(words) <= 2 and re.fullmatch(f"{_ID_OWNERS}|unnamed", joined) and column.kind == "number"
    is_numbered = _is_numbered(column, words) or (words[-1] in _ID_ENDINGS and column.kind == "text")
    return bool(is_numbered or is_bare) and len(column.tally[1]) > min(20, len(column.text) - 1)


def is_personal(column: Column) -> bool:
    """Names and addresses stand for people even where they repeat, and must not reach a report."""
    has_at = pc.mean(pc.match_substring(column.text[:1000], "@")).as_py() or 0
    words = _words(column.name)
    if has_at > 0.5 or re.fullmatch(_PERSON, "".join(words)):
        return True
    # Any other name with many values is taken for a person's, unless it is clearly a thing's.
    return words[-1:] == ["name"] and (_THINGS | _CODE_WORDS).isdisjoint(words) and len(column.tally[1]) > 50
