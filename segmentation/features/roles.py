"""What each column is for, and why: the proposal, and the user's word over it."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.threads import parallel_map
from segmentation.features import circumstances, lineage
from segmentation.features.answers.proposal import proposed_items
from segmentation.features.headings import is_calendar_part, is_personal, named_as_code, named_as_id
from segmentation.features.people import are_names
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.rfm.columns import MEASURES
from segmentation.features.variables import Variable
from segmentation.tables import Column, Dataset
from segmentation.tables.cells import matches

RoleName = Literal["feature", "descriptor", "label", "id", "ignored"]

MOSTLY_ONE_VALUE = 0.95
MOSTLY_BLANK = 0.30
WORDED = 0.10
CHOSEN = "Your choice"

_OWN_OUTPUT = r"segment\d*_(confidence|note|distance|unusual_in)"


@dataclass(frozen=True)
class Role:
    """A column's role and the reason for it. `reserve` ranks columns to fall back on, 1 first."""

    name: RoleName
    reason: str
    reserve: int = 0


def assign_roles(dataset: Dataset, recipe: Recipe) -> dict[str, Role]:
    """The role of every column: as the recipe says, and as proposed where it is silent."""
    for name in filter(None, [*(recipe.features or ()), recipe.label, recipe.total, *recipe.columns]):
        dataset.column(name)
    if recipe.label in (recipe.features or ()):
        raise SegmentationError(
            f'"{recipe.label}" is both the label and a feature, so the segments would only echo it; '
            "remove it from the features or choose another label."
        )
    asked = Questionnaire.of(dataset, recipe)
    proposed = parallel_map(lambda column: _propose(column, recipe, asked), dataset.columns.values())
    roles = dict(zip(dataset.columns, proposed, strict=True))
    for name, reason in circumstances.of_table(dataset, recipe.label).items():
        if roles[name].name == "feature" or roles[name].reserve:
            roles[name] = Role("descriptor", reason)
    for name in circumstances.unnamed(dataset):
        if roles[name].name in ("feature", "descriptor"):
            roles[name] = Role("ignored", "Has no name")
    for name, column in dataset.columns.items():
        # The names of such columns would carry people's names and addresses into a report.
        if column.tick and column.tick.separator and roles[column.tick.source].name == "id":
            roles[name] = Role("ignored", "Part of an id, a name or an address")
    for source in {c.tick.source for c in dataset.columns.values() if c.tick and c.tick.separator}:
        if roles[source].name == "descriptor":
            roles[source] = Role("ignored", "Lists of answers, each of which has a yes/no column")
    for name, choice in recipe.columns.items():
        if choice.role and choice.role != roles[name].name:
            roles[name] = Role(choice.role, CHOSEN)
    if recipe.label:
        roles[recipe.label] = Role("label", "Checked against the segments; never used to find them")
    if recipe.unordered or not _use_battery(dataset, asked, roles):
        _fall_back(dataset, roles)
    for name, reason in lineage.superseded(dataset, having("feature", roles), recipe.label).items():
        roles[name] = Role("descriptor", reason)
    if recipe.transactions:
        for name in having("feature", roles):
            roles[name] = Role("descriptor", "Customers are segmented on recency, frequency and monetary")
        for name in roles.keys() & set(MEASURES) - {recipe.label}:
            if not recipe.choice(name).role:
                roles[name] = Role("feature", "Summed up from the transactions")
    if recipe.features is not None:
        for name, role in roles.items():
            if name in recipe.features and role.name != "feature":
                roles[name] = Role("feature", CHOSEN, role.reserve)
            elif name not in recipe.features and role.name == "feature":
                roles[name] = Role("descriptor", "Not among the chosen features", role.reserve)
    return roles


def having(role: RoleName, roles: dict[str, Role]) -> list[str]:
    return [name for name, found in roles.items() if found.name == role]


def yes_no_columns(roles: dict[str, Role]) -> list[str]:
    """The yes/no columns that could serve as features."""
    return [name for name, role in roles.items() if role.reserve == 1]


def is_code(column: Column, recipe: Recipe) -> bool:
    """Whether a column's numbers are names, whose spelling must be kept."""
    if column.kind != "number" or column.name in (recipe.features or ()):
        return False
    is_chosen = recipe.choice(column.name).role == "id"
    return is_chosen or named_as_id(column) or named_as_code(column)


def _use_battery(dataset: Dataset, asked: Questionnaire, roles: dict[str, Role]) -> bool:
    """Put a survey's best batteries in the place of its other columns, if it has any."""
    numeric = having("feature", roles)
    usable = {name for name, role in roles.items() if role.reserve or role.name == "feature"}
    items = set(proposed_items(dataset, asked.batteries, usable, numeric))
    if not items or (len(items) == 2 and len(yes_no_columns(roles)) > 2 > len(set(numeric) - items)):
        return False
    for name in usable:
        battery = asked.battery_of(name)
        if name in items:
            roles[name] = Role(
                "feature", f"A battery of {'ordered ' if name in asked.orders else ''}answers", 2
            )
        elif battery and battery.order:
            roles[name] = Role("descriptor", "Another battery is used", 2)
        elif name in numeric:
            roles[name] = Role("descriptor", "The survey's battery is used instead")
    return True


def _same_words(dataset: Dataset, roles: dict[str, Role]) -> list[str]:
    """Three or more categories with the same few answers, which need no order to be compared."""
    texts = (c for c in dataset.columns.values() if roles[c.name].reserve and c.kind == "text")
    worded = (column for column in texts if not named_as_code(column))
    answers = {column.name: set(column.tally[0].dictionary.to_pylist()) for column in worded}
    scales = (scale for scale in answers.values() if len(scale) <= 11)
    found = max(([n for n in answers if answers[n] <= scale] for scale in scales), key=len, default=[])
    return found if len(found) >= 3 else []


def _fall_back(dataset: Dataset, roles: dict[str, Role]) -> None:
    """With under two numeric features, use yes/no columns or a survey's answers; or else what there is."""
    numeric, yes_no = having("feature", roles), yes_no_columns(roles)
    if len(numeric) >= 2:
        return
    if answers := max(yes_no if len(yes_no) >= 2 else [], _same_words(dataset, roles), key=len):
        for name in numeric:
            roles[name] = Role("descriptor", "The only measurement, so the answers are used instead")
        for name in answers:
            reason = "An answer, in a table with under two measurements"
            roles[name] = Role("feature", reason, roles[name].reserve)
    elif not numeric:
        for name, role in roles.items():
            if role.reserve:
                roles[name] = Role("feature", "Used because the table has no measurements", role.reserve)


def _propose(column: Column, recipe: Recipe, asked: Questionnaire) -> Role:
    if column.is_hidden:
        return Role("ignored", "Hidden in the workbook")
    if column.kind == "empty":
        # As a feature it stops the fit, which must not go ahead without what may be a measurement.
        return Role("feature", "Formulas with no value") if column.ambiguity else Role("ignored", "Empty")
    if re.fullmatch(_OWN_OUTPUT, column.name):
        return Role("ignored", "Written by an earlier segmentation")
    if column.name in asked.orders:
        return _propose_ordered(column, asked.variable(column, recipe))
    if named_as_id(column):
        return Role("id", "Named like an id")
    if column.kind == "text" and (is_personal(column) or are_names(column)):
        return Role("id", "Names or addresses, which describe no group")
    if column.kind == "text" or recipe.choice(column.name).categorical:
        return _propose_text(column)
    if column.digits_only_code:
        return Role("id", "Zero-padded or very long digits")
    values = asked.variable(column, recipe).values
    known = np.sort(values[np.isfinite(values)])
    starts = np.flatnonzero(np.diff(known, prepend=-np.inf))
    if starts.size < 2:
        is_whole = known.size == values.size
        return Role("ignored", "The same value in every row" + ("" if is_whole else " that has one"))
    blank, counts = 1 - known.size / values.size, np.sort(np.diff(starts, append=known.size))
    commonest = counts[-1] / known.size
    if blank > MOSTLY_BLANK:
        return Role("descriptor", f"{phrases.percent(blank)} blank or unknown")
    # Cells such as "about 50" hold a value, so treating them as blanks would bias the column.
    worded = matches(column.text.take(column.unreadable), r"\d").sum() if column.unreadable.size else 0
    if worded > WORDED * values.size:
        return Role("descriptor", f"{phrases.percent(worded / values.size)} of cells mix words and numbers")
    if commonest >= MOSTLY_ONE_VALUE:
        return Role("descriptor", f"{phrases.percent(commonest)} one value")
    if column.kind == "yesno":
        return Role("descriptor", "Yes/no column", reserve=1)
    if column.kind == "date":
        return Role("descriptor", "A date; as a feature it counts days before the reference date", reserve=2)
    # One slip of the finger does not make a scale of two answers.
    if known.size > 4 and counts[:-2].sum() <= (known.size >= 30):
        return Role("descriptor", "Only two values", reserve=2)
    return _propose_number(column, known[starts], known.size)


def _propose_ordered(column: Column, variable: Variable) -> Role:
    if np.count_nonzero(variable.histogram[0]) < 2:
        return Role("ignored", "The same value in every row")
    if (blank := variable.blanks / variable.values.size) > MOSTLY_BLANK:
        return Role("descriptor", f"{phrases.percent(blank)} blank or unknown")
    if column.kind == "number":
        return Role("feature", "Ordered answers")
    return Role("descriptor", "Ordered answers", reserve=2)


def _propose_number(column: Column, distinct: np.ndarray, rows: int) -> Role:
    low, high = distinct[0], distinct[-1]
    if (distinct != np.round(distinct)).any() or low < 0:
        return Role("feature", "A measurement")
    if distinct.size == rows:
        if high - low < 1.1 * rows and (rows >= 50 or (rows >= 10 and low <= 1)):
            return Role("id", "A row counter")
        same_width = low >= 1e8 and high < 2**53 and int(np.log10(low)) == int(np.log10(high))
        if rows >= 20 and same_width and high < 1.5 * low and np.gcd.reduce(distinct.astype(np.int64)) == 1:
            return Role("id", "Long, unique numbers of one width")
    if named_as_code(column):
        return Role("descriptor", "Named like a code, so its numbers are not amounts")
    if is_calendar_part(column.name, high):
        return Role("descriptor", "A calendar part")
    return Role("feature", "A measurement")


def _propose_text(column: Column) -> Role:
    known, counts = column.text.drop_null(), column.tally[1]
    if counts.size < 2:
        return Role("ignored", "The same value in every row")
    if counts.size > max(5, len(known) / 2) or counts.size > 1000:
        if counts.size == len(known) and not pc.any(pc.match_substring(known, " ")).as_py():
            return Role("id", "Different in every row")
        return Role("ignored", f"Free text: {counts.size:,} different values")
    usable = counts.size <= 50 and counts.max() < MOSTLY_ONE_VALUE * len(known) and counts.max() > 1
    usable = usable and len(known) >= (1 - MOSTLY_BLANK) * len(column.text)
    return Role("descriptor", f"A category with {counts.size:,} values", reserve=2 if usable else 0)
