"""Which columns of a table of transactions hold the customer, the order, the date and the money."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.documents import Record
from segmentation.core.read_options import DateOrder, Decimal
from segmentation.features.recipe import Transactions
from segmentation.features.transforms.rfm.names import meanings
from segmentation.tables import Column, Dataset
from segmentation.tables.cells import blanked, floats, matches

MEASURES = ("recency", "frequency", "monetary")
# What databases and spreadsheets write in place of a customer or an order.
NO_KEY = ("null", "(null)", "\\n", "n/a", "#n/a", "na", "none", "(blank)", "-")

SALE = {"order", "invoice", "sale"}
_MONEY = {"item", "net", "paid", "price", "usd", "converted"}
# For each part, meanings of which its column's name has one, and the only others that it may have:
# "Order ID" names the order and "total" the amount, but "Order status" and "discount amount" do not.
_NAMES = {
    "customer": ({"customer", "user", "email"}, {"number", "name", "billing"}),
    "order": (SALE, {"number", "name", "amazon"}),
    "amount": ({"amount", "total"}, SALE | _MONEY),
    "price": ({"price"}, _MONEY | {"unit", "amount", "sale", "selling", "retail"}),
    "quantity": ({"quantity"}, SALE | {"item", "sold", "total"}),
}
_OTHER_DATES = {"signup", "sign", "registration", "registered", "joined", "join", "birth", "dob", "customer"}
_OTHER_DATES |= {"ship", "shipped", "delivery", "delivered", "cancelled", "refunded", "updated", "modified"}

Named = dict[str, frozenset[str]]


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

    def named(part: str, *kinds: str) -> Named:
        return _named(dataset, part, kinds, taken=[found[other] for other in (*_NAMES, "date")])

    def take(part: str, ranks: Mapping[str, tuple[bool, ...]]) -> None:
        best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
        # An id and a code with as many values as each other name the same things.
        is_same = part in ("customer", "order") and len({len(dataset.column(n).tally[1]) for n in best}) == 1
        if found[part] is None and (len(best) == 1 or is_same):
            found[part] = min(best)

    # Namesakes would merge, and a "user" may be the cashier.
    customers = _telling_apart(dataset, named("customer", "number", "text"))
    emails = [name for name, words in customers.items() if "email" in words]
    ranks = {
        n: ("name" not in w, bool(w - {"email", "billing"}), "user" not in w, "number" in w)
        for n, w in customers.items()
        if n in emails or not any(_lacks_guests(dataset.column(n), dataset.column(e)) for e in emails)
    }
    take("customer", ranks)
    take("date", _date_ranks(dataset, named("date", "date"), found["customer"]))
    orders = named("order", "number", "text") or _numbered_names(dataset)
    plausible = ((n, w) for n, w in orders.items() if _is_order(dataset, n, found["customer"]))
    take("order", {n: ("number" in w, bool(w & {"order", "invoice"}), "order" in w) for n, w in plausible})
    prices, quantities = named("price", "number"), named("quantity", "number", "yesno")
    if not given.quantity and not given.price:
        amounts = {
            name: words
            for name, words in named("amount", "number").items()
            if not repeats_per_order(dataset, name, found["order"])
            if quantities or not any(_may_count(dataset, name, price) for price in prices)
        }
        is_mixed = any(
            len(dataset.column(n).tally[1]) > 1 for n in dataset.columns if meanings(n) == {"currency"}
        )
        take("amount", {n: (is_mixed and is_converted(n), "converted" not in w) for n, w in amounts.items()})
    if not found["amount"]:
        take("price", {name: (not _is_cost(name), "unit" in words) for name, words in prices.items()})
        take("quantity", dict.fromkeys(quantities, ()))
        is_guessed = found["price"] and found["quantity"] and (given.amount, given.price) == (None, None)
        if is_guessed and _is_line_total(dataset, found["price"], found["quantity"]):
            found |= {"amount": found["price"], "price": None, "quantity": given.quantity}
    return Transactions(**found)


def _named(
    dataset: Dataset, part: str, kinds: Collection[str], *, taken: Collection[str | None] = ()
) -> Named:
    free = {
        c.name: meanings(c.name) for c in dataset.columns.values() if c.kind in kinds and c.name not in taken
    }
    if part == "date":
        return {name: words for name, words in free.items() if not words & _OTHER_DATES}
    own, others = _NAMES[part]
    found = {name: words for name, words in free.items() if words & own and words <= own | others}
    if part == "price" and any("price" in words and not _is_cost(name) for name, words in free.items()):
        # Beside a price, a cost is the shop's own; but WooCommerce calls what was charged "Item Cost".
        return {name: words for name, words in found.items() if "item" in words or not _is_cost(name)}
    return {name: words for name, words in found.items() if part != "amount" or _is_amount(name)}


def named_as_money(dataset: Dataset, kind: str) -> list[str]:
    return [*_named(dataset, "amount", [kind]), *_named(dataset, "price", [kind])]


def _is_cost(name: str) -> bool:
    return "cost" in name.lower()


def _is_amount(name: str) -> bool:
    """A "total price" is one; a "sales price" and an "amount (per unit)" are the price of one item."""
    words = meanings(name, remarks=True)
    if "price" in words and ("total" not in words or _is_cost(name)):
        return False
    return words.isdisjoint({"unit", "tax", "discount", "shipping", "refund", "refunded"})


def is_converted(name: str) -> bool:
    """Whether the heading itself says that all amounts are in one currency."""
    return bool(meanings(name, remarks=True) & {"usd", "converted"})


def _date_ranks(dataset: Dataset, named: Named, customer: str | None) -> dict[str, tuple[bool, ...]]:
    """The sale's date is on every row, and unlike the day of signing up it differs within a customer."""
    if len(named) < 2:
        return dict.fromkeys(named, ())
    days = {name: pd.Series(dataset.column(name).values) for name in named}
    who = floats(dataset.column(customer).tally[0].indices) if customer else np.zeros(dataset.n_rows)
    fullest = max(values.count() for values in days.values())

    def rank(name: str, words: frozenset[str]) -> tuple[bool, ...]:
        groups, is_full = days[name].groupby(who), days[name].count() >= 0.9 * fullest
        is_made = "created" in words and bool((groups.min() < groups.max()).any())
        return is_full, bool(words & SALE), bool(words & SALE) and words <= SALE | {"date"}, is_made

    return {name: rank(name, words) for name, words in named.items()}


def _numbered_names(dataset: Dataset) -> Named:
    """Shopify heads its order numbers, such as #1001, with "Name"."""
    names = (c for c in dataset.columns.values() if meanings(c.name) == {"name"} and c.kind != "empty")
    return {
        c.name: frozenset() for c in names if matches(c.tally[0].dictionary, r"^\S*\d\S*$").mean() >= 0.95
    }


def _may_count(dataset: Dataset, amount: str, price: str) -> bool:
    """Whether an "amount" of 3 beside a price of 40 is really the quantity."""
    amounts, prices = dataset.column(amount).values, dataset.column(price).values
    return not (amounts % 1 > 0).any() and bool(np.nanmedian(np.abs(amounts)) < np.nanmedian(prices) / 2)


def _is_line_total(dataset: Dataset, price: str, quantity: str) -> bool:
    """Whether a price has been multiplied by the quantity already, as Amazon's "item-price" has."""
    if "unit" in meanings(price, remarks=True):
        return False
    if price.lower() == "item-price" and not {"purchase-date", "item-tax"}.isdisjoint(dataset.columns):
        return True
    cents, counts = np.round(100 * dataset.column(price).values), dataset.column(quantity).values
    # Round prices divide by 2 and 5 anyway, but not by 3 or 7.
    telling = (cents > 0) & (counts > 0) & ((counts % 3 == 0) | (counts % 7 == 0))
    single = (cents > 0) & (counts > 0) & ~telling
    if np.unique(cents[telling]).size < 8 or not single.any():
        return False
    return bool(
        (cents[telling] % counts[telling] == 0).mean() >= 0.98 and (cents[single] % 3 == 0).mean() < 0.8
    )


def keys_of(column: Column) -> pd.Series:
    """Each row's customer or order as text, blank where it has none."""
    text = column.text
    keys = blanked(text, pc.is_in(pc.ascii_lower(text), pa.array(NO_KEY, text.type))).to_pandas()
    # Ids saved from a column with blanks come back as "17850.0".
    return keys.str.removesuffix(".0") if column.kind == "number" else keys


def folded_addresses(keys: pd.Series) -> pd.Series:
    """With e-mail addresses in small letters: by Arrow's rules, as those of pandas depend on the dtype."""
    text = pa.array(keys, pa.large_string())
    folded = pc.if_else(pc.match_substring(text, "@"), pc.utf8_lower(text), text)
    return folded.to_pandas().set_axis(keys.index)


def customers_of(column: Column) -> pd.Series:
    """E-mail addresses that differ only in capitals are one customer, under one of those spellings."""
    keys = keys_of(column).astype("category")
    written = keys.cat.categories.to_series()
    folded = folded_addresses(written)
    if folded.is_unique:
        return keys
    return keys.astype(written.dtype).map(written.groupby(folded).transform("last")).astype("category")


def _lacks_guests(ids: Column, emails: Column) -> bool:
    """Whether the addresses know buyers without an account, whose id a shop leaves blank or writes as 0."""
    keys, addresses = keys_of(ids), keys_of(emails)
    is_guest = keys.isna() | (keys == "0")
    return bool(addresses[is_guest].nunique() > 1 and addresses.isna().sum() < is_guest.sum() / 2)


def _telling_apart(dataset: Dataset, named: Named) -> Named:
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
    """Dated money, and customers who come back; a few are enough where the rows have order numbers."""
    if not (named_as_money(dataset, "number") and _named(dataset, "date", ["date"])):
        return False
    customers = _telling_apart(dataset, _named(dataset, "customer", ["number", "text"]))
    orders = _named(dataset, "order", ["number", "text"]) or _numbered_names(dataset)
    keys = [name for name, words in customers.items() if "name" not in words] or list(customers)
    rows_each = min((dataset.columns[name].tally[1].mean() for name in keys), default=0)
    return bool(
        rows_each >= (1.05 if any(_is_order(dataset, name, keys[0]) for name in orders if keys) else 1.5)
    )
