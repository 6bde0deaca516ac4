"""Whom the rows of a table stand for, where its id says so."""

from segmentation.core import headers
from segmentation.features.roles import Role
from segmentation.tables import Dataset

_SUBJECTS = {"resp": "respondent"} | {
    noun: noun for noun in ("customer", "client", "respondent", "employee", "member", "user", "listing")
}


def subject_of(dataset: Dataset, roles: dict[str, Role]) -> str:
    """ "customer" if a customer id differs in every row, or a bare id does and other headers speak of one."""
    ids = (dataset.columns[name] for name, role in roles.items() if role.name == "id")
    named = [(set(headers.read(column.name).words), column) for column in ids]
    said = {word for name in dataset.columns for word in headers.read(name).words}
    for words, column in named:
        is_bare = words == {"id"} and len(named) == 1
        found = (said & {"customer", "client", "employee"} if is_bare else words) & _SUBJECTS.keys()
        if len(found) == 1 and len(column.tally[1]) == dataset.n_rows:
            return _SUBJECTS[found.pop()]
    return "row"
