import numpy as np
import pandas as pd
import pytest

from segmentation import tables
from segmentation.features.people import are_names


def column(heading, values):
    return tables.read(pd.DataFrame({heading: np.resize(values, 240), "x": range(240)})).column(heading)


@pytest.mark.parametrize("heading", ["patient", "col7", "Seen by", "assigned_to", "Відповідальний", "info"])
@pytest.mark.parametrize(
    "names",
    [
        ["Mary Quill", "Tobias Renn", "Ysolde Marsh", "John Okoro"],
        ["QUILL, MARY", "RENN, TOBIAS", "OKORO, JOHN"],
        ["mary quill", "tobias renn", "john okoro", "Unassigned"],
        ["Dr. Quill", "Dr. Renn", "Mrs Marsh"],
        ["M. Quill", "T. Renn", "Marsh Y."],
        ["Олена Гнатюк", "Северин Шевченко", "Бойко І.П."],
        ["José Peña", "François Roux", "Jürgen Maß"],
        ["Mary", "Tobias", "Ysolde", "John"],
        ["Mary Quill (4417)", "Tobias Renn (12)"],
        ["王伟", "李娜", "김민준"],
    ],
)
def test_names_are_told_under_any_heading(heading, names):
    assert are_names(column(heading, names))


def test_rare_names_need_a_heading_of_people_or_many_values():
    rare = ["Ysolde Marsh", "Tamsin Orrock", "Oyelaran Fash"]
    assert are_names(column("patient", rare))
    assert are_names(column("col7", [f"{a}ix {b}ov" for a in "BCDFGHJK" for b in "LMNPQRST"]))


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("patient", ["Inpatient", "Outpatient"]),
        ("customer", ["Home Office", "Small Business", "Corporate"]),
        ("owner", ["First Owner", "Second Owner", "Third Owner"]),
        ("brand", ["Calvin Klein", "Ralph Lauren", "Hugo Boss"]),
        ("city", ["San Jose", "San Antonio", "St Louis"]),
        ("plan", ["Fiber Optic", "Basic Plus", "Family Max"]),
        ("q1", ["Strongly Agree", "Agree", "Strongly Disagree"]),
        ("when", ["April", "May", "June", "August"]),
        ("origin", ["United States", "Jordan", "Georgia", "France"]),
    ],
)
def test_categories_are_not_names(heading, values):
    assert not are_names(column(heading, values))
