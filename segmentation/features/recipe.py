"""Everything the user decides before a fit. Whatever is left unset is decided from the data."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from segmentation.core.documents import Document, Fields, Migrations, Record
from segmentation.core.notices import Option, SegmentationError
from segmentation.core.read_options import ReadOptions
from segmentation.core.settings import Setting, settings_of

MAX_K = 100

Log = Literal["none", "scaled", "plain"]
# A table knows its columns by their trimmed names.
Name = Annotated[str, StringConstraints(strip_whitespace=True)]

# The groups of settings. The dashboard has a card for each that it does not show where it is needed.
MAIN, COLUMNS, PREPARATION, FITTING, STABILITY = "Main", "Columns", "Preparation", "Fitting", "Stability"
RFM = "Transactions to customers"

_STARTS = {"k-means++": "k-means++", "random": "Random rows"}
_RESAMPLINGS = {"bootstrap": "Bootstrap", "drop": "Some rows dropped at random"}
_RETURNS = {"subtract": "Subtract from spend", "ignore": "Ignore"}
_CANCELLED = {"skip": "Leave out", "count": "Count as purchases"}
_ONLY_RETURNS = {"aside": "Set aside", "segment": "Segment with the others"}
_CURRENCY = 'With several currencies: the one to keep, rates such as "EUR=1;USD=0.9", or "any" to add them.'
_CURRENCIES = 'a currency, rates such as "EUR=1;USD=0.9", or "any"'
ANY_CURRENCY = "any"
_PARTS = ("customer", "date", "amount", "quantity", "price", "order")
_TODAY = re.compile(r"(?i)\bcurrent_date\b|\btoday\s*\(")
_LATEST = "The latest date; or 2026-12-31"
_NUMBERS = "numbers with a point and no grouping, and a semicolon between them"


def _typed_list(value: object) -> object:
    """ "0; 999" as typed. A comma between digits could be a list, a decimal mark or grouping."""
    if not isinstance(value, str) or re.search(r"\d,\d", value):
        return value
    return [part for part in re.split("[;,]", value) if part.strip()]


def _typed_levels(value: object) -> object:
    """ "Never|Monthly|Weekly" as typed."""
    return [level for level in value.split("|") if level.strip()] if isinstance(value, str) else value


def _rates(text: str) -> dict[str, float]:
    """ "EUR=1; usd=0.9" as typed. A currency without a rate has 1."""
    pairs = [part.partition("=") for part in text.split(";") if part.strip()]
    rates = {code.strip().upper(): float(rate if sign else 1) for code, sign, rate in pairs}
    # Two currencies without rates would be added up unconverted.
    is_rated = len(pairs) == 1 or all(sign for _, sign, _ in pairs)
    if not (is_rated and len(rates) == len(pairs) and all(c and 0 < r < math.inf for c, r in rates.items())):
        raise ValueError(text)
    return rates


def _currency(text: str | None) -> str | None:
    if text and text.lower() == ANY_CURRENCY:
        return ANY_CURRENCY
    return text if text and _rates(text) else None


class ColumnChoice(Record):
    """The user's decisions on one column. `role` is for a column that is neither feature nor label."""

    role: Annotated[
        Literal["descriptor", "id", "ignored"] | None,
        Setting("Role", "NAME=descriptor, id or ignored.", COLUMNS),
    ] = None
    categorical: Annotated[
        bool, Setting("Category", "Treat a column's numbers as categories.", COLUMNS, option="category")
    ] = False
    levels: Annotated[
        tuple[Name, ...] | None,
        BeforeValidator(_typed_levels),
        Setting("Order", "NAME=a|b|c|[blank one]: answers, lowest first; NAME= for no order.", COLUMNS),
    ] = None
    log: Annotated[Log | None, Setting("Log", "NAME=none, scaled or plain.", COLUMNS)] = None
    cap: Annotated[
        bool | None,
        Setting("Cap", "NAME=yes or no: cap one feature's extremes.", COLUMNS, option="cap_column"),
    ] = None
    unknown: Annotated[
        tuple[float, ...] | None,
        BeforeValidator(_typed_list),
        Setting("Values that mean unknown", "NAME=0;999 blanks these; NAME= none.", COLUMNS, takes=_NUMBERS),
    ] = None
    weight: Annotated[
        float, Setting("Weight", "NAME=2 makes a feature count double.", COLUMNS, limits=(0.001, 1000))
    ] = 1
    alias: Annotated[str, Setting("Alias", "NAME=TEXT: what to call a column.", COLUMNS)] = ""

    def _reading(self) -> "ColumnChoice":
        return ColumnChoice(categorical=self.categorical, levels=self.levels, unknown=self.unknown)


class Transactions(Record):
    """The columns that turn transactions into customers. Unset ones are found by name; "" is none."""

    customer: Annotated[Name | None, Setting("Customer", "The customer column.", RFM)] = None
    date: Annotated[Name | None, Setting("Date", "The date column.", RFM)] = None
    amount: Annotated[Name | None, Setting("Amount", "The amount column.", RFM)] = None
    quantity: Annotated[Name | None, Setting("Quantity", "With --price, in place of an amount.", RFM)] = None
    price: Annotated[Name | None, Setting("Price", "The unit price column.", RFM)] = None
    order: Annotated[Name | None, Setting("Order", "The order column. Default: one order a day.", RFM)] = None
    returns: Annotated[
        Literal["subtract", "ignore"], Setting("Returns", "Negative amounts.", RFM, choices=_RETURNS)
    ] = "subtract"
    only_returns: Annotated[
        Literal["aside", "segment"],
        Setting("Only returns", "Customers with returns and no purchase.", RFM, choices=_ONLY_RETURNS),
    ] = "aside"
    cancelled: Annotated[
        Literal["skip", "count"],
        Setting("Cancelled orders", "Cancelled, failed and refunded orders.", RFM, choices=_CANCELLED),
    ] = "skip"
    currency: Annotated[
        Name | None,
        AfterValidator(_currency),
        Setting("Currency", _CURRENCY, RFM, hint="EUR; or EUR=1;USD=0.9", takes=_CURRENCIES),
    ] = None

    @property
    def rates(self) -> dict[str, float]:
        return {} if self.currency in (None, ANY_CURRENCY) else _rates(str(self.currency))

    def columns(self) -> list[str]:
        return [name for part in _PARTS if (name := getattr(self, part))]


def from_version_1(recipe: Fields) -> Fields:
    """Version 1 added up every row, segmented every customer, and could not say that a column was none."""
    # It knew no ordered answers and no row weights.
    recipe = {"unordered": True, "row_weight": "", **recipe}
    if (parts := recipe.get("transactions")) is None:
        return recipe
    parts = {"only_returns": "segment", "cancelled": "count", "currency": ANY_CURRENCY} | parts
    is_named = parts.get("customer") and parts.get("date") and (parts.get("amount") or parts.get("price"))
    if is_named and recipe.get("features"):
        # A fit wrote null for what it did not find, which must not be found now. People leave the key out.
        unset = ["order"] if parts.get("amount") else ["order", "amount", "quantity"]
        parts |= {part: parts[part] or "" for part in unset if part in parts}
    return recipe | {"transactions": parts}


def _axis_within(key: str | None, columns: Collection[str]) -> str | None:
    """An axis is "worth", "rate", a column, or a column and its level."""
    return key if any(f"{key}:".startswith(f"{name}:") for name in ("worth", "rate", *columns)) else None


class Recipe(Document):
    """How to read, prepare and fit a table. The chosen k and the names are not part of it.

    Examples
    --------
    >>> recipe = Recipe(features=["price", "year"]).with_column("price", weight=2)
    >>> Recipe.from_json(recipe.to_json()).choice("price").weight
    2.0
    """

    NOUN = "recipe"
    VERSION = 2
    MIGRATIONS: ClassVar[Migrations] = {1: from_version_1}

    read: ReadOptions = ReadOptions()
    transactions: Transactions | None = None
    derive: dict[Name, Name] = Field(default_factory=dict)
    where: Annotated[
        Name | None, Setting("Keep rows where", 'Segment only these rows: "tenure > 12".', MAIN)
    ] = None
    today: Annotated[
        date | None,
        Setting(
            "CURRENT_DATE is", "The YYYY-MM-DD that CURRENT_DATE means. Default: the day of the fit.", MAIN
        ),
    ] = None
    row_weight: Annotated[
        Name | None,
        Setting("Row weight", 'A column of sampling weights, or "" for none. Default: proposed.', COLUMNS),
    ] = None
    features: tuple[Name, ...] | None = None
    columns: dict[Name, ColumnChoice] = Field(default_factory=dict)
    scale: Annotated[
        bool, Setting("Scaling", "Scale the features, so that each counts alike.", PREPARATION)
    ] = True
    cap: Annotated[
        bool, Setting("Capping", "Cap extreme values, so that a typo cannot take a segment.", PREPARATION)
    ] = True
    count_once: Annotated[
        bool, Setting("Duplicates once", "Count duplicate rows once; all stay in the exports.", PREPARATION)
    ] = False
    unordered: Annotated[
        bool,
        Setting("No ordered answers", "Find no order: words are categories, codes plain numbers.", COLUMNS),
    ] = False
    centre_answers: Annotated[
        bool,
        Setting("Centre answers", "Measure ordered answers from each respondent's own average.", COLUMNS),
    ] = False
    reference_date: Annotated[
        date | None,
        Setting("Count days before", "Count days before this YYYY-MM-DD.", PREPARATION, hint=_LATEST),
    ] = None
    restarts: Annotated[
        int, Setting("Restarts", "Independent starts for each k.", FITTING, limits=(1, 1000))
    ] = 10
    init: Annotated[
        Literal["k-means++", "random"], Setting("Starts", "How starts are chosen.", FITTING, choices=_STARTS)
    ] = "k-means++"
    seed: Annotated[int, Setting("Seed", "The random seed.", FITTING, limits=(0, 2**32 - 1))] = 0
    k_max: Annotated[
        int, Setting("Largest k to compare", "The largest k to compare.", FITTING, limits=(2, MAX_K))
    ] = 10
    resampling: Annotated[
        Literal["bootstrap", "drop"],
        Setting("Resampling", "For segment stability.", STABILITY, choices=_RESAMPLINGS),
    ] = "bootstrap"
    label: Annotated[
        Name | None, Setting("Label", "A column, such as fraud, to check the segments against.", MAIN)
    ] = None
    positive: Annotated[str | None, Setting("Look for", "The label's class to look for.", COLUMNS)] = None
    total: Annotated[Name | None, Setting("Total", "A column to share out, like revenue.", COLUMNS)] = None
    peers: Annotated[
        Name | None, Setting("Against peers", "A value, like price, to set against that of like rows.", MAIN)
    ] = None
    title: Annotated[str | None, Setting("Title", "The title of the report and the slides.", MAIN)] = None
    across: Annotated[
        Name | None, Setting("Bubbles across", 'The bubble chart\'s x: a column, "worth" or "rate".', MAIN)
    ] = None
    up: Annotated[Name | None, Setting("Bubbles up", "The bubble chart's y, likewise.", MAIN)] = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        used = {
            *(self.features or ()),
            *(n for n, c in self.columns.items() if c.role in (None, "descriptor")),
        }
        called = Counter(self.choice(name).alias or name for name in used)
        if twice := next((name for name, times in called.items() if times > 1), None):
            raise SegmentationError(
                f'Two columns would be called "{twice}": give one another alias', Option("alias"), "."
            )
        return self

    def in_words(self) -> list[tuple[str, str]]:
        """The title and value of each setting that has one. A transform and a column describe their own."""
        return [
            (setting.title, setting.in_words(value))
            for record in (self.read, self)
            for name, setting in settings_of(type(record)).items()
            if (value := getattr(record, name)) is not None and (value or setting.group != COLUMNS)
        ]

    def mentioned(self) -> set[str]:
        """The columns that it names."""
        parts = self.transactions.columns() if self.transactions else ()
        single = self.label, self.total, self.peers, self.row_weight
        return set(filter(None, [*(self.features or ()), *self.columns, *single, *parts]))

    @property
    def uses_today(self) -> bool:
        return bool(_TODAY.search(" ".join([*self.derive.values(), self.where or ""])))

    def read_by(self, expressions: Iterable[str], columns: Collection[str] = ()) -> set[str]:
        """The columns that these name, spelled as they are derived or as `columns` has them."""
        if not (texts := list(expressions)):
            return set()
        from segmentation.features.expressions.syntax import names_in

        return {name for text in texts for name in names_in(text, [*dict.fromkeys([*columns, *self.derive])])}

    def behind(self, names: Iterable[str], columns: Collection[str] = ()) -> set[str]:
        """These columns and the filter's, with all that they are derived from."""
        found = {*names, *self.read_by(filter(None, [self.where]), columns)}
        for name in reversed(self.derive):
            if name in found:
                found |= self.read_by([self.derive[name]], columns)
        return found

    def choice(self, column: str) -> ColumnChoice:
        return self.columns.get(column.strip()) or ColumnChoice()

    def with_column(self, column: str, **changes: Any) -> "Recipe":
        columns = self.columns | {column.strip(): self.choice(column).but(**changes)}
        return self.but(columns={name: c for name, c in columns.items() if c != ColumnChoice()})

    def with_label(self, label: str | None) -> "Recipe":
        """The class to look for belongs to a label, and so goes when the label changes."""
        return self if label == self.label else self.but(label=label, positive=None)

    def with_role(self, column: str, role: str) -> "Recipe":
        """Give one column a role, in a recipe that lists its features."""
        column = column.strip()
        features = [name for name in self.features or () if name != column]
        label = column if role == "label" else None if self.label == column else self.label
        changed = self.with_label(label).but(features=[*features, column] if role == "feature" else features)
        if column == self.row_weight and role != "ignored":
            changed = changed.but(row_weight="")
        return changed.with_column(column, role=None if role in ("feature", "label") else role)

    def within(self, columns: Collection[str]) -> "Recipe":
        """Without its choices on absent columns. If a feature is absent, all are proposed anew."""
        return self.with_label(self.label if self.label in columns else None).but(
            features=self.features if set(self.features or ()) <= set(columns) else None,
            total=self.total if self.total in columns else None,
            peers=self.peers if self.peers in columns else None,
            across=_axis_within(self.across, columns),
            up=_axis_within(self.up, columns),
            row_weight=self.row_weight if self.row_weight in ("", *columns) else None,
            columns={name: choice for name, choice in self.columns.items() if name in columns},
        )

    def dated(self) -> "Recipe":
        """With a fixed day for CURRENT_DATE, so that the fit does not change overnight."""
        return self.but(today=self.today or self.reference_date or date.today()) if self.uses_today else self

    def for_new_table(self, columns: Collection[str]) -> "Recipe":
        """This recipe for next month's file, which may be saved differently and lack the label."""
        needed, derive = self.behind(self._shaping_columns()), dict[str, str]()
        for name, text in self.derive.items():
            if name in needed or self.read_by([text], columns) <= {*columns, *derive}:
                derive[name] = text
        recipe = self.within({*columns, *(self.features or ()), self.row_weight or "", *derive})
        return recipe.but(read=ReadOptions(), reference_date=None, today=None, derive=derive)

    def _shaping_columns(self) -> list[str]:
        """Among transactions, any column may mark a cancelled order or a currency."""
        return [*(self.features or ()), self.row_weight or "", *(self.derive if self.transactions else ())]

    def fit_key(self) -> "Recipe":
        """This recipe with only what shapes a fit, for comparing. It is never stored.

        Equal for two recipes that list their features exactly when they give the same fits. A new field
        counts unless it is listed here.
        """
        features = tuple(sorted(self.features or ()))
        choices = {name: self.choice(name).without("role", "alias") for name in features}
        behind = self.behind(self._shaping_columns(), self.columns)
        derive = {name: text for name, text in self.derive.items() if name in behind}
        texts = [*derive.values(), *filter(None, [self.where])]
        # What means unknown in a column changes what an expression makes of it.
        read = self.read_by(texts, self.columns) & self.columns.keys() - {*features}
        choices |= {
            name: choice for name in read if (choice := self.choice(name)._reading()) != ColumnChoice()
        }
        today = self.today if _TODAY.search(" ".join(texts)) else None
        shaping = self.without(
            "k_max", "resampling", "label", "positive", "total", "peers", "title", "across", "up"
        )
        shaping = shaping.model_copy(update={"features": features, "columns": choices})
        return shaping.model_copy(
            update={"derive": derive, "today": today, "row_weight": self.row_weight or None}
        )
