"""Numbers, lists and column names as a reader wants them in a sentence."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from segmentation.core import headers

if TYPE_CHECKING:
    import numpy as np


def _rounded(value: float, decimals: int) -> float:
    """As Excel and PowerPoint would show it, to agree with their cells and labels: 23.65 gives 23.7."""
    units = math.floor(float(f"{abs(value) * 10**decimals:.15g}") + 0.5)
    return (-units if value < 0 else units) / 10**decimals


def number(value: float, *, digits: int = 3) -> str:
    """About `digits` significant digits, never dropping a whole unit: 4,075, 12.3, 0.0457."""
    if not math.isfinite(value):
        return "–"
    if value != 0 and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
    text = f"{_rounded(value, decimals):,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(share: float) -> str:
    """A share that never rounds to nothing or to everything when it is neither."""
    if not math.isfinite(share):
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    decimals = int(0 < share < 0.095 or 0.99 < share < 1)
    return f"{_rounded(share, decimals + 2):.{decimals}%}"


def score(value: float | None) -> str:
    """An index such as ARI or silhouette, to two decimals."""
    return "–" if value is None or not math.isfinite(value) else f"{_rounded(value, 2):.2f}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def ordinal(n: int) -> str:
    return f"{n}{'th' if n % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def listing(items: Iterable[object], *, most: int = 6, last: str = "and") -> str:
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def quoted(names: Iterable[str], *, last: str = "and") -> str:
    return listing((f'"{name}"' for name in names), last=last)


def excerpt(text: str) -> str:
    """A cell in quotation marks, on one line, and cut if it is long."""
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= 60 else f'"{line[:59]}…"'


def examples(texts: Iterable[str], *, most: int = 3) -> str:
    first = list(islice(texts, most + 1))
    return ", ".join(map(excerpt, first[:most])) + (" and others" if len(first) > most else "")


def rows_named(positions: "Sequence[int] | np.ndarray") -> str:
    """Rows by the numbers that a spreadsheet shows, given their positions from 0."""
    shown = ", ".join(str(position + 1) for position in positions[:5])
    more = f" and {len(positions) - 5:,} more" if len(positions) > 5 else ""
    return f"{'row' if len(positions) == 1 else 'rows'} {shown}{more}"


def shared_start(lists: Iterable[Sequence[str]]) -> list[str]:
    """The words, or the letters, with which all of them begin."""
    return [first for first, *_ in takewhile(lambda each: len(set(each)) == 1, zip(*lists, strict=False))]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def spoken(column: str) -> str:
    """A column's name as running text: ``avgOrderValue`` gives "average order value"."""
    return headers.read(column).text


def words(column: str) -> list[str]:
    """The lower-case words of a column's name as it is written, for recognising what it holds."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_", " ", column)
    return re.findall(r"[^\W\d]+", parted.lower()) + re.findall(r"[#№]", column)
