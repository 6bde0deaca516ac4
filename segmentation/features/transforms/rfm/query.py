"""Summing transactions by customer, in SQL."""

from datetime import date

from sqlglot import exp

from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Transactions
from segmentation.features.transforms.rfm.columns import NO_KEY, Spelling
from segmentation.features.variables import EPOCH
from segmentation.sql import cells
from segmentation.sql.building import SOURCE, Reasons, Sql, Stages, among, call, case, column, divided, null

# The features that are not measures, each with whether it is a yes/no column.
Traits = dict[str, bool]


def customers(
    lines: exp.Select, stages: Stages, columns: Transactions, not_before: date | None, traits: Traits
) -> tuple[Sql, Reasons]:
    """One row a customer: the measures, the traits, and how many rows that matter were not read."""
    customer, day, amount, order = map(column, ("customer", "day", "amount", "order"))
    odd_amount, odd_day = column("odd_amount"), column("odd_day")
    is_purchase = amount >= 0
    usable = ~null(day) & (is_purchase if columns.returns == "ignore" else ~null(amount))
    last = call(exp.Max, case((usable, day)))
    following: Sql = exp.Window(this=call(exp.Max, last)) + 1
    if not_before:
        following = call(exp.Greatest, following, (not_before - EPOCH).days)
    bought = usable & is_purchase
    money = call(exp.Sum, case((usable, amount)))
    outputs = {
        str(columns.customer): customer,
        "recency": following - call(exp.Coalesce, call(exp.Max, case((bought, day))), last),
        # Without an order number, a customer's purchases on one day count as one order.
        "frequency": _distinct(case((bought, order))) + _distinct(case((bought & null(order), day))),
        "monetary": divided(call(exp.Round, money * 1_000_000), 1_000_000),
    }
    for at, (name, is_answer) in enumerate(traits.items()):
        trait = case((usable, column(f"trait_{at}")))
        if not is_answer and stages.dialect.name == "postgres":
            trait = exp.Collate(this=trait, expression=exp.to_identifier("C", quoted=True))
        outputs[name] = call(exp.Max if is_answer else exp.Min, trait)
    # Anyone's date may be the latest, from which everyone's recency is counted.
    outputs["unread_rows"] = _count(odd_amount) + exp.Window(this=call(exp.Sum, _count(odd_day)))
    query = (
        exp.select(*(stages.line(name, value) for name, value in outputs.items()))
        .from_(lines.subquery(exp.to_identifier(SOURCE, quoted=True), copy=False), copy=False)
        .where(~null(customer), copy=False)
        .group_by(customer, copy=False)
        .having(_count(usable | odd_amount | odd_day) > 0, copy=False)
    )
    unread = column("unread_rows") > 0
    return query.subquery(copy=False), [(unread, "Left out: SQL cannot read a date or an amount")]


def line(stages: Stages, columns: Transactions, known: dict[str, Spelling], traits: Traits) -> dict[str, Sql]:
    """What `customers` needs of one transaction."""
    factors = [columns.amount] if columns.amount else [columns.price, columns.quantity]
    if not (columns.customer and columns.date and factors[0]):
        raise SegmentationError("The model does not name its date and amount columns; fit it again.")
    written = [(name, known.get(name, Spelling())) for name in factors if name]
    amounts = [cells.number(stages, name, decimal=how.decimal, unit=how.unit) for name, how in written]
    day = cells.day(stages, columns.date, order=known.get(columns.date, Spelling()).date_order)
    values = {
        "customer": _key(stages, columns.customer),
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
