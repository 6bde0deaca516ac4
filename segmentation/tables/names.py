"""What the rows of a header call each column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from segmentation.core.notices import Notice
from segmentation.core.phrases import count, examples
from segmentation.tables.cells import MISSING
from segmentation.tables.units import is_unit

# Qualtrics writes its own key for each column as the header's last row.
IMPORT_KEY = re.compile(r"\{\W*ImportId\b.*")
# What SurveyMonkey writes under a question that has no parts.
FILLER = re.compile(r"(?i)(?:open-ended )?response")
_RULE = re.compile(r":?[-=]{3,}:?")
_TYPE = re.compile(r"(?i)(?:int|float|str|bool|num|date|text|char|varchar|double|decimal|categor)[\w()]*")
_NO_NAME = re.compile(r"^Unnamed: \d+$")  # as pandas saves a blank
_CODE = re.compile(r"\S*[\d_]\S*")


@dataclass(frozen=True)
class Heading:
    """What is known of a column apart from its cells."""

    written: str = ""  # the name as the file has it, with any line break
    question: str = ""  # from a row of questions or descriptions
    other_names: tuple[str, ...] = ()  # its name if another row of the header were the only one
    is_hidden: bool = False
    made_from: tuple[str, ...] | None = None  # for a derived column: all those that its expression rests on


def is_for_programs(row: Sequence[str]) -> bool:
    """Whether a row is a rule or holds import keys. Its first cell may be a row number, added later."""
    cells = [cell for cell in row[row[0].isdecimal() :] if cell]
    return bool(cells) and all(_RULE.fullmatch(cell) or IMPORT_KEY.fullmatch(cell) for cell in cells)


def are_types(row: Sequence[str]) -> bool:
    return all(_TYPE.fullmatch(cell) for cell in row if cell)


def spans(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether upper cells stand over several lower ones, and the lower row cannot name the columns alone."""
    pairs = [(top, "" if bottom == top else bottom) for top, bottom in zip(upper, lower, strict=True)]
    own = [bottom for _, bottom in pairs]
    is_lacking = any(top and not bottom for top, bottom in pairs) or _repeats(own)
    is_wider = any(bottom and not top for top, bottom in pairs) or _repeats(upper)
    return bool(is_lacking and is_wider) and _repeats(_stacked(upper, lower)) < max(1, _repeats(own))


def length(row: Sequence[str]) -> int:
    return sum(map(len, row))


def read_headings(rows: Sequence[Sequence[str]]) -> tuple[list[str], list[Heading], list[Notice]]:
    """Names from the rows of a header: the parts of a question are joined to it, and its code is kept."""
    labels, *rest = [rows[0], *(row for row in rows[1:] if not (is_for_programs(row) or are_types(row)))]
    if rest:
        labels = [_NO_NAME.sub("", label) for label in labels]
    while rest and _are_parts(labels, rest[0]):
        labels = _stacked(labels, rest.pop(0))
    texts = rest[0] if rest else [""] * len(labels)
    if all(texts) and 2 * sum(map(bool, map(_CODE.fullmatch, texts))) > len(texts):
        labels, texts = sorted((labels, texts), key=length)  # codes may stand under their questions
    labels = [label or ("" if text.isdecimal() else text) for label, text in zip(labels, texts, strict=True)]
    names, notices = unique_names(labels)

    questions = [" ".join(text.split()) for text in texts] if length(texts) > length(labels) else []
    times = Counter([*names, *questions])
    questions = [
        q if times[q] == 1 and _can_replace(n, q) else "" for n, q in zip(names, questions, strict=False)
    ]
    others = list(zip(*_other_names(rows), strict=True))
    headings = [
        Heading(
            written=label if tidy(label) == name else name,
            question=questions[at] if questions else "",
            other_names=others[at] if others else (),
        )
        for at, (label, name) in enumerate(zip(labels, names, strict=True))
    ]
    return names, headings, notices


def _can_replace(name: str, text: str) -> bool:
    """Not a unit, nor words that only go on from a plain name, as "in years" does from "age"."""
    goes_on = name.isalpha() and text[:1].islower() and not text.endswith("?")
    return not (goes_on or text.lower() in MISSING or text.isdecimal() or is_unit(text))


def _repeats(row: Sequence[str]) -> int:
    cells = [cell for cell in row if cell]
    return len(cells) - len(set(cells))


def _are_parts(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Not so in a row of descriptions, which has more to say, and says it of every column."""
    if all(bottom for top, bottom in zip(upper, lower, strict=True) if top) and length(lower) > length(upper):
        return False
    pairs = zip(upper, lower, strict=True)
    return spans(upper, lower) or any(bottom and not (top or bottom.isdecimal()) for top, bottom in pairs)


def _stacked(upper: Sequence[str], lower: Sequence[str], *, with_fillers: bool = False) -> list[str]:
    """Names from two rows, where a merged upper cell spans the blanks to its right."""
    # A word under several questions that have no parts tells nothing apart, in any language.
    alone = Counter(
        b for top, b, after in zip(upper, lower, [*upper[1:], "end"], strict=True) if top and after
    )
    names, group = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        group = top or (group if bottom else "")
        is_filler = FILLER.fullmatch(bottom) or (alone[bottom] > 1 and not _repeats(upper))
        is_dropped = top and (bottom == top or (is_filler and not with_fillers))
        names.append(group if is_dropped else f"{group} {bottom}".strip())
    return names


def _other_names(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    if len(rows) == 1:
        return []
    own = [
        [cell or above for cell, above in zip(row, upper, strict=True)]
        for row, upper in zip(rows, [rows[0], *rows], strict=False)
    ]
    return [unique_names(row)[0] for row in (*own, _stacked(rows[0], rows[1], with_fillers=True))]


def tidy(label: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*|\xa0", " ", label)).strip()


def unique_names(labels: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """A trimmed, distinct name for every column. A name that is already unique never changes."""
    tidied = list(map(tidy, labels))
    taken, used = set(tidied), set()
    names, renamed = [], []
    for position, label in enumerate(tidied, start=1):
        name = label
        if not label or label in used:
            name = stem = label or f"column_{position}"
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem}_{copy}"
            renamed.append(name)
        taken.add(name)
        used.add(name)
        names.append(name)
    if not renamed:
        return names, []
    text = (
        f"{count(len(renamed), 'column')} with a blank or repeated name got a new one: {examples(renamed)}."
    )
    return names, [Notice("renamed_columns", text)]
