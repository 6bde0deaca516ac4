"""Which columns of a table of transactions hold the customer, the order, the date and the money."""

from collections.abc import Collection, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.documents import Record
from segmentation.core.read_options import DateOrder, Decimal
from segmentation.features.recipe import Transactions
from segmentation.tables import Column, Dataset
from segmentation.tables.cells import floats

MEASURES = ("recency", "frequency", "monetary")
# What databases and spreadsheets write in place of a customer or an order.
NO_KEY = ("null", "(null)", "\\n", "n/a", "#n/a", "na", "none", "(blank)", "-")

_SALE = {"invoice", "order", "transaction", "receipt", "basket", "purchase", "sale"}
_SALE |= {"замовлення", "заказ", "чек"}
_CUSTOMER = {"customer", "customerid", "cust", "client", "user", "buyer", "member", "email"}
_CUSTOMER |= {"клієнт", "клиент"}
_AMOUNT = {"amount", "total", "revenue", "sales", "spend", "spent", "value", "sum", "сума", "сумма"}
_QUANTITY = {"quantity", "qty", "units", "кількість", "количество"}
_NUMBERED = {"id", "customerid", "no", "number", "num", "key", "code", "#", "№", "номер"}
_KEY = _NUMBERED | {"name", "email"}
_MONEY = {"line", "net", "gross", "paid", "payment", "item", "price", "usd", "eur", "gbp", "uah", "грн"}
# For each part, words of which its column's name has one, and the only others that it may have:
# "Order ID" names the order and "total" the amount, but "Order status" and "discount amount" do not.
_NAMES = {
    "customer": (_CUSTOMER, _KEY),
    "order": (_SALE, _KEY),
    "amount": (_AMOUNT, _SALE | _MONEY),
    "price": ({"price", "unitprice", "ціна", "цена"}, _MONEY | {"unit", "per", "each"}),
    "quantity": (_QUANTITY, _SALE | {"item", "ordered", "sold"}),
}
_OTHER_DATES = {"signup", "sign", "registration", "registered", "joined", "join", "birth", "dob"}
_OTHER_DATES |= {"ship", "delivery"}


class Spelling(Record):
    """How a column of the transactions was written; it settles what a later table leaves ambiguous."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    unit: str = ""


def spellings_of(dataset: Dataset, columns: Transactions) -> dict[str, Spelling]:
    used = map(dataset.column, filter(None, [columns.date, columns.amount, columns.price, columns.quantity]))
    return {c.name: Spelling(decimal=c.decimal, date_order=c.date_order, unit=c.unit) for c in used}


def guess_columns(dataset: Dataset, given: Transactions) -> Transactions:
    """Fill in, by name, the unset columns. Where two suit a part equally well, neither is taken."""
    found = dict(given)

    def named(part: str, kinds: Collection[str]) -> dict[str, set[str]]:
        suitable = (c.name for c in dataset.columns.values() if c.kind in kinds)
        free = {name: set(phrases.words(name)) for name in suitable if name not in found.values()}
        if part == "date":
            return {name: words for name, words in free.items() if not words & _OTHER_DATES}
        own, others = _NAMES[part]
        return {name: words for name, words in free.items() if words & own and words <= own | others}

    def take(part: str, ranks: Mapping[str, tuple[bool, ...]]) -> None:
        best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
        # An id and a code with as many values as each other name the same things.
        is_same = part in ("customer", "order") and len({len(dataset.column(n).tally[1]) for n in best}) == 1
        if found[part] is None and (len(best) == 1 or is_same):
            found[part] = min(best)

    # Namesakes would merge, and a "user" may be the cashier.
    customers = _telling_apart(dataset, named("customer", ("number", "text"))).items()
    ranks = {n: ("name" not in w, w != {"email"}, "user" not in w, bool(w & _NUMBERED)) for n, w in customers}
    take("customer", ranks)
    take("date", {n: (bool(w & _SALE),) for n, w in named("date", ("date",)).items()})
    orders = named("order", ("number", "text")).items()
    plausible = ((n, w) for n, w in orders if _is_order(dataset, n, found["customer"]))
    billed = {"order", "invoice"}
    take("order", {n: (bool(w & _NUMBERED), bool(w & billed), "order" in w) for n, w in plausible})
    if not given.quantity and not given.price:
        amounts = named("amount", ("number",))
        take("amount", {n: () for n in amounts if not repeats_per_order(dataset, n, found["order"])})
    if not found["amount"]:
        take("price", dict.fromkeys(named("price", ("number",)), ()))
        take("quantity", dict.fromkeys(named("quantity", ("number", "yesno")), ()))
    return Transactions(**found)


def keys_of(column: Column) -> pd.Series:
    """Each row's customer or order as text, blank where it has none."""
    text = column.text
    keys = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(NO_KEY, text.type)), None, text).to_pandas()
    # Ids saved from a column with blanks come back as "17850.0".
    return keys.str.removesuffix(".0") if column.kind == "number" else keys


def _telling_apart(dataset: Dataset, named: dict[str, set[str]]) -> dict[str, set[str]]:
    """Without the columns that have far fewer values than another: a "client" of ios, android and web."""
    counts = {name: dataset.column(name).tally[1] for name in named}
    most = max((len(c) for c in counts.values()), default=0)
    fullest = max((c.sum() for c in counts.values()), default=0)
    return {n: named[n] for n, c in counts.items() if 10 * len(c) >= most and 2 * c.sum() >= fullest}


def _is_order(dataset: Dataset, name: str, customer: str | None) -> bool:
    """Orders are about as many as customers, or more. A column "Sale" of Yes, No and Promo is none."""
    return not customer or 2 * len(dataset.column(name).tally[1]) >= len(dataset.column(customer).tally[1])


def repeats_per_order(dataset: Dataset, amount: str, order: str | None) -> bool:
    """Whether the amount is the whole order's, written again on each of its lines."""
    if not order:
        return False
    values = pd.Series(dataset.column(amount).values)
    orders = values.groupby(floats(dataset.column(order).tally[0].indices)).agg(["count", "min", "max"])
    several = orders[orders["count"] > 1]
    is_usual = len(several) >= 0.1 * len(orders) and several["min"].nunique() >= 5
    return bool(is_usual and (several["min"] == several["max"]).mean() >= 0.95)


def looks_like_transactions(dataset: Dataset) -> bool:
    found = guess_columns(dataset, Transactions())
    is_complete = found.date and (found.amount or found.price)
    return bool(is_complete and found.customer and dataset.columns[found.customer].tally[1].mean() >= 1.5)
