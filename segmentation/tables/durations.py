"""Lengths of time, such as 00:01:19 or 1m 19s, in seconds."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.tables.cells import Distinct, floats, matches, may_hold
from segmentation.tables.reading import Reading

_CLOCK = r"<?(?P<minus>-?)(?:(?P<d>\d+) days?,? )?(?P<h>\d{1,6}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:[.,]\d+)?)"
_WORDED = (
    r"(?P<minus>-?)(?:(?P<d>\d+) ?d ?)?(?:(?P<h>\d+) ?h ?)?(?:(?P<m>\d+) ?m(?:in)? ?)?"
    r"(?:(?P<s>\d+(?:\.\d+)?) ?s?)?"
)
# Two parts at least, because 5m alone could be metres or millions.
_TWO_PARTS = r"\d+ ?[dhm](?:in)? ?\d+ ?(?:[hms]|min)\b"
_NAME = re.compile(
    r"(?i)dura[ctzç]|dur[ée]e|dauer|duur|elapsed|length|spent|taken|trwania|тривал|длительн|продолжительн|"
    r"time[ _](?:on|to)[ _]|(?:avg|average|total|wait|watch|talk|hold|handl|run|lap|engagement)\w*\W*time"
)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
UNIT = "seconds"


def is_duration(text: str) -> bool:
    return re.fullmatch(_CLOCK, text) is not None


def look_like_durations(cells: pa.ChunkedArray) -> bool:
    is_possible = may_hold(cells, b":", b"d", b"h", b"m")
    return bool(is_possible and matches(cells, rf"^\s*(?:{_CLOCK}\s*$|{_TWO_PARTS})").any())


def read_durations(cells: pa.ChunkedArray) -> Reading:
    """A bare number is taken for seconds."""
    if pa.types.is_duration(cells.type):
        return Reading(cells.to_numpy() / np.timedelta64(1, "s"), unit=UNIT, is_duration=True)
    distinct = Distinct.of(cells)
    seconds = np.fmin(*(_seconds(distinct.text, pattern) for pattern in (_CLOCK, _WORDED)))
    seconds[distinct.missing] = np.nan
    return Reading(*distinct.spread(seconds), unit=UNIT, is_duration=True)


def are_lengths(name: str, seconds: np.ndarray, cells: pa.ChunkedArray) -> bool:
    """14:35:00 is more often a time of day, which few rows have in the hour after midnight."""
    known = seconds[~np.isnan(seconds)]
    is_no_clock = np.median(known) < 3600 or known.max() > 86_400 or matches(cells, _TWO_PARTS).any()
    return bool(known.any() and (is_no_clock or _NAME.search(name)))


def _seconds(text: pa.Array, pattern: str) -> np.ndarray:
    minus, *parts = pc.extract_regex(text, f"^{pattern}$").flatten()
    numbers = (floats(pc.if_else(pc.equal(p, ""), "0", pc.replace_substring(p, ",", "."))) for p in parts)
    total = sum(number * factor for number, factor in zip(numbers, _SECONDS.values(), strict=True))
    return np.where(matches(minus, "-"), -1, 1) * total
