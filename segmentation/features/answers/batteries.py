"""Batteries: the columns that put one question about several things, and so have the same answers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from segmentation.features.answers import order as orders
from segmentation.features.answers.codes import codes_of, is_counted, order_of_codes, span_of
from segmentation.features.answers.order import MOST_ANSWERS, Order, is_number, key, pooled, tally
from segmentation.features.answers.wording import is_graded
from segmentation.features.headings import named_as_code
from segmentation.tables import Column
from segmentation.tables.unanswered import is_no_answer

# So many neighbours on one scale of bare codes are no coincidence, whatever they are called.
LONG_RUN = 5
# With their strays, and in several spellings.
MOST_TEXTS = 40

_QUESTION = r"(?i:q|qn|question|item|statement)[ _.]?\d+"
# Q2_1, q23a, Q5r3 and A4_2; "Rate us [Speed]"; trust_3, att3 and "Statement C".
_GRID = re.compile(rf"({_QUESTION}(?=[^\d\s])|[A-Za-z]{{1,2}}\d+(?=[_.]\d|r\d|[a-z]$)).+|(.+?) ?\[.+\]", re.S)
_ITEM = re.compile(r"(?P<stem>.{25,}?)(?: ?\[(?P<row>.+)\]|(?: [-–]|[?:](?! [-–\[])) (?P<item>.+))", re.S)
_SERIES = re.compile(r"(\D*[^\W\d_])(?:[ _.-]?\d{1,3}|[ _.-][A-Za-z])")


@dataclass(frozen=True)
class Battery:
    """Its `columns`, in the table's order. `order` is None for ticks, brands and words of unknown order."""

    name: str
    columns: tuple[str, ...]
    order: Order | None = None


def grid_of(column: Column) -> str:
    """The question that it is one part of, or ""."""
    if column.tick and column.tick.separator:
        return column.tick.source
    found = _GRID.fullmatch(column.name)
    return (found[1] or found[2]) if found else ""


def is_question(column: Column) -> bool:
    """Whether its heading is a question, or a question's number."""
    asks = any(text.endswith("?") or re.match(r"I \w", text) for text in (column.name, column.question))
    return asks or bool(
        re.match(rf"{_QUESTION}|(?i:statement|item) \w$", column.name) or _GRID.match(column.name)
    )


def _stem(column: Column) -> str:
    return grid_of(column) or (found[1] if (found := _SERIES.fullmatch(column.name)) else "")


def _grouped[T](items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def _battery(columns: Sequence[Column], order: Order | None = None) -> Battery:
    names = tuple(column.name for column in columns)
    stems = set(map(_stem, columns))
    words = zip(*map(str.split, names), strict=False)
    opening = " ".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, words)).strip(" -:")
    if len(stems) == 1 and (grid_of(columns[0]) or len(min(stems)) > 2):
        return Battery(min(stems), names, order)
    return Battery(f"{opening}…" if " " in opening else _from_first(names), names, order)


def _from_first(names: Sequence[str]) -> str:
    span = f"{names[0]} to {names[-1]}"
    return f"{names[0]}, and {len(names) - 1} more" if " " in names[0] + names[-1] else span


def in_words(columns: Sequence[Column]) -> Iterator[Battery]:
    """Those of labelled and text columns. A column with an order of its own comes as a battery of one."""
    labelled = [column for column in columns if column.value_labels and column.kind == "text"]
    for same in _grouped(labelled, lambda column: tuple(column.value_labels.items())):
        is_ordinal = all(column.declared and column.declared.measure == "ordinal" for column in same)
        order = orders.of_labels(same[0].value_labels, is_shared=len(same) > 2, is_ordinal=is_ordinal)
        for group in _by_grid(same):
            if order or (grid_of(group[0]) and len(group) > 2):
                yield _battery(group, order)
    texts = [c for c in columns if _has_words(c) and not c.value_labels and _has_few_texts(c)]
    has_measurements = sum(column.kind == "number" for column in columns) > 1
    for group in _by_grid(texts):
        for battery in _with_same_words(group):
            # Among measurements, the same few words are more often a customer's options than answers.
            if battery.order or not has_measurements or not _is_yes_or_no(group, battery):
                yield battery


def _has_words(column: Column) -> bool:
    """A scale with words at its ends alone is mostly numbers."""
    if column.kind != "number" or not column.unreadable.size or not _has_few_texts(column):
        return column.kind == "text"
    words = (text for text in tally(column) if not (is_number(text) or is_no_answer(text)))
    return any(map(is_graded, words))


def _has_few_texts(column: Column) -> bool:
    """The first cells spare a column of ids from being counted."""
    return len(column.cells[:1000].unique()) <= 3 * MOST_TEXTS and len(column.tally[1]) <= MOST_TEXTS


def _is_yes_or_no(columns: Sequence[Column], battery: Battery) -> bool:
    first = next(column for column in columns if column.name == battery.columns[0])
    return not is_question(first) and {"yes", "no"} <= set(map(key, tally(first)))


def _by_grid(columns: Sequence[Column]) -> list[list[Column]]:
    """Question by question, and then all that belong to none."""
    sizes = Counter(map(_stem, columns))
    return _grouped(columns, lambda c: _stem(c) if sizes[_stem(c)] > (1 if grid_of(c) else 2) else "")


def _with_same_words(columns: Sequence[Column]) -> Iterator[Battery]:
    tallies = {column: tally(column) for column in columns}
    answers = {column: _answers(counts) for column, counts in tallies.items()}
    # Columns mostly hold the very same answers, which need only be understood once.
    kinds = sorted(_grouped(columns, answers.get), key=lambda kind: (-len(answers[kind[0]]), -len(kind)))

    def order_of(group: Sequence[Column]) -> Order | None:
        return orders.of_texts(pooled(tallies[column] for column in group), is_shared=len(group) > 2)

    groups: list[tuple[list[Column], set[str]]] = []
    for kind in kinds:
        own = answers[kind[0]]
        for group, theirs in groups:
            if own <= theirs or (own & theirs and _are_one(order_of(group + kind), own, theirs)):
                group += kind
                theirs |= own
                break
        else:
            groups.append((kind, set(own)))
    place = {column: at for at, column in enumerate(columns)}
    for group, held in groups:
        group.sort(key=place.__getitem__)
        if order := order_of(group):
            yield _battery(group, _facing(order, [tallies[column] for column in group]))
            continue
        group = [column for column in group if column.kind == "text" and not named_as_code(column)]
        if 2 <= len(held) <= 11 and len(group) > 2:
            yield _battery(group)


def _facing(order: Order, items: Sequence[dict[str, int]]) -> Order:
    """Words do not say which end is 1. An item that leans to one end leans to the number beside it too."""
    if order.source != orders.BETWEEN_ENDS:
        return order

    def lean(item: dict[str, int], step: int) -> float:
        low, high = (item.get(order.labels[at], 0) for at in (step, -1 - step))
        return (high - low) / (high + low + 1) ** 0.5

    # By chance each product is about 1 either way, and 1 for the low end is by far the commoner.
    evidence = sum(lean(item, 0) * lean(item, 1) for item in items) / len(items) ** 0.5
    return order.with_ends_swapped() if evidence < -2 else order


def _answers(counts: dict[str, int]) -> frozenset[str]:
    """Without the stray codes and typos in which the items of one battery differ."""
    said = {text: count for text, count in counts.items() if not is_no_answer(text)}
    rows = sum(said.values())
    least = 0.2 * rows if 2 * sum(n for text, n in said.items() if is_number(text)) < 0.4 * rows else 0
    return frozenset(key(t) for t, n in said.items() if n > (least if is_number(t) else 0.002 * rows))


def _are_one(together: Order | None, own: frozenset[str], theirs: set[str]) -> bool:
    """Whether two sets of answers are parts of one scale.

    "Agree" in one and "Somewhat agree" in the other are more likely two wordings of a five-point scale.
    """
    if together is None or not own | theirs <= together.spellings.keys():
        return False
    return len(together.labels) <= max(5, len(theirs) + 1) or together.source != "its words"


def in_codes(every: Sequence[Column], *, without: Collection[str]) -> Iterator[Battery]:
    """Those among columns of bare numbers. `every` is all of the table's, which tells the neighbours."""
    numbers = [column for column in every if column.kind == "number" and column.name not in without]
    series = (group for group in _grouped(filter(_stem, numbers), _stem) if len(group) > 1)
    grids = [group for group in series if 2 * sum(map(is_counted, group)) <= len(group)]
    in_grids = {column for group in grids for column in group}
    numbers = [column for column in numbers if column in in_grids or not is_counted(column)]
    has_grids = any(grid_of(group[0]) for group in grids)
    codes = {column: found for column in (numbers if len(numbers) > 1 else ()) if (found := codes_of(column))}
    free = dict.fromkeys(codes)
    for group in grids:
        items = [codes[column] for column in group if column in codes]
        asked = is_question(group[0])
        # Beside Q2_1 and Q2_2, Q5 and Q6 are questions of their own.
        if has_grids and asked and not grid_of(group[0]):
            free = {column: None for column in free if column not in group}
            continue
        is_whole = len(items) == len(group) > (1 if asked else 2) and (grid_of(group[0]) or _are_alike(items))
        if is_whole and (order := order_of_codes(items, are_questions=asked)):
            free = {column: None for column in free if column not in group}
            yield _battery(group, _with_marks(order, group[0]))
    free = {column: None for column in free if not (grid_of(column) or named_as_code(column))}
    for is_free, neighbours in groupby(every, free.__contains__):
        for run in _runs(list(neighbours), codes) if is_free else ():
            asked = all(map(is_question, run)) or bool(run[0].value_labels)
            is_long = len(run) >= (2 if asked else LONG_RUN)
            if is_long and (order := order_of_codes([codes[column] for column in run], are_questions=asked)):
                yield _battery(run, _with_marks(order, run[0]))


def _top(item: dict[int, int]) -> int:
    high = (span_of([item]) or (0, max(item)))[1]
    return max(code for code in item if code <= high)


def _are_alike(items: Sequence[dict[int, int]]) -> bool:
    """Q1 to Q20 may hold a gender and a region too. Only an item on which all agree stops short."""
    tops = [_top(item) for item in items]
    usual = Counter(tops).most_common(1)[0][0]
    short = [item for item, top in zip(items, tops, strict=True) if top < usual]
    return max(tops) <= usual + 1 and not any(map(_is_own_question, short))


def _is_own_question(item: dict[int, int]) -> bool:
    """Whether its highest code is too common for there to have been a higher one."""
    return item[_top(item)] > max(15 if _top(item) > 2 else 0, 0.2 * sum(item.values()))


def _runs(neighbours: list[Column], codes: dict[Column, dict[int, int]]) -> Iterator[list[Column]]:
    """Neighbours whose codes reach the same top."""
    run: list[Column] = []
    for column in neighbours:
        if run and not _belongs(codes[column], codes[run[0]]):
            yield run
            run = []
        run.append(column)
    yield run


def _belongs(item: dict[int, int], first: dict[int, int]) -> bool:
    shorter = min(item, first, key=_top)
    return _top(item) == _top(first) or (abs(_top(item) - _top(first)) <= 3 and not _is_own_question(shorter))


def _with_marks(order: Order, column: Column) -> Order:
    """With the words that a file gives to some of the codes, as to the two ends."""
    marks = {code: label for code, label in column.value_labels.items() if code in order.scores}
    if not marks or len(order.scores) > MOST_ANSWERS:
        return order
    labels = {marks.get(score, label): score for label, score in zip(order.labels, order.scores, strict=True)}
    return Order.of(labels, order.source).also(order.spellings)


def of_other_grids(columns: Sequence[Column]) -> Iterator[Battery]:
    """The ticks and amounts of one question, which have no order but can share a role."""
    asked = (c for c in columns if grid_of(c) and c.kind in ("number", "yesno"))
    for group in _grouped(asked, lambda column: (grid_of(column), column.kind)):
        if len(group) > 3:
            yield _battery(group)


def own_words(battery: Battery, columns: Sequence[Column]) -> dict[str, str]:
    """Its items without the long question that each repeats, if they can be understood so."""
    parts = [_ITEM.fullmatch(column.question or column.name) for column in columns]
    if len({part and part["stem"] for part in parts}) > 1 or not parts[0]:
        return {}
    own = {c.name: part["row"] or part["item"] for c, part in zip(columns, parts, strict=True) if part}
    # "Price" needs its question, unless the answers say that it is important.
    are_statements = sum(len(text.split()) for text in own.values()) > 3 * len(own)
    return own if are_statements or (battery.order and battery.order.poles) else {}


def named_apart(batteries: Sequence[Battery]) -> list[Battery]:
    """One question may have two batteries."""
    times = Counter(battery.name for battery in batteries)
    return [replace(b, name=_from_first(b.columns)) if times[b.name] > 1 else b for b in batteries]


def of_order(columns: Sequence[Column], order: Order) -> Iterator[Battery]:
    """Those among columns that the user has given one order."""
    return (_battery(group, order) for group in _by_grid(columns))
