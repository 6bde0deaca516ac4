"""Whom the rows of a table stand for, where its id or its questions say so."""

import re
from collections.abc import Collection

from segmentation.core import headers
from segmentation.features.answers.order import Order
from segmentation.features.roles import Role
from segmentation.tables import Dataset

_SUBJECTS = {"resp": "respondent"} | {
    noun: noun for noun in ("customer", "client", "respondent", "employee", "member", "user", "listing")
}
_GRADES = {"good", "high"}
_QUESTION = re.compile(r"(\S+ ){3,}\S*\?|I (\S+ ){2,}")


def subject_of(dataset: Dataset, roles: dict[str, Role], orders: Collection[Order] = ()) -> str:
    """ "customer" if a customer id differs in every row, or a bare id does and other headers speak of one.

    Failing that, whoever answers several questions is a "respondent".
    """
    ids = (dataset.columns[name] for name, role in roles.items() if role.name == "id")
    named = [(set(headers.read(column.name).words), column) for column in ids]
    said = {word for name in dataset.columns for word in headers.read(name).words}
    for words, column in named:
        is_bare = words == {"id"} and len(named) == 1
        found = (said & {"customer", "client", "employee"} if is_bare else words) & _SUBJECTS.keys()
        if len(found) == 1 and len(column.tally[1]) == dataset.n_rows:
            return _SUBJECTS[found.pop()]
    # Houses and cars are graded from poor to good too.
    opinions = sum(
        bool(order.poles) and not order.is_amount and _GRADES.isdisjoint(order.poles or ())
        for order in orders
    )
    questions = sum(bool(_QUESTION.match(c.question or name)) for name, c in dataset.columns.items())
    return "respondent" if opinions >= 3 or questions >= 2 else "row"
