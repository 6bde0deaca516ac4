"""Answers in order with their scores: from a file's codes, a number in the text, the words, or the user."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from segmentation.core import phrases
from segmentation.core.notices import Option, Quote, SegmentationError
from segmentation.features.answers.amounts import scale_of_amounts
from segmentation.features.answers.wording import Poles, Scale, is_middle, scale_of
from segmentation.tables import Column
from segmentation.tables.unanswered import is_no_answer, plain

MOST_ANSWERS = 15
# The share of a column that may be typos, which are then blank.
TYPOS = 0.01
WAY_OUT = 0.3

_NUMBERED = (
    r"[(\[]?(?P<number>[-+]?\d{1,2})(?:[.,]0+)?(?:[)\].:=+]|\s|$|-(?!\d))[-–\s=:]*(?P<words>\D*)",
    r"(?P<words>\D*?)\s*[(\[=]?(?<![^\W\d])(?P<number>[-+]?\d{1,2})[)\]]?",
)
BETWEEN_ENDS = "the numbers between its ends"
_OPEN_END = r"(or|and) (more|over|above|less|fewer|under)|"


@dataclass(frozen=True)
class Order:
    """`labels` with their ascending `scores`. `spellings` has the score of other ways to write one.

    `poles` are words for the low and the high scores. `rises` is false where the low scores are the top of
    the scale, as when 1 is "Strongly agree". `source` says how the order is known.
    """

    labels: tuple[str, ...]
    scores: tuple[float, ...]
    source: str = field(compare=False)
    spellings: Mapping[str, float] = field(default_factory=dict, compare=False)
    poles: Poles | None = field(default=None, compare=False)
    rises: bool = field(default=True, compare=False)
    is_amount: bool = field(default=False, compare=False)

    @classmethod
    def of(
        cls, scores: Mapping[str, float], source: str, *, words: Mapping[str, str] | None = None
    ) -> "Order":
        """The first answer with a score is its label. `words` has the answers without their numbers."""
        labels = dict(sorted({score: answer for answer, score in [*scores.items()][::-1]}.items()))
        spellings = {key(answer): float(score) for answer, score in scores.items()}
        order = cls(tuple(labels.values()), tuple(map(float, labels)), source, spellings)
        said = [(words or {}).get(label, label) for label in order.labels]
        if amounts := scale_of_amounts(order.labels) or scale_of_amounts(said):
            said = list(order.labels) if order.labels[0] in amounts.steps else said
            order = replace(order, is_amount=True)
        scale = amounts or scale_of([said[0], said[len(said) // 2], said[-1]]) or scale_of(said)
        if scale := scale or scale_of([said[0], said[-1]]) or _ends(said[0], said[-1]):
            rises = scale.steps[said[0]] < scale.steps[said[-1]]
            low, high = scale.poles or ("", "")
            return replace(order, rises=rises, poles=scale.poles and ((low, high) if rises else (high, low)))
        return order

    @classmethod
    def of_codes(cls, low: int, high: int) -> "Order":
        codes = range(low, high + 1)
        spellings = {str(code): float(code) for code in codes}
        return cls(tuple(spellings), tuple(spellings.values()), "its codes", spellings)

    @property
    def is_bare(self) -> bool:
        """Whether the answers are only their own scores."""
        return self.labels == tuple(f"{score:g}" for score in self.scores)

    @property
    def middle(self) -> float:
        return (self.scores[0] + self.scores[-1]) / 2

    @property
    def top(self) -> slice:
        """The top two answers; or one, where two would be most of the scale."""
        size = 2 if len(self.labels) > 3 else 1
        return slice(-size, None) if self.rises else slice(size)

    def outline(self) -> str:
        if self.is_bare:
            return f"{self.labels[0]} to {self.labels[-1]}"
        ends = ((self.labels[at], f"{self.scores[at]:g}") for at in (0, -1))
        return " to ".join(label if score in label else f"{label} ({score})" for label, score in ends)

    def between(self, low: float, high: float) -> str:
        """The answers that score over `low`, and up to `high`."""
        labels = [label for label, score in zip(self.labels, self.scores, strict=True) if low < score <= high]
        return " or ".join(labels) if len(labels) <= 2 else f"from {labels[0]} to {labels[-1]}"

    def with_ends_swapped(self) -> "Order":
        labels = (self.labels[-1], *self.labels[1:-1], self.labels[0])
        return Order.of(dict(zip(labels, self.scores, strict=True)), self.source).also(self.spellings)

    def also(self, spellings: Mapping[str, float]) -> "Order":
        return replace(self, spellings={**spellings, **self.spellings})


def key(text: str) -> str:
    """The same for any capitals, and for 2, +2 and 2.0. Letters are lowered one by one, as SQL does it."""
    return re.sub(r"^\+|[.,]0*$", "", "".join(letter.lower()[0] for letter in text))


def tally(column: Column) -> dict[str, int]:
    """The rows with each text, commonest first."""
    encoded, counts = column.tally
    found = zip(encoded.dictionary.to_pylist(), counts.tolist(), strict=True)
    return dict(sorted(found, key=lambda pair: (-pair[1], pair[0])))


def scored(column: Column, spellings: Mapping[str, float | None]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score, NaN if it has none; and the rows whose text is neither listed nor a non-answer."""
    encoded = column.tally[0]
    texts = encoded.dictionary.to_pylist()
    keys = list(map(key, texts))
    scores = np.array([*map(spellings.get, keys), None], float)
    is_new = [k not in spellings and not is_no_answer(text) for k, text in zip(keys, texts, strict=True)]
    rows = encoded.indices.fill_null(-1).to_numpy()
    return scores[rows], np.flatnonzero(np.array([*is_new, False])[rows] if any(is_new) else [])


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+", key(text)))


def of_labels(labels: Mapping[float, str], *, is_shared: bool, is_ordinal: bool) -> Order | None:
    """From value labels, if they run in the order of their codes, or the file says that they do.

    `is_shared` by the items of a battery.
    """
    real = [code for code, label in labels.items() if not is_no_answer(label)] or [0]
    # A "Not sure" that is coded between two answers is a step.
    codes = {
        label: code
        for code, label in sorted(labels.items())
        if not is_no_answer(label) or (is_middle(label) and min(real) < code < max(real))
    }
    if not 2 <= len(codes) <= MOST_ANSWERS:
        return None
    words = {label: found[1] if (found := _numbered(label)) else label for label in codes}
    scale = scale_of_amounts(codes) or scale_of(words.values())
    steps = [scale.steps.get(label) or scale.steps[words[label]] for label in codes] if scale else []
    said = list(words.values())
    if steps and sorted(steps) not in (steps, steps[::-1]):
        # The codes are out of order, as when "Neither" was put last.
        order = Order.of(dict(zip(codes, steps, strict=True)), "its words", words=words)
        return order.also({f"{code:g}": step for code, step in zip(codes.values(), steps, strict=True)})
    is_marked = not all(said) and sum(map(bool, said)) <= 3
    is_graded = len(said) > 2 and ((is_ordinal and is_shared) or _runs_between_opposites(said, is_shared))
    if not (steps or is_marked or is_graded):
        return None
    order = Order.of(codes, "its codes", words=words)
    return order.also({f"{code:g}": code for code in codes.values()})


def of_texts(counts: Mapping[str, int], *, is_shared: bool) -> Order | None:
    """From the texts of a column or a battery, commonest first."""
    answers = [text for text in counts if not is_no_answer(text)]
    if len(set(map(key, answers))) > MOST_ANSWERS + 5:
        return None
    rows = sum(counts[text] for text in answers)
    worded = [text for text in answers if not is_number(text)]
    common = [text for text in answers if counts[text] > TYPOS * rows]
    for kept in dict.fromkeys(map(tuple, (answers, worded, common))):
        # Any number among words is a stray code, until there are too many of them to be strays.
        share = sum(counts[text] for text in kept) / (rows or 1)
        is_enough = share >= (0.8 if list(kept) == worded else 1 - 2 * TYPOS) and len(kept) > 1
        if is_enough and (order := _of_answers(kept, is_shared)):
            order = _with_rare(order, [text for text in worded if text not in kept], is_shared)
            unsure = [text for text in counts if is_no_answer(text) and is_middle(text)]
            # Between two sides that have no other middle, "Not sure" is that.
            return (unsure and _whole([*order.labels, unsure[0]])) or order
    # Beside a scale that lacks nothing, one more answer is a way out, such as "I have no car".
    others = ([text for text in worded if text != out] for out in worded if counts[out] < WAY_OUT * rows)
    found = [order for rest in others if (order := _whole(rest))] if len(worded) in (6, 8) else []
    return found[0] if len(found) == 1 else None


def _whole(answers: Sequence[str]) -> Order | None:
    """A scale of just these answers, with as many on each side of a middle one."""
    if (scale := scale_of(answers)) is None or len(scale.steps) != len(answers) or len(answers) % 2 == 0:
        return None
    order = Order.of(scale.steps, "its words")
    has_two_sides = order.poles and not order.poles[0].startswith("not ")
    return order if has_two_sides and is_middle(order.labels[len(answers) // 2]) else None


def _between_ends(answers: Sequence[str]) -> Order | None:
    """ "Strongly disagree", 2, 3, 4, "Strongly agree", and perhaps a word in the middle too."""
    numbers = {int(key(answer)) for answer in answers if is_number(answer)}
    words = [answer for answer in answers if not is_number(answer)]
    if len(words) not in (2, 3) or len(numbers) < 2 or min(numbers) not in (1, 2):
        return None
    free = [n for n in range(min(numbers) - 1, max(numbers) + 2) if n not in numbers]
    scale = scale_of(words) or (_ends(*words) if len(words) == 2 else None)
    if scale is None or len(free) != len(words) or free[-1] > 11:
        return None
    scores = dict(zip(sorted(words, key=scale.steps.__getitem__), free, strict=True))
    order = Order.of(scores | {str(n): n for n in numbers}, BETWEEN_ENDS)
    return order.also({str(n): float(n) for n in free})


def _with_rare(order: Order, rare: list[str], is_shared: bool) -> Order:
    """An answer is no typo for being rare."""
    for text in rare:
        wider = _of_answers([*order.labels, text], is_shared)
        order = order if wider is None or key(text) in order.spellings else wider
    return order


def _of_answers(answers: Sequence[str], is_shared: bool) -> Order | None:
    if (scale := scale_of_amounts(answers) or scale_of(answers)) is not None:
        return Order.of(scale.steps, "its words")
    if order := _between_ends(answers):
        return order
    parts = {answer: found for answer in answers if (found := _numbered(answer))}
    words = {answer: text for answer, (_, text) in parts.items()}
    by_number = {number: plain(text) for number, text in sorted(parts.values())}
    if len(parts) < len(answers) or not 3 <= len(by_number) <= MOST_ANSWERS:
        return None
    if any(text and plain(text) != by_number[number] for number, text in parts.values()):
        return None
    numbers, said = list(by_number), list(by_number.values())
    if numbers[-1] - numbers[0] > MOST_ANSWERS:
        return None
    # "1 North, 2 South" and "Store 1, Store 2" are numbered, and no more.
    are_ends = sum(map(bool, said)) <= 3 and not all(said)
    is_known = scale_of(said) or _runs_between_opposites(said, is_shared)
    # "1 star" to "5 stars", where the number comes first.
    is_tallied = len({text.rstrip("s") for text in said}) == 1 and all(a[0].isdigit() for a in answers)
    is_tallied &= numbers[-1] - numbers[0] < len(numbers)
    if not (are_ends or is_known or is_tallied or (is_shared and len(set(said)) == len(said))):
        return None
    scores = {answer: float(number) for answer, (number, _) in parts.items()}
    unchosen = {str(n): float(n) for n in range(numbers[0], numbers[-1]) if n not in by_number}
    order = Order.of(scores | unchosen, "the numbers in its text", words=words)
    is_count = are_ends and all(re.fullmatch(_OPEN_END, text) for text in said)
    return replace(order, is_amount=is_count).also({f"{score:g}": score for score in order.scores})


def _numbered(text: str) -> tuple[int, str] | None:
    found = next(filter(None, (re.fullmatch(shape, text.replace("−", "-")) for shape in _NUMBERED)), None)
    return found and (int(found["number"]), found["words"].strip())


def _ends(first: str, last: str) -> Scale | None:
    """Two ends that are too few to make a scale by themselves."""
    return scale_of([first, "neutral", last]) if first and last else None


def _runs_between_opposites(said: Sequence[str], is_shared: bool) -> bool:
    """In a language that is not known, a battery's scale still has one word at both ends and between."""
    first, last = said[0], said[-1]
    shortest = min(first, last, key=len)
    stems = [word for word in plain(shortest).split() if word in plain(first) and word in plain(last)]
    is_worded_alike = any(
        len(stem) > 3 and 2 * sum(stem in plain(s) for s in said) > len(said) for stem in stems
    )
    return bool(_ends(first, last)) or (is_shared and is_worded_alike and first != last and len(said) <= 7)


def answers_of(column: Column, unknown: Collection[float] = ()) -> list[str]:
    """Those that an order must list, in the order of their codes or numbers, or else commonest first."""
    texts = [text for text in tally(column) if not is_no_answer(text)]
    if column.value_labels and column.kind != "number":
        return [label for label in column.value_labels.values() if not is_no_answer(label)]
    texts = list({key(text): text for text in reversed(texts)}.values())[::-1]
    texts = [text for text in texts if not (is_number(text) and int(key(text)) in unknown)]
    return sorted(texts, key=lambda text: found[0] if (found := _numbered(text)) else math.inf)


def of_user(column: Column, levels: Sequence[str], unknown: Collection[float]) -> Order:
    """An answer in square brackets is blank. A labelled column's answers may be given by their codes."""
    held = {key(text) for text in tally(column)}
    labels = {f"{code:g}": label for code, label in column.value_labels.items() if column.kind != "number"}
    known = held | {key(label) for label in labels.values()}
    blank = [level for level in levels if level[:1] + level[-1:] == "[]" and key(level) not in known]
    listed = [lvl if key(lvl) in known else labels.get(key(lvl), lvl) for lvl in levels if lvl not in blank]
    if twice := next((a for a, b in pairwise(sorted(listed, key=key)) if key(a) == key(b)), None):
        raise _fault(column, Quote("lists {}", [twice], instead="lists an answer"), " twice; list it once")
    if len(listed) < 2:
        raise _fault(column, "needs two answers or more; list them all, lowest first, as a|b|c")
    given = {key(level) for level in (*listed, *(level[1:-1].strip() for level in blank))}
    if omitted := [text for text in answers_of(column, unknown) if key(text) in held - given]:
        remedy = "; list every answer, with square brackets around any that should be blank"
        raise _fault(column, Quote("omits {}", omitted, instead="omits an answer"), remedy)
    steps = {level: step for step, level in enumerate(listed, 1)}
    order = Order.of(steps, "your order", words={a: found[1] for a in listed if (found := _numbered(a))})
    codes = {
        code: order.spellings[key(label)] for code, label in labels.items() if key(label) in order.spellings
    }
    return order.also(codes)


def _fault(column: Column, *what: str | Quote) -> SegmentationError:
    return SegmentationError(f"The order of {phrases.quoted([column.name])} ", *what, Option("levels"), ".")


def pooled(tallies: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Several columns' rows with each text, commonest first."""
    rows: dict[str, int] = {}
    for counts in tallies:
        for text, count in counts.items():
            rows[text] = rows.get(text, 0) + count
    return dict(sorted(rows.items(), key=lambda pair: (-pair[1], pair[0])))
