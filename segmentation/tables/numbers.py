"""Numbers as people type them."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Quote, Wording
from segmentation.core.phrases import count
from segmentation.core.read_options import Decimal
from segmentation.tables.cells import (
    SAMPLE_SIZE,
    Distinct,
    cast_whole,
    flags,
    floats,
    is_text,
    matches,
    may_hold,
    sample,
)
from segmentation.tables.digits import Shapes
from segmentation.tables.marks import LARGEST, find_slips, with_decimal, with_mark
from segmentation.tables.reading import SLIPS, Conventions, Form, Reading
from segmentation.tables.units import CURRENCIES, Affix, read_affix, unit_key

# A currency may end in a point. Its letters are Latin to Cyrillic, as all of Unicode's are slow to compile.
_PARTS = (
    r"^(?P<before>(?:[-+(−–]?[a-zA-Z\x{c0}-\x{52f}]+\.)?\D{0,8}?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+|\.$)?)"
    r"(?P<after>\D{0,24}[23]?)$"
)
_CODE = r"^(?:0\d+|-?\d{16,}|\+\d{10,})$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_DECIMAL_POINT = r"^[-+]?(?:\d*\.(?:\d{1,2}|\d{4,})|(?:0|\d{4,})?\.\d{3})$"
_DASH_AND_UNIT = re.compile(r"([^\s-]*) *- *([^\s-]*)")
PADDED_DASH = " - {2,}"
_NOT_A_NUMBER = Affix(np.nan)


def read_numbers(cells: pa.ChunkedArray, conventions: Conventions) -> Reading:
    return replace(_written(cells, conventions) if is_text(cells) else _stored(cells), from_digits=True)


def _written(cells: pa.ChunkedArray, conventions: Conventions) -> Reading:
    """The same result in whichever of three ways is quickest for these cells."""
    few, style = sample(cells), conventions.style or Form()
    if style.decimal != "," and style.bare_is_in_unit and (plain := _plain(cells, few)):
        return plain
    if _is_varied(cells, few):
        shapes = Shapes.of(cells)
        reading = _formatted(shapes.distinct, conventions, shapes)
        if not reading.ambiguity:  # which would quote a shape for a cell
            return reading
    return _formatted(Distinct.of(cells), conventions)


def _is_varied(cells: pa.ChunkedArray, few: pa.ChunkedArray) -> bool:
    return few is not cells and len(few.unique()) > SAMPLE_SIZE // 2


def _stored(cells: pa.ChunkedArray) -> Reading:
    if pa.types.is_duration(cells.type):
        return Reading(cells.to_numpy() / np.timedelta64(1, "D"), unit="days")
    if pa.types.is_temporal(cells.type):
        return Reading(np.full(len(cells), np.nan), np.flatnonzero(flags(cells.is_valid())))
    values = floats(cells)
    infinite = np.isinf(values)
    if infinite.any():
        values = np.where(infinite, np.nan, values)
    too_long = 0 if pa.types.is_floating(cells.type) else np.count_nonzero(np.abs(values) >= 1e15)
    return Reading(values, np.flatnonzero(infinite), code_cells=int(too_long))


def _plain(cells: pa.ChunkedArray, few: pa.ChunkedArray) -> Reading | None:
    """The common case, at the speed of a cast."""
    numbers = cast_whole(cells, few, pa.float64())
    if numbers is None:
        return None
    values = floats(numbers)
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    if largest >= LARGEST:
        return None
    proven = bool(matches(few, _DECIMAL_POINT).sum() > 1.5 * SLIPS * matches(few, _EITHER_WAY).sum())
    if not proven and may_hold(cells, b"."):
        if matches(cells, _EITHER_WAY).any():
            return None
        proven = bool(matches(cells, _DECIMAL_POINT).any())
    if proven:
        suspects = values == np.trunc(values)
    else:
        suspects = flags(pc.starts_with(cells, "0"))
        if suspects.any():
            suspects = suspects & (pc.binary_length(cells).to_numpy() > 1)
        if largest >= 1e9:
            suspects = suspects | (np.abs(values) >= 1e9)
    codes = int(matches(cells.filter(suspects), _CODE).sum()) if suspects.any() else 0
    mark: Decimal | None = "." if proven else None
    return Reading(values, decimal=mark, proven=proven, code_cells=codes, style=Form(decimal=mark))


def _formatted(distinct: Distinct, conventions: Conventions, shapes: Shapes | None = None) -> Reading:
    given = conventions.style
    # Where columns are aligned, every cell is padded, and a dash is only a blank.
    is_aligned = given.is_aligned if given else len(pc.utf8_length(distinct.written).unique()) == 1
    text = _with_zeros(distinct, is_aligned=is_aligned)
    before, digits, after = (part.fill_null("") for part in pc.extract_regex(text, _PARTS).flatten())
    point, comma = with_mark(digits, "."), with_mark(digits, ",")
    is_number = ~(np.isnan(point) & np.isnan(comma))

    around = pc.binary_join_element_wise(before, after, pa.scalar("0", before.type))
    encoded = pc.if_else(is_number, around, "?0").dictionary_encode()
    affixes = [read_affix(*text.split("0", 1)) or _NOT_A_NUMBER for text in encoded.dictionary.to_pylist()]
    affix_of = encoded.indices.to_numpy()
    factors, reading = _factors(affixes, affix_of, distinct.counts, np.fmin(point, comma), given)
    factors = factors[affix_of]

    one_way, are_few = find_slips(distinct, digits, point * factors, comma * factors, reading.unit)
    slips = one_way & (given.slips_are_outvoted if given else are_few)
    reading = with_decimal(reading, distinct, digits, point * factors, comma * factors, slips, conventions)
    chosen, other = (comma, point) if reading.decimal == "," else (point, comma)
    sizes = np.where(np.isnan(chosen) & ~slips, other, chosen)
    values = shapes.sizes(sizes) * factors[distinct.of_row] if shapes else (sizes * factors)[distinct.of_row]
    unreadable = distinct.unreadable(np.isnan(sizes * factors))
    codes = distinct.count(matches(distinct.text, _CODE))
    remark = reading.remark or _about_nothings(distinct, sizes)
    style = replace(
        reading.style,
        decimal=reading.decimal,
        ambiguity=reading.ambiguity,
        slips_are_outvoted=are_few,
        is_aligned=is_aligned,
    )
    return replace(
        reading, values=values, unreadable=unreadable, code_cells=codes, remark=remark, style=style
    )


def _with_zeros(distinct: Distinct, *, is_aligned: bool) -> pa.Array:
    """The text, with a 0 for the dash that accounting formats show in its place: "$ -", or padded by two."""
    dashed = matches(distinct.text, r"^\D{0,8}-\D{0,8}$")
    if not dashed.any():
        return distinct.text

    def as_zero(written: str, text: str) -> str:
        found = _DASH_AND_UNIT.fullmatch(text)
        is_padded = re.fullmatch(PADDED_DASH, written) and not is_aligned
        is_zero = is_padded or (found and unit_key(found[1] + found[2]) in CURRENCIES)
        return text.replace("-", " 0 ").strip() if is_zero else text

    pairs = (part.filter(dashed).to_pylist() for part in (distinct.written, distinct.text))
    return pc.replace_with_mask(distinct.text, dashed, pa.array(map(as_zero, *pairs), distinct.text.type))


def _about_nothings(distinct: Distinct, sizes: np.ndarray) -> Wording | None:
    """A dash or "none" may mean zero or unknown. Beside real zeros it is the latter."""
    nothings = matches(distinct.text, r"(?i)^(?:[-–—]|none|nil)$") & np.isnan(sizes)
    if not nothings.any() or (sizes == 0).any():
        return None
    return (
        f"has no zeros, but {count(distinct.count(nothings), 'cell')} with ",
        Quote("{}", [distinct.first(nothings)], instead="a dash or a word for nothing"),
        ", which were read as unknown: if they mean zero, write 0 in them.",
    )


def _factors(
    affixes: list[Affix],
    affix_of: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    given: Form | None,
) -> tuple[np.ndarray, Reading]:
    """Each affix's factor (NaN if it is not in the column's unit), and that unit."""
    rows = np.bincount(affix_of, counts, len(affixes)).astype(int)
    factors = np.array([affix.factor for affix in affixes])
    keys = np.array([affix.key for affix in affixes], dtype=object)

    # A stray "150k" or a column of "4K" and "8K" is not a count of thousands; "1.2K" throughout is.
    lettered = np.array([bool(affix.letter) for affix in affixes], dtype=bool)
    is_quantity = any(affix.letter.islower() for affix in affixes) or (sizes[lettered[affix_of]] % 1).any()
    is_common = rows[lettered].sum() >= 0.05 * rows[~np.isnan(factors)].sum()
    letters_multiply = given.letters_multiply if given else bool(is_quantity and is_common)
    if not letters_multiply:
        factors[lettered] = np.nan

    by_key: Counter[str] = Counter()
    written: dict[str, str] = {}
    for index in sorted(np.flatnonzero(~np.isnan(factors)), key=lambda i: (-rows[i], affixes[i].unit)):
        by_key[keys[index]] += rows[index]
        written.setdefault(keys[index], affixes[index].unit)
    total, bare = by_key.total(), by_key.pop("", 0)
    key, with_unit = by_key.most_common(1)[0] if by_key else ("", 0)

    remark = None
    if with_unit < bare and key not in CURRENCIES:
        key = ""  # a "500 g" among bare numbers is there because it differs from them
    elif with_unit < bare:
        remark = (
            Quote("has {}", [written[key]], instead="names a currency"),
            f" in only {count(with_unit, 'cell')}; the other numbers were taken to be in that currency too.",
        )
    bare_sizes = sizes[((keys == "") & ~np.isnan(factors))[affix_of]]
    # 0.12 beside 15% could be 12% or 0.12%.
    are_fractions = key == "%" and len(bare_sizes) and 0 < bare_sizes.max() <= 1
    style = given or Form(unit_key=key, bare_is_in_unit=not are_fractions, letters_multiply=letters_multiply)
    in_unit = (keys == style.unit_key) | ((keys == "") & style.bare_is_in_unit)
    others = [other for other in by_key if other != key]
    is_mixed = len(by_key) > 1 and sum(by_key[other] for other in others) > 0.1 * total
    mixed = tuple(written[each] for each, _ in by_key.most_common()) if is_mixed else ()
    unit = written.get(style.unit_key, style.unit_key)
    reading = Reading(np.empty(0), unit=unit, remark=remark, mixed_units=mixed, style=style)
    return np.where(in_unit, factors, np.nan), reading
