"""The natural words for low and high values of a column, where it has any."""

import re

from segmentation.core import phrases
from segmentation.features.variables import Variable

# The first entry whose words the column's name holds wins.
_NATURAL = (
    ({"birth", "born", "народження", "рождения"}, ("older", "younger")),
    ({"recency"}, ("recent", "lapsed")),
    ({"frequency"}, ("occasional", "frequent")),
    ({"monetary"}, ("low spend", "high spend")),
    ({"tenure"}, ("new", "long-standing")),
    ({"price", "ціна", "цена"}, ("cheap", "premium")),
    ({"year", "рік", "год"}, ("older", "newer")),
    ({"age", "вік", "возраст"}, ("younger", "older")),
)
_EXTREMES = {"older": "oldest", "younger": "youngest", "newer": "newest", "new": "newest"}
_EXTREMES |= {"cheap": "cheapest", "lapsed": "long lapsed", "occasional": "most occasional"}
_EXTREMES |= {"long-standing": "longest-standing"}
# "price change" is not a price, so its low values are not cheap.
_NEUTRAL = {"used", "new", "normalized", "unit", "list", "sale", "selling", "release", "model", "of", "date"}
_NEUTRAL |= {"customer", "year", "days", "months", "value", "uah", "usd", "eur", "грн", "випуску", "выпуска"}
_COUNT = re.compile(r"(?i)(?:(?:number|num|no|nr|count|#) of|num|nb|n) (\D.*s(?: .*)?)|(.*s) (?:count|cnt)")
_AMOUNT = re.compile(r"(?i)^(?:mnt|amt) ")
_MEASURE = {"ratio", "rate", "average", "avg", "mean", "score", "share", "index", "percent", "pct"}


def natural_words(variables: list[Variable]) -> dict[str, tuple[str, str]]:
    """Low and high words by column. Two columns that would share a word both go without."""
    found = {}
    for variable in variables:
        words = set(phrases.words(variable.alias or variable.name))
        for keys, pair in _NATURAL:
            # A frequency in days is the time between purchases.
            neutral = _NEUTRAL - {"days", "months"} if "frequency" in keys else _NEUTRAL
            if words & keys and words <= keys | neutral and variable.is_quantity:
                if variable.is_year == bool(keys & {"birth", "year"}):
                    found[variable.name] = pair
                break
    taken = [word for pair in found.values() for word in pair]
    return {name: pair for name, pair in found.items() if all(taken.count(word) == 1 for word in pair)}


def amount_of(spoken: str, is_high: bool, *, compared: bool) -> str:
    """One side of a quantity: "high income" and "many visits", or "higher" and "more" if `compared`."""
    noun, is_counted = _noun(spoken)
    if is_counted:
        low, high = ("fewer", "more") if compared else ("few", "many")
    else:
        low, high = ("lower", "higher") if compared else ("low", "high")
    return f"{high if is_high else low} {noun}"


def none_of(spoken: str) -> str:
    return f"{'no' if _MEASURE.isdisjoint(phrases.words(spoken)) else 'zero'} {_noun(spoken)[0]}"


def stronger(words: str) -> str:
    if words in _EXTREMES.values() or words.startswith(("very ", "far ", "no ", "zero ")):
        return words
    is_comparative = words.startswith(("earlier ", "later ", "higher ", "lower ", "more ", "fewer "))
    return _EXTREMES.get(words) or f"{'far' if is_comparative else 'very'} {words}"


def _noun(spoken: str) -> tuple[str, bool]:
    """What the column measures, and whether it counts them: NumWebVisits counts "web visits"."""
    if found := _COUNT.fullmatch(spoken):
        return found[1] or found[2], True
    return "spend" if spoken == "monetary" else _AMOUNT.sub("", spoken), False
