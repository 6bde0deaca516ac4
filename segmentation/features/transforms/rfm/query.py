"""Summing transactions by customer, in SQL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sqlglot import exp

from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Transactions
from segmentation.features.transforms.rfm.cancellations import QUALIFIED, UNFLAGGED, VOID, Mark
from segmentation.features.transforms.rfm.columns import NO_KEY, Spelling
from segmentation.features.transforms.rfm.currencies import Currency
from segmentation.features.transforms.rfm.lines import ONLY_CANCELLED, ONLY_RETURNS
from segmentation.features.variables import EPOCH
from segmentation.sql import cells
from segmentation.sql.building import SOURCE, Reasons, Sql, Stages, among, call, case, column, divided, null

if TYPE_CHECKING:
    from segmentation.features.transforms.rfm.transform import Rfm

# The features that are not measures, each with whether it is a yes/no column.
Traits = dict[str, bool]


def customers(table: Sql, stages: Stages, rfm: "Rfm", traits: Traits) -> tuple[Sql, Reasons]:
    """One row a customer: the measures, the traits, and how many rows that matter were not read."""
    columns, currency, not_before = rfm.parts, rfm.currency, rfm.recency_from
    values = _line(stages, columns, rfm.spellings, traits) | _conditions(stages, rfm.cancelled_by, currency)
    values["odd_amount"] = exp.or_(values["odd_amount"], *stages.unread.values())
    if stages.aside:
        values["is_aside"] = exp.or_(*(fails for fails, _ in stages.aside))
    lines = stages.select(table, values, keep=False)
    if stages.aside:
        lines = exp.select("*").from_(_source(lines), copy=False).where(~column("is_aside"), copy=False)
    if rfm.cancelled_by or currency:
        lines = _by_order(lines, stages, rfm)
    customer, day, amount, order = map(column, ("customer", "day", "amount", "order"))
    odd_amount, odd_day = column("odd_amount"), column("odd_day")
    void, paid_in = column("void") if rfm.cancelled_by else exp.false(), column("paid_in")
    if columns.rates:
        amount = amount * case(*((paid_in.eq(code), rate) for code, rate in columns.rates.items()))
    if rfm.cancelled_by:
        amount, odd_amount = case((~void, amount)), odd_amount & ~void
    is_purchase = amount >= 0
    usable = ~null(day) & (void | (is_purchase if columns.returns == "ignore" else ~null(amount)))
    last = call(exp.Max, case((usable, day)))
    following: Sql = exp.Window(this=call(exp.Max, last)) + 1
    if not_before:
        following = call(exp.Greatest, following, (not_before - EPOCH).days)
    bought = usable & is_purchase
    money = call(exp.Coalesce, call(exp.Sum, case((usable, amount))), 0.0)
    outputs = {
        str(columns.customer): call(exp.Max, _by_bytes(stages, column("spelled"))),
        "recency": following - call(exp.Coalesce, call(exp.Max, case((bought, day))), last),
        # Without an order number, a customer's purchases on one day count as one order.
        "frequency": _distinct(case((bought, order))) + _distinct(case((bought & null(order), day))),
        "monetary": divided(call(exp.Round, money * 1_000_000), 1_000_000),
    }
    for at, (name, is_answer) in enumerate(traits.items()):
        trait = case((usable, column(f"trait_{at}")))
        outputs[name] = call(exp.Max, trait) if is_answer else call(exp.Min, _by_bytes(stages, trait))
    # Anyone's date may be the latest, from which everyone's recency is counted.
    outputs["unread_rows"] = _count(odd_amount) + exp.Window(this=call(exp.Sum, _count(odd_day)))
    reasons: Reasons = [(column("unread_rows") > 0, "Left out: SQL cannot read a date or an amount")]
    if currency and currency.only:
        # The library refuses such a table; a query can only leave those customers out.
        outputs["other_currency_rows"] = _count(usable & ~void & paid_in.neq(currency.only))
        reasons.append((column("other_currency_rows") > 0, "Left out: paid in another currency"))
    never, returned = column("frequency").eq(0), column("monetary") < 0
    if rfm.cancelled_by:
        reasons.append((never & ~returned, f"Left out: {ONLY_CANCELLED}"))
    if columns.only_returns == "aside":
        reasons.append((never & returned, f"Left out: {ONLY_RETURNS}"))
    query = (
        exp.select(*(stages.line(name, value) for name, value in outputs.items()))
        .from_(_source(lines), copy=False)
        .where(~null(customer), copy=False)
        .group_by(customer, copy=False)
        .having(_count(usable | odd_amount | odd_day) > 0, copy=False)
    )
    return query.subquery(copy=False), reasons


def _by_bytes(stages: Stages, text: Sql) -> Sql:
    """Text that sorts as it does in the library, whatever the database's locale."""
    if stages.dialect.name != "postgres":
        return text
    return exp.Collate(this=text, expression=exp.to_identifier("C", quoted=True))


def _source(query: exp.Select) -> Sql:
    return query.subquery(exp.to_identifier(SOURCE, quoted=True), copy=False)


def _by_order(lines: exp.Select, stages: Stages, rfm: "Rfm") -> exp.Select:
    """The lines, with whether each is cancelled and its currency: its order's, where it says nothing."""

    def of_order(value: Sql) -> Sql:
        within = exp.Window(this=call(exp.Max, value), partition_by=[column("customer"), column("order")])
        return case((~null(column("order")), within))

    verdict = case((column("amount") < 0, 0), (column("marked"), 1), (column("stated"), 2), otherwise=0)
    void: Sql = verdict.eq(1)
    paid_in = column("currency")
    if rfm.parts.order:
        void = call(exp.Coalesce, void | of_order(verdict).eq(1), False)
        paid_in = call(exp.Coalesce, paid_in, of_order(paid_in))
    added = [stages.line("void", void)] if rfm.cancelled_by else []
    added += [stages.line("paid_in", paid_in)] if rfm.currency else []
    return exp.Select(expressions=[exp.Star(), *added]).from_(_source(lines), copy=False)


def _conditions(stages: Stages, marks: Mapping[str, Mark], currency: Currency | None) -> dict[str, Sql]:
    """Whether a transaction's own cells mark it as cancelled, whether they say anything, and its currency."""
    marked, stated = list[Sql](), list[Sql]()
    for name, mark in marks.items():
        word = stages.named("word", call(exp.Lower, cells.key(stages, name)))
        is_void = cells.matches(word, VOID) & ~cells.matches(word, QUALIFIED)
        marked.append(is_void if mark == "status" else ~among(word, UNFLAGGED))
        stated.append(~null(word))
    values = {"marked": exp.or_(*marked), "stated": exp.or_(*stated)} if marks else {}
    return values | ({"currency": call(exp.Upper, _key(stages, currency.column))} if currency else {})


def _line(
    stages: Stages, columns: Transactions, known: dict[str, Spelling], traits: Traits
) -> dict[str, Sql]:
    """What `customers` needs of one transaction."""
    factors = [columns.amount] if columns.amount else [columns.price, columns.quantity]
    if not (columns.customer and columns.date and factors[0]):
        raise SegmentationError("The model does not name its date and amount columns; fit it again.")
    written = [(name, known.get(name, Spelling())) for name in factors if name]
    amounts = [cells.number(stages, name, decimal=how.decimal, unit=how.unit) for name, how in written]
    day = cells.day(stages, columns.date, order=known.get(columns.date, Spelling()).date_order)
    who = stages.named("who", _key(stages, columns.customer))
    values = {
        "customer": case((cells.matches(who, ".*@.*"), call(exp.Lower, who)), otherwise=who),
        "spelled": who,
        "day": day.value,
        "amount": amounts[0].value * amounts[1].value if amounts[1:] else amounts[0].value,
        "order": _key(stages, columns.order) if columns.order else day.value,
        "odd_amount": exp.or_(*(amount.doubtful for amount in amounts)),
        "odd_day": day.doubtful,
    }
    for at, (name, is_answer) in enumerate(traits.items()):
        values[f"trait_{at}"] = cells.yesno(stages, name).value if is_answer else cells.key(stages, name)
    return values


def _key(stages: Stages, name: str) -> Sql:
    """The counterpart of `keys_of`."""
    key = cells.key(stages, name)
    is_none = among(call(exp.Lower, key), NO_KEY)
    whole = cells.matches(key, "[0-9]+[.]0"), cells.removed(key, "[.]0$")
    return case((is_none, None), whole, otherwise=key)


def _distinct(value: Sql) -> Sql:
    return exp.Count(this=exp.Distinct(expressions=[value]))


def _count(condition: Sql) -> Sql:
    return call(exp.Count, case((condition, 1)))
