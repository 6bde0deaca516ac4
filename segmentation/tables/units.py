"""What is written around a number: sign, currency, multiplier and unit."""

import re
from dataclasses import dataclass


def _names(groups: str) -> dict[str, str]:
    """Each spelling, mapped to the first in its group of spellings joined by "="."""
    return {name: group.split("=")[0] for group in groups.split() for name in group.split("=")}


CURRENCIES = _names(
    "$=usd=us$=dollar=дол=долл €=eur=euro=євро=евро £=gbp ₴=uah=грн=гривень=гривні=гривен ₽=rub=руб "
    "₹=inr=rs ¥=jpy=cny=円=元 zł=pln kč=czk r$=brl c$=ca$=cad a$=au$=aud nz$=nzd hk$=hkd s$=sgd chf kr "
    "sek nok dkk huf ron bgn ₺=try=tl ₸=kzt ₩=krw ₪=ils ₦=ngn ₱=php ₫=vnd ฿=thb ₾=gel mxn zar aed rp=idr"
)
MEASURES = _names(
    "% ‰ ° °c °f km=км m=м cm=см mm=мм mi=mile ft in=inch=inche m2=м2=sqm m3=м3 sqft ha=га kg=кг g=г=gr mg "
    "t=т lb oz l=л ml=мл cc kb mb=мб gb=гб tb=тб mah=маг=мач mp=мп hz mhz ghz kw kwh hp bhp kmpl mpg mph "
    "km/h=kph ms s=sec=second min=minute=хв=мин h=hr=hour day=день=дні=днів=дня=дней=дн week=wk "
    "month=mo=міс=мес year=yr=рік=роки=років=года=лет pc=шт"
)
_MULTIPLIERS = {
    word: factor
    for factor, words in {
        1e3: "thousand тис тыс",
        1e5: "lakh lakhs lac",
        1e6: "million mln mn mio млн",
        1e7: "crore crores",
        1e9: "billion bn млрд",
    }.items()
    for word in words.split()
}
_LETTER_MULTIPLIERS = {"k": 1e3, "K": 1e3, "к": 1e3, "M": 1e6, "B": 1e9}

_BEFORE = re.compile(r"(?P<sign>[-+(]?) *(?P<currency>[^-+() ]*) *(?P<inner_sign>[-+(]?) *")
_WORD = re.compile(r"[^\W\d_]+(?:/[^\W\d_]+)?\.?")
_MINUS_SIGNS = str.maketrans("−–—‒", "----")


@dataclass(frozen=True)
class Affix:
    """The meaning of the text on both sides of the digits."""

    factor: float = 1.0
    unit: str = ""  # as written
    key: str = ""  # the same for every spelling of the unit
    letter: str = ""  # a multiplier that could as well be part of a code, as in 4K


def unit_key(unit: str) -> str | None:
    """The standard name of a known currency or measure."""
    word = unit.casefold().rstrip(".")
    for name in (word, word.removesuffix("s")):
        if key := CURRENCIES.get(name) or MEASURES.get(name):
            return key
    return None


def is_unit(cell: str) -> bool:
    """Whether a cell under a column's name gives its unit."""
    return bool(unit_key(cell) or re.fullmatch(r"[(\[].{1,15}[)\]]", cell))


def read_affix(before: str, after: str) -> Affix | None:
    """None if the text makes the cell something other than a number, such as a code or a name."""
    signed = _split_sign(before.translate(_MINUS_SIGNS), after.translate(_MINUS_SIGNS))
    if signed is None:
        return None
    sign, currency, after = signed
    if currency and unit_key(currency) not in CURRENCIES:
        return None

    word, _, rest = after.strip().partition(" ")
    factor, letter = _MULTIPLIERS.get(word.casefold().rstrip(".")), ""
    if word in _LETTER_MULTIPLIERS or (currency and word == "m"):
        factor, letter = _LETTER_MULTIPLIERS.get(word, 1e6), word
    unit = rest.strip() if factor else after.strip()
    if currency and unit and unit_key(currency) != unit_key(unit):
        return None
    if unit and not _may_follow_digits(unit, attached=not factor and not after.startswith(" ")):
        return None
    unit = currency or unit
    key = unit_key(unit) or unit.casefold().rstrip(".").removesuffix("s")
    return Affix(sign * (factor or 1.0), unit, key, "" if key in CURRENCIES else letter)


def _split_sign(before: str, after: str) -> tuple[int, str, str] | None:
    """The sign, the text before the digits and the text after them."""
    front = _BEFORE.fullmatch(before)
    if front is None:
        return None
    signs = front["sign"] + front["inner_sign"]
    after = re.sub(r" */-$|^[.,]-", "", after)  # "500/-" and "500,-" mean a round sum
    if signs == "(":
        return (-1, front["currency"], after.replace(")", "", 1)) if ")" in after else None
    if after.endswith("-") or after.startswith("- "):
        signs, after = signs + "-", after.replace("-", "", 1)
    return None if len(signs) > 1 else (-1 if signs == "-" else 1, front["currency"], after)


def _may_follow_digits(text: str, *, attached: bool) -> bool:
    known = unit_key(text) is not None
    if attached:  # 64GB is a quantity; 4g and 85123A are names
        return known and not (len(text) == 1 and text.isalpha())
    return known or _WORD.fullmatch(text) is not None
