"""What the rows are worth: the column, or the family of columns, that holds their spend or price."""

import re
from dataclasses import dataclass

import numpy as np

from segmentation.core import headers
from segmentation.core.lexicon import word_set
from segmentation.features.population import Population
from segmentation.features.variables import Variable

SPEND = word_set(
    "spend spent spending monetary expenditure ausgaben dépenses depenses gasto gastos spesa wydatki "
    "витрати расходы траты"
)
PRICE = word_set("price preis kaufpreis verkaufspreis prix precio preço preco prezzo cena ціна цена")
_TAKINGS = word_set(
    "revenue sales turnover gmv mrr arr ltv clv cltv charge charges billed umsatz jahresumsatz "
    "gesamtumsatz ventes ventas vendas receita fatturato виручка выручка продажі продажи оборот"
)
# Without a currency or cents, "purchases" may be a count and an "amount" one of anything.
_AMOUNTS = word_set(
    "amount profit purchases bill fare fee fees premium betrag montant importe valor kwota сума сумма"
)
_SALES = word_set("order transaction purchase basket invoice lifetime customer покупок замовлень заказов")
# A sum of these means nothing, or is nobody's worth.
_NOT_SUMMED = word_set(
    "log ln normalized normalised scaled standardized standardised std z rate ratio percent % share score "
    "index rank rating level tier band category class average mean median minimum maximum min unit change "
    "growth trend diff delta frequency count number quantity income salary wage limit balance debt discount "
    "tax refund refunds first previous predicted expected target budget time date seconds minutes hours "
    "since sensitivity importance satisfaction range competitor середня середній средняя средний частка "
    "доля кількість количество anzahl anteil durchschnitt"
)
_PERIODS = word_set("day days week weeks month months year years quarter")
_SOLD = word_set("sale selling sold final used total")
_TIME_SPENT = re.compile(r"spen[dt] (\w+ing|(on|in) (site|page|app|website|internet|phone|pc))\b")
_LONGEST_SCALE = 12
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class Money:
    """The `columns` to add up for each row. `noun` is for one row's, and `title` for a heading."""

    columns: tuple[str, ...]
    noun: str
    title: str
    unit: str

    @property
    def is_price(self) -> bool:
        return not PRICE.isdisjoint(self.noun.lower().split())


def find_money(population: Population) -> Money | None:
    """The recipe's total; or else spend, takings, an amount or a price, in that order."""

    def find() -> Money | None:
        if (chosen := population.recipe.total) is not None:
            return _money([population.variable(chosen)])
        columns = population.dataset.columns
        named = (name for name, role in population.roles.items() if role.name in ("feature", "descriptor"))
        families: dict[tuple[int, str, str], list[Variable]] = {}
        # A few labelled values, such as "Don't know", leave it an amount.
        numbers = (
            name for name in named if columns[name].kind == "number" and len(columns[name].value_labels) <= 3
        )
        for name in sorted(numbers):
            heading = population.recipe.choice(name).alias or columns[name].question or name
            if (stem := _stem(heading)) and _is_summable(variable := population.variable(name), stem[0]):
                families.setdefault((*stem, variable.unit), []).append(variable)
        if not families:
            return None
        best = min(families, key=lambda key: (key[0], -len(families[key]), key))
        return _money(_parts(families[best]), best[1])

    return population.remember("money", find)


def _stem(heading: str) -> tuple[int, str] | None:
    """The word that makes it money, after its rank."""
    header = headers.read(heading)
    words = set(header.words)
    _, per, what = header.noun.lower().partition(" per ")
    if "?" in heading and not re.match(r"(?i).*\b(how much|what)\b", heading):
        return None
    if header.is_count or words & _NOT_SUMMED or (per and what not in _PERIODS) or "%" in heading:
        return None
    if ("last" in words and not words & _PERIODS) or _TIME_SPENT.search(" ".join(header.words)):
        return None
    is_of_sales = bool(words & _SALES and words & {*_AMOUNTS, "value", "total"}) or words == {"total"}
    if words & SPEND:
        return 0, "spend"
    if found := words & _TAKINGS:
        return 1, min(found)
    if words & PRICE and not is_of_sales:
        return 4, "price"
    if not is_of_sales and words.isdisjoint(_AMOUNTS):
        return None
    # A bill's amount and a payment's are not parts of one sum, but those of several months are.
    stem = " ".join(word for word in header.words if not word.isdecimal())
    return 2 if is_of_sales else 3, "purchases" if "purchases" in words else stem


def _is_summable(variable: Variable, rank: int) -> bool:
    if not variable.is_quantity or not variable.has_total or variable.is_year or variable.unit == "%":
        return False
    known = variable.values[~np.isnan(variable.values)]
    if not known.size or np.mean(known < 0) > 0.1 or known.sum() <= 0:
        return False
    cents = np.mean(np.abs(known * 100 - np.rint(known * 100)) < 1e-6)
    is_whole = not (known % 1).any()
    # Small numbers are answers on a scale if they are whole, and logs or shares if finer than cents.
    if _are_codes(known) if is_whole else known.max() < 25 and cents < 0.5:
        return False
    is_surely_money = rank != 3 or not is_whole or bool(variable.unit) or known.mean() > 100
    return bool(known.min() < known.max()) and is_surely_money


def _are_codes(values: np.ndarray) -> bool:
    """Of bands, such as 1 to 10, perhaps with 98 and 99 for no answer."""
    return bool(np.isin(values[values > _LONGEST_SCALE], (88, 97, 98, 99, 998, 999, 9999)).all())


def _parts(family: list[Variable]) -> list[Variable]:
    """All of them, unless one holds the others already or they are prices of the same thing."""
    words = {v.name: set(headers.read(v.alias or v.name).words) for v in family}
    if any(found & PRICE for found in words.values()):
        return [min(family, key=lambda v: (_SOLD.isdisjoint(words[v.name]), len(words[v.name])))]
    largest = max(family, key=lambda v: np.nansum(v.values))
    shared = set.intersection(*words.values())
    wholes = [v for v in family if words[v.name] - shared <= {"total", "overall", "lifetime", "all"}]
    if len(wholes) == 1 or (largest in wholes and not re.search(r"\d", largest.spoken)):
        return wholes if len(wholes) == 1 else [largest]
    # Spend in 30 days is part of that in 90, and a monthly charge is part of the yearly one.
    is_nested = all(np.mean(v.values > largest.values) < 1 - _NEARLY_ALL for v in family)
    spans = _PERIODS | {"daily", "weekly", "monthly", "quarterly", "annual", "yearly", "net", "gross"}
    overlap = any((found - shared) & (spans - {"day"}) for found in words.values()) or "days" in shared
    return [largest] if is_nested or overlap else family


def _money(parts: list[Variable], stem: str = "") -> Money:
    first = parts[0]
    if len(parts) > 1:
        shared = [w for w in _noun(first).split() if all(w in _noun(v).split() for v in parts)]
        noun = "spend" if stem == "spend" else " ".join(shared).removeprefix("total ") or stem
        return Money(tuple(v.name for v in parts), noun, noun, first.unit)
    is_unsayable = first.spoken == "monetary value" or (stem and headers.is_sentence(first.spoken))
    noun = (stem if stem and " " not in stem else "spend") if is_unsayable else _noun(first)
    return Money((first.name,), noun, first.alias or first.name, first.unit)


def _noun(variable: Variable) -> str:
    return variable.alias or headers.read(variable.name).noun
