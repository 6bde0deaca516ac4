"""How a raw value is written: in words and figures, and as a spreadsheet's number format."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from segmentation.core import phrases


class Format(NamedTuple):
    """`pattern` is empty for text."""

    spell: Callable[[Any], str]
    pattern: str = ""


TEXT = Format(str)
YES_NO = Format(lambda value: "yes" if value else "no")
COUNT = Format("{:,.0f}".format, "#,##0")
SHARE = Format(phrases.percent, "0.0%")
SCORE = Format(phrases.score, "0.00")
FINE_SCORE = Format("{:.3f}".format, "0.000")
LIFT = Format("{:.1f}×".format, '0.0"×"')


def amounts(values: Iterable[float], *, digits: int = 3, is_year: bool = False) -> Format:
    """For values that stand together: about `digits` of the largest, and no decimals of whole numbers."""
    known = [abs(value) for value in values if math.isfinite(value)]
    is_whole = not any(value % 1 for value in known)
    if is_year:
        return Format(lambda value: f"{value:.1f}".removesuffix(".0"), "0" if is_whole else "0.0")
    decimals = 0 if is_whole else min(10, max(0, digits - 1 - math.floor(math.log10(max(known)))))
    return Format(partial(phrases.number, digits=digits), ("#,##0." + "0" * decimals).rstrip("."))
