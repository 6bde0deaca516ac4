"""A setting is declared once, on its field. Its option, its control and its error all follow from that."""

import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import date
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import GetCoreSchemaHandler, ValidationError, WrapValidator

from segmentation.core.notices import Option, SegmentationError
from segmentation.core.phrases import quoted

_TAKES = {bool: "yes or no", int: "a whole number", float: "a number", date: "a date such as 2026-12-31"}


@dataclass(frozen=True, eq=False)
class Setting:
    """Annotates a field, as in ``seed: Annotated[int, Setting("Seed", "The random seed.", "Fitting")]``."""

    title: str
    help: str
    group: str  # a panel of --help, and a card of the dashboard
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    choices: Mapping[str, str] = field(default_factory=dict)  # the words for each value
    hint: str = ""  # in an empty box
    takes: str = ""  # what a valid value is, where its type does not say
    option: str = ""  # if not named like the field
    kind: Any = None  # the field's type; filled in by `settings_of`, as `option` is

    @property
    def words(self) -> dict[str, str]:
        """The values to choose from, each with its words; none if the value is typed."""
        listed = get_args(self.kind) if get_origin(self.kind) is Literal else self.choices
        return {value: self.choices.get(value, value) for value in listed}

    def in_words(self, value: Any) -> str:
        if isinstance(value, bool):
            return "On" if value else "Off"
        return self.choices.get(value, str(value))

    def refusal(self, value: object) -> SegmentationError:
        takes = self.takes or quoted(self.words, last="or") or _TAKES.get(self.kind, "text")
        if self.limits:
            takes += " from {:,} to {:,}".format(*self.limits)
        remedy = f" cannot be {reprlib.repr(value)}: set it to {takes}."
        return SegmentationError(f'"{self.title}"', Option(self.option), remedy)

    def _of_field(self, name: str, kind: Any) -> "Setting":
        if get_origin(kind) in (Union, UnionType):
            [kind] = set(get_args(kind)) - {NoneType}
        return replace(self, option=self.option or name, kind=kind)

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        """Keep to the limits, and refuse a value in the user's words instead of pydantic's."""
        setting = self._of_field(handler.field_name or "", source)

        def check(given: object, validate: Callable[[object], Any]) -> object:
            with suppress(ValidationError):
                value = validate(given)
                if value is None or not self.limits or self.limits[0] <= value <= self.limits[1]:
                    return value
            raise setting.refusal(given)

        return WrapValidator(check).__get_pydantic_core_schema__(source, handler)


def settings_of(record: type) -> dict[str, Setting]:
    """Those that a class declares, by the names of their fields."""
    return {
        name: mark._of_field(name, get_args(hint)[0])
        for name, hint in get_type_hints(record, include_extras=True).items()
        for mark in getattr(hint, "__metadata__", ())
        if isinstance(mark, Setting)
    }
